"""The live columns by which one row holds back the verdict of its whole set."""

import numpy as np

from mixsheet.expressions.tree import (
    Expr,
    above,
    any_of,
    cases,
    choose,
    const,
    equal,
    first_present,
    indicator,
    join,
    same_text,
)
from mixsheet.logs.audit import HEADING as DATA_CHECK
from mixsheet.logs.audit import Audit
from mixsheet.logs.log import Log
from mixsheet.logs.measurements import Measurements
from mixsheet.logs.watching import rows_added
from mixsheet.marshall.quantities import OF_THE_SET
from mixsheet.marshall.verdict import NOT_CHECKED
from mixsheet.models.predictor import Reason
from mixsheet.scoring.readings import Doubts
from mixsheet.scoring.set_means import SetMeans

# What a row passes on to its set. Summed over the set, the gravest still shows.
_UNSOUND, _GAP, _CARRIES, _ADDED = 10**9, 10**6, 1000, 1


def by_other_rows(
    log: Log, found: Measurements, findings: Audit | None, means: SetMeans, doubts: Doubts, note: Expr | None
) -> list[Reason]:
    """Return what another row of the set can do: bar any verdict, and then hold back a pass."""
    workings = found.workings
    watch = doubts.watched * 1.0 - np.isin(log.table.rows, list(log.table.chosen))
    cell = workings.add_values("Set watch", watch, hidden=True) if watch.any() else None
    is_doubtful, is_confirmed = (cell and first_present(equal(cell, sign), 0) for sign in (1, -1))
    carries = any_of(const(0), *(means.carries(limit, is_doubtful) for limit in means.complete))
    flags = [
        (findings.unsound if findings else const(0), _UNSOUND),
        (any_of(const(0), *(limit.check.lacking for limit in means.complete)), _GAP),
        (choose(is_confirmed, 0, carries) if is_confirmed else carries, _CARRIES),
    ]
    own = workings.add("Set mean helper", first_present(cases(flags, 0), _GAP), hidden=True)
    flagged = means.mean(own) * means.size
    if workings.live:
        roots = {root for limit in means.limits for root in limit.item.roots} - OF_THE_SET
        results = [c for key, item in found.stated.items() if key in roots and (c := item.column)]
        carried = [c for item in found.stated.values() if (c := item.column) and c.carried]
        flagged += indicator(rows_added(workings, means.number, results, carried))
    total = workings.add("Set flags", flagged, hidden=True)

    def holding(flag: int, text: str) -> Reason:
        named = choose(same_text(note, ""), text, note) if note and flag in (_GAP, _CARRIES) else text
        return first_present(above(total, flag / 2), 1), join(f"{NOT_CHECKED}: ", named)

    return [
        holding(_UNSOUND, f"see {DATA_CHECK} of another specimen in this set"),
        holding(_GAP, "another specimen of this set has no result"),
        holding(_CARRIES, "this set passes only because of one doubtful specimen"),
        holding(_ADDED, "values have been added; score the log again"),
    ]
