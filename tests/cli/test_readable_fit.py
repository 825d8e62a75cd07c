"""fit --readable, its constraints, and the report for sign-off."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fuzzycore as fz

FIT = ["fit", "rows.csv", "--target", "y", "-o", "model.fz"]


@pytest.fixture
def table(run):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.uniform(0, 10, (80, 2)), columns=["Feed", "<b>heat"])
    rows["y"] = rows["Feed"].clip(0, 5) * 3 - rows["<b>heat"] + rng.normal(0, 0.2, 80)
    rows.to_csv("rows.csv", index=False)
    return rows


def test_it_prints_the_rules_and_their_cost_and_reports_a_verdict(run, table):
    options = ["--increasing", "feed", "--decreasing", "<b>heat", "--bounds", "-2:", "--readable"]
    status, out, _ = run(*FIT, *options, "--report", "report.html")
    model, page = fz.load("model.fz"), Path("report.html").read_text()
    printed = fz.FuzzySystem.from_text(out[out.index("# type-1") : out.index("Held-out")])
    assert status == 0
    assert np.allclose(printed.predict(table), model.predict(table))
    assert model.predictor_.monotonic == {"Feed": 1, "<b>heat": -1}
    assert re.search("the readable rules have an RMSE of .* the default learner", out)
    assert "# the prediction never falls when Feed rises" in run("show", "model.fz")[1]

    headings = ["Verdict", "Which inputs matter", "The effect of each input", "Rules"]
    assert re.findall("<h2>(.*?)</h2>", page)[:4] == headings
    assert 0.1 < float(re.search(r"Expect an error in y of about ([\d.]+) ", page)[1]) < 1.5
    for text in (
        "A linear fit has an error of",
        "y is never below -2",
        "Feed is below 0.",
        "Rule 2",
    ):
        assert text in page
    assert "<b>heat" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--increasing", "Feed", "--decreasing", "feed"], "both increasing and decreasing"),
        (["--increasing", "fed"], "has no column 'fed'"),
        (["--bounds", "5"], "'5' is not like 0:20"),
        (["--readable", "--model", "T1 ANFIS"], "neither readable nor monotonic"),
        (["--readable", "--rules", "12"], "at most 10"),
    ],
)
def test_mistakes_are_named(run, table, options, message):
    status, _, errors = run(*FIT, *options)
    assert status
    assert message in errors
    assert not Path("model.fz").exists()
