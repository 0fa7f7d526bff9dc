"""A specification as rows, and as a workbook that a lab can edit and give to `--spec`."""

from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.specifications import Limit, Specification
from mixsheet.marshall.units import unit_after_number
from mixsheet.marshall.verdict import NOT_CHECKED, excluded_end
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Book, Box, Sheet, Validation, Value
from mixsheet.sheets.summary import Section
from mixsheet.wording import capitalised

HEADINGS = ("Quantity", "Min", "Max", "Unit", "Applies to", "Decimals")


def _end(bound: float | None, sign: str) -> Value:
    return bound if bound is None or (end := excluded_end(bound)) is None else f"{sign} {end:g}"


def _span(limit: Limit) -> str:
    low, high = _end(limit.low, ">"), _end(limit.high, "<")
    if isinstance(low, int | float) and isinstance(high, int | float):
        return f"{low:g}" if low == high else f"{low:g}–{high:g}"
    ends = ((low, "≥"), (high, "≤"))
    return " and ".join(e if isinstance(e, str) else f"{sign} {e:g}" for e, sign in ends if e is not None)


def limit_rows(specification: Specification) -> list[list[Value]]:
    """A quantity for which the specification lacks a figure has its name alone."""
    rows: list[list[Value]] = [
        [
            QUANTITIES[limit.quantity].name,
            _end(limit.low, ">"),
            _end(limit.high, "<"),
            " or ".join(filter(None, (limit.unit, limit.same_unit))),
            limit.applies_to,
            limit.decimals,
        ]
        for limit in specification.limits
    ]
    return rows + [[QUANTITIES[key].name, *[None] * 5] for key in specification.lacks]


def limits_section(specification: Specification) -> Section:
    rows = [[*row[:4], row[4] or NOT_CHECKED, row[5]] for row in limit_rows(specification)]
    notes = [f"Source: {specification.source}"]
    notes += [f"Read in {specification.seen}."] if specification.seen else []
    if "VMA" in specification.lacks and specification.least_vma:
        size = specification.nominal_size
        lacking = "design air voids, as in --set design_voids=4" if size else "size, as in --set NMAS=19"
        notes.append(f"To check VMA, give the mix's {lacking}.")
    return Section(f"Limits: {specification.title}", (), HEADINGS, rows, notes, spans=(1, 1, 1, 2, 2, 1))


def limits_line(specification: Specification) -> str:
    """Return the limits in one sentence."""
    parts = []
    for limit in specification.limits:
        unit = unit_after_number(limit.unit)
        each = " in each specimen" if limit.applies_to == "specimen" else ""
        parts.append(f"{QUANTITIES[limit.quantity].name} {_span(limit)} {unit}".strip() + each)
    if specification.lacks:
        parts.append(f"not checked: {', '.join(QUANTITIES[key].name for key in specification.lacks)}")
    return capitalised("; ".join(parts)) + "."


def limits_book(specification: Specification) -> Book:
    sheet = Sheet("Limits", widths={0: 28, 1: 10, 2: 10, 3: 20, 4: 12, 5: 10, 6: 70})
    flow = theme.Flow(sheet, len(HEADINGS))
    flow.title(specification.title)
    flow.note(
        "Edit, add or delete rows to match your contract, then give this file to --spec. A limit applies "
        "to each specimen or to the mean of a set. Results are rounded to Decimals before they are compared; "
        "leave it empty for no rounding. A row without Min and Max is reported as not checked."
    )
    flow.skip()
    rows = [[*row, specification.source] for row in limit_rows(specification)]
    box = flow.table(
        [*HEADINGS, "Source"],
        rows,
        [*[theme.INPUT] * len(HEADINGS), theme.INPUT.but(text_wrap=True, font_size=9)],
    )
    sheet.validations.append(
        Validation(Box(box.top, 4, box.bottom + 20, 4), "list", source=("specimen", "set"))
    )
    return Book([sheet])
