"""What every model gives, published or trained: a value, an interval and a status, as expressions."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from mixsheet.expressions.numeric import number_text
from mixsheet.expressions.tree import (
    Expr,
    Operand,
    above,
    absolute,
    all_of,
    any_of,
    at_least,
    at_most,
    below,
    cases,
    choose,
    equal,
    exp,
    filled,
    first_present,
    is_level,
    join,
    label,
    maximum,
    negation,
    present,
    rounded,
    same_text,
    substitute,
    var,
)
from mixsheet.expressions.words import shown_beside
from mixsheet.marshall.units import unit_after_number
from mixsheet.wording import figure, listed

IN_RANGE = "in range"

# The names under which a route may tell a row's course and specimen size, as text. No heading has them.
COURSE, SIZE = "\0course", "\0size"
SIZES = ("4-inch", "6-inch")
_SCOPE_NAMES = {"course": COURSE, "specimens": SIZE}
_MOST_NAMED = 6
_LONGEST_CHAIN = 40

Reason = tuple[Expr, Operand]


def amount(value: float, unit: str) -> str:
    """Return a figure with its unit.

    >>> amount(1.234, "kN"), amount(2.5, "0.25 mm")
    ('1.23 kN', '2.50 × 0.25 mm')
    """
    return figure(value, unit_after_number(unit))


def size_name(is_six_inch: Expr) -> Expr:
    """Return the text for `SIZE` from 1, 0 or no result; a blank where the size is not known."""
    return choose(present(is_six_inch), choose(equal(is_six_inch, 1), SIZES[1], SIZES[0]), "")


def first_reason(reasons: Sequence[Reason], otherwise: Operand) -> Expr:
    """Return `cases` for texts, in blocks, so that hundreds of reasons do not nest hundreds deep."""
    if len(reasons) <= 3 * _LONGEST_CHAIN:
        return cases(reasons, otherwise)
    blocks = (cases(reasons[at : at + _LONGEST_CHAIN], "") for at in range(0, len(reasons), _LONGEST_CHAIN))
    return cases([(negation(same_text(block, "")), block) for block in blocks], otherwise)


@dataclass(frozen=True)
class Input:
    """A numeric input with its range (ends included), or a text input with its levels.

    Expressions read it as `var(name)` or, with levels, `label(name)`. `quantity` is its key among the
    Marshall quantities, by which it is found in a log with other headings; `unit` is then one of its units.
    `fill` stands in for a blank, in an input that had many blanks in training.
    """

    name: str
    low: float = 0.0
    high: float = 0.0
    levels: tuple[str, ...] = ()
    unit: str = ""
    quantity: str | None = None
    fill: float | str | None = None

    @cached_property
    def filled_in(self) -> Expr:
        """The input's value, or `fill` for a blank."""
        if self.fill is None:
            return label(self.name) if self.levels else var(self.name)
        if self.levels:
            return choose(self.given, label(self.name), self.fill)
        return first_present(var(self.name), self.fill)

    @cached_property
    def given(self) -> Expr:
        if self.name in (COURSE, SIZE):
            # These may be worked out from other cells, and `filled` reads only one.
            return negation(same_text(label(self.name), ""))
        return filled(self.name) if self.levels else present(var(self.name))

    @cached_property
    def inside(self) -> Expr:
        if self.levels:
            return any_of(*(is_level(self.name, level) for level in self.levels))
        return all_of(at_least(var(self.name), self.low), at_most(var(self.name), self.high))

    @property
    def entry_name(self) -> str:
        """The name of a flag that is 1 where a numeric input's cell holds anything, even a word."""
        return f"{self.name}, any entry"

    def differences(self) -> list[Reason]:
        """How a row can state something else than the one value seen in training. A blank does not."""
        reasons: list[Reason] = [(choose(self.given, negation(self.inside), 0), self.outside_text)]
        if not self.levels:
            is_word = choose(self.given, 0, above(var(self.entry_name), 0))
            reasons.append((is_word, f"outside range: {self.name} is not the number that the model has seen"))
        return reasons

    @property
    def outside_text(self) -> Expr:
        if self.levels:
            return join(f'outside range: {self.name} "', label(self.name), '" is new to the model')
        value = var(self.name)
        decimals = 3 if self.high - self.low < 1 else 2
        decimals += sum(self.high - self.low < 10.0**-power for power in range(2, 8))
        is_low = below(value, self.low)
        return join(
            f"outside range: {self.name} ",
            shown_beside(value, decimals, choose(is_low, self.low, self.high)),
            choose(is_low, f" < {number_text(self.low)}", f" > {number_text(self.high)}"),
        )


@dataclass(frozen=True)
class Identity:
    """The input `name` follows from the others as `value`, give or take `tolerance` for rounding."""

    name: str
    value: Expr
    tolerance: float

    @cached_property
    def is_broken(self) -> Expr:
        return first_present(above(absolute(var(self.name) - self.value), self.tolerance), 1)

    @property
    def reason(self) -> Reason:
        decimals = 2 if self.tolerance > 0.1 else 4
        stated, implied = (rounded(side, decimals) for side in (var(self.name), self.value))
        text = join(f"invalid: {self.name} is ", stated, ", but the other inputs give ", implied)
        return self.is_broken, choose(present(self.value), text, f"invalid: {self.name} has no value")


@dataclass(frozen=True)
class Predictor:
    """A model as expressions of its inputs, with the one guard that every route shares.

    Attributes:
        name: How the output names the model.
        target: The heading that it predicts.
        value: The bare formula, in `unit`.
        quantity: "stability" or "flow" where the target is one of them.
        half_width: Of the 90 % prediction interval, in `unit`; if `logarithmic`, in natural logarithms.
        distance: Of a row from the training rows; beyond `distance_limit` the combination is unlike them.
        scope: The "course" and the size of "specimens" that it is for, where they are known.
        fixed: The columns that never varied in training, and the job mixes.
        told: Those of `COURSE`, `SIZE` and the fixed columns that the rows at hand state; see `knowing`.
        states_conditions: Whether the status names the conditions that were not told.
        is_scope_firm: False where the scope is only inferred, so that `extrapolate` lifts it.
        plausible: For a formula that may have poles, the values beyond which it gives no number.
        is_positive: Whether the target cannot be negative, and so neither can its interval.
    """

    name: str
    target: str
    inputs: tuple[Input, ...]
    value: Expr
    unit: str = ""
    quantity: str | None = None
    half_width: float | None = None
    distance: Expr | None = None
    distance_limit: float = 0.0
    in_range_text: str = IN_RANGE
    scope: dict[str, str] = field(default_factory=dict, hash=False)
    fixed: tuple[Input, ...] = ()
    told: frozenset[str] = frozenset()
    states_conditions: bool = True
    is_scope_firm: bool = True
    identities: tuple[Identity, ...] = ()
    plausible: tuple[float, float] | None = None
    logarithmic: bool = False
    is_positive: bool = False

    @property
    def scope_text(self) -> str:
        return ", ".join(self.scope.values())

    @cached_property
    def conditions(self) -> tuple[Input, ...]:
        """What it holds for besides its inputs' ranges: the course, the size and the fixed columns."""
        scope = (Input(_SCOPE_NAMES[key], levels=(value,)) for key, value in self.scope.items())
        return (*scope, *self.fixed)

    def knowing(self, names: Container[str]) -> "Predictor":
        """Return the predictor for rows that state these names. It checks them, and states the others."""
        return replace(self, told=frozenset(item.name for item in self.conditions if item.name in names))

    def conditions_text(self, conditions: Sequence[Input]) -> str:
        """Return the conditions in words. A fixed column's value is the lab's own business."""
        scope = [item.levels[0] for item in conditions if item.name in (COURSE, SIZE)]
        mixes = ["the tested job mixes" for item in conditions if item.quantity == "mix"]
        names = [
            " ".join(item.name.split())
            for item in conditions
            if item.name not in (COURSE, SIZE) and item.quantity != "mix"
        ]
        usual = [f"the lab's usual {listed(names, ', ', _MOST_NAMED)}"] if names else []
        return ", ".join([*scope, *mixes, *usual])

    def prediction(self, extrapolate: bool = False) -> Expr:
        """The value where the model may speak, and no result elsewhere.

        Not even `extrapolate` gives one for another course or size, a new level, a broken identity or a pole.
        """
        required = [item.inside if item.levels or not extrapolate else item.given for item in self.inputs]
        required += [negation(item.is_broken) for item in self.identities]
        checked = self.knowing(self.told & {COURSE, SIZE}) if extrapolate else self
        if self.is_scope_firm or not extrapolate:
            required += [negation(differs) for differs, _ in checked._other_conditions()]
        if self.distance is not None and not extrapolate:
            required.append(at_most(self.distance, self.distance_limit))
        value = self._plausible_value
        return self._filled_in(choose(all_of(*required), value) if required else value)

    def interval(self, prediction: Expr) -> tuple[Expr, Expr] | None:
        """The ends around `prediction`, which may be a reference to the cell that holds it."""
        if self.half_width is None:
            return None
        if self.logarithmic:
            return prediction / exp(self.half_width), prediction * exp(self.half_width)
        low = prediction - self.half_width
        return maximum(low, 0) if self.is_positive else low, prediction + self.half_width

    def interval_text(self, unit: str = "") -> str:
        """Return the interval as "± 1.2 kN" or "÷ 2.5 to × 2.5"; empty if there is none."""
        if self.half_width is None:
            return ""
        if self.logarithmic:
            factor = figure(math.exp(self.half_width))
            return f"÷ {factor} to × {factor}"
        return f"± {amount(self.half_width, unit)}"

    def missing_reasons(self) -> list[Reason]:
        return [(negation(item.given), f"missing: {item.name}") for item in self.inputs if item.fill is None]

    def range_reasons(self) -> list[Reason]:
        """Why a row whose inputs are all given lies outside the domain, first reason first."""
        reasons: list[Reason] = [(negation(item.inside), item.outside_text) for item in self.inputs]
        reasons += [*self._other_conditions(), *(item.reason for item in self.identities)]
        if self.distance is not None:
            unlike = "outside range: this combination of inputs is unlike any that the model has seen"
            reasons.append((above(self.distance, self.distance_limit), unlike))
        return [(self._filled_in(condition), text) for condition, text in reasons]

    @property
    def no_result_text(self) -> str:
        """What to say of "the formula" in a row that passes every other check."""
        far = ", or one far from all measured results" if self.plausible else ""
        return f"has no result here{far}"

    def remarks(self) -> list[Operand]:
        """What follows `in_range_text`: each condition that a row does not tell, and blanks filled in."""
        remarks: list[Operand] = []
        if self.states_conditions:
            if untold := [item for item in self.conditions if item.name not in self.told]:
                remarks.append(f"; only for {self.conditions_text(untold)}")
            remarks += [
                choose(item.given, "", f"; only for {self.conditions_text([item])}")
                for item in self.conditions
                if item.name in self.told
            ]
        filled_in = [item for item in self.inputs if item.fill is not None and not item.levels]
        for is_zero, value in ((True, "0"), (False, "its typical value")):
            if guessed := [item.given for item in filled_in if (item.fill == 0) == is_zero]:
                remarks.append(choose(all_of(*guessed), "", f"; a blank input was taken as {value}"))
        return remarks

    def status(self, result: Expr | None = None, missing: list[Reason] | None = None) -> Expr:
        """Return the status. `result` may be the value's cell; `missing` replaces `missing_reasons`."""
        value = self._filled_in(self._plausible_value) if result is None else result
        undefined = (negation(present(value)), f"invalid: the formula {self.no_result_text}")
        absent = self.missing_reasons() if missing is None else missing
        reasons = [*absent, *self.range_reasons(), undefined]
        return first_reason(reasons, in_range_status(self.in_range_text, self.remarks()))

    @cached_property
    def _plausible_value(self) -> Expr:
        if self.plausible is None:
            return self.value
        low, high = self.plausible
        return choose(at_most(absolute(self.value - (low + high) / 2), (high - low) / 2), self.value)

    def _other_conditions(self) -> list[Reason]:
        reasons: list[Reason] = []
        for item in (item for item in self.conditions if item.name in self.told):
            if item.name in (COURSE, SIZE):
                text = f"outside range: the model is for {self.scope_text} only"
                reasons.append((item.differences()[0][0], text))
            else:
                reasons += item.differences()
        return reasons

    def _filled_in(self, expression: Expr) -> Expr:
        fills = {item.name: item.filled_in for item in self.inputs if item.fill is not None}
        return substitute(expression, fills) if fills else expression


def in_range_status(text: str, remarks: Sequence[Operand]) -> Operand:
    """Return the text followed by the remarks, each given once; plain text if no row changes it."""
    distinct = list(dict.fromkeys(remarks))
    text += "".join(remark for remark in distinct if isinstance(remark, str))
    by_row = [remark for remark in distinct if isinstance(remark, Expr)]
    return join(text, *by_row) if by_row else text
