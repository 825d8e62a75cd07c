"""Every kind of system, with one size varied at a time, beside each peer that can run it."""

import time
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import pytest

import fuzzycore as fz
from peers import ADAPTERS
from systems import describe, make_partitioned, make_rows, make_system


def singleton(**sizes):
    return replace(make_system("it2", **sizes), input_noise=0, consequent_spreads=0)


KINDS = {
    "T1 linear": partial(make_system, "t1", linear=True),
    "IT2": singleton,
    "IT2 uncertain deviation": partial(make_partitioned, "it2", shape="gaussian"),
    "IT2 non-singleton": partial(make_system, "it2"),
    "IT2 linear": partial(make_system, "it2", linear=True),
    "GT2": partial(make_system, "gt2"),
    "IT3": partial(make_system, "it3"),
    "IT3 triangles": partial(make_partitioned, "it3"),
    "T1 Mamdani": partial(make_partitioned, "t1", mamdani=True),
    "IT2 Mamdani": partial(make_partitioned, "it2", mamdani=True),
}
SIZES = [
    {},
    *({"batch": batch} for batch in (1, 10, 1_000_000)),
    *({"inputs": inputs} for inputs in (1, 8, 50)),
    *({"rules": rules} for rules in (4, 196, 2025)),
]
CASES = [(kind, sizes) for kind in KINDS for sizes in SIZES]
CASES += [("T1 linear", {"inputs": 8, "rules": 64, "batch": batch}) for batch in (1, 1000)]
CASES += [(kind, {"n_alphas": n}) for kind in ("GT2", "IT3") for n in (1, 10, 1000)]
LONGEST = 0.1  # seconds that one of a rival's calls may take; a slower one gets fewer rows


@lru_cache(1)
def build(case):
    kind, sizes = CASES[case]
    system = KINDS[kind](**{name: size for name, size in sizes.items() if name != "batch"})
    return system, make_rows(system, sizes.get("batch", 1000))


@pytest.mark.parametrize("who", ADAPTERS)
@pytest.mark.parametrize("case", range(len(CASES)), ids=[describe(*case) for case in CASES])
def test_predict(race, case, who):
    system, X = build(case)
    runner = ADAPTERS[who](system, len(X))
    if runner is None:
        pytest.skip("it cannot run this kind of system")
    count = min(len(X), 10)
    while True:  # which also warms it up
        rows = runner.prepare(X[:count])
        start = time.perf_counter()
        found = runner.predict(rows)
        if count == len(X) or (who != "fuzzycore" and time.perf_counter() - start > LONGEST / 4):
            break
        count = min(len(X), 4 * count)
    expected = system.predict(X[:count])
    error = np.abs(np.ravel(found) - expected).max() / np.ptp(system.consequents)
    if not error <= runner.tolerance:
        assert who not in ("fuzzycore", "reference")
        pytest.skip(f"{who} gives another answer, by {error:.0e} of the span")
    race(f"predict: {describe(*CASES[case])}", who, lambda: runner.predict(rows), count)


@pytest.mark.parametrize("who", ["fuzzycore", "reference"])
@pytest.mark.parametrize("kind", KINDS)
def test_bounds(race, kind, who):
    system = KINDS[kind]()
    X = make_rows(system, 1000 if who == "fuzzycore" else 100)
    reduce = system.type_reduce if who == "fuzzycore" else partial(fz.reference.type_reduce, system)
    race(f"bounds: {kind}", who, lambda: reduce(X), len(X))


@pytest.mark.parametrize("who", ["fuzzycore", "reference", "typereduction"])
@pytest.mark.parametrize("rules", [25, 1000])
def test_karnik_mendel_alone(race, rules, who):
    rng = np.random.default_rng(rules)
    # typereduction gives wrong ends for consequents that are less than 1 apart, so these are not.
    upper, left = rng.random(rules), 10.0 * rng.permutation(rules)
    arguments = (upper * rng.random(rules), upper, left, left + 5 * rng.random(rules))
    call = partial((fz.reference if who == "reference" else fz).karnik_mendel, *arguments)
    if who == "typereduction":
        reduce = pytest.importorskip(who).EIASC_algorithm
        intervals = np.column_stack([*arguments[2:], *arguments[:2]])

        def call():
            return reduce(intervals.copy())  # it sorts its argument

    np.testing.assert_allclose(call(), fz.karnik_mendel(*arguments), atol=1e-9)
    race(f"bounds: Karnik-Mendel alone, one row of {rules:,} rules", who, call)


def test_building_15_000_rules(race):
    text = make_partitioned("t1", inputs=6, rules=15_625, mamdani=True).describe()
    race(
        "build: 15,625 sentences, read and run once",
        "fuzzycore",
        lambda: fz.FuzzySystem.from_text(text).predict_one([0.5] * 6),
        rounds=3,
    )
