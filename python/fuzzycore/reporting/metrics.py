"""How far estimates are from measurements. Error is estimate minus measurement."""

from typing import Any

import numpy as np

from ..learning.metrics import rmse


def error_figures(estimate: Any, measured: Any, tolerance: float) -> dict[str, float]:
    """The five figures that the mill papers report. The last is a percentage of the rows."""
    errors = np.asarray(estimate) - np.asarray(measured)
    return {
        "mean error": float(errors.mean()),
        "deviation": float(errors.std()),
        "MAE": float(np.abs(errors).mean()),
        "RMSE": rmse(estimate, measured),
        "% within": 100 * float(np.mean(np.abs(errors) <= tolerance)),
    }


def paired(differences: Any, overlap: float = 0.0) -> dict[str, float]:
    """The mean of paired differences and its 95% interval, by Student's t.

    Folds share training rows, so their differences vary too little. `overlap`, the test rows over
    the training rows, widens the interval by Nadeau and Bengio's correction.
    """
    from scipy.stats import t

    found, half = np.asarray(differences, float), np.nan
    if len(found) > 1:
        half = t.ppf(0.975, len(found) - 1) * found.std(ddof=1) * np.sqrt(1 / len(found) + overlap)
    mean = float(found.mean())
    return {"difference": mean, "95% low": mean - half, "95% high": mean + half}


def parameter_count(model: Any) -> float:
    """The fitted numbers of a fuzzy system, a linear model or boosted trees; NaN for others."""
    while hasattr(model, "steps"):
        model = model[-1]
    if system := getattr(model, "system_", None):
        sets = len(np.unique(system.terms[system.terms >= 0]))
        own = 1 + system.is_interval + (system.output_sets is not None)
        own += system.n_inputs * (system.slopes is not None)
        return sets * (2 + system.is_interval) + own * system.consequents.size
    if hasattr(model, "coef_"):
        return np.size(model.coef_) + np.size(getattr(model, "intercept_", ()))
    trees = getattr(model, "_predictors", None)  # scikit-learn has no public way to them
    return sum(len(tree.nodes) for step in trees for tree in step) if trees else np.nan
