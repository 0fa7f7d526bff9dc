"""The Job mixes and Gradings sheets: a row for each dated revision, and the limits that follow from it."""

from mixsheet.marshall.acceptance import SENSIBLE_LIMITS
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.sheets import theme
from mixsheet.sheets.entries import DATE_ENTRY, TEXT_ENTRY, Entry, number_entry, quantity_entry
from mixsheet.sheets.layout import Box, ConditionalFormat, Validation
from mixsheet.templates.common import COURSES
from mixsheet.templates.formulas import all_that_hold, first_that_holds
from mixsheet.templates.limits import ABSENT, WAIVED
from mixsheet.templates.qc.catalogue import BINDER
from mixsheet.templates.qc.frame import Frame
from mixsheet.templates.qc.ledger import MESSAGE, NUMBER, TOP, WORDS, Branches, beyond, has_text, label_key
from mixsheet.templates.qc.own_limits import own_figure, refused_row
from mixsheet.templates.qc.results import (
    BOUNDED,
    OF_CORES,
    OF_SAMPLES,
    RESULTS,
    SIEVES,
    UNBOUNDED,
    WITH_SINGLE_LIMITS,
    WITH_TOLERANCE,
)

_NUMBERS = {
    "Pb": "Binder target (% of mix)",
    "design_voids": "Design air voids (%)",
    "Gsb": "Gsb",
    "Gb": "Gb",
    "NMAS": "Nominal size (mm)",
}
# Each end of a limit: its typed column, its compared one, its sign, and how two such limits combine.
_ENDS = (("low", "least", "-", "MAX"), ("high", "most", "+", "MIN"))
_NONE = {"-": f"-{UNBOUNDED}", "+": f"{UNBOUNDED}"}


def write_job_mixes(frame: Frame) -> None:
    mixes = frame.mixes
    _write_inputs(frame)
    _write_choices(frame)
    for key in WITH_TOLERANCE:
        _write_tolerance(frame, key)
    for key in OF_SAMPLES:
        _write_standard(frame, key)
    _write_bounds(frame)
    for key in RESULTS:
        _write_level(frame, key)
    # A digit for each result, to keep the formulas that ask within Excel's 8,192 characters.
    mixes.work("limited", "&".join(f"IF({_is_limited(frame, key)},1,0)" for key in BOUNDED))
    by_lot = ",".join(f'{mixes[f"level_{key}"]}="lot"' for key in OF_SAMPLES)
    mixes.work("by_lot", f"IF(OR({by_lot}),1,0)")
    _write_caveat(frame)
    fault = mixes.work("fault", f'IF({mixes["family"]}<1,"",{first_that_holds(_faults(frame))})')
    state = f'IF({mixes["family"]}<1,"",IF({fault}="","ready",{fault}))'
    mixes.show("state", "State", state, MESSAGE, 20)
    mixes.sheet.conditional_formats.append(ConditionalFormat(mixes.box("state"), f'{fault}<>""', theme.FAIL))
    mixes.sheet.heights |= dict.fromkeys(range(TOP, TOP + mixes.count), 54)
    note = '"To revise a mix, add a row with the same name and the new date. Never type over an old row."'
    mixes.finish(note, frame.fault, frozen=2, printed="state")
    note = '"The target percent passing for each row of Job mixes. A sieve needs a target or a band."'
    frame.targets.finish(note, frame.fault, frozen=2, printed=SIEVES[-1])


def _write_inputs(frame: Frame) -> None:
    mixes, targets, catalogue = frame.mixes, frame.targets, frame.catalogue
    wrapped = TEXT_ENTRY.style.but(text_wrap=True)

    def listed(source: str | tuple[str, ...]) -> Entry:
        return Entry(
            wrapped, Validation(Box(0, 0, 0, 0), "list", source=source, message="Choose from the list.")
        )

    mixes.ask("mix", "Mix", 11, Entry(wrapped), "limit")
    mixes.ask("from", "In force from", 10.5, DATE_ENTRY, "limit")
    mixes.ask("course", "Course", 8, listed(COURSES), "limit")
    mixes.ask(
        "specification", "Specification", 18, listed(catalogue.specifications["Specification"]), "limit"
    )
    mixes.ask(
        "band", "Grading band (blank: as in the specification)", 14, listed(catalogue.bands["title"]), "limit"
    )
    heading = "Tolerances (blank: as in the specification)"
    mixes.ask("tolerances", heading, 12, listed(catalogue.tolerance_names["name"]), "limit")
    for key, heading in _NUMBERS.items():
        mixes.ask(key, heading, 7.5 if " " in heading else 5.5, quantity_entry(key), "limit")
    for key, heading in (("contractor", "Contractor"), ("plant", "Plant"), ("note", "Note")):
        mixes.ask(key, heading, 6.5 if key == "plant" else 9.5, Entry(wrapped), "limit")
    for key in SIEVES:
        targets.ask(key, frame.contract.heading(key), 8, number_entry(0, 100, 1), "limit")
    targets.show("mix", "Mix", f'{mixes.at("mix", NUMBER)}&""', WORDS, 16)
    since = mixes.at("since", NUMBER)
    targets.show("from", "In force from", f'IF({since}>0,{since},"")', theme.DATE, 11)


def _place(column: str, value: str) -> str:
    """Return formula text for the place of a value in a list, or 0. MATCH would read wildcards."""
    return f"SUMPRODUCT(MAX(({column}={value})*(ROW({column})-1)))"


def specification_fact(frame: Frame, heading: str, number: str) -> str:
    """Return formula text for a fact of the specification in the cell `number`, or a blank."""
    fact = f"INDEX({frame.catalogue.specifications[heading]},{number})"
    return f'IF({number}=0,"",IF({fact}="{ABSENT}","",{fact}))'


def _write_choices(frame: Frame) -> None:
    """Write `family`: the first row with the same name, 0 for an unused row and -1 for one with no name."""
    mixes, catalogue = frame.mixes, frame.catalogue
    key = mixes.work("key", f'IF(TRIM({mixes["mix"]})="","",{label_key(mixes["mix"])})')
    targets = f"INDEX({frame.targets.whole(SIEVES[0], SIEVES[-1])},{NUMBER},0)"
    mixes.work("targets", f"COUNT({targets})")
    used = f"COUNTA({mixes.typed})+{mixes['targets']}>COUNTA({mixes['specification']})"
    mixes.work("family", f'IF({key}="",IF({used},-1,0),MATCH({key},{mixes.whole("key")},0))')
    since = mixes.work("since", f"INT(N({mixes['from']}))")
    mixes.work("rank", f"{since}*1000+{NUMBER}")
    twins = f"COUNTIFS({mixes.whole('family')},{mixes['family']},{mixes.whole('since')},{since})"
    mixes.work("undated", f'IF(OR({twins}>1,AND({mixes["from"]}<>"",{since}<10000)),1,0)')
    spec = mixes.work("spec", _place(catalogue.specifications["Specification"], mixes["specification"]))
    for column in ("band", "tolerances"):
        usual = specification_fact(frame, column, spec)
        mixes.work(f"{column}_used", f'IF({mixes[column]}="",{usual},{mixes[column]})')
    mixes.work("band_number", _place(catalogue.bands["title"], mixes["band_used"]))
    table, voids = catalogue.least_vma, f"N({mixes['design_voids']})"
    size = specification_fact(frame, "size", spec)
    stone = mixes.work("stone", f'IF({size}="",N({mixes["NMAS"]}),{size})')
    piece = f"({table['specification']}={spec})*({table['stone']}={stone})"
    piece += f"*({table['from']}<={voids})*({table['to']}>{voids})"
    mixes.work(
        "tabled_VMA", f"SUMPRODUCT({piece}*({table['first']}+({voids}-{table['from']})*{table['slope']}))"
    )


def _target(frame: Frame, key: str) -> str:
    if key in SIEVES:
        return frame.targets.at(key, NUMBER)
    return frame.mixes["design_voids" if key == "Va" else key]


def _own_or(frame: Frame, key: str, figure: str, standard: str, waived: str) -> str:
    """Return formula text for the contract's own figure, or else the standard's."""
    own = frame.mixes[f"own_{figure}_{key}"]
    return f'IF(ISNUMBER({own}),{own},IF({own}="{WAIVED}",{waived},{standard}))'


def _write_tolerance(frame: Frame, key: str) -> None:
    """Write a tolerance: `UNBOUNDED` where there is none, and 0 where one is needed and not given."""
    mixes, table = frame.mixes, frame.catalogue.tolerances
    mixes.work(f"own_tolerance_{key}", own_figure(frame, key, "tolerance"))
    size = f"N({frame.contract.sieves[key]})" if key in SIEVES else str(BINDER)
    chosen = f"({table['name']}={mixes['tolerances_used']})*({table['from']}<={size})*({table['to']}>={size})"
    standard = str(UNBOUNDED) if key == "Va" else f"SUMPRODUCT(MAX({chosen}*{table['allowed']}))"
    tolerance = _own_or(frame, key, "tolerance", standard, str(UNBOUNDED))
    mixes.work(f"tolerance_{key}", f"IF(ISNUMBER({_target(frame, key)}),{tolerance},{UNBOUNDED})")


def _standard(frame: Frame, key: str, heading: str) -> str:
    """Return formula text for a cell of the standard's limit. It is an error where there is no such limit."""
    return f"INDEX({frame.catalogue.limits[heading]},{frame.mixes[f'standard_{key}']})"


def _write_standard(frame: Frame, key: str) -> None:
    mixes, contract = frame.mixes, frame.contract
    row = f'MATCH({mixes["spec"]}&" {key}",{frame.catalogue.limits["key"]},0)'
    mixes.work(f"standard_{key}", f'IF({mixes["spec"]}=0,"",IFERROR({row},""))')
    factor = f"{_standard(frame, key, 'size')}/{contract.size(key) or 1}"
    same = f"{contract.unit(key)}={_standard(frame, key, 'same unit')}"
    mixes.work(f"factor_{key}", f'IF({mixes[f"standard_{key}"]}="","",IFERROR(IF({same},1,{factor}),""))')


def _standard_end(frame: Frame, key: str, heading: str, sign: str) -> str:
    mixes = frame.mixes
    if key in OF_CORES:
        return _NONE[sign]
    if key in SIEVES:
        table = frame.catalogue.band_limits
        row = f"{table['band']},{mixes['band_number']},{table['sieve']},N({frame.contract.sieves[key]})"
        return f"IF(COUNTIFS({row})=0,{_NONE[sign]},SUMIFS({table[heading]},{row}))"
    factor = mixes[f"factor_{key}"]
    end = f'IF({factor}="",{_NONE[sign]},IFERROR({_standard(frame, key, heading)}*{factor},{_NONE[sign]}))'
    return f"IF({mixes['tabled_VMA']}>0,{mixes['tabled_VMA']},{end})" if (key, sign) == ("VMA", "-") else end


def _write_bounds(frame: Frame) -> None:
    """Write each limit: the tighter of the specification or band, and the tolerance on the target."""
    mixes = frame.mixes
    for key in BOUNDED:
        for figure, bound, sign, tighter in _ENDS:
            mixes.work(f"own_{figure}_{key}", own_figure(frame, key, figure))
            columns = {bound: bound, figure: figure} if key in OF_SAMPLES else {bound: figure}
            for column, heading in columns.items():
                end = _own_or(frame, key, figure, _standard_end(frame, key, heading, sign), _NONE[sign])
                if key in WITH_TOLERANCE:
                    allowed = mixes[f"tolerance_{key}"]
                    near = f"{_target(frame, key)}{sign}{allowed}"
                    end = f"{tighter}({end},IF({allowed}<{UNBOUNDED},{near},{_NONE[sign]}))"
                mixes.work(f"{column}_{key}", f"IF({mixes['family']}<1,{_NONE[sign]},ROUND({end},9))")


def _write_level(frame: Frame, key: str) -> None:
    """Write the level that a result is judged at, and the limits on each single result."""
    mixes, chosen = frame.mixes, frame.contract.levels[key]
    usual = '"lot"'
    if key not in OF_CORES:
        by_specimen = f'IF({mixes[f"factor_{key}"]}<>"",{_standard(frame, key, "applies to")}="specimen")'
        usual = f'IF({by_specimen},"specimen","set")'
    level = mixes.work(f"level_{key}", f'IF({chosen}="",{usual},{chosen})')
    if key not in WITH_SINGLE_LIMITS:
        return
    each = f'{level}<>"lot"' if key in OF_CORES else f'{level}="specimen"'
    for figure, (_, bound, sign, tighter) in zip(("floor", "ceiling"), _ENDS, strict=True):
        own = mixes.work(f"own_{figure}_{key}", own_figure(frame, key, figure))
        ends = f"IF(ISNUMBER({own}),{own},{_NONE[sign]}),IF({each},{mixes[f'{bound}_{key}']},{_NONE[sign]})"
        mixes.work(f"{figure}_{key}", f"{tighter}({ends})")


def _is_limited(frame: Frame, key: str) -> str:
    return f"OR({frame.mixes[f'least_{key}']}>-{UNBOUNDED},{frame.mixes[f'most_{key}']}<{UNBOUNDED})"


def _is_waived(frame: Frame, key: str) -> str:
    return f'OR({frame.mixes[f"own_low_{key}"]}="{WAIVED}",{frame.mixes[f"own_high_{key}"]}="{WAIVED}")'


def _write_caveat(frame: Frame) -> None:
    """Write what the standard also asks of production, but has no figure here."""
    mixes = frame.mixes
    lacking = [
        (
            f'IF({mixes[f"standard_{key}"]}<>"",AND({_standard(frame, key, "lacks")}=1,'
            f"NOT({_is_limited(frame, key)}),NOT({_is_waived(frame, key)})))",
            frame.contract.words(key),
        )
        for key in OF_SAMPLES
    ]
    other, band = specification_fact(frame, "other", mixes["spec"]), mixes["band_number"]
    open_band = f"IF({band}>0,INDEX({frame.catalogue.bands['lacks']},{band})>0)"
    lacking += [(f'{other}<>""', other), (open_band, '"a sieve that the band lacks"')]
    mixes.work("caveat", all_that_hold(lacking))
    mixes.work("sieved", f"IF(OR({','.join(_is_limited(frame, key) for key in SIEVES)}),1,0)")
    size = specification_fact(frame, "Specimen", mixes["spec"])
    mixes.work("inches", f'IF(OR({size}="",ISNUMBER({mixes["own_low_stability"]})),0,VALUE(LEFT({size},1)))')


def _faults(frame: Frame) -> Branches:
    mixes, contract, table = frame.mixes, frame.contract, frame.catalogue.band_limits
    family, band = f"{mixes.whole('family')},{mixes['family']}", mixes["band_number"]
    refused = mixes.work("refused", refused_row(frame))
    targets = f"INDEX({frame.targets.whole(SIEVES[0], SIEVES[-1])},{NUMBER},0)"
    possible = {key: QUANTITIES[key].plausible for key in _NUMBERS} | {"Pb": SENSIBLE_LIMITS["Pb"]}
    sieves = "+".join(
        f"COUNTIFS({table['band']},{band},{table['sieve']},N({s}))" for s in contract.sieves.values()
    )
    untold = mixes.work(
        "untold",
        all_that_hold((f"{mixes[f'tolerance_{key}']}=0", contract.words(key)) for key in WITH_TOLERANCE),
    )
    crossed = mixes.work(
        "crossed",
        all_that_hold(
            (f"{mixes[f'least_{key}']}>{mixes[f'most_{key}']}", contract.words(key)) for key in BOUNDED
        ),
    )
    cored = f"N({contract.per_lot['core']})+N({contract.every['core']})>0"
    unlimited = f"NOT(OR({_is_limited(frame, 'compaction')},{mixes['floor_compaction']}>0))"
    return [
        (
            f"COUNTIFS({family},{mixes.whole('undated')},1)>0",
            '"each revision of this mix needs a date of its own"',
        ),
        (f"{mixes['spec']}=0", '"choose a specification"'),
        (f"OR({has_text(mixes.across('Pb', 'NMAS'))},{has_text(targets)})", '"text in a number cell"'),
        (f'{mixes["Gsb"]}=""', '"no Gsb"'),
        (f'{mixes["Pb"]}=""', '"no binder target"'),
        *((beyond(mixes[key], possible[key]), f'"impossible {QUANTITIES[key].label}"') for key in _NUMBERS),
        (f"{refused}>0", f'"Limits row "&({refused}+{TOP})&" has a mistake"'),
        (f'AND({mixes["band_used"]}<>"",{band}=0)', '"choose a band from the list"'),
        (
            f"COUNTIF({table['band']},{band})<>{sieves}",
            '"the sieves on Contract must include those of the band"',
        ),
        (
            f"IF({mixes['targets']}>0,OR(MIN({targets})<0,MAX({targets})>100,MAX({targets})<=1))",
            '"a target on Gradings must be from 0 to 100"',
        ),
        (
            f'AND({mixes["targets"]}=0,COUNTIFS({family},{mixes.whole("targets")},">0")>0)',
            '"no targets on Gradings, though another revision has them"',
        ),
        (f'AND({mixes["sieved"]}=0,{mixes["band_used"]}="")', f'"choose a band, or {WAIVED}"'),
        (f'{untold}<>""', f'"no tolerance for "&{untold}&"; choose some, or type them on Limits"'),
        (
            f'AND(ISNUMBER({mixes["own_tolerance_Va"]}),{mixes["design_voids"]}="")',
            '"a tolerance on air voids needs the design air voids"',
        ),
        (f'{crossed}<>""', f'"the minimum is above the maximum for "&{crossed}'),
        (f'AND({_is_limited(frame, "dust_ratio")},{mixes["Gb"]}="")', '"the dust ratio needs Gb"'),
        (
            f"AND({cored},{unlimited},NOT({_is_waived(frame, 'compaction')}))",
            f'"type a minimum compaction on Limits, or {WAIVED}"',
        ),
    ]
