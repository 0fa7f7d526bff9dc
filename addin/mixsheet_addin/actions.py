"""What the ribbon's forms do to the open workbook. These run in the window's worker."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mixsheet.app import actions, results
from mixsheet.app.messages import REPLACE, Correction, Outcome, Part, Preview, Progress, Request, Statement
from mixsheet.app.preview import choices_of, preview_of
from mixsheet.errors import Answer, InputError, Question, asking
from mixsheet.functions import stored
from mixsheet.functions.named import NamedFunction
from mixsheet.functions.trained import is_reserved
from mixsheet.models.model import SUPPORT_VECTOR_WARNING, Model, load_model
from mixsheet.scoring.output import Placer, additions
from mixsheet.scoring.results import results_of
from mixsheet.scoring.run import ScoreRun
from mixsheet.scoring.scored import score_table
from mixsheet.sheets.patch import placement
from mixsheet.tables.choices import Choices
from mixsheet.tables.grid import grid_from_rows
from mixsheet.tables.header import find_header
from mixsheet.tables.read import read_grid, read_table
from mixsheet.tables.table import Table, build_table
from mixsheet.xlsx.addresses import Box
from mixsheet.xlsx.limits import MOST_LIVE_ROWS
from mixsheet.xlsx.package import Package
from mixsheet_addin.live import add_to_book
from mixsheet_addin.open_workbook import OpenWorkbook, require_unprotected
from mixsheet_addin.stored_models import library_of, store

# Marks a stored model among the Score form's choices.
_STORED = "stored:"
_VECTORS = "support vectors"
# The last model that was trained, by what it was trained on. An answer about it then costs no new training.
_trained: dict[str, Model] = {}


def catalogue(request: Request, progress: Progress) -> dict[str, dict[str, str]]:
    names = stored.stored_names(library_of(request.place.connect().book).rows)
    models = {f"{_STORED}{name}": f"Stored model: {name}" for name in names}
    return actions.catalogue(request, progress) | {"models": models}


@contextmanager
def _changing(excel: OpenWorkbook, stage: str, progress: Progress) -> Iterator[None]:
    """Hold Excel for a change. Cancel must wait, or it would leave Excel locked and the change half made."""
    progress(stage)
    excel.wait_until_free()
    with progress.uninterrupted(), excel.held(stage):
        yield


def _table(excel: OpenWorkbook, snapshot: Path, statements: Iterable[Statement], box: Box | None) -> Table:
    """Return the table in `box`, or else the one that the sheet holds."""
    choices = choices_of(statements, Choices(excel.sheet.name))
    if box is None:
        return read_table(snapshot, choices)
    grid = read_grid(snapshot, excel.sheet_name)
    columns = range(box.left, min(box.right, max(grid.columns, default=0)) + 1)
    rows = range(box.top, min(box.bottom + 1, grid.height))
    name = grid.name.replace(str(snapshot), excel.book_name)
    cells = grid_from_rows(([grid.value(row, at) for at in columns] for row in rows), name, box[:2])
    # The sheet's other facts, such as which rows are struck through or hidden, hold for the selection too.
    grid = replace(
        grid,
        name=name,
        height=cells.height,
        columns=cells.columns,
        path=None,
        package=None,
        our_columns=frozenset(at for at in grid.our_columns or () if at in columns),
        merges=[merge for merge in grid.merges if box.holds(*merge[:2]) and box.holds(*merge[2:])],
        formulas_without_values=[],
    )
    return build_table(grid, find_header(grid), choices, summaries=True)


def _selected(excel: OpenWorkbook) -> Box | None:
    """Return the selection, unless it is one cell, which stands for the sheet's table."""
    box = excel.selection
    return None if box[:2] == box[2:] else box


def _placer(package: Package, excel: OpenWorkbook, table: Table) -> Placer:
    if table.path and not table.can_be_patched:
        raise InputError(
            f"The specimens of {excel.sheet_name} stand side by side, so no column can be added beside them. "
            "Save the workbook and use mixsheet's window, which writes a copy with a row for each specimen."
        )
    return partial(placement, package, excel.sheet_name, table.header_row, table.rows)


def _preview(
    uses_selection: bool, request: Request, _: int, correction: Correction | None, recalls: bool, __: Progress
) -> Preview:
    excel = request.place.connect()
    box = _selected(excel) if uses_selection else None
    with excel.snapshot() as snapshot:
        return preview_of(
            lambda said: [_table(excel, snapshot, said, box)], request, correction, lambda _: recalls
        )


preview_sheet, preview_selection = partial(_preview, False), partial(_preview, True)


def _stored_choice(request: Request, excel: OpenWorkbook) -> list[Model]:
    """Return the stored model that the form names, if it names one."""
    chosen = request.text("model") or ""
    if not chosen.startswith(_STORED):
        return []
    return [library_of(excel.book).find(chosen.removeprefix(_STORED)).model]


def score(request: Request, progress: Progress) -> Outcome:
    excel = request.place.connect()
    settings, _ = actions.score_settings(request, _stored_choice(request, excel))
    with _changing(excel, "Scoring", progress), excel.snapshot() as snapshot:
        table, package = _table(excel, snapshot, request.statements, None), Package(snapshot)
        live = len(table) <= MOST_LIVE_ROWS
        scored = score_table(table, settings, in_place=live)
        run = ScoreRun([scored], results_of(scored))
        added = additions(
            scored, run.summary, _placer(package, excel, table), live=live, sheet=excel.sheet_name
        )
        add_to_book(excel.book, package, added)
    done = (
        f"{len(table):,} rows now have {'formulas' if live else 'values (too many for formulas)'} "
        f"beside them. The sheet {added.book.sheets[0].name} gives the findings, and what was assumed."
    )
    outcome = results.score_outcome(run)
    return replace(outcome, parts=[Part("", [done]), *outcome.parts])


def train(request: Request, progress: Progress) -> Outcome:
    from mixsheet.reports.write import report_additions

    excel = request.place.connect()
    box = _selected(excel)
    with excel.snapshot() as snapshot:
        table = _table(excel, snapshot, request.statements, box)
    name = _free_model_name(excel, request, table.column(request.values["target"]).heading)
    key = repr((_content(table), request.values, request.statements))
    if key not in _trained:
        _trained.clear()
        _trained[key] = actions.fit(request, [table], progress)[0]
    model = _trained[key]
    outcome = results.models_outcome([model])
    if not (model.beats_mean and _may_store(request, model, excel)):
        return replace(outcome, headline=f"{outcome.headline} Nothing was added to the workbook.")
    with _changing(excel, "Adding the report", progress), excel.snapshot() as snapshot:
        # The user was free to type during the training.
        now, package = _table(excel, snapshot, request.statements, box), Package(snapshot)
        if _content(now) != _content(table):
            raise InputError("The table was changed during the training, so nothing was added. Train again.")
        added = report_additions(model, now, _placer(package, excel, now), sheet=excel.sheet_name)
        add_to_book(excel.book, package, added)
        store(excel.book, name, model)
    first = added.book.sheets[0].name
    done = f"The predictions are beside the table, and the report starts on the sheet {first}."
    return replace(outcome, parts=[Part("", [done, *_usage(name, model)]), *outcome.parts])


def _content(table: Table) -> Any:
    return table.rows.tolist(), [(column.letter, column.heading, column.texts) for column in table.columns]


def store_model(request: Request, progress: Progress) -> Outcome:
    excel, [path] = request.place.connect(), request.paths("files")
    model = load_model(path)
    name = _free_model_name(excel, request, path.stem.removesuffix(".model"))
    if not _may_store(request, model, excel):
        return Outcome("The model was not stored.")
    with _changing(excel, "Storing the model", progress):
        store(excel.book, name, model)
    return Outcome("The model now travels with this workbook.", [Part("", _usage(name, model))])


def add_functions(request: Request, progress: Progress) -> Outcome:
    from mixsheet.templates.functions import definitions
    from mixsheet_addin.insert import add_vectors

    excel = request.place.connect()
    book = excel.book
    if book.app.api.Evaluate("LAMBDA(x,x+1)(1)") != 2:
        raise InputError(
            "This Excel has no LAMBDA, which came with Excel 365 and 2024. Nothing was added. "
            "Insert native formula works in every version."
        )
    models = _stored_choice(request, excel) or list(map(load_model, request.paths("model")))
    if not all(_may_store(request, model, excel) for model in models):
        return Outcome("Nothing was added.")
    named = definitions([model.predictor for model in models], book.sheet_names)
    if named.vectors:
        require_unprotected(book)
    _ask_before_redefining(request, excel, named.functions)
    with _changing(excel, "Adding the functions", progress):
        if named.vectors:
            add_vectors(excel.sheet, named.vectors)
        for function in named.functions:
            book.api.Names.Add(function.name, function.typed)
    rows = [[function.signature, function.help] for function in named.functions if function.help]
    table = [["Function", "What it gives"], *rows]
    return Outcome(f"This workbook now has {len(rows)} functions of its own.", [Part("", table=table)])


def _ask_before_redefining(request: Request, excel: OpenWorkbook, functions: Iterable[NamedFunction]) -> None:
    present = {name.Name.upper(): name.RefersTo for name in excel.book.api.Names}
    taken = [item.name for item in functions if present.get(item.name.upper(), item.typed) != item.typed]
    if taken and (names := ", ".join(taken)) not in request.decided(REPLACE):
        text = f"The workbook has these names already, with other formulas: {names}."
        meaning = "replace them, which changes every cell that uses them"
        raise asking(Question(excel.book_name, text, (Answer(REPLACE, names, meaning),)))


def _usage(name: str, model: Model) -> list[str]:
    quoted = name.replace('"', '""')
    caution = [f"It is only for {model.conditions}. A cell function cannot check that."]
    return [f'In any cell: =MIX_PREDICT("{quoted}", ...)', *(caution if model.conditions else [])]


def _free_model_name(excel: OpenWorkbook, request: Request, default: str) -> str:
    name = next(reversed(request.decided("--name")), None) or request.text("name") or default
    other = Answer("--name", "", "use another name")
    if is_reserved(name):
        text = f'To MIX_STATUS, "{name}" already means something else. What shall the model be called?'
        raise asking(Question(excel.book_name, text, typed=other))
    if stored.find_row(library_of(excel.book).rows, name) is not None and name not in request.decided(
        REPLACE
    ):
        text = f'The workbook already holds a model "{name}".'
        raise asking(Question(excel.book_name, text, (Answer(REPLACE, name, "replace it"),), typed=other))
    return name


def _may_store(request: Request, model: Model, excel: OpenWorkbook) -> bool:
    """Return whether the model may go into the workbook. An SVR needs the user's word."""
    if model.method != "svr" or _VECTORS in request.decided("--send"):
        return True
    if _VECTORS in request.decided("--remove"):
        return False
    answers = (
        Answer("--send", _VECTORS, "put it in this workbook"),
        Answer("--remove", _VECTORS, "leave it out"),
    )
    raise asking(Question(excel.book_name, f"The model is an SVR. {SUPPORT_VECTOR_WARNING}", answers))


@contextmanager
def _as_file(request: Request) -> Iterator[tuple[Request, Path]]:
    """Yield the request with a snapshot as its file, and the path that outputs are named after."""
    excel = request.place.connect()
    # A workbook on OneDrive has a web address, so no path tells that an output is that very file.
    if (output := request.path("output")) and output.stem.casefold() == Path(excel.book_name).stem.casefold():
        raise InputError(
            f"{output.name} is the open workbook's name, and it is never overwritten. Choose another."
        )
    with excel.snapshot() as snapshot:
        yield replace(request, values={**request.values, "files": str(snapshot)}), excel.local_path


def design(request: Request, progress: Progress) -> Outcome:
    sheet = Statement(Answer("--sheet", request.place.sheet_name, ""), "")
    with _as_file(replace(request, statements=(sheet, *request.statements))) as (filed, original):
        return actions.design(filed, progress, original)


def share(request: Request, progress: Progress) -> Outcome:
    with _as_file(request) as (filed, original):
        return actions.share(filed, progress, original)


def check(request: Request, progress: Progress) -> Outcome:
    with _as_file(request) as (filed, original):
        return actions.check(filed, progress, original)


def new_workbook(request: Request, progress: Progress) -> Outcome:
    """Open the workbook in Excel, unsaved. With no headline, the form closes."""
    with tempfile.TemporaryDirectory() as folder:
        made = actions.new_workbook(replace(request, values={**request.values, "output": folder}), progress)
        request.place.connect().open_new(request.values["kind"], made.files[0].read_bytes())
    return Outcome("")
