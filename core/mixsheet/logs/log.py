"""A table as a Marshall log: which column holds which quantity, and in which unit."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mixsheet.errors import Answer, InputError, OpenQuestions, Question, asking
from mixsheet.logs.candidates import (
    BY_AGGREGATE,
    ESSENTIAL,
    PB,
    chosen_basis,
    find_candidates,
    is_none,
)
from mixsheet.logs.field import HEADING, Field, column_field, constant_field
from mixsheet.logs.loads import CORRECTED, RAW, require_settled, says_corrected
from mixsheet.marshall.headings import read_heading
from mixsheet.marshall.quantities import HEIGHT_READINGS, OF_THE_SET, QUANTITIES
from mixsheet.marshall.units import shown_unit
from mixsheet.tables.choices import Choices
from mixsheet.tables.column import Column
from mixsheet.tables.encodings import encoding_question
from mixsheet.tables.table import Table
from mixsheet.wording import fold

_BEHIND_STABILITY = frozenset({RAW, "dial_reading", "ring_factor", "correction_ratio"})


@dataclass(eq=False)
class Log:
    """A table with its quantities.

    `unused` explains each column that looks like a quantity but was not taken.
    """

    table: Table
    choices: Choices
    fields: dict[str, Field]
    unused: list[str] = field(default_factory=list)

    def describe(self) -> list[tuple[str, str, str, str]]:
        """Return for each field its quantity, column, unit and how these are known."""
        return [
            (key, str(item.column) if item.column else _shown(item.constant), _unit(item), self._how(item))
            for key, item in self.fields.items()
        ]

    def _how(self, item: Field) -> str:
        notes = [f"assumed: {item.assumed}" if item.assumed else item.source]
        if item.column and item.key in self.choices.columns and not item.assumed:
            notes = ["--column" if item.source == HEADING else f"--column, {item.source}"]
        if item.key in (RAW, CORRECTED) and item.column:
            if says_corrected(item.column) or (item.key == CORRECTED and RAW in self.fields):
                notes.append("corrected")
            elif self.choices.stability:
                notes.append(f"--stability {self.choices.stability}")
        return "; ".join(notes)


def _shown(constant: float | str | None) -> str:
    return f"= {constant:g}" if isinstance(constant, float) else f"= {constant}"


def _unit(item: Field) -> str:
    if item.key in (PB, BY_AGGREGATE):
        return f"{item.unit} of {'mix' if item.key == PB else 'aggregate'}"
    return shown_unit(item.unit)


def identify(table: Table, choices: Choices | None = None) -> dict[str, str]:
    """Return the quantity of each heading that names one, with no complaint about doubles or units."""
    candidates = find_candidates(table, choices or Choices(), [])
    named = {
        column.heading: column.meaning.key for column in table.columns if column.meaning.key in QUANTITIES
    }
    for key, heading in (choices or Choices()).columns.items():
        if is_none(heading):
            named = {name: other for name, other in named.items() if other != key}
    textual = {column.heading for column in table.columns if column.kind in ("text", "date")}
    found = {h: key for h, key in named.items() if key and not (QUANTITIES[key].is_numeric and h in textual)}
    return found | {column.heading: key for key, columns in candidates.items() for column in columns}


def recognise(
    table: Table,
    choices: Choices | None = None,
    needed: Collection[str] | None = None,
    other_keys: Iterable[str] = (),
    dated: bool = False,
) -> Log:
    """Find the quantities of a log.

    Args:
        table: The log as read.
        choices: What the user said about it.
        needed: The quantities about which a doubt is an error; other doubts go to `Log.unused`.
        other_keys: Names besides the quantities that the choices may use, such as a model's inputs.
        dated: Whether a result depends on the dates, so that their order must be known.

    Raises:
        InputError: With every question that the needed quantities raise.
    """
    choices, other_keys = choices or Choices(), list(other_keys)
    choices.check_keys(other_keys)
    unused: list[str] = []
    candidates = find_candidates(table, choices, unused)
    if needed is None:
        needed = ESSENTIAL - _BEHIND_STABILITY if CORRECTED in candidates else ESSENTIAL
    constants = {key: value for key, value in choices.constants.items() if key in QUANTITIES}
    if PB in constants:
        constants[chosen_basis(choices) or PB] = constants.pop(PB)
    fields: dict[str, Field] = {}
    questions = OpenQuestions()

    @contextmanager
    def settling(key: str) -> Iterator[None]:
        with questions.gathering():
            try:
                yield
            except InputError as error:
                if key in needed or key in choices.columns or key in constants:
                    raise
                fields.pop(key, None)
                unused.append(str(error).removeprefix(table.name).lstrip(",: "))

    for key in (key for key in QUANTITIES if key in candidates or key in constants):
        with settling(key):
            fields[key] = _field(table, key, candidates.get(key, []), constants.get(key), choices)
    _add_captions(table, fields, {*constants, *choices.columns}, choices, unused)
    with settling(CORRECTED):
        require_settled(candidates, {*constants, *_near_misses(table)}, choices)
    if dated and "date" in fields:
        with questions.gathering():
            _ = fields["date"].values
    questions.ask()
    _note_basis(fields, choices)
    is_read = any(item.column and item.quantity.is_numeric for item in fields.values())
    if not is_read and not other_keys and PB in needed:
        raise _no_log(table)
    return Log(table, choices, fields, unused)


def _near_misses(table: Table) -> set[str]:
    """A factor under a heading that is not understood still shows that the loads may be raw."""
    return {"correction_ratio"} & {str(c.meaning.resembles) for c in table.columns if c.kind == "number"}


def _add_captions(
    table: Table, fields: dict[str, Field], given: Collection[str], choices: Choices, unused: list[str]
) -> None:
    """Take from above the table each quantity that neither a column nor the user gives."""
    for caption in table.captions:
        key = str(caption.meaning.key)
        rivals = (PB, BY_AGGREGATE) if key in (PB, BY_AGGREGATE) else (key,)
        stated = [fields[other].column for other in rivals if other in fields]
        if any(other in given for other in rivals) or any(not c or c.kind != "empty" for c in stated):
            continue
        key = (key == PB and chosen_basis(choices)) or key
        try:
            fields[key] = column_field(QUANTITIES[key], caption, _chosen_unit(key, choices))
            fields[key].source = "above the table"
        except InputError:
            unused.append(f"cell {caption} was not read: its value cannot be {QUANTITIES[key].label}.")


def _no_log(table: Table) -> InputError:
    headings = ", ".join(f'"{column.heading}"' for column in table.columns[:12])
    problem = f"none of its headings ({headings}) names binder, a gravity, stability or flow."
    if table.grid.is_encoding_guessed:
        return asking(encoding_question(table.name, problem))
    return InputError(
        f"{table.name} does not look like a Marshall log: {problem} Name the columns, as in "
        '--column Pb="Bitumen %", or use --sheet.'
    )


def _chosen_unit(key: str, choices: Choices) -> str | None:
    # "--unit stability" also serves the raw loads, and "--unit height" each reading.
    family = {RAW: CORRECTED, BY_AGGREGATE: PB, **dict.fromkeys(HEIGHT_READINGS, "height")}
    general = family.get(key, key)
    if general == PB and chosen_basis(choices):
        return None
    return choices.units.get(key) or choices.units.get(general)


def _field(
    table: Table, key: str, columns: list[Column], constant: float | str | None, choices: Choices
) -> Field:
    quantity, unit = QUANTITIES[key], _chosen_unit(key, choices)
    filled = [column for column in columns if column.kind != "empty"]
    if constant is not None:
        given = constant_field(quantity, constant, None if filled else unit, len(table))
        if filled and _differs(column_field(quantity, filled[0], unit), given):
            text = (
                f"this column has {key}, and --set gives another value. To use the column, drop --set {key}."
            )
            ignored = Answer("--column", f"{key}=none", f"use {constant} for every row")
            raise asking(Question(filled[0].place, text, (ignored,), filled[0].samples))
        return given
    if len(filled) > 1 and key != "specimen_id":
        names = " and ".join(map(str, filled))
        text = f"columns {names} could each be {key}. Which is it?"
        if key not in OF_THE_SET and _are_numbered(filled):
            # To take one of them would judge the set by a single specimen.
            text = f"columns {names} hold several specimens in one row."
            filled = [c for c in table.columns if c.meaning.key == key and c.meaning.is_weak and c.samples]
            if not filled:
                raise InputError(
                    f'{table.name}: {text} Give each specimen its own row, or add a column "Average '
                    f'{quantity.name}". If only one of them counts, add --column {key}=LETTER.'
                )
            text += " Judge their average? Limits on single specimens are then not applied to each."
        answers = tuple(Answer("--column", f"{key}={column.letter}", column.heading) for column in filled)
        samples = tuple(f"{column.letter}: {column.samples[0]}" for column in filled)
        raise asking(Question(table.name, text, answers, samples))
    return column_field(quantity, (filled or columns)[0], unit)


def _are_numbered(columns: list[Column]) -> bool:
    """Whether the headings differ only in a number or a letter, as "Flow 1" and "Flow 2" do."""
    stems = {re.sub(r"(?<![\d.])[1-6](?![\d.])|\b[a-f]\b", "", fold(column.heading)) for column in columns}
    return len(stems) == 1 < len({column.heading for column in columns})


def _differs(read: Field, given: Field) -> bool:
    if read.quantity.is_numeric:
        return bool((abs(read.standard - given.standard).round(9) > 0).any())
    return bool({fold(str(value)) for value in set(read.values)} - {"", "nat", fold(str(given.values[0]))})


def _note_basis(fields: dict[str, Field], choices: Choices) -> None:
    binder = fields.get(PB)
    if binder is None or BY_AGGREGATE in fields or chosen_basis(choices):
        return
    texts = (binder.column.heading, binder.column.note) if binder.column else ()
    if not any(read_heading(text).meanings & {"mix", PB} for text in texts) and binder.column:
        binder.assumed = "; ".join(
            filter(None, (binder.assumed, "by mass of mix (if not, add --unit Pb=aggregate)"))
        )


def missing_question(table: Table, name: str, text: str) -> Question:
    """Return the question of where a quantity is, or an input of a model: in a column, or as one value."""
    unread = (column for column in table.columns if column.kind != "empty" and not column.meaning.key)
    answers = tuple(Answer("--column", f"{name}={c.letter}", f"column {c}") for c in unread)
    return Question(
        table.name, text, answers[:12], typed=Answer("--set", f"{name}=", "one value for all rows")
    )
