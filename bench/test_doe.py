"""Fitting the DOE-ANFIS paper's 44 training runs."""

import numpy as np
import pytest

from fuzzycore import doe

RUNS = doe.paper_runs()
PUBLISHED = {"f1": 8.802e-5, "f2": 9.137e-3}
NETWORKS = "designed experiments: best of 50 networks 3-8-1"


def part(response, split):
    runs = RUNS[RUNS["split"] == split]
    return runs[["x1", "x2", "x3"]].to_numpy(), runs[response].to_numpy()


@pytest.mark.parametrize("response", PUBLISHED)
def test_search_on_validation_runs(race, response):
    data = *part(response, "train"), *part(response, "validation")
    job = f"designed experiments: search of the widths, {response}"
    model = race(job, "fuzzycore", lambda: doe.FactorialAnfis().fit(*data), rounds=3)
    assert model.validation_mse_ <= PUBLISHED[response]


def test_search_by_cross_validation(race):
    data, job = (
        part("f2", "train"),
        "designed experiments: cross-validated search of the widths, f2",
    )
    model = race(job, "fuzzycore", lambda: doe.FactorialAnfis().fit(*data), rounds=3)
    assert model.score(*part("f2", "test")) > 0.5


def test_networks(race):
    data = *part("f2", "train"), *part("f2", "validation")
    model = race(NETWORKS, "fuzzycore", lambda: doe.TanhNetwork(8).fit(*data), rounds=3)
    assert model.validation_mse_ < 0.1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_networks_by_scikit_learn(race):
    from sklearn.neural_network import MLPRegressor

    train, (X, y) = part("f2", "train"), part("f2", "validation")

    def error(seed):
        network = MLPRegressor(hidden_layer_sizes=8, activation="tanh", solver="lbfgs")
        return np.mean((network.set_params(random_state=seed).fit(*train).predict(X) - y) ** 2)

    assert race(NETWORKS, "scikit-learn", lambda: min(map(error, range(50))), rounds=3) < 0.1
