"""Values that stand above a table, or between its series: `Gsb = 2.63`, or a label beside its cell."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from mixsheet.marshall.headings import read_heading
from mixsheet.marshall.quantities import OF_THE_SET, QUANTITIES
from mixsheet.tables.column import Column
from mixsheet.tables.dates import readings
from mixsheet.tables.grid import Cell, Grid, column_cells
from mixsheet.tables.typed_numbers import parse_number
from mixsheet.wording import name_key
from mixsheet.xlsx.addresses import MAX_COLUMNS, absolute, address

_ONE_CELL = re.compile(r"([^=:]+)([=:])\s*(\S.*)", re.DOTALL)
_LONGEST = 80


class Caption(NamedTuple):
    """A quantity's value in one cell. It follows `sign` there if the cell holds its label too."""

    label: str
    key: str
    label_column: int
    row: int
    column: int
    value: Cell
    sign: str = ""


@dataclass(eq=False)
class CaptionColumn(Column):
    """Captions of one quantity as a column, whose `sources` give each data row's caption, if it has one."""

    sources: list[Caption | None] = field(default_factory=list, repr=False)

    @property
    def letter(self) -> str:
        first = next(filter(None, self.sources))
        return address(first.row, first.column)

    @property
    def plain(self) -> bool:
        return False

    @property
    def stands_apart(self) -> bool:
        return True

    def cell(self, i: int) -> str:
        if (caption := self.sources[i]) is None:
            return '""'
        cell = absolute(caption.row, caption.column)
        return f'TRIM(MID({cell},FIND("{caption.sign}",{cell})+1,{_LONGEST}))' if caption.sign else cell

    def where(self, i: int) -> str:
        caption = self.sources[i] or next(filter(None, self.sources))
        return self.grid.where(caption.row, caption.column)


def captions_in(grid: Grid, row: int, ours: Collection[int] = ()) -> Iterator[Caption]:
    """Yield the captions whose labels stand in this row."""
    filled = [index for index, cells in grid.columns.items() if cells.kinds[row] and index not in ours]
    struck = {index for index, rows in grid.struck_rows.items() if row in rows}
    filled = [index for index in filled if grid.text(row, index) not in (":", "=") and index not in struck]
    for index, following in zip_longest(filled, filled[1:]):
        text = grid.value(row, index)
        if not isinstance(text, str) or len(text) > _LONGEST:
            continue
        whole = _ONE_CELL.fullmatch(text)
        label = (whole[1] if whole else text).strip(" :=")
        meaning = read_heading(label)
        if (key := meaning.key or meaning.resembles or "") not in OF_THE_SET:
            continue
        if whole:
            places = [(row, index, whole[3].strip(), whole[2])]
        else:
            beside = [(row, following)] if following is not None and following - index <= 3 else []
            # In a row of labels, each has its value under it.
            under = [(row + 1, index)] if QUANTITIES[key].is_numeric and len(filled) > 1 else []
            places = [(*place, grid.value(*place), "") for place in beside + under]
        found = next((place for place in places if _suits(key, place[2])), None)
        if found and found[0] not in grid.struck_rows.get(found[1], ()):
            yield Caption(label, key, index, *found)


def unclear_in(grid: Grid, row: int, understood: Collection[str]) -> Iterator[Caption]:
    """Yield an empty caption for each quantity that a note with a number names, as "New Gmm: 2.56" does.

    The value above it may no longer hold.
    """
    text = " ".join(grid.text(row, index) for index in grid.columns)
    if re.search(r"\d[.,]\d", text):
        keys = {word: read_heading(word).key or "" for word in re.findall(r"[^\W\d]+", text)}
        for word, key in keys.items():
            if key in OF_THE_SET and QUANTITIES[key].is_numeric and key not in understood:
                yield Caption(word, key, 0, row, 0, None)


def _suits(key: str, value: Cell) -> bool:
    if value is None or QUANTITIES[key].kind == "text":
        text = str(value or "").strip()
        return (
            bool(text)
            and not text.endswith((":", "="))
            and read_heading(text).key not in OF_THE_SET - {"course", "mix", "Pb"}
        )
    if QUANTITIES[key].kind == "date":
        return any(readings(value)) if isinstance(value, str) else not isinstance(value, float)
    return isinstance(value, float) or (isinstance(value, str) and bool(parse_number(value.strip())))


def caption_columns(
    grid: Grid, captions: Iterable[Caption], like: Column, mix: Column | None
) -> list[Column]:
    """Return a column for each quantity. A caption holds for the rows under it, until the next one.

    One that names a mix, as "Gsb AC-14" does, holds for that mix's rows. Two that disagree hold for none.
    """
    rows, by_key = like.rows, dict[str, np.ndarray]()
    captions, labels = list(captions), dict[str, str]()
    for number, caption in enumerate(captions):
        label, applies = rows_for(caption, mix, len(rows))
        start = np.searchsorted(rows, caption.row)
        applies[:start] = False
        if applies.any():
            taken = by_key.setdefault(caption.key, np.full(len(rows), -1))
            rivals = [n for n in np.unique(taken[applies]) if n >= 0 and captions[n].value != caption.value]
            is_disputed = any(np.searchsorted(rows, captions[n].row) == start for n in rivals)
            taken[applies] = -1 if is_disputed or caption.value is None else number
            labels.setdefault(caption.key, label)
    columns: list[Column] = []
    for place, (key, numbers) in enumerate(by_key.items()):
        if (numbers < 0).all():
            continue
        sources = [captions[number] if number >= 0 else None for number in numbers.tolist()]
        values: list[Cell] = [None] * grid.height
        for row, source in zip(rows.tolist(), sources, strict=True):
            values[row] = source and source.value
        index = MAX_COLUMNS + place
        own = Grid(grid.name, grid.height, {index: column_cells(values)}, origin=grid.where)
        is_percent = any(s and s.row in grid.percent_rows.get(s.column, ()) for s in set(sources))
        own.percent_rows = {index: rows.tolist()} if is_percent else {}
        columns.append(
            CaptionColumn(
                labels[key],
                index,
                own,
                rows,
                read_heading(labels[key]),
                decimal=like.decimal,
                date_order=like.date_order,
                table_decimal=like.table_decimal,
                sources=sources,
            )
        )
    return columns


def rows_for(caption: Caption, mix: Column | None, count: int) -> tuple[str, np.ndarray]:
    """Return the caption's label without any mix's name, and the rows that it is for."""
    words = caption.label.split()
    for cut in range(1, len(words)) if mix and QUANTITIES[caption.key].is_numeric else ():
        for label, name in ((words[:cut], words[cut:]), (words[cut:], words[:cut])):
            wanted = _mix_key("".join(name))
            names = [text for text in set(mix.texts if mix else ()) if _mix_key(text) == wanted]
            if names and mix and read_heading(" ".join(label)).key == caption.key:
                return " ".join(label), np.isin(mix.texts, names)
    # "Gsb B" may be for a mix B that has no rows here.
    is_plain = read_heading(caption.label).key and not (
        mix and re.search(r"\d| \w$", caption.label.replace("200", ""))
    )
    return caption.label, np.full(count, bool(is_plain))


def _mix_key(name: str) -> str:
    return re.sub(r"[-()]", "", name_key(name))
