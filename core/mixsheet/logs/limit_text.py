"""Limits as people type them: a side in a heading, or a sign, a word or a range in a cell."""

import re

from mixsheet.errors import InputError, Question, asking
from mixsheet.marshall.headings import read_heading
from mixsheet.marshall.quantities import QUANTITIES, Quantity
from mixsheet.marshall.units import convert, parse_unit
from mixsheet.tables.choices import Choices
from mixsheet.tables.chosen_columns import role_answer, role_of
from mixsheet.tables.column import Column
from mixsheet.wording import fold

LOW, HIGH = "low", "high"
_LOW = r"\b(?:min|minimum|minim[oa]|low|lower|least|at least|not less than|lsl)\b\.?|≥|>=?|⩾"
_HIGH = r"\b(?:max|maximum|maxim[oa]|maks|high|upper|at most|not more than|up to|usl)\b\.?|≤|<=?|⩽"
SIDE = re.compile(rf"(?P<low>{_LOW})|(?P<high>{_HIGH})", re.IGNORECASE)
_STRICT = re.compile(r"(?<!=)[<>](?! ?=)")
_NUMBER = r"\d[\d.,]*"
_RANGE = re.compile(rf"({_NUMBER}) ?%? ?(?:[-–—~]|to|a|\.\.\.?) ?({_NUMBER}.*)")
_TOLERANCE = re.compile(rf"({_NUMBER}) ?(?:±|\+/?-) ?({_NUMBER})(.*)")
_IN_WORDS = re.compile(rf"(?:{_LOW}|{_HIGH}|±)\D{{0,12}}\d|\d\D{{0,6}}(?:{_LOW}|{_HIGH})", re.IGNORECASE)
_SIDE_AND_NUMBER = re.compile(rf"(?:{_LOW}|{_HIGH}) ?\d", re.IGNORECASE)
# A number on its own, unlike those in "D6927", "MS-2" and "Table 7.2".
_FIGURE = re.compile(
    r"(?<![\w./-])(?<!table )(?<!clause )(?<!item )(?<!section )(?<!\b[a-z] )(\d+(?:[.,]\d+)?)\b ?(\S*)"
)
_LOAD = re.compile(r"\d ?(kn|n|kgf|lbf)\b")
_USUALLY_LIMITED = ("stability", "flow", "Va", "VMA", "VFA", "marshall_quotient", "retained_stability")
_ROLES = {"min": LOW, "max": HIGH}


def side_of(column: Column, choices: Choices) -> str | None:
    """Return which side of a limit the column holds, by the user's word or by its heading."""
    role = role_of(column, choices)
    sides = {found.lastgroup for found in SIDE.finditer(fold(column.heading).replace("_", " "))}
    return _ROLES.get(role) if role else sides.pop() if len(sides) == 1 else None


def typed_bounds(text: str) -> dict[str, str]:
    """Return the sides that a cell states itself, each with its number as typed.

    >>> typed_bounds("≥ 8 kN"), typed_bounds("2–4"), typed_bounds("5 max"), typed_bounds("8")
    ({'low': '8 kN'}, {'low': '2', 'high': '4'}, {'high': '5'}, {})
    """
    if found := _RANGE.fullmatch(text):
        return {LOW: found[1], HIGH: found[2]}
    if found := _TOLERANCE.fullmatch(text):
        try:
            middle, half = (float(found[place].replace(",", ".")) for place in (1, 2))
        except ValueError:
            return {}
        return {LOW: f"{middle - half:.9g}{found[3]}", HIGH: f"{middle + half:.9g}{found[3]}"}
    if re.search(r"\d.*[<>≤≥⩽⩾]", text):
        return {}  # "8 <" is a minimum to some and a maximum to others.
    sides, rest = list(SIDE.finditer(text)), SIDE.sub("", text).strip()
    return {str(sides[0].lastgroup): rest} if len(sides) == 1 and rest[:1].isdigit() else {}


def excludes_end(cell: str, heading: str) -> bool:
    """Return whether a limit is typed with < or >: in its cell or, where that has no side, in its heading.

    >>> excludes_end("< 4", "Max"), excludes_end("4", "Flow <"), excludes_end("<= 4", "Flow <")
    (True, True, False)
    """
    return bool(_STRICT.search(fold(cell if typed_bounds(cell) else heading)))


def mentions_limit(text: str, key: str | None = None) -> bool:
    """Return whether a remark may hold a limit: by a word such as max, or by a number that suits a quantity.

    That is the quantity `key`, on whose row the remark stands, or one that the remark names.

    >>> [mentions_limit(text, "flow") for text in ("höchstens 4", "ASTM D6927-15, at 60 °C", "see Table 7.2")]
    [True, False, False]
    >>> mentions_limit("The flow shall not exceed 4 mm"), mentions_limit("Flow and stability, 2024")
    (True, False)
    """
    text = fold(text)
    words = re.findall(r"[^\W\d]+", text)
    named = {read_heading(" ".join(words[at : at + n])).key for n in (1, 2) for at in range(len(words))}
    keys = (named & set(_USUALLY_LIMITED)) | ({key} if key else set())
    return bool(_IN_WORDS.search(text) or _LOAD.search(text)) or any(
        _suits(QUANTITIES[own], float(number.replace(",", ".")), after)
        for own in filter(None, keys)
        for number, after in _FIGURE.findall(text)
    )


def _suits(quantity: Quantity, number: float, after: str) -> bool:
    low, high = quantity.plausible or (0, 0)
    unit = parse_unit(quantity.kind, after.strip(".,;)"))
    is_bare = not after.strip(".,;)") or bool(re.match(r"[-–]\d", after))
    return bool(unit or is_bare) and low <= convert(number, quantity.kind, unit or quantity.unit) <= high


def states_limit(text: str) -> bool:
    """Return whether a name or a source has a side and its number in it, as "flow (max 4)" has."""
    return bool(_SIDE_AND_NUMBER.search(text))


def unread_limits(columns: list[Column]) -> InputError:
    """Return the error that asks what these columns are, since they may hold limits."""
    questions = []
    for column in columns:
        meanings = {"min": "minimums", "max": "maximums", "ignore": "no limits"}
        roles = meanings if column.kind == "number" else ["ignore"]
        answers = tuple(role_answer(column, role, meanings[role]) for role in roles)
        text = "it may hold limits, but its heading does not say Min or Max. "
        text += "What does it hold?" if len(roles) > 1 else "If so, type each as a number under Min or Max."
        questions.append(Question(column.place, text, answers, column.samples))
    return asking(*questions)
