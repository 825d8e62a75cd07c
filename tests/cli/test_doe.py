import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fuzzycore import doe
from fuzzycore.doe import ranking, tables


def quick_methods(random_state=0):
    return {"factorial-anfis": doe.FactorialAnfis(1, 2, 2), "surface": doe.ResponseSurface()}


@pytest.fixture
def sheet(run, monkeypatch):
    """An experiment as a spreadsheet saves it, with a second response that has a gap."""
    monkeypatch.setattr(ranking, "methods", quick_methods)
    levels = {"speed": [100, 200, 300], "feed": [0.1, 0.2, 0.3], "<tool>": ["A", "B"]}
    runs = doe.full_factorial(levels, random_state=0)
    runs["life"] = 50 - ((runs["speed"] - 240) / 50) ** 2 - 10 * runs["feed"]
    runs["life"] += 3 * (runs["<tool>"] == "B")
    runs["Ra"] = np.r_[np.nan, np.random.default_rng(0).random(17)]
    runs.insert(0, "RunOrder", range(1, 19))
    runs.to_csv("runs.csv", sep=";", decimal=",", index=False)


def test_every_method_is_ranked_on_the_test_runs(run):
    doe.paper_runs().to_csv("runs.csv", index=False)
    status, out, _ = run("doe", "runs.csv", "--target", "f1", "--split", "split")
    assert status == 0
    assert "Inputs: x1, x2, x3\n" in out
    assert "Error on the 10 test runs" in out
    errors = {name: float(re.search(rf"^{name} +(\S+)", out, re.M)[1]) for name in doe.methods()}
    assert errors["factorial-anfis"] < 0.03 < errors["surface"]


def test_settings_report_and_saved_system(run, sheet):
    status, out, _ = run("doe", "runs.csv", "--target", "life", "-o", "m.fz", "--report", "r.html")
    assert status == 0
    assert "Error on 18 runs" in out
    assert "Best settings by surface" in out
    assert "Greatest: life = 52 at speed = 240, feed = 0.1, <tool> = B" in out
    page = Path("r.html").read_text()
    assert page.count("<img") >= 4
    assert "<tool>" not in page
    assert run("show", "m.fz")[0] == 0


def test_the_saved_system_predicts(run, sheet):
    run("doe", "runs.csv", "--target", "life", "--exclude", "<tool>,Ra", "-o", "m.fz")
    Path("new.csv").write_text("feed,speed\n0.1,200\n")
    assert run("predict", "m.fz", "new.csv", "-o", "out.csv")[0] == 0
    assert pd.read_csv("out.csv")["prediction"][0] == pytest.approx(49.86, abs=0.01)


def test_a_target_out_of_reach_is_called_so(run, sheet):
    _, out, _ = run("doe", "runs.csv", "--target", "life", "--goal", 60)
    assert "60 is out of reach; nearest: life = 52 " in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--inputs", "speed,Ra"], "not a factorial design"),
        (["--goal", "nan"], "max, min or a number"),
        (["--model", "spline"], "factorial-anfis"),
        (["--split", "feed"], "train, validation or test"),
        (["--report", "runs.csv"], "also an input"),
        (["--report", "./m.fz"], "the same file"),
    ],
)
def test_refusals(run, sheet, arguments, message):
    status, _, errors = run("doe", "runs.csv", "--target", "life", "-o", "m.fz", *arguments)
    assert status
    assert message in errors
    assert not Path("m.fz").exists()


def test_the_papers_tables_need_no_data(run, monkeypatch):
    monkeypatch.setattr(tables, "methods", quick_methods)
    monkeypatch.setattr(tables, "FREQUENCIES", ["f1"])
    monkeypatch.setattr(tables, "FactorialAnfis", lambda *given, search=None: quick(*given))
    status, out, _ = run("doe", "--paper")
    assert status == 0
    assert re.search(r"x2 +-0.3436", out)
    assert re.search(r"1.16 +2.67 +12 +8.78\d*e-05 +8.8023e-05", out)
    assert float(re.search(r"Gaussian process +(\S+)", out)[1]) < 0.01


def quick(*given):
    return doe.FactorialAnfis(*given or (1, 2, 2))
