"""The training report, from the written file. All data but the reference logs is synthetic."""

import math
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from scipy import stats

from mixsheet.errors import InputError
from mixsheet.expressions.tree import cos, sin, sqrt, var
from mixsheet.jobs.train import train
from mixsheet.models.predictor import Input, Predictor
from mixsheet.reports import write as job
from mixsheet.sheets.vectors import TRAINING_DATA_MARK
from mixsheet.tables.choices import Choices
from mixsheet.tables.read import read_table
from mixsheet.training.methods import FITTERS, QUICK_FITTERS
from mixsheet.xlsx.calculate import Calculation
from support.workbooks import assert_caches_match, formulas

STABILITY = "Stability (kN)"


@pytest.fixture
def only_ridge(monkeypatch):
    """Under `auto` the regression stands in for the slow methods, and wins the tie."""

    def slow(*given):
        return replace(FITTERS["ridge"](*given), size=10**6)

    for method in ("forest", "boosting", "mep"):
        monkeypatch.setitem(FITTERS, method, slow)
    monkeypatch.setitem(QUICK_FITTERS, "svr", slow)


def table(rows=60, effect=1.0):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "沥青含量": rng.uniform(4, 6, rows).round(2),
            "=gamma": rng.uniform(1, 3, rows).round(2),
            "Source": rng.choice(["10/20", 'a,"b"', "=1+1"], rows),
        }
    )
    signal = 3 * frame["沥青含量"] - frame["=gamma"] + (frame["Source"] == "10/20")
    return frame.assign(y=20 + effect * signal + rng.normal(0, 0.3, rows))


def rows_of(path, sheet):
    with CalamineWorkbook.from_path(path) as book:
        return book.get_sheet_by_name(sheet).to_python()


def line(path, sheet, label):
    """The values to the right of a label."""
    return next(
        [value for value in row[1:] if value != ""] for row in rows_of(path, sheet) if row[0] == label
    )


def texts(path, sheet):
    return " ".join(str(value) for row in rows_of(path, sheet) for value in row)


def assert_column_is_predict(model, path, heading, **reading):
    frame = pd.read_excel(path, engine="calamine", **reading)
    expected = model.predict(frame)
    assert np.isfinite(expected).mean() > 0.9
    np.testing.assert_allclose(pd.to_numeric(frame[heading]), expected, rtol=1e-12)
    return frame


@pytest.mark.parametrize(
    "options", [{"method": "mep"}, {"method": "svr"}, {"preset": "paper"}], ids=["mep", "svr", "paper"]
)
def test_every_formula_of_a_lab_report_recalculates_to_its_value(options, shared, libreoffice, tmp_path):
    path = tmp_path / "ms.xlsx"
    data = shared / "data/marshall/lab168.csv"
    model = train(data, STABILITY, group="mix", workbook=path, time_limit=1.5, threads=1, **options)
    assert_caches_match(libreoffice, path, tmp_path)
    frame = assert_column_is_predict(model, path, "Predicted stability (kN)")
    assert len([place for place in formulas(path) if place[0] == "Log"]) >= 4 * len(frame)

    parts = model.training.parts
    pairs = [(model.training.samples.measured[part.rows], part.predicted) for part in parts]
    assert line(path, "Accuracy", "Statistic")[: len(parts)] == [
        *(part.name for part in parts[:-1]),
        "Fit to training rows",
    ]
    assert line(path, "Accuracy", "RMSE")[:-1] == pytest.approx(
        [np.mean((m - p) ** 2) ** 0.5 for m, p in pairs]
    )
    assert line(path, "Accuracy", "Slope")[:-1] == pytest.approx(
        [stats.linregress(*pair).slope for pair in pairs]
    )
    rho = line(path, "Accuracy", "ρ")
    training, test = (len(parts[-1].rows) / 168, len(parts[0].rows) / 168) if len(parts) == 3 else (0.8, 0.2)
    assert line(path, "Accuracy", "OF")[0] == pytest.approx((training - test) * rho[-2] + 2 * test * rho[0])

    assert line(path, "Data statistics", "Gmb")[:3] == pytest.approx(
        [168, frame.Gmb.mean(), frame.Gmb.median()]
    )
    assert "Ps and Pb (-1.00)" in texts(path, "Data statistics")
    assert "Gmb and Gsb" not in texts(path, "Data statistics")
    names = openpyxl.load_workbook(path, read_only=True).defined_names
    marked = {next(name.destinations)[0] for key, name in names.items() if key.startswith(TRAINING_DATA_MARK)}
    assert marked == {"Rows used", *["Support vectors"] * (model.method == "svr")}


def test_the_calculator_follows_what_is_typed(only_ridge, tmp_path):
    path = tmp_path / "report.xlsx"
    model = train(table(), "y", workbook=path)
    sheet = openpyxl.load_workbook(path)["Calculator"]
    rows = {str(cell.value).removesuffix(" (%)"): cell.row - 1 for cell in sheet["A"]}
    (choices,) = (rule.formula1 for rule in sheet.data_validations.dataValidation if rule.type == "list")
    assert [cell.value for (cell,) in sheet[choices.split("!")[1]]] == ["10/20", "=1+1", 'a,"b"']

    book, mix = Calculation(path), {"沥青含量": 5.2, "=gamma": 1.7, "Source": "10/20"}
    for name, value in mix.items():
        book.enter("Calculator", rows[name], 1, value)
    results = [book.value("Calculator", rows["y"], column) for column in (1, 2, 3)]
    assert results == pytest.approx(np.ravel([model.predict(mix), *model.interval(mix)]), rel=1e-9)
    assert results[0] == pytest.approx(20 + 3 * 5.2 - 1.7 + 1, abs=0.3)
    for typed, status in ((9.0, "outside range: 沥青含量 9 >"), (None, "missing"), ("five", "missing")):
        book.enter("Calculator", rows["沥青含量"], 1, typed)
        assert [book.value("Calculator", rows["y"], column) for column in (1, 2, 3)] == [""] * 3
        assert book.value("Calculator", rows["Status"], 1).startswith(status)


def test_the_report_holds_to_what_never_varied(only_ridge, libreoffice, tmp_path):
    path, edited = tmp_path / "report.xlsx", tmp_path / "edited.xlsx"
    model = train(table().assign(Grade="PMB 40", Blows=75), "y", workbook=path)
    assert_caches_match(libreoffice, path, tmp_path)
    libreoffice.recalculate(
        path, edited, {"Log!E2": "60/70", "Log!F3": 50, "Log!E4": None, "Log!E5": "pmb40"}
    )
    rows = pd.read_excel(edited, engine="calamine")[:4]
    assert rows["Predicted y"].notna().tolist() == [False, False, True, True]
    assert rows["Prediction status"].tolist() == model.status(rows).tolist()
    assert "Only for the lab's usual Grade, Blows" in texts(path, "Calculator")
    assert line(path, "Model", "Grade") == ["PMB 40", "no"]


def test_a_huge_formula_is_split_and_said_to_be_unproven(only_ridge, libreoffice, tmp_path):
    data, path = read_table(table()), tmp_path / "report.xlsx"
    model, ripple = train(data, "y"), var("=gamma")
    for _ in range(9):
        ripple = sin(ripple) * cos(ripple + var("沥青含量"))
    body = model.body + ripple + 0 * sqrt(var("沥青含量") - 4.05)
    model = replace(model, method="mep", body=body, settings=model.settings | {"proven_finite": False})
    job.write_report(model, data, path)
    assert_caches_match(libreoffice, path, tmp_path)
    assert "Prediction helper 1" in assert_column_is_predict(model, path, "Predicted y")
    assert "where t8 = " in texts(path, "Model")
    assert all("not proven finite" in texts(path, sheet) for sheet in ("Report", "Model", "Calculator"))


def test_noise_gets_no_formula_and_no_prediction(only_ridge, tmp_path):
    path = tmp_path / "report.xlsx"
    assert train(table(effect=0), "y", workbook=path).method == "mean"
    sheets = openpyxl.load_workbook(path).sheetnames
    assert sheets == ["Log", "Report", "Data statistics", "Histograms", "Rows used", "Chart data"]
    assert list(pd.read_excel(path)) == list(table())
    assert "So there is no formula" in texts(path, "Report")


def test_a_method_that_was_asked_for_and_failed_is_shown_only_for_the_record(tmp_path):
    path = tmp_path / "report.xlsx"
    assert not train(table(effect=0), "y", method="svr", time_limit=1, workbook=path).beats_mean
    assert "Calculator" not in openpyxl.load_workbook(path).sheetnames
    assert all("Do not use it" in texts(path, sheet) for sheet in ("Report", "Model", "Parametric study"))


def test_a_formula_that_strays_between_the_rows_is_called_out(only_ridge, tmp_path):
    data, path = read_table(table()), tmp_path / "report.xlsx"
    model = train(data, "y")
    job.write_report(model, data, path)
    assert "far beyond" not in texts(path, "Report")
    job.write_report(replace(model, body=model.body + 1 / (var("=gamma") - 2.001) ** 2), data, path)
    assert "far from all the measured ones" in texts(path, "Report")


def test_a_large_table_gets_values_and_sampled_plots(only_ridge, tmp_path):
    path = tmp_path / "report.xlsx"
    model = train(table(5001), "y", workbook=path)
    assert_column_is_predict(model, path, "Predicted y")
    assert not [place for place in formulas(path) if place[0] in ("Log", "Data statistics")]
    assert len(pd.read_excel(path, "Rows used", engine="calamine")) < 1600
    assert line(path, "Accuracy", "Rows")[:2] == [5001, 5001]


def test_the_status_of_a_hundred_inputs_is_not_too_deep_to_walk():
    inputs = tuple(Input(f"x{number}", 0, 1) for number in range(100))
    assert len(Predictor("wide", "y", inputs, var("x0")).status().variables) == 100


def test_an_svr_beside_plain_values_still_has_a_calculator(monkeypatch, libreoffice, tmp_path):
    monkeypatch.setattr(job, "MOST_LIVE_ROWS", 10)
    path = tmp_path / "report.xlsx"
    train(table(), "y", method="svr", time_limit=1, workbook=path)
    assert_caches_match(libreoffice, path, tmp_path)
    assert line(path, "Calculator", "Status") == ["in range"]


def test_raw_loads_are_corrected_and_renamed_columns_are_read_as_they_stand(
    only_ridge, libreoffice, tmp_path
):
    source, path, frame = tmp_path / "log.xlsx", tmp_path / "report.xlsx", table()
    frame = frame.rename(columns={"沥青含量": "Dose", "y": STABILITY}).assign(Height=np.arange(60) % 7 + 60.0)
    # An impossible specimen, which scoring would refuse, and an untested one.
    frame = frame.assign(Gmb=np.where(np.arange(60) == 5, 2.6, 2.35), Gmm=2.5)
    frame.loc[7, STABILITY] = math.nan
    frame.drop(columns=["=gamma", "Source"]).to_excel(source, sheet_name="Report", index=False)
    choices = Choices(columns={"Pb": "Dose"}, stability="raw")
    model = train(source, STABILITY, inputs="Dose,Height", choices=choices, workbook=path)
    assert_caches_match(libreoffice, path, tmp_path)
    written = assert_column_is_predict(model, path, "Predicted stability (kN)")
    assert written.loc[[5, 7], "Prediction status"].tolist() == ["in range"] * 2
    assert "Verdict" in texts(path, "mixsheet Report")


def test_training_again_replaces_the_report_but_nothing_that_was_typed(only_ridge, libreoffice, tmp_path):
    first, used, second = (tmp_path / f"{name}.xlsx" for name in ("first", "used", "second"))
    train(table(), "y", workbook=first)
    libreoffice.recalculate(first, used, {"Calculator!B5": 5.5})
    model = train(used, "y", workbook=second)
    assert len(model.inputs) == 3
    assert openpyxl.load_workbook(second).sheetnames == openpyxl.load_workbook(first).sheetnames
    libreoffice.recalculate(first, used, {"Calculator!A30": "my remark"})
    with pytest.raises(InputError, match="A30 was typed in"):
        train(used, "y", workbook=second, force=True)
