"""FuzzySystem: one model for type-1, interval type-2, general type-2 and interval type-3."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .. import kernels
from . import checks
from .checks import Array
from .engine import build_engine
from .levels import Levels
from .output_sets import OutputSets
from .record import Record
from .rows import Rows, default_names, one_row
from .sets import Sets
from .silence import warn_of_silent_rows
from .system_checks import checked_fields
from .threads import THREAD_NS, over_rows

if TYPE_CHECKING:
    from .explanation import Explanation


@dataclass(frozen=True, eq=False, repr=False)
class FuzzySystem(Record):
    """An immutable rule base, safe to share between threads. `gaussian` makes one from arrays.

    Two rules, one for each end of an input's range:

    >>> system = FuzzySystem.gaussian([[0.0], [1.0]], 0.4, [10.0, 20.0], mean_spread=0.1)
    >>> round(system.predict_one([0.5]), 6)
    15.0
    >>> system.predict([[-50.0], [50.0]])
    array([10., 20.])
    """

    sets: Sets
    rules: Array
    """(rules, inputs): the set that each rule asks of each input, or -1 for none."""
    consequents: Array
    """(rules, outputs): the middle of each consequent, at x = 0 if there are slopes."""
    consequent_spreads: Any = 0.0
    """(rules, outputs): half the width of each consequent."""
    slopes: Array | None = None
    """(rules, outputs, inputs), or None for constant consequents."""
    input_noise: Any = 0.0
    """(inputs,): the deviation of each non-singleton input; 0 for a singleton."""
    tnorm: str = "product"
    levels: Levels | None = None
    input_names: tuple[str, ...] | None = None
    output_names: tuple[str, ...] | None = None

    # What hand-written rules can add. None means that no rule or variable has it.
    extra_terms: Array | None = None
    """(rules, any): further sets, for rules that name an input more than once, or -1."""
    negated: Array | None = None
    """Shaped like `terms`: where a rule asks for "not" the set."""
    either: Array | None = None
    """(rules,): where a rule joins its terms by "or"."""
    weights: Array | None = None
    """(rules,): from 0 to 1, what each firing is multiplied by."""
    omitted: Array | None = None
    """(rules, outputs): where a rule says nothing of an output."""
    tconorm: str = "max"
    lower_noise: Array | None = None
    """(inputs,): makes the noise an interval, from this up to `input_noise` (NSFLS-2)."""
    consequent_names: tuple[tuple[str, ...], ...] | None = None
    """(rules, outputs): names for consequents that are numbers."""
    output_sets: OutputSets | None = None
    """Mamdani consequents. Their centroids replace `consequents` and `consequent_spreads`."""
    defuzzifier: str = "average"
    input_ranges: Array | None = None
    """(inputs, 2): for plots and files. Inputs are not clipped to them."""
    output_ranges: Array | None = None
    """(outputs, 2): where output sets are sampled."""
    fallback: Array | None = None
    """(outputs,): the answer where no rule fires, in place of NaN and a warning."""

    def __post_init__(self) -> None:
        self._settle(**checked_fields(self))

    @classmethod
    def gaussian(
        cls,
        means: Any,
        sigmas: Any,
        consequents: Any,
        mean_spread: Any = 0,
        consequent_spread: Any = 0,
        slopes: Any = None,
        input_noise: Any = 0,
        tnorm: str = "product",
        levels: Levels | None = None,
        *,
        input_names: Any = None,
        output_names: Any = None,
        lower_noise: Any = None,
    ) -> Self:
        """A system in which each rule has Gaussian sets of its own.

        `means`, `sigmas` and `slopes` are (rules, inputs) and `consequents` is (rules,). For
        several outputs, `consequents` is (rules, outputs) and `slopes` (rules, outputs, inputs).
        Deviations, spreads and noise broadcast. With no spreads the system is type-1; spreads
        make it interval type-2, and `levels` general type-2 or type-3.
        """
        shape = checks.as_numbers("means", means).shape
        if len(shape) != 2:
            raise ValueError(f"means must have shape (rules, inputs), not {shape}")
        count, inputs = shape
        checks.within_limits(count, inputs)
        own = checks.as_numbers("consequents", consequents).shape
        if own[:1] != (count,) or len(own) > 2:
            raise ValueError(f"consequents must have shape ({count},), one per rule, not {own}")
        if slopes is not None:
            found = checks.as_numbers("slopes", slopes).shape
            if found != (*own, inputs):
                raise ValueError(f"slopes must have shape {(*own, inputs)}, not {found}")
            slopes = checks.parameter("slopes", slopes, found).reshape(count, -1, inputs)
        sets = Sets(
            np.tile(np.arange(inputs), count),
            checks.parameter("means", means, shape).ravel(),
            checks.parameter("mean_spread", mean_spread, shape, ">= 0").ravel(),
            checks.parameter("sigmas", sigmas, shape, "> 0").ravel(),
        )
        spreads = checks.parameter("consequent_spread", consequent_spread, own, ">= 0")
        return cls(
            sets,
            np.arange(count * inputs).reshape(shape),
            checks.parameter("consequents", consequents, own).reshape(count, -1),
            spreads.reshape(count, -1),
            slopes,
            input_noise,
            tnorm,
            levels,
            input_names,
            output_names,
            lower_noise=lower_noise,
        )

    @classmethod
    def from_rules(cls, inputs: Any, outputs: Any, rules: Any, **settings: Any) -> "FuzzySystem":
        """A system from `Variable`s and sentences, given as a list or one to a line.

        `settings` are `tnorm`, `tconorm`, `implication`, `aggregation`, `defuzzifier`, `points`,
        `levels` and `fallback`.
        """
        from .language import read_rules

        return read_rules(inputs, outputs, rules, settings)

    @classmethod
    def from_text(cls, text: str) -> "FuzzySystem":
        """A system from text that also declares its variables, as `describe` writes it."""
        from .language import read_text

        return read_text(text)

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
    def has_plain_rules(self) -> bool:
        """Whether all are Gaussians joined by "and". Such rules never all stay silent."""
        extras = (self.extra_terms, self.negated, self.either, self.weights, self.omitted)
        return all(extra is None for extra in (*extras, self.lower_noise, self.sets.shapes))

    @property
    def on_grid(self) -> bool:
        """Whether the output sets are joined into a shape, and not replaced by their centroids."""
        return self.defuzzifier not in ("average", "sum")

    @property
    def input_labels(self) -> tuple[str, ...]:
        """`input_names`, or x1, x2, ... if there are none."""
        return self.input_names or default_names("x", self.n_inputs)

    @property
    def output_labels(self) -> tuple[str, ...]:
        unnamed = ("y",) if self.n_outputs == 1 else default_names("y", self.n_outputs)
        return self.output_names or unnamed

    def predict(self, X: Any, n_threads: int | None = None) -> Array:
        """The output for each row of an array or data frame: (rows,), or (rows, outputs).

        Large batches use every processor unless `n_threads` says otherwise. The result does not
        depend on the number of threads, nor a row's result on the other rows. A row that fires no
        rule gets `fallback`, or else NaN and a NoRuleWarning.
        """
        if n_threads is None or n_threads == 1:
            result = self._engine.predict_few(X, self._few_rows)
            if result is not None:
                return result
        return self._run(kernels.active.PREDICTION, self._rows(X), n_threads)[0]

    def predict_one(self, x: Any) -> Any:
        """The output for one list, tuple, array or dict by name: a float, or (outputs,)."""
        result = self._engine.predict_one(x)
        if result is not None:
            return result
        rows = one_row(x, self.n_inputs, self.input_names)
        result = self._run(kernels.active.PREDICTION, rows, 1)[0][0]
        return float(result) if self.n_outputs == 1 else result

    def type_reduce(self, X: Any, n_threads: int | None = None) -> tuple[Array, Array]:
        """The left and right ends of the type-reduced output, whose middle is the prediction.

        They show the system's own vagueness. They are not a prediction interval.
        """
        return self._run(kernels.active.BOUNDS, self._rows(X), n_threads)

    def firing(self, X: Any, n_threads: int | None = None) -> tuple[Array, Array]:
        """The lower and upper firings, each (rows, rules), before any level shrinks them."""
        return self._run(kernels.active.FIRING, self._rows(X), n_threads)

    def explain(self, x: Any, top: int = 10) -> "Explanation":
        """The `top` rules that fire most for one row, and what each does to the output."""
        from .explanation import explain

        return explain(self, x, top)

    def describe(self, digits: int | None = None) -> str:
        """The system as text in its own names and units, which `from_text` reads.

        Numbers are exact unless `digits` rounds them for reading.
        """
        from .description import describe

        return describe(self, digits)

    def __repr__(self) -> str:
        from .description import headline

        return f"<FuzzySystem: {headline(self)}>"

    @cached_property
    def _engine(self) -> Any:
        return build_engine(self)

    @cached_property
    def _row_ns(self) -> float:
        """A rough time per row, to size the threads' work."""
        stages = 1 + self.is_interval * (1 + 8 * (self.levels is not None))
        if self.on_grid and self.output_sets:
            levels = len(self.levels) if self.levels and self.is_interval else 1
            return (self.n_rules + self.output_sets.points * self.n_outputs) * levels
        return 5 + self.n_rules * (0.15 * self.n_inputs + 0.6 * stages * self.n_outputs)

    @cached_property
    def _few_rows(self) -> int:
        """So many are not worth a second thread, or slicing."""
        return int(2 * THREAD_NS / self._row_ns)

    def _rows(self, X: Any) -> Rows:
        return Rows(X, self.n_inputs, self.input_names)

    def _run(self, answer: int, rows: Rows, n_threads: int | None) -> tuple[Array, Array]:
        engine, is_firing = self._engine, answer >= kernels.active.FIRING
        first = np.empty((rows.count, self.n_rules if is_firing else self.n_outputs))
        second = first if answer == kernels.active.PREDICTION else np.empty_like(first)

        def work(start: int, stop: int) -> None:
            bad = engine.run(answer, rows.take(start, stop), first[start:stop], second[start:stop])
            if bad >= 0:
                rows.require_finite(start, stop)
                raise ValueError(
                    f"row {start + bad} of {rows.argument} is too large: "
                    "the linear consequents overflow"
                )

        over_rows(work, rows.count, self.n_inputs, self._row_ns, n_threads)
        if not is_firing and (self.on_grid or not self.has_plain_rules):
            warn_of_silent_rows(self, rows, first)
        if self.n_outputs == 1 and not is_firing:
            return first.ravel(), second.ravel()
        return first, second
