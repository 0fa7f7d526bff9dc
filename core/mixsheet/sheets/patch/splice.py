"""Putting cells into a stream of rows, and taking our earlier ones out."""

import re
from collections.abc import Collection, Iterable, Iterator

from mixsheet.xlsx.addresses import MAX_ROWS
from mixsheet.xlsx.markup import CELL_REST, HAS_CONTENT, letters_from, letters_of

_CELL = re.compile(rb'(<c r="([A-Z]+)%b)' % CELL_REST, re.DOTALL)
# `spans` is an optional hint of which columns a row uses. It would now be wrong.
_ROW_START = re.compile(rb'<row r="(\d+)"(?: spans="[^"]*")?')
# Twice as quick as `.*?</c>`.
_TO_CELL_END = rb"[^<]*+(?:<(?!/c>)[^<]*+)*+</c>"
_END = (MAX_ROWS + 1, b"")


def cleared(
    blocks: Iterable[bytes], emptied: Collection[int], vacated: Collection[int], top: int
) -> Iterator[bytes]:
    """Yield the blocks without what `emptied` columns hold, or `vacated` ones' formats from `top`."""
    contents = re.compile(rb'<c r="%b(?=%b)%b' % (letters_of(emptied), HAS_CONTENT, _TO_CELL_END))
    formats = re.compile(rb'<c r="%b%b' % (letters_of(vacated), CELL_REST), re.DOTALL)
    for block in blocks:
        if emptied:
            block = contents.sub(b"", block)
        yield formats.sub(lambda cell: cell[0] if int(cell[1]) <= top else b"", block) if vacated else block


def spliced(
    blocks: Iterable[bytes],
    new: Iterator[tuple[int, bytes]],
    first_column: int,
    restyled: Collection[int] = (),
) -> Iterator[bytes]:
    """Yield the blocks with each `new` row's cells from `first_column`. Rows ascend from 1.

    In those rows, the empty cells of the `restyled` columns are dropped first, which is quicker than merging.
    """
    in_the_way = re.compile(rb'<c r="%b\d' % letters_from(first_column))
    replaced = re.compile(rb'<c r="%b\d+"[^>/]*/>' % letters_of(restyled))
    number, cells = next(new, _END)
    for block in blocks:
        before, *pieces = _ROW_START.split(block)
        out = [before]
        for label, body in zip(pieces[::2], pieces[1::2], strict=True):
            row = int(label)
            while number < row:
                out.append(b'<row r="%d">%b</row>' % (number, cells))
                number, cells = next(new, _END)
            if number != row:
                out += (b'<row r="', label, b'"', body)
                continue
            if body.endswith(b"/></row>"):
                body = replaced.sub(b"", body)
            if body.endswith(b"</c></row>") and not in_the_way.match(body, body.rfind(b'<c r="')):
                out += (b'<row r="', label, b'"', body[:-6], cells, b"</row>")
            else:
                out += (b'<row r="', label, b'"', _merged(body, cells, in_the_way))
            number, cells = next(new, _END)
        yield b"".join(out)
    while (number, cells) != _END:
        yield b'<row r="%d">%b</row>' % (number, cells)
        number, cells = next(new, _END)


def _merged(body: bytes, cells: bytes, in_the_way: re.Pattern[bytes]) -> bytes:
    """Put cells into `body`, a row from just after its number, in the place of any bare formats."""
    last = body.rfind(b'<c r="')
    if last < 0:
        tag, _, rest = body.partition(b">")
        return (
            b"%b>%b</row>%b" % (tag[:-1], cells, rest)
            if tag.endswith(b"/")
            else b"%b>%b%b" % (tag, cells, rest)
        )
    end = body.find(b"</c>", last)
    end = end + 4 if end >= 0 else body.index(b">", last) + 1
    if not (in_the_way.match(body, last) and (first := in_the_way.search(body))):
        return body[:end] + cells + body[end:]
    both = {found[1]: found[0] for found in _CELL.findall(body[first.start() : end] + cells)}
    ordered = [both[letters] for letters in sorted(both, key=lambda letters: (len(letters), letters))]
    return b"".join([body[: first.start()], *ordered, body[end:]])
