"""Patterns for the rows, cells and formulas in a block of `SheetXml`, and reading what they match."""

import html
import re
from collections.abc import Iterable

from mixsheet.xlsx.addresses import MAX_COLUMNS, column_letters

ROW = re.compile(rb'<row r="(\d+)"')
# What follows a cell's column letters: its row, its other attributes and its content.
CELL_REST = rb'(\d+)"([^>/]*)(?:/>|>(.*?)</c>)'
HAS_CONTENT = rb'\d+"[^>/]*>\s*<(?:f|is|v>[^<]|v )'
# Groups: the row's number and its other attributes.
ROW_TAG = re.compile(rb'<row r="(\d+)"([^>]*)>')
# Groups: the attributes and the text.
FORMULA = re.compile(rb"<f\b([^>]*?)(?:/>|>([^<]*)</f>)")
# The elements outside the cells that hold formulas: rules, validations and sparklines.
FORMULA_TAGS = ("{*}f", "{*}formula", "{*}formula1", "{*}formula2")


_ENTITIES = (("&quot;", '"'), ("&apos;", "'"), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"))
_SHARED_INDEX = re.compile(rb"""si=["'](\d+)""")
_ATTRIBUTE = re.compile(rb"""(\w+)\s*=\s*["']([^"']*)""")
_CHARACTER_CODE = re.compile(r"_x([0-9A-Fa-f]{4})_")


def attributes(tag: bytes) -> dict[bytes, bytes]:
    return dict(_ATTRIBUTE.findall(tag))


def free_shared_index(blocks: Iterable[bytes]) -> int:
    """Return a number above those of all the shared formulas in these blocks."""
    return (
        max((int(index) for block in blocks for index in set(_SHARED_INDEX.findall(block))), default=-1) + 1
    )


def is_true(flag: str | bytes | None) -> bool:
    return flag in ("1", "true", b"1", b"true")


def unescape(text: bytes) -> str:
    decoded = text.decode(errors="replace")
    if "&#" in decoded:
        return html.unescape(decoded)
    # Several times as quick for a formula, which holds dozens of these.
    for entity, character in _ENTITIES if "&" in decoded else ():
        decoded = decoded.replace(entity, character)
    return decoded


def decode_characters(text: str) -> str:
    """Return the text with each `_xHHHH_` as its character.

    >>> decode_characters("a_x0009_b")
    'a\\tb'
    """
    return _CHARACTER_CODE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def letters_from(column: int) -> bytes:
    """A pattern for the letters of `column` and of every column to its right.

    >>> letters_from(27)
    b'(?:AB|[B-Z][A-Z]{1}|A[C-Z][A-Z]{0}|[A-Z]{3,})'
    """
    if column >= MAX_COLUMNS:
        return b"(?!)"
    name = column_letters(column)
    later = [
        f"{name[:at]}[{chr(ord(letter) + 1)}-Z][A-Z]{{{len(name) - at - 1}}}"
        for at, letter in enumerate(name)
        if letter != "Z"
    ]
    return f"(?:{'|'.join([name, *later])}|[A-Z]{{{len(name) + 1},}})".encode()


def letters_of(columns: Iterable[int]) -> bytes:
    """A pattern for the letters of these columns. One class is much quicker to match than alternatives.

    >>> letters_of([2, 3, 26, 27])
    b'(?:[CD]|A[AB])'
    """
    endings: dict[str, str] = {}
    for name in map(column_letters, columns):
        endings[name[:-1]] = endings.get(name[:-1], "") + name[-1]
    return f"(?:{'|'.join(f'{start}[{last}]' for start, last in endings.items()) or '(?!)'})".encode()
