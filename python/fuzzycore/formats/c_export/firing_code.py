"""The C that grades sets and fires rules. A file gets only the functions that it calls."""

from ...model.shapes import Family

TYPES = """
/* A membership function: its parameters, its height, and the deviation of its input. */
typedef struct { int family; double a, b, c, d, height, noise; } Curve;
typedef struct { int input; Curve side[2]; } Set; /* lower, upper */
typedef struct { long set; int negated; } Term;
typedef struct { long first_term, term_count; int join; double weight; } Rule;
"""

_RISE = """
static double rise(double x, double foot, double top) {
    return x >= top ? 1 : x <= foot ? 0 : (x - foot) / (top - foot);
}
"""

_SOFT = """
/* log(1 / (1 + exp(t))), without overflow. */
static double soft(double t) { return -fmin(fmax(t, 0), 1e200) - log1p(exp(-fabs(t))); }
"""

_GAUSSIAN = """
/* a: mean, b: deviation, c: half the width of the uncertain mean. */
static double gaussian(const Curve *m, int is_upper, double x) {
    double d = fabs(x - m->a), noise = m->noise, z;
    double width = MIN_TNORM ? m->b + noise : hypot(m->b, noise);
    if (is_upper) {
        z = fmax(d - m->c, 0) / width;
    } else if (MIN_TNORM) { /* where the input meets the set, which its height lowers */
        double own = m->b / width, other = noise / width, drop = -2 * log(m->height);
        z = fmin((d + m->c) / width, 1e150);
        if (noise > 0 && drop > 0) {
            double gap = z * z - other * other * drop;
            z = gap > 0 ? gap / (own * z + other * sqrt(z * z + (own - other) * drop)) : 0;
        }
        z = fmax(z, m->c / m->b);
    } else if (d < m->c * (noise / m->b) * (noise / m->b)) {
        z = hypot(m->c / m->b, d / noise);
    } else {
        z = (d + m->c) / width;
    }
    z = fmin(z, 1e100);
    return log(m->height) - z * z / 2;
}
"""

_TRAPEZOID = """
/* a to d: the corners. With noise, distances are in its deviations from the nearer foot. */
static double trapezoid(const Curve *m, double x) {
    double reading, top, z, span;
    int step;
    if (m->noise == 0 || (x >= m->b && x <= m->c))
        return log(m->height * fmin(rise(x, m->a, m->b), rise(-x, -m->d, -m->c)));
    reading = fmax((x < m->b ? x - m->a : m->d - x) / m->noise, -1e100);
    top = (x < m->b ? m->b - m->a : m->d - m->c) / m->noise;
    if (!MIN_TNORM) { /* where the product's derivative vanishes, or at the top */
        double root = hypot(reading, 2) + fabs(reading);
        double point = fmin(reading > 0 ? root / 2 : 2 / root, top);
        z = point - reading;
        return log(m->height * (top > 0 ? point / top : 1)) - z * z / 2;
    }
    z = fmax(-reading, 0); /* where the two cross, by bisection */
    span = fmin(top - reading - z, 40);
    for (step = 0; step < 52; step++) {
        span /= 2;
        if (m->height * (reading + z + span) < top * exp(-(z + span) * (z + span) / 2)) z += span;
    }
    return fmin(-z * z / 2, log(m->height));
}
"""

_SPLINE = """
static double smooth(double t) { return t < 0.5 ? 2 * t * t : 1 - 2 * (1 - t) * (1 - t); }

static double spline(const Curve *m, double x) {
    return x >= m->d ? 0 : smooth(rise(x, m->a, m->b)) * smooth(rise(-x, -m->d, -m->c));
}
"""

_TWO_GAUSSIANS = """
static double two_gaussians(const Curve *m, double x) {
    double left = fmax(m->a - x, 0) / m->b, right = fmax(x - m->c, 0) / m->d;
    return -fmin(left * left + right * right, 1e200) / 2;
}
"""

_SIGMOID_DIFFERENCE = """
/* |s - t| as |s (1 - t) - t (1 - s)|, which does not cancel where both are near 1. */
static double sigmoid_difference(const Curve *m, double x) {
    double s = m->b * (m->a - x), t = m->d * (m->c - x);
    double first = soft(s) + soft(-t), second = soft(t) + soft(-s);
    return fmax(first, second) + log1p(-exp(-fabs(first - second)));
}
"""

# The functions that each family needs, and the logarithm of its grade.
FAMILIES: dict[Family, tuple[list[str], str]] = {
    Family.GAUSSIAN: ([_GAUSSIAN], "gaussian(m, side, x)"),
    Family.TRAPEZOID: ([_RISE, _TRAPEZOID], "trapezoid(m, x)"),
    Family.SPLINE: ([_RISE, _SPLINE], "log(m->height * spline(m, x))"),
    Family.TWO_GAUSSIANS: ([_TWO_GAUSSIANS], "log(m->height) + two_gaussians(m, x)"),
    Family.BELL: ([_SOFT], "log(m->height) + soft(2 * m->c * log(fabs(x - m->a) / m->b))"),
    Family.SIGMOID_PRODUCT: (
        [_SOFT],
        "log(m->height) + soft(m->b * (m->a - x)) + soft(m->d * (m->c - x))",
    ),
    Family.SIGMOID_DIFFERENCE: (
        [_SOFT, _SIGMOID_DIFFERENCE],
        "log(m->height) + sigmoid_difference(m, x)",
    ),
}

_FIRE = """
static double join(int how, double a, double b) {
    double high = fmax(a, b);
    if (how == JOIN_PRODUCT) return a + b;
    if (how == JOIN_MIN) return fmin(a, b);
    if (how == JOIN_MAX || high == -INFINITY) return high;
    return high + log1p(exp(-fabs(a - b)) * (how == JOIN_PROBOR ? 1 - exp(high) : 1));
}

/* The logarithms of each rule's lower and upper firing, in which a distant row keeps its rules
 * apart. */
static void fire(const double *x, double logs[RULES][2]) {
    double grade[SETS][2];
    long i, j;
    int side;
    for (j = 0; j < SETS; j++) {
        grade[j][0] = grade[j][1] = log_grade(&sets[j], 1, x[sets[j].input]);
        if (INTERVAL) grade[j][0] = fmin(log_grade(&sets[j], 0, x[sets[j].input]), grade[j][1]);
    }
    for (i = 0; i < RULES; i++) {
        const Rule *rule = &rules[i];
        for (side = 0; side < 2; side++) {
            double total = rule->join == JOIN_PRODUCT || rule->join == JOIN_MIN ? 0 : -INFINITY;
            for (j = rule->first_term; j < rule->first_term + rule->term_count; j++) {
                const double *own = grade[terms[j].set];
                double term = terms[j].negated ? log1p(-exp(own[1 - side])) : own[side];
                total = join(rule->join, total, term);
            }
            logs[i][side] = total + log(rule->weight);
        }
    }
}
"""


def functions(families: list[Family]) -> str:
    helpers = dict.fromkeys(helper for family in families for helper in FAMILIES[family][0])
    cases = "".join(f"    case {f.name}: return {FAMILIES[f][1]};\n" for f in families)
    return (
        "".join(helpers)
        + "\nstatic double log_grade(const Set *set, int side, double x) {\n"
        + "    const Curve *m = &set->side[side];\n"
        + f"    switch (m->family) {{\n{cases}    }}\n    return NAN;\n}}\n"
        + _FIRE
    )
