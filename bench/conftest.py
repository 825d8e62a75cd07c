"""Each job is timed for fuzzycore and its rivals in one run, on one thread, and shown as ratios."""

import tracemalloc
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from page import OURS, Results

RESULTS = Results()


def pytest_addoption(parser):
    parser.addoption("--page", type=Path, help="write the figures to this Markdown file")


@pytest.fixture
def race(benchmark):
    """`race(job, contender, call, units)` times `call`, which does `units` rows or epochs.

    `rounds` fixes the number of calls, for slow ones. A job is named "section: case".
    """

    def race(job, contender, call, units=1, rounds=None):
        benchmark.group, benchmark.name = job, contender
        with threadpool_limits(1):
            result = benchmark.pedantic(call, rounds=rounds) if rounds else benchmark(call)
            if contender == OURS and not rounds:
                tracemalloc.start()
                call()
                RESULTS.peaks[job] = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
        if benchmark.stats:
            RESULTS.seconds[job][contender] = benchmark.stats.stats.median / units
        return result

    return race


@pytest.fixture
def note():
    """`note(what, figure)` records a figure that is not a race."""
    return RESULTS.notes.__setitem__


@pytest.fixture
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public data in ../shared is absent")
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_terminal_summary(terminalreporter, exitstatus, config):
    yield  # after pytest-benchmark's tables, whose calls differ in how many units they do
    terminalreporter.line(RESULTS.tables())
    if config.getoption("--page") and exitstatus == 0:
        RESULTS.write_page(config.getoption("--page"))
