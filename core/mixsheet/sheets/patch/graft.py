"""New sheets: written by XlsxWriter as a workbook of their own, the donor, and then moved across."""

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from lxml import etree

from mixsheet.sheets.additions import AddedColumn, Additions, free_sheet_names
from mixsheet.sheets.layout import Book, Cell, Formula, Sheet, Style
from mixsheet.sheets.patch.references import references_in
from mixsheet.sheets.render import calculated, has_unknown_values, write_as_given
from mixsheet.xlsx.cells import counts_from_1904
from mixsheet.xlsx.edit import CONTENT_TYPES, PackageEdit, relative
from mixsheet.xlsx.markup import letters_of
from mixsheet.xlsx.package import NAME_PREFIX, Package, relationships_part
from mixsheet.xlsx.sheet_xml import SheetXml
from mixsheet.xlsx.styles import Styles
from mixsheet.xlsx.values import DAYS_TO_1904

_STYLE = re.compile(rb'(<c r="\w+" s=")(\d+)')
_CONDITIONAL_STYLE = re.compile(rb'(<cfRule [^>]*?dxfId=")(\d+)')
_SHARED_STRING = re.compile(rb' t="s"><v>(\d+)</v>')


class Donor:
    def __init__(self, package: Package, additions: Additions, columns: Mapping[int, AddedColumn]) -> None:
        if not all(name.startswith(NAME_PREFIX) for name in additions.book.names):
            raise ValueError(f"Names added to a user's workbook must start with {NAME_PREFIX}.")
        book = _with_values(package, additions, columns)
        self._names = [sheet.name for sheet in book.sheets]
        # A last sheet, which is not moved across, makes XlsxWriter spell out the columns' styles.
        swatches = Sheet(free_sheet_names(["styles"], self._names)["styles"])
        styles = list(
            dict.fromkeys(added.style or Style() for log in additions.logs for added in log.columns)
        )
        styles = styles if Style() in styles else [*styles, Style()]
        for column, style in enumerate(styles):
            swatches.put(0, column, 0, style)
        self.package = Package("new sheets", write_as_given(Book([*book.sheets, swatches], book.names)))
        numbers = SheetXml(self.package, swatches.name).row_styles(0)
        self._swatches = {style: numbers.get(column, 0) for column, style in enumerate(styles)}
        self._styles = self.package.xml("xl/styles.xml")

    @property
    def sheets(self) -> list[SheetXml]:
        return [SheetXml(self.package, name) for name in self._names]

    def column_style(self, added: AddedColumn, styles: Styles) -> int:
        return styles.adopt(self._styles, self._swatches[added.style or Style()], own_font=True)

    def graft(self, edit: PackageEdit, styles: Styles) -> dict[str, str]:
        """Copy the sheets' parts. Returns each sheet's new part."""
        strings = [
            b"".join(etree.tostring(run, encoding="UTF-8") for run in item)
            for part in self.package.related(self.package.workbook_part, "sharedStrings")
            for item in self.package.xml(part)
        ]
        strings = [re.sub(rb'^<t xmlns="[^"]*"', b"<t", string) for string in strings]
        style = cache(lambda index: styles.adopt(self._styles, int(index)))
        parts = {}
        for name in self._names:
            data = self.package.read(self.package.sheets[name])
            data = re.sub(rb'(<sheetView[^>]*?) tabSelected="1"', rb"\1", data)
            data = _STYLE.sub(lambda found: b"%b%d" % (found[1], style(found[2])), data)
            data = _CONDITIONAL_STYLE.sub(
                lambda found: b"%b%d" % (found[1], styles.adopt_conditional(self._styles, int(found[2]))),
                data,
            )
            data = _SHARED_STRING.sub(
                lambda found: b' t="inlineStr"><is>%b</is>' % strings[int(found[1])], data
            )
            parts[name] = self._copy(edit, self.package.sheets[name], data)
        return parts

    def _copy(self, edit: PackageEdit, part: str, data: bytes) -> str:
        declared = self.package.xml(CONTENT_TYPES).find(f"{{*}}Override[@PartName='/{part}']")
        new = edit.new_part(part, declared.get("ContentType"))
        edit.put_stream(new, [data], len(data))
        if links := self.package.relationships(part):
            tree = self.package.xml(relationships_part(part))
            for element, link in zip(tree, links, strict=True):
                linked = _straightened(self.package.read(link.target))
                element.set("Target", relative(self._copy(edit, link.target, linked), new))
            edit.put_relationships(new, tree)
        return new


def _straightened(part: bytes) -> bytes:
    """Say that a chart's lines are straight. In the user's file, LibreOffice would curve them."""
    return part.replace(b"</c:yVal></c:ser>", b'</c:yVal><c:smooth val="0"/></c:ser>')


def _with_values(package: Package, additions: Additions, columns: Mapping[int, AddedColumn]) -> Book:
    """The new sheets with every formula's value, and their dates in the workbook's own calendar."""
    book = additions.book
    if counts_from_1904(package):
        book = Book([_in_1904_calendar(sheet) for sheet in book.sheets], book.names)
    if not has_unknown_values(book):
        return book
    stand_ins = [_stand_in(package, name, read) for name, read in _outside_reads(book, package).items()]
    for sheet in stand_ins:
        if sheet.name == additions.sheet:
            for column, added in columns.items():
                places = [(row, column) for row in [additions.header_row, *additions.rows.tolist()]]
                sheet.cells = {place: cell for place, cell in sheet.cells.items() if place[1] != column}
                sheet.cells.update(
                    zip(places, map(Cell, [added.heading, *added.values.tolist()]), strict=True)
                )
    return Book(calculated(Book(book.sheets + stand_ins, book.names)).sheets[: len(book.sheets)], book.names)


def _in_1904_calendar(sheet: Sheet) -> Sheet:
    dates = {
        place: Cell(content - dt.timedelta(DAYS_TO_1904), style)
        for place, (content, style) in sheet.cells.items()
        if isinstance(content, dt.date)
    }
    return replace(sheet, cells=sheet.cells | dates)


def _outside_reads(book: Book, package: Package) -> dict[str, set[int]]:
    """The columns of the user's sheets that the book's formulas read."""
    contents = (cell.content for sheet in book.sheets for cell in sheet.cells.values())
    formulas = {content.text for content in contents if isinstance(content, Formula)} | {*book.names.values()}
    outside = package.sheets.keys() - {sheet.name for sheet in book.sheets}
    reads: dict[str, set[int]] = {}
    for formula in formulas:
        for _, sheet, box, _ in references_in(formula, None) if "!" in formula else ():
            if sheet and box and sheet in outside:
                reads.setdefault(sheet, set()).update(range(box.left, box.right + 1))
    return reads


def _stand_in(package: Package, name: str, columns: set[int]) -> Sheet:
    """A user's sheet as its saved values, so that no formula of theirs has to be recalculated."""
    blocks = SheetXml(package, name).cells(letters_of(columns))
    return Sheet(name, {(cell.row, cell.column): Cell(cell.value) for block in blocks for cell in block})
