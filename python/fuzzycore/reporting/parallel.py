"""Running fits side by side through joblib, with one figure of progress for all of them."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs

from ..learning.problem import Progress
from ..learning.thread_limit import one_thread
from ..model.threads import usable_cpus


def run_in_rounds(jobs: list[Any], n_jobs: int | None, progress: Progress | None) -> list[Any]:
    """The results of many of joblib's delayed `jobs`, in order, on the configured backend."""
    results = []
    with Parallel(n_jobs) as pool:
        # Not every backend can hand results over as they come, so progress goes by rounds.
        workers = effective_n_jobs(n_jobs)
        step = len(jobs) if progress is None else 1 if workers == 1 else 8 * workers
        for start in range(0, len(jobs), step):
            results += pool(jobs[start : start + step])
            if progress:
                progress(len(results) / len(jobs))
    return results


def run_in_threads(
    jobs: Sequence[Callable[[Progress], Any]], progress: Progress | None
) -> list[Any]:
    """The results of a few long `jobs`, each of which takes a function to call with its share done.

    A failure or Ctrl-C returns at once, and the other jobs stop when they next call that function.
    """
    shares, lock, abandoned = [0.0] * len(jobs), threading.Lock(), threading.Event()

    def note(at: int, share: float) -> None:
        with lock:
            if abandoned.is_set():
                raise CancelledError
            shares[at] = share
            if progress:
                progress(sum(shares) / len(jobs))

    try:
        with one_thread():
            pool = Parallel(min(len(jobs), usable_cpus()), backend="threading")
            return pool(delayed(job)(partial(note, at)) for at, job in enumerate(jobs))
    finally:
        abandoned.set()
