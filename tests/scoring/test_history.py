"""Several sheets or files as one history, and who is drifting in it. All data is synthetic."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mixsheet
from mixsheet.templates.qc import example
from mixsheet.templates.qc.records import read_records
from support.logs import production, read_scored
from support.qc import write_qc
from support.workbooks import assert_caches_match, cached_values

LOAD, MS2 = "Stability (kN)", {"spec": "ms2-heavy", "course": "wearing"}


def dated(sets=30, seed=0, **labels):
    days = pd.date_range("2025-01-13", periods=sets, freq="7D").repeat(3)
    return production(sets, seed).assign(Date=days, Set=np.arange(3 * sets) // 3 % 5 + 1, **labels)


def months(log):
    return log.groupby(log["Date"].dt.strftime("%b %Y"), sort=False)


def test_each_sheet_is_scored_in_place_with_one_summary_and_again(libreoffice, tmp_path):
    log = dated(12)
    with pd.ExcelWriter(tmp_path / "year.xlsx", engine="xlsxwriter") as book:
        for name, rows in months(log):
            rows.drop(columns="Gsb").to_excel(book, sheet_name=name, index=False)
    options = MS2 | {"constants": {"Gsb": 2.65}}
    frame = mixsheet.score(tmp_path / "year.xlsx", tmp_path / "once.xlsx", **options)
    mixsheet.score(tmp_path / "once.xlsx", tmp_path / "twice.xlsx", **options)
    expected = mixsheet.score(log.drop(columns="Gsb"), **options)["Spec result"].tolist()
    sheets = pd.read_excel(tmp_path / "twice.xlsx", None, engine="calamine")
    assert list(sheets) == ["Jan 2025", "Feb 2025", "Mar 2025", "Summary"]
    assert (
        pd.concat(list(sheets.values())[:3])["Spec result"].tolist()
        == frame["Spec result"].tolist()
        == expected
    )
    assert_caches_match(libreoffice, tmp_path / "twice.xlsx", tmp_path)


def test_small_files_get_one_model_in_their_own_units(tmp_path):
    log = dated()
    for number, (_, rows) in enumerate(months(log)):
        own = (
            rows.assign(**{"Stability (kgf)": rows[LOAD] * 101.9716}).drop(columns=LOAD)
            if number % 2
            else rows
        )
        own.to_csv(tmp_path / f"{number}.csv", index=False)
    (out := tmp_path / "out").mkdir()
    frame = mixsheet.score(tmp_path, out / "all.xlsx", save_model=out, **MS2)
    assert np.abs(frame["Predicted stability (kN)"] - log[LOAD]).max() < 0.8
    second = read_scored(out / "1.scored.xlsx")
    assert second["Predicted stability (kgf)"].tolist() == pytest.approx(
        second["Stability (kgf)"].tolist(), abs=80
    )
    assert len(list(out.glob("*.json"))) == 2


def test_the_combined_workbook_is_a_log_with_dates_and_the_same_verdicts(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    for name, rows in months(dated(12)):
        rows.to_csv(logs / f"{name}.csv", index=False)
    first = mixsheet.score(logs, tmp_path / "all.xlsx", **MS2)
    assert read_scored(tmp_path / "all.xlsx")["Date"].dtype.kind == "M"
    again = mixsheet.score(tmp_path / "all.xlsx", tmp_path / "again.xlsx", **MS2)
    assert again["Spec result"].tolist() == first["Spec result"].tolist()
    assert {sheet for sheet, _ in cached_values(tmp_path / "again.xlsx")} == {"All rows", "Summary"}


def test_a_csv_comes_back_in_its_own_separator_and_decimal_mark(tmp_path):
    (tmp_path / "log.csv").write_text("Pb;Gmb;Gmm\n4,5;2,375;2,5\n")
    mixsheet.score(tmp_path / "log.csv", tmp_path / "out.csv", model="none")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1].startswith("4,5;2,375;2,5;5")


def lab(falling):
    rng, logs = np.random.default_rng(4), []
    for name in ("North", "South", "East"):
        log = dated(40, Contractor=name, Mix="AC 14")[["Date", "Set", "Contractor", "Mix"]]
        loads = 12 + rng.normal(0, 0.5, len(log)) - 1.5 * (log["Date"] >= "2025-07-07") * (name in falling)
        logs.append(
            log.assign(
                **{"Pb": 5.0, LOAD: loads.round(2), "Flow (mm)": rng.normal(3, 0.2, len(log)).round(1)}
            )
        )
    return mixsheet.score(pd.concat(logs, ignore_index=True), spec="ms2-heavy", model="none")


def test_one_contractors_fall_is_theirs():
    frame = lab(["South"])
    [trend] = frame.attrs["trends"]
    assert (trend["contractor"], trend["plant"], trend["quantity"], trend["since"]) == (
        "South",
        None,
        "stability",
        "2025-07-07",
    )
    assert trend["change"] == pytest.approx(-1.5, abs=0.25)
    assert "above the minimum of 8.01 kN" in frame.attrs["summary"]
    assert "points to the lab" not in frame.attrs["summary"]


@pytest.mark.parametrize(
    ("falling", "is_the_lab"), [(["North", "South"], False), (["North", "South", "East"], True)]
)
def test_only_a_shift_that_all_share_points_to_the_lab(falling, is_the_lab):
    assert ("points to the lab" in lab(falling).attrs["summary"]) == is_the_lab


def test_a_steady_lab_has_no_trend():
    assert lab([]).attrs["trends"] == []


def test_an_open_question_gives_status_2_with_the_output_written(tmp_path):
    log = dated(4)
    log.loc[:2, LOAD] = [7.1, 27.2, 7.3]
    log.assign(Gmb=2.4, Gmm=2.5, Pb=4.5, Gsb=2.672, **{"Flow (mm)": 3}).to_csv(
        tmp_path / "log.csv", index=False
    )

    def run(*more):
        command = [
            sys.executable,
            "-m",
            "mixsheet",
            "score",
            "log.csv",
            "--spec",
            "ms2-heavy",
            "--json",
            "--force",
            *more,
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, json.loads(done.stdout)

    status, facts = run()
    assert (status, facts["rows"], facts["sets"]["not checked"]) == (2, 12, 1)
    assert (tmp_path / "log.scored.xlsx").exists()
    status, facts = run(facts["questions"][0]["option"], facts["questions"][0]["answers"][1])
    assert (status, facts["rows"], facts["questions"], facts["sets"]["fail"]) == (0, 11, [], 1)


def test_a_returned_qc_workbook_is_held_to_its_own_limits(tmp_path):
    returned = Path(__file__).parents[1] / "fixtures/version1/qc-returned.xlsx"
    frame = mixsheet.score(returned, tmp_path / "out.xlsx", model="none")
    assert len(frame["Spec result"]) == 12
    assert "Lots in qc-returned.xlsx" in frame.attrs["summary"]
    assert read_scored(tmp_path / "out.xlsx")["Spec result"].tolist() == frame["Spec result"].tolist()


def test_no_specimen_passes_where_the_qc_workbook_objects_to_its_sample(tmp_path):
    write_qc(tmp_path / "qc.xlsx", example.fortnight())
    frame = mixsheet.score(tmp_path / "qc.xlsx", model="none")
    ours = frame["Spec result"]
    assert frame.attrs["trends"] == []  # The binder rose only because the job mix was revised.
    theirs = [specimen.verdict for specimen in read_records(tmp_path / "qc.xlsx").specimens]
    assert [own[:4] for own in ours] == [other[:4] for other in theirs]
    assert {text[:4] for text in ours} >= {"pass", "fail"}


def falling():
    """Stability falls by 2 kN on 2025-07-07, for the last 15 of 40 sets."""
    loads = np.repeat([11.0] * 25 + [9.0] * 15, 3) + np.random.default_rng(1).normal(0, 0.3, 120)
    return dated(40)[["Date", "Set", "Flow (mm)"]].assign(**{LOAD: loads.round(2), "Mix": "AC 14"})


@pytest.mark.parametrize(
    ("rows", "column", "value"),
    [([118], LOAD, 29.1), ([0, 1, 2], "Date", pd.Timestamp("2052-01-13")), (range(75, 120), "Mix", "AC-14")],
    ids=["load", "year", "mix"],
)
def test_a_slip_does_not_change_a_trend(rows, column, value):
    log = falling()
    log.loc[rows, column] = value
    [trend] = mixsheet.score(log, model="none").attrs["trends"]
    assert (trend["since"], trend["until"]) == ("2025-07-07", None)
    assert trend["change"] == pytest.approx(-2, abs=0.15)


def test_dates_that_lost_their_format_in_a_csv_file(tmp_path):
    log = falling()
    log.assign(Date=(log["Date"] - pd.Timestamp("1899-12-30")).dt.days).to_csv(
        tmp_path / "log.csv", index=False
    )
    assert mixsheet.score(tmp_path / "log.csv", model="none").attrs["trends"][0]["since"] == "2025-07-07"


@pytest.mark.parametrize("is_swapped", [True, False])
def test_dates_of_which_excel_swapped_the_day_and_the_month(is_swapped):
    def as_opened(day):
        if day.day > 12:
            return f"{day:%d/%m/%Y}"
        return day.replace(month=day.day, day=day.month) if is_swapped else day

    log = falling()
    summary = mixsheet.score(log.assign(Date=log["Date"].map(as_opened)), model="none").attrs["summary"]
    assert ("day and the month swapped" in summary, "since 2025-07-07" in summary) == (
        is_swapped,
        not is_swapped,
    )


def test_the_errors_of_a_shared_model_are_in_the_unit_that_is_named(tmp_path):
    log = dated()
    log["Stability (kgf)"] = log.pop(LOAD) * 101.9716
    with pd.ExcelWriter(tmp_path / "year.xlsx", engine="xlsxwriter") as book:
        log[:45].to_excel(book, sheet_name="A", index=False)
        log[45:].to_excel(book, sheet_name="B", index=False)
    mixsheet.score(tmp_path / "year.xlsx", tmp_path / "out.xlsx")
    rows = pd.read_excel(tmp_path / "out.xlsx", "Summary", header=None, engine="calamine").values.tolist()
    row = next(row for row in rows if row[:2] == ["stability (kgf)", "lab's mean"])
    assert row[5] == pytest.approx(log["Stability (kgf)"].std(), rel=0.1)


def test_the_specimens_of_a_set_are_held_out_together():
    log = dated().assign(Position=[1, 2, 3] * 30)
    recipes = len(log.groupby(["Pb", "Gmm"]))
    assert f"are from {recipes} different mixes" in mixsheet.score(log).attrs["summary"]


def test_a_row_is_not_left_out_of_every_log_by_accident(tmp_path):
    for seed in (0, 1):
        dated(2, seed).to_csv(tmp_path / f"{seed}.csv", index=False)
    with pytest.raises(mixsheet.InputError, match="name of the sheet or the file"):
        mixsheet.score(tmp_path, rows={"3": "skip"})
    assert len(mixsheet.score(tmp_path, rows={"1.csv:3": "skip"})) == 11
    assert len(mixsheet.score(tmp_path, rows={"every-log:3": "skip"})) == 10


def test_the_summary_is_in_the_units_of_the_register():
    log = falling().assign(**{LOAD: np.repeat([1100] * 25 + [900] * 15, 3), "Flow (mm)": 12})
    log = log.rename(columns={LOAD: "Stability (kgf)", "Flow (mm)": "Flow (0.25 mm)"})
    frame = mixsheet.score(log, model="none")
    assert "stability is down 200 kgf since 2025-07-07 (from 1100 to 900)" in frame.attrs["summary"]
    assert "Stability (kgf)  Flow (0.25 mm)\n  AC 14  2025-01  3     1100.00  " in frame.attrs["summary"]
    assert frame.attrs["trends"][0]["change"] == pytest.approx(-200 * 9.80665e-3, abs=1e-4)
