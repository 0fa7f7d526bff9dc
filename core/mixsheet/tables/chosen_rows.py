"""The rows that the user has said to use, skip or take as soaked: `--row [PLACE:]8,10-12=skip`."""

import re
from collections.abc import Iterable

from mixsheet.errors import Answer, InputError
from mixsheet.tables.choices import Choices
from mixsheet.tables.grid import Grid
from mixsheet.wording import name_key, spans

USE, SKIP, SOAKED = "use", "skip", "soaked"
EVERY_LOG = "every-log"

_ROWS = re.compile(r"(?:(?P<place>.+):)?(?P<rows>\d{1,7}(?:-\d{1,7})?(?:, ?\d{1,7}(?:-\d{1,7})?)*)")


def chosen_rows(grid: Grid, choices: Choices) -> dict[int, str]:
    """Return the role of each row of this sheet that the user has named."""
    chosen: dict[int, str] = {}
    names = {
        name_key(_plain(name))
        for name in (grid.path.name if grid.path else "", grid.sheet or "", place_name(grid), EVERY_LOG)
    }
    for key, role in choices.rows.items():
        if not (found := _ROWS.fullmatch(key)):
            raise InputError(f"--row {key}={role}: give the row's number, as in --row 8={role}.")
        if not found["place"] or name_key(_plain(found["place"])) in names:
            for span in found["rows"].split(","):
                first, _, last = span.partition("-")
                chosen |= dict.fromkeys(range(int(first) - 1, min(int(last or first), grid.height)), role)
    return chosen


def require_places(choices: Choices, logs: int) -> None:
    """Refuse a bare row number where there are several logs, since it would act on that row of each."""
    for key, role in choices.rows.items():
        if logs > 1 and ":" not in key:
            raise InputError(
                f"--row {key}={role}: there are {logs} logs. Put the name of the sheet or the file first, "
                f"as in --row May:{key}={role}. For all of them, write --row {EVERY_LOG}:{key}={role}."
            )


def row_answer(grid: Grid, rows: Iterable[int], role: str, meaning: str) -> Answer:
    """Return the answer that gives these rows a role, in this file and sheet only."""
    numbers = ",".join(spans([row + 1 for row in rows], "-"))
    return Answer("--row", f"{place_name(grid)}:{numbers}={role}".removeprefix(":"), meaning)


def place_name(grid: Grid) -> str:
    return _plain(f"{grid.path.name if grid.path else ''} {grid.sheet or ''}")


def _plain(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).strip("-")
