"""Both papers' statistics, by split, and their criteria."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mixsheet.expressions.excel import to_excel
from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import Expr, above, absolute, all_of, at_most, below, choose, var
from mixsheet.learning import metrics
from mixsheet.learning.descriptive import DESCRIPTIVE, Descriptive
from mixsheet.reports.charts import fitted_line
from mixsheet.reports.context import ACCURACY, TrainingReport
from mixsheet.reports.page import CENTRED, WORDS, ReportPage, Row, Shown
from mixsheet.reports.rows import Split
from mixsheet.sheets import theme
from mixsheet.sheets.layout import ConditionalFormat, Content, Formula, Sheet, Style, address

MET, NOT_MET = "met", "not met"
_RATIO = theme.number(3)
_DEFINITION = WORDS.but(font_size=9, font_color=theme.GREY)
_X = var("x")
_NEAR_ONE = all_of(above(_X, 0.85), below(_X, 1.15))
_CRITERIA = {
    "R (Pearson)": ("above 0.8", above(_X, 0.8)),
    "RRMSE": ("at most 0.2; up to 0.1 is outstanding", at_most(_X, 0.2)),
    "ρ": ("below 0.2", below(_X, 0.2)),
    "OF": ("below 0.2", below(_X, 0.2)),
    "FB": ("within ± 0.5", at_most(absolute(_X), 0.5)),
    "k": ("between 0.85 and 1.15", _NEAR_ONE),
    "k′": ("between 0.85 and 1.15", _NEAR_ONE),
    "Rm (paper)": ("above 0.5", above(_X, 0.5)),
    "Rm (Roy and Roy)": ("above 0.5", above(_X, 0.5)),
}
_COMPARED = (
    "count", "mean", "median", "standard_deviation", "minimum", "maximum", "variation", "standard_error",
    "interquartile_range",
)  # fmt: skip
_ERRORS = (
    Descriptive("Largest absolute error", np.max, "MAX({x})"),
    Descriptive("85 % of errors are below", lambda x: np.quantile(x, 0.85), "PERCENTILE({x},0.85)"),
)


class _Figure(NamedTuple):
    cell: str
    value: float


class _Line(NamedTuple):
    """One statistic: its formula and value for each split."""

    label: str
    results: Sequence[tuple[str, float]]
    style: Style
    definition: str


def accuracy_sheet(report: TrainingReport) -> Sheet:
    page = report.page(ACCURACY, "Accuracy")
    sheet = _Accuracy(report, page)
    sheet.errors()
    sheet.external_validation()
    sheet.criteria()
    sheet.summary()
    return page.finish()


class _Accuracy:
    def __init__(self, report: TrainingReport, page: ReportPage) -> None:
        self._report, self._page, self._splits = report, page, report.rows.splits
        self._figures: dict[str, list[_Figure]] = {}

    def errors(self) -> None:
        report, error = self._report, self._report.error_style
        self._page.section(
            "Errors",
            "Judge the model by the first column. Errors on the training rows are always too small. The "
            f"errors are of {report.target}; m is measured and p predicted. A cell is blank where its value "
            'cannot be calculated. "Marshall" and "Adhesion" name the two papers that use these statistics.',
        )
        inputs = len(report.model.inputs)
        counts = [
            (f"COUNT({s.predicted_cells})", DESCRIPTIVE["count"](s.part.predicted)) for s in self._splits
        ]
        ratios = [(f"{formula}/{inputs}", count / inputs) for formula, count in counts]
        lines = [
            _Line("Rows", counts, theme.number(0), "Rows that have a prediction"),
            _Line("Rows per input", ratios, theme.number(1), f"Rows divided by the {inputs} inputs"),
            *(self._line(statistic, error) for statistic in (metrics.rmse, metrics.mae, metrics.bias)),
            *map(self._line, (metrics.r_squared, metrics.adjusted_r_squared(inputs), metrics.pearson_r)),
            self._line(metrics.p_value, theme.NUMBER.but(num_format='[<0.001]"< 0.001";0.000')),
            *map(self._line, (metrics.r_from_errors, metrics.rse, metrics.rrmse, metrics.rho)),
            self._line(metrics.fractional_bias, theme.number(4)),
            *self._fitted_line(),
            *self._absolute_errors(),
        ]
        self._table(lines, self._splits)

    def external_validation(self) -> None:
        self._page.section(
            "External validation",
            "From unseen rows only. Most of these figures are near 1 even for a poor model. The Rm of Roy "
            "and Roy is the strict one.",
        )
        statistics = (
            metrics.k, metrics.k_prime, metrics.r0_squared, metrics.r0_prime_squared,
            metrics.rm_paper, metrics.rm_roy,
        )  # fmt: skip
        held_out = [split for split in self._splits if split.part.held_out]
        self._table([self._line(statistic, theme.number(4)) for statistic in statistics], held_out)

    def criteria(self) -> None:
        page, lead = self._page, self._splits[0].label.lower()
        folds = self._report.training.folds
        page.section(
            "The papers' criteria",
            f"Applied to the {lead} rows. They judge the model, never a mix. OF (Marshall Eq. 7) combines ρ "
            "of the training and the test rows"
            + ("." if folds is None else ", with one fold as the test rows."),
        )
        judged = [(name, self._figure(name), *rule) for name, rule in _CRITERIA.items()]
        judged += [
            (
                f"Rows per input, {split.label.lower().removeprefix('fit to ')}",
                self._content(_X, x=figure),
                "above 5",
                above(_X, 5),
            )
            for split, figure in zip(self._splits, self._figures["Rows per input"], strict=True)
            if folds is None or not split.part.held_out
        ]
        rows: list[Row] = []
        for row, (name, (content, value), text, condition) in enumerate(judged, page.row + 1):
            verdict = self._content(choose(condition, MET, NOT_MET), x=_Figure(address(row, 4), value))[0]
            rows.append(
                [
                    name,
                    Shown(content, _RATIO if name in _CRITERIA else theme.number(1)),
                    text,
                    Shown(verdict, CENTRED),
                ]
            )
        box = page.table(("Criterion", "Value", "Condition", "Result"), (4, 2, 4, 2), rows)._replace(left=10)
        for word, style in ((MET, theme.PASS), (NOT_MET, theme.WARNING)):
            page.sheet.conditional_formats.append(ConditionalFormat(box, f'$K{box.top + 1}="{word}"', style))

    def summary(self) -> None:
        report, samples = self._report, self._report.training.samples
        columns = [(report.rows.cells[samples.target.name], samples.measured)]
        columns += [(split.predicted_cells, split.part.predicted) for split in self._splits]
        self._page.section("Measured and predicted values", f"Summary statistics of {report.target}.")
        styles = {"count": theme.number(0), "variation": theme.number(1)}
        rows: Iterator[Row] = (
            [
                DESCRIPTIVE[key].label,
                *(
                    Shown(
                        report.rows.described(DESCRIPTIVE[key], cells, values),
                        styles.get(key, report.error_style),
                    )
                    for cells, values in columns
                ),
            ]
            for key in _COMPARED
        )
        headings = ["Statistic", "Measured", *(split.label for split in self._splits)]
        self._page.table(headings, [4] + [2] * len(columns), rows)

    def _line(self, statistic: metrics.Statistic, style: Style = _RATIO) -> _Line:
        results = [
            (
                statistic.formula(
                    str(split.measured_cells),
                    str(split.predicted_cells),
                    gaps=bool(np.isnan(split.errors).any()),
                ),
                statistic(split.measured, split.part.predicted),
            )
            for split in self._splits
        ]
        return _Line(statistic.label, results, style, statistic.definition)

    def _fitted_line(self) -> list[_Line]:
        def results(function: str, values: list[float]) -> list[tuple[str, float]]:
            formulas = (
                f"{function}({split.predicted_cells},{split.measured_cells})" for split in self._splits
            )
            return list(zip(formulas, values, strict=True))

        slopes, intercepts = map(list, zip(*map(fitted_line, self._splits), strict=True))
        squares = [metrics.pearson_r(split.measured, split.part.predicted) ** 2 for split in self._splits]
        return [
            _Line(
                "Slope",
                results("SLOPE", slopes),
                _RATIO,
                "Of the line of predicted against measured; ideally 1",
            ),
            _Line("Intercept", results("INTERCEPT", intercepts), self._report.error_style, "Of that line"),
            _Line("R² of the line", results("RSQ", squares), _RATIO, "The square of Pearson's R"),
        ]

    def _absolute_errors(self) -> list[_Line]:
        sizes = [(split.error_cells, np.abs(split.errors)) for split in self._splits]
        lines = [
            _Line(
                item.label,
                [(item.formula(str(c)), item(v)) for c, v in sizes],
                self._report.error_style,
                text,
            )
            for item, text in zip(
                _ERRORS, ("Of any row", "The 85th percentile of absolute errors"), strict=True
            )
        ]
        large = [
            (
                f"SUMPRODUCT(1*({cells}>2*SQRT(SUMSQ({cells})/COUNT({cells}))))",
                float((values > 2 * metrics.rmse(values, 0 * values)).sum()),
            )
            for cells, values in sizes
        ]
        return [
            *lines,
            _Line("Large errors", large, theme.number(0), "Rows whose error is over twice the RMSE"),
        ]

    def _table(self, lines: Sequence[_Line], splits: Sequence[Split]) -> None:
        """Write the statistics. `splits` are the first of those that each line has results for."""
        span = 2 if len(self._splits) == 2 else 1
        spans = [3, *[span] * len(splits)]
        rows: list[Row] = []
        for row, line in enumerate(lines, self._page.row + 1):
            results = line.results[: len(splits)]
            self._figures[line.label] = [
                _Figure(address(row, 3 + span * at), value) for at, (_, value) in enumerate(results)
            ]
            shown = [Shown(self._report.rows.live(*result), line.style) for result in results]
            shown[0] = Shown(shown[0].content, shown[0].style.but(bold=True))
            rows.append([line.label, *shown, Shown(line.definition, _DEFINITION)])
        headings = ["Statistic", *(split.label for split in splits), "Definition"]
        self._page.table(headings, [*spans, 12 - sum(spans)], rows)

    def _figure(self, name: str) -> tuple[Content, float]:
        if name != "OF":
            return self._content(_X, x=self._figures[name][0])
        training, rho = self._report.training, self._figures["ρ"]
        rows = len(training.samples)
        if training.folds is None:
            sizes = len(training.parts[-1].rows), len(training.parts[0].rows), rows
        else:
            sizes = int(training.folds.max()), 1, int(training.folds.max()) + 1
        return self._content(metrics.objective(var("fit"), var("test"), *sizes), fit=rho[-1], test=rho[0])

    def _content(self, expression: Expr, **given: _Figure) -> tuple[Content, float]:
        """An expression of this sheet's figures, and its value."""
        value = evaluate(expression, {name: np.array([item.value]) for name, item in given.items()})[0]
        return Formula(to_excel(expression, {name: item.cell for name, item in given.items()}), value), value
