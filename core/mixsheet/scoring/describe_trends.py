"""What the summary says about each lasting change, and its chart."""

from collections.abc import Iterator

from mixsheet.learning.shifts import SHORTEST
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.scoring.results import NUMBERS
from mixsheet.scoring.trends import FALSE_ALARMS, WATCHED, Trend, Trends
from mixsheet.sheets.summary import Section, TimeChart

_MOST_CHARTS = 12


def trends_section(trends: Trends) -> Iterator[Section]:
    if not trends.examined:
        return
    lines = [
        *dict.fromkeys(map(_of_the_lab, (t for t in trends.found if t.points_to_lab))),
        *map(_sentence, trends.found),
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
        charts=list(map(_chart, trends.found[:_MOST_CHARTS])),
        digest=(),
    )


def _who(trend: Trend) -> str:
    who = trend.series.who
    return (
        ", ".join(filter(None, (who["contractor"], who["plant"], who["mix"] or who["course"]))) or "All sets"
    )


def _amount(value: float, key: str, with_unit: bool = True) -> str:
    quantity = QUANTITIES[key]
    return f"{value:.{quantity.decimals}f} {quantity.shown_unit if with_unit else ''}".strip()


def _sentence(trend: Trend) -> str:
    key, shift, days = trend.series.quantity, trend.shift, trend.series.days
    size = f"{'up' if trend.change > 0 else 'down'} {_amount(abs(trend.change), key)}"
    levels = f"from {_amount(shift.before, key, False)} to {_amount(trend.after, key, False)}"
    name = f"{_who(trend)}: {WATCHED[key][0]}"
    if trend.until:
        return f"{name} went {size} ({levels}) between {trend.since} and {trend.until}, and then came back."
    sentence = f"{name} {'are' if key == 'Va' else 'is'} {size} since {trend.since} ({levels})"
    if shift.settled > shift.start:
        sentence += f", drifting to {_amount(shift.after, key)} by {days[shift.settled]}"
    return f"{sentence}{_margin(trend)}."


def _margin(trend: Trend) -> str:
    key, now = trend.series.quantity, trend.shift.after
    sides = zip(trend.series.limits, ("minimum", "maximum"), (1, -1), strict=True)
    margins = [(sign * (now - limit), name, limit) for limit, name, sign in sides if limit is not None]
    if not margins:
        return ""
    margin, name, limit = min(margins)
    side = "above" if now >= limit else "below"
    return f": {_amount(abs(margin), key)} {side} the {name} of {_amount(limit, key)}"


def _of_the_lab(trend: Trend) -> str:
    way, name = "rose" if trend.change > 0 else "fell", WATCHED[trend.series.quantity][0]
    return (
        f"Every contractor's {name} {way} at about the same date. That points to the lab, not to the mixes."
    )


def _chart(trend: Trend) -> TimeChart:
    series = trend.series
    return TimeChart(
        f"{_who(trend)}: {WATCHED[series.quantity][0]}",
        NUMBERS[series.quantity],
        series.days,
        series.values,
        trend.shift.levels(len(series.values)),
        [limit for limit in series.limits if limit is not None],
    )
