import io

import openpyxl
import pytest

from mixsheet.marshall.specifications import Limit, Specification, presets
from mixsheet.sheets import theme
from mixsheet.sheets.entries import choice_entry, number_entry
from mixsheet.sheets.layout import Formula
from mixsheet.sheets.render import render
from mixsheet.templates.common import Template
from mixsheet.templates.limits import SpecificationSheet
from mixsheet.xlsx.calculate import Calculation
from support.workbooks import assert_caches_match


def checker(spec, key, **values):
    template = Template("test", values)
    flow = theme.Flow(template.sheet("Test", [20, 20]), 1)
    value, voids = (template.field(flow, name, name, number_entry(0, 9999)) for name in ("value", "voids"))
    units = {kind: template.field(flow, kind, kind, choice_entry(["kN", "mm"])) for kind in ("force", "flow")}
    cells = SpecificationSheet(template, presets().get(spec, spec)).add_limits(units, '""', voids)
    flow.field("verdict", Formula(cells.limits[key].verdict(value)))
    return render(template.finish("Test", "A test.", [("Test", "Type.")], [("Spec", Formula(cells.title))]))


NO_LIMIT = "not checked: no limit"
ROUNDED = Specification("own", "What? *", "contract", (Limit("Va", 3, 5, "%", decimals=1),))


@pytest.mark.parametrize(
    ("spec", "key", "values", "expected"),
    [
        ("ms2-medium", "stability", {"value": 1200, "force": "lbf"}, "pass"),  # 5337.9 N, printed as 5338
        ("ms2-medium", "stability", {"value": 5.337, "force": "kN"}, "fail: low"),
        ("ms2-medium", "stability", {"value": 1200}, "not checked: no limit"),
        ("ms2-medium", "stability", {"force": "kN"}, "not checked"),
        ("ms2-medium", "flow", {"value": 16, "flow": "0.01 in"}, "pass"),
        ("ms2-medium", "flow", {"value": 4.01, "flow": "mm"}, "fail: high"),
        ("ms2-medium", "Va", {"value": 100 * (1 - 2.375 / 2.5)}, "pass"),
        ("ms2-medium", "Va", {"value": 5.5, "own_Va": [None, 6]}, "pass"),
        ("ms2-medium", "Va", {"value": 9, "own_Va": [None, "none"]}, "pass"),
        ("ms2-medium", "Va", {"value": 4, "own_Va": ["4,5"]}, "not checked: no limit"),
        ("ms2-medium", "VMA", {"value": 14}, "not checked: no limit"),
        ("ms2-medium", "VMA", {"value": 13.9, "own_VMA": [14]}, "fail: low"),
        ("morth-dbm2", "VMA", {"value": 12.5, "voids": 4.5}, "pass"),
        ("morth-dbm2", "VMA", {"value": 12.49, "voids": 4.5}, "fail: low"),
        ("morth-dbm2", "VMA", {"value": 20}, "not checked: no limit"),
        ("ms2-medium", "VMA", {"value": 14, "own_VMA": [0.16]}, "not checked: no limit"),
        ("ms2-medium", "stability", {"value": 900, "force": "kgf", "own_stability": [12]}, NO_LIMIT),
        ("ms2-medium", "stability", {"value": 9, "force": "kN", "own_stability": [1200]}, NO_LIMIT),
        ("ms2-medium", "flow", {"value": 5, "flow": "mm", "own_flow": [None, 16]}, NO_LIMIT),
        ("ms2-medium", "Va", {"value": 1, "own_Va": [0]}, "pass"),
        (ROUNDED, "Va", {"value": 5.049}, "pass"),
        (ROUNDED, "Va", {"value": 5.05}, "fail: high"),
        (ROUNDED, "Va", {"value": 2.95}, "pass"),
        (None, "Va", {"value": 4}, ""),
    ],
)
def test_verdicts(spec, key, values, expected):
    assert Calculation(checker(spec, key, **values)).value("Test", 4, 1) == expected


def test_libreoffice_agrees(libreoffice, tmp_path):
    path = tmp_path / "book.xlsx"
    path.write_bytes(checker("morth-dbm2", "VMA", value=13, voids=4.2, force="kgf", flow="0.01 in"))
    assert_caches_match(libreoffice, path, tmp_path)


def test_the_unlocked_cells_are_exactly_the_named_inputs_and_limits():
    book = openpyxl.load_workbook(io.BytesIO(checker(None, "Va")))
    named = set()
    for name, defined in book.defined_names.items():
        if name.startswith(("mixsheet_input_", "mixsheet_limit_")):
            ((sheet, cells),) = defined.destinations
            named |= {(sheet, *place) for place in openpyxl.worksheet.cell_range.CellRange(cells).cells}
    cells = [cell for sheet in book for row in sheet for cell in row if type(cell).__name__ == "Cell"]
    assert {(c.parent.title, c.row, c.column) for c in cells if not c.protection.locked} == named
    assert all(sheet.protection.sheet for sheet in book)


def test_a_value_for_no_input_is_refused():
    with pytest.raises(ValueError, match="typo"):
        checker(None, "Va", typo=1)
