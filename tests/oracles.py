"""Slow, independent answers, and random systems to ask them about."""

import itertools
import math
from fractions import Fraction

import numpy as np

import fuzzycore as fz


def corners(lower, upper, left, right):
    """Type reduction by trying every corner of the box of firings."""
    picks = np.array(list(itertools.product([False, True], repeat=len(lower))))
    firings = np.where(picks, upper, lower)
    firings = firings[firings.sum(axis=1) > 0]
    shares = firings / firings.sum(axis=1, keepdims=True)
    return (shares @ left).min(), (shares @ right).max()


def exact_corners(lower, upper, left, right):
    """The same in rational arithmetic."""

    def averages(values):
        for firing in itertools.product(*zip(lower, upper, strict=True)):
            if any(firing):
                pairs = zip(firing, values, strict=True)
                yield sum(Fraction(f) * Fraction(v) for f, v in pairs) / sum(map(Fraction, firing))

    return float(min(averages(left))), float(max(averages(right)))


def _squares(d, h, sigma, noise, tnorm):
    near = max(d - h, 0)
    if tnorm == "min":
        return max(h / sigma, (d + h) / (sigma + noise)) ** 2, (near / (sigma + noise)) ** 2
    variance = sigma**2 + noise**2
    inner = d < h * noise**2 / sigma**2
    lower = (h / sigma) ** 2 + (d / noise) ** 2 if inner else (d + h) ** 2 / variance
    return lower, near**2 / variance


def brute_force(system, x, output=0):
    """The type-reduced ends for one row: one set, one level and one corner at a time."""
    sets, join = system.sets, max if system.tnorm == "min" else sum
    logs = []
    for rule in system.rules:
        squares = [(0, 0)] + [
            _squares(
                abs(x[q] - sets.means[at]),
                sets.mean_spreads[at],
                sets.sigmas[at],
                system.input_noise[q],
                system.tnorm,
            )
            for q, at in enumerate(rule)
            if at >= 0
        ]
        logs.append([-join(side) / 2 for side in zip(*squares, strict=True)])
    logs = np.array(logs) - max(upper for _, upper in logs)
    lower, upper = np.array([[0 if v < -700 else math.exp(v) for v in side] for side in logs.T])
    c, e = system.consequents[:, output], system.consequent_spreads[:, output]
    if system.slopes is not None:
        c = c + system.slopes[:, output] @ x
    levels, total = system.levels or fz.Levels([1], [1]), np.zeros(2)
    for s, weight in zip(levels.shrink, levels.weights, strict=True):
        inset = (1 - s) * (upper - lower) / 2
        total += weight * np.array(corners(lower + inset, upper - inset, c - s * e, c + s * e))
    return total


def random_levels(rng):
    count = int(rng.choice([1, 3, 12, 60, 150]))
    match rng.integers(5):
        case 0:
            return None
        case 1:
            return fz.Levels.general(count, rng.choice(["wh", "ewh"]), z=rng.choice([2, 6, 12]))
        case 2:
            return fz.Levels(1 - rng.random(count) ** 6, rng.random(count) + 0.01)
    return fz.Levels.type3(count, rng.choice(["wh", "ewh"]))


def random_system(rng, rules=None, awkward=True, **fixed):
    """Any kind of Gaussian system on the unit cube; if `awkward`, with ties and extreme widths."""
    rules, inputs = rules or int(rng.integers(1, 8)), int(rng.integers(1, 5))
    shape, outputs = (rules, inputs), int(rng.choice([1, 1, 2]))
    sigmas = rng.uniform(0.15, 0.6, shape)
    arguments = {
        "means": rng.random(shape),
        "sigmas": sigmas,
        "consequents": rng.normal(0, 3, (rules, outputs)),
        "slopes": rng.normal(0, 2, (rules, outputs, inputs)) if rng.random() < 0.4 else None,
        "input_noise": rng.uniform(0.05, 0.5, inputs) * (rng.random(inputs) < 0.6),
        "tnorm": rng.choice(["product", "min"]),
        "levels": random_levels(rng),
    }
    if rng.random() < 0.85:
        arguments["mean_spread"] = sigmas * rng.uniform(0.05, 0.8, shape)
        arguments["consequent_spread"] = rng.uniform(0.05, 2.5, (rules, outputs))
    if awkward:
        if rng.random() < 0.3:
            arguments["consequents"] = np.round(arguments["consequents"] / 4)
        if rng.random() < 0.3:
            arguments["consequent_spread"] = rng.choice([0, 1, 40], (rules, outputs))
        if rng.random() < 0.3:
            arguments["mean_spread"] = sigmas * rng.choice([0, 0.2, 6], shape)
        if rng.random() < 0.3:
            arguments["sigmas"] = sigmas * 0.05
        if rng.random() < 0.2:
            arguments["means"] = np.round(arguments["means"])
    return fz.FuzzySystem.gaussian(**{**arguments, **fixed})


def random_rows(rng, system, count):
    """Mostly near the rules, and some far away."""
    return 0.5 + rng.uniform(-0.6, 0.6, (count, system.n_inputs)) * rng.choice(
        [1, 1, 1, 5], (count, 1)
    )
