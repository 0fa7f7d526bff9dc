"""The adhesion study: a sheet for a lab's measurements, which `mixsheet train` reads as it stands.

The design is that of "Application of Artificial Intelligence (AI) for Sustainable Highway and Road System".
"""

from collections.abc import Sequence
from itertools import product

from mixsheet.marshall.specifications import Specification
from mixsheet.models.predictor import Predictor
from mixsheet.sheets import theme
from mixsheet.sheets.entries import number_entry
from mixsheet.sheets.layout import Axis, Book, Box, Chart, Formula, Range, Series, address, quote_text
from mixsheet.tables.sources import LOG_MARK
from mixsheet.templates.common import Template
from mixsheet.templates.predictor import SHEET, add_calculator, model_names

CONDITIONS = ("fresh", "wet", "aged")
BINDERS = ("base", "SB4", "SB5", "SBS4", "SBS5")
DOSES = (0.5, 1.0, 1.5)
COMBINATIONS = tuple(product(CONDITIONS, BINDERS, DOSES))
REPLICATES = 9
TARGET = "Adhesion force (nN)"

_FACTORS = ("Condition", "Binder type", "CNT (%)")
_MIXED = "rows differ"
_FACTOR_STYLES = (theme.CENTRED, theme.CENTRED, theme.number(1, theme.CENTRED))
_STEPS = (
    ("Measurements", "Type each force, measured by atomic force microscope. Leave the untested rows blank."),
    ("Means", "Check the mean and the scatter of each combination."),
    (
        "Train",
        f'Save, and run: mixsheet train FILE --target "{TARGET}" --method svr --workbook report.xlsx. The '
        "report has a calculator with drop-downs.",
    ),
)
_NOTES = (
    "SB and SBS are the polymers, and 4 and 5 their doses in percent. CNT is the dose of carbon nanotubes.",
    "For other binders or doses, unprotect the Measurements sheet and type over them. Means reads nine rows "
    f'for each combination, and says "{_MIXED}" if they are not the same combination.',
    "The paper's measurements are not public, so there is no ready model. Train one on your own results.",
)


def adhesion_book(
    specification: Specification | None = None,
    predictors: Sequence[Predictor] = (),
    invented: Sequence[float] = (),
) -> Book:
    """Return the study. `invented` fills the forces with synthetic data, and says so on each sheet."""
    template = Template("adhesion", {"force": list(invented)})
    label = " (synthetic data)" if invented else ""
    _means(template, _measurements(template, label), label)
    steps = [*_STEPS]
    if predictors:
        add_calculator(template, predictors)
        steps.append((SHEET, "Choose a combination, and read its prediction."))
    unused = f" {specification.title} sets no limit on adhesion." if specification else ""
    holds = [("Model", model_names(predictors) or "None yet."), ("Specification", f"None.{unused}")]
    purpose = (
        f"The adhesion of binders modified with polymer and carbon nanotubes: {len(COMBINATIONS)} "
        f"combinations of condition, binder and dose, each measured {REPLICATES} times."
    )
    return template.finish(f"Adhesion study{label}", purpose, steps, holds, _NOTES)


def _measurements(template: Template, label: str) -> Range:
    sheet = template.sheet("Measurements", [16, 16, 12, 12, 22])
    flow = theme.Flow(sheet, len(_FACTORS) + 1)
    flow.title(f"Adhesion measurements{label}")
    flow.skip()
    flow.table([*_FACTORS, "Replicate", TARGET], [], [])
    top = flow.row
    sheet.heights[top - 1] = 32  # With room for the headings that training adds.
    for place, combination in enumerate(COMBINATIONS):
        shade = theme.LABEL.bg_color if place % 2 else None
        for replicate in range(1, REPLICATES + 1):
            values: tuple[str | float, ...] = (*combination, replicate)
            for column, style in enumerate((*_FACTOR_STYLES, theme.CENTRED)):
                sheet.put(flow.row, column, values[column], style.but(bg_color=shade))
            flow.skip()
    sheet.freeze, sheet.page.title_rows = (top, 0), (top - 1, top - 1)
    sheet.page.breaks = list(range(top, flow.row, 5 * REPLICATES))[1:]
    template.book.names[LOG_MARK] = sheet.ref(top - 1, 0)
    box = Box(top, flow.right, flow.row - 1, flow.right)
    return template.inputs("force", sheet, box, number_entry(0, 100_000, 1))


def _means(template: Template, forces: Range, label: str) -> None:
    sheet = template.sheet("Means", [12, 12, 10, 11, 11, 13, 13, 2, *[9] * 7], pages=1)
    flow = theme.Flow(sheet, 14)
    flow.title(f"Mean of each combination{label}")
    rows: list[list[Formula]] = []
    for top in range(forces.box.top, forces.box.bottom, REPLICATES):
        cells = Range(forces.sheet, forces.box._replace(top=top, bottom=top + REPLICATES - 1))
        factors = [Range(forces.sheet, Box(top, column, top, column)) for column in range(len(_FACTORS))]
        blocks = (Range(forces.sheet, first.box._replace(bottom=cells.box.bottom)) for first in factors)
        alike = "*".join(f"({block}={first})" for block, first in zip(blocks, factors, strict=True))
        count = f"${address(flow.row + 1 + len(rows), len(_FACTORS))}"
        statistics = (
            f'IF(SUMPRODUCT({alike})<{REPLICATES},"{_MIXED}",IF(COUNT({cells})>0,COUNT({cells}),""))',
            f'IF(N({count})>0,AVERAGE({cells}),"")',
            f'IF(N({count})>1,STDEV({cells}),"")',
            f'IF(N({count})>1,IFERROR(100*STDEV({cells})/AVERAGE({cells}),""),"")',
        )
        rows.append([Formula(str(text)) for text in (*factors, *statistics)])
    headings = (*_FACTORS, "Results", "Mean (nN)", "Standard deviation (nN)", "Coefficient of variation (%)")
    box = flow.table(headings, rows, (*_FACTOR_STYLES, theme.number(0), *[theme.number(1)] * 3))
    size = len(BINDERS) * len(DOSES)
    for top in range(box.top, box.bottom, size):
        sheet.add_chart(_chart(template, sheet.name, top, Box(top, 8, top + size - 1, flow.right)))


def _chart(template: Template, sheet: str, top: int, box: Box) -> Chart:
    """One condition's means by binder, with a colour for each dose."""

    def cell(row: int, column: int) -> str:
        return str(Range(sheet, Box(top + row, column, top + row, column)))

    rows = [
        [Formula(cell(first, 1)), *(Formula(f"N({cell(first + dose, 4)})") for dose in range(len(DOSES)))]
        for first in range(0, len(BINDERS) * len(DOSES), len(DOSES))
    ]
    binders, *means = template.lists([_FACTORS[1], *["Mean"] * len(DOSES)], rows)
    names = [[Formula(f"{cell(dose, 2)}&{quote_text(' % CNT')}") for dose in range(len(DOSES))]]
    series = [
        Series(binders, y, name)
        for y, name in zip(means, template.lists(["Dose"] * len(DOSES), names), strict=True)
    ]
    title = Range(sheet, Box(top, 0, top, 0))
    return Chart("column", box, series, title, y_axis=Axis(TARGET, minimum=0, num_format="General"))
