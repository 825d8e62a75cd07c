"""The arrays and settings of a fuzzy system, and what can be read off them.

Whatever checks, compiles or writes a system needs only these, so it lies below FuzzySystem, whose
docstring describes each field.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from .checks import Array
from .levels import Levels
from .output_sets import OutputSets
from .record import Record
from .rows import default_names
from .sets import Sets


@dataclass(frozen=True, eq=False, repr=False)
class SystemFields(Record):
    sets: Sets
    rules: Array
    consequents: Array
    consequent_spreads: Any = 0.0
    slopes: Array | None = None
    input_noise: Any = 0.0
    tnorm: str = "product"
    levels: Levels | None = None
    input_names: tuple[str, ...] | None = None
    output_names: tuple[str, ...] | None = None

    # What hand-written rules can add. None means that no rule or variable has it.
    extra_terms: Array | None = None
    negated: Array | None = None
    is_or: Array | None = None
    weights: Array | None = None
    omitted: Array | None = None
    tconorm: str = "max"
    lower_noise: Array | None = None
    consequent_names: tuple[tuple[str, ...], ...] | None = None
    output_sets: OutputSets | None = None
    defuzzifier: str = "average"
    input_ranges: Array | None = None
    output_ranges: Array | None = None
    fallback: Array | None = None
    at_least: Array | None = None
    at_most: Array | None = None
    coverage: Array | None = None

    @property
    def n_rules(self) -> int:
        return self.rules.shape[0]

    @property
    def n_inputs(self) -> int:
        return self.rules.shape[1]

    @property
    def n_outputs(self) -> int:
        return self.consequents.shape[1]

    @cached_property
    def is_interval(self) -> bool:
        """False for a type-1 system, in which no set, consequent or noise is an interval."""
        if self.sets.is_interval or self.lower_noise is not None:
            return True
        if self.output_sets is not None:
            return self.output_sets.sets.is_interval
        return bool(self.consequent_spreads.any())

    @property
    def terms(self) -> Array:
        """`rules`, with `extra_terms` after them."""
        return self.rules if self.extra_terms is None else np.hstack([self.rules, self.extra_terms])

    @cached_property
    def has_gaussian_rules(self) -> bool:
        """Whether all are Gaussians joined by "and". Some such rule always fires."""
        extras = (self.extra_terms, self.negated, self.is_or, self.weights, self.omitted)
        return all(extra is None for extra in (*extras, self.lower_noise, self.sets.shapes))

    @property
    def on_grid(self) -> bool:
        """Whether the output sets are joined into a shape, and not replaced by their centroids."""
        return self.defuzzifier not in ("average", "sum")

    @property
    def has_crisp_firings(self) -> bool:
        """Whether only numeric consequents are intervals, whose spreads then move no prediction."""
        return not (self.sets.is_interval or self.lower_noise is not None or self.output_sets)

    @property
    def mean_shrink(self) -> float:
        """The levels' weighted mean shrink factor, or 1 if that is 0 or there are none."""
        return (float(self.levels.shrink @ self.levels.weights) if self.levels else 0.0) or 1.0

    @property
    def bounds(self) -> Array:
        """(2, outputs): `at_least` and `at_most`, infinite where there is none."""
        ends = np.tile([[-np.inf], [np.inf]], self.n_outputs)
        for end, given in zip(ends, (self.at_least, self.at_most), strict=True):
            end[:] = end if given is None else given
        return ends

    @cached_property
    def plotted_ranges(self) -> Array:
        """(inputs, 2): `input_ranges`, or else ranges that show the sets."""
        if self.input_ranges is not None:
            return self.input_ranges
        return np.array([self.sets.extent(q) for q in range(self.n_inputs)])

    @property
    def input_labels(self) -> tuple[str, ...]:
        """`input_names`, or x1, x2, ... if there are none."""
        return self.input_names or default_names("x", self.n_inputs)

    @property
    def output_labels(self) -> tuple[str, ...]:
        unnamed = ("y",) if self.n_outputs == 1 else default_names("y", self.n_outputs)
        return self.output_names or unnamed

    @property
    def headline(self) -> str:
        """Its kind and size in one line."""
        kind = "interval type-2" if self.is_interval else "type-1"
        if self.is_interval and self.levels is not None:
            kind = _counted(len(self.levels), "level")
        sizes = {"rule": self.n_rules, "input": self.n_inputs, "output": self.n_outputs}
        return ", ".join([kind, *(_counted(count, noun) for noun, count in sizes.items())])


System = TypeVar("System", bound=SystemFields)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
