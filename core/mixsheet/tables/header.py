"""Finding the headings among the titles, bands, units and descriptions at the top of a sheet."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median

import numpy as np

from mixsheet.errors import InputError
from mixsheet.marshall.headings import Heading, is_result, read_heading
from mixsheet.marshall.units import UNITS, parse_unit
from mixsheet.tables.added import our_columns
from mixsheet.tables.column import NO_VALUE
from mixsheet.tables.dates import readings
from mixsheet.tables.grid import DATE, NUMBER, TEXT, Grid
from mixsheet.tables.row_labels import is_limit, summary_label
from mixsheet.tables.typed_numbers import UNIT, parse_number
from mixsheet.wording import fold

_ROWS_SEARCHED = 150
# Sizes in mm. The first are those that no row of results is likely to hold together.
_TELLING_SIEVES = {
    37.5,
    31.5,
    26.5,
    22.4,
    19,
    13.2,
    12.7,
    12.5,
    9.5,
    6.3,
    4.75,
    2.36,
    1.18,
    0.425,
    0.075,
    0.063,
}
_SIEVES = {
    *_TELLING_SIEVES,
    *(63, 53, 50, 45, 40, 25, 20, 16, 14, 11.2, 10, 8, 5.6, 5, 4.8, 4, 2.5, 2, 1),
    *(0.85, 0.6, 0.5, 0.42, 0.3, 0.25, 0.18, 0.15, 0.125, 0.08, 0.074),
}
# The letters, numbers and sums that forms print under their headings: A, (3), D = C - B.
_FORM_KEY = re.compile(r"\(?[a-z]\)?|\(\d+\)|\(?[a-z]\)? ?=.+|[(\d ]*[a-z][) ]*([-+/*x][(\d ]*[a-z]?[) ]*)+")


@dataclass(frozen=True)
class Label:
    heading: str
    band: str
    note: str
    meaning: Heading


@dataclass(frozen=True)
class Header:
    """`row` holds the names; `rows` are all the rows of the header, each with what it is."""

    row: int
    rows: dict[int, str]
    labels: dict[int, Label]
    data_above: list[int]
    our_columns: frozenset[int]


@lru_cache(maxsize=4096)
def is_unit(text: str) -> bool:
    bare = fold(text).strip("()[] ")
    spelled = any(parse_unit(kind, bare) for kind in UNITS)
    return spelled or bool(re.fullmatch(rf"{UNIT}|-*|divs?|divisions|pa\.?s|rpm|\W?\w\W?/\w+", bare))


class _Top:
    """The first filled rows of a sheet, as texts, and which of their cells hold values rather than words."""

    def __init__(self, grid: Grid, ours: frozenset[int]) -> None:
        self.grid = grid
        columns = {index: cells for index, cells in grid.columns.items() if index not in ours}
        filled = np.zeros(grid.height, bool)
        for cells in columns.values():
            filled |= cells.kinds != 0
        self.texts: dict[int, dict[int, str]] = {}
        self.values: dict[int, set[int]] = {}
        for row in np.flatnonzero(filled)[:_ROWS_SEARCHED].tolist():
            texts = {index: cells.text(row) for index, cells in columns.items() if cells.kinds[row]}
            self.texts[row] = {index: " ".join(text.split()) for index, text in texts.items()}
            self.values[row] = {
                index for index, text in texts.items() if _is_value(columns[index].kinds[row], text)
            }
        with_values = [row for row in self.texts if self.values[row]] or list(self.texts)
        width = np.percentile([len(self.texts[row]) for row in with_values], 75) if with_values else 0
        body = [row for row in with_values if 2 * len(self.texts[row]) > width]
        counts = Counter(index for row in body for index in self.texts[row])
        numbers = Counter(index for row in body for index in self.values[row])
        self.used = {index for index, count in counts.items() if 4 * count >= len(body)}
        self.numeric = {index for index in self.used if 2 * numbers[index] >= counts[index]}

    def names(self, row: int) -> dict[int, str]:
        """The cells of a row that can be headings: words, and a run of sieve sizes."""
        texts, values = self.texts[row], self.values[row]
        sizes = [number[0] for index in sorted(values) if (number := parse_number(texts[index]))]
        sieves = _are_sieves(sizes)
        return {
            index: text
            for index, text in texts.items()
            if (sieves or index not in values) and not (len(text) > 1 and NO_VALUE.fullmatch(text))
        }

    def score(self, row: int) -> float:
        """How much a row looks like the row of names; 0 if it cannot be."""
        names = self.names(row)
        if 2 * len(self.values[row] - names.keys()) > len(names) or self.is_summary(row):
            return 0
        if _is_units(names) and row != next(iter(self.texts)):
            return 0
        spans = [box for box in self.grid.merges if box.top == row and box.left in names and len(names) > 1]
        covered = set(names).union(*(range(box.left, box.right + 1) for box in spans))
        wanted = self.numeric or self.used
        if 2 * len(covered & wanted) < len(wanted) or len(names) < min(2, len(self.used)):
            return 0
        known = {read_heading(name).key for name in names.values()} - {None}
        captions = sum(name.endswith(":") for name in names.values())
        return len({names[index] for index in self.used & names.keys()}) + len(known) / 2 - captions / 2

    def names_results(self, row: int) -> bool:
        keys = {read_heading(text).key for text in self.texts[row].values()}
        return sum(is_result(key) for key in keys) > 1

    def is_data(self, row: int) -> bool:
        return 2 * len(self.values[row] & self.numeric) > len(self.numeric)

    def is_summary(self, row: int) -> bool:
        texts = list(self.texts[row].values())
        labelled = summary_label(texts[0]) and self.values[row]
        return bool(labelled) or 2 * sum(map(is_limit, texts)) >= len(texts)

    def role_below(self, row: int, above: int) -> str | None:
        """Say what a row under the names is; None if it is the first row of the table's body."""
        texts, names = self.texts[row], self.texts[above]
        if list(texts.values()) == [str(number + 1) for number in range(max(len(texts), 5))]:
            return "column numbers"
        if _is_units(texts) and not any(parse_number(text) and not is_unit(text) for text in texts.values()):
            return "units"
        if self.values[row] - self.names(row).keys() or self.is_summary(row) or not self.numeric:
            return None
        if len(texts) > 2 and 2 * sum(bool(_FORM_KEY.fullmatch(fold(t))) for t in texts.values()) > len(
            texts
        ):
            return "column letters"
        words = {text for index, text in self.names(row).items() if index in self.numeric}
        gaps = {index for index in texts if index in self.numeric and index not in names}
        lengths = [median(map(len, cells.values())) for cells in (texts, names)]
        if len(words) > 1 and lengths[0] > max(20, 1.3 * lengths[1]) and 3 * len(gaps) < len(texts):
            return "descriptions"
        # A specimen with words in place of its results is no second row of headings.
        needs_more = gaps or len(set(names.values())) < len(names)
        is_complete = not self.values[row] and len(words) >= max(2, 0.6 * len(self.numeric))
        return "headings" if (words and needs_more) or is_complete else None

    def is_band(self, row: int, below: int) -> bool:
        """Whether a row above the names groups or continues them, rather than being a title or a caption."""
        texts = self.texts.get(row)
        if not texts or self.values[row] or any(text.endswith(":") for text in texts.values()):
            return False
        if len(texts) == 1 and len(next(iter(texts.values())).split()) > 2:
            spans = [box.width for box in self.grid.merges if box.top == row]
            return bool(spans) and 2 * max(spans) <= len(self.used)
        first = min(self.texts[below])
        return max(texts) > first + 1 or (min(texts) > first and len(self.used) < 4)


def _is_value(kind: int, text: str) -> bool:
    if kind != TEXT:
        return kind in (NUMBER, DATE)
    return not text[0].isalpha() and bool(parse_number(text) or any(readings(text)))


def _are_sieves(sizes: list[float]) -> bool:
    is_run = len(set(sizes)) == len(sizes) >= 3 and sizes in (sorted(sizes), sorted(sizes, reverse=True))
    is_telling = len(_TELLING_SIEVES.intersection(sizes)) > 1 or len(sizes) > 5
    return is_run and is_telling and len(_SIEVES.intersection(sizes)) >= 0.8 * len(sizes)


def _is_units(texts: dict[int, str]) -> bool:
    units = [text for text in texts.values() if is_unit(text) or re.fullmatch(r"\(.*\)|\[.*]", text)]
    # Single letters such as N, g and t also name variables.
    is_sure = any(len(text) > 1 or text == "%" for text in units)
    words = [text for text in texts.values() if text not in units and read_heading(text).key]
    is_rule = len(texts) > 1 and not "".join(texts.values()).strip("-")
    return is_rule or (is_sure and 2 * len(units) >= len(texts) and not words)


def find_header(grid: Grid, first: int | None = None) -> Header:
    """Find the header's rows and labels. `first` is the first row of names, where that is known."""
    ours = our_columns(grid)
    top = _Top(grid, ours)
    if not top.texts:
        raise InputError(f"{grid.name} is empty. Choose a file or a sheet that holds the table.")
    order = list(top.texts)
    first = _first_row_of_names(top) if first is None else first
    rows, names_row = {first: "headings"}, first
    for row in order[order.index(first) + 1 :][:4]:
        role = top.role_below(row, names_row)
        if role is None or top.texts[row] == top.texts[first]:
            break
        rows[row] = role
        if role == "headings" and len(top.texts[row]) >= len(top.texts[names_row]):
            names_row = row
    for row in (first - 1, first - 2):
        if not top.is_band(row, first):
            break
        rows[row] = "headings"
    rows = dict(sorted(rows.items()))
    spread = {row: _spread(top, row, row < names_row) for row, role in rows.items() if role == "headings"}
    labels = {index: _label(top, index, rows, spread) for index in grid.columns}
    above = [row for row in order if row < first and len(top.values[row]) > 2 and top.is_data(row)]
    return Header(names_row, rows, labels, above, ours)


def _first_row_of_names(top: _Top) -> int:
    scores = {row: score for row in top.texts if (score := top.score(row))}
    if not scores:
        raise InputError(
            f"{top.grid.name} has no row of headings above its values. Add one, with a name over each column."
        )
    # Project details and constants look like headings too, but have no more than one row of values.
    served = {row: _data_rows_under(top, row, scores) for row in scores}
    enough = min(2, max(served.values()))
    scores = {row: score for row, score in scores.items() if served[row] >= enough}
    best = max(scores.values())
    return next(row for row, score in scores.items() if score >= 0.7 * best)


def _data_rows_under(top: _Top, start: int, names: dict[int, float]) -> int:
    """Count the rows of values from `start` down to where other headings begin."""
    count, is_unbroken = 0, True
    for above, row in pairwise(row for row in top.texts if row >= start):
        is_unbroken = is_unbroken and row == above + 1 and not (top.values[above] and above not in names)
        is_same = top.texts[row] == top.texts[start]
        is_rival = row in names and (names[row] >= names[start] or (count == 1 and top.names_results(row)))
        if is_rival and not is_unbroken and not is_same:
            break
        count += row not in names and top.is_data(row)
    return count


def _spread(top: _Top, row: int, is_band: bool) -> dict[int, str]:
    """Return a header row's texts, each repeated over the columns that it stands above."""
    texts = dict(top.texts[row])
    merges = [box for box in top.grid.merges if box.top == row and box.left in texts]
    for box in merges:
        texts.update(dict.fromkeys(range(box.left, box.right + 1), texts[box.left]))
    # Without merges a band is written once, at its left end, and reaches until a name comes again.
    if is_band and not merges and len(set(texts.values())) == len(texts):
        below, seen = top.texts.get(row + 1, {}), set[str]()
        for index, name in below.items():
            if index in texts:
                seen = set()
            elif index - 1 in texts and index - 1 in below and name not in seen:
                texts[index] = texts[index - 1]
            seen.add(name)
    return texts


def _rules_out(band: str) -> bool:
    """ "Target" or "Core samples" rules out the columns below; "Marshall mix design" only introduces them."""
    meanings = read_heading(band).meanings
    if "other" in meanings:
        return len(band.split()) <= 3
    return "design" in meanings and meanings != {"design", "mix"} and len(band.split()) <= 3


def _label(top: _Top, index: int, rows: dict[int, str], spread: dict[int, dict[int, str]]) -> Label:
    parts = list(dict.fromkeys(texts[index] for texts in spread.values() if index in texts))
    units, notes = (
        [text for row in rows if rows[row] == role and (text := top.texts[row].get(index))]
        for role in ("units", "descriptions")
    )
    while len(parts) > 1 and (is_unit(parts[-1]) or _FORM_KEY.fullmatch(fold(parts[-1]))):
        last = parts.pop()
        units += [last] if is_unit(last) else []
    name, band = (parts[-1] if parts else ""), " ".join(parts[:-1])
    for unit in (unit.strip("()[] ") for unit in units):
        if unit.strip("-") and f"({unit})" not in name:
            name = f"{name} ({unit})".strip()
    meaning = read_heading(name)
    # The nearest band first: a sheet-wide "Test results" above it adds nothing.
    for outer in dict.fromkeys((band, *parts[-2:-1])) if band else ():
        whole = read_heading(f"{outer} {name}")
        if meaning.key and not whole.key and _rules_out(outer):
            return Label(f"{outer} {name}", band, " ".join(notes), Heading(None, meaning.key, whole.meanings))
        is_own = sum(text == outer for texts in spread.values() for text in texts.values()) == 1
        if whole.key and (whole.key != meaning.key or is_own):
            return Label(f"{outer} {name}", band, " ".join(notes), whole)
    return Label(name, band, " ".join(notes), meaning)
