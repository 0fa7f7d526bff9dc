"""The limits in force on each row of a log, as checks on its cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mixsheet.expressions.tree import (
    Expr,
    Operand,
    const,
)
from mixsheet.learning.folds import Codes, group_codes
from mixsheet.logs.codes import firsts, joint
from mixsheet.logs.log import Log
from mixsheet.logs.measurements import Measurements
from mixsheet.logs.workings import headed
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.specifications import Limit, Specification
from mixsheet.marshall.units import convert, shown_unit, unit_after_number
from mixsheet.marshall.verdict import NOT_CHECKED, Check
from mixsheet.scoring.set_means import SetMeans


@dataclass(frozen=True)
class Requirements:
    """The specifications in force, and each row's place among them (-1 where none applies).

    `assumed` names what was taken for granted in looking up the VMA limit. An `objection` is a verdict
    from elsewhere that takes the place of a pass.
    """

    specifications: Sequence[Specification]
    by_row: Codes
    assumed: tuple[str, ...] = ()
    objections: np.ndarray | None = None

    @cached_property
    def quantities(self) -> set[str]:
        return {limit.quantity for specification in self.specifications for limit in specification.limits}


def requirements_of(
    log: Log, each: Sequence[Specification | None], matches: np.ndarray
) -> Requirements | None:
    """Return each row's limits: those that it `matches` among `each`, with the least VMA for its stone."""
    each = [*each, None]
    if not any(each):
        return None
    size, voids = (
        np.nan_to_num(log.fields[key].standard) if key in log.fields else np.zeros(len(matches))
        for key in ("NMAS", "design_voids")
    )
    kinds = joint(matches, *(group_codes(values) for values in (size, voids) if values.any()))
    distinct: dict[Specification, int] = {}
    is_size_set = "NMAS" in log.fields and log.fields["NMAS"].column is None
    places, assumed = [], set()
    for row in firsts(kinds).tolist():
        if given := each[matches[row]]:
            usual = given.design_voids if size[row] and not voids[row] else None
            own = given.for_mix(size[row], voids[row] or usual)
            if own is not given:
                assumed |= {"design air voids"} if usual else set()
                assumed |= {"NMAS"} if is_size_set else set()
        places.append(distinct.setdefault(own, len(distinct)) if given else -1)
    specifications = list(distinct or dict.fromkeys(filter(None, each)))
    return Requirements(specifications, np.array(places)[kinds], tuple(sorted(assumed)))


def checks_of(requirements: Requirements, found: Measurements, means: SetMeans) -> list[Check]:
    """Return a check for each kind of limit that applies to some row, and that the log can show."""
    in_force = set(np.unique(requirements.by_row).tolist())
    return [
        _check(kind, limits, requirements.by_row, found, means)
        for kind, limits in _by_kind(requirements.specifications).items()
        if kind.quantity in found.known and not in_force.isdisjoint(limits)
    ]


def _by_kind(specifications: Sequence[Specification]) -> dict[Limit, dict[int, Limit]]:
    """Limits that differ only in their bounds share one check; each is filed under its specification."""
    kinds: dict[Limit, dict[int, Limit]] = {}
    for place, specification in enumerate(specifications):
        for limit in specification.limits:
            kinds.setdefault(replace(limit, low=None, high=None), {})[place] = limit
    return kinds


def _check(
    kind: Limit, limits: dict[int, Limit], by_row: Codes, found: Measurements, means: SetMeans
) -> Check:
    item, quantity = found.known[kind.quantity], QUANTITIES[kind.quantity]
    value = means.of(item) if kind.applies_to == "set" else item.cell
    unit = item.unit if item.unit == kind.same_unit else kind.unit
    bounds: list[Expr | None] = []
    for side, word in (("low", "min"), ("high", "max")):
        given = {
            place: bound for place, limit in limits.items() if (bound := getattr(limit, side)) is not None
        }
        values = np.array([given.get(place, np.nan) for place in range(by_row.max() + 2)], float)[by_row]
        distinct = np.unique(values[by_row >= 0])
        if np.isnan(distinct).all():
            bounds.append(None)
        elif len(distinct) == 1:
            bounds.append(const(distinct[0]))
        else:
            heading = headed(f"Job mix {quantity.name} {word}", shown_unit(unit))
            bounds.append(found.workings.add_values(heading, values, quantity.decimals_in(unit)))
    check = Check(
        quantity.name,
        convert(value, quantity.kind, item.unit, unit),
        item.cell,
        None if value is item.cell else value,
        bounds[0],
        bounds[1],
        decimals=kind.decimals,
        shown_decimals=quantity.decimals_in(item.unit),
        unit=unit_after_number(item.unit).removeprefix("%"),
        scale=convert(1.0, quantity.kind, unit, item.unit),
    )
    if kind.applies_to == "set" and item.cell.value not in found.workings.constants:
        means.add_limit(item, unit, check)
    return check


def unchecked_limits(requirements: Requirements, found: Measurements) -> Operand:
    """Return the text that names, after a pass, the limits that could not be applied."""
    texts = []
    for specification in requirements.specifications:
        unmeasured = [limit.quantity for limit in specification.limits if limit.quantity not in found.known]
        names = [QUANTITIES[key].name for key in dict.fromkeys([*specification.lacks, *unmeasured])]
        texts.append(f"; {NOT_CHECKED}: {', '.join(names)}" if names else "")
    if len(set(texts)) == 1:
        return texts[0]
    by_row = np.array([*texts, ""], object)[requirements.by_row]
    return found.workings.add_values("Job mix limits not checked", by_row, hidden=True)
