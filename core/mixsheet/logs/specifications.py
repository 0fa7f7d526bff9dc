"""A specification by its name, or from the user's own spreadsheet of limits."""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap, zip_longest
from pathlib import Path
from typing import Literal

from mixsheet.errors import InputError, Question, asking
from mixsheet.logs.limit_text import (
    HIGH,
    LOW,
    excludes_end,
    mentions_limit,
    side_of,
    states_limit,
    typed_bounds,
    unread_limits,
)
from mixsheet.marshall.headings import read_heading, stated_unit
from mixsheet.marshall.quantities import QUANTITIES, Quantity
from mixsheet.marshall.specifications import Limit, Specification, presets
from mixsheet.marshall.units import convert, require_unit
from mixsheet.marshall.verdict import EXCLUDING
from mixsheet.tables.body import REPEATED
from mixsheet.tables.carrying import dittoed
from mixsheet.tables.choices import Choices
from mixsheet.tables.chosen_columns import IGNORE, role_answer, role_of
from mixsheet.tables.chosen_rows import USE, row_answer
from mixsheet.tables.column import Column
from mixsheet.tables.header import find_header
from mixsheet.tables.read import read_table
from mixsheet.tables.table import Table, build_table
from mixsheet.tables.typed_numbers import POINT_OR_THOUSANDS, parse_number
from mixsheet.wording import fold, suggestion

_HEADINGS = {
    "Quantity": r"quantity|property|parameter|test|criterion"
    r"|ensa[yi]o|propri?edade?|parametro|sifat|ozellik|essai|指标",
    "Unit": r"units?|unidade?|satuan|birim|unite|单位",
    "Applies to": r"applies|applies to|basis|scope|level",
    "Decimals": r"decimals|round|rounding|round to",
    "Source": r"source|reference|clause|section|standard|(test )?method|no|item",
}
NO_LIMIT = re.compile(r"[-–—_./x]+|n\.?/?a\.?|none|nil", re.IGNORECASE)
# Words for a mean that is not that of one set, or for two limits in one row.
_OTHER_SPANS = {"lot", "day", "daily", "shift", "moving", "running", "tests", "sets", "and", "or", "both"}
# Words in brackets mostly explain a name, but "Va (cores)" is another quantity.
_OF_THE_ROAD = re.compile(r"\b(cores?|field|situ|in.place)\b", re.IGNORECASE)
_BY_NAME = {fold(name): q.key for q in QUANTITIES.values() for name in (q.key, q.name, q.label)}


def load_specification(
    name_or_path: str | Path, folder: Path | None = None, choices: Choices | None = None
) -> Specification:
    """Return the preset of that name, else the file's limits. A relative path starts at `folder`.

    Of the `choices`, only the roles of columns are used.
    """
    name = str(name_or_path).strip()
    if name.casefold() in presets():
        return presets()[name.casefold()]
    path = (folder or Path()) / name
    if not path.suffix:
        raise InputError(
            f'There is no specification "{name}".{suggestion(name, presets())} `mixsheet specs` lists them; '
            "for your own limits, give a spreadsheet's file name."
        )
    choices = Choices(roles=choices.roles if choices else {})
    return _read(read_limits(path, choices, _HEADINGS["Quantity"]), path, choices)


def read_limits(path: Path, choices: Choices, first_heading: str) -> Table:
    """Read a table of limits. A row of signs and ranges has no plain number, but it is no footnote.

    Limits in words look like headings too, so the row with `first_heading`, a pattern, is taken for them.
    """
    try:
        table = read_table(path, choices, summaries=False)
    except InputError as error:
        if any(question.option == "--sheet" for question in error.questions):
            raise InputError(
                f"{path} has tables on several sheets. Keep one table of limits in a file."
            ) from error
        raise
    grid = table.grid
    above = ((row, grid.text(row, index)) for row in range(table.header_row + 1) for index in grid.columns)
    headed = [row for row, text in above if re.fullmatch(first_heading, fold(text))]
    if headed and headed[-1] != table.header_row and table.header and headed[-1] not in table.header.rows:
        table = build_table(grid, find_header(grid, headed[-1]), choices, False)
    _refuse_limits_in(table, range(min(table.header.rows) if table.header else 0))
    table = _with_last_rows(table, choices)
    if struck := {row for rows in grid.struck_rows.values() for row in rows} & {*table.rows.tolist()}:
        raise InputError(
            f"{table.name}, row {min(struck) + 1} is struck through. If it no longer applies, delete it. "
            "If it does, remove the line through it."
        )
    for column in table.columns:
        column.carry(dittoed(column), is_ditto=True)
    return table


def _with_last_rows(table: Table, choices: Choices) -> Table:
    """Return the table with the rows of limits that were taken for footnotes."""
    grid = table.grid
    notes = [row for row, reason in table.skipped.items() if reason not in ("headings", REPEATED)]
    texts = {row: [text for c in table.columns if (text := grid.text(row, c.index))] for row in notes}
    filled = [row for row, own in texts.items() if any(typed_bounds(t) or parse_number(t) for t in own[1:])]
    _refuse_limits_in(table, [row for row in notes if row not in filled and row > table.header_row])
    if not filled or table.header is None:
        return table
    whole = build_table(grid, table.header, choices.answered(row_answer(grid, filled, USE, "")), False)
    if lost := set(filled) - set(whole.rows.tolist()):
        raise InputError(
            f"{table.name}, row {min(lost) + 1}: these limits were read as headings. Type plain numbers."
        )
    return whole


def _refuse_limits_in(table: Table, rows: Iterable[int]) -> None:
    sources = {c.index for c in table.columns if re.fullmatch(_HEADINGS["Source"], fold(c.heading))}
    for row in rows:
        indices = (index for index in table.grid.columns if index not in sources or row < table.header_row)
        text = " ".join(filter(None, (table.grid.text(row, index) for index in indices)))
        if mentions_limit(text):
            raise InputError(
                f'{table.name}, row {row + 1}: "{text}" looks like a limit, but is outside the table. '
                "Give it a row under the headings, or delete it."
            )


def _read(table: Table, path: Path, choices: Choices) -> Specification:
    named = {
        column: role
        for role, pattern in _HEADINGS.items()
        for column in table.columns
        if re.fullmatch(rf"({pattern})\.?", fold(column.heading).replace("_", " "))
    }
    columns = {role: column for column, role in reversed(named.items())}
    if "Source" in columns and columns["Source"].kind == "number":
        del columns["Source"]
    others = [c for c in table.columns if c not in named and role_of(c, choices) != IGNORE]
    bounds = {c: side for c in others if (side := side_of(c, choices)) or _states_sides(c)}
    names = columns["Quantity"].texts if "Quantity" in columns else []
    keys = [quantity.key if (quantity := limited_quantity(name)) else None for name in names]
    unread = [c for c in others if c not in bounds and may_hold_limits(c, keys)]
    for column in named:
        for i in (i for i, text in enumerate(column.texts) if states_limit(text)):
            raise InputError(
                f'{column.where(i)}: "{column.texts[i]}" holds a limit. Move it under Min or Max.'
            )
    if "Quantity" not in columns or not (bounds or unread):
        raise InputError(
            f"{table.name} is not a specification: it needs the headings Quantity, Min, Max and Unit. "
            "`mixsheet specs ms2-heavy -o limits.xlsx` writes one to edit."
        )
    if unread:
        raise unread_limits(unread)
    for column in table.columns:
        if column.meaning.key in ("course", "mix") and len({*map(fold, column.texts)} - {""}) > 1:
            raise InputError(
                f"{table.name}, column {column}: every limit in a specification applies to the whole log. "
                "Make a file for each, and name them in the Spec column of a --mixes table."
            )
    limits: dict[tuple[str, str], Limit] = {}
    for i in range(len(table)):
        limit = _limit(columns, bounds, i)
        if limits.setdefault((limit.quantity, limit.applies_to), limit) is not limit:
            raise InputError(
                f"{columns['Quantity'].where(i)}: {limit.quantity} has two rows of limits. Keep one."
            )
    bounded = [limit for limit in limits.values() if (limit.low, limit.high) != (None, None)]
    lacks = dict.fromkeys(limit.quantity for limit in limits.values() if limit not in bounded)
    # A last row with a name and nothing else looks like a footnote to the table reader.
    alone = (table.grid.text(row, columns["Quantity"].index) for row in table.skipped)
    lacks |= dict.fromkeys(quantity.key for name in alone if (quantity := limited_quantity(name)))
    sources = dict.fromkeys(filter(None, columns["Source"].texts)) if "Source" in columns else {}
    return Specification(path.stem, path.stem, "; ".join(sources) or path.name, tuple(bounded), tuple(lacks))


def _states_sides(column: Column) -> bool:
    return any(map(typed_bounds, column.texts))


def may_hold_limits(column: Column, keys: Sequence[str | None] = ()) -> bool:
    """Whether a column has numbers, other than a count of its rows, or a remark with a limit in it."""
    numbers = [number[0] for text in column.texts if (number := parse_number(text))]
    is_count = len(numbers) > 1 and numbers == list(range(1, len(column.rows) + 1))
    return (bool(numbers) and not is_count) or any(starmap(mentions_limit, zip_longest(column.texts, keys)))


def limited_quantity(text: str) -> Quantity | None:
    """The numeric quantity that a limit's name stands for."""
    bare = fold(re.sub(r"\(.*\)", "", text))
    key = _BY_NAME.get(fold(text)) or read_heading(text).key
    key = key or (None if _OF_THE_ROAD.search(text) else _BY_NAME.get(bare))
    return QUANTITIES[key] if key in QUANTITIES and QUANTITIES[key].is_numeric else None


def limit_unit(quantity: Quantity, typed: str, name: str, where: str) -> str:
    """The unit typed beside a limit, else the one in its name. Only a self-evident one may be left out."""
    if quantity.kind == "number" or (quantity.kind == "percent" and typed.startswith("%")):
        return quantity.unit
    unit = require_unit(quantity.kind, typed, where) if typed else stated_unit(name, quantity.kind)
    if unit is None and quantity.kind not in ("percent", "density"):
        raise InputError(f"{where}: the limit on {quantity.name} needs a unit: {', '.join(quantity.units)}.")
    return unit or quantity.unit


def bounds_in(column: Column, i: int, side: str | None, quantity: Quantity, unit: str) -> dict[str, float]:
    """Read one cell's limits. `side` is that of its heading, which the cell's own sign must agree with."""
    if not (text := column.texts[i]) or NO_LIMIT.fullmatch(text):
        return {}
    typed = typed_bounds(text) or ({side: text} if side else {})
    if not typed or (side and side not in typed):
        raise InputError(
            f'{column.where(i)}: "{text}" is not clearly a minimum or a maximum. Type one number under a '
            "heading with Min or Max."
        )
    step = EXCLUDING if excludes_end(text, column.heading) else 0
    return {
        own: round(_limit_value(column, i, number, quantity, unit) + (step if own == LOW else -step), 9)
        for own, number in typed.items()
    }


def add_bounds(bounds: dict[str, tuple[float, Column]], column: Column, found: dict[str, float]) -> None:
    """Add a cell's limits to those of its row. Of two that differ, the user must choose."""
    for side, value in found.items():
        earlier, other = bounds.setdefault(side, (value, column))
        if earlier != value:
            both = f"{earlier:.9g} and {value:.9g}"
            text = f"columns {other} and {column} give different limits, {both}. Which is right?"
            answers = tuple(
                role_answer(dropped, IGNORE, f"column {kept}")
                for kept, dropped in ((other, column), (column, other))
            )
            raise asking(Question(column.grid.name, text, answers))


def _limit_value(column: Column, i: int, text: str, quantity: Quantity, unit: str) -> float:
    """A column of limits mixes quantities, so each cell is judged on its own."""
    number = parse_number(text)
    if number is None or (number[2] and require_unit(quantity.kind, number[2], column.where(i)) != unit):
        raise InputError(
            f'{column.where(i)}: "{text}" is not a limit. Type one number, in {unit or "no unit"}.'
        )
    readings = [number[0]]
    if column.rows[i] in column.grid.percent_rows.get(column.index, ()) and not number[2]:
        readings = [round(number[0] * 100, 9)]
    elif number[1] >= POINT_OR_THOUSANDS and isinstance(column.grid.value(column.rows[i], column.index), str):
        readings.append(round(number[0] * 1000))
    low, high = quantity.plausible or (0, 0)
    # 0.05 where 5 % is meant would fail every result as a maximum, and pass every one as a minimum.
    low = max(low, 1) if quantity.kind == "percent" else low
    fitting = [x for x in readings if x == 0 or low <= convert(float(x), quantity.kind, unit) <= high]
    if len(set(fitting)) != 1:
        raise InputError(
            f"{column.where(i)}: {text} {unit} is not a plausible limit for {quantity.name}. "
            "Check the number and its unit."
        )
    return float(fitting[0])


def checked(limit: Limit, where: str) -> Limit:
    if limit.low is not None and limit.high is not None and limit.low > limit.high:
        raise InputError(f"{where}: the minimum of {limit.quantity} is above its maximum. Swap them.")
    return limit


def _limit(columns: dict[str, Column], sides: dict[Column, str | None], i: int) -> Limit:
    def text(role: str) -> str:
        return columns[role].texts[i] if role in columns else ""

    name, where = text("Quantity"), columns["Quantity"].where(i)
    quantity = limited_quantity(name)
    if quantity is None:
        names = [q.name for q in QUANTITIES.values() if q.is_numeric]
        raise InputError(
            f'{where}: "{name}" is not a quantity that can be checked.'
            + (
                (name and suggestion(name, names))
                or " Use a name such as stability, flow, Va, VMA, VFA or Pb."
            )
        )
    if not any(column.texts[i] for column in sides):
        return Limit(quantity.key)
    # "0.25 mm or 0.01 in" says that the standard takes the two as one.
    typed, _, same = text("Unit").partition(" or ")
    cells = (parse_number(part) for c in sides for part in typed_bounds(c.texts[i]).values() or [c.texts[i]])
    typed = typed or next((number[2] for number in cells if number and number[2]), "")
    unit = limit_unit(quantity, typed, name, where)
    bounds: dict[str, tuple[float, Column]] = {}
    for column, side in sides.items():
        add_bounds(bounds, column, bounds_in(column, i, side, quantity, unit))
    low, high = (bounds[side][0] if side in bounds else None for side in (LOW, HIGH))
    decimals = parse_number(text("Decimals"))
    if text("Decimals") and not (decimals and decimals[0] in range(7)):
        raise InputError(
            f"{columns['Decimals'].where(i)}: give the decimals to round to, from 0 to 6, or nothing."
        )
    limit = Limit(
        quantity.key,
        low,
        high,
        unit,
        _applies_to(columns["Applies to"], i) if text("Applies to") else "specimen",
        int(decimals[0]) if decimals else None,
        require_unit(quantity.kind, same, where) if same else None,
    )
    return checked(limit, where)


def _applies_to(column: Column, i: int) -> Literal["set", "specimen"]:
    words = set(re.findall(r"[a-z]+", fold(column.texts[i])))
    is_mean = bool(words & {"mean", "average"})
    if words.isdisjoint(_OTHER_SPANS):
        if is_mean and words.isdisjoint({"individual", "single"}):
            return "set"
        if words & {"specimen", "individual", "single"} and not is_mean:
            return "specimen"
        if words & {"set", "each"} and not is_mean:
            return "set" if "set" in words else "specimen"
    raise InputError(
        f'{column.where(i)}: a limit applies to "specimen" or to "set", not "{column.texts[i]}". '
        "For both, give it two rows."
    )
