"""Plots, drawn on matplotlib axes without touching pyplot's global state."""

import textwrap
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..formats.atomic import PathLike, replacing
from ..learning.effects import Effects
from ..learning.importance import importances
from ..model import checks
from ..model.checks import Array
from ..model.no_rule import NoRuleWarning
from ..model.predictor import Predictor, predictor_of
from ..model.rule_base import span
from ..model.sampling import unit_of
from ..model.sets import Sets
from ..model.system import FuzzySystem

MOST_SETS = 9  # in one panel
MOST_HELD = 8  # inputs that a surface's title names
COLUMNS = 3


def measured_against_predicted(axes: Any, measured: Array, predicted: Array, label: str) -> None:
    """Draw predictions against measurements, with the line on which they agree.

    Parameters
    ----------
    axes : matplotlib.axes.Axes
    measured, predicted : array of shape (rows,)
    label : str
        The name of the quantity.
    """
    ends = [min(measured.min(), predicted.min()), max(measured.max(), predicted.max())]
    axes.plot(ends, ends, color="0.6", linewidth=1)
    axes.scatter(measured, predicted, s=12, alpha=0.7)
    axes.set_xlabel(f"measured {label}", parse_math=False)
    axes.set_ylabel(f"predicted {label}", parse_math=False)


def in_row_order(axes: Any, measured: Array, predicted: Array, label: str) -> None:
    """Draw predictions as a line and measurements as points, against the number of the row.

    Parameters
    ----------
    axes : matplotlib.axes.Axes
    measured, predicted : array of shape (rows,)
    label : str
        The name of the quantity.
    """
    rows = np.arange(1, len(measured) + 1)
    axes.plot(rows, predicted, linewidth=1, label="predicted")
    axes.scatter(rows, measured, s=10, color="black", label="measured", zorder=3)
    axes.set_ylabel(label, parse_math=False)
    axes.legend()


def sets(model: Any, variable: str | None = None, axes: Any = None) -> Any:
    """Draw a variable's sets, with each footprint of uncertainty shaded.

    Parameters
    ----------
    model : FuzzySystem, Predictor or fitted regressor
    variable : str, optional
        An input or a Mamdani output; the first input if omitted. Of more than nine sets, nine
        are drawn from across its range.
    axes : matplotlib.axes.Axes, optional
        Where to draw; on a new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    ValueError
        If the model is not fitted, or has no such variable.
    TypeError
        If `model` holds no fuzzy system.
    """
    predictor, axes = predictor_of(model), axes or _figure(1).subplots()
    system = predictor.system
    variable = checks.choice("variable", variable or system.input_labels[0], _variables(system))
    if variable in system.input_labels:
        table, at = system.sets, system.input_labels.index(variable)
        limits = input_ranges(predictor)[at]
    else:
        assert system.output_sets is not None
        assert system.output_ranges is not None
        table, at = system.output_sets.sets, system.output_labels.index(variable)
        limits = system.output_ranges[at]
    own, x = np.flatnonzero(table.inputs == at), np.linspace(limits[0], limits[1], 401)
    spread = np.linspace(0, len(own) - 1, min(len(own), MOST_SETS)).round().astype(int)
    for j in own[np.sort(np.argsort(table.means[own])[spread])].tolist():
        (lower,), (upper,) = Sets.of([0], [table[j]]).grades(x)
        (line,) = axes.plot(x, upper, linewidth=1.2)
        axes.fill_between(x, lower, upper, color=line.get_color(), alpha=0.25, linewidth=0)
        if table.names and table.names[j]:
            top = x[upper >= 0.999 * upper.max()].mean()
            axes.text(top, 1.03, table.names[j], ha="center", parse_math=False)
    shown = f" ({MOST_SETS} of {len(own):,} sets)" if len(own) > MOST_SETS else ""
    axes.set_xlabel(variable + shown, parse_math=False)
    axes.set(ylabel="grade", ylim=(0, 1.13))
    return axes


def surface(
    model: Any, inputs: Any = None, output: str | None = None, at: Any = None, axes: Any = None
) -> Any:
    """Draw a system's output over one or two inputs. Where no rule fires, the plot is blank.

    Parameters
    ----------
    model : FuzzySystem, Predictor or fitted regressor
    inputs : str or list of str, optional
        One name or two; the two most important inputs if omitted.
    output : str, optional
        The first output if omitted.
    at : dict, optional
        The values at which other inputs are held, by name. Those that it lacks are held at their
        median for a fitted estimator, and else at the middle of their range. The title says where.
    axes : matplotlib.axes.Axes, optional
        Where to draw; on a new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    ValueError
        If the model is not fitted, a name is not one of its own, or `inputs` has more than two.
    TypeError
        If `model` holds no fuzzy system.
    """
    predictor, axes = predictor_of(model), axes or _figure(1).subplots()
    system, limits = predictor.system, input_ranges(predictor)
    labels, effects = system.input_labels, Effects.of(model)
    shares = importances(system, effects.rows, np.arange(len(labels)))
    ranked = np.lexsort([-shares, effects.categories >= 0]).tolist()
    names = [inputs] if isinstance(inputs, str) else list(inputs or (labels[q] for q in ranked[:2]))
    if len(set(names)) != len(names) or len(names) > 2:
        raise ValueError(f"inputs must be one name or two, not {names}")
    shown = [labels.index(checks.choice("inputs", name, labels)) for name in names]
    output = checks.choice("output", output or system.output_labels[0], system.output_labels)
    grids = np.meshgrid(*(np.linspace(limits[q, 0], limits[q, 1], 81) for q in shown))
    X = np.tile(effects.typical_row(), (grids[0].size, 1))
    for name, value in (at or {}).items():
        X[:, labels.index(checks.choice("a key of at", name, labels))] = value
    X[:, shown] = np.column_stack([grid.ravel() for grid in grids])
    with warnings.catch_warnings(action="ignore", category=NoRuleWarning):
        y = system.predict(X).reshape(len(X), -1)[:, system.output_labels.index(output)]
    others = [q for q in ranked if q not in shown and (effects.categories[q] < 0 or X[0, q])]
    held = [labels[q] + f"={X[0, q]:.4g}" * bool(effects.categories[q] < 0) for q in others]
    held[MOST_HELD:] = [f"and {len(held) - MOST_HELD:,} more"] * (len(held) > MOST_HELD)
    if held:
        axes.set_title(textwrap.fill(f"at {', '.join(held)}", 60), size="small", parse_math=False)
    axes.set_xlabel(names[0], parse_math=False)
    axes.set_ylabel(output if len(names) == 1 else names[1], parse_math=False)
    if len(names) == 1:
        axes.plot(grids[0], y)
    else:
        mesh = axes.pcolormesh(*grids, y.reshape(grids[0].shape), shading="gouraud")
        axes.figure.colorbar(mesh, ax=axes).set_label(output, parse_math=False)
    return axes


def step_response(model: Any, name: str, axes: Any = None) -> Any:
    """Draw how a model that was fitted with `lags="auto"` responds to a unit step in one input.

    Parameters
    ----------
    model : Predictor or fitted regressor
    name : str
        A key of its `dynamics_`.
    axes : matplotlib.axes.Axes, optional
        Where to draw; on a new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    ValueError
        If the model is not fitted, or has no dynamics of that name.
    TypeError
        If `model` holds no fuzzy system.
    """
    dynamics = predictor_of(model).dynamics
    if not dynamics:
        raise ValueError('this model has no step responses; fit it with lags="auto"')
    response = dynamics.step_responses[checks.choice("name", name, dynamics)]
    response = np.pad(response, (0, len(response) // 5 + 2), "edge")
    size, unit = unit_of(dynamics.period * len(response)) if dynamics.period else (1, "rows")
    axes, step = axes or _figure(1).subplots(), (dynamics.period or 1) / size
    axes.axhline(0, color="0.6", linewidth=1)
    axes.step(step * np.arange(-1, len(response)), np.r_[0, response], where="post")
    axes.set_xlabel(f"{unit} after a step of 1 in {name}", parse_math=False)
    axes.set_ylabel("change in the prediction")
    return axes


def overview(model: Any, most: int = 11) -> Any:
    """Draw each variable's sets, the output surface and any step responses, in one figure.

    Parameters
    ----------
    model : FuzzySystem, Predictor or fitted regressor
    most : int
        Only the first so many variables are drawn.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    ValueError
        If the model is not fitted.
    TypeError
        If `model` holds no fuzzy system.
    """
    predictor = predictor_of(model)
    dynamic = list(predictor.dynamics or ())[:most] if predictor.filters else []
    panels: list[Any] = [
        partial(sets, model, name) for name in _variables(predictor.system, used=True)[:most]
    ]
    panels += [partial(surface, model), *(partial(step_response, model, name) for name in dynamic)]
    figure, columns = _figure(len(panels)), min(len(panels), COLUMNS)
    for place, draw in enumerate(panels, 1):
        draw(axes=figure.add_subplot(-(-len(panels) // columns), columns, place))
    return figure


def new_figure(width: float, height: float) -> Any:
    """An empty figure that lays itself out, and that pyplot does not hold on to.

    Parameters
    ----------
    width, height : float
        In inches.

    Returns
    -------
    matplotlib.figure.Figure
    """
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Any, path: PathLike) -> None:
    """Write a figure. An existing file is replaced only on success.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        For the axes that `sets` and `surface` return, `axes.figure`.
    path : str or path
        Its ending gives the format, such as .png, .svg or .pdf. Without one, it is PNG.

    Raises
    ------
    ValueError
        If matplotlib does not write that format.
    OSError
        If the file cannot be written.
    """
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:] or "png", dpi=120)


def _figure(panels: int) -> Any:
    return new_figure(4.6 * min(panels, COLUMNS), 3.2 * -(-panels // COLUMNS))


def inputs_with_conditions(system: FuzzySystem) -> list[str]:
    """The inputs that some rule looks at. A linear model has none.

    Parameters
    ----------
    system : FuzzySystem

    Returns
    -------
    list of str
    """
    used = np.unique(system.sets.inputs[system.terms[system.terms >= 0]])
    return [system.input_labels[at] for at in used]


def _variables(system: FuzzySystem, *, used: bool = False) -> list[str]:
    inputs = inputs_with_conditions(system) if used else system.input_labels
    return [*inputs, *(system.output_labels if system.output_sets else ())]


def input_ranges(predictor: Predictor) -> Array:
    """The ranges over which the inputs are drawn.

    Parameters
    ----------
    predictor : Predictor

    Returns
    -------
    (inputs, 2) array
    """
    return np.array([span(ends) for ends in predictor.input_ranges[0].T])
