"""What the summary says about one log, or about several."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mixsheet.logs import audit
from mixsheet.logs.reading import reading_section
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED, PASS
from mixsheet.models.predictor import IN_RANGE
from mixsheet.scoring import conformity
from mixsheet.scoring.by_set import SetResults
from mixsheet.scoring.describe_models import accuracy_section, models_section
from mixsheet.scoring.describe_sets import (
    changes_section,
    counts_section,
    questions_section,
    verdicts_section,
)
from mixsheet.scoring.describe_trends import trends_section
from mixsheet.scoring.own_units import OwnUnits
from mixsheet.scoring.results import Places, Results
from mixsheet.scoring.scored import Scored
from mixsheet.scoring.trends import Trends
from mixsheet.sheets.layout import Value
from mixsheet.sheets.limits import limits_line, limits_section
from mixsheet.sheets.summary import Section, Summary
from mixsheet.tables.added import STATUS_HEADING
from mixsheet.wording import capitalised, counted, listed

_COUNTED = {
    STATUS_HEADING: (IN_RANGE, "outside range", "missing", "invalid"),
    conformity.HEADING: (PASS, FAIL, NOT_CHECKED),
    audit.HEADING: (audit.INVALID, audit.DOUBTFUL, audit.NOT_READ),
}
_COMPARED_FIGURES = re.compile(r" \S+ [<>] \S+$")
_EXAMPLES = 5
_MOST_PRINTED, _MOST_SPECIFICATIONS, _MOST_NOTES = 4, 12, 400


def describe(
    logs: Sequence[Scored], sets: SetResults, results: Results, trends: Trends, refused: Sequence[str] = ()
) -> Summary:
    """Return the summary: what failed and what changed, then predictions, then how the logs were read."""
    counts = {heading: _counts(results, heading) for heading in _COUNTED if heading in results.columns}
    units = OwnUnits(logs)
    sections = [
        *([Section("Not scored", refused)] if refused else []),
        *(scored.returned.lots for scored in logs if scored.returned),
        *verdicts_section(sets, logs),
        *changes_section(logs),
        *questions_section(logs),
        *trends_section(trends, units),
        *counts_section(sets, units),
        *(counts[heading] for heading in (conformity.HEADING, audit.HEADING) if heading in counts),
        *_specifications(logs),
        *accuracy_section(results),
        *([counts[STATUS_HEADING]] if any(scored.forecasts for scored in logs) else []),
        *models_section(logs),
        *_readings(logs, results),
    ]
    files = {
        scored.log.table.path.name if scored.log.table.path else scored.log.table.name for scored in logs
    }
    constants = {key: item for scored in logs for key, item in scored.workings.constants.items()}
    return Summary(
        f"Scored log: {files.pop()}"
        if len(files) == 1
        else f"Scored logs: {len(results):,} rows in {len(files):,} files",
        sections,
        {key: (item.label, item.value, item.unit) for key, item in constants.items()},
    )


def _readings(logs: Sequence[Scored], results: Results) -> Iterator[Section]:
    """Say once how all the logs of one form were read."""
    forms: dict[tuple[object, ...], list[tuple[Scored, Section]]] = {}
    for scored in logs:
        notes = [*scored.found.all_notes, *(scored.judgement.doubts.notes if scored.judgement else ())]
        section = reading_section(scored.log, notes)
        forms.setdefault(tuple(section.rows), []).append((scored, section))
    for place, form in enumerate(forms.values()):
        first, extra = form[0][1], () if place else results.notes
        if len(logs) == 1:
            yield replace(first, notes=[*extra, *first.notes])
            continue
        names = [scored.log.table.short_name for scored, _ in form]
        having: dict[str, list[str]] = {}
        for name, (_, section) in zip(names, form, strict=True):
            for note in (*section.lines, *section.notes):
                having.setdefault(note, []).append(name)
        shared = [note for note, own in having.items() if len(own) == len(form) and note not in first.lines]
        others = [f"{listed(own, ', ', 3)}: {note}" for note, own in having.items() if note not in shared]
        rows = sum(len(scored.log.table) for scored, _ in form)
        assumed = [f"{key} ({column}): {how}." for key, column, _, how in first.rows if "assumed" in str(how)]
        yield replace(
            first,
            title=f"How {names[0]} was read" if len(form) == 1 else f"How {len(form):,} logs were read",
            lines=[f"{rows:,} rows in {listed(names, ', ', 3)}."] if place < _MOST_PRINTED else [],
            notes=[*extra, *shared, *others[:_MOST_NOTES]],
            digest=[*extra, *assumed, *shared] if place < _MOST_PRINTED else (),
        )


def _counts(results: Results, heading: str) -> Section:
    texts = Counter(results.columns[heading].tolist())
    rows: list[list[Value]] = [
        [start, sum(n for text, n in texts.items() if text.startswith(start))] for start in _COUNTED[heading]
    ]
    if heading == STATUS_HEADING:
        caveats = _caveats(texts, IN_RANGE)
        notes = [
            f"{capitalised(caveat)} ({n:,} of the rows in range)." for caveat, n in caveats
        ] + _commonest_reasons(texts)
    elif heading == conformity.HEADING:
        notes = [
            f"{capitalised(caveat)} (in {n:,} of the rows that pass)." for caveat, n in _caveats(texts, PASS)
        ]
        if soaked := int(results.soaked.sum()):
            notes.append(f"{soaked:,} soaked specimens were not compared with these limits.")
    else:
        notes = list(_examples(results, heading))
    return Section(heading, (), ("Result", "Rows"), rows, notes, counts=heading)


def _caveats(texts: Counter[str], start: str) -> list[tuple[str, int]]:
    """Return what follows "pass; " or "in range; ", and in how many rows."""
    own = [
        (text.removeprefix(f"{start}; "), n)
        for text, n in texts.most_common()
        if text.startswith(f"{start};")
    ]
    return own[:_EXAMPLES]


def _commonest_reasons(statuses: Counter[str]) -> list[str]:
    reasons: Counter[str] = Counter()
    for text, count in statuses.items():
        if not text.startswith((IN_RANGE, "invalid")):
            reasons[_COMPARED_FIGURES.sub("", text)] += count
    commonest = [f"{text} ({counted(count, 'row')})" for text, count in reasons.most_common(_EXAMPLES)]
    return [f"Most common reasons: {' · '.join(commonest)}."] if commonest else []


def _examples(results: Results, heading: str) -> Iterator[str]:
    texts, places = results.columns[heading], Places(results)
    for i in np.flatnonzero(texts != "")[:_EXAMPLES].tolist():
        yield f"In {places.of(i, i)}: {texts[i]}."


def _specifications(logs: Sequence[Scored]) -> Iterator[Section]:
    judged = [(scored.sets.how, scored.requirements.specifications) for scored in logs if scored.requirements]
    in_force = list(dict.fromkeys(item for _, own in judged for item in own))
    ways = " or ".join(list(dict.fromkeys(how for how, _ in judged))[:_MOST_PRINTED])
    for place, item in enumerate(in_force[:_MOST_SPECIFICATIONS]):
        lines = [limits_line(item)] if place < _MOST_PRINTED else []
        if not place and any(limit.applies_to == "set" for limit in item.limits):
            lines.append(f"One set is: {ways}.")
        yield replace(limits_section(item), lines=lines, digest=(), brief=True)
    if rest := list(map(limits_line, in_force[_MOST_SPECIFICATIONS:])):
        yield Section(
            "Further limits", [f"{len(rest):,} more specifications were used."], notes=rest, digest=()
        )
