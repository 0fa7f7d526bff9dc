"""The one error that users are meant to see, and the questions that it may carry."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

# What cmd, PowerShell and a POSIX shell all leave alone.
_BARE_WORD = re.compile(r"[\w./+-]+")
_UNQUOTABLE = re.compile(r'["$`!\\\n“”]|%.*%')


def can_be_pasted(text: str) -> bool:
    """Return whether every shell passes the text on unchanged, once it is in quotation marks."""
    return not _UNQUOTABLE.search(text)


class Answer(NamedTuple):
    """One way to settle a question: the option that gives it, and what it means in plain words.

    >>> print(Answer("--unit", "flow=0.25 mm", "0.25 mm"))
    --unit flow="0.25 mm"
    """

    option: str
    value: str
    meaning: str

    def __str__(self) -> str:
        parts = (part if _BARE_WORD.fullmatch(part) else f'"{part}"' for part in self.value.split("=", 1))
        return f"{self.option} {'='.join(parts)}"


@dataclass(frozen=True)
class Question:
    """A choice that the file leaves open.

    Attributes:
        where: The file, and the sheet, column or cell.
        text: What is asked, in words that name no option.
        samples: Values from the file that help to answer it.
        typed: An answer that the user completes, such as `--set Gsb=` with a number.
    """

    where: str
    text: str
    answers: tuple[Answer, ...] = ()
    samples: tuple[str, ...] = ()
    typed: Answer | None = None

    @property
    def option(self) -> str:
        """The option that gives the first answer."""
        return next(answer.option for answer in (*self.answers, self.typed) if answer)

    def __str__(self) -> str:
        typed = [self.typed._replace(value=f"{self.typed.value}VALUE")] if self.typed else []
        offered = (
            str(answer) if answer.value.endswith(answer.meaning) else f"{answer} ({answer.meaning})"
            for answer in (*self.answers, *typed)
        )
        samples = f" Values: {'; '.join(self.samples)}." if self.samples else ""
        return f"{self.where}: {self.text}{samples} Add {' or '.join(offered)}"

    def as_dict(self) -> dict[str, Any]:
        """Return the question for JSON. Each of `answers` is a value for `option`."""
        own = [answer for answer in self.answers if answer.option == self.option]
        return {
            "where": self.where,
            "text": self.text,
            "samples": list(self.samples),
            "option": self.option,
            "answers": [answer.value for answer in own],
            "meanings": [answer.meaning for answer in own],
            "other_answers": [answer._asdict() for answer in self.answers if answer not in own],
            "typed": self.typed.value if self.typed else None,
        }


class InputError(ValueError):
    """Something the user can put right. The message names the file, the cell and the remedy.

    If options would put it right, `questions` holds them as data.
    """

    def __init__(self, message: str = "", questions: Iterable[Question] = ()) -> None:
        super().__init__(message)
        self.questions = tuple(questions)


class LeftOpenError(InputError):
    """The job has written its output, but part of the result waits for an answer or a mended file."""


def asking(*questions: Question) -> InputError:
    """Return the error that lists these questions. Those that the same options settle are asked once."""
    distinct = {(question.answers, question.typed): question for question in reversed(questions)}
    asked = [q for q in dict.fromkeys(questions) if distinct[q.answers, q.typed] == q]
    return InputError("\n".join(map(str, asked)), asked)


class OpenQuestions:
    """Gathers the questions of several steps, so that one run can ask them all."""

    def __init__(self) -> None:
        self._questions: list[Question] = []

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Keep the questions that the block raises. Any other error stops the job at once."""
        try:
            yield
        except InputError as error:
            if not error.questions:
                raise
            self._questions += error.questions

    def ask(self) -> None:
        """Raise what was gathered, if anything."""
        if self._questions:
            raise asking(*self._questions)
