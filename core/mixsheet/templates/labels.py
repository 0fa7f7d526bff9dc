"""A typed label, such as a lot's name, which a cell may hold as a number or as text."""

from typing import Any


def words(value: Any) -> str:
    """Return a label as it reads.

    >>> words(7.0), words(" L  1"), words(None)
    ('7', 'L 1', '')
    """
    return f"{value:.15g}" if isinstance(value, int | float) else " ".join(str(value or "").split())


def label(value: Any) -> str:
    """Return a label as the workbook compares it, whatever its case."""
    return words(value).upper()
