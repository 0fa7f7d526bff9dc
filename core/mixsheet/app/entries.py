"""What the user has given for one task: its fields, what was said of its files, and answers for one run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mixsheet.app.forms import Task
from mixsheet.app.messages import Preview, Request, Statement, amended
from mixsheet.errors import Answer
from mixsheet.tables.options import READING_OPTIONS

_READING = {option.flag for option in READING_OPTIONS}


@dataclass
class Entries:
    """A task's entries. They are kept while another task is shown."""

    values: dict[str, Any] = field(default_factory=dict)
    statements: tuple[Statement, ...] = ()
    decisions: tuple[Answer, ...] = ()
    preview: Preview | None = None
    shown_file: int = 0

    def fill(self, values: Mapping[str, Any]) -> None:
        """Take a form's values. What was said of other files must not reach its files."""
        if values.get("files", self.values.get("files")) != self.values.get("files"):
            self.statements, self.preview, self.shown_file = (), None, 0
        self.values |= values

    def take(self, statement: Statement, task: Task) -> None:
        """File an answer: it tells how to read the file, fills a field, or holds for this run."""
        answer = statement.answer
        filled = [item for item in task.all_fields if item.flag == answer.option and item.kind != "save"]
        if answer.option in _READING:
            self.statements = amended(self.statements, statement)
        elif not filled:
            self.decisions += (answer,)
        elif filled[0].kind in ("files", "columns"):
            self.values[filled[0].name] = [*self.values.get(filled[0].name, ()), answer.value]
        else:
            self.values[filled[0].name] = filled[0].kind == "switch" or answer.value

    def end_run(self) -> None:
        """Drop what held for one run. The user may now edit the file, so row 8 may become another row."""
        self.decisions = ()
        self.statements = tuple(item for item in self.statements if item.answer.option != "--row")

    def request(self, task: Task, place: Any) -> Request:
        unused = {item.name for item in task.all_fields if not item.applies(self.values)}
        values = {name: value for name, value in self.values.items() if name not in unused}
        return Request(values, self.statements, self.decisions, place)
