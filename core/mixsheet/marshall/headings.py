"""What a column's heading says: the quantity and the unit.

A heading is taken only when all its words are understood and fit one rule, so an unforeseen false friend
("Stability after freezing") is left alone instead of being misread.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from mixsheet.marshall.quantities import OF_THE_SET, QUANTITIES
from mixsheet.marshall.units import parse_unit
from mixsheet.marshall.vocabulary import FILLERS, MEANINGS, SYMBOLS
from mixsheet.wording import fold

# "Pa" is binder on Indonesian sheets and air voids in American texts; the other columns tell which.
BINDER_OR_VOIDS = "Pa"

# quantity: meanings that must be there (| between alternatives), then those that may be. The first fit wins.
_RULES = """
Pb_by_aggregate: binder aggregate; content mass share dry
Pbe: binder effective; content mass mix share
Pb: binder; content mass mix share
Pb: content;
Pb: pa mix; share
Pa: pa; share
Ps: aggregate; content mass mix share
Gse: density effective; aggregate
Gsb: density aggregate; bulk mix dry
Gb: density binder;
Gmm: density maximum|theoretical; mix binder
Gmm: theoretical; maximum
Gmb: density; bulk mix specimen binder
VFA: filled; voids binder share ratio mineral aggregate
VMA: voids aggregate|mineral; share content
design_voids: voids design; air share content
Va: voids; air mix share content specimen
mass_ssd: ssd; mass specimen air dry
mass_water: water mass; specimen
mass_water: water; specimen
mass_air: air|dry; mass specimen
correction_ratio: correction; factor ratio height volume stability
correction_ratio: factor corrected|height|volume; specimen stability
correction_ratio: ratio corrected; stability
ring_factor: calibration; dial factor
ring_factor: dial factor;
volume: volume; specimen bulk
height: height; specimen reading
diameter: diameter; specimen
marshall_quotient: quotient; stability flow
retained_stability: stability retained; ratio share
stability_soaked: stability soaked; corrected
stability_loss: stability loss; share
tensile_strength_ratio: tensile ratio; share
stability: stability|load corrected; maximum
dial_reading: dial; reading stability load
dial_reading: reading stability|load;
stability_uncorrected: stability|load raw|measured; maximum
stability_uncorrected: load maximum;
stability: stability|load; maximum
flow: flow; corrected reading
P200: passing fine_sieve; share
dust_ratio: dust effective; binder ratio
NMAS: nominal size; maximum aggregate
blows: blows; number
specimen_id: specimen; number
specimen_id: number;
set: set; number specimen
lot: lot; number
course: course; type
mix: mix; number type design
contractor: contractor; number
plant: plant; number
date: date; specimen effective
"""

# Meanings that turn a symbol into something else: "Target Pb", "Va loss", "Pb by volume".
_UNLIKE_A_SYMBOL = {
    "other",
    "soaked",
    "design",
    "loss",
    "retained",
    "ratio",
    "correction",
    "factor",
    "dust",
    "date",
}
# Numbers that belong in a heading: a reading's number, a temperature, a blow count, "x 100".
_HARMLESS = re.compile(r"[a-z]|[1-4]|25|50|60|75|100")

_UNIT = re.compile(
    r"""(?<![a-z\d./])(?:
        (?:\d*[.,]\d+|1\s*/\s*\d+)\s*(?:mm|cm|inch|in|pulg|pol|")
        |(?:kn|n|kgf?|lbf?s?|gm?|gr|mg|t)\s*/\s*(?:mm|div|cc|ml|c?m\^?3|ft\^?3)
        |k?g\.c?m-3 | [cm]m\^?3
        |kn|kgf|kgs?|kp|lbf|lbs?|dmm|mm|cm|cc|ml|pcf|gms?|grams?|inch(?:es)?|fraction|mpa|kpa|psi|dan
        |tf|tonf?|tonnes?|kips?
        |(?<!sp\s)(?<!sp\.\s)(?<!sp\.)gr
        |(?<=[(\[\s,])(?:g|n|in|t)(?=\.?\s*(?:[)\]]|$))
    )(?![a-z\d/])|%""",
    re.VERBOSE,
)
# A limit in brackets only reminds the reader: "VMA (min 14)", "Air voids (3-5 %)".
_LIMIT = re.compile(r"\( ?(?:(?:min|max|[<>≥≤]=?)\.? ?|[\d.,]+ ?[-–] ?)[\d.,]+")
_DIVISIONS = re.compile(r"\bdiv(isions)?\b")
_WORD = re.compile(r"[\u3400-\u9fff]|\d+\.\d+|p200|\d+|[^\W\d_\u3400-\u9fff]+")


@dataclass(frozen=True)
class Heading:
    """`key` is None where the heading is no known quantity; `resembles` then names a near miss."""

    key: str | None = None
    resembles: str | None = None
    meanings: frozenset[str] = frozenset()

    @property
    def is_weak(self) -> bool:
        """Whether any plainer heading for the same quantity should win: "Average flow", "No."."""
        return "mean" in self.meanings or self.meanings == {"number"}


def is_measured(key: str | None) -> bool:
    """Whether the key is that of a quantity with numbers, rather than a name or a date."""
    return key in QUANTITIES and QUANTITIES[key].is_numeric


def is_result(key: str | None) -> bool:
    """Whether the key is that of a number which each specimen has of its own."""
    return is_measured(key) and key not in OF_THE_SET


def _phrases() -> dict[tuple[str, ...], str]:
    groups = {"": FILLERS, **MEANINGS, **SYMBOLS}
    return {tuple(_WORD.findall(word)): name for name, words in groups.items() for word in words.split()}


def _rules() -> list[tuple[str, list[set[str]], set[str]]]:
    rules = []
    for line in _RULES.strip().splitlines():
        key, required, optional = re.split("[:;]", line)
        needs = [set(need.split("|")) for need in required.split()]
        rules.append((key, needs, {"mean", "measured", "surface", *optional.split()}.union(*needs)))
    return rules


_PHRASES, _PARSED_RULES = _phrases(), _rules()


def _prepare(heading: str) -> str:
    text = fold(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", heading))
    text = re.sub(r"\b(?:(?:[a-z]|ll)\.)+[a-z]\b(?!m)", lambda dotted: dotted[0].replace(".", ""), text)
    text = re.sub(r"\bx(?=[\d.])|\bp (?=200)", lambda found: found[0].strip("x "), text)
    text = re.sub(r"\bk n\b", "kn", text)
    return re.sub(r"\b(kg|g|mg) (c?m3|cc)\b", r"\1/\2", text).replace("#200", " no 200")


def _meanings(text: str) -> tuple[frozenset[str], bool]:
    """Return the meanings of the words, and whether all of them are understood."""
    words, found, understood, start = _WORD.findall(text), set(), True, 0
    while start < len(words):
        length = next((n for n in (4, 3, 2, 1) if tuple(words[start : start + n]) in _PHRASES), 0)
        if length:
            found.add(_PHRASES[tuple(words[start : start + length])])
        elif not _HARMLESS.fullmatch(words[start]):
            understood = False
        start += length or 1
    return frozenset(found - {""}), understood


def _by_rule(meanings: frozenset[str]) -> str | None:
    fits = (
        key
        for key, needs, allowed in _PARSED_RULES
        if meanings <= allowed and all(meanings & need for need in needs)
    )
    return next(fits, None)


def _by_symbol(meanings: frozenset[str]) -> str | None:
    symbols = meanings & SYMBOLS.keys()
    if len(symbols) != 1 or meanings & _UNLIKE_A_SYMBOL:
        return None
    (key,) = symbols
    if key == "Pb" and meanings & {"volume", "effective", "surface"}:
        return None
    if "maximum" in meanings and key not in ("Gmm", "NMAS"):
        return None
    return "Pb_by_aggregate" if key == "Pb" and "aggregate" in meanings else key


def _units(heading: str) -> list[str]:
    return _UNIT.findall(_prepare(heading))


def stated_unit(heading: str, kind: str) -> str | None:
    """Return the unit of this kind that the heading names.

    >>> stated_unit("Flow, 1/100 in.", "flow"), stated_unit("Unit Wt. (kg/m3)", "density")
    ('0.01 in', 'kg/m³')
    """
    return next(filter(None, (parse_unit(kind, unit) for unit in _units(heading))), None)


def unit_fits(heading: str, key: str) -> bool:
    """ "Binder (g)" is no binder content, nor "% Gmm" a gravity."""
    quantity = QUANTITIES["Pb" if key == BINDER_OR_VOIDS else key]
    # Forms letter their columns, so (G) and (N) need not be units.
    letters = {"n", "g"} if quantity.kind == "density" else {"n"}
    units = [unit for unit in _units(heading) if unit not in letters]
    if not units or key == "P200":
        return True
    return quantity.is_numeric and stated_unit(heading, quantity.kind) is not None


@lru_cache(maxsize=4096)
def read_heading(heading: str) -> Heading:
    """Return the quantity that a heading names.

    >>> [read_heading(text).key for text in ("% A.C. by wt. (Pb)", "% Eff. AC (Pbe)", "Target Pb")]
    ['Pb', 'Pbe', None]
    """
    text = _prepare(heading)
    words = _UNIT.sub(lambda unit: " 0.075 " if unit[0].startswith("0.07") else " ", _LIMIT.sub("(", text))
    meanings, understood = _meanings(words)
    if meanings & SYMBOLS.keys():
        key = _by_symbol(meanings)
        understood = understood or any(f"({word})" in text for word in SYMBOLS.get(key or "", "").split())
    else:
        key = _by_rule(meanings)
    # These say too little without their unit: MF is also mineral filler.
    if (meanings == {"corrected"} or words.strip("()[], ") == "ms") and stated_unit(heading, "force"):
        key, understood = "stability", understood or not meanings
    if words.strip("()[], ") == "mf" and stated_unit(heading, "flow"):
        key, understood = "flow", True
    is_load = key in ("stability", "stability_uncorrected") or meanings == {"reading"}
    if is_load and _DIVISIONS.search(text) and not _units(heading):
        key = "dial_reading"
    if key == "height" and (reading := re.search(r"(?<![\d.])[1-4](?![\d.])", words)):
        key += reading[0]
    if key is None and (reading := re.fullmatch(r"h ?([1-4])\W*", words)):
        key = f"height{reading[1]}"
    if key and understood and unit_fits(heading, key):
        return Heading(key, None, meanings)
    return Heading(None, key, meanings)
