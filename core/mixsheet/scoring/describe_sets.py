"""What the summary says first: the sets that failed or are in doubt, the questions, and the counts."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from mixsheet.logs.codes import firsts, joint, mean
from mixsheet.logs.labels import levels
from mixsheet.logs.reading import parts_not_read
from mixsheet.marshall.verdict import PASS
from mixsheet.scoring import conformity
from mixsheet.scoring.by_set import OUTCOMES, SetResults
from mixsheet.scoring.own_units import OwnUnits
from mixsheet.scoring.results import Places
from mixsheet.scoring.scored import Scored
from mixsheet.sheets.layout import Value
from mixsheet.sheets.summary import Section
from mixsheet.wording import capitalised, counted, listed, rows_named

_SHOWN = ("Pb", "Va", "stability", "flow")
_MOST_LISTED, _MOST_QUESTIONS, _MOST_COUNTED = 100, 30, 600
_IN_A_TERMINAL = 8
_ONE_COLUMN = 14  # Characters.


def verdicts_section(sets: SetResults, logs: Sequence[Scored] = ()) -> Iterator[Section]:
    if (sets.outcomes < 0).all():
        return
    counts = Counter(sets.outcomes.tolist())
    tally = ", ".join(
        f"{counts[at]:,} {name}" for at, name in reversed(list(enumerate(OUTCOMES))) if counts[at]
    )
    # The latest first, since those are the ones to act on.
    days = sets.days
    order = np.lexsort((-np.arange(len(sets)), -np.where(np.isnat(days), 0, days.astype(np.int64))))
    bad = order[sets.outcomes[order] > OUTCOMES.index(PASS)]
    keys, verdicts = [key for key in _SHOWN if key in sets.means], sets.rows.columns[conformity.HEADING]
    labels = [sets.label(key) for key in ("contractor", "plant", "mix", "lot")]
    labels.append(np.where(sets.label("set") == "", sets.label("specimen_id"), sets.label("set")))
    places, units = Places(sets.rows), OwnUnits(logs)
    means = [units.values(key, sets.means[key]) for key in keys]
    rows: list[list[Value]] = [
        [
            ", ".join(filter(None, (own[at] for own in labels))),
            None if np.isnat(days[at]) else days[at].item(),
            places.of(sets.first[at], sets.last[at]),
            *(float(own[at]) for own in means),
            verdicts[sets.telling[at]],
        ]
        for at in bad[:_MOST_LISTED].tolist()
    ]
    digest = [
        f"{', '.join(str(cell) for cell in (row[1], row[0], row[2]) if cell)}: {row[-1]}" for row in rows
    ]
    if (more := len(bad) - _IN_A_TERMINAL) > 0:
        digest[_IN_A_TERMINAL:] = [f"... and {more:,} more, on the Summary sheet."]
    where = 2 if any(len(str(row[2])) > _ONE_COLUMN for row in rows) else 1
    note = f"The latest {len(rows)} of {len(bad):,}. To see all, filter the log by {conformity.HEADING}."
    yield Section(
        "Sets that failed or were not checked",
        [f"{counted(len(sets), 'set')}: {tally}.", *_left_out(logs)],
        ("Set", "Date", "Where", *(units.heading(key) for key in keys), conformity.HEADING),
        rows,
        [note] if len(bad) > len(rows) else [],
        spans=(1, 1, where, *[1] * len(keys), 9 - where - len(keys)),
        decimals=2,
        digest=digest,
    )


def _left_out(logs: Sequence[Scored]) -> list[str]:
    """Return a line on the parts of the files that may hold results, but are not in the count of sets."""
    parts = []
    for table in (scored.log.table for scored in logs):
        sheets = [f'sheet "{sheet}"' for sheet in table.other_sheets]
        if len(logs) == 1:
            parts += [*sheets, *parts_not_read(table)]
        else:
            parts += [f"{sheet} of {table.path.name}" for sheet in sheets if table.path]
            parts += [f"{part} of {table.short_name}" for part in parts_not_read(table)]
    return [f"Not read, so not counted here: {listed(parts, '; ')}."] if parts else []


def questions_section(logs: Sequence[Scored]) -> Iterator[Section]:
    """Give the questions in words alone, for a reader who has only the workbook."""
    asked = [(question, scored.log.table) for scored in logs for question in scored.questions]
    if not asked:
        return
    is_one_file = len({scored.log.table.path for scored in logs}) == 1
    rows: list[list[Value]] = []
    for question, table in asked[:_MOST_QUESTIONS]:
        place = (table.sheet or "Log") if is_one_file else table.short_name
        samples = f" Values: {'; '.join(question.samples)}." if question.samples else ""
        answers = (capitalised(answer.meaning) for answer in (*question.answers, question.typed) if answer)
        where = place + question.where.removeprefix(table.name)
        rows.append([where, capitalised(question.text) + samples, "\n".join(answers)])
    note = (
        "To answer, correct the log: type the right value, or delete a row that does not count. Or give your "
        "answer to the person who scores it: mixsheet asks these questions each time."
    )
    yield Section(
        "Questions",
        [f"{counted(len(asked), 'open question')}. Answer, and score again, to judge these sets."],
        ("Where", "Question", "Possible answers"),
        rows,
        [*([f"These are the first {len(rows)}."] if len(asked) > len(rows) else []), note],
        spans=(1, 7, 3),
        digest=(),
    )


def changes_section(logs: Sequence[Scored]) -> Iterator[Section]:
    """Name the rows that passed when the file was last scored, perhaps by an old release, and now do not."""
    lines = []
    for scored in logs:
        table, now = scored.log.table, scored.column(conformity.HEADING)
        for index in table.our_columns:
            if now is not None and table.grid.text(table.header_row, index) == conformity.HEADING:
                words, places = table.grid.columns[index].words
                passed = np.array([word.startswith(PASS) for word in words])[places[table.rows]]
                if len(lost := table.rows[passed & (now.astype(f"U{len(PASS)}") != PASS)]):
                    lines.append(f"{table.short_name}: {rows_named((lost + 1).tolist(), most=12)}.")
    if lines:
        yield Section("Passed when last scored, but not now", lines)


def counts_section(sets: SetResults, units: OwnUnits) -> Iterator[Section]:
    """Count sets by contractor, mix and month; or by year, or in all, where months would be too many."""
    named = {key: levels(sets.label(key).tolist()) for key in ("contractor", "plant", "mix")}
    named = {key: own for key, own in named.items() if any(own[0])}
    for period, unit in (("month", "M"), ("year", "Y"), ("", "")):
        by = dict(named)
        if period and not np.isnat(sets.days).all():
            starts, codes = np.unique(sets.days.astype(f"datetime64[{unit}]"), return_inverse=True)
            by[period] = [str(start).replace("NaT", "") for start in starts], codes
        if by and (groups := joint(*(codes for _, codes in by.values()))).max() < _MOST_COUNTED:
            break
    else:
        return
    first, keys = firsts(groups), [key for key in _SHOWN if key in sets.means]
    outcomes = list(enumerate(OUTCOMES))[::-1] if (sets.outcomes >= 0).any() else []
    figures = [
        np.bincount(groups).tolist(),
        *(np.bincount(groups, sets.outcomes == at).astype(int).tolist() for at, _ in outcomes),
        *(mean(groups, units.values(key, sets.means[key]))[first].tolist() for key in keys),
    ]
    sources = [key for key in ("contractor", "plant") if key in by]
    parts: list[Sequence[str]] = [sources] if sources else []
    parts += [[key] for key in by if key not in sources]
    rows = [
        [
            *(
                ", ".join(filter(None, (by[key][0][by[key][1][first[at]]] for key in own))) or "(blank)"
                for own in parts
            ),
            *(own[at] for own in figures),
        ]
        for at in np.lexsort([codes[first] for _, codes in reversed(by.values())]).tolist()
    ]
    headings = [capitalised(", ".join(own)) for own in parts]
    headings += ["Sets", *(name.capitalize() for _, name in outcomes), *(units.heading(key) for key in keys)]
    title = f"Sets by {' and '.join(filter(None, (', '.join(list(by)[:-1]), list(by)[-1])))}"
    yield Section(title, (), headings, rows, decimals=2, digest=())
