"""The verdict on a design: each limit, the inputs that are in doubt, and the notes for the signed page."""

from dataclasses import dataclass

from mixsheet.marshall.verdict import FAIL, NOT_CHECKED, PASS
from mixsheet.sheets.layout import quote_text
from mixsheet.templates.common import Template
from mixsheet.templates.design.aggregates import Aggregates
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.optimum import Optimum
from mixsheet.templates.design.setup import Setup
from mixsheet.templates.design.specimen_set import MOST_WATER, set_cells
from mixsheet.templates.design.specimens import Specimens
from mixsheet.templates.design.unchecked import (
    contradictions,
    in_a_sentence,
    missing_constants,
    what_is_missing,
)
from mixsheet.templates.formulas import all_that_hold, first_that_holds
from mixsheet.templates.limits import SpecificationCells

# How far a figure in Setup may lie from the blend's. This much of Gsb moves VMA by 0.1.
_AGREEMENT = {"Gsb": 0.003, "NMAS": 0.5, "P200": 0.5}
# How far Gse may be off where it is worked out with a usual Gb.
_ROUGH_GSE = 0.01
# In percent of the aggregate. Nothing else shows that a single Gmm was typed too high.
_MOST_ABSORBED = 2
_UNCONFIRMED = (
    "the shares are only proposed. If the specimens were made with them, say so on the Aggregates sheet, or "
    "add a Share row to the file."
)
# Where a set lies within this of the optimum, in percent of binder, its Gmb decides the result.
_DECISIVE = 0.5


@dataclass(frozen=True)
class Conclusion:
    """Cells: the `verdict` on the whole, and `verdicts` on each limit. Any of `doubts` bars them all.

    `missing` is by the key of a figure in Setup, and is blank unless a limit waits for that figure.
    """

    verdict: str
    verdicts: dict[str, str]
    doubts: list[str]
    notes: list[str]
    missing: dict[str, str]


def add_verdict(
    template: Template,
    setup: Setup,
    aggregates: Aggregates,
    mix: Mix,
    specimens: Specimens,
    spec: SpecificationCells,
    optimum: Optimum,
    other_fault: str,
) -> Conclusion:
    """Work out the verdict. `other_fault` is a cell whose words, if any, are a doubt."""
    working = template.working
    found = [*_doubts(setup, aggregates, mix, specimens, optimum), (f'{other_fault}<>""', other_fault)]
    doubts = [working("Doubt", first_that_holds([doubt])) for doubt in found]
    doubt = working("First doubt", first_that_holds((f'{cell}<>""', cell) for cell in doubts))
    limits, contradicted = {}, contradictions(template, spec.limits, optimum)
    for key, limit in spec.limits.items():
        words = limit.verdict(optimum.properties.get(key, '""'))
        if key in contradicted:
            words = f'IF({contradicted[key]}="",{words},"{NOT_CHECKED}")'
        withheld = f'IF({limit.state}="","","{NOT_CHECKED}")'
        limits[key] = working(
            f"{limit.label}: verdict", f'IF({optimum.binder}="","",IF({doubt}="",{words},{withheld}))'
        )
    missing = missing_constants(template, limits, optimum)
    sets = [(f'{cell}<>""', cell) for cell in contradicted.values()]
    reasons = [
        working("First contradiction", first_that_holds(sets)),
        *what_is_missing(template, spec.limits, limits, optimum, missing),
    ]
    whole = working("Verdict", _whole(template, setup, aggregates, spec, optimum, limits, doubt, reasons))
    untold = (f'IF({has},IF(ISERROR(FIND({cell},{whole})),{cell},""),"")' for has, cell in sets)
    notes = [working("Note", note) for note in (*untold, *_notes(template, specimens, spec, optimum))]
    return Conclusion(whole, limits, doubts, notes, missing)


def _doubts(
    setup: Setup, aggregates: Aggregates, mix: Mix, specimens: Specimens, optimum: Optimum
) -> list[tuple[str, str]]:
    doubts = []
    for key, allowed in _AGREEMENT.items():
        typed, blend = setup.constants[key], aggregates.of_blend[key]
        differ = f"IF(COUNT({typed},{blend})=2,ROUND(ABS({typed}-{blend}),9)>{allowed},FALSE)"
        words = f'"{key} is "&ROUND({typed},3)&" in Setup, but "&ROUND({blend},3)&" in the blend. '
        doubts.append((differ, f'{words}Clear or correct one."'))
    gse, gsb, allowed_range = mix.rough["Gse"], mix.gsb, f"N({setup.spreads['Gse']})"
    slack = f'IF({mix.cells["Gse"]}="",{_ROUGH_GSE},0)'
    absorbed = optimum.properties["Pba"]
    has_one_gmm = (
        f'COUNT({",".join(set_cells("Gmm"))},{setup.constants["Gse"]})=1,{setup.constants["Gse"]}=""'
    )
    porous = first_that_holds(
        (
            f"AND({each.is_porous},ROUND(ABS(N({pb})-N({optimum.binder})),9)<={_DECISIVE})",
            f'"Set {each.name}"',
        )
        for each, pb in zip(specimens.blocks, set_cells("binder"), strict=False)
    )
    old, whole = aggregates.old_binder, optimum.properties["Pb_by_aggregate"]
    return [
        *doubts,
        (
            f"{mix.gse_range}>{allowed_range}",
            f'"Check each measured Gmm: their Gse values differ by "&FIXED({mix.gse_range},3)&", and '
            f'Setup allows "&FIXED({allowed_range},3)&"."',
        ),
        (
            f"IF(COUNT({gse},{gsb})=2,ROUND({gsb}-{gse},9)>{slack},FALSE)",
            f'"Gsb "&FIXED({gsb},3)&" is above Gse "&FIXED({gse},3)&", which is not possible. Check '
            'Gsb, Gb and each Gmm."',
        ),
        (
            f"AND({has_one_gmm},N({absorbed})>{_MOST_ABSORBED})",
            f'"The only measured Gmm gives "&FIXED(N({absorbed}),1)&" % of absorbed binder; over '
            f'{_MOST_ABSORBED} % is rare. Check Gmm and Gsb. If they are right, measure a second Gmm."',
        ),
        (
            f'{specimens.strays}<>""',
            f'"One result is far from the others in its set ("&{specimens.strays}&"). Correct it, leave it '
            'out, or widen the allowable range in Setup."',
        ),
        (
            f'{porous}<>""',
            f'{porous}&" is near the optimum, and a specimen absorbs over {MOST_WATER} % of water. '
            'Check its SSD mass, or coat it and type its Gmb in place of the masses."',
        ),
        (
            f"IF(COUNT({old},{whole})=2,{old}>{whole},FALSE)",
            '"The reclaimed material alone brings more binder than the optimum."',
        ),
    ]


def _whole(
    template: Template,
    setup: Setup,
    aggregates: Aggregates,
    spec: SpecificationCells,
    optimum: Optimum,
    verdicts: dict[str, str],
    doubt: str,
    reasons: list[str],
) -> str:
    unconfirmed = f'AND({aggregates.is_proposed},LEFT({aggregates.verdict},{len(PASS)})="{PASS}")'
    blend = template.working(
        "Gradation of the specimens",
        f'IF({unconfirmed},"{NOT_CHECKED}: {_UNCONFIRMED}",{aggregates.verdict})',
    )
    named = {in_a_sentence(key): cell for key, cell in verdicts.items()} | {"gradation": blend}

    def those(word: str) -> str:
        parts = ((f'LEFT({cell},{len(word)})="{word}"', quote_text(name)) for name, cell in named.items())
        return template.working(f"Limits: {word}", all_that_hold(parts, "; "))

    failed, unchecked = those(FAIL), those(NOT_CHECKED)
    start = len(f"{NOT_CHECKED}: ")
    of_gradation = (
        f'LEFT({blend},{start})="{NOT_CHECKED}: "',
        f'"Gradation: "&MID({blend},{start + 1},2000)',
    )
    why = template.working(
        "Why not checked", all_that_hold([*((f'{cell}<>""', cell) for cell in reasons), of_gradation], " ")
    )
    unchecked_and_why = f'TRIM({unchecked}&". "&{why})'
    other_size = f'AND({spec.specimen}<>"",{spec.specimen}<>{setup.specimen})'
    ours = f'IF({setup.specimen}="","of unknown size (choose it in Setup)",{setup.specimen})'
    sizes = f'"{NOT_CHECKED}: the limits are for "&{spec.specimen}&" specimens, and these are "&{ours}&"."'
    gradation = f'IF({aggregates.verdict}="",". No gradation band was applied."," and the gradation band.")'
    any_passed = "OR(" + ",".join(f'{cell}="{PASS}"' for cell in verdicts.values()) + ")"
    return first_that_holds(
        [
            (f'{optimum.binder}=""', f'"{NOT_CHECKED}: "&{optimum.reason}'),
            (f'{doubt}<>""', f'"{NOT_CHECKED}: "&{doubt}'),
            (f'AND({other_size},{setup.specimen}<>"")', sizes),
            (
                f'{failed}<>""',
                f'"{FAIL}: "&{failed}&"."&IF({unchecked}="",""," Not checked: "&{unchecked_and_why})',
            ),
            (f'{unchecked}<>""', f'"{NOT_CHECKED}: "&{unchecked_and_why}'),
            (f"NOT({any_passed})", f'"{NOT_CHECKED}: no specification is chosen."'),
            (other_size, sizes),
        ],
        f'"{PASS}: the mix meets every limit"&{gradation}',
    )


def _notes(template: Template, specimens: Specimens, spec: SpecificationCells, optimum: Optimum) -> list[str]:
    def sets_of(count: int) -> str:
        sets = (
            (f"AND({s['count']}={count},ISNUMBER({s['binder']}))", f"{s['binder']}") for s in specimens.sets
        )
        return template.working(f"Sets of {count}", all_that_hold(sets))

    faults = [(f'{limit.fault}<>""', f'"{limit.label}: "&{limit.fault}') for limit in spec.limits.values()]
    few = {"one specimen": sets_of(1), "two specimens": sets_of(2)}
    labelled = {"Left out": specimens.left_out, "Check": specimens.warned}
    return [
        *(
            f'IF({cell}="","","Only {words} at "&{cell}&" % of binder; three are usual.")'
            for words, cell in few.items()
        ),
        optimum.soaking_note,
        all_that_hold(faults, " "),
        specimens.spread,
        *(f'IF({cell}="","","{label}: "&{cell}&".")' for label, cell in labelled.items()),
    ]
