"""The specifications that a saved template was made with, read back from its hidden tables."""

import math
from itertools import takewhile
from typing import Any

from mixsheet.errors import InputError
from mixsheet.expressions.tree import const
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.specifications import Limit, Specification, presets
from mixsheet.marshall.units import UNITS
from mixsheet.marshall.verdict import widened
from mixsheet.templates.limits import ABSENT, OWN_LIMITS, YOUR_FILE
from mixsheet.templates.qc.catalogue import LIMIT_HEADINGS, by_mix
from mixsheet.templates.qc.entries import Row
from mixsheet.templates.qc.results import OF_SAMPLES
from mixsheet.templates.qc.typed import SavedTemplate
from mixsheet.templates.seal import SEAL_SHEET
from mixsheet.xlsx.addresses import Box, Place


def saved_specification(book: SavedTemplate, title: Any) -> Specification | None:
    """Return the specification of this title with the limits that the workbook holds for it, if any."""
    titles = _listed(book, ("Specification",), ("Specification", "Source", "Specimen"))
    number = next((at for at, row in enumerate(titles, 1) if row["Specification"] == title), None)
    if number is None or title == OWN_LIMITS:
        return None
    rows = {
        str(row["key"]).partition(" ")[2]: row
        for row in _listed(book, LIMIT_HEADINGS[:2], LIMIT_HEADINGS)
        if str(row["key"]).startswith(f"{number} ")
    }
    try:
        limits = tuple(_limit(key, row) for key, row in rows.items() if not row["lacks"])
    except (KeyError, StopIteration, TypeError) as error:
        raise InputError(f'{book.path}: the limits of "{title}" were altered. Run mixsheet check.') from error
    inches = {"4 inch": 4, "6 inch": 6}.get(titles[number - 1]["Specimen"])
    lacks = tuple(key for key, row in rows.items() if row["lacks"] and key in QUANTITIES)
    bare, source = title.removesuffix(YOUR_FILE), titles[number - 1]["Source"] or ""
    stored = Specification("", bare, source, limits, lacks, specimen_inches=inches)  # type: ignore[arg-type]
    preset = next((spec for spec in presets().values() if spec.title == title), None)
    return preset if preset and _figures(preset, preset) == _figures(stored, preset) else stored


def _listed(book: SavedTemplate, first: tuple[str, ...], headings: tuple[str, ...]) -> list[Row]:
    """Return some columns of the hidden table whose headings start with `first`."""
    cells = _lists(book)
    top = {column: value for (row, column), value in cells.items() if row == 0}
    left = next((at for at in sorted(top) if (top[at], top.get(at + 1))[: len(first)] == first), None)
    if left is None:
        raise InputError(f"{book.path} has lost its list of specifications. Run mixsheet check.")
    columns = {str(top[at]): at for at in sorted(top, reverse=True) if at >= left}
    rows = takewhile(lambda row: (row, left) in cells, range(1, len(cells) + 1))
    found = ({key: cells.get((row, columns.get(key, -1))) for key in headings} for row in rows)
    return [{key: None if value == ABSENT else value for key, value in row.items()} for row in found]


def _lists(book: SavedTemplate) -> dict[Place, Any]:
    """Return the hidden tables as they were made: anybody can unhide the sheet, and type over a limit."""
    try:
        made = {Box.parse(at)[:2]: v for at, v in book.recorded("sheets", "Lists", "values").items()}
    except ValueError:
        made = {}
    if not made:
        raise InputError(
            f"{book.path}: its hidden sheet {SEAL_SHEET} was changed or deleted, so its limits cannot be "
            "trusted. Run mixsheet check on it, with --against the copy that you sent."
        )
    return made


def _limit(key: str, row: Row) -> Limit:
    unit = next(name for name, size in UNITS[QUANTITIES[key].kind].items() if math.isclose(size, row["size"]))
    ends = [None if row[end] is None else const(row[end]) for end in ("low", "high")]

    def gives_the_bounds(decimals: int | None) -> bool:
        pairs = zip(widened(ends[0], ends[1], decimals), (row["least"], row["most"]), strict=True)
        return all(math.isclose(end.value, bound, rel_tol=1e-12) for end, bound in pairs if end)

    decimals = next(filter(gives_the_bounds, (None, *range(-3, 10))))
    return Limit(key, row["low"], row["high"], unit, row["applies to"] or "set", decimals, row["same unit"])


def _figures(spec: Specification, preset: Specification) -> set[tuple[Any, ...]]:
    """Return what a specification asks of production, but for a minimum VMA from the preset's table."""
    return {
        (x.quantity, *(end and round(end, 9) for end in (x.low, x.high)), x.unit, x.applies_to)
        for x in by_mix(spec)
        if x.quantity in OF_SAMPLES and not (x.quantity == "VMA" and preset.least_vma)
    }


def own_specifications(book: SavedTemplate, mixes: list[Row]) -> list[Specification]:
    """Return the specifications of these job mixes that are no presets, and give the rows their titles."""
    own = []
    for title in dict.fromkeys(mix.get("specification") for mix in mixes):
        spec = saved_specification(book, title) if title else None
        if spec and spec not in presets().values():
            own.append(spec)
            for mix in mixes:
                if mix.get("specification") == title:
                    mix["specification"] = spec.title + YOUR_FILE
    return own
