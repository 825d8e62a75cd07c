import threading

import pytest

from fuzzycore.reporting import parallel
from fuzzycore.reporting.parallel import run_in_threads


@pytest.fixture(autouse=True)
def two_processors(monkeypatch):
    monkeypatch.setattr(parallel, "usable_cpus", lambda: 2)


def test_a_failed_job_stops_the_others():
    started, stopped = threading.Event(), threading.Event()

    def endless(progress):
        started.set()
        try:
            while True:
                progress(0.5)
        finally:
            stopped.set()

    with pytest.raises(ZeroDivisionError):
        run_in_threads([endless, lambda progress: started.wait() / 0], None)
    assert stopped.wait(60)


def test_results_keep_their_order_and_progress_is_the_mean():
    shares = []
    jobs = [lambda progress, n=n: progress(1) or n for n in range(5)]
    assert run_in_threads(jobs, shares.append) == list(range(5))
    assert shares == [0.2, 0.4, 0.6, 0.8, 1]
