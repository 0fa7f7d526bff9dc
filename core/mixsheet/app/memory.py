"""Remembering what the user said about a file, for the next one with the same headings."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mixsheet.app.messages import Statement
from mixsheet.errors import Answer, InputError
from mixsheet.files import atomic_write, make_folder

FORMAT, VERSION = "mixsheet answers", 1
MOST_LAYOUTS = 200
# These describe a laboratory's form. Others, such as the sheet, hold for one file only.
_LASTING = ("--column", "--unit", "--set", "--role", "--stability", "--decimal", "--dates", "--encoding")


def may_be_of_another_mix(statement: Statement) -> bool:
    """Return whether it is a value, such as Gsb or the course, that the next file need not share."""
    return statement.answer.option == "--set" and statement.subject[1] != "set_size"


def memory_path() -> Path:
    """Return the file of remembered answers, among this user's settings."""
    if sys.platform == "darwin":
        folder = Path.home() / "Library" / "Application Support"
    else:
        variable = "APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME"
        folder = Path(os.environ.get(variable) or Path.home() / ".config")
    return folder / "mixsheet" / "answers.json"


def _load() -> dict[str, Any] | None:
    """Return the answers by signature, or None if a newer mixsheet wrote them. A damaged file holds none."""
    try:
        saved = json.loads(memory_path().read_bytes())
        return dict(saved["layouts"]) if saved["version"] == VERSION else None
    except (OSError, ValueError, TypeError, KeyError):
        return {}


def recall(signature: str) -> tuple[Statement, ...]:
    """Return what was last said about a file with these headings."""
    try:
        rows = [[str(text) for text in row] for row in (_load() or {}).get(signature, ())]
        found = [Statement(Answer(option, value, ""), text, True) for option, value, text in rows]
    except (ValueError, TypeError):
        return ()
    return tuple(statement for statement in found if statement.answer.option in _LASTING)


def remember(signature: str, statements: Iterable[Statement]) -> None:
    """Keep the statements in the place of earlier ones, if the settings can be written."""
    layouts = _load()
    rows = [[*item.answer[:2], item.text] for item in statements if item.answer.option in _LASTING]
    if layouts is None or layouts.pop(signature, []) == rows == []:
        return
    kept = dict([*layouts.items(), *([(signature, rows)] if rows else [])][-MOST_LAYOUTS:])
    with suppress(InputError):
        make_folder(memory_path().parent)
        with atomic_write(memory_path()) as stream:
            stream.write(
                json.dumps({"format": FORMAT, "version": VERSION, "layouts": kept}, indent=1).encode()
            )
