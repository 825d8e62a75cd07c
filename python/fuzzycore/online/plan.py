"""What a sensor works out from its model once: ranges, scales, and the filters' priors."""

import math
import warnings
from types import SimpleNamespace

import numpy as np

from .. import kernels
from ..model.checks import Array
from ..model.filters import MAX_GAP
from ..model.no_rule import NoRuleWarning
from ..model.predictor import Predictor
from ..model.readings import widened
from ..model.validity import compile_check
from ..model.warm_start import Covariance, WarmStart
from . import thresholds
from .settings import SensorSettings
from .thresholds import INPUT_STUCK_RUNS, LARGEST


class SensorPlan:
    """What the kernels' Sensor is made from. The structs in fuzzycore/online/ say more."""

    def __init__(self, settings: SensorSettings) -> None:
        predictor = settings.model
        self.thresholds, self.tuning = thresholds.GATES, thresholds.TUNING
        self.output, self.coverage = predictor.targets.index(settings.output), settings.coverage
        self.baseline = predictor.columns.index(predictor.baseline) if predictor.baseline else -1
        self.stop_time = settings.stop_time or 0.0
        self.ranges, known = predictor.input_ranges
        warm = predictor.warm_starts[self.output] if predictor.warm_starts else None
        self.columns = _column_ranges(settings, self.ranges, known, warm)
        self.warm, observed = warm, predictor.validity.targets[self.output].observed
        is_known = observed is not None and math.isfinite(observed[1])
        self.measured_range = np.array(observed if is_known else (0.0, 0.0))
        validity = [
            own.overruled(settings.input_limits.get(name))
            for name, own in zip(predictor.columns, predictor.validity.columns, strict=True)
        ]
        self.validity = compile_check(validity)
        self.target_validity = compile_check([predictor.validity.targets[self.output]])
        self.support = predictor.support and predictor.support.check(_filters_ranges(predictor))
        self._plan_limits(settings)
        self._plan_history(predictor)
        self._plan_basis(predictor, warm)
        self._plan_filters(warm, is_monotonic=bool(predictor.monotonic))

    def _plan_limits(self, settings: SensorSettings) -> None:
        self.outputs, error = _probe(settings.model, self.ranges, self.output)
        spread = float(np.ptp(self.outputs))
        if error is None:
            self.unit, reach = spread / 8 or 1.0, 10 * spread or math.inf
        else:
            self.unit = max(error, 1e-6 * spread) or 1.0
            reach = max(3 * spread, 100 * self.unit)
        self.model_rmse = self.unit / thresholds.INTERVAL.mean_absolute if error else None
        least, most = np.clip(settings.limits, *settings.model.output_bounds[:, self.output])
        if least == most:
            raise ValueError(f"limits {settings.limits} lie outside the bounds of the model")
        self.limits = SimpleNamespace(
            least=least,
            most=most,
            correction=settings.max_correction or math.inf,
            adaptation=settings.max_adaptation or reach,
            reach=reach,
            initial=math.nan if settings.model.baseline else float(np.median(self.outputs)),
        )

    def _plan_history(self, predictor: Predictor) -> None:
        sources, dynamics = predictor.encoding.sources, predictor.dynamics
        self.sources = kernels.struct_array("InputSource", len(sources))
        for field in ("column", "lag", "category"):
            self.sources[field] = [getattr(source, field) for source in sources]
        filters = [source.filter.taps if source.filter else np.zeros(0) for source in sources]
        taps = [np.trim_zeros(own, "f") for own in filters]
        self.sources["taps"] = counts = np.array([len(own) for own in taps])
        self.sources["lag"] += [len(own) for own in filters] - counts
        self.sources["first_tap"] = counts.cumsum() - counts
        self.taps, self.longest_gap = np.concatenate([*taps, [0.0]]), MAX_GAP
        self.period = predictor.sampling.period if predictor.sampling else 0.0
        self.warm_up = 0 if dynamics is None else dynamics.warm_up
        self.reach = max(predictor.encoding.max_lag, kernels.active.REACH)

    def _plan_basis(self, predictor: Predictor, warm: WarmStart | None) -> None:
        """Without a warm start, a range stands for four standard deviations."""
        system, active = predictor.system, kernels.active
        self.shares = min(system.n_rules, active.MOST_SHARES)
        rank = np.argsort(np.argsort(system.consequents[:, self.output], kind="stable"))
        self.pool = (rank * self.shares // system.n_rules).astype(np.intp)
        names = warm.columns if warm else predictor.free_columns[: active.MOST_SLOPES]
        self.sloped = np.array(list(map(predictor.columns.index, names)), np.intp)
        own = self.columns[self.sloped]
        origins = np.r_[np.median(self.outputs), own["initial"]]
        spread = np.ptp(self.measured_range if predictor.baseline else self.outputs)
        scales = np.r_[
            spread / 4 or self.unit, np.where(np.isinf(own["low"]), np.inf, own["span"] / 4)
        ]
        if predictor.baseline:
            origins[0] = np.mean(self.measured_range)
        origins, scales = (warm.origins, warm.scales) if warm else (origins, scales)
        self.origin, self.scale = origins[0], scales[0]
        self.origins, self.inverse_scales = origins[1:].copy(), 1 / scales[1:]

    def _plan_filters(self, warm: WarmStart | None, *, is_monotonic: bool) -> None:
        """The weights are in the order of `fill_row` in fuzzycore/online/adaptation.pxd."""
        active, kinds, slopes = kernels.active, thresholds.FILTERS, len(self.sloped)
        sizes = 1, 1, active.GROUP_SLOTS, 1, self.shares, slopes, (active.WINDOWS - 1) * slopes
        gain, corrects = sum(sizes[:3]), np.array([own.corrects for own in kinds])
        self.priors = np.repeat(np.array([own.priors for own in kinds], float), sizes, axis=1)
        self.starts, drifts = np.zeros_like(self.priors), np.array([own.drift for own in kinds])
        self.starts[~corrects, gain] = -self.scale
        covariances = np.array([own.covariance for own in kinds], float)
        square = min(self.unit * self.unit, LARGEST)
        self.variances = np.where(corrects, square, square + min(self.scale, LARGEST**0.5) ** 2)
        self.first_losses = self.variances.copy()
        if warm:
            fitted, means = slice(-len(warm.weights), None), slice(gain + 1 + self.shares, None)
            self.priors[fitted] = np.repeat(thresholds.Variances(), sizes)
            self.starts[fitted, [1, gain]] = self.scale * warm.weights[:, :2]
            self.starts[fitted, means] = self.scale * warm.weights[:, 2:]
            self.priors[fitted, gain], self.priors[fitted, means] = (
                warm.priors[:, 1],
                warm.priors[:, 2:],
            )
            covariances[fitted], drifts[fitted] = warm.covariances, thresholds.DRIFT
            self.variances[fitted] = self.scale**2 * warm.variances
            self.first_losses[fitted] = self.scale**2 * warm.errors
        if is_monotonic:  # a weight on the model's estimate, or on its rules, could turn a slope
            self.priors[:, gain : gain + 1 + self.shares] = 0
        self.process_noise = self.priors * drifts[:, None]
        fields = dict(zip(Covariance._fields, covariances.T, strict=True))
        self.covariances = kernels.struct_array("Covariance", len(kinds), **fields)


def _filters_ranges(predictor: Predictor) -> Array:
    """The screen judges the range of each reading, but does not see what filters make of them."""
    low, high = predictor.input_ranges[0]
    is_filtered = np.array([bool(source.filter) for source in predictor.encoding.sources])
    margin = np.where(is_filtered, thresholds.FILTERED_MARGIN * (high - low), LARGEST)
    return np.array([low - margin, high + margin])


def _probe(predictor: Predictor, ranges: Array, output: int) -> tuple[Array, float | None]:
    """The outputs at points spread over the ranges, and the mean absolute held-out error."""
    count, inputs = 128, ranges.shape[1]
    steps = np.sqrt(np.arange(inputs) + math.pi)  # irrational, so the points fill the box
    points = ranges[0] + np.outer(np.arange(count), steps) % 1 * (ranges[1] - ranges[0])
    with warnings.catch_warnings(action="ignore", category=NoRuleWarning):
        outputs = predictor.system.predict(points, 1).reshape(count, -1)[:, output]
    outputs = outputs[np.isfinite(outputs)]
    if not len(outputs):
        outputs = predictor.system.consequents[:, output]
    if (calibration := predictor.calibration) is None:
        return outputs, None
    scale = np.median(calibration.scale(points)[:, output])
    return outputs, float(scale * calibration.scores[:, output].mean())


def _column_ranges(
    settings: SensorSettings, ranges: Array, known: Array, warm: WarmStart | None
) -> Array:
    predictor, inf = settings.model, math.inf
    columns = kernels.struct_array(
        "ColumnRange", len(predictor.columns), low=-inf, high=inf, least=-LARGEST, most=LARGEST,
        span=1, initial=math.nan, stuck_runs=inf,
    )  # fmt: skip
    fitted = predictor.training_range is not None
    margin = thresholds.FITTED_MARGIN if fitted else thresholds.WRITTEN_MARGIN
    for source, (low, high), sure in zip(
        predictor.encoding.sources, ranges.T.tolist(), known, strict=True
    ):
        own = columns[source.column]
        if source.filter and source.filter.reading_range is not None:
            low, high = source.filter.reading_range
        if source.category >= 0:  # an unseen category is -1
            own["low"], own["initial"] = 0, -1
            continue
        own["initial"] = (low + high) / 2
        own["stuck_runs"] = INPUT_STUCK_RUNS if high > low or not sure else inf
        if sure:
            span, near = high - low or max(abs(low), 1), widened(low, high, thresholds.ZERO_MARGIN)
            own["low"], own["high"], own["span"] = low, high, span
            own["least"], own["most"] = low - margin * span, high + margin * span
            own["zero_is_bad"] = not near[0] <= 0 <= near[1]
    for own, name, valid in zip(
        columns, predictor.columns, predictor.validity.columns, strict=True
    ):
        run = warm.longest_runs.get(name, 0) if warm else 0
        own["longest_run"] = thresholds.STUCK_MARGIN * run if run < thresholds.SETTING_RUN else inf
        own["is_unused"] = name in predictor.encoding.unused
        if name == predictor.baseline:
            own["stuck_runs"] = INPUT_STUCK_RUNS
        # What the user has called valid is believed, however far it is from the training data.
        below, above = (math.isfinite(end) or name in settings.input_limits for end in valid.limits)
        own["least"] = -LARGEST if below else own["least"]
        own["most"] = LARGEST if above else own["most"]
        own["zero_is_bad"] *= not (below if own["low"] > 0 else above)
    return columns
