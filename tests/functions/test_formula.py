"""`mixsheet formula` for an engineer's own cells, pasted as it says."""

from dataclasses import replace

import pytest
from typer.testing import CliRunner

from mixsheet.cli import app
from mixsheet.errors import InputError
from mixsheet.expressions.tree import var
from mixsheet.jobs.formula import formula, write_formulas
from mixsheet.learning.domain import Spread
from mixsheet.models.trained_input import TrainedInput
from mixsheet.sheets.layout import Book, Formula, Sheet
from mixsheet.sheets.render import render
from mixsheet.xlsx.addresses import Box
from support.cell_models import FORMULA, LONG, svr
from support.workbooks import assert_caches_match, cached_values

# Synthetic. The equation reads Pb and Va; the gravities and the filler only bound its domain.
MODEL = replace(
    FORMULA,
    inputs=(
        TrainedInput("Binder content (%)", 4.0, 6.0, unit="%", quantity="Pb"),
        TrainedInput("Density", 2300, 2450, unit="kg/m³", quantity="Gmb"),
        TrainedInput("Air voids", 2.0, 7.0, unit="%", quantity="Va"),
        TrainedInput("VMA", 13.0, 17.0, unit="%", quantity="VMA"),
        TrainedInput("Filler", levels=("lime", "12.5")),
    ),
    fixed=(TrainedInput("Gsb", 2.66, 2.66, unit="g/cm³", quantity="Gsb"),),
    body=2 * var("Binder content (%)") + 8 / var("Air voids"),
)
CELLS = {"Pb": "C14", "density": "D14", "Gmm": "$E$2"}


def pasted(tmp_path, written, typed):
    """Return what each labelled formula gives, and the workbook."""
    sheet, (text, _, table) = Sheet("S"), written.text.partition("\n\n")
    book, rows = Book([sheet]), []
    for cell, value in typed.items():
        sheet.put(*Box.parse(cell)[:2], value)
    for line in text.splitlines():
        if line.startswith("In "):
            cell, _, step = line[3:].partition(": ")
            sheet.put(*Box.parse(cell)[:2], Formula(step))
        elif line.startswith("="):
            rows.append(f"A{30 + len(rows)}")
            sheet.put(28 + len(rows), 0, Formula(line))
    if table:
        book.sheets.append(Sheet("Support vectors"))
        for row, line in enumerate(table.splitlines()[1:], 1):
            book.sheets[1].put_row(row, 0, map(float, line.split("\t")))
    (path := tmp_path / "pasted.xlsx").write_bytes(render(book))
    return [cached_values(path).get(("S", cell)) or "" for cell in rows], path


def test_the_rest_is_worked_out_and_what_is_left_out_is_said(tmp_path, libreoffice):
    written = formula(MODEL, cells=CELLS)
    (value, status, low, high), path = pasted(tmp_path, written, {"C14": 5, "D14": 2400, "E2": 2.5})
    assert [value, low, high] == pytest.approx([12, 10.5, 13.5])
    assert status.startswith("in range")
    assert "not checked: Filler" in status
    assert "usual Gsb" in status
    assert any("Air voids" in note and "worked out from D14, $E$2" in note for note in written.notes)
    assert_caches_match(libreoffice, path, tmp_path)


@pytest.mark.parametrize(("voids", "status"), [(3, "in range"), (6, "outside range: this combination")])
def test_the_combination_of_the_given_inputs_is_checked_without_the_others(tmp_path, voids, status):
    # Binder and voids have a correlation of -0.9, so much binder with many voids lies 9 deviations away.
    spread = Spread((170, 5, 4), ((25, 0.5, 0), (0.5, 0.16, -0.36), (0, -0.36, 1)), threshold=12)
    model = replace(FORMULA, inputs=(TrainedInput("Temperature", 150, 190), *FORMULA.inputs), spread=spread)
    written = formula(
        model, cells={item.name: f"{at}14" for item, at in zip(FORMULA.inputs, "CD", strict=True)}
    )
    value, said, *_ = pasted(tmp_path, written, {"C14": 5.8, "D14": voids})[0]
    assert said.startswith(status)
    assert value == (pytest.approx(11.6 + 8 / 3) if voids == 3 else "")


@pytest.mark.parametrize(
    ("typed", "status"),
    [
        ({"E2": None}, "missing: Gmm"),
        ({"D14": None}, "missing: Density"),
        ({"C14": "5"}, "invalid: Binder content (%) is not a number"),
        ({"E2": 2.7}, "outside range: Air voids 11.11 > 7"),
        ({"C14": 4, "D14": 2440, "E2": 2.55}, "outside range: VMA 11.94 < 13"),
        ({"F14": "cement"}, 'outside range: Filler "cement" is new'),
        ({"G14": 2.67}, "outside range: Gsb"),
        ({"G14": None}, "missing: Gsb"),
    ],
)
def test_no_number_comes_with_its_reason(tmp_path, typed, status):
    written = formula(MODEL, "excel", CELLS | {"filler": "F14", "Gsb": "G14"})
    usual = {"C14": 5, "D14": 2400, "E2": 2.5, "F14": 12.5, "G14": 2.66}
    assert pasted(tmp_path, written, usual)[0][0] == pytest.approx(12)
    value, shown, *ends = pasted(tmp_path, written, usual | typed)[0]
    assert [value, *ends] == ["", "", ""]
    assert shown.startswith(status)


@pytest.mark.parametrize("model", [LONG, svr(), replace(svr(), logarithmic=True, half_width=0.1)])
def test_steps_and_support_vectors_keep_clear_of_the_cells(tmp_path, model):
    written = formula(model, "excel", {"Pb (%)": "A6", 'Voids "Va"': "B3"})
    value, status, low, high = pasted(tmp_path, written, {"A6": 5, "B3": 4})[0]
    row = {"Pb (%)": 5, 'Voids "Va"': 4}
    assert [value, low, high] == pytest.approx([model.predict(row)[0], *(e[0] for e in model.interval(row))])
    assert status == model.status(row)[0]
    scope = {}
    exec(formula(model, "python").text, scope)
    assert scope["predict"](5, 4) == pytest.approx(value)


def test_a_workbook_holds_a_long_formula_and_its_steps_in_one_row(tmp_path, libreoffice):
    cells = {"Pb (%)": "A6", 'Voids "Va"': "$B$3", "result": "D6"}
    written = write_formulas(LONG, cells, path := tmp_path / "formulas.xlsx")
    box = Box.parse(written.text.split()[1])
    assert (box.top, box.left, box.bottom) == (5, 3, 5)
    assert box.width > 4
    assert {Box.parse(cell)[:2] for sheet, cell in cached_values(path) if sheet == "Formulas"} <= set(
        box.cells()
    )
    libreoffice.recalculate(path, typed := tmp_path / "typed.xlsx", {"Formulas!A6": 5, "Formulas!B3": 4})
    row = {"Pb (%)": 5, 'Voids "Va"': 4}
    wanted = [LONG.predict(row)[0], *(end[0] for end in LONG.interval(row))]
    assert [cached_values(typed)["Formulas", cell] for cell in ("D6", "F6", "G6")] == pytest.approx(wanted)
    for model, given, words in ((svr(), cells, "SVR"), (LONG, cells | {"result": "Log!D6"}, "no sheet name")):
        with pytest.raises(InputError, match=words):
            write_formulas(model, given, tmp_path / "other.xlsx")


def test_the_lambda_form_takes_the_cells_given():
    from pyopenvba.apps.excel import ExcelApplication

    written, excel = formula(MODEL, "lambda", CELLS), ExcelApplication()
    excel.application.vba_get("Workbooks").vba_get("Add")
    lines = written.text.splitlines()
    for name, text in zip(lines[::2], lines[1::2], strict=True):
        excel.workbook.vba_get("Names").vba_get("Add", [name, text])
    call = next(note.strip() for note in written.notes if "=LOW_" in note)
    for cell, text in {"C14": "=5", "D14": "=2400", "E2": "=2.5", "A1": call}.items():
        excel.application.vba_get("Range", [cell]).vba_set("Formula2", text)
    assert excel.application.vba_get("Range", ["A1"]).vba_get("Value") == pytest.approx(10.5)


@pytest.mark.parametrize(
    ("form", "cells", "words"),
    [
        ("excel", {"Pb": "C14"}, "also needs Air voids"),
        ("excel", {"Densty": "C14"}, 'no input "Densty". Did you mean "Density"'),
        ("excel", {"Pb": "C14:C20"}, "give one cell"),
        ("excel", {"Pb": "5"}, "give one cell"),
        ("excel", {"Pb": "C14", "Binder content (%)": "D14"}, "two cells"),
        ("excel", {"Pb": "C14", "Va": "$c$14"}, "for both Pb and Va"),
        ("latex", CELLS, "not for --as latex"),
    ],
)
def test_refusals(form, cells, words):
    with pytest.raises(InputError, match=words):
        formula(MODEL, form, cells)


def test_the_command(tmp_path):
    MODEL.save(path := tmp_path / "model.json")
    result = CliRunner().invoke(app, ["formula", str(path), "--cell", "Pb=C14", "--cell", "Va='My log'!D14"])
    assert result.stdout.splitlines()[:3:2] == ["Prediction", "Status"]
    assert "'My log'!D14" in result.stdout.splitlines()[1]
