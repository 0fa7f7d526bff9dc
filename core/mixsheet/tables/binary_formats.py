"""The struck, hidden, commented, merged and percent cells of an .xls or .xlsb sheet."""

import io
import posixpath
import struct
import zipfile
from collections.abc import Iterator, Mapping

from mixsheet.xlsx.addresses import Box
from mixsheet.xlsx.number_formats import is_percentage
from mixsheet.xlsx.package import COMPOUND_FILE, parse_xml, relationships_part
from mixsheet.xlsx.survey import Survey
from mixsheet.xlsx.visibility import LEAST_HEIGHT

_TWIPS = 20  # In a point.
_BUILT_IN_PERCENT = (9, 10)
# Record types and flags of [MS-XLSB]. No library gives the formats of such a file.
_ROW, _FONT, _FORMAT, _STYLE, _SHEET, _MERGE, _CELL_STYLES, _COMMENT = 0, 43, 44, 47, 156, 176, 617, 635
_FILLED_CELLS = {*range(2, 12), 62}
_STRUCK, _HIDDEN = 0x8, 0x1000


def survey_binary(data: bytes, sheet: str) -> Survey:
    """Survey one sheet. A file that cannot be followed raises ValueError, since it may hide a struck row."""
    try:
        return _survey_xls(data, sheet) if data.startswith(COMPOUND_FILE) else _survey_xlsb(data, sheet)
    except Exception as error:  # xlrd raises many kinds, AssertionError among them.
        raise ValueError(f"The formats of {sheet} cannot be read.") from error


def _note(survey: Survey, row: int, column: int, is_struck: bool, is_percent: bool) -> None:
    if is_struck:
        survey.struck_rows.setdefault(column, []).append(row)
    if is_percent:
        survey.percent_rows.setdefault(column, []).append(row)


def _survey_xls(data: bytes, name: str) -> Survey:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        logfile=io.StringIO(),
        ignore_workbook_corruption=True,
    )
    sheet, survey = book.sheet_by_name(name), Survey()
    styles = [
        (
            book.font_list[xf.font_index].struck_out,
            is_percentage(book.format_map[xf.format_key].format_str or ""),
        )
        for xf in book.xf_list
    ]
    for row in range(sheet.nrows):
        for column in range(sheet.row_len(row)):
            _note(survey, row, column, *styles[sheet.cell_xf_index(row, column)])
    survey.hidden_rows = {
        row for row, own in sheet.rowinfo_map.items() if own.hidden or 0 < own.height < LEAST_HEIGHT * _TWIPS
    }
    survey.comments = list(sheet.cell_note_map)
    survey.merges = [Box(top, left, below - 1, beyond - 1) for top, below, left, beyond in sheet.merged_cells]
    return survey


def _survey_xlsb(data: bytes, name: str) -> Survey:
    survey, row, book = Survey(), 0, "xl/workbook.bin"
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts, styles = _related(archive, book), _styles(archive)
        named = (_texts(body, 8, 2) for kind, body in _records(archive.read(book)) if kind == _SHEET)
        part = next(parts[key] for key, own in named if own == name)
        for kind, body in _records(archive.read(part)):
            if kind in _FILLED_CELLS:
                column, style = struct.unpack_from("<II", body)
                _note(survey, row, column, *styles.get(style & 0xFFFFFF, (False, False)))
            elif kind == _ROW:
                row, _, height, flags = struct.unpack_from("<IIHH", body)
                if flags & _HIDDEN or 0 < height < LEAST_HEIGHT * _TWIPS:
                    survey.hidden_rows.add(row)
            elif kind == _MERGE:
                top, bottom, left, right = struct.unpack_from("<4I", body)
                survey.merges.append(Box(top, left, bottom, right))
        for notes in (own for own in _related(archive, part).values() if own.startswith("xl/comments")):
            comments = (body for kind, body in _records(archive.read(notes)) if kind == _COMMENT)
            survey.comments += [struct.unpack_from("<4xI4xI", body) for body in comments]
    return survey


def _styles(archive: zipfile.ZipFile) -> dict[int, tuple[bool, bool]]:
    """Return for each cell style whether it is struck through, and whether it shows a percentage."""
    struck, percent, styles = [], set(_BUILT_IN_PERCENT), list[tuple[int, ...]]()
    for kind, body in _records(archive.read("xl/styles.bin")):
        if kind == _FONT:
            struck.append(bool(body[2] & _STRUCK))
        elif kind == _FORMAT and is_percentage(_texts(body, 2, 1)[0]):
            percent.add(int.from_bytes(body[:2], "little"))
        elif kind == _CELL_STYLES:
            styles.clear()  # Those so far were the named styles.
        elif kind == _STYLE:
            styles.append(struct.unpack_from("<2xHH", body))
    return {at: (struck[font], code in percent) for at, (code, font) in enumerate(styles)}


def _related(archive: zipfile.ZipFile, part: str) -> Mapping[str, str]:
    if (listing := relationships_part(part)) not in archive.namelist():
        return {}
    folder, links = posixpath.dirname(part), parse_xml(archive.read(listing))
    return {
        link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/")
        for link in links.iterfind("{*}Relationship")
    }


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, at = _number(data, at)
        size, at = _number(data, at)
        yield kind, data[at : at + size]
        at += size


def _number(data: bytes, at: int) -> tuple[int, int]:
    """Return a number of seven bits to the byte, and where it ends."""
    if data[at] < 0x80:
        return data[at], at + 1
    rest, end = _number(data, at + 1)
    return data[at] & 0x7F | rest << 7, end


def _texts(body: bytes, at: int, count: int) -> list[str]:
    texts = []
    for _ in range(count):
        end = at + 4 + 2 * struct.unpack_from("<i", body, at)[0]
        texts.append(body[at + 4 : end].decode("utf-16-le"))
        at = max(end, at + 4)
    return texts
