"""Whether a log's loads are raw or corrected for specimen size. Nothing else decides it."""

from collections.abc import Collection, Mapping

from mixsheet.errors import Answer, InputError, Question, asking
from mixsheet.marshall.quantities import HEIGHT_READINGS
from mixsheet.tables.choices import Choices
from mixsheet.tables.column import Column

CORRECTED, RAW = "stability", "stability_uncorrected"

_SIZE_KNOWN_FROM = frozenset({"height", *HEIGHT_READINGS, "volume", "mass_water", "correction_ratio"})
_ANSWERS = (
    Answer("--stability", "raw", "no, they are as read on the machine"),
    Answer("--stability", "corrected", "yes, they are already corrected"),
)


def says_corrected(column: Column) -> bool:
    return "corrected" in column.meaning.meanings


def says_raw(column: Column) -> bool:
    return RAW in (column.meaning.key, column.meaning.resembles)


def file_loads(found: dict[str, list[Column]], choices: Choices) -> None:
    """Move each column of loads under `RAW` or `CORRECTED`, by its heading and by --stability."""
    columns = found.get(CORRECTED, [])
    plain = [column for column in columns if not says_corrected(column)]
    if not columns:
        if choices.stability == "corrected" and RAW in found:
            found[CORRECTED] = found.pop(RAW)
    elif len(columns) == 2 and len(plain) == 1 and RAW not in found:
        # Beside a corrected stability, a plain "Stability" or "Load" is the load before correction.
        found[CORRECTED] = [column for column in columns if column not in plain]
        if RAW not in choices.columns:
            found[RAW] = plain
    elif plain == columns and choices.stability != "corrected":
        is_picked_raw = says_raw(plain[0]) and RAW not in choices.columns
        if is_picked_raw or (choices.stability == "raw" and RAW not in found):
            found[RAW] = found.pop(CORRECTED)


def require_settled(found: Mapping[str, list[Column]], constants: Collection[str], choices: Choices) -> None:
    """Ask about loads that could be raw, and refuse to correct any twice."""
    column = next((column for column in found.get(CORRECTED, ()) if column.kind != "empty"), None)
    if column is None or RAW in found:
        return
    if choices.stability == "raw":
        raise InputError(
            f"{column.place}: the heading says that the loads are corrected, and they are never corrected "
            f"twice. Drop --stability raw or, if the heading is wrong, add --column {RAW}={column.letter}."
        )
    filled = {key for key, columns in found.items() if any(other.kind == "number" for other in columns)}
    if not (
        choices.stability or says_corrected(column) or _SIZE_KNOWN_FROM.isdisjoint({*filled, *constants})
    ):
        text = "the heading does not say whether these loads are corrected for specimen size. Are they?"
        raise asking(Question(column.place, text, _ANSWERS, column.samples))
