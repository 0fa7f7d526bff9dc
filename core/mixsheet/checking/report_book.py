"""A report as a workbook, to file with the returned one."""

from mixsheet.checking.findings import CheckReport
from mixsheet.checking.wording import NOT_COMPARED, excerpts, tally, where
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Book, Page, Sheet

_CELL = theme.WRAPPED.but(font_size=10, valign="top")
_HEADINGS = ("About", "What", "Where", "Was", "Is now")
_LONGEST = 600  # A cell may hold enough to fill a page.


def report_book(report: CheckReport, name: str, earlier: str | None) -> Book:
    sheet = Sheet("Check", widths=dict(enumerate((28, 18, 18, 35, 35))), page=Page(landscape=True))
    flow = theme.Flow(sheet, 4)
    flow.title(f"{name}: {tally(report)}")
    flow.note(f"Compared with {earlier}." if earlier else NOT_COMPARED)
    if report.changes:
        flow.section("Verdicts that changed")
        rows = [[change.lot, "verdict or pay", None, change.was, change.now] for change in report.changes]
        flow.table(_HEADINGS, rows, [_CELL] * 5)
    if report.findings:
        flow.section("Findings")
        rows = [[_cut(f.about), f.kind, where(f), *map(_cut, excerpts(f))] for f in report.findings]
        flow.table(_HEADINGS, rows, [_CELL] * 5)
        sheet.page.title_rows = (flow.row - len(rows) - 1,) * 2
    if report.notes:
        flow.section("Notes")
    for note in report.notes:
        flow.paragraph(_cut(note))
    return Book([sheet])


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."
