"""Struck, hidden, merged and percent cells in .xls and .xlsb files."""

import struct
import zipfile

import openpyxl
import pytest
import xlwt

import mixsheet
from mixsheet.tables.read import read_grid
from support.registers import LIMITS

PLAIN, STRUCK, PERCENT = range(3)
HIDDEN_ROW, STRUCK_ROW = 8, 4
ROWS = [
    ["Set", "Stability (kN)", "Flow (mm)", "Va"],
    *([f"S{1 + n // 4}", load, 3 + n / 20, 0.04] for n, load in enumerate([7.4, 7.5, 7.6, 9.9] * 2)),
]


def cells():
    """The first set's name is merged over its rows."""
    for row, values in enumerate(ROWS):
        for column, value in enumerate(values):
            style = STRUCK if (row, column) == (STRUCK_ROW, 1) else PERCENT if row and column == 3 else PLAIN
            if column or row not in (2, 3, 4):
                yield row, column, value, style


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Log")
    styles = [xlwt.easyxf(), xlwt.easyxf("font: struck_out on"), xlwt.easyxf(num_format_str="0.0%")]
    for row, column, value, style in cells():
        sheet.write(row, column, value, styles[style])
    sheet.merge(1, 4, 0, 0)
    sheet.row(HIDDEN_ROW).hidden = True
    book.save(path)


def record(kind, body=b""):
    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128, value >> 7])

    return number(kind) + number(len(body)) + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def counted(kind, *records):
    return record(kind, struct.pack("<I", len(records))) + b"".join(records) + record(kind + 1)


def write_xlsb(path):
    """No library writes these formats to an .xlsb file, so LibreOffice confirms what the records say."""
    fonts = [record(43, struct.pack("<HHH15x", 220, flags, 400) + wide("Arial")) for flags in (0, 8)]
    xfs = [record(47, struct.pack("<HHH8xH", 0, *ids, 3)) for ids in ((0, 0), (0, 1), (164, 0))]
    named = record(47, struct.pack("<H14x", 0xFFFF))
    styles = counted(615, record(44, struct.pack("<H", 164) + wide("0.0%"))) + counted(611, *fonts)
    styles += counted(626, named) + counted(617, *xfs)
    body, last = b"", None
    for row, column, value, style in cells():
        if row != last:
            body += record(0, struct.pack("<IIHH5x", last := row, 0, 300, 0x1000 * (row == HIDDEN_ROW)))
        kind, data = (6, wide(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
        body += record(kind, struct.pack("<II", column, style) + data)
    sheet = record(148, struct.pack("<4I", 0, 8, 0, 3)) + record(145) + body + record(146)
    sheet += counted(177, record(176, struct.pack("<4I", 1, 4, 0, 0)))
    sheets = record(143) + record(156, struct.pack("<II", 0, 1) + wide("r0") + wide("Log")) + record(144)
    base = "http://schemas.openxmlformats.org"

    def links(**targets):
        each = (
            f'<Relationship Id="r{n}" Type="{base}/officeDocument/2006/relationships/{kind}" Target="{to}"/>'
            for n, (kind, to) in enumerate(targets.items())
        )
        return f'<Relationships xmlns="{base}/package/2006/relationships">{"".join(each)}</Relationships>'

    parts = {
        "[Content_Types].xml": f'<Types xmlns="{base}/package/2006/content-types"><Default Extension="bin" '
        'ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>',
        "_rels/.rels": links(officeDocument="xl/workbook.bin"),
        "xl/_rels/workbook.bin.rels": links(worksheet="worksheets/sheet1.bin", styles="styles.bin"),
        "xl/workbook.bin": record(131) + sheets + record(157, bytes(26)) + record(132),
        "xl/styles.bin": record(278) + styles + record(279),
        "xl/worksheets/sheet1.bin": record(129) + sheet + record(130),
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)


@pytest.fixture(params=[("log.xls", write_xls), ("log.xlsb", write_xlsb)], ids=["xls", "xlsb"])
def log(request, tmp_path):
    name, write = request.param
    write(tmp_path / name)
    return tmp_path / name


def test_the_formats_are_those_that_libreoffice_sees(log, libreoffice, tmp_path):
    libreoffice.recalculate(log, tmp_path / "seen.xlsx")
    sheet, grid = openpyxl.load_workbook(tmp_path / "seen.xlsx").active, read_grid(log)
    assert [cell.coordinate for row in sheet for cell in row if cell.font.strike] == ["B5"]
    assert sheet.row_dimensions[9].hidden
    assert (str(sheet.merged_cells), sheet["D2"].number_format) == ("A2:A5", "0.0%")
    assert (grid.struck_rows, grid.hidden_rows, grid.merges) == ({1: [4]}, {8}, [(1, 0, 4, 0)])
    assert grid.percent_rows == {3: list(range(1, 9))}


def test_a_struck_or_hidden_row_does_not_carry_its_set(log, tmp_path):
    (tmp_path / "limits.csv").write_text(LIMITS)
    verdicts = mixsheet.score(log, spec=tmp_path / "limits.csv", model="none")["Spec result"].tolist()
    assert verdicts == ["not checked: row 5 is struck through"] * 4 + ["not checked: row 9 is hidden"] * 4
