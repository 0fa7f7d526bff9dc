"""The rows of a raw file that may be no specimens of the series. Each moves a curve, so each is asked."""

from collections.abc import Iterator, Sequence

import numpy as np

from mixsheet.errors import InputError, Question, asking
from mixsheet.learning.folds import group_codes
from mixsheet.logs.log import Log
from mixsheet.logs.row_doubts import Weight, row_doubts
from mixsheet.logs.sets import Sets
from mixsheet.logs.soaking import may_be_soaked, soaked_rows
from mixsheet.tables.body import SHIFTED
from mixsheet.tables.chosen_rows import SKIP, USE, row_answer
from mixsheet.wording import rows_named


def require_only_specimens(log: Log) -> None:
    """Raise what must be answered or put right before the rows can be averaged."""
    table, soaked = log.table, soaked_rows(log)
    if soaked.any():
        rows = table.rows[soaked].tolist()
        text = (
            f"the soaked specimens in {_named(rows)} must not be averaged with the others. Leave them out, "
            "and type the soaked set into the workbook."
        )
        raise asking(_question(log, text, rows, may_use=False))
    if shifted := [row for row, reason in table.skipped.items() if reason == SHIFTED]:
        raise InputError(
            f"{table.name}, {_named(shifted)}: there are {SHIFTED}. Put quotation marks around any value "
            "with a comma."
        )
    if questions := list(_questions(log, soaked)):
        raise asking(*questions)


def _questions(log: Log, soaked: np.ndarray) -> Iterator[Question]:
    table, binder = log.table, log.fields.get("Pb") or log.fields.get("Pb_by_aggregate")
    levels = np.nan_to_num(binder.standard).round(9) if binder else np.zeros(len(table))
    sets = Sets(group_codes(levels), "the same binder content", np.ones(len(table), bool), soaked)
    for doubt in row_doubts(log, sets):
        if doubt.weight == Weight.A_PASS_IF_FAR:
            continue  # The workbook itself holds back a verdict for a result far from its set.
        # A common remark, such as a technician's name, marks only a row that its set has too many.
        is_faint = doubt.weight == Weight.A_PASS_IF_APART
        for i in np.flatnonzero(
            doubt.rows & (sets.sizes > sets.usual_size) if is_faint else doubt.rows
        ).tolist():
            row, sample = int(table.rows[i]), doubt.column.texts[i] if doubt.column else ""
            yield _question(
                log, f"row {row + 1} {doubt.what}. Is it a specimen of this design?", [row], sample
            )
    # In a production log one soaked row is only a remark, and between single rows not even that.
    for column in (
        column for column in table.columns if column.kind == "text" and len(set(column.texts)) > 1
    ):
        for row, words in zip(table.rows.tolist(), column.texts, strict=True):
            if may_be_soaked(words) and row not in table.chosen:
                yield _question(
                    log, f"row {row + 1} may be soaked. Is it a specimen of the series?", [row], words
                )
    for row in table.suspects:
        kind = table.skipped[row]
        text = f"row {row + 1} looks like a row of {kind}, but is filled in like a specimen. Is it one?"
        yield _question(log, text, [row])


def _question(log: Log, text: str, rows: list[int], sample: str = "", *, may_use: bool = True) -> Question:
    roles = {USE: "count it as a specimen", SKIP: "leave it out"} if may_use else {SKIP: "leave them out"}
    answers = tuple(row_answer(log.table.grid, rows, role, meaning) for role, meaning in roles.items())
    return Question(log.table.name, text, answers, (sample,) if sample else ())


def _named(rows: Sequence[int]) -> str:
    return rows_named([row + 1 for row in rows])
