"""Best settings, plots and the ranking."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.neighbors import KNeighborsRegressor

from fuzzycore import doe

CUBE = doe.full_factorial([4, 4, 4]).to_numpy()
PAPER = SimpleNamespace(predict=doe.paper_function)
X = doe.full_factorial({"$a_{": [0, 5, 10], "b": [1, 2, 6], "tool": ["_x", "y"]})
KNOWN = SimpleNamespace(predict=lambda X: X["$a_{"] * X["b"] + 10 * (X["tool"] == "y"))


@pytest.mark.parametrize(("goal", "sign"), [("max", 1), ("min", -1)])
def test_the_optimum_is_no_worse_than_a_fine_grids(goal, sign):
    best = doe.best_settings(PAPER, CUBE, goal)
    finest = (sign * doe.paper_function(doe.full_factorial([61] * 3))).max()
    assert 0 <= sign * best.response - finest < 0.01
    assert best.response == doe.paper_function([list(best.settings.values())])


def test_targets_corners_and_categories():
    assert doe.best_settings(KNOWN, X) == ({"$a_{": 10, "b": 6, "tool": "y"}, 70, True)
    met, missed = doe.best_settings(KNOWN, X, 33.3), doe.best_settings(KNOWN, X, 1e30)
    assert (met.response, met.reached) == (pytest.approx(33.3, abs=1e-3), True)
    assert (missed.response, missed.reached) == (70, False)
    assert doe.best_settings(KNOWN, X.assign(b=2.0)).response == 30
    with pytest.raises(ValueError, match="goal"):
        doe.best_settings(KNOWN, X, "most")


def test_main_effects_average_over_the_other_levels():
    first, _, tool = doe.plot_main_effects(KNOWN, X).axes
    along, height = first.lines[0].get_data()
    np.testing.assert_allclose(height, 3 * along + 5)
    np.testing.assert_allclose(tool.lines[0].get_ydata(), [15, 25])


def test_interactions_have_a_curve_for_each_level():
    figure = doe.plot_interactions(KNOWN, X)
    slopes = [np.polyfit(*line.get_data(), 1)[0] for line in figure.axes[0].lines]
    np.testing.assert_allclose(slopes, [1, 2, 6])
    assert [text.get_text() for text in figure.axes[1].get_legend().texts] == [" _x", " y"]
    figure.savefig(io.BytesIO())  # the name would be bad mathematics


def test_surfaces_span_the_response():
    panel, _ = doe.plot_surfaces(KNOWN, X).axes
    assert (panel.collections[0].zmin, panel.collections[0].zmax) == (5, 65)
    with pytest.raises(ValueError, match="two numeric factors"):
        doe.plot_surfaces(KNOWN, X.assign(b=1.0))


def test_on_noise_a_search_flatters_itself_and_the_ranking_does_not():
    y = np.random.default_rng(0).normal(size=64)
    models = {"network": doe.TanhNetwork(8, max_epochs=20), "mean": DummyRegressor()}
    table = doe.rank(CUBE, y, models).table
    assert list(table.index) == ["mean", "network"]
    assert table["validation_rmse"]["network"] < y.std() < table["rmse"]["network"]


def test_a_replicate_cannot_vouch_for_its_twin():
    y = np.tile(np.random.default_rng(0).normal(size=64), 2)
    ranking = doe.rank(np.r_[CUBE, CUBE], y, {"memory": KNeighborsRegressor(1)})
    assert ranking.table["rmse"]["memory"] > y.std()


def test_a_model_that_swings_between_runs_is_trusted_last_and_failures_are_named():
    models = {
        "swings": doe.GridAnfis(3),
        "poor": DummyRegressor(strategy="constant", constant=2.5),
        "huge": doe.GridAnfis(20),
    }
    ranking = doe.rank(CUBE, doe.paper_function(CUBE), models, folds=3)
    assert list(ranking.models) == ranking.trusted[::-1] == ["swings", "poor"]
    assert "limit of 1,024 rules" in ranking.failures["huge"]


def test_the_centre_of_a_composite_design_stays_in():
    corners, axes = doe.full_factorial([2] * 3).to_numpy(), 3**0.5 * np.eye(3)
    design = np.r_[corners, axes, -axes, np.zeros((6, 3))]
    ranking = doe.rank(design, design[:, 2] ** 2, {"surface": doe.ResponseSurface()}, folds=14)
    assert len(ranking.measured) == 14
    assert ranking.table["rmse"]["surface"] < 1e-9
