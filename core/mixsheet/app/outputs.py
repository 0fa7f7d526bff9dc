"""A job's files: where they go, asking before any is replaced, and opening them."""

import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from mixsheet.app.messages import REPLACE, SAVE_AS, Request
from mixsheet.errors import Answer, Question, asking
from mixsheet.files import check_output
from mixsheet.wording import listed


def documents() -> Path:
    """Return the folder for a file that belongs beside no other."""
    folder = Path.home() / "Documents"
    return folder if folder.is_dir() else Path.home()


def open_file(path: Path) -> None:
    """Open a file or folder in the system's program for it."""
    if sys.platform == "win32":
        os.startfile(path)
    else:
        subprocess.Popen(["open" if sys.platform == "darwin" else "xdg-open", path.absolute()])


def output_of(request: Request, default: Path) -> Path:
    """Return the name that the user gave, or else `default`. A bare name goes into the default's folder."""
    given = next(reversed(request.decided(SAVE_AS)), None) or request.text("output")
    path = default.parent / Path(given).expanduser() if given else default
    if path.is_dir():
        return path / default.name
    return path if path.suffix else path.with_name(path.name + default.suffix)


def clear_way(request: Request, outputs: Sequence[Path], inputs: Sequence[Path], named: Path | None) -> None:
    """Return only if every output is new, or the user has agreed to replace it.

    `named` is the path that all take their names from, if there is one. A new name for it is then an answer.
    """
    for path in outputs:
        check_output(path, inputs=inputs, force=True)
    agreed = {name for names in request.decided(REPLACE) for name in names.split("\n")}
    if not (taken := [path for path in outputs if path.exists() and str(path) not in agreed]):
        return
    answers = [
        Answer(REPLACE, "\n".join(map(str, taken)), "replace it" if len(taken) == 1 else "replace them")
    ]
    if named:
        free = _free_name(named)
        answers.insert(0, Answer(SAVE_AS, str(free), f"keep it, and save the new one as {free.name}"))
    names = listed([path.name for path in taken], ", ")
    text = f"There is already a file {names}." if len(taken) == 1 else f"These files exist already: {names}."
    raise asking(Question(str(taken[0].parent), text, tuple(answers)))


def clear_way_for(request: Request, output: Path, inputs: Sequence[Path]) -> None:
    """Do as `clear_way` for a job that writes one file."""
    clear_way(request, [output], inputs, output)


def _free_name(path: Path) -> Path:
    """Put a number before the last mark of a name, such as .scored, by which a later run knows our files."""
    stem, dot, mark = path.stem.rpartition(".") if "." in path.stem else (path.stem, "", "")
    stems = (f"{stem} ({number})" for number in count(2))
    names = [other.name.casefold() for other in path.parent.iterdir()]
    free = next(one for one in stems if not any(name.startswith(f"{one}.".casefold()) for name in names))
    return path.with_name(f"{free}{dot}{mark}{path.suffix}")
