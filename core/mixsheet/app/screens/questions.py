"""The screen on which open questions are answered. No answer is chosen beforehand."""

import tkinter as tk
from collections.abc import Callable, Sequence
from tkinter import ttk

from mixsheet.app.messages import Statement
from mixsheet.app.widgets import em, paragraph, shortened
from mixsheet.errors import Question
from mixsheet.wording import capitalised

_NONE = -1
_MOST = 20


class Questions(ttk.Frame):
    """`plain` puts a message into the window's words."""

    def __init__(self, parent: tk.Misc, questions: Sequence[Question], plain: Callable[[str], str]) -> None:
        super().__init__(parent, name="questions")
        self._blocks = [_Block(self, at, question, plain) for at, question in enumerate(questions[:_MOST])]
        for block in self._blocks:
            block.pack(fill="x", pady=(0, em(self, 0.8)))
        if (more := len(questions) - _MOST) > 0:
            paragraph(self, f"{more:,} more follow, once some of these are answered.").pack(fill="x")

    def statements(self) -> list[Statement]:
        """Return the answers that have been given."""
        return [statement for block in self._blocks if (statement := block.statement())]


class _Block(ttk.Frame):
    def __init__(self, parent: tk.Misc, at: int, question: Question, plain: Callable[[str], str]) -> None:
        super().__init__(parent, name=f"question{at}")
        self._question, self._plain = question, plain
        self._chosen, self._typed = tk.IntVar(self, _NONE), tk.StringVar(self)
        paragraph(self, shortened(plain(question.where), 600), "Hint.TLabel").pack(fill="x")
        paragraph(self, capitalised(plain(question.text)), "Bold.TLabel").pack(fill="x")
        if question.samples:
            paragraph(self, f"In the file: {';  '.join(question.samples)}").pack(fill="x")
        answers = list(filter(None, (*question.answers, question.typed)))
        for number, answer in enumerate(answers):
            name, text = f"answer{number}", shortened(_sentence(plain(answer.meaning)), 100)
            button: tk.Widget
            if len(answers) > 1:
                button = ttk.Radiobutton(self, name=name, text=text, variable=self._chosen, value=number)
            else:
                # One radio button could never be cleared again.
                button = ttk.Checkbutton(self, name=name, text=text, variable=self._chosen)
                button.configure(onvalue=0, offvalue=_NONE)
            button.pack(anchor="w", padx=em(self, 0.8), pady=em(self, 0.08))
        if question.typed:
            self._typed.trace_add("write", lambda *_: self._chosen.set(len(question.answers)))
            ttk.Entry(self, name="typed", textvariable=self._typed).pack(anchor="w", padx=em(self, 2))

    def statement(self) -> Statement | None:
        question, chosen, typed = self._question, self._chosen.get(), self._typed.get().strip()
        if question.typed and chosen == len(question.answers) and typed:
            answer = question.typed._replace(value=question.typed.value + typed)
            meaning = f"{answer.meaning}, {typed}"
        elif _NONE < chosen < len(question.answers):
            answer = question.answers[chosen]
            meaning = answer.meaning
        else:
            return None
        key, equals, _ = answer.value.partition("=")
        subject = key.replace("_", " ") if equals else answer.option
        return Statement(answer, self._plain(f"{subject}: {meaning}").replace("“", "").replace("”", ""))


def _sentence(meaning: str) -> str:
    """Begin a phrase with a capital, but never a unit or a name.

    >>> _sentence("send it"), _sentence("kgf")
    ('Send it', 'kgf')
    """
    return capitalised(meaning) if " " in meaning and meaning.split()[0].rstrip(",").isalpha() else meaning
