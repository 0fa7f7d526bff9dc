import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from openpyxl.styles import Font

import mixsheet
from mixsheet.errors import InputError
from mixsheet.jobs.check import check
from mixsheet.logs.log import recognise
from mixsheet.marshall.gradation import bands
from mixsheet.tables.choices import Choices
from mixsheet.tables.read import read_table
from mixsheet.templates.design.history import read_history
from mixsheet.templates.designing.readings import Readings
from mixsheet.templates.designing.stockpiles import read_stockpiles
from support.workbooks import cached_values

# Course notes, "Computation of Volumetric Properties in the Marshall Mix Design Example".
WORKED = {
    "Pb": [5.5, 6.0, 6.5, 7.0, 7.5],
    "Gmb": [2.348, 2.364, 2.360, 2.353, 2.341],
    "Gmm": [None, None, 2.463, None, None],
    "Stability (lbf)": [800, 1300, 1710, 1850, 1575],
    "Flow (0.01 in)": [8, 11, 13, 17, 22],
}
CONSTANTS = {"Gb": 1.05, "Gsb": 2.683}
STOCKPILES = "Sieve (mm),Sand,Stone\n12.5,100,95\n4.75,98,20\n0.3,30,2\n0.075,9,\n"


def readings(changes, drop=(), **choices):
    frame = pd.DataFrame(WORKED | changes).drop(columns=list(drop))
    given = Choices(**{"constants": CONSTANTS} | choices)
    return Readings(recognise(read_table(frame, given), given)).values


def test_the_command_gives_the_published_design(shared, tmp_path):
    raw, book = shared / "data/marshall/design18_raw.csv", tmp_path / "design.xlsx"
    options = ["--stability", "corrected", "--rule", "mean-of-three", "--fit", "cubic", "--json", "-o", book]
    run = subprocess.run(
        [sys.executable, "-m", "mixsheet", "design", raw, *options], capture_output=True, check=True
    )
    result = json.loads(run.stdout)
    found = [result["properties"][key] for key in ("Gmb", "stability", "flow", "Va", "VMA", "VFA")]
    assert result["optimum_binder"] == 4.84
    assert list(map(round, found, (3, 0, 2, 2, 2, 1))) == [2.465, 1745, 3.47, 3.83, 13.88, 72.3]
    assert result["units"]["stability"] == "kgf"
    assert "4.84 % of mix" in cached_values(book).values()


def test_raw_loads_are_corrected_and_never_guessed(shared):
    raw = shared / "data/marshall/design18_raw.csv"
    with pytest.raises(InputError, match="--stability raw"):
        mixsheet.design(raw)
    result = mixsheet.design(raw, stability="raw", rule="mean-of-three", fit="cubic")
    assert round(result.properties["stability"]) == 1675
    assert result.workbook is None


def test_a_blend_is_proposed_and_the_workbook_agrees(tmp_path):
    (tmp_path / "piles.csv").write_text(
        "Sieve,Sand,Stone,Min,Max\n4.75,100,20,50,70\n0.3,30,0,10,20\n0.075,10,0,,\n"
    )
    result = mixsheet.design(
        pd.DataFrame(WORKED),
        tmp_path / "out.xlsx",
        constants=CONSTANTS,
        spec="ms2-medium",
        rule="passing-range",
        gradations=tmp_path / "piles.csv",
    )
    assert result.optimum_binder == 6.30
    assert result.blend["shares"] == {"Sand": 50, "Stone": 50}
    assert result.blend["passing"]["4.75"] == 60
    assert result.blend["verdict"].startswith("pass")
    assert result.verdict.startswith("not checked: blows per face; gradation")
    assert "only proposed" in result.verdict
    assert "To give what is missing, add --set blows=VALUE." in result.notes
    assert not check(tmp_path / "out.xlsx").findings


def test_the_sieves_that_no_blend_meets_are_named(tmp_path):
    (tmp_path / "piles.csv").write_text(STOCKPILES.replace("0.075,9", "0.075,3"))
    assert read_stockpiles(tmp_path / "piles.csv", bands()["bina-marga-ac-wc"]).proposal.unmet == (0.075,)
    with pytest.raises(InputError, match="--band"):
        read_stockpiles(tmp_path / "piles.csv", None)


def test_stockpiles_are_found_on_any_sheet_but_only_on_one(tmp_path):
    def names(*sheets):
        with pd.ExcelWriter(path := tmp_path / "piles.xlsx") as writer:
            pd.DataFrame(WORKED).to_excel(writer, sheet_name="Specimens", index=False)
            for sheet in sheets:
                pd.read_csv(io.StringIO(STOCKPILES)).to_excel(writer, sheet_name=sheet, index=False)
        return read_stockpiles(path, bands()["bina-marga-ac-wc"]).names

    assert names("Trial 1") == ["Sand", "Stone"]
    with pytest.raises(InputError, match="several sheets: Trial 1, Trial 2"):
        names("Trial 1", "Trial 2")


def test_a_slip_that_the_workbook_finds_names_its_row_and_writes_nothing(tmp_path):
    frame = pd.DataFrame(WORKED | {"Gmb": [2.348, 23.64, 2.360, 2.353, 2.341]})
    with pytest.raises(InputError, match=r"row 3 \(Gmb 23.64 is not plausible"):
        mixsheet.design(frame, tmp_path / "out.xlsx", constants=CONSTANTS)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"Stability (lbf)": [800, "13OO", 1710, 1850, 1575]}, "cell D3"),
        ({"Pb": [5.5, None, 6.5, 7.0, 7.5]}, "row 3 has no binder"),
        ({"Gmm": [2.463] * 5}, "Gmm falls as binder rises"),
        ({"Pb": [5.5, 6, 6.5, 6.5, 7], "Gmm": [None, None, 2.463, 2.643, None]}, "from 2.463 to 2.643"),
        ({"Gmm": [None] * 5}, "too little to calculate air voids"),
        ({"Gse": [2.7, 2.7, 2.7, 2.8, 2.8]}, "Gse runs from 2.7 to 2.8"),
        ({"Mix": list("AABBB")}, "more than one mix"),
        ({"Condition": ["dry"] * 3 + ["Soaked 24 h"] * 2}, "soaked specimens in rows 5–6"),
        ({"Condition": ["dry"] * 4 + ["Soaked 24 h"]}, "row 6"),
        ({"Condition": ["kering"] * 4 + ["rendam"]}, "row 6"),
        ({"Diameter (mm)": [101.6] * 4 + [152.4]}, "row 6: the size is not that of the other"),
    ],
)
def test_what_is_not_one_sound_series_is_refused(changes, words):
    with pytest.raises(InputError, match=words):
        readings(changes)


def replicated(size, heading, labels, in_blocks=False):
    means = pd.DataFrame(WORKED | {"Gmm": [2.499, 2.481, 2.463, 2.445, 2.428]})
    frame = means.loc[np.repeat(range(5), size)].reset_index(drop=True)
    frame["Gmb"] += np.tile(np.arange(size), 5) / 1000
    frame["Stability (lbf)"] += np.tile(np.arange(size), 5)
    if in_blocks:
        frame = frame.iloc[np.argsort(np.tile(np.arange(size) // (size // 2), 5), kind="stable")]
    return frame.assign(**{heading: list(labels)})


def read(frame, choices):
    return Readings(recognise(read_table(frame, choices), choices)).values


@pytest.mark.parametrize(
    "frame",
    [
        *(replicated(6, heading, "A" * 15 + "B" * 15, True) for heading in ("Series", "Lot", "Plant", "Q")),
        replicated(6, "Q", "AAABBB" * 5),
        replicated(4, "Q", [1, 2] * 10),
        replicated(2, "Q", "AAAAABBBBB", True),
        replicated(2, "Q", ["granite", "basalt"] * 5),
    ],
)
def test_a_column_that_may_part_two_series_is_asked_about(frame):
    choices = Choices(constants=CONSTANTS)
    with pytest.raises(InputError, match="different series") as asked:
        read(frame, choices)
    pooled, first, _ = asked.value.questions[0].answers
    assert len(read(frame, choices.answered(pooled))["set_1_load"]) == len(frame) / 5
    assert len(read(frame, choices.answered(first))["set_1_load"]) == len(frame) / 10


@pytest.mark.parametrize(
    "frame",
    [
        replicated(3, "Technician", "AABABBBBBABAAAB"),
        replicated(4, "Technician", "AABBABBBAAAABABBABBA"),
        replicated(4, "Technician", "A" * 10 + "B" * 10),
        replicated(3, "Mould", ["M1", "M2", "M3"] * 5),
        replicated(3, "Series", "A" * 15),
        replicated(6, "Specimen", range(1, 31)),
        replicated(4, "Specimen", [f"{level}{letter}" for level in range(5) for letter in "abcd"]),
        replicated(2, "Specimen", [f"{letter}{n}" for letter in "ABCDE" for n in (1, 2)]),
    ],
)
def test_a_column_that_falls_anyhow_or_numbers_the_specimens_is_not(frame):
    assert len(read(frame, Choices(constants=CONSTANTS))["set_1_load"]) == len(frame) / 5


def weakened(frame, by=0.8):
    """The second half of each set is another, weaker series."""
    is_second = frame.groupby("Pb").cumcount() >= len(frame) / 10
    return frame.assign(**{"Stability (lbf)": frame["Stability (lbf)"] * np.where(is_second, by, 1)})


def in_sets(name, size=6):
    """`name` takes a specimen's series, 0 or 1, and its number in that series."""
    half = size // 2
    names = (name(at // half, level * half + at % half + 1) for level in range(5) for at in range(size))
    return replicated(size, "Specimen", names)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (in_sets(lambda series, n: f"{'AB'[series]}{n}"), "names"),
        (in_sets(lambda series, n: f"{n}{'GL'[series]}", 4), "names"),
        (in_sets(lambda series, n: f"T{series + 1}/{n}").sample(frac=1, random_state=1), "names"),
        (replicated(6, "Specimen", range(1, 31), in_blocks=True), "start again"),
        (replicated(2, "Remarks", [None] * 10, in_blocks=True), "start again"),
        (weakened(in_sets(lambda series, n: 100 * series + 100 + n)).sample(frac=1, random_state=1), "lower"),
        (weakened(replicated(6, "Remarks", [None] * 30), 0.9), "clearly lower stability"),
        (weakened(in_sets(lambda series, n: f"{'AB'[series]}{n}", 2)), "clearly lower stability"),
    ],
)
def test_two_series_that_no_column_names_are_asked_about(frame, words):
    choices = Choices(constants=CONSTANTS)
    with pytest.raises(InputError, match=f"{words}.*different series") as asked:
        read(frame, choices)
    (pooled, *alone), loads = asked.value.questions[0].answers, frame["Stability (lbf)"][frame["Pb"] == 5.5]
    assert sorted(read(frame, choices.answered(pooled))["set_1_load"]) == sorted(loads)
    first, second = (read(frame, choices.answered(answer))["set_1_load"] for answer in alone)
    halves = np.sort(loads).reshape(2, -1).tolist()
    assert sorted(map(sorted, (first, second))) == halves


def test_series_with_binder_contents_of_their_own_are_asked_about():
    pb = np.arange(4, 7, 0.5)
    frame = pd.DataFrame({"Pb": pb, "Gmb": 2.3 + pb / 100, "Gse": 2.7, "Q": list("ABABAB")})
    with pytest.raises(InputError, match="different series"):
        read(frame, Choices(constants=CONSTANTS))


def test_a_column_that_may_be_the_ssd_mass_is_asked_about():
    masses = {"Mass in air (g)": [1200] * 5, "W2": [1205] * 5, "Mass in water (g)": [693] * 5}
    with pytest.raises(InputError, match="--column mass_ssd=F"):
        readings(masses, drop=["Gmb"], stability="raw")
    values = readings(masses, drop=["Gmb"], stability="raw", columns={"mass_ssd": "none"})
    assert values["set_1_mass_ssd"] == [1200]


def test_series_that_are_named_in_their_first_rows_only_are_asked_about():
    frame = replicated(6, "Q", ["A", *[None] * 14, "B", *[None] * 14], in_blocks=True)
    with pytest.raises(InputError, match="different series"):
        read(frame, Choices(constants=CONSTANTS, rows={"2": "use", "17": "use"}))


def test_a_set_with_one_more_specimen_raises_no_question():
    frame = replicated(4, "Q", "A" * 20).drop(index=[3, 7, 15, 19])
    assert len(read(frame, Choices(constants=CONSTANTS))["set_3_load"]) == 4


def test_a_discarded_row_stays_out_of_the_history(tmp_path):
    def notes(remark):
        replicated(3, "Remarks", [None, remark, *[None] * 13]).to_csv(tmp_path / "log.csv", index=False)
        return read_history([tmp_path / "log.csv"], [Choices()])[1]

    assert "Left out: 1 row" in " ".join(notes("discarded"))
    assert notes("discarded") != notes(None)


def test_a_production_log_is_too_large():
    frame = pd.DataFrame({"Pb": [5.0] * 7, "Gmb": [2.4 + at / 1000 for at in range(7)], "Gmm": 2.5})
    with pytest.raises(InputError, match="8 of 6"):
        mixsheet.design(frame)


def test_six_inch_raw_loads_take_their_table_or_their_own_ratios():
    tall = {"Height (mm)": [93.7] * 5}
    result = mixsheet.design(pd.DataFrame(WORKED | tall), constants=CONSTANTS, stability="raw")
    assert result.sets[0]["stability"] == pytest.approx(800 * 1.03)
    values = readings(tall | {"Correction ratio": [1.04] * 5}, stability="raw")
    assert (values["specimen"], values["set_1_own_ratio"]) == ("6 inch", [1.04])


@pytest.mark.parametrize("kind", ["struck through", "hidden", "repeats another row", "has a remark"])
def test_a_row_in_doubt_is_asked_about_and_can_be_left_out(tmp_path, kind):
    sound = pd.DataFrame(WORKED).loc[np.repeat(range(5), 2)].assign(Remarks=None).reset_index(drop=True)
    sound["Gmb"] += [0.001, -0.001] * 5
    extra = sound.iloc[[3]] if kind.startswith("repeats") else sound.iloc[[3]].assign(Gmb=2.33)
    extra = extra.assign(Remarks="discarded" if kind == "has a remark" else None)
    path = tmp_path / "raw.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        pd.concat([sound[:4], extra, sound[4:]]).to_excel(writer, index=False)
        writer.book.active.row_dimensions[6].hidden = kind == "hidden"
        writer.book.active["B6"].font = Font(strike=kind == "struck through")
    with pytest.raises(InputError, match=f"row 6 (is )?{kind}") as asked:
        mixsheet.design(path, constants=CONSTANTS)
    choices = Choices(constants=CONSTANTS).answered(asked.value.questions[0].answers[1])
    values = Readings(recognise(read_table(path, choices), choices)).values
    assert values["set_2_known_Gmb"] == pytest.approx([2.365, 2.363])


def test_swapped_masses_are_refused(shared):
    with pytest.raises(InputError, match=r"row 2 \(mass in air is above"):
        mixsheet.design(shared / "cases/logs/design_air_ssd_swapped.csv", stability="raw")


@pytest.mark.parametrize("voids", [{}, {"design_voids": 4}])
def test_design_voids_on_a_limit_do_not_fail_by_rounding(shared, voids):
    constants = {"Gb": 1.02, "Gsb": 2.674, "blows": 112, "stability_loss": 18} | voids
    result = mixsheet.design(shared / "cases/logs/nha_base6.csv", spec="nha-base-6in", constants=constants)
    assert result.verdict.startswith("pass")
    assert result.properties["retained_stability"] == 82
    assert result.properties["Va"] == pytest.approx(voids.get("design_voids", 6), abs=0.03)


def test_a_table_s_totals_row_is_no_specimen(shared):
    assert mixsheet.design(shared / "cases/logs/table_totals.xlsx").optimum_binder == 5.09


def test_a_ring_factor_without_a_dial_asks_for_the_column():
    frame = pd.DataFrame(WORKED | {"X": [200] * 5}).drop(columns="Stability (lbf)")
    with pytest.raises(InputError, match="--column dial_reading=E"):
        mixsheet.design(frame, constants=CONSTANTS | {"ring_factor": 4.5}, units={"ring_factor": "kgf/div"})


def test_dial_readings_without_sizes_are_asked_about(shared):
    raw = shared / "cases/logs/bare_dial_heading.csv"
    ring = {"constants": {"ring_factor": 2}, "units": {"ring_factor": "kgf/div"}}
    with pytest.raises(InputError, match=r"column E.*dial readings.*--stability corrected"):
        mixsheet.design(raw, **ring)
    result = mixsheet.design(raw, stability="corrected", **ring)
    assert (result.sets[0]["stability"], result.units["stability"]) == (pytest.approx(1146), "kgf")


@pytest.mark.parametrize("turned", [False, True])
def test_stockpiles_named_by_size_are_blended_without_specimens(tmp_path, turned):
    rows = [
        ["Sieve (mm)", "20 mm stone", "10mm", "6 mm single size", "RAP", "Min", "Max"],
        [19, 90, 100, 100, 100, 90, 100],
        [9.5, 4, 85, 100, 80, 60, 80],
        [4.75, 0, 10, 90, 55, 35, 55],
        [0.3, 0, 1, 25, 15, 8, 16],
        ["Binder (%)", "", "", "", 4.8, "", ""],
        ["Share", "", "", "", 12.5, "", ""],
    ]
    lines = zip(*rows, strict=True) if turned else rows
    (tmp_path / "piles.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    result = mixsheet.design(gradations=tmp_path / "piles.csv")
    assert list(result.blend["shares"]) == rows[0][1:5]
    assert result.blend["shares"]["RAP"] == 12.5
    assert (result.blend["verdict"], result.optimum_binder) == ("pass: inside the band", None)


def test_dial_readings_binder_by_aggregate_and_other_units_reach_their_cells():
    changes = {"Dial reading": [200] * 5, "Height (cm)": [6.4] * 5, "Binder (% of aggregate)": WORKED["Pb"]}
    ring = {"constants": CONSTANTS | {"ring_factor": 4.5}, "units": {"ring_factor": "kgf/div"}}
    values = readings(changes, drop=["Pb", "Stability (lbf)"], **ring)
    chosen = [values[key] for key in ("basis", "loads", "force_unit", "ring_factor", "set_1_binder")]
    assert chosen == ["% of aggregate", "dial readings", "kgf", 4.5, 5.5]
    assert (values["set_1_load"], values["set_1_height"]) == ([200], [64])
