"""Cells as worksheet XML, a column at a time. A cell's "tail" is all of it that follows its address."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from mixsheet.errors import InputError
from mixsheet.xlsx.addresses import column_letters
from mixsheet.xlsx.values import (
    ERROR_TEXTS,
    ERRORS,
    MAX_TEXT,
    NOT_AVAILABLE,
    Moment,
    date_format,
    is_error,
    plain,
    serial_date,
)

# Characters that XML cannot hold or would alter, and text that only looks like their escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[_\x00-\x1f])")
_RESULTS: dict[Any, Any] = {None: "", NOT_AVAILABLE: ERRORS[NOT_AVAILABLE]}


def escape_characters(text: str) -> str:
    """Return the text with `_xHHHH_` for each character that XML cannot hold.

    >>> escape_characters("a\\rb _x000D_")
    'a_x000D_b _x005F_x000D_'
    """
    if text.isprintable() and "_x" not in text:  # Many times quicker than the search.
        return text
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _xml(text: str) -> bytes:
    return escape_characters(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").encode()


def _digits(numbers: list[Any]) -> bytes:
    """Exact shortest digits between commas, ten times as fast as `repr`."""
    return to_json(numbers, inf_nan_mode="null")[1:-1]


def formula_element(text: str, attributes: str = "") -> bytes:
    """Return the XML of a formula, given with or without its `=`."""
    return b"<f%b>%b</f>" % (attributes.encode(), _xml(text.removeprefix("=")))


def cell_content(value: float | str | None, formula: bytes = b"") -> bytes:
    """Return a cell's XML from its type on. With the XML of a `formula`, `value` is its saved result.

    >>> cell_content(True), cell_content("", formula_element("A1"))
    (b' t="b"><v>1</v></c>', b' t="str"><f>A1</f><v></v></c>')
    """
    if value is None:
        return b">%b</c>" % formula if formula else b"/>"
    if isinstance(value, str):
        space = b' xml:space="preserve"' if value != value.strip() or "\n" in value else b""
        if formula:
            return b' t="str">%b<v%b>%b</v></c>' % (formula, space, _xml(value))
        return b' t="inlineStr"><is><t%b>%b</t></is></c>' % (space, _xml(value))
    if is_error(value):
        return b' t="e">%b<v>%b</v></c>' % (formula, ERROR_TEXTS[int(value)].encode())
    if isinstance(value, bool):
        return b' t="b">%b<v>%d</v></c>' % (formula, value)
    return b">%b<v>%r</v></c>" % (formula, value)


class ValueCells:
    """Makes tails in one style. `date_style` gives the style for a date's number format."""

    def __init__(self, style: int, date_style: Callable[[str], int]) -> None:
        self._style = b' s="%d"' % style if style else b""
        self._date_style = date_style
        self._text = lru_cache(maxsize=4096)(self._text_tail)

    def of(self, values: NDArray[Any] | list[Any]) -> list[bytes]:
        items = values if isinstance(values, list) else values.tolist()
        is_numeric = not isinstance(values, list) and values.dtype.kind == "f"
        types = {float} if is_numeric else set(map(type, items))
        if types == {str}:
            return list(map(self._text, items))
        if items and types <= {float, int, type(None)}:
            return self._numbers(items, b"", b"/>")
        return [self._text(item) if type(item) is str else self._tail(plain(item)) for item in items]

    def of_formulas(self, formulas: Sequence[bytes], values: NDArray[Any]) -> list[bytes]:
        """Return the tails of formulas, given as XML, with their results. No result is an empty text."""
        results = (_RESULTS.get(value, value) for value in map(plain, values.tolist()))
        return [
            self._style + cell_content(result, formula)
            for formula, result in zip(formulas, results, strict=True)
        ]

    def of_one_formula(self, formula: bytes, values: NDArray[Any]) -> list[bytes]:
        """The same for cells that share a formula."""
        items = values.tolist()
        if values.dtype.kind != "f" or not items:
            distinct = list(dict.fromkeys(items))
            tails = dict(
                zip(
                    distinct,
                    self.of_formulas([formula] * len(distinct), np.array(distinct, object)),
                    strict=True,
                )
            )
            return [tails[item] for item in items]
        return self._numbers(items, formula, cell_content("", formula))

    def _numbers(self, numbers: list[Any], formula: bytes, gap: bytes) -> list[bytes]:
        opening, closing, digits = b"%b>%b<v>" % (self._style, formula), b"</v></c>", _digits(numbers)
        tails = b"".join([opening, digits.replace(b",", closing + b"," + opening), closing]).split(b",")
        if b"n" in digits:
            null, empty = opening + b"null" + closing, self._style + gap
            return [empty if tail == null else tail for tail in tails]
        return tails

    def _tail(self, value: Any) -> bytes:
        if value is None or isinstance(value, str):
            return self._text(value or "")
        if isinstance(value, Moment):
            if (serial := serial_date(value)) < 0:  # Excel has no dates before 1900.
                return self._text(str(value))
            return b' s="%d"%b' % (self._date_style(date_format(value)), cell_content(serial))
        return self._style + cell_content(value)

    def _text_tail(self, text: str) -> bytes:
        if not text:
            return self._style + b"/>"
        if len(text) > MAX_TEXT:
            raise InputError(
                f"The text that starts {text[:40]!r} is longer than the {MAX_TEXT:,} characters that a "
                "workbook's cell holds. Shorten it, or write a .csv."
            )
        return self._style + cell_content(text)


def rows_of_cells(numbers: Sequence[int], columns: Mapping[int, list[bytes]]) -> list[bytes]:
    """Each row's cells, from its number (counting from 1) and each column's tails."""
    labels = [b'%d"' % number for number in numbers]
    pieces: list[list[bytes]] = []
    for column in sorted(columns):
        pieces += [f'<c r="{column_letters(column)}'.encode()] * len(labels), labels, columns[column]
    return list(map(b"".join, zip(*pieces, strict=True))) if pieces else [b""] * len(labels)
