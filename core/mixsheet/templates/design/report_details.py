"""The report's pages after the signed one: job-mix formula, gradations, curves and specimens."""

from dataclasses import replace

from mixsheet.sheets import theme
from mixsheet.sheets.layout import Box, Content, Formula, Sheet
from mixsheet.templates.common import Template, colour_verdicts
from mixsheet.templates.design.aggregates import Aggregates, show_why_sieves_fail
from mixsheet.templates.design.charts import place_charts
from mixsheet.templates.design.job_mix import JobMix
from mixsheet.templates.design.listing import closed_up, or_blank
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.optimum import CAPTION, MEANS, Optimum
from mixsheet.templates.design.report_page import COLUMNS, LABEL, NAME, PLAIN, TEXT, Part, ReportPages
from mixsheet.templates.design.setup import TEMPERATURES, Setup
from mixsheet.templates.design.specimen_set import SETS
from mixsheet.templates.design.specimens import Specimens
from mixsheet.templates.formulas import with_unit

_TENTHS, _HUNDREDTHS, _THOUSANDTHS = (theme.number(decimals, PLAIN) for decimals in (1, 2, 3))
_SMALL = TEXT.but(font_size=9)
_CHART_ROW = 15  # points


def _shown(aggregates: Aggregates) -> list[str]:
    """Return for each sieve the condition that it has a verdict, or lies within the blend's sizes."""
    rows = aggregates.rows
    finer = [*(blend for _, blend, *_ in rows[1:]), "0"]
    return [
        f'OR({words}<>"",AND(ISNUMBER({blend}),ROUND(N({below}),9)<100))'
        for (_, blend, _, _, words), below in zip(rows, finer, strict=True)
    ]


def write_job_mix(
    template: Template,
    pages: ReportPages,
    setup: Setup,
    aggregates: Aggregates,
    mix: Mix,
    optimum: Optimum,
    job_mix: JobMix,
) -> None:
    pages.new_page("Job-mix formula")
    added, blank = optimum.properties, '""'
    parts: list[Part] = []
    for key, label in TEMPERATURES.items():
        typed = Formula(f'IF({setup.temperatures[key]}="","not stated",{setup.temperatures[key]})')
        parts += [(4, f"{label} temperature (°C)", LABEL), (2, typed, TEXT)]
    pages.line(parts)
    size = aggregates.nominal_size
    pages.field("Nominal size", f'IF({size}="","not stated",{size}&" mm")', style=_SMALL)
    pages.field("Tolerances", f'IF({job_mix.source}="","none are set",{job_mix.source})', style=_SMALL)
    pages.field("Band", f'IF({aggregates.verdict}="","none",{aggregates.band})', style=_SMALL)
    pages.field("Source of band", f'IF({aggregates.verdict}="","",{aggregates.band_source})', style=_SMALL)
    colour_verdicts(pages.sheet, pages.field("Gradation", aggregates.verdict, 25.5, _SMALL))
    pages.gap()

    binder, *sieves = job_mix.rows
    rows = [("TRUE", [with_unit("Binder", setup.basis).text, *binder, blank, blank, blank])]
    for figures, is_shown, (size, _, low, high, words) in zip(
        sieves, _shown(aggregates), aggregates.rows, strict=True
    ):
        rows.append((is_shown, [f'"Passing "&{size}&" mm (%)"', *figures, low, high, words]))
    headings = ("Target", "± allowed", "Working min", "Working max", "Band min", "Band max")
    columns: list[Part] = [
        (3, "", NAME),
        *((1, heading, _TENTHS) for heading in headings),
        (2, "Band verdict", PLAIN),
    ]
    columns[1] = (2, "Target", _TENTHS.but(bold=True))
    boxes = pages.table(columns, closed_up(template, rows), height=15)
    for box in boxes[1:5]:
        content, style = pages.sheet.cells[box.top, box.left]
        pages.sheet.put(box.top, box.left, content, theme.number(2, style or PLAIN))
    colour_verdicts(pages.sheet, boxes[-1]._replace(right=boxes[-1].left))
    show_why_sieves_fail(pages.sheet, boxes[1]._replace(right=boxes[1].left), boxes[-1].left)
    pages.gap()

    aggregate = optimum.properties["Ps"]
    rows = [
        (
            pile.is_used,
            [
                pile.name,
                pile.share,
                f'IF({aggregates.shares_sound},IFERROR({pile.weighed}*{aggregate}/100,""),"")',
                or_blank(pile.gravity),
                f'IF(N({pile.binder})>0,{pile.binder},"")',
            ],
        )
        for pile in aggregates.stockpiles
    ]
    is_reclaimed = f'{added["binder_replacement"]}<>""'
    new = [f'IF({is_reclaimed},"New binder","Binder")', blank, added["new_binder"], mix.cells["Gb"], blank]
    columns = [
        (4, "Material", NAME),
        (2, "Share of the aggregate (%)", _TENTHS),
        (2, "Share of the mix, as weighed (%)", _HUNDREDTHS.but(bold=True)),
        (2, "Gsb, or Gb", _THOUSANDTHS),
        (2, "Old binder in it (%)", _HUNDREDTHS),
    ]
    pages.table(columns, closed_up(template, [*rows, ("TRUE", new)]), height=15)
    replaced = (
        f'"Binder replacement: "&FIXED({added["binder_replacement"]},1)&" % of the binder is reclaimed."'
    )
    pages.line([(COLUMNS, Formula(f'IF({is_reclaimed},{replaced},"")'), NAME.but(bold=True, bottom=0))])


def write_gradations(template: Template, pages: ReportPages, aggregates: Aggregates) -> None:
    pages.new_page("Stockpiles and blend")
    piles = aggregates.stockpiles

    def of_each(cells: list[str]) -> list[str]:
        return [f'IF({pile.is_used},{or_blank(cell)},"")' for pile, cell in zip(piles, cells, strict=True)]

    names = of_each([pile.name for pile in piles])
    rows = [(aggregates.shares_sound, ['"Share (%)"', *of_each([pile.share for pile in piles]), "100"])]
    for at, (is_shown, (size, blend, *_)) in enumerate(zip(_shown(aggregates), aggregates.rows, strict=True)):
        typed = [pile.passing[at] for pile in piles]
        rows.append((f"OR({is_shown},COUNT({','.join(typed)})>0)", [f'{size}&" mm"', *of_each(typed), blend]))
    columns: list[Part] = [
        (2, "Percent passing", NAME),
        *((1, Formula(name), _TENTHS) for name in names),
        (2, "Blend", _TENTHS.but(bold=True)),
    ]
    pages.table(columns, closed_up(template, rows), heading_height=37.5)
    top = pages.row
    for _ in range(26):
        pages.line([], _CHART_ROW)
    pages.sheet.add_chart(replace(aggregates.chart, box=Box(top, 0, pages.row - 1, COLUMNS - 1)))


def write_curves(pages: ReportPages, optimum: Optimum) -> None:
    pages.new_page("Design curves")
    source, box = Sheet(optimum.means.sheet), optimum.means.box
    rows = [[source.ref(row, at) for at in range(len(MEANS))] for row in range(box.top, box.bottom + 1)]
    columns: list[Part] = [
        (2 if key in ("binder", "marshall_quotient") else 1, heading, theme.number(decimals, PLAIN))
        for (key, decimals), heading in zip(MEANS.items(), optimum.headings, strict=True)
    ]
    top = pages.row
    for _ in range(3 * 12):
        pages.line([], 14.25)
    place_charts(pages.sheet, optimum.charts, top, [(0, 5), (6, 11)], 12)
    pages.line([(COLUMNS, CAPTION, theme.NOTE.but(font_size=9))])
    boxes = pages.table(columns, rows, height=12)
    for forces in (boxes[-3], boxes[-1]):
        Mix.format_forces(pages.sheet, forces)


def write_specimens(template: Template, pages: ReportPages, setup: Setup, specimens: Specimens) -> None:
    pages.new_page("Specimens")
    small = PLAIN.but(font_size=8)
    shown: dict[str, tuple[Content, int]] = {
        "mass_air": ("Mass in air (g)", 1),
        "mass_ssd": ("SSD mass (g)", 1),
        "mass_water": ("In water (g)", 1),
        "Gmb": ("Gmb", 3),
        "Va": ("Va (%)", 2),
        "load": (setup.load_heading, 2),
        "ratio": ("Ratio", 2),
        "stability": (with_unit("Stability", setup.force_unit), 2),
        "flow": (with_unit("Flow", setup.flow_unit), 2),
    }
    rows = []
    for at, block in enumerate(specimens.blocks):
        binder = block.means["binder"]
        name = f'IF(ISNUMBER({binder}),FIXED({binder},2),"")'
        name = name if at < SETS else f'"{block.name[0].upper()} "&{name}'
        for number, cells in enumerate(block.rows, 1):
            readings = [cells[key] for key in shown]
            specimen = f'IF({cells["id"]}="",{number},{cells["id"]})'
            texts = [name, specimen, *map(or_blank, (*readings, cells["left_out"]))]
            rows.append((f"COUNT({','.join(readings)})>0", texts))
    columns: list[Part] = [
        (1, "Binder (%)", small),
        (1, "No.", small),
        *((1, heading, theme.number(decimals, small)) for heading, decimals in shown.values()),
        (1, "Left out", small),
    ]
    legend = f'"Binder is in "&{setup.basis}&". C marks the control set, and S the soaked set."'
    pages.line([(COLUMNS, Formula(f'IF({setup.basis}="","",{legend})'), theme.NOTE.but(font_size=8))], 12)
    boxes = pages.table(columns, closed_up(template, rows), height=10.4)
    for forces in (boxes[-5], boxes[-3]):
        Mix.format_forces(pages.sheet, forces)
