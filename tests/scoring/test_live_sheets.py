"""A scored sheet after the lab has edited it, recalculated in LibreOffice: no stale pass may remain."""

import datetime as dt
import re

import openpyxl
import pytest

import mixsheet
from support.logs import read_scored, write_rows
from support.workbooks import assert_caches_match

LOADS = [12.1, 11.8, 12.4, 7.4, 7.6, 7.3, 8.3, 8.2, 8.4, *[10.0, 10.1, 10.2] * 9]
HEADINGS = ["Date", "Set", "Specimen", "Pb (%)", "Stability (kN)", "Flow (mm)"]


@pytest.fixture(params=["in place", "copy"])
def scored(request, tmp_path):
    rows = [
        [dt.date(2026, 3, 13 + n // 3), f"S{n // 3}", n + 1, 5.05, load, 3.0] for n, load in enumerate(LOADS)
    ]
    (tmp_path / "limits.csv").write_text("Quantity,Min,Unit,Applies to\nstability,8,kN,set\n")
    log = write_rows(tmp_path / "log.xlsx", [HEADINGS, *rows])
    if request.param == "copy":
        read_scored(log).to_csv(log := tmp_path / "log.csv", index=False)
    mixsheet.score(log, tmp_path / "out.xlsx", spec=tmp_path / "limits.csv", model="none")
    return tmp_path / "out.xlsx"


@pytest.fixture
def edited(scored, libreoffice, tmp_path):
    def after(edit):
        book = openpyxl.load_workbook(scored)
        edit(book.worksheets[0])
        book.save(tmp_path / "edited.xlsx")
        libreoffice.recalculate(tmp_path / "edited.xlsx", tmp_path / "saved.xlsx")
        return "".join(text[0] for text in read_scored(tmp_path / "saved.xlsx")["Spec result"].dropna())

    return after


def sort_by_load(sheet, columns):
    """Move cells as a sort does: a formula keeps its offsets, and a range that leaves the sheet is lost."""
    rows = sorted(sheet.iter_rows(min_row=2, max_col=columns), key=lambda row: -row[4].value)
    for number, (origin, values) in enumerate(
        [(row[0].row, [cell.value for cell in row]) for row in rows], 2
    ):

        def moved(found, by=number - origin):
            ends = [(letters, int(row) + by) for letters, row in re.findall(r"([A-Z]+)(\d+)", found[0])]
            return "#REF!" if ends[0][1] < 1 else ":".join(f"{letters}{row}" for letters, row in ends)

        for column, value in enumerate(values, 1):
            is_formula = str(value).startswith("=")
            sheet.cell(number, column).value = (
                re.sub(r"\b[A-Z]{1,2}\d+(:[A-Z]{1,2}\d+)?\b", moved, value) if is_formula else value
            )


def test_unedited(scored, libreoffice, tmp_path):
    assert_caches_match(libreoffice, scored, tmp_path)


def test_a_sort_of_whole_rows_keeps_every_verdict(edited):
    assert edited(lambda sheet: sort_by_load(sheet, sheet.max_column)) == "p" * 33 + "fff"


def test_a_sort_of_the_labs_own_columns_passes_no_failing_specimen(edited):
    assert edited(lambda sheet: sort_by_load(sheet, len(HEADINGS)))[-3:] == "nnn"


@pytest.mark.parametrize(
    ("cell", "typed", "expected"),
    [("E10", "5.1", "pppfffnnn"), ("E7", 27.3, "pppnnnppp"), ("E10", 7, "pppffffff")],
)
def test_typing_over_a_result(edited, cell, typed, expected):
    assert edited(lambda sheet: sheet.__setitem__(cell, typed)) == expected + "p" * 27


@pytest.mark.parametrize("load", [5.0, "5.0"])
def test_a_row_typed_under_the_table_holds_back_every_pass(edited, load):
    assert set(edited(lambda sheet: sheet.append([dt.date(2026, 3, 15), "S2", 99, 5.05, load, 3]))) == {
        "f",
        "n",
    }


def test_a_heading_retyped_to_another_unit_holds_back_every_verdict(edited):
    assert set(edited(lambda sheet: sheet.__setitem__("E1", "Stability (kgf)"))) == {"n"}


def test_a_unit_under_a_heading_is_watched_and_a_remark_heading_is_not(libreoffice, tmp_path):
    rows = [["Specimen", "Marshall\nstability", "Flow", "Remarks"], [None, "kN", "mm"], [1, 9, 3], [2, 7, 3]]
    (tmp_path / "limits.csv").write_text("Quantity,Min,Unit\nstability,8,kN\n")
    log, out = write_rows(tmp_path / "log.xlsx", rows), tmp_path / "out.xlsx"
    mixsheet.score(log, out, spec=tmp_path / "limits.csv", model="none")
    for edit, expected in (({"Log!D1": "Notes"}, "pf"), ({"Log!B2": "kgf"}, "nn")):
        libreoffice.recalculate(out, tmp_path / "saved.xlsx", edit)
        assert "".join(t[0] for t in read_scored(tmp_path / "saved.xlsx")["Spec result"].dropna()) == expected


def test_a_value_typed_under_one_that_was_written_once_holds_back_the_passes(libreoffice, tmp_path):
    rows = [[f"S{n // 3}", None if n % 3 else 2.5, 2.4 + n / 1000] for n in range(6)]
    (tmp_path / "limits.csv").write_text("Quantity,Max,Applies to\nVa,5,set\n")
    log, out = write_rows(tmp_path / "log.xlsx", [["Set", "Gmm", "Gmb"], *rows]), tmp_path / "out.xlsx"
    mixsheet.score(log, out, spec=tmp_path / "limits.csv", model="none")
    for edit, expected in (({}, "p"), ({"Log!B3": 2.6}, "n")):
        libreoffice.recalculate(out, tmp_path / "saved.xlsx", edit)
        assert {text[0] for text in read_scored(tmp_path / "saved.xlsx")["Spec result"]} == {expected}
