"""A sensor's state in version 1: the bytes of the kernels' structs, whose order is frozen here.

That sensor had three filters and five regressions. Today's filters start from what its
slowest filter had learned: the biases, the shifts of the rules and the slopes. The last
measurements, the gates and the pending keys are kept. `:n` marks an array of n doubles.
"""

from typing import Any, TypeAlias

import numpy as np

from ...model.checks import Array

Fields: TypeAlias = dict[str, Any]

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
_ALARMS = {"limit": "adaptation is at its limit", "stuck": "the measurement is stuck"}
_BASIS, _EXPERTS = 112, 10  # the sizes in version 2
# For each of today's filters: the old expert that is most like it, and whether it takes the shifts
# and the slopes. Those that follow the last measurements closely cannot, as their rules are lost.
_LIKE, _SLOW = [2, 4, 1, 1, 3, 3, 1, 1], [1, 0, 0, 0, 1, 0, 0, 0]


def with_named_fields(arguments: dict[str, Any]) -> dict[str, Any]:
    state, model = dict(arguments["state"]), arguments["model"]
    columns, lines, row = len(model.columns), state.pop("lines"), state["row"]
    slopes, shares = (lines.shape[1] - 3 - 4 * columns) // 9, min(model.system.n_rules, 32)
    gates = _split(state.pop("watch"), _GATES)
    gates |= _zeros("band.least band.most outliers.known doubt lasting confirmed novelty")
    gates |= _zeros("schedule.longest schedule.count")
    gates |= {
        "band.usual": gates["band.scale"],
        "schedule.latest": [row],
        "schedule.arrived": [row],
    }

    runs = [(f"runs.{q}.", _RUN) for q in range(columns)]
    history = _split(lines, [("", "step value has_value"), *runs])
    history["readings"] = np.hstack([history[f"runs.{q}.value"] for q in range(columns)])
    history |= _zeros("time restart replaced trouble settled", len(lines))

    width = 37 + model.system.n_inputs + shares + 10 * slopes
    records = state.pop("records").reshape(-1, width)
    issued = f"value low high flags physical base offset last inputs:{model.system.n_inputs}"
    samples = _split(records, [("", f"{issued} row step time model")])
    del samples["inputs"]
    samples |= _zeros(f"expert:{_EXPERTS} known ahead", len(records))  # so that none is scored
    samples["widening"] = np.ones((len(records), 1))
    samples["scale"] = (samples["high"] - samples["low"]) / 2 / np.exp(gates["band.log_factor"])

    products = state.pop("products")[:, [0] * len(_LIKE)]  # the slowest filter's
    tables = {
        "learned": _learned(state["learned"], model, shares, slopes),
        "gates": gates,
        "biases": {"mean": products[..., 0], "variance": products[..., 1]},
        "extensions": _zeros("below above last", columns),
        "history": history,
        "samples": samples,
    }
    state["fields"] = {
        name: " ".join(f"{field}:{np.shape(own)[-1]}" for field, own in fields.items())
        for name, fields in tables.items()
    }
    state |= {name: np.hstack(list(fields.values())) for name, fields in tables.items()}
    state["alarms"] = {name: _ALARMS[name] for name, raised in state["alarms"].items() if raised}
    state["recent"] = np.hstack([state["recent"], np.tile([row, 0], (len(state["recent"]), 1))])
    return {**arguments, "state": state}


def _learned(saved: Array, model: Any, shares: int, slopes: int) -> Fields:
    size, past = 8 + shares + slopes, [(f"past.{k}.", _MEASURED) for k in range(4)]
    slowest = "", f"covariance:{size * size} biases:8 shifts:{shares} slopes:{slopes}"
    old = _split(saved, [("statistics.", _STATISTICS), *past, slowest])
    kept = "count scored period periods delay group group_run slot_group last_used"
    new = {f"statistics.{name}": old[f"statistics.{name}"] for name in kept.split()}
    new |= _zeros("statistics.overlap statistics.noise:8")
    new["statistics.remembered"] = np.minimum(old["statistics.count"], 4)
    for name in ("statistics.loss", "statistics.long_loss"):
        new[name] = old[name][[*_LIKE, 0, 1]]

    # The slopes were on inputs in the order of their lags, and are now on the present readings.
    sources, known = model.encoding.sources, model.input_ranges[1]
    numbers = [own for own, sure in zip(sources, known, strict=True) if own.category < 0 and sure]
    sloped, names = sorted(numbers, key=lambda own: own.lag)[:slopes], model.encoding.numbers[:16]
    owners = np.array([[model.columns[own.column] == name for own in sloped] for name in names])
    owners = owners.reshape(len(names), slopes) * 1.0
    for prefix, _ in past:
        new |= {
            prefix + name: old[prefix + name] for name in ("row", "step", "time", "model", "value")
        }
        readings = owners @ old[prefix + "slope_input"][:slopes] / owners.sum(axis=1).clip(1)
        basis = np.r_[np.full(shares, 1 / shares), np.tile(readings, 5)]
        new |= {
            prefix + "group": old["statistics.group"],
            prefix + "basis": np.pad(basis, (0, _BASIS - len(basis))),
        }
    basis = np.r_[old["shifts"], owners @ old["slopes"], np.zeros(4 * len(names))]
    for k, is_slow in enumerate(_SLOW):
        new[f"filter_{k}.mean"] = mean = np.r_[old["biases"], 0, is_slow * basis]
        new[f"filter_{k}.covariance"] = np.zeros(len(mean) ** 2)
    return new


def _sizes(structs: list[tuple[str, str]]) -> dict[str, int]:
    fields = ((prefix, *field.partition(":")) for prefix, own in structs for field in own.split())
    return {prefix + name: int(size or 1) for prefix, name, _, size in fields}


def _split(table: Array, structs: list[tuple[str, str]]) -> Fields:
    """The leading columns, by name."""
    sizes = _sizes(structs)
    return dict(zip(sizes, np.split(table, np.cumsum(list(sizes.values())), axis=-1), strict=False))


def _zeros(fields: str, *rows: int) -> Fields:
    return {name: np.zeros((*rows, size)) for name, size in _sizes([("", fields)]).items()}
