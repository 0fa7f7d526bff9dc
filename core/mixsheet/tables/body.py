"""Sorting the rows under the header into data, and the means, limits and notes that lie among them."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from mixsheet.errors import InputError
from mixsheet.marshall.headings import is_measured, is_result, read_heading
from mixsheet.tables.captions import captions_in
from mixsheet.tables.carrying import LARGEST_SET
from mixsheet.tables.chosen_rows import SKIP
from mixsheet.tables.grid import DATE, ERROR, TEXT, Grid
from mixsheet.tables.header import Header, is_unit
from mixsheet.tables.row_labels import DESIGN, MEAN, digits_alike, is_limit, name_shape, summary_label
from mixsheet.wording import fold

_MOST_DECIMALS = 6
NOTE, SHIFTED = "note", "more values than headings"
REPEATED, OTHER_TABLE = "repeated headings", "another table"
_NAMING = ("specimen_id", "set")


class Body:
    """The data rows of a table.

    Attributes:
        skipped: The reason for each filled row that is not among `rows`.
        suspects: Those of them that have a label, but are filled in as fully as a specimen.
    """

    def __init__(
        self, grid: Grid, header: Header, indices: list[int], summaries: bool, chosen: Mapping[int, str]
    ) -> None:
        self._grid, self._header = grid, header
        self._columns = {index: grid.columns[index] for index in indices if header.labels[index].heading}
        self._keys = {index: header.labels[index].meaning.key for index in self._columns}
        self._start = max(header.rows) + 1
        self._filled = self._count([cells.kinds != 0 for cells in self._columns.values()])
        self._open = self._filled > 0
        self._open[: self._start] = False
        self._numeric = [index for index in self._columns if self._is_numeric(index)]
        self._values = self._count([self._has_value(index) for index in self._numeric])
        self._width = float(np.median(self._filled[self._open])) if self._open.any() else 0.0
        self._numbers = float(np.median(self._values[self._open])) if self._open.any() else 0.0
        self.skipped: dict[int, str] = {}
        self.suspects: list[int] = []
        self._used = [row for row, role in chosen.items() if role != SKIP]
        self._skip([row for row, role in chosen.items() if role == SKIP], "as you asked")
        self._skip([row for row in grid.totals_rows if row < grid.height], "the Table's totals")
        self._skip_shifted_rows()
        self._skip_repeated_headings()
        if summaries:
            self._skip_labelled()
        if summaries and sum(map(is_measured, self._keys.values())) > 1:
            self._skip_zeros()
            self._skip_unlabelled_means()
            self._skip_last_total()
        if summaries:
            self._skip_captions()
        self._skip_notes(has_limits=not summaries)
        self.rows = np.flatnonzero(self._open)
        # Labels that follow a mean or each other are a block of statistics.
        labelled = set(self.suspects)
        self.suspects = sorted(
            row
            for row in labelled
            if self.skipped[row] == DESIGN
            or (labelled.isdisjoint((row - 1, row + 1)) and self.skipped.get(row - 1) != MEAN)
        )

    def _count(self, masks: list[np.ndarray]) -> np.ndarray:
        return sum(masks, np.zeros(self._grid.height, np.int16))

    def _has_value(self, index: int) -> np.ndarray:
        cells = self._columns[index]
        found = np.isfinite(cells.typed.values) | (cells.kinds == DATE)
        # "0.25 mm" in a row of units is no value.
        small = np.flatnonzero(np.isin(cells.typed.values, (0.25, 0.1, 0.01))) if cells.typed.units else ()
        found[[row for row in small if row in cells.typed.units and is_unit(cells.text(int(row)))]] = False
        return found

    def _is_numeric(self, index: int) -> bool:
        filled = (self._columns[index].kinds[self._open] != 0).sum()
        return bool(0 < filled <= 2 * self._has_value(index)[self._open].sum())

    def _texts(self, row: int) -> dict[int, str]:
        return {index: cells.text(row) for index, cells in self._columns.items() if cells.kinds[row]}

    def _skip(self, rows: np.ndarray | list[int], reason: str) -> None:
        rows = np.asarray(rows, int)
        rows = np.setdiff1d(rows, self._used) if self._used else rows
        self.skipped.update(dict.fromkeys(rows[self._open[rows]].tolist(), reason))
        self._open[rows] = False

    def _skip_shifted_rows(self) -> None:
        """An unquoted comma in a CSV row moves every later value under the wrong heading."""
        counts = self._grid.field_counts
        if counts is None:
            return
        width = max(counts[row] for row in self._header.rows)
        spilled = [np.isfinite(cells.typed.values) for i, cells in self._grid.columns.items() if i >= width]
        rows = np.flatnonzero(self._open & (self._count(spilled) > 0))
        if 2 * len(rows) > self._open.sum():
            raise InputError(
                f"{self._grid.name}, row {rows[0] + 1} has more values than there are headings. Add the "
                "missing heading or, if the numbers have decimal commas, save the file with semicolons."
            )
        self._skip(rows, SHIFTED)

    def _skip_repeated_headings(self) -> None:
        earlier = [{i: fold(text) for i, text in self._texts(row).items()} for row in self._header.rows]
        wordy = (
            (2 * self._values < self._filled) & (self._filled > 1) & (4 * self._values < len(self._numeric))
        )
        other_table = None
        for row in np.flatnonzero(self._open & wordy).tolist():
            texts = {index: fold(text) for index, text in self._texts(row).items()}
            if any(texts.items() <= names.items() for names in earlier):
                self._skip([row], REPEATED)
                self._skip_other_table(other_table, row)
                other_table = None
            elif other_table is None and self._begins_other_table(row, texts, earlier):
                other_table = row
        self._skip_other_table(other_table, self._grid.height)

    def _begins_other_table(self, row: int, texts: dict[int, str], earlier: list[dict[int, str]]) -> bool:
        if self._values[row] or not self._values[row + 1 : row + 4].any():
            return False
        in_numeric = [text for index, text in texts.items() if index in self._numeric]
        known = sum(text in names.values() for names in earlier for text in set(in_numeric))
        named = {key for text in texts.values() if is_measured(key := read_heading(text).key)}
        stands_apart = not self._filled[row - 1] or len(named) > 2
        follows_names = self.skipped.get(row - 1) == REPEATED
        has_other_units = follows_names and sum(map(is_unit, in_numeric)) > 1
        if known < 2 and not has_other_units and not (len(named) > 1 and in_numeric and stands_apart):
            return False
        if has_other_units or len(texts) >= 0.8 * len(self._columns):
            raise InputError(
                f"{self._grid.name}, row {row + 1}: new headings begin here that differ from those in row "
                f"{self._header.row + 1}. Make them the same, or move the second table to a sheet of its own."
            )
        return True

    def _skip_other_table(self, start: int | None, stop: int) -> None:
        if start is not None:
            self._skip(np.arange(start, stop), f"{OTHER_TABLE}, from row {start + 1}")

    def _labels(self, index: int) -> dict[int, str]:
        cells = self._grid.columns[index]
        if cells.texts is None:
            return {}
        rows = np.flatnonzero(self._open & (cells.kinds == TEXT) & np.isnan(cells.typed.values))
        if not len(rows):
            return {}
        words, places = cells.words
        alike = digits_alike(words)
        known = {text: summary_label(text) or "" for text in set(alike)}
        labels = np.array([known[text] for text in alike], object)[places[rows]]
        return dict(zip(rows[labels != ""].tolist(), labels[labels != ""].tolist(), strict=True))

    def _skip_labelled(self) -> None:
        # A label may also stand in the margin, left of the first heading.
        margin = [index for index in self._grid.columns if index < min(self._columns, default=0)]
        for index in (*margin, *self._columns):
            labels = self._labels(index)
            counts = Counter(labels.values())
            means = np.array([row for row, label in labels.items() if label == MEAN], int)
            true_means = set(means[self._are_means(means, 1)].tolist()) if len(means) else set()
            names_rows = (
                index in (*margin, *self._numeric)
                or self._keys[index] in _NAMING
                or 0 < len(means) <= 2 * len(true_means)
            )
            total, found = self._open.sum(), dict[str, list[int]]()
            for row, label in labels.items():
                # A log of nothing but means is a log of results.
                if counts[label] > 0.6 * total and counts[label] > 1:
                    continue
                # Several rows named "Design" are the specimens of the design.
                if label == DESIGN and DESIGN in (labels.get(row - 1), labels.get(row + 1)):
                    continue
                is_label = names_rows and not self._is_remark(row, index)
                if not (is_label and row in true_means) and self._is_specimen(row, index, label):
                    continue
                if (
                    is_label
                    or (label == DESIGN and self._is_full(row))
                    or self._stands_out(row, index, counts[label])
                ):
                    found.setdefault(label, []).append(row)
            for label, rows in found.items():
                is_suspect = self._open & self._has_results
                self._skip(rows, label)
                self.suspects += [
                    r for r in rows if is_suspect[r] and r in self.skipped and r not in true_means
                ]

    @cached_property
    def _has_results(self) -> np.ndarray:
        """Which rows have every result that most rows have."""
        keys = self._keys
        results = [self._has_value(i) for i in self._numeric if is_result(keys[i])]
        usual = [filled for filled in results if filled[self._open].mean() > 0.75] if self._open.any() else []
        return (self._count(usual) == len(usual)) & bool(usual)

    def _is_full(self, row: int) -> bool:
        return bool(self._filled[row] >= self._width and self._values[row] + 1 >= self._numbers)

    def _is_specimen(self, row: int, index: int, label: str) -> bool:
        """Whether the row has its own name and all its results, so that "Below spec" is only a remark."""
        names = (self._columns[i] for i, key in self._keys.items() if key == "specimen_id" and i != index)
        return (
            label != DESIGN
            and any(cells.kinds[row] for cells in names)
            and bool(self._has_results[row] or self._is_full(row))
        )

    def _is_remark(self, row: int, index: int) -> bool:
        """Whether the word only replaces one result, as "max" does where the dial ran out."""
        key = self._keys.get(index)
        is_result = is_measured(key) and not str(key).startswith("Pb")
        before = [cells.kinds[row] != 0 for i, cells in self._columns.items() if i < index]
        return is_result and len(before) > 1 and all(before) and self._filled[row] >= self._width

    def _stands_out(self, row: int, index: int, count: int) -> bool:
        """Whether a word such as "average" or "Total" labels the row, though it could also be a category."""
        before = [i for i, cells in self._columns.items() if i < index and cells.kinds[row]]
        if not before and count == 1:
            return True
        blank_names = any(key in _NAMING and not self._columns[i].kinds[row] for i, key in self._keys.items())
        leads = not any(i in self._numeric for i in before)
        return bool((leads or blank_names) and self._filled[row] < self._width)

    def _are_means(self, rows: np.ndarray, least_varying: int) -> np.ndarray:
        """Whether each row holds, to its own digits, the means of the rows just above it."""
        found = np.zeros(len(rows), bool)
        measured = [index for index in self._numeric if self._keys[index] not in _NAMING]
        for size in range(2, LARGEST_SET + 1):
            alive = np.flatnonzero(rows - size >= self._start)
            varying = np.zeros(len(rows), int)
            for index in measured:
                if not len(alive):
                    break
                values = self._columns[index].typed.values
                own, above = values[rows[alive]], values[rows[alive, None] - np.arange(1, size + 1)]
                # Beside 2.382 and 2.385, a 2.4 is 2.400. Unrounded values say nothing of their mean's digits.
                theirs = _decimals(above).max(axis=1, initial=0)
                decimals = np.maximum(_decimals(own), theirs * (theirs < _MOST_DECIMALS))
                varying[alive] += (np.ptp(above, axis=1) > 0) & np.isfinite(own)
                alive = alive[~(np.abs(above.mean(axis=1) - own) > 0.51 * 10.0**-decimals)]
            found[alive] |= varying[alive] >= least_varying
        return found

    def _skip_unlabelled_means(self) -> None:
        """A mean row with no label shows by a blank where the two rows above have a value."""
        blanks, is_specimen = [], np.zeros(self._grid.height, bool)
        for index, cells in self._columns.items():
            filled = self._has_value(index) if index in self._numeric else cells.kinds != 0
            blanks.append(~filled & np.roll(filled, 1) & np.roll(filled, 2))
            if self._keys[index] == "specimen_id":
                is_specimen |= filled
            elif self._keys[index] in ("stability", "flow"):
                is_specimen |= blanks[-1]
        self._skip_means_in_other_words()
        # Among many rows, one that has a name or awaits its test matches in three columns by chance.
        for least, chosen in ((3, ~is_specimen), (5, is_specimen)):
            rows = np.flatnonzero(self._open & chosen & (self._count(blanks) > 0))
            self._skip(rows[self._are_means(rows, least)], MEAN)

    def _skip_means_in_other_words(self) -> None:
        """A word where the specimens have numbers, beside the means of the rows above, says "mean"."""
        for cells in (self._columns[index] for index, key in self._keys.items() if key == "specimen_id"):
            rows = np.flatnonzero(self._open & (cells.kinds == TEXT))
            texts = digits_alike(cells.texts[rows].tolist()) if cells.texts is not None else []
            words = rows[np.array(["0" not in text and len(text) > 2 for text in texts], bool)]
            if 0 < 2 * len(words) < self._open.sum():
                self._skip(words[self._are_means(words, 1)], MEAN)

    def _skip_last_total(self) -> None:
        """Leave out an unnamed last row that holds the sums or the means of all the rows."""
        *above, last = np.flatnonzero(self._open) if self._open.sum() > LARGEST_SET else [0]
        if not above or self._filled[last] >= self._width:
            return
        matches = []
        for values in (self._columns[index].typed.values for index in self._numeric):
            others = values[above][np.isfinite(values[above])]
            if np.isfinite(values[last]) and len(others) > 1 and np.ptp(others):
                error = 0.51 * 10.0 ** -max(2, int(_decimals(values[last])))
                matches.append(
                    min(abs(others.mean() - values[last]), abs(others.sum() - values[last])) <= error
                )
        if len(matches) > 2 and all(matches):
            self._skip([int(last)], "totals")

    def _skip_zeros(self) -> None:
        zeros = self._count([cells.typed.values == 0 for cells in self._columns.values()])
        self._skip(np.flatnonzero((zeros == self._filled) & (zeros > 2)), "all zeros")

    def _skip_captions(self) -> None:
        """Leave out lines such as "Mix B | Gsb | 2.63", whose numbers are no results."""
        for index in self._numeric:
            cells = self._columns[index]
            if index + 1 not in self._numeric or cells.texts is None:
                continue
            is_word = (cells.kinds == TEXT) & ~self._has_value(index)
            for row in np.flatnonzero(self._open & is_word & self._has_value(index + 1)).tolist():
                text = cells.text(row)
                key = read_heading(text).key
                is_name = (
                    is_measured(key) and not str(key).startswith("mass") and self._keys[index] not in _NAMING
                )
                if is_name or text.endswith((":", "=")):
                    self._skip([row], NOTE)

        for row in np.flatnonzero(self._open & (2 * self._values <= len(self._numeric))).tolist():
            first = min(self._texts(row))
            if self._filled[row] < self._width and any(
                caption.label_column == first for caption in captions_in(self._grid, row)
            ):
                self._skip([row], NOTE)

    def _skip_notes(self, has_limits: bool) -> None:
        if not self._numeric:
            return
        full = np.flatnonzero(self._open & (2 * self._values > len(self._numeric)))
        if not len(full):
            return
        sparse = self._open & ((self._values == 0) | (2 * self._filled <= self._width + 1))
        gaps = np.flatnonzero(self._filled[full[-1] :] == 0)
        foot = full[-1] + gaps[0] if len(gaps) else self._grid.height
        words = self._count([self._columns[index].kinds != 0 for index in self._numeric]) - self._values
        # Under the last whole row and a gap, a row of words heads something else.
        heads = np.flatnonzero((self._values[foot:] == 0) & (self._filled[foot:] > 1)) + foot
        under = (cells.typed.values[heads[0] :] for cells in self._columns.values() if len(heads))
        if not has_limits and any(np.isfinite(values).any() for values in under):
            self._skip_other_table(int(heads[0]), self._grid.height)
        sparse &= self._open
        limits = self._open & (words > 1) & (words > self._values)
        for row in np.flatnonzero(sparse | limits).tolist():
            texts = self._texts(row)
            in_numeric = [text for index, text in texts.items() if index in self._numeric]
            neighbour = int(full[max(int(np.searchsorted(full, row)) - 1, 0)])
            if not has_limits and sum(map(is_limit, in_numeric)) > max(1, len(in_numeric) / 2):
                # A specimen whose results were off the scale has "< 5" and "> 6" too.
                if not any(self._is_named_like(row, neighbour, i) for i in texts if self._keys[i] in _NAMING):
                    self._skip([row], "limit")
            elif sparse[row] and self._is_note(row, texts, neighbour, row > full[-1], row > foot):
                self._skip([row], NOTE)
                if not has_limits and self._has_results[row] and row in self.skipped:
                    self.suspects.append(row)

    def _is_named_like(self, row: int, other: int, index: int) -> bool:
        text, cells = self._columns[index].text(row), self._columns[index]
        return any(map(str.isdigit, text)) and name_shape(text) == name_shape(cells.text(other))

    def _is_note(self, row: int, texts: dict[int, str], neighbour: int, is_last: bool, is_foot: bool) -> bool:
        index, text = next(iter(texts.items()))
        cells = self._columns[index]
        if cells.kinds[row] != TEXT or np.isfinite(cells.typed.values[row]):
            return False
        if self._is_named_like(row, neighbour, index):
            return False
        if text.endswith((":", "=")):
            return True
        if self._values[row]:
            return is_foot and (index in self._numeric or self._keys[index] in _NAMING)
        if any(column.kinds[row] == ERROR for column in self._columns.values()):
            return False
        is_thin = 2 * len(texts) <= self._width
        return (len(texts) == 1 and is_thin) or (is_last and is_thin) or is_foot or (is_last and ":" in text)


def _decimals(values: np.ndarray) -> np.ndarray:
    return np.sum([np.round(values, digits) != values for digits in range(_MOST_DECIMALS)], axis=0)
