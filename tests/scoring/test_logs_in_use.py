"""Logs as they are in use: half-filled forms, slips, and typing after they were scored."""

import openpyxl
import pandas as pd
import pytest
from openpyxl.formula.translate import Translator

import mixsheet
from mixsheet import InputError
from support.logs import production, read_scored, specimens, write_rows
from support.workbooks import assert_caches_match

LOAD = "Stability (kN)"
# Va 4.0 and VFA 71.9: inside every MS-2 limit for heavy traffic.
GOOD = {"Pb": 4.5, "Gmb": 2.4, "Gmm": 2.5, "Gsb": 2.672, LOAD: 10.0, "Flow (mm)": 3.0}
PASS = "pass; not checked: VMA, blows"
MS2 = {"spec": "ms2-heavy", "model": "none"}


def verdicts(log, **options):
    return mixsheet.score(log, **MS2 | options)["Spec result"].tolist()


def as_workbook(path, log, decorate=None):
    return write_rows(path, [list(log), *log.to_numpy().tolist()], decorate)


def text_file(path, *lines):
    path.write_text("\n".join(lines))
    return path


def fill_down(path, target, **typed):
    """Copy the last row under itself, and type over some of its cells."""
    book = openpyxl.load_workbook(path)
    sheet = book.worksheets[0]
    for cell in sheet[sheet.max_row]:
        below = cell.offset(1, 0)
        is_formula = cell.data_type == "f"
        copy = (
            Translator(cell.value, cell.coordinate).translate_formula(below.coordinate)
            if is_formula
            else cell.value
        )
        below.value = typed.get(cell.column_letter, copy)
    book.save(target)
    return target


def test_an_error_value_in_a_set_never_turns_its_failure_into_a_pass(tmp_path, libreoffice):
    log = specimens({LOAD: 5}, {LOAD: 6}, {}, **GOOD, Set="A")
    path = as_workbook(
        tmp_path / "log.xlsx", log, lambda _, sheet: sheet.write_formula("E4", "=1/0", None, "#DIV/0!")
    )
    assert verdicts(path, output=tmp_path / "out.xlsx")[0] == "fail: mean stability 5.5 < 8.006 kN"
    libreoffice.recalculate(tmp_path / "out.xlsx", tmp_path / "again.xlsx")
    assert read_scored(tmp_path / "again.xlsx")["Spec result"][0] == "fail: mean stability 5.5 < 8.006 kN"

    verdicts(as_workbook(tmp_path / "plain.xlsx", log), output=tmp_path / "live.xlsx")
    libreoffice.recalculate(tmp_path / "live.xlsx", tmp_path / "typed.xlsx", {"Log!E4": "=1/0"})
    assert read_scored(tmp_path / "typed.xlsx")["Spec result"][0] == "not checked: no stability"


def test_a_row_filled_down_does_not_pass_on_the_set_above(tmp_path, libreoffice):
    log = specimens(*({"Set": name, LOAD: 12} for name in "AABB"), **GOOD)
    verdicts(as_workbook(tmp_path / "log.xlsx", log), output=tmp_path / "out.xlsx")
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)
    libreoffice.recalculate(
        fill_down(tmp_path / "out.xlsx", tmp_path / "more.xlsx", E=5, G="C"), tmp_path / "saved.xlsx"
    )
    changed = "not checked: this set's rows have changed; score the log again"
    assert read_scored(tmp_path / "saved.xlsx")["Spec result"].tolist() == [PASS, PASS, *[changed] * 3]
    counts = pd.read_excel(tmp_path / "saved.xlsx", "Summary", header=None, index_col=0, engine="calamine")
    assert counts.loc["not checked"].dropna().tolist() == [3]
    again = verdicts(tmp_path / "saved.xlsx", output=tmp_path / "again.xlsx")
    assert again == [*[PASS] * 4, "fail: mean stability 5 < 8.006 kN"]


def test_a_retyped_mix_does_not_keep_the_limits_of_the_old_one(tmp_path, libreoffice):
    mixes = text_file(tmp_path / "mixes.csv", "Mix,Va max", "AC 14,5", "AC 20,3")
    log = as_workbook(tmp_path / "log.xlsx", specimens({"Mix": "ac14 "}, {"Mix": "AC 14"}, **GOOD))
    verdicts(log, spec=None, mixes=mixes, output=tmp_path / "out.xlsx")
    libreoffice.recalculate(tmp_path / "out.xlsx", tmp_path / "typed.xlsx", {"Log!G3": "AC 20"})
    assert read_scored(tmp_path / "typed.xlsx")["Spec result"].tolist() == [
        "pass",
        "not checked: see Data check",
    ]


def test_either_decimal_mark_may_be_typed_over_a_number_stored_as_text(tmp_path, libreoffice):
    log = specimens({LOAD: "12"}, {LOAD: "9,5"}, **GOOD)
    verdicts(as_workbook(tmp_path / "log.xlsx", log), output=tmp_path / "out.xlsx")
    libreoffice.recalculate(
        tmp_path / "out.xlsx", tmp_path / "typed.xlsx", {"Log!E2": "6,5", "Log!E3": "6.5"}
    )
    assert read_scored(tmp_path / "typed.xlsx")[f"{LOAD} as read"].tolist() == [6.5, 6.5]


def test_the_trials_of_a_design_series_are_not_one_set():
    log = specimens(*[{"Pb": 4.0, LOAD: 6}] * 2, *[{LOAD: 14}] * 2, **GOOD | {"Gsb": 2.68}, Group="Control")
    assert verdicts(log) == [*["fail: mean stability 6 < 8.006 kN"] * 2, PASS, PASS]


def test_a_load_that_lost_its_decimal_point_does_not_carry_its_set():
    log = specimens({LOAD: 6.1}, {LOAD: 62}, {LOAD: 6.3}, **GOOD, Set="A")
    assert all(text.startswith("not checked") for text in verdicts(log))
    assert verdicts(specimens({LOAD: 41}, {LOAD: 45}, **GOOD)) == [PASS, PASS]


def test_six_inch_specimens_get_neither_the_ratio_nor_the_limits_of_four_inch_ones():
    log = specimens({"Diameter (mm)": 152.4}, {"Diameter (mm)": 101.6}, **GOOD, **{"Height (mm)": 66.7})
    scored = mixsheet.score(log, stability="raw", **MS2)
    assert scored["stability derived (kN)"].tolist() == pytest.approx([float("nan"), 9.3], nan_ok=True)
    assert verdicts(log, stability="corrected") == [
        "not checked: the limits are not for 6-inch specimens",
        PASS,
    ]


@pytest.mark.parametrize(
    "form",
    [
        {"Height (mm)": None, "Volume": 540},
        {"Mass in air": 1240, "Mass SSD": None, "Mass in water": 700},
        {"H1 (mm)": 66.6, "H2 (mm)": 66.7, "H3 (mm)": 66.8, "H4 (mm)": None, "Average height (mm)": None},
    ],
)
def test_a_column_that_the_lab_never_fills_hides_nothing(form):
    log = pd.DataFrame([{"Pb": 5, "Measured stability (kN)": 10} | form] * 2)
    assert mixsheet.score(log, model="none")["stability derived (kN)"].tolist() == pytest.approx([9.3, 9.3])


def test_a_dash_for_a_value_that_is_not_needed_blocks_nothing():
    log = specimens({"Va": "-", "Mass SSD": "-"}, {"Va": 4.0, "Mass SSD": 1200}, {"Pb": "-"}, **GOOD)
    assert verdicts(log, constants={"set_size": 1}) == [PASS, PASS, "not checked: see Data check"]


def test_dial_readings_ask_for_the_ring_factor():
    log = pd.DataFrame({"Pb": [5], "Dial reading": [200], "Height (mm)": [63.5]})
    assert "--set ring_factor" in mixsheet.score(log, model="none").attrs["summary"]
    scored = mixsheet.score(log, model="none", constants={"ring_factor": "5.9 kgf/div"})
    assert scored["stability derived (kgf)"][0] == pytest.approx(1180)


def test_a_row_that_awaits_its_test_is_no_mean_row():
    log = specimens(
        {"Pb": 4.9, "Gmb": 2.382, "Gmm": 2.485},
        {"Pb": 5.1, "Gmb": 2.386, "Gmm": 2.489},
        {"Pb": 5.0, "Gmb": 2.384, "Gmm": 2.487, LOAD: None},
        **GOOD,
    )
    assert verdicts(log)[2] == "not checked: no stability"


@pytest.mark.parametrize("heading", ["Load (t)", "Stability (kips)", "Stability (div)"])
def test_tonnes_kips_and_divisions_are_not_taken_for_kilonewtons(heading):
    log = specimens(GOOD).rename(columns={LOAD: heading})
    assert verdicts(log) == ["not checked: no stability"]
    if "div" not in heading:
        with pytest.raises(InputError, match="does not know this unit"):
            verdicts(log, columns={"stability": heading})


def test_flow_in_hundredths_of_a_centimetre():
    log = specimens(GOOD).drop(columns="Flow (mm)").assign(**{"Flow (1/100 cm)": 40})
    assert verdicts(log) == ["fail: flow 40 > 35 × 0.1 mm"]


@pytest.mark.parametrize("heading", ["Ketahanan", "Steifigkeit", "Mittel", "Urteil"])
def test_a_result_under_an_unknown_heading_is_no_input(heading):
    log = production()
    load = log[LOAD]
    log[heading] = {
        "Ketahanan": (load * 101.97).round(),
        "Steifigkeit": (load / log["Flow (mm)"]).round(2),
        "Mittel": load.groupby(log.index // 3).transform("mean").round(2),
        "Urteil": load.gt(12).map({True: "gut", False: "schlecht"}),
    }[heading]
    if heading == "Urteil":
        log.loc[84:, [LOAD, "Flow (mm)", heading]] = None
    assert "the inputs are Pb, Gmb, Gmm." in mixsheet.score(log).attrs["summary"]


def test_the_summary_repeats_the_caveat_of_a_status():
    summary = mixsheet.score(specimens({}, {}), course="wearing").attrs["summary"]
    assert "Not validated for this lab (2 of the rows in range)." in summary


def test_one_column_with_decimal_commas(tmp_path):
    log = text_file(tmp_path / "log.csv", "Pb", "4,5", "5", "4,8")
    assert mixsheet.score(log, model="none")["Pb"].tolist() == [4.5, 5, 4.8]


def test_rescoring_a_csv_keeps_own_columns_that_are_headed_like_ours(tmp_path):
    own = {"Job mix no": "J1", "Predicted stability": 12}
    mixsheet.score(specimens({}, **own), tmp_path / "once.csv", course="wearing")
    mixsheet.score(tmp_path / "once.csv", tmp_path / "twice.csv", course="wearing")
    assert (tmp_path / "twice.csv").read_bytes() == (tmp_path / "once.csv").read_bytes()


def test_job_mixes_that_give_no_usable_limit_pass_nothing(tmp_path):
    mixes = text_file(tmp_path / "mixes.csv", "Mix,Va max,TSR min,Pb min", "A,5,,", "B,,80,", "Unused,,,4")
    log = specimens({"Mix": "A"}, {"Mix": "B"}, {"Mix": "C"}, **GOOD)
    unchecked = "not checked: no job mix gives limits for this row"
    assert verdicts(log, spec=None, mixes=mixes) == ["pass", unchecked, unchecked]
    assert verdicts(log[2:], spec=None, mixes=mixes) == [unchecked]


def test_job_mix_gravities_are_read_under_their_usual_headings_or_refused(tmp_path):
    log = specimens(GOOD, Mix="A").drop(columns=["Gmm", "Gsb"])
    mixes = text_file(tmp_path / "mixes.csv", "Mix,JMF Gsb,Design Gmm", "A,2.672,2.5", "B,2.66,-")
    assert verdicts(log, mixes=mixes) == [f"{PASS}; assumed Gmm, Gsb"]
    text_file(mixes, "Mix,Gsb,Gmm", "A,2.672,2.5", "B,2.66,2.5", "C,about 2.6,2.5")
    with pytest.raises(InputError, match="cell B4"):
        verdicts(log, mixes=mixes)


def test_a_specification_for_several_courses_is_refused(tmp_path):
    spec = text_file(tmp_path / "spec.csv", "Quantity,Min,Max,Course", "Va,3,5,wearing", "VMA,13,,base")
    with pytest.raises(InputError, match="--mixes"):
        verdicts(specimens(GOOD), spec=spec)


@pytest.mark.parametrize(
    ("heading", "kinds"), [("Height (mm)", (63.5, 95.2)), ("Course", ("Wearing", "Base"))]
)
def test_a_saved_model_speaks_only_for_its_own_course_and_size(tmp_path, heading, kinds):
    parts = [
        production(level=level).assign(**{heading: kind}) for level, kind in zip((12, 28), kinds, strict=True)
    ]
    mixsheet.score(pd.concat(parts), save_model=tmp_path, stability="corrected")
    later = pd.concat([part[:1] for part in parts])
    models = sorted(tmp_path.glob("stability*.json"))

    def predicted(model):
        return mixsheet.score(later, model=model, stability="corrected")["Predicted stability (kN)"]

    assert predicted(models).tolist() == pytest.approx(later[LOAD].tolist(), abs=0.6)
    assert [predicted(model).count() for model in models] == [1, 1]


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_a_scored_log_with_percent_formats_can_be_saved_in_another_format(suffix, libreoffice, tmp_path):
    log = specimens({"Air voids (%)": 0.04}, {"Air voids (%)": 0.04}, **GOOD | {"Pb": 0.045}, Set="A")

    def as_percentages(book, sheet):
        for heading in ("Pb", "Air voids (%)"):
            place = list(log).index(heading)
            sheet.write_column(1, place, log[heading], book.add_format({"num_format": "0.0%"}))

    scored, saved, again = (tmp_path / name for name in ("scored.xlsx", f"saved.{suffix}", "again.xlsx"))
    mixsheet.score(as_workbook(tmp_path / "log.xlsx", log, as_percentages), scored, **MS2)
    libreoffice.recalculate(scored, saved)
    frame = mixsheet.score(saved, again, **MS2)
    assert frame["Va derived (%)"].tolist() == pytest.approx([4, 4])
    assert frame["Spec result"].tolist() == [PASS, PASS]
    assert list(read_scored(again)) == list(read_scored(scored))
    binder = openpyxl.load_workbook(again).worksheets[0]["A2"]
    assert (binder.value, binder.number_format) == (0.045, "0.00%")


def test_a_percentage_that_lost_its_format_does_not_pull_its_set_within_the_limits(libreoffice, tmp_path):
    log = pd.DataFrame({"Set": "A", "Va": [0.057, 5.8, 5.9], "VFA": 70, LOAD: 10, "Flow (mm)": 3})
    scored = mixsheet.score(log, tmp_path / "out.xlsx", **MS2)
    assert scored["Data check"][0] == "check: Va 0.06 among percentages is not plausible"
    assert scored["Spec result"].str.startswith("not checked").all()
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)


def test_case_and_spacing_of_a_name_do_not_split_a_set():
    plants = ("North plant", "North\xa0plant", "NORTH  PLANT")
    log = specimens(*({"Plant": name} for name in plants), **GOOD, Set="A")
    assert mixsheet.score(log, **MS2)["Set number"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "label",
    ["PROMEDIOS", "Médias", "Rata - rata", "均值", "Coef. de variación", "Espec. mín.", "Projeto", "Job mix"],
)
def test_summary_and_design_rows_are_no_specimens(label, tmp_path):
    log = specimens(*({"Sample": name} for name in ("A1", "A2", "A3", label)), **GOOD)
    assert mixsheet.score(as_workbook(tmp_path / "log.xlsx", log), **MS2)["Sample"].tolist() == [
        "A1",
        "A2",
        "A3",
    ]


def test_a_set_named_design_keeps_its_specimens(tmp_path):
    log = specimens(*({"Set": name} for name in ["Design"] * 3 + ["Lot 1"] * 3), **GOOD)
    assert verdicts(as_workbook(tmp_path / "log.xlsx", log)) == [PASS] * 6
