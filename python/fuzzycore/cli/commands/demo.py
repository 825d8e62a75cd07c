"""fuzzycore demo"""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import click

from ...workflows.outputs import check_outputs

MODEL = "EWH IT3 NSFLS-1 (OLS-BP)"
BARS = 175  # trained on, as in the paper; as many again are held out
INPUTS = ["exit_temp", "travel_time"]


@click.command()
@click.option("-o", "--output", default="demo.png", show_default=True, help="The plot to write.")
@click.option("--data", metavar="FILE", help="Also write the simulated bars to this CSV file.")
def demo(output: str, data: str | None) -> None:
    """Train the paper's type-3 system on a simulated hot strip mill."""
    check_outputs(output, data or None)

    import numpy as np
    import pyarrow as pa

    from ... import kernels, reference
    from ...datasets import hot_strip_mill
    from ...estimators import zoo
    from ...formats.tables.writing import table_writer
    from ...learning.metrics import rmse
    from ...reporting.holdout import linear_fit

    bars = hot_strip_mill(2 * BARS).round(
        dict.fromkeys([*INPUTS, "model_estimate", "model_pi", "entry_temp"], 2)
    )
    held = np.random.default_rng(0).permutation(2 * BARS) < BARS
    train, test = bars[~held], bars[held]
    model = zoo.make(MODEL, random_state=0)
    fit_time = _seconds(lambda: model.fit(train[INPUTS], train["entry_temp"]))
    predicted, measured = model.predict(test[INPUTS]), test["entry_temp"].to_numpy()

    click.echo(f"{MODEL}: {model.system_.n_rules} rules, trained on {BARS} simulated bars\n")
    click.echo(test.assign(predicted=predicted.round(2)).head(5).to_string(
        columns=["coil", *INPUTS, "entry_temp", "predicted"], index=False
    ))  # fmt: skip
    click.echo(f"\nRMSE of entry_temp on {BARS} other bars, drawn at random (degrees C)")
    for name, estimate in {
        "type-3 system": predicted,
        "linear fit": linear_fit(train[INPUTS], train["entry_temp"]).predict(test[INPUTS]),
        "physical model": test["model_estimate"],
    }.items():
        click.echo(f"  {name:18}{rmse(estimate, measured):10.2f}")

    system, X = model.system_, hot_strip_mill(200_000, random_state=1, return_X_y=True)[0]
    rows = X[:10_000].tolist()
    click.echo(f"\nSpeed on one thread ({kernels.variant} kernels)")
    click.echo(f"  {'training':18}{fit_time * 1e3:10.0f} ms")
    for name, count, job in [
        ("batch", len(X), lambda: system.predict(X, n_threads=1)),
        ("one row at a time", len(rows), lambda: list(map(system.predict_one, rows))),
        ("numpy reference", 200, lambda: reference.predict(system, X[:200])),
    ]:
        click.echo(f"  {name:18}{_seconds(job) / count * 1e6:10.2f} microseconds a row")

    _plot(output, measured, predicted)
    click.echo(f"\nSaved {output}")
    if data:
        with table_writer(data, "csv") as write:
            write(pa.Table.from_pandas(bars, preserve_index=False))
        click.echo(f"Saved {data}")


def _seconds(job: Callable[[], Any]) -> float:
    start = perf_counter()
    job()
    return perf_counter() - start


def _plot(path: str, measured: Any, predicted: Any) -> None:
    from ...reporting import plots

    figure = plots.new_figure(11, 4)
    left, right = figure.subplots(1, 2, width_ratios=[2, 1])
    label = "entry temperature (°C)"
    plots.in_row_order(left, measured, predicted, label)
    left.set_xlabel("held-out bar")
    plots.measured_against_predicted(right, measured, predicted, label)
    figure.suptitle(f"{MODEL} on a simulated hot strip mill")
    plots.save_figure(figure, path)
