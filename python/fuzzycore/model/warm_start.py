"""What the training rows show about a model's error over time, for a soft sensor to start from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import kernels
from . import checks
from .checks import Array
from .record import Record

# The lags between which each column's readings are averaged: 0, 1, 2, 4, 8 and 16.
WINDOW_EDGES = (0, *(2**at for at in range(kernels.active.WINDOWS)))
# Of each fitted regression: whether it corrects the model, and how far it looks ahead.
REGRESSIONS = ((True, 1), (True, 4), (False, 1), (False, 4))


class Covariance(NamedTuple):
    """Matérn's, of residuals with a variance of 1."""

    length: float
    """In rows."""
    smoothness: float
    """0 for order 1/2, which is rough, 1 for order 3/2 and 2 for order 5/2."""
    nugget: float
    """The share of white noise."""

    def at(self, lags: Array) -> Array:
        far = np.abs(lags) / self.length
        terms = 1 + (self.smoothness > 0) * far + (self.smoothness > 1) * far * far / 3
        return np.where(far, (1 - self.nugget) * np.exp(-far) * terms, 1)


@dataclass(frozen=True, eq=False)
class WarmStart(Record):
    """Four regressions of one output's error, whose residuals are correlated in time.

    Their features are a constant, the model's estimate, and the means of some columns over five
    windows of recent rows. All but the first are standardised. The error is in the first `scales`.

    Parameters
    ----------
    columns : tuple of str
    origins, scales : (1 + columns,) array
        Of the model's estimate, and then of the columns.
    covariances : (4, 3) array
        Of each regression's residuals: the length in rows, the smoothness and the nugget.
    variances : (4,) array
        Of those residuals.
    errors : (4,) array
        The mean square error of each, on held-out blocks.
    weights, priors : (4, 2 + 5 * columns) array
        The weights, and their variances over that of the residuals.
    signal : (3,) array
        The measurements' mean, standard deviation, and root mean square change.
    spacing : float
        The usual number of rows from one measurement to the next.
    longest_runs : dict of int
        By column, the most equal readings in a row.
    """

    columns: tuple[str, ...]
    origins: Array
    scales: Array
    covariances: Array
    variances: Array
    errors: Array
    weights: Array
    priors: Array
    signal: Array
    spacing: float
    longest_runs: dict[str, int]

    def __post_init__(self) -> None:
        columns = checks.whole("columns", len(self.columns), 0, kernels.active.MOST_SLOPES)
        count, features = len(REGRESSIONS), 2 + kernels.active.WINDOWS * columns
        forms: dict[str, Any] = {
            "signal": ((3,),),
            "origins": ((1 + columns,),),
            "scales": ((1 + columns,), "> 0"),
            "covariances": ((count, 3), ">= 0"),
            "variances": ((count,), "> 0"),
            "errors": ((count,), "> 0"),
            "weights": ((count, features),),
            "priors": ((count, features), ">= 0"),
        }
        self._settle(
            columns=tuple(self.columns),
            spacing=checks.real("spacing", self.spacing, 0),
            **{
                name: checks.parameter(name, getattr(self, name), *own)
                for name, own in forms.items()
            },
        )
