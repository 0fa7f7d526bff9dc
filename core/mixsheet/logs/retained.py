"""Retained stability, from the soaked and the dry specimens of one sample."""

import numpy as np

from mixsheet.expressions.tree import MISSING, Expr, above, choose, indicator, mean_by, negation, present
from mixsheet.logs.codes import count, firsts, joint
from mixsheet.logs.log import Log
from mixsheet.logs.measurements import Measure, Measurements, add_measure
from mixsheet.logs.sets import RECIPE, SAMPLE, Sets, label_codes
from mixsheet.marshall.volumetrics import retained_stability

RETAINED = "retained_stability"


def add_soaking(log: Log, found: Measurements, sets: Sets) -> Expr | None:
    """Add the columns that compare soaked with dry specimens. Return the condition for a soaked row."""
    if not sets.soaked.any():
        return None
    workings = found.workings
    is_soaked = above(workings.add_values("Set soaked", sets.soaked * 1.0, hidden=True), 0)
    if not found.has("stability") or found.has(RETAINED):
        return is_soaked
    load = found.known["stability"]
    pair = workings.add_values("Set pair", _pairs(log, sets), hidden=True).value
    soaked, dry, gaps = (
        mean_by(pair, workings.add(f"Set {name}", value, hidden=True).value)
        for name, value in (
            ("soaked load", choose(is_soaked, load.cell)),
            ("dry load", choose(is_soaked, MISSING, load.cell)),
            ("load missing", indicator(negation(present(load.cell)))),
        )
    )
    share = choose(above(gaps, 0), MISSING, retained_stability(soaked, dry))
    add_measure(found, Measure(RETAINED, share, "%", load.roots, load.assumed))
    return is_soaked


def _pairs(log: Log, sets: Sets) -> np.ndarray:
    """Number each dry set together with the soaked rows of its sample: those after it, or else before."""
    sample, pairs = label_codes(log, (*SAMPLE, *RECIPE)), sets.codes + 1.0
    for group in (label_codes(log, (*SAMPLE, "set")) if "set" in log.fields else None, sample):
        if group is None:
            continue
        is_open = sets.soaked & (pairs == sets.codes + 1) & (count(group, ~sets.soaked) > 0)
        order = np.argsort(group, kind="stable")
        before = np.empty(len(order), np.intp)
        before[order] = order[np.maximum.accumulate(np.where(sets.soaked[order], 0, np.arange(len(order))))]
        kinds = joint(group, sets.soaked)
        first_dry = np.zeros(group.max() + 1, np.intp)
        first_dry[group[~sets.soaked]] = firsts(kinds)[kinds][~sets.soaked]
        partner = np.where((group[before] == group) & ~sets.soaked[before], before, first_dry[group])
        pairs[is_open] = sets.codes[partner[is_open]] + 1.0
    return pairs
