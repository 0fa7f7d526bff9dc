"""Reading a table of percent passing, with the sieves down its side or along its top."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mixsheet.errors import InputError
from mixsheet.expressions.numeric import Floats
from mixsheet.marshall.gradation import NAMED_SIEVES
from mixsheet.tables.column import NO_VALUE
from mixsheet.tables.grid import Grid
from mixsheet.tables.read import read_grid
from mixsheet.tables.sources import SourceWorkbook, is_workbook
from mixsheet.tables.typed_numbers import parse_number
from mixsheet.wording import fold
from mixsheet.xlsx.package import load_bytes

_LARGEST = 200
_LEAST_SIEVES = 3
_SIEVE_WORD = re.compile(r"sieve|size|opening|^\(?(mm|in|inch|inches)\)?$")
_MILLIMETRES = re.compile(r"\bmm\b")
_MIN, _MAX = re.compile(r"\b(min|minimum|lower|low|lsl)\b"), re.compile(r"\b(max|maximum|upper|high|usl)\b")
_DERIVED = re.compile(r"\b(blend|blended|combined|total|mid|middle|target|jmf|remarks?)\b")
# Words that a heading of limits or of results may have besides. Any other word may be a stockpile's name.
_PLAIN_WORD = re.compile(
    r"spec\w*|limits?|band|range|point|grad\w+|pass\w*|percent\w*|value|aggregates?|mix|job|formula|of|the"
)
_GSB, _SHARE = re.compile(r"\bgsb\b|bulk"), re.compile(r"\b(shares?|proportions?)\b")
_BINDER = re.compile(r"binder|bitumen|asphalt content|\b(pb|ac)\b")
_OTHER_PROPERTY = re.compile(r"ssd|saturated|apparent|density|absor")
_LEAST_TOP_SIEVE = 2.36
# The other sizes that standards print for the same sieve.
_ROUNDED_SIEVES = {50.8: 50.0, 38.1: 37.5, 25.4: 25.0, 19.1: 19.0, 12.7: 12.5, 9.52: 9.5, 6.35: 6.3}
_ROUNDED_SIEVES |= {4.8: 4.75, 4.76: 4.75, 2.38: 2.36, 0.425: 0.42, 0.074: 0.075}
_OTHER_NAMES = {'1/4"': 6.3, "#10": 2.0, "#40": 0.42, "#80": 0.18}


@dataclass(frozen=True)
class Gradations:
    """Sieves are in mm, largest first. `passing` has a column for each name, and `limits` a min and a max.

    `binders` are the binder contents of reclaimed materials. NaN is a blank.
    """

    names: list[str]
    sieves: list[float]
    passing: Floats
    limits: Floats
    gravities: Floats
    shares: Floats
    binders: Floats


def is_gap(text: str) -> bool:
    """A blank, a dash or "n/a" says that nothing was measured. An error such as #REF! hides what was."""
    return not text or (bool(NO_VALUE.fullmatch(text)) and not text.startswith("#"))


def sieve_size(label: str) -> float | None:
    """Return the opening in mm that a label names, if any.

    >>> [sieve_size(label) for label in ("0,075", "4.75 mm", "No. 200", '3/4"', "600 µm", "Pan")]
    [0.075, 4.75, 0.075, 19.0, 0.6, None]
    """
    text = fold(label).replace("⁄", "/")
    if inside := re.search(r"([\d.,]+) ?(mm|[μu]m|micron)", text):
        number, scale = parse_number(inside[1]), 1 if inside[2] == "mm" else 1000
    else:
        name = re.sub(r"^(no\.?|#) ?", "#", re.sub(r" ?(inch|in\.?|'')$", '"', text)).replace("-", " ")
        if size := NAMED_SIEVES.get(name) or _OTHER_NAMES.get(name):
            return size
        number, scale = parse_number(text), 1
    if number is None or number[2] or number[0] <= 0:
        return None
    return _ROUNDED_SIEVES.get(number[0] / scale, number[0] / scale)


class _View:
    """The grid turned so that each sieve has a line, and each stockpile a place along it."""

    def __init__(self, grid: Grid, turned: bool) -> None:
        self._grid, self._turned = grid, turned
        sides = range(grid.height), range(max(grid.columns, default=0) + 1)
        self.lines, self.places = sides[::-1] if turned else sides

    def _cell(self, line: int, place: int) -> tuple[int, int]:
        return (place, line) if self._turned else (line, place)

    def text(self, line: int, place: int) -> str:
        return self._grid.text(*self._cell(line, place))

    def where(self, line: int, place: int) -> str:
        return self._grid.where(*self._cell(line, place))

    def number(self, line: int, place: int | None, most: float = 100) -> float:
        if place is None or is_gap(text := self.text(line, place)):
            return np.nan
        number, (row, column) = parse_number(text), self._cell(line, place)
        value = number[0] if number and number[2] in ("", "%") else np.nan
        if isinstance(self._grid.value(row, column), float) and row in self._grid.percent_rows.get(
            column, ()
        ):
            value = round(value * 100, 9)
        if not 0 <= value <= most:
            raise InputError(
                f'{self.where(line, place)}: "{text}" is not a number from 0 to {most:g}. Correct it.'
            )
        return value

    def corner(self) -> tuple[int, int] | None:
        """The heading of the sieves: a cell that names them, beside other headings and above sizes."""
        for line in self.lines:
            texts = [fold(self.text(line, place)) for place in self.places]
            named = [
                place
                for place, text in enumerate(texts)
                if _names_sieves(text) and self.count_sizes(line, place) >= _LEAST_SIEVES
            ]
            others = [text for place, text in enumerate(texts) if text and place not in named]
            if named and len(others) > 1:
                return line, max(named, key=lambda place: bool(_MILLIMETRES.search(texts[place])))
        return None

    def count_sizes(self, line: int, place: int) -> int:
        """Return how many cells below this one could be sieve sizes."""
        return sum(bool(sieve_size(self.text(below, place))) for below in self.lines[line + 1 :])


def _names_sieves(heading: str) -> bool:
    """Return whether a heading is that of the sieves, and not a stockpile's such as "10 mm single size"."""
    return bool(_SIEVE_WORD.search(heading)) and not re.search(r"(?<![a-z\d])\d+ ?(mm|\"|$)", heading)


def read_gradations(path: Path) -> Gradations:
    """Read the file's one table of gradations, on whichever sheet it is."""
    data = load_bytes(path)
    book = SourceWorkbook(path, data) if is_workbook(path, data) else None
    grids = [book.grid(sheet) for sheet in book.sheets] if book else [read_grid(path)]
    tables = {grid.sheet: table for grid in grids if (table := _table(grid))}
    if len(tables) > 1:
        raise InputError(
            f"{path} has gradations on several sheets: {', '.join(map(str, tables))}. Copy the one for this "
            "design to a file of its own."
        )
    if not tables:
        raise InputError(
            f'{path} has no table of gradations. Head a column "Sieve (mm)", and beside it '
            "give each stockpile a named column of percent passing."
        )
    return _read(*tables.popitem()[1])


def _table(grid: Grid) -> tuple[_View, int, int] | None:
    """Return a sheet's table as its view, and the line and place of the heading of its sieves."""
    if len(grid.columns) > _LARGEST or grid.height > _LARGEST * 25:
        return None
    found = [(view, *corner) for view in (_View(grid, False), _View(grid, True)) if (corner := view.corner())]
    # Stockpiles are often named by a size too, but there are more sieves than such names.
    return max(found, key=lambda each: each[0].count_sizes(*each[1:]), default=None)


def _read(view: _View, top: int, side: int) -> Gradations:
    lines, extras = _lines(view, top, side)
    sieves = sorted(lines, reverse=True)
    piles, ends = _places(view, top, side, list(lines.values()), list(extras.values()))
    passing = np.array([[view.number(lines[sieve], place) for place in piles] for sieve in sieves])
    if not np.nan_to_num(passing).max(initial=0) > 1:
        raise InputError(f"{view.where(top, side)}: give each stockpile's percent passing, from 0 to 100.")
    for column, place in enumerate(piles):
        rises = np.flatnonzero(passing[:, column] > np.fmin.accumulate(passing[:, column]))
        if len(rises):
            raise InputError(
                f"{view.where(lines[sieves[rises[0]]], place)}: the percent passing is higher than for a "
                "larger sieve. Give percent passing, not retained."
            )
    gravities, shares, binders = (
        np.array([view.number(extras[label], place, most) if label in extras else np.nan for place in piles])
        for label, most in ((_GSB, 5), (_SHARE, 100), (_BINDER, 40))
    )
    limits = np.array([[view.number(lines[sieve], place) for place in ends] for sieve in sieves])
    return Gradations(
        [view.text(top, place) for place in piles], sieves, passing, limits, gravities, shares, binders
    )


def _places(
    view: _View, top: int, side: int, sieves: list[int], extras: list[int]
) -> tuple[list[int], list[int | None]]:
    """Return the places of the stockpiles, and of the minimum and the maximum. Blends are passed over."""
    headings = {
        place: fold(view.text(top, place))
        for place in view.places
        if place != side and any(view.text(line, place) for line in sieves)
    }
    piles: list[int] = []
    ends: dict[re.Pattern[str], int] = {}
    for place, text in headings.items():
        kind = next((kind for kind in (_MIN, _MAX, _DERIVED) if kind.search(text)), None)
        rest = re.findall(r"[^\W_]+", _DERIVED.sub("", _MAX.sub("", _MIN.sub("", text))))
        # "MoRTH min" is a limit beside "MoRTH max". Alone, "Min. filler" may be a stockpile.
        other = _MAX if kind is _MIN else _MIN
        twins = [other.sub("", heading) for heading in headings.values() if other.search(heading)]
        is_plain = kind and (all(map(_PLAIN_WORD.fullmatch, rest)) or kind.sub("", text) in twins)
        is_described = any(view.text(line, place) for line in extras)
        is_sized = re.fullmatch(r"(?!sieve)[a-z]+ size", text)
        if is_plain and kind in ends:
            raise InputError(f"{view.where(top, place)}: this is a second column of limits. Keep one pair.")
        if is_plain and kind in (_MIN, _MAX) and not is_described:
            ends[kind] = place
        elif (is_plain and kind is _DERIVED) or (_names_sieves(text) and not is_sized and not is_described):
            continue
        elif not text or "retained" in text:
            raise InputError(
                f"{view.where(top, place)}: name the stockpile here, and give its percent passing."
            )
        elif (kind or is_sized) and not is_described:
            raise InputError(
                f'{view.where(top, place)}: is "{view.text(top, place)}" a stockpile? If so, give it a Gsb '
                'or a share, or another name. If not, head it "Min", "Max" or "Blend", or delete it.'
            )
        else:
            piles.append(place)
    return piles, [ends.get(_MIN), ends.get(_MAX)]


def _lines(view: _View, top: int, side: int) -> tuple[dict[float, int], dict[re.Pattern[str], int]]:
    """The line of each sieve, and those of the gravities, the shares and the binder contents."""
    sieves: dict[float, int] = {}
    extras = {}
    for line in view.lines[top + 1 :]:
        label = view.text(line, side) or view.text(line, 0)
        extra = next((word for word in (_GSB, _SHARE, _BINDER) if word.search(fold(label))), None)
        numbers = sum(
            parse_number(view.text(line, place)) is not None for place in view.places if place != side
        )
        if extra and numbers and (extra in extras or _OTHER_PROPERTY.search(fold(label))):
            raise InputError(
                f'{view.where(line, side)}: "{label}" cannot be used. Keep one line each of Gsb (oven-dry), '
                "Share and Binder."
            )
        if extra and numbers:
            extras[extra] = line
        elif (size := sieve_size(label)) and size not in sieves and size < _LARGEST:
            sieves[size] = line
        elif numbers and fold(label) != "pan":
            raise InputError(
                f'{view.where(line, side)}: "{label}" is not a new sieve size. Give each sieve once, in mm; '
                "the other lines may be Gsb, Share and Binder."
            )
    if list(sieves) not in (sorted(sieves), sorted(sieves, reverse=True)):
        raise InputError(
            f"{view.where(top, side)}: the sieves are out of order. Give them all in mm, by size."
        )
    if max(sieves, default=0) < _LEAST_TOP_SIEVE:
        raise InputError(
            f'{view.where(top, side)}: give the sieves in mm, or by names such as 3/4" and No. 4.'
        )
    return sieves, extras
