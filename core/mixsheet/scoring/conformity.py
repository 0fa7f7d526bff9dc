"""The `Spec result` column: measured values against their limits. No prediction enters it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mixsheet.expressions.numeric import Evaluator
from mixsheet.expressions.tree import (
    Expr,
    above,
    any_of,
    below,
    cases,
    choose,
    const,
    equal,
    first_present,
    join,
    negation,
    present,
    rounded,
    same_text,
    starts_with,
)
from mixsheet.logs.audit import HEADING as DATA_CHECK
from mixsheet.logs.audit import Audit
from mixsheet.logs.codes import count
from mixsheet.logs.log import Log
from mixsheet.logs.measurements import Measurements
from mixsheet.logs.retained import RETAINED
from mixsheet.logs.sets import Sets
from mixsheet.logs.watching import headings_changed
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.verdict import MARSHALL_RESULTS, NOT_CHECKED, Check, verdict
from mixsheet.models.predictor import Reason
from mixsheet.scoring.readings import Doubts, Readings
from mixsheet.scoring.requirements import Requirements, checks_of, unchecked_limits
from mixsheet.scoring.set_flags import by_other_rows
from mixsheet.scoring.set_means import SetMeans

HEADING = "Spec result"
SOAKED_VERDICT = f"{NOT_CHECKED}: a soaked specimen"
_WORKED_OUT_FROM = {"Va": ("Gmb", "Gmm"), "VMA": ("Pb", "Gmb", "Gsb"), "VFA": ("Pb", "Gmb", "Gmm", "Gsb")}


@dataclass(frozen=True)
class Judgement:
    """`failing` are the sound rows that fail under some reading."""

    failing: np.ndarray
    doubts: Doubts


def judge(
    log: Log,
    requirements: Requirements,
    found: Measurements,
    findings: Audit | None,
    sets: Sets,
    failing_with_suspects: np.ndarray | None = None,
) -> Judgement:
    """Add the verdict, after the set means that it needs."""
    workings = found.workings
    means = SetMeans(workings, sets)
    checks = checks_of(requirements, found, means)
    limited = [key for key in QUANTITIES if key in requirements.quantities]
    assumed = {name for key in limited if key in found.known for name in found.known[key].assumed}
    absent = [
        _with_needs(key, found) for key in limited if key in MARSHALL_RESULTS and key not in found.known
    ]
    barred = _barred(requirements, found, findings, checks)

    evaluator = Evaluator(workings.values)

    def rows(conditions: Iterable[Expr]) -> np.ndarray:
        return np.broadcast_to(evaluator.evaluate(any_of(const(0), *conditions)) == 1, len(log.table))

    is_open = ~rows(condition for condition, _ in barred)
    if findings and means.are_used:
        is_open &= count(sets.codes, rows([findings.unsound])) == 0
    failing = rows(check.failed for check in checks)
    passing = is_open & ~failing & ~rows(check.lacking for check in checks) & bool(checks and not absent)
    held: list[Reason] = []
    if requirements.objections is not None and requirements.objections.any():
        objection = workings.add_values("Set objection", requirements.objections, hidden=True)
        held.append((negation(same_text(objection, "")), objection))
        passing &= requirements.objections == ""
    by_mean = is_open & failing & ~rows(check.failed for check in checks if check.mean is None)
    doubts = Readings(log, sets, workings, means, passing, by_mean).weigh(failing_with_suspects)
    note = workings.add_values("Set in doubt", doubts.texts, hidden=True) if doubts.texts.any() else None
    if means.are_used:
        changed = (means.changed(), f"{NOT_CHECKED}: this set's rows have changed; score the log again")
        unsound, *others = by_other_rows(log, found, findings, means, doubts, note)
        held += others
        barred = [changed, *barred, unsound] if workings.live else [*barred, unsound]
    if workings.live and checks:
        retyped = headings_changed(workings, [item.column for item in found.stated.values() if item.column])
        barred.insert(0, (above(retyped, 0), f"{NOT_CHECKED}: a heading has changed; score the log again"))
        held.insert(0, (below(retyped, 0), f"{NOT_CHECKED}: the Summary was deleted; score the log again"))
    if note:
        barred.append((starts_with(note, NOT_CHECKED), note))
    unchecked = unchecked_limits(requirements, found)
    assumed |= set(requirements.assumed) if "VMA" in limited else set()
    result = verdict(checks, absent=absent, unchecked=unchecked, assumed=sorted(assumed), held=held)
    workings.add(HEADING, cases(barred, result))
    is_held = np.strings.startswith(doubts.texts.astype("U11"), NOT_CHECKED) if note else False
    return Judgement((failing & is_open) | is_held, doubts)


def _with_needs(key: str, found: Measurements) -> str:
    """Return the name of a result that the log lacks, with the one value that it could be worked out from."""
    lacking = [own for own in _WORKED_OUT_FROM.get(key, ()) if own not in found.known]
    return QUANTITIES[key].name + (f" (it needs {lacking[0]})" if len(lacking) == 1 else "")


def _barred(
    requirements: Requirements, found: Measurements, findings: Audit | None, checks: list[Check]
) -> list[Reason]:
    """Return the reasons in a row itself why it has no verdict."""
    barred: list[Reason] = []
    if findings and findings.apart:
        kept = found.known.get(RETAINED)
        share = (
            choose(present(kept.cell), join("; it retains ", rounded(kept.cell, 1), " %"), "") if kept else ""
        )
        barred.append((findings.apart, join(SOAKED_VERDICT, share)))
    # Where nothing at all can be checked, the verdict says so itself.
    is_idle = [
        bool(checks) and all(limit.quantity not in found.known for limit in item.limits)
        for item in requirements.specifications
    ]
    if (without := np.array([*is_idle, True])[requirements.by_row]).any():
        unmatched = found.workings.add_values("Job mix unknown", without * 1.0, hidden=True)
        barred.append((above(unmatched, 0), f"{NOT_CHECKED}: no job mix gives limits for this row"))
    barred += _other_size(requirements, found)
    return barred + ([(findings.unsound, f"{NOT_CHECKED}: see {DATA_CHECK}")] if findings else [])


def _other_size(requirements: Requirements, found: Measurements) -> list[Reason]:
    """Flag specimens of another size than the limits are for. 6-inch ones are twice as stable."""
    inches = (item.specimen_inches for item in requirements.specifications)
    sizes = [np.nan if size is None else float(size == 6) for size in inches]
    meant, actual = np.array([*sizes, np.nan])[requirements.by_row], found.six_inch()
    if actual is None or not (np.abs(found.workings.compute(actual) - meant) == 1).any():
        return []
    gap = actual - found.workings.add_values("Job mix for 6-inch specimens", meant, hidden=True)
    return [
        (first_present(equal(gap, sign), 0), f"{NOT_CHECKED}: the limits are not for {size} specimens")
        for sign, size in ((1, "6-inch"), (-1, "4-inch"))
    ]
