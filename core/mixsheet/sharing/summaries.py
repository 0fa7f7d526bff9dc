"""The sheets that mixsheet worked out from cells that go. They repeat those cells' names and means."""

from collections.abc import Collection

from mixsheet.sharing.draft import Draft
from mixsheet.sharing.formulas.book import Area
from mixsheet.sharing.remnants import remove_remnants
from mixsheet.xlsx.addresses import quote_sheet


def drop_summaries(draft: Draft, spared: Collection[str]) -> list[str]:
    """Drop those sheets, but for the rows that the log's own formulas read. Return a note on each."""
    marks = [mark for mark in draft.package.marks if mark.sheet not in spared]
    columns = [mark for mark in marks if mark.kind == "column"]
    runs = {mark.run: kind for mark in columns if (kind := _loss(draft, mark.sheet, mark.column))}
    logs = {mark.sheet for mark in columns}
    going = {mark.sheet: runs[mark.run] for mark in marks if mark.kind == "sheet" and mark.run in runs}
    going = {sheet: kind for sheet, kind in going.items() if sheet not in logs and sheet not in draft.gone}
    read = _areas_read(draft, logs - draft.gone.keys()) if going else set()
    notes = []
    for sheet, kind in going.items():
        if boxes := [area.box for area in read if area.sheet == sheet]:
            filled = draft.book.cells(sheet).filled()
            rows = {row for row, _ in filled if not any(box.top <= row <= box.bottom for box in boxes)}
            draft.clear(sheet, (place for place in filled if place[0] in rows), kind)
            draft.removed[sheet].rows |= rows
            draft.unlink_kinds(draft.package.sheets[sheet], "drawing")
            remove_remnants(draft, sheet)
        else:
            draft.drop_sheet(sheet, kind)
        fate = "is emptied, except for cells that the log uses" if boxes else "is also removed"
        notes.append(
            f"{quote_sheet(sheet)} {fate}: it repeats removed results. Score the copy to get a new one."
        )
    return notes


def _loss(draft: Draft, sheet: str, column: int) -> str | None:
    """Return the kind under which a log loses anything to the left of a column that mixsheet added."""
    cells = draft.removed[sheet].cells.items()
    return draft.gone.get(sheet) or next((kind for place, kind in cells if place[1] < column), None)


def _areas_read(draft: Draft, sheets: Collection[str]) -> set[Area]:
    formulas = (item for sheet in sheets for item in draft.formulas(sheet))
    areas = (area for spot, formula in formulas for area in draft.book.areas_read(formula, spot))
    return {area for area in areas if area.sheet not in sheets}
