"""The Job mix sheet: the job-mix formula, with its tolerances and working ranges."""

from dataclasses import dataclass

from mixsheet.marshall.tolerances import tolerances
from mixsheet.sheets import theme
from mixsheet.sheets.entries import choice_entry, number_entry
from mixsheet.sheets.layout import Box, Content, Formula, Range
from mixsheet.templates.common import Template
from mixsheet.templates.design.aggregates import Aggregates
from mixsheet.templates.design.setup import Setup
from mixsheet.templates.design.sieves import SIEVES
from mixsheet.templates.formulas import all_that_hold, with_unit

_TARGET, _STANDARD, _OWN, _IN_FORCE, _LOW, _HIGH = range(1, 7)
_BINDER = -1  # Stands for a sieve's size in the hidden table.
_LARGEST = 20


@dataclass(frozen=True)
class JobMix:
    """`rows` hold the cells of target, tolerance, minimum and maximum: the binder's, then each sieve's.

    `name` is that of the standard tolerances in force. `fault` has words if an own one cannot be used.
    """

    rows: list[list[str]]
    sieve_tolerances: Range
    name: str
    source: str
    fault: str


def add_job_mix(
    template: Template, setup: Setup, aggregates: Aggregates, optimum: str, implied: str
) -> JobMix:
    """Add the sheet. `implied` is the cell with the name of the specification's tolerances."""
    sheet = template.sheet("Job mix", [26, *[12] * 6], pages=1)
    flow = theme.Flow(sheet, _HIGH)
    flow.title("Job-mix formula")
    flow.note("The targets are the optimum and the blend. A tolerance under Own replaces the standard one.")
    tables = tolerances().values()
    note = "If empty: those of the specification."
    entry = choice_entry(list(tolerances()))
    choice = template.field(flow, "tolerances", "Standard tolerances", entry, note, span=2, role="limit")
    name = template.working("Tolerances", f'IF({choice}="",{implied},{choice})')
    names, sources, cuts = template.lists(
        ["Tolerances", "Source", "Within the band"], [(t.name, t.source, int(t.within_band)) for t in tables]
    )
    source = Formula(f'IFERROR(INDEX({sources},MATCH({name},{names},0)),"")')
    cited = flow.field("Source", source, theme.TEXT.but(font_size=10), _HIGH)
    is_cut = template.working("Within the band", f"SUMPRODUCT(({names}={name})*{cuts})>0")
    entries = [(t.name, *row) for t in tables for row in (*t.sieves, (_BINDER, _BINDER, t.binder))]
    table, smallest, largest, allowed = template.lists(["Tolerances", "From", "To", "±"], entries)
    flow.skip()
    headings = ["Binder, and sieve (mm)", "Target (%)", "Standard ±", "Own ±", "± in force", "Min", "Max"]
    flow.table(headings, [], [theme.TEXT] * len(headings))
    top = flow.row
    box = Box(top, _OWN, top + SIEVES, _OWN)
    own = template.inputs("own_tolerances", sheet, box, number_entry(0.05, _LARGEST), role="limit")
    items: list[tuple[Content, str, str, str, str]] = [
        (with_unit("Binder", setup.basis), str(_BINDER), optimum, '""', '""'),
        *((Formula(size), f"N({size})", blend, low, high) for size, blend, low, high, _ in aggregates.rows),
    ]
    for row, (label, size, value, band_low, band_high) in enumerate(items, top):
        target, standard, typed, in_force = (
            sheet.ref(row, at) for at in (_TARGET, _STANDARD, _OWN, _IN_FORCE)
        )
        found = f"SUMPRODUCT(({table}={name})*({smallest}<={size})*({largest}>={size})*{allowed})"
        floor = f"IF(AND({is_cut},ISNUMBER({band_low})),{band_low},0)"
        ceiling = f"IF(AND({is_cut},ISNUMBER({band_high})),{band_high},100)"
        is_known = f"COUNT({target},{in_force})=2"
        formulas = {
            _TARGET: value,
            _STANDARD: f'IF({found}>0,{found},"")',
            _IN_FORCE: f'IF({target}="","",IF({typed}="",{standard},{typed}))',
            _LOW: f'IF({is_known},MAX({floor},{target}-{in_force}),"")',
            _HIGH: f'IF({is_known},MIN({ceiling},{target}+{in_force}),"")',
        }
        sheet.put(row, 0, label, theme.LABEL)
        for column, formula in formulas.items():
            style = theme.number(2 if row == top else 1).but(bold=column == _TARGET)
            sheet.put(row, column, Formula(formula), style)
    flow.skip(len(items))
    slips = f'COUNTA({own})>COUNTIFS({own},">=0.05",{own},"<={_LARGEST}")'
    words = f'"On the Job mix sheet, your own tolerance must be a number from 0.05 to {_LARGEST}."'
    fault = template.working("Fault in Job mix", f'IF({slips},{words},"")')
    flow.paragraph(Formula(fault), theme.PARAGRAPH.but(bold=True, font_color=theme.RED))
    both = all_that_hold([(f'{cited}<>""', cited), (f"COUNT({own})>0", '"own tolerances"')], "; ")
    return JobMix(
        [
            [sheet.ref(row, at) for at in (_TARGET, _IN_FORCE, _LOW, _HIGH)]
            for row in range(top, box.bottom + 1)
        ],
        sheet.range(top + 1, _IN_FORCE, box.bottom, _IN_FORCE),
        name,
        template.working("Source of tolerances", both),
        fault,
    )
