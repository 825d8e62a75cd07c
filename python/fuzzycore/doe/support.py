"""Where a model is supported by data, for a search that would otherwise exploit its errors."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..learning.scaling import Scaler
from ..learning.support import support_of
from ..model.checks import Array
from .factors import Factors

MOST_RUNS = 4000
FEWEST_FOR_DISTANCES = 100  # distinct runs. Fewer are taken for a design, which spans its region
USUAL = 0.9  # of the runs have another as near as new settings must be to some run
MARGIN = 0.995  # so that settings are still inside when they have been rounded


def novelty_of(model: Any, factors: Factors, runs: Array) -> Callable[[Array], Array]:
    """A score for each row of the factors' values, which is above 1 where data is lacking.

    It is the model's own novelty, or for a model without one that of the runs, which may lie on a
    few levels. Many runs show more than their outline, so the settings must also be near one.
    """
    inputs = factors.encoding.inputs
    X = np.random.default_rng(0).permutation(np.unique(inputs(runs), axis=0))[:MOST_RUNS]
    is_flag = np.array([source.category >= 0 for source in factors.encoding.sources])
    support = support_of(X, is_flag, time_order=False)
    support = replace(support, gap_inputs=support.gap_inputs[:0], gaps=support.gaps[:0])
    has_own = getattr(getattr(model, "predictor_", model), "support", None) is not None
    check, scaler = support.check(None), Scaler.standard(X)
    search, reach = NearestNeighbors(n_neighbors=1).fit(scaler.transform(X)), np.inf
    if len(X) >= FEWEST_FOR_DISTANCES:
        reach = np.quantile(search.kneighbors()[0], USUAL)

    def novelty(values: Array) -> Array:
        rows = inputs(values)
        scores = model.novelty(factors.rows(values)).score if has_own else check.scores(rows)
        if reach < np.inf:
            scores = np.maximum(scores, search.kneighbors(scaler.transform(rows))[0][:, 0] / reach)
        return scores / MARGIN

    return novelty
