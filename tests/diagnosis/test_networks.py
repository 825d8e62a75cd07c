import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from fuzzycore.diagnosis import FLSDDAE, LSEBPNNClassifier, LSEBPNNRegressor
from fuzzycore.diagnosis.autoencoder import VARIANCE, reconstruction_loss
from fuzzycore.diagnosis.memberships import (
    fuzzy_targets,
    nearest_memberships,
    neighbour_memberships,
)
from fuzzycore.learning import network


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def layers_of(sizes, rng):
    return [layer.astype(float) for layer in network.new_layers(sizes, rng)]


def assert_gradients(loss, layers, gradients):
    for layer, gradient in zip(layers, gradients, strict=True):
        for place in np.ndindex(layer.shape):
            value, sides = layer[place], []
            for step in (1e-6, -1e-6):
                layer[place] = value + step
                sides.append(loss())
            layer[place] = value
            assert gradient[place] == pytest.approx((sides[0] - sides[1]) / 2e-6, abs=1e-7)


@pytest.mark.parametrize("q", [1, 2.5])
def test_the_gradient_is_that_of_the_fuzzy_error_as_the_paper_writes_it(rng, q):
    layers, x = layers_of([4, 6, 5, 3], rng), rng.normal(size=(9, 4))
    mu = rng.dirichlet(np.ones(3), 9)

    def fuzzy_error():
        o, t = network.forward(layers, x)[-1], np.eye(3)
        terms = (mu[:, c] ** q * (t[c, k] - o[:, k]) ** 2 for c, k in np.ndindex(3, 3))
        return sum(terms).mean() / 2

    gradients = network.squared_error(layers, x, *fuzzy_targets(mu, q))[1]
    assert_gradients(fuzzy_error, layers, gradients)


@pytest.mark.parametrize("kind", ["linear", "rectified", "variational"])
def test_the_autoencoder_gradients_match_finite_differences(rng, kind):
    draws = rng.normal(size=(7, 2)) if kind == "variational" else None
    encoder = layers_of([6, 5, 2 if draws is None else 4], rng)
    decoder = layers_of([2, 5, 3], rng)
    given = (rng.normal(size=(7, 6)), rng.normal(size=(7, 3)), kind == "rectified", draws)
    gradients = reconstruction_loss(encoder, decoder, *given)[1]
    assert_gradients(
        lambda: reconstruction_loss(encoder, decoder, *given)[0], encoder + decoder, gradients
    )


def test_the_divergence_matches_sampling(rng):
    encoder, decoder, zero = [np.array([[0, 0], [0.7, -0.5]])], [np.zeros((2, 1))], np.zeros((1, 1))
    draws = rng.normal(size=400_000)
    sampled = np.mean(0.5 - draws**2 / 2 + (0.7 + np.exp(-0.5) * draws) ** 2 / 2)
    loss = reconstruction_loss(encoder, decoder, zero, zero, False, zero)[0]
    assert loss / VARIANCE == pytest.approx(sampled, abs=0.005)


@pytest.mark.parametrize("variational", [False, True])
def test_the_autoencoder_removes_noise_and_flags_rows_off_its_surface(rng, variational):
    truth = np.sin(rng.normal(size=(3000, 2)) @ rng.normal(size=(2, 20)))
    X = truth + rng.normal(0, 0.2, truth.shape)
    model = FLSDDAE(variational=variational, random_state=0).fit(X[:2000])
    assert np.std(model.reconstruct(X[2000:]) - truth[2000:]) < 0.17
    assert model.is_novel(X[2000:]).mean() < 0.04
    assert model.is_novel(rng.permuted(X[2000:], axis=0)).mean() > 0.9
    assert model.is_novel(X[2000:] + 50).all()


def test_networks_side_by_side_give_their_mean(rng):
    networks, x = [layers_of([4, 6, 5, 2], rng) for _ in range(3)], rng.normal(size=(9, 4))
    mean = np.mean([network.forward(layers, x)[-1] for layers in networks], axis=0)
    assert_allclose(network.forward(network.side_by_side(networks), x)[-1], mean)


def test_memberships(rng):
    X, crisp = np.array([[0.0], [1], [2.5], [10]]), np.eye(2)[[0, 1, 0, 1]]
    expected = [[0.755, 0.245], [0.49, 0.51], [0.755, 0.245], [0.245, 0.755]]
    assert_allclose(neighbour_memberships(X, crisp, 2, rng), expected)
    outputs = np.array([[0.2, 0.3, 0.5], [0.9, 0.3, -0.2], [1e30, 0, 0]])
    assert_allclose(nearest_memberships(outputs), [[0.2, 0.3, 0.5], [0.8, 0.2, 0], [1, 0, 0]])


def test_recursive_updates_equal_weighted_least_squares_in_one_go(rng):
    X, y = rng.normal(size=(300, 3)), rng.normal(size=(300, 2))
    model = LSEBPNNRegressor(6, n_networks=2, forgetting=0.98, max_steps=30, random_state=0).fit(
        X[:200], y[:200]
    )
    singly = copy.deepcopy(model)
    model.partial_fit(X[200:], y[200:])
    for row in range(200, 300):
        singly.partial_fit(X[[row]], y[[row]])
    hidden = network.forward(model.layers_, (X - model.mean_) / model.scale_)[-2]
    design = np.column_stack([hidden, np.ones(300)])
    residuals = (y - model.target_mean_) / model.target_scale_ - design @ model.prior_
    weights = 0.98 ** np.minimum(np.arange(300)[::-1], 100)
    peer = Ridge(model.ridge, fit_intercept=False).fit(design, residuals, weights)
    assert_allclose(model.layers_[-1], model.prior_ + peer.coef_.T, atol=1e-9)
    assert_allclose(singly.predict(X), model.predict(X), atol=1e-9)


def test_the_classifier_follows_a_drift_and_learns_an_announced_class(rng):
    X = rng.normal(size=(1500, 2))
    model = LSEBPNNClassifier(32, forgetting=0.99, max_steps=300, random_state=0)
    model.partial_fit(X[:500], np.where(X[:500, 0] > 0, "a", "b"), classes=["a", "b", "c"])
    later = np.where(X[:, 1] > 0.5, "c", np.where(X[:, 0] > 0, "b", "a"))
    assert model.partial_fit(X[500:1000], later[500:1000]).score(X[1000:], later[1000:]) > 0.85
    with pytest.raises(ValueError, match="'d' in row 1"):
        model.partial_fit(X[:2], ["a", "d"])


def test_the_regressor_learns_unscaled_columns_and_matches_them_by_name(rng):
    X = pd.DataFrame({"a": 1e9 + rng.normal(size=600), "b": rng.random(600), "c": 0.1})
    y = 500 + 50 * np.sin(X.a - 1e9) * X.b
    model = LSEBPNNRegressor(max_steps=500, random_state=0).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.98
    assert_array_equal(model.predict(X[["c", "b", "a"]].assign(other=1)), model.predict(X))


def test_steel_plates(shared):
    table = pd.read_csv(shared / "data/steel_plates_faults.csv")
    table = table.iloc[np.random.default_rng(0).permutation(len(table))]
    y, test = table.pop("fault"), np.arange(len(table)) % 5 == 4
    model = LSEBPNNClassifier(random_state=0).fit(table[~test], y[~test])
    assert model.score(table[test], y[test]) >= 0.75
