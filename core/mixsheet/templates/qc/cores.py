"""The Cores sheet: a row for each core, whenever it comes."""

from mixsheet.expressions.excel import to_excel
from mixsheet.expressions.tree import var
from mixsheet.marshall.acceptance import (
    AGENCY,
    PENDING,
    POSSIBLE_COMPACTION,
    VOID,
    compaction,
    passes_its_lot,
    strays_from_its_lot,
)
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED, PASS
from mixsheet.sheets.entries import TEXT_ENTRY, number_entry, quantity_entry
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.limits import WAIVED
from mixsheet.templates.qc.frame import MASSES, Frame, result_style
from mixsheet.templates.qc.identity import (
    ask_identity,
    described,
    identity_faults,
    write_counted,
    write_identity,
)
from mixsheet.templates.qc.ledger import (
    MESSAGE,
    Branches,
    beyond,
    has_text,
    outside,
    rule,
    worded,
    write_flag,
)
from mixsheet.templates.qc.results import OF_CORES, UNBOUNDED
from mixsheet.templates.qc.samples import NOT_COUNTED
from mixsheet.templates.qc.specimens import ask_masses, write_gmb
from mixsheet.templates.qc.statistics import count_column
from mixsheet.templates.seal import Tests

_THICKNESS = (5, 500)


def write_cores(frame: Frame) -> Tests:
    cores, contract, lot = frame.cores, frame.contract, frame.cores["lot_number"]
    ask_identity(cores)
    ask_masses(cores)
    cores.ask("density", "Gmb, if not weighed", 8, quantity_entry("Gmb"))
    cores.ask("thickness", contract.heading("thickness"), 9.5, number_entry(*_THICKNESS, 1))
    cores.ask("note", "Note", 10, TEXT_ENTRY)
    write_identity(frame, cores)
    faults = write_gmb(cores, "density")
    cells = {"core": cores["Gmb"], "reference": frame.lots.at("reference", lot)}
    formula = f'IF({lot}>0,{to_excel(compaction(*map(var, cells)), cells)},"")'
    cores.show("compaction", contract.heading("compaction"), formula, result_style("compaction"), 11)
    write_counted(frame, cores, "core", f"COUNT(INDEX({cores.whole('mass_air', 'thickness')},{{0}},0))>0")
    _write_verdict(frame, faults)
    write_flag(cores, lot)
    note = '"A row for each core, in any order. Type the three masses, or the finished Gmb."'
    frame.finish(cores, note, frozen=2)
    frame.tint_outside(cores, {key: key for key in OF_CORES})
    return described(cores, [(*MASSES, "density", "thickness")], ("status", "of"))


def is_impossible(frame: Frame) -> str:
    """Return the condition that no core could have a row's compaction."""
    by_gmm, by_gmb = (
        beyond(frame.cores["compaction"], POSSIBLE_COMPACTION[basis]) for basis in ("Gmm", "Gmb")
    )
    return f'IF({frame.contract.reference}="Gmm",{by_gmm},{by_gmb})'


def _without_a_floor(frame: Frame, key: str) -> tuple[str, str]:
    """A core under the limit on the mean may be acceptable or not: only the contract can say."""
    cores, mix, words = frame.cores, frame.cores["job"], frame.contract.words(key)
    is_low = outside(cores[key], frame.bounds(key, mix)[0], str(UNBOUNDED))
    no_floor = f'{frame.single_bounds(key, mix)[0]}<0,{frame.mixes.at(f"own_floor_{key}", mix)}<>"{WAIVED}"'
    return (
        f"AND({is_low},{no_floor})",
        f'"low "&{words}&"; on Limits, type the minimum of a single result, or {WAIVED}"',
    )


def _lone_result(frame: Frame, key: str) -> tuple[str, str]:
    """Return when a core is far from the others, and alone passes its lot's mean; and the words for that."""
    cores, lot, mix = frame.cores, frame.cores["core_lot"], frame.cores["job"]
    count = frame.lots.at(count_column(key), lot)
    cells = {"value": cores[key], "mean": frame.lots.at(key, lot), "count": count}
    is_far = rule(strays_from_its_lot(key, *map(var, cells)), **cells)
    cells["least"], cells["most"] = frame.bounds(key, mix)
    decides = rule(passes_its_lot(*map(var, cells)), **cells)
    unexplained = f"ISNUMBER({cores[key]}),{count}>1,NOT({frame.gives_reason(cores['reason'])})"
    return (
        f'IF({lot}>0,IF(AND({frame.level(key, mix)}="lot",{unexplained}),IF({is_far},{decides})))',
        f'"{key} is far from the others of its lot; correct it, or give the reason"',
    )


def _write_verdict(frame: Frame, faults: Branches) -> None:
    cores, contract, mix, role = frame.cores, frame.contract, frame.cores["job"], frame.cores["role"]
    blocked = frame.lots.at("blocked", cores["lot_number"])
    uncounted = f"{cores['core_lot']}=0"
    unusable = [
        (f'{blocked}<>""', blocked),
        (has_text(cores.across("mass_air", "thickness")), '"text in a number cell"'),
        *faults,
        (beyond(cores["thickness"], _THICKNESS), '"impossible thickness"'),
        (
            is_impossible(frame),
            f'"a compaction of "&ROUND({cores["compaction"]},0)&" % is impossible"',
        ),
        *(_lone_result(frame, key) for key in OF_CORES),
    ]
    failures = [
        (outside(cores[key], *frame.single_bounds(key, mix)), contract.words(key)) for key in OF_CORES
    ]

    def lacks(cell: str, key: str) -> str:
        return f'AND({cell}="",OR({frame.is_limited(key, mix)},{frame.single_bounds(key, mix)[0]}>0))'

    gaps = [
        (lacks(cores["Gmb"], "compaction"), '"no Gmb"'),
        (lacks(cores["thickness"], "thickness"), '"no thickness"'),
        (lacks(cores["compaction"], "compaction"), f'"the lot has no "&{contract.reference}&" yet"'),
        (f'{cores["date"]}=""', '"no date"'),
    ]
    by_lot = ",".join(f'AND({frame.level(k, mix)}="lot",{frame.is_limited(k, mix)})' for k in OF_CORES)
    branches = [
        (f'{cores["key"]}=""', '""'),
        *worded(NOT_CHECKED, identity_faults(frame, cores)),
        (f"{role}={VOID}", '"void"'),
        *worded(NOT_CHECKED, unusable),
        (f"{role}={AGENCY}", '"agency"'),
        *worded(PENDING, [(f"COUNT({cores.across('mass_air', 'thickness')})=0", '"no results"')]),
        (uncounted, f'"{NOT_COUNTED}"'),
        *worded(FAIL, failures),
        *worded(PENDING, [_without_a_floor(frame, key) for key in OF_CORES]),
        *worded(PENDING, gaps),
    ]
    sound = f'IF(OR({by_lot}),"judged by the mean of its lot","{PASS}")'
    cores.show("verdict", "Verdict", first_that_holds(branches, sound), MESSAGE, 43)
