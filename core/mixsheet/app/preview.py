"""Reading a file for the screen of columns: what each was read as, and the user's corrections."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

from mixsheet.app import memory
from mixsheet.app.messages import (
    Addition,
    ColumnView,
    Correction,
    Preview,
    Progress,
    Refusal,
    Request,
    Statement,
    amended,
)
from mixsheet.errors import Answer, InputError
from mixsheet.logs.candidates import BY_AGGREGATE, PB, find_candidates
from mixsheet.logs.field import Field
from mixsheet.logs.log import recognise
from mixsheet.logs.roles import INPUT
from mixsheet.marshall.quantities import QUANTITIES, Quantity
from mixsheet.scoring.paths import find_logs
from mixsheet.scoring.returned import read_returned
from mixsheet.tables.choices import Choices
from mixsheet.tables.column import Column
from mixsheet.tables.read import read_tables
from mixsheet.tables.sources import SourceWorkbook, is_workbook
from mixsheet.tables.table import Table
from mixsheet.wording import capitalised, listed, name_key
from mixsheet.xlsx.package import load_bytes

_ROWS_SHOWN = 4
# What is often the same in every row, and so left out of a file.
_CONSTANTS = (
    "Gsb",
    "Gmm",
    "Gse",
    "Gb",
    "Pb",
    "ring_factor",
    "diameter",
    "NMAS",
    "design_voids",
    "blows",
    "set_size",
)
_STATED = (
    Addition(
        Answer("--stability", "", "Loads"),
        {"raw": "as read on the machine", "corrected": "already corrected"},
    ),
    Addition(Answer("--decimal", "", "Decimal mark"), {".": "point, as in 2.5", ",": "comma, as in 2,5"}),
    Addition(Answer("--dates", "", "Dates"), {"dmy": "day, month, year", "mdy": "month, day, year"}),
)


def choices_of(statements: Iterable[Statement], start: Choices | None = None) -> Choices:
    """Return the reading options that the statements give."""
    return reduce(Choices.answered, (statement.answer for statement in statements), start or Choices())


def preview(
    request: Request, file: int, correction: Correction | None, recalls: bool, _: Progress
) -> Preview:
    """Show one of the request's files. If it `recalls`, what was said of the same headings is added."""
    files = _files(request)

    def read(path: Path, statements: Iterable[Statement]) -> list[Table]:
        return read_tables(path, choices_of(statements))

    def fits_all(signature: str) -> bool:
        """What is remembered is applied to every file, so each must have these headings."""
        rest = (other for other in files if other != files[file])
        try:
            return recalls and all(
                _signature(read(other, _on_sheets(request))) == signature for other in rest
            )
        except InputError:
            return False

    shown = preview_of(partial(read, files[file]), request, correction, fits_all)
    return replace(shown, files=files, sheets=_sheets(files))


def preview_logs(
    request: Request, file: int, correction: Correction | None, recalls: bool, progress: Progress
) -> Preview:
    """Do as `preview`, but show a QC workbook as Score reads it: as the specimens that count."""
    files = _files(request)
    if not (returned := read_returned(files[file], choices_of(request.statements))):
        return preview(request, file, correction, recalls, progress)
    return replace(preview_of(lambda _: [returned.table], request, correction, lambda _: False), files=files)


def _files(request: Request) -> list[Path]:
    others = [path for name in ("mixes", "spec", "output") for path in request.paths(name)]
    return find_logs(request.paths("files"), others)


def preview_of(
    read: Callable[[Iterable[Statement]], list[Table]],
    request: Request,
    correction: Correction | None,
    recalls: Callable[[str], bool],
) -> Preview:
    """Show the first table that `read` gives. `recalls` says whether to use what a signature has stored."""
    # The headings as they are read with nothing said, since an answer may change them.
    tables, statements = read(_on_sheets(request)), request.statements
    signature = _signature(tables)
    earlier = memory.recall(signature)
    offers = [statement for statement in earlier if memory.may_be_of_another_mix(statement)]
    if (known := [statement for statement in earlier if statement not in offers]) and recalls(signature):
        statements = amended(known, *statements)
    # What the form says, such as the course, outranks an earlier answer.
    filled = {("--set", name) for name, value in request.values.items() if value}
    statements = tuple(statement for statement in statements if statement.subject not in filled)
    if list(statements) != _on_sheets(request):
        # The screen must still be shown, or a wrong answer could never be forgotten.
        with suppress(InputError):
            tables = read(statements)
    if correction:
        statements = _corrected(tables[0], statements, correction)
    settled = filled | {statement.subject for statement in statements}
    offers = [offer for offer in offers if offer.subject not in settled]
    shown = replace(_described(tables, signature, statements), offers=offers)
    # A model that is adapted knows its own target.
    return replace(shown, suggested={**shown.suggested, "target": []}) if request.text("adapt") else shown


def _on_sheets(request: Request) -> list[Statement]:
    return [statement for statement in request.statements if statement.answer.option == "--sheet"]


def _sheets(files: Sequence[Path]) -> list[str]:
    if len(files) > 1 or not is_workbook(files[0], data := load_bytes(files[0])):
        return []
    book = SourceWorkbook(files[0], data)
    return [sheet for sheet in book.sheets if sheet not in book.ours]


def _signature(tables: Iterable[Table]) -> str:
    """Return what two files share if they have the same headings in the same columns."""
    layouts = {tuple((column.letter, column.heading) for column in table.columns) for table in tables}
    return hashlib.sha256(json.dumps(sorted(layouts)).encode()).hexdigest()[:24]


def _described(tables: Sequence[Table], signature: str, statements: tuple[Statement, ...]) -> Preview:
    table = tables[0]
    keys, fields, problem = {}, {}, None
    try:
        choices = choices_of(statements)
        keys = _keys(table, choices)
        # The job knows which other names are right: those of its models' inputs.
        named = [*choices.columns, *choices.units, *choices.constants]
        fields = recognise(table, choices, needed=(), other_keys=named).fields
    except InputError as error:
        problem = Refusal(str(error), error.questions)
    columns = [_view(table, column, keys.get(column, ""), fields) for column in table.columns]
    labels = {key: _label(quantity) for key, quantity in QUANTITIES.items()}
    constants = (Addition(Answer("--set", f"{key}=", labels[key]), {}) for key in _CONSTANTS)
    unknown = (view for view in columns if not view.quantity and "=" not in view.name)
    roles = {f"{view.name}={INPUT}": f"{view.letter}: {INPUT} ({view.heading})" for view in unknown}
    stability = (view.name for view in columns if view.quantity in ("stability", "stability_uncorrected"))
    name = table.name.replace(str(table.path), table.path.name) if table.path else table.name
    others = listed([f'"{other.sheet}"' for other in tables[1:]], ", ")
    return Preview(
        f"{name}: {len(table):,} rows" + (f". Also read: {others}" if others else ""),
        signature,
        statements,
        [int(row) + 1 for row in table.rows[:_ROWS_SHOWN]],
        columns,
        {"": "(other)", **labels},
        [*constants, *_STATED, *([Addition(Answer("--role", "", "Role"), roles)] if roles else [])],
        sheet="" if others else table.sheet or "",
        captions=[
            f"{field.quantity.name} {listed(field.column.samples, ', ')}"
            for field in fields.values()
            if field.column and field.column in table.captions
        ],
        problem=problem,
        suggested={"target": list(stability)[:1], "inputs": [], "group": ""},
    )


def _label(quantity: Quantity) -> str:
    """Return the symbol, where the trade has one, and then the words."""
    has_symbol = quantity.key.isalnum() and not quantity.key.islower()
    return f"{quantity.key}: {quantity.label}" if has_symbol else capitalised(quantity.label)


def _keys(table: Table, choices: Choices) -> dict[Column, str]:
    found = find_candidates(table, choices, [])
    return {column: key for key, columns in found.items() for column in columns}


def _name(table: Table, column: Column) -> str:
    """Return the heading if that is enough. In another file of the run, a letter could be another column."""
    same = [other for other in table.columns if name_key(other.heading) == name_key(column.heading)]
    return column.heading if same == [column] and name_key(column.heading) != "none" else column.letter


def _view(table: Table, column: Column, key: str, fields: dict[str, Field]) -> ColumnView:
    field = fields[key] if key in fields and fields[key].column is column else None
    cells = [table.grid.value(row, column.index) for row in table.rows[:_ROWS_SHOWN].tolist()]
    return ColumnView(
        column.letter,
        column.heading,
        _name(table, column),
        [f"{cell:.6g}" if isinstance(cell, float) else str(cell or "") for cell in cells],
        column.kind == "number",
        key,
        field.unit if field else "",
        QUANTITIES[key].units if key in QUANTITIES else (),
        # The binder's basis is assumed too, but that is no unit.
        bool(field and field.assumed and field.unit != "%"),
    )


def _corrected(
    table: Table, statements: tuple[Statement, ...], correction: Correction
) -> tuple[Statement, ...]:
    column = next(column for column in table.columns if column.letter == correction.letter)
    present = _keys(table, choices_of(statements)).get(column, "")

    def says(option: str, value: str, text: str) -> Statement:
        return Statement(Answer(option, value, ""), f"Column {column} {text}")

    if correction.unit:
        return amended(statements, says("--unit", f"{present}={correction.unit}", f"is in {correction.unit}"))
    key, name = correction.quantity or "", _name(table, column)
    if key == present:
        return statements
    # A unit that was chosen for one column must not pass to another.
    outdated = {("--unit", present), ("--unit", key)}
    kept = tuple(
        statement
        for statement in statements
        if statement.subject not in outdated
        and not (
            statement.subject[0] == "--column"
            and statement.answer.value.partition("=")[2] in (name, column.letter)
        )
    )
    by_itself = _keys(table, choices_of(kept))
    usual, added = by_itself.get(column, ""), []
    if key:
        added.append(says("--column", f"{key}={name}", f"holds {QUANTITIES[key].label}"))
    if (key, usual) == (PB, BY_AGGREGATE):
        added.append(says("--unit", f"{PB}=mix", "is by mass of mix, whatever its heading says"))
    if usual and not key:
        rivals = [other for other, held in by_itself.items() if held == usual and other is not column]
        instead = _name(table, rivals[0]) if len(rivals) == 1 else "none"
        added.append(says("--column", f"{usual}={instead}", f"is not {QUANTITIES[usual].label}"))
    return amended(kept, *added)
