"""The table of levels that makes an interval system general type-2 or type-3."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from . import checks
from .checks import Array
from .record import Record

WEIGHTINGS = ("ewh", "wh")


@dataclass(frozen=True, eq=False, repr=False)
class Levels(Record):
    """Shrink factors in [0, 1] and their weights, which are scaled to sum to 1.

    A level is the interval system with every firing and consequent interval shrunk about its
    middle by the factor. The output is the weighted sum of the levels' outputs.

    Parameters
    ----------
    shrink, weights : (levels,) array

    Raises
    ------
    ValueError
        If their lengths differ, a factor is outside [0, 1], or the weights are negative or all 0.

    Examples
    --------
    >>> Levels([1, 0.5], [1, 3]).weights
    array([0.25, 0.75])
    """

    shrink: Array
    weights: Array

    def __post_init__(self) -> None:
        shrink = checks.as_numbers("shrink", self.shrink)
        weights = checks.as_numbers("weights", self.weights)
        if shrink.ndim != 1 or not shrink.size or weights.shape != shrink.shape:
            raise ValueError(
                "shrink and weights must be 1-D, of one length and not empty, "
                f"not {shrink.shape} and {weights.shape}"
            )
        checks.whole("the length of shrink", len(shrink), 1, 2 * checks.MAX_ALPHAS + 2)
        checks.require("shrink", shrink, (shrink >= 0) & (shrink <= 1), "from 0 to 1")
        weights = checks.parameter("weights", weights, shrink.shape, ">= 0")
        total = weights.sum()
        if total == 0:
            raise ValueError("weights must not all be 0")
        if abs(total - 1) > 1e-14:  # so that a copy keeps its weights bit for bit
            weights = checks.frozen(weights / total)
        self._settle(shrink=checks.frozen(shrink), weights=weights)

    @classmethod
    def general(cls, n_alphas: int, weighting: str = "ewh", z: float = 6) -> Self:
        """General type-2 levels at alpha = 1/N, 2/N, ... 1.

        Parameters
        ----------
        n_alphas : int
            N.
        weighting : "ewh" or "wh"
            "wh" (Wagner-Hagras) weights each by its alpha. "ewh" adds alpha = 0 and weights all
            alike.
        z : float
            An interval is so many standard deviations of its Gaussian secondary membership wide.

        Returns
        -------
        Levels

        Raises
        ------
        ValueError
            If `n_alphas` is not from 1 to 100,000, or another argument is out of its range.
        """
        return cls._at(n_alphas, weighting, z, np.ones(1))

    @classmethod
    def type3(
        cls, n_alphas: int, weighting: str = "ewh", z: float = 6, lower_scale: float = 0.8
    ) -> Self:
        """Interval type-3 levels: each alpha of `general` is paired with `lower_scale` * alpha.

        Parameters
        ----------
        n_alphas, weighting, z
            As for `general`.
        lower_scale : float
            Above 0 and at most 1.

        Returns
        -------
        Levels

        Raises
        ------
        ValueError
            If `n_alphas` is not from 1 to 100,000, or another argument is out of its range.

        Examples
        --------
        >>> len(Levels.type3(100))  # the paper's 202, whose two at alpha = 0 are one
        201
        """
        scale = checks.real("lower_scale", lower_scale, 0, 1)
        return cls._at(n_alphas, weighting, z, np.array([1, scale]))

    @classmethod
    def _at(cls, n_alphas: int, weighting: str, z: float, scales: Array) -> Self:
        n = checks.whole("n_alphas", n_alphas, 1, checks.MAX_ALPHAS)
        alphas = np.outer(scales, np.arange(1, n + 1) / n).ravel()
        shrink = np.minimum(1, 2 / checks.real("z", z, 0) * np.sqrt(2 * np.abs(np.log(alphas))))
        if checks.choice("weighting", weighting, WEIGHTINGS) == "wh":
            return cls(shrink, alphas)
        return cls(np.r_[1, shrink], np.r_[1, np.repeat(scales / scales.sum(), n)])

    def __len__(self) -> int:
        return len(self.shrink)

    def __repr__(self) -> str:
        return (
            f"<Levels: {len(self)} from shrink {self.shrink.min():.3g} to {self.shrink.max():.3g}>"
        )
