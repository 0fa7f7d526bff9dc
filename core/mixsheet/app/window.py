"""The window's steps: files, columns, questions, progress and result."""

import time
import tkinter as tk
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mixsheet.app import memory
from mixsheet.app.entries import Entries
from mixsheet.app.forms import TASKS, Field, Task
from mixsheet.app.frame import Action, Frame
from mixsheet.app.messages import REPLACE, Outcome, Preview, Refusal, Request, amended, own_fault
from mixsheet.app.outputs import open_file
from mixsheet.app.plain import in_plain_words
from mixsheet.app.screens.columns import Change, Columns
from mixsheet.app.screens.form import Form
from mixsheet.app.screens.progress import Working
from mixsheet.app.screens.questions import Questions
from mixsheet.app.screens.result import Result
from mixsheet.app.widgets import ALARM, NOTICE, new_root
from mixsheet.app.worker import Stage, Worker
from mixsheet.errors import Answer, InputError, Question

Step = Callable[[], None]

_POLL_MILLISECONDS = 25
# A call that ends sooner shows no progress screen, which would only flicker.
_QUIET_MILLISECONDS = 400


class Window:
    """The tasks, each a walk through the same screens.

    Args:
        values: What the first task's fields start with.
        place: For a ribbon command, where in Excel it was given.
    """

    def __init__(
        self, tasks: Sequence[Task] = TASKS, values: Mapping[str, Any] | None = None, place: Any = None
    ) -> None:
        self.root = root = new_root()
        self.worker, self.task, self._place = Worker(), tasks[0], place
        self._entries = {task.name: Entries() for task in tasks}
        self._entries[self.task.name].values |= values or {}
        self._lists: Mapping[str, Mapping[str, str]] = {}
        self._busy: object = None
        self.screen: tk.Widget | None = None
        root.title("mixsheet")
        root.report_callback_exception = self._report_fault
        root.protocol("WM_DELETE_WINDOW", self.close)
        self.frame = Frame(root, tasks, self.choose)
        self._has_other_tasks = len(tasks) > 1
        self.frame.come_forward()
        self.choose(self.task)
        self._fetch_lists()
        # The worker starts with the first poll, and must not delay the first drawing.
        root.after(4 * _POLL_MILLISECONDS, self._poll)

    @property
    def entries(self) -> Entries:
        return self._entries[self.task.name]

    @property
    def is_busy(self) -> bool:
        return self._busy is not None

    def close(self) -> None:
        if not self.worker.stop():
            self.root.after(_POLL_MILLISECONDS, self.close)
            return
        for timer in self.root.tk.splitlist(self.root.tk.call("after", "info")):
            self.root.tk.call("after", "cancel", timer)
        self.root.destroy()

    def choose(self, task: Task) -> None:
        """Go to a task's first screen, unless a job is running."""
        if not self.is_busy:
            self._keep_values()
            self.task = task
            self.show_files()
        self.frame.task_name.set(self.task.name)

    # The screens

    def show_files(self) -> None:
        task = self.task
        following = Action(task.verb, self.run)
        if task.preview or task.later_from:
            following = Action("Next", self._read_files)
        back = None if self._has_other_tasks else Action("Close", self.close)
        self._show_form(task.label, task.fields, self.show_files, back, following)

    def _show_later_fields(self) -> None:
        task = self.task
        back = Action("Back", self._show_columns if task.preview else self.show_files)
        title = f"{task.label}: {task.later_title}"
        self._show_form(title, task.later, self._show_later_fields, back, Action(task.verb, self.run))

    def _show_form(
        self, title: str, fields: Sequence[Field], again: Step, back: Action | None, following: Action
    ) -> None:
        def leave(step: Step, is_complete: bool = False) -> None:
            self._keep_values()
            lacking = [item.label for item in fields if item.required and not entries.values.get(item.name)]
            if is_complete and lacking:
                self.frame.tell(f"Please choose: {', '.join(lacking)}.")
            else:
                step()

        entries = self.entries
        entries.end_run()
        entries.values = {f.name: next(iter(f.choices)) for f in fields if f.choices} | entries.values
        columns = entries.preview.columns if entries.preview else ()
        page = self.frame.clear(title, self.task.purpose)
        form = Form(page, fields, entries.values, columns, partial(leave, again))
        form.offer(self._lists)
        back = back and back._replace(run=partial(leave, back.run))
        self._show(form, back, following._replace(run=partial(leave, following.run, True)))

    def _show_columns(self, bookmark: tuple[str, float] | None = None) -> None:
        def go_on() -> None:
            if columns.has_unadded_value:
                self.frame.tell("A value under “Not in the file” has not been added. Press Add, or clear it.")
            elif problem:
                self._refused(problem, self._preview_again, self._show_columns)
            else:
                (self._show_later_fields if self.task.later else self.run)()

        entries, preview = self.entries, self.entries.preview
        assert preview is not None
        problem = preview.problem
        page = self.frame.clear(f"{self.task.label}: check the columns", self._plain(preview.title))
        columns = Columns(page, preview, entries.shown_file, self._change)
        following = Action("Next" if self.task.later else self.task.verb, go_on)
        self._show(columns, Action("Back", self.show_files), following, bookmark=bookmark)
        if problem and not problem.questions:
            self.frame.tell(self._plain(problem.text))

    def _show_questions(self, questions: Sequence[Question], retry: Step, back: Step) -> None:
        def go_on() -> None:
            if not (given := screen.statements()):
                return self.frame.tell("Please choose an answer.")
            for statement in given:
                self.entries.take(statement, self.task)
            return retry()

        title = "one question" if len(questions) == 1 else f"{len(questions)} questions"
        page = self.frame.clear(f"{self.task.label}: {title}", "Choose an answer, and press Continue.")
        screen = Questions(page, questions, self._plain)
        self._show(screen, Action("Back", back), Action("Continue", go_on))

    def _show_result(self, outcome: Outcome) -> None:
        again = partial(self._show_result, outcome)
        written = "; ".join(path.name for path in outcome.files[:4])
        purpose = f"Saved in {outcome.files[0].parent}: {written}" if outcome.files else ""
        body = self.frame.clear(f"{self.task.label}: result", purpose, scrolls=False)
        result = Result(body, outcome, self._plain, self.frame.body.winfo_width())
        actions = [] if self._has_other_tasks else [Action("Close", self.close)]
        if outcome.files:
            actions.append(Action("Show the folder", partial(self._open, outcome.files[0].parent)))
            actions.append(Action("Open the workbook", partial(self._open, outcome.files[0])))
        if outcome.questions:
            # The run with the answers replaces what this one wrote.
            self.entries.decisions += tuple(Answer(REPLACE, str(path), "") for path in outcome.files)
            ask = partial(self._show_questions, outcome.questions, self.run, again)
            actions.append(Action("Answer the questions", ask))
        self._show(result, Action("Back", self._show_last_step), *actions)
        colours = ALARM if outcome.alarming else NOTICE if outcome.doubtful or outcome.questions else {}
        self.frame.tell(self._plain(outcome.headline), {"font": "MixsheetBold", **colours})
        if self._place:
            self.frame.come_forward()

    def _show_last_step(self) -> None:
        if self.task.later:
            self._show_later_fields()
        elif self.entries.preview:
            self._preview_again()
        else:
            self.show_files()

    def _show(
        self,
        screen: tk.Widget,
        back: Action | None,
        *others: Action,
        bookmark: tuple[str, float] | None = None,
    ) -> None:
        def guarded(action: Action) -> Action:
            return action._replace(run=lambda: self.is_busy or action.run())

        self.screen = screen
        screen.pack(fill="both", expand=True)
        self.frame.set_buttons(back and guarded(back), *map(guarded, others))
        self.frame.focus(bookmark)

    # What the user gives

    def _keep_values(self) -> None:
        if isinstance(self.screen, Form) and self.screen.winfo_exists():
            self.entries.fill(self.screen.values())

    def _request(self) -> Request:
        return self.entries.request(self.task, self._place)

    # Calls to the worker

    def _read_files(self) -> None:
        def show_fields(fields: tuple[Field, ...]) -> None:
            self.task = replace(self.task, later=fields)
            self._show_later_fields()

        if function := self.task.later_from:
            self._call(
                "Reading", function, (self._request(),), show_fields, self._read_files, self.show_files
            )
        elif self._place or self.entries.values.get("files"):
            self._preview(None, None, self.show_files)
        else:
            self.run()

    def _preview_again(self) -> None:
        self._preview(None, None, self._show_columns)

    def _change(self, change: Change) -> None:
        if not self.is_busy:
            self._preview(change, self.frame.bookmark(), self._show_columns)

    def _preview(self, change: Change | None, bookmark: tuple[str, float] | None, back: Step) -> None:
        def show(preview: Preview) -> None:
            entries.preview, entries.statements, entries.shown_file = preview, preview.statements, file
            if is_new:
                entries.values |= preview.suggested
            self._show_columns(bookmark)

        self.entries.end_run()
        entries, request = self.entries, self._request()
        statements, file, correction = change or Change(entries.statements, entries.shown_file)
        is_new = entries.preview is None
        request = Request(request.values, statements, place=self._place)
        retry = partial(self._preview, None, None, back)
        self._call("Reading", self.task.preview, (request, file, correction, is_new), show, retry, back)

    def run(self) -> None:
        def show(outcome: Outcome) -> None:
            if preview := self.entries.preview:
                memory.remember(preview.signature, amended(preview.offers, *self.entries.statements))
            for name in outcome.fills.keys() & self._entries.keys():
                self._entries[name].fill(outcome.fills[name])
            if outcome.headline:
                self._show_result(outcome)
            else:
                self.close()

        back = self._show_later_fields if self.task.later else self.show_files
        if self.entries.preview and not self.task.later:
            back = self._show_columns_as_answered
        self._call("Working", self.task.action, (self._request(),), show, self.run, back)

    def _show_columns_as_answered(self) -> None:
        """Show the columns at once, listing what has been answered since they were read."""
        entries = self.entries
        assert entries.preview is not None
        entries.end_run()
        entries.preview = replace(entries.preview, statements=entries.statements)
        self._show_columns()

    def _call(
        self,
        stage: str,
        function: str,
        arguments: tuple[Any, ...],
        done: Callable[[Any], None],
        retry: Step,
        back: Step,
    ) -> None:
        """Run a function in the worker. `retry` follows its questions, and `back` an error or Cancel."""

        def finish(result: Any) -> None:
            self._busy = None
            if isinstance(result, Refusal):
                self._refused(result, retry, back)
            else:
                done(result)

        def cancel() -> None:
            if not self.worker.stop():
                return self.frame.tell("Please wait: writing to the workbook cannot be stopped.", NOTICE)
            self._busy = None
            self._fetch_lists()
            back()
            return self.frame.tell("Cancelled.", NOTICE)

        def show_progress() -> None:
            if self._busy is finish:
                self.screen = Working(self.frame.clear(self.task.label, self.task.purpose), self._stage)
                self.screen.pack(fill="x")
                self.frame.set_buttons(Action("Cancel", cancel))
                self.root.focus_set()

        self._busy, self._stage = finish, Stage(stage, None)
        self.worker.submit(function, arguments, finish)
        self.root.after(_QUIET_MILLISECONDS, show_progress)

    def _refused(self, refusal: Refusal, retry: Step, back: Step) -> None:
        if refusal.questions:
            self._show_questions(refusal.questions, retry, back)
        else:
            back()
            self.frame.tell(self._plain(refusal.text))
        if self._place:
            self.frame.come_forward()

    def _fetch_lists(self) -> None:
        """Ask for the drop-downs' lists. The worker then loads its libraries while the user types."""

        def offer(lists: Any) -> None:
            self._lists = {} if isinstance(lists, Refusal) else lists
            if isinstance(self.screen, Form):
                self.screen.offer(self._lists)

        self.worker.submit(self.task.catalogue, (self._request(),), offer)

    def _poll(self) -> None:
        self.root.after(_POLL_MILLISECONDS, self._poll)
        stage = self.worker.poll()
        if self.is_busy:
            self._stage = stage or self._stage
            if isinstance(self.screen, Working):
                self.screen.show(stage)

    def _plain(self, text: str) -> str:
        """Return a message with no option in it, and the chosen files by their names alone."""
        for file in self._request().paths("files"):
            text = text.replace(str(file), file.name or str(file))
        return in_plain_words(text, self.task)

    def _open(self, path: Path) -> None:
        try:
            open_file(path)
        except OSError:
            self.frame.tell(f"No program here opens {path}. Open it from your spreadsheet program.")

    def _report_fault(self, kind: type[BaseException], error: BaseException, trace: Any) -> None:
        self.frame.tell(own_fault(error))


def open_window(
    tasks: Sequence[Task] = TASKS, values: Mapping[str, Any] | None = None, place: Any = None
) -> None:
    """Show the window until the user closes it."""
    try:
        window = Window(tasks, values, place)
    except tk.TclError as error:
        raise InputError(f"The window cannot be opened: {error}. It needs a desktop.") from error
    try:
        window.root.mainloop()
    finally:
        while not window.worker.stop():
            time.sleep(_POLL_MILLISECONDS / 1000)
