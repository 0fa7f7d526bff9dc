"""The words and numbers that the copy's sheets show. Any other text in the file tells something new."""

import re
from collections.abc import Iterator
from contextlib import suppress

from mixsheet.marshall.units import UNITS
from mixsheet.sharing.draft import Draft
from mixsheet.wording import fold
from mixsheet.xlsx.number_formats import section_for, style_formats
from mixsheet.xlsx.tokens import tokens

_WORD = re.compile(r"\d+(?:\.\d+)?(?:e[-+]\d+)?|[^\W\d_]+")
# What spreadsheet programs write by themselves, and the usual choices of a laboratory's drop-down lists.
_STOCK = """
    page of sheet table column chart series picture image text box textbox shape rectangle group check button
    drop down option list total office theme style normal this workbook thisworkbook default unnamed
    yes no true false ok not na none pass fail passed failed checked accept reject accepted rejected pending
    retest in outside range missing invalid wearing base binder surface course enter type choose select
    number value date between from to and or the an must be is percent specimen set
"""
_COMMON = frozenset(_WORD.findall(fold(" ".join([_STOCK, *(u for units in UNITS.values() for u in units)]))))


def _is_round(number: float) -> bool:
    """Return whether a number is such as any rule has: 0, 8.5, 100, 1E+307 or 9999.

    >>> [_is_round(number) for number in (0.075, 2500, 1e9, 99999, 8.006, 120000)]
    [True, True, True, True, False, False]
    """
    digits = f"{number:.12e}".partition("e")[0].replace(".", "").rstrip("0")
    return digits == "1" or set(digits) == {"9"} or (len(digits) <= 3 and number < 10_000)


def _words(text: str) -> set[str]:
    found = set()
    for word in set(_WORD.findall(fold(text))):
        if word[0].isdecimal():
            found |= set() if _is_round(float(word)) else {f"{float(word):.12g}"}
        elif len(word) > 1 or not word.isascii():
            found.add(word)
    return found - _COMMON


def constants(formula: str) -> list[str]:
    """Return the texts and numbers that are typed into a formula.

    >>> constants('IF(A2>8.5,"low",B1)')
    ['8.5', 'low']
    """
    return [
        token["number"] or token["text"][1:-1]
        for token in tokens(formula)
        if token["number"] or token["text"]
    ]


class Seen:
    """Make it once the cells that go are known. What the user has chosen to keep counts as shown."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._known = draft, set[str]()
        self._sources = self._texts()

    def tells(self, text: str) -> bool:
        """Return whether the text has a word or a number that no sheet shows. Sheets are read as needed."""
        unknown = _words(text) - self._known
        with suppress(StopIteration):
            while unknown:
                self._known |= _words(next(self._sources))
                unknown -= self._known
        return bool(unknown)

    def _texts(self) -> Iterator[str]:
        draft = self._draft
        yield " ".join(name for name in draft.package.sheets if name not in draft.gone)
        for _, _, link in list(draft.walk("drawing", "chart")):
            paragraphs = draft.tree(link.target).iter("{*}p")
            yield " ".join("".join(run.text or "" for run in item.iter("{*}t")) for item in paragraphs)
        codes = style_formats(draft.package)
        for sheet in sorted(draft.sheets, key=lambda sheet: draft.package.size(draft.package.sheets[sheet])):
            cells, removed = draft.book.cells(sheet), draft.removed[sheet].cells
            shown = {
                (value, codes.get(cells.tags.get(place, {}).get(b"s", b"")))
                for place, value in cells.values.items()
                if place not in removed
            }
            yield " ".join(value for value, _ in shown if isinstance(value, str))
            formulas = {formula for spot, formula in draft.formulas(sheet) if spot not in draft.as_values}
            yield " ".join(formula.text for formula in formulas)
            yield " ".join({section_for(code, value).words for value, code in shown if code})
            yield " ".join(repr(value) for value, _ in shown if isinstance(value, float))
