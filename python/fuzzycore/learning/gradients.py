"""Derivatives of a system's predictions, for solvers that work on many rows at once."""

import numpy as np

from .. import kernels
from ..model import parameters
from ..model.checks import Array
from ..model.engine import build_engine
from ..model.system import FuzzySystem


def jacobian(system: FuzzySystem, X: Array) -> tuple[Array, Array]:
    """Predictions, (rows, outputs), and their gradients, (outputs, rows, parameters).

    A gradient is laid out as in model/parameters.py. `X` must be finite.
    """
    X = np.ascontiguousarray(X, np.float64)
    if X.ndim != 2 or X.shape[1] != system.n_inputs:
        raise ValueError(f"X must have shape (rows, {system.n_inputs}), not {X.shape}")
    predictions = np.empty((len(X), system.n_outputs))
    gradients = np.empty((system.n_outputs, len(X), parameters.gradient_size(system)))
    kernels.active.jacobian(build_engine(system, trainable=True), X, predictions, gradients)
    return predictions, gradients
