"""Reading a QC workbook of either version, and carrying it on. All data is synthetic."""

import datetime as dt
from pathlib import Path

import openpyxl
import pytest

import mixsheet
from mixsheet.errors import InputError
from mixsheet.jobs.check import check
from mixsheet.jobs.template import template
from mixsheet.marshall.specifications import Limit, Specification
from mixsheet.sheets.render import render
from mixsheet.templates.design.example import example_book as design_example
from mixsheet.templates.qc.carry import carried_on
from mixsheet.templates.qc.example import fortnight, synthetic
from mixsheet.templates.qc.records import Judged, read_records
from mixsheet.templates.qc.typed import SavedTemplate
from support.qc import write_qc
from support.workbooks import cached_values

FIXTURES = Path(__file__).parents[1] / "fixtures"
OLD = FIXTURES / "version1" / "qc-returned.xlsx"  # One lot of four sets, in Log rows 5 to 16.


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    return write_qc(tmp_path_factory.mktemp("qc") / "fortnight.xlsx", fortnight())


def test_records_come_from_the_entries_and_not_from_the_saved_formulas(filled, tmp_path):
    book = openpyxl.load_workbook(filled)
    book["Lots"]["I8"], book["Specimens"]["N5"] = "pass", "Dropped"
    book.save(tmp_path / "altered.xlsx")
    records, shown = read_records(tmp_path / "altered.xlsx"), cached_values(filled)
    assert [lot.verdict for lot in records.lots[1:]] == [shown["Lots", f"I{row}"] for row in range(6, 15)]
    assert records.lots[3].verdict == "fail: sample 2: air voids"
    assert (len(records.specimens), records.left_out, records.specimens[0].row) == (119, {"void": 1}, 6)
    first, last = (records.specimens[at].specification.limits[0] for at in (0, -1))
    assert [(x.quantity, x.low, x.high) for x in (first, last)] == [("Pb", 4.7, 5.3), ("Pb", 4.9, 5.5)]


def test_score_fails_the_same_sets_as_the_workbook(filled):
    """Lot L3's failing binder content was replaced by a retest."""
    scored = mixsheet.score(filled, model="none")
    assert set(scored["Set"][~scored["Spec result"].str.startswith("pass")]) == {"L4 / 2"}


def test_a_workbook_that_has_lost_a_term_is_refused(filled, tmp_path):
    book = openpyxl.load_workbook(filled)
    del book.defined_names["mixsheet_limit_pay_reject"]
    book.save(tmp_path / "altered.xlsx")
    with pytest.raises(InputError, match="pay_reject"):
        read_records(tmp_path / "altered.xlsx")


def test_a_copy_without_its_names_is_not_scored_as_an_ordinary_log(filled, tmp_path):
    book = openpyxl.load_workbook(filled, data_only=True)
    book.defined_names.clear()
    book.save(tmp_path / "values.xlsx")
    with pytest.raises(InputError, match="has lost its defined names"):
        mixsheet.score(tmp_path / "values.xlsx", spec="ms2-heavy", model="none")


def test_a_limit_typed_over_on_the_hidden_lists_is_not_believed(filled, tmp_path):
    book = openpyxl.load_workbook(filled)
    for row in book["Lists"].iter_rows():
        for at, cell in enumerate(row):
            if str(cell.value).endswith(" Va") and row[at + 2].value == 5:
                row[at + 2].value = row[at + 4].value = 6
    book.save(tmp_path / "altered.xlsx")
    assert read_records(tmp_path / "altered.xlsx").lots[3].verdict == "fail: sample 2: air voids"
    del book["Seal"]
    book.save(tmp_path / "altered.xlsx")
    with pytest.raises(InputError, match="limits cannot be trusted"):
        carried_on(tmp_path / "altered.xlsx", ())


def test_entries_below_a_sheet_hold_every_lot_and_are_carried_on(filled, tmp_path):
    book, (_, box) = openpyxl.load_workbook(filled), SavedTemplate(filled).place("core_lot")
    for cell in book["Cores"][5][:13]:
        book["Cores"].cell(box.bottom + 2, cell.column).value = "9" if cell.column == 2 else cell.value
    book.save(over := tmp_path / "over.xlsx")
    held = f"not checked: Cores ends at row {box.bottom + 1}, but something is typed below it"
    assert {(lot.verdict, lot.pay) for lot in read_records(over).lots} == {(held, None)}
    assert "Spec result" not in mixsheet.score(over, model="none")
    assert Judged(carried_on(over, ()))["lot_verdict"][0] == "pass"


def test_an_inserted_row_holds_every_lot(filled, tmp_path):
    """A spreadsheet program stretches each name over the new row."""
    book, (_, box) = openpyxl.load_workbook(filled), SavedTemplate(filled).place("core_lot")
    for name in book.defined_names.values():
        if name.name.startswith("mixsheet_input_core_"):
            name.attr_text = name.attr_text.replace(f"${box.bottom + 1}", f"${box.bottom + 2}")
    book.save(tmp_path / "longer.xlsx")
    verdicts = {lot.verdict for lot in read_records(tmp_path / "longer.xlsx").lots}
    assert verdicts == {"not checked: rows of Cores were inserted or deleted"}


def test_other_files_have_no_records(tmp_path):
    (tmp_path / "log.csv").write_text("Pb\n5\n")
    openpyxl.Workbook().save(tmp_path / "plain.xlsx")
    assert [read_records(tmp_path / name) for name in ("log.csv", "plain.xlsx", "absent.xlsx")] == [None] * 3
    with pytest.raises(InputError, match="not a QC or design workbook"):
        template("qc", tmp_path / "new.xlsx", earlier=tmp_path / "plain.xlsx")


def test_a_new_workbook_has_the_terms_the_open_lots_and_the_totals(filled, tmp_path):
    new = template("qc", tmp_path / "new.xlsx", rows=100, earlier=filled)
    assert read_records(new).lots == read_records(filled).lots[4:]
    before, after = cached_values(filled), cached_values(new)
    so_far = [("Period report", f"{column}{row}") for column in "FGH" for row in range(7, 11)]
    assert before["Period report", "F7"] == 4
    assert [after.get(cell) for cell in so_far] == pytest.approx([before.get(cell) for cell in so_far])
    assert check(new).findings == []


def test_a_specification_from_a_file_is_carried_on(tmp_path):
    spec = Specification("own", "Own", "Clause 4", (Limit("flow", 8, 11, "0.25 mm", decimals=0),), ("VMA",))
    typed = synthetic(12)
    del typed.rows["mix"][0]["specification"]
    carried = carried_on(write_qc(tmp_path / "own.xlsx", typed, spec=spec), ())
    assert [(s.title, s.source, s.limits, s.lacks) for s in carried.specifications] == [
        ("Own", "Clause 4", spec.limits, ("VMA",))
    ]
    assert Judged(carried)["lot_verdict"][0].endswith("flow")


def test_a_job_mix_comes_from_a_design(tmp_path):
    (design := tmp_path / "design.xlsx").write_bytes(render(design_example()))
    saved, carried = SavedTemplate(design), carried_on(design, ())
    (binder,), (allowed,) = (saved.marked(f"mixsheet_result_{key}") for key in ("Pb", "Pb_tolerance"))
    carried.rows["limit"].append({"result": "compaction", "low": 92})
    judged = Judged(carried)
    assert judged["mix_state"][0] == "ready"
    assert judged["mix_high_Pb"][0] == pytest.approx(binder + allowed, abs=0.005)
    fines = [passing for passing in saved.marked("mixsheet_result_passing") if passing][-1]
    assert carried.rows["target"][0]["sieve_13"] == pytest.approx(fines, abs=0.05)


@pytest.mark.parametrize("verdict", ["fail: flow.", "not checked: Look at each measured Gmm.", None])
def test_a_design_that_does_not_pass_gives_no_job_mix(tmp_path, verdict):
    (design := tmp_path / "design.xlsx").write_bytes(render(design_example()))
    book = openpyxl.load_workbook(design, data_only=True)
    ((sheet, cell),) = book.defined_names["mixsheet_result_verdict"].destinations
    book[sheet][cell.replace("$", "")] = verdict
    book.save(design)
    with pytest.raises(InputError, match=f"does not pass .{verdict or 'no result'}"):
        carried_on(design, ())


def old_workbook(tmp_path, **inputs):
    """The version 1 file, with {place in the input: value} typed into each named input."""
    book, saved = openpyxl.load_workbook(OLD), SavedTemplate(OLD)
    for key, values in inputs.items():
        sheet, box = saved.place(key)
        for at, value in values.items():
            row, column = box.cells()[at]
            book[sheet].cell(row + 1, column + 1).value = value
    book.save(tmp_path / "old.xlsx")
    return tmp_path / "old.xlsx"


def test_version_1_is_migrated_with_every_entry(tmp_path):
    old = old_workbook(
        tmp_path,
        log_remarks={1: "Rain", 12: "Late core"},
        log_chainage={2: "9+999"},
        log_rice={1: 2.491},
        log_lot={12: "L1"},
        log_mix={12: "wearing a"},
        log_date={12: dt.date(2025, 6, 1)},
        log_core={12: 2.345},
        log_thickness={12: 53.5},
        own_VMA={0: 13.5},
        own_blows={0: 61},
        own_tolerance_sieve_12={0: 1.7},
        own_level_flow={0: "specimen"},
        least_pwl_compaction={0: 63},
        most_thickness={0: 77},
    )
    new = template("qc", tmp_path / "new.xlsx", rows=20, earlier=old)
    saved = SavedTemplate(old)
    typed = {value for key in saved.inputs() for value in saved.values(key)} - {None, "wearing a"}
    kept = set(cached_values(new).values())
    words = " ".join(map(str, kept))
    assert [
        v for v in typed if v not in kept and (v if isinstance(v, str) else f"min {v:g}") not in words
    ] == []
    (lot,) = read_records(new).lots
    assert (lot, lot.verdict) == (read_records(old).lots[0], "pass")
    assert SavedTemplate(new).value("least_pwl_compaction") == 63


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ({"log_binder": {0: 5.45, 1: 5.1}}, "not checked: sample 1: the lot has two rows for this sample"),
        ({"log_rice": {0: 2.44, 1: 2.53}}, "not checked: sample 1: the two Gmm are too far apart"),
        ({"log_core": {0: 2.19}}, "pending: core 1: low compaction"),
        ({"log_tonnage": {0: 2300}}, "pending: 4 of 7 Marshall sets"),
        ({"log_stability": {0: 74, 1: 7.6, 2: 7.3}}, "not checked: sample 1: a result is far"),
        ({"log_set": {3: "1", 4: "1", 5: "1"}}, "not checked: sample 1: 6 specimens"),
        ({"log_mix": {4: "Waering A"}}, "not checked: Samples row"),
        ({"least_compaction": {0: 0.92}}, "not checked: Job mixes row 5: Limits row"),
    ],
)
def test_what_version_1_passed_wrongly_does_not_pass(tmp_path, inputs, words):
    assert read_records(old_workbook(tmp_path, **inputs)).lots[0].verdict.startswith(words)


def test_one_label_of_two_mixes_becomes_two_lots(tmp_path):
    old = old_workbook(tmp_path, mix_name={1: "Base"}, log_mix=dict.fromkeys(range(6, 12), "Base"))
    assert [lot.lot for lot in read_records(old).lots] == ["L1 (Wearing A)", "L1 (Base)"]
