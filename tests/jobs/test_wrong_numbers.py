"""Ways in which a trained model could give a plausible wrong number. All data is synthetic."""

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import mixsheet
from mixsheet import Choices, InputError
from mixsheet.models.model import Model
from mixsheet.training import methods
from support.logs import write_rows

STABILITY, KGF = "Stability (kN)", 101.972


@pytest.fixture(autouse=True)
def regression_for_mep(monkeypatch):
    monkeypatch.setitem(methods.FITTERS, "mep", methods.FITTERS["ridge"])


def train(data, target="stability", **options):
    """Return the model as its file gives it back."""
    return Model.from_json(mixsheet.train(data, target, method="mep", **options).to_json(), "model")


def register(mixes, sets=12, seed=0):
    """`mixes` gives each name's Gsb and its stability at 5 % binder. Each set has three specimens."""
    rng, names = np.random.default_rng(seed), np.repeat(list(mixes), 3 * sets)
    gsb, level = np.array([mixes[name] for name in names]).T
    pb = rng.uniform(4.4, 5.6, len(names) // 3).round(2).repeat(3)
    loads = (level - 3 * (pb - 5) + rng.normal(0, 0.2, len(pb))).round(4)
    return pd.DataFrame({"Mix": names, "Pb (%)": pb, "Gsb": gsb, STABILITY: loads})


UNLIKE = {"A": (2.60, 10), "B": (2.66, 16), "C": (2.72, 12)}


@pytest.mark.parametrize(("second", "unit", "size"), [("kgf", "kgf", KGF), ("kN", "kN", 1)])
def test_pooled_logs_keep_the_unit_that_they_share(second, unit, size):
    def log(seed, unit):
        rows = register({"A": (2.6, 12)}, seed=seed).rename(columns={"Pb (%)": "Bitumen content (%)"})
        return rows.assign(**{f"Stability ({unit})": rows.pop(STABILITY) * (KGF if unit == "kgf" else 1)})

    model = train([log(1, "kgf"), log(2, second)])
    assert (model.target, model.unit) == (f"Stability ({unit})", unit)
    assert model.predict({"Bitumen content (%)": 5.0}) == pytest.approx([12 * size], rel=0.02)


@pytest.mark.parametrize("mixes", [UNLIKE, {"A": (2.60, 10), "B": (2.66, 16)}], ids=["three", "two"])
def test_gsb_does_not_stand_in_for_a_new_mix(mixes):
    model = train(register(mixes).drop(columns="Mix"))
    assert model.predict({"Pb (%)": 5, "Gsb": [2.60, 2.659]}) == pytest.approx([10, 16], abs=0.4)
    assert np.nanmax(model.predict({"Pb (%)": 5, "Gsb": np.linspace(2.6, 2.62, 41)})) < 10.5
    assert np.isnan(model.predict({"Pb (%)": 5, "Gsb": 2.63}))
    assert model.status({"Pb (%)": 5, "Gsb": 2.63})[0].startswith("outside range: Gsb 2.63 lies between")


def test_another_figure_of_the_mix_does_not_stand_in_for_a_new_one():
    log = register({"A": (40, 10), "B": (50, 16), "C": (60, 11)}).rename(columns={"Gsb": "Passing 4.75 mm"})
    predicted = train(log).predict({"Pb (%)": 5, "Passing 4.75 mm": [50, 45]})
    assert predicted == pytest.approx([16, np.nan], abs=0.7, nan_ok=True)


def test_a_new_job_mix_with_a_tested_gsb_gets_no_number():
    model, new = train(register(UNLIKE)), register({"b": (2.66, 16), "D": (2.66, 9)}, sets=1)
    assert np.isnan(model.predict(new)).tolist() == [False] * 3 + [True] * 3
    statuses = mixsheet.score(new, model=model)["Prediction status"]
    assert statuses.tolist()[2:4] == ["in range", 'outside range: Mix "D" is new to the model']
    assert model.status({"Pb (%)": 5, "Gsb": 2.66})[0] == "in range; only for the tested job mixes"


@pytest.mark.parametrize("route", ["caption", "set", "inputs"])
def test_one_gsb_is_a_condition_however_it_was_given(route, tmp_path):
    log = register({"A": (2.6, 12)})
    bare = log.drop(columns="Gsb")
    rows = [["Gsb:", 2.6], [], list(bare), *bare.to_numpy().tolist()]
    model = {
        "caption": lambda: train(write_rows(tmp_path / "log.xlsx", rows)),
        "set": lambda: train(bare, constants={"Gsb": 2.6}),
        "inputs": lambda: train(log, inputs="Pb"),
    }[route]()
    assert model.predict({"Pb (%)": 5, "Gsb": [2.6, 2.8]}) == pytest.approx(
        [12, np.nan], abs=0.3, nan_ok=True
    )


def test_an_adapted_model_is_not_for_the_old_aggregates():
    model = mixsheet.train(register({"D": (2.66, 9)}, sets=3), adapt=train(register(UNLIKE)))
    assert model.predict({"Pb (%)": 5, "Gsb": [2.66, 2.6]}) == pytest.approx(
        [9, np.nan], abs=0.4, nan_ok=True
    )
    assert "Gsb" not in model.formula


def test_a_number_that_cannot_be_read_is_not_taken_for_a_blank():
    log = dosed(np.arange(31))
    log.loc[::4, "RAP"] = np.nan
    model = train(log, "Force")
    assert "typical value" in model.status({"RAP": "n/a"})[0]
    with pytest.raises(InputError, match='"25,5"'):
        model.predict({"RAP": ["n/a", "25,5"]})


def test_score_predicts_no_mix_that_has_no_results():
    waiting = register({"B": (2.66, np.nan), "D": (2.66, np.nan)}, sets=1).assign(**{"Pb (%)": 5.0})
    scored = mixsheet.score(pd.concat([register(UNLIKE), waiting], ignore_index=True))
    predicted = scored["Predicted stability (kN)"].tolist()[-4:-2]
    assert predicted == pytest.approx([16, np.nan], abs=0.7, nan_ok=True)


def test_a_model_that_carries_over_to_new_mixes_is_not_bound_to_the_old():
    model = train(register({name: (gsb, 12) for name, (gsb, _) in UNLIKE.items()}))
    assert model.predict({"Mix": "D", "Pb (%)": 5, "Gsb": 2.63}) == pytest.approx([12], abs=0.3)


@pytest.mark.parametrize("factor", [0.1, 10])
@pytest.mark.parametrize("files", [1, 2])
def test_a_slipped_decimal_point_is_asked_about(factor, files, tmp_path):
    paths = [tmp_path / f"log{number}.csv" for number in range(files)]
    for seed, path in enumerate(paths):
        log = register(UNLIKE, seed=seed)
        log.loc[4, STABILITY] *= factor if path == paths[-1] else 1
        log.to_csv(path, index=False)
    with pytest.raises(InputError, match=f"{paths[-1].name}.*row 6") as asked:
        train(paths)
    skip, use = (Choices().answered(answer) for answer in asked.value.questions[0].answers)
    assert train(paths, choices=skip).validation.rows == 108 * files - 1
    assert train(paths, choices=use).validation.rows == 108 * files


def test_notes_on_pooled_logs_name_the_cells_of_the_files(tmp_path):
    first, second = (register(UNLIKE, seed=seed) for seed in (1, 2))
    second.loc[4, STABILITY], second.loc[8, STABILITY] = np.nan, 25
    first.to_csv(tmp_path / "may.csv", index=False)
    second.to_csv(tmp_path / "june.csv", index=False)
    notes = " ".join(mixsheet.train(tmp_path, "stability", method="mep").training.notes)
    assert "june.csv, cell D6." in notes
    assert "june.csv, cell D10 alone makes" in notes


def test_adapting_asks_about_a_slip_too():
    new = register({"D": (2.63, 14)}, sets=3)
    new.loc[2, STABILITY] /= 10
    with pytest.raises(InputError, match="row 4"):
        mixsheet.train(new, adapt=train(register(UNLIKE)))


def dosed(doses, scale=1.0):
    doses = np.resize(doses, 40).astype(float)
    return pd.DataFrame({"RAP": doses, "Force": scale * (10 + 0.2 * doses + np.sin(np.arange(40)) / 10)})


def test_adapting_refuses_results_in_another_unit():
    model = train(dosed(np.arange(31)), "Force")
    with pytest.raises(InputError, match=r"1,000 times.*unit"):
        mixsheet.train(dosed(np.arange(31), 1000), adapt=model)


def test_an_adapted_model_goes_below_the_old_lowest_result():
    model = Model.from_json(
        train(dosed(np.arange(31)), "Force").to_json().replace('"floor": null', '"floor": 10.0'), "model"
    )
    adapted = mixsheet.train(dosed(np.arange(31), 0.5), adapt=model)
    assert adapted.predict({"RAP": 10}) == pytest.approx([6], abs=0.2)


def test_an_adapted_models_report_does_not_read_an_input_in_the_wrong_unit(tmp_path):
    model, new = train(register({"A": (2.6, 12)})), register({"A": (2.6, 14)}, sets=4)
    new["Pb (%)"] = 100 * new["Pb (%)"] / (100 - new["Pb (%)"])
    mixsheet.train(new, adapt=model, units={"Pb": "aggregate"}, workbook=tmp_path / "report.xlsx")
    headings = CalamineWorkbook.from_path(tmp_path / "report.xlsx").get_sheet_by_index(0).to_python()[0]
    assert headings == list(new)


def test_an_adapted_model_is_only_for_the_new_aggregate_though_its_gsb_varies():
    new = (
        register({"D": (2.69, 9)}, sets=3).assign(Gsb=np.repeat([2.688, 2.69, 2.693], 3)).drop(columns="Mix")
    )
    model = mixsheet.train(new, adapt=train(register(UNLIKE).drop(columns="Mix")))
    rows = {"Pb (%)": 5, "Gsb": [2.69, 2.6, 2.66, 2.72]}
    assert model.predict(rows) == pytest.approx([9, np.nan, np.nan, np.nan], abs=0.5, nan_ok=True)
    assert model.status(rows)[0] == "in range; adapted to one material"


def test_a_close_gsb_does_not_stand_in_for_another_mix():
    model = train(register({"A": (2.650, 10), "B": (2.665, 16)}))
    predicted = model.predict({"Pb (%)": 5, "Gsb": [2.65, 2.658, 2.665]})
    assert predicted == pytest.approx([10, np.nan, 16], abs=0.3, nan_ok=True)


def test_job_mixes_that_no_column_tells_apart_are_an_input():
    model = train(register({"AC": (2.65, 10), "AC PMB": (2.65, 16)}))
    predicted = model.predict({"Pb (%)": 5, "Mix": ["AC", "AC PMB", "SMA"]})
    assert predicted == pytest.approx([10, 16, np.nan], abs=0.3, nan_ok=True)


def with_reclaimed(doses):
    """Each percent of reclaimed asphalt adds 0.1 kN."""
    log = register({"A": (2.6, 12)}, sets=40)
    log["RAP (%)"] = np.resize(doses, 40).repeat(3)
    return log.assign(**{STABILITY: log[STABILITY] + 0.1 * log["RAP (%)"]})


@pytest.mark.parametrize("virgin", [2, 12], ids=["some", "most"])
@pytest.mark.parametrize("blank", [None, "-"])
def test_a_blank_dose_is_none_where_the_results_show_it(virgin, blank):
    log = with_reclaimed([10, 20, 30, 40] + [0] * virgin).astype({"RAP (%)": object})
    log.loc[log["RAP (%)"] == 0, "RAP (%)"] = blank
    model, rows = train(log), {"Pb (%)": 5, "RAP (%)": [None, 20, 40]}
    assert model.predict(rows) == pytest.approx([12, 14, 16], abs=0.3)
    assert model.status(rows)[0].endswith("a blank input was taken as 0")


def test_a_dose_that_was_not_written_down_is_not_taken_for_none():
    log = with_reclaimed([10, 20, 30, 40]).astype({"RAP (%)": object})
    log.loc[::5, "RAP (%)"], log.loc[1, "RAP (%)"] = None, "about 10"
    model = mixsheet.train(log, "stability", method="mep")
    assert {item.name: item.fill for item in model.inputs}["RAP (%)"] in (20, 30)
    assert any("about 10" in note and "left out" in note for note in model.training.notes)


def test_one_far_row_does_not_widen_the_range():
    log = register({"A": (2.6, 12)})
    log.loc[4, ["Pb (%)", STABILITY]] = 7.4, 5.0
    assert np.isnan(train(log).predict({"Pb (%)": [5, 6.5]})).tolist() == [False, True]


@pytest.mark.parametrize("mark", ["name", "mean row"])
def test_an_input_that_differs_within_sets_does_not_part_them(mark, tmp_path):
    log = register({"A": (2.6, 12)}, sets=40).drop(columns=["Mix", "Gsb"])
    log["Pb (%)"], log["Oven shelf"] = log["Pb (%)"].round(1), np.tile([1, 2, 3, 2, 3, 4], 20)
    rows = [["Set" if mark == "name" else "Specimen", *log]]
    for first in range(0, 120, 3):
        own = log[first : first + 3]
        rows += [[f"S{first if mark == 'name' else i}", *row] for i, *row in own.itertuples()]
        rows += [["Mean", None, own[STABILITY].mean(), None]] if mark == "mean row" else []
    model = mixsheet.train(write_rows(tmp_path / "log.xlsx", rows), "stability", method="mep")
    assert (np.ptp(model.training.samples.groups.reshape(-1, 3), axis=1) == 0).all()


def test_a_misspelt_level_is_named():
    log = register({"A": (2.6, 12)}).assign(Filler=["lime", "cement"] * 17 + ["lime", "cemnet"])
    assert any('E37 ("cemnet")' in note for note in mixsheet.train(log, "stability").training.notes)


def test_zeros_for_untested_combinations_are_asked_about():
    log = dosed(np.arange(31))
    log.loc[20:, "Force"] = 0
    with pytest.raises(InputError, match=r"looks mistyped in rows 22–41: 0 where [\d.]+ is usual\."):
        train(log, "Force")


@pytest.mark.parametrize("is_trained_on_cells", [True, False])
def test_a_percentage_is_the_same_as_a_number_and_as_a_percent_cell(is_trained_on_cells):
    def typed(log, as_cells):
        return log.assign(**{"RAP (%)": log["RAP (%)"].astype(str) + "%"}) if as_cells else log

    log = with_reclaimed([0, 10, 20, 30, 40])
    model = train(typed(log, is_trained_on_cells))
    new = typed(log.assign(**{STABILITY: log[STABILITY] + 2}), not is_trained_on_cells)
    adapted = mixsheet.train(new[:15], adapt=model)
    for rows in (typed(log, True), log):
        predicted = mixsheet.score(rows, model=adapted)["Predicted stability (kN)"]
        assert predicted.to_numpy(float) == pytest.approx(new[STABILITY].to_numpy(), abs=1)


def test_adapting_one_job_mix_does_not_move_the_others():
    model = train(register({"AC": (2.65, 10), "AC PMB": (2.65, 16)}))
    adapted = mixsheet.train(register({"AC": (2.65, 12)}, sets=3), adapt=model)
    predicted = adapted.predict({"Pb (%)": 5, "Mix": ["AC", "AC PMB"]})
    assert predicted == pytest.approx([12, np.nan], abs=0.4, nan_ok=True)


def test_results_that_run_down_to_zero_are_no_slips():
    ruts = np.append(0.004, np.linspace(0.2, 10, 59))
    model = train(pd.DataFrame({"Passes": np.sqrt(ruts) + np.sin(np.arange(60)) / 5, "Rut": ruts}), "Rut")
    assert model.validation.rows == 60


def test_a_slip_in_a_set_of_two_is_asked_about():
    log = register({"A": (2.6, 7), "B": (2.66, 12), "C": (2.72, 20)}).drop(index=2).reset_index(drop=True)
    log.loc[1, STABILITY] *= 10
    with pytest.raises(InputError, match="mistyped in row 3:"):
        train(log)
