"""The add-in's calls become native formulas, with the values that LibreOffice then computes."""

import openpyxl
import pytest

from mixsheet.errors import InputError
from mixsheet.jobs.share import Undecided, share
from mixsheet.xlsx.calculate import Calculation
from support.cell_models import FORMULA, LONG, svr
from support.patching import SHEET, parts, replaced
from support.sharing import (
    SECRET,
    as_excel_saves,
    holding,
    linked,
    shared,
    store_models,
    with_formulas,
    workbook,
)
from support.workbooks import assert_caches_match, cached_values, formulas

ADD_IN = r"file:///C:\Users\ann\AppData\Roaming\Microsoft\AddIns\mixsheet.xlam"


def values(path, *cells, sheet="Log"):
    found = cached_values(path)
    return [found.get((sheet, cell)) for cell in cells]


def test_every_spelling_of_a_call_and_its_dependants(tmp_path, libreoffice):
    cases = {
        "D1": ("=[1]!MIX_VA(A2,B2)", 5),
        "D2": (r"='C:\Users\ann\mixsheet.xlam'!mix_va(a3,b3)*2", 8),
        "D3": ("=_xll.MIX_VFA(_xludf.Mix_Va(A3,B3),16)", 75),
        "D4": ('="MIX_VA(A2,B2) is "&TEXT(MIX_VA(A2,B2),"0.0")', "MIX_VA(A2,B2) is 5.0"),
        "D5": ("=SUM(D1:D3)/-(2*4)", -11),
        "D6": ('=IF(D5<0,"low","high")', "low"),
        "D7": ("=MIX_VA(A9,B2)", "#N/A"),
        "D8": ("=MIX_VA(E8,VLOOKUP(2.4,A2:B4,2,FALSE))", 10),
        "E8": ("=B2*0.9", 2.25),
        "D9": ("=AVERAGE(MIX_VA(A2:A4,B2:B4))", 4),
        "D10": ("=MIX_VA(A2:A4,B2)", 5),
        "D11": ("=ROUND(MIX_PWL({5;3.74;2.3;3.25},2,5),2)", 88.98),
        "D12": ("=ISNA(D7)", True),
    }
    path = shared(tmp_path, linked(with_formulas({cell: case[0] for cell, case in cases.items()}), ADD_IN))
    assert values(path, *cases) == pytest.approx([case[1] for case in cases.values()])
    assert holding(path, "xlam", "externalLink", "Users", "_xl", "MIX_VFA", "MIX_PWL") == []
    assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)


def test_shared_array_and_spilled_formulas(tmp_path, libreoffice):
    def decorate(_, sheet):
        for row in (2, 3, 4):
            sheet.write_formula(f"C{row}", f"=SHARED{row}")
        sheet.write_array_formula("D2:D5", "{=MIX_VA(A2:A4,B2:B4)}")
        sheet.write_dynamic_array_formula("E2", "=MIX_VA(A2:A4,B2)", value="#NAME?")
        sheet.write_array_formula("F2:F4", "{=2*MIX_VA(A2:A4,B2)}")
        sheet.write_formula("G2", "=SUM(_xlfn.ANCHORARRAY(E2))")
        sheet.write_formula("G3", "=E4+F4")

    data = replaced(
        workbook(decorate), SHEET, b"<f>SHARED2", b'<f t="shared" ref="C2:C4" si="0">MIX_VA(A2,$B$2)'
    )
    for row in (b"3", b"4"):
        data = replaced(data, SHEET, b"<f>SHARED%b</f>" % row, b'<f t="shared" si="0"/>')
    path = shared(tmp_path, data)
    for column, factor in zip("CDEF", (1, 1, 1, 2), strict=True):
        assert values(path, *(f"{column}{row}" for row in (2, 3, 4))) == pytest.approx(
            [5 * factor, 4 * factor, 3 * factor]
        )
    assert values(path, "D5", "G2", "G3") == pytest.approx(["#N/A", 12, 9])
    assert holding(path, "ANCHORARRAY", "MIX_VA") == []
    assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)


def test_a_filled_call_is_stored_once_for_each_stretch(tmp_path, libreoffice):
    cells = {f"{column}{row}": f"=MIX_VA($A{row},$B{row})" for column in "DE" for row in (2, 3, 4)}
    path = shared(tmp_path, with_formulas(cells | {"E3": "=7"}))
    assert values(path, *cells) == pytest.approx([5, 4, 3, 5, 7, 3])
    assert parts(path.read_bytes())[SHEET].count(b"LEN(") == 3
    assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)


def test_names_rules_tables_and_charts(tmp_path, libreoffice):
    def decorate(book, sheet):
        book.define_name("Maximum", "=Log!$B$2")
        book.define_name("First_voids", "=MIX_VA(Log!$A$2,Maximum)")
        sheet.write_formula("F1", "=First_voids+1")
        voids = {"header": "Va", "formula": "=MIX_VA([@Gmb],[@Gmm])"}
        sheet.add_table("A1:C4", {"name": "Tests", "columns": [{"header": "Gmb"}, {"header": "Gmm"}, voids]})
        sheet.write_formula("F2", "=MAX(Tests[Va])+MIX_PWL(Tests[Va],4)")
        sheet.data_validation("A2:A4", {"validate": "custom", "value": "=MIX_VA(A2,B2)>0"})
        rule = {
            "type": "formula",
            "criteria": "=MIX_VA($A2,$B2)>4",
            "format": book.add_format({"bold": True}),
        }
        sheet.conditional_format("A2:A4", rule)
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Log!$C$2:$C$4"})
        sheet.insert_chart("H1", chart)

    path = shared(tmp_path, workbook(decorate))
    assert holding(path, "MIX_") == []
    assert values(path, "C2", "C3", "C4", "F1", "F2") == pytest.approx([5, 4, 3, 6, 55])
    series = openpyxl.load_workbook(path)["Log"]._charts[0].series[0]
    assert [float(point.v) for point in series.val.numRef.numCache.pt] == pytest.approx([5, 4, 3])
    assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)


def test_values_that_libreoffice_cannot_confirm(tmp_path):
    cases = {
        "C2": ("=MIX_VA(_xlfn.XLOOKUP(2.4,A2:A4,A2:A4),B2)", 4),
        "C3": ('=_xlfn.XLOOKUP(C2,A2:A4,B2:B4,"none")', "none"),
        "C4": ("=STDEV(C2*1000.1,C2*1000.1,C2*1000.1)", 0),
        "C5": ('=TEXT(ROUND(C2,0)-1.325,"0.00")&" "&ROUND(C2,0)/40*3', "2.68 0.3"),
    }
    path = shared(tmp_path, with_formulas({cell: case[0] for cell, case in cases.items()}))
    assert values(path, *cases) == pytest.approx([case[1] for case in cases.values()])


def test_saved_values_stay_unless_an_input_changed(tmp_path):
    def book(voids):
        def decorate(_, sheet):
            sheet.write_formula("C2", "=MIX_VA(A2,D1)", value=voids)
            sheet.write_formula("D1", "=BESSELJ(1,1)", value=2.5)
            sheet.write_formula("D2", "=BESSELJ(C2,1)", value=-0.33)
            sheet.write_formula("D3", "=1+1", value=-999)

        return as_excel_saves(workbook(decorate))

    assert values(shared(tmp_path, book(5)), "C2", "D1", "D2", "D3") == [5, 2.5, -0.33, -999]
    with pytest.raises(InputError, match=r"'Log'!D2 must be calculated again.*BESSELJ.*Ctrl\+Alt\+F9"):
        shared(tmp_path, book("#NAME?"))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"C3": "=MIX_VA(A2)"}, r"'Log'!C3 cannot be converted: MIX_VA: the arguments"),
        ({"C3": '=MIX_PREDICT("absent.json",A2)'}, r"'Log'!C3 cannot be converted.*absent.json"),
        ({"C3": "=1+_xludf.MIX_VOIDS(A2)"}, r"'Log'!C3 cannot be converted.*no function MIX_VOIDS"),
        ({"C3": "=MIX_VA(A2,D1)", "D1": "=BESSELJ(1,1)"}, r"'Log'!D1 must be calculated again"),
        ({"C3": "=MIX_VA(A2,Gone!B2)"}, r"'Log'!C3 must be calculated again.*it reads Gone!B2"),
        ({"C3": "=MIX_VA(A2,D1)", "D1": "=C3"}, "circular"),
        ({"C3": "=MIX_VA(A2,B2)", "D1": '=INDIRECT("C"&3)'}, r"'Log'!D1 .*INDIRECT"),
        ({"C3": "=A2:A4*SUM(MIX_VA(A2:A4,B2))"}, r"'Log'!C3 cannot be converted.*array formula"),
    ],
)
def test_what_cannot_be_done_names_the_cell_and_writes_nothing(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        shared(tmp_path, with_formulas(cells))
    assert [path.name for path in tmp_path.iterdir()] == ["book.xlsx"]


def test_precision_as_displayed_is_refused(tmp_path):
    data = with_formulas({"C2": "=MIX_VA(A2,B2)"})
    with pytest.raises(InputError, match="precision as displayed"):
        shared(tmp_path, replaced(data, "xl/workbook.xml", b"<calcPr ", b'<calcPr fullPrecision="0" '))


def test_a_model_file_leaves_no_path(tmp_path, libreoffice):
    (tmp_path / SECRET).mkdir()
    FORMULA.save(model := tmp_path / SECRET / "stability.json")

    def decorate(_, sheet):
        sheet.write("F1", str(model))
        sheet.write_formula("C2", f'=MIX_PREDICT("{model}",5,MIX_VA(A3,B3))')
        sheet.write_formula("C3", "=MIX_PREDICT($F$1,5,4)")
        sheet.write_formula("C4", f'=MIX_STATUS("{SECRET}/stability.json",9,4)')

    path = shared(tmp_path, workbook(decorate))
    assert values(path, "C2", "C3", "F1") == pytest.approx([12, 12, "stability.json"])
    assert values(path, "C4")[0].startswith("outside range")
    assert holding(path) == []
    assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)


def test_a_long_formula_gets_helper_cells(tmp_path, libreoffice):
    def decorate(book, sheet):
        store_models(book, long=LONG)
        for row in (2, 3):
            sheet.write_formula(f"C{row}", f'=MIX_PREDICT("long",5,MIX_VA(A{row},B{row}))')

    path = shared(tmp_path, workbook(decorate), remove=["models"])
    assert len(formulas(path)) > 2
    assert all(isinstance(value, float) for value in values(path, "C2", "C3"))
    assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)


def test_an_svr_needs_its_support_vectors_kept(tmp_path, libreoffice):
    def decorate(book, sheet):
        store_models(book, svr=svr())
        sheet.write_dynamic_array_formula("C2:D2", '=MIX_INTERVAL("svr",5,4.5)')

    data = workbook(decorate)
    with pytest.raises(Undecided, match=r"support vectors of the SVR called in 'Log'!C2"):
        shared(tmp_path, data, remove=["models"])
    with pytest.raises(InputError, match="MEP formula"):
        shared(tmp_path, data, remove=["models", "training-data"])
    path = shared(tmp_path, data, keep=["training-data"], remove=["models"])
    assert openpyxl.load_workbook(path).sheetnames == ["Log", "Support vectors"]
    low, high = values(path, "C2", "D2")
    assert high - low == pytest.approx(3)
    assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)
    with pytest.raises(Undecided, match="Where: 'Support vectors'"):
        share(path)


def test_a_kept_link_is_renumbered_when_the_add_in_goes(tmp_path):
    def decorate(book, sheet):
        sheet.write_formula("C2", "=[1]!MIX_VA(A2,B2)")
        sheet.write_formula("C3", '=[2]S!A1&"[2]S!A1"', value="kept")
        book.define_name("Far", "='[2]S'!$A$1")

    path = shared(tmp_path, linked(workbook(decorate), ADD_IN, r"file:///\\lab\jobs\prices.xlsx"), ["links"])
    assert formulas(path)["Log", "C3"] == '=[1]S!A1&"[2]S!A1"'
    assert b"'[1]S'!$A$1" in parts(path.read_bytes())["xl/workbook.xml"]
    assert [link.file_link.Target for link in openpyxl.load_workbook(path)._external_links] == ["prices.xlsx"]


def lots(sheet):
    sheet.write_column("E2", ["L1"] * 5 + ["L2"] * 5)
    sheet.write_column("F2", [3.9, 4.1, 4.0, 4.2, 3.8, 5.2, 5.6, 5.1, 5.9, 5.4])


@pytest.mark.parametrize("entry", ["write_array_formula", "write_dynamic_array_formula"])
def test_array_entry_is_kept(tmp_path, libreoffice, entry):
    calls = {
        "H2": 'MIX_PWL(IF(E2:E11="L2",F2:F11),3,5)',
        "H3": 'MIX_VA(SUM(IF(E2:E11="L1",F2:F11))/10,2.5)',
        "H4": "MIX_VA(SUM(INT(F2:F6))/9,2.5)",
        "H5": "MIX_PWL(F7:F11,3,5)",
    }

    def decorate(_, sheet):
        lots(sheet)
        for cell, call in calls.items():
            getattr(sheet, entry)(f"{cell}:{cell}", f"={call}")

    path = shared(tmp_path, workbook(decorate))
    lot = values(path, "H5")[0]
    assert 0 < lot < 15
    assert values(path, "H2", "H3", "H4") == pytest.approx([lot, 20, 20])
    assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)


def rounded_call(saved, source=2.4, other=None):
    def decorate(_, sheet):
        sheet.write_formula("C2", "=MROUND(MIX_VA(A2,D2),0.3)", value=saved)
        sheet.write_formula("C3", "=C2*2", value=10.2)
        sheet.write_formula("D2", "=2.1+MIX_VA(A3,B3)/10", value=source + 0.1)
        sheet.write_formula("D3", "=MIX_VA(A3,B3)", value=other or 4)

    return workbook(decorate)


def test_a_call_beside_an_unknown_function_keeps_its_value_if_nothing_changed(tmp_path, libreoffice):
    for data in (rounded_call(5.1), as_excel_saves(rounded_call(5.1))):
        path = shared(tmp_path, data)
        assert values(path, "C2", "C3") == [5.1, 10.2]
        assert holding(path, "MIX_VA") == []
        assert holding(path, 'fullCalcOnLoad="1"')
    assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)
    for stale in ({"saved": "#NAME?"}, {"saved": 5.1, "source": 2.3}, {"saved": "-", "other": "#NAME?"}):
        with pytest.raises(InputError, match=r"'Log'!C2 must be calculated again.*MROUND"):
            shared(tmp_path, as_excel_saves(rounded_call(**stale)))


def test_a_workbook_s_own_lambdas_stay_its_own(tmp_path):
    def decorate(book, sheet):
        book.define_name("MIX_VA", "=_xlfn.LAMBDA(_xlpm.a,_xlpm.b,_xlpm.a+_xlpm.b)")
        book.define_name("Twice", "=_xlfn.LAMBDA(_xlpm.x,2*_xlpm.x)")
        book.define_name("Filled", "=_xlfn.LAMBDA(_xlpm.x,MIX_VFA(_xlpm.x,16))")
        sheet.write_formula("C2", "=MIX_VA(A2,B2)", value=4.875)
        sheet.write_formula("C3", "=[1]!MIX_VA(A2,B2)+MIX_VA(1,1)", value=7)
        sheet.write_formula("C4", "=MIX_VFA(Twice(2),16)+Filled(4)", value=150)

    path = shared(tmp_path, as_excel_saves(linked(workbook(decorate), ADD_IN)))
    assert formulas(path)["Log", "C2"] == "=MIX_VA(A2,B2)"
    assert holding(path, "MIX_VFA", "[1]") == []
    engine = Calculation(path)
    assert [engine.value("Log", row, 2) for row in (1, 2, 3)] == pytest.approx([4.875, 7, 150])
    assert values(path, "C2", "C3", "C4") == [4.875, 7, 150]


def test_what_a_lambda_reads_cannot_be_removed(tmp_path):
    def decorate(book, sheet):
        book.add_worksheet("Rates").hide()
        book.define_name("Priced", "=_xlfn.LAMBDA(_xlpm.x,_xlpm.x*Rates!$A$1)")
        sheet.write_formula("C2", "=Priced(A2)", value=1)

    with pytest.raises(InputError, match="the formula in 'Log'!C2 reads 'Rates'"):
        shared(tmp_path, workbook(decorate), remove=["hidden-sheets"])
