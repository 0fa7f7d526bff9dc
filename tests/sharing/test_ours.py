"""mixsheet's own workbooks: their workings need no choice, and they still work once shared."""

from pathlib import Path

import openpyxl
import pytest
from typer.testing import CliRunner

import mixsheet
from mixsheet.cli import app
from mixsheet.errors import InputError
from mixsheet.jobs.check import check
from mixsheet.jobs.share import Undecided, share
from mixsheet.reports.write import write_report
from mixsheet.sheets.render import render
from mixsheet.tables.read import read_table
from mixsheet.templates.predictor import predictor_book
from mixsheet.templates.qc import qc_book
from mixsheet.xlsx.addresses import address
from mixsheet.xlsx.package import Package
from support.logs import production, read_scored, write_rows
from support.patching import replaced
from support.sharing import SECRET, SECRET_NUMBER, holding, shared, workbook
from support.workbooks import assert_caches_match, cached_values

READY = Path(__file__).parents[2] / "workbook_templates"


@pytest.fixture(scope="module")
def template():
    return render(qc_book(None, rows=30))


def test_a_shared_template_still_passes_the_check(tmp_path, template, libreoffice):
    path = shared(tmp_path, template)
    assert check(path, against=tmp_path / "book.xlsx").findings == []
    libreoffice.recalculate(path, resaved := tmp_path / "resaved.xlsx")
    assert check(share(resaved).output, against=path).findings == []


@pytest.mark.parametrize("sheet", ["Lists", "Seal"])
def test_what_is_typed_into_a_helper_sheet_is_found(tmp_path, template, sheet):
    row = f'<row r="9000"><c r="A9000" t="inlineStr"><is><t>{SECRET}</t></is></c></row></sheetData>'
    data = replaced(template, Package("", template).sheets[sheet], b"</sheetData>", row.encode())
    with pytest.raises(Undecided, match=f"'{sheet}'"):
        shared(tmp_path, data)


def test_a_name_like_ours_excuses_nothing(tmp_path):
    def decorate(book, sheet):
        for name in ("Seal", "Workings"):
            book.add_worksheet(name).hide()
            book.define_name(f"mixsheet_helper_{name.lower()}", f"={name}!$A$1")
        sheet.write_column("C1", ["Prediction helper 1", SECRET])
        sheet.set_column("C:C", None, None, {"hidden": True})
        book.define_name("mixsheet_column_v1_1_0", "=Log!$C$1")

    with pytest.raises(Undecided) as stop:
        shared(tmp_path, workbook(decorate))
    assert stop.value.leaks == {
        "hidden-sheets": ["'Seal'", "'Workings'"],
        "hidden-columns": ["'Log' column C"],
    }


@pytest.fixture
def log(tmp_path):
    table = production()
    return write_rows(tmp_path / "log.xlsx", [list(table), *table.to_numpy().tolist()])


@pytest.mark.parametrize("sheet", ["Log", "Summary"])
def test_a_rule_added_to_what_score_wrote_is_found(tmp_path, log, sheet):
    mixsheet.score(log, output=(scored := tmp_path / "scored.xlsx"))
    package = Package(scored)
    cell = address(3, max(package.our_columns(sheet), default=0))
    rule = f'<dataValidations><dataValidation sqref="{cell}" prompt="{SECRET}"/></dataValidations>'
    data = replaced(
        scored.read_bytes(), package.sheets[sheet], b"</sheetData>", f"</sheetData>{rule}".encode()
    )
    with pytest.raises(Undecided, match=f"validation on '{sheet}'!{cell}"):
        shared(tmp_path, data)


def test_a_shared_scored_log_can_be_scored_again(tmp_path, log, libreoffice):
    mixsheet.score(log, output=(scored := tmp_path / "scored.xlsx"))
    sheet = openpyxl.load_workbook(scored)["Log"]
    helper = next(letters for letters, column in sheet.column_dimensions.items() if column.hidden)
    path = share(scored).output
    mixsheet.score(path, output=(again := tmp_path / "again.xlsx"))
    assert read_scored(again).equals(read_scored(scored))

    libreoffice.recalculate(scored, typed := tmp_path / "typed.xlsx", {f"Log!{helper}5": SECRET})
    with pytest.raises(Undecided, match=f"'Log' column {helper}\n"):
        share(typed)


def test_a_summary_goes_with_the_rows_that_it_sums_up(tmp_path):
    table = production()[["Stability (kN)"]][:12].assign(Mix=[SECRET] * 6 + ["AC-14"] * 6)
    log = write_rows(tmp_path / "log.xlsx", [list(table), *table.to_numpy().tolist()])
    options = ["--spec", "ms2-heavy", "--model", "none", "--values"]
    CliRunner().invoke(app, ["score", str(log), "-o", str(scored := tmp_path / "scored.xlsx"), *options])
    data, package = scored.read_bytes(), Package(scored)
    assert package.sheets["Summary"] in holding(data)
    for row in range(2, 8):
        data = replaced(data, package.sheets["Log"], b'<row r="%d"' % row, b'<row r="%d" hidden="1"' % row)
    scored.write_bytes(data)
    assert "Summary" in Package(share(scored, keep=["hidden-rows"]).output).sheets
    result = share(scored, remove=["hidden-rows"], force=True)
    assert holding(result.output) == []
    assert "'Summary' is also removed" in str(result)


def test_a_live_log_keeps_its_verdicts_when_a_column_and_the_summary_go(tmp_path, libreoffice):
    table = production(sets=8).assign(Price=SECRET_NUMBER)
    last = len(table.columns) - 1
    log = write_rows(
        tmp_path / "log.xlsx",
        [list(table), *table.to_numpy().tolist()],
        lambda _, sheet: sheet.set_column(last, last, None, None, {"hidden": True}),
    )
    mixsheet.score(log, output=(scored := tmp_path / "scored.xlsx"), spec="ms2-heavy", model="none")
    result = share(scored, remove=["hidden-columns"])
    assert "'Summary' is emptied" in str(result)
    assert holding(result.output) == []
    assert list(read_scored(result.output)["Spec result"]) == list(read_scored(scored)["Spec result"])
    assert_caches_match(libreoffice, result.output, tmp_path, ironcalc=False)
    share(result.output)
    mixsheet.score(result.output, output=tmp_path / "again.xlsx", spec="ms2-heavy", model="none")


@pytest.mark.parametrize(
    "name", sorted(path.name for path in READY.glob("*.xlsx") if path.stem not in ("qc", "design"))
)
def test_each_ready_workbook_needs_no_choice_and_loses_nothing(tmp_path, name):
    result = share(READY / name, tmp_path / name)
    assert (result.kept, result.removed, result.notes) == ({}, {}, [])


def test_a_list_added_to_a_template_is_found(tmp_path):
    template = render(predictor_book())
    part = Package("", template).sheets["Calculator"]
    rule = f'<dataValidation type="list" sqref="A1"><formula1>"{SECRET}"</formula1></dataValidation>'
    data = replaced(template, part, b"</dataValidations>", rule.encode() + b"</dataValidations>")
    with pytest.raises(Undecided) as stop:
        shared(tmp_path, data)
    assert list(stop.value.leaks) == ["rules"]


def test_white_text_typed_over_a_template_s_own_cell_is_found(tmp_path):
    book = openpyxl.load_workbook(READY / "predictor.xlsx")
    book["Calculator"]["A2"] = SECRET
    book["Calculator"]["A2"].font = openpyxl.styles.Font(color="FFFFFF")
    book.save(path := tmp_path / "typed.xlsx")
    with pytest.raises(Undecided) as stop:
        share(path)
    assert stop.value.leaks["hidden-cells"] == ["'Calculator' A2"]


def test_a_report_without_its_training_data_is_a_calculator(tmp_path, log, libreoffice):
    table = read_table(log)
    model = mixsheet.train(table, "stability", method="mep", time_limit=0.5)
    write_report(model, table, report := tmp_path / "report.xlsx")
    with pytest.raises(Undecided) as stop:
        share(report)
    assert list(stop.value.leaks) == ["training-data"]
    assert cached_values(share(report, keep=["training-data"]).output) == cached_values(report)

    path = share(report, remove=["training-data"], force=True).output
    assert "Calculator" in Package(path).sheets
    measured = [f">{value}<" for value in production()["Stability (kN)"].nlargest(20)[1:]]
    assert len(holding(report, *measured)) > 1
    assert holding(path, *measured, "Rows used") == []
    assert_caches_match(libreoffice, path, tmp_path)


def test_bad_options_and_outputs(tmp_path):
    (source := tmp_path / "book.xlsx").write_bytes(workbook())
    for arguments, message in [
        ({"keep": ["secrets"]}, "no such kind"),
        ({"keep": ["notes"], "remove": ["comment"]}, "both --keep and --remove"),
        ({"output": source, "force": True}, "never overwritten"),
        ({"output": tmp_path / "book.csv"}, "must end in .xlsx"),
    ]:
        with pytest.raises(InputError, match=message):
            share(source, **arguments)
