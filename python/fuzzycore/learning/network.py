"""The small neural network of doe and diagnosis: its passes, and training by Adam.

A network is a list of layers, each (inputs + 1, units) with the biases in its last row. A stack of
networks has a further axis in front.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import block_diag

from .. import kernels
from ..model import checks
from ..model.checks import Array
from .budget import require_room

Layers: TypeAlias = list[Array]
BATCH = 128
WEIGHT_DECAY = 0.1


class Activation(NamedTuple):
    apply: Callable[[Array], Array]
    """In place."""
    derivative: Callable[[Array], Array]
    """From the units' outputs."""


RELU = Activation(lambda sums: np.maximum(sums, 0, out=sums), lambda outputs: outputs > 0)
TANH = Activation(lambda sums: np.tanh(sums, out=sums), lambda outputs: 1 - outputs**2)


def layer_sizes(name: str, value: Any) -> list[int]:
    sizes = [checks.whole(name, size, 1) for size in (value if np.ndim(value) else [value])]
    if not sizes:
        raise ValueError(f"{name} must name at least one layer")
    return sizes


def new_layers(sizes: list[int], rng: np.random.Generator) -> Layers:
    """Random layers in single precision, which trains twice as fast and as well."""
    weights = sum(inputs * outputs for inputs, outputs in pairwise(sizes))
    require_room(3 * weights, f"training {weights:,} weights", "use fewer units or inputs")
    return [
        (rng.standard_normal((inputs + 1, outputs)) / np.sqrt(inputs + 1)).astype(np.float32)
        for inputs, outputs in pairwise(sizes)
    ]


def side_by_side(networks: list[Layers]) -> Layers:
    """One network whose output is the mean of those of `networks`, which have the same shape."""
    first, *middle, last = zip(*networks, strict=True)
    joined = [np.hstack(first)]
    for layers in middle:
        biases = np.hstack([layer[-1] for layer in layers])
        joined.append(np.vstack([block_diag(*(layer[:-1] for layer in layers)), biases]))
    output = np.vstack([*(layer[:-1] for layer in last), sum(layer[-1] for layer in last)])
    return [*joined, output / len(networks)]


def forward(
    layers: Layers, x: Array, activation: Activation = RELU, *, activate_last: bool = False
) -> list[Array]:
    """The input and each layer's output. The last layer is linear, unless `activate_last`."""
    outputs = [x]
    for number, layer in enumerate(layers, 1):
        sums = outputs[-1] @ layer[..., :-1, :]
        sums += layer[..., -1:, :]
        outputs.append(activation.apply(sums) if activate_last or number < len(layers) else sums)
    return outputs


def backward(
    layers: Layers, outputs: list[Array], delta: Array, activation: Activation = RELU
) -> list[Array]:
    """From a loss's derivatives by the last layer's sums, those by each layer's."""
    deltas = [delta]
    for layer, entering in zip(layers[:0:-1], outputs[-2:0:-1], strict=True):
        by_input = deltas[0] @ layer[..., :-1, :].swapaxes(-1, -2)
        deltas.insert(0, by_input * activation.derivative(entering))
    return deltas


def gradients(outputs: list[Array], deltas: list[Array]) -> Layers:
    """By each layer, summed over the rows, from the results of `forward` and `backward`."""
    found = []
    for entering, delta in zip(outputs[:-1], deltas, strict=True):
        found.append(np.empty((entering.shape[1] + 1, delta.shape[1]), delta.dtype))
        np.matmul(entering.T, delta, out=found[-1][:-1])
        found[-1][-1] = delta.sum(axis=0)
    return found


def jacobian(layers: Layers, x: Array, activation: Activation) -> tuple[Array, Array]:
    """The one output, (..., rows), and its derivatives by the weights, (..., rows, weights)."""
    outputs = forward(layers, x, activation)
    deltas, parts = backward(layers, outputs, np.ones_like(outputs[-1]), activation), []
    for entering, delta in zip(outputs[:-1], deltas, strict=True):
        by_weight = entering[..., None] * delta[..., None, :]
        parts += [by_weight.reshape(*delta.shape[:-1], -1), delta]
    return outputs[-1][..., 0], np.concatenate(parts, axis=-1)


def squared_error(layers: Layers, x: Array, targets: Array, weights: Array) -> tuple[float, Layers]:
    """The mean over the rows of weight * |output - target|**2 / 2, and its gradients."""
    outputs = forward(layers, x)
    error = outputs[-1] - targets
    delta = error * weights[:, None] / len(x)
    return float(np.vdot(delta, error)) / 2, gradients(outputs, backward(layers, outputs, delta))


def jitter(x: Array, std: float, rng: np.random.Generator) -> Array:
    """`x` with noise added; uniform noise, which is drawn several times as fast as normal."""
    if not std:
        return x
    return x + (rng.random(x.shape, np.float32) - 0.5) * (std * 12**0.5)


def step_count(rows: int, max_epochs: int, max_steps: int) -> int:
    epochs = checks.whole("max_epochs", max_epochs, 1)
    return min(epochs * -(-rows // BATCH), checks.whole("max_steps", max_steps, 1))


def train(
    layers: Layers,
    error: Callable[[Array], tuple[float, Layers]],
    rows: int,
    steps: int,
    rng: np.random.Generator,
    rate: float,
) -> Array:
    """Train `layers` in place by Adam on `error(batch of row numbers)`. Gives each step's error.

    The rate rises over the first twentieth of the steps, and then falls to nothing.
    """
    optimisers = [(_adam(layer[:-1], WEIGHT_DECAY), _adam(layer[-1], 0)) for layer in layers]
    curve = np.empty(steps)
    for step, batch in zip(range(steps), _batches(rows, rng), strict=False):
        curve[step], by_layer = error(batch)
        size = rate * min(20 * (step + 1) / steps, 1 - step / steps)
        size *= (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))  # the bias correction
        for (weights, biases), gradient in zip(optimisers, by_layer, strict=True):
            weights.step(gradient[:-1].ravel(), size)
            biases.step(gradient[-1], size)
    return curve


def _adam(weights: Array, decay: float) -> Any:
    """The rules' optimiser, told that there are no sets and no bounds. It moves `weights`."""
    point = weights.reshape(-1)
    return kernels.active.Adam(
        point, np.ones_like(point), np.full_like(point, -np.inf), 0, 1, decay
    )


def _batches(rows: int, rng: np.random.Generator) -> Iterator[Array]:
    while True:
        yield from np.array_split(rng.permutation(rows), -(-rows // BATCH))
