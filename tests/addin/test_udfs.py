"""The functions through xlwings' `call_udf`, with what COM would pass."""

import datetime as dt
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from mixsheet.expressions.tree import const, total, var
from mixsheet.functions import library, stored
from mixsheet_addin import WORKBOOK_TAG, example
from support.cell_models import FORMULA, stored_rows, svr
from support.com import MISSING_ARGUMENT, call_udf, column

# As pywin32 reports them.
NA, VALUE, DIV0, SPILL = -2146826246, -2146826273, -2146826281, -2146826243
WEARING_MEANS = (95.94, 4.06, 2.363, 2.660, 2.501, 5.50, 14.79, 62.81)
MEDIUM = total(var("Pb (%)") ** (power + 0.5) for power in range(30))
BASE_MEANS = (96.5, 3.5, 2.400, 2.677, 2.542, 5.58, 13.48, 58.57)


def cell(name, *arguments):
    [[value]] = call_udf(name, *arguments)
    return value


def book(folder="", **models):
    return WORKBOOK_TAG, str(folder), stored_rows(**models) or None


@pytest.mark.parametrize(
    ("name", "means", "published", "verbatim"),
    [
        ("MEP_ABC_MS", BASE_MEANS, 2741.9193, 2819.1219),
        ("MEP_ABC_MF", BASE_MEANS, 14.4933, 16.4664),
        ("MEP_AWC_MS", WEARING_MEANS, 1378.8064, 1374.7795),
        ("MEP_AWC_MF", WEARING_MEANS, 10.7050, 10.6841),
    ],
)
def test_the_papers_equations_at_its_means(name, means, published, verbatim):
    assert cell(name, *means, MISSING_ARGUMENT) == pytest.approx(published, abs=1e-4)
    assert cell(name, *means, True) == pytest.approx(verbatim, abs=1e-4)
    assert call_udf(name, *means, column(False, True)) == [
        [pytest.approx(value, abs=1e-4)] for value in (published, verbatim)
    ]


def test_marshall_functions_derive_the_inputs_and_convert_the_unit():
    vma = 100 - 2.37 * 96 / 2.66
    eight = (96.0, 4.0, 2.37, 2.66, 2.5, 5.2, vma, 100 * (vma - 5.2) / vma)
    four = ("wearing", 4.0, 2.37, 2.66, 2.5)
    assert cell("MARSHALL_STABILITY", *four) == pytest.approx(cell("MEP_AWC_MS", *eight) * 0.00980665)
    assert cell("MARSHALL_STABILITY", *four, "kg") == pytest.approx(cell("MEP_AWC_MS", *eight))
    assert cell("MARSHALL_FLOW", *four) == pytest.approx(cell("MEP_AWC_MF", *eight) / 4)
    assert cell("MARSHALL_FLOW", *four, "kN") == NA


def test_volumetrics_and_the_correction_match_worked_values():
    assert cell("MIX_VA", 2.364, 2.481) == pytest.approx(4.72, abs=0.005)
    assert cell("MIX_VMA", 4.0, 2.4, 2.7) == pytest.approx(14.667, abs=0.001)
    assert cell("MIX_VFA", 4.0, 16.0) == 75
    assert cell("MIX_GSE", 5.3, 2.535, 1.03) == pytest.approx(2.761, abs=0.0005)
    assert cell("MIX_GMM", 4.0, 2.761, 1.03) == pytest.approx(2.587, abs=0.0005)
    heights, volumes = column(63.5, None, "tall", 95.0), column(540.0, 540.0, 540.0, 540.0)
    assert call_udf("MIX_CORRECTION", heights, volumes) == [[1.0], [0.93], [NA], [NA]]


def test_only_the_row_that_lacks_an_input_has_no_result():
    gmb, gmm = column(2.375, 2.375, 2.4), column(2.5, None, 2.5)
    assert call_udf("MIX_VA", gmb, gmm) == [[pytest.approx(5)], [NA], [pytest.approx(4)]]
    assert call_udf("MIX_STATUS", "MIX_VA", gmb, gmm) == [["in range"], ["missing: Gmm"], ["in range"]]


@pytest.mark.parametrize("gmm", [0.0, 2.3, None, "", "2.5", True, dt.datetime(2026, 2, 5), 46058.0])
def test_what_is_not_a_gravity_gives_no_number(gmm):
    assert cell("MIX_VA", 2.36, gmm) == NA
    assert call_udf("MIX_VA", 2.375, column(gmm, 2.5)) == [[NA], [pytest.approx(5)]]


@pytest.mark.parametrize("error", [NA, DIV0, SPILL, SPILL + 40])
def test_an_error_in_an_input_stays_that_error(error):
    assert cell("MIX_VA", 2.36, error) == error
    assert cell("MIX_CORRECTION", 63.5, error) == error
    assert call_udf("MARSHALL_FLOW", column(error, None), 4.0, 2.37, 2.66, 2.5) == [[error], [NA]]
    assert call_udf("MIX_INTERVAL", "m", error, 4.0, book(m=FORMULA)) == [[error, error]]
    assert cell("MIX_PREDICT", error, 5.0, 4.0, book(m=FORMULA)) == error
    assert cell("MIX_STATS", column(1.0, 2.0, error), column(1.0, 2.0, 3.0), "MAE") == error
    assert cell("MIX_STATUS", "wearing", 4.0, 2.37, error, 2.5) == "invalid: Gsb holds an error"


def test_results_take_the_shape_of_the_ranges():
    assert call_udf("MIX_VFA", ((4.0, 8.0),), 16.0) == call_udf("MIX_VFA", (4.0, 8.0), 16.0) == [[75, 50]]
    assert call_udf("MIX_VFA", ((4.0,),), ((16.0,),)) == [[75]]
    assert call_udf("MIX_VFA", column(4.0, 8.0), ((16.0, 20.0),)) == [[75, 80], [50, 60]]
    assert cell("MIX_VFA", column(4.0, 8.0), column(16.0, 16.0, 16.0)) == VALUE
    assert cell("MIX_VFA", column(*[4.0] * 3000), ((16.0,) * 3000,)) == VALUE


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("wearing", 4.0, 2.37, 2.66, 2.5), "in range; not validated for this lab"),
        (("wearing", 5.5, 2.3, 2.66, 2.43), "outside range: VMA 18.29 > 17.39"),
        (("base", 4.0, 2.37, 2.66, 0.0), "outside range: Gmm 0 < 2.418"),
        (("wearing", "four", 2.37, 2.66, 2.5), "invalid: Pb is not a number"),
        ((None, 4.0, 2.37, 2.66, 2.5), "missing: course"),
        (("MARSHALL_FLOW", "binder", 4.0, 2.37, 2.66, 2.5), "invalid: course is not wearing or base"),
        (("mix_va", 2.55, 2.5), "outside range: Va -2 < 0"),
        (("MIX_CORRECTION", 95.0), "outside range: the table has no row for this height"),
        (("m", 6.5, 4.0), "outside range: Pb (%) 6.5 > 6"),
        (("m", 4.5, 4.0), "outside range: Pb (%) 4.5 lies between 4.4 and 4.6, where nothing was tested"),
        (("m", 5.0), 'invalid: the model takes 2 inputs, in this order: Pb (%), Voids "Va".'),
        (
            ("n", 5.0, 4.0),
            'invalid: there is no model "n". Name a .json file, or one that the workbook holds: m.',
        ),
    ],
)
def test_the_status_gives_the_reason(arguments, status):
    assert cell("MIX_STATUS", *arguments, book(m=FORMULA)) == status


def test_a_stored_model():
    models = book(Stability=FORMULA, adhesion=example.MODEL, wide=replace(FORMULA, half_width=None))
    assert cell("MIX_PREDICT", " stability", 5.0, 4.0, models) == 12
    assert call_udf("MIX_PREDICT", "Stability", ((5.0, 4.0), (4.0, 2.0), (9.0, 2.0)), models) == [
        [12],
        [12],
        [NA],
    ]
    assert call_udf("MIX_INTERVAL", "Stability", column(5.0, 4.0), models) == [[10.5, 13.5]]
    assert call_udf("MIX_INTERVAL", "wide", 5.0, 4.0, models) == [[NA, NA]]
    assert cell("MIX_FORMULA", "Stability", models).endswith("""= 2*'Pb (%)'+8/'Voids "Va"'""")
    mean = book(mean=replace(FORMULA, method="mean", body=const(12), synthetic=False))
    assert cell("MIX_FORMULA", "mean", mean) == "Stability (kN) (no better than the lab's mean) = 12"
    assert call_udf("MIX_INPUTS", "Stability", models)[0] == ["Pb (%)", "%", "4 to 4.4, 4.6 to 6"]
    assert call_udf("ADHESION_FORCE", column("WET", "aged"), "sb 4", 1.0, "adhesion", models) == [[195], [NA]]
    assert cell("ADHESION_FORCE", "wet", "SB4", 1.0, "Stability", models) == VALUE


def test_an_svr_that_fills_many_cells_equals_the_model():
    model = svr(400)
    assert len(stored_rows(m=model)[0]) > 5
    wanted = model.predict({"Pb (%)": 5.0, 'Voids "Va"': 4.0})[0]
    assert cell("MIX_PREDICT", "m", 5.0, 4.0, book(m=model)) == pytest.approx(wanted, rel=1e-12)


def test_a_model_is_read_once_and_again_when_retrained(tmp_path):
    folder = tmp_path / "Лаборатория 1"
    folder.mkdir()
    FORMULA.save(folder / "ms.json")
    assert cell("MIX_PREDICT", "ms.json", 5.0, 4.0, book(folder)) == 12
    first = library.ModelLibrary().find(str(folder / "ms.json"))
    assert library.ModelLibrary(str(folder)).find("ms.json") is first
    retrained = replace(FORMULA, body=const(7))
    retrained.save(folder / "ms.json", force=True)
    assert cell("MIX_PREDICT", "ms.json", 5.0, 4.0, book(folder)) == 7
    assert [cell("MIX_PREDICT", "m", 5.0, 4.0, book(m=model)) for model in (FORMULA, retrained)] == [12, 7]


def test_a_model_that_cannot_be_used_says_why(tmp_path):
    (tmp_path / "notes.json").write_text("[1, 2]")
    newer = (WORKBOOK_TAG, "", (("mixsheet model 2", "m", "|?|"),))
    cut = (WORKBOOK_TAG, "", (tuple(stored.model_row("m", '{"format": "mix')),))
    for name, context, reason in [
        ("notes.json", book(tmp_path), "not a mixsheet model"),
        ("absent.json", book(tmp_path), "cannot be read"),
        ("ms.json", book(), "Save the workbook"),
        ("m", newer, "newer mixsheet"),
        ("m", cut, "damaged"),
    ]:
        assert cell("MIX_PREDICT", name, 5.0, context) == VALUE
        assert reason in cell("MIX_STATUS", name, 5.0, context)


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        (r"\\server\share\m.json", ""),
        ("//server/share/m.json", ""),
        (r"/\server\share\m.json", "/lab"),
        (r"\\?\UNC\server\share\m.json", ""),
        (r"\??\UNC\server\share\m.json", "/lab"),
        (r" \\server@SSL\share\m.json", "/lab"),
        ("https://example.invalid/m.json", "/lab"),
        ("file://server/m.json", "/lab"),
        ("m.json", r"\\server\share"),
        ("m.json", "https://example.invalid/Documents"),
    ],
)
def test_a_network_path_is_refused_without_a_look(name, folder, monkeypatch):
    cell("MIX_VA", 2.3, 2.4)
    looked, stat = [], os.stat

    def watched(path, **options):
        if str(path).endswith(".json"):
            looked.append(path)
            raise FileNotFoundError
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", watched)
    assert "never opens a network path" in cell("MIX_STATUS", name, 5.0, book(folder))
    assert not looked


def test_functions_of_whole_ranges():
    measured, predicted = column(10.0, 12.0, 14.0, None), column(11.0, 11.0, 17.0, 5.0)
    assert cell("MIX_STATS", measured, predicted, "mae") == pytest.approx(5 / 3)
    assert dict(call_udf("MIX_STATS", measured, predicted))["RMSE"] == pytest.approx((11 / 3) ** 0.5)
    assert cell("MIX_STATS", measured, predicted[:3], "mae") == VALUE
    lot = column(5.0, 3.74, None, 2.3, 3.25)
    assert cell("MIX_PWL", lot, 2.0, 5.0) == pytest.approx(88.98, abs=0.005)
    assert cell("MIX_PWL", lot, "two", 5.0) == NA
    # Left out, a failing result that was typed as text would raise the lot's percent.
    for text in ("7.9", " 7,9*", ">7", "-1"):
        assert cell("MIX_PWL", (*lot, (text,)), 2.0, 5.0) == NA
        assert cell("MIX_STATS", ((1.0,), (text,)), ((1.0,), (2.0,)), "MAE") == NA
    assert cell("MIX_PWL", (("Va (%)",), *lot, ("-",)), 2.0, 5.0) == pytest.approx(88.98, abs=0.005)
    pb, va = column(4.0, 5.0, 6.0), column(6.0, 4.5, 3.0)
    assert cell("MIX_OPTIMUM", pb, va) == 5.33
    assert cell("MIX_OPTIMUM", pb, va, None, None, None, None, 4.5) == 5
    assert cell("MIX_OPTIMUM", pb, va, None, None, "mean-of-three") == VALUE


def test_loading_and_predicting_import_neither_numba_nor_scikit_learn(tmp_path):
    svr().save(path := tmp_path / "svr.json")
    code = (
        "import sys; from mixsheet_addin.udfs import MIX_PREDICT as f; [[x]] = f(sys.argv[1], 5.0, 4.0); "
        "print(type(x).__name__, {'numba', 'sklearn'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).split() == [
        "float",
        "set()",
    ]


def test_no_text_in_an_array_is_longer_than_excel_takes():
    levels = tuple(f"Polymer-modified binder {number}" for number in range(14))
    binder, *others = example.MODEL.inputs
    model = replace(example.MODEL, inputs=(replace(binder, levels=("SB4", *levels)), *others))
    [first, second, _] = call_udf("MIX_INPUTS", "m", book(m=model))
    assert (len(first[2]), first[2][-1], second[2]) == (255, "…", "fresh, wet")
    assert len(cell("MIX_FORMULA", "m", book(m=replace(FORMULA, body=MEDIUM)))) > 255
