"""A short record of what we wrote in a column or sheet, to tell later whether the user has typed there.

It ignores where cells are and what formulas currently give, so sorting, inserting, filling down,
recalculating and saving in another program all leave it true. docs/workbook-format.md has the format.
"""

import base64
import hashlib
import re
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixsheet.sheets.patch.references import without_references
from mixsheet.xlsx.formula_text import CellFormula

Hashes = NDArray[np.uint64]

_HEADER = struct.Struct("<?IIQQ")
_PROBES = 4
_WORTH_A_PATTERN = 20
_MAX_FILTER_BYTES = 5600  # As text, it must fit one formula.
_WRAP = 2**64
# People type few digits, and calculations give many. The first tolerance is the wider, so that a number
# which a program has cut to 15 digits never turns from long to short.
_TYPED_DIGITS, _SHORT_WHEN_WRITTEN, _SHORT_WHEN_READ = 8, 5e-14, 1e-14
_NUMBER = re.compile(r"\d*\.?\d+(?:E[-+]?\d+)?")
_UNSTABLE_TEXT = re.compile(r"(?:_x[0-9A-Fa-f]{4})+_|[\s\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@lru_cache(maxsize=4096)
def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def _mixed(bits: NDArray[Any]) -> Hashes:
    """The SplitMix64 finaliser."""
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> 31


@dataclass(frozen=True)
class Hashed:
    """For each cell, a hash of its constant and of its kind of content. 0 stands for none."""

    exact: Hashes
    shape: Hashes

    @classmethod
    def of_numbers(cls, numbers: NDArray[np.float64], *, written: bool) -> "Hashed":
        with np.errstate(all="ignore"):
            # Times pi, so that round numbers do not lie on the edges of the steps of 1 part in 65,536.
            exact = _mixed(((numbers * np.pi + 0.0).view(np.uint64) >> 36) + 1)
            power = np.floor(np.log10(np.abs(numbers) * (1 + 1e-12) + 1e-290))
            scaled = numbers * 10.0 ** (_TYPED_DIGITS - 1 - power)
            digits = np.rint(scaled)
            short = np.abs(scaled - digits) <= np.abs(scaled) * (
                _SHORT_WHEN_WRITTEN if written else _SHORT_WHEN_READ
            )
        shape = _mixed((digits * 1024 + power + 0.5).view(np.uint64))
        return cls(exact, np.where(short, shape, np.uint64(0)))

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Hashed":
        places = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        stable = [_UNSTABLE_TEXT.sub("", text) for text in places]
        index = np.fromiter(map(places.__getitem__, texts), np.intp, len(texts))
        exact = np.array([_hash(text) for text in stable], np.uint64)
        shape = np.array([_hash("~" + _NUMBER.sub("0", text)) for text in stable], np.uint64)
        return cls(exact[index], shape[index])

    @classmethod
    def of_formulas(cls, formulas: Sequence[str], rows: Sequence[int]) -> "Hashed":
        found, above, shape = [], CellFormula("", None), 0
        for formula, row in zip(formulas, rows, strict=True):
            # Most formulas are the one above, filled down.
            if len(formulas) < _WORTH_A_PATTERN or above.at(row, 0) != formula:
                above, shape = CellFormula(formula, None, row), _hash("=" + _formula_shape(formula))
            found.append(shape)
        return cls(np.zeros(len(found), np.uint64), np.array(found, np.uint64))

    @classmethod
    def joined(cls, pieces: Iterable["Hashed"]) -> "Hashed":
        listed = [cls.of_texts([]), *pieces]
        return cls(
            np.concatenate([one.exact for one in listed]), np.concatenate([one.shape for one in listed])
        )

    def tally(self) -> tuple[int, int, int]:
        """The number of constants, and the sums of their hashes and of the squares of those."""
        return int(np.count_nonzero(self.exact)), int(self.exact.sum()), int((self.exact * self.exact).sum())


@lru_cache(maxsize=1024)
def _formula_shape(formula: str) -> str:
    """What stays when a formula is moved, or respelled by another program."""
    text = without_references(_UNSTABLE_TEXT.sub("", formula).removeprefix("=")).upper()
    text = re.sub(r"_XL(?:FN|WS)\.|[()]", "", text)
    return _NUMBER.sub(lambda number: f"{float(f'{float(number[0]):.15g}'):.9g}", text)


@dataclass(frozen=True)
class Fingerprint:
    """`strict` is false for a column of values, whose rows the user may copy."""

    strict: bool
    objects: int  # Charts and other things that lie on a sheet.
    count: int
    total: int
    squares: int
    seen: bytes  # A Bloom filter.

    @classmethod
    def of(cls, cells: Hashed, *, strict: bool, objects: int = 0) -> "Fingerprint":
        keys = np.concatenate([cells.shape, cells.exact]) if strict else cells.shape
        keys = np.sort(keys[keys != 0])
        keys = keys[np.diff(keys, prepend=np.uint64(0)) != 0]  # Ten times as fast as np.unique.
        bits = np.zeros(8 * min(_MAX_FILTER_BYTES, 32 + 4 * len(keys)), bool)
        bits[_probes(keys, len(bits))] = True
        return cls(strict, objects, *cells.tally(), np.packbits(bits).tobytes())

    def to_formula(self) -> str:
        header = _HEADER.pack(self.strict, self.objects, self.count, self.total, self.squares)
        text = base64.b64encode(header + self.seen).decode()
        return "&".join(f'"{text[at : at + 250]}"' for at in range(0, len(text), 250))

    @classmethod
    def from_formula(cls, formula: str) -> "Fingerprint | None":
        try:
            data = base64.b64decode(formula)
        except ValueError:
            return None
        if len(data) <= _HEADER.size:
            return None
        strict, objects, count, total, squares = _HEADER.unpack_from(data)
        return cls(strict, objects, count, total, squares, data[_HEADER.size :])

    def foreign(self, cells: Hashed) -> NDArray[np.intp] | None:
        """None if all the cells may be ours. Else those that are not, as far as they can be told."""
        unknown = self._unknown(cells.shape)
        if self.strict:
            unknown |= self._unknown(cells.exact)
        if unknown.any():
            return np.flatnonzero(unknown)
        count, total, squares = cells.tally()
        if total == self.total or count < self.count or (count > self.count and not self.strict):
            return None
        # If just one constant is new, the two sums say which, and what it replaced (0 for nothing).
        new = cells.exact
        old = new - np.uint64((total - self.total) % _WRAP)
        return np.flatnonzero(
            (new != 0) & (new * new - old * old == np.uint64((squares - self.squares) % _WRAP))
        )

    def _unknown(self, keys: Hashes) -> NDArray[np.bool_]:
        bits = np.unpackbits(np.frombuffer(self.seen, np.uint8))
        return (keys != 0) & ~bits[_probes(keys, len(bits))].all(axis=0)


def _probes(keys: Hashes, size: int) -> Hashes:
    return np.array([_mixed(keys + np.uint64(probe)) % np.uint64(size) for probe in range(_PROBES)])
