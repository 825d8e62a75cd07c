"""Time stamps, lab samples and dynamics through the commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fuzzycore as fz
from fuzzycore.formats.tables import text
from fuzzycore.model.sampling import time_order
from processes import answers_by_hand, filtering_model, rows_with_gaps

ROWS = fz.datasets.continuous_process(1300).round({"purity": 4})
PROCESS, LAB = ROWS.drop(columns="purity"), ROWS[["time", "purity"]][5::15]
FIT = ("fit", "rows.csv", "--target", "purity", "-o", "m.fz")
SPELLINGS = {
    "day first": lambda t: {"time": t.dt.strftime("%d/%m/%Y %H:%M")},
    "month first": lambda t: {"time": t.dt.strftime("%m/%d/%Y %I:%M:%S %p")},
    "two columns": lambda t: {"day": t.dt.strftime("%d.%m.%Y"), "time": t.dt.strftime("%H:%M")},
    "a zone": lambda t: {"time": t.dt.strftime("%Y-%m-%dT%H:%M:%S+01:00")},
    "unix": lambda t: {"time": (t - pd.Timestamp(0)) // pd.Timedelta("1s")},
    "clock": lambda t: {"time": t.dt.strftime("%H:%M:%S")},
}


def spelled(rows, name):
    return rows.drop(columns="time").assign(**SPELLINGS[name](rows["time"]))


def predictions(data, **settings):
    result = fz.workflows.fit(data, "purity", **settings)
    return result.model.predict(PROCESS.set_index("time"))


@pytest.fixture(scope="module")
def from_lab():
    return predictions(ROWS.assign(purity=LAB["purity"]))


def test_fit_finds_dynamics_by_itself_and_show_and_the_report_give_them(run):
    ROWS.to_csv("rows.csv", index=False)
    status, out, errors = run(*FIT, "--report", "r.html")
    assert status == 0, errors
    assert "Using --lags auto, as the rows are 1 min apart" in out
    shown = run("show", "m.fz", "--plot", "m.png")[1]
    for page in (out, shown, Path("r.html").read_text(encoding="utf-8")):
        assert all(word in page for word in ("settling time", "12 min", "does without pressure"))
    assert "step response to feed_rate" in shown


def test_lags_0_turns_it_off_and_rules_are_counted(run):
    ROWS[:300].to_csv("rows.csv", index=False)
    assert "--lags" not in run(*FIT, "--lags", 0, "--rules", 3)[1]
    predictor = fz.load("m.fz").predictor_
    assert (predictor.dynamics, predictor.system.n_rules) == (None, 3)


def test_rows_without_stamps_are_told_what_the_option_would_gain():
    rows = ROWS.drop(columns="time")
    result, dynamic = (fz.workflows.fit(rows, "purity", lags=own) for own in (None, "auto"))
    now, then = (own.errors.query("model == 'fuzzy'")["RMSE"].iloc[-1] for own in (result, dynamic))
    assert f"from {now:.4g} to {then:.4g}" in result.advice
    assert fz.workflows.fit(rows.sample(200, random_state=0), "purity").advice is None


@pytest.mark.parametrize("name", list(SPELLINGS)[:-1])
def test_lab_samples_join_by_time_however_it_is_spelled(name, from_lab):
    assert_allclose(predictions(spelled(PROCESS, name), lab=spelled(LAB, name)), from_lab)


def test_the_process_rows_settle_the_order_of_the_labs_dates():
    lab = spelled(LAB[:20], "month first")
    assert fz.workflows.fit(PROCESS[:300], "purity", lab=lab, model="T1 SFLS").n_rows == 20


def test_the_time_taken_counts_and_what_cannot_be_joined_is_told(from_lab):
    late, start = pd.Timedelta("3h"), LAB["time"].iloc[0]
    lab = pd.concat([LAB, pd.DataFrame({"time": [start - late, start], "purity": [92, -9999]})])
    lab = lab.assign(time=lab["time"] + pd.Timedelta("20s"), reported=lab["time"] + late)
    result = fz.workflows.fit(PROCESS[::-1], "purity", lab=lab.iloc[::-1, ::-1])
    assert_allclose(result.model.predict(PROCESS.set_index("time")), from_lab)
    assert any("by time; left out 1 with a code" in note for note in result.notes)
    assert any("1 with no row within 2 min" in note for note in result.notes)


def test_a_held_analyser_value_counts_once(from_lab):
    result = fz.workflows.fit(ROWS.assign(purity=LAB["purity"]).ffill(), "purity")
    assert_allclose(result.model.predict(PROCESS.set_index("time")), from_lab)
    assert len(result.holdouts[-1].measured) == len(LAB) // 5


def test_times_without_a_unit_give_delays_in_rows():
    process, lab = (own.assign(time=own.index * 2) for own in (PROCESS, LAB))
    model = fz.workflows.fit(process, "purity", lab=lab).model
    assert abs(model.dynamics_["feed_temp"].delay - 30) <= 2


@pytest.mark.parametrize(
    ("process", "lab", "message"),
    [
        (PROCESS.drop(columns="time"), LAB, "name them with --time"),
        (PROCESS, LAB[["purity"]], "name them with --lab-time"),
        (PROCESS, spelled(LAB, "a zone"), "time zone"),
        (PROCESS, LAB.assign(time=LAB["time"].dt.floor("D")), "no times of day"),
        (
            PROCESS,
            LAB.assign(time=LAB["time"] + pd.Timedelta(days=9)),
            "samples run from 2025-01-15",
        ),
    ],
)
def test_samples_that_cannot_be_joined(process, lab, message):
    with pytest.raises(ValueError, match=message):
        fz.workflows.fit(process, "purity", lab=lab)


def test_tags_with_times_of_their_own_must_agree(tmp_path):
    tags = [
        ROWS[["time", name]].set_axis([f"{name} time", name], axis=1) for name in ROWS.columns[1:]
    ]
    model = fz.workflows.fit(pd.concat(tags, axis=1)[:50], "purity", model="T1 SFLS").model
    tags[1] = tags[1].drop(700).reset_index(drop=True)
    with pytest.raises(ValueError, match=r"row 701 .* 'steam_flow time' is not the time"):
        fz.workflows.fit(pd.concat(tags, axis=1), "purity")
    with pytest.raises(ValueError, match="is not the time"):
        fz.workflows.score(model, pd.concat(tags, axis=1), tmp_path / "out.csv")


def test_rows_are_sorted_unless_the_clock_was_put_back():
    minutes = np.r_[0:180, 120:300] * 60.0
    assert_array_equal(time_order(minutes), np.arange(360))
    assert_array_equal(time_order(minutes[::-1]), np.arange(360)[::-1])
    parts = np.r_[0:100, 200:300, 100:200] * 60.0
    assert_array_equal(parts[time_order(parts)], np.sort(parts))


def test_stamps_that_have_lost_their_seconds_count_rows():
    result = fz.workflows.fit(
        ROWS.assign(time=ROWS["time"].dt.floor("6min")), "purity", lags="auto"
    )
    assert result.model.dynamics_["feed_temp"].delay == 30
    assert any("lags count rows" in note for note in result.notes)


def test_too_few_samples_and_shared_rows_are_told(run):
    PROCESS.to_csv("rows.csv", index=False)
    pd.concat([LAB[:12], LAB[:1]]).to_csv("lab.csv", index=False)
    out = run(*FIT, "--lab", "lab.csv")[1]
    assert "12 measurements are too few" in out
    assert "2 samples share a row" in out


def test_given_lags_do_not_reach_across_a_stop():
    rows = ROWS.iloc[np.r_[0:100, 400:500]]
    assert fz.workflows.fit(rows, "purity", lags=3, model="T1 SFLS").n_rows == 200 - 2 * 3


def test_compare_has_lagged_ridge_and_pls():
    found = fz.workflows.compare(ROWS, "purity", models="default", folds=2, time_order=True)
    errors = found.comparison.summary["RMSE"]
    assert errors["default"] < errors["lagged ridge"] < 0.6 * min(errors["ridge"], errors["PLS"])


class TestPredict:
    @pytest.fixture
    def rows(self, run):
        """Around midnight, with rows absent and readings missing, and `y` as it should be."""
        fz.save(filtering_model(), "m.fz")
        table = rows_with_gaps(np.random.default_rng(0))
        table[absent := np.r_[50:53, 200:230]] = np.nan
        rows = pd.DataFrame(table[:, :2], columns=["a", "b"]).assign(y=answers_by_hand(table))
        return rows.assign(time=pd.date_range("2025-02-03 22:00", periods=400, freq="min")).drop(
            absent
        )

    @pytest.mark.parametrize("name", SPELLINGS)
    def test_in_chunks_however_the_time_is_spelled(self, run, rows, name, monkeypatch):
        monkeypatch.setattr(text, "BLOCK", 2000)
        monkeypatch.setattr(text, "HEAD_ROWS", 20)
        spelled(rows, name).to_csv("rows.csv", index=False)
        assert run("predict", "m.fz", "rows.csv", "-o", "out.csv")[0] == 0
        assert_allclose(pd.read_csv("out.csv")["prediction"], rows["y"], atol=1e-12)

    def test_in_partitions_and_with_the_newest_row_first(self, run, rows):
        Path("parts").mkdir()
        for number, start in enumerate(range(0, len(rows), 15)):
            rows[start : start + 15].to_parquet(f"parts/{number}.parquet", index=False)
        rows[::-1].to_parquet("newest.parquet", index=False)
        assert run("predict", "m.fz", "parts", "-o", "out/")[0] == 0
        assert run("predict", "m.fz", "newest.parquet", "-o", "out.parquet")[0] == 0
        parts, whole = pd.read_parquet("out").sort_values("time"), pd.read_parquet("out.parquet")
        assert_allclose(parts["prediction"], rows["y"], atol=1e-12)
        assert_array_equal(parts["status"], whole["status"][::-1])
        assert_array_equal(parts["prediction"], whole["prediction"][::-1])

    def test_the_status_tells_of_gaps_and_stops(self, run, rows):
        rows = rows.fillna(0)
        rows.loc[20, "b"] = -9999
        rows.to_csv("rows.csv", index=False)
        run("predict", "m.fz", "rows.csv", "-o", "out.csv")
        statuses = pd.read_csv("out.csv")["status"].set_axis(rows.index)
        assert statuses[20] == "b is a missing-value code: used its last good value"
        assert list(statuses.index[statuses != "ok"]) == [0, 1, 2, 3, 20, 230, 231, 232, 233]

    @pytest.mark.parametrize("command", [["predict"], ["replay", "--target", "y"]])
    def test_another_period_is_refused(self, run, rows, command):
        rows[::5].to_csv("rows.csv", index=False)
        status, _, errors = run(*command, "m.fz", "rows.csv")
        assert status == 1
        assert "are 5 min apart, but the model learned from rows 1 min apart" in errors
