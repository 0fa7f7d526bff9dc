"""The data's workbook, with a live prediction column and the report of a training run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mixsheet.expressions.tree import any_of, cases, choose, negation, present, vectors
from mixsheet.logs.measurements import Measurements
from mixsheet.logs.segments import Segment
from mixsheet.logs.workings import Workings
from mixsheet.models.model import Model
from mixsheet.models.samples import Samples, Variable
from mixsheet.reports import report_book, sheet_names
from mixsheet.scoring.forecasts import Forecast, SegmentModel, add_forecasts, entry_flag
from mixsheet.scoring.output import Placed, Placer, additions_with, write_additions
from mixsheet.sheets.additions import Additions
from mixsheet.sheets.layout import Book
from mixsheet.sheets.vectors import VECTOR_SHEET, add_vector_sheet
from mixsheet.tables.column import Column
from mixsheet.tables.table import Table
from mixsheet.training.blanks import unread_numbers
from mixsheet.xlsx.limits import MOST_LIVE_ROWS


def write_report(model: Model, table: Table, path: Path) -> None:
    """Write the report. `model` must come straight from training: a model file holds no rows."""
    write_additions(table, partial(report_additions, model, table), path)


def report_additions(
    model: Model, table: Table, place: Placer, *, sheet: str, copied: bool = False
) -> Additions:
    """The columns and sheets to add. `copied` says that the table is written anew, as a CSV file's is."""
    live, name = len(table) <= MOST_LIVE_ROWS, f"{model.predictor.name} of {model.target}"
    workings = Workings(table, in_place=live and not copied)
    if model.method != "mean":
        _add_predictions(model, workings)
    # Columns of plain values bring no sheet of vectors, and the calculator needs one.
    own_vectors = [VECTOR_SHEET] if not live and model.beats_mean and vectors(model.predictor.value) else []

    def front(placed: Placed) -> tuple[Book, Mapping[str, str]]:
        back, ranges = Book(), placed.vectors
        if own_vectors:
            ranges = add_vector_sheet(back, placed.names[VECTOR_SHEET], model.predictor.value, name)
        book = report_book(model, placed.names, table.rows, ranges, back.sheets or placed.vector_sheets)
        return Book(book.sheets + back.sheets, book.names | back.names), {}

    wanted = [*sheet_names(model), *own_vectors]
    return additions_with(
        workings, wanted, front, place, live=live, sheet=sheet, copied=copied, model_name=name
    )


def _add_predictions(model: Model, workings: Workings) -> None:
    """From the very columns that were trained on, as they stand: nothing is derived, corrected or audited."""
    assert model.training is not None
    samples, bindings, unread = model.training.samples, {}, []
    headings = {column.heading for column in workings.table.columns}
    for item in samples.variables:
        if (column := _column_of(item, samples, workings.table, model.is_adapted)) is None:
            # Adapting may have found an input under another heading or in another unit, as `score` does.
            return
        bindings[item.name] = workings.texts(column) if item.is_text else workings.numbers(column)
        if item.fill is not None and not item.is_text and unread_numbers(column):
            # What stands in for a blank must not replace "about 30".
            is_text = choose(present(bindings[item.name]), 0, workings.has_entry(column))
            unread.append((is_text, f"invalid: {item.name} is not a number"))
    for fixed in (item for item in model.fixed if item.name in headings):
        read = workings.texts if fixed.levels else workings.numbers
        column = next(c for c in workings.table.columns if c.heading == fixed.name)
        bindings |= {fixed.name: read(column), fixed.entry_name: entry_flag(column, workings)}
    quantity = model.quantity if model.quantity in ("stability", "flow") else None
    readable = Segment(condition=negation(any_of(*(is_text for is_text, _ in unread))) if unread else None)
    parts = [SegmentModel(replace(model.predictor, scope={}).knowing(bindings), readable, bindings, model)]
    forecast = Forecast(
        quantity or model.target, model.unit, quantity, parts, None, otherwise=cases(unread, "")
    )
    add_forecasts([forecast], Measurements(workings), findings=None, extrapolate=False)


def _column_of(item: Variable, samples: Samples, table: Table, is_adapted: bool) -> Column | None:
    """Find an input's column by heading and values: one left out may have the same heading."""

    def agreement(column: Column) -> int:
        values = np.array(column.texts, object) if item.is_text else column.numbers
        return int((values[samples.rows] == item.values)[item.values != 0].sum())

    best = max(
        (column for column in table.columns if column.heading == item.name), key=agreement, default=None
    )
    return best if best and (agreement(best) or not is_adapted) else None
