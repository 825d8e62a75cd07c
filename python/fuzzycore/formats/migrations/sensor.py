"""Version 1 kept a sensor's state as the bytes of the kernels' structs, whose order is frozen here.

The fields are under the names that version 2 saves them by. `:n` marks an array of n doubles.
"""

from typing import Any

import numpy as np

_STATISTICS = (
    "count scored stepped period periods slow_mean fast_mean delay group group_run slot_group:6 "
    "last_used:6 noise:3 loss:10 long_loss:10"
)
_MEASURED = "row step time model value slope_input:16"
_RUN = "value length usual ended"
_GATES = [
    ("band.", "count scale log_factor"),
    ("run.", _RUN),
    ("steps.", "previous earlier streak"),
    ("outliers.", "peak returns origin jump count last mean variance square_change"),
    ("fallback.", "count last offset own_loss last_loss"),
    ("", "model beyond"),
]


def with_named_fields(arguments: dict[str, Any]) -> dict[str, Any]:
    state, model = dict(arguments["state"]), arguments["model"]
    columns, inputs = len(model.columns), model.system.n_inputs
    slopes = (state["lines"].shape[1] - 3 - 4 * columns) // 9
    basis, features = min(model.system.n_rules, 32) + slopes, 13 + 9 * slopes

    learned = [("statistics.", _STATISTICS), *((f"past.{k}.", _MEASURED) for k in range(4))]
    for kind, sizes in ("filter", [8 + basis] * 3), ("regression", [13, features] * 2 + [features]):
        learned += [(f"{kind}_{k}.", f"covariance:{n * n} mean:{n}") for k, n in enumerate(sizes)]
    runs = [(f"runs.{q}.", _RUN) for q in range(columns)]
    sample = (
        f"value low high flags physical base offset last inputs:{inputs} "
        f"row step time model expert:10 known ahead basis:{basis} features:{features}"
    )
    state["fields"] = {
        "learned": _listing(learned),
        "gates": _listing(_GATES),
        "biases": "mean:3 variance:3",
        "history": _listing(
            [("", "time restart step value has_value"), *runs, ("", f"trends:{9 * slopes}")]
        ),
        "samples": _listing([("", sample)]),
    }
    state["gates"] = state.pop("watch")
    state["history"] = np.pad(state.pop("lines"), [(0, 0), (2, 0)])  # no times, and so no stops
    state["biases"] = state.pop("products").swapaxes(1, 2).reshape(-1, 6)
    state["samples"] = state.pop("records").reshape(-1, 24 + inputs + basis + features)
    return {**arguments, "state": state}


def _listing(structs: list[tuple[str, str]]) -> str:
    names = (prefix + name for prefix, fields in structs for name in fields.split())
    return " ".join(name if ":" in name else f"{name}:1" for name in names)
