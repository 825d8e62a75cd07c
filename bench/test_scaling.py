"""Ratios between runs of our own: threads, ten times the size, and the processor's limit."""

from timeit import Timer

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import fuzzycore as fz
from systems import make_rows, make_system


def times(*calls, repeat=7):
    """The least time of each, taken in turn so that a slow spell meets them all."""
    timers = [Timer(call) for call in calls]
    counts = [max(1, int(0.02 / timer.timeit(1))) for timer in timers]
    runs = [[t.timeit(n) / n for t, n in zip(timers, counts, strict=True)] for _ in range(repeat)]
    return np.min(runs, axis=0)


@pytest.mark.parametrize("kind", ["t1", "it2", "it3"])
def test_two_threads(note, kind):
    system, gains = make_system(kind), []
    for count in (10, 1000, 20_000, 2_000_000):
        X = make_rows(system, count)
        one, free = times(lambda X=X: system.predict(X, 1), lambda X=X: system.predict(X))
        gains.append(f"{one / free:.2f}× on {count:,}")
    note(f"{kind.upper()}: the default threads over one", f"{', '.join(gains)} rows")


@pytest.mark.parametrize(("inputs", "linear"), [(2, False), (8, False), (8, True)])
@pytest.mark.parametrize("kind", ["t1", "it2", "it3"])
def test_ten_times_the_rows_or_rules(note, kind, inputs, linear):
    systems = [make_system(kind, inputs, rules, linear=linear) for rules in (20, 200, 2000)]
    X = make_rows(systems[0], 1_000_000)
    small, large = times(*(lambda n=n: systems[0].predict(X[:n], 1) for n in (10**5, 10**6)))
    by_rules = times(*(lambda system=system: system.predict(X[:3000], 1) for system in systems))
    note(
        f"{kind.upper()}{' linear' * linear}, {inputs} inputs: the time for ten times as much",
        f"rows {large / small:.1f}×, rules from 20 {by_rules[1] / by_rules[0]:.1f}×, "
        f"from 200 {by_rules[2] / by_rules[1]:.1f}×",
    )


def test_the_estimators_overhead(note):
    X, y = fz.datasets.hot_strip_mill(10_000, return_X_y=True)
    model = fz.zoo.make("T1 ANFIS", n_jobs=1, calibrate=False).fit(X[:500], y[:500])
    system, row = model.system_, X[:1]
    ours, own, one = times(
        lambda: model.predict(X), lambda: system.predict(X, 1), lambda: model.predict(row)
    )
    note(
        "`FuzzyRegressor.predict`",
        f"{ours / own:.2f}× its system's time on 10,000 rows, and {one * 1e6:.1f} µs on one",
    )


@pytest.mark.parametrize("solver", ["auto", "anfis", "ols-bp", "bp-bp"])
def test_fitting_ten_times_the_rows(note, solver):
    X = np.random.default_rng(0).random((10_000, 3))
    y = np.sin(6 * X[:, 0]) * X[:, 1] + X[:, 2] + np.random.default_rng(1).normal(0, 0.1, len(X))
    model = fz.FuzzyRegressor(solver=solver, n_rules=16, n_jobs=1, random_state=0)
    small, large = times(*(lambda n=n: model.fit(X[:n], y[:n]) for n in (1000, 10_000)), repeat=1)
    note(
        f"Fitting 16 rules by `{solver}`: 1,000 and 10,000 rows",
        f"{small:.2f} s and {large:.2f} s, {large / small:.1f}×",
    )


# Floating-point instructions per set and per rule, counted in the kernels. An exp takes 18.
@pytest.mark.parametrize(
    ("kind", "linear", "per_set", "per_rule"), [("t1", True, 4, 23), ("it2", False, 15, 56)]
)
def test_distance_from_the_arithmetic_limit(note, kind, linear, per_set, per_rule):
    square, shares = np.random.default_rng(0).random((600, 600)), []
    for inputs, rules in ((2, 25), (8, 64)):
        system = make_system(kind, inputs, rules, linear=linear)
        X = make_rows(system, 20_000)
        with threadpool_limits(1):
            ours, blas = times(lambda s=system, X=X: s.predict(X, 1), lambda: square @ square)
        rate = len(X) * rules * (inputs * per_set + per_rule) / ours
        shares.append(f"{rate / (600**3 / blas):.0%} at {inputs} inputs and {rules} rules")
    note(
        f"{kind.upper()}: arithmetic steps a second, over BLAS's multiply-adds a second",
        ", ".join(shares),
    )
