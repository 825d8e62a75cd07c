"""The C for a row's status and prediction interval. It follows model/support.py and Predictor."""

import numpy as np

from ...model.calibration import Calibration
from ...model.predictor import WIDENING, Predictor
from .spelling import array, number

# In the order of their numbers. The three after OK are the causes of novelty, in their own order.
STATUSES = {
    "OK": "The results can be used.",
    "OUTSIDE_RANGE": "An input is outside its training range.",
    "IN_GAP": "An input is in a gap in the training data.",
    "NEW_COMBINATION": "The inputs are familiar, but not together.",
    "INVALID": "A reading is not valid, or a category is unknown. The results are NAN.",
    "NO_RULE": "No rule fires, and some result is NAN.",
}

_NOVELTY = """
/* The greatest term of each cause of novelty, and the input that has it. */
static void find_novelty(const double *x, double *worst, int *blamed) {
    double scaled[INPUTS], along[AXES + 1], left = 0, least = INFINITY, most = 0, term;
    int q, j, k, nearest = 0;
    for (k = 0; k < 3; k++) worst[k] = blamed[k] = 0;
    for (q = 0; q < INPUTS; q++) {
        term = fmax(support[q][0] - x[q], x[q] - support[q][1]);
        term = term > 0 ? 1 + term * support[q][2] : 0;
        if (term > worst[0]) worst[0] = term, blamed[0] = q;
        scaled[q] = (x[q] - support[q][3]) * support[q][4];
        left += scaled[q] * scaled[q];
    }
    for (k = 0; k < GAPS; k++) {
        q = (int)gaps[k][0];
        term = sqrt(fmax(fmin(x[q] - gaps[k][1], gaps[k][2] - x[q]), 0) * gaps[k][3]);
        if (term > worst[1]) worst[1] = term, blamed[1] = q;
    }
    for (j = 0; j < AXES; j++) {
        for (along[j] = 0, q = 0; q < INPUTS; q++) along[j] += axes[j][q] * scaled[q];
        left -= along[j] * along[j];
    }
    for (k = 0; k < CLUSTERS; k++) {
        term = fmax(left, 0) * OFF_AXES;
        for (j = 0; j < AXES; j++)
            term += (along[j] - centres[k][j]) * (along[j] - centres[k][j]) * precisions[k][j];
        if (term < least) least = term, nearest = k;
    }
    if (CLUSTERS) worst[2] = sqrt(least);
    for (q = 0; q < INPUTS && worst[2] > 1; q++) {
        double pull = OFF_AXES * scaled[q], stiffness = OFF_AXES;
        for (j = 0; j < AXES; j++) {
            double own = precisions[nearest][j];
            pull += axes[j][q] * (own * (along[j] - centres[nearest][j]) - OFF_AXES * along[j]);
            stiffness += axes[j][q] * axes[j][q] * (own - OFF_AXES);
        }
        term = support[q][4] > 0 ? fabs(pull) / sqrt(stiffness) : 0;
        if (term > most) most = term, blamed[2] = q;
    }
}
"""

_HALF_WIDTH = """
/* Half the width of the interval for a familiar row: an average over Gaussian rules. */
static double half_width(int output, const double *x) {
    double logs[WIDTHS], peak = -INFINITY, top = 0, bottom = 0;
    int i, k;
    for (i = 0; i < WIDTHS; i++) {
        for (logs[i] = 0, k = 0; k < WIDTH_TERMS; k++) {
            const double *term = width_terms[i][k];
            double z = (x[(int)term[0]] - term[1]) * term[2];
            logs[i] -= fmin(z * z, 1e200) / 2;
        }
        peak = fmax(peak, logs[i]);
    }
    for (i = 0; i < WIDTHS; i++) {
        double firing = exp(fmax(logs[i] - peak, -700));
        top += firing * half_widths[i][output];
        bottom += firing;
    }
    return top / bottom;
}
"""


def status_code(predictor: Predictor, coverage: float) -> str:
    """`find_novelty` and `half_width`. C has no empty arrays, so an empty table holds zeros."""
    a, inputs = predictor.support_check.arrays, predictor.system.n_inputs
    terms, widths = _width_rules(predictor.calibration, coverage, predictor.system.n_outputs)
    constants = {
        "GAPS": len(a.gaps),
        "AXES": len(a.axes),
        "CLUSTERS": len(a.centres),
        "OFF_AXES": number(a.off_axes),
        "WIDTHS": len(terms),
        "WIDTH_TERMS": terms.shape[1],
        "WIDENING": WIDENING * (predictor.training_range is not None),
    }
    tables = {
        "support": (
            np.column_stack([a.low, a.high, a.steepness, a.origins, a.inverse_scales]),
            "By input: its familiar range, the score's steepness beyond, an origin and a factor.",
        ),
        "gaps": (np.column_stack([a.gap_inputs, a.gaps]), "Input, start, stop and 1 / tolerance."),
        "axes": (a.axes, "The principal axes of the training rows."),
        "centres": (a.centres, "Of their clusters, along those axes."),
        "precisions": (a.precisions, "Of the clusters."),
        "width_terms": (terms, "[rule][term]: input, mean and 1 / standard deviation."),
        "half_widths": (widths, "[rule][output]"),
        "limits": (predictor.output_bounds, "The least and the greatest predictions."),
    }
    nothing = np.zeros((1, max(inputs, 4)))
    return "".join(
        [
            "\n",
            *(f"#define {name} {value}\n" for name, value in constants.items()),
            *(
                array("double", key, own if own.size else nothing, note)
                for key, (own, note) in tables.items()
            ),
            _NOVELTY,
            _HALF_WIDTH,
        ]
    )


def _width_rules(
    calibration: Calibration | None, coverage: float, outputs: int
) -> tuple[np.ndarray, np.ndarray]:
    """One rule that always holds, unless the calibration has a system for the errors' size."""
    quantiles = np.full(outputs, np.nan) if calibration is None else calibration.quantile(coverage)
    if calibration is None or (own := calibration.spread) is None:
        return np.zeros((1, 1, 3)), quantiles[None]
    if (
        not own.has_gaussian_rules
        or own.is_interval
        or own.slopes is not None
        or own.tnorm != "product"
    ):
        raise ValueError("the calibration's spread must have type-1 Gaussian rules and constants")
    rules, sets = own.rules[:, (own.rules >= 0).any(axis=0)], own.sets
    terms = np.stack([sets.inputs[rules], sets.means[rules], (rules >= 0) / sets.sigmas[rules]], 2)
    return terms, own.consequents * quantiles
