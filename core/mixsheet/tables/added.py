"""Telling our own added columns by their headings, in files that cannot carry a mark."""

import re
from collections.abc import Mapping

import numpy as np

from mixsheet.tables.grid import Grid

_TOP_ROWS = 1000
STATUS_HEADING = "Prediction status"
# The columns that scoring hides. Any other of ours was hidden by the user, and perhaps for a reason.
HIDDEN_HEADING = re.compile(
    r"(Prediction (helper \d+|step \d+|of .+ from other rows)|Set mean helper|Set size"
    r"|Set (in reach|in doubt|flags|objection|watch|headings"
    r"|labels( as scored)?|soaked( load)?|pair|dry load|load missing)"
    r"|Job mix (unknown|number|limits not checked|for 6-inch specimens))( \d+)?"
)
OUR_HEADING = re.compile(
    r".+ derived( \(.+\))?|.+ as read( \(.+\))?|Set number|Set mean .+|Data check|Spec result"
    r"|Predicted .+|Prediction .+|Result check|Job mix (used|course|G[smb][bme]?|.+ (min|max)( \(.+\))?)"
    rf"|{HIDDEN_HEADING.pattern}"
)
# These come after "Data check", so further left they are the user's own.
_LATE_HEADING = re.compile(r"Set .+|Data check|Spec result|Predict.+|Result check")


def our_columns(grid: Grid) -> frozenset[int]:
    """Return the columns that we added: by their marks or, failing those, by their headings."""
    if grid.our_columns is not None:
        return grid.our_columns
    for cells in grid.columns.values():
        if cells.texts is not None and len(rows := np.flatnonzero(cells.texts[:_TOP_ROWS] == STATUS_HEADING)):
            return added_columns({index: grid.text(int(rows[0]), index) for index in grid.columns})
    return frozenset()


def added_columns(headings: Mapping[int, str]) -> frozenset[int]:
    """Return each unbroken block of our headings that ends in the status column.

    >>> sorted(added_columns({0: "Predicted by eye", 1: "Pb", 2: "VMA derived (%)", 3: "Prediction status"}))
    [2, 3]
    """
    ours = set()
    for column in (column for column, heading in headings.items() if heading == STATUS_HEADING):
        seen: set[str] = set()
        while OUR_HEADING.fullmatch(heading := headings.get(column, "")) and heading not in seen:
            is_late = _LATE_HEADING.fullmatch(heading) and not HIDDEN_HEADING.fullmatch(heading)
            if "Data check" in seen and is_late and not heading.endswith("as read"):
                break
            seen.add(heading)
            ours.add(column)
            column -= 1
    return frozenset(ours)
