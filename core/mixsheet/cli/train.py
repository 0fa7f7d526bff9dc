"""The `train` command."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mixsheet.cli import options
from mixsheet.cli.reading import reads_tables
from mixsheet.wording import figure, listed

if TYPE_CHECKING:
    from mixsheet.models.model import Model
    from mixsheet.models.training import Training
    from mixsheet.tables.choices import Choices
    from mixsheet.training.inputs import Selection

_MOST_IMPORTANT, _MOST_SIZES = 4, 9


@reads_tables
def train(
    data: Annotated[
        list[Path], typer.Argument(help="Tables of results, one row for each specimen, or a folder of them.")
    ],
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="The heading of the column to predict. Repeat it for several."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="MODEL.json", help="By default DATA.model.json, beside the data."
        ),
    ] = None,
    workbook: Annotated[
        Path | None,
        typer.Option(metavar="OUT.xlsx", help="Also write the data with predictions and a report."),
    ] = None,
    method: Annotated[
        Literal["auto", "mep", "svr"],
        typer.Option(help="auto tries all, and takes the simplest of the good ones."),
    ] = "auto",
    preset: Annotated[Literal["paper"] | None, typer.Option(help="Use the published settings.")] = None,
    inputs: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="The columns to predict from. By default, all but results."),
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that marks sets of replicates.")
    ] = None,
    max_length: Annotated[
        int | None, typer.Option(metavar="N", help="The most operators, inputs and numbers in the formula.")
    ] = None,
    adapt: Annotated[
        Path | None,
        typer.Option(metavar="MODEL.json", help="Adjust this model to 6 to 15 specimens of a new material."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same model.")] = 0,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For all the searches together.")
    ] = None,
    threads: Annotated[int | None, typer.Option(metavar="N", help="By default, one on each core.")] = None,
    force: options.Force = False,
    *,
    choices: Choices,
) -> None:
    """Fit a model to your own results, and measure its error on results that it has not seen."""
    from mixsheet.jobs.train import paths_for
    from mixsheet.jobs.train import train as job

    first, targets = data[0].resolve() if not data[0].stem else data[0], target or []
    output = output or first.parent / f"{first.stem}.model.json"
    with _progress_bar() as progress:
        models = job(
            data,
            targets,
            output=output,
            workbook=workbook,
            method=method,
            preset=preset,
            inputs=inputs,
            group=group,
            max_length=max_length,
            adapt=adapt,
            announce=_announce,
            seed=seed,
            time_limit=time_limit,
            threads=threads,
            choices=choices,
            force=force,
            progress=progress,
        )
    for model, *paths in zip(models, paths_for(output, targets), paths_for(workbook, targets), strict=True):
        assert model.training is not None
        _show(model, model.training)
        print(f"\nWrote {' and '.join(str(path) for path in paths if path)}.")


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, float], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description:<32}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    shown: set[str] = set()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading the table", total=1)

        def report(stage: str, fraction: float) -> None:
            bar.update(task, description=stage, completed=fraction)
            if not console.is_terminal and stage not in shown:
                shown.add(stage)
                typer.echo(f"{stage}...", err=True)

        yield report


def _announce(source: str, selection: Selection) -> None:
    from mixsheet.models.training import by_reason

    samples = selection.samples
    print(f"{source}: {len(samples):,} rows, to predict {samples.target.name}")
    print(f"Inputs: {'; '.join(item.name for item in samples.variables)}")
    for reason, headings in by_reason(selection.left_out).items():
        print(f"Left out ({reason}): {headings}")
    print(selection.grouping, end="\n\n", flush=True)


def _show(model: Model, training: Training) -> None:
    from mixsheet.training.findings import formula_line

    print(training.verdict, *formula_line(model), sep="\n")
    print(f"\nErrors of {training.samples.target.name} on unseen results ({model.validation.scheme}):")
    print(f"  {'Method':<35}{'RMSE':>11}{'MAE':>11}{'R²':>8}{'Size':>8}")
    for item in training.comparison:
        figures = f"{figure(item.rmse):>11}{figure(item.mae):>11}{item.r_squared:>8.3f}{item.size or '':>8}"
        label = item.label + (" (to compare)" if item.size is None else "")
        print(f"  {label:<35}{figures}{'  chosen' if item.chosen else ''}".rstrip())
    if (scatter := model.validation.as_fitted.replicate_scatter) is not None:
        print(f"  {'scatter between replicates':<35}{figure(scatter):>11}")
    length = next((item.size for item in training.front if item.chosen), 0)
    shorter = [(i.size, i.held_out_rmse) for i in training.front if i.held_out_rmse and 1 < i.size < length]
    better = [item for at, item in enumerate(shorter) if all(item[1] < other[1] for other in shorter[:at])]
    if better := better[:: len(better) // _MOST_SIZES + 1]:
        print("\nShorter formulas (to search for one, use --max-length):")
        print("  Size" + "".join(f"{size:>9}" for size, _ in better))
        print("  RMSE" + "".join(f"{figure(error):>9}" for _, error in better))
    weighty = [item for item in training.importance[:_MOST_IMPORTANT] if item.rise > 0]
    if weighty and len(training.importance) > 1:
        print("\nThe inputs that matter most, and how much the RMSE rises without them:")
        print(*(f"  {figure(item.rise):>9}  {listed(item.inputs, ', ', 4)}" for item in weighty), sep="\n")
    print()
    for note in training.notes:
        print(f"- {note}")
