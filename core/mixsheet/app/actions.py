"""Each task's call of its job. These run in the worker, and load a job only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from mixsheet.app import results
from mixsheet.app.forms import TEMPLATES, Field
from mixsheet.app.messages import Outcome, Part, Progress, Request
from mixsheet.app.outputs import clear_way, clear_way_for, documents, output_of
from mixsheet.app.preview import choices_of
from mixsheet.errors import InputError
from mixsheet.marshall.gradation import bands
from mixsheet.marshall.specifications import presets
from mixsheet.scoring import paths

if TYPE_CHECKING:
    from mixsheet.models.model import Model
    from mixsheet.tables.table import Table

Number = TypeVar("Number", int, float)

# The start of a field's name, which goes on with an input's name in hexadecimal: Tk refuses some signs.
_CELL = "cell"
_NEXT_STEPS = {
    "design": "Type the materials and the specimens' results into the coloured cells.",
    "qc": "Fill in the contract, the job mixes and the limits. Keep a copy, and send the workbook to the "
    "contractor. When it comes back, choose Check, and give your copy as the earlier copy.",
    "functions": "Copy a function's cell into your own workbook. This needs Excel 365 or 2024.",
    "limits": "Change the limits to those of your contract, and save the workbook. Then press Browse beside "
    "“Specification”, and choose it.",
}


def catalogue(request: Request, progress: Progress) -> dict[str, dict[str, str]]:
    """Return the labels of each `Field.listed`."""
    return {
        "specifications": {name: specification.title for name, specification in presets().items()},
        "bands": {name: band.title for name, band in bands().items()},
    }


def _number(request: Request, name: str, label: str, kind: Callable[[str], Number]) -> Number | None:
    text = request.text(name)
    try:
        return kind(text.replace(",", ".")) if text else None
    except ValueError:
        wanted = "a whole number, in digits only" if kind is int else "a number"
        raise InputError(f'“{label}” must be {wanted}, and "{text}" is not.') from None


def _inputs(request: Request) -> list[Path]:
    """Return every file that the form names, so that none is taken for an output."""
    names = "files spec model models mixes gradations history earlier against adapt".split()  # noqa: SIM905
    return [path for name in names for path in request.paths(name)]


def _training_data(request: Request) -> list[str]:
    return ["training-data"] if request.values.get("keep") else []


def score_settings(request: Request, models: Sequence[Any] | None = None) -> Any:
    """Return what `prepare` makes of the Score form, with `models` in the place of its own choice."""
    from mixsheet.jobs.score import prepare

    return prepare(
        models or [request.text("model") or "auto"],
        choices_of(request.statements),
        request.text("course"),
        request.text("spec"),
        request.text("mixes"),
        bool(request.values.get("extrapolate")),
    )


def score(request: Request, progress: Progress) -> Outcome:
    from mixsheet.jobs.score import Writing, score_files

    progress("Scoring")
    settings, read = score_settings(request)
    sources = request.paths("files")
    logs = paths.find_logs(sources, [*read, *request.paths("output")])
    is_one = logs == sources[:1]
    output = output_of(
        request, paths.default_output(logs[0]) if is_one else logs[0].with_name(paths.POOLED_NAME)
    )
    # The copies of several logs go beside each log, unless the user says where the summary goes.
    named = output if is_one or request.text("output") else None
    files = [output] if is_one else [output, *paths.batch_outputs(logs, named)]
    clear_way(request, files, [*logs, *read], named=output if is_one else None)
    writing = Writing(False if request.values.get("values") else None, force=True, protected=read)
    runs = []
    for run in score_files(sources, named, settings, writing):
        runs.append(run)
        progress("Scoring", len(runs) / len(files))
    outcome = results.score_outcome(runs[-1])
    parts = [*outcome.parts, Part("Files", [text for run in runs for text in run.messages])]
    return replace(outcome, parts=parts, files=[file for file in files if file.exists()])


def design(request: Request, progress: Progress, original: Path | None = None) -> Outcome:
    """Write the design. `original` is the workbook's own place, if the request names a snapshot of it."""
    from mixsheet.jobs.design import DesignOptions, run

    progress("Fitting the curves")
    raw = request.path("files")
    original = original or raw or request.path("gradations") or next(iter(request.paths("history")), None)
    if original is None:
        raise InputError("Please choose specimens, stockpiles or earlier designs.")
    output = output_of(request, original.with_name(f"{original.stem}.design.xlsx"))
    clear_way_for(request, output, [original, *_inputs(request)])
    options = DesignOptions(
        spec=request.text("spec"),
        rule=request.values["rule"],
        fit=request.values["fit"],
        gradations=request.text("gradations"),
        band=request.text("band"),
        course=request.text("course"),
        models=request.paths("models"),
        keep=_training_data(request),
        history=request.paths("history"),
        force=True,
    )
    return results.design_outcome(*run(raw, output, options, choices_of(request.statements)), output)


def fit(request: Request, data: Sequence[Path | Table], progress: Progress, **outputs: Any) -> list[Model]:
    """Train as the form says, a model for each target."""
    from mixsheet.jobs.train import train as job

    progress("Reading the table")
    return job(
        data,
        request.texts("target"),
        method=request.values["method"],
        inputs=request.texts("inputs") or None,
        group=request.text("group"),
        max_length=_number(request, "max_length", "Longest formula", int),
        adapt=request.text("adapt"),
        time_limit=_number(request, "time_limit", "Time limit", float),
        choices=choices_of(request.statements),
        progress=progress,
        **outputs,
    )


def train(request: Request, progress: Progress) -> Outcome:
    from mixsheet.jobs.train import paths_for

    data, targets = request.paths("files"), request.texts("target")
    report = output_of(request, data[0].with_name(f"{data[0].stem}.report.xlsx"))
    file = report.with_name(f"{report.stem.removesuffix('.report')}.model.json")
    files = [path for whole in (report, file) for path in paths_for(whole, targets) if path]
    clear_way(request, files, _inputs(request), named=report)
    models = fit(request, data, progress, output=file, workbook=report, force=True)
    fills = {"formula": {"files": str(paths_for(file, targets)[0])}}
    return replace(results.models_outcome(models), files=files, fills=fills)


def formula_fields(request: Request, progress: Progress) -> tuple[Field, ...]:
    """Return a field for the cell of each of the model's inputs, and one for the result's."""
    from mixsheet.models.model import load_model
    from mixsheet.sheets.calculator import labelled

    model, fields = load_model(request.paths("files")[0]), []
    for item in (*model.inputs, *model.fixed):
        is_needed = item.name in model.predictor.value.variables
        use = "Needed" if is_needed else "Not needed, but checked if you give its cell"
        name, label = _CELL + item.name.encode().hex(), labelled(item.name, item.unit)
        fields.append(Field(name, label, "text", hint=f"{use}. The model is for: {item.domain_text}."))
    hint = "A free cell, such as H14, with free cells to its right."
    return (*fields, Field("result", "Put the prediction in", "text", hint=hint, required=True))


def formula(request: Request, progress: Progress) -> Outcome:
    from mixsheet.jobs.formula import RESULT, write_formulas
    from mixsheet.models.model import load_model

    [path] = request.paths("files")
    model = load_model(path)
    output = output_of(request, path.with_name(f"{path.stem.removesuffix('.model')}.formula.xlsx"))
    clear_way_for(request, output, [path])
    typed = {
        item.name: request.text(_CELL + item.name.encode().hex()) for item in (*model.inputs, *model.fixed)
    }
    cells = {name: cell for name, cell in typed.items() if cell} | {RESULT: request.values["result"]}
    written = write_formulas(model, cells, output, force=True)
    return Outcome(written.text, [Part("", written.notes)], [output])


def new_workbook(request: Request, progress: Progress) -> Outcome:
    progress("Making the workbook")
    kind = request.values["kind"]
    output = output_of(request, documents() / f"{kind}.xlsx")
    clear_way_for(request, output, _inputs(request))
    (_write_limits if kind == "limits" else _write_template)(request, output)
    advice = _NEXT_STEPS.get(kind, "Type your values into the coloured cells.")
    return Outcome(f"The workbook is ready: {TEMPLATES[kind].lower()}.", [Part("", [advice])], [output])


def _write_limits(request: Request, output: Path) -> None:
    from mixsheet.jobs.specs import write_specification

    if not (name := request.text("spec")):
        raise InputError("Please choose the specification that is nearest to yours. Its limits are copied.")
    write_specification(name, output, force=True)


def _write_template(request: Request, output: Path) -> None:
    from mixsheet.jobs.template import template

    template(
        request.values["kind"],
        output,
        spec=request.text("spec"),
        models=request.paths("models"),
        keep=_training_data(request),
        rows=_number(request, "rows", "Rows for specimens", int),
        history=request.paths("history"),
        earlier=request.text("earlier"),
        choices=choices_of(request.statements),
        force=True,
    )


def share(request: Request, progress: Progress, original: Path | None = None) -> Outcome:
    """Write the copy to send. `original` is as for `design`."""
    from mixsheet.jobs.share import share as job

    progress("Looking for what is hidden")
    [source] = request.paths("files")
    original, keep, remove = original or source, request.decided("--keep"), request.decided("--remove")
    suffix = ".xlsm" if source.suffix.lower() == ".xlsm" and "macros" not in remove else ".xlsx"
    output = output_of(request, original.with_name(f"{original.stem}.shared{suffix}"))
    clear_way_for(request, output, [source, original])
    shared = job(source, output, keep, remove, force=True, model_folder=original.absolute().parent)
    return Outcome("The copy is ready to send.", [Part("", str(shared).splitlines())], [output])


def check(request: Request, progress: Progress, original: Path | None = None) -> Outcome:
    """Check a returned workbook. `original` is as for `design`."""
    from mixsheet.jobs.check import check as job

    progress("Checking")
    [returned] = request.paths("files")
    original, output = original or returned, None
    if request.text("output"):
        output = output_of(request, original.with_name(f"{original.stem}.check.xlsx"))
        clear_way_for(request, output, [original, *_inputs(request)])
    report = job(returned, request.path("against"), output, force=True)
    return results.check_outcome(report, returned.name, [output] if output else [])
