"""The back-test, its command, and the sensor's figures on public and simulated streams."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import fuzzycore as fz
from fuzzycore.learning.metrics import rmse
from fuzzycore.online.compensation import compensate
from fuzzycore.reporting.replay import ARX, FROZEN, LAST, PI, RIDGE, SENSOR, replay
from streams import INPUTS, feed, mill, mill_arrays


def test_the_contenders_are_what_their_names_say():
    model, X, y = mill_arrays(count=200)
    y[[0, 50, 51]] = np.nan
    found = replay(model, X, y).estimates
    np.testing.assert_array_equal(found[SENSOR], feed(fz.SoftSensor(model), X, y)[:, 0])
    np.testing.assert_array_equal(found[FROZEN], model.predict(X))
    np.testing.assert_array_equal(found[LAST], pd.Series(y).ffill().shift())
    np.testing.assert_allclose(found[PI], compensate(found[FROZEN], y))
    np.testing.assert_allclose(found[PI], replay(model, X, y, method="pi").estimates[SENSOR])


@pytest.mark.parametrize("delay", [1, 7])
def test_no_contender_sees_a_measurement_early(delay):
    model, X, y = mill_arrays(grey=True, count=150)
    one, other = (replay(model, X, z, delay) for z in (y, y + 2.0 * (np.arange(150) >= 100)))
    for name in (SENSOR, LAST, PI, RIDGE, ARX, "physical + PI"):
        differs = one.estimates[name][delay:] != other.estimates[name][delay:]
        assert differs.argmax() == 100


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("delay", [1, 3])
def test_it_beats_pi_on_the_simulated_mill_and_on_returning_products(grey, delay):
    model, bars = mill(grey)
    y, product = bars["entry_temp"].to_numpy(), bars["product"]
    result = replay(model, bars, y, delay, product, bars["time"])
    assert result.rmse() < result.rmse(PI)
    returning = ((product != product.shift()) & product.duplicated()).to_numpy()
    ours, pi = (rmse(result.estimates[name][returning], y[returning]) for name in (SENSOR, PI))
    assert ours < 0.9 * pi


def test_the_arx_rival_finds_an_arx_process_and_gains_from_history():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(1500, 1)), rng.normal(0, 0.1, 1500)
    y = lfilter([1], [1, -1.5, 0.6], np.roll(X[:, 0], 1) + noise)
    model = fz.FuzzyRegressor(n_rules=1, random_state=0).fit(X[:1000], y[:1000])
    cold, warm = (
        replay(model, X[1000:], y[1000:], history=own) for own in (None, (X[:1000], y[:1000]))
    )
    assert warm.rmse(ARX) == pytest.approx(rmse(noise[1000:], 0), rel=0.05)
    assert warm.rmse(ARX) < warm.rmse(RIDGE) < warm.rmse(LAST)
    assert warm.rmse(ARX) < 0.5 * cold.rmse(ARX)


def test_every_tenth_measurement_arrives_and_all_are_scored_by_part():
    model, X, y = mill_arrays(count=501)
    found = replay(model, X, y, every=10)
    sparse = replay(model, X, np.where(np.arange(501) % 10, np.nan, y))
    for name in (SENSOR, LAST, PI):
        np.testing.assert_array_equal(found.estimates[name], sparse.estimates[name])
    first, *_, top = found.parts()
    errors, highest = found.estimates[SENSOR] - y, np.argsort(y[1:])[-50:] + 1
    assert first[:3] == ("rows 2 to 101", 100, pytest.approx(rmse(errors[1:101], 0)))
    assert top[1:4] == pytest.approx((50, rmse(errors[highest], 0), errors[highest].mean()))


def test_the_command_takes_lab_samples_and_history_and_names_alarms(run, files):
    bars = mill(grey=True)[1]
    bars[:300].drop(columns="entry_temp").to_csv("later.csv", index=False)
    bars[["time", "entry_temp"]][:200:2].to_csv("lab.csv", index=False)
    more = "--lab", "lab.csv", "--history", "bars.csv", "--every", 2
    status, out, errors = run("replay", "model.fz", "later.csv", *files[3:], *more)
    assert status == 0, errors
    for words in ("ARX", "top tenth", "mean width of", "100 learned", "Alarm at row 216: measurem"):
        assert words in out


def test_public_streams(shared):
    ratios = []
    for name, target in (("debutanizer", "y"), ("sru", "y1"), ("sru", "y2")):
        data = pd.read_csv(shared / f"data/{name}.csv")
        X, y, half = data.filter(like="u"), data[target], len(data) // 2
        model = fz.FuzzyRegressor(n_rules=6, random_state=0).fit(X[:half], y[:half])
        for delay in (1, 5):
            result = replay(model, X[half:], y[half:], delay)
            ratios.append(result.rmse() / result.rmse(LAST))
            assert 0.87 <= result.coverage <= 0.93
    assert max(ratios) <= 0.75
    assert np.exp(np.log(ratios).mean()) <= 0.55


@pytest.fixture
def files(run):
    model, bars = mill(grey=True)
    fz.save(model, "model.fz")
    bars[:300].to_csv("bars.csv", index=False)
    return "replay", "model.fz", "bars.csv", "--target", "entry_temp"


def test_the_command_prints_and_writes_the_back_test(run, files):
    options = "--delay", 2, "--group", "product", "--time", "time"
    status, out, errors = run(
        *files, *options, "-o", "o.csv", "--plot", "p.png", "--report", "r.html"
    )
    model, bars = mill(grey=True)[0], mill()[1][:300]
    expected = replay(model, bars, bars["entry_temp"], 2, bars["product"], bars["time"])
    assert (status, errors) == (0, "")
    assert all(f"{expected.rmse(name):.4g}" in out for name in expected.estimates)
    np.testing.assert_allclose(pd.read_csv("o.csv")["prediction"], expected.estimates[SENSOR])
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert "model + PI" in Path("r.html").read_text(encoding="utf-8")

    bars[::-1].to_csv("bars.csv", index=False, sep=";", decimal=",")
    assert run(*files, *options)[1].startswith(out)
    assert "runs backwards" in run(*files)[2]


def test_the_command_carries_on_past_bad_cells_and_unseen_categories(run, files):
    bars = mill()[1][:200].astype({"exit_temp": object}).assign(seconds=np.arange(200) * 120)
    model = fz.FuzzyRegressor(n_rules=2, max_epochs=2, lags=1, random_state=0)
    fz.save(model.fit(mill()[1][[*INPUTS, "product"]], mill()[1]["entry_temp"]), "model.fz")
    bars.loc[20, "exit_temp"], bars.loc[30, "entry_temp"], bars.loc[40, "product"] = (
        "Bad",
        -9999,
        "Z",
    )
    bars.to_csv("bars.csv", index=False)
    status, out, _ = run(*files, "--time", "seconds")
    assert status == 0
    assert "Scored 195 of 200" in out
    assert "In 1 row, exit_temp is missing" in out
    assert "In 1 row, product is outside" in out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--delay", 0], "--delay"),
        (["--delay", 300], "more than 300 rows"),
        (["--group", "grade"], "no column 'grade'"),
        (["--time", "product"], "neither time stamps nor seconds"),
        (["--target", "exit_temp"], "is an input"),
        (["--target", "coil"], "no row has"),
        (["--method", "rls"], "method must be one of"),
        (["-o", "bars.csv"], "also an input"),
        (["--plot", "p.txt"], "the plot is"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(run, files, options, cause):
    status, out, errors = run(*files, "--report", "r.html", *options)
    assert (bool(status), out, errors.count("\n")) == (True, "", 1)
    assert cause in errors
    assert not Path("r.html").exists()
