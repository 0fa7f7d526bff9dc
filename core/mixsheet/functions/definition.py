"""What every cell function has: help, arguments, a Python form and a native form."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, Protocol

from mixsheet.errors import InputError
from mixsheet.expressions.excel import quote_text
from mixsheet.functions.arguments import NotConvertible, Position, bracketed, constant, is_reference
from mixsheet.functions.cells import BAD_CALL, Cell, Rows
from mixsheet.functions.library import ModelLibrary
from mixsheet.xlsx.formula_limits import checked

NO_WORKBOOK = ModelLibrary()
# An argument of so many characters is a converted call. It gives no text, and has no room to be repeated.
_SHORTEST_CALL = 200


@dataclass(frozen=True)
class Argument:
    """`repeats` is for the last argument only, which then stands for any number of them."""

    name: str
    help: str
    kind: Literal["number", "text", "switch", "model"] = "number"
    optional: bool = False
    repeats: bool = False


class Host(Protocol):
    """The workbook that a native formula goes into."""

    @property
    def models(self) -> ModelLibrary: ...

    def value(self, argument: str) -> Cell:
        """The present value of an argument that shapes the formula itself, as a model's name in B1 does."""

    def vector(self, name: str, values: tuple[float, ...]) -> str:
        """The absolute address of a column that holds these numbers: an SVR's training data."""

    def helper(self, formula: str) -> str:
        """The address of a new cell that holds this part of a formula too long for one."""


@dataclass(frozen=True)
class Function(ABC):
    """`help` fits Excel's function dialog; `notes` go on the reference page as well.

    `example` holds the arguments of a call that has a result. Its model, if any, is named "adhesion".
    """

    name: str
    help: str
    arguments: tuple[Argument, ...]
    example: tuple[Cell, ...]
    notes: str

    # Whether the native formula must be entered as an array formula, whatever its arguments.
    needs_array_entry: ClassVar[bool] = False
    # Whether it takes whole ranges for one result, where others give a result for each row.
    summarises: ClassVar[bool] = False

    @property
    def takes_model(self) -> bool:
        return any(argument.kind == "model" for argument in self.arguments)

    @cached_property
    def model_place(self) -> int:
        return [argument.kind for argument in self.arguments].index("model")

    @property
    def signature(self) -> str:
        names = (
            f"[{a.name}]" if a.optional else a.name + (", ..." if a.repeats else "") for a in self.arguments
        )
        return f"{self.name}({', '.join(names)})"

    def compute(self, arguments: Sequence[Cell], models: ModelLibrary = NO_WORKBOOK) -> Rows:
        """The result's rows. A call that cannot be understood gives #VALUE!."""
        try:
            return self._compute(arguments, models)
        except InputError as error:
            return [[self._refusal(error)]]

    def native(self, arguments: Sequence[str], host: Host, at: Position | None = None) -> str:
        """The call as a classic formula, without its `=`, that can stand beside any operator.

        Args:
            arguments: Each one's formula text, "" if left out.
            at: The row and column of one cell of the result. Without it a call on ranges
                becomes one array formula.

        Raises:
            NotConvertible: With the reason and the remedy.
        """
        texts = [text.strip() for text in arguments]
        try:
            if len(texts) < self._required or not self.arguments[-1].repeats:
                self.padded(texts, "")
            return checked(self._native(texts, host, at))
        except InputError as error:
            raise NotConvertible(f"{self.name}: {error}") from error

    @cached_property
    def _required(self) -> int:
        return sum(not (argument.optional or argument.repeats) for argument in self.arguments)

    def padded(self, arguments: Sequence[Cell], blank: Cell) -> Sequence[Cell]:
        """The arguments, with `blank` for each optional one that was left out."""
        absent = len(self.arguments) - len(arguments)
        if absent < 0 or len(arguments) < self._required:
            raise InputError(f"the arguments are those of {self.signature}.")
        return [*arguments, *[blank] * absent] if absent else arguments

    def _refusal(self, error: InputError) -> Cell:
        return BAD_CALL

    @abstractmethod
    def _compute(self, arguments: Sequence[Cell], models: ModelLibrary) -> Rows: ...

    @abstractmethod
    def _native(self, arguments: list[str], host: Host, at: Position | None) -> str: ...


def present_value(argument: str, host: Host) -> Cell:
    known = constant(argument)
    return known.value if known else host.value(argument)


def while_unchanged(argument: str, value: str, formula: str) -> str:
    """A formula that was made for an argument's present value, and is #N/A once that changes."""
    if constant(argument):
        return formula
    return f'IF(EXACT({bracketed(argument)}&"",{quote_text(value)}),{formula},NA())'


def passing_errors(ranges: Sequence[str], formula: str) -> str:
    """A formula of whole ranges that gives the first error in any of them, and #N/A for no result."""
    live = ",".join(text for text in ranges if not constant(text))
    return f"IF(0*SUM({live})=0,IFERROR({formula},NA()))" if live else f"IFERROR({formula},NA())"


def refusing_numbers_as_text(ranges: Sequence[str], formula: str) -> str:
    """Return a formula that is #N/A where `has_number_as_text` is true of a range."""
    for text in (text for text in ranges if len(text) < _SHORTEST_CALL):
        # A number or a blank is less than any text. Operators work on a whole range in every engine.
        count = 'SUMPRODUCT(({0}>" ")*({0}<"A")*({0}<>"-"))'.format(bracketed(text))
        if is_reference(text):
            # This spares a whole column of numbers a million tests.
            count = f"IF(COUNTA({text})>COUNT({text}),{count},0)"
        formula = f"IF({count}>0,NA(),{formula})"
    return formula


def native_table(formulas: Sequence[Sequence[str]], at: Position | None) -> str:
    """One cell of a table of formulas, or all of them as an array."""
    rows, columns = len(formulas), len(formulas[0])
    if at is not None:
        row, column = (0 if size == 1 else index for size, index in zip((rows, columns), at, strict=True))
        return formulas[row][column] if row < rows and column < columns else "NA()"
    places = ";".join(",".join(str(row * columns + c + 1) for c in range(columns)) for row in range(rows))
    return f"CHOOSE({{{places}}},{','.join(formula for row in formulas for formula in row)})"
