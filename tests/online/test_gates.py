"""The kernel's gates beside their twins in the reference, with any thresholds."""

from dataclasses import fields
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import lfilter

import fuzzycore as fz
from fuzzycore.model.pi_control import PICompensator
from fuzzycore.online import thresholds
from fuzzycore.online.outcomes import Flag
from fuzzycore.reference import gates
from fuzzycore.reference.novelty import novelty_terms
from streams import feed, mill_arrays

COUNT = 500
MODEL, LAST = 8, 9  # among the experts
# In place of thresholds that a short stream would never reach.
RARE = {"signal_rate": 0.01, "smooth_count": 80, "upset_reach": 2, "error_floor": 2}
RARE |= {"least_log_factor": 0.5, "most_log_factor": 1.2, "lasted": 0.05, "coarse_run": 1.1}
RARE |= {"held_share": 0.05, "first_wait": 2, "slack": 1, "waits": 1.5, "widest": 0.01}


def scaled(group, rng):
    changed = {name: RARE.get(name, value) for name, value in vars(group).items()}
    return SimpleNamespace(**{k: v * rng.uniform(0.7, 1.3) for k, v in changed.items()})


@pytest.fixture(params=range(8))
def rng(request, monkeypatch):
    """Past the first two seeds, every threshold is changed."""
    rng = np.random.default_rng(request.param)
    if request.param > 1:
        groups = {name: scaled(group, rng) for name, group in vars(thresholds.GATES).items()}
        monkeypatch.setattr(thresholds, "GATES", SimpleNamespace(**groups))
    return rng


def spoil(rng, column, values, lengths):
    """Put runs of those values into a column. None repeats a reading."""
    for value in values:
        start = rng.integers(len(column))
        column[start : start + rng.choice(lengths)] = column[start] if value is None else value


def faulty_stream(rng, smooth):
    model, X, y = mill_arrays(count=COUNT)
    if smooth:
        y = 1080 + lfilter([0.1], [1, -1.9, 0.905], rng.normal(size=COUNT))
    for start in rng.integers(COUNT, size=8):
        y[start:] += rng.normal(0, 20)
    y += (rng.random(COUNT) < 0.05) * rng.normal(0, 40, COUNT)
    y[300:320] += 60 * (-1) ** np.arange(20) + rng.normal(0, 3, 20)
    y[50::100] += rng.uniform(100, 600, 5)
    X[200:230, 1], y[210:230:3] = np.nan, y[210:230:3] + np.geomspace(5, 200, 7)
    y[420:423] += 900 + rng.normal(0, 3, 3)
    spoil(rng, y, [None] * 4, [2, 9])
    spoil(rng, X[:, 0], [np.nan, 0, 3000, 1220, None], [1, 15, 25])
    spoil(rng, X[:, 1], [np.nan, 21, None], [2, 15])
    X[440:480, 0] = 1130.5
    X[0, 1], X[1:21, 0] = np.nan, model.predictor_.training_range[1, 0] + np.arange(20)
    return model, X, y


def usual_error(sensor, expert):
    """The one thing that the gates take from the adaptation, besides the innovations."""
    t, statistics = sensor._plan.thresholds.interval, sensor._arrays.learned["statistics"]
    if statistics["scored"] >= t.known_count:
        return t.mean_absolute * np.sqrt(statistics["long_loss"][expert])


def state_of(sensor, gate):
    state = sensor._arrays.gates[gate]
    return {name: state[name].item() for name in state.dtype.names}


class Twin:
    """A sensor made of the reference's gates. It adapts by PI, whose estimate is easily known."""

    def __init__(self, sensor):
        self.sensor, self.plan, self.t = sensor, sensor._plan, sensor._plan.thresholds
        self.runs, self.run, self.pi = [gates.Run(), gates.Run()], gates.Run(), PICompensator()
        self.outliers = gates.OutlierGate(self.t.outliers)
        self.steps = gates.StepDetector(self.t.steps)
        self.fallback = gates.Fallback(self.t.fallback)
        self.band = gates.IntervalBand(self.t.interval, 0, 0, 0)
        self.schedule = gates.Schedule(self.t.schedule)
        for name in ("band", "outliers", "schedule"):  # as a warm start has left them
            vars(getattr(self, name)).update(state_of(sensor, name))
        self.doubt, self.novelty = 0, 1
        self.model, self.lasting, self.extensions = None, 0, np.zeros((2, 2))

    def estimate(self, x, widening):
        t, fallback, outliers = self.t, self.fallback, self.outliers
        replaced, stuck, excess = gates.screen(
            t.screen, self.plan.columns, self.extensions, self.runs, x
        )
        model = self.sensor.model.system.predict_one([run.value for run in self.runs])
        base, faulty = model - self.pi.correction, replaced.any()
        self.schedule.latest += 1
        scale = usual = self.band.expected_error(self.sensor._kernel.overlap)
        value = fallback.estimate(base, base, faulty, outliers.is_smooth)
        if faulty and fallback.count < t.fallback.settled_count:
            guess = t.interval.unknown_change * self.plan.unit
            scale = max(scale, usual_error(self.sensor, LAST) or guess)
        elif faulty:
            scale = max(scale, t.interval.mean_absolute * fallback.rmse)
        else:
            own = t.interval.stale * max(
                usual, usual_error(self.sensor, MODEL) or 0, self.plan.unit
            )
            fresh = self.schedule.freshness(self.schedule.latest)
            scale = fresh * min(usual * widening, own) + (1 - fresh) * own
        novelty = novelty_terms(self.plan.support.arrays, x[None]).max() if not faulty else 0
        scale *= 1 + max(excess.max(), (novelty - self.novelty) / 2)
        widest = t.interval.widest * (self.band.most - self.band.least)
        doubt = self.doubt * (self.schedule.freshness(self.schedule.latest) == 1)
        flags = {
            Flag.UNCONFIRMED: np.array(doubt > 0),
            Flag.MISSING: np.isnan(x),
            Flag.IMPLAUSIBLE: replaced & ~np.isnan(x),
            Flag.STUCK: stuck,
            Flag.OUTSIDE: (excess > t.screen.outside) | (novelty > self.novelty),
        }
        return SimpleNamespace(
            model=model, base=base, faulty=faulty, value=value,
            half=min(scale * np.exp(self.band.log_factor) + doubt, widest),
            scale=scale, widening=scale / usual, x=x, novelty=novelty,
            flags=sum(flag for flag, where in flags.items() if where.any()),
            offset=fallback.offset if fallback.count else 0,
            last=fallback.last if fallback.count else outliers.last if outliers.count else value,
        )  # fmt: skip

    def observe(self, sample, measured, covered, innovation, z):
        t, run, error = self.t, self.run, sample.value - measured
        repeats = measured == run.value and sample.model != self.model
        if run.length and measured != run.value:
            self.lasting = gates.moved(
                self.lasting, run.length > 1, run.ended + 1, t.screen.run_rate
            )
        if repeats or measured != run.value:
            run.extend(measured, t.screen.run_rate)
        self.model, is_known = sample.model, run.ended >= t.outliers.known_runs
        if repeats and is_known and run.is_stuck(t.outliers.stuck_runs):
            return "stuck"
        if repeats and (self.lasting > t.outliers.held_share or not is_known):
            return "held"
        if sample.faulty:
            self.take_in(measured)
            upset = self.outliers.may_be_upset(measured - self.fallback.last)
            self.fallback.track(measured, upset, sample.base, sample.offset, sample.last)
            return "bad inputs"
        near = abs(error) <= t.outliers.near_estimate * self.band.scale
        returns = min(self.outliers.returns, t.outliers.most_returns - 1)
        outlier = self.outliers.is_outlier(run, innovation, z, near, self.steps.streak > 0)
        if self.doubt and not self.steps.streak and self.outliers.returns > returns:
            outlier, self.outliers.jump = False, 0
        step = run.length == 1 and self.steps.is_step(z, outlier)
        is_upset = not outlier and self.outliers.jump != 0 and abs(z) > t.outliers.doubt_z
        self.doubt = abs(innovation) * (is_upset or self.steps.streak > 1)
        if outlier and not step:
            return "wild"
        self.outliers.accept(measured, innovation)
        self.pi.observe(sample.model - self.pi.correction - measured)
        self.fallback.count = 0
        self.take_in(measured)
        self.band.track(self.plan.unit, self.sensor.coverage, error, sample.scale, sample.widening)
        if covered:
            self.extensions = gates.extended(t.screen, self.plan.columns, self.extensions, sample.x)
            if sample.novelty > self.novelty and abs(error) * sample.widening <= sample.half:
                self.novelty = sample.novelty * (1 + t.screen.extension)
        return "step" if step else "learned"

    def take_in(self, measured):
        self.schedule.note_arrival()
        self.band.least, self.band.most = (
            min(self.band.least, measured),
            max(self.band.most, measured),
        )


@pytest.mark.parametrize("smooth", [False, True])
def test_the_gates_match_their_twins(rng, smooth):
    model, X, y = faulty_stream(rng, smooth)
    sensor = fz.SoftSensor(model, method="pi", max_adaptation=1e6)
    twin, kernel, seen = Twin(sensor), sensor._kernel, Flag(0)
    for t, (x, measured) in enumerate(zip(X, y, strict=True)):
        found = sensor.estimate(x, key=t)
        sample = twin.estimate(x, kernel.widening)
        assert (found.value, found.flags) == (pytest.approx(sample.value), sample.flags)
        assert found.high - found.value == pytest.approx(sample.half)
        outcome, covered = sensor.observe(t, measured), found.low <= measured <= found.high
        assert outcome == twin.observe(sample, measured, covered, kernel.innovation, kernel.z)
        for name in ("run", "outliers", "steps", "band", "fallback", "schedule"):
            own = getattr(twin, name)
            expected = {f.name: getattr(own, f.name) for f in fields(own) if f.name != "t"}
            assert state_of(sensor, name) == pytest.approx(expected), name
        seen |= found.flags
    assert seen & ~Flag.UNCONFIRMED == Flag.MISSING | Flag.IMPLAUSIBLE | Flag.STUCK | Flag.OUTSIDE
    outcomes = sensor.health().outcomes
    assert all(
        outcomes[name] for name in ["learned", "bad inputs"] + ["step", "wild"] * (not smooth)
    )


def test_the_screen_of_a_physical_estimate_matches_its_twin(rng):
    model, X, y = mill_arrays(grey=True, count=60)
    sensor, refused = fz.SoftSensor(model), set()
    plan, (X, y) = sensor._plan, (X[1:], y[1:])
    feed(sensor, X[:1], y)
    for t in range(1, 12):  # the usual change becomes known on the way
        feed(sensor, X, y, rows=[t])
        last, known = X[t, 2], np.array([X[t, 2], y[t - 1]])
        jumps = last + plan.limits.reach * rng.uniform(0, 2, 8)
        for x in [0, *jumps, *last * rng.uniform(0.01, 0.03, 4), *last * rng.uniform(500, 1500, 4)]:
            for replaced in (False, True):
                reach = gates.baseline_reach(
                    plan.thresholds.screen, x, last, replaced, plan.unit, plan.limits.reach,
                    usual_error(sensor, LAST),
                )  # fmt: skip
                held = Flag.HELD in sensor.estimate([np.nan if replaced else 1130, 18, x]).flags
                assert held == (np.abs(x - known).min() > reach)
                refused.add(held)
    assert refused == {False, True}


@pytest.mark.parametrize("group", [*vars(thresholds.GATES), "tuning"])
def test_the_kernel_asks_for_every_threshold_by_name(group, monkeypatch):
    own = thresholds.TUNING if group == "tuning" else getattr(thresholds.GATES, group)
    system = fz.FuzzySystem.gaussian([[0.0], [1.0]], 0.4, [10.0, 20.0])
    for name in list(vars(own)):
        with monkeypatch.context() as patch:
            patch.delattr(own, name)
            with pytest.raises(ValueError, match=f"'{name}'"):
                fz.SoftSensor(system)
