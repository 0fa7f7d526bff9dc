"""The open Excel as a ribbon command meets it: the workbook, the selection, and dialogs."""

import atexit
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from mixsheet.app.outputs import documents
from mixsheet.errors import InputError
from mixsheet.wording import listed
from mixsheet.xlsx.addresses import Box

TITLE = "mixsheet"
_MOST_LINES = 30
# Excel's numbers for .xlsx and .xlsm.
_SUFFIXES = {51: ".xlsx", 52: ".xlsm"}


def spare_other_excels() -> None:
    """Stop xlwings from closing other Excels.

    On exit xlwings ends each Excel that has no window, which may be another program's.
    """
    from xlwings import _xlwindows

    atexit.unregister(_xlwindows.cleanup)


def require_unprotected(book: Any) -> None:
    """Return only if sheets can be added to the workbook."""
    if book.api.ProtectStructure:
        raise InputError("The workbook is protected. Unprotect it on the Review tab.")


class ExcelPlace(NamedTuple):
    """Where a button was pressed, in a form that can be sent to another process."""

    window: int
    book_name: str
    sheet_name: str
    selected: str

    def connect(self) -> "OpenWorkbook":
        import xlwings
        from xlwings import _xlwindows

        spare_other_excels()
        return OpenWorkbook(xlwings.App(impl=_xlwindows.App(xl=self.window)), *self[1:])


@dataclass(frozen=True)
class OpenWorkbook:
    """The names are those at the moment of the click. `app` is an `xlwings.App`."""

    app: Any
    book_name: str
    sheet_name: str
    selected: str

    @property
    def book(self) -> Any:
        if self.book_name not in [book.name for book in self.app.books]:
            raise InputError("Open a workbook, and keep it open under the same name until the command ends.")
        return self.app.books[self.book_name]

    @property
    def sheet(self) -> Any:
        if self.sheet_name not in self.book.sheet_names:
            raise InputError("Go to a worksheet, and keep its name until the command ends.")
        return self.book.sheets[self.sheet_name]

    @property
    def selection(self) -> Box:
        if not self.selected or "," in self.selected:
            raise InputError("Select one block of cells.")
        return Box.parse(self.selected)

    @property
    def local_path(self) -> Path:
        """The workbook's file or, if it is unsaved or open from the web, its name in the Documents folder."""
        folder = self.book.api.Path
        is_local = folder and "://" not in folder
        return Path(folder if is_local else documents(), self.book_name)

    @contextmanager
    def snapshot(self) -> Iterator[Path]:
        """A file of the workbook as it stands, unsaved edits included, for the readers that files have."""
        suffix = _SUFFIXES.get(self.book.api.FileFormat)
        if suffix is None:
            raise InputError(f"{self.book_name} is not an .xlsx or .xlsm workbook. Save it as one first.")
        self.app.calculate()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, self.book_name).with_suffix(suffix)
            self.book.api.SaveCopyAs(str(path))
            try:
                yield path
            except InputError as error:
                text = str(error).replace(str(path), self.book_name)
                questions = (
                    replace(question, where=question.where.replace(str(path), self.book_name))
                    for question in error.questions
                )
                raise InputError(text, questions) from error

    def wait_until_free(self) -> None:
        """Wait while another command holds Excel: two would restore each other's settings."""
        while not self.app.interactive:
            time.sleep(0.2)

    @contextmanager
    def held(self, status: str) -> Iterator[None]:
        """Keep the user from typing between our reading the cells and our writing beside them."""
        self.wait_until_free()
        with self.app.properties(interactive=False, screen_updating=False, enable_events=False):
            self.app.status_bar = f"{TITLE}: {status}"
            try:
                yield
            finally:
                self.app.status_bar = False

    def tell(self, text: str, mode: str = "info") -> None:
        """Show a short text in a message box, which stands in front of Excel since Excel owns it."""
        self.app.alert(listed(text.strip().splitlines(), "\n", _MOST_LINES), TITLE, mode=mode)

    def agrees(self, question: str) -> bool:
        return self.app.alert(question, TITLE, buttons="yes_no") == "yes"

    def open_new(self, name: str, content: bytes) -> None:
        """Open a file's content as a new, unsaved workbook."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, f"{name}.xlsx")
            path.write_bytes(content)
            self.app.api.Workbooks.Add(str(path))
