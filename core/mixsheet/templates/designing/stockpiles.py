"""A file of stockpile gradations as the inputs of the design workbook, with a blend that fits the band."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mixsheet.errors import InputError
from mixsheet.expressions.numeric import Floats, evaluate
from mixsheet.expressions.tree import var
from mixsheet.logs.gradations import Gradations, read_gradations
from mixsheet.marshall.gradation import STANDARD_SIEVES, Band, Blend, passing, propose_blend
from mixsheet.templates.design.aggregates import PROPOSED
from mixsheet.templates.design.sieves import SIEVES, STOCKPILES


@dataclass(frozen=True)
class Stockpiles:
    """`values` are the workbook's inputs. It takes the file's own shares, if any, else `proposal`."""

    names: list[str]
    values: dict[str, Any]
    proposal: Blend | None


def read_stockpiles(path: Path, band: Band | None) -> Stockpiles:
    """Read the file, and propose a blend if there is a band or the file has limits."""
    table = read_gradations(path)
    above = [sieve for sieve in band.limits if sieve > table.sieves[0]] if band else []
    # The chart's straight line ends one sieve above the nominal maximum size.
    above = above or [sieve for sieve in STANDARD_SIEVES if sieve > table.sieves[0]][-1:]
    if len(table.names) > STOCKPILES or len(above) + len(table.sieves) > SIEVES:
        raise InputError(
            f"{path} has {len(table.names)} stockpiles and {len(table.sieves)} sieves; the workbook has "
            f"room for {STOCKPILES} and {SIEVES - len(above)}. Remove those that the design does not use."
        )
    filled = dict.fromkeys(above, np.full(len(table.names), 100.0)) | _filled(table)
    limits = _limits(table, band)
    testable = {sieve: ends for sieve, ends in limits.items() if np.isfinite(filled.get(sieve, np.nan)).all()}
    # A few shares that leave room for the other stockpiles are held, and the rest are proposed.
    is_partial = bool(np.isnan(table.shares).any() and round(np.nansum(table.shares), 2) < 100)
    has_shares = bool(np.isfinite(table.shares).any()) and not (is_partial and testable)
    held = table.shares.tolist() if is_partial else []
    if not testable and not has_shares:
        raise InputError(
            f"{path}: there is no band to blend to. Add --band NAME, or give the file Min and Max columns "
            "or a Share row."
        )
    proposal = (
        propose_blend({s: row.tolist() for s, row in filled.items()}, testable, held) if testable else None
    )
    blank = [[None]] * len(above)
    values = {
        "names": table.names,
        "sieves": [*above, *table.sieves],
        "passing": [*blank, *table.passing.tolist()],
        "own_band": [*blank, *table.limits.tolist()],
        "gravities": table.gravities.tolist(),
        "shares": table.shares.tolist(),
        "stockpile_binder": table.binders.tolist(),
        "band": band.title if band else None,
    }
    if proposal and not has_shares:
        values |= {"shares": proposal.shares, "shares_are": PROPOSED}
    return Stockpiles(table.names, values, proposal)


def _filled(table: Gradations) -> dict[float, Floats]:
    typed = table.passing
    cells = {
        "typed": typed,
        "above": np.fmin.accumulate(typed),
        "below": np.fmax.accumulate(typed[::-1])[::-1],
    }
    rows = evaluate(passing(*map(var, cells)), cells)
    tested = np.isfinite(cells["below"]).any(axis=1)
    return {sieve: row for sieve, row, known in zip(table.sieves, rows, tested, strict=True) if known}


def _limits(table: Gradations, band: Band | None) -> dict[float, tuple[float, float]]:
    limits = dict(band.limits) if band else {}
    for sieve, own in zip(table.sieves, table.limits, strict=True):
        if np.isfinite(own).any():
            low, high = np.where(np.isfinite(own), own, limits.get(sieve, (0, 100))).tolist()
            limits[sieve] = (low, high)
    return limits
