"""The Specimens sheet: each specimen's readings and results, and the mean of each set."""

from dataclasses import dataclass

from mixsheet.expressions.tree import var
from mixsheet.marshall import volumetrics as v
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Box, ConditionalFormat, Content, Formula, Sheet, Style, address
from mixsheet.templates.common import Template
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.setup import Setup
from mixsheet.templates.design.specimen_set import (
    AVERAGED,
    COLUMNS,
    CONTROL,
    FIRST_ROW,
    PROBLEM,
    SETS,
    SOAKED,
    SPECIMENS,
    SpecimenSet,
    first_row,
)
from mixsheet.templates.formulas import all_that_hold, first_that_holds, live, with_unit
from mixsheet.templates.seal import Tests

_WIDTHS = [8, 11, 9.5, 10, 7, 8, 8, 8, 8, 8.5, 6.5, 9, 9.5, 8, 9, 7.5, 8.5, 8.5, 8, 6, 9, 9.5, 48]


@dataclass(frozen=True)
class Specimens:
    """`sets` holds each binder content's addresses: "binder" as typed, "count", and its means by quantity.

    `fault` says what keeps the sets from being used; the other texts are for the report.
    `blocks` are all the sets, and the last two are the control and the soaked one.
    """

    sets: list[dict[str, str]]
    blocks: list[SpecimenSet]
    retained_stability: str
    fault: str
    left_out: str
    spread: str
    warned: str
    strays: str


def add_specimens(template: Template, setup: Setup, mix: Mix) -> Specimens:
    sheet = template.sheet("Specimens", _WIDTHS, landscape=True)
    used = template.helper_sheet("Readings")
    used.put_row(0, 0, [*AVERAGED, "fault", "warning", "left out"])
    names = [*map(str, range(1, SETS + 1)), CONTROL, SOAKED]
    *series, control, soaked = (
        SpecimenSet(template, setup, mix, sheet, used, name, first_row(at)) for at, name in enumerate(names)
    )
    kept = v.retained_stability(var("soaked"), var("control"))
    retained = template.working(
        "Retained stability", live(kept, soaked=soaked.means["stability"], control=control.means["stability"])
    )
    fault = template.working(
        "Fault in Specimens",
        first_that_holds(
            [
                (f'{setup.gaps}<>""', setup.gaps),
                *((f'{each.fault}<>""', f'"Set {each.name}: "&{each.fault}&"."') for each in series),
            ]
        ),
    )
    _write_headings(sheet, setup, mix, fault, retained)
    template.tests.append(_tests(sheet))
    everything = [*series, control, soaked]

    def summary(label: str, texts: list[str]) -> str:
        parts = (
            (f'{text}<>""', f'"set {each.name}: "&{text}')
            for each, text in zip(everything, texts, strict=True)
        )
        return template.working(label, all_that_hold(parts, "; "))

    return Specimens(
        [each.means for each in series],
        everything,
        retained,
        fault,
        summary("Left out", [each.left_out for each in everything]),
        template.working(
            "Wide spread",
            all_that_hold(((f'{each.spread}<>""', each.spread_in_words) for each in everything), " "),
        ),
        summary("Warnings", [each.warning for each in everything]),
        summary("Strays", [each.stray for each in everything]),
    )


def _tests(sheet: Sheet) -> Tests:
    box = Box(FIRST_ROW, COLUMNS["id"], first_row(SETS - 1) + SPECIMENS, COLUMNS["flow"])
    parts = (("mass_air", "mass_ssd", "mass_water"), ("load", "flow"))
    columns = [[COLUMNS[key] for key in part] for part in parts]
    guarded = [COLUMNS["own_ratio"], COLUMNS["left_out"]]
    return Tests(sheet.name, box, columns, SPECIMENS + 1, guarded_columns=guarded)


def _write_headings(sheet: Sheet, setup: Setup, mix: Mix, fault: str, retained: str) -> None:
    flow = theme.Flow(sheet, COLUMNS["Gmb"])
    flow.title("Specimens")
    flow.note(
        "One set for each binder content, in any order. Type the three masses, or Gmb. Type Gmm where you "
        "measured it. To leave a specimen out, choose a reason beside it."
    )
    flow.paragraph(
        Formula(f'IF({fault}="","",{fault})'), theme.PARAGRAPH.but(bold=True, font_color=theme.RED)
    )
    flow.paragraph(Formula(mix.summary), theme.NOTE)
    headings: list[Content] = [
        *("Set", with_unit("Binder", setup.basis), "Gmm, if measured", "Specimen", "Height (mm)"),
        *("Mass in air (g)", "SSD mass (g)", "Mass in water (g)", "Gmb, if known"),
        *(setup.load_heading, "Own ratio"),
        *(with_unit("Flow", setup.flow_unit), "Leave out", "Volume (cm³)", "Water absorbed (%)", "Gmb"),
        *("Va (%)", "VMA (%)", "VFA (%)", "Ratio", with_unit("Stability", setup.force_unit)),
        *(with_unit("Quotient", mix.quotient_unit), "Remarks"),
    ]
    sheet.put_row(flow.row, 0, headings, theme.HEADING.but(font_size=10))
    sheet.heights[flow.row] = 44
    sheet.freeze, sheet.page.title_rows = (FIRST_ROW, 2), (flow.row, flow.row)
    row = first_row(SETS) - 1
    result = (
        f'IF({retained}="","make a control set and a soaked set at the optimum",FIXED({retained},1)&" %")'
    )
    sheet.merge(
        Box(row, 0, row, len(_WIDTHS) - 1), Formula(f'"Retained stability: "&{result}'), theme.SECTION
    )
    sheet.heights[row] = 32
    # With the remarks, which the report repeats, the print would be too small to read.
    sheet.page.area = Box(0, 0, first_row(SETS + 2) - 1, COLUMNS["marshall_quotient"])
    sheet.page.breaks = [first_row(5)]
    body = Box(FIRST_ROW, COLUMNS["id"], first_row(SETS + 2), COLUMNS["marshall_quotient"])
    grey = Style(font_color="#8C8C8C", bg_color="#E7E7E7", italic=True)
    sheet.conditional_formats.append(
        ConditionalFormat(body, f'TRIM(${address(FIRST_ROW, COLUMNS["left_out"])})<>""', grey)
    )
    remarks = body._replace(left=COLUMNS["remarks"], right=COLUMNS["remarks"])
    first = address(remarks.top, remarks.left)
    sheet.conditional_formats.append(
        ConditionalFormat(remarks, f'LEFT({first},{len(PROBLEM)})="{PROBLEM}"', theme.FAIL)
    )
    sheet.conditional_formats.append(ConditionalFormat(remarks, f'{first}<>""', theme.WARNING))
    for key in ("stability", "marshall_quotient"):
        mix.format_forces(sheet, body._replace(left=COLUMNS[key], right=COLUMNS[key]))
