"""A worksheet's XML as a stream of rows, so that a sheet of any size needs little memory."""

import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from lxml import etree

from mixsheet.errors import InputError
from mixsheet.xlsx.addresses import Box, address, column_index
from mixsheet.xlsx.edit import to_bytes
from mixsheet.xlsx.markup import FORMULA, HAS_CONTENT, ROW, attributes, letters_from, letters_of, unescape
from mixsheet.xlsx.package import Element, Package

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"

_STRICT = "http://purl.oclc.org/ooxml/spreadsheetml/main"
_KEEP_BYTES = 96 << 20  # A sheet up to this size is unpacked once, not once for each pass.
_DATA_START = re.compile(rb"<((?:[\w.-]+:)?)sheetData\b[^>]*?(/?)>")
_ODD_CELL = re.compile(rb'<c(?! r="[A-Z])[\s/>]')
_ODD_ROW = re.compile(rb'<row(?! r="\d)[\s/>]')
_ODD_MARKUP = re.compile(rb"<(?:[!?]|/(?:c|row)\s)")
_VALUE = re.compile(rb"<v\b[^>/]*>([^<]*)")
_TEXT = re.compile(rb"<t\b[^>/]*>([^<]*)")


class StoredCell(NamedTuple):
    row: int
    column: int
    value: float | str | None
    formula: str | None  # "" where it shares another cell's text.
    shared: Box | None  # The cells that share this one's formula.


@lru_cache(maxsize=1024)
def _kind(tag: bytes) -> bytes | None:
    return attributes(tag).get(b"t")


class SheetXml:
    """Blocks of whole rows in one spelling: no prefix, and `r` as each row's and cell's first attribute."""

    def __init__(self, package: Package, sheet: str) -> None:
        self.package, self.name, self.part = package, sheet, package.sheets[sheet]
        self._head = self._tail = self._prefix = b""
        self._kept: list[bytes] = []

    @staticmethod
    def of(package: Package, sheet: str) -> "SheetXml":
        """Return the one that reading a log and adding to it share, so that the sheet is unpacked once."""
        return package.derived.setdefault(f":xml:{sheet}", SheetXml(package, sheet))

    def blocks(self) -> Iterator[bytes]:
        """Yield the rows, a megabyte at a time."""
        if self._kept:
            yield from self._kept
            return
        previous, last_row, kept = b"", 0, []
        is_regular, all_regular = self.part in self.package.regular_parts, True
        for block in self._raw_blocks():
            bare = self._without_prefix(block)
            if not is_regular and _is_irregular(bare):
                all_regular = False
                last_row = int((ROW.findall(previous) or [last_row])[-1])
                bare = self._without_prefix(self._regularised(block, last_row))
            yield bare
            previous = bare
            if self.package.size(self.part) <= _KEEP_BYTES:
                kept.append(bare)
        self._kept = kept
        if all_regular:
            self.package.regular_parts.add(self.part)

    def _raw_blocks(self) -> Iterator[bytes]:
        chunks, pending = self.package.chunks(self.part), b""
        while not (start := _DATA_START.search(pending)):
            if not (chunk := next(chunks, b"")):
                raise self._unsupported()
            pending += chunk
        prefix = self._prefix = start[1]
        self._head = pending[: start.start()] + b"<%bsheetData>" % prefix
        data_end, row_end = b"</%bsheetData" % prefix, b"</%brow>" % prefix
        pending = (data_end + b">" if start[2] else b"") + pending[start.end() :]
        while True:
            cut = pending.rfind(row_end)
            cut = cut + len(row_end) if cut >= 0 else 0
            if (end := pending.find(data_end, cut)) >= 0:
                break
            if cut:
                yield pending[:cut]
            if not (chunk := next(chunks, b"")):
                raise self.package.damaged(f"the sheet {self.name} is cut short")
            pending = pending[cut:] + chunk
        self._tail = pending[end:] + b"".join(chunks)
        yield pending[:end]

    def _unsupported(self) -> InputError:
        return InputError(
            f"{self.package.path}: the sheet {self.name} is not stored as an ordinary worksheet, so nothing "
            'can be added to it. In Excel, use Save As with the type "Excel Workbook (.xlsx)".'
        )

    def _without_prefix(self, block: bytes) -> bytes:
        if not self._prefix:
            return block
        return block.replace(b"<" + self._prefix, b"<").replace(b"</" + self._prefix, b"</")

    def with_prefix(self, block: bytes) -> bytes:
        return re.sub(rb"<(/?)(?=\w+[\s/>])", rb"<\1" + self._prefix, block) if self._prefix else block

    def _regularised(self, block: bytes, row_number: int) -> bytes:
        closing = b"</%bsheetData></%bworksheet>" % (self._prefix, self._prefix)
        root = self.package.parse(self._head + block + closing, self.part)
        etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
        try:
            for row in root.iterfind("{*}sheetData/{*}row"):
                row_number, column = int(row.get("r", row_number + 1)), -1
                _put_first(row, str(row_number))
                for cell in row.iterfind("{*}c"):
                    column = Box.parse(cell.get("r")).left if cell.get("r") else column + 1
                    _put_first(cell, address(row_number - 1, column))
        except ValueError as error:
            raise self.package.damaged(f"the sheet {self.name} has a cell with no valid address") from error
        return self._around_data(to_bytes(root))[1]

    def _around_data(self, data: bytes) -> tuple[bytes, bytes, bytes]:
        start = _DATA_START.search(data)
        assert start
        opening, closing = b"<%bsheetData>" % start[1], b"</%bsheetData>" % start[1]
        rows, tail = (b"", data[start.end() :]) if start[2] else data[start.end() :].split(closing)
        return data[: start.start()] + opening, rows, closing + tail

    def frame(self) -> Element:
        """Return a fresh tree of the sheet without its rows."""
        root = self._parsed_frame()
        if etree.QName(root).namespace == _STRICT:
            raise InputError(
                f"{self.package.path} is saved as a Strict Open XML Spreadsheet, which mixsheet can read but "
                'not add to. In Excel, use Save As with the type "Excel Workbook (.xlsx)".'
            )
        if etree.QName(root).namespace != MAIN or root.getroottree().docinfo.encoding.upper() != "UTF-8":
            raise self._unsupported()
        if not all(
            column.get(end, "").isdecimal() for column in root.iter("{*}col") for end in ("min", "max")
        ):
            raise self.package.damaged(f"the sheet {self.name} has a column width that names no column")
        return root

    def _parsed_frame(self) -> Element:
        if not self._tail:
            for _ in self._raw_blocks():
                pass
        return self.package.parse(self._head + self._tail, self.part)

    def merges(self) -> list[Box]:
        """Return the merged cells, in whichever namespace the sheet is written."""
        return merged_boxes(self.package, self._parsed_frame())

    def assemble(self, frame: Element, blocks: Iterable[bytes]) -> Iterator[bytes]:
        head, _, tail = self._around_data(to_bytes(frame))
        yield head
        yield from map(self.with_prefix, blocks)
        yield tail

    def cells(
        self, letters: bytes = rb"[A-Z]+", *, formulas_only: bool = False
    ) -> Iterator[list[StoredCell]]:
        """The cells with content in the columns that match `letters`, a block at a time."""
        for block in self.blocks():
            if not formulas_only:
                yield self.cells_in(block, letters)
            elif b"<f" in block:
                yield self.cells_in(block, letters + rb'(?=\d+"[^>/]*>\s*<f)')

    def cells_in(self, block: bytes, letters: bytes) -> list[StoredCell]:
        found = []
        with_content = rb'<c r="(%b)(\d+)"([^>/]*)>(.*?)</c>' % letters
        for name, row, tag, content in re.findall(with_content, block, re.DOTALL):
            value, formula, shared = self.value(_kind(tag), content), None, None
            if b"<f" in content and (match := FORMULA.search(content)):
                formula, span = unescape(match[2] or b""), match[1] and attributes(match[1]).get(b"ref")
                shared = Box.parse(span.decode()) if span else None
            if formula in ("TRUE()", "FALSE()"):  # How LibreOffice saves these constants.
                formula = None
            if formula is not None or value not in (None, ""):
                found.append(StoredCell(int(row) - 1, column_index(name.decode()), value, formula, shared))
        return found

    def value(self, kind: bytes | None, content: bytes) -> float | str | None:
        """Return the value in a cell's `content`. `kind` is the cell's `t` attribute."""
        if kind == b"inlineStr":
            return unescape(b"".join(_TEXT.findall(content)))
        if not (match := _VALUE.search(content)) or not match[1].strip():
            return None
        try:
            if kind == b"s":
                return self._shared_strings[int(match[1])]
            return float(match[1]) if kind in (None, b"n", b"b") else unescape(match[1])
        except (ValueError, IndexError) as error:
            raise self.package.damaged(f"the sheet {self.name} has a cell that cannot be read") from error

    @cached_property
    def _shared_strings(self) -> list[str]:
        if ":strings" not in self.package.derived:
            self.package.derived[":strings"] = list(_read_strings(self.package))
        return self.package.derived[":strings"]

    def row_styles(self, row: int) -> dict[int, int]:
        """The style of each cell with content in one row."""
        pattern = re.compile(rb'<c r="([A-Z]+)(?=%b)%d"([^>/]*)' % (HAS_CONTENT, row + 1))
        for block in self.blocks():
            if found := pattern.findall(block):
                return {
                    column_index(name.decode()): int(attributes(tag).get(b"s") or 0) for name, tag in found
                }
        return {}

    def last_used_column(self, ignoring: Collection[int]) -> int:
        """The last column with content, or -1. Formats alone are no content."""
        last, skip = -1, rb"(?!%b\d)" % letters_of(ignoring) if ignoring else b""
        for block in self.blocks():
            position = 0
            # Only a cell right of all seen so far matters, so most blocks cost one quick search.
            while match := re.compile(
                rb'<c r="(%b)(?=%b)' % (skip + letters_from(last + 1), HAS_CONTENT)
            ).search(block, position):
                last, position = column_index(match[1].decode()), match.end()
        return last


def _read_strings(package: Package) -> Iterator[str]:
    for part in package.related(package.workbook_part, "sharedStrings"):
        data = io.BytesIO(package.read(part))
        for _, item in etree.iterparse(data, tag="{*}si", resolve_entities=False, recover=True):
            runs = [*item.iterfind("{*}t"), *item.iterfind("{*}r/{*}t")]
            yield "".join(run.text or "" for run in runs)
            item.clear()


def _is_irregular(block: bytes) -> bool:
    """Separate searches, each with a fixed start, are several times as fast as one with alternatives."""
    suspect = b"!" in block or b"?" in block or b"\n" in block or b" >" in block
    return bool(_ODD_CELL.search(block) or _ODD_ROW.search(block) or (suspect and _ODD_MARKUP.search(block)))


def _put_first(element: Element, reference: str) -> None:
    others = {key: value for key, value in element.attrib.items() if key != "r"}
    element.attrib.clear()
    element.set("r", reference)
    element.attrib.update(others)


def boxes(package: Package, elements: Sequence[Element]) -> list[Box]:
    """The cells that each element's `ref` names."""
    try:
        return [Box.parse(element.get("ref", "")) for element in elements]
    except ValueError as error:
        raise package.damaged("a merged range, filter or Table has no valid address") from error


def merged_boxes(package: Package, frame: Element) -> list[Box]:
    return boxes(package, frame.findall("{*}mergeCells/{*}mergeCell"))
