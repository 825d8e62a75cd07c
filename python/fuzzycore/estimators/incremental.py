"""`partial_fit`: learning from further rows without forgetting the earlier ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..data.constants import without_rounding
from ..data.held_values import without_repeats
from ..learning.calibration import representative
from ..learning.fitting import Fit, fit_system
from ..learning.footprint import calibration_like, with_footprint, without_footprint
from ..learning.problem import outputs_of
from ..learning.settings import FitSettings
from ..model.calibration import Calibration
from ..model.checks import Array
from ..model.encoding import Encoding
from ..model.history import History
from ..model.predictor import Predictor
from ..model.system import FuzzySystem
from .base import PredictorRegressor, column_ranges, with_labels
from .constraints import for_inputs
from .dynamic_inputs import dynamics_of
from .rehearsal import Rehearsal, with_new_categories
from .screening import warn_of_failed_readings
from .training_rows import digest, more_categories, read_targets, read_weights

# By so much the rows must grow before `partial_fit` places the rules afresh: while it has them
# all, and once the model's own labels stand in for some.
GROWTH, LATER_GROWTH = 1.3, 2
SPREAD = 1.5  # or by so much an input's range must grow in one call


class IncrementalRegressor(PredictorRegressor):
    """FuzzyRegressor's `partial_fit`, and the state that it carries from one call to the next."""

    fit: Callable[..., Self]
    init: str | FuzzySystem
    calibrate: bool
    screen: bool
    recent_: Array
    rehearsal_: tuple[Any, ...]
    anchor_: FuzzySystem
    sized_at_: int
    weight_seen_: float

    def _start_over(self, fit: Fit, table: Array, weights: Array) -> None:
        """After `fit`, on rows of these `weights` that ended with those of `table`."""
        for name in ("rehearsal_", "anchor_"):
            self.__dict__.pop(name, None)
        self.sized_at_, self.weight_seen_ = len(weights), float(weights.sum())
        self.loss_curve_, self.sample_ = fit.curve, fit.sample
        self.recent_ = self.predictor_.remember(table)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from further rows, which follow the earlier ones. The first call is `fit`.

        Up to 5,000 of the rows given to this method are kept and learned from again. Older ones,
        and those given to `fit`, are stood in for by rows that the model labels. The rules are
        tuned at each call, and placed afresh as the rows grow, unless `init` is a system.
        Readable or monotonic rules are searched for again at each call, which takes as long as
        `fit`. With lags="auto", each input keeps the filter that the first call found.

        Parameters
        ----------
        X : array-like or data frame of shape (rows, columns)
            The columns of the first call. They may bring new categories, unless `init` is a system.
        y : array-like of shape (rows,) or (rows, outputs)
            The measurements.
        sample_weight : array-like of shape (rows,), optional
            At least 0. A weight of 2 is the same as giving the row twice.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            As for `fit`, or if the columns of `X` or `y` are not those of the first call.

        Warns
        -----
        WildValueWarning
            If rows with a failed reading were left out.
        ConvergenceWarning
            If the rules end little better than a constant, where a linear fit does better.
        """
        if not self.__sklearn_is_fitted__():
            first = self.fit(X, y, sample_weight).predictor_
            rows = _new_rows(first, first.encoding, X, y, sample_weight, None)[2]
            self.anchor_ = first.system
            return self._rehearse(rows, rows.valid(first.validity, first.encoding))
        old = self.predictor_
        self._check_width(X)
        can_grow = not isinstance(self.init, FuzzySystem)
        categories = more_categories(old.categories, X) if can_grow else old.categories
        rest = old.lags, None, old.filters, old.encoding.gaps, old.system.input_names
        encoding = Encoding(old.columns, categories, *rest)
        table, numbers, new = _new_rows(old, encoding, X, y, sample_weight, self.recent_)
        if hasattr(self, "rehearsal_"):
            rows = Rehearsal(*self.rehearsal_)
        else:
            rows = Rehearsal.of_pseudo_rows(old.system, self.sample_, self.weight_seen_)
            self.anchor_ = old.system
        before, validity = rows.valid(old.validity, old.encoding), old.validity
        rows = rows._replace(X=with_new_categories(rows.X, old.encoding, encoding))
        rows = rows.with_rows(new.X, new.Y, new.weights)
        if self.screen and not old.filters:  # whose outputs do not show the readings
            validity, doubts = rows.decide_validity(validity, encoding)
            columns, names = (*validity.columns, *validity.targets), (*old.columns, *old.targets)
            warn_of_failed_readings(new.cells(encoding), numbers, names, columns, doubts, 3)

        valid = rows.valid(validity, encoding)
        provenance = {
            **old.provenance,
            "rows": old.provenance["rows"] + int(valid.sum() - before.sum()),
            "data_sha256": digest(np.array([old.provenance["data_sha256"]]), table, new.Y),
        }
        predictor = replace(old, validity=validity, provenance=provenance)
        still, fresh = np.split(valid, [len(before)])
        is_stale = categories != old.categories or bool((still != before).any())
        if fresh.any() or is_stale:
            learned = rows.take(valid), new.take(fresh)
            predictor = self._learn_more(predictor, encoding, *learned, is_stale=is_stale)
        self.predictor_, self.recent_ = predictor, old.remember(table, self.recent_)
        self.weight_seen_ += float(new.weights[fresh].sum())
        return self._rehearse(rows, valid)

    def _learn_more(
        self, old: Predictor, encoding: Encoding, rows: Rehearsal, new: Rehearsal, *, is_stale: bool
    ) -> Predictor:
        """Tuning always starts from `anchor_`, as tuning the tuned rules again would overfit."""
        settings = for_inputs(FitSettings.of(self), old.monotonic, encoding)
        has_footprint = settings.learns_footprint
        X, count = without_rounding(rows.X), old.provenance["rows"]
        ends = with_new_categories(old.input_ranges[0], old.encoding, encoding)
        # No rule is placed for rows well beyond the range, or looks at an input that never varied.
        has_spread = (np.ptp(np.vstack([X, ends]), axis=0) > SPREAD * np.ptp(ends, axis=0)).any()
        has_grown = count >= self.sized_at_ * (LATER_GROWTH if rows.pseudo_rows else GROWTH)
        afresh = not isinstance(self.init, FuzzySystem) and (is_stale or has_spread or has_grown)
        # Errors on the model's own labels say little of the process.
        holds_out = afresh and (not rows.pseudo_rows or encoding.sources != old.encoding.sources)
        if not holds_out:
            settings = replace(settings, calibrate=False, time_order=False)
        if not (afresh or settings.is_additive or settings.keeps_meaning):
            init = without_footprint(self.anchor_) if has_footprint else self.anchor_
            settings = replace(settings, init=init, max_shift=None)
        fit = fit_system(settings, X, rows.Y, rows.weights)
        calibration = fit.calibration
        if self.calibrate and not holds_out:
            calibration = _recalibrated(old, new.X, new.Y) if len(new.X) else old.calibration
        if has_footprint and not holds_out:
            errors = calibration or calibration_like(old.system)
            fit = fit._replace(system=with_footprint(without_footprint(fit.system), X, errors))
        if afresh:
            self.anchor_, self.sized_at_ = fit.system, count
        self.loss_curve_, self.sample_ = fit.curve, fit.sample
        X = np.vstack([X, ends]) if rows.pseudo_rows else X
        names = old.system.input_names and tuple(source.name for source in encoding.sources)
        new_model = replace(
            old,
            system=with_labels(fit.system, X, names, old.system.output_names),
            training_range=column_ranges(X),
            categories={name: tuple(codes) for name, codes in encoding.codes.items()},
            calibration=calibration,
            support=fit.support,
        )
        if old.dynamics is None:
            return new_model
        return replace(new_model, dynamics=dynamics_of(new_model, fit.sample, None))

    def _rehearse(self, rows: Rehearsal, valid: Array) -> Self:
        if rows.is_full:
            self.anchor_ = self.system_
        self.rehearsal_ = tuple(rows.bounded(self.system_, valid))
        return self


def _new_rows(
    old: Predictor, encoding: Encoding, X: Any, y: Any, sample_weight: Any, recent: Array | None
) -> tuple[Array, Array, Rehearsal]:
    """The table of `X`, and the numbers and contents of the rows that have a weight and a past."""
    table, history = encoding.table(X), History(encoding, old.sampling)
    Y = read_targets(y, len(table), sparse=old.is_sequential)[0]
    if Y.shape[1] != len(old.targets):
        raise ValueError(f"y has {Y.shape[1]} columns, but the model has {len(old.targets)}")
    Y = without_repeats(Y) if old.is_sequential else Y
    table = old.screened(table) if old.filters else table
    history.add(table[:0] if recent is None else recent)
    history.add(table, history.seconds_of(X, "X"))
    rows = Rehearsal(history.inputs(), Y, read_weights(sample_weight, len(Y)))
    used = (rows.weights > 0) & ~np.isnan(np.hstack([rows.X, Y])).any(axis=1)
    return table, np.flatnonzero(used), rows.take(used)


def _recalibrated(old: Predictor, inputs: Array, Y: Array) -> Calibration:
    """The new rows were unseen by the old model, so their errors join the scores."""
    if old.calibration is not None:  # a novel row's error tells nothing of the model that knows it
        is_familiar = old.support_check.scores(inputs) <= 1
        inputs, Y = inputs[is_familiar], Y[is_familiar]
        if not len(Y):
            return old.calibration
    errors = outputs_of(old.system, inputs, None) - Y
    scores = np.abs(errors) / old.error_scale(inputs)
    if old.calibration is None:
        return Calibration(representative(scores, np.ones(len(Y))))
    earlier, seen = old.calibration.scores, old.provenance["rows"] - len(Y)
    # The errors of long ago were another model's, so they count for a few hundred rows at most.
    weights = np.r_[np.full(len(earlier), np.clip(seen, 1, 300) / len(earlier)), np.ones(len(Y))]
    return replace(old.calibration, scores=representative(np.vstack([earlier, scores]), weights))
