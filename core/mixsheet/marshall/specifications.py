"""Specification limits, and the presets that ship with mixsheet."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import numpy as np

from mixsheet.marshall.gradation import Band, bands
from mixsheet.marshall.optimum import DESIGN_VOIDS
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.tolerances import Tolerances, tolerances
from mixsheet.marshall.units import convert

# The design air voids of the columns of a table of minimum VMA.
VMA_TABLE_VOIDS = (3.0, 4.0, 5.0, 6.0)


@dataclass(frozen=True)
class Limit:
    """The range that one quantity must keep, ends included. See `verdict.EXCLUDING` for < and >.

    Attributes:
        decimals: The result is rounded to these, in `unit`, before it is compared; None for no rounding.
        same_unit: A unit that the standard takes as equal to `unit`, so results in it are not converted.
    """

    quantity: str
    low: float | None = None
    high: float | None = None
    unit: str = ""
    applies_to: Literal["set", "specimen"] = "set"
    decimals: int | None = None
    same_unit: str | None = None


@dataclass(frozen=True)
class Specification:
    """A standard's limits for one kind of mix, with its bands, tolerances and design air voids.

    Attributes:
        source: What a report cites. `seen` is the copy in which the figures were read.
        lacks: Quantities that the standard limits and this copy does not: they are "not checked".
        least_vma: Rows of a nominal maximum size in mm, then the minimum VMA along `VMA_TABLE_VOIDS`.
        specimen_inches: The diameter that the limits are for. A user's own file does not state it.
        bands: The gradation bands that a mix may follow.
    """

    name: str
    title: str
    source: str
    limits: tuple[Limit, ...]
    lacks: tuple[str, ...] = ()
    least_vma: tuple[tuple[float, ...], ...] = ()
    nominal_size: float | None = None
    specimen_inches: Literal[4, 6] | None = None
    seen: str = ""
    bands: tuple[Band, ...] = ()
    tolerances: Tolerances | None = None

    @property
    def band(self) -> Band | None:
        """The gradation band, if there is just one."""
        return self.bands[0] if len(self.bands) == 1 else None

    @property
    def design_voids(self) -> float:
        """The air voids to design for: 4 %, or the middle of their limits where 4 % is not inside them.

        >>> presets()["ms2-heavy"].design_voids, presets()["nha-base-6in"].design_voids
        (4.0, 6.0)
        """
        voids = next((limit for limit in self.limits if limit.quantity == "Va"), None)
        if voids is None or voids.low is None or voids.high is None:
            return DESIGN_VOIDS
        low, high = (convert(float(end), "percent", voids.unit or "%") for end in (voids.low, voids.high))
        return DESIGN_VOIDS if low < DESIGN_VOIDS < high else (low + high) / 2

    def for_mix(self, nominal_size: float | None, design_voids: float | None) -> "Specification":
        """Add the VMA limit, where the table has one for this size of stone and these design voids."""
        size = self.nominal_size or nominal_size
        row = next((row for row in self.least_vma if row[0] == size), None)
        if row is None or design_voids is None or "VMA" not in self.lacks:
            return self
        columns = VMA_TABLE_VOIDS[: len(row) - 1]
        if not columns[0] <= design_voids <= columns[-1]:
            return self
        limit = Limit("VMA", round(float(np.interp(design_voids, columns, row[1:])), 9), unit="%")
        return replace(self, limits=(*self.limits, limit), lacks=tuple(k for k in self.lacks if k != "VMA"))


def _inherited(entries: dict[str, Any], name: str) -> dict[str, Any]:
    merged: dict[str, Any] = {"limits": {}}
    for entry in (*(_inherited(entries, parent) for parent in entries[name].get("like", ())), entries[name]):
        merged |= entry | {"limits": merged["limits"] | entry.get("limits", {})}
    return merged


def _preset(name: str, entry: dict[str, Any]) -> Specification:
    limits = entry["limits"]
    order = ["stability", "flow", *QUANTITIES]
    return Specification(
        name,
        entry["title"],
        entry["source"],
        tuple(
            Limit(key, **{"unit": QUANTITIES[key].unit} | limits[key])
            for key in sorted(limits, key=order.index)
        ),
        tuple(entry.get("lacks", ())),
        tuple(map(tuple, entry.get("least_vma", ()))),
        entry.get("nominal_size"),
        entry.get("specimen_inches", 4),
        entry["seen"],
        tuple(bands()[band] for band in entry.get("bands", ())),
        tolerances()[entry["tolerances"]] if "tolerances" in entry else None,
    )


@cache
def presets() -> dict[str, Specification]:
    """Return the specifications that ship with mixsheet, by name."""
    entries = tomllib.loads((files("mixsheet.marshall") / "data/specifications.toml").read_text("utf-8"))
    return {name: _preset(name, _inherited(entries, name)) for name in entries if not name.startswith("_")}
