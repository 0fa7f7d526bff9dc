"""A `Book` as the least .xlsx that ironcalc loads: contents and names, with no looks and no compression."""

import io
import zipfile
from collections import defaultdict
from html import escape

from mixsheet.sheets.layout import Book, Content, Formula, Sheet
from mixsheet.xlsx.addresses import Place, address, column_letters
from mixsheet.xlsx.serialise import escape_characters, formula_element
from mixsheet.xlsx.values import Moment, plain, serial_date

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_STYLES = (
    f"<styleSheet {_MAIN}><fonts><font/></fonts><fills><fill/></fills><borders><border/></borders>"
    '<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf xfId="0"/></cellXfs><cellStyles/></styleSheet>'
)


def bare_workbook(book: Book) -> bytes:
    """Return the file. It shares every filled formula, which Excel could not read."""
    texts: dict[str, int] = {}
    sheets = {f"worksheets/sheet{at}.xml": _sheet(sheet, texts) for at, sheet in enumerate(book.sheets, 1)}
    tabs = (
        f'<sheet name="{escape(sheet.name)}" sheetId="{at}" r:id="r{at}"/>'
        for at, sheet in enumerate(book.sheets, 1)
    )
    names = (
        f'<definedName name="{name}">{escape(formula.removeprefix("="), False)}</definedName>'
        for name, formula in book.names.items()
    )
    strings = (f'<si><t xml:space="preserve">{escape(escape_characters(t), False)}</t></si>' for t in texts)
    parts = sheets | {
        "workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINKS}"><sheets>{"".join(tabs)}</sheets>'
        f"<definedNames>{''.join(names)}</definedNames></workbook>",
        "_rels/workbook.xml.rels": _links("worksheet", list(sheets)),
        "sharedStrings.xml": f"<sst {_MAIN}>{''.join(strings)}</sst>",
        "styles.xml": _STYLES,
    }
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("_rels/.rels", _links("officeDocument", ["xl/workbook.xml"]))
        for part, text in parts.items():
            archive.writestr(f"xl/{part}", text)
    return stream.getvalue()


def _links(kind: str, targets: list[str]) -> str:
    links = (
        f'<Relationship Id="r{at}" Type="{_LINKS}/{kind}" Target="{target}"/>'
        for at, target in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(links)}</Relationships>'


def _sheet(sheet: Sheet, texts: dict[str, int]) -> str:
    tails: dict[Place, str] = {}
    for index, box in enumerate(sheet.filled):
        tails |= dict.fromkeys(box.cells(), f'><f t="shared" si="{index}"/><v>0</v></c>')
        top = sheet.cells[box[:2]].content
        tails[box[:2]] = _tail(top, texts, f' t="shared" ref="{box.address()}" si="{index}"')
    for place, (content, _) in sheet.cells.items():
        if content is not None and place not in tails:
            is_array = isinstance(content, Formula) and content.text[0] == "{"
            tails[place] = _tail(content, texts, f' t="array" ref="{address(*place)}"' if is_array else "")
    rows = defaultdict(list)
    for row, column in sorted(tails):
        if tail := tails[row, column]:
            rows[row + 1].append(f'<c r="{column_letters(column)}{row + 1}"{tail}')
    data = "".join(f'<row r="{row}">{"".join(cells)}</row>' for row, cells in rows.items())
    return f"<worksheet {_MAIN}><sheetData>{data}</sheetData></worksheet>"


def _tail(content: Content, texts: dict[str, int], kind: str) -> str:
    """Return a cell's XML from its address on, or "" for an empty one. `kind` is that of a formula."""
    if isinstance(content, Formula):
        # ironcalc complains aloud of a formula with no value.
        text = content.text[1:-1] if content.text[0] == "{" else content.text
        return f">{formula_element(text, kind).decode()}<v>0</v></c>"
    value = plain(content)
    if isinstance(value, str):
        return f' t="s"><v>{texts.setdefault(value, len(texts))}</v></c>' if value else ""
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v></c>'
    number = serial_date(value) if isinstance(value, Moment) else value
    return "" if number is None else f"><v>{number:.16G}</v></c>"
