"""Insert native formula on arrays, spills and merged cells, in pyOpenVBA's model of Excel."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from mixsheet.errors import InputError
from mixsheet_addin.insert import insert_native
from mixsheet_addin.open_workbook import OpenWorkbook
from mixsheet_addin.stored_models import store
from support.cell_models import svr
from support.excel import Excel
from support.sharing import workbook


@dataclass(frozen=True)
class User(OpenWorkbook):
    told: list = field(default_factory=list)

    @contextmanager
    def snapshot(self):
        """The file as it was opened: without the add-in, the model shrinks each spill to one cell."""
        yield Path(self.book.api.Path, self.book_name)

    def agrees(self, question):
        return True

    def tell(self, text, mode="info"):
        self.told.append(text)


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setattr("mixsheet_addin.insert._has_dynamic_arrays", lambda app: True)

    def open_with(decorate):
        (path := tmp_path / "log.xlsx").write_bytes(workbook(decorate))
        return Excel(path)

    return open_with


def insert(excel, selected):
    insert_native(User(excel.app, excel.app.books[0].name, "Log", selected))
    return excel.model.sheet("Log").value


def test_array_entry_is_kept(opened):
    def decorate(_, sheet):
        sheet.write_column("D2", ["L1", "L2", "L2", "L1", "L2", "L2"])
        sheet.write_column("E2", [9, 5.0, 3.74, 9, 2.3, 3.25])
        sheet.write_array_formula("G2", '{=MIX_PWL(IF(D2:D7="L2",E2:E7),2,5)}')
        sheet.write_dynamic_array_formula("G3", '=MIX_PWL(IF(D2:D7="L2",E2:E7),2,5)')

    with opened(decorate) as excel:
        value = insert(excel, "$G$2:$G$3")
        assert [value("G2"), value("G3")] == pytest.approx([88.98] * 2, abs=0.005)


def test_a_spill_stays_a_spill(opened):
    def decorate(_, sheet):
        sheet.write_dynamic_array_formula("E2:E4", "=MIX_VA(A2:A4,B2:B4)")
        sheet.write_formula("F2", "=AVERAGE(_xlfn.ANCHORARRAY(E2))")

    with opened(decorate) as excel:
        value = insert(excel, "$E$2")
        assert [value(cell) for cell in ("E2", "E4", "F2")] == pytest.approx([5, 3, 4])
        assert "MIX_VA" not in excel.api.Range("E2").Formula2


def test_an_svr_s_spill_is_taken_apart_only_if_nothing_reads_it_whole(opened):
    def decorate(_, sheet):
        sheet.write_column("D2", [5.0, 5.1, 5.2])
        for column in "EG":
            sheet.write_dynamic_array_formula(f"{column}2:{column}4", '=MIX_PREDICT("svr",D2:D4,4)')
        sheet.write_formula("F2", "=AVERAGE(_xlfn.ANCHORARRAY(E2))")

    with opened(decorate) as excel:
        store(excel.app.books[0], "svr", model := svr())
        with pytest.raises(InputError, match=r"Cell E2.*reads these cells with #.*Nothing was changed"):
            insert(excel, "$E$2")
        expected = model.predict({"Pb (%)": 5.2, 'Voids "Va"': 4})[0]
        assert insert(excel, "$G$2")("G4") == pytest.approx(expected)


def test_a_merged_cell_is_converted_or_nothing_is(opened):
    def decorate(book, sheet):
        book.define_name("MIX_VFA", "=_xlfn.LAMBDA(_xlpm.a,_xlpm.b,_xlpm.a+_xlpm.b)")
        sheet.write_formula("D1", "=MIX_VFA(1,2)")
        sheet.write_formula("D2", "=MIX_VA(A2,B2)")
        for row, text in ((3, "=MIX_VA(A3,B3)"), (4, "=SUM(MIX_VA(A2:A4,B2))")):
            sheet.merge_range(f"D{row}:E{row}", "")
            sheet.write_formula(f"D{row}", text)

    with opened(decorate) as excel:
        with pytest.raises(InputError, match=r"Cell D4.*merged"):
            insert(excel, "$D$1:$E$4")
        assert "MIX_VA" in excel.api.Range("D2").Formula
        value = insert(excel, "$D$1:$E$3")
        assert [value("D2"), value("D3")] == pytest.approx([5, 4])
        assert excel.api.Range("D1").Formula == "=MIX_VFA(1,2)"
