"""The page that is signed for a period: its lots and tonnes, and the contract's totals."""

from mixsheet.marshall.verdict import PASS
from mixsheet.sheets import theme
from mixsheet.sheets.entries import DATE_ENTRY, number_entry
from mixsheet.sheets.layout import Box, Formula, Style, address
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.qc.contract import Form
from mixsheet.templates.qc.frame import Frame
from mixsheet.templates.qc.ledger import WORDS, colour_outcomes
from mixsheet.templates.qc.lots import ACCEPTED, DECISIONS, OUTCOMES, PAID_TONNES, REJECTED, TONNES
from mixsheet.templates.qc.views import (
    LABEL,
    NOTE,
    head,
    in_period,
    list_rows,
    parties,
    picked,
    put,
    signatures,
    view,
)

TOTALS = ("lots", "tonnes", "paid")
_LISTED = 24
_RIGHT = 7


def ask_brought_forward(form: Form) -> dict[str, list[str]]:
    """Add the totals of earlier workbooks to a sheet of terms. Returns each decision's `TOTALS`."""
    flow = form.flow
    flow.section("Brought forward from earlier workbooks")
    flow.table(["Decision", "Lots", "Tonnes", "Tonnes to pay"], [], [])
    cells = {}
    for decision in DECISIONS:
        flow.field(decision.capitalize(), None)
        cells[decision] = [
            form.cell(f"earlier_{decision}_{total}", flow.row - 1, column, number_entry(0, 1e9))
            for column, total in enumerate(TOTALS, 1)
        ]
    return cells


def write_period(frame: Frame, earlier: dict[str, list[str]]) -> None:
    lots = frame.lots
    sheet = frame.template.sheet("Period report", [10, 16, 11, 10, 13, 10, 10, 13], pages=1)
    flow = theme.Flow(sheet, _RIGHT)
    flow.title("Period report")
    put(sheet, 1, 0, _RIGHT, parties(frame), Style())
    for column, label in ((0, "Lots from"), (2, "up to"), (5, "Page")):
        put(sheet, 2, column, column, label, LABEL)
    start = view(frame, "period_from", sheet, Box(2, 1, 2, 1), DATE_ENTRY)
    end = view(frame, "period_to", sheet, Box(2, 3, 2, 4), DATE_ENTRY)
    page = view(frame, "period_page", sheet, Box(2, 6, 2, 6), number_entry(1, 999, 0))
    # A lot without a date is in every period, so that none is overlooked.
    belongs = f"OR(NOT(ISNUMBER({lots['date']})),{in_period(lots['date'], start, end)})"
    lots.work("listed", f"IF({lots['outcome']}=0,0,IF({belongs},1,0))")
    pages = f'"page "&MAX(1,N({page}))&" of "&MAX(1,ROUNDUP(SUM({lots.whole("listed")})/{_LISTED},0))'
    put(sheet, 2, 7, 7, Formula(pages), Style(align="right", bold=True))
    flow.skip(3)
    _write_totals(frame, flow, earlier)
    flow.skip()
    _write_list(frame, flow, f"{_LISTED}*(MAX(1,N({page}))-1)")
    decision, paid, verdict, listed = map(lots.whole, ("decision", "paid", "verdict", "listed"))
    counts = {
        "Decided, but with no tonnes to pay": f'COUNTIF({decision},"?*")-COUNT({paid})',
        "Passed with a limit not checked": f'COUNTIFS({verdict},"{PASS};*",{listed},1)',
    }
    warnings = "&".join(
        f'IF({count}>0," {words}: "&({count})&" (see Lots).","")' for words, count in counts.items()
    )
    put(
        sheet,
        flow.row,
        0,
        _RIGHT,
        Formula(f'"A lot belongs to the period of its first day."&{warnings}'),
        NOTE,
    )
    sheet.heights[flow.row] = 28
    flow.skip()
    signatures(flow)


def _write_totals(frame: Frame, flow: theme.Flow, earlier: dict[str, list[str]]) -> None:
    lots, sheet = frame.lots, flow.sheet
    head(flow, [(None, 2), ("This period", 3), ("The contract so far", 3)])
    head(flow, [(None, 2), *[("Lots", 1), ("Tonnes", 1), ("Tonnes to pay", 1)] * 2])
    used = f'{lots.whole("outcome")},">0"'

    def totals(condition: str) -> list[str]:
        return [
            f"COUNTIFS({condition})",
            *(f"SUMIFS({lots.whole(key)},{condition})" for key in ("laid", "paid")),
        ]

    def line(label: str, period: list[str], contract: list[str], *, bold: bool = False) -> None:
        put(sheet, flow.row, 0, 1, label, LABEL.but(bold=bold))
        for column, formula in enumerate([*period, *contract], 2):
            style = (PAID_TONNES if column in (4, 7) else TONNES).but(bold=bold)
            put(sheet, flow.row, column, column, Formula(formula) if formula else None, style)
        flow.skip()

    listed, top = f"{lots.whole('listed')},1", flow.row
    for decision in (ACCEPTED, REJECTED):
        chosen = f'{lots.whole("decision")},"{decision}"'
        so_far = [f"{own}+N({cell})" for own, cell in zip(totals(chosen), earlier[decision], strict=True)]
        line(decision.capitalize(), totals(f"{chosen},{listed}"), so_far)
    before = ["+".join(f"N({cells[at]})" for cells in earlier.values()) for at in range(len(TOTALS))]
    everything = [*totals(listed), *(f"{own}+{more}" for own, more in zip(totals(used), before, strict=True))]
    rest = [
        f"{address(top + 3, at)}-{address(top, at)}-{address(top + 1, at)}" for at in range(2, _RIGHT + 1)
    ]
    line("Not yet decided", [*rest[:2], ""], [*rest[3:5], ""])
    line("All lots", everything[:3], everything[3:], bold=True)
    for number, word in enumerate(OUTCOMES, 1):
        line(f"Verdict: {word}", [*totals(f"{lots.whole('outcome')},{number},{listed}")[:2], ""], [""] * 3)


def _write_list(frame: Frame, flow: theme.Flow, skipped: str) -> None:
    lots, sheet = frame.lots, flow.sheet
    columns = {
        "lot": ("Lot", WORDS),
        "mix": ("Mix", WORDS),
        "date": ("First day", theme.DATE),
        "laid": ("Tonnes", TONNES),
        "outcome": ("Verdict", WORDS),
        "pay": ("Pay (%)", theme.number(2)),
        "decision": ("Decision", WORDS),
        "paid": ("Tonnes to pay", PAID_TONNES),
    }
    head(flow, [(heading, 1) for heading, _ in columns.values()])
    colour_outcomes(sheet, Box(flow.row, 4, flow.row + _LISTED - 1, 4))
    words = ",".join(f'"{word}"' for word in OUTCOMES)
    for place in list_rows(frame, lots, "listed", "1", _LISTED, skipped):
        cells = {key: picked(lots, key, place) for key in columns}
        cells["outcome"] = Formula(f'IF({place}=0,"",CHOOSE({lots.at("outcome", place)},{words}))')
        agreed = lots.at("agreed", place)
        pays = [
            (f"{place}=0", '""'),
            (f'{lots.at("decision", place)}="{REJECTED}"', "0"),
            (f"ISNUMBER({agreed})", agreed),
        ]
        cells["pay"] = Formula(first_that_holds(pays, lots.at("pay", place)))
        for column, (key, (_, style)) in enumerate(columns.items()):
            put(sheet, flow.row, column, column, cells[key], style)
        flow.skip()
