"""What makes a model safe to rely on. Tables are synthetic unless a test takes `shared`."""

import math

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from typer.testing import CliRunner

import mixsheet
from mixsheet.cli import app
from mixsheet.errors import InputError
from mixsheet.expressions.tree import nodes, var
from mixsheet.jobs.template import write_book
from mixsheet.models.samples import Samples, Variable
from mixsheet.templates.adhesion import COMBINATIONS
from mixsheet.templates.predictor import predictor_book
from mixsheet.training.assembly import assemble
from mixsheet.xlsx.calculate import Calculation
from support.logs import production, write_rows
from support.workbooks import assert_caches_match

STABILITY, FLOW = "Stability (kN)", "Flow (mm)"
QUICK = {"time_limit": 0.5, "threads": 1}
REPORTED = {"Gmb": 3, "Gmm": 3, "Gsb": 2, "Va": 1, "VMA": 1, "VFA": 0}


def rmse(errors):
    return math.sqrt(np.mean(np.square(errors)))


def summary_of(frame):
    return " ".join(frame.attrs["summary"].split())


@pytest.fixture
def lab168(shared):
    return pd.read_csv(shared / "data/marshall/lab168.csv")


def saved_by_score(log, folder, target="stability"):
    mixsheet.score(log, save_model=folder)
    return mixsheet.load_model(next(folder.glob(f"{target}*.json")))


def with_voids(log):
    va, vma = 100 * (1 - log.Gmb / log.Gmm), 100 - log.Gmb * (100 - log.Pb) / log.Gsb
    return log.assign(Va=va, VMA=vma, VFA=100 * (vma - va) / vma)


@pytest.mark.parametrize(("target", "heading"), [("flow", FLOW), ("stability", STABILITY)])
def test_rounding_the_inputs_as_labs_do_costs_a_model_little(target, heading, lab168, tmp_path):
    for model in (saved_by_score(lab168, tmp_path, target), mixsheet.train(lab168, target, **QUICK)):
        exact, rounded = (model.predict(rows, extrapolate=True) for rows in (lab168, lab168.round(REPORTED)))
        assert rmse(rounded - lab168[heading]) < 1.1 * rmse(exact - lab168[heading])
        moved = model.predict(lab168.assign(Gmb=lab168.Gmb + 0.005), extrapolate=True)
        assert np.abs(moved - exact).max() < model.validation.rmse


def test_a_mix_that_cannot_exist_gets_no_number_and_a_calculator_cannot_be_given_one(tmp_path):
    log = with_voids(production())
    model, broken = saved_by_score(log, tmp_path), log[:1].assign(Va=log.Va[0] - 0.7)
    assert np.isnan(model.predict(broken, extrapolate=True)).all()
    assert model.status(broken)[0].startswith("invalid: Va is")
    assert mixsheet.score(broken, model=model)["Predicted stability (kN)"].isna().all()
    typed = log.loc[0, ["Pb", "Gmb", "Gmm"]].to_dict()
    write_book(predictor_book(predictors=[model.predictor], values=typed), tmp_path / "own.xlsx")
    cells = pd.read_excel(tmp_path / "own.xlsx", "Calculator", engine="calamine", index_col=0).iloc[:, 0]
    assert cells["Va (%), worked out"] == pytest.approx(log.Va[0])
    assert cells["Stability (kN)"] == pytest.approx(model.predict(log[:1])[0])
    assert cells["Status"] == "in range; only for the lab's usual Gsb"


def test_a_lab_that_works_its_voids_out_otherwise_is_not_held_to_ours(tmp_path):
    log = with_voids(production())
    log["VMA"] += 1.6
    model = mixsheet.train(log, STABILITY, method="svr", **QUICK)
    assert model.identities == ("Va",)
    assert np.isfinite(model.predict(log)).all()


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ({"Layer": "Base course"}, "the model is for wearing, 4-inch only"),
        ({"Height (in)": 3.75}, "the model is for wearing, 4-inch only"),
        ({"Grade": "PMB 40"}, 'Grade "PMB 40" is new'),
        ({"Aggregate bulk density (kg/m3)": 2750}, "Gsb 2.75 >"),
    ],
)
def test_python_refuses_what_score_refuses_and_states_what_it_is_not_told(other, reason, tmp_path):
    log = production().assign(Course="Wearing", Grade="60/70", **{"Diameter (mm)": 101.6})
    model, row = saved_by_score(log, tmp_path), log[["Pb", "Gmb", "Gmm"]][:1]
    assert model.status(log[:1]).tolist() == ["in range"]
    assert model.status(row)[0] == "in range; only for wearing, 4-inch, the lab's usual Gsb, Grade"
    assert mixsheet.score(row, model=model)["Prediction status"][0] == model.status(row)[0]
    assert np.isnan(model.predict(row.assign(**other))).all()
    assert reason in model.status(row.assign(**other))[0]
    assert reason in mixsheet.score(row.assign(**other), model=model)["Prediction status"][0]


def test_a_formula_with_a_pole_gives_no_number_far_from_the_results():
    x = np.linspace(1, 3, 20)
    samples = Samples((Variable("x", x),), Variable("y", 10 + x), np.arange(20), np.arange(20))
    model = assemble(samples, "mep", 10 + var("x") + 1e-3 / (var("x") - 2), 10 + x, np.full(20, 12.0))
    assert model.predict({"x": [1.5, 2.000005]}) == pytest.approx([11.498, np.nan], nan_ok=True)
    assert "far from all measured results" in model.status({"x": 2.000005})[0]


def test_bias_and_coverage_decide_the_verdict(tmp_path):
    log = production(60)
    log[STABILITY] -= 8 * (log.Pb - 4.7)
    model, new = saved_by_score(log, tmp_path), log.assign(**{STABILITY: log[STABILITY] + 0.001})
    assert "is better than the lab's mean" in summary_of(mixsheet.score(new, model=model))
    summary = summary_of(mixsheet.score(new.assign(**{STABILITY: log[STABILITY] + 2.4}), model=model))
    assert "predicts too low and has too many results outside its interval" in summary
    assert "bias -2.40 kN; 0 % inside the 90 % interval). Do not rely on it" in summary


def test_pooled_studies_report_the_error_on_a_new_material(shared):
    model = mixsheet.train(shared / "data/marshall/rap101.csv", "stability", method="svr", **QUICK)
    material = model.validation.new_material
    assert material.count >= 10
    assert material.rmse > 1.5 * model.validation.as_fitted.rmse
    assert "new results with the same materials" in model.training.verdict
    assert "a new material" in model.training.verdict


def leaking(kind):
    log, noise = production(), np.random.default_rng(1).normal(0, 1, 90)
    values = {
        "specimen": (8 * log[STABILITY] + 2 * noise).round(1),
        "coarse": (3 * log[STABILITY] + noise).round(),
        "set mean": log.groupby(log.index // 3)[STABILITY].transform("mean") * 102,
        "verdict": np.where(log[STABILITY] > 11.5, "Evet", "Yok"),
    }
    return log.assign(Kennwert=values[kind])


@pytest.mark.parametrize("kind", ["specimen", "coarse", "set mean", "verdict"])
def test_a_result_under_an_unknown_heading_is_asked_about_or_left_out(kind):
    with pytest.raises(InputError, match="Kennwert=ignore") as raised:
        mixsheet.train(leaking(kind), STABILITY, progress=lambda *_: pytest.fail("a search started"))
    assert len(raised.value.questions) == 1
    model = mixsheet.train(leaking(kind), STABILITY, method="svr", roles={"Kennwert": "ignore"}, **QUICK)
    assert [item.name for item in model.inputs] == ["Pb", "Gmb", "Gmm"]
    assert '"Kennwert" is no input' in summary_of(mixsheet.score(leaking(kind)))
    model = mixsheet.train(leaking(kind), STABILITY, method="svr", roles={"Kennwert": "input"}, **QUICK)
    assert model.inputs[-1].name == "Kennwert"


def test_the_inputs_are_shown_before_the_search():
    events = []
    mixsheet.train(
        production().assign(Fibre=np.repeat(np.arange(30) % 7, 3)),
        STABILITY,
        method="svr",
        announce=lambda _, selection: events.append(list(selection.columns)),
        progress=lambda stage, _: events.append(stage),
        **QUICK,
    )
    assert events[0] == ["Pb", "Gmb", "Gmm", "Fibre"]


def test_a_sieve_number_is_an_input():
    log = production().assign(**{"No. 10": np.random.default_rng(0).uniform(30, 40, 90).round(1)})
    log[STABILITY] += 0.5 * log["No. 10"]
    assert "No. 10" in mixsheet.train(log, STABILITY, method="mep", **QUICK).predictor.value.variables


def test_a_merged_result_counts_once_and_the_customer_is_no_input(tmp_path):
    rows = [["Customer / Job", "Dose", "Air", "Index"]]
    for mix in range(12):
        rows += [[f"Firm {mix % 3}", 1 + mix / 4, 6 + mix % 5 + step / 10, 50 + 5 * mix] for step in range(3)]

    def merge(book, sheet):
        for top in range(1, len(rows), 3):
            sheet.merge_range(top, 3, top + 2, 3, rows[top][3], book.add_format())

    model = mixsheet.train(write_rows(tmp_path / "log.xlsx", rows, merge), "Index", method="svr", **QUICK)
    assert len(model.training.samples) == 12
    assert model.training.samples.columns["Air"][:2] == pytest.approx([6.1, 7.1])
    assert "Firm" not in model.to_json()


def test_the_sheet_that_has_the_target_is_used(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        frames = {
            "May": production(),
            "June": production(),
            "Wear": pd.DataFrame({"t": range(20), "Loss": range(20)}),
        }
        for name, frame in frames.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate([list(frame), *frame.to_numpy().tolist()]):
                sheet.write_row(place, 0, row)
    assert len(mixsheet.train(path, "Loss", method="svr", **QUICK).training.samples) == 20


def test_a_result_without_a_model_does_not_hide_the_status_of_one_that_has():
    frame = mixsheet.score(production().rename(columns={"Pb": "Fibre"})[["Fibre", STABILITY]])
    assert set(frame["Prediction status"]) == {"in range; no model of flow"}


def test_fatigue_life_is_fitted_on_logarithms_with_an_interval_to_match(shared, libreoffice, tmp_path):
    data, report = pd.read_csv(shared / "data/regression/asphalt_fatigue.csv"), tmp_path / "report.xlsx"
    is_new = data.groupby(["Pb", "Va", "strain_ue"]).ngroup() % 4 == 0
    mixsheet.train(data[~is_new], "cycles", output=tmp_path / "life.json", workbook=report, **QUICK)
    model = mixsheet.load_model(tmp_path / "life.json")
    low, high = model.interval(data, extrapolate=True)
    assert model.validation.on_logarithms.r_squared > 0.7
    assert low.min() > 0
    assert np.sqrt(low * high) == pytest.approx(model.predict(data, extrapolate=True))
    assert 0.8 < data.cycles.between(low, high)[is_new].mean() < 1
    assert_caches_match(libreoffice, report, tmp_path)
    scored = mixsheet.score(data, model=model, extrapolate=True)
    assert scored["Predicted cycles low"].to_numpy() == pytest.approx(low)


def test_a_target_that_is_never_negative_gets_no_negative_prediction():
    x = np.linspace(0, 3, 80)
    data = pd.DataFrame({"x": x, "y": np.maximum(x - 1, 0) ** 2})
    model = mixsheet.train(data, "y", max_length=5, **QUICK)
    assert model.predict(data).min() == model.interval(data)[0].min() == 0


def test_importance_finds_the_gradation_and_keeps_related_inputs_together(lab168):
    first, *others = mixsheet.train(lab168, "stability", **QUICK).training.importance
    assert {"R4", "R38"} <= set(first.inputs)
    assert any({"Pb", "Gmb", "Va"} <= set(group.inputs) for group in others)


@pytest.mark.parametrize("options", [{"method": "svr", "preset": "paper"}, {"method": "svr"}, {}], ids=str)
def test_a_tested_combination_of_a_factorial_study_is_predicted_well(options):
    rng = np.random.default_rng(0)
    means = np.array([120 + 80 * (condition == "wet") for condition, *_ in COMBINATIONS]) * rng.lognormal(
        0, 0.3, 45
    )
    data = pd.DataFrame(COMBINATIONS, columns=["Condition", "Polymer", "CNT"]).assign(Force=means)
    study = data.loc[data.index.repeat(9)].reset_index(drop=True)
    study["Force"] += rng.normal(0, 15, len(study))
    model = mixsheet.train(study, "Force", threads=1, **(options or {"time_limit": 0.5}))
    assert rmse(model.predict(data) - means) < 10
    assert len(model.body["support_vectors"]) <= 45
    assert model.validation.repeat_rmse < 20 < 35 < model.validation.rmse


@pytest.mark.parametrize("kind", ["text", "numbers"])
def test_every_formula_of_an_svr_with_a_hundred_inputs_fits_its_cell(kind, tmp_path):
    rng, rows = np.random.default_rng(0), 40
    if kind == "text":
        levels = [f"A rather long name, number {number}" for number in range(5)]
        data = pd.DataFrame({f"Material {n}": rng.permutation(np.resize(levels, rows)) for n in range(20)})
        signal = (data == levels[0]).iloc[:, :2].sum(axis=1)
    else:
        shared_part = rng.normal(size=(rows, 1))
        data = pd.DataFrame(shared_part + 0.3 * rng.normal(size=(rows, 100))).add_prefix("Reading ")
        signal = np.sin(shared_part[:, 0])
    data, path = data.assign(y=10 + signal), tmp_path / "report.xlsx"
    model = mixsheet.train(data, "y", method="svr", workbook=path, **QUICK)
    assert len(model.body["scales"]) == 100
    values = data.drop(columns="y").iloc[0].to_dict()
    write_book(predictor_book(predictors=[model.predictor], values=values), tmp_path / "own.xlsx")
    cells = pd.read_excel(tmp_path / "own.xlsx", "Calculator", engine="calamine", index_col=0).iloc[:, 0]
    assert cells["y"] == pytest.approx(model.predict(data[:1])[0])
    column = list(pd.read_excel(path, engine="calamine")).index("Predicted y")
    assert Calculation(path).value("Log", 1, column) == pytest.approx(cells["y"])


def test_each_target_gets_its_model(tmp_path):
    production().rename(columns={FLOW: "Zeta"}).to_csv(path := tmp_path / "log.csv", index=False)
    arguments = ["train", str(path), "--target", "stability", "--target", "Zeta", "--method", "svr"]
    CliRunner().invoke(app, [*arguments, "--time-limit", "0.3"], catch_exceptions=False)
    models = [mixsheet.load_model(tmp_path / f"log.{name}.model.json") for name in ("stability", "zeta")]
    assert [model.target for model in models] == [STABILITY, "Zeta"]
    assert all([item.name for item in model.inputs] == ["Pb", "Gmb", "Gmm"] for model in models)


def test_a_formula_is_short_has_ordinary_constants_and_a_legend():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"Curing temperature (K)": rng.uniform(290, 310, 90), "Filler": np.resize(["Lime", "Fly ash"], 90)}
    )
    data["y"] = (
        np.exp(-0.2 * (data.iloc[:, 0] - 300)) + 20 + 3 * (data.Filler == "Lime") + rng.normal(0, 0.1, 90)
    )
    model = mixsheet.train(data, "y", method="mep", max_length=14, threads=1)
    (chosen,) = (item for item in model.training.front if item.chosen)
    assert chosen.size <= 14
    assert chosen.held_out_rmse == pytest.approx(model.validation.rmse)
    assert model.training.front[0].held_out_rmse == pytest.approx(model.validation.mean_rmse, rel=1e-3)
    assert all(
        1e-4 <= abs(node.value) <= 1e5 for node in nodes(model.symbols.expression) if node.op == "const"
    )
    assert model.formula.split("\n")[1:] == [
        "  Curing = Curing temperature (K)",
        '  Lime = 1 if Filler is "Lime", else 0',
    ]


def test_scattered_blanks_cost_few_rows_and_are_said_in_the_status(libreoffice, tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.uniform(1, 2, (100, 6)), columns=list("abcdef")).assign(
        Rock=np.resize(["x1", "x2"], 100)
    )
    data = data.mask(rng.random(data.shape) < 0.15).assign(y=3 * data.a + data.b + rng.normal(0, 0.1, 100))
    model = mixsheet.train(data, "y", workbook=tmp_path / "report.xlsx", **QUICK)
    assert len(model.training.samples) == 100
    assert np.isfinite(model.predict(data)).mean() > 0.95
    statuses = pd.Series(model.status(data))
    assert statuses.str.contains("typical value").equals(
        data[list("abcdef")].isna().any(axis=1) & statuses.str.startswith("in")
    )
    assert_caches_match(libreoffice, tmp_path / "report.xlsx", tmp_path)


def test_six_specimens_move_a_model_to_another_binder(lab168, tmp_path):
    old, new = (lab168[lab168.Viscosity == viscosity] for viscosity in (408.5, 676.5))
    base = saved_by_score(old, tmp_path)
    assert np.isnan(base.predict(new)).all()
    before, after, covered = rmse(base.predict(new, extrapolate=True) - new[STABILITY]), [], []
    for seed in range(20):
        few = new.sample(6, random_state=seed)
        model, rest = mixsheet.train(few, adapt=base), new.drop(few.index)
        after.append(rmse(model.predict(rest, extrapolate=True) - rest[STABILITY]))
        covered.append(rest[STABILITY].between(*model.interval(rest, extrapolate=True)).mean())
    assert np.mean(after) < 0.55 * before
    assert 0.87 < np.mean(covered) < 0.99
    assert np.isfinite(model.predict(rest)).mean() > 0.8
    assert np.isnan(model.predict(old)).all()


@pytest.mark.parametrize("method", ["svr", "mep"])
def test_a_model_is_adapted_to_a_new_level_in_other_units(method, libreoffice, tmp_path):
    old = production().assign(Filler=np.repeat(np.resize(["Lime", "Cement"], 30), 3))
    old[STABILITY] += old.Filler == "Lime"
    new = production(20, seed=1, level=17).assign(Filler="Slag")
    few = new[:27:3].assign(**{"Stability (N)": new[STABILITY] * 1000}).drop(columns=STABILITY)
    base, file = mixsheet.train(old, STABILITY, method=method, **QUICK), tmp_path / "new.json"
    base.save(tmp_path / "old.json")
    assert mixsheet.load_model(tmp_path / "old.json") == base
    assert (base.companion is None) == (method == "svr")
    mixsheet.train(few, adapt=tmp_path / "old.json", output=file, workbook=tmp_path / "report.xlsx")
    model = mixsheet.load_model(file)
    assert np.nanstd(model.predict(new) - new[STABILITY]) < 0.35
    assert abs(np.nanmean(model.predict(new) - new[STABILITY])) < 0.2
    assert "Filler" in model.status(old)[0]
    assert_caches_match(libreoffice, tmp_path / "report.xlsx", tmp_path)
    with pytest.raises(InputError, match="needs 6"):
        mixsheet.train(few[:5], adapt=base)


def test_python_shows_its_names_and_a_short_model():
    model = mixsheet.train(production(), STABILITY, method="svr", **QUICK)
    assert {"train", "score", "load_model"} <= set(dir(mixsheet))
    assert repr(model).startswith("<Model of Stability (kN): SVR, 3 inputs, RMSE 0.2")
    assert len(repr(model) + repr(model.training)) < 150


def test_a_folder_of_logs_in_several_units_is_one_history(tmp_path):
    (folder := tmp_path / "season").mkdir()
    may, june = production(15), production(15, seed=1)
    soaked = may[:6].assign(**{STABILITY: 3.0, "Condition": "soaked 24 h"})
    pd.concat([may.assign(Condition="dry"), soaked]).to_csv(folder / "may.csv", index=False)
    june.assign(**{"Stability (kgf)": june[STABILITY] / 0.00980665}).drop(columns=STABILITY).to_excel(
        folder / "june.xlsx", index=False
    )
    june[:3].to_csv(folder / "copy.csv", index=False)
    report = tmp_path / "report.xlsx"
    model = mixsheet.train(folder, STABILITY, inputs="Pb,Gmb", method="svr", workbook=report, **QUICK)
    assert (len(model.training.samples), model.unit) == (90, "kN")
    assert model.validation.rmse < 0.3
    scored = mixsheet.score(june, model=model)
    assert (scored["Predicted stability (kN)"] - june[STABILITY]).abs().max() < 0.7
    assert "Soaked specimens were left out: 6." in model.training.notes
