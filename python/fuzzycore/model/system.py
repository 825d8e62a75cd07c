"""FuzzySystem: one model for type-1, interval type-2, general type-2 and interval type-3."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .. import kernels
from . import checks
from .checks import Array
from .engine import build_engine
from .fields import SystemFields
from .levels import Levels
from .no_rule import warn_of_unanswered_rows
from .rows import Rows, one_row
from .sets import Sets
from .system_checks import checked_fields, require_sampled
from .threads import THREAD_NS, over_rows

# The rule language is imported where it is used, as running a saved system does without it.
if TYPE_CHECKING:
    from .explanation import Explanation


@dataclass(frozen=True, eq=False, repr=False)
class FuzzySystem(SystemFields):
    """An immutable rule base, safe to share between threads. `gaussian` makes one from arrays.

    Parameters
    ----------
    sets : Sets
        The table of the inputs' fuzzy sets.
    rules : (rules, inputs) array of int
        The set that each rule asks of each input, or -1 for none.
    consequents : (rules, outputs) array
        The middle of each consequent, at x = 0 if there are slopes.
    consequent_spreads : (rules, outputs) array
        Half the width of each consequent.
    slopes : (rules, outputs, inputs) array, optional
        Without them the consequents are constant.
    input_noise : (inputs,) array
        The standard deviation of each non-singleton input; 0 for a singleton.
    tnorm : "product" or "min"
    levels : Levels, optional
        Makes an interval system general type-2 or type-3.
    input_names, output_names : tuple of str, optional

    Other Parameters
    ----------------
    extra_terms : (rules, any) array of int, optional
        Further sets, for rules that name an input more than once, or -1.
    negated : array of bool shaped like `terms`, optional
        Where a rule asks for "not" the set.
    is_or : (rules,) array of bool, optional
        Where a rule joins its terms by "or".
    weights : (rules,) array, optional
        From 0 to 1, what each firing is multiplied by.
    omitted : (rules, outputs) array of bool, optional
        Where a rule says nothing of an output.
    tconorm : str
        How "or" joins grades.
    lower_noise : (inputs,) array, optional
        Makes the noise an interval, from this up to `input_noise` (NSFLS-2).
    consequent_names : (rules, outputs) tuples of str, optional
        Names for consequents that are numbers.
    output_sets : OutputSets, optional
        Mamdani consequents. Their centroids replace `consequents` and `consequent_spreads`.
    defuzzifier : str
        "average" or "sum", or with output sets also "centroid" and its like.
    input_ranges, output_ranges : (variables, 2) array, optional
        What plots and files show, and where output sets are sampled. Inputs are not clipped.
    fallback : (outputs,) array, optional
        The answer where no rule fires, in place of NaN and a warning.
    at_least, at_most : (outputs,) array, optional
        The output is held within these bounds.
    coverage : (rules,) array, optional
        Each rule's mean firing on the training rows, which `describe` gives in a comment.

    Raises
    ------
    ValueError
        If the fields do not fit together.

    Examples
    --------
    Two rules, one for each end of an input's range:

    >>> system = FuzzySystem.gaussian([[0.0], [1.0]], 0.4, [10.0, 20.0], mean_spread=0.1)
    >>> round(system.predict_one([0.5]), 6)
    15.0
    >>> system.predict([[-50.0], [50.0]])
    array([10., 20.])
    """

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

        With no spreads the system is type-1. Spreads make it interval type-2, and `levels` general
        type-2 or type-3. Standard deviations, spreads and noise broadcast.

        Parameters
        ----------
        means, sigmas : (rules, inputs) array
            The sets' means and standard deviations.
        consequents : (rules,) or (rules, outputs) array
        mean_spread, consequent_spread : float or array
            Half the width of the intervals that the means and the consequents lie in.
        slopes : (rules, inputs) or (rules, outputs, inputs) array, optional
        input_noise, tnorm, levels, input_names, output_names, lower_noise
            As for `FuzzySystem`.

        Returns
        -------
        FuzzySystem

        Raises
        ------
        ValueError
            If a shape is wrong, a number is not finite or a standard deviation is not above 0.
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
    def from_rules(cls, inputs: Any, outputs: Any, rules: Any, **settings: Any) -> Self:
        """A system from variables and rules written as sentences.

        Parameters
        ----------
        inputs, outputs : Variable or list of Variable
        rules : str or list of str
            Such as "if gap is small then speed is low", one to a line.
        **settings
            `tnorm`, `tconorm`, `implication`, `aggregation`, `defuzzifier`, `points`, `levels`,
            `fallback`, `at_least` and `at_most`.

        Returns
        -------
        FuzzySystem

        Raises
        ------
        ValueError
            Naming the rule and the word that cannot be read.
        """
        from .language.reader import read_rules

        return require_sampled(cls(**read_rules(inputs, outputs, rules, settings)))

    @classmethod
    def from_text(cls, text: str) -> Self:
        """A system from text that also declares its variables.

        Parameters
        ----------
        text : str
            In the form that `describe` writes.

        Returns
        -------
        FuzzySystem

        Raises
        ------
        ValueError
            Naming the line and the word that cannot be read.
        """
        from .language.reader import read_text

        return require_sampled(cls(**read_text(text)))

    def predict(self, X: Any, n_threads: int | None = None) -> Array:
        """The output for each row. A row's result does not depend on the other rows.

        Parameters
        ----------
        X : array, data frame or mapping of shape (rows, inputs)
            Named columns are matched by name.
        n_threads : int, optional
            Every processor if omitted. The result does not depend on it.

        Returns
        -------
        (rows,) or (rows, outputs) array
            A row that fires no rule gets `fallback`, or else NaN and a NoRuleWarning.

        Raises
        ------
        ValueError
            If the shape is wrong, or an input is missing or not finite.
        """
        if n_threads is None or n_threads == 1:
            result = self._engine.predict_few(X, self._few_rows)
            if result is not None:
                return result
        return self._run(kernels.active.PREDICTION, self._rows(X), n_threads)[0]

    def predict_one(self, x: Any) -> Any:
        """The output for one row, with the least overhead.

        Parameters
        ----------
        x : list, tuple, array, or dict by name

        Returns
        -------
        float or (outputs,) array

        Raises
        ------
        ValueError
            If the shape is wrong, or an input is missing or not finite.
        """
        result = self._engine.predict_one(x)
        if result is not None:
            return result
        rows = one_row(x, self.n_inputs, self.input_names)
        result = self._run(kernels.active.PREDICTION, rows, 1)[0][0]
        return float(result) if self.n_outputs == 1 else result

    def type_reduce(
        self, X: Any, n_threads: int | None = None, *, level: int | None = None
    ) -> tuple[Array, Array]:
        """The left and right end points of the type-reduced output, around the prediction.

        For an interval system that the default solver has learned, they are a 90% prediction
        interval. Otherwise they only show the system's own vagueness.

        Parameters
        ----------
        X : array, data frame or mapping of shape (rows, inputs)
            Named columns are matched by name.
        n_threads : int, optional
            Every processor if omitted. The result does not depend on it.
        level : int, optional
            The number of one of the `levels`, to have its end points in place of their mean.

        Returns
        -------
        left, right : (rows,) or (rows, outputs) array

        Raises
        ------
        ValueError
            If the shape is wrong, or an input is missing or not finite.
        """
        if level is not None:
            if self.levels is None:
                raise ValueError("level is for a general type-2 or type-3 system, which has levels")
            shrink = self.levels.shrink[checks.whole("level", level, 0, len(self.levels) - 1)]
            return replace(self, levels=Levels(np.array([shrink]), np.ones(1))).type_reduce(
                X, n_threads
            )
        return self._run(kernels.active.BOUNDS, self._rows(X), n_threads)

    def firing(self, X: Any, n_threads: int | None = None) -> tuple[Array, Array]:
        """The lower and upper firings, before any level shrinks them.

        Parameters
        ----------
        X : array, data frame or mapping of shape (rows, inputs)
            Named columns are matched by name.
        n_threads : int, optional
            Every processor if omitted. The result does not depend on it.

        Returns
        -------
        lower, upper : (rows, rules) array

        Raises
        ------
        ValueError
            If the shape is wrong, or an input is missing or not finite.
        """
        return self._run(kernels.active.FIRING, self._rows(X), n_threads)

    def explain(self, x: Any, top: int = 10) -> "Explanation":
        """The rules that fire most for one row, and what each rule and each input does to it.

        Parameters
        ----------
        x : list, tuple, array, or dict by name
        top : int
            How many rules to give.

        Returns
        -------
        Explanation

        Raises
        ------
        ValueError
            If the shape is wrong, or an input is missing or not finite.
        """
        from .explanation import explain

        rows = one_row(x, self.n_inputs, self.input_names)
        lower, upper = self._run(kernels.active.FIRING, rows, 1)
        shares = np.add(*self._run(kernels.active.SHARES, rows, 1))
        row = rows.take(0, 1)[0]
        found = explain(self, type(self).predict_one, row, lower[0], upper[0], shares[0], top)
        middles = self.plotted_ranges.mean(axis=1)
        reference = dict(zip(self.input_labels, middles.tolist(), strict=True))
        return found._split(self.predict, row, middles, np.arange(len(row)), reference)

    def describe(self, digits: int | None = None) -> str:
        """The system as text in its own names and units, which `from_text` reads.

        Parameters
        ----------
        digits : int, optional
            Significant digits to round to, for reading. Without it the numbers are exact.

        Returns
        -------
        str
        """
        from .language.writer import describe

        return describe(self, digits)

    def __repr__(self) -> str:
        return f"<FuzzySystem: {self.headline}>"

    @cached_property
    def _engine(self) -> Any:
        """For predictions, which need no type reduction where the firings are crisp."""
        if self.has_crisp_firings and self.is_interval:
            return build_engine(replace(self, consequent_spreads=0))
        return self._interval_engine

    @cached_property
    def _interval_engine(self) -> Any:
        return build_engine(self)

    @cached_property
    def _row_ns(self) -> float:
        """A rough time per row, to size the threads' work."""
        stages = 1 + (not self.has_crisp_firings and self.is_interval) * (
            1 + 8 * (self.levels is not None)
        )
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

    def _shares(self, x: Array) -> Array:
        return self._run(kernels.active.SHARES, self._rows(x[None]), 1)[1][0]

    def _shares_of(self, X: Array) -> Array:
        """(rows, rules): what each consequent is multiplied by, where the firings are crisp."""
        if self.defuzzifier == "sum":
            return self.firing(X, 1)[1]
        shares = self._run(kernels.active.SHARES, self._rows(X), 1)[1]
        return shares / shares.sum(axis=1, keepdims=True)

    def _run(self, answer: int, rows: Rows, n_threads: int | None) -> tuple[Array, Array]:
        engine = self._interval_engine if answer == kernels.active.BOUNDS else self._engine
        is_firing = answer >= kernels.active.FIRING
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
        if not is_firing and (self.on_grid or not self.has_gaussian_rules):
            warn_of_unanswered_rows(self, rows, first, self._shares)
        if self.n_outputs == 1 and not is_firing:
            return first.ravel(), second.ravel()
        return first, second
