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
from . import thresholds
from .settings import SensorSettings
from .thresholds import INPUT_STUCK_RUNS, LARGEST, Regression


class SensorPlan:
    """What the kernels' Sensor is made from. The structs in fuzzycore/online/ say more."""

    def __init__(self, settings: SensorSettings) -> None:
        predictor = settings.model
        self.thresholds, self.tuning = thresholds.GATES, thresholds.TUNING
        self.output, self.coverage = predictor.targets.index(settings.output), settings.coverage
        self.baseline = predictor.columns.index(predictor.baseline) if predictor.baseline else -1
        self.stop_time = settings.stop_time or 0.0
        self.ranges, known = predictor.input_ranges
        self.columns = _column_ranges(settings, self.ranges, known)
        validity = [
            own.overruled(settings.input_limits.get(name))
            for name, own in zip(predictor.columns, predictor.validity.columns, strict=True)
        ]
        self.validity = compile_check(validity)
        self.target_validity = compile_check([predictor.validity.targets[self.output]])
        self._plan_limits(settings)
        self._plan_filters(predictor, known)

    def _plan_limits(self, settings: SensorSettings) -> None:
        self.outputs, error = _probe(settings.model, self.ranges, self.output)
        spread = float(np.ptp(self.outputs))
        if error is None:
            self.unit, reach = spread / 8 or 1.0, 10 * spread or math.inf
        else:
            self.unit = max(error, 1e-6 * spread) or 1.0
            reach = max(3 * spread, 100 * self.unit)
        self.known_error = 0.0 if error is None else self.unit * self.unit
        self.limits = SimpleNamespace(
            least=settings.limits[0],
            most=settings.limits[1],
            correction=settings.max_correction or math.inf,
            adaptation=settings.max_adaptation or reach,
            reach=reach,
            initial=math.nan if settings.model.baseline else float(np.median(self.outputs)),
        )

    def _plan_filters(self, predictor: Predictor, known: Array) -> None:
        system, sources = predictor.system, predictor.encoding.sources
        self.sources = kernels.struct_array("InputSource", len(sources))
        for field in ("column", "lag", "category"):
            self.sources[field] = [getattr(source, field) for source in sources]
        filters = [source.filter.taps if source.filter else np.zeros(0) for source in sources]
        taps = [np.trim_zeros(own, "f") for own in filters]
        self.sources["taps"] = counts = np.array([len(own) for own in taps])
        self.sources["lag"] += [len(own) for own in filters] - counts
        self.sources["first_tap"] = counts.cumsum() - counts
        self.taps, sampling = np.concatenate([*taps, [0.0]]), predictor.sampling
        self.longest_gap = (MAX_GAP + 1.5) * sampling.period if sampling else math.inf
        numbers = [q for q, source in enumerate(sources) if source.category < 0 and known[q]]
        sloped = sorted(numbers, key=lambda q: sources[q].lag)[: kernels.active.MOST_SLOPES]
        self.sloped, self.smoothing = np.array(sloped, np.intp), np.array(thresholds.SMOOTHING)
        self.shares = min(system.n_rules, thresholds.MOST_SHARES)
        rank = np.argsort(np.argsort(system.consequents[:, self.output], kind="stable"))
        self.pool = (rank * self.shares // system.n_rules).astype(np.intp)
        sizes = (1, 1, kernels.active.GROUP_SLOTS, self.shares, len(sloped))
        self.filter_priors = np.repeat(thresholds.PRIORS, sizes, axis=1)
        self.process_noise = np.repeat(thresholds.PROCESS_NOISE, sizes, axis=1)
        moves = kernels.active.TRENDS * len(sloped)
        self.regression_priors = [_prior(one, moves) for one in thresholds.REGRESSIONS]
        self.localities = [one.locality for one in thresholds.REGRESSIONS]
        self.features = len(self.regression_priors[-1])  # it has them all


def _prior(one: Regression, moves: int) -> Array:
    """In the order of `gather_features` in fuzzycore/online/adaptation.pxd."""
    kinds = one.model, one.change, one.mean, one.change, one.move
    return np.repeat(np.array(kinds, float), (6, 3, 2, 2, moves if one.move else 0))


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


def _column_ranges(settings: SensorSettings, ranges: Array, known: Array) -> Array:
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
        own["is_unused"] = name in predictor.encoding.unused
        if name == predictor.baseline:
            own["stuck_runs"] = INPUT_STUCK_RUNS
        # What the user has called valid is believed, however far it is from the training data.
        below, above = (math.isfinite(end) or name in settings.input_limits for end in valid.limits)
        own["least"] = -LARGEST if below else own["least"]
        own["most"] = LARGEST if above else own["most"]
        own["zero_is_bad"] *= not (below if own["low"] > 0 else above)
    return columns
