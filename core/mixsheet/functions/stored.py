"""How a workbook holds models, so that they travel with it (docs/file-formats.md describes the layout)."""

from collections.abc import Sequence

from mixsheet.errors import InputError
from mixsheet.functions.cells import Cell, as_text

SHEET = "mixsheet models"
FORMAT = "mixsheet model 1"

# Some versions of Excel cannot take a longer text in an array from COM.
_PIECE = 4000
# At both ends of a piece, so that no program reads it as a formula or trims it.
_FENCE = "|"


def model_key(name: Cell) -> str:
    return as_text(name).strip().casefold()


def model_row(name: str, text: str) -> list[str]:
    """The cells, all text, that store the text of a model file under a name.

    >>> model_row("Stability", '{"format": ...}')
    ['mixsheet model 1', 'Stability', '|{"format": ...}|']
    """
    return [FORMAT, name, *(_FENCE + text[at : at + _PIECE] + _FENCE for at in range(0, len(text), _PIECE))]


def is_model_row(row: Sequence[Cell]) -> bool:
    return len(row) > 2 and str(row[0]).startswith(FORMAT[:-1])


def stored_names(rows: Sequence[Sequence[Cell]]) -> list[str]:
    return [as_text(row[1]) for row in rows if is_model_row(row)]


def find_row(rows: Sequence[Sequence[Cell]], name: str) -> int | None:
    key = model_key(name)
    return next((at for at, row in enumerate(rows) if is_model_row(row) and model_key(row[1]) == key), None)


def model_text(row: Sequence[Cell]) -> str:
    if row[0] != FORMAT:
        raise InputError(f'the model "{row[1]}" was stored by a newer mixsheet. Upgrade mixsheet to use it.')
    return "".join(str(piece)[1:-1] for piece in row[2:] if piece)
