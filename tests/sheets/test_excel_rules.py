"""Every kind of workbook against the rules that only Excel enforces. All data is synthetic."""

import datetime as dt
import re

import pytest

import mixsheet
from mixsheet.functions.cells import is_range
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.marshall.specifications import presets
from mixsheet.sheets.layout import Book, Chart, Formula, Series, Sheet
from mixsheet.sheets.render import render, write_as_given
from mixsheet.templates import adhesion, design, predictor, qc
from mixsheet.xlsx.addresses import Box
from mixsheet.xlsx.formula_limits import FormulaTooLong, checked
from mixsheet_addin import example
from support import sharing
from support.cell_models import FORMULA, LONG, svr
from support.excel_rules import formula_faults, workbook_faults
from support.logs import production, write_rows

DENSE_SUM = "+".join(["A1*1.5"] * 1000)  # 6,999 characters, and 17,999 bytes.


@pytest.mark.parametrize(
    ("formula", "fault"),
    [
        ("SUM(A1:A9*2)", "implicit intersection"),
        ("SUMPRODUCT(IF(A1:A9>0,1,0))", "implicit intersection"),
        ("SUMPRODUCT(IFERROR(A1:A9,0))", "implicit intersection"),
        ("ROUND(IF(B1,A1:A9),2)", "implicit intersection"),
        ("MAX(ROW(A1:A9)-1)", "implicit intersection"),
        ("COUNTIF(A1:A9*2,1)", "only cells"),
        ("MAXIFS(A1:A9,B1:B9,1)", "the function MAXIFS"),
        ('NUMBERVALUE("1")', "the function NUMBERVALUE"),
        ("OFFSET(A1,1,1)", "the function OFFSET"),
        ("ABS(" * 65 + "1" + ")" * 65, "too deep"),
        (f'"{"a" * 256}"', "255 characters"),
        ("1E+308", "the number"),
        (DENSE_SUM, "16,384 bytes"),
    ],
    ids=range(13),
)
def test_a_faulty_formula_is_noticed(formula, fault):
    assert fault in "".join(formula_faults(formula))


def test_arrays_pass_where_excel_computes_them():
    assert not formula_faults("IF(B1,SUMPRODUCT(EXP(-1*A1:A9)*ISNUMBER(A1:A9)),MAX(A1:A9))")
    assert not formula_faults("MAX(IF(A1:A9<5,A1:A9))", is_array=True)


def test_a_faulty_sheet_is_noticed(monkeypatch):
    sheet = Sheet("S", filled=[Box(0, 1, 1, 1)])
    cells = sheet.put_column(0, 0, [Formula("INDEX(B1:B2,2)", 1), Formula('""', "")])
    sheet.put_column(0, 1, [Formula("S!A1", 1), Formula("S!A2", "")])
    sheet.add_chart(Chart("scatter", Box(3, 0, 9, 4), [Series(cells, cells)]))
    monkeypatch.setattr("mixsheet.xlsx.filling._UNSHARED", re.compile("nothing"))
    faults = "".join(workbook_faults(write_as_given(Book([sheet]))))
    assert all(fault in faults for fault in ("a circle", "cannot be a shared formula", "a chart reads text"))


def test_the_printer_refuses_a_formula_of_too_many_bytes():
    assert checked(DENSE_SUM[:6299])  # 16,199 bytes.
    with pytest.raises(FormulaTooLong, match="16,384 bytes"):
        checked(DENSE_SUM)


@pytest.mark.parametrize(
    "build",
    [
        design.design_book,
        lambda: qc.qc_book(presets()["ms2-heavy"], rows=20),
        predictor.predictor_book,
        lambda: predictor.predictor_book(None, [svr().predictor, LONG.predictor]),
        adhesion.adhesion_book,
    ],
    ids=["design", "qc", "predictor", "predictor of models", "adhesion"],
)
def test_a_template(build):
    assert workbook_faults(render(build())) == []


@pytest.mark.parametrize("method", ["mep", "svr"])
def test_a_report_and_logs_scored_with_its_model(method, tmp_path):
    frame = production(sets=12).assign(Mix="AC 14", Date=dt.date(2026, 6, 1))
    frame.to_csv(table := tmp_path / "log.csv", index=False)
    model, report, new, in_place = (tmp_path / name for name in ("m.json", "r.xlsx", "new.xlsx", "own.xlsx"))
    mixsheet.train(table, "Stability (kN)", method=method, time_limit=1, output=model, workbook=report)

    rows = [list(frame.drop(columns="Gsb")), *frame.drop(columns="Gsb").to_numpy().tolist()]
    rows[1][0] = str(rows[1][0])
    headings = {"columns": [{"header": heading} for heading in rows[0]]}
    log = write_rows(tmp_path / "log.xlsx", rows, lambda _, sheet: sheet.add_table(0, 0, 36, 6, headings))
    (mixes := tmp_path / "mixes.csv").write_text(
        "Mix,Effective date,Gsb,Course,Spec\nAC 14,2026-01-01,2.65,wearing,ms2-heavy\n"
    )
    mixsheet.score(log, in_place, mixes=mixes, model=[model, "published"])
    mixsheet.score(table, new, spec="ms2-heavy", course="wearing", model=model)
    assert [fault for path in (report, new, in_place) for fault in workbook_faults(path.read_bytes())] == []


def test_every_function_as_share_converts_it(tmp_path):
    calls = [(name, function.example) for name, function in FUNCTIONS.items()]
    calls += [
        (name, (model, 5.0, 4.0))
        for name in ("MIX_PREDICT", "MIX_INTERVAL", "MIX_STATUS")
        for model in ("formula", "svr", "long")
    ]

    def decorate(book, sheet):
        sharing.store_models(book, adhesion=example.MODEL, formula=FORMULA, svr=svr(), long=LONG)
        for number, (name, arguments) in enumerate(calls, 1):
            top, cells = 10 * number, []
            for column, argument in enumerate(arguments, 1):
                values = [row[0] for row in argument] if is_range(argument) else [argument]
                sheet.write_column(top, column, values)
                cells.append(Box(top, column, top + len(values) - 1, column).address())
            sheet.write_formula(top, 0, f"={name}({','.join(cells)})")
        sheet.write_array_formula("C2:C4", "{=MIX_VA(A2:A4,B2:B4)}")
        sheet.write_array_formula("D2:D4", "{=1+MIX_VA(A2:A4,B2:B4)}")

    path = sharing.shared(tmp_path, sharing.workbook(decorate), keep=["training-data"], remove=["models"])
    assert workbook_faults(path.read_bytes()) == []
