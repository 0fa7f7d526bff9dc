"""`mixsheet check`, on synthetic logs."""

import datetime as dt
import hashlib
import json
import random
import re
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mixsheet.checking.wording import NOT_COMPARED, report_text
from mixsheet.errors import InputError
from mixsheet.jobs.check import check
from mixsheet.jobs.train import train
from mixsheet.marshall.specifications import presets
from mixsheet.sheets.layout import Book, Formula, Sheet
from mixsheet.sheets.render import render
from mixsheet.templates.design import build_design
from mixsheet.templates.design.example import example_book as design_example
from mixsheet.templates.design.example import example_values
from mixsheet.templates.qc import qc_book
from mixsheet.templates.qc.example import START, TARGETS, WEARING, fortnight, synthetic
from mixsheet.xlsx.package import Package
from support.libreoffice import LibreOffice
from support.qc import as_edits, cells_of, entries, write_qc
from support.workbooks import cached_values

SPEC = presets()["ms2-heavy"]
ROWS = 40


def found(returned, against=None):
    return [(f.kind, f.sheet, f.cells) for f in check(returned, against).findings]


def run(*arguments):
    command = [sys.executable, "-m", "mixsheet", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, encoding="utf-8")


def test_the_whole_round_finds_exactly_what_was_altered(libreoffice, tmp_path):
    draw = np.random.default_rng(0)
    history = pd.DataFrame({"Pb (%)": draw.uniform(4.2, 5.8, 60), "Va (%)": draw.uniform(2.5, 5.5, 60)})
    history["Corrected stability (kN)"] = 30 - 2 * history["Pb (%)"] - 0.4 * history["Va (%)"] ** 2
    model = tmp_path / "model.json"
    train(history, "stability", method="mep", time_limit=1, output=model)
    sent, filled, altered = (tmp_path / f"{name}.xlsx" for name in ("sent", "filled", "altered"))
    made = run("template", "qc", "--model", model, "--spec", SPEC.name, "--rows", ROWS, "-o", sent)
    assert made.returncode == 0, made.stderr

    book = qc_book(SPEC, rows=ROWS)
    typed = entries(book, synthetic(24).values())
    libreoffice.recalculate(sent, filled, as_edits({k: v for k, v in typed.items() if v is not None}))
    shown = cached_values(filled)
    predicted = next(cell[:-1] for (_, cell), text in shown.items() if text == "Predicted stability (kN)")
    expected = 30 - 2 * shown["Samples", "I5"] - 0.4 * shown["Specimens", "Q5"] ** 2
    assert shown["Specimens", f"{predicted}5"] == pytest.approx(expected, abs=0.5)
    assert found(filled) == found(filled, sent) == []

    edits = {"Lots!I6": "pass ", "Limits!C7": "air voids", "Limits!E7": 6, "Specimens!L9": 14.5}
    libreoffice.recalculate(filled, altered, edits)
    result = run("check", altered, "--against", filled, "-o", tmp_path / "report.xlsx")
    assert result.returncode == 1
    about = "lot L1, sample 2, specimen B: Corrected stability (kN)"
    assert f"L9: entry changed ({about})\n    was  {shown['Specimens', 'L9']}\n    is   14.5" in result.stdout
    assert "Limits!C7:E7: limit changed (row 7 of Limits)\n    was  empty\n    is   Result" in result.stdout
    assert "Lots!I6: formula changed (lot L2: Verdict)" in result.stdout
    assert {"altered.xlsx: 3 findings", about, "14.5"} <= set(
        cached_values(tmp_path / "report.xlsx").values()
    )


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    return write_qc(tmp_path_factory.mktemp("sent") / "sent.xlsx", synthetic(24))


@pytest.fixture
def patched(sent, tmp_path):
    """The sent file with one pattern replaced in the XML of a sheet, or of the workbook."""

    def patch(where, pattern, replacement):
        package, path = Package(sent), tmp_path / "patched.xlsx"
        with zipfile.ZipFile(path, "w") as copy:
            for part in package.parts:
                data = package.read(part)
                if part == package.sheets.get(where, f"xl/{where}.xml"):
                    text, count = re.subn(pattern, replacement, data.decode(), count=1)
                    assert count, pattern
                    data = text.encode()
                copy.writestr(part, data)
        return path

    return patch


@pytest.fixture
def edited(sent, tmp_path):
    """The sent file as openpyxl saves it after `change(workbook)`, which is without any formula's value."""

    def edit(change):
        book = openpyxl.load_workbook(sent)
        change(book)
        book.save(tmp_path / "edited.xlsx")
        return tmp_path / "edited.xlsx"

    return edit


def test_changed_verdicts_come_first_and_a_lifted_failure_is_a_finding(tmp_path):
    typed = synthetic(24)
    typed.rows["sample"][0]["binder"], late = 5.4, typed.rows["core"][4:]
    del typed.rows["core"][4:]
    earlier = write_qc(tmp_path / "week1.xlsx", typed)
    typed.rows["core"] += late
    report = check(write_qc(tmp_path / "late.xlsx", typed), earlier)
    assert (report.changes, report.findings) == (
        [("lot L2 of Wearing A", "pending: 0 of 3 cores", "pass")],
        [],
    )

    retest = {"label": "1R", "status": "retest", "of": "1", "reason": "Doubt", "binder": 5}
    typed.rows["sample"].append({"lot": "L1", "date": START} | retest)
    report = check(write_qc(tmp_path / "retested.xlsx", typed), earlier)
    assert [(f.kind, f.cells) for f in report.findings] == [
        ("no longer fails", "I5"),
        ("status or decision typed", "D13"),
    ]
    first = "Verdict changed: lot L1 of Wearing A\n    was  fail: sample 1: binder\n    is   pass\n"
    assert report_text(report, "retested.xlsx").startswith(first)


@pytest.mark.parametrize("case", ["cores_added", "set_label_filled"])
def test_a_failed_lot_that_now_passes_is_found_in_version_1(shared, case):
    report = check(*(shared / "cases" / "sharing" / f"{case}_{when}.xlsx" for when in ("after", "before")))
    assert [(f.kind, f.was[:4], f.now[:4]) for f in report.findings] == [("no longer fails", "fail", "pass")]


def test_a_status_or_decision_typed_into_a_blank_is_a_finding(sent, tmp_path):
    typed = synthetic(36)
    typed.rows["specimen"][1]["void"] = "Cracked"
    typed.rows["core"][0] |= {"status": "original", "note": "Near the joint"}
    typed.rows["lot"][2]["decision"] = "accepted"
    assert found(write_qc(tmp_path / "later.xlsx", typed), sent) == [
        ("status or decision typed", "Lots", "F7"),
        ("status or decision typed", "Specimens", "N6"),
    ]


def test_copies_saved_without_values_give_the_true_verdicts(tmp_path):
    """openpyxl also gives each empty cell a type, which must not make it a zero."""
    typed = synthetic(12)
    typed.rows["sample"][0]["binder"] = 5.4
    book = openpyxl.load_workbook(write_qc(tmp_path / "made.xlsx", typed))
    book.save(tmp_path / "bare.xlsx")
    assert check(tmp_path / "made.xlsx", tmp_path / "bare.xlsx").changes == []
    book["Samples"]["I5"] = 5.1
    book.save(tmp_path / "later.xlsx")
    assert check(tmp_path / "later.xlsx", tmp_path / "bare.xlsx").changes == [
        ("lot L1 of Wearing A", "fail: sample 1: binder", "pass")
    ]


def test_a_new_test_that_is_not_an_original_is_a_finding_once(sent, tmp_path):
    typed = synthetic(36)
    typed.rows["sample"][8] |= {"status": "agency", "binder": 5.7}
    typed.rows["core"].append(typed.rows["core"][8] | {"label": "1R", "status": "referee", "of": "1"})
    typed.rows["specimen"][30]["void"] = "Dropped"
    later = write_qc(tmp_path / "later.xlsx", typed)
    assert [(f.about, f.now) for f in check(later, sent).findings] == [
        ("lot L3, sample 1: Status", '"agency"'),
        ("lot L3, sample 3, specimen A: Reason, if void", '"Dropped"'),
        ("lot L3, core 1R: Status", '"referee"'),
    ]
    assert found(write_qc(tmp_path / "again.xlsx", typed), later) == []


def test_more_tonnes_are_listed_and_are_a_finding_once_the_lot_is_decided(tmp_path):
    typed = synthetic(24)
    for sample in typed.rows["sample"]:
        sample["tonnes"] = 300
    typed.rows["lot"][0]["decision"] = "accepted"
    earlier = write_qc(tmp_path / "week1.xlsx", typed)
    for lot in typed.rows["lot"]:
        lot["tonnes"] = 1990
    report = check(write_qc(tmp_path / "week2.xlsx", typed), earlier)
    assert [change[1:] for change in report.changes] == [("pass, 1,200 t", "pass, 1,990 t")] * 2
    assert [(f.kind, f.cells) for f in report.findings] == [("changed after the decision", "I5")]


def test_one_revision_is_one_finding_and_dates_are_dates(sent, edited):
    revised = synthetic(24)
    since = START + dt.timedelta(30)
    revised.rows["mix"].append(WEARING | {"from": since, "Pb": 5.2})
    revised.rows["target"].append(TARGETS)
    revised.rows["limit"].append({"mix": "wearing a", "from": since, "result": "flow", "high": 4})
    revised.rows["core"][0]["date"] = since

    def change(book):
        for (sheet, row, column), value in entries(qc_book(rows=ROWS), revised.values()).items():
            book[sheet].cell(row + 1, column + 1).value = value

    revision, core = check(edited(change), sent).findings
    assert (revision.about, revision.was) == ("Wearing A from 2025-06-04", "empty")
    assert all(
        words in revision.now
        for words in ("Binder target (% of mix) 5.2", "Maximum 4", "In force from 2025-06-04")
    )
    assert (core.about, core.was, core.now) == ("lot L1, core 1: Date", "2025-05-05", "2025-06-04")


def test_a_computer_with_a_decimal_comma_causes_no_findings(libreoffice, tmp_path):
    typed = fortnight()
    typed.rows["sample"][0]["sieve_7"] = 50
    design, saved = tmp_path / "design.xlsx", tmp_path / "saved.xlsx"
    design.write_bytes(render(design_example()))
    with LibreOffice(locale="id-ID") as indonesian:
        for sent in (design, write_qc(tmp_path / "qc.xlsx", typed)):
            indonesian.recalculate(sent, saved)
            report = check(saved, sent)
            assert (report.findings, report.changes) == ([], [])
    assert cached_values(saved)["Lots", "I5"] == "fail: sample 1: 4,75 mm"


def test_an_untouched_workbook_has_no_findings_in_any_spelling(sent, edited, libreoffice, tmp_path):
    libreoffice.recalculate(sent, tmp_path / "saved.ods")
    libreoffice.recalculate(tmp_path / "saved.ods", tmp_path / "saved.xlsx")
    assert found(tmp_path / "saved.xlsx", sent) == []
    assert found(edited(lambda _: None), sent) == []
    result = run("check", sent)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (
        0,
        f"sent.xlsx: no findings. {NOT_COMPARED}",
    )


@pytest.mark.parametrize(
    ("where", "pattern", "replacement", "expected"),
    [
        ("Lots", r'(<c r="I5".*?<v>)[^<]*', r"\1fail", ("shown value is wrong", "Lots", "I5")),
        ("Lots", r'(<c r="M5".*?)<v>[^<]*</v>', r"\1", ("shown value is wrong", "Lots", "M5")),
        ("Specimens", r"100\*\(1-", "99*(1-", ("formula changed", "Specimens", "Q5:Q44")),
        ("Cores", r'<row r="9"', '<row r="9" hidden="1"', ("hidden", "Cores", "9:9")),
        ("Cores", r'<row r="9"', '<row r="9" ht="0.5"', ("hidden", "Cores", "9:9")),
        ("Lots", r'(<col min="9" )', r'\1hidden="1" ', ("hidden", "Lots", "I:I")),
        ("workbook", r'(<sheet name="Lots")', r'\1 state="veryHidden"', ("hidden", "Lots", "")),
        (
            "workbook",
            r'(name="qc_specimen_Va">.*?)\$Q(.*?)\$Q',
            r"\1$R\2$R",
            ("name changed", "", "qc_specimen_Va"),
        ),
        (
            "workbook",
            r'<definedName name="mixsheet_limit_limit_low".*?</definedName>',
            "",
            ("name changed", "", "mixsheet_limit_limit_low"),
        ),
        (
            "workbook",
            "(<definedNames>)",
            r'\1<definedName name="QC_REFERENCE" localSheetId="7">9</definedName>',
            ("name changed", "Lots", "qc_reference"),
        ),
        (
            "workbook",
            r'(name="mixsheet_extent_10">.*?)44<',
            r"\g<1>45<",
            ("name changed", "", "mixsheet_extent_10"),
        ),
        (
            "styles",
            "<dxf>",
            '<dxf><numFmt numFmtId="300" formatCode=";;;"/>',
            ("hidden", "", "conditional formats"),
        ),
        ("sharedStrings", r'"version":1,"names"', '"version":1, "names"', ("record altered", "Seal", "")),
        ("workbook", "<workbookPr", '<workbookPr date1904="1"', ("shown value is wrong", "", "dates")),
        ("workbook", r'name="Seal"', 'name="Other"', ("record altered", "Seal", "")),
        ("workbook", r'name="Verification"', 'name="Other"', ("sheet missing", "Verification", "")),
    ],
)
def test_an_alteration_shows_without_an_earlier_copy(patched, where, pattern, replacement, expected):
    findings = found(patched(where, pattern, replacement))
    assert [
        finding for finding in findings if finding[0] != "shown value is wrong" or finding == expected
    ] == [expected]


def test_an_input_changed_behind_its_results_shows_them_stale(patched):
    findings = found(patched("Specimens", r'(<c r="K6"[^>]*><v>)[^<]*', r"\g<1>2.3"))
    stale = {("shown value is wrong", "Specimens", "Q6"), ("shown value is wrong", "Lots", "I5")}
    assert stale <= set(findings)


def test_cells_that_are_not_measurements_may_not_change(edited):
    def change(book):
        specimens = book["Specimens"]
        specimens["Q6"], specimens["A50"], specimens["L7"], specimens["K4"] = 4.0, "late", "=12+RAND()", "Gmm"
        book["Samples"]["AB7"] = "=4"
        book["Lots"]["H5"].number_format = specimens["K5"].number_format = ';;;"pass"'
        book["Job mixes"]["D5"] = "Asphalt Institute MS-2, light traffic"
        book["Contract"]["B11"] = "=Specimens!A30+3"
        book["Lists"]["A2"] = "x"
        specimens.merge_cells("A40:B40")

    assert set(found(edited(change))) == {
        ("formula changed", "Specimens", "Q6"),
        ("formula changed", "Samples", "AB7"),
        ("typed outside the inputs", "Specimens", "A50"),
        ("random input", "Specimens", "L7"),
        ("fixed cell changed", "Specimens", "K4"),
        ("hidden", "Specimens", "K5"),
        ("limit changed", "Job mixes", "D5"),
        ("limit changed", "Contract", "B11"),
        ("fixed cell changed", "Lists", "A2"),
    }


def test_honest_use_has_no_findings(sent, edited):
    def change(book):
        sheet = book["Specimens"]
        rows = [[cell.value for cell in row] for row in sheet["A5:O28"]]
        random.Random(0).shuffle(rows)
        for cells, values in zip(sheet["A8:O31"], rows, strict=True):
            for cell, value in zip(cells, values, strict=True):
                cell.value = value
            cells[-1].value = "checked"
        for cell in (cell for row in sheet["A5:O7"] for cell in row):
            cell.value = None
        sheet["L35"], sheet["M35"] = "=1250*0.00981", "=M31"
        sheet["D8"].number_format, sheet["M8"].number_format = "dd/mm/yyyy;@", '0.0" mm"'
        sheet.column_dimensions["I"].hidden = sheet.row_dimensions[44].hidden = True
        book["Lot sheet"]["E1"] = "L2"
        book.create_sheet("Notes")["A1"] = "=1+1"

    report = check(edited(change), sent)
    assert report.findings == []
    assert [note[:24] for note in report.notes] == [
        "Specimens: some inputs a",
        "The formulas were saved ",
        "These sheets were added,",
    ]


def test_changed_and_deleted_results_show_after_a_sort(sent, tmp_path):
    typed = synthetic(36)
    rows = typed.rows["specimen"]
    rows[4]["flow"], rows[3]["corrected"], rows[8]["lot"] = 9.9, None, "L3"
    del rows[13]
    rows.reverse()
    report = check(write_qc(tmp_path / "later.xlsx", typed), sent)
    assert {(f.kind, f.cells, f.now) for f in report.findings} == {
        ("entry changed", "M35", "9.9"),
        ("entry deleted", "L36", "empty"),
        ("entry changed", "A31", '"L3"'),
        ("entry deleted", "A18:M18", "nowhere in the log"),
    }


def test_the_engineers_terms_are_the_measure_against_that_copy(libreoffice, tmp_path):
    book = qc_book(rows=20)
    blank, agreed, back = (tmp_path / f"{name}.xlsx" for name in ("blank", "agreed", "back"))
    blank.write_bytes(render(book))
    libreoffice.recalculate(
        blank, agreed, as_edits(entries(book, synthetic(0).values() | {"every_set": 400}))
    )
    assert found(agreed) == found(agreed, blank) == []
    assert any(
        note.startswith("Job mixes: limits or targets") and "A5" in note for note in check(agreed).notes
    )

    loosened = {"mix_Pb": [5.2], "every_set": None, "pay_cap": 110, "limit_low": [91]}
    libreoffice.recalculate(agreed, back, as_edits(entries(book, loosened)))
    assert sorted(f.now for f in check(back, agreed).findings) == ["110", "5.2", "91", "empty"]


def test_a_workbook_made_anew_shows_against_the_copy_that_was_sent(sent, tmp_path):
    typed = synthetic(24)
    typed.rows["mix"][0]["specification"] = presets()["ms2-light"].title
    forged = write_qc(tmp_path / "forged.xlsx", typed)
    assert found(forged) == []
    assert found(forged, sent) == [("other template", "Seal", ""), ("limit changed", "Job mixes", "D5")]
    larger = write_qc(tmp_path / "larger.xlsx", synthetic(24), rows=100)
    assert found(larger, sent) == [("other template", "Seal", "")]


def test_without_its_marks_a_workbook_is_still_checked_against_the_copy(sent, edited):
    def strip(book):
        del book["Seal"]
        book.defined_names.clear()
        book["Lots"]["I5"] = "pass"

    stripped = edited(strip)
    with pytest.raises(InputError, match="all its marks are gone"):
        check(stripped)
    assert {("record altered", "Seal", ""), ("formula changed", "Lots", "I5")} <= set(found(stripped, sent))


def test_a_deleted_row_is_named_with_what_it_held(sent, edited):
    def delete(book):
        book["Specimens"].delete_rows(9)
        name = book.defined_names["mixsheet_extent_10"]
        name.attr_text = name.attr_text.replace("$44", "$43")

    assert found(edited(delete), sent) == [
        ("rows or columns moved", "Specimens", ""),
        ("entry deleted", "Specimens", "A9:M9"),
    ]


def test_copied_results_are_found_in_any_order(tmp_path):
    typed, keys = synthetic(36), ("known_Gmb", "corrected", "flow")
    rows, samples = typed.rows["specimen"], typed.rows["sample"]
    for source, copy in ((0, 14), (1, 12), (2, 13), (7, 22)):  # One specimen may agree by chance.
        rows[copy] |= {key: rows[source][key] for key in keys}
    samples[10] |= {key: samples[1][key] for key in TARGETS}
    report = check(write_qc(tmp_path / "copied.xlsx", typed))
    assert [(f.kind, f.cells, f.now) for f in report.findings] == [
        ("results repeated", "L15:X15", "the same as L6:X6"),
        ("results repeated", "E17:M19", "the same as E5:M7"),
    ]


def test_the_design_workbook_is_checked_too(libreoffice, tmp_path):
    book, sent, saved = design_example(), tmp_path / "design.xlsx", tmp_path / "saved.xlsx"
    sent.write_bytes(render(book))
    libreoffice.recalculate(sent, saved)
    assert found(saved, sent) == []
    report = next(sheet for sheet in book.sheets if sheet.name == "Report")
    formula = max(place for place, cell in report.cells.items() if isinstance(cell.content, Formula))
    sheets = {sheet.name: sheet for sheet in book.sheets}
    inputs = (
        cell for name in book.names if name.startswith("mixsheet_input_") for cell in cells_of(book, name)
    )
    measured = next(
        c for c in inputs if c[0] == "Specimens" and isinstance(sheets[c[0]].cells[c[1:]].content, float)
    )
    edits = as_edits({("Report", *formula): "pass", measured: 5.123})
    libreoffice.recalculate(sent, saved, edits)
    assert [f"{sheet}!{cell}" for _, sheet, cell in found(saved, sent)] == list(edits)


def test_a_design_that_passes_by_a_filled_blank_is_found(tmp_path):
    # The example's fourth specimen at 4.5 % is weak. Here it is at first counted.
    first = example_values() | {"set_3_left_out": []}
    second = example_values() | {"set_1_own_ratio": [1.04]}
    sent, back = tmp_path / "sent.xlsx", tmp_path / "back.xlsx"
    for path, values in ((sent, first), (back, second)):
        path.write_bytes(render(build_design(presets()["thai-binder-19"], (), values).book))
    report = check(back, sent)
    assert [(finding.about, finding.now) for finding in report.findings] == [
        ("Own ratio", "1.04"),
        ("Leave out", '"damaged"'),
    ]
    [(_, was, now)] = report.changes
    assert was.startswith("not checked") and now.startswith("pass")
    assert check(back, shutil.copy(back, tmp_path / "same.xlsx")).findings == []


def first_format_workbook(path, version=1, formula="B1*2"):
    """A template that no release builds, with a record written out as the first format has it."""
    record = json.dumps(
        {
            "version": version,
            "names": {},
            "sheets": {
                "Old": {
                    "inputs": [["limit", "A1"], ["measurement", "B1"]],
                    "formulas": [["C1", "B1*2"]],
                    "values": {"A1": 5},
                    "formats": [],
                    "merges": [],
                    "hidden": False,
                    "hidden_rows": [],
                    "hidden_columns": [],
                }
            },
            "tests": [
                {
                    "sheet": "Old",
                    "box": [0, 1, 0, 1],
                    "parts": [[1]],
                    "rows_per_set": 1,
                    "set_columns": [],
                    "row_columns": [],
                }
            ],
        }
    )
    old, seal = Sheet("Old"), Sheet("Seal")
    old.put_row(0, 0, [5, 7, Formula(formula)])
    seal.put_column(0, 0, ["caption", hashlib.sha256(record.encode()).hexdigest(), f"|{record}|"])
    path.write_bytes(render(Book([old, seal])))
    return path


def test_the_first_format_stays_checkable_without_its_builder(tmp_path):
    path = tmp_path / "old.xlsx"
    assert found(first_format_workbook(path)) == []
    assert found(first_format_workbook(path, formula="B1*3")) == [("formula changed", "Old", "C1")]
    with pytest.raises(InputError, match="newer mixsheet"):
        check(first_format_workbook(path, version=99))


def test_bad_input_is_refused_with_status_2(sent, tmp_path):
    plain, cut = tmp_path / "plain.xlsx", tmp_path / "cut.xlsx"
    openpyxl.Workbook().save(plain)
    cut.write_bytes(sent.read_bytes()[:5000])
    for arguments, words in (
        ([cut], "damaged"),
        ([tmp_path / "absent.xlsx"], "cannot be read"),
        ([sent, plain], "not an intact mixsheet template"),
        ([sent, sent], "the returned file itself"),
    ):
        with pytest.raises(InputError, match=words):
            check(*arguments)
    result = run("check", plain)
    assert result.returncode == 2
    assert "was not made by `mixsheet template`" in result.stderr
