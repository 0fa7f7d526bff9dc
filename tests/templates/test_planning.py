import numpy as np
import pandas as pd
import pytest

import mixsheet
from mixsheet.errors import InputError
from mixsheet.expressions.tree import indicator, is_level, var
from mixsheet.marshall.history import learn
from mixsheet.marshall.specifications import presets
from mixsheet.models.predictor import Input, Predictor
from mixsheet.sheets.render import render
from mixsheet.tables.choices import Choices
from mixsheet.templates.design import build_design
from mixsheet.templates.design.example import example_book
from mixsheet.templates.design.history import read_history
from support.design import CHOICES, EXAMPLE, Blank, series
from support.workbooks import assert_caches_match

BINDERS = np.repeat([4.0, 4.5, 5.0, 5.5, 6.0], 3)
GRAVITIES = {"Gb": 1.03, "Gse": 2.68, "Gsb": 2.65}


def gmm(pb):
    return 100 / ((100 - pb) / 2.68 + pb / 1.03)


def design_of(optimum, pb=BINDERS, noise=0.0):
    """A synthetic mix with 4 % voids, 12 kN and 3 mm at its optimum."""
    u = pb - optimum
    va = 4 - 2 * u + 0.4 * u**2 + noise
    strengths = {"stability": 12 * np.exp(-0.1 * u**2), "flow": 3 * np.exp(0.2 * u)}
    return {"Pb": pb, "Va": va, "Gmb": gmm(pb) * (1 - va / 100), **strengths}


def trial(optimum, *binders):
    mix = design_of(optimum, np.array(binders))
    columns = {"known_Gmb": "Gmb", "load": "stability", "flow": "flow"}
    readings = {name: [[value] * 3 for value in mix[key].tolist()] for name, key in columns.items()}
    return CHOICES | GRAVITIES | series(binders, **readings)


RNG = np.random.default_rng(0)
DESIGNS = [design_of(optimum, noise=RNG.normal(0, 0.2, 15)) for optimum in (4.7, 4.9, 5.0, 5.1, 5.3, 5.0)]


@pytest.fixture(scope="module")
def taught():
    return Blank(history=learn(DESIGNS))


@pytest.fixture(scope="module")
def untaught():
    return Blank()


def width(plan):
    return plan["high"] - plan["low"]


def test_each_set_narrows_the_plan_and_names_the_next(taught):
    plans = [taught.type(trial(5.2, *binders)).plan for binders in ((), (4.5,), (4.5, 5.2), (4.5, 5.2, 5.7))]
    assert [plan["optimum_binder"] for plan in plans] == pytest.approx([5.0, 5.2, 5.2, 5.2], abs=0.06)
    assert width(plans[0]) > width(plans[1]) > width(plans[2]) >= width(plans[3])
    assert [plan["next_binder"] for plan in plans] == [5.0, 5.2, 5.7, 5.2]
    assert taught.line("Planning", "Stability")[:2] == ["kN", pytest.approx(12, rel=0.01)]


def test_a_trial_unlike_the_history_is_followed_and_widens_the_interval(taught):
    like = taught.type(trial(5.0, 4.5)).plan
    assert not any("unlike" in taught[note] for note in taught.layout.planning.notes)
    unlike = taught.type(trial(6.5, 6.0)).plan
    assert unlike["optimum_binder"] == pytest.approx(6.5, abs=0.05)
    assert width(unlike) > 1.3 * width(like)
    assert any("unlike the history in air voids" in taught[note] for note in taught.layout.planning.notes)


def test_chances_follow_the_limits_in_the_workbook_s_units(taught):
    typed = trial(5.0, 5.0) | {"specification": "Own limits only"}
    assert taught.type(typed).plan["chance_of_passing"] == ""
    for limits, chance in (
        ({"own_stability": 8}, 1),
        ({"own_stability": 12}, 0.5),
        ({"own_stability": 12, "own_Pb": 5.0}, 0.25),
        ({"own_VMA": 17}, 0),
        ({"own_flow": [None, 12], "flow_unit": "0.25 mm", "set_1_flow": [12] * 3}, 0.5),
    ):
        assert taught.type(typed | limits).plan["chance_of_passing"] == pytest.approx(chance, abs=0.06)
    assert taught.line("Planning", "Flow")[:2] == ["0.25 mm", pytest.approx(12, rel=0.01)]


def test_other_design_voids_and_binder_by_aggregate(taught):
    # 4 - 2 u + 0.4 u² is 5 at u = -0.458.
    assert taught.type(trial(5.0, 5.0) | {"design_voids": 5}).plan["optimum_binder"] == pytest.approx(
        4.54, abs=0.03
    )
    by_aggregate = trial(5.0, 5.0) | {"basis": "% of aggregate", "set_1_binder": 500 / 95}
    assert taught.type(by_aggregate).plan["optimum_binder"] == pytest.approx(5.26, abs=0.015)


def test_with_no_history_the_rule_of_thumb_helps_and_says_so(untaught):
    assert set(untaught.type({}).plan.values()) == {""}
    plan = untaught.type(trial(5.0, 4.75)).plan
    assert plan["optimum_binder"] == pytest.approx(4.75 + 0.4 * 0.525, abs=0.02)
    assert "rule of thumb" in untaught[untaught.layout.planning.basis]
    assert set(untaught.type(trial(5.0, 4.75) | {"set_1_load": "12,1"}).plan.values()) == {""}


def test_the_history_reaches_no_result(taught, untaught):
    def report(blank):
        values = blank.type(EXAMPLE).calculation.values()
        return {
            place: value for place, value in values.items() if place[0] in ("Report", "Optimum", "Job mix")
        }

    assert report(taught) == report(untaught)


def test_a_model_starts_the_curves_with_inputs_from_the_workbook():
    inputs = (
        Input("Density", 2000, 2600, unit="kg/m³", quantity="Gmb"),
        Input("Passing 4.75 mm (%)", 20, 80),
        Input("Source", levels=("river, washed", "quarry")),
    )
    value = var("Density") / 2 + 2 * var(inputs[1].name) + 50 * indicator(is_level("Source", "quarry"))
    scope = {"specimens": "4-inch"}
    own = Blank([Predictor("MEP", "Load", inputs, value, "kgf", "stability", half_width=100, scope=scope)])
    typed = CHOICES | GRAVITIES | {"force_unit": "kgf", "model_Source": "quarry", "specimen": "4 inch"}
    typed |= {"sieves": [9.5, 4.75], "passing": [[100], [50]], "shares": [100]}
    expected = 500 * 0.96 * gmm(5) + 100 + 50
    assert own.type(typed).line("Planning", "Predicted (kgf)")[1] == pytest.approx(expected)
    assert own.line("Planning", "Stability")[1] == pytest.approx(expected)
    own.type(typed | {"specimen": "6 inch"})
    assert own.line("Planning", "Stability") == ["kgf"]
    assert own.line("Planning", "Prediction status")[1] == "outside range: the model is for 4-inch only"


def test_libreoffice_agrees(libreoffice, tmp_path):
    book = build_design(
        presets()["ms2-heavy"], values=trial(5.3, 5.0) | {"NMAS": 19}, history=learn(DESIGNS)
    ).book
    (tmp_path / "plan.xlsx").write_bytes(render(book))
    assert_caches_match(libreoffice, tmp_path / "plan.xlsx", tmp_path, ironcalc=False)


def log_of(designs):
    frames = (pd.DataFrame(design).assign(Series=f"D{at}") for at, design in enumerate(designs))
    names = {"stability": "Stability (kN)", "flow": "Flow (mm)"}
    return pd.concat(frames).rename(columns=names)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda log: log,
        lambda log: log.drop(columns="Series"),
        lambda log: log.drop(columns="Series")[::-1],
        lambda log: log.sample(frac=1, random_state=1),
        lambda log: log.sort_values("Pb", kind="stable"),
        lambda log: log.assign(Series="AC 14"),
        lambda log: log.drop(columns="Series").assign(Mix=np.arange(len(log)) // 3),
    ],
)
def test_the_designs_of_a_log_are_told_apart(tmp_path, arrange):
    arrange(log_of(DESIGNS)).to_csv(tmp_path / "log.csv", index=False)
    history, notes = read_history([tmp_path / "log.csv"], [Choices()])
    assert notes == ["History: log.csv holds 6 designs."]
    for key, curve in learn(DESIGNS).curves.items():
        assert history.curves[key].mean == pytest.approx(curve.mean, abs=1e-6)


def test_each_sheet_of_a_history_is_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "old.xlsx") as book:
        for year, optimum in (("2023", 4.8), ("2024", 5.0), ("2025", 5.2)):
            log_of([design_of(optimum, np.arange(4, 6.1, 0.5))]).to_excel(book, sheet_name=year, index=False)
    history, _ = read_history([tmp_path / "old.xlsx"], [Choices()])
    assert history.series == 3
    assert history.curves["Va"].mean[0] == pytest.approx(5.0, abs=0.02)


def test_production_is_no_history_and_a_design_workbook_is(tmp_path):
    pb = np.random.default_rng(1).normal(5, 0.25, 300).round(1)
    log_of([design_of(5, pb)]).to_csv(tmp_path / "plant.csv", index=False)
    with pytest.raises(InputError, match="holds no earlier design"):
        read_history([tmp_path / "plant.csv"], [Choices()])
    (tmp_path / "old.xlsx").write_bytes(render(example_book()))
    history, _ = read_history([tmp_path / "old.xlsx"], [Choices()])
    assert history.curves["Va"].mean[0] == pytest.approx(4.81, abs=0.005)
    assert np.exp(history.curves["stability"].mean[0]) == pytest.approx(13.74, abs=0.05)


def test_the_job_plans_from_three_real_specimens(shared, tmp_path):
    log = pd.read_csv(shared / "data/marshall/lab168.csv")
    log[log.mix > 5].to_csv(tmp_path / "history.csv", index=False)
    result = mixsheet.design(log[log.mix == 3], history=tmp_path / "history.csv", spec="ms2-medium")
    means = log[log.mix <= 5].groupby("Pb").Va.mean()
    full = max(np.roots(np.polyfit(means.index, means - 4, 2)))
    assert result.plan["low"] < full < result.plan["high"] < result.plan["low"] + 0.5
    assert 0 <= result.plan["chance_of_passing"] <= 1
    assert result.optimum_binder is None
    assert result.verdict.startswith("not checked")
