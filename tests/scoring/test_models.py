"""Which model scores which rows."""

import numpy as np
import pandas as pd
import pytest

import mixsheet
from mixsheet import InputError
from support.logs import production, read_scored, specimens
from support.workbooks import assert_caches_match

STABILITY = "Predicted stability (kN)"


def test_the_course_is_never_assumed():
    with pytest.raises(InputError, match="--course wearing"):
        mixsheet.score(specimens({}))
    with pytest.raises(InputError, match="--set Gsb="):
        mixsheet.score(specimens({}).drop(columns="Gsb"), course="wearing")
    log = specimens(*({"Course": name} for name in ("Wearing course", "BASE", "Binder", "sub-base", "")))
    frame = mixsheet.score(log)
    assert frame[STABILITY][0] < 17 < frame[STABILITY][1]
    assert frame["Prediction status"][2:].tolist() == [
        'outside range: course "Binder" has no model',
        'outside range: course "sub-base" has no model',
        "missing: course",
    ]


def test_extrapolating_gives_a_number_and_keeps_the_warning():
    row = mixsheet.score(specimens({"Pb": 5.7}), course="wearing", extrapolate=True).iloc[0]
    assert (row[STABILITY] > 0, row["Prediction status"]) == (True, "outside range: Pb 5.7 > 5.5")


def test_the_labs_own_results_take_over_with_an_interval_that_covers():
    log = production(200)
    truth = log["Stability (kN)"].copy()
    log.loc[300:, "Stability (kN)"] = np.nan
    frame = mixsheet.score(log, course="wearing")[300:]
    assert 0.84 < truth[300:].between(frame[f"{STABILITY} low"], frame[f"{STABILITY} high"]).mean() < 0.96
    assert (frame[STABILITY] - truth[300:]).std() < 0.25


def test_noise_is_not_presented_as_a_prediction():
    log = production()
    log["Stability (kN)"] = np.tile([11.0, 12.0, 13.0], 30)
    frame = mixsheet.score(log.drop(columns="Gmb"))
    assert "Stability: no model is better than the lab's mean" in frame.attrs["summary"]
    assert frame[STABILITY].tolist() == pytest.approx([12.0] * 90)


@pytest.mark.parametrize(
    ("heading", "kinds"), [("Course", ("wearing", "base")), ("Diameter (mm)", (101.6, 152.4))]
)
def test_courses_and_sizes_are_never_pooled(heading, kinds, libreoffice, tmp_path):
    parts = [
        production(seed=n, level=level).assign(**{heading: kinds[n]}) for n, level in enumerate((12, 27))
    ]
    frame = mixsheet.score(
        pd.concat(parts, ignore_index=True), tmp_path / "out.xlsx", save_model=tmp_path / "models"
    )
    assert (frame[STABILITY] - frame["Stability (kN)"]).abs().max() < 0.8
    assert len(list((tmp_path / "models").glob("stability-*.json"))) == 2
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)


def test_a_result_far_from_its_held_out_prediction_is_flagged():
    log = production()
    log.loc[40, "Stability (kN)"] += 3
    flags = mixsheet.score(log)["Result check"]
    assert flags.index[flags.str.contains("stability is far")].tolist() == [40]


def test_drift_widens_the_interval():
    def width(drift):
        log = production(60).assign(Date=np.repeat(pd.date_range("2026-01-01", periods=60), 3))
        log.loc[144:, "Stability (kN)"] += drift
        frame = mixsheet.score(log)
        return (frame[f"{STABILITY} high"] - frame[STABILITY]).max(), frame.attrs["summary"]

    (steady, _), (drifted, summary) = width(0), width(2)
    assert steady < 0.5 < 2 < drifted
    assert "so it was widened" in " ".join(summary.split())


def test_a_saved_model_scores_another_log_in_other_units_and_knows_its_own_rows(libreoffice, tmp_path):
    old, new = production(), production(10, seed=1)
    mixsheet.score(old, save_model=tmp_path)
    wanted = mixsheet.load_model(tmp_path / "stability.json").predict(pd.concat([old, new]))
    log = pd.concat([old, new], ignore_index=True)
    log["Stability (N)"], log["Bulk density (kg/m3)"] = (
        log.pop("Stability (kN)") * 1000,
        log.pop("Gmb") * 1000,
    )
    frame = mixsheet.score(log, tmp_path / "out.xlsx", model=tmp_path / "stability.json")
    assert "The 90 rows that it was trained on are left out" in frame.attrs["summary"]
    np.testing.assert_allclose(
        read_scored(tmp_path / "out.xlsx")["Predicted stability (N)"], wanted * 1000, rtol=1e-12
    )
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)


def test_an_svr_with_a_text_input_scores_any_table(libreoffice, tmp_path):
    dose = np.linspace(0.5, 1.5, 60)
    data = pd.DataFrame({"N": dose, "State": ["wet", "Dry", "aged"] * 20})
    data["Force"] = 100 + 30 * np.sin(3 * dose) + 20 * (data["State"] == "wet")
    model = mixsheet.train(data, "Force", method="svr")
    log = pd.DataFrame({"n": [1.0, 1.0, 9.0], "state": [" WET", "frozen", "dry"]})
    frame = mixsheet.score(log, tmp_path / "out.xlsx", model=model)
    assert frame["Predicted Force"][0] == pytest.approx(120 + 30 * np.sin(3), abs=2)
    assert frame["Prediction status"].str.startswith("outside range").tolist() == [False, True, True]
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)


@pytest.mark.parametrize(
    ("heading", "usual", "new"), [("Binder grade", "60/70", "PMB 40"), ("RAP (%)", 0, 30)]
)
def test_an_untested_mix_with_a_new_material_gets_no_prediction(heading, usual, new):
    log = production().assign(**{heading: usual})
    log.loc[84:, ["Stability (kN)", "Flow (mm)"]] = np.nan
    log.loc[87:, heading] = new
    frame = mixsheet.score(log)
    assert frame[STABILITY][84:].notna().tolist() == [True] * 3 + [False] * 3
    assert frame["Prediction status"][89].startswith(f"outside range: {heading}")
    for method in ("mep", "svr"):
        model = mixsheet.train(log, "Stability (kN)", method=method, time_limit=0.5)
        assert np.isfinite(model.predict(log[84:])).tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize("saved_by", ["score", "train"])
@pytest.mark.parametrize(
    ("heading", "usual", "others"),
    [
        ("Binder grade", "PMB 40", ["pmb 40", None, "60/70"]),
        ("Blows", 75, [75.0, np.nan, 50]),
        ("Pen", 60, [60, None, "80/100"]),
    ],
)
def test_a_saved_model_refuses_another_value_of_what_never_varied(
    saved_by, heading, usual, others, libreoffice, tmp_path
):
    old, path = production().assign(**{heading: usual}), tmp_path / "stability.json"
    if saved_by == "score":
        mixsheet.score(old, save_model=tmp_path)
    else:
        mixsheet.train(old, "Stability (kN)", method="svr", time_limit=0.5, output=path)
    model, new = mixsheet.load_model(path), old[:3].assign(**{heading: others})
    assert heading not in [item.name for item in model.inputs]
    frame = mixsheet.score(new, tmp_path / "out.xlsx", model=path)
    assert (
        frame[STABILITY].notna().tolist() == np.isfinite(model.predict(new)).tolist() == [True, True, False]
    )
    assert frame["Prediction status"][2] == model.status(new)[2]
    assert model.status(new)[2].startswith(f"outside range: {heading}")
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)
    assert mixsheet.score(new, model=path, extrapolate=True)[STABILITY].notna().all()
    assert mixsheet.score(new.drop(columns=heading), model=path)[STABILITY].notna().all()


@pytest.mark.parametrize("words", [("OK", "NG"), ("Conforme", "No conforme"), ("合格", "不合格")])
def test_a_verdict_is_no_input_whatever_its_heading(words):
    log = production()
    judged = log.assign(QA=np.where((log["Stability (kN)"] > 11.5) & (log["Flow (mm)"] > 2.7), *words))
    assert mixsheet.score(judged)[STABILITY].equals(mixsheet.score(log)[STABILITY])


@pytest.mark.parametrize("marks", [("Sí", "No"), (1, 0)])
def test_two_marks_are_no_input_if_they_cut_the_results_at_a_limit(marks):
    log = production()
    judged = log.assign(QA=np.where(log["Stability (kN)"] >= 11.5, *marks))
    assert mixsheet.score(judged)[STABILITY].equals(mixsheet.score(log)[STABILITY])
    is_modified = np.arange(len(log)) // 3 % 2 == 0
    log["Stability (kN)"] += 6 * is_modified
    scored = mixsheet.score(log.assign(Modified=np.where(is_modified, *marks)))
    assert (scored[STABILITY] - log["Stability (kN)"]).abs().max() < 1


@pytest.mark.parametrize("model", ["auto", "published"])
def test_the_wearing_equations_are_not_for_six_inch_specimens(model, libreoffice, tmp_path):
    log = specimens(*({"Diameter (mm)": size} for size in (101.6, 152.4)))
    scored = mixsheet.score(log, tmp_path / "out.xlsx", course="wearing", model=model)
    assert scored[STABILITY].notna().tolist() == [True, False]
    assert scored["Prediction status"][1] == "outside range: the model is for 4-inch only"
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)
    assert mixsheet.score(log, course="wearing", model=model, extrapolate=True)[STABILITY].notna().all()
    base = mixsheet.score(log, course="base", model=model)
    assert base[STABILITY].notna().tolist() == [False, True]
    assert base["Prediction status"][0] == "outside range: the model is for 6-inch only"


@pytest.mark.parametrize("heading", ["V.C.B. (%)", "Water absorption (%)"])
def test_a_measurement_that_is_not_read_does_not_part_replicates(heading):
    log = production().assign(Pb=np.repeat(np.linspace(4, 5.4, 30), 3), **{heading: [0.3, 0.3, 0.4] * 30})
    assert "are from 30 different mixes" in mixsheet.score(log).attrs["summary"]


def test_the_summary_says_why_few_results_gave_no_model():
    def summary(**options):
        return " ".join(mixsheet.score(production(5), course="wearing", **options).attrs["summary"].split())

    assert "too few results for a model of the lab's own" in summary()
    assert "too few results" not in summary(model="published")


def test_noise_seldom_gets_a_fitted_model():
    fitted = 0
    for seed in range(40):
        log = production(seed=seed).drop(columns="Flow (mm)")
        log["Stability (kN)"] = np.random.default_rng(seed).normal(12, 1, len(log)).round(2)
        fitted += "only the lab's mean" not in mixsheet.score(log, course="wearing").attrs["summary"]
    assert fitted <= 2
