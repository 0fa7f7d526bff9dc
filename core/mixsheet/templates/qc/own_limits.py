"""The Limits sheet: the contract's own limits, each in the place of the standard's."""

from mixsheet.marshall.acceptance import SENSIBLE_LIMITS, SENSIBLE_TOLERANCES
from mixsheet.sheets import theme
from mixsheet.sheets.entries import DATE_ENTRY, TEXT_ENTRY, choice_entry
from mixsheet.sheets.layout import ConditionalFormat, Content, Formula, Range
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.limits import ABSENT, WAIVED, waivable_entry
from mixsheet.templates.qc.frame import Frame
from mixsheet.templates.qc.ledger import MESSAGE, NUMBER, TOP, label_key, named
from mixsheet.templates.qc.results import BOUNDED, RESULTS, SIEVES, WITH_SINGLE_LIMITS

_FIGURES = {
    "low": "Minimum",
    "high": "Maximum",
    "tolerance": "Tolerance on the target (±)",
    "floor": "Minimum of a single result",
    "ceiling": "Maximum of a single result",
}
_PLACES = 1000  # More than the rows, so that a rank can end in its row's place.


def write_limits(frame: Frame) -> None:
    limits = frame.limits
    words, *facts = _write_results(frame)
    limits.ask("mix", "Mix (blank for all)", 16, frame.mix_entry(), "limit")
    limits.ask("from", "From the revision dated (blank for all)", 12, DATE_ENTRY, "limit")
    limits.ask("result", "Result, or sieve in mm", 19, choice_entry(words), "limit")
    for key, heading in _FIGURES.items():
        entry = waivable_entry(limits[key].lstrip("$"), f'Type a number, or "{WAIVED}".')
        limits.ask(key, heading, 10, entry, "limit")
    limits.ask("source", "Clause of the contract", 18, TEXT_ENTRY, "limit")

    used = f"COUNTA({limits.typed})>0"
    result = limits.work("place", f"IF({used},IFERROR(MATCH({limits['result']},{words},0),0),0)")
    found = f"IFERROR(MATCH({label_key(limits['mix'])},{frame.mixes.whole('key')},0),0)"
    family = limits.work("family", f'IF(TRIM({limits["mix"]})="",0,{found})')
    since = limits.work("since", f"INT(N({limits['from']}))")
    limits.work("rank", f"IF({family}>0,1000000000,0)+{since}*{_PLACES}+{NUMBER}")
    names = [named(frame.template, f"result_{at}", cells) for at, cells in enumerate(facts)]
    unit, *bounds = (f"INDEX({name},{result})" for name in names)
    fault = limits.work("fault", f'IF({used},{_fault(frame, unit, *bounds)},"")')
    state = f'IF({fault}<>"","refused: "&{fault},IF({used},"in force"&IF({unit}="",""," ("&{unit}&")"),""))'
    limits.show("state", "State", state, MESSAGE, 34)
    limits.sheet.conditional_formats.append(
        ConditionalFormat(limits.box("state"), f'{fault}<>""', theme.FAIL)
    )
    note = (
        f'"A figure here replaces the standard\'s. ""{WAIVED}"" removes a limit. A row for one mix is used '
        'before a row for all. Type 92, never 92%."'
    )
    limits.finish(note, frame.fault, frozen=0, printed="state")


def _write_results(frame: Frame) -> list[Range]:
    """List each result with its unit, what a limit and a tolerance may be, and whether singles have one."""
    contract = frame.contract
    rows: list[list[Content]] = []
    for key in BOUNDED:
        word: Content
        sensible: list[Content]
        if key in SIEVES:
            size = contract.sieves[key]
            word = Formula(f'IF({size}="","{ABSENT}",{size})')
            sensible = [Formula(f"IF(N({size})>=1,1.01,0.5)"), 100]
        else:
            word, size = RESULTS[key].word, contract.size(key)
            sensible = [Formula(f"IFERROR({end}/{size},0)") if size else end for end in SENSIBLE_LIMITS[key]]
        tolerance = SENSIBLE_TOLERANCES.get("sieve" if key in SIEVES else key, (0, 0))
        rows.append(
            [word, Formula(contract.unit(key)), *sensible, *tolerance, int(key in WITH_SINGLE_LIMITS)]
        )
    return frame.template.lists(["Result", "unit", "from", "to", "± from", "± to", "single"], rows)


def _fault(frame: Frame, unit: str, low: str, high: str, least: str, most: str, single: str) -> str:
    limits, mixes = frame.limits, frame.mixes
    figures, family, since = limits.across("low", "ceiling"), limits["family"], limits["since"]
    twins = ",".join(f"{limits.whole(key)},{limits[key]}" for key in ("place", "family", "since"))
    revision = f"COUNTIFS({mixes.whole('family')},{family},{mixes.whole('since')},{since})"
    tolerance = limits["tolerance"]
    # A band may start at 0 % passing.
    unlikely = [
        f"IF(ISNUMBER({cell}),OR(AND({cell}<{low},OR({cell}<>0,{limits['place']}<={len(RESULTS)})),{cell}>{high}))"
        for cell in (limits[key] for key in ("low", "high", "floor", "ceiling"))
    ]
    crossed = [
        f"IF(COUNT({limits[a]},{limits[b]})=2,{limits[a]}>{limits[b]})"
        for a, b in (("low", "high"), ("floor", "ceiling"))
    ]
    return first_that_holds(
        [
            (f'AND(TRIM({limits["mix"]})<>"",{family}=0)', '"no job mix has this name"'),
            (f'OR({limits["place"]}=0,{limits["result"]}="{ABSENT}")', '"choose a result from the list"'),
            (
                f'AND({limits["from"]}<>"",OR({since}=0,{family}=0,{revision}=0))',
                '"the date must be that of a revision of this mix"',
            ),
            (f"COUNTIFS({twins})>1", '"another row has the same mix, date and result"'),
            (
                f'COUNTA({figures})>COUNT({figures})+COUNTIF({figures},"{WAIVED}")',
                f'"type a number, or {WAIVED}"',
            ),
            (
                f"OR({','.join(unlikely)})",
                f'"must be from "&ROUND({low},2)&" to "&ROUND({high},2)&" "&{unit}&"; check the unit"',
            ),
            (f'AND({tolerance}<>"",{most}=0)', '"only binder, air voids and sieves can have a tolerance"'),
            (
                f"IF(ISNUMBER({tolerance}),OR({tolerance}<{least},{tolerance}>{most}))",
                f'"a tolerance must be from "&{least}&" to "&{most}',
            ),
            (
                f"AND(COUNTA({limits.across('floor', 'ceiling')})>0,{single}=0)",
                '"this result takes no limit on single results"',
            ),
            (f"OR({','.join(crossed)})", '"the minimum is above the maximum"'),
        ]
    )


def _best_row(frame: Frame, *conditions: str) -> str:
    """Return formula text for the place of the row that governs a row of Job mixes, or 0."""
    limits, mixes = frame.limits, frame.mixes
    family = limits.whole("family")
    applies = f"(({family}=0)+({family}={mixes['family']}))*({limits.whole('since')}<={mixes['since']})"
    return f"MOD(SUMPRODUCT(MAX({'*'.join(conditions)}*{applies}*{limits.whole('rank')})),{_PLACES})"


def own_figure(frame: Frame, key: str, figure: str) -> str:
    """Return formula text for Job mixes: a number, `WAIVED`, or any other text where nothing was typed."""
    limits, place = frame.limits, BOUNDED.index(key) + 1
    headed = Range(limits.sheet.name, limits.box(figure)._replace(top=TOP - 1))
    row = _best_row(frame, f"({limits.whole('place')}={place})", f'({limits.whole(figure)}<>"")')
    found = f"INDEX({named(frame.template, f'headed_{figure}', headed)},1+{row})"
    return f'IF({frame.mixes["family"]}<1,"",IF(COUNTIF({limits.whole("place")},{place})=0,"",{found}))'


def refused_row(frame: Frame) -> str:
    """Return formula text for Job mixes: the place of a refused row that may concern it, or 0."""
    limits = frame.limits
    family = limits.whole("family")
    concerns = f'({limits.whole("fault")}<>"")*(({family}=0)+({family}={frame.mixes["family"]}))'
    return f"MOD(SUMPRODUCT(MAX({concerns}*{limits.whole('rank')})),{_PLACES})"
