"""Training from end to end, on synthetic tables unless a test takes `shared`."""

import math

import ironcalc
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from mixsheet.cli import app
from mixsheet.errors import InputError
from mixsheet.expressions.tree import var
from mixsheet.jobs.formula import formula
from mixsheet.jobs.score import score
from mixsheet.jobs.train import train
from mixsheet.learning.comparison import simplest_within_noise
from mixsheet.models.model import load_model
from mixsheet.training import methods

QUICK = {"time_limit": 1.5, "threads": 1}


def table(response, rows=90, noise=0.05):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"沥青含量": rng.uniform(4, 6, rows), "gamma": rng.uniform(1, 3, rows)})
    data["Binder, type"] = rng.choice(["Base", "SB 4", "SBS5"], rows)
    return data.assign(y=response(*(data[name] for name in data)) + rng.normal(0, noise, rows))


def curved(pb, gamma, binder):
    return 3 * pb / gamma + 2 * (binder == "SB 4")


@pytest.fixture(scope="module", params=["mep", "svr"])
def model(request):
    return train(table(curved), "y", method=request.param, **QUICK)


def test_a_saved_model_predicts_as_the_estimator_did(model, tmp_path):
    model.save(tmp_path / "model.json")
    predicted = load_model(tmp_path / "model.json").predict(table(curved), extrapolate=True)
    assert predicted == pytest.approx(model.training.parts[-1].predicted, rel=1e-9)
    new = {"沥青含量": 5, "gamma": 2, "Binder, type": "sb4"}
    assert model.predict(new) == pytest.approx([9.5], abs=0.5)


def test_python_form_equals_predict(model):
    scope = {}
    exec(formula(model, "python").text, scope)
    expected = model.predict({"沥青含量": 5, "gamma": 2, "Binder, type": "SB 4"})
    assert [scope["predict"](5, 2, "sb4")] == pytest.approx(expected, rel=1e-9)


def test_python_form_gives_no_number_where_predict_gives_none():
    data = table(curved).rename(columns={"gamma": "round"})
    data = data.assign(ValueError=data["沥青含量"] + data["round"] / 20, any=np.resize([408, 414, 676], 90))
    model, scope = train(data, "y", method="svr", **QUICK), {}
    exec(formula(model, "python").text, scope)
    assert scope["predict"](5, 2, " sb4", 5.1, 676) == pytest.approx(9.5, abs=0.7)
    refused = {
        "沥青含量 9": (9, 2, "Base", 5.1, 414),
        "round nan": (5, math.nan, "Base", 5.1, 414),
        "Binder, type 'PMB'": (5, 2, "PMB", 5.1, 414),
        "any 550": (5, 2, "Base", 5.1, 550),
        "distance from the tested combinations": (4.2, 2, "Base", 5.9, 414),
    }
    for reason, row in refused.items():
        assert np.isnan(model.predict(dict(zip(data.columns.drop("y"), row, strict=True))))
        with pytest.raises(ValueError, match=f"outside range: {reason}"):
            scope["predict"](*row)


def test_excel_form_pasted_as_told_equals_predict(model):
    text, _, vectors = formula(model, "excel").text.partition("\n\n")
    book = ironcalc.create("book", "en", "UTC", "en")
    rows = {
        2: ["5", "2", "SB 4", text],
        **dict(enumerate((line.split("\t") for line in vectors.split("\n")), 5)),
    }
    for row, cells in rows.items():
        for column, cell in enumerate(cells, 1):
            book.set_user_input(0, row, column, cell)
    book.evaluate()
    expected = model.predict({"沥青含量": 5, "gamma": 2, "Binder, type": "SB 4"})
    assert [book.get_cell_value(0, 2, 4)] == pytest.approx(expected, rel=1e-9)


def test_no_fit_that_is_judged_has_seen_its_rows_or_their_replicates(monkeypatch):
    data = table(curved, rows=30).loc[np.arange(90) // 3]
    data["y"] += np.random.default_rng(1).normal(0, 0.1, 90)
    seen = []

    def recording(samples, rows, options):
        seen.append(set(np.flatnonzero(rows) // 3))
        return methods.FITTERS["ridge"](samples, rows, options)

    monkeypatch.setitem(methods.FITTERS, "mep", recording)
    monkeypatch.setattr("mixsheet.training.findings._limits", lambda *_: [])
    folds = train(data, "y", method="mep").training.folds
    assert [len(mixes) for mixes in seen[:6]] == [30, 24, 24, 24, 24, 24]
    assert all(seen[1 + fold].isdisjoint(np.flatnonzero(folds == fold) // 3) for fold in range(5))


def test_auto_compares_every_method_and_exports_a_simple_one():
    model = train(table(lambda pb, gamma, binder: 2 * pb - gamma, noise=0.3), "y", **QUICK)
    methods_run = {item.method for item in model.training.comparison}
    assert methods_run == {"mean", "ridge", "mep", "svr", "forest", "boosting"}
    assert model.method in ("ridge", "mep")
    assert 0.25 < model.validation.rmse < 0.4
    assert model.half_width == pytest.approx(1.645 * model.validation.rmse, rel=0.2)


def test_noise_gives_the_mean_and_no_formula():
    data = table(lambda *_: 10, noise=1)
    model = train(data, "y", **QUICK)
    assert model.predict(data[:1]) == pytest.approx([data["y"].mean()])
    assert "no formula" in model.training.verdict
    with pytest.raises(InputError, match="no formula"):
        formula(model)


@pytest.mark.parametrize(
    ("response", "noise", "doubts"),
    [
        (lambda pb, *_: 10 + pb, 0.1, []),
        (lambda pb, *_: 10 + pb, 2.0, ["may be luck"]),
    ],
    ids=["sound", "weak"],
)
def test_what_a_smaller_error_hides_is_said(response, noise, doubts, monkeypatch):
    def straight_line(samples, rows, options):
        slope, intercept = np.polyfit(samples.matrix[rows, 0], samples.measured[rows], 1)
        body = intercept + slope * var("沥青含量")
        return methods.Fit(lambda matrix: intercept + slope * matrix[:, 0], body, 5)

    monkeypatch.setitem(methods.FITTERS, "mep", straight_line)
    notes = " ".join(train(table(response, noise=noise), "y", method="mep").training.notes)
    assert [doubt for doubt in ("may be luck",) if doubt in notes] == doubts


def test_a_wild_result_that_is_kept_is_pointed_out():
    data = table(curved)
    data.loc[2, "gamma"] = np.nan
    data.loc[40, "y"] *= 100
    notes = train(data, "y", method="svr", rows={"42": "use"}, **QUICK).training.notes
    assert any(note.startswith("Row 42 alone makes") for note in notes)


def test_a_simple_method_wins_a_tie_but_not_with_one_wild_error():
    errors, groups = np.random.default_rng(0).normal(size=(2, 100)), np.arange(100)
    assert (
        simplest_within_noise({"simple": errors[0] + 0.1 * errors[1], "rich": errors[0]}, groups) == "simple"
    )
    wild = np.append(0.99 * errors[0, :-1], 50)
    assert simplest_within_noise({"simple": wild, "rich": errors[0]}, groups) == "rich"


def test_paper_preset_splits_70_15_15_by_group(shared):
    data = pd.read_csv(shared / "data/marshall/lab168.csv")
    model = train(data, "stability", preset="paper", group="mix", time_limit=0.3)
    test, validation, training = model.training.parts
    assert [len(part.rows) for part in (test, validation, training)] == pytest.approx([25, 25, 118], abs=3)
    assert sum(data["mix"][part.rows].nunique() for part in (test, validation, training)) == 60
    assert np.flatnonzero(model.trained_on(data, data["Stability (kN)"])).tolist() == training.rows.tolist()


def test_a_new_binder_between_the_tested_ones_gets_no_number(shared, tmp_path):
    data = pd.read_csv(shared / "data/marshall/lab168.csv")
    train(data, "stability", method="svr", output=tmp_path / "model.json", time_limit=0.3)
    model = load_model(tmp_path / "model.json")
    assert np.isfinite(model.predict(data)).all()
    assert np.isfinite(model.predict(data[:1].assign(Pb=4.7, Ps=95.3))).all()
    assert np.isnan(model.predict(data.assign(Viscosity=430))).all()
    assert model.status(data.assign(Viscosity=550))[0].startswith(
        "outside range: Viscosity 550 lies between 414"
    )


def test_few_groups_give_no_interval_and_say_so(shared):
    model = train(shared / "data/marshall/design18_raw.csv", "Flow (mm)", method="svr", inputs="Pb", **QUICK)
    assert model.interval({"Pb": 4.2}) is None
    assert any("no prediction interval" in note for note in model.training.notes)


def loads(heading="Stability (kN)", scale=1):
    binder = np.linspace(4, 6, 20)
    return pd.DataFrame({"Pb (%)": binder, "Height (mm)": 60.3, heading: scale * (22 - 2 * binder)})


@pytest.mark.parametrize(
    ("heading", "stability", "ratio"),
    [
        ("Stability (kN)", "raw", 1.09),
        ("Stability (kN)", "corrected", 1),
        ("Measured stability (kN)", None, 1.09),
    ],
)
def test_a_model_of_stability_predicts_corrected_loads(heading, stability, ratio, tmp_path):
    # ASTM D6927 gives 1.09 for a height of 60.3 mm.
    report = tmp_path / "report.xlsx"
    model = train(loads(heading), "stability", method="svr", stability=stability, workbook=report, **QUICK)
    assert (model.quantity, model.unit) == ("stability", "kN")
    assert model.predict({"Pb (%)": [5.0]}) == pytest.approx([12 * ratio], abs=0.2)


@pytest.mark.parametrize(
    ("data", "target", "remedy"),
    [
        (loads(), "stability", "--stability raw"),
        (loads("Adj. stability", 100), "stability", "--unit stability=kgf"),
        (loads("Adj. stability", 100), "Adj. stability", "--unit stability=kgf"),
        (loads("Flow"), "C", "--unit flow="),
    ],
)
def test_a_doubt_about_the_target_stops_the_training(data, target, remedy):
    with pytest.raises(InputError, match=remedy):
        train(data, target)


@pytest.mark.parametrize("other", [{"Course": "Base"}, {"Height (mm)": 95.2}])
def test_a_model_gives_no_number_for_another_course_or_size(other):
    data = loads("Corrected stability (kN)").assign(Course="Wearing")
    model = train(data, "stability", method="svr", **QUICK)
    assert score(data, model=model)["Predicted stability (kN)"].notna().all()
    scored = score(data.assign(**other), model=model)
    assert scored["Predicted stability (kN)"].isna().all()
    assert set(scored["Prediction status"]) == {"outside range: the model is for wearing, 4-inch only"}


def test_one_ctrl_c_keeps_the_best_so_far():
    pressed = []

    def progress(stage, fraction):
        if stage == "Tuning the SVR" and not pressed:
            pressed.append(stage)
            raise KeyboardInterrupt

    model = train(table(curved), "y", method="svr", progress=progress)
    assert model.settings["interrupted"]
    assert len(model.training.history) == 1
    assert math.isfinite(model.validation.rmse)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda data: data, {"target": "gama"}, 'Did you mean "gamma"'),
        (lambda data: data, {"target": "Binder, type"}, "holds text"),
        (lambda data: data.assign(y=0.1), {}, "is constant"),
        (lambda data: data[:9], {}, "too few complete rows"),
        (lambda data: data.assign(site=["a", "b"] * 45), {"group": "site"}, "too few groups"),
        (lambda data: data.assign(a=1)[["a", "y"]], {}, "no input that varies"),
        (lambda data: data, {"inputs": "Binder, type,y"}, "cannot predict itself"),
        (lambda data: data.assign(y=data["y"] * 1e30), {}, "is beyond"),
        (
            lambda data: data.join(pd.DataFrame(np.eye(90, 120)[:, np.arange(120) % 90]).add_prefix("c")),
            {},
            "a model takes 100",
        ),
        (lambda data: table(curved, 5001), {"method": "svr"}, "at most 5,000 rows"),
        (lambda data: data, {"time_limit": 0}, "--time-limit"),
        (lambda data: data, {"seed": -1}, "--seed"),
        (lambda data: data, {"output": "report.xlsx"}, "use --workbook"),
    ],
)
def test_bad_input_is_refused_before_any_search(change, options, message):
    def progress(stage, fraction):
        pytest.fail("a search started")

    with pytest.raises(InputError, match=message):
        train(change(table(curved)), **{"target": "y", "progress": progress, **options})


def test_commands(tmp_path):
    path = tmp_path / "synthetic.csv"
    table(curved).to_csv(path)
    arguments = ["train", str(path), "--target", "y", "--method", "mep", "--time-limit", "1"]
    trained = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert "Inputs: 沥青含量; gamma; Binder, type\n" in trained.stdout
    assert load_model(tmp_path / "synthetic.model.json").synthetic
    printed = CliRunner(charset="ascii").invoke(app, ["formula", str(tmp_path / "synthetic.model.json")])
    assert printed.stdout_bytes.startswith(b"y = ")
    assert load_model(tmp_path / "synthetic.model.json").formula in trained.stdout
    assert "already exists" in str(CliRunner().invoke(app, arguments).exception)
