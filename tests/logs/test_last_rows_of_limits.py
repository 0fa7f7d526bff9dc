"""A row of limits under a gap looks like a footnote, and is still read like the other rows."""

import pytest

from mixsheet import InputError
from mixsheet.logs.specifications import load_specification
from support.logs import write_rows

ROWS = [
    ["Quantity", "Min", "Max", "Unit", "Applies to"],
    ["stability", 8, 30, "kN", "set"],
    ["flow", 2, 4, "mm", '"'],
    ["VFA", 65, 75, "%", "set"],
    [],
    ["Va", "≥ 3", "≤ 5"],
]


def test_a_struck_row_under_a_gap_is_refused(tmp_path):
    def strike(book, sheet):
        sheet.write_row("A6", ROWS[-1], book.add_format({"font_strikeout": True}))

    with pytest.raises(InputError, match="row 6 is struck through"):
        load_specification(write_rows(tmp_path / "limits.xlsx", ROWS, strike))


def test_ditto_marks_hold_beside_a_row_under_a_gap(tmp_path):
    limits = load_specification(write_rows(tmp_path / "limits.xlsx", ROWS)).limits
    assert [(limit.quantity, limit.low, limit.high, limit.applies_to) for limit in limits] == [
        ("stability", 8, 30, "set"),
        ("flow", 2, 4, "set"),
        ("VFA", 65, 75, "set"),
        ("Va", 3, 5, "specimen"),
    ]
