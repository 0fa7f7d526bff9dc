"""Who is drifting: lasting shifts in the set means of each mix from each contractor or plant."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mixsheet.learning.metrics import Floats
from mixsheet.learning.shifts import SHORTEST, Shift, find_shifts
from mixsheet.logs.codes import joint
from mixsheet.logs.labels import levels
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.specifications import Limit, Specification
from mixsheet.marshall.units import convert
from mixsheet.scoring.by_set import SetResults

# The chance of any alarm at all from a steady lab. It is shared equally among all the series.
FALSE_ALARMS = 0.05
# Each quantity's name, and the least scatter that its set means are taken to have.
WATCHED = {
    "stability": ("stability", 0.03),
    "Va": ("air voids", 0.03),
    "Pb": ("binder", 0.03),
    "Gmb": ("density", 0.0005),
    "flow": ("flow", 0.03),
}
_WHO = ("contractor", "plant", "mix", "course")
# Two shifts began together if their dates agree to within so many sets of each.
_SAME_DATE_SETS = 3
# A set is wild at so many times the median distance from its level: four standard deviations.
_WILD = 6
# Fewer sets than these do not show that a shift has ended.
_SETS_BACK = 3
_YEAR = np.timedelta64(365, "D")


@dataclass(frozen=True, eq=False)
class SetSeries:
    """The means of one quantity, in order of date. `who` holds the labels that its sets share."""

    who: dict[str, str]
    quantity: str
    days: np.ndarray
    values: Floats
    specification: Specification | None

    @property
    def limits(self) -> tuple[float | None, float | None]:
        """The limits on its latest set, in the standard unit."""
        own = (
            [item for item in self.specification.limits if item.quantity == self.quantity]
            if self.specification
            else []
        )
        kind = QUANTITIES[self.quantity].kind
        lows = [convert(float(item.low), kind, item.unit) for item in own if item.low is not None]
        highs = [convert(float(item.high), kind, item.unit) for item in own if item.high is not None]
        return max(lows, default=None), min(highs, default=None)


@dataclass(frozen=True)
class Trend:
    """`points_to_lab` says that every contractor's results moved this way at this date."""

    series: SetSeries
    shift: Shift
    points_to_lab: bool = False

    @property
    def after(self) -> float:
        """The mean of the shifted sets, over their latest year at most, without wild values."""
        series, shifted = self.series, slice(self.shift.start, self.shift.end)
        errors = np.abs(series.values - self.shift.levels(len(series.values)))
        is_tame = errors <= _WILD * max(float(np.median(errors)), WATCHED[series.quantity][1])
        days, values = series.days[shifted], series.values[shifted]
        # A slip in a year makes one set the latest by far.
        counted = is_tame[shifted] & (days > days[-2] - _YEAR)
        return float(values[counted].mean()) if counted.any() else self.shift.after

    @property
    def change(self) -> float:
        return self.after - self.shift.before

    @property
    def since(self) -> np.datetime64:
        return self.series.days[self.shift.start]

    @property
    def until(self) -> np.datetime64 | None:
        return self.series.days[self.shift.end - 1] if self.shift.end < len(self.series.days) else None

    def as_dict(self) -> dict[str, Any]:
        return {key: self.series.who[key] or None for key in ("mix", "contractor", "plant")} | {
            "quantity": self.series.quantity,
            "since": str(self.since),
            "until": self.until and str(self.until),
            "change": round(self.change, 4),
            "unit": QUANTITIES[self.series.quantity].shown_unit,
            "before": round(self.shift.before, 4),
            "after": round(self.after, 4),
            "latest": round(self.shift.after, 4),
            "points_to_lab": self.points_to_lab,
        }


@dataclass(frozen=True)
class Trends:
    """`examined` holds the series that were long enough to test."""

    found: list[Trend]
    examined: list[SetSeries]


def find_trends(sets: SetResults) -> Trends:
    everything = _series(sets)
    shifts = find_shifts(
        [(series.values, WATCHED[series.quantity][1]) for series in everything], FALSE_ALARMS
    )
    found = [_trend(series, shift) for series, shift in zip(everything, shifts, strict=True) if shift]
    return Trends([replace(t, points_to_lab=_is_shared(t, found, everything)) for t in found], everything)


def _trend(series: SetSeries, shift: Shift) -> Trend:
    length = len(series.values)
    return Trend(series, shift if shift.end <= length - _SETS_BACK else shift._replace(end=length))


def _series(sets: SetResults) -> list[SetSeries]:
    days = sets.days
    if np.isnat(days).all():
        return []
    labels = {key: levels(sets.label(key).tolist()) for key in _WHO}
    groups = joint(_revisions(sets), *(codes for _, codes in labels.values()))
    order = np.lexsort((days, groups))
    found = []
    for own in np.split(order, np.cumsum(np.bincount(groups))[:-1]):
        who = {key: names[codes[own[0]]] for key, (names, codes) in labels.items()}
        for key in (key for key in WATCHED if key in sets.means):
            known = own[np.isfinite(sets.means[key][own]) & ~np.isnat(days[own])]
            if len(known) >= 2 * SHORTEST and days[known[0]] < days[known[-1]]:
                limits = sets.rows.limits[sets.first[known[-1]]]
                found.append(SetSeries(who, key, days[known], sets.means[key][known], limits))
    return found


def _revisions(sets: SetResults) -> np.ndarray:
    """Number the sets by their limits on binder. Other limits mean another job mix, and that is no drift."""
    each = sets.rows.limits[sets.first].tolist()
    kinds: dict[tuple[Limit, ...], int] = {}
    numbers = {
        key: kinds.setdefault(
            tuple(own for own in item.limits if own.quantity == "Pb") if item else (), len(kinds)
        )
        for key, item in {id(item): item for item in each}.items()
    }
    return np.array([numbers[id(item)] for item in each])


def _onset(trend: Trend) -> tuple[np.datetime64, np.datetime64]:
    days, start = trend.series.days, trend.shift.start
    return days[max(start - 1 - _SAME_DATE_SETS, 0)], days[min(start + _SAME_DATE_SETS, len(days) - 1)]


def _is_shared(trend: Trend, found: list[Trend], everything: list[SetSeries]) -> bool:
    """Whether there are several contractors at that date, and each has a like shift."""
    quantity, (first, last) = trend.series.quantity, _onset(trend)
    at_work = {
        series.who["contractor"]
        for series in everything
        if series.quantity == quantity and series.days[0] < trend.since <= series.days[-1]
    }
    alike = {
        other.series.who["contractor"]
        for other in found
        if other.series.quantity == quantity and other.change * trend.change > 0
        if _onset(other)[0] <= last and first <= _onset(other)[1]
    }
    return len(at_work - {""}) > 1 and at_work - {""} <= alike
