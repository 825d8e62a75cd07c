"""Changes of origin and unit, for columns and for the systems that work on them.

scikit-learn's scalers would not serve: the sensor runs without it, and squares of very large or
very small readings overflow or vanish in them.
"""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from ..model.checks import Array
from ..model.sets import Sets
from ..model.system import FuzzySystem


class Scaler(NamedTuple):
    """value = origin + scale * scaled value, for each column. The scale is never 0."""

    origin: Any
    scale: Any

    @classmethod
    def standard(cls, columns: Array, weights: Array | None = None) -> Self:
        """To mean 0 and variance 1. A constant column keeps its own unit, unless it is vast."""
        low, high = columns.min(axis=0), columns.max(axis=0)
        span = np.where(high > low, high - low, np.maximum(1e-3 * np.abs(low), 1))
        unit = (columns - low) / span  # so that no square overflows or vanishes
        mean = np.average(unit, axis=0, weights=weights)
        std = np.sqrt(np.average((unit - mean) ** 2, axis=0, weights=weights))
        return cls(low + span * mean, span * np.where(std > 0, std, 1))

    @classmethod
    def robust(cls, columns: Array) -> Self:
        """By the median and the quantiles a standard deviation from it, where those differ."""
        low, median, high = np.quantile(columns, [0.16, 0.5, 0.84], axis=0)
        return cls(median, np.where(high > low, (high - low) / 2, cls.standard(columns).scale))

    @classmethod
    def min_max(cls, columns: Array) -> Self:
        """To run from 0 to 1."""
        span = np.ptp(columns, axis=0)
        return cls(columns.min(axis=0), np.where(span > 0, span, 1))

    @classmethod
    def coded(cls, low: Array, high: Array) -> Self:
        """So that `low` is -1 and `high` is 1."""
        return cls((low + high) / 2, np.where(high > low, (high - low) / 2, 1))

    @classmethod
    def isotropic(cls, columns: Array) -> Self:
        """To within -1 and 1 by one unit for all the columns, which keeps ratios of distances."""
        low, high = columns.min(axis=0) / 2, columns.max(axis=0) / 2
        return cls(low + high, float((high - low).max()) or 1.0)

    def transform(self, columns: Array) -> Array:
        return (columns - self.origin) / self.scale

    def inverse_transform(self, scaled: Array) -> Array:
        return self.origin + self.scale * scaled

    def inverse(self) -> Self:
        return type(self)(-self.origin / self.scale, 1 / self.scale)


def convert(system: FuzzySystem, inputs: Scaler, outputs: Scaler) -> FuzzySystem:
    """A system that works on scaled values, as one that works on the values themselves.

    Where the rules add up, the first takes the whole shift of origin, so it must always hold.
    """
    shares = np.arange(system.n_rules) == 0 if system.defuzzifier == "sum" else 1
    origins = np.outer(shares, outputs.origin)
    consequents, slopes = origins + outputs.scale * system.consequents, None
    if system.slopes is not None:
        slopes = system.slopes * outputs.scale[:, None] / inputs.scale
        consequents = consequents - slopes @ inputs.origin
    own = system.output_sets

    def as_output(values: Array | None) -> Array | None:
        return None if values is None else outputs.inverse_transform(values)

    return replace(
        system,
        sets=convert_sets(system.sets, inputs),
        output_sets=own and replace(own, sets=convert_sets(own.sets, outputs)),
        input_ranges=_convert_ranges(system.input_ranges, inputs),
        output_ranges=_convert_ranges(system.output_ranges, outputs),
        fallback=as_output(system.fallback),
        at_least=as_output(system.at_least),
        at_most=as_output(system.at_most),
        lower_noise=None if system.lower_noise is None else inputs.scale * system.lower_noise,
        consequents=consequents,
        consequent_spreads=outputs.scale * system.consequent_spreads,
        slopes=slopes,
        input_noise=inputs.scale * system.input_noise,
    )


def convert_sets(sets: Sets, scaler: Scaler) -> Sets:
    origin, scale = scaler.origin[sets.inputs], scaler.scale[sets.inputs]
    means, spreads = origin + scale * sets.means, scale * sets.mean_spreads
    return replace(sets, means=means, mean_spreads=spreads, sigmas=scale * sets.sigmas)


def _convert_ranges(ranges: Array | None, scaler: Scaler) -> Array | None:
    return None if ranges is None else scaler.inverse_transform(ranges.T).T


def flag_columns(X: Array) -> Array:
    """Whether each column holds only 0 and 1."""
    return np.asarray(((X == 0) | (X == 1)).all(axis=0))
