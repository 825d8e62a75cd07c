"""Turns one run's results into the page of figures and its plot."""

import platform
import re
from collections import defaultdict
from importlib import metadata
from pathlib import Path

import fuzzycore as fz
from fuzzycore.model.threads import usable_cpus

OURS, REFERENCE = "fuzzycore", "reference"
GOAL = 2  # times the fastest peer
METHOD = """# Speed

`make peers bench` writes this page from one run; the peers bring PyTorch with them. Times are
medians on one thread, for one row unless a case says otherwise. A ratio is the other's time over
ours, so above 1 we are faster. A peer's predictions are checked against ours before it is timed:
to 1e-9 of the consequents' span, or 1e-6 for ex-fuzzy, 1e-4 for highfis's float32 and 1e-2 for
ferrifuzz's Mamdani centroids. It is given its rows in the form that it likes best. A slow one is
given fewer rows. Memory is the peak that one of our calls allocates, its result included.

{machine}

![Time against the number of levels, and speed against the fastest peer](speed.png)

Unless a case says otherwise, a system has 2 inputs and 25 rules, GT2 and IT3 have 100 alphas,
Mamdani outputs have 201 points, and a batch is 1,000 rows. A batch of 1 is `predict_one` on a list.
Systems and rows are random and seeded; `bench/systems.py` makes them. "numpy products" is our own
hand-written matrix form of a type-1 system. No peer that we could install runs non-singleton inputs
or levels. The rivals of the diagnoser and the sensor are other, simpler models, not the same
computation; [the diagnoser's page](diagnosis.md) compares their accuracy.

Time grows in step with the rules, with two exceptions. Linear type-2 consequents take more passes
as the rules grow. And with linear consequents or thousands of levels, the
[sweep](internals.md#type-reduction) grows faster where hundreds of rules fire together.

The arithmetic limit is taken as the rate at which BLAS multiplies matrices in the same run. A
kernel can pass 100% of it, because the processor adds and compares in units that BLAS leaves idle.
"""


class Results:
    def __init__(self):
        self.seconds = defaultdict(dict)  # job -> contender -> seconds for one unit of work
        self.peaks = {}  # job -> bytes
        self.notes = {}

    def ratios(self, job):
        """The reference's ratio, and the fastest peer's name and ratio; None where it has none."""
        times = self.seconds[job]
        ratios = {who: time / times[OURS] for who, time in times.items() if who != OURS}
        reference = ratios.pop(REFERENCE, None)
        peer = min(ratios, key=ratios.get, default=None)
        return reference, peer, ratios.get(peer)

    def jobs(self):
        return [job for job, times in self.seconds.items() if OURS in times]

    def tables(self):
        sections, short = defaultdict(list), []
        for job in self.jobs():
            section, _, case = job.partition(": ")
            reference, peer, ratio = self.ratios(job)
            against = f"{peer}, {_ratio(ratio)}" if peer else ""
            cells = [_time(self.seconds[job][OURS]), _size(self.peaks.get(job))]
            sections[section].append([case, *cells, _ratio(reference), against])
            if peer and ratio < GOAL:
                short.append([job, against])
        text = f"\n## Short of {GOAL}× the fastest peer\n\n"
        text += _table(["Case", "Fastest peer"], short) if short else "No case.\n"
        text += "\n## Threads, scaling, memory and commands\n\n"
        text += _table(["What", "Measured"], self.notes.items())
        for section, rows in sections.items():
            text += f"\n## {section[0].upper()}{section[1:]}\n\n"
            text += _table(["Case", "Time", "Memory", "numpy reference", "Fastest peer"], rows)
        return text

    def write_page(self, path):
        path.write_text(METHOD.format(machine=_machine()) + self.tables(), encoding="utf-8")
        fz.plots.save_figure(self.figure(), path.with_suffix(".png"))

    def figure(self):
        from matplotlib.figure import Figure

        figure = Figure(figsize=(11, 4), layout="constrained")
        levels, peers = figure.subplots(1, 2)
        counts = {4: ", n_alphas 1", 22: ", n_alphas 10", 202: "", 2002: ", n_alphas 1,000"}
        jobs = ["predict: IT2 non-singleton", *(f"predict: IT3{n}" for n in counts.values())]
        for who in (REFERENCE, OURS):
            times = [self.seconds[job][who] * 1e6 for job in jobs]
            levels.loglog([1, *counts], times, "o-", label=who)
        levels.set(xlabel="levels (1 is interval type-2)", ylabel="microseconds a row")
        levels.legend()
        rows = defaultdict(list)
        for job in self.jobs():
            if job.startswith("predict: ") and self.ratios(job)[1]:
                rows[re.split(": |, ", job)[1]].append(self.ratios(job)[2])
        for kind, ratios in rows.items():
            peers.semilogx(ratios, [kind] * len(ratios), "o", alpha=0.6)
        peers.axvline(GOAL, color="0.5", linewidth=1)
        peers.set(xlabel=f"the fastest peer's time over ours, for each size (line: {GOAL}×)")
        return figure


def _machine():
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    installed = {dist.name.replace("_", "-"): dist.version for dist in metadata.distributions()}
    wanted = [
        "numpy",
        "scikit-learn",
        *Path(__file__).with_name("requirements.txt").read_text().split(),
    ]
    versions = ", ".join(f"{name} {installed[name]}" for name in wanted if name in installed)
    return (
        f"Measured on {named[1] if named else platform.machine()} with {usable_cpus()} processors "
        f"and the {fz.kernels.variant} kernels: Python {platform.python_version()}, {versions}."
    )


def _table(head, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])


def _rounded(value):
    return f"{float(f'{value:.3g}'):,g}"


def _ratio(ratio):
    return "" if ratio is None else f"{_rounded(ratio)}×"


def _time(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{_rounded(seconds / size)} {unit}"
    return f"{_rounded(seconds * 1e9)} ns"


def _size(count):
    if count is None:
        return ""
    return f"{_rounded(count / 1e6)} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"
