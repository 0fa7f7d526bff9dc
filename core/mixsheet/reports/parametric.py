"""Which inputs matter, and how the prediction responds to each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import COMPARISON_DECIMALS
from mixsheet.learning.metrics import Floats
from mixsheet.models.samples import Variable
from mixsheet.reports import charts, sweeps
from mixsheet.reports.context import PARAMETRIC, TrainingReport
from mixsheet.reports.page import UNPLACED, ReportPage, Row, Shown
from mixsheet.reports.rows import label_of
from mixsheet.reports.sweeps import Response, Sweep
from mixsheet.sheets.layout import Axis, Chart, Series, Sheet
from mixsheet.wording import listed

_MOST_BARS = 12


@dataclass(frozen=True)
class _Curve:
    """`bare` is the formula's value outside untested gaps, and `guarded` the model's prediction."""

    sweep: Sweep
    bare: Floats
    guarded: Floats


def parametric_sheet(report: TrainingReport) -> Sheet:
    page, studies = report.page(PARAMETRIC, "Parametric study"), Studies(report)
    _importance(report, page)
    studies.over_the_mixes(page)
    studies.one_at_a_time(page)
    return page.finish()


def _importance(report: TrainingReport, page: ReportPage) -> None:
    if len(groups := report.training.importance) < 2:
        return
    page.section(
        "Which inputs matter",
        "How much the error rises when an input gets the value of another mix. Inputs that always change "
        "together, such as the gravities and the voids, count as one.",
    )
    names = [listed(group.inputs, ", ", 3) for group in groups[:_MOST_BARS]]
    rises = [max(group.rise, 0) for group in groups[:_MOST_BARS]]
    y_axis = Axis(f"Rise of the RMSE of {report.target}", minimum=0, num_format="General")
    page.charts([charts.columns(report, "Importance of the inputs", names, rises, None, y_axis)], 1, 14)
    rows: Iterator[Row] = ([", ".join(g.inputs), Shown(g.rise, report.error_style)] for g in groups)
    page.table(("Inputs", "Rise of the RMSE"), (9, 3), rows)


class Studies:
    """The curves of each input that moves the formula, in the target's own unit."""

    def __init__(self, report: TrainingReport) -> None:
        self._report, samples = report, report.training.samples
        self._measured = np.exp(samples.measured) if report.model.logarithmic else samples.measured
        self._used = set(report.model.predictor.value.variables)
        self._alone = [
            self._curve(s) for s in sweeps.alone(samples, report.centre) if s.moved.name in self._used
        ]

    def over_the_mixes(self, page: ReportPage) -> None:
        every = sweeps.averaged(self._report.model.predictor, self._report.training.samples)
        responses = [item for item in every if self._used & {item.moved.name, *item.followers}]
        page.section(
            "Averaged over the tested mixes",
            "How the mean prediction changes with each input. Related inputs change with it as they do in "
            "your data: for example, the density with the binder content. The curves describe the model, "
            "and do not prove a cause.",
        )
        y_axis = self._y_axis([item.predicted for item in responses])
        page.charts([self._response_chart(item, y_axis) for item in responses], across=3, rows=14)
        rows = (self._row(item.moved, item.predicted, ", ".join(item.followers)) for item in responses)
        page.table(
            ("Input", "Lowest", "Highest", "Difference", "Inputs that change with it"), (3, 1, 1, 1, 6), rows
        )

    def one_at_a_time(self, page: ReportPage) -> None:
        page.section(
            "One input at a time, as in the paper",
            "One input changes, and the others keep a typical value. Where the line is grey, the mix cannot "
            "exist or is unlike the tested ones, and gets no prediction. Where there is no line, nothing "
            "was tested.",
        )
        page.charts([self._sweep_chart(curve) for curve in self._alone], across=3, rows=14)
        rows = (self._row(c.sweep.moved, c.bare, self._held_at(c.sweep.moved)) for c in self._alone)
        page.table(
            ("Input", "Lowest", "Highest", "Difference", "Its value in the other charts"),
            (3, 1, 1, 1, 6),
            rows,
        )

    def warnings(self) -> Iterator[str]:
        """Warn of a formula that strays between the rows, which no error on the rows can show."""
        if wild := [
            label_of(c.sweep.moved) for c in self._alone if charts.off_chart(c.guarded, self._measured)
        ]:
            yield (
                f"For some values of {', '.join(wild)} the model predicts results far from all the measured "
                "ones. Look at the parametric study before you use it."
            )

    def _curve(self, sweep: Sweep) -> _Curve:
        model = self._report.model
        bare = evaluate(model.predictor.value, sweep.columns).copy()
        for item in model.inputs:
            for low, high in item.gaps:
                values = sweep.columns[item.name].round(COMPARISON_DECIMALS)
                bare[(values > low) & (values < high)] = np.nan
        return _Curve(sweep, bare, evaluate(self._report.prediction, sweep.columns))

    def _held_at(self, item: Variable) -> str:
        value = self._report.centre[item.name]
        return value if isinstance(value, str) else f"{value:.6g}"

    def _row(self, item: Variable, predicted: Floats, remark: str) -> Row:
        given = predicted[np.isfinite(predicted)]
        ends = (given.min(), given.max(), np.ptp(given)) if len(given) else (np.nan,) * 3
        return [label_of(item), *(Shown(float(end), self._report.prediction_style) for end in ends), remark]

    def _y_axis(self, curves: list[Floats]) -> Axis:
        """One scale for all, so that slopes compare."""
        shown = (charts.near(curve, self._measured) for curve in curves)
        return charts.axis(
            f"Predicted {self._report.predicted}", np.quantile(self._measured, [0.25, 0.75]), *shown
        )

    def _levels_chart(self, item: Variable, levels: np.ndarray, predicted: Floats, y_axis: Axis) -> Chart:
        x, y = self._report.points.add(label_of(item), ((label_of(item), levels), ("Prediction", predicted)))
        return Chart(
            "line", UNPLACED, [Series(x, y, color=charts.BLUE, marker_size=8)], label_of(item), y_axis=y_axis
        )

    def _response_chart(self, response: Response, y_axis: Axis) -> Chart:
        item, label = response.moved, label_of(response.moved)
        if item.is_text:
            return self._levels_chart(item, response.values, response.predicted, y_axis)
        columns = ((item.name, response.values), ("Mean prediction", response.predicted))
        x, y = self._report.points.add(f"{label}, averaged", columns)
        has_gaps = any(own.gaps for own in self._report.model.inputs if own.name == item.name)
        series = Series(
            x, y, color=charts.BLUE, marker_size=6, line=None if has_gaps else "solid", line_width=2.25
        )
        return charts.scatter(label, [series], charts.axis(label, response.values), y_axis)

    def _sweep_chart(self, curve: _Curve) -> Chart:
        item, label = curve.sweep.moved, label_of(curve.sweep.moved)
        values, y_axis = curve.sweep.columns[item.name], self._y_axis([other.bare for other in self._alone])
        if 2 * len(charts.near(curve.bare, self._measured)) < np.isfinite(curve.bare).sum():
            y_axis = charts.axis(str(y_axis.title), curve.bare)
        if item.is_text:
            return self._levels_chart(item, values, curve.guarded, y_axis)
        columns = ((item.name, values), ("Formula", curve.bare), ("Prediction", curve.guarded))
        x, bare, guarded = self._report.points.add(label, columns)
        # A lone tested value between gaps makes no line.
        marker: Literal["circle"] | None = "circle" if np.isnan(curve.bare).any() else None
        series = [
            Series(x, bare, color=charts.COLOURS["Training"], marker=marker, marker_size=3, line="dash"),
            Series(
                x, guarded, color=charts.BLUE, marker=marker, marker_size=4, line="solid", line_width=2.25
            ),
        ]
        return charts.scatter(label, series, charts.axis(label, values), y_axis)
