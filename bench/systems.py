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


def describe(kind, sizes):
    return ", ".join([kind, *(f"{name} {size:,}" for name, size in sizes.items())])


def make_rows(system, count):
    return np.random.default_rng(12).random((count, system.n_inputs))


def make_partitioned(kind, inputs=2, rules=25, shape="triangle", mamdani=False, seed=11):
    """Rules over shared sets that cover the unit cube, as a person would write them.

    The rules are a full grid where `rules` allows, and otherwise a random part of a coarse one.
    """
    rng, count = np.random.default_rng(seed), max(2, round(rules ** (1 / inputs)))
    if count**inputs == rules:
        cells, width = np.indices([count] * inputs).reshape(inputs, -1).T, 1 / (count - 1)
    else:
        cells, width = rng.integers(count, size=(rules, inputs)), 1.5

    def partition(count, width):
        def one(centre, width):
            if shape == "gaussian":
                return fz.shapes.gaussian(centre, width / 2)
            return fz.shapes.triangle(centre - width, centre, centre + width)

        return {
            f"s{k}": one(centre, width)
            if kind == "t1"
            else fz.shapes.interval(one(centre, 0.8 * width), one(centre, 1.2 * width))
            for k, centre in enumerate(np.linspace(0, 1, count))
        }

    levels = np.clip(
        np.round(4 * cells.mean(axis=1) / (count - 1) + rng.normal(0, 0.5, rules)), 0, 4
    )
    sentences = [
        f"if {' and '.join(f'x{q + 1} is s{k}' for q, k in enumerate(cell))} then y is "
        + (f"s{level:.0f}" if mamdani else f"{level / 4 + rng.normal(0, 0.05)}").replace("s-", "s")
        for cell, level in zip(cells, levels, strict=True)
    ]
    return fz.FuzzySystem.from_rules(
        [fz.Variable(f"x{q + 1}", partition(count, width), (0, 1)) for q in range(inputs)],
        fz.Variable("y", partition(5, 0.25) if mamdani else {}, (0, 1)),
        sentences,
        levels=fz.Levels.type3(100) if kind == "it3" else None,
        **({"points": 201} if mamdani else {}),
    )
