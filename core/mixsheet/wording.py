"""Words: how names are compared, and how numbers and lists stand in messages."""

import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import groupby


def figure(value: float, unit: str = "") -> str:
    """Three significant digits, without an exponent for large values.

    >>> figure(1.2345, "kN"), figure(123456.7)
    ('1.23 kN', '123,457')
    """
    return f"{value:{',.0f' if abs(value) >= 999.5 else '#.3g'}}".rstrip(".") + (f" {unit}" if unit else "")


def listed(items: Sequence[str], separator: str = "; ", most: int = 12) -> str:
    """The first items, and how many follow.

    >>> listed(["A1", "B2", "C3", "D4"], ", ", most=2)
    'A1, B2, and 2 more'
    """
    shown = items if len(items) <= most else [*items[:most], f"and {len(items) - most:,} more"]
    return separator.join(shown)


def capitalised(text: str) -> str:
    """Return the text with a capital first letter, and the other letters as they are.

    >>> capitalised("mean VMA")
    'Mean VMA'
    """
    return text[:1].upper() + text[1:]


def fold(text: str) -> str:
    """Return the text without differences of case, accents and spacing.

    >>> fold(" STABİLİTE\\n（kN） ")
    'stabilite (kn)'
    """
    if text.isascii():
        return " ".join(text.lower().split())
    letters = unicodedata.normalize("NFKD", text.replace("ı", "i").replace("″", '"').replace("”", '"'))
    return " ".join(
        "".join(c for c in letters if not unicodedata.combining(c) and unicodedata.category(c) != "Cf")
        .casefold()
        .split()
    )


def name_key(name: str) -> str:
    """Return the form in which a name that the user types is compared with a heading, a sheet or a key.

    >>> name_key("Air  Voids") == name_key("air_voids")
    True
    """
    return fold(name).replace(" ", "").replace("_", "")


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return ' Did you mean "..."?' for the nearest known name, or nothing if none is near."""
    names = {name_key(candidate): candidate for candidate in known}
    wanted = name_key(name)
    near = [key for key in names if key.startswith(wanted)] or get_close_matches(wanted, names, 1, 0.5)
    return f' Did you mean "{names[near[0]]}"?' if near else ""


def rows_named(numbers: Sequence[int], most: int = 5) -> str:
    """Return rising row numbers in words, with neighbours as spans.

    >>> rows_named([7]), rows_named([2, 3, 4, 9])
    ('row 7', 'rows 2–4, 9')
    """
    return f"{'rows' if len(numbers) > 1 else 'row'} {listed(spans(numbers, '–'), ', ', most)}"


def stretches(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Return the first and last of each run of consecutive numbers.

    >>> stretches([7, 2, 3, 4])
    [(2, 4), (7, 7)]
    """
    runs = ([n for _, n in run] for _, run in groupby(enumerate(sorted(numbers)), lambda at: at[1] - at[0]))
    return [(run[0], run[-1]) for run in runs]


def spans(numbers: Sequence[int], dash: str) -> list[str]:
    return [f"{first}{dash}{last}" if last > first else str(first) for first, last in stretches(numbers)]


def counted(number: int, noun: str) -> str:
    """Return a number with its noun.

    >>> counted(1, "set"), counted(1200, "row")
    ('1 set', '1,200 rows')
    """
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
