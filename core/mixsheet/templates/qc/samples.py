"""The Samples sheet: a row for each sample of mix, with its binder, Gmm, grading and Marshall set."""

from mixsheet.expressions.excel import to_excel
from mixsheet.expressions.tree import var
from mixsheet.marshall.acceptance import (
    AGENCY,
    ORIGINAL,
    PENDING,
    REFEREE,
    RETEST,
    VOID,
    strays_from_its_lot,
)
from mixsheet.marshall.derivations import derived
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.replicates import is_stray
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED, PASS
from mixsheet.sheets import theme
from mixsheet.sheets.entries import TEXT_ENTRY, number_entry, quantity_entry
from mixsheet.templates.formulas import all_that_hold, first_that_holds
from mixsheet.templates.qc.frame import Frame, result_style
from mixsheet.templates.qc.identity import (
    ask_identity,
    described,
    identity_faults,
    is_counted,
    original_of,
    write_counted,
    write_identity,
)
from mixsheet.templates.qc.ledger import (
    FAILED,
    HELD,
    INCOMPLETE,
    MESSAGE,
    TOP,
    Branches,
    beyond,
    has_text,
    outside,
    rises,
    rule,
    worded,
    write_flag,
)
from mixsheet.templates.qc.results import DUST_RATIOS, FINES, OF_SAMPLES, OF_SPECIMENS, RESULTS, SIEVES
from mixsheet.templates.seal import Tests

NOT_COUNTED = "not counted"
_KINDS = ("set", "binder", "grading")
_DUST_SIEVES = (0.063, 0.08)


def write_samples(frame: Frame, second_sieve: str) -> Tests:
    """`second_sieve` names the place among the sieves of the one that pay may use, or 0."""
    samples, contract = frame.samples, frame.contract
    ask_identity(samples)
    samples.ask("tonnes", "Sublot (t)", 6.5, number_entry(0, 100_000, 0))
    samples.ask("binder", "Binder (% of mix)", 6.5, quantity_entry("Pb"))
    samples.ask("rice", "Gmm", 6, quantity_entry("Gmm"))
    samples.ask("second_rice", "Second Gmm", 7, quantity_entry("Gmm"))
    for key in SIEVES:
        samples.ask(key, contract.heading(key), 5.5, number_entry(0, 100, 1))
    samples.ask("note", "Note", 8, TEXT_ENTRY)
    write_identity(frame, samples)
    frame.sets.locate()
    _write_results(frame, second_sieve)
    has = {
        "set": f"{samples.at(frame.sets.count, '{0}')}>0",
        "binder": f"ISNUMBER({samples.at('binder', '{0}')})",
        "grading": f"COUNT(INDEX({samples.whole(SIEVES[0], FINES)},{{0}},0))>0",
    }
    for kind in _KINDS:
        write_counted(frame, samples, kind, has[kind])
    _write_verdict(frame)
    write_flag(samples, samples["lot_number"])
    note = (
        '"A row for each sample, in any order. Sieves are in percent passing. Its specimens go on Specimens."'
    )
    frame.finish(samples, note, frozen=2, printed=OF_SAMPLES[-1])
    frame.tint_outside(samples, {key: key for key in (*OF_SAMPLES, *SIEVES)} | {"Pb": "binder"})
    return described(samples, [("binder", *SIEVES), SIEVES], ("status", "of"))


def _write_results(frame: Frame, second_sieve: str) -> None:
    samples, contract, mix = frame.samples, frame.contract, frame.samples["job"]
    original, rices = original_of(samples), samples.across("rice", "second_rice")

    # The binder content that governs serves the volumetrics of the original and of its repeats alike.
    is_family = f"AND({original}>0,{samples['role']}<{AGENCY})"
    counted = [
        (f"IF(AND({is_family},{row}>0),{samples.at('binder_lot', row)}>0)", samples.at("binder", row))
        for row in (samples["referee"], samples["retest"], original)
    ]
    samples.work("Pb", first_that_holds(counted, f'IF(ISNUMBER({samples["binder"]}),{samples["binder"]},"")'))
    # So does the Gmm, but a set that was replaced keeps its own, to show what it gave.
    governing, own = _governing_gmm(frame, is_family), f"COUNT({rices})>0"
    is_replaced = f"AND({samples[frame.sets.count]}>0,{samples['set_lot']}=0,{own})"
    samples.work("Gmm", f"IF({is_replaced},AVERAGE({rices}),{governing})")
    for key in ("Gmb", *OF_SPECIMENS):
        mean = f'IF({samples[frame.sets.count]}=0,"",{frame.sets.mean(key, "sample")})'
        if key == "Gmb":
            samples.show(key, "Mean Gmb", mean, theme.number(3), 7)
        else:
            samples.show(key, contract.heading(key, "Mean "), mean, result_style(key), 8)
    cells = {"Pb": samples["Pb"], "Gmm": governing, "P200": samples[FINES]}
    cells |= {key: frame.mixes.at(key, mix) for key in ("Gsb", "Gb")}
    known, dust = derived(cells.keys()), contract.sieves[FINES]
    is_dust = f"AND({mix}>0,N({dust})>={_DUST_SIEVES[0]},N({dust})<={_DUST_SIEVES[1]})"
    for key in DUST_RATIOS:
        formula = f'IF({is_dust},{to_excel(known[key], cells)},"")'
        samples.show(key, contract.heading(key), formula, result_style(key), 7)
    passing = f"INDEX({samples.across(SIEVES[0], FINES)},1,{second_sieve})"
    samples.work("second_sieve", f'IF({second_sieve}=0,"",IF(ISNUMBER({passing}),{passing},""))')


def _rices(frame: Frame, row: str) -> str:
    return f"INDEX({frame.samples.whole('rice', 'second_rice')},{row},0)"


def _governing_gmm(frame: Frame, is_family: str) -> str:
    """Return formula text for the Gmm that counts among a row's original and its repeats, else its own."""
    samples, rices = frame.samples, frame.samples.across("rice", "second_rice")
    rows = {
        samples["referee"]: "TRUE",
        samples["retest"]: f'{frame.contract.governing}="retest"',
        original_of(samples): "TRUE",
    }
    branches = [
        (
            f"IF(AND({is_family},{row}>0,{governs}),COUNT({_rices(frame, row)})>0)",
            f"AVERAGE({_rices(frame, row)})",
        )
        for row, governs in rows.items()
    ]
    return first_that_holds([*branches, (f"COUNT({rices})>0", f"AVERAGE({rices})")])


def _gives_the_gmm(frame: Frame) -> str:
    """Return the condition that a row's own Gmm is the one that counts."""
    return is_counted(frame, frame.samples, f"COUNT({_rices(frame, '{0}')})>0")


def _counted(frame: Frame) -> str:
    return f"SUM({frame.samples.across('set_lot', 'grading_lot')})>0"


def _is_judged(frame: Frame, kind: str) -> str:
    """A test that counts for nothing is still judged, so that a reader sees what was replaced."""
    return f"OR({frame.samples[f'{kind}_lot']}>0,NOT({_counted(frame)}))"


def _of_specimen(frame: Frame, *, held: bool = False) -> str:
    worst = frame.samples["worst"]
    reason = frame.sets.reason(worst)
    if held:
        says_why = f'LEFT({frame.specimens.at("verdict", worst)},{len(NOT_CHECKED)})="{NOT_CHECKED}"'
        reason = f'IF({says_why},{reason},"a result is far from the others of its set")'
    return f'{reason}&" (Specimens row "&({worst}+{TOP})&")"'


def _failures(frame: Frame) -> Branches:
    samples, contract, mix = frame.samples, frame.contract, frame.samples["job"]
    whole = f"{samples[frame.sets.count]}>=N({contract.least_specimens})"
    found = []
    for key in OF_SAMPLES:
        kind, level = RESULTS[key].kind, frame.level(key, mix)
        broken = frame.outside(key, samples[key], mix)
        judged = f'{level}="set",{whole}' if kind == "set" else f'{level}<>"lot"'
        if key == "Pb":
            single = outside(samples["binder"], *frame.single_bounds(key, mix))
            broken, judged = (
                f'OR({single},AND({level}="set",{frame.outside(key, samples["binder"], mix)}))',
                "TRUE",
            )
        found.append((f"IF({broken},AND({judged},{_is_judged(frame, kind)}))", contract.words(key)))
    graded = _is_judged(frame, "grading")
    found += [
        (f"IF({frame.outside(key, samples[key], mix)},{graded})", contract.words(key)) for key in SIEVES
    ]
    by_specimen = f"IF({frame.sets.stands(samples['worst'], FAILED)},{_is_judged(frame, 'set')})"
    return [*found, (by_specimen, _of_specimen(frame))]


def _unusable(frame: Frame) -> Branches:
    samples, sets = frame.samples, frame.sets
    sieves, rice, second = samples.across(SIEVES[0], FINES), samples["rice"], samples["second_rice"]
    count, most = samples[sets.count], frame.contract.most_specimens
    apart = rule(is_stray("Gmm", var("one"), var("other")), one=rice, other=second)
    in_use = f"OR({samples['set_lot']}>0,{samples['role']}={AGENCY})"
    return [
        (has_text(samples.across("tonnes", FINES)), '"text in a number cell"'),
        (f"N({samples['tonnes']})<0", '"impossible tonnage"'),
        (
            beyond(samples["binder"], QUANTITIES["Pb"].plausible),
            '"impossible binder; type 5 for 5 %"',
        ),
        (
            f"OR({','.join(beyond(c, QUANTITIES['Gmm'].plausible) for c in (rice, second))})",
            '"impossible Gmm"',
        ),
        (
            f"OR(MIN({sieves})<0,MAX({sieves})>100,AND(COUNT({sieves})>2,MAX({sieves})<=1))",
            '"impossible grading; type the percent passing, from 0 to 100"',
        ),
        (
            f"IF(COUNT({sieves})>1,{rises([samples[key] for key in SIEVES], samples[FINES])})",
            '"more passes a smaller sieve than a larger one"',
        ),
        (
            f"IF(COUNT({rice},{second})=2,AND({apart},OR({samples['role']}={AGENCY},{_gives_the_gmm(frame)})))",
            '"the two Gmm are too far apart"',
        ),
        (
            f"AND({in_use},{count}>N({most}))",
            f'{count}&" specimens, and a set may have "&{most}&"; a retest needs a sample of its own"',
        ),
        (f"AND({in_use},{sets.stands(samples['worst'], HELD)})", _of_specimen(frame, held=True)),
        (_strays(frame, "Gmm", "Gmm", "set"), '"Gmm is far from the others of its lot"'),
        (
            f'IF({frame.level("Pb", samples["job"])}="lot",{_strays(frame, "Pb", "binder", "binder")})',
            '"binder is far from the others of its lot"',
        ),
    ]


def _strays(frame: Frame, key: str, column: str, kind: str) -> str:
    """Return the condition that a result which counts is far from the others of its lot."""
    lot = frame.samples[f"{kind}_lot"]
    cells = {"value": frame.samples[column], "mean": frame.lots.at(key, lot)}
    cells["count"] = frame.lots.at(f"{kind}_count", lot)
    is_far = rule(strays_from_its_lot(key, *map(var, cells)), **cells)
    return f"IF({lot}>0,IF(AND(ISNUMBER({cells['value']}),{cells['count']}>1),{is_far}))"


def _gaps(frame: Frame) -> Branches:
    samples, contract, mix = frame.samples, frame.contract, frame.samples["job"]
    count, least = samples[frame.sets.count], contract.least_specimens
    has_set, graded = f"{samples['set_lot']}>0", f"{samples['grading_lot']}>0"
    unsieved = [
        (f'IF({samples[key]}="",AND({graded},{frame.is_limited(key, mix)}))', f'"no "&{contract.words(key)}')
        for key in (*SIEVES, *DUST_RATIOS)
    ]
    has_gmm = f"COUNT({samples.across('rice', 'second_rice')})>0"
    is_repeat = f"OR({samples['role']}={RETEST},{samples['role']}={REFEREE})"
    return [
        (
            f"AND({count}+COUNT({samples['binder']},{samples.across(SIEVES[0], FINES)})=0,"
            f"NOT(AND({is_repeat},{has_gmm})))",
            f'IF({has_gmm},"only a Gmm; add its other results, or mark it as a retest or referee test",'
            '"no results")',
        ),
        (f'{samples["date"]}=""', '"no date"'),
        (f"AND({has_set},{count}<N({least}))", f'{count}&" of "&{least}&" specimens"'),
        (f"AND({has_set},{frame.sets.stands(samples['worst'], INCOMPLETE)})", _of_specimen(frame)),
        (f'AND({has_set},{samples["Gmm"]}="")', '"no Gmm"'),
        (f'AND({has_set},{samples["Pb"]}="")', '"no binder"'),
        *unsieved,
    ]


def _write_verdict(frame: Frame) -> None:
    samples, role, mix = frame.samples, frame.samples["role"], frame.samples["job"]
    samples.work("worst", frame.sets.worst())
    failures = samples.work("failures", f'IF({mix}=0,"",{all_that_hold(_failures(frame))})')
    unusable, gaps = _unusable(frame), _gaps(frame)
    aside = (
        f'IF({role}={AGENCY},"agency","{NOT_COUNTED}")&IF({failures}="","",": outside limits: "&{failures})'
    )
    only_gmm = f'"its Gmm counts for sample "&{samples["of"]}'
    blocked = frame.lots.at("blocked", samples["lot_number"])
    branches = [
        (f'{samples["key"]}=""', '""'),
        *worded(NOT_CHECKED, identity_faults(frame, samples)),
        (f"{role}={VOID}", '"void"'),
        *worded(NOT_CHECKED, [(f'{blocked}<>""', blocked), *unusable]),
        (f"AND({role}={AGENCY},NOT({gaps[1][0]}))", aside),
        *worded(FAIL, [(f'AND({failures}<>"",{_counted(frame)})', failures)]),
        *worded(PENDING, gaps),
        (
            f"NOT({_counted(frame)})",
            f"IF(AND({role}<>{ORIGINAL},{_gives_the_gmm(frame)}),{only_gmm},{aside})",
        ),
    ]
    passed = f'"{PASS}"&IF({frame.mixes.at("by_lot", mix)}=1,"; some limits apply to the mean of the lot","")'
    repeated = f"{samples['retest']}+{samples['referee']}>0"
    passed += f'&IF(AND({samples["role"]}={ORIGINAL},{repeated}),"; some results were tested again","")'
    samples.show("verdict", "Verdict", first_that_holds(branches, passed), MESSAGE, 58)
