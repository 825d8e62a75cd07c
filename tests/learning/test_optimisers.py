import numpy as np
from numpy.testing import assert_allclose

from fuzzycore.learning import network
from fuzzycore.learning.marquardt import DampingRule, marquardt_step


def test_each_start_is_damped_until_it_takes_a_step():
    rng = np.random.default_rng(0)
    J, descents, ridge = rng.normal(size=(3, 9, 4)), rng.normal(size=(3, 4)), rng.random(4)
    grams, damping, offers = J.swapaxes(1, 2) @ J, np.ones(3), []

    def accept(starts, steps):  # start 0 takes the first, start 1 the second, and start 2 none
        offers.append((starts, steps))
        return (starts == len(offers) - 1) & (starts < 2)

    stuck = marquardt_step(grams, descents, damping, DampingRule(5, 2, 3), accept, ridge)
    assert (stuck.tolist(), damping.tolist()) == ([2], [0.5, 2.5, 125])
    assert [starts.tolist() for starts, _ in offers] == [[0, 1, 2], [1, 2], [2]]
    for refused, (starts, steps) in enumerate(offers):
        matrices = grams[starts] + np.diag(ridge + 5**refused)
        assert_allclose(steps, np.linalg.solve(matrices, descents[starts, :, None])[..., 0])


def test_a_network_takes_adams_steps_and_only_its_weights_decay():
    rng = np.random.default_rng(0)
    (layer,), gradients = network.new_layers([3, 2], rng), rng.normal(size=(40, 4, 2))
    expected, mean, square, given = layer.astype(float), 0, 0, iter(gradients.astype(np.float32))
    network.train([layer], lambda rows: (0.0, [next(given)]), 10, 40, rng, 0.05)
    for t, gradient in enumerate(gradients, 1):
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        size = 0.05 * min(t / 2, 1 - (t - 1) / 40) * np.sqrt(1 - 0.99**t) / (1 - 0.9**t)
        expected[:-1] *= 1 - 0.1 * size
        expected -= size * mean / np.sqrt(square)
    assert_allclose(layer, expected, atol=1e-5)
