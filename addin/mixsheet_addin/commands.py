"""The ribbon's commands. Each press runs `main` in a process of its own."""

import pkgutil

from mixsheet.app import forms
from mixsheet.app.messages import own_fault
from mixsheet.app.window import open_window
from mixsheet.errors import InputError
from mixsheet_addin.forms import TASKS
from mixsheet_addin.open_workbook import ExcelPlace, OpenWorkbook

# These need no form.
DIRECT = {"insert": "mixsheet_addin.insert:insert_native", "help": "mixsheet_addin.function_help:show_help"}
TEMPLATE_PREFIX = "template_"
# The VBA sends this for a window, and a path for a name, if the workbook is open in Protected View.
PROTECTED_VIEW = "0"


def run(command: str, excel: OpenWorkbook) -> None:
    """Run one of `DIRECT`."""
    try:
        pkgutil.resolve_name(DIRECT[command])(excel)
    except InputError as error:
        excel.tell(str(error), "critical")
    except Exception as error:
        # This process has no window, so a fault would otherwise look like a button that does nothing.
        excel.tell(f"The command failed. Part of its work may have been done. {own_fault(error)}", "critical")
    finally:
        excel.app.status_bar = False


def main(command: str, window: str, book_name: str, sheet_name: str, selected: str) -> None:
    place = ExcelPlace(int(window), book_name, sheet_name, selected)
    if window == PROTECTED_VIEW:
        # Excel lets nobody read such a workbook, but its file can be read, and that runs nothing.
        open_window([task for task in forms.TASKS if task.name == command], {"files": book_name})
    elif command in DIRECT:
        run(command, place.connect())
    elif command.startswith(TEMPLATE_PREFIX):
        open_window([TASKS["new"]], {"kind": command.removeprefix(TEMPLATE_PREFIX)}, place)
    else:
        open_window([TASKS[command]], place=place)
