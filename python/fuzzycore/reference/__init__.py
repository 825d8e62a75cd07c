"""The kernels' mathematics in plain numpy, to read, check and time against."""

from .gradients import gradient
from .inference import firing, level_intervals, predict, type_reduce
from .least_squares import absorb, solve
from .reduction import karnik_mendel
from .training import learn_rows

__all__ = [
    "absorb",
    "firing",
    "gradient",
    "karnik_mendel",
    "learn_rows",
    "level_intervals",
    "predict",
    "solve",
    "type_reduce",
]
