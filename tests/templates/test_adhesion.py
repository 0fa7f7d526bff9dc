"""The adhesion study from end to end, on synthetic forces."""

import json

import numpy as np
import openpyxl
import pytest

from mixsheet.errors import InputError
from mixsheet.jobs.demo import demo
from mixsheet.jobs.template import template
from mixsheet.jobs.train import train
from support.workbooks import assert_caches_match, cached_values

TARGET = "Adhesion force (nN)"
FIRST_ROW = 4


@pytest.fixture
def blank(tmp_path):
    return template("adhesion", tmp_path / "adhesion.xlsx")


def test_the_blank_template_has_45_combinations_of_9_and_nothing_to_train_on(blank):
    book = openpyxl.load_workbook(blank, data_only=True)
    rows = list(book["Measurements"].iter_rows(min_row=FIRST_ROW, values_only=True))
    assert (len(rows), len({row[:3] for row in rows}), len(set(rows))) == (405, 45, 405)
    assert not [
        v for row in book["Means"].iter_rows(min_row=3, min_col=4, values_only=True) for v in row if v
    ]
    with pytest.raises(InputError, match="is empty"):
        train(blank, TARGET)


@pytest.mark.parametrize(
    ("filled", "groups"),
    [(range(200), 23), ([row for row in range(405) if row % 9 < 3], 45)],
    ids=["top", "thin"],
)
def test_a_half_filled_template_trains_with_its_replicates_together(
    filled, groups, blank, libreoffice, tmp_path
):
    rng, typed = np.random.default_rng(0), tmp_path / "typed.xlsx"
    forces = {
        row: round(100 + 60 * (row // 135) + 15 * (row // 9 % 3) + rng.normal(0, 4), 1) for row in filled
    }
    libreoffice.recalculate(
        blank, typed, {f"Measurements!E{FIRST_ROW + row}": v for row, v in forces.items()}
    )
    first = [force for row, force in forces.items() if row < 9]
    means = cached_values(typed)
    assert [means["Means", cell] for cell in ("D3", "E3", "F3")] == pytest.approx(
        [len(first), np.mean(first), np.std(first, ddof=1)]
    )
    model = train(typed, TARGET, method="svr", time_limit=2, workbook=tmp_path / "report.xlsx")
    assert [item.name for item in model.inputs] == ["Condition", "Binder type", "CNT (%)"]
    assert (model.validation.rows, model.validation.groups, model.synthetic) == (len(forces), groups, False)
    written = cached_values(tmp_path / "report.xlsx")
    untested = "outside range" if groups < 45 else "in range"
    assert written["Measurements", "I408"].startswith(untested)


def test_rows_of_different_combinations_get_no_mean(blank, libreoffice, tmp_path):
    typed = {"E4": 100, "E5": 300, "B5": "EVA", "E13": 100, "E14": 120}
    libreoffice.recalculate(blank, tmp_path / "t.xlsx", {f"Measurements!{c}": v for c, v in typed.items()})
    means = cached_values(tmp_path / "t.xlsx")
    assert [means.get(("Means", cell)) or "" for cell in ("D3", "E3", "E4")] == ["rows differ", "", 110]


def test_the_demo_labels_its_model_and_every_sheet_synthetic(libreoffice, tmp_path):
    list(demo(tmp_path))
    report = tmp_path / "synthetic-adhesion.report.xlsx"
    values = assert_caches_match(libreoffice, report, tmp_path)
    book = openpyxl.load_workbook(report)
    shown = {sheet.title for sheet in book if sheet.sheet_state == "visible"}
    labelled = {
        sheet for (sheet, cell), v in values.items() if cell in ("A1", "A3") and "ynthetic data" in str(v)
    }
    assert {"Measurements", "Calculator", "Support vectors"} <= shown <= labelled
    assert [rule.type for rule in book["Calculator"].data_validations.dataValidation].count("list") == 2
    assert json.loads((tmp_path / "synthetic-adhesion.model.json").read_text("utf-8"))["synthetic"] is True
