"""Train a model on a table of results."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack, overload

from mixsheet.errors import InputError, OpenQuestions, asking
from mixsheet.files import PathLike, check_output
from mixsheet.logs.log import Log
from mixsheet.models.model import Model, load_model
from mixsheet.scoring.paths import find_logs
from mixsheet.tables.choices import Choices, combined
from mixsheet.tables.options import Reading
from mixsheet.tables.table import Table
from mixsheet.training import checks
from mixsheet.training.fitting import adapt_model, fit_model
from mixsheet.training.inputs import Selection
from mixsheet.training.methods import FitOptions, Progress
from mixsheet.training.slips import slip_questions
from mixsheet.training.sources import Data, read_data
from mixsheet.training.specimens import select_specimens
from mixsheet.training.target import Target, find_target, read_for_target

Source = PathLike | Table | Any
# The rows and inputs of one target, and what makes its model.
_Plan = tuple[Selection, Callable[[FitOptions], Model]]


@overload
def train(data: Source, target: str | None = None, **options: Any) -> Model: ...
@overload
def train(data: Source, target: list[str], **options: Any) -> list[Model]: ...
def train(  # type: ignore[misc]
    data: Source,
    target: str | list[str] | None = None,
    *,
    output: PathLike | None = None,
    workbook: PathLike | None = None,
    method: str = "auto",
    preset: str | None = None,
    inputs: str | Sequence[str] | None = None,
    group: str | None = None,
    max_length: int | None = None,
    adapt: PathLike | Model | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    threads: int | None = None,
    choices: Choices | None = None,
    force: bool = False,
    progress: Progress | None = None,
    announce: Callable[[str, Selection], None] | None = None,
    **reading: Unpack[Reading],
) -> Model | list[Model]:
    """Fit a model of a column, and measure its error on rows that it has not seen.

    Args:
        data: A file, a folder, a list of these, or a pandas DataFrame.
        target: The heading of the column to predict, or a list of several. With `adapt`, the model's own.
        output: Where to write the model file, if anywhere. With several targets, each adds its name to it.
        workbook: The same for the data with live predictions and the report.
        method: "mep", "svr", or "auto" for the simplest good one of these and a regression.
        preset: "paper" for the published settings; without a method, those of MEP.
        inputs: Headings, as a list or separated by commas. By default, all that is known before the test.
        group: The heading of a column whose equal values mark replicates. By default their recipe does.
        max_length: The most operators, inputs and numbers that the formula may have.
        adapt: A model, or its file, to move to the material in `data` in place of fitting a new one.
        time_limit: Seconds for all the searches of one target together.
        choices: How to read the file. The keywords of `Reading` add to it, as they do for `score`.
        force: Whether existing outputs may be replaced.
        progress: Called with the stage's name and the fraction of the whole that is done.
        announce: Called before any search with the data's name, and the rows and inputs of each target.

    Returns:
        The model, or one for each of a list of targets. Its `training` holds the comparison of methods, the
        verdict and the notes.
    """
    checks.check_options(method, preset, seed, time_limit, threads)
    checks.check_length(max_length, method)
    base = adapt if adapt is None or isinstance(adapt, Model) else load_model(adapt)
    if base and (method != "auto" or preset or inputs or group or max_length):
        raise InputError(
            "--adapt keeps the model's method and inputs. Leave out --method, --preset, --inputs, --group "
            "and --max-length."
        )
    names = _target_names(target, base)
    outputs, workbooks = (paths_for(path, names) for path in (output, workbook))
    sources = _sources(data, but=list(filter(None, workbooks)))
    for file, book in zip(outputs, workbooks, strict=True):
        checks.check_outputs([s.path if isinstance(s, Table) else s for s in sources], file, book, force)
        if file and isinstance(adapt, str | os.PathLike):
            check_output(file, inputs=[Path(adapt)], force=force)
    named = [item.name for item in base.inputs] if base else _listed(inputs, group)
    read = read_data(sources, names, named, combined(choices, reading))
    method = "mep" if preset and method == "auto" else method
    plans = _adapting(read, names[0], base) if base else _fitting(read, names, inputs, group, method)
    table, options = read.table, FitOptions(preset, int(seed), time_limit, threads, max_length=max_length)
    if announce:
        for selection, _ in plans:
            announce(table.path.name if table.path else table.name, selection)
    models = []
    for place, ((_, fit), file, book) in enumerate(zip(plans, outputs, workbooks, strict=True)):
        report = partial(_share_of_progress, progress, place, len(plans))
        models.append(fit(replace(options, progress=report)))
        _write(models[-1], table, file, book, force, report)
    return models if isinstance(target, list | tuple) else models[0]


def paths_for(path: PathLike | None, targets: Sequence[str]) -> list[Path | None]:
    """Return each target's output. With several targets, each adds its name to the file's.

    >>> [path.name for path in paths_for("log.model.json", ["stability", "Flow (mm)"])]
    ['log.stability.model.json', 'log.flow-mm.model.json']
    """
    if path is None or len(targets) < 2:
        return [None if path is None else Path(path)] * max(len(targets), 1)
    names = ["-".join(re.findall(r"[^\W_]+", target.lower())) for target in targets]
    if len(set(names) - {""}) < len(names):
        names = [str(number) for number in range(1, len(names) + 1)]
    whole = Path(path).name
    stem = whole.removesuffix(Path(path).suffix).removesuffix(".model").removesuffix(".report")
    return [Path(path).with_name(f"{stem}.{name}{whole.removeprefix(stem)}") for name in names]


def _target_names(target: str | Sequence[str] | None, base: Model | None) -> list[str]:
    names = [
        str(name) for name in (target if isinstance(target, list | tuple) else [target]) if name is not None
    ]
    if base and len(names) > 1:
        raise InputError(
            "--adapt changes one model, which predicts one column. Give --target once, or leave it out."
        )
    if names:
        return names
    if base is None:
        raise InputError("Name the column to predict with --target.")
    return [base.quantity or base.target]


def _sources(data: Source, but: Sequence[Path]) -> list[Any]:
    """Return each table that was given, with the files of a folder in its place."""
    given: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    if not given:
        raise InputError("Give a file of results to train on.")
    if all(isinstance(source, str | os.PathLike) for source in given):
        return find_logs([Path(source) for source in given], but)
    return given


def _listed(inputs: str | Sequence[str] | None, group: str | None) -> list[str]:
    names = inputs.split(",") if isinstance(inputs, str) else inputs or ()
    return [str(name).strip() for name in (*names, group) if name]


def _fitting(
    data: Data, names: Sequence[str], inputs: str | Sequence[str] | None, group: str | None, method: str
) -> list[_Plan]:
    """Return each target's plan, or raise the questions of all of them."""
    if data.headings and inputs is not None:
        inputs = [data.heading(name) for name in _listed(inputs, None)]
    targets, questions, plans = list[tuple[Log, Target]](), OpenQuestions(), list[_Plan]()
    for name in map(data.heading, names):
        with questions.gathering():
            log = read_for_target(data.table, name, data.choices)
            targets.append((log, find_target(log, name)))
    columns = [target.column for _, target in targets]
    if len(set(columns)) < len(columns):
        raise InputError(f"--target names one column twice ({', '.join(names)}). Give each once.")
    for log, target in targets:
        with questions.gathering():
            selection = checks.checked_selection(log, target, inputs, group and data.heading(group), columns)
            selection = _settled(selection, data)
            plans.append((selection, partial(fit_model, log, selection, method)))
    questions.ask()
    return plans


def _adapting(data: Data, name: str, base: Model) -> list[_Plan]:
    log = read_for_target(data.table, data.heading(name), data.choices, [item.name for item in base.inputs])
    selection, held = select_specimens(log, find_target(log, data.heading(name)), base)
    selection = _settled(selection, data)
    return [(selection, lambda _: adapt_model(log, selection, base, held))]


def _settled(selection: Selection, data: Data) -> Selection:
    """Return the selection with the notes on pooling, unless some of its results look mistyped."""
    if questions := list(slip_questions(data, selection.samples)):
        raise asking(*questions)
    return replace(selection, notes=(*data.notes, *selection.notes))


def _share_of_progress(
    progress: Progress | None, place: int, count: int, stage: str, fraction: float
) -> None:
    if progress:
        progress(stage, (place + fraction) / count)


def _write(
    model: Model, table: Table, file: Path | None, book: Path | None, force: bool, progress: Progress
) -> None:
    if file is not None:
        model.save(file, force=force)
    if book is not None:
        from mixsheet.reports.write import write_report

        progress("Writing the report", 1.0)
        write_report(model, table, book)
