import ctypes
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from oracles import random_rows, random_system
from rule_bases import random_rule_base, rows_for

pytestmark = [
    pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler"),
    pytest.mark.filterwarnings("ignore::fuzzycore.NoRuleWarning"),
]
FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-shared", "-fPIC"]


def run_in_c(model, X, folder, outputs=1, stem="entry_temp", name="entry_temp", optimise="-O0"):
    source, library = folder / f"{stem}.c", folder / "model.so"
    fz.export_c(model, source)
    subprocess.run(["cc", *FLAGS, optimise, source, "-o", library, "-lm"], check=True)
    predict = getattr(ctypes.CDLL(str(library)), f"{name}_predict")
    predict.restype = ctypes.c_double if outputs == 1 else None
    Y = np.empty((len(X), outputs))
    for x, y in zip(np.ascontiguousarray(X, float), Y, strict=True):
        if outputs == 1:
            y[0] = predict(x.ctypes)
        else:
            predict(x.ctypes, y.ctypes)
    return Y[:, 0] if outputs == 1 else Y


@pytest.mark.parametrize("seed", range(90))
def test_random_systems_match_predict(seed, tmp_path):
    rng = np.random.default_rng(seed)
    make, rows = (random_rule_base, rows_for) if seed % 3 else (random_system, random_rows)
    system = make(rng)
    X = rows(rng, system, 30)
    found = run_in_c(system, X, tmp_path, system.n_outputs, optimise=f"-O{2 * (seed % 10 == 1)}")
    assert_allclose(found, system.predict(X), atol=1e-9, rtol=0)


def test_a_baseline_categories_and_lags_are_exported(tmp_path):
    rng = np.random.default_rng(0)
    model = fz.Predictor(
        fz.FuzzySystem.gaussian(rng.random((6, 4)), 0.5, rng.random(6), 0.1),
        columns=("grade", "physics", "speed"),
        categories={"grade": ("A", "B")},
        lags={"speed": (0, 2)},
        baseline="physics",
    )
    table = np.column_stack([rng.integers(2, size=12), rng.random((12, 2))])
    frame = {"grade": np.array(["A", "B"])[table[:, 0].astype(int)]}
    expected = model.predict(frame | {"physics": table[:, 1], "speed": table[:, 2]})[2:]
    X = np.hstack([table[2:], table[1:-1], table[:-2]])
    X[0, 0], X[1, 1], X[2, 8], expected[:3] = 2, np.inf, np.nan, np.nan
    assert_allclose(run_in_c(model, X, tmp_path), expected, atol=1e-12)
    assert "#define ENTRY_TEMP_CODE_GRADE_B 1" in (tmp_path / "entry_temp.h").read_text()


def test_names_stay_text(tmp_path):
    names = ["*/ int broken; /*", "a??/", "line\nbreak\\", "a b", "a-b", "温度", "/*/"]
    system = fz.FuzzySystem.gaussian(np.zeros((1, 7)), 1, [3], input_names=names)
    assert run_in_c(system, np.zeros((1, 7)), tmp_path, stem="2 é-x", name="fuzzy_2_e_x") == 3


@pytest.mark.parametrize(("name", "message"), [("a.txt", r"\.c"), ('a".c', "cannot include")])
def test_bad_paths_write_nothing(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        fz.export_c(fz.FuzzySystem.gaussian([[0]], 1, [0]), tmp_path / name)
    assert not list(tmp_path.iterdir())
