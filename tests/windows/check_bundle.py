"""The bundle as a user meets it, under Wine. `tests/windows/run` builds it and starts these."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest
import xlwt

import mixsheet
from mixsheet.functions.cells import Block
from mixsheet.functions.library import ModelLibrary
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.xlsx.values import ERRORS
from mixsheet_addin import WORKBOOK_TAG, example
from support.cell_models import stored_rows
from support.logs import production, read_scored, write_rows
from support.window import READY, SERIES

HERE = Path(__file__).resolve().parent
ZIP = Path(os.environ["BUNDLE_ZIP"])
DRIVE_C = Path(os.environ["WINEPREFIX"], "drive_c")
# No one code page has all these letters.
FOLDER = DRIVE_C / "Labor José (Иван)" / "mixsheet"
PATIENCE_SECONDS = 600
# What other programs leave set on a laptop.
OTHER_PYTHON = dict.fromkeys(("PYTHONHOME", "PYTHONPATH", "TCL_LIBRARY", "TK_LIBRARY"), r"C:\Other")


def windows_path(path):
    inside = path.is_relative_to(DRIVE_C)
    return (f"C:/{path.relative_to(DRIVE_C)}" if inside else f"Z:{path}").replace("/", "\\")


def wine(*words, cwd=DRIVE_C):
    """Return the exit status and the output. Wine's Python takes only a pipe for its output."""
    command = ["wine", *(windows_path(word) if isinstance(word, Path) else word for word in words)]
    with tempfile.TemporaryFile() as output:
        # Through `cat`, so that a process that Windows leaves running cannot keep this one waiting.
        copy = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=output)
        done = subprocess.run(
            command,
            cwd=cwd,
            env=os.environ | OTHER_PYTHON,
            stdin=subprocess.DEVNULL,
            stdout=copy.stdin,
            stderr=copy.stdin,
            timeout=PATIENCE_SECONDS,
        )
        copy.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            copy.wait(5)
        output.seek(0)
        return done.returncode, output.read().decode("cp1252", "replace")


def double_click(name, *words, folder=FOLDER, cwd=None):
    return wine("cmd", "/c", "call", folder / name, *words, cwd=cwd or folder)


def script(name, *words, cwd):
    status, text = wine(FOLDER / "python" / "python.exe", HERE / name, *words, "results.json", cwd=cwd)
    assert status == 0, text
    return json.loads((cwd / "results.json").read_text())


@pytest.fixture(scope="module")
def installed():
    """Unzip, and double-click the installer. Returns what it said."""
    shutil.unpack_archive(ZIP, FOLDER.parent)
    return double_click("Install the Excel add-in.cmd")[1]


@pytest.fixture
def work(installed, request):
    folder = DRIVE_C / "Mesures d'été" / request.node.name[:30]
    folder.mkdir(parents=True)
    return folder


def test_the_zip_holds_the_manual_the_templates_and_each_licence():
    with zipfile.ZipFile(ZIP) as archive:
        names = archive.namelist()
        listed = archive.read("mixsheet/licences/contents.txt").decode()
        links = re.findall(
            r'(?:href|src)="((?:docs|workbook_templates)/[^"#]*)',
            archive.read("mixsheet/Manual.html").decode(),
        )
    assert ZIP.stat().st_size <= 250_000_000
    # Windows takes 260 characters for a whole path.
    assert max(map(len, names)) <= 140
    assert {f"mixsheet/workbook_templates/{path.name}" for path in READY.glob("*.xlsx")} <= set(names)
    assert len(links) > 10
    assert [link for link in links if not any(name.startswith(f"mixsheet/{link}") for name in names)] == []
    licensed = {name.split("/")[2] for name in names if name.startswith("mixsheet/licences/")}
    wheels = {name.split("/")[4].split("-")[0] for name in names if name.endswith(".dist-info/METADATA")}
    assert {name.lower() for name in {"python", "tk", *wheels}} <= {
        name.lower().replace("-", "_") for name in licensed
    }
    assert "python 3.11" in listed


def test_the_installer_builds_the_add_in_and_compiles_the_searches(installed):
    assert len(list(DRIVE_C.glob("users/*/AppData/Roaming/Microsoft/Excel/XLSTART/mixsheet.xlam"))) == 1, (
        installed
    )
    compiled = {path.parent.parent.name for path in FOLDER.glob("python/Lib/site-packages/mixsheet/**/*.nbc")}
    assert compiled >= {"mep", "svr"}, installed
    # The file is sound, and there is no Excel here.
    assert re.search(r"(?m)^ok .*mixsheet\.xlam matches", installed), installed
    assert "PROBLEM Excel could not be started" in installed


def test_every_cell_function_through_the_real_dll_and_com_server(work):
    rows = stored_rows(**{example.NAME: example.MODEL})
    calls = [(name, function.example) for name, function in FUNCTIONS.items()]
    calls.append(("MIX_VA", (2.4, ((2.5,), (None,), (ERRORS["#DIV/0!"],)))))
    sent = [
        (name, [*cells, *[(WORKBOOK_TAG, "", rows)] * FUNCTIONS[name].takes_model]) for name, cells in calls
    ]
    (work / "calls.json").write_text(json.dumps(sent))
    results = script("call_functions.py", "calls.json", cwd=work)
    for (name, cells), result in zip(calls, results, strict=True):
        wanted = Block.of(FUNCTIONS[name].compute(cells, ModelLibrary("", rows)))
        assert (Block.of(result).shape, Block.of(result).cells) == (
            wanted.shape,
            pytest.approx(wanted.cells),
        ), name
    assert results[-1] == [[pytest.approx(4)], [ERRORS["#N/A"]], [ERRORS["#DIV/0!"]]]


def test_the_main_commands(work):
    def run(line):
        status, text = double_click("mixsheet-in-a-terminal.cmd", *line.split(), cwd=work)
        assert status == 0, text
        return text

    production().to_csv(work / "log.csv", index=False)
    write_rows(work / "trial.xlsx", SERIES)
    run("score log.csv --spec ms2-heavy --model none")
    here = mixsheet.score(work / "log.csv", spec="ms2-heavy", model="none")
    assert read_scored(work / "log.scored.xlsx")["Spec result"].tolist() == here["Spec result"].tolist()
    # Wine's cmd turns every failing status into 1.
    status, text = wine(FOLDER / "python" / "python.exe", "-m", "mixsheet", "score", "log.csv", cwd=work)
    assert (status, "already exists" in text) == (2, True), text
    assert "5.50" in run("design trial.xlsx")
    run("train log.csv --target stability --method mep --time-limit 5 -o model.json")
    assert mixsheet.load_model(work / "model.json").beats_mean
    assert "Pb" in run("formula model.json")
    run("template predictor --model model.json")
    run("share predictor.xlsx")
    assert "no findings" in run("check predictor.shared.xlsx")


def test_a_struck_row_is_seen_in_an_xls_file(work):
    book = xlwt.Workbook()
    sheet, struck = book.add_sheet("Log"), xlwt.easyxf("font: struck_out on")
    for row, cells in enumerate(SERIES):
        for column, value in enumerate(cells):
            sheet.write(row, column, value, struck if row == 8 else xlwt.Style.default_style)
    book.save(work / "old.xls")
    _, text = double_click("mixsheet-in-a-terminal.cmd", "design", "old.xls", cwd=work)
    assert "row 9 is struck through" in text


def test_score_train_and_check_in_the_window_alone(work, shared):
    log = Path(shutil.copy(shared / "data" / "marshall" / "lab168_as_saved.xlsx", work))
    book = openpyxl.load_workbook(sent := FOLDER / "workbook_templates" / "predictor.xlsx")
    cell = next(cell for row in book["Calculator"] for cell in row if str(cell.value).startswith("="))
    cell.value = 12.5
    book.save(work / "returned.xlsx")
    scored, trained, checked = script("use_window.py", log, "returned.xlsx", sent, cwd=work)
    fails = mixsheet.score(log, spec="ms2-heavy", model="none")["Spec result"].str.startswith("fail").sum()
    assert f"{fails} fail" in scored
    assert (work / "lab168_as_saved.scored.xlsx").is_file()
    assert "lab168_as_saved.report.xlsx" in trained
    assert mixsheet.load_model(work / "lab168_as_saved.model.json").beats_mean
    assert f"!{cell.coordinate}" in checked


def end_programs():
    """End the programs of this Wine prefix, and of no other."""
    subprocess.call(["wineserver", "-k"])
    subprocess.call(["wineserver", "-w"])


def test_a_double_click_opens_the_window(installed):
    def is_shown():
        return subprocess.call(["xdotool", "search", "--onlyvisible", "--name", "^mixsheet$"]) == 0

    assert not is_shown()
    try:
        double_click("Open mixsheet.cmd")
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_shown():
            assert time.monotonic() < deadline, "no window opened"
            time.sleep(0.2)
    finally:
        end_programs()


def test_a_ribbon_button_opens_its_form_through_the_com_server(work):
    try:
        assert script("press_button.py", "check", FOLDER / "workbook_templates" / "qc.xlsx", cwd=work) == [
            False,
            True,
        ]
    finally:
        end_programs()


def test_doctor_names_a_moved_folder_and_the_add_in_can_be_removed(installed):
    moved = FOLDER.rename(DRIVE_C / "moved")
    try:
        said = double_click("Test the Excel add-in.cmd", folder=moved)[1]
        assert "has been moved or deleted" in said
        assert 'double-click "Install the Excel add-in.cmd"' in said
        assert "Removed" in double_click("Remove the Excel add-in.cmd", folder=moved)[1]
    finally:
        moved.rename(FOLDER)
