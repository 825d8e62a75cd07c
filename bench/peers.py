"""Other libraries running our systems. An adapter returns None for one that its library cannot run.

It gives `prepare`, which turns rows into what the library likes best, and `predict`. Only `predict`
is timed.
"""

import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

import fuzzycore as fz

os.environ["RAYON_NUM_THREADS"] = "1"  # ferrifuzz's


class Runner(NamedTuple):
    predict: Callable
    prepare: Callable = lambda X: X
    tolerance: float = 1e-9


def is_plain_type_1(system):
    return system.has_gaussian_rules and not system.is_interval and not system.output_sets


def slopes_of(system):
    return np.zeros(system.rules.shape) if system.slopes is None else system.slopes[:, 0]


def ours(system, batch):
    if batch == 1:
        return Runner(system.predict_one, lambda X: X[0].tolist())
    return Runner(lambda X: system.predict(X, 1))


def reference(system, batch):
    return Runner(lambda X: fz.reference.predict(system, X))


def numpy_products(system, batch):
    """Type-1 Gaussian rules as three matrix products, on blocks that stay in the cache."""
    if not is_plain_type_1(system):
        return None
    means, gains = system.sets.means[system.rules], -0.5 / system.sets.sigmas[system.rules] ** 2
    exponents = np.vstack([gains.T, -2 * (gains * means).T, (gains * means**2).sum(axis=1)])
    sums = np.column_stack([slopes_of(system), system.consequents, np.ones(system.n_rules)])
    step = max(64, 50_000 // system.n_rules)

    def predict(X):
        y = np.empty(len(X))
        for start in range(0, len(X), step):
            x = X[start : start + step]
            logs = np.hstack([x * x, x, np.ones((len(x), 1))]) @ exponents
            logs -= logs.max(axis=1, keepdims=True)
            parts = np.exp(logs, out=logs) @ sums
            top = np.einsum("ij,ij->i", parts[:, :-2], x) + parts[:, -2]
            y[start : start + step] = top / parts[:, -1]
        return y

    return Runner(predict)


def highfis(system, batch):
    if not is_plain_type_1(system):
        return None
    import torch
    from highfis.memberships import GaussianMF
    from highfis.models import TSKRegressorModel

    torch.set_num_threads(1)
    sets = {
        name: [GaussianMF(system.sets.means[at], system.sets.sigmas[at]) for at in column]
        for name, column in zip(system.input_labels, system.rules.T, strict=True)
    }
    model = TSKRegressorModel(sets, rule_base="coco")
    model.consequent_layer.weight.data = torch.tensor(slopes_of(system), dtype=torch.float32)
    model.consequent_layer.bias.data = torch.tensor(system.consequents[:, 0], dtype=torch.float32)
    return Runner(model.predict, lambda X: torch.tensor(X, dtype=torch.float32), 1e-4)


def ferrifuzz(system, batch):
    """It has no uncertain means, noise or levels."""
    if system.sets.mean_spreads.any() or system.input_noise.any() or system.levels:
        return None
    import ferrifuzz as ff

    def variable(name, sets, at):
        made = ff.Variable(name, 0, 1)
        for j in np.flatnonzero(sets.inputs == at):
            lower, upper = (getattr(ff.mf, o.shape.name)(*o.parameters) for o in sets[j][:2])
            made[f"s{j}"] = ff.mf.it2(upper, lower) if system.is_interval else upper
        return made

    mamdani, names = system.output_sets, system.input_labels
    peer = ff.FuzzySystem(
        and_method=system.tnorm,
        defuzz_method="centroid" if mamdani or system.is_interval else "weighted_average",
        type_reduction="cos" if system.is_interval and not mamdani else "km",
        resolution=mamdani.points if mamdani else 200,
        clamp_inputs=False,
    )
    for q, name in enumerate(names):
        peer.add_input(variable(name, system.sets, q))
    output = variable("y", mamdani.sets, 0) if mamdani else ff.Variable("y", -1e6, 1e6)
    for i, constant in enumerate([] if mamdani else system.consequents[:, 0]):
        output[f"s{i}"] = ff.mf.singleton(constant)
    peer.add_output(output)
    for i, rule in enumerate(system.rules):
        if system.slopes is not None:
            slopes = dict(zip(names, system.slopes[i, 0], strict=True))
            peer.add_consequent("y", f"s{i}", slopes, system.consequents[i, 0])
        terms = " AND ".join(f"{name} IS s{at}" for name, at in zip(names, rule, strict=True))
        peer.add_rule(f"IF {terms} THEN y IS s{mamdani.index[i, 0] if mamdani else i}")
    tolerance = 1e-2 if mamdani else 1e-9  # it weighs the ends of the grid in its own way
    if batch == 1:
        return Runner(peer.evaluate, lambda X: X[0].tolist(), tolerance)
    return Runner(
        lambda columns: peer.compute_batch(columns)["y"],
        lambda X: dict(zip(names, np.ascontiguousarray(X.T), strict=True)),
        tolerance,
    )


def ex_fuzzy(system, batch):
    """Type-1 Mamdani on triangles."""
    if not system.output_sets or system.is_interval:
        return None
    from ex_fuzzy import fuzzy_sets, rules
    from ex_fuzzy.evolutionary_fit_regression import RuleBaseT1MamdaniRegression

    def members(sets, at):
        corners = (sets[j].upper.parameters for j in np.flatnonzero(sets.inputs == at))
        return [fuzzy_sets.FS("set", [a, b, b, c], [-9, 9]) for a, b, c in corners]

    inputs = [
        fuzzy_sets.fuzzyVariable("x", members(system.sets, q)) for q in range(system.n_inputs)
    ]
    places = system.rules - np.searchsorted(system.sets.inputs, np.arange(system.n_inputs))
    peer = RuleBaseT1MamdaniRegression(
        inputs,
        list(map(rules.RuleSimple, places, system.output_sets.index[:, 0])),
        members(system.output_sets.sets, 0),
        universe=np.linspace(0, 1, system.output_sets.points),
    )
    return Runner(peer.inference, tolerance=1e-6)


def pyit2fls(system, batch):
    """Uncertain means. It has no non-singleton inputs, consequent spreads or levels."""
    plain = system.has_gaussian_rules and not (system.input_noise.any() or system.levels)
    if not (plain and system.sets.mean_spreads.any()) or system.consequent_spreads.any():
        return None
    import pyit2fls as library

    peer, names = library.IT2TSK(library.product_t_norm, library.max_s_norm), system.input_labels
    for name in names:
        peer.add_input_variable(name)
    peer.add_output_variable("y")
    sets, domain = system.sets, np.linspace(0, 1, 3)
    members = [
        library.IT2FS_Gaussian_UncertMean(domain, [mean, 2 * spread, sigma, 1.0])
        for mean, spread, sigma in zip(sets.means, sets.mean_spreads, sets.sigmas, strict=True)
    ]
    for rule, constant, slopes in zip(
        system.rules, system.consequents[:, 0], slopes_of(system), strict=True
    ):
        result = {"const": constant, **dict(zip(names, slopes, strict=True))}
        peer.add_rule(
            [(n, members[at]) for n, at in zip(names, rule, strict=True)], [("y", result)]
        )
    return Runner(
        lambda rows: [peer.evaluate(row)["y"] for row in rows],
        lambda X: [dict(zip(names, x, strict=True)) for x in X.tolist()],
    )


ADAPTERS = {"fuzzycore": ours, "reference": reference, "numpy products": numpy_products}
ADAPTERS |= {
    adapter.__name__.replace("_", "-"): adapter
    for adapter in (highfis, ferrifuzz, ex_fuzzy, pyit2fls)
    if find_spec(adapter.__name__)
}
