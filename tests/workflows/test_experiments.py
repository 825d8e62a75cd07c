import pytest

import fuzzycore as fz
from fuzzycore.doe import ranking


def test_the_best_settings_of_a_parabola(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(ranking, "methods", lambda seed: {"surface": fz.doe.ResponseSurface()})
    runs = fz.doe.full_factorial({"speed": [1, 2, 3, 4], "feed": [1, 2, 3]}, random_state=0)
    runs["life"] = 50 - (runs["speed"] - 2.4) ** 2 - runs["feed"]
    result = fz.workflows.analyse_experiment(runs, "life")
    assert list(result.optima) == ["max", "min"]
    assert result.optima["max"].settings == pytest.approx({"speed": 2.4, "feed": 1}, abs=1e-3)
    assert result.errors.loc["surface", "RMSE"] < 1e-9
    result.save_model(tmp_path / "m.fz")
    assert isinstance(fz.load(tmp_path / "m.fz"), fz.doe.ResponseSurface)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("goal", ["best", float("nan")])
def test_a_bad_goal_is_refused_before_anything_is_read(goal):
    with pytest.raises(ValueError, match="goal must be"):
        fz.workflows.analyse_experiment("absent.csv", "life", goal=goal)
