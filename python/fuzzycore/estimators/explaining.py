"""A fitted model's explanation of one row, in the user's own columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..learning.effects import Effects
from ..model.batches import map_rows
from ..model.checks import Array
from ..model.encoding import is_named
from ..model.explanation import Explanation


def explain_row(model: Any, x: Any, top: int, history: Any) -> Explanation:
    """A baseline is taken as it is in the row, so the contributions are to the correction."""
    effects = Effects.of(model)
    predictor, X, seen = effects.predictor, _as_rows(x), []

    def keep(table: Array, inputs: Array) -> Array:
        seen.append((table, inputs))
        return np.zeros(len(table))

    if len(answered := map_rows(predictor, keep, X, history, np.inf)) != 1:
        raise ValueError(f"x must be one row, not {len(answered)}; give earlier ones as history")
    if answered[0]:
        raise ValueError("x needs a reading that is not valid, so it has no prediction to explain")
    table, (row,) = seen[0]

    def predict(inputs: Array) -> Array:
        return predictor.output(np.repeat(table, len(inputs), axis=0), inputs)

    used, first, groups = np.unique(effects.columns, return_index=True, return_inverse=True)
    typical, reference = effects.typical_row(), dict[str, Any]()
    for column, at in zip(used, first, strict=True):
        name = predictor.columns[column]
        code = effects.categories[(effects.columns == column) & (typical > 0)]
        reference[name] = (
            predictor.categories[name][code[0]]
            if name in predictor.categories
            else float(typical[at])
        )
    found, prediction = predictor.system.explain(row, top), predict(row[None])[0]
    if predictor.baseline:
        found = replace(found, rules=tuple(replace(own, effect=-own.effect) for own in found.rules))
        value = table[0, predictor.columns.index(predictor.baseline)]
        remark = f"the rules' output is taken off {predictor.baseline} = {value:.6g}"
        found = replace(found, remark=f"{found.remark}\n{remark}".strip())
    prediction = prediction if np.ndim(prediction) else float(prediction)
    found = replace(found, outputs=predictor.targets, prediction=prediction)
    return found._split(predict, row, typical, groups, reference)


def _as_rows(x: Any) -> Any:
    if hasattr(x, "to_dict") and not is_named(x):  # a row of a pandas frame
        x = x.to_dict() if isinstance(x.index[0], str) else x.to_numpy()
    if isinstance(x, Mapping):
        return {name: np.atleast_1d(value) for name, value in x.items()}
    return x if is_named(x) or np.ndim(x) > 1 else [x]
