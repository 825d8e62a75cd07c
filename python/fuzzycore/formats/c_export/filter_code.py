"""The inputs that are weighted sums of recent readings, as model/filters.py defines them."""

from ...model.filters import MAX_GAP
from ...model.predictor import Predictor
from .spelling import array

APPLY_FILTER = """if (first_tap[q + 1] > first_tap[q]) {
            inputs[q] = filtered(x, sources[q].at, first_tap[q], first_tap[q + 1]);
            if (isnan(inputs[q]) || !(isnan(value) || is_valid(sources[q].at, value))) valid = 0;
        } else """


def filter_code(predictor: Predictor) -> str:
    if not predictor.filters:
        return ""
    taps: list[float] = []
    starts, width = [0], len(predictor.columns)
    for source in predictor.encoding.sources:
        taps += source.filter.taps.tolist() if source.filter else []
        starts.append(len(taps))
    return f"""{array("double", "taps", [taps], "Each filter's weights, from the newest row back.")}
static const long first_tap[INPUTS + 1] = {{{", ".join(map(str, starts))}}};

/* A reading is held over a gap for {MAX_GAP} rows. Before a longer gap, the process stood still. */
static double filtered(const double *x, long column, long first, long stop) {{
    double sum = 0, reading = NAN;
    long lag, row;
    int is_running = 1;
    for (lag = 0; lag < stop - first; lag++) {{
        for (row = lag; is_running && !is_valid(column, x[row * {width} + column]); row++)
            is_running = row < lag + {MAX_GAP};
        if (is_running) reading = x[row * {width} + column];
        sum += taps[0][first + lag] * reading;
    }}
    return sum;
}}
"""
