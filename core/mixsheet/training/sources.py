"""The one table that a model learns from, out of the files and sheets that were given."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mixsheet.errors import InputError, asking
from mixsheet.learning.folds import Codes
from mixsheet.logs.log import recognise
from mixsheet.logs.pooling import pool_tables
from mixsheet.logs.row_doubts import withdrawal_questions
from mixsheet.logs.soaking import soaked_rows
from mixsheet.marshall.quantities import quantity_named
from mixsheet.tables.choices import Choices
from mixsheet.tables.chosen_rows import SOAKED
from mixsheet.tables.read import read_table, read_tables
from mixsheet.tables.table import Table
from mixsheet.training.target import has_target
from mixsheet.wording import listed, name_key


class Data(NamedTuple):
    """A table, and the choices that still apply to it.

    Attributes:
        headings: Where tables were pooled, the new heading for each of theirs, by `name_key`.
        origins: Each of the user's tables, and where its rows are in `table`.
        notes: What pooling left out.
    """

    table: Table
    choices: Choices
    headings: Mapping[str, str]
    origins: Sequence[tuple[Table, Codes]]
    notes: tuple[str, ...] = ()

    def heading(self, name: str) -> str:
        """Return what the table calls the column that the user names so."""
        return self.headings.get(name_key(name), name)


def read_data(sources: Sequence[Any], targets: Sequence[str], named: Sequence[str], choices: Choices) -> Data:
    """Return the one table, or all of them pooled. The `named` columns are kept even if some lack them."""
    tables = [table for source in sources for table in _tables(source, targets, choices)]
    wanted = [*targets, *named]
    logs = [
        recognise(table, choices, (), [*wanted, *choices.columns, *choices.units, *choices.constants])
        for table in tables
    ]
    if questions := [question for log in logs for question in withdrawal_questions(log)]:
        raise asking(*questions)
    if len(tables) == 1:
        return Data(tables[0], choices, {}, [(tables[0], np.arange(len(tables[0])))])
    pool = pool_tables(tables, choices, [*wanted, *filter(None, map(quantity_named, wanted))])
    # The column that marks soaked specimens may be in only one of the tables.
    for log, places in zip(logs, pool.places, strict=True):
        soaked = soaked_rows(log)
        pool.table.chosen |= dict.fromkeys(pool.table.rows[places[soaked]].tolist(), SOAKED)
    notes = [f"{len(tables):,} tables were joined into one."]
    if pool.repeats:
        notes.append(f"Tests that stand in more than one table were counted once: {pool.repeats:,}.")
    if pool.left_out:
        notes.append(
            f"These columns are missing or empty in some tables, and were left out: {listed(pool.left_out)}."
        )
    origins = list(zip(tables, pool.places, strict=True))
    return Data(pool.table, Choices(roles=choices.roles), pool.headings, origins, tuple(notes))


def _tables(source: Any, targets: Sequence[str], choices: Choices) -> list[Table]:
    """Return a source's tables. Of a workbook's sheets, only those that have the targets count."""
    if isinstance(source, Table):
        return [source]
    problem, tables = None, []
    try:
        tables = read_tables(source, choices)
    except InputError as error:
        if not error.questions or error.questions[0].option != "--sheet":
            raise
        problem = error
    if choices.sheets or not (problem or tables[0].sheet):
        return tables
    offered = [answer.value for answer in problem.questions[0].answers] if problem else tables[0].other_sheets
    having = _having(tables, targets) or _having(_readable(source, offered, choices), targets)
    if problem and len(having) != 1:
        raise problem
    return having or tables[:1]


def _having(tables: Iterable[Table], targets: Sequence[str]) -> list[Table]:
    return [table for table in tables if all(has_target(table, name) for name in targets)]


def _readable(source: Any, sheets: Sequence[str], choices: Choices) -> Iterator[Table]:
    for sheet in sheets:
        with suppress(InputError):
            yield read_table(source, replace(choices, sheet=sheet))
