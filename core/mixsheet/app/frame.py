"""The window's fixed parts: the list of tasks, the title, the place for a screen, and the buttons."""

import tkinter as tk
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from tkinter import ttk
from typing import Any, NamedTuple

from mixsheet import __version__
from mixsheet.app.forms import Task
from mixsheet.app.widgets import ALARM, Scroller, banner, em, paragraph

# In lines of text: the size that the window would like, and what the title bar and the taskbar take.
_WIDTH, _HEIGHT, _BARS = 84, 50, 6
_MILLISECONDS_ON_TOP = 400


class Action(NamedTuple):
    """A button."""

    label: str
    run: Callable[[], Any]


class Frame:
    """Enter presses the last button, Escape the first, and Ctrl with a digit chooses a task."""

    def __init__(self, root: tk.Tk, tasks: Sequence[Task], choose: Callable[[Task], None]) -> None:
        self.root, self._space = root, em(root, 0.6)
        self.task_name = tk.StringVar(root)
        self._back: Action | None = None
        self._default: Action | None = None
        if len(tasks) > 1:
            self._add_tasks(tasks, choose)
        main = ttk.Frame(root, name="main", padding=self._space)
        main.pack(fill="both", expand=True)
        self._title = paragraph(main, "", "Title.TLabel")
        self._title.pack(fill="x")
        version = ttk.Label(main, text=f"mixsheet {__version__}", style="Hint.TLabel")
        version.place(relx=1, anchor="ne")
        self._purpose = paragraph(main, "", "Hint.TLabel")
        self._purpose.pack(fill="x", pady=(0, self._space // 2))
        self.body, self._buttons = ttk.Frame(main, name="body"), ttk.Frame(main, name="buttons")
        # Packed first, the buttons keep their room in a window of any height.
        self._buttons.pack(side="bottom", fill="x", pady=(self._space, 0))
        self.body.pack(fill="both", expand=True)
        self._scroller: Scroller | None = None
        self._banner: tk.Label | None = None
        self._bind_keys()
        self._place()

    def _add_tasks(self, tasks: Sequence[Task], choose: Callable[[Task], None]) -> None:
        side = ttk.Frame(self.root, name="tasks", padding=self._space // 2)
        side.pack(side="left", fill="y")
        ttk.Separator(self.root, orient="vertical").pack(side="left", fill="y")
        modifier = "Command" if self.root.tk.call("tk", "windowingsystem") == "aqua" else "Control"
        for number, task in enumerate(tasks, 1):
            button = ttk.Radiobutton(side, name=task.name, text=task.label, value=task.name)
            button.configure(style="Task.Toolbutton", variable=self.task_name)
            button.configure(command=lambda task=task: choose(task))  # type: ignore[misc]
            button.pack(fill="x")
            self.root.bind(f"<{modifier}-Key-{number}>", lambda event, task=task: choose(task))  # type: ignore[misc]

    def _bind_keys(self) -> None:
        root = self.root
        for key in ("<Return>", "<KP_Enter>"):
            root.bind(key, self._on_enter)
        root.bind("<Escape>", lambda event: self._back and self._back.run())
        root.bind("<FocusIn>", lambda event: self._scroller.reveal(event.widget) if self._scroller else None)
        root.bind("<Prior>", lambda event: self._scroll(-1, "pages"))
        root.bind("<Next>", lambda event: self._scroll(1, "pages"))
        root.bind("<MouseWheel>", lambda event: self._scroll(-2 if event.delta > 0 else 2, "units"))
        root.bind("<Button-4>", lambda event: self._scroll(-2, "units"))
        root.bind("<Button-5>", lambda event: self._scroll(2, "units"))

    def _on_enter(self, event: "tk.Event[tk.Misc]") -> None:
        if isinstance(event.widget, ttk.Button) or str(event.widget).startswith(".tasks."):
            event.widget.invoke()  # type: ignore[attr-defined]
        elif self._default:
            self._default.run()

    def _scroll(self, count: int, what: str) -> None:
        if self._scroller:
            self._scroller.scroll(count, what)

    def _place(self) -> None:
        root = self.root
        room = root.winfo_screenwidth() - em(root, 1), root.winfo_screenheight() - em(root, _BARS)
        width, height = min(em(root, _WIDTH), room[0]), min(em(root, _HEIGHT), room[1])
        root.geometry(f"{width}x{height}+{(room[0] - width) // 2}+{(room[1] - height) // 3}")
        root.minsize(min(em(root, 36), width), min(em(root, 18), height))

    def come_forward(self) -> None:
        """Rise above Excel. Windows lets no process that lacks the keyboard do so, except as topmost."""
        self.root.deiconify()
        self.root.attributes("-topmost", True)
        self.root.after(_MILLISECONDS_ON_TOP, self.root.attributes, "-topmost", False)
        self.root.focus_force()

    def clear(self, title: str, purpose: str, scrolls: bool = True) -> tk.Misc:
        """Start a screen, and return the parent for its content."""
        self._title.configure(text=title)
        self._purpose.configure(text=purpose)
        for widget in self.body.winfo_children():
            widget.destroy()
        self._banner = self._scroller = None
        if not scrolls:
            return self.body
        self._scroller = Scroller(self.body, name="scroller")
        self._scroller.pack(fill="both", expand=True)
        return self._scroller.page

    def set_buttons(self, back: Action | None, *others: Action) -> None:
        self._back, self._default = back, others[-1] if others else None
        for widget in self._buttons.winfo_children():
            widget.destroy()
        # Made in the order that Tab takes: the likeliest first.
        for action in (*reversed(others), *filter(None, [back])):
            button = ttk.Button(self._buttons, text=action.label, command=action.run)
            button.configure(default="active" if action is self._default else "normal")
            button.configure(width=max(12, len(action.label) + 1))
            button.pack(
                side="left" if action is back else "right", padx=(0 if action is back else self._space, 0)
            )

    def tell(self, text: str, colours: Mapping[str, str] = ALARM) -> None:
        """Show a message above the screen's content, in the place of the last one."""
        parent = self._scroller.page if self._scroller else self.body
        if self._banner:
            self._banner.destroy()
        others = parent.pack_slaves()
        self._banner = banner(parent, text, colours)
        self._banner.pack(fill="x", pady=(0, self._space // 2), **({"before": others[0]} if others else {}))  # type: ignore[arg-type]
        if self._scroller:
            self._scroller.move_to(0)

    @property
    def message(self) -> str:
        return self._banner.cget("text") if self._banner else ""

    def bookmark(self) -> tuple[str, float]:
        """Return what has the keyboard and how far the page is scrolled, for when it is drawn again."""
        return str(
            self.root.tk.call("focus", "-lastfor", ".")
        ), self._scroller.position if self._scroller else 0

    def focus(self, bookmark: tuple[str, float] | None = None) -> None:
        """Give the keyboard to the bookmark's widget, or else to the screen's first."""
        self.root.update_idletasks()
        if bookmark and self._scroller:
            self._scroller.move_to(bookmark[1])
            with suppress(KeyError):
                return self.root.nametowidget(bookmark[0]).focus_set()
        widgets = [*_descendants(self.body), *self._buttons.winfo_children()]
        usable = (ttk.Entry, ttk.Checkbutton, ttk.Radiobutton, tk.Text)
        # Never a Forget button, which Enter would then press.
        first = next((w for w in widgets if isinstance(w, usable) or w.master is self._buttons), self.root)
        return first.focus_set()


def _descendants(widget: tk.Misc) -> list[tk.Misc]:
    return [one for child in widget.children.values() for one in (child, *_descendants(child))]
