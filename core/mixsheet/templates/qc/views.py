"""What the pages share: choosing a mix and its dates, and listing the rows that belong."""

from mixsheet.marshall.acceptance import VOID
from mixsheet.sheets import theme
from mixsheet.sheets.entries import DATE_ENTRY, Entry
from mixsheet.sheets.layout import Box, Content, Formula, Sheet, Style, absolute
from mixsheet.templates.formulas import all_that_hold
from mixsheet.templates.qc.cores import is_impossible
from mixsheet.templates.qc.frame import Frame
from mixsheet.templates.qc.ledger import HEADING, HELD, NUMBER, SMALL, TOP, WORDS, Ledger, label_key, named

PLACES = 100_000  # More than a ledger's rows, so that a date and a place make one number.
LABEL = theme.LABEL.but(font_size=SMALL)
NOTE = theme.NOTE.but(font_size=SMALL)


def view(frame: Frame, key: str, sheet: Sheet, box: Box, entry: Entry) -> str:
    """Add an input that only chooses what is shown, and return its name."""
    small = Entry(entry.style.but(font_size=SMALL), entry.rule)
    return named(frame.template, f"view_{key}", frame.template.input(f"view_{key}", sheet, box, small))


def in_period(date: str, start: str, end: str) -> str:
    """Return the condition that a date lies in a period, either end of which may be blank."""
    return f'AND(INT(N({date}))>=N({start}),OR({end}="",INT(N({date}))<=N({end})))'


def write_selection(frame: Frame, flow: theme.Flow) -> None:
    """Ask for a mix and a period. Its tests get a number in the column `shown` that ranks by date."""
    asked = (
        ("mix", "Mix (blank for the first)", frame.mix_entry()),
        ("from", "Tests from (optional)", DATE_ENTRY),
        ("to", "Tests up to (optional)", DATE_ENTRY),
    )
    names = []
    for key, label, entry in asked:
        flow.field(label, None)
        names.append(view(frame, key, flow.sheet, Box(flow.row - 1, 1, flow.row - 1, 1), entry))
    mix, start, end = names
    found = f"IFERROR(MATCH({label_key(mix)},{frame.mixes.whole('key')},0),0)"
    family = frame.working("shown_mix", "The mix that is shown", f'IF({mix}="",1,{found})')
    for ledger in (frame.samples, frame.cores):
        date, lot = ledger["date"], ledger["lot_number"]
        # A chart shows every core that could be real, whatever its row lacks.
        is_doubtful = is_impossible(frame) if ledger is frame.cores else f"MOD({ledger['flag']},10)={HELD}"
        is_shown = (
            f"AND({frame.lots.at('family', lot)}={family},{ledger['role']}<>{VOID},ISNUMBER({date}),"
            f"NOT({is_doubtful}),{in_period(date, start, end)})"
        )
        ledger.work("shown", f"IF({ledger['job']}>0,IF({is_shown},INT({date})*{PLACES}+{NUMBER},0),0)")


def list_rows(
    frame: Frame, ledger: Ledger, key: str, value: str, count: int, skipped: str = "0"
) -> list[str]:
    """Write the places of the rows whose column `key` holds `value`, and 0 after the last. Returns the cells.

    Args:
        skipped: Formula text for how many such rows to pass over first.
    """
    column, template = ledger.whole(key), frame.template
    places = f"({column}={value})*({PLACES}-ROW({column})+{TOP})"
    found = f"SUMPRODUCT(LARGE({places},{skipped}+ROW()-1))"
    formula = f"IF({skipped}+ROW()-1>COUNTIF({column},{value}),0,{PLACES}-{found})"
    cells = template.lists([f"{ledger.unit} {key}"], [[Formula(formula)]] * count)[0]
    return [absolute(*place, cells.sheet) for place in cells.box.cells()]


def picked(ledger: Ledger, key: str, place: str) -> Formula:
    """Return a cell of the row in the cell `place`, blank where it is, or where `place` is 0."""
    cell = ledger.at(key, place)
    return Formula(f'IF({place}=0,"",IF({cell}="","",{cell}))')


def put(sheet: Sheet, row: int, first: int, last: int, content: Content, style: Style = WORDS) -> None:
    """Fill columns `first` to `last` of a row as one cell, in the pages' type."""
    sheet.merge(Box(row, first, row, last), content, style.but(font_size=SMALL))


def head(flow: theme.Flow, headings: list[tuple[Content, int]], height: float = 15) -> None:
    """Write a row of headings, each over so many columns."""
    column = 0
    for heading, width in headings:
        put(flow.sheet, flow.row, column, column + width - 1, heading, HEADING)
        column += width
    flow.sheet.heights[flow.row] = height
    flow.skip()


def parties(frame: Frame) -> Formula:
    """Return the project, the contractor and the agency, on one line."""
    return Formula(
        all_that_hold(
            [(f'{cell}<>""', cell) for key, cell in frame.contract.parties.items() if key != "notes"], "; "
        )
    )


def signatures(flow: theme.Flow) -> None:
    """Leave room for the two parties to sign."""
    sheet, middle = flow.sheet, (flow.right + 1) // 2 - 1
    sheet.heights[flow.row] = 34
    line = Style(top=1, valign="top")
    put(sheet, flow.row + 1, 0, middle - 1, "For the contractor: name, signature, date", line)
    put(sheet, flow.row + 1, middle + 1, flow.right, "The engineer: name, signature, date", line)
    flow.skip(2)
