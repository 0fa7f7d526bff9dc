"""What the summary says about each lasting change, and its chart."""

from collections.abc import Iterator

import numpy as np

from mixsheet.learning.shifts import SHORTEST
from mixsheet.scoring.own_units import OwnUnits
from mixsheet.scoring.trends import FALSE_ALARMS, WATCHED, Trend, Trends
from mixsheet.sheets.summary import Section, TimeChart

_MOST_CHARTS = 12


def trends_section(trends: Trends, units: OwnUnits) -> Iterator[Section]:
    if not trends.examined:
        return
    lines = [
        *dict.fromkeys(map(_of_the_lab, (t for t in trends.found if t.points_to_lab))),
        *(_sentence(trend, units) for trend in trends.found),
    ]
    method = (
        f"Each mix from each contractor or plant was tested if it has {2 * SHORTEST} or more sets with a "
        f"date. If nothing has changed, the chance of a false alarm is at most {100 * FALSE_ALARMS:.0f} %."
    )
    tested = ", ".join(dict.fromkeys(WATCHED[series.quantity][0] for series in trends.examined))
    if any(not (trend.series.who["contractor"] or trend.series.who["plant"]) for trend in trends.found):
        lines.append('To see whose mix has changed, give the log a column "Contractor" or "Plant".')
    yield Section(
        "Trends",
        lines or [f"No lasting change was found in: {tested}."],
        notes=[method],
        charts=[_chart(trend, units) for trend in trends.found[:_MOST_CHARTS]],
        digest=(),
    )


def _who(trend: Trend) -> str:
    who = trend.series.who
    return (
        ", ".join(filter(None, (who["contractor"], who["plant"], who["mix"] or who["course"]))) or "All sets"
    )


def _sentence(trend: Trend, units: OwnUnits) -> str:
    key, shift, days = trend.series.quantity, trend.shift, trend.series.days
    size = f"{'up' if trend.change > 0 else 'down'} {units.amount(key, abs(trend.change))}"
    levels = f"from {units.amount(key, shift.before, False)} to {units.amount(key, trend.after, False)}"
    name = f"{_who(trend)}: {WATCHED[key][0]}"
    if trend.until:
        return f"{name} went {size} ({levels}) between {trend.since} and {trend.until}, and then came back."
    sentence = f"{name} {'are' if key == 'Va' else 'is'} {size} since {trend.since} ({levels})"
    if shift.settled > shift.start:
        sentence += f", drifting to {units.amount(key, shift.after)} by {days[shift.settled]}"
    return f"{sentence}{_margin(trend, units)}."


def _margin(trend: Trend, units: OwnUnits) -> str:
    key, now = trend.series.quantity, trend.shift.after
    sides = zip(trend.series.limits, ("minimum", "maximum"), (1, -1), strict=True)
    margins = [(sign * (now - limit), name, limit) for limit, name, sign in sides if limit is not None]
    if not margins:
        return ""
    margin, name, limit = min(margins)
    side = "above" if now >= limit else "below"
    return f": {units.amount(key, abs(margin))} {side} the {name} of {units.amount(key, limit)}"


def _of_the_lab(trend: Trend) -> str:
    way, name = "rose" if trend.change > 0 else "fell", WATCHED[trend.series.quantity][0]
    return (
        f"Every contractor's {name} {way} at about the same date. That points to the lab, not to the mixes."
    )


def _chart(trend: Trend, units: OwnUnits) -> TimeChart:
    series, key = trend.series, trend.series.quantity
    return TimeChart(
        f"{_who(trend)}: {WATCHED[key][0]}",
        units.heading(key),
        series.days,
        units.values(key, series.values),
        units.values(key, trend.shift.levels(len(series.values))),
        units.values(key, np.array([limit for limit in series.limits if limit is not None])).tolist(),
    )
