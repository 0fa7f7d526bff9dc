"""Python values as a spreadsheet stores them."""

import datetime as dt
import math
import sys
from typing import Any, TypeAlias

Value: TypeAlias = float | str | bool | dt.date | dt.time | dt.timedelta | None
NOT_AVAILABLE = "#N/A"
EPOCH = dt.datetime(1899, 12, 30)
DAYS_TO_1904 = 1462  # By how much a date's number is smaller in the other calendar.
MAX_TEXT = 32_767

Moment = dt.date | dt.time | dt.timedelta

_DAY = dt.timedelta(days=1)


# An error is 0x800A0000 plus Excel's number for it, read as a signed 32-bit integer.
_ERROR_BASE = 0x800A0000 - 2**32
_ERROR_NUMBERS = {
    "#NULL!": 2000, "#DIV/0!": 2007, "#VALUE!": 2015, "#REF!": 2023, "#NAME?": 2029, "#NUM!": 2036,
    "#N/A": 2042, "#GETTING_DATA": 2043, "#SPILL!": 2045, "#CALC!": 2050,
}  # fmt: skip
ERRORS = {text: _ERROR_BASE + number for text, number in _ERROR_NUMBERS.items()}
ERROR_TEXTS = {code: text for text, code in ERRORS.items()}


def is_error(cell: Any) -> bool:
    """Whether this is any of Excel's errors, also one that a later Excel adds."""
    return type(cell) is int and 0 <= cell - _ERROR_BASE <= 0xFFFF


def plain(value: Any) -> Value:
    """A numpy or pandas scalar as Python's own; None for whatever stands for no value."""
    # There is no such scalar before numpy is imported, and `check` has no other use for it.
    if (generic := getattr(sys.modules.get("numpy"), "generic", None)) and isinstance(value, generic):
        is_time = value.dtype.kind in "Mm"
        value = (value.astype(f"{value.dtype.kind}8[us]") if is_time else value).item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or type(value).__name__ in ("NaTType", "NAType"):
        return None
    return value if isinstance(value, int | str | Moment) else str(value)


def serial_date(moment: Moment) -> float:
    """Days in Excel's calendar, which has a 29 February 1900.

    >>> serial_date(dt.date(2008, 1, 1)), serial_date(dt.time(6))
    (39448.0, 0.25)
    """
    if isinstance(moment, dt.timedelta):
        return moment / _DAY
    if isinstance(moment, dt.time):
        return (dt.datetime.combine(EPOCH, moment, None) - EPOCH) / _DAY
    if not isinstance(moment, dt.datetime):
        moment = dt.datetime.combine(moment, dt.time())
    days = (moment.replace(tzinfo=None) - EPOCH) / _DAY
    return days if days >= 61 else days - 1


def date_format(moment: Moment) -> str:
    if isinstance(moment, dt.timedelta):
        return "[h]:mm:ss"
    if isinstance(moment, dt.time):
        return "hh:mm:ss"
    timed = isinstance(moment, dt.datetime) and moment.time() != dt.time()
    return "yyyy-mm-dd hh:mm" if timed else "yyyy-mm-dd"
