"""Joining a laboratory's samples to the process rows, by the time at which they were taken."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..formats.tables import ReadOptions, Table
from ..formats.tables.dates import ORDERS
from ..formats.tables.screening import screen
from ..formats.tables.stamps import DAY, Stamps, is_zoned, read_stamps, time_columns
from ..model.checks import Array
from ..model.sampling import Sampling, duration
from ..model.validity import NOT_A_NUMBER
from .arguments import as_table

REACH = 2  # periods, within which a sample must have a process row
SHARED_OPTIONS = ("encoding", "decimal", "date_order", "missing", "ranges")


def with_lab_samples(
    table: Table, stamps: Stamps | None, lab: Any, target: str, time: str | None
) -> tuple[Table, list[str]]:
    """The table with a column of the samples, and what to tell the user.

    Each sample goes to the nearest row, and samples that share a row are averaged.
    """
    if lab is None:
        raise ValueError("--lab-time belongs to the samples that are given with --lab")
    if stamps is None:
        raise ValueError(f"{table.source.name} has no time stamps; name them with --time")
    options = ReadOptions(**{key: getattr(table.source.options, key) for key in SHARED_OPTIONS})
    samples = lab if isinstance(lab, Table) else as_table(lab, options)
    source, name = samples.source.name, samples.find(target)
    first, last = np.nanmin(stamps.seconds), np.nanmax(stamps.seconds)
    # Where the lab's dates allow several orders, the process rows show which is meant.
    taken = max(
        (
            _times_taken(samples, time, order)
            for order in (stamps.date_order or table.source.date_order, *ORDERS)
        ),
        key=lambda own: np.sum((own.seconds >= first) & (own.seconds <= last)),
    )
    if (taken.is_count, is_zoned(samples, taken)) != (stamps.is_count, is_zoned(table, stamps)):
        raise ValueError(
            f"{taken.name} in {source} and {stamps.name} in {table.source.name} cannot be "
            "compared; write both as dates with a time zone, both as dates without, or both as "
            "plain numbers"
        )
    if (sampling := Sampling.of(np.unique(stamps.seconds))) is None:
        raise ValueError(f"{table.source.name} has too few different times to join {source} to")

    is_dated = not (taken.is_count or np.nansum(taken.seconds % DAY))
    if is_dated and sampling.period < DAY / 2 and len(np.unique(taken.seconds)) < len(samples):
        raise ValueError(f"{taken.name} in {source} has dates but no times of day")

    values, faults = screen(samples, name)
    rows, distances = _nearest(stamps.seconds, taken.seconds)
    joined = (faults == 0) & (distances <= REACH * sampling.period)
    if not joined.any():
        raise ValueError(
            f"no sample of {name} in {source} has a value and was taken near a row of "
            f"{table.source.name}; the samples run {_span(taken)}, and the rows {_span(stamps)}"
        )
    counts = np.bincount(rows[joined], minlength=len(table))
    means = np.bincount(rows[joined], values[joined], len(table)) / np.maximum(counts, 1)
    cells = table.cells.drop_columns(table.like(name))
    cells = cells.append_column(name, pa.array(means, mask=counts == 0))

    reach = f"{REACH * sampling.period:g}" if stamps.is_count else duration(REACH * sampling.period)
    lost = {
        "without a number": faults == NOT_A_NUMBER,
        "with a code or a value outside the valid range": ~np.isin(faults, (0, NOT_A_NUMBER)),
        "without a time": (faults == 0) & np.isnan(taken.seconds),
        f"with no row within {reach}": (faults == 0) & (distances > REACH * sampling.period),
    }
    note = f"Joined {joined.sum():,} of {len(samples):,} samples in {source} by {taken.name}"
    left = ", ".join(f"{own.sum():,} {why}" for why, own in lost.items() if own.any())
    notes = [f"{note}; left out {left}" if left else note, *samples.source.notes]
    if shared := int(counts[counts > 1].sum()):
        notes.append(f"Note: {shared:,} samples share a row with another, and were averaged")
    notes += [f"Left out {own} in {table.source.name}: --lab gives it" for own in table.like(name)]
    return replace(table, cells=cells), notes


def _times_taken(samples: Table, time: str | None, date_order: str | None) -> Stamps:
    """Of several columns, the earliest: a sample is taken before it is analysed or reported."""
    found = [read_stamps(samples, own, date_order) for own in time_columns(samples, time)]
    found = [own for own in found if not np.isnan(own.seconds).all()]
    if not found:
        raise ValueError(f"{samples.source.name} has no time stamps; name them with --lab-time")
    # A bare date, or a count such as a turnaround time, lies before any stamp and says less.
    return min(
        found,
        key=lambda own: (own.is_count, not np.nansum(own.seconds % DAY), np.nanmean(own.seconds)),
    )


def _nearest(times: Array, wanted: Array) -> tuple[Array, Array]:
    """The row nearest to each wanted time, the earlier of two, and how far off it is."""
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    middles = (times[order[1:]] + times[order[:-1]]) / 2
    rows = order[middles.searchsorted(wanted)]
    return rows, np.abs(times[rows] - wanted)


def _span(stamps: Stamps) -> str:
    ends = np.nanmin(stamps.seconds), np.nanmax(stamps.seconds)
    shown = (f"{end:g}" if stamps.is_count else np.datetime64(int(end), "s") for end in ends)
    return "from {} to {}".format(*shown)
