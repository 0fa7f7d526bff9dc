"""The Specimens sheet: a row for each Marshall specimen, tied to its sample by lot and number."""

import re
from dataclasses import replace

from mixsheet.expressions.excel import to_excel
from mixsheet.expressions.tree import Expr, above, absolute, choose, first_present, present, var
from mixsheet.marshall.acceptance import MOST_UNEXPLAINED_RATIO, PENDING, decides_its_set, strays_from_its_set
from mixsheet.marshall.correction import is_six_inch
from mixsheet.marshall.derivations import DERIVATIONS, derived
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED
from mixsheet.sheets import theme
from mixsheet.sheets.entries import DATE_ENTRY, TEXT_ENTRY, Entry, number_entry, quantity_entry
from mixsheet.sheets.layout import ConditionalFormat
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.qc.frame import MASSES, NO_LOT, Frame, result_style
from mixsheet.templates.qc.identity import described
from mixsheet.templates.qc.ledger import (
    HELD,
    MESSAGE,
    Branches,
    Ledger,
    beyond,
    has_text,
    label_key,
    named,
    outside,
    rule,
    worded,
    write_flag,
)
from mixsheet.templates.qc.results import OF_SPECIMENS, WITH_SINGLE_LIMITS
from mixsheet.templates.seal import Tests

VOIDED = "void"
_MASS_HEADINGS = ("Mass in air (g)", "Mass in water (g)", "Surface-dry mass (g)")
_WEIGHED = derived(MASSES)
_RATIO = choose(present(var("height")), derived(["height"])["correction_ratio"], _WEIGHED["correction_ratio"])
_DIALLED = var("dial") * var("ring")
# A reading comes before the figure that was worked from it, or a small slip in that figure could pass a set.
_LOAD = first_present(_DIALLED, var("load"))


def ask_masses(ledger: Ledger) -> None:
    for key, heading in zip(MASSES, _MASS_HEADINGS, strict=True):
        ledger.ask(key, heading, 7.5, number_entry(50, 10_000, 1))


def write_gmb(ledger: Ledger, typed: str) -> Branches:
    """Show Gmb from the masses, or else as typed in the column `typed`. Returns what can be wrong with it."""
    cells = {key: ledger[key] for key in MASSES} | {"typed": ledger[typed]}
    gmb = to_excel(first_present(_WEIGHED["Gmb"], var("typed")), cells)
    ledger.show("Gmb", "Gmb used", gmb, theme.number(3), 6.5)
    air, water, ssd = (ledger[key] for key in MASSES)
    return [
        (f"IF(COUNT({air},{ssd})=2,{air}>{ssd})", '"the mass in air is above the surface-dry mass"'),
        (beyond(ledger["Gmb"], QUANTITIES["Gmb"].plausible), '"impossible Gmb"'),
        (f"IF(COUNT({water},{ssd})=2,{water}>={ssd})", '"impossible mass in water"'),
        (_disagrees("Gmb", _WEIGHED["Gmb"], cells), '"the typed Gmb does not agree with the masses"'),
    ]


def _disagrees(key: str, worked: Expr, cells: dict[str, str]) -> str:
    """Return the condition that the cell `typed` differs from what its readings give."""
    slack = next(rule.slack for rule in DERIVATIONS if rule.target == key)
    allowed = slack * var("typed") + 0.5 * 10.0 ** -QUANTITIES[key].decimals
    differs = to_excel(above(absolute(var("typed") - worked), allowed), cells, missing="error")
    return f"IF(ISNUMBER({cells['typed']}),IFERROR({differs},FALSE))"


def _any_unit(high: float) -> Entry:
    entry = number_entry(0.01, high)
    return replace(entry, style=entry.style.but(num_format="0.00"))


def ask_specimens(frame: Frame) -> None:
    specimens, contract = frame.specimens, frame.contract
    specimens.ask("lot", "Lot", 6, TEXT_ENTRY)
    specimens.ask("label", "Sample", 7, TEXT_ENTRY)
    specimens.ask("name", "Specimen", 9, TEXT_ENTRY)
    specimens.ask("date", "Date sampled (optional)", 10.5, DATE_ENTRY)
    ask_masses(specimens)
    specimens.ask("height", "Height (mm)", 6.5, quantity_entry("height"))
    specimens.ask("dial", "Dial reading", 7.5, quantity_entry("dial_reading"))
    specimens.ask("load", contract.heading("stability", "uncorrected "), 11, _any_unit(100_000))
    specimens.ask("known_Gmb", "Gmb, if not weighed", 8, quantity_entry("Gmb"))
    specimens.ask("corrected", contract.heading("stability", "corrected "), 9, _any_unit(100_000))
    specimens.ask("flow", contract.heading("flow"), 7, _any_unit(2000))
    specimens.ask("void", "Reason, if void", 9, TEXT_ENTRY)
    specimens.ask("note", "Note", 9, TEXT_ENTRY)


def write_specimens(frame: Frame, paid_by: dict[str, str]) -> Tests:
    """`paid_by` names the cell with each result's basis of pay, which is blank if it is not paid."""
    specimens = frame.specimens
    _write_sample(frame)
    faults = _write_results(frame)
    _write_verdict(frame, faults)
    write_flag(specimens, specimens["sample"], _is_stray(frame, paid_by))
    is_held = f"MOD({specimens['flag']},10)={HELD}"
    specimens.sheet.conditional_formats.append(
        ConditionalFormat(specimens.box("name"), is_held, theme.WARNING)
    )
    note = '"A row for each specimen, in any order. Type the readings, or the finished Gmb and stability."'
    frame.finish(specimens, note, frozen=3)
    parts = [(*MASSES, "height", "dial", "load", "known_Gmb", "corrected", "flow")]
    return described(specimens, [*parts, ("dial", "load", "corrected", "flow")], ("void",))


def _write_sample(frame: Frame) -> None:
    """Write each row's sample. Without one it is minus the lot's place, or `NO_LOT`."""
    specimens, keys = frame.specimens, frame.samples.whole("key")
    above, key = f"N({specimens.above('sample')})", label_key(specimens["lot"], specimens["label"])
    same = ",".join(f"EXACT({specimens[label]},{specimens.above(label)})" for label in ("lot", "label"))
    lot = f"IFERROR(-MATCH({label_key(specimens['lot'])},{frame.lots.whole('key')},0),{NO_LOT})"
    # Rows mostly follow the order of the samples, which spares the search.
    branches = [
        (f"COUNTA({specimens.typed})=0", '""'),
        (frame.gives_reason(specimens["void"]), f'"{VOIDED}"'),
        (f"AND({above}>0,{same})", above),
        (f"IF({above}>0,IFERROR(EXACT(INDEX({keys},{above}+1),{key}),FALSE))", f"{above}+1"),
    ]
    specimens.work("sample", first_that_holds(branches, f"IFERROR(MATCH({key},{keys},0),{lot})"))


def _with_named_tables(frame: Frame, formula: str) -> str:
    """Put each array constant on the hidden lists: Excel cannot share a formula that holds one."""

    def listed(found: re.Match[str]) -> str:
        cells = frame.template.lists(["Correction"], [[float(number)] for number in found[1].split(",")])[0]
        return named(frame.template, f"correction_{cells.box.left}", cells)

    return re.sub(r"\{([-\d.,E]+)\}", listed, formula)


def _write_results(frame: Frame) -> Branches:
    specimens, contract, sample = frame.specimens, frame.contract, frame.specimens["sample"]
    faults = write_gmb(specimens, "known_Gmb")
    cells = {key: specimens[key] for key in (*MASSES, "height", "dial", "load")}
    cells |= {"ring": contract.ring_factor, "typed": specimens["corrected"]}
    stability = to_excel(first_present(_LOAD * _RATIO, var("typed")), cells)
    heading = contract.heading("stability", after=" used")
    specimens.show("stability", heading, _with_named_tables(frame, stability), result_style("stability"), 9)
    differs = _with_named_tables(frame, _disagrees("stability", _LOAD * _RATIO, cells))
    readings = specimens.across("dial", "load")
    load, corrected, sizes = cells["load"], cells["typed"], f"{cells['height']},{cells['mass_ssd']}"
    faults += [
        (
            _disagrees("stability_uncorrected", _DIALLED, cells | {"typed": load}),
            '"the load does not agree with the dial reading"',
        ),
        (f"IF(COUNT({readings})>0,{differs})", '"the corrected stability does not agree with the load"'),
        (
            f"IF(COUNT({load},{corrected})=2,AND(COUNT({sizes})=0,{corrected}>{MOST_UNEXPLAINED_RATIO}*{load}))",
            '"the corrected stability is far above the load; type the height"',
        ),
    ]

    mix = frame.samples.at("job", sample)
    cells = {key: frame.samples.at(key, sample) for key in ("Pb", "Gmm")} | {
        "Gsb": frame.mixes.at("Gsb", mix)
    }
    cells |= {key: specimens[key] for key in ("Gmb", "Va", "VMA", "stability", "flow")}
    known = derived(["Pb", "Gmb", "Gmm", "Gsb"])
    for key in ("Va", "VMA"):
        formula = f'IF(N({sample})>0,IF({mix}>0,{to_excel(known[key], cells)},""),"")'
        specimens.show(key, contract.heading(key), formula, result_style(key), 6.5)
    filled = to_excel(derived(["Va", "VMA"])["VFA"], cells)
    specimens.show("VFA", contract.heading("VFA"), filled, result_style("VFA"), 6.5)
    in_mm = derived({"stability": var("stability"), "flow": var("flow") * var("size")})
    quotient = to_excel(in_mm["marshall_quotient"], cells | {"size": contract.sizes["flow"]})
    specimens.work("marshall_quotient", quotient)
    return faults


def _is_stray(frame: Frame, paid_by: dict[str, str]) -> str:
    """Return the condition that a result is far from the others of its set, and can move a verdict or pay."""
    specimens, samples, sample = frame.specimens, frame.samples, frame.specimens["sample"]
    value, mean, count = map(var, ("value", "mean", "count"))
    found, mix = [], samples.at("job", sample)
    for key in OF_SPECIMENS:
        least, most = frame.bounds(key, mix)
        cells = {"value": specimens[key], "mean": samples.at(key, sample), "least": least, "most": most}
        cells["count"] = samples.at(frame.sets.count, sample)
        is_stray = rule(strays_from_its_set(key, value, mean, count), **cells)
        decides = rule(decides_its_set(value, mean, count, var("least"), var("most")), **cells)
        level = frame.level(key, mix)
        matters = f'IF({level}="lot",{frame.is_limited(key, mix)},AND({level}="set",{decides}))'
        if key in paid_by:
            matters = f'OR({paid_by[key]}<>"",{matters})'
        if key in frame.contract.least_pwl:
            matters = f"OR(ISNUMBER({frame.contract.least_pwl[key]}),{matters})"
        found.append(f"IF(ISNUMBER({specimens[key]}),IF({is_stray},{matters}))")
    return f"IF({samples.at(frame.sets.count, sample)}>1,OR({','.join(found)}))"


def _write_verdict(frame: Frame, faults: Branches) -> None:
    specimens, samples, contract = frame.specimens, frame.samples, frame.contract
    sample, date, name = specimens["sample"], specimens["date"], specimens["name"]
    mix, sampled = samples.at("job", sample), samples.at("date", sample)
    sizes = {key: specimens[key] for key in ("height", "mass_air")}
    six_inch = to_excel(is_six_inch({key: var(key) for key in sizes}), sizes, missing="error")
    inches = frame.mixes.at("inches", mix)
    twins = [
        f"AND({name}={specimens.above('name', rows)},{sample}={specimens.above('sample', rows)})"
        for rows in (1, 2)
    ]
    held = [
        (f"{sample}<0", '"this sample is not on Samples"'),
        (f'TRIM({specimens["void"]})<>""', '"write why the specimen is void, or clear that cell"'),
        (f"{mix}=0", '"its lot has no job mix"'),
        (has_text(specimens.across("mass_air", "flow")), '"text in a number cell"'),
        (
            f'AND({date}<>"",OR(NOT(ISNUMBER({date})),INT(N({date}))<>INT(N({sampled}))))',
            '"not the same date as its sample; a retest needs a sample of its own"',
        ),
        (f'IF({name}<>"",OR({",".join(twins)}))', '"this specimen is typed twice"'),
        *faults,
        *(
            (
                beyond(specimens[key], QUANTITIES[key].plausible, contract.size(key)),
                f'"impossible "&{contract.words(key)}&"; check the numbers and units"',
            )
            for key in ("stability", "flow", "Va", "VMA")
        ),
        (
            f"IF(AND({inches}>0,COUNT({','.join(sizes.values())})>0),4+2*{six_inch}<>{inches})",
            f'"the limits are for "&{inches}&"-inch specimens"',
        ),
    ]
    failures = [
        (
            outside(specimens[key], *frame.single_bounds(key, mix))
            if key in WITH_SINGLE_LIMITS
            else f'IF({frame.level(key, mix)}="specimen",{frame.outside(key, specimens[key], mix)})',
            contract.words(key),
        )
        for key in OF_SPECIMENS
    ]
    unconverted = f"COUNT({specimens.across('dial', 'load')})>0"
    gaps = [
        (f'{specimens["Gmb"]}=""', '"no Gmb"'),
        (
            f'{specimens["stability"]}=""',
            f'IF({unconverted},"the load needs the height in mm, or the ring factor","no stability")',
        ),
        (f'{specimens["flow"]}=""', '"no flow"'),
    ]
    branches = [
        (f"ISTEXT({sample})", sample),
        *worded(NOT_CHECKED, held),
        *worded(FAIL, failures),
        *worded(PENDING, gaps),
    ]
    specimens.show("verdict", "State", first_that_holds(branches, '"complete"'), MESSAGE, 68)
