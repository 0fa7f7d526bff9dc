"""The limits that follow from one row of Job mixes, for the engineer to read against the contract."""

from mixsheet.sheets import theme
from mixsheet.sheets.entries import number_entry
from mixsheet.sheets.layout import Box, Content, Formula
from mixsheet.templates.qc.frame import Frame, as_limit, result_style
from mixsheet.templates.qc.job_mixes import specification_fact
from mixsheet.templates.qc.ledger import TOP
from mixsheet.templates.qc.results import BOUNDED, RESULTS, WITH_SINGLE_LIMITS
from mixsheet.templates.qc.views import picked, view


def write_in_force(frame: Frame) -> None:
    mixes = frame.mixes
    sheet = frame.template.sheet("In force", [30, *[13] * 5], pages=1)
    flow = theme.Flow(sheet, 5)
    flow.title("Limits in force")
    flow.field("Row of Job mixes (blank for 5)", None)
    row = view(frame, "mix_row", sheet, Box(1, 1, 1, 1), number_entry(TOP + 1, TOP + mixes.count, 0))
    place = f"MIN({mixes.count},MAX(1,N({row})-{TOP}))"
    mix = frame.working(
        "read_mix", "The job mix that is read", f"IF({mixes.at('family', place)}>0,{place},0)"
    )
    flow.field("Mix", picked(mixes, "mix", mix), span=5)
    flow.field("In force from", picked(mixes, "from", mix), theme.DATE.but(align="left"), span=5)
    for label, key in (
        ("Specification", "specification"),
        ("Band", "band_used"),
        ("Tolerances", "tolerances_used"),
    ):
        flow.field(label, picked(mixes, key, mix), span=5)
    source = specification_fact(frame, "Source", mixes.at("spec", mix))
    flow.field("Source", Formula(f'IF({mix}=0,"",{source})'), theme.WRAPPED.but(font_size=10), span=5)
    sheet.heights[flow.row - 1] = 42
    flow.field("State", picked(mixes, "state", mix), span=5)
    flow.skip()
    flow.note(
        "Where both a limit and a tolerance on the target apply, the stricter is shown. "
        "A result equal to a limit passes."
    )
    flow.table(
        ["Result", "Minimum", "Maximum", "Applies to", "Single result: minimum", "Single result: maximum"],
        [],
        [],
    )
    for key in BOUNDED:
        level = frame.level(key, mix) if key in RESULTS else '"each grading"'
        singles = map(as_limit, frame.single_bounds(key, mix)) if key in WITH_SINGLE_LIMITS else ("", "")
        formulas = [*frame.shown_limits(key, mix), f'IF({frame.is_limited(key, mix)},{level},"")', *singles]
        cells: list[Content] = [Formula(f'IF({mix}=0,"",{text})') if text else None for text in formulas]
        sheet.put(flow.row, 0, frame.contract.heading(key), theme.LABEL)
        sheet.put_row(flow.row, 1, cells, result_style(key))
        flow.skip()
