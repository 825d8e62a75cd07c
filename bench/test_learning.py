"""Training, beside the peers."""

from itertools import product

import numpy as np
import pytest

import fuzzycore as fz
from fuzzycore.learning.anfis import anfis

EPOCHS = 10
ANFIS = "fit: an ANFIS epoch, 3,700 rows, 2 inputs, 25 linear rules"
CMEANS = "fit: fuzzy c-means, 10,000 x 3, 25 clusters, 100 iterations"
POINTS = np.random.default_rng(0).normal(size=(10_000, 3))


@pytest.fixture(scope="module")
def bars():
    return [(a - a.mean(0)) / a.std(0) for a in fz.datasets.hot_strip_mill(3700, return_X_y=True)]


def test_anfis(race, bars):
    means = list(product(np.linspace(-2, 2, 5), repeat=2))
    start = fz.FuzzySystem.gaussian(means, 0.6, np.zeros(25), slopes=np.zeros((25, 2)))
    fit = race(ANFIS, "fuzzycore", lambda: anfis(start, *bars, epochs=EPOCHS), EPOCHS)
    assert len(fit.errors) == EPOCHS
    assert fit.errors.min() < 0.2


def test_anfis_of_neuro_fuzzy_toolbox(race, bars):
    toolbox, torch = pytest.importorskip("neuro_fuzzy_toolbox"), pytest.importorskip("torch")
    torch.set_num_threads(1)
    X, y = map(torch.tensor, bars)
    # Its fastest model, whose rules have sets of their own. Its grid models loop over the rows.
    model = toolbox.rule_reduced_ANFIS(
        2, 25, membership_function=toolbox.Gaussian_MF(), dtype=torch.float64
    )
    model.init_premises(X)
    # One ready-made batch, as the loader would otherwise take longer than the epoch.
    rows = torch.utils.data.TensorDataset(X, y)
    loader = torch.utils.data.DataLoader(rows, batch_size=None, sampler=[slice(None)])
    train = toolbox.Hybrid_learning_algorithm(EPOCHS, torch.nn.MSELoss(), ridge_lambda=1e-6)
    race(ANFIS, "neuro-fuzzy-toolbox", lambda: train(model, loader, verbose=False), EPOCHS, 5)
    assert (model(X).detach() - y).std() < 0.2


def test_cmeans(race):
    model = fz.FuzzyCMeans(25, max_iter=100, tol=0, random_state=0)
    assert race(CMEANS, "fuzzycore", lambda: model.fit(POINTS)).n_iter_ == 100


def test_cmeans_of_highfis(race):
    peer = pytest.importorskip("highfis.clustering")
    pytest.importorskip("torch").set_num_threads(1)

    def fit():
        return peer.FuzzyCMeans(25, max_iter=100, tol=0, random_state=0).fit(POINTS)

    assert len(race(CMEANS, "highfis", fit, rounds=5).cluster_centers_) == 25
