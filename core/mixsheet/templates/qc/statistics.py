"""Each lot's counts, means, scatter and percent within limits, over the tests that count."""

from mixsheet.expressions.tree import var
from mixsheet.marshall.acceptance import (
    required_tests,
    standard_deviation,
)
from mixsheet.marshall.quality import LEAST_FOR_GRUBBS, LEAST_FOR_PWL, grubbs_formula, pwl_from_statistics
from mixsheet.sheets import theme
from mixsheet.templates.formulas import all_that_hold
from mixsheet.templates.qc.frame import Frame, as_limit, result_style
from mixsheet.templates.qc.ledger import NUMBER, WORDS, Members, count_of_own, rule, unless_blank
from mixsheet.templates.qc.results import (
    FINES,
    KINDS,
    OF_CORES,
    OF_LOTS,
    PAID_SIEVES,
    RESULTS,
    WITH_PWL,
)

_WITH_OUTLIERS = ("Va", "stability", "flow", "compaction")


def members_of(frame: Frame, kind: str) -> Members:
    return frame.lot_cores if kind == "core" else frame.lot_samples


def column_of(key: str) -> str:
    """Return the column of Samples or Cores that holds a result."""
    return {"Pb": "binder", "fines": FINES}.get(key, key)


def spans(frame: Frame, key: str) -> tuple[str, str]:
    """Return a lot's stretch of the column that says which tests count, and of the result's own."""
    kind = OF_LOTS[key].kind
    members = members_of(frame, kind)
    return members.span(f"{kind}_lot"), members.span(column_of(key))


def count_column(key: str) -> str:
    """Return the column of Lots that says how many results a mean is of."""
    # A core may lack one of its two results.
    return f"count_{key}" if key in OF_CORES else f"{OF_LOTS[key].kind}_count"


def count_of(frame: Frame, key: str) -> str:
    return frame.lots[count_column(key)]


def write_statistics(frame: Frame) -> None:
    lots, contract, mix = frame.lots, frame.contract, frame.lots["job"]
    _write_counts(frame)
    gmm = lots.work("Gmm", f'IF({mix}=0,"",{frame.lot_samples.mean("Gmm", "set_lot")})')
    others = frame.lot_samples.mean("Gmm", "binder_lot")
    gmb = frame.lot_samples.mean("Gmb", "set_lot")
    lots.work("reference", f'IF({mix}=0,"",IF({contract.reference}="Gmb",{gmb},IF({gmm}="",{others},{gmm})))')
    for key, result in OF_LOTS.items():
        mean = members_of(frame, result.kind).mean(column_of(key), f"{result.kind}_lot")
        formula = f'IF({lots[f"{result.kind}_count"]}=0,"",{mean})'
        if key in RESULTS:
            lots.show(key, contract.heading(key, "Mean "), formula, result_style(key), 11)
        else:
            lots.work(key, formula)
    for key in (*WITH_PWL, *PAID_SIEVES):
        _write_pwl(frame, key)
    flags = [(_has_outlier(frame, key), contract.words(key)) for key in _WITH_OUTLIERS]
    lots.show(
        "outliers", "Outlier found in (it still counts)", f'IF({mix}=0,"",{all_that_hold(flags)})', WORDS, 22
    )


def _write_counts(frame: Frame) -> None:
    lots, contract, mix = frame.lots, frame.contract, frame.lots["job"]
    limits_on_cores = [frame.is_limited(key, mix) for key in OF_CORES]
    limits_on_cores += [f"{frame.single_bounds(key, mix)[0]}>0" for key in OF_CORES]
    wanted = {"grading": f"{frame.mixes.at('sieved', mix)}=1", "core": f"OR({','.join(limits_on_cores)})"}
    for kind in KINDS:
        links = members_of(frame, kind).span(f"{kind}_lot")
        lots.work(f"{kind}_count", f"IF({mix}=0,0,{count_of_own(links)})")
        cells = {"per_lot": f"N({contract.per_lot[kind]})", "every": f"N({contract.every[kind]})"}
        cells["tonnes"] = lots["mass"]
        needed = rule(required_tests(*map(var, cells)), **cells)
        lots.work(f"{kind}_needed", f"IF({mix}=0,0,IF({wanted.get(kind, 'TRUE')},{needed},0))")


def _write_pwl(frame: Frame, key: str) -> None:
    lots, mix = frame.lots, frame.lots["job"]
    count, (links, values) = count_of(frame, key), spans(frame, key)
    if key in OF_CORES:
        present = count_of_own(links, f'{values},">=0"')
        lots.work(f"count_{key}", f'IF({lots[key]}="",0,{present})')
    cells = {
        "squares": f"SUMPRODUCT(--({links}={NUMBER}),{values},{values})",
        "mean": lots[key],
        "count": count,
    }
    spread = rule(standard_deviation(*map(var, cells)), **cells)
    deviation = lots.work(f"deviation_{key}", f'IF(OR({lots[key]}="",{count}<{LEAST_FOR_PWL}),"",{spread})')
    low, high = (as_limit(bound, "NA()") for bound in frame.bounds(key, mix))
    pwl = unless_blank(
        deviation, f'IFERROR({pwl_from_statistics(count, lots[key], deviation, low, high)},"")'
    )
    if key in RESULTS:
        lots.show(f"pwl_{key}", f"PWL of {RESULTS[key].word} (%)", pwl, theme.number(2), 11)
    else:
        lots.work(f"pwl_{key}", pwl)


def _has_outlier(frame: Frame, key: str) -> str:
    """Return the condition that a set's mean or a core fails Grubbs' test."""
    lots, count, (links, values) = frame.lots, count_of(frame, key), spans(frame, key)
    deviation = lots[f"deviation_{key}"]
    reach = f"{grubbs_formula(count, f'{frame.contract.significance}/100')}*{deviation}"
    within = f'{values},">="&({lots[key]}-{reach}),{values},"<="&({lots[key]}+{reach})'
    return f"IF(AND(N({deviation})>0,{count}>={LEAST_FOR_GRUBBS}),{count_of_own(links, within)}<{count})"
