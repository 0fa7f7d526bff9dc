"""What the window and its worker send each other. All of it is plain data."""

import traceback
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mixsheet import __version__
from mixsheet.errors import Answer, Question

# The window's own answers, for an output that exists: replace this file; write that one instead.
REPLACE, SAVE_AS = "--force", "--output"


class Statement(NamedTuple):
    """Something that the user said about a file, with the words in which the window lists it."""

    answer: Answer
    text: str
    remembered: bool = False

    @property
    def subject(self) -> tuple[str, str]:
        """What it settles. A later statement on the same subject takes its place."""
        key, equals, _ = self.answer.value.partition("=")
        return self.answer.option, key if equals else ""


def amended(statements: Iterable[Statement], *newer: Statement) -> tuple[Statement, ...]:
    """Return the statements with `newer` in the place of those on the same subjects."""
    return tuple({statement.subject: statement for statement in (*statements, *newer)}.values())


@dataclass(frozen=True)
class Request:
    """A filled form.

    Attributes:
        values: Each field's text, list of texts or switch, by its name.
        statements: How to read the files.
        decisions: Answers that hold for this run only, such as what a shared copy keeps.
        place: For a ribbon command, where in Excel it was given.
    """

    values: Mapping[str, Any]
    statements: tuple[Statement, ...] = ()
    decisions: tuple[Answer, ...] = ()
    place: Any = None

    def text(self, name: str) -> str | None:
        return self.values.get(name) or None

    def path(self, name: str) -> Path | None:
        return Path(self.values[name]) if self.values.get(name) else None

    def texts(self, name: str) -> list[str]:
        given = self.values.get(name) or []
        return [given] if isinstance(given, str) else given

    def paths(self, name: str) -> list[Path]:
        return list(map(Path, self.texts(name)))

    def decided(self, option: str) -> list[str]:
        return [answer.value for answer in self.decisions if answer.option == option]


class Progress(Protocol):
    """How an action tells the window where it is."""

    def __call__(self, stage: str, fraction: float | None = None, /) -> None: ...

    def uninterrupted(self) -> AbstractContextManager[Any]:
        """Keep Cancel from stopping a block that must not be left half done."""


class Part(NamedTuple):
    """A part of a result: a title, sentences, a table whose first row holds its headings, and notes."""

    title: str
    lines: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    notes: Sequence[str] = ()
    # Whether the table quotes the user's cells, which must be shown exactly.
    verbatim: bool = False


@dataclass(frozen=True)
class Outcome:
    """A job that was done.

    Attributes:
        files: What it wrote. The first is the one to open.
        questions: Those that are still open.
        alarming: Whether something failed.
        doubtful: Whether something could not be judged.
        fills: Values for the fields of other tasks, by the task's name.
    """

    headline: str
    parts: Sequence[Part] = ()
    files: Sequence[Path] = ()
    questions: Sequence[Question] = ()
    alarming: bool = False
    doubtful: bool = False
    fills: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Refusal:
    """A job that was not done, and why."""

    text: str
    questions: Sequence[Question] = ()


def own_fault(error: BaseException) -> str:
    """Return the message for an error that is not the user's."""
    details = "".join(traceback.format_exception(error, limit=-3))
    return f"mixsheet {__version__} stopped at a fault of its own. Please report this text.\n\n{details}"


class ColumnView(NamedTuple):
    """A column as it is read. `name` finds it again; `quantity` is a key, or "" for none."""

    letter: str
    heading: str
    name: str
    cells: Sequence[str]
    is_numbers: bool
    quantity: str
    unit: str
    units: Sequence[str]
    is_unit_assumed: bool


class Addition(NamedTuple):
    """Something that a file may not say. The user completes `answer`, with one of `values` if it has any."""

    answer: Answer
    values: Mapping[str, str]


class Correction(NamedTuple):
    """A choice in a column's drop-down: its quantity ("" for none), or else its unit."""

    letter: str
    quantity: str | None = None
    unit: str | None = None


@dataclass(frozen=True)
class Preview:
    """The first rows of a file, and what each column was taken for.

    Attributes:
        signature: Stands for the headings, under which answers are remembered.
        statements: Those of the request, with a correction and what was remembered.
        offers: Values, such as Gsb, that were given for an earlier file. They may be of another mix.
        quantities: The label of each quantity that a column can be taken for.
        captions: The values that were read from above the table.
        problem: Why the file cannot be read as stated, if so.
        suggested: What the later fields start with.
    """

    title: str
    signature: str
    statements: tuple[Statement, ...]
    row_numbers: Sequence[int]
    columns: Sequence[ColumnView]
    quantities: Mapping[str, str]
    additions: Sequence[Addition]
    offers: Sequence[Statement] = ()
    files: Sequence[Path] = ()
    sheets: Sequence[str] = ()
    sheet: str = ""
    captions: Sequence[str] = ()
    problem: Refusal | None = None
    suggested: Mapping[str, Any] = field(default_factory=dict)
