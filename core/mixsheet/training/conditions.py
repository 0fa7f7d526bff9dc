"""What a model holds for besides its inputs' ranges: the columns that never varied, and the job mixes."""

import numpy as np

from mixsheet.expressions.tree import level_key
from mixsheet.learning.folds import Codes
from mixsheet.learning.replicates import LARGEST_SET
from mixsheet.logs.log import Log
from mixsheet.logs.roles import PER_SPECIMEN, Roles
from mixsheet.models.samples import Variable
from mixsheet.models.trained_input import SAME_VALUE, TrainedInput
from mixsheet.tables.chosen_columns import IGNORE
from mixsheet.tables.column import Column

MOST_LEVELS = 30
_LONGEST_LEVEL = 100


def can_be_checked(column: Column, log: Log, roles: Roles) -> bool:
    """Whether another log's value would tell of another mix. The course and size have checks of their own."""
    has_own_heading = (
        not column.is_unnamed and sum(c.heading == column.heading for c in log.table.columns) == 1
    )
    texts = column.texts if column.kind == "text" else ()
    is_brief = max(map(len, {column.heading, *texts})) <= _LONGEST_LEVEL
    return has_own_heading and is_brief and roles.key(column) not in (*PER_SPECIMEN, "course")


def one_value(variable: Variable) -> TrainedInput:
    """Return a column that never varied, as a condition of the model."""
    if variable.is_text:
        return TrainedInput(variable.name, levels=variable.coded[0], quantity=variable.quantity)
    low, high = float(np.nanmin(variable.values)), float(np.nanmax(variable.values))
    low, high = (float(f"{end + SAME_VALUE * side * abs(end):.6g}") for end, side in ((low, -1), (high, 1)))
    return TrainedInput(variable.name, low, high, unit=variable.unit, quantity=variable.quantity)


def stated_once(log: Log) -> list[Variable]:
    """Return the aggregate's gravity and the job mix, where they stand above the table or were set."""
    return [
        Variable(key, item.values, item.unit, key)
        for key, item in log.fields.items()
        if key in ("Gsb", "Gse", "mix") and item.column not in log.table.columns and not log.table.find(key)
    ]


def job_mix_column(log: Log, roles: Roles, rows: Codes) -> Column | None:
    """Return the column of mixes if, in these rows, it names a few job mixes and not sets of replicates."""
    column = log.fields["mix"].column if "mix" in log.fields else None
    if column not in log.table.columns or column is None:
        return None
    count = np.count_nonzero(np.bincount(column.codes[rows] + 1)[1:])
    are_few = count == 1 or 0 < count <= min(MOST_LEVELS, (len(rows) - 1) / LARGEST_SET)
    is_ignored = log.choices.role_of(column.heading, column.letter) == IGNORE
    return column if are_few and not is_ignored and can_be_checked(column, log, roles) else None


def mixes_in(column: Column, rows: Codes) -> TrainedInput:
    """Return the job mixes of these rows, as a condition of the model."""
    firsts = rows[np.unique(column.codes[rows], return_index=True)[1]]
    return one_value(
        Variable(column.heading, np.array([column.text(i) for i in firsts], object), quantity="mix")
    )


def has_other_mixes(column: Column, rows: Codes, tested: Codes) -> bool:
    """Return whether these rows name a job mix that the tested ones do not."""
    wanted, known = (set(map(level_key, mixes_in(column, some).levels)) for some in (rows, tested))
    return bool(wanted - known)
