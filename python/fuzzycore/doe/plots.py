"""Main-effect, interaction and surface plots of any model that has `predict`.

Each takes the runs `X` for the factors' levels, and returns a matplotlib figure.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations, product
from typing import Any

import numpy as np

from ..model.checks import Array
from .factors import read_factors
from .layout import layout_of

POINTS = 31  # along a curve
BACKGROUND = 256  # combinations of levels to average over
MOST_CURVES = 5
MOST_PAIRED = 6  # factors, which make 15 panels
PANEL_INCHES = (3.4, 2.9)


def plot_main_effects(model: Any, X: Any, response: str = "response") -> Any:
    """Plot the response along each factor, averaged over the levels of the others.

    Parameters
    ----------
    model : estimator
        Anything fitted that has `predict` and one output.
    X : array-like or data frame of shape (runs, factors)
        The runs, which give the factors' levels.
    response : str
        The response's label.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each factor that changes.

    Raises
    ------
    ValueError
        If no factor changes, or the model does not predict one finite response.
    """
    effects = _Effects(model, X)
    with _panels(len(effects.varied), response) as panels:
        for axes, factor in zip(panels, effects.varied, strict=True):
            effects.curve(axes, factor, {})
    return panels[0].figure


def plot_interactions(model: Any, X: Any, response: str = "response") -> Any:
    """Plot each factor's effect at levels of another. Parallel curves mean no interaction.

    Parameters
    ----------
    model : estimator
        Anything fitted that has `predict` and one output.
    X : array-like or data frame of shape (runs, factors)
        The runs, which give the factors' levels.
    response : str
        The response's label.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each pair, among the six factors with the largest main effects.

    Raises
    ------
    ValueError
        If fewer than two factors change, or the model does not predict one finite response.
    """
    effects = _Effects(model, X)
    pairs = effects.pairs(effects.varied, "an interaction plot needs two factors that change")
    with _panels(len(pairs), response) as panels:
        for axes, (first, second) in zip(panels, pairs, strict=True):
            levels = effects.levels[second]
            shown = np.unique(np.quantile(levels, np.linspace(0, 1, MOST_CURVES), method="nearest"))
            lines = [effects.curve(axes, first, {second: level}) for level in shown]
            labels = [f" {effects.text(second, level)}" for level in shown]  # "_a" would be hidden
            axes.legend(lines, labels, title=effects.factors.columns[second], fontsize="x-small")
    return panels[0].figure


def plot_surfaces(model: Any, X: Any, response: str = "response") -> Any:
    """Plot contours of the response over each pair of numeric factors.

    The others are in the middle of their ranges, and the response is averaged over categories.

    Parameters
    ----------
    model : estimator
        Anything fitted that has `predict` and one output.
    X : array-like or data frame of shape (runs, factors)
        The runs, which give the factors' levels.
    response : str
        The response's label.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each pair, among the six factors with the largest main effects.

    Raises
    ------
    ValueError
        If fewer than two numeric factors change, or the model does not predict one finite
        response.
    """
    from matplotlib.ticker import MaxNLocator

    effects = _Effects(model, X)
    factors = effects.factors
    numeric = [factor for factor in effects.varied if not factors.is_category[factor]]
    pairs = effects.pairs(numeric, "a surface plot needs two numeric factors that change")
    middle = {factor: (factors.low[factor] + factors.high[factor]) / 2 for factor in numeric}
    grids = [np.meshgrid(effects.sweep(first), effects.sweep(second)) for first, second in pairs]
    heights = [
        effects.mean(middle | dict(zip(pair, grid, strict=True)))
        for pair, grid in zip(pairs, grids, strict=True)
    ]
    steps = MaxNLocator(16).tick_values(np.min(heights), np.max(heights))
    with _panels(len(pairs), None) as panels:
        for axes, pair, grid, height in zip(panels, pairs, grids, heights, strict=True):
            filled = axes.contourf(*grid, height, levels=steps)
            axes.set(xlabel=factors.columns[pair[0]], ylabel=factors.columns[pair[1]])
        panels[0].figure.colorbar(filled, ax=panels, label=response)
    return panels[0].figure


class _Effects:
    def __init__(self, model: Any, X: Any) -> None:
        self.model = model
        self.factors, values = read_factors(X)
        self.levels = layout_of(values).levels
        self.varied = [factor for factor, own in enumerate(self.levels) if len(own) > 1]
        if not self.varied:
            raise ValueError("no factor changes in X, so there is nothing to plot")

    def sweep(self, factor: int) -> Array:
        own = self.levels[factor]
        return own if self.factors.is_category[factor] else np.linspace(own[0], own[-1], POINTS)

    def text(self, factor: int, value: float) -> str:
        setting = self.factors.setting(factor, value)
        return setting if isinstance(setting, str) else f"{setting:.5g}"

    def mean(self, held: dict[int, Any]) -> Array:
        """The response at the `held` factors' values, which broadcast, averaged over the rest."""
        rest = [own[:1] if factor in held else own for factor, own in enumerate(self.levels)]
        if math.prod(map(len, rest)) <= BACKGROUND:
            background = np.array(list(product(*rest)))
        else:
            random = np.random.default_rng(0)
            background = np.transpose([random.choice(own, BACKGROUND) for own in rest])
        shape = np.broadcast_shapes(*map(np.shape, held.values()))
        values = np.tile(background, (*shape, 1, 1))
        for factor, value in held.items():
            values[..., factor] = np.expand_dims(value, -1)
        found = self.factors.respond(self.model, values.reshape(-1, len(rest)))
        return found.reshape(*shape, -1).mean(axis=-1)

    def curve(self, axes: Any, factor: int, held: dict[int, Any]) -> Any:
        along, discrete = self.sweep(factor), self.factors.is_category[factor]
        (line,) = axes.plot(along, self.mean(held | {factor: along}), "o:" if discrete else "-")
        if discrete:
            axes.set_xticks(along, [self.text(factor, value) for value in along])
        axes.set_xlabel(self.factors.columns[factor])
        return line

    def pairs(self, among: list[int], complaint: str) -> list[tuple[int, int]]:
        """Among many factors, only the pairs of those with the largest main effects."""
        if len(among) < 2:
            raise ValueError(complaint)
        by_effect = sorted(among, key=lambda one: -np.ptp(self.mean({one: self.sweep(one)})))
        return list(combinations(sorted(by_effect[:MOST_PAIRED]), 2))


@contextmanager
def _panels(count: int, response: str | None) -> Iterator[list[Any]]:
    """Axes in lines of three. With `response`, they share it as their vertical axis."""
    import matplotlib
    from matplotlib.figure import Figure

    across, down = min(count, 3), math.ceil(count / 3)
    size = (PANEL_INCHES[0] * across + 0.6, PANEL_INCHES[1] * down)
    with matplotlib.rc_context({"text.parse_math": False}):  # a $ in a name is a $
        figure = Figure(figsize=size, layout="constrained")
        grid = figure.subplots(down, across, sharey=response is not None, squeeze=False)
        for axes in grid.ravel()[count:]:
            axes.remove()
        for axes in grid[:, 0]:
            axes.set_ylabel(response)
        yield list(grid.ravel()[:count])
