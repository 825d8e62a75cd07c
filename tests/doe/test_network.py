import numpy as np
import pytest

from fuzzycore import doe
from fuzzycore.doe.network import _layers
from fuzzycore.learning.network import TANH, jacobian

X = doe.full_factorial([4, 4, 4]).to_numpy()


def test_the_derivatives_match_finite_differences():
    shapes = [(4, 4), (5, 2), (3, 1)]
    stack = np.random.default_rng(0).normal(size=(2, 29))

    def outputs(stack):
        return jacobian(_layers(stack, shapes), X, TANH)[0]

    wanted = [(outputs(stack + step) - outputs(stack - step)) / 2e-6 for step in 1e-6 * np.eye(29)]
    found = jacobian(_layers(stack, shapes), X, TANH)[1]
    np.testing.assert_allclose(found, np.moveaxis(wanted, 0, 2), atol=1e-7)


def test_the_papers_one_unit_network_is_recovered_from_its_outputs():
    weights = np.array([-0.3272, 0.3930, -0.3053, -0.0284])
    y = 0.9789 - 0.9147 * np.tanh(X @ weights[:3] + weights[3])
    hidden, output = doe.TanhNetwork(1).fit(X, y).layers_
    np.testing.assert_allclose(np.abs(hidden.ravel()), np.abs(weights), atol=1e-6)
    np.testing.assert_allclose(np.abs(output.ravel()), [0.9147, 0.9789], atol=1e-6)


def test_more_starts_find_a_smaller_validation_error():
    y, held = doe.paper_function(X), np.arange(64) % 7 == 0
    one, fifty = (
        doe.TanhNetwork((4, 2), n_starts=count).fit(X[~held], y[~held], X[held], y[held])
        for count in (1, 50)
    )
    assert fifty.validation_mse_ == pytest.approx(np.mean((fifty.predict(X) - y)[held] ** 2))
    assert fifty.validation_mse_ < one.validation_mse_ / 2


def test_a_huge_network_is_refused():
    with pytest.raises(ValueError, match="memory budget"):
        doe.TanhNetwork((100, 100)).fit(X, X[:, 0])
