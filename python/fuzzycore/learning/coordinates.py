"""The coordinates in which the batch solvers move a system.

They are laid out as its parameters, with each standard deviation replaced by its inverse, the
*sharpness*, and each mean spread by its ratio to it. A set that ignores its input is then an
ordinary point, at a sharpness near 0, and not one at infinity.
"""

import numpy as np

from ..model import parameters
from ..model.checks import Array
from ..model.system import FuzzySystem

LEAST_SHARPNESS = 1e-3
LEAST_SHARE = 0.01  # an interval system stays one


def coordinates_of(system: FuzzySystem) -> Array:
    point = parameters.pack(system)
    own = parameters.groups(system, point)
    own.sigmas[:] = 1 / own.sigmas
    own.mean_spreads[:] *= own.sigmas
    return point


def parameters_at(system: FuzzySystem, point: Array) -> Array:
    vector = point.astype(np.float64)
    own = parameters.groups(system, vector)
    own.sigmas[:] = 1 / own.sigmas
    own.mean_spreads[:] *= own.sigmas
    return vector


def system_at(system: FuzzySystem, point: Array) -> FuzzySystem:
    return parameters.unpack(system, parameters_at(system, point))


def convert_gradients(system: FuzzySystem, vector: Array, gradients: Array) -> None:
    """Turn derivatives by the parameters `vector`, along the last axis, into the coordinates'."""
    sets, count = parameters.groups(system, vector), len(system.sets)
    by_spread, by_sigma = gradients[..., count : 2 * count], gradients[..., 2 * count : 3 * count]
    by_sigma *= -(sets.sigmas**2)
    if system.is_interval:
        by_sigma -= by_spread * (sets.mean_spreads * sets.sigmas)
        by_spread *= sets.sigmas


def floors(system: FuzzySystem) -> Array:
    start = coordinates_of(system)
    least = np.full(len(start), -np.inf)
    own = parameters.groups(system, least)
    own.sigmas[:], own.mean_spreads[:], own.consequent_spreads[:] = LEAST_SHARPNESS, LEAST_SHARE, 0
    return np.minimum(least, start)


def movable(system: FuzzySystem) -> Array:
    """A mask of the coordinates that training may change."""
    mask = np.ones(len(parameters.pack(system)), bool)
    own = parameters.groups(system, mask)
    own.means[:] = own.sigmas[:] = np.isin(np.arange(len(system.sets)), system.terms)
    own.mean_spreads[:] = own.means & system.is_interval
    own.consequent_spreads[:] = system.is_interval
    return mask


def join_outputs(system: FuzzySystem, gradients: Array) -> Array:
    """One gradient for each output, (outputs, parameters), as one laid out like the parameters."""
    shared = 3 * len(system.sets)
    return np.concatenate([gradients[:, :shared].sum(axis=0), gradients[:, shared:].ravel()])


def has_own_sets(system: FuzzySystem) -> bool:
    """Whether the sets are Gaussians that form a table of rules by inputs."""
    table = np.arange(system.rules.size).reshape(system.rules.shape)
    in_place = ((system.rules == table) | (system.rules < 0)).all()
    return system.has_gaussian_rules and len(system.sets) == table.size and bool(in_place)
