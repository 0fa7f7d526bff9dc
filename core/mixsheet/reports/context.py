"""What the sheets of one report share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mixsheet.expressions.tree import Expr
from mixsheet.learning.folds import Codes
from mixsheet.models.model import Model
from mixsheet.models.training import Training
from mixsheet.reports.centre import Centre, centre_of, opening_of
from mixsheet.reports.page import BANNER, SYNTHETIC, ReportPage
from mixsheet.reports.rows import Rows
from mixsheet.sheets import theme
from mixsheet.sheets.additions import CALCULATOR_SHEET, ROWS_SHEET
from mixsheet.sheets.calculator import labelled
from mixsheet.sheets.layout import Box, Content, Range, Sheet, Style
from mixsheet.training.findings import MAY_HAVE_POLES

REPORT, CALCULATOR, MODEL, ACCURACY, PLOTS = "Report", CALCULATOR_SHEET, "Model", "Accuracy", "Error plots"
PARAMETRIC, STATISTICS, HISTOGRAMS = "Parametric study", "Data statistics", "Histograms"
ROWS, CHART_DATA = ROWS_SHEET, "Chart data"

_UNFIT = "This model is no better than the lab's mean. Do not use it."


class ChartData:
    """The points of the charts that are not rows of the data, in labelled blocks side by side."""

    def __init__(self, name: str, warnings: list[str]) -> None:
        self.sheet = Sheet(name, widths=dict.fromkeys(range(9), 14), tab_color=theme.RULE)
        flow = theme.Flow(self.sheet, 8)
        flow.title("Chart data")
        flow.note("The points of the report's charts, as they were when the model was trained.")
        for warning in warnings:
            flow.paragraph(warning, BANNER)
        self._top, self._left = flow.row + 1, 0
        # Hundreds of columns would print as a smudge.
        self.sheet.page.area = Box(0, 0, flow.row, 8)

    def add(self, title: str, columns: Iterable[tuple[str, Iterable[Content]]]) -> list[Range]:
        self.sheet.put(self._top, self._left, title, Style(bold=True, font_color=theme.NAVY))
        ranges = []
        for heading, values in columns:
            box = Box(self._top + 1, self._left, self._top + 1, self._left)
            self.sheet.widths[self._left] = 14
            self.sheet.merge(box, heading, theme.HEADING)
            theme.fit_row(self.sheet, box, heading, theme.HEADING)
            ranges.append(self.sheet.put_column(self._top + 2, self._left, values, theme.NUMBER))
            self._left += 1
        self._left += 1
        return ranges


@dataclass(frozen=True)
class TrainingReport:
    """`names` gives each sheet's actual name, and `sheet_rows` the row of each of the table's records."""

    model: Model
    names: Mapping[str, str]
    sheet_rows: Codes

    @property
    def training(self) -> Training:
        assert self.model.training is not None
        return self.model.training

    @property
    def has_formula(self) -> bool:
        return self.model.method != "mean"

    @property
    def predicted(self) -> str:
        """What the model predicts."""
        return labelled(self.model.target, self.model.unit)

    @property
    def target(self) -> str:
        """What the errors are of: the same, or its logarithm."""
        return f"ln {self.predicted}" if self.model.logarithmic else self.predicted

    @cached_property
    def prediction(self) -> Expr:
        return self.model.predictor.prediction()

    @property
    def prediction_style(self) -> Style:
        if not self.model.logarithmic:
            return self.error_style
        return theme.figures(float(np.exp(self.training.samples.measured.min())), 2)

    @property
    def data_warnings(self) -> list[str]:
        return [SYNTHETIC] if self.model.synthetic else []

    @property
    def proof_warnings(self) -> list[str]:
        return [MAY_HAVE_POLES] if self.model.settings.get("proven_finite") is False else []

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.names[ROWS], self.training, self.sheet_rows, self.data_warnings, self.has_formula)

    @cached_property
    def opening(self) -> Centre:
        return opening_of(self.model, self.training.samples)

    @cached_property
    def centre(self) -> Centre:
        return centre_of(self.model, self.training.samples, self.opening)

    @cached_property
    def points(self) -> ChartData:
        return ChartData(self.names[CHART_DATA], self.data_warnings)

    @cached_property
    def error_style(self) -> Style:
        """The style of errors and predictions: three digits of the error, and at most seven of a value."""
        floor = 1e-4 * float(np.abs(self.training.samples.measured).max())
        errors = self.model.validation.as_fitted
        return theme.figures(max(min(errors.rmse, errors.mean_rmse), floor), 3)

    def page(self, sheet: str, title: str, *, of_model: bool = True) -> ReportPage:
        unfit = of_model and self.has_formula and not self.model.beats_mean
        by = f" by the {self.model.predictor.name}" if of_model and self.has_formula else ""
        subtitle = f"{self.predicted}{by}, from {len(self.training.samples):,} rows of {self.training.source}"
        return ReportPage(
            self.names[sheet], title, subtitle, self.data_warnings + ([_UNFIT] if unfit else [])
        )
