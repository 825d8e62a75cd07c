"""Each job is timed for fuzzycore and its rivals in one run, on one thread, and shown as ratios."""

import tracemalloc
from collections import defaultdict
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

OURS = "fuzzycore"
RESULTS = defaultdict(dict)  # job -> contender -> seconds for one unit of work


@pytest.fixture
def race(benchmark):
    """`race(job, contender, call, units)` times `call`, which does `units` rows or epochs.

    `rounds` fixes the number of calls, for slow ones.
    """

    def race(job, contender, call, units=1, rounds=None):
        benchmark.group, benchmark.name = job, contender
        benchmark.extra_info.update(contender=contender, units=units)
        with threadpool_limits(1):
            result = benchmark.pedantic(call, rounds=rounds) if rounds else benchmark(call)
            if contender == OURS and not rounds:
                tracemalloc.start()
                call()
                benchmark.extra_info["peak_bytes"] = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
        if benchmark.stats:
            RESULTS[job][contender] = benchmark.stats.stats.median / units
        return result

    return race


@pytest.fixture
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public data in ../shared is absent")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_terminal_summary(terminalreporter):
    yield  # after pytest-benchmark's tables, whose calls differ in how many units they do
    terminalreporter.section("microseconds a unit, and each rival's time over ours")
    for job, times in RESULTS.items():
        if OURS in times:
            rivals = (f"{name} {t / times[OURS]:.3g}x" for name, t in times.items() if name != OURS)
            terminalreporter.line(f"{job:64}{times[OURS] * 1e6:12.3f}  {', '.join(rivals)}")
