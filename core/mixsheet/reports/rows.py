"""The sheet of rows that were used, which the statistics and the plots read."""

from dataclasses import dataclass

import numpy as np

from mixsheet.learning.descriptive import Descriptive
from mixsheet.learning.folds import Codes
from mixsheet.learning.metrics import Floats
from mixsheet.models.samples import Variable
from mixsheet.models.training import Part, Training
from mixsheet.reports.page import BANNER, CENTRED
from mixsheet.sheets import theme
from mixsheet.sheets.calculator import labelled
from mixsheet.sheets.layout import Box, Content, Formula, Page, Range, Sheet, Style

MOST_LISTED_ROWS = 5000
_MOST_LISTED_CELLS = 150_000
_SAMPLED_ROWS = 1500


def label_of(item: Variable) -> str:
    return labelled(item.name, item.unit)


@dataclass(frozen=True)
class Split:
    """One part's values for all its rows, and the cells of those that are listed."""

    part: Part
    measured: Floats
    position_cells: Range
    measured_cells: Range
    predicted_cells: Range
    error_cells: Range
    deviation_cells: Range

    @property
    def errors(self) -> Floats:
        return self.part.predicted - self.measured

    @property
    def label(self) -> str:
        return self.part.name if self.part.held_out else "Fit to training rows"


class Rows:
    """Lists every row or, of a large table, a random sample. Statistics are formulas only over a whole list.

    The rows of each split stand together, so that each has plain ranges.
    """

    def __init__(
        self, name: str, training: Training, sheet_rows: Codes, warnings: list[str], with_predictions: bool
    ) -> None:
        samples, self._training = training.samples, training
        count, width = len(samples), len(samples.variables) + 10
        self.is_whole = count <= MOST_LISTED_ROWS and count * width <= _MOST_LISTED_CELLS
        order = np.concatenate([part.rows for part in training.parts[::-1]])[:count]
        if not self.is_whole:
            order = order[np.sort(np.random.default_rng(0).permutation(count)[:_SAMPLED_ROWS])]
        self._order, self._next_column = order, 0
        self.sheet = Sheet(name, widths=dict.fromkeys(range(width + 4), 13), tab_color=theme.RULE)
        self._top = self._introduce(warnings) + 1
        self.positions = self._column("No.", np.arange(len(order)) + 1)
        self._column("Row in the data", sheet_rows[samples.rows[order]] + 1)
        self._column("Group", samples.groups[order] + 1)
        self._column(*self._held_out_in())
        self.cells = {item.name: self._variable(item) for item in (*samples.variables, samples.target)}
        self.splits = self._splits() if with_predictions else []
        self.box = Box(self._top, 0, self._top + len(order) - 1, self._next_column - 1)
        self.sheet.freeze = (self._top, 1)
        self.sheet.page = Page(landscape=True, title_rows=(self._top - 1, self._top - 1))

    def live(self, formula: str, value: float | str) -> Content:
        """A statistic of the listed rows; blank where it is not defined."""
        return Formula(f'IFERROR({formula},"")', value) if self.is_whole else value

    def described(self, statistic: Descriptive, cells: Range, values: Floats) -> Content:
        return self.live(statistic.formula(str(cells)), statistic(values))

    def _introduce(self, warnings: list[str]) -> int:
        flow, count = theme.Flow(self.sheet, 8), len(self._training.samples)
        flow.title("Rows used")
        listed = (
            "The report's statistics and plots read this copy of the rows, so do not sort or edit it."
            if self.is_whole
            else f"A random {len(self._order):,} of the {count:,} rows, for the plots; statistics use all."
        )
        flow.note(f"{listed} Whoever gets this workbook can read them.")
        for warning in warnings:
            flow.paragraph(warning, BANNER)
        return flow.row

    def _held_out_in(self) -> tuple[str, np.ndarray]:
        training = self._training
        if training.folds is not None:
            return "Fold", training.folds[self._order] + 1
        names = np.empty(len(training.samples), object)
        for part in training.parts:
            names[part.rows] = part.name
        return "Split", names[self._order]

    def _variable(self, item: Variable) -> Range:
        values = item.values[self._order]
        style = CENTRED.but(text_wrap=False) if item.is_text else theme.figures(np.abs(values).max())
        return self._column(label_of(item), values, style)

    def _column(self, heading: str, values: np.ndarray, style: Style = theme.NUMBER) -> Range:
        column, self._next_column = self._next_column, self._next_column + 1
        self.sheet.put(self._top - 1, column, heading, theme.HEADING)
        theme.fit_row(self.sheet, Box(self._top - 1, column, self._top - 1, column), heading, theme.HEADING)
        return self.sheet.put_column(self._top, column, values.tolist(), style)

    def _splits(self) -> list[Split]:
        parts = self._training.parts
        if self._training.folds is None:
            return self._predictions("Predicted", parts)
        names = ("Predicted, cross-validated", "Fit to training rows")
        return [self._predictions(name, (part,))[0] for name, part in zip(names, parts, strict=True)]

    def _predictions(self, heading: str, parts: tuple[Part, ...]) -> list[Split]:
        """Columns for parts that share no row."""
        samples = self._training.samples
        predicted = np.full(len(samples), np.nan)
        for part in parts:
            predicted[part.rows] = part.predicted
        predicted, measured = predicted[self._order], samples.measured[self._order]
        deviations = 100 * (predicted - measured) / np.where(measured == 0, np.nan, np.abs(measured))
        style = theme.figures(np.abs(samples.measured).max())
        columns = (
            self.positions,
            self.cells[samples.target.name],
            self._column(heading, predicted, style),
            self._column("Absolute error", np.abs(predicted - measured), style),
            self._column("Relative deviation (%)", deviations, theme.number(1)),
        )
        splits = []
        for part in parts:
            places = self._top + np.flatnonzero(np.isin(self._order, part.rows))
            top, bottom = (
                (int(places[0]), int(places[-1])) if len(places) else (self._top + len(measured),) * 2
            )
            cells = (self.sheet.range(top, column.box.left, bottom, column.box.left) for column in columns)
            splits.append(Split(part, samples.measured[part.rows], *cells))
        return splits
