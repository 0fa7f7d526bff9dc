"""Dates typed as text. One that could be day-first or month-first is never guessed."""

import datetime as dt
import re
from collections.abc import Callable

import numpy as np

from mixsheet.errors import Answer, Question, asking
from mixsheet.wording import fold

_MONTHS = (
    "jan ene oca",
    "feb fev sub",
    "mar",
    "apr abr avr nis",
    "may mai mei",
    "jun juin haz",
    "jul juil tem",
    "aug ago aou agu",
    "sep set eyl",
    "oct out okt eki",
    "nov kas",
    "dec dic dez des ara",
)
_ORDERS = (Answer("--dates", "dmy", "day, month, year"), Answer("--dates", "mdy", "month, day, year"))
_TIME = r"(?:[ t,]+\d{1,2}:\d\d[\d:.]*\s?(?:[ap]m|z|[-+][\d:]+)?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)日?{_TIME}|((?:19|20)\d\d)(\d\d)(\d\d)")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}")
_DAY_NAME = re.compile(
    rf"(?P<day>\d\d?)(?:st|nd|rd|th)?[-/. ]*(?P<month>[a-z]{{3,9}})[-/., ]+(?P<year>\d{{4}}|\d\d){_TIME}"
)
_NAME_DAY = re.compile(
    rf"(?P<month>[a-z]{{3,9}})[-/. ]+(?P<day>\d\d?)(?:st|nd|rd|th)?[-/, ]+(?P<year>\d{{4}}){_TIME}"
)


def _date(year: str, month: str | int, day: str) -> dt.date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return dt.date(century + int(year), int(month), int(day))
    except ValueError:
        return None


def readings(text: str) -> tuple[dt.date | None, dt.date | None]:
    """Return the text's date if days come first, and its date if months do.

    >>> readings("13/02/2024")
    (datetime.date(2024, 2, 13), None)
    """
    text = fold(text)
    if found := _YEAR_LAST.fullmatch(text):
        first, _, second, year = found.groups()
        return _date(year, second, first), _date(year, first, second)
    date = None
    if found := _YEAR_FIRST.fullmatch(text):
        date = _date(*filter(None, found.groups()))
    elif found := _DAY_NAME.fullmatch(text) or _NAME_DAY.fullmatch(text):
        named = (n for n, names in enumerate(_MONTHS, 1) if found["month"].startswith(tuple(names.split())))
        date = _date(found["year"], next(named, 0), found["day"])
    return date, date


def parse_dates(texts: list[str], order: str | None, where: Callable[[int], str]) -> np.ndarray:
    """Return datetime64 days, NaT where a text is no date. One day above 12 settles the order for all."""
    both = {text: readings(text) for text in dict.fromkeys(texts)}
    if order is None:
        shown = {"dmy" if dmy else "mdy" for dmy, mdy in both.values() if bool(dmy) != bool(mdy)}
        unsure = next((text for text, (dmy, mdy) in both.items() if dmy and mdy and dmy != mdy), None)
        if len(shown) != 1 and unsure:
            text = f'the date "{unsure}" could be day-first or month-first. Which is it?'
            raise asking(Question(where(texts.index(unsure)), text, _ORDERS, tuple(filter(None, both))[:4]))
        chosen = {
            text: (mdy or dmy) if shown == {"mdy"} else (dmy or mdy) for text, (dmy, mdy) in both.items()
        }
    else:
        chosen = {text: pair[order == "mdy"] for text, pair in both.items()}
    days = {text: np.datetime64(date, "D") for text, date in chosen.items()}
    return np.array([days[text] for text in texts], "datetime64[D]")


def are_swapped(dates: np.ndarray, stored: np.ndarray) -> bool:
    """Return whether a spreadsheet made month-first dates of day-first ones, or the reverse.

    It leaves those with a day above 12 as text. The `stored` ones then jump about, until swapped back.
    """
    dates, stored = dates[~np.isnat(dates)], stored[~np.isnat(dates)]
    years, months = dates.astype("datetime64[Y]"), dates.astype("datetime64[M]")
    days = (dates - months).astype(int)
    if not stored.any() or stored.all() or ((days < 12) != stored).any():
        return False
    back = (years.astype("datetime64[M]") + days).astype("datetime64[D]") + (months - years).astype(int)
    as_read, swapped = (np.abs(np.diff(own)).sum() for own in (dates, np.where(stored, back, dates)))
    return bool(2 * swapped < as_read)
