"""The Report sheet: five pages that each fit A4 and Letter. This module writes the signed one."""

from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.verdict import FAIL
from mixsheet.sheets import theme
from mixsheet.sheets.entries import TEXT_ENTRY, Entry
from mixsheet.sheets.layout import Box, ConditionalFormat, Formula, Style, quote_text
from mixsheet.templates.common import Template, colour_verdicts
from mixsheet.templates.design import report_details as details
from mixsheet.templates.design.aggregates import Aggregates
from mixsheet.templates.design.job_mix import JobMix
from mixsheet.templates.design.listing import closed_up, listed, or_blank
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.optimum import Optimum
from mixsheet.templates.design.report_page import (
    CENTRED,
    COLUMNS,
    LABEL,
    NAME,
    PLAIN,
    ROW,
    TEXT,
    WIDTH,
    Part,
    ReportPages,
)
from mixsheet.templates.design.setup import BY_AGGREGATE, CORRECTED, DIAL, PROJECT, Setup
from mixsheet.templates.design.specimen_set import TABLES
from mixsheet.templates.design.specimens import Specimens
from mixsheet.templates.design.verdict import Conclusion
from mixsheet.templates.formulas import all_that_hold, first_that_holds
from mixsheet.templates.limits import SpecificationCells, label_of

REPORTED = ("Pb", "Pba", "Pbe", "Gmb", "Gmm", "Va", "VMA", "VFA", "stability", "flow", "marshall_quotient")
_VERDICT_ROOM, _NOTE_ROOM = 225, 520  # characters
_MOST_DECIMALS = 9
_DECIMALS_NAME = "mixsheet_report_decimals"


def property_label(key: str) -> str:
    """Return the report's name for one of the optimum's properties."""
    return "Absorbed binder, by mass of aggregate" if key == "Pba" else label_of(key)


def add_report(
    template: Template,
    setup: Setup,
    aggregates: Aggregates,
    mix: Mix,
    specimens: Specimens,
    spec: SpecificationCells,
    optimum: Optimum,
    job_mix: JobMix,
    conclusion: Conclusion,
) -> None:
    sheet = template.sheet("Report", [WIDTH] * COLUMNS)
    pages = ReportPages(sheet, setup)
    pages.new_page("Marshall mix design report")
    _write_project(pages, setup, mix, spec)
    pages.gap()
    _write_optimum(pages, setup, optimum, conclusion)
    pages.gap()
    _write_properties(template, pages, setup, spec, optimum, conclusion)
    _write_notes(template, pages, conclusion)
    _write_signatures(template, pages)
    details.write_job_mix(template, pages, setup, aggregates, mix, optimum, job_mix)
    details.write_gradations(template, pages, aggregates)
    details.write_curves(pages, optimum)
    details.write_specimens(template, pages, setup, specimens)
    sheet.page.area = Box(0, 0, pages.row - 1, COLUMNS - 1)
    sheet.tab_color = theme.NAVY


def _write_project(pages: ReportPages, setup: Setup, mix: Mix, spec: SpecificationCells) -> None:
    for pair in (("project", "date"), ("client", "contractor"), ("mix", "binder_grade")):
        parts: list[Part] = []
        for key, span in zip(pair, (5, 3), strict=True):
            style = TEXT.but(num_format="yyyy-mm-dd") if key == "date" else TEXT
            parts += [(2, PROJECT[key], LABEL), (span, Formula(or_blank(setup.project[key])), style)]
        pages.line(parts, ROW if "mix" in pair else 26.25)
    pages.field("Specification", spec.title, style=TEXT.but(font_size=9))
    pages.field("Source of limits", spec.source, 24, TEXT.but(font_size=8))
    table = first_that_holds((f'{setup.specimen}="{size}"', f'" ({t.source})"') for size, t in TABLES.items())
    raw = f'IF({setup.loads}="{DIAL}","dial readings × "&{setup.ring_factor},"raw loads")'
    corrected = f'{raw}&", corrected for size"&{table}'
    loads = f'IF({setup.loads}="{CORRECTED}","loads already corrected for size",{corrected})'
    facts = ((setup.specimen, setup.specimen), (setup.loads, loads), (mix.summary, mix.summary))
    words = all_that_hold(((f'{cell}<>""', text) for cell, text in facts), ";  ")
    pages.field("Specimens", words, style=TEXT.but(font_size=8))


def _write_optimum(pages: ReportPages, setup: Setup, optimum: Optimum, conclusion: Conclusion) -> None:
    by_mix = f'IF({setup.basis}="{BY_AGGREGATE}","  ("&FIXED({optimum.properties["Pb"]},2)&" % of mix)","")'
    doubt = f'IF({"&".join(conclusion.doubts)}="","",", in doubt")'
    result = f'IF({optimum.binder}="","none",FIXED({optimum.binder},2)&" "&{setup.basis}&{by_mix}&{doubt})'
    banner = theme.HEADING.but(border=0, font_size=13, align="left", indent=1)
    pages.line([(4, "Optimum binder content", banner), (8, Formula(result), banner.but(align="right"))], 24)
    pages.field("Method", optimum.method, 25.5, TEXT.but(font_size=9))
    cut = _cut(conclusion.verdict)
    verdict = f'LEFT({conclusion.verdict},{cut})&IF({cut}<LEN({conclusion.verdict})," See the Notes.","")'
    colour_verdicts(pages.sheet, pages.field("Verdict", verdict, 39.75, TEXT.but(bold=True)))


def _cut(verdict: str) -> str:
    """Return formula text for how many characters of a verdict its box shows: all, or its first sentence."""
    return f'IF(LEN({verdict})>{_VERDICT_ROOM},FIND(". ",{verdict}&". "),LEN({verdict}))'


def _write_properties(
    template: Template,
    pages: ReportPages,
    setup: Setup,
    spec: SpecificationCells,
    optimum: Optimum,
    conclusion: Conclusion,
) -> None:
    rows = []
    for key in dict.fromkeys((*REPORTED, *spec.limits)):
        value, limit = optimum.properties.get(key, '""'), spec.limits.get(key)
        quantity = QUANTITIES.get(key, QUANTITIES["Pbe"])
        usual = str(quantity.decimals)
        if quantity.kind in ("force", "quotient"):
            usual = f'IF({setup.force_unit}="kN",2,0)'
        unit, ends, words, is_shown = quote_text(quantity.shown_unit), ['""'] * 2, '""', "TRUE"
        if limit:
            unit, ends, words = limit.unit, [limit.low, limit.high], conclusion.verdicts[key]
            is_shown = "TRUE" if key in REPORTED else f'{limit.state}<>""'
            if key in setup.constants:
                is_shown = f'OR({is_shown},{value}<>"")'
        decimals = template.working("Decimals shown", _decimals(value, ends, words, usual))
        figures = (f'IF(ISNUMBER({cell}),ROUND({cell},{decimals}),"")' for cell in (value, *ends))
        rows.append((is_shown, [quote_text(property_label(key)), unit, *figures, words, decimals]))
    shown = closed_up(template, rows)
    columns: list[Part] = [
        (5, "At the optimum", NAME),
        (1, "Unit", PLAIN),
        (2, "Result", PLAIN.but(bold=True)),
        (1, "Min", PLAIN),
        (1, "Max", PLAIN),
        (2, "Verdict", PLAIN),
    ]
    boxes = pages.table(columns, [row[:-1] for row in shown], ROW, 12)
    colour_verdicts(pages.sheet, boxes[-1]._replace(right=boxes[-1].left))
    template.book.names[_DECIMALS_NAME] = str(listed(template, "Decimals", [row[-1] for row in shown]).range)
    figures_box = boxes[2]._replace(right=boxes[4].right)
    for count in range(1, _MOST_DECIMALS + 1):
        when = f"INDEX({_DECIMALS_NAME},ROWS($A${figures_box.top + 1}:$A{figures_box.top + 1}))={count}"
        style = Style(num_format=theme.number(count).num_format)
        pages.sheet.conditional_formats.append(ConditionalFormat(figures_box, when, style))


def _decimals(value: str, ends: list[str], words: str, usual: str) -> str:
    """Return formula text for the decimals that tell a failing figure from its limit."""
    gap = f'ABS({value}-IF({words}="{FAIL}: low",{ends[0]},{ends[1]}))'
    needed = f"MIN({_MOST_DECIMALS},-INT(LOG10({gap})+0.000000001))"
    return f'IF(LEFT({words},{len(FAIL)})="{FAIL}",IFERROR(MAX({usual},{needed}),{usual}),{usual})'


def _write_notes(template: Template, pages: ReportPages, conclusion: Conclusion) -> None:
    # The verdict gives the first doubt.
    doubts = (
        (f'AND({cell}<>"",ISERROR(FIND({cell},{conclusion.verdict})))', cell) for cell in conclusion.doubts
    )
    notes = ((f'{cell}<>""', cell) for cell in conclusion.notes)
    rest = f"MID({conclusion.verdict},{_cut(conclusion.verdict)}+2,2000)"
    words = template.working("Notes", all_that_hold([(f'{rest}<>""', rest), *doubts, *notes], " "))
    more = "… See the Optimum and Specimens sheets."
    fitted = f'IF(LEN({words})>{_NOTE_ROOM},LEFT({words},{_NOTE_ROOM})&"{more}",{words})'
    pages.field("Notes", fitted, 60, TEXT.but(font_size=8))


def _write_signatures(template: Template, pages: ReportPages) -> None:
    sheet, typed = pages.sheet, TEXT_ENTRY.style.but(font_size=10)
    remarks = Box(pages.row, 2, pages.row, COLUMNS - 1)
    pages.line([(2, "Remarks", LABEL)], 26.25)
    template.input("remarks", sheet, remarks, Entry(typed.but(text_wrap=True)))
    pages.gap()
    roles, span = ("tested_by", "checked_by", "approved_by"), COLUMNS // 3
    pages.line([(span, key.replace("_", " ").capitalize(), LABEL.but(align="center")) for key in roles])
    for at, key in enumerate(roles):
        box = Box(pages.row, at * span, pages.row, (at + 1) * span - 1)
        template.input(key, sheet, box, Entry(typed.but(align="center")))
    pages.line([])
    small = CENTRED.but(font_size=8, font_color=theme.GREY, valign="bottom")
    pages.line([(span, "Signature and date", small)] * len(roles), 36)
