"""What the cell values alone do not tell: merges, percent formats, formulas without values, stray cells."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from lxml import etree

from mixsheet.errors import InputError
from mixsheet.xlsx.addresses import Box, Place, address, column_index
from mixsheet.xlsx.limits import CELL_LIMIT, ROW_LIMIT, too_many_rows
from mixsheet.xlsx.markup import is_true, letters_from
from mixsheet.xlsx.number_formats import is_percentage, style_formats
from mixsheet.xlsx.package import Package
from mixsheet.xlsx.sheet_xml import SheetXml, boxes
from mixsheet.xlsx.visibility import hidden_rows_in

# Values are loaded as one full rectangle, so a large and almost empty one is refused first.
_SPARSE_CELLS, _SPARSE_RATIO = 5_000_000, 50
_CELL_TAG = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*')
_MAY_HIDE = re.compile(rb'h(?:idden=|t="[0-3][."])')
_STYLED_CELL = rb'<c r="([A-Z]+)(\d+)"[^>]*? s="(?:%b)"'
_FORMULA_WITH_VALUE = re.compile(rb"<f\b[^>]*?(?:/>|>[^<]*</f>)\s*(?:<(v|is)\b[^>]*>([^<]*))?")
_TABLE, _OFFICE, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "style")
)


@dataclass
class Survey:
    merges: list[Box] = field(default_factory=list)
    percent_rows: dict[int, list[int]] = field(default_factory=dict)
    formulas_without_values: list[tuple[int, int]] = field(default_factory=list)
    struck_rows: dict[int, list[int]] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)
    totals_rows: set[int] = field(default_factory=set)
    comments: list[Place] = field(default_factory=list)
    filled: int = 0
    lowest: tuple[int, int] = (0, 0)
    rightmost: tuple[int, int] = (0, 0)

    def reach(self, cell: tuple[int, int]) -> None:
        self.lowest = max(self.lowest, cell)
        if cell[1] > self.rightmost[1]:
            self.rightmost = cell

    def check_size(self, name: str) -> None:
        area = (self.lowest[0] + 1) * (self.rightmost[1] + 1)
        too_tall = self.lowest[0] > ROW_LIMIT
        if (area > _SPARSE_CELLS or too_tall) and area > _SPARSE_RATIO * self.filled:
            cells = " and ".join(dict.fromkeys(address(*cell) for cell in (self.lowest, self.rightmost)))
            raise InputError(
                f"{name}: the sheet reaches out to {cells}, but is almost empty. "
                "Clear what lies far from the table, and save again."
            )
        if too_tall:
            raise too_many_rows(name)
        if area > CELL_LIMIT:
            raise InputError(f"{name} has more than {CELL_LIMIT:,} cells. Split it into several files.")


def is_large_and_dense(package: Package, sheet: str) -> bool:
    """Whether the extent that the sheet declares is within the limits, and is borne out by its size."""
    part = package.sheets[sheet]
    found = re.search(rb'dimension ref="([A-Z]+\d+:[A-Z]+\d+)', next(package.chunks(part), b""))
    if not found:
        return False
    extent = Box.parse(found[1].decode())
    area = (extent.bottom + 1) * (extent.right + 1)
    return extent.bottom <= ROW_LIMIT and 100_000 < area < package.size(part) / 10 < 20 * area


def _cell_before(block: bytes, position: int) -> tuple[Place, bytes]:
    """Return the place and the start tag of the cell that `position` lies in."""
    cell = _CELL_TAG.match(block, block.rfind(b'<c r="', 0, position + 6))
    assert cell
    return (int(cell[2]) - 1, column_index(cell[1].decode())), cell[0]


def survey_xlsx(package: Package, sheet: str) -> Survey:
    """Survey a sheet by searching its bytes, which is many times quicker than parsing them."""
    survey, xml, ours = Survey(), SheetXml.of(package, sheet), package.our_columns(sheet)
    percent = b"|".join(style for style, code in style_formats(package).items() if is_percentage(code))
    struck = b"|".join(_struck_styles(package))
    # Some libraries save every formula with the value 0, and ask for a recalculation on opening.
    zeros: list[Place] | None = None
    if package.xml(package.workbook_part).find("{*}calcPr[@fullCalcOnLoad]") is not None:
        zeros = []
    for block in xml.blocks():
        _measure(survey, block)
        for styles, rows in ((percent, survey.percent_rows), (struck, survey.struck_rows)):
            for letters, row in re.findall(_STYLED_CELL % styles, block) if styles else ():
                rows.setdefault(column_index(letters.decode()), []).append(int(row) - 1)
        if _MAY_HIDE.search(block):
            survey.hidden_rows |= hidden_rows_in(block)
        for found in _FORMULA_WITH_VALUE.finditer(block):
            if found[2] and zeros is None:
                continue
            place, tag = _cell_before(block, found.start())
            if place[1] in ours:
                continue
            if not found[2] and not (found[1] and re.search(rb"t=.(str|inlineStr)", tag)):
                survey.formulas_without_values.append(place)
            elif zeros is not None and found[2] == b"0":
                zeros.append(place)
            else:
                zeros = None
    survey.merges = xml.merges()
    for table in map(package.xml, package.related(xml.part, "table")):
        if table.get("totalsRowCount", "0") != "0":
            survey.totals_rows.add(boxes(package, [table])[0].bottom)
    for notes in map(package.xml, package.related(xml.part, "comments")):
        survey.comments += [box[:2] for box in boxes(package, list(notes.iter("{*}comment")))]
    if zeros and len(zeros) > 1:
        survey.formulas_without_values += zeros
    return survey


def _struck_styles(package: Package) -> Iterator[bytes]:
    for styles in map(package.xml, package.related(package.workbook_part, "styles")):
        fonts = [font.find("{*}strike") for font in styles.iterfind("{*}fonts/{*}font")]
        struck = {
            str(at) for at, line in enumerate(fonts) if line is not None and is_true(line.get("val", "1"))
        }
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            if style.get("fontId") in struck:
                yield b"%d" % number


def _measure(survey: Survey, block: bytes) -> None:
    survey.filled += block.count(b"</c>")
    # Beyond the last cell only new columns past Z need a look: a full sheet of 26 is within the limit.
    wider = rb'<c r="(%b)\d+"[^>/]*>' % letters_from(max(survey.rightmost[1] + 1, 26))
    widest = {found[1]: found.start() for found in re.finditer(wider, block)}
    for position in (block.rfind(b"</c>"), *widest.values()):
        if position >= 0:
            survey.reach(_cell_before(block, position)[0])


def survey_ods(archive: zipfile.ZipFile) -> dict[str, Survey]:
    with archive.open("content.xml") as content:
        return _survey_ods_rows(content)


def _survey_ods_rows(content: IO[bytes]) -> dict[str, Survey]:
    surveys, survey, row = {}, Survey(), 0
    tags = (f"{_TABLE}table", f"{_TABLE}table-row", f"{_STYLE}text-properties")
    struck = set()
    for _, element in etree.iterparse(content, tag=tags, resolve_entities=False):
        if element.tag == tags[2]:
            if element.get(f"{_STYLE}text-line-through-style", "none") != "none":
                struck.add(element.getparent().get(f"{_STYLE}name"))
            continue
        if element.tag == tags[0]:
            surveys[element.get(f"{_TABLE}name")], survey, row = survey, Survey(), 0
            continue
        rows, column = range(row, row + int(element.get(f"{_TABLE}number-rows-repeated", 1))), 0
        for cell in element:
            columns = range(column, column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
            _survey_ods_cell(survey, dict(cell.attrib), bool(len(cell)), rows, columns)
            if len(cell) and element.get(f"{_TABLE}visibility", "visible") != "visible":
                survey.hidden_rows.update(rows)
            for place in columns if len(cell) and cell.get(f"{_TABLE}style-name") in struck else ():
                survey.struck_rows.setdefault(place, []).extend(rows)
            if len(cell) > 1 and cell.find(f"{_OFFICE}annotation") is not None:
                survey.comments.append((row, column))
            column = columns.stop
        row = rows.stop
        element.clear()
    return surveys


def _survey_ods_cell(
    survey: Survey, cell: dict[str, str], has_text: bool, rows: range, columns: range
) -> None:
    kind = cell.get(f"{_OFFICE}value-type")
    if kind:
        survey.filled += len(rows) * len(columns)
        survey.reach((rows[-1], columns[-1]))
    elif f"{_TABLE}formula" in cell and not has_text:
        survey.formulas_without_values.append((rows[0], columns[0]))
    if kind == "percentage" and survey.filled <= CELL_LIMIT:
        for column in columns:
            survey.percent_rows.setdefault(column, []).extend(rows)
    height, width = (int(cell.get(f"{_TABLE}number-{side}-spanned", 1)) for side in ("rows", "columns"))
    if height * width > 1:
        survey.merges += [Box(rows[0], left, rows[0] + height - 1, left + width - 1) for left in columns]
