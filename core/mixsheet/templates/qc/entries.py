"""Everything that people typed in a QC workbook, apart from the workbook's layout."""

from dataclasses import dataclass, field
from typing import Any

from mixsheet.marshall.specifications import Specification
from mixsheet.templates.qc.frame import INPUTS

Row = dict[str, Any]
KIND, VERSION = "qc", 2


@dataclass
class Entries:
    """Rows are in the order of their sheets, with an empty one for each blank row between.

    Attributes:
        terms: The inputs of Contract, Pay and the pages, by key.
        rows: Each ledger's rows by its unit, and each row's cells by the keys of `INPUTS`.
        specifications: Those from a laboratory's own files.
        model_inputs: The heading of each column that a model added to Specimens, by its key.
        log_rows: For a version 1 workbook, each specimen's row of its Log.
    """

    terms: dict[str, Any] = field(default_factory=dict)
    rows: dict[str, list[Row]] = field(default_factory=lambda: {unit: [] for unit in INPUTS})
    specifications: list[Specification] = field(default_factory=list)
    model_inputs: dict[str, str] = field(default_factory=dict)
    log_rows: list[int] = field(default_factory=list)

    def values(self) -> dict[str, Any]:
        """Return the entries as a `Template` takes them."""
        values = dict(self.terms)
        for unit, rows in self.rows.items():
            keys = dict.fromkeys(key for row in rows for key in row)
            values |= {f"{unit}_{key}": [row.get(key) for row in rows] for key in keys}
        return values


def noted(row: Row, *notes: Any) -> None:
    """Add words to a row's note, for what has no column of its own."""
    if words := "; ".join(str(note) for note in (row.get("note"), *notes) if note):
        row["note"] = words
