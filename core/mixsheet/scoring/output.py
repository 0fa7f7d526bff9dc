"""Scored logs as additions to their workbook, or as a new file."""

import re
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

from mixsheet.expressions.tree import vectors
from mixsheet.files import atomic_write
from mixsheet.logs.row_doubts import DOUBT_HEADING
from mixsheet.logs.workings import Output, Workings
from mixsheet.scoring.cells import added_columns, laid_out, needs_vector_sheet
from mixsheet.scoring.scored import Scored
from mixsheet.sheets import fresh, patch
from mixsheet.sheets.additions import MAX_SHEET_NAME, Additions, Placement, free_sheet_names
from mixsheet.sheets.layout import Book, Sheet
from mixsheet.sheets.summary import Summary
from mixsheet.sheets.summary_sheet import summary_sheet
from mixsheet.sheets.vectors import VECTOR_SHEET, add_vector_sheet
from mixsheet.tables.column import Column
from mixsheet.tables.table import Table
from mixsheet.xlsx.addresses import Box, column_letters, quote_sheet

SUMMARY = "Summary"
PATCHED = (".xlsx", ".xlsm")
_LOG_SHEET = "Log"
_ROW_NUMBERS = re.compile(r"\$\d+:(\$[A-Z]+)\$\d+$")

# From the headings and the wanted sheet names to where they will go.
Placer = Callable[[Sequence[str], Sequence[str]], Placement]


class Describe(Protocol):
    def __call__(self, place: Placer, /, *, sheet: str, copied: bool) -> Additions: ...


class Destination(NamedTuple):
    """The sheet that gets one log's columns. `copied` says that it is written anew, without our old ones."""

    place: Placer
    sheet: str
    copied: bool


def is_patched(tables: Sequence[Table], output: Path) -> bool:
    """Whether the output is the user's own workbook with additions, as opposed to a new file."""
    return all(table.can_be_patched for table in tables) and output.suffix.lower() in PATCHED


@dataclass(frozen=True)
class Placed:
    """Where the added columns and sheets go.

    Attributes:
        names: The actual name of each wanted sheet.
        each_ranges: For each log, its cells under each added heading.
        vectors: The range of each vector that the columns read, on `vector_sheets`.
        watches: The label and the formula of each cell that the columns need on a sheet of ours.
    """

    names: Mapping[str, str]
    each_ranges: Sequence[Mapping[str, str]]
    vectors: Mapping[str, str]
    vector_sheets: Sequence[Sheet]
    watches: Mapping[str, tuple[str, str]]

    @property
    def ranges(self) -> Mapping[str, str]:
        return self.each_ranges[0]


Front = Callable[[Placed], tuple[Book, Mapping[str, str]]]


def additions(
    scored: Scored, summary: Summary, place: Placer, *, live: bool, sheet: str, copied: bool = False
) -> Additions:
    """Return the added columns and sheets of one log."""
    return _with_summary([scored], summary, [Destination(place, sheet, copied)], live=live)


def _with_summary(
    logs: Sequence[Scored], summary: Summary, where: Sequence[Destination], live: bool
) -> Additions:
    def front(placed: Placed) -> tuple[Book, Mapping[str, str]]:
        counted: dict[str, list[str]] = {}
        for heading, cells in (item for ranges in placed.each_ranges for item in ranges.items() if live):
            # Whole columns, so that the counts take in rows that are filled down later.
            counted.setdefault(heading, []).append(_ROW_NUMBERS.sub(r":\1", cells))
        first, fixed = summary_sheet(summary, placed.names[SUMMARY], counted, placed.watches)
        return Book([first]), fixed

    return _additions([scored.workings for scored in logs], where, [SUMMARY], front, live)


def additions_with(
    workings: Workings,
    wanted: Sequence[str],
    front: Front,
    place: Placer,
    *,
    live: bool,
    sheet: str,
    copied: bool,
    model_name: str = "",
) -> Additions:
    """The workings as columns. `front` makes the `wanted` sheets, and gives the cell of each constant."""
    return _additions([workings], [Destination(place, sheet, copied)], wanted, front, live, model_name)


def _additions(
    logs: Sequence[Workings],
    where: Sequence[Destination],
    wanted: Sequence[str],
    front: Front,
    live: bool,
    model_name: str = "",
) -> Additions:
    outputs = [laid_out(workings, live) for workings in logs]
    with_vectors = {_vectors(o): o for own in outputs for o in own if live and needs_vector_sheet(o)}
    vector_sheets = [f"{VECTOR_SHEET} {number + 1}".removesuffix(" 1") for number in range(len(with_vectors))]
    placements = [
        to.place([output.heading for output in own], [*wanted, *vector_sheets])
        for to, own in zip(where, outputs, strict=True)
    ]
    names, back = placements[0].sheet_names, Book()
    vector_ranges = {
        key: add_vector_sheet(back, names[name], output.expression, model_name or output.heading)
        for (key, output), name in zip(with_vectors.items(), vector_sheets, strict=True)
        if output.expression
    }
    each_places, each_ranges, watches = [], [], {}
    for workings, to, own, placement in zip(logs, where, outputs, placements, strict=True):
        table, places = workings.table, dict(zip((o.name for o in own), placement.columns, strict=True))
        top, bottom = table.rows[0], table.rows[-1]
        each_ranges.append(
            {o.heading: Box(top, places[o.name], bottom, places[o.name]).absolute(to.sheet) for o in own}
        )
        letters = {name: column_letters(place) for name, place in places.items()}
        for key, watch in workings.watches.items():
            watches[key] = f"{watch.label}, {to.sheet}", watch.formula(quote_sheet(to.sheet), letters)
        sources = workings.sources.items()
        each_places.append(
            places | {name: table.place_in_copy(c) if to.copied else c.index for name, c in sources}
        )
    book, fixed = front(Placed(names, each_ranges, ChainMap(*vector_ranges.values()), back.sheets, watches))
    added = []
    for workings, to, own, places in zip(logs, where, outputs, each_places, strict=True):
        ranges = {o.name: vector_ranges[_vectors(o)] for o in own if live and needs_vector_sheet(o)}
        columns = added_columns(workings, own, places if live else None, fixed, ranges)
        added.append(Additions(to.sheet, workings.table.header_row, workings.table.rows, columns))
    return replace(added[0], book=Book(book.sheets + back.sheets, book.names | back.names), others=added[1:])


def _vectors(output: Output) -> tuple[object, ...]:
    """The logs of one workbook share the sheet of a model's vectors."""
    return tuple(vectors(output.expression).items()) if output.expression else ()


def write_scored(logs: Sequence[Scored], summary: Summary, output: Path, live: bool) -> None:
    """Write the logs of one file, with one summary."""

    def copy(scored: Scored) -> fresh.Copy:
        shares = [
            item.column for item in scored.log.fields.values() if item.column and item.unit == "fraction"
        ]
        return _copy(scored.log.table, shares, scored.lost_in_copy)

    tables = [scored.log.table for scored in logs]
    _write(tables, partial(_with_summary, logs, summary, live=live), output, lambda: list(map(copy, logs)))


def write_additions(table: Table, describe: Describe, output: Path) -> None:
    """Write the user's own workbook with the additions or, where it is none, a copy of the table."""

    def added(where: Sequence[Destination]) -> Additions:
        return describe(where[0].place, sheet=where[0].sheet, copied=where[0].copied)

    _write([table], added, output, lambda: [_copy(table, (), {})])


def _copy(table: Table, fractions: Sequence[Column], marks: Mapping[int, str]) -> fresh.Copy:
    """Return a table's values, with a last column for what only its formats showed."""
    rows = list(table.copy_rows())
    for row, text in {table.header_row: DOUBT_HEADING, **marks}.items() if marks else ():
        rows[row].append(text)
    return fresh.Copy(rows, [table.place_in_copy(column) for column in fractions if not column.stands_apart])


def _write(
    tables: Sequence[Table],
    describe: Callable[[Sequence[Destination]], Additions],
    output: Path,
    copy: Callable[[], list[fresh.Copy]],
) -> None:
    if is_patched(tables, output):
        package, names = tables[0].grid.package, [str(table.sheet) for table in tables]
        assert package
        placers = (
            partial(patch.placement, package, name, t.header_row, t.rows, together=names)
            for name, t in zip(names, tables, strict=True)
        )
        added = describe(
            [Destination(place, name, False) for place, name in zip(placers, names, strict=True)]
        )
        with atomic_write(output) as stream:
            patch.add_to_workbook(package, added, stream)
        return
    copies, names = copy(), []
    for table in tables:
        wanted = table.sheet if table.sheet and len(table.sheet) <= MAX_SHEET_NAME else _LOG_SHEET
        names.append(free_sheet_names([wanted], names)[wanted])
    where = [
        Destination(partial(fresh.fresh_placement, own.rows, name, together=names), name, True)
        for own, name in zip(copies, names, strict=True)
    ]
    write_new(copies, describe(where), output, tables[0].dialect)


def write_new(copies: Sequence[fresh.Copy], added: Additions, output: Path, dialect: tuple[str, str]) -> None:
    with atomic_write(output) as stream:
        if output.suffix.lower() == ".csv":
            fresh.write_csv(copies[0].rows, added, stream, *dialect)
        else:
            fresh.add_to_new_workbook(copies, added, stream)
