"""The ribbon's commands on a stand-in for Excel. LibreOffice recalculates what they wrote."""

from dataclasses import dataclass, field
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from pyopenvba.interpreter import VBAErrorValue

import mixsheet
from mixsheet.app import actions
from mixsheet.app.forms import TEMPLATES
from mixsheet.functions import stored
from mixsheet.functions.convert import has_calls
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.xlsx.package import Package
from mixsheet_addin import commands, forms, ribbon
from mixsheet_addin.open_workbook import ExcelPlace, OpenWorkbook
from mixsheet_addin.stored_models import library_of, store
from support.cell_models import FORMULA, svr
from support.excel import Excel
from support.logs import production, read_scored
from support.window import READY, SERIES, InlineWorker
from support.workbooks import cached_values, formulas

HEADINGS = ["Specimen", "Pb (%)", "Gmb", "Gsb", "Gmm"]
LOG = [HEADINGS, ["=a", 4.0, 2.37, 2.66, 2.5], ["b", 4.2, 2.38, 2.66, None], ["c", 4.4, 2.375, 2.66, 2.49]]


@dataclass(frozen=True)
class User(OpenWorkbook):
    """Answers message boxes in order, and says no once the answers run out."""

    answers: list = field(default_factory=list)
    seen: list = field(default_factory=list)
    opened: list = field(default_factory=list)

    def agrees(self, question):
        self.seen.append(question)
        return bool(self.answers) and self.answers.pop(0)

    def tell(self, text, mode="info"):
        assert "The command failed" not in text, text
        self.seen.append(text)

    def open_new(self, name, content):
        self.opened.append(content)


def is_left_as_found(excel):
    return (excel.app.interactive, excel.app.calculation, excel.app.status_bar) == (True, "automatic", False)


def press(excel, command, *answers, selected="$A$1"):
    """Press a button that has no form."""
    user = User(excel.app, excel.app.books[0].name, "Log", selected, list(answers))
    commands.run(command, user)
    assert not user.answers, user.seen
    assert is_left_as_found(excel)
    return user


@pytest.fixture
def form(start_window, monkeypatch):
    """Gives a function that presses a button, and returns the person at its form."""
    people = []
    monkeypatch.setattr("mixsheet.app.window.Worker", InlineWorker)
    monkeypatch.setattr(
        commands, "open_window", lambda *given, **named: people.append(start_window(*given, **named))
    )

    def form(excel, command, selected="$A$1", **values):
        opened, before = [], people[-1:]
        for person in before:
            person.leave()
        monkeypatch.setattr(ExcelPlace, "connect", lambda place: User(excel.app, *place[1:], opened=opened))
        commands.main(command, "1", excel.app.books[0].name, excel.app.books[0].sheets.active.name, selected)
        people[-1].opened = opened
        people[-1].fill(**values)
        return people[-1]

    form.people = people
    return form


def score(form, excel, **values):
    person = form(excel, "score", **{"course": "Wearing"} | values)
    person.press("Next", "Score")
    assert excel.app.interactive and excel.app.calculation == "automatic"
    return person


def workbook(path, rows, prepare=lambda sheet: None):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet("Log")
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
        prepare(sheet)
        book.add_worksheet("Summary").write(0, 0, "mine")
    return path


def recalculated(excel, libreoffice, tmp_path):
    libreoffice.recalculate(excel.save(tmp_path / "saved.xlsx"), tmp_path / "recalculated.xlsx")
    return cached_values(tmp_path / "recalculated.xlsx")


def test_every_button_has_its_command():
    tags = {element.get("tag") for element in ElementTree.fromstring(ribbon.ribbon_xml()).iter()}
    templates = {f"template_{kind}" for kind in TEMPLATES}
    assert tags - {None} == {*commands.DIRECT, *forms.TASKS, *templates} - {"new"}


def test_score_adds_what_the_file_writer_adds(form, tmp_path, libreoffice):
    log = workbook(tmp_path / "log.xlsx", LOG)
    mixsheet.score(log, tmp_path / "by file.xlsx", course="wearing", sheet="Log")
    with Excel(log) as excel:
        person = score(form, excel, course="As the file")
        assert "the course" in person.text
        person.look("ribbon-question")
        person.press("Back", "Back")
        person.fill(course="Wearing")
        person.press("Next", "Score")
        assert "3 rows now have formulas" in person.text
        assert is_left_as_found(excel)
        values = recalculated(excel, libreoffice, tmp_path)
    wanted = cached_values(tmp_path / "by file.xlsx")
    assert formulas(tmp_path / "saved.xlsx").keys() == formulas(tmp_path / "by file.xlsx").keys()
    assert values == {at: v if isinstance(v, str) else pytest.approx(v, rel=1e-9) for at, v in wanted.items()}
    assert (values["Summary", "A1"], values["Log", "A2"]) == ("mine", "=a")
    assert set(Package(tmp_path / "saved.xlsx").marks) == set(Package(tmp_path / "by file.xlsx").marks)


def test_the_summary_of_a_real_log_has_its_charts(form, tmp_path, shared):
    table = pd.read_csv(shared / "data" / "marshall" / "lab168.csv").head(90)
    rows = [list(table.columns), *table.astype(object).where(table.notna(), None).values.tolist()]
    mixsheet.score(log := workbook(tmp_path / "log.xlsx", rows), tmp_path / "by file.xlsx", course="wearing")
    with Excel(log) as excel:
        score(form, excel)
    charts = openpyxl.load_workbook(tmp_path / "by file.xlsx")["mixsheet Summary"]._charts
    wanted = [f"={series.yVal.numRef.f}" for chart in charts for series in chart.series]
    assert [value for _, name, value in excel.recorded if name == "Values"] == wanted != []


def test_the_summary_lists_a_failed_set_with_its_date(form, tmp_path):
    rows = [
        ["Date", "Set", *SERIES[0]],
        *(["2026-03-02", "A", 5.5, 2.371, 2.47, 2.65, 7 + n / 10, 3] for n in range(3)),
    ]
    with Excel(workbook(tmp_path / "log.xlsx", rows)) as excel:
        assert (
            score(form, excel, spec="Asphalt Institute MS-2, heavy", model="None").message == "1 set: 1 fail."
        )
        summary = openpyxl.load_workbook(excel.save(tmp_path / "saved.xlsx"))["mixsheet Summary"]
    assert [
        cell.value.isoformat()[:10] for row in summary for cell in row if hasattr(cell.value, "year")
    ] == ["2026-03-02"]


def test_a_second_run_replaces_our_cells_but_never_the_users(form, tmp_path):
    with Excel(workbook(tmp_path / "log.xlsx", LOG)) as excel:
        score(form, excel)
        first = formulas(excel.save(tmp_path / "first.xlsx"))
        score(form, excel, course="Base")
        second = formulas(excel.save(tmp_path / "second.xlsx"))
        assert first.keys() == second.keys()
        assert first != second
        mixsheet.score(tmp_path / "second.xlsx", tmp_path / "third.xlsx", course="wearing")
        excel.model.sheet("Log").set_value("G3", 4.1)
        assert "G3 was typed in" in score(form, excel).message
        assert excel.model.sheet("Log").value("G3") == 4.1


def test_a_table_and_a_filter_grow_over_our_columns(form, tmp_path):
    def table(sheet):
        sheet.add_table("A1:E4", {"columns": [{"header": heading} for heading in HEADINGS]})

    for prepare in (table, lambda sheet: sheet.autofilter("A1:E4")):
        with Excel(workbook(tmp_path / "log.xlsx", LOG, prepare)) as excel:
            score(form, excel)
            sheet = openpyxl.load_workbook(excel.save(tmp_path / "saved.xlsx"))["Log"]
        grown = sheet.auto_filter.ref or sheet.tables["Table1"].ref
        assert grown == sheet.dimensions != "A1:E4"


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        (lambda sheet: sheet.protect(), "protected"),
        (lambda sheet: (sheet.autofilter("A1:E4"), sheet.filter_column(0, "x == b")), "filter hides rows"),
    ],
)
def test_a_sheet_that_cannot_be_written_is_left_alone(form, tmp_path, prepare, message):
    with Excel(log := workbook(tmp_path / "log.xlsx", LOG, prepare)) as excel:
        assert message in score(form, excel).message
        assert cached_values(excel.save(tmp_path / "saved.xlsx")) == cached_values(log)


def test_specimens_side_by_side_get_no_columns(form, tmp_path):
    turned = list(map(list, zip(*SERIES, strict=True)))
    with Excel(log := workbook(tmp_path / "log.xlsx", turned)) as excel:
        assert "stand side by side" in score(form, excel).message
        assert cached_values(excel.save(tmp_path / "saved.xlsx")) == cached_values(log)


def doses(tmp_path):
    dose = np.linspace(1, 5, 40)
    strength = 3 + 2 * dose + np.random.default_rng(0).normal(0, 0.05, 40)
    table = [[None, "Dose", "Strength"], *([None, x, y] for x, y in zip(dose, strength, strict=True))]
    return workbook(tmp_path / "log.xlsx", [["Other", "Table"], [1, 2], [], *table])


def train_svr(form, excel, **later):
    person = form(excel, "train", "$B$4:$C$44", method="Support", time_limit="0,5")
    person.press("Next", "Next")
    person.fill(target="C", **later)
    person.press("Train")
    return person


def test_train_on_a_selection_adds_the_model_its_formulas_and_the_whole_report(form, tmp_path, libreoffice):
    with Excel(doses(tmp_path)) as excel:
        person = train_svr(form, excel, name="base")
        assert '"base" already means something else' in person.text
        person.fill(typed="Strength")
        person.press("Continue", "Put it in this workbook", "Continue")
        assert 'MIX_PREDICT("Strength"' in person.text
        book = excel.app.books[0]
        [[predicted]] = FUNCTIONS["MIX_PREDICT"].compute(["Strength", 1.0], library_of(book))
        assert not book.sheets[stored.SHEET].visible
        values = recalculated(excel, libreoffice, tmp_path)
        assert is_left_as_found(excel)
    assert values["Log", "D4"] == "Predicted Strength"
    assert values["Log", "D5"] == pytest.approx(predicted) == pytest.approx(5, abs=0.3)
    assert not any(map(has_calls, formulas(tmp_path / "saved.xlsx").values()))
    # The same report as the file writer's: each sheet, and each series of each chart.
    data = pd.read_excel(tmp_path / "log.xlsx", header=3, usecols="B:C", engine="calamine")
    mixsheet.train(data, "Strength", method="svr", time_limit=0.5, workbook=tmp_path / "report.xlsx")
    report = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert set(report.sheetnames[1:]) <= {sheet for sheet, _ in values}
    series = [one for sheet in report for chart in sheet._charts for one in chart.series]
    assert len([name for _, name, _ in excel.recorded if name == "Values"]) == len(series) > 10
    assert not [at for at, value in values.items() if value in ("#REF!", "#NAME?", "#VALUE!")]


def test_train_on_a_selection_asks_about_a_struck_row(form, tmp_path):
    log = production()
    book = openpyxl.load_workbook(path := workbook(tmp_path / "log.xlsx", [list(log), *log.values.tolist()]))
    for cell in book["Log"][9]:
        cell.font = openpyxl.styles.Font(strike=True)
    book.save(path)
    with Excel(path) as excel:
        person = form(excel, "train", "$A$1:$H$61", method="Support", time_limit="0.5")
        person.press("Next", "Next", "Train")
        assert "struck through" in person.text


def test_a_table_that_changes_during_the_training_gets_nothing(form, tmp_path, monkeypatch):
    def fit_while_the_user_types(*given, fit=actions.fit):
        excel.model.sheet("Log").set_value("C9", 99.0)
        return fit(*given)

    monkeypatch.setattr(actions, "fit", fit_while_the_user_types)
    monkeypatch.setattr("mixsheet_addin.actions._may_store", lambda *given: True)
    with Excel(doses(tmp_path)) as excel:
        assert "changed during the training" in train_svr(form, excel).message
        assert excel.app.books[0].sheet_names == ["Log", "Summary"]


def test_a_model_of_one_binder_refuses_another_and_says_that_a_cell_function_cannot(
    form, tmp_path, libreoffice
):
    log = production().assign(Grade="60/70")
    mixsheet.train(log, "Stability (kN)", method="svr", time_limit=0.5, output=tmp_path / "own.json")
    rows = [list(log), *log[:2].assign(Grade=["60/70", "PMB 40"]).values.tolist()]
    with Excel(workbook(tmp_path / "log.xlsx", rows)) as excel:
        person = form(excel, "store", files=tmp_path / "own.json")
        person.press("Store", "Put it in", "Continue")
        assert "only for the lab's usual Gsb, Grade" in person.text
        score(form, excel, course="As the file", model="Stored model: own")
        recalculated(excel, libreoffice, tmp_path)
    statuses = read_scored(tmp_path / "recalculated.xlsx")["Prediction status"].tolist()
    assert statuses == ["in range", 'outside range: Grade "PMB 40" is new to the model']


def test_a_stored_model_is_replaced_only_if_the_user_agrees(form, tmp_path):
    FORMULA.save(first := tmp_path / "first.json")
    svr(200).save(second := tmp_path / "second.json")
    with Excel(workbook(tmp_path / "log.xlsx", LOG)) as excel:
        form(excel, "store", files=second).press("Store", "Leave it out", "Continue")
        form(excel, "store", files=second, name="=1+1").press("Store", "Put it in", "Continue")
        person = form(excel, "store", files=first, name="=1+1")
        person.press("Store")
        person.fill(typed="other")
        person.press("Continue")
        assert library_of(excel.app.books[0]).find("=1+1").model.method == "svr"
        form(excel, "store", files=first, name="=1+1").press("Store", "Replace it", "Continue")
        library = library_of(excel.app.books[0])
    assert stored.stored_names(library.rows) == ["=1+1", "other"]
    assert library.find("=1+1").model == FORMULA


def test_named_functions_go_into_the_workbook_and_replace_a_name_only_after_asking(form, tmp_path):
    def calls(sheet):
        sheet.write_formula("F2", "=MIX_VA(C2,E2)")
        sheet.write_formula("F3", "=PREDICT_STABILITY_KN(5,4)")

    with Excel(workbook(tmp_path / "log.xlsx", LOG, calls)) as excel:
        store(excel.app.books[0], "own", FORMULA)
        excel.api.ActiveWorkbook.Names.Add("mix_va", "=7")
        person = form(excel, "functions", model="Stored model: own")
        person.press("Add")
        assert "with other formulas: MIX_VA." in person.text
        assert excel.api.ActiveWorkbook.Names.Count == 1
        person.press("Replace them", "Continue")
        assert "MARSHALL_STABILITY(" in person.text
        excel.app.calculate()
        assert [excel.model.sheet("Log").value(cell) for cell in ("F2", "F3")] == pytest.approx([5.2, 12])


def test_an_excel_without_lambda_gets_no_names(form, tmp_path):
    with Excel(workbook(tmp_path / "log.xlsx", LOG)) as excel:
        excel.fill("Evaluate", lambda _, Name: VBAErrorValue(2029))
        person = form(excel, "functions")
        person.press("Add")
        assert "no LAMBDA" in person.message
        assert excel.api.ActiveWorkbook.Names.Count == 0


def test_insert_native_formula(tmp_path, libreoffice):
    def calls(sheet):
        sheet.write_array_formula("F2:F4", "{=MIX_VA(C2:C4,E2:E4)}")
        sheet.write_formula("G2", "=2*MIX_PREDICT(H1,B2,F2)")
        sheet.write_formula("G3", "=MIX_VA(C2,E2)")
        sheet.write_formula("G4", '=MIX_PREDICT("absent",B2)')
        sheet.write("H1", "svr")

    with Excel(workbook(tmp_path / "log.xlsx", LOG, calls)) as excel:
        store(excel.app.books[0], "svr", model := svr())
        assert "Cell G4" in press(excel, "insert", selected="$F:$G").seen[0]
        assert "no mixsheet function" in press(excel, "insert").seen[0]
        press(excel, "insert", True, selected="$F$2:$G$2")
        values = recalculated(excel, libreoffice, tmp_path)
    left = [cell for (_, cell), text in formulas(tmp_path / "saved.xlsx").items() if has_calls(text)]
    assert left == ["G3", "G4"]
    assert (values["Log", "F2"], values["Log", "F3"]) == (pytest.approx(5.2), "#N/A")
    assert values["Log", "G2"] == pytest.approx(2 * model.predict({"Pb (%)": 4.0, 'Voids "Va"': 5.2})[0])
    assert any("training_data" in name.name for name in Package(tmp_path / "saved.xlsx").defined_names)


def test_an_array_formula_is_inserted_only_where_excel_can_take_one(tmp_path, monkeypatch):
    log = workbook(tmp_path / "log.xlsx", LOG, lambda s: s.write_formula("F2", "=SUM(MIX_VA(C2:C4,2.5))"))
    with Excel(log) as excel:
        monkeypatch.setattr("xlwings.udfs.has_dynamic_array", lambda pid: False)
        assert "Use Share" in press(excel, "insert", selected="$F$2").seen[0]
        monkeypatch.setattr("xlwings.udfs.has_dynamic_array", lambda pid: True)
        press(excel, "insert", selected="$F$2")
        assert excel.model.sheet("Log").value("F2") == pytest.approx(5.2 + 4.8 + 5)


def test_help_lists_every_function(tmp_path):
    with Excel(workbook(tmp_path / "log.xlsx", LOG)) as excel:
        (tmp_path / "help.xlsx").write_bytes(press(excel, "help").opened[0])
    assert {f.signature for f in FUNCTIONS.values()} <= set(cached_values(tmp_path / "help.xlsx").values())


def test_a_new_template_is_checked_from_the_ribbon(form, tmp_path):
    def checked(**values):
        person = form(excel, "check", **values)
        person.press("Check")
        return person

    with Excel(workbook(tmp_path / "log.xlsx", LOG)) as excel:
        person = form(excel, "template_predictor")
        person.press("Create")
        assert not person.is_open
        (sent := tmp_path / "sent.xlsx").write_bytes(person.opened[0])
        assert checked().message.startswith("log.xlsx was not made by “New workbook”")
    sheet, cell = next(iter(formulas(sent)))
    with Excel(sent) as excel:
        assert checked(against=sent).message == "sent.xlsx: no findings."
        excel.api.Worksheets(sheet).Unprotect()
        excel.model.sheet(sheet).set_value(cell, 1.0)
        assert f"{sheet}!{cell}" in checked().text


def test_in_protected_view_the_file_is_checked(form):
    commands.main("check", commands.PROTECTED_VIEW, str(READY / "predictor.xlsx"), "", "")
    form.people[-1].press("Check")
    assert form.people[-1].message.startswith("predictor.xlsx: no findings.")


def test_design_from_the_open_sheet(form, tmp_path):
    with Excel(workbook(tmp_path / "trial.xlsx", SERIES)) as excel:
        person = form(excel, "design")
        person.press("Next", "Design")
    assert "5.50" in person.message
    assert (tmp_path / "trial.design.xlsx").is_file()


@pytest.mark.parametrize("folder", [None, "https://example.sharepoint.com/Documents"])
def test_share_asks_about_each_leak_and_never_replaces_the_workbook(form, tmp_path, folder):
    log = workbook(
        tmp_path / "log.xlsx", LOG, lambda s: s.write_formula("F2", '=MIX_PREDICT("m",5,4)', None, 12)
    )
    before = log.read_bytes()
    with Excel(log) as excel:
        store(excel.app.books[0], "m", FORMULA)
        excel.model.workbook.path = folder or excel.model.workbook.path
        person = form(excel, "share", output=log)
        person.press("Make the copy")
        assert "never overwritten" in person.message
        person.fill(output="")
        person.press("Make the copy", "Take it out", "Continue")
    copy = (tmp_path / "home" / "Documents" if folder else tmp_path) / "log.shared.xlsx"
    assert log.read_bytes() == before
    assert list(Package(copy).sheets) == ["Log", "Summary"]
    assert cached_values(copy)["Log", "F2"] == 12
    assert not has_calls(formulas(copy)["Log", "F2"])
