"""Finding the sheets, rows and columns that a sender does not see."""

from collections.abc import Collection

from mixsheet.sharing.draft import Draft, prune
from mixsheet.sharing.kinds import Decisions
from mixsheet.sharing.ours import Ours
from mixsheet.sharing.view import SheetView
from mixsheet.wording import listed, stretches
from mixsheet.xlsx.addresses import Place, column_letters, quote_sheet
from mixsheet.xlsx.sheet_xml import merged_boxes

_HOW_HIDDEN = {"veryHidden": " (very hidden)", "untabbed": " (the workbook shows no tabs)"}


def find_sheets(draft: Draft, decisions: Decisions, ours: Ours, accounted: Collection[str]) -> None:
    """Find the hidden sheets, but for those `accounted` for under another kind."""
    views = draft.root.findall("{*}bookViews/{*}workbookView")[:1]
    only = [view.get("activeTab", "0") for view in views if view.get("showSheetTabs") in ("0", "false")]
    for at, element in enumerate(draft.root.findall("{*}sheets/{*}sheet")):
        name, state = element.get("name"), element.get("state", "visible")
        if state == "visible" and only and [str(at)] != only:
            state = "untabbed"
        if state == "visible" or name in accounted or ours.is_helper_sheet(name):
            continue
        where = quote_sheet(name) + _HOW_HIDDEN.get(state, "")
        where += " (made by mixsheet, but changed)" if ours.is_template_sheet(name) else ""
        if decisions.removes("hidden-sheets", where):
            draft.drop_sheet(name, "hidden-sheets")


def _lines(sheet: str, noun: str, numbers: Collection[int]) -> str:
    label = column_letters if noun == "column" else lambda row: str(row + 1)
    spans = [" to ".join(dict.fromkeys(map(label, ends))) for ends in stretches(numbers)]
    return f"{quote_sheet(sheet)} {noun + 's' if len(numbers) > 1 else noun} {listed(spans, ', ')}"


def _out_of_sight(draft: Draft, sheet: str, axis: int, lines: Collection[int]) -> set[Place]:
    """What the rows (axis 0) or columns hold, but for merged cells that show beyond them."""
    merges = merged_boxes(draft.package, draft.frame(sheet))
    showing = {
        box[:2] for box in merges if any(at not in lines for at in range(box[axis], box[axis + 2] + 1))
    }
    filled = draft.book.cells(sheet).filled() - draft.removed[sheet].cells.keys() - showing
    return {place for place in filled if place[axis] in lines}


def find_lines(draft: Draft, decisions: Decisions, ours: Ours, view: SheetView) -> None:
    sheet, (rows, columns) = view.sheet, view.unreachable
    removed = draft.removed[sheet]
    columns = columns - ours.helper_columns(sheet, columns)
    # Most hidden columns are empty, and reading a large sheet's cells takes far longer than this search.
    if columns.isdisjoint(column for column, _ in view.styled_columns):
        columns = set()
    for axis, noun, lines, taken in ((0, "row", rows, removed.rows), (1, "column", columns, removed.columns)):
        places = _out_of_sight(draft, sheet, axis, lines) if lines else set()
        places -= ours.own_cells(sheet, places)
        used = {place[axis] for place in places}
        if used and decisions.removes(f"hidden-{noun}s", _lines(sheet, noun, used)):
            draft.clear(sheet, places, f"hidden-{noun}s")
            taken |= used


def find_scenarios(draft: Draft, decisions: Decisions, sheet: str) -> None:
    scenarios = draft.frame(sheet).findall("{*}scenarios")
    if scenarios and decisions.removes("scenarios", quote_sheet(sheet)):
        prune(scenarios)
