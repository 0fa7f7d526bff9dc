import csv
import datetime as dt
import io
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from mixsheet.errors import InputError
from mixsheet.logs.log import recognise
from mixsheet.tables import table as table_module
from mixsheet.tables.choices import Choices
from mixsheet.tables.read import read_grid, read_table, table_from_rows

HEADINGS = ["Specimen", "Pb (%)", "Gmb", "Stability (kN)", "Flow (mm)"]
SPECIMENS = [
    ["A1", 4.5, 2.351, 11.2, 2.9],
    ["A2", 4.5, 2.362, 12.4, 3.1],
    ["A3", 4.5, 2.34, 11.5, 3.3],
    ["B1", 5.0, 2.381, 13.1, 3.4],
    ["B2", 5.0, 2.375, 12.7, 3.8],
]
STABILITY = [11.2, 12.4, 11.5, 13.1, 12.7]


def save(path, sheets, prepare=None):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if prepare:
            prepare(book, sheet)
    return path


def from_text(tmp_path, text, encoding="utf-8", **choices):
    (tmp_path / "log.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "log.csv", Choices(**choices))


def test_the_log_as_its_lab_saved_it(shared):
    table = read_table(shared / "data/marshall/lab168_as_saved.xlsx")
    assert (table.header_row, table.rows[0], table.rows[-1], len(table)) == (1, 3, 170, 168)
    clean = pd.read_csv(shared / "data/marshall/lab168.csv")
    fields = recognise(table).fields
    for key, heading in {"Pb": "Pb", "Gmb": "Gmb", "Va": "Va", "stability": "Stability (kN)"}.items():
        assert fields[key].standard == pytest.approx(clean[heading].to_numpy(), rel=1e-6)


def test_every_shared_table_reads_as_pandas_reads_it(shared):
    for path in (shared / "data").glob("*/*.csv"):
        frame = pd.read_csv(path)
        for table in (read_table(path), read_table(frame)):
            assert [column.heading for column in table.columns] == list(frame.columns)
            for name, values in frame.select_dtypes("number").items():
                np.testing.assert_allclose(table.column(name).numbers, values, rtol=1e-14)


def test_titles_units_means_limits_and_footers_are_no_specimens():
    rows = [
        ["Marshall test report"],
        ["Project:", "Ring road", "Gsb:", 2.63],
        [],
        ["Specimen", "Pb", "Gmb", "Stability", "Flow"],
        [None, "%", "-", "kN", "mm"],
        ["Spec", None, None, "min 8", "2-4"],
        *SPECIMENS[:3],
        ["Average", 4.5, 2.351, 11.7, 3.1],
        ["Std. dev.", None, 0.011, 0.62, 0.2],
        [],
        ["Second series"],
        ["Specimen", "Pb", "Gmb", "Stability", "Flow"],
        *SPECIMENS[3:],
        [None, 5.0, 2.378, 12.9, 3.6],
        ["B3", "broken"],
        [],
        ["Tested by:", "QC"],
        ["Ring factor", 1.02],
    ]
    table = table_from_rows(rows, "log")
    assert table.header_row == 3
    assert table.column("specimen").texts == ["A1", "A2", "A3", "B1", "B2", "B3"]
    assert table.mean_rows.tolist() == [9, 16]
    assert table.column("Stability (kN)").numbers[:5].tolist() == STABILITY
    assert table.column("Pb").unreadable.tolist() == [False] * 5 + [True]
    assert sorted(table.skipped) == [4, 5, 9, 10, 12, 13, 16, 19, 20]


@pytest.mark.parametrize(
    "label", ["Mean", "AVG.", "Average of 3", "Mix A average", "Média", "Rata-rata", "平均值"]
)
@pytest.mark.parametrize("place", [0, 1])
def test_mean_rows(label, place):
    mean = [None, None, 2.351, 11.7, 3.1]
    mean[place] = label
    table = table_from_rows([HEADINGS, *SPECIMENS[:3], mean, *SPECIMENS[3:]], "log")
    assert table.column("Stability").numbers.tolist() == STABILITY
    assert table.mean_rows.tolist() == [4]


def test_a_category_that_sounds_like_a_label_is_data():
    places = ["Park Ave", "Main St", "Main St", "Quay", "Quay"]
    extra = [["Total", "average"], ["Shell", "good"], ["Total", "poor"], ["BP", "average"], ["BP", "good"]]
    rows = [[place, *row, *more] for place, row, more in zip(places, SPECIMENS, extra, strict=True)]
    assert len(table_from_rows([["Site", *HEADINGS, "Supplier", "Finish"], *rows], "log")) == 5


def test_a_first_specimen_without_results_is_not_a_heading():
    table = table_from_rows([HEADINGS, ["A0", "lost", "cracked", "n/a", "n/a"], *SPECIMENS], "log")
    assert table.rows.tolist() == [1, 2, 3, 4, 5, 6]


def test_a_second_table_with_other_headings_is_not_read_under_the_first():
    swapped = ["Specimen", "Pb (%)", "Gmb", "Flow (mm)", "Stability (kN)"]
    with pytest.raises(InputError, match="row 7: new headings"):
        table_from_rows([HEADINGS, *SPECIMENS, swapped, *SPECIMENS], "log")
    table = table_from_rows([HEADINGS, *SPECIMENS, [], ["Pb", "Mean stability"], [4.5, 11.7]], "log")
    assert len(table) == 5


def test_tables_of_limits_and_gradations():
    limits = [
        ["Quantity", "Min", "Max", "Applies to"],
        ["Va", 3, 5, "mean"],
        ["Stability", 8, None, "specimen"],
    ]
    assert len(table_from_rows(limits, "spec", summaries=False)) == 2
    piles = [["Stockpile", 19, 12.5, 4.75, 0.075], ["Dust", 100, 100, 97.1, 13.4], ["Stone", 100, 26.5, 0.5]]
    table = table_from_rows(piles, "piles")
    assert table.column("4.75").numbers.tolist() == [97.1, 0.5]
    words = table_from_rows([["Mix", "Course"], ["AC 14", "wearing"], ["AC 20", "base"]], "mixes")
    assert words.column("course").texts == ["wearing", "base"]


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_merged_cells_percentages_and_errors_in_each_format(tmp_path, libreoffice, suffix):
    def prepare(book, sheet):
        sheet.merge_range("A1:A2", "Pb")
        sheet.merge_range("B1:B2", "Air voids")
        sheet.merge_range("C1:D1", "Estabilidade")
        sheet.merge_range("E1:E2", "Flow (mm)")
        sheet.merge_range("A3:A4", 4.5)
        sheet.merge_range("A5:A6", 5)
        sheet.write_column("B3", [0.041, 0.043, 0.038, 0.036], book.add_format({"num_format": "0.0%"}))
        sheet.write_formula("E4", "=1/0", None, "#DIV/0!")

    rows = [[], ["", "", "Lida (kgf)", "Corrig. kg"], *(["", "", 1200 + n, 1250 + n, 3] for n in range(4))]
    path = tmp_path / f"saved.{suffix}"
    libreoffice.recalculate(save(tmp_path / "log.xlsx", {"Log": rows}, prepare), path)
    fields = recognise(read_table(path)).fields
    assert fields["Pb"].values.tolist() == [4.5, 4.5, 5, 5]
    assert fields["Pb"].column.anchors == {1: (2, 0), 3: (4, 0)}
    assert fields["Va"].standard == pytest.approx([4.1, 4.3, 3.8, 3.6])
    assert fields["stability"].values.tolist() == [1250, 1251, 1252, 1253]
    assert fields["stability_uncorrected"].values[0] == 1200
    assert fields["flow"].column.unreadable.tolist() == [False, True, False, False]


def test_a_value_written_once_holds_for_its_set():
    rows = [[name, pb if name.endswith("1") else None, *rest] for name, pb, *rest in SPECIMENS]
    np.testing.assert_array_equal(
        table_from_rows([HEADINGS, *rows], "log").column("Pb").numbers, [4.5, 4.5, 4.5, 5, 5]
    )


def test_choosing_the_sheet(tmp_path):
    log, notes = [HEADINGS, *SPECIMENS], [["Notes"], ["Loads are corrected."]]
    assert (
        read_table(save(tmp_path / "one.xlsx", {"Notes": notes, "Blank": [HEADINGS], "Log": log})).sheet
        == "Log"
    )
    two = save(tmp_path / "two.xlsx", {"2023": log, "Year 2024": log})
    with pytest.raises(InputError, match=r'"2023", "Year 2024".*--sheet'):
        read_table(two)
    assert read_table(two, Choices(sheet="year 2024")).sheet == "Year 2024"
    with pytest.raises(InputError, match='Did you mean "Year 2024"'):
        read_table(two, Choices(sheet="Yaer 2024"))
    assert read_grid(two, "2023").value(1, 1) == 4.5


def test_a_table_away_from_the_corner_keeps_its_addresses(tmp_path):
    rows = [[], [], *([None, None, *row] for row in (HEADINGS, *SPECIMENS))]
    for table in (
        read_table(save(tmp_path / "log.xlsx", {"Log": rows})),
        table_from_rows([HEADINGS, *SPECIMENS], "live", origin=(2, 2)),
    ):
        assert table.column("Gmb").reference(1) == "E5"
        assert list(table.copy_rows())[3] == [None, None, *SPECIMENS[0]]


def test_our_columns_are_neither_read_nor_copied(tmp_path):
    table = from_text(
        tmp_path,
        "No,Predicted flow (mm),Pb,Date,VMA derived (%),Predicted stability (kN),Prediction status\n"
        "007,3.1,4.5,2024-03-01,15.1,12.5,in range\n008,3.2,5,2024-03-02,15.3,12.1,in range\n",
    )
    assert list(table.copy_rows()) == [
        ["No", "Predicted flow (mm)", "Pb", "Date"],
        ["007", 3.1, 4.5, "2024-03-01"],
        ["008", 3.2, 5, "2024-03-02"],
    ]
    assert set(recognise(table).fields) == {"Pb", "specimen_id", "date"}


@pytest.mark.parametrize(
    ("encoding", "headings"),
    [
        ("utf-8", "Boë;Densité (g/cm³);Stabilité (kN)"),
        ("utf-8-sig", "N°;Densité (g/cm³);Stabilité (kN)"),
        ("utf-16", "N°;Densité (g/cm³);Stabilité (kN)"),
        ("cp1252", "N°;Densité (g/cm³);Stabilité (kN)"),
        ("cp1252", "Nº;Peso específico (g/cm³);Estabilidad máxima (kN)"),
        ("cp1254", "Numune;Pratik Özgül Ağırlığı;Düzeltilmiş Stabilite (kN)"),
        ("gb18030", "试件;毛体积密度;稳定度(kN)"),
    ],
)
def test_encodings_with_decimal_commas(tmp_path, encoding, headings):
    fields = recognise(from_text(tmp_path, f"{headings}\r\n1;2,351;11,2\r\n2;2,36;12\r\n", encoding)).fields
    assert fields["Gmb"].values.tolist() == [2.351, 2.36]
    assert fields["stability"].values.tolist() == [11.2, 12]


def test_an_unquoted_comma_does_not_shift_a_row(tmp_path):
    table = from_text(tmp_path, "Pb,Gmb,Flow\n4.5,2.35,3\n4,5,2.36,3\n5,2.37,3\n5,2.38,4\n")
    assert table.skipped == {2: "more values than headings"}


@settings(max_examples=30)
@given(
    st.lists(st.lists(st.integers(-(10**7), 10**7), min_size=3, max_size=3), min_size=1, max_size=6),
    st.sampled_from(
        [(",", ".", ""), (";", ",", ""), (";", ",", "."), ("\t", ".", ","), (",", ",", "\u00a0")]
    ),
    st.sampled_from([[], [["Results"], []]]),
)
def test_numbers_survive_any_dialect(tmp_path_factory, hundredths, dialect, title):
    delimiter, decimal, thousands = dialect
    marks = {ord("."): decimal, ord(","): thousands}
    rows = [[f"{number / 100:,.2f}".translate(marks) for number in row] for row in hundredths]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([*title, ["first", "second", "third"], *rows])
    table = from_text(tmp_path_factory.mktemp("dialect"), text.getvalue())
    assert [column.numbers.tolist() for column in table.columns] == (np.array(hundredths).T / 100).tolist()


def test_a_frame_with_gaps_dates_and_a_named_index():
    frame = pd.DataFrame(
        {
            "Date": pd.to_datetime([None, "2024-03-01"]),
            "Pb": pd.array([4.5, None], "Float64"),
            "Gmb": [2.3, 2.4],
        },
        pd.Index(["A1", "A2"], name="Specimen"),
    )
    table = read_table(frame)
    assert table.column("Date").dates.tolist() == [None, dt.date(2024, 3, 1)]
    assert table.column("Specimen").texts == ["A1", "A2"]
    assert not table.column("Pb").unreadable.any()


def test_an_unknown_column_gets_a_suggestion():
    with pytest.raises(InputError, match=r'Did you mean "Stability \(kN\)"'):
        table_from_rows([HEADINGS, *SPECIMENS], "log").column("Stabilty (kN)")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log.csv", b"", "is empty"),
        ("log.csv", b"\n \n", "is empty"),
        ("log.csv", b"Pb,Gmb\n", "no data rows"),
        ("log.csv", b"4.5,2.35,11\n5,2.36,12\n", "no row of headings"),
        ("log.csv", b'Pb,Gmb\n4.5,2.35\n"5,2.36\n5,2.37\n', "row 3: a quotation mark"),
        ("log.csv", bytes(range(256)), "not a table"),
        ("log.xls", b"<html><table></table></html>", "not a table"),
        ("log.xlsx", b"PK\x03\x04 cut", "damaged"),
        ("log.ods", b"PK\x03\x04 cut", "damaged"),
        ("log.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "damaged"),
        ("log.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as error:
        read_table(tmp_path / name)
    assert name in str(error.value)


def test_formulas_saved_without_values(tmp_path):
    rows = [HEADINGS, *([name, pb, f"=1200/{510 + pb}", *rest] for name, pb, _, *rest in SPECIMENS)]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "none.xlsx")
    for path in (tmp_path / "none.xlsx", save(tmp_path / "zeros.xlsx", {"Log": rows})):
        with pytest.raises(InputError, match="cell C2 is a formula saved without its value"):
            read_table(path)


def test_a_stray_cell_is_harmless_nearby_and_named_far_away(tmp_path):
    def with_stray(cell):
        return save(
            tmp_path / f"{cell}.xlsx", {"Log": [HEADINGS, *SPECIMENS]}, lambda _, s: s.write(cell, "x")
        )

    assert len(read_table(with_stray("Z5000"))) == 5
    for cell in ("XFD1048576", "Z900000"):
        with pytest.raises(InputError, match=cell):
            read_table(with_stray(cell))


def test_the_row_limit(monkeypatch):
    monkeypatch.setattr(table_module, "ROW_LIMIT", 4)
    with pytest.raises(InputError, match="Split it"):
        table_from_rows([HEADINGS, *SPECIMENS], "log")


def test_reading_a_workbook_imports_nothing_heavy(tmp_path):
    path = save(tmp_path / "log.xlsx", {"Log": [HEADINGS, *SPECIMENS]})
    code = (
        "import sys; from mixsheet.logs import log; from mixsheet.tables import read;"
        " log.recognise(read.read_table(sys.argv[1]));"
        "assert not {'pandas', 'openpyxl', 'sympy', 'clevercsv'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


@pytest.mark.parametrize(
    "above",
    [
        [["Project", "Ring road", "Client", "City", "Layer"], ["Date", dt.date(2024, 1, 1), "Gsb", 2.63], []],
        [["Gsb", "Gse", "Gb", "Blows", "Ring"], [2.63, 2.7, 1.02, 75, 1.1], []],
        [["Project", "Ring road", "Design mix", "AC 14"]],
        [[None, None, "Marshall mix design"]],
        [[None, None, "Job mix results"]],
    ],
)
def test_project_details_and_titles_are_not_headings(above):
    fields = recognise(table_from_rows([*above, HEADINGS, *SPECIMENS], "log")).fields
    assert list(fields)[:5] == ["Pb", "Gmb", "stability", "flow", "specimen_id"]
    if "2.63" in str(above):
        assert fields["Gsb"].values.tolist() == [2.63] * 5
    assert fields["stability"].values.tolist() == STABILITY


def test_constants_and_zeros_between_series_are_no_specimens():
    between = [[0] * 5, ["Mix B", "Gsb", 2.63, "Gb", 1.02], HEADINGS]
    table = table_from_rows([HEADINGS, *SPECIMENS[:3], *between, *SPECIMENS[3:]], "log")
    assert table.skipped == {4: "all zeros", 5: "note", 6: "repeated headings"}


def test_a_change_of_units_between_series_stops():
    names = ["Specimen", "Pb", "Gmb", "Stability", "Flow"]
    first, second = ([None, "%", None, "kN", unit] for unit in ("mm", "0.25 mm"))
    with pytest.raises(InputError, match="row 9: new headings"):
        table_from_rows([names, first, *SPECIMENS, names, second, *SPECIMENS], "log")


def test_a_null_character_in_a_remark(tmp_path):
    assert len(from_text(tmp_path, "Pb,Remark\n4.5,a\0b\n5,c\n")) == 2


def test_our_columns_do_not_hide_a_row_of_descriptions():
    ours = [f"{name} derived" for name in ("Ps", "Va", "VMA", "VFA", "Gse")]
    descriptions = ["", "Binder by mass of the whole mix", "Bulk gravity of the compacted mix"]
    rows = [
        [*HEADINGS, *ours, "Prediction status"],
        descriptions,
        *([*row, 1, 2, 3, 4, 5, "x"] for row in SPECIMENS),
    ]
    table = table_from_rows(rows, "log")
    assert (table.skipped, len(table.columns)) == ({1: "descriptions"}, 5)


@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
def test_one_row_too_many_is_refused_before_parsing(tmp_path, monkeypatch, end):
    monkeypatch.setattr("mixsheet.tables.text_files.ROW_LIMIT", 4)
    path, lines = tmp_path / "log.csv", ["Pb,Gmb", *["5.1,2.35"] * 5]
    path.write_bytes(((end or "\n").join(lines[:-1]) + end).encode())
    assert len(read_table(path)) == 4
    path.write_bytes(((end or "\n").join(lines) + end).encode())
    with pytest.raises(InputError, match="Split it"):
        read_table(path)
