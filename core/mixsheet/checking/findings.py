"""What `check` reports."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from mixsheet.xlsx.addresses import Box, Place

Stored: TypeAlias = float | str | None

Kind = Literal[
    "record altered",
    "other template",
    "sheet missing",
    "rows or columns moved",
    "name changed",
    "formula changed",
    "limit changed",
    "fixed cell changed",
    "typed outside the inputs",
    "random input",
    "shown value is wrong",
    "hidden",
    "results repeated",
    "entry changed",
    "entry deleted",
    "no longer fails",
    "changed after the decision",
    "status or decision typed",
]

OF_LAYOUT = (
    *("sheet missing", "rows or columns moved", "name changed"),
    *("formula changed", "fixed cell changed", "typed outside the inputs"),
)
OF_VERDICTS = ("no longer fails", "changed after the decision")
EMPTY = "empty"


@dataclass(frozen=True)
class Finding:
    """One difference. Where `cells` is a range, `was` and `now` are those of its first cell.

    `about` names the lot, test or job mix, and the column.
    """

    kind: Kind
    sheet: str
    cells: str
    was: str
    now: str
    about: str = ""


class VerdictChange(NamedTuple):
    lot: str
    was: str
    now: str


@dataclass
class CheckReport:
    """`notes` say what was taken on trust. They are not findings, nor are most `changes`."""

    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    changes: list[VerdictChange] = field(default_factory=list)
    is_compared: bool = False  # With an earlier copy.


def shown(value: Stored) -> str:
    """Return a cell's value for a message.

    >>> shown(None), shown(0.1 + 0.2), shown("5")
    ('empty', '0.3', '"5"')
    """
    if value is None:
        return EMPTY
    return f'"{value}"' if isinstance(value, str) else f"{value:.12g}"


def stretches(places: Iterable[Place]) -> list[Box]:
    """Unbroken stretches of a column, from the top of the sheet down.

    >>> [box.address() for box in stretches([(0, 0), (1, 0), (3, 0), (0, 1)])]
    ['A1:A2', 'B1', 'A4']
    """
    boxes: list[Box] = []
    for row, column in sorted(places, key=lambda place: place[::-1]):
        if boxes and (boxes[-1].bottom, boxes[-1].left) == (row - 1, column):
            boxes[-1] = boxes[-1]._replace(bottom=row)
        else:
            boxes.append(Box(row, column, row, column))
    return sorted(boxes)
