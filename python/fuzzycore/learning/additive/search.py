"""The search for additive rules: forward selection and pruning, in an iterated local search."""

from collections.abc import Iterator

import numpy as np

from ..problem import Progress
from .proposals import Size, proposals
from .rules import AdditiveRules, Rule

COMPARED = 2  # proposals that are fitted at each step
FEWEST_TRIED = 4  # before growth is given up
AGAIN = 0.3  # the chance of each further perturbation in a round
THRESHOLD = 0.03  # by so much worse the first rounds may end, and still be built on
SHORT_TUNING, LONG_TUNING = 2, 20  # steps


def search(
    start: AdditiveRules, size: Size, rounds: int, rng: np.random.Generator, progress: Progress
) -> AdditiveRules:
    """Each round takes something away from the rules, and grows them again."""
    best = current = pruned(grown(start, size, rng), thorough=True)
    for done in range(rounds):
        found = current
        for _ in range(rng.geometric(1 - AGAIN)):
            found = _perturbed(found, rng)
        found = pruned(grown(found, size, rng)).tuned(SHORT_TUNING)
        if found.cost < current.cost * (1 + THRESHOLD * (1 - done / rounds)):
            current = found
        best = min(best, found, key=_cost)
        progress((done + 1) / rounds)
    return polished(best)


def polished(model: AdditiveRules) -> AdditiveRules:
    return pruned(model.tuned(LONG_TUNING), thorough=True).tuned(LONG_TUNING)


def grown(model: AdditiveRules, size: Size, rng: np.random.Generator) -> AdditiveRules:
    """Terms are added for as long as they are worth their price, the best for its size first."""
    while True:
        tried, better = 0, []
        for own in proposals(model, size, rng)[: max(FEWEST_TRIED, size.rules // 5)]:
            found, tried = AdditiveRules(model.rows, *own[1:]).tuned(SHORT_TUNING), tried + 1
            if found.cost < model.cost:
                better.append(((model.cost - found.cost) / (found.size - model.size), found))
            is_slope = len(found.rules) == len(model.rules) and len(found.design) > len(
                model.design
            )
            if better and (tried >= COMPARED or is_slope):  # a slope's gain was known well enough
                break
        if not better:
            return model
        model = max(better, key=lambda own: own[0])[1]


def pruned(model: AdditiveRules, *, thorough: bool = False) -> AdditiveRules:
    """Without the slopes that are not worth their price, or if `thorough`, any such terms."""
    while True:
        simpler = [
            rules for loss, rules in _without_weakest_slope(model) if loss < model.rows.price
        ]
        simpler += _without_a_rule_or_condition(model, thorough)
        found = min(map(model.with_rules, simpler), key=_cost, default=model)
        if found is model or (found := found.tuned(SHORT_TUNING)).cost >= model.cost:
            return model
        model = found


def with_flipped(model: AdditiveRules, at: int, place: int) -> list[Rule]:
    """With the opposite of one condition of one rule."""
    conditions, slopes = model.rules[at]
    ramp, rises = conditions[place]
    flipped = (*conditions[:place], (ramp, not rises), *conditions[place + 1 :])
    return model.replacing(at, Rule(flipped, slopes))


def _without_weakest_slope(model: AdditiveRules) -> list[tuple[float, list[Rule]]]:
    """By Wald's statistic. The list is empty if there is no slope."""
    if not len(slopes := np.flatnonzero(model.columns >= 0)):
        return []
    variances = np.linalg.inv(model.linearised.gram).diagonal()
    losses = model.coefficients[slopes] ** 2 / variances[slopes]
    weakest = slopes[losses.argmin()]
    conditions, own = model.rules[model.owners[weakest]]
    rule = Rule(conditions, tuple(q for q in own if q != model.columns[weakest]))
    return [(losses.min(), model.replacing(model.owners[weakest], rule))]


def _without_a_rule_or_condition(model: AdditiveRules, thorough: bool) -> Iterator[list[Rule]]:
    for at, (conditions, _) in enumerate(model.rules):
        if conditions and (thorough or not model.table[at].any()):
            yield model.replacing(at)
        for place in range(len(conditions) if thorough and len(conditions) > 1 else 0):
            yield _without_condition(model, at, place)


def _without_condition(model: AdditiveRules, at: int, place: int) -> list[Rule]:
    conditions, slopes = model.rules[at]
    return model.replacing(at, Rule(conditions[:place] + conditions[place + 1 :], slopes))


def _perturbed(model: AdditiveRules, rng: np.random.Generator) -> AdditiveRules:
    """Without a slope or three, and with one rule removed, reversed or widened."""
    choice, slopes = rng.random(), 1
    if len(model.rules) > 1:
        at, other = rng.integers(1, len(model.rules), 2)
        place = int(rng.integers(count := len(model.rules[at].conditions)))
        if choice < 0.45:
            model = min((model.with_rules(model.replacing(own)) for own in (at, other)), key=_cost)
        elif choice < 0.65:
            model = model.with_rules(with_flipped(model, at, place))
        elif choice < 0.85 and count > 1:
            model = model.with_rules(_without_condition(model, at, place))
        else:
            slopes = 3
    for _ in range(slopes):
        for _, rules in _without_weakest_slope(model):
            model = model.with_rules(rules)
    return model.tuned(SHORT_TUNING)


def _cost(model: AdditiveRules) -> float:
    return model.cost
