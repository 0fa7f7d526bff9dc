"""The window on a virtual screen of 1366 × 768 at 150 %, with its real worker process."""

import json
import re
import shutil
import subprocess
import sys

import openpyxl
import pytest

import mixsheet
from mixsheet.app import memory
from mixsheet.app.forms import TASKS, Field, Task
from mixsheet.app.messages import Statement
from mixsheet.app.widgets import ALARM, NOTICE
from mixsheet.errors import Answer
from mixsheet.templates.qc.example import synthetic
from support.cell_models import FORMULA
from support.logs import TYPICAL, production, read_scored, write_rows
from support.qc import write_qc
from support.window import READY, SERIES, InlineWorker, descendants

HEADINGS = ["No.", "Bit.", "Gmb", "Gmm", "Height (mm)", "Stability", "Flow (mm)"]
ROWS = [
    [1, 5.0, 2.4, 2.5, 63.5, 1200, 3.1],
    [2, 5.0, 2.375, 2.5, 63.5, 1250, 3.2],
    [3, 5.0, 2.38, 2.5, 63.5, 1190, 3],
]


@pytest.fixture
def person(start_window, monkeypatch):
    """Most tests spare themselves the start of a process."""
    monkeypatch.setattr("mixsheet.app.window.Worker", InlineWorker)
    return start_window()


def colour_of_message(person):
    labels = (widget for widget in descendants(person.root) if widget.winfo_class() == "Label")
    return next(label["background"] for label in labels if label["text"] == person.message)


def test_score_train_and_check_a_real_log(start_window, shared, tmp_path):
    log = shutil.copy(shared / "data" / "marshall" / "lab168_as_saved.xlsx", tmp_path / "Labor José.xlsx")
    person = start_window()
    person.fill(files=log, spec="Asphalt Institute MS-2, heavy")
    person.look("files")
    person.press("Next")
    assert (person.widget("is_f").get()[:3], person.widget("unit_f").get()) == ("Gmb", "kg/m³")
    assert "7.57095" in person.text
    person.look("columns")
    person.press("Score")
    person.look("score")
    by_command = mixsheet.score(log, tmp_path / "by command.xlsx", spec="ms2-heavy")
    fails = by_command["Spec result"].str.startswith("fail").sum()
    assert f"{fails} fail" in person.text
    assert read_scored(tmp_path / "Labor José.scored.xlsx").equals(read_scored(tmp_path / "by command.xlsx"))

    person.go_to("train")
    person.fill(files=log, method="Support", time_limit=1)
    person.press("Next", "Next")
    person.look("target")
    person.press("Train")
    person.look("train")
    assert mixsheet.load_model(tmp_path / "Labor José.model.json").target == "Adj. Stability kN"
    assert (
        "Accuracy" in openpyxl.load_workbook(tmp_path / "Labor José.report.xlsx", read_only=True).sheetnames
    )

    book = openpyxl.load_workbook(READY / "predictor.xlsx")
    sheet = book["Calculator"]
    cell = next(cell for row in sheet for cell in row if str(cell.value).startswith("="))
    cell.value = "=1 + --A1"
    book.save(returned := tmp_path / "returned.xlsx")
    person.go_to("check")
    person.fill(files=returned, against=READY / "predictor.xlsx", output="findings")
    person.press("Check")
    person.look("check")
    assert f"{sheet.title}!{cell.coordinate}" in person.text
    assert "--A1" in person.text
    assert (tmp_path / "findings.xlsx").is_file()


def test_a_check_opens_with_the_verdicts_that_changed(person, shared):
    after, before = (
        shared / "cases" / "sharing" / f"cores_added_{when}.xlsx" for when in ("after", "before")
    )
    person.go_to("check")
    person.fill(files=after, against=before)
    person.press("Check")
    person.look("verdicts")
    assert "Verdicts that changed: 1." in person.message
    assert person.widget("text").get("1.0", "1.end") == "Verdicts that changed"


def test_questions_are_asked_and_remembered_for_the_same_headings_only(person, tmp_path):
    person.fill(files=write_rows(tmp_path / "May.xlsx", [HEADINGS, *ROWS]), model="None")
    person.press("Next", "Score")
    assert "In the file: 1200;  1250;  1190" in person.text
    person.look("questions")
    person.press("Continue")
    assert person.message == "Please choose an answer."
    person.press("kgf", "Yes", "Continue")
    assert "Open the workbook" in person.text

    person.go_to("score")
    person.fill(files=write_rows(tmp_path / "June.xlsx", [HEADINGS, *ROWS[:2]]))
    person.press("Next")
    assert person.text.count("Remembered from a file with the same headings") == 2
    assert person.widget("unit_f").get() == "kgf"
    person.look("remembered")
    person.press("Score")
    assert (tmp_path / "June.scored.xlsx").is_file()

    other = write_rows(tmp_path / "Other.xlsx", [[*HEADINGS[:-1], "Flow, mm"], *ROWS])
    for files in (other, f"{tmp_path / 'May.xlsx'} | {other}"):
        person.go_to("score")
        person.fill(files=files)
        person.press("Next")
        assert "Forget" not in person.text

    person.go_to("score")
    person.fill(files=tmp_path / "May.xlsx", output="again")
    person.press("Next", "Forget", "Forget", "Score")
    assert "2 questions" in person.text


def test_a_column_and_its_unit_are_corrected_by_drop_down(person, tmp_path):
    rows = [["Pb", "X1", "Gmm", "Va"], [5.0, 2400, 2.5, 77], [5.0, 2375, 2.5, 78]]
    person.fill(files=write_rows(tmp_path / "log.xlsx", rows), model="None")
    person.press("Next")
    person.fill(is_b="Stability", unit_b="lbf")
    person.fill(is_b="Gmb", is_d="(other", what="Gsb", value="2,65")
    assert "lbf" not in person.text
    assert person.widget("unit_b").get() == "kg/m³"
    person.press("Score")
    assert "has not been added" in person.message
    person.press("Add", "Score")
    scored = read_scored(tmp_path / "log.scored.xlsx")
    assert scored["Va derived (%)"].tolist() == pytest.approx([4, 5])
    assert scored["VMA derived (%)"][0] == pytest.approx(100 - 2.4 * 95 / 2.65)


def test_a_value_of_one_mix_is_offered_for_the_next_file_but_not_used(person, tmp_path):
    rows = [["Pb", "Gmb", "Gmm"], [5.0, 2.4, 2.5]]
    person.fill(files=write_rows(tmp_path / "May.xlsx", rows), model="None")
    person.press("Next")
    person.fill(what="Gsb", value="2.65")
    person.press("Add", "Score")
    for month, buttons in (("June", ()), ("July", ("Use it",))):
        person.go_to("score")
        person.fill(files=write_rows(tmp_path / f"{month}.xlsx", rows))
        person.press("Next")
        assert "may belong to another mix" in person.text
        person.press(*buttons, "Score")
    assert "VMA derived (%)" not in read_scored(tmp_path / "June.scored.xlsx")
    assert read_scored(tmp_path / "July.scored.xlsx")["VMA derived (%)"][0] == pytest.approx(13.962, abs=1e-3)


def test_a_drifting_mix_and_a_failed_design_stand_in_the_headline(person, shared, tmp_path):
    log = shared / "cases" / "logs" / "three_years.xlsx"
    person.fill(files=log, model="None", output=tmp_path / "scored.xlsx")
    person.press("Next", "Score")
    assert re.search(r"Drifting: [^;]*Bravo[^;]*AC-14\.", person.message)
    assert "binder is down" in person.widget("text").get("1.0", "8.0")

    person.go_to("design")
    weak = [SERIES[0], *([*row[:4], row[4] - 5, row[5]] for row in SERIES[1:])]
    person.fill(files=write_rows(tmp_path / "weak.xlsx", weak), spec="Asphalt Institute MS-2, heavy")
    person.press("Next", "Design")
    assert re.search(r"5\.50 .*\n.*: fail.*stability", person.message)


def test_the_headline_names_the_limits_that_a_pass_does_not_cover(person, tmp_path):
    log = write_rows(tmp_path / "log.xlsx", [SERIES[0], *SERIES[7:10]])
    person.fill(files=log, spec="Asphalt Institute MS-2, heavy", model="None")
    person.press("Next", "Score")
    assert person.message.endswith(" pass. Limits that were not checked: VMA, blows.")


def test_a_lot_that_fails_on_its_cores_stands_in_the_headline(person, tmp_path):
    typed = synthetic(12)
    for core in typed.rows["core"]:
        core["density"] = 2.1
    person.fill(files=write_qc(tmp_path / "week.xlsx", typed), model="None")
    person.press("Next")
    assert "week.xlsx: 12 rows" in person.text
    person.press("Score")
    assert person.message.startswith("Lots in week.xlsx: 0 pass, 1 fail, 0 not judged. 4 sets: 4 pass.")
    assert colour_of_message(person) == ALARM["background"]


def test_a_result_that_was_not_judged_is_coloured(person, tmp_path):
    log = write_rows(tmp_path / "log.xlsx", [row[:-1] for row in (SERIES[0], *SERIES[7:10])])
    person.fill(files=log, spec="Asphalt Institute MS-2, heavy", model="None")
    person.press("Next", "Score")
    assert person.message.endswith(" not checked.")
    assert colour_of_message(person) == NOTICE["background"]


def test_a_contracts_own_limits_start_from_a_copy(person, tmp_path):
    person.go_to("new")
    person.fill(kind="Table of limits", output=tmp_path)
    person.press("Create")
    assert "Please choose the specification" in person.message
    person.fill(spec="Asphalt Institute MS-2, heavy")
    person.press("Create")
    book = openpyxl.load_workbook(limits := tmp_path / "limits.xlsx")
    next(cell for row in book.active for cell in row if cell.value == 8006).value = 13000
    book.save(limits)
    log = write_rows(tmp_path / "log.xlsx", [SERIES[0], *SERIES[7:10]])
    assert mixsheet.score(log, spec=limits, model="none")["Spec result"].str.startswith("fail").all()


def test_a_check_with_no_earlier_copy_says_what_it_could_not_see(person):
    person.go_to("check")
    person.fill(files=READY / "predictor.xlsx")
    person.press("Check")
    assert "no findings" in person.message
    assert "NOT compared" in person.message
    assert f"mixsheet {mixsheet.__version__}" in person.text


def test_a_models_formula_for_the_cells_of_ones_own_sheet(person, tmp_path, libreoffice):
    FORMULA.save(tmp_path / "own.model.json")
    person.go_to("formula")
    person.fill(files=tmp_path / "own.model.json")
    person.press("Next")
    binder, voids = (item.name for item in person.window.task.later[:2])
    person.fill(**{binder: "c14", "result": "D14"})
    person.press("Write")
    assert "also needs" in person.message
    person.fill(**{voids: "E14"})
    person.press("Write")
    assert "E14 is an input" in person.message
    person.fill(result="H14")
    person.look("formula-cells")
    person.press("Write")
    assert "Copy H14:K14" in person.message
    typed = {"Formulas!C14": 5, "Formulas!E14": 4}
    libreoffice.recalculate(tmp_path / "own.formula.xlsx", tmp_path / "typed.xlsx", typed)
    row = {item.name: value for item, value in zip(FORMULA.inputs, (5, 4), strict=True)}
    sheet = openpyxl.load_workbook(tmp_path / "typed.xlsx", data_only=True).active
    assert sheet["H14"].value == pytest.approx(FORMULA.predict(row)[0])
    assert sheet["I14"].value == FORMULA.status(row)[0]


def test_the_forms_course_outranks_a_remembered_one(person, tmp_path):
    person.fill(files=write_rows(tmp_path / "log.xlsx", [list(TYPICAL), list(TYPICAL.values())]))
    person.press("Next", "Score", "Wearing", "Continue", "Back")
    assert "Course: wearing" in person.text
    person.press("Back")
    person.fill(course="Base")
    person.press("Next")
    assert "wearing" not in person.text


def test_a_doubt_that_holds_back_a_verdict_is_answered_from_the_result(person, tmp_path):
    rows = [
        ["Set", *SERIES[0]],
        *(["A", 5.5, 2.371, 2.47, 2.65, load, 3.0] for load in (7.0, 7.2, 7.4, 12.5)),
    ]
    log = write_rows(
        tmp_path / "log.xlsx", rows, lambda book, sheet: sheet.set_row(4, options={"hidden": True})
    )
    person.fill(files=log, spec="Asphalt Institute MS-2, heavy", model="None")
    person.press("Next", "Score")
    assert "not checked" in person.message
    person.look("open-questions")
    person.press("Answer the questions")
    person.look("row-question")
    person.press("Leave", "Continue")
    assert person.message == "1 set: 1 fail."
    assert read_scored(tmp_path / "log.scored.xlsx")["Spec result"][0].startswith("fail")
    # The answer was about one row of the file as it then stood.
    assert not memory.memory_path().exists()
    person.press("Back", "Score", "Replace it", "Continue")
    assert "not checked" in person.message


def test_a_wrong_answer_can_be_taken_back(person, tmp_path):
    person.fill(files=write_rows(tmp_path / "log.xlsx", [HEADINGS, *ROWS]))
    person.press("Next")
    person.fill(what="Gsb", value="heavy")
    person.press("Add")
    assert "must be a number" in person.message
    person.press("Forget")
    assert person.message == ""


def test_a_file_is_replaced_only_with_the_users_word_and_an_input_never(person, tmp_path):
    log = write_rows(tmp_path / "log.xlsx", SERIES)
    (first := tmp_path / "log.scored.xlsx").write_bytes(b"mine")
    person.fill(files=log, model="None")
    person.press("Next", "Score", "Keep it", "Continue")
    assert (first.read_bytes(), (tmp_path / "log (2).scored.xlsx").is_file()) == (b"mine", True)
    person.press("Back", "Score", "Replace it", "Continue")
    assert first.read_bytes() != b"mine"
    person.press("Back", "Score")
    assert "There is already a file" in person.text
    person.press("Back", "Back")
    person.fill(output="log")
    person.press("Next", "Score")
    assert "never overwritten" in person.message


def test_a_folder_of_logs_gives_one_summary(person, tmp_path):
    (folder := tmp_path / "logs").mkdir()
    for seed in range(2):
        production(4, seed).to_csv(folder / f"day {seed}.csv", index=False)
    person.fill(files=folder, model="None")
    person.press("Next")
    person.fill(file="day 1")
    assert "day 1.csv: 12 rows" in person.text
    person.press("Score")
    assert {path.name for path in folder.glob("*.xlsx")} == {
        f"{n}.scored.xlsx" for n in ("day 0", "day 1", "all-logs")
    }


def test_two_targets_get_a_model_each_and_one_is_adapted(person, tmp_path):
    production().to_csv(tmp_path / "log.csv", index=False)
    person.go_to("train")
    person.fill(files=tmp_path / "log.csv", method="Support", time_limit=0.5)
    person.press("Next", "Next", "F Flow", "Train")
    assert [line.split(":")[0] for line in person.message.splitlines()] == ["Stability (kN)", "Flow (mm)"]
    assert mixsheet.load_model(tmp_path / "log.flow-mm.model.json").target == "Flow (mm)"

    production(4, seed=1, level=15).to_csv(tmp_path / "new.csv", index=False)
    person.go_to("train")
    person.fill(
        files=tmp_path / "new.csv", method="Automatic", adapt=tmp_path / "log.stability-kn.model.json"
    )
    person.press("Next", "Next", "Train")
    row = {"Pb": 4.7, "Gmb": 2.38, "Gmm": 2.492, "Gsb": 2.65}
    assert mixsheet.load_model(tmp_path / "new.model.json").predict(row)[0] == pytest.approx(15, abs=0.6)


def test_design_new_workbook_and_share(person, tmp_path):
    person.go_to("design")
    person.fill(files=write_rows(tmp_path / "trial.xlsx", SERIES))
    person.look("design-files")
    person.press("Next", "Design")
    person.look("design")
    assert "5.50" in person.message

    person.go_to("new")
    person.fill(kind="Quality", rows="many")
    person.look("new")
    person.press("Create")
    assert "whole number" in person.message
    person.fill(kind="Predictor")
    person.press("Create")
    assert (tmp_path / "home" / "Documents" / "predictor.xlsx").is_file()

    book = write_rows(tmp_path / "book.xlsx", SERIES, lambda book, sheet: sheet.write_comment("A1", "Secret"))
    person.go_to("share")
    person.fill(files=book)
    person.press("Make the copy")
    person.look("share")
    person.press("Take it out", "Continue")
    assert openpyxl.load_workbook(tmp_path / "book.shared.xlsx").active["A1"].comment is None


@pytest.mark.parametrize(
    "task", [task for task in TASKS if task.fields[0].name == "files"], ids=lambda task: task.name
)
def test_bad_files_give_a_message_and_the_window_stays(person, tmp_path, task):
    (tmp_path / "damaged.xlsx").write_bytes(b"PK\x03\x04 no more")
    person.go_to(task.name)
    for name, message in (
        ("", "Please choose"),
        ("absent.xlsx", "absent.xlsx"),
        ("damaged.xlsx", "damaged.xlsx"),
    ):
        person.fill(files=name and tmp_path / name)
        person.key("<Return>")
        assert message in person.message


def test_browse_fills_the_box(person, tmp_path, monkeypatch):
    logs = [str(tmp_path / name) for name in ("a; b.xlsx", "c.csv")]
    monkeypatch.setattr("tkinter.filedialog.askopenfilenames", lambda **options: logs)
    monkeypatch.setattr("tkinter.filedialog.askopenfilename", lambda **options: logs[1])
    monkeypatch.setattr("tkinter.filedialog.asksaveasfilename", lambda **options: "")
    for name in ("files", "spec", "output"):
        person.widget(f"browse_{name}").invoke()
    values = person.window.screen.values()
    assert (values["files"], values["spec"], values["output"]) == (logs, logs[1], "")


def test_a_whole_job_by_keyboard(person, tmp_path):
    def tab_to(name):
        for _ in range(60):
            if person.root.focus_lastfor().winfo_name() == name:
                return
            person.key("<Tab>")
        pytest.fail(f"Tab never reaches {name}")

    wide = [[*row, *[f"Note {n}" if row is SERIES[0] else "x" for n in range(14)]] for row in SERIES]
    person.root.focus_force()
    person.key("<Control-Key-7>", "<Control-Key-1>")
    person.root.focus_lastfor().insert(0, f'"{write_rows(tmp_path / "log.xlsx", wide)}"')
    person.key("<Return>", "<Escape>", "<Return>")
    tab_to("value")
    assert person.widget("value").winfo_rooty() < person.button("Back").winfo_rooty()
    tab_to("is_a")
    person.key("<Return>")
    assert "the course" in person.text
    person.key("<space>", "<Return>")
    assert (tmp_path / "log.scored.xlsx").is_file()


def test_cancel_ends_a_job_and_a_crash_does_not_end_the_window(start_window, tmp_path):
    fields = (Field("how", "How", "text"),)
    task = Task("try", "Try", "", "Go", "support.unruly:job", fields, catalogue="support.unruly:catalogue")
    person = start_window([task])
    person.fill(how="hold")
    person.button("Go").invoke()
    person.wait(lambda: "Holding" in person.text)
    person.button("Cancel").invoke()
    assert "cannot be stopped" in person.message
    (tmp_path / "home" / "release").touch()
    person.wait(lambda: "Spinning" in person.text)
    person.look("progress")
    person.press("Cancel")
    assert person.message == "Cancelled."
    person.fill(how="crash")
    person.press("Go")
    assert "stopped without a result" in person.message
    person.fill(how="finish")
    person.press("Go")
    assert person.message == "Finished."


@pytest.mark.parametrize("content", ["{", "[]", '{"version": 1, "layouts": {"s": [[1]]}}', '{"version": 2}'])
def test_damaged_or_newer_settings_recall_nothing(person, content):
    memory.memory_path().parent.mkdir(parents=True)
    memory.memory_path().write_text(content)
    assert memory.recall("s") == ()
    memory.remember(
        "s", [Statement(Answer("--dates", "dmy", ""), "Dates"), Statement(Answer("--sheet", "a", ""), "")]
    )
    is_newer = json.loads(memory.memory_path().read_text())["version"] == 2
    assert [statement.answer.value for statement in memory.recall("s")] == ([] if is_newer else ["dmy"])
    assert is_newer == ("2" in content)


@pytest.mark.parametrize("module", ["mixsheet.app.window", "mixsheet_addin.commands"])
def test_the_window_loads_no_heavy_library(screen, module):
    code = f"import sys, {module}; print(*{{'numpy', 'lxml', 'xlwings', 'pydantic'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
