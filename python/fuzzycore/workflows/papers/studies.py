"""The studies by name."""

from functools import partial
from typing import Any

from ...model import checks
from ..arguments import Progress
from ..cluster import on_cluster
from . import benchmarks, grey_box, type3
from .study import Study


def run_study(
    name: str,
    *,
    seeds: int = 5,
    rows: int | None = None,
    gas_furnace: Any = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Study:
    """Regenerate a paper's tables and plots on the simulated mill, or run the usual benchmarks.

    Parameters
    ----------
    name : "type3", "grey-box" or "benchmarks"
    seeds : int
        How often the study is repeated on newly drawn data, up to 1,000.
    rows : int, optional
        The training rows, from 50 to 100,000; as in the paper if omitted.
    gas_furnace : path, data frame or Table, optional
        For "benchmarks": Box and Jenkins's series J, as the gas rate and a column `co2`.
    scheduler : str, optional
        The address of a Dask cluster to run the fits on.
    progress : callable, optional
        Called with the share of the fits that are done.

    Returns
    -------
    Study

    Raises
    ------
    ValueError
        If a setting is out of range, the gas furnace's table is not as described, or no cluster
        answers.
    """
    studies: dict[str, Any] = {
        "type3": type3.study,
        "grey-box": grey_box.study,
        "benchmarks": partial(benchmarks.study, furnace=gas_furnace),
    }
    study = studies[checks.choice("name", name, studies)]
    checks.whole("seeds", seeds, 1, 1000)
    if rows is not None:
        checks.whole("rows", rows, 50, 100_000)
    if gas_furnace is not None and name != "benchmarks":
        raise ValueError("--gas-furnace belongs to fuzzycore paper benchmarks")
    with on_cluster(scheduler):
        return study(seeds, rows, progress)
