import ctypes
import platform
import re
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fuzzycore as fz
from fuzzycore.model.support import blamed
from oracles import random_rows, random_system
from problems import plant_rows
from processes import filtering_model, rows_with_gaps
from rule_bases import ON_GRID, far_apart, plateaus, random_rule_base, rows_for

pytestmark = [
    pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler"),
    pytest.mark.filterwarnings("ignore::fuzzycore.NoRuleWarning"),
]
FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-shared", "-fPIC"]


def run_in_c(model, X, folder, outputs=1, stem="entry_temp", name="entry_temp", options="-O0"):
    source, library = folder / f"{stem}.c", folder / "model.so"
    fz.export_c(model, source)
    subprocess.run(["cc", *FLAGS, *options.split(), source, "-o", library, "-lm"], check=True)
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
    found = run_in_c(system, X, tmp_path, system.n_outputs, options=f"-O{2 * (seed % 10 == 1)}")
    assert_allclose(found, system.predict(X), atol=1e-9, rtol=0)


@pytest.mark.parametrize("operators", [("min", "max"), ("min", "probor"), ("product", "probor")])
@pytest.mark.parametrize(
    ("method", "spread"), [("centroid", 0.001), *((m, 0) for m in ON_GRID[:3])]
)
def test_rows_far_from_every_gaussian(method, spread, operators, tmp_path):
    system, X = far_apart(method, *operators, spread), np.array([[0.2, 2.2, 3.8, 5.0002, 70]]).T
    assert_allclose(run_in_c(system, X, tmp_path), system.predict(X), atol=1e-8, equal_nan=False)


@pytest.mark.parametrize(
    ("method", "tops", "expected"),
    [
        ("som_abs", [(-9, -8), (1, 2)], 1),
        ("lom_abs", [(-2, 5)], 5),
        ("som_abs", [(-8.21, -1.39), (1.39, 8.21)], -1.4),
        ("lom_abs", [(-4.61, -0.59), (0.59, 4.61)], -4.6),
    ],
)
def test_maxima_by_magnitude(method, tops, expected, tmp_path):
    assert_allclose(run_in_c(plateaus(method, tops), [[1]], tmp_path), expected)


@pytest.mark.parametrize("option", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_a_build_without_nan_stops_and_says_why(option, tmp_path, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        run_in_c(fz.FuzzySystem.gaussian([[0]], 1, [0]), [[0]], tmp_path, options=option)
    assert "This model needs NAN" in capfd.readouterr().err


@pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="there is no x87 unit"
)
def test_type_reduction_ends_with_the_extra_digits_of_an_x87(tmp_path):
    rng = np.random.default_rng(0)
    system = fz.FuzzySystem.gaussian(rng.random((9, 2)), 0.3, rng.random(9), 0.05, 0.1)
    X = rng.random((50, 2))
    found = run_in_c(system, X, tmp_path, options="-mfpmath=387 -std=gnu99")
    assert_allclose(found, system.predict(X), atol=1e-12)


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


def macros(model, folder, kind):
    fz.export_c(model, folder / "m.c")
    found = re.findall(rf"#define M_{kind}_(\w+) (\d+)", (folder / "m.h").read_text())
    return [(name, int(value)) for name, value in found]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["ΔT", "exit temp", "温度"], ["T", "EXIT_TEMP", "2"]),
        (["ΔT", "T"], ["T_at0", "T"]),
        (["t", "T"], ["T_at0", "T_at1"]),
        (["a b", "a-b", "a_b", "a_b_2"], ["A_B_at0", "A_B_at1", "A_B", "A_B_2"]),
        (["v+", "v-", "v_at0"], ["V_at0", "V_at1", "V_AT0"]),
        (["温度", "0", "m²", "m2"], ["0_at0", "0", "M2_at2", "M2"]),
    ],
)
def test_a_macro_names_only_its_own_input_or_output(names, expected, tmp_path):
    zeros = np.zeros((1, len(names)))
    system = fz.FuzzySystem.gaussian(zeros, 1, zeros, input_names=names, output_names=names)
    for kind in "XY":
        assert macros(system, tmp_path, kind) == [(name, at) for at, name in enumerate(expected)]


def test_a_macro_names_only_its_own_category(tmp_path):
    model = fz.Predictor(
        fz.FuzzySystem.gaussian(np.zeros((1, 4)), 1, [0]),
        columns=("a", "a_b"),
        categories={"a": ("b_c", "d+"), "a_b": ("c", "d")},
    )
    expected = [("A_B_C_at0", 0), ("A_D", 1), ("A_B_C_at2", 0), ("A_B_D", 1)]
    assert macros(model, tmp_path, "CODE") == expected


@pytest.mark.parametrize(("name", "message"), [("a.txt", r"\.c"), ('a".c', "cannot include")])
def test_bad_paths_write_nothing(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        fz.export_c(fz.FuzzySystem.gaussian([[0]], 1, [0]), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_reading_that_python_refuses_is_nan(tmp_path):
    X = np.random.default_rng(0).uniform(1, 9, (80, 2))
    inner = fz.FuzzyRegressor(solver="lm", missing_codes=[5], valid_ranges={"x1": (0, None)})
    model = fz.GreyBoxRegressor(inner, baseline=1).fit(X, X.sum(axis=1))
    rows = np.array([[2, 3], [5, 3], [-1, 3], [9999, 3], [2, -9999], [2, 3e38], [2, 5], [30, -3.0]])
    with pytest.warns(fz.WildValueWarning, match="6 of 8"):
        assert_allclose(run_in_c(model, rows, tmp_path), model.predict(rows), atol=1e-9)


@pytest.mark.filterwarnings("ignore::fuzzycore.WildValueWarning")
def test_filters_bridge_gaps_and_start_anew_after_stops(tmp_path):
    model, table = filtering_model(), rows_with_gaps(np.random.default_rng(0))
    table[::37, 0], rows = -9999, model.encoding.max_lag + 1
    padded = np.vstack([np.full((rows - 1, 3), np.nan), table])
    windows = [padded[at : at + rows][::-1].ravel() for at in range(len(table))]
    assert_allclose(
        run_in_c(model, windows, tmp_path)[rows:], model.predict(table)[rows:], atol=1e-12
    )


@pytest.mark.parametrize("baseline", [False, True])
def test_bounds_and_readable_rules_are_exported(baseline, tmp_path):
    X = np.random.default_rng(0).uniform(0, 1, (100, 3))
    model = fz.FuzzyRegressor("it2", readable=True, bounds=(0.5, 1.5), max_epochs=0, random_state=0)
    model = fz.GreyBoxRegressor(model, baseline=2) if baseline else model
    found = run_in_c(model.fit(X, np.sin(4 * X[:, 0]) * X[:, 1] + 2 * X[:, 2]), X, tmp_path)
    assert_allclose(found, model.predict(X), atol=1e-10)
    assert (found.min(), found.max()) == (0.5, 1.5)


@pytest.mark.parametrize(("reading", "status"), [(-1, 0), (-700, 1)])
def test_a_far_baseline_has_a_status(reading, status, tmp_path):
    X = np.random.default_rng(0).uniform(-2, 2, (80, 2))
    model = fz.GreyBoxRegressor(fz.FuzzyRegressor(solver="lm"), baseline=1).fit(X, X.sum(axis=1))
    run_in_c(model, X, tmp_path)
    estimate, y = ctypes.CDLL(tmp_path / "model.so").entry_temp_estimate, ctypes.c_double()
    assert estimate((ctypes.c_double * 2)(0, reading), ctypes.byref(y), None, None, None) == status


def test_the_interval_and_the_status_are_pythons(tmp_path):
    X, y = plant_rows(900)
    model = fz.FuzzyRegressor(solver="lm", n_rules=2, bounds=(0, None), random_state=0).fit(X, y)
    rows = X[:200] + np.random.default_rng(0).normal(0, [0.2, 0.2, 0.2, 3], (200, 4))
    rows.loc[0, "c"] = -9999
    run_in_c(model, rows.to_numpy(), tmp_path)
    estimate, found = ctypes.CDLL(tmp_path / "model.so").entry_temp_estimate, []
    for row in rows.to_numpy():
        results, column = [ctypes.c_double() for _ in range(3)], ctypes.c_int()
        status = estimate((ctypes.c_double * 4)(*row), *map(ctypes.byref, [*results, column]))
        found.append([status, column.value, *(own.value for own in results)])
    found, rows = np.array(found), rows[1:]
    causes, inputs = blamed(model.predictor_.support_check.terms(rows.to_numpy()))
    expected = np.where(model.outside(rows), [1 + causes, inputs], [[0], [-1]])
    assert model.predictor_.calibration.spread is not None
    assert {*found[:, 0]} == {0, 1, 2, 3, 4}
    assert_allclose(found[0], [4, 2, np.nan, np.nan, np.nan])
    assert_allclose(
        found[1:].T, [*expected, model.predict(rows), *model.predict_interval(rows)], atol=1e-9
    )
