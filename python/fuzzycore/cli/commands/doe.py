"""fuzzycore doe"""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from ..common import check_output, progress_bar, report_option
from ..table_options import column_options, table_options

if TYPE_CHECKING:
    import pandas as pd

    from ...doe.ranking import Ranking
    from ...formats.tables import ColumnChoice, ReadOptions, Table, TrainingRows

HEADINGS = {
    "rmse": "RMSE",
    "std_error": "+/-",
    "mae": "MAE",
    "r2": "R2",
    "squared_correlation": "r^2",
    "validation_rmse": "own RMSE",
}
LEGEND = (
    "R2 is the share of variance explained, and r^2 the squared correlation.",
    "The own RMSE is the one by which a model was chosen, so it flatters.",
)


def _paper(context: click.Context, option: Any, given: bool) -> None:
    if given:
        from ...doe.tables import paper_tables

        for title, table in paper_tables():
            click.echo(f"{title}\n{_text(table, 5)}\n")
        context.exit()


def _goal(context: Any, option: Any, given: str | None) -> list[str | float]:
    if given in (None, "max", "min"):
        return [given] if given else ["max", "min"]
    with suppress(ValueError):
        if math.isfinite(target := float(str(given))):
            return [target]
    raise click.BadParameter("give max, min or a number")


@click.command()
@click.argument("data")
@column_options
@click.option(
    "--goal", "goals", metavar="max|min|VALUE", callback=_goal, help="Default: max and min."
)
@click.option("--model", "name", metavar="NAME", help="Use this method, not the best.")
@click.option("--split", metavar="COLUMN", help="Marks each run as train, validation or test.")
@click.option("--folds", type=click.IntRange(2), default=5, show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("-o", "--output", metavar="MODEL", help="Save the best fuzzy system, or --model.")
@report_option
@click.option(
    "--paper",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_paper,
    help="Only regenerate the DOE-ANFIS paper's tables.",
)
@table_options
def doe(
    data: str,
    columns: ColumnChoice,
    goals: list[str | float],
    name: str | None,
    split: str | None,
    folds: int,
    seed: int,
    output: str | None,
    report: str | None,
    reading: ReadOptions,
) -> None:
    """Rank models of the factorial experiment in DATA, and find the best settings."""
    for path in filter(None, (output, report)):
        check_output(path, data)
    if output and report and os.path.realpath(output) == os.path.realpath(report):
        raise ValueError("-o and --report name the same file")

    from ...doe import methods, rank
    from ...doe.factors import read_factors
    from ...doe.layout import require_factorial
    from ...formats.tables import read_table
    from ...model import checks

    if name:
        checks.choice("--model", name, methods())
    table = read_table(data, reading)
    rows = _design(table, columns, split and table.find(split))
    parts = _parts(table, rows, split)
    require_factorial(read_factors(rows.X)[1], list(rows.X))
    with progress_bar("Fitting") as progress:
        ranking = rank(**parts, folds=folds, random_state=seed, progress=progress)
    if name in ranking.failures:
        raise ValueError(f"{name} could not be fitted: {ranking.failures[name]}")

    chosen, count = name or ranking.trusted[0], len(ranking.measured)
    scores = ranking.table[list(HEADINGS)].rename(columns=HEADINGS)
    title = f"Error on the {count} test runs"
    if "X_test" not in parts:
        title = f"Error on {count} runs, each held out of the fit and of every choice"
    notes = [*LEGEND, *_remarks(ranking)]
    settings = [_settings(ranking.models[chosen], rows, goal) for goal in goals]
    click.echo("\n".join([*rows.summary(), "", title, _text(scores, 4), *notes]))
    click.echo("\n".join([f"\nBest settings by {chosen}; confirm them with a run", *settings]))
    if report:
        _page(rows, ranking, chosen, title, scores, notes, settings).save(report)
    if output:
        _save(ranking, name, output)


def _design(table: Table, columns: ColumnChoice, split: str | None) -> TrainingRows:
    """The factors are chosen first, so that a gap in another column costs no run."""
    from ...doe.columns import not_factors
    from ...formats.tables import training_rows

    columns = replace(columns, exclude=(*columns.exclude, *filter(None, [split])))
    rows = training_rows(table, columns)
    if columns.inputs:
        return rows
    asked = set(map(table.find, columns.categorical))
    others = {name: why for name, why in not_factors(rows.X).items() if name not in asked}
    rows = training_rows(table, replace(columns, exclude=(*columns.exclude, *others)))
    return replace(rows, left_out=rows.left_out | others)


def _parts(table: Table, rows: TrainingRows, split: str | None) -> dict[str, Any]:
    """The data arguments of `rank`."""
    import pandas as pd

    from ...doe.columns import SPLITS, split_of

    if not split:
        return {"X": rows.X, "y": rows.y}
    words = split_of(pd.Series(table.labels(table.find(split))[rows.X.index]))
    if words is None or "train" not in words:
        raise ValueError(
            f"--split needs train, validation or test for every run in {split!r}, and some train"
        )
    return {
        f"{letter}{suffix}": values[words == word]
        for word, suffix in zip(SPLITS, ("", "_val", "_test"), strict=True)
        if word in words
        for letter, values in (("X", rows.X), ("y", rows.y))
    }


def _text(table: pd.DataFrame, digits: int) -> str:
    return table.to_string(float_format=lambda value: f"{value:.{digits}g}", na_rep="")


def _remarks(ranking: Ranking) -> Iterator[str]:
    from ...doe.ranking import MOST_OVERSHOOT

    for name, share in ranking.table["overshoot"].items():
        if share > MOST_OVERSHOOT:
            yield f"Distrust {name}: between runs it overshoots the measured range by {share:.0%}."
    for name, why in ranking.failures.items():
        yield f"Not ranked: {name}, as {why}."
    if not ranking.table["r2"].max() > 0:
        yield "No model predicts unseen runs better than their mean, so the settings are a guess."


def _settings(model: Any, rows: TrainingRows, goal: str | float) -> str:
    from ...doe import best_settings

    best = best_settings(model, rows.X, goal)
    label = {"max": "Greatest", "min": "Least"}.get(str(goal), "On target")
    if not best.reached:
        label = f"{goal:g} is out of reach; nearest"
    where = ", ".join(
        f"{name} = {value if isinstance(value, str) else format(value, '.6g')}"
        for name, value in best.settings.items()
    )
    return f"{label}: {rows.y.name} = {best.response:.5g} at {where}"


def _save(ranking: Ranking, name: str | None, output: str) -> None:
    from ...doe import GridAnfis
    from ...formats.model_file import save

    fuzzy = [one for one in ranking.trusted if hasattr(ranking.models[one], "predictor_")]
    name = name or [*fuzzy, *ranking.trusted][0]
    model = ranking.models[name]
    save(model.predictor_ if isinstance(model, GridAnfis) else model, output)
    limit = "" if name in fuzzy else "; it is not a fuzzy system, so only fuzzycore.load opens it"
    click.echo(f"\nSaved {name} as {output}{limit}")


def _page(
    rows: TrainingRows,
    ranking: Ranking,
    chosen: str,
    title: str,
    scores: pd.DataFrame,
    notes: list[str],
    settings: list[str],
) -> Any:
    from ...doe import plot_interactions, plot_main_effects, plot_surfaces
    from ...reporting.html import Report
    from ...reporting.sections import add_errors

    target = str(rows.y.name)
    page = Report(f"Designed experiment: {target}")
    page.text(*rows.summary())
    page.heading(title)
    page.table(["method", *scores], scores.itertuples())
    page.text(*notes)
    page.heading(f"Best settings and effects by {chosen}")
    page.text(*settings)
    varied = rows.X.loc[:, rows.X.nunique() > 1]
    for plot, caption, possible in (
        (plot_main_effects, "Main effects", True),
        (plot_interactions, "Interactions", varied.shape[1] > 1),
        (plot_surfaces, "Surfaces", varied.select_dtypes("number").shape[1] > 1),
    ):
        if possible:
            page.add_figure(plot(ranking.models[chosen], rows.X, target), caption)
    add_errors(page, ranking.measured, ranking.predictions[chosen], target, "unseen runs")
    if surface := ranking.models.get("surface"):
        page.heading("Analysis of variance of the full response surface")
        page.table(["source", *surface.anova()], surface.anova().itertuples())
    return page
