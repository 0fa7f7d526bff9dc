"""A formula's text as tokens. Whatever reads or rewrites a formula starts here."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from mixsheet.xlsx.addresses import MAX_COLUMNS, MAX_ROWS, Box, unquote_sheet

Token = re.Match[str]

_COLUMN = r"\$?(?:[A-W][A-Z]{2}|X[A-E][A-Z]|XF[A-D]|[A-Z]{1,2})"
_ROW = r"\$?[1-9]\d{0,6}"
_BRACKETS = r"\[(?:'.|[^]['])*\]"
_OPERAND = (
    r'(?P<text>"(?:[^"]|"")*")'
    r"|(?P<prefix>(?:'(?:[^']|'')+'|\[[^][]+\][\w.:]*|[\w.]+(?::[\w.]+)?)!)?(?:"
    r"(?P<call>[\w.]+)\("
    rf"|(?P<cells>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(\[])"
    rf"|(?P<table>[\w.\\]*)\[(?P<items>(?:'.|[^][']|{_BRACKETS})*+)\]"
    rf"|(?P<error>#REF!(?:[$A-Z]+[$\d]+(?::[$A-Z]+[$\d]+)?)?|#N/A|#[\w/]+[!?])"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?)"
    r"|(?P<name>[\w\\][\w.?\\]*))"
)
_TOKEN = re.compile(_OPERAND + "|<>|<=|>=|.", re.IGNORECASE | re.DOTALL)
# Looking ahead for a first character passes over the signs quickly.
_OPERAND_ALONE = re.compile(rf"(?=[^-+*/^&<>=(), ])(?:{_OPERAND})", re.IGNORECASE | re.DOTALL)
_FUNCTION_PREFIX = re.compile(r"^(?:_XL(?:FN|WS|L|UDF)\.)+")
_TABLE_ITEM = re.compile(r"\[((?:'.|[^]['])*)\]|([^][,: ][^][,:]*)")
_CORNER = re.compile(r"(?:(\$?)[A-Za-z]+)?(?:(\$?)\d+)?")


def tokens(formula: str) -> Iterator[Token]:
    """Yield each token. Its group says what it is: text, call, cells, items, error, number or name.

    `prefix` is the sheet or file before it. Any other token is a sign, a bracket or a space.
    """
    return _TOKEN.finditer(formula)


def substituted(formula: str, change: Callable[[Token], str]) -> str:
    """Return the formula with each text, reference, name, number and function changed. Signs stay."""
    return _OPERAND_ALONE.sub(change, formula)


def function_name(token: Token) -> str:
    """Return a call's function in capitals, without the prefix that files give it.

    >>> [function_name(token) for token in tokens("_xlfn.stdev.s([1]!_xll.Mix_Va(") if token["call"]]
    ['STDEV.S', 'MIX_VA']
    """
    return _FUNCTION_PREFIX.sub("", token["call"].upper())


def unquoted(prefix: str) -> str:
    """What stands before a `!`: a sheet, a run of sheets, or another file."""
    return unquote_sheet(prefix.removesuffix("!"))


def other_file(prefix: str) -> str | None:
    """The link's number or the file's name, if the prefix leads out of the workbook.

    >>> other_file("'[2]Lab log'!"), other_file("'Lab log'!")
    ('2', None)
    """
    found = re.search(r"\[(.+)\]|([^\\/]+\.xlam?)$", unquoted(prefix), re.IGNORECASE)
    return found and (found[1] or found[2])


def table_items(items: str) -> tuple[set[str], list[str]]:
    """Return the parts of a Table, and its headings, that a structured reference names.

    >>> table_items("[#This Row],[Pb '[%']]"), table_items("@Gmb")
    (({'#this row'}, ['Pb [%]']), ({'#this row'}, ['Gmb']))
    """
    bare = items.removeprefix("@")
    words = [bare] if bare else []
    if bare.lstrip().startswith("["):
        words = [bracketed or plain for bracketed, plain in _TABLE_ITEM.findall(bare)]
    parts = {word.lower() for word in words if word.startswith("#")}
    if items.startswith("@"):
        parts.add("#this row")
    return parts, [re.sub("'(.)", r"\1", word) for word in words if not word.startswith("#")]


class Reference(NamedTuple):
    """`moves` says, for each edge of the box, whether it follows a copy. None is the edge of the sheet."""

    prefix: str
    box: Box
    moves: tuple[bool | None, ...]

    def moved(self, down: int, across: int) -> Box:
        """Return the cells that a copy of the formula reads. Like Excel, it wraps at the sheet's edge."""
        (top, left, bottom, right), moves = self.box, self.moves
        top = (top + down) % MAX_ROWS if moves[0] else top
        left = (left + across) % MAX_COLUMNS if moves[1] else left
        bottom = (bottom + down) % MAX_ROWS if moves[2] else bottom
        right = (right + across) % MAX_COLUMNS if moves[3] else right
        if top <= bottom and left <= right:
            return Box(top, left, bottom, right)
        return Box(min(top, bottom), min(left, right), max(top, bottom), max(left, right))

    @property
    def is_cell(self) -> bool:
        """Whether it, and each copy of it, is one cell."""
        return self.box[:2] == self.box[2:] and self.moves[:2] == self.moves[2:]

    @property
    def stretches(self) -> bool:
        """Whether a copy covers more or fewer cells, as one of `A$1:A5` does."""
        return self.moves[:2] != self.moves[2:]


@lru_cache(maxsize=4096)
def reference(prefix: str | None, cells: str) -> Reference:
    first, _, last = cells.partition(":")
    corners = (_CORNER.match(corner) for corner in (first, last or first))
    signs = [sign for corner in corners if corner for sign in (corner[2], corner[1])]
    box = Box.parse(cells.replace("$", ""))
    return Reference(prefix or "", box, tuple(None if sign is None else not sign for sign in signs))
