"""Systems to time: overlapping rules on the unit cube, with outputs like a mill's."""

import numpy as np

import fuzzycore as fz


def make_system(kind, inputs=2, rules=25, n_alphas=100, linear=False, tnorm="product", seed=11):
    rng, shape = np.random.default_rng(seed), (rules, inputs)
    width, means = 0.6 * rules ** (-1 / inputs), rng.random(shape)
    vague = kind != "t1"
    levels = {"gt2": fz.Levels.general, "it3": fz.Levels.type3}.get(kind)
    return fz.FuzzySystem.gaussian(
        means,
        width * rng.uniform(0.8, 1.25, shape),
        1080 + means @ rng.normal(0, 40, inputs) + rng.normal(0, 2, rules),
        mean_spread=vague * width * rng.uniform(0.1, 0.4, shape),
        consequent_spread=vague * rng.uniform(0.5, 3, rules),
        slopes=rng.normal(0, 5, shape) if linear else None,
        input_noise=vague * width / 4,
        tnorm=tnorm,
        levels=levels and levels(n_alphas),
    )


def make_rows(system, count):
    return np.random.default_rng(12).random((count, system.n_inputs))
