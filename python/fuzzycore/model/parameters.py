"""A system's trainable parameters as one vector, in the order that the kernels use."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .checks import Array
from .fields import System, SystemFields


class Groups(NamedTuple):
    """Views of a parameter vector. A gradient is such a vector for one output."""

    means: Array  # (sets,), as are the next two
    mean_spreads: Array
    sigmas: Array
    consequents: Array  # (outputs, rules), as is the next
    consequent_spreads: Array
    slopes: Array  # (outputs, inputs, rules), with no inputs for constant consequents


def gradient_size(system: SystemFields) -> int:
    """How many parameters one output depends on."""
    return 3 * len(system.sets) + system.n_rules * _lines(system)


def groups(system: SystemFields, vector: Array) -> Groups:
    shared = 3 * len(system.sets)
    own = vector[shared:].reshape(-1, _lines(system), system.n_rules)
    means, mean_spreads, sigmas = vector[:shared].reshape(3, -1)
    return Groups(means, mean_spreads, sigmas, own[:, 0], own[:, 1], own[:, 2:])


def pack(system: SystemFields) -> Array:
    sets = system.sets
    own = [system.consequents.T[:, None], system.consequent_spreads.T[:, None]]
    if system.slopes is not None:
        own.append(system.slopes.transpose(1, 2, 0))
    return np.concatenate(
        [sets.means, sets.mean_spreads, sets.sigmas, np.concatenate(own, axis=1).ravel()]
    )


def unpack(system: System, vector: Array) -> System:
    """`system` with the parameters in `vector`."""
    new = groups(system, vector)
    if system.sets.shapes is not None:  # only Gaussians have a spread
        new = new._replace(mean_spreads=new.mean_spreads * ~system.sets.shapes.any(axis=1))
    return replace(
        system,
        sets=replace(
            system.sets, means=new.means, mean_spreads=new.mean_spreads, sigmas=new.sigmas
        ),
        consequents=new.consequents.T,
        consequent_spreads=new.consequent_spreads.T,
        slopes=None if system.slopes is None else new.slopes.transpose(2, 0, 1),
    )


def _lines(system: SystemFields) -> int:
    return 2 if system.slopes is None else 2 + system.n_inputs
