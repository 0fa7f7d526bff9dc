"""Units, and conversions that work alike on numbers, arrays and expressions."""

import re
import unicodedata
from functools import lru_cache
from typing import TypeVar

import numpy as np

from mixsheet.errors import InputError
from mixsheet.expressions.tree import Expr

Value = TypeVar("Value", float, np.ndarray, Expr)

_FORCE = {"kN": 1.0, "N": 0.001, "kgf": 0.00980665, "lbf": 0.0044482216152605}

# Each unit's size in its kind's standard unit, which comes first.
UNITS: dict[str, dict[str, float]] = {
    "force": _FORCE,
    "flow": {"mm": 1.0, "0.25 mm": 0.25, "0.1 mm": 0.1, "0.01 in": 0.254, "0.01 mm": 0.01, "in": 25.4},
    "density": {"g/cm³": 1.0, "kg/m³": 0.001, "pcf": 1 / 62.428},
    "percent": {"%": 1.0, "fraction": 100.0},
    "mass": {"g": 1.0, "kg": 1000.0},
    "length": {"mm": 1.0, "cm": 10.0, "in": 25.4},
    "volume": {"cm³": 1.0, "mm³": 0.001},
    "quotient": {f"{name}/mm": size for name, size in _FORCE.items()},
    "ring": {f"{name}/div": size for name, size in _FORCE.items()},
    "number": {"": 1.0},
}

_OTHER_SPELLINGS = {
    "kgf": "kg kgs kp",
    "lbf": "lb lbs",
    "0.25 mm": "1/4mm .25mm",
    "0.1 mm": "1/10mm .1mm dmm 1/100cm 0.01cm",
    "0.01 mm": "1/100mm .01mm",
    "0.01 in": '1/100in .01in 0.01" 1/100" 0.01inch 1/100inch 0.01pulg 1/100pol',
    "in": 'inch inches "',
    "g/cm³": "g/cc gm/cc gr/cc gm/cm3 gr/cm3 g/ml mg/m3 t/m3 g.cm-3",
    "kg/m³": "kg.m-3",
    "pcf": "lb/ft3 lbs/ft3",
    "%": "percent pct",
    "g": "gm gr gms gram grams",
    "cm³": "cc ml",
    "kgf/mm": "kg/mm",
    "kgf/div": "kg/div",
    "lbf/div": "lb/div",
}


def _key(text: str) -> str:
    return re.sub(r"[\s^]|\.$", "", unicodedata.normalize("NFKC", text).lower().replace(",", "."))


def standard_unit(kind: str) -> str:
    return next(iter(UNITS[kind]))


@lru_cache(maxsize=4096)
def parse_unit(kind: str, text: str) -> str | None:
    """Return the unit of this kind that `text` spells, if any.

    >>> parse_unit("force", "Lb."), parse_unit("flow", "1/100 in."), parse_unit("density", "kg/m3")
    ('lbf', '0.01 in', 'kg/m³')
    """
    key = _key(text)
    for unit in UNITS[kind]:
        if key == _key(unit) or key in _OTHER_SPELLINGS.get(unit, "").split():
            return unit
    return None


def require_unit(kind: str, text: str, where: str) -> str:
    unit = parse_unit(kind, text)
    if unit is None:
        raise InputError(f'{where}: "{text}" is not a unit of {kind}. Use one of: {", ".join(UNITS[kind])}.')
    return unit


def convert(value: Value, kind: str, source: str, target: str | None = None) -> Value:
    """Convert from `source` to `target`, by default the standard unit.

    >>> convert(2360.0, "density", "kg/m³"), convert(3.5, "flow", "mm", "0.25 mm")
    (2.36, 14.0)
    """
    source_size, target_size = UNITS[kind][source], UNITS[kind][target or standard_unit(kind)]
    if source_size == target_size:
        return value
    # Dividing by 1000 is exact where multiplying by 0.001 is not, and reads better in a formula.
    multiplier, divisor = (float(f"{x:.15g}") for x in (source_size / target_size, target_size / source_size))
    if len(repr(divisor)) <= len(repr(multiplier)) + 1 and not multiplier.is_integer():
        return value / divisor
    return value * multiplier


def shown_unit(unit: str) -> str:
    """A specific gravity is shown without a unit."""
    return "" if unit == "g/cm³" else unit


def unit_after_number(unit: str) -> str:
    """Return a unit as it is written after a figure, as in "14 × 0.25 mm"."""
    return f"× {unit}" if unit[:1].isdigit() else shown_unit(unit)
