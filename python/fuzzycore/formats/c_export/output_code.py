"""The C that turns firings into an output. A file gets only the functions that it calls."""

_KARNIK_MENDEL = """
/* The Karnik-Mendel left end: the least average of `value` over weights within their intervals.
 * The switch stays a little below the average so that rounding cannot stall the descent. Every
 * pass but the first moves a value past the switch, which bounds their number. */
static double left_end(long count, const double *lower, const double *upper, const double *value) {
    double least = INFINITY, best = INFINITY;
    long i, pass;
    for (i = 0; i < count; i++)
        if (upper[i] > 0) least = fmin(least, value[i]);
    for (pass = 0; pass <= count; pass++) {
        double top = 0, bottom = 0;
        for (i = 0; i < count; i++) {
            double weight = value[i] - least <= best * (1 - 1e-12) ? upper[i] : lower[i];
            top += weight * (value[i] - least);
            bottom += weight;
        }
        if (!(bottom > 0 && top / bottom < best)) break;
        best = top / bottom;
    }
    return best < INFINITY ? least + best : NAN;
}
"""

_WEIGHTED_SUM = """
/* The least sum of `value` over weights within their intervals. */
static double left_end(long count, const double *lower, const double *upper, const double *value) {
    double total = 0;
    long i;
    for (i = 0; i < count; i++) total += fmin(lower[i] * value[i], upper[i] * value[i]);
    return total;
}
"""

_NUMBERS = """
/* One level's output: the middle of its left end and its right, which is a mirrored left end. */
static double level_output(int output, double shrink, const double *lower, const double *upper,
                           double gain, const double *x) {
    double left[RULES], right[RULES];
    long i, q;
    (void)gain;
    for (i = 0; i < RULES; i++) {
        const double *own = consequents[output][i];
        double centre = own[0];
        for (q = 0; q < SLOPES; q++) centre += own[2 + q] * x[q];
        left[i] = centre - shrink * own[1];
        right[i] = -centre - shrink * own[1];
    }
    return (left_end(RULES, lower, upper, left) - left_end(RULES, lower, upper, right)) / 2;
}
"""

_AGGREGATE = """
static double grid(int output, long k) {
    return ranges[output][0] + (ranges[output][1] - ranges[output][0]) * k / (POINTS - 1);
}

/* The lower (side 0) or upper output shape: each rule's set, implied by its firing, joined.
 * The firings and the shape are `gain` times the true ones. */
static void aggregate(int output, int side, double shrink, const double *firing, double gain,
                      double *shape) {
    long i, k;
    (void)gain; /* not every operator needs it */
    for (k = 0; k < POINTS; k++) shape[k] = 0;
    for (i = 0; i < RULES; i++) {
        const double (*set)[POINTS];
        if (firing[i] == 0) continue;
        set = output_sets[conclusions[output][i]];
        for (k = 0; k < POINTS; k++) {
            double grade = set[side][k] + (1 - shrink) / 2 * (set[1 - side][k] - set[side][k]);
            double implied = IMPLICATION;
            shape[k] = AGGREGATION;
        }
    }
}
"""

_IMPLICATIONS = {"min": "fmin(grade * gain, firing[i])", "product": "grade * firing[i]"}
_AGGREGATIONS = {
    "max": "fmax(shape[k], implied)",
    "sum": "shape[k] + implied",
    "probor": "shape[k] + implied - shape[k] * implied / gain",
}

_CENTROID = """
static double defuzzify(int output, const double *lower, const double *upper) {
    double left[POINTS], right[POINTS];
    long k;
    for (k = 0; k < POINTS; k++) right[k] = -(left[k] = grid(output, k));
    return (left_end(POINTS, lower, upper, left) - left_end(POINTS, lower, upper, right)) / 2;
}
"""

_BISECTOR = """
static double pick(int output, const double *shape) {
    double total = 0, area = 0;
    long k;
    for (k = 0; k < POINTS; k++) total += shape[k];
    for (k = 0; k < POINTS && total > 0; k++)
        if ((area += shape[k]) >= total / 2 * (1 - 1e-12)) return grid(output, k);
    return NAN;
}
"""

_MAXIMA = """
static double pick(int output, const double *shape) {
    double peak = 0, result = NAN, count = 0;
    long k;
    for (k = 0; k < POINTS; k++) peak = fmax(peak, shape[k]);
    for (k = 0; k < POINTS && peak > 0; k++) {
        if (shape[k] >= peak * (1 - 1e-12)) {
            double point = grid(output, k);
            if (count++ == 0) result = point;
            else result = FURTHER_MAXIMUM;
        }
    }
    return result;
}
"""
# The points rise, so a later one has the smaller magnitude if the sum of the two is negative.
_ROUNDING = "2e-6 * (grid(output, 1) - grid(output, 0))"
_FURTHER_MAXIMUM = {
    "mom": "result + (point - result) / count",
    "som": "result",
    "lom": "point",
    "som_abs": f"point + result < -{_ROUNDING} ? point : result",
    "lom_abs": f"point + result > {_ROUNDING} ? point : result",
}

_PICKED = """
static double defuzzify(int output, const double *lower, const double *upper) {
    double low = pick(output, lower), high = pick(output, upper);
    return isnan(low) ? high : (low + high) / 2;
}
"""

_SHAPES = """
static double level_output(int output, double shrink, const double *lower, const double *upper,
                           double gain, const double *x) {
    double lower_shape[POINTS], upper_shape[POINTS];
    (void)x;
    aggregate(output, 1, shrink, upper, gain, upper_shape);
    if (INTERVAL) aggregate(output, 0, shrink, lower, gain, lower_shape);
    return defuzzify(output, INTERVAL ? lower_shape : upper_shape, upper_shape);
}
"""

_OUTPUT = """
static double flushed_exp(double power) { return power < -700 ? 0 : exp(power); }

static double clipped(double value, double least, double most) {
    return value < least ? least : value > most ? most : value;
}

/* The weighted sum of the levels' outputs. A level shrinks every interval about its middle. */
static double evaluate(int output, const double *x, double logs[RULES][2]) {
    double widest[RULES][2], lower[RULES], upper[RULES], peak = -INFINITY, total = 0, gain;
    long i, k;
    int side;
    for (i = 0; i < RULES; i++)
        if (conclusions[output][i] >= 0) peak = fmax(peak, logs[i][1]);
    if (peak == -INFINITY) return fallback[output];
    /* Firings are divided by the largest where they might otherwise underflow. */
    if (peak >= RELATIVE_BELOW) peak = 0;
    gain = exp(fmin(-peak, 700));
    for (i = 0; i < RULES; i++)
        for (side = 0; side < 2; side++)
            widest[i][side] = conclusions[output][i] < 0 ? 0 : flushed_exp(logs[i][side] - peak);
    for (k = 0; k < LEVELS; k++) {
        for (i = 0; i < RULES; i++) {
            double inset = (1 - levels[k][0]) / 2 * (widest[i][1] - widest[i][0]);
            lower[i] = widest[i][0] + inset;
            upper[i] = widest[i][1] - inset;
        }
        total += levels[k][1] * level_output(output, levels[k][0], lower, upper, gain, x);
    }
    if (isnan(total) && POINTS > 0) return fallback[output];
    return clipped(total, bounds[0][output], bounds[1][output]);
}
"""


def for_numbers(defuzzifier: str) -> str:
    return (_WEIGHTED_SUM if defuzzifier == "sum" else _KARNIK_MENDEL) + _NUMBERS + _OUTPUT


def for_shapes(defuzzifier: str, implication: str, aggregation: str) -> str:
    code = _AGGREGATE.replace("IMPLICATION", _IMPLICATIONS[implication])
    code = code.replace("AGGREGATION", _AGGREGATIONS[aggregation])
    if defuzzifier == "centroid":
        code += _KARNIK_MENDEL + _CENTROID
    elif defuzzifier == "bisector":
        code += _BISECTOR + _PICKED
    else:
        code += _MAXIMA.replace("FURTHER_MAXIMUM", _FURTHER_MAXIMUM[defuzzifier]) + _PICKED
    return code + _SHAPES + _OUTPUT
