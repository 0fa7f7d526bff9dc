"""The first sheet: the verdict, and the figures and cautions behind it."""

from collections.abc import Mapping

from mixsheet.models.training import by_reason
from mixsheet.reports import charts
from mixsheet.reports.context import REPORT, TrainingReport
from mixsheet.reports.formula import FORMULA
from mixsheet.reports.page import ALERT, CENTRED, LABEL, ReportPage, Shown
from mixsheet.reports.parametric import Studies
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Axis, Sheet
from mixsheet.training.findings import formula_line
from mixsheet.wording import capitalised

_VERDICT = theme.PARAGRAPH.but(bold=True, font_size=12)
_KEY_FIGURE = CENTRED.but(bold=True, font_size=14, font_color=theme.NAVY)


def overview(report: TrainingReport, contents: Mapping[str, str]) -> Sheet:
    """Return the first sheet. `contents` says what each other sheet shows."""
    model, training = report.model, report.training
    page = report.page(REPORT, f"Model report: {report.predicted}")
    page.section("Verdict")
    page.text(training.verdict, _VERDICT)
    for warning in [*report.proof_warnings, *Studies(report).warnings()] if model.beats_mean else ():
        page.text(warning, ALERT)
    for line in formula_line(model):
        page.text(line.strip(), FORMULA)
    page.section(
        "Error on results that the model had not seen",
        "RMSE (root mean square error) is the typical error, and MAE the mean absolute error. They were "
        f"measured by {model.validation.scheme}. {training.grouping}",
    )
    _key_figures(report, page)
    _charts(report, page)
    _comparison(report, page)
    page.section("Notes")
    for note in training.notes:
        page.text(f"• {note}")
    page.section("Inputs")
    inputs = {"Used as inputs": "; ".join(item.name for item in model.inputs)}
    inputs |= {f"Left out: {reason}": names for reason, names in by_reason(training.left_out).items()}
    page.table((), (4, 8), inputs.items())
    page.section("In this workbook")
    page.table((), (4, 8), ([report.names[name], text] for name, text in contents.items()))
    return page.finish()


def _key_figures(report: TrainingReport, page: ReportPage) -> None:
    model, errors = report.model, report.model.validation.as_fitted
    number = _KEY_FIGURE.but(num_format=report.error_style.num_format)
    unit = " (ln)" if model.logarithmic else f" ({model.spoken_unit})" if model.spoken_unit else ""
    material, repeat = model.validation.new_material, model.validation.repeat_rmse
    second = (f"MAE{unit}", errors.mae) if repeat is None else (f"RMSE, tested combination{unit}", repeat)
    second = (f"RMSE, new material{unit}", material.rmse) if material else second
    figures = {
        f"RMSE{unit}": (errors.rmse, number),
        second[0]: (second[1], number),
        "R²": (errors.r_squared, theme.number(2, _KEY_FIGURE)),
        f"90 % interval, ±{unit}": (model.half_width, number),
        f"RMSE of the lab's mean{unit}": (errors.mean_rmse, number),
        f"Scatter between replicates{unit}": (errors.replicate_scatter, number),
    }
    row = [Shown("none" if value is None else value, style) for value, style in figures.values()]
    page.sheet.heights[page.table(list(figures), [2] * len(figures), [row]).top] = 30


def _charts(report: TrainingReport, page: ReportPage) -> None:
    methods = report.training.comparison
    names, errors = [capitalised(item.label) for item in methods], [item.rmse for item in methods]
    y_axis = Axis(f"RMSE of {report.target}", minimum=0, num_format="General")
    drawn = [charts.columns(report, "Error of each method", names, errors, None, y_axis)]
    if held_out := [split for split in report.rows.splits if split.part.held_out]:
        title = " and ".join(split.label.lower() for split in held_out).capitalize() + " predictions"
        drawn.insert(0, charts.parity(report, held_out, title))
    page.charts(drawn, across=2, rows=charts.square_rows(2))


def _comparison(report: TrainingReport, page: ReportPage) -> None:
    page.section(
        "Methods compared",
        "All were tested on the same unseen rows. A difference from the best RMSE that is smaller than the "
        "margin may be chance. Size is the number of operators, inputs and numbers in the formula.",
    )
    rows, best = [], next(item for item in report.training.comparison if item.size)
    for item in report.training.comparison:
        error = report.error_style.but(bold=item.chosen)
        role = "chosen" if item.chosen else "" if item.size else "only to compare"
        rows.append(
            [
                Shown(capitalised(item.label), LABEL.but(bold=item.chosen)),
                Shown(item.rmse, error),
                Shown(item.mae, error),
                Shown(item.r_squared, theme.number(3, error)),
                Shown(None if item is best else item.noise, error),
                Shown(item.size, theme.number(0, error)),
                Shown(role, CENTRED.but(bold=item.chosen)),
            ]
        )
    page.table(("Method", "RMSE", "MAE", "R²", "Margin", "Size", "Remark"), (4, 1, 1, 1, 1, 1, 3), rows)
