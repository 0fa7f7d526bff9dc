"""Comma-, semicolon- and tab-separated files."""

import csv
import io
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from statistics import mode

import numpy as np

from mixsheet.errors import InputError
from mixsheet.tables.encodings import UNICODE, decoded
from mixsheet.tables.grid import Grid, grid_from_rows
from mixsheet.tables.typed_numbers import parse_number
from mixsheet.xlsx.limits import ROW_LIMIT, too_many_rows

_SAMPLE_CHARACTERS = 8000
_DELIMITER = re.compile(r"[,;\t|]")
_LONE_QUOTE = re.compile(r'(?<![^,;\t|\n])"(?![^,;\t|\r\n])')
# Markup, PDF, JSON or binary data.
_NOT_A_TABLE = re.compile(r'^\s*(<[?!a-zA-Z]|%PDF|[{\[]\s*["{])|([\x00-\x08].{0,50}){3}', re.DOTALL)


def read_text(path: Path, data: bytes, encoding: str | None = None) -> Grid:
    if data.count(b"\n", 0, -2) > ROW_LIMIT:  # The last line's end begins no row.
        raise too_many_rows(str(path))
    text, used = decoded(str(path), data, encoding)
    if _NOT_A_TABLE.search(text[:_SAMPLE_CHARACTERS]):
        raise InputError(f"{path} is not a table. Open it in Excel and save it as .xlsx or as CSV UTF-8.")
    if named := re.match(r"\"?sep=(.)\"?\r?\n", text):
        text = text[named.end() :]
    delimiter = named[1] if named else _delimiter(text[:_SAMPLE_CHARACTERS])
    text = _with_ditto_signs(text, delimiter)
    counts = array("i")
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    del text
    grid = grid_from_rows(_rows(path, stream, delimiter, counts), str(path))
    grid.path, grid.field_counts = path, np.array(counts)
    grid.delimiter = delimiter
    grid.decimal = "." if delimiter == "," else None
    grid.is_encoding_guessed = not encoding and used not in UNICODE
    return grid


def _delimiter(sample: str) -> str:
    whole_lines = (
        "\n".join(sample.splitlines()[: -1 if len(sample) == _SAMPLE_CHARACTERS else None]) or sample
    )
    first, *others = whole_lines.splitlines() or [""]
    divided = [line for line in others if _DELIMITER.search(line)]
    # Under a single heading, 4,5 is one number.
    if divided and not _DELIMITER.search(first) and all(parse_number(line.strip()) for line in divided):
        return ";"
    if len(present := set(_DELIMITER.findall(whole_lines))) == 1:
        return present.pop()
    import clevercsv  # It takes a fifth of a second to load.

    dialect = clevercsv.Detector().detect(
        _LONE_QUOTE.sub("", whole_lines.replace("\0", "")), delimiters=[",", ";", "\t", "|"]
    )
    return (dialect and dialect.delimiter) or ","


def _with_ditto_signs(text: str, delimiter: str) -> str:
    """Put 〃 for each lone quotation mark in a full row, which would otherwise open a quoted text."""
    lone = re.compile(rf'(?<![^{re.escape(delimiter)}\n])"(?![^{re.escape(delimiter)}\r\n])')
    if '"' not in text or not lone.search(text):
        return text
    lines = text.split("\n")
    usual = mode(line.count(delimiter) for line in lines[:1000] if line.strip())
    for number, line in enumerate(lines):
        if line.count(delimiter) == usual and '"' not in (signed := lone.sub("〃", line)):
            lines[number] = signed
    return "\n".join(lines)


def _rows(path: Path, stream: io.TextIOWrapper, delimiter: str, counts: "array[int]") -> Iterator[list[str]]:
    # Strict, because one unclosed quotation mark would otherwise swallow the rest of the file.
    try:
        for row in csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True):
            counts.append(len(row))
            yield row
    except csv.Error as error:
        raise InputError(
            f"{path}, row {len(counts) + 1}: a quotation mark is not closed, or the file is cut short. "
            "Correct that row, or save the file again."
        ) from error
