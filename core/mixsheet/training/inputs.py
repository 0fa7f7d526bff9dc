"""From a table to the rows and inputs that a model learns from, with a reason for all that is left out."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixsheet.errors import InputError
from mixsheet.learning.folds import Codes, group_codes
from mixsheet.learning.intervals import FEWEST_GROUPS
from mixsheet.learning.metrics import Floats
from mixsheet.learning.replicates import LARGEST_SET, by_recipe
from mixsheet.logs.log import Log
from mixsheet.logs.roles import BATCHES, DATE, IDENTIFIER, PER_SPECIMEN, RESULT, Roles, names_a_study
from mixsheet.logs.soaking import soaked_rows
from mixsheet.models.identities import VOLUMETRICS
from mixsheet.models.samples import MOST_FEATURES, Samples, Variable
from mixsheet.models.trained_input import TrainedInput
from mixsheet.tables.column import Column
from mixsheet.training import row_notes
from mixsheet.training.blanks import Mask, is_usable, with_typical_values, with_zero_for_none
from mixsheet.training.conditions import (
    MOST_LEVELS,
    can_be_checked,
    has_other_mixes,
    job_mix_column,
    mixes_in,
    one_value,
    stated_once,
)
from mixsheet.training.evidence import explains_more, indicators
from mixsheet.training.materials import Materials, find_materials
from mixsheet.training.suspects import neighbouring_sets, suspected_results
from mixsheet.wording import fold

_OF_DRY_SPECIMENS = ("stability", "stability_uncorrected", "flow", "marshall_quotient")
_UNVARYING = "the same in every row"


@dataclass(frozen=True)
class Selection:
    """What was taken from a table.

    Attributes:
        samples: The complete rows. There may be too few to learn from, or no inputs.
        columns: The column of each input, by name.
        fixed: The one value of each column that would have been an input, had it varied; the job mixes.
        left_out: The reason for each other column, by heading.
        grouping: How replicates were recognised, as a sentence.
        notes: The rows left out, by cell, and the gaps that were filled.
        suspects: The inputs that behave like results of the test, each with what gives it away.
        materials: The materials or studies in which the rows cluster, if they do.
    """

    samples: Samples
    columns: dict[str, Column]
    fixed: tuple[TrainedInput, ...]
    left_out: dict[str, str]
    grouping: str
    notes: tuple[str, ...]
    suspects: dict[Column, str] = field(default_factory=dict)
    materials: Materials | None = None


def select(
    log: Log,
    target: Column,
    *,
    inputs: Sequence[Column] | None = None,
    group: Column | None = None,
    rows: Mask | None = None,
    measured: Variable | None = None,
    results: Collection[Column] = (),
    least_complete: float = 0.9,
) -> Selection:
    """Choose the inputs, the complete rows and their groups.

    Args:
        inputs: The user's choice; by default every column that can be known before the test.
        group: The column whose equal values stay together; by default replicates are told by their recipe.
        rows: Which of the table's data rows to learn from.
        measured: The target's values for every data row, where they are not the column's as they stand.
        results: Further columns to leave out as results of the test.
        least_complete: With a smaller share of complete rows, blanks are filled in, emptiest column first.
    """
    roles = Roles(log)
    wanted = np.ones(len(log.table), bool) if rows is None else rows
    measured = measured or _variable(target, roles)
    shared = _shared_results(target) if rows is None else None
    if shared is not None:
        wanted = shared == np.arange(len(shared))
    soaked = wanted & soaked_rows(log) if measured.quantity in _OF_DRY_SPECIMENS else np.zeros_like(wanted)
    wanted = wanted & ~soaked
    tested = wanted & is_usable(measured)
    reasons = {
        column: RESULT if column in results else _why_left_out(column, target, group, roles)
        for column in log.table.columns
        if column is not target
    }
    mix = job_mix_column(log, roles, np.flatnonzero(tested))
    # The model of a log that is being scored checks no conditions, but it refuses a new level of an input.
    if mix and rows is not None and has_other_mixes(mix, *map(np.flatnonzero, (~measured.given, tested))):
        reasons[mix] = None
    stated = {c: _variable(c, roles) for c, reason in reasons.items() if not reason or c in (inputs or ())}
    stated = {column: _averaged(variable, shared) for column, variable in stated.items()}
    known = with_zero_for_none(stated, tested, measured)
    if mix and rows is None and not inputs and reasons.get(mix) == IDENTIFIER:
        mixes = _variable(mix, roles)
        # Two job mixes may differ in something that no column records, such as a polymer.
        if explains_more(indicators(mixes.numbers), np.zeros(len(tested)), known.values(), measured, tested):
            reasons[mix], known[mix], stated[mix] = None, mixes, mixes
    reasons |= {c: reasons[c] or _why_useless(variable, tested, measured) for c, variable in known.items()}
    recipe = {column: known[column] for column in known if not reasons[column] or column in (inputs or ())}
    if inputs:
        reasons = {
            c: None if c in inputs else reason or "not among --inputs" for c, reason in reasons.items()
        }
    filled = with_typical_values({c: known[c] for c in inputs or recipe}, tested, least_complete)
    usable = {column: is_usable(variable) for column, variable in filled.items()}
    grouped = {group: _labels(group) >= 0} if group else {}
    complete = np.logical_and.reduce([tested, *usable.values(), *grouped.values()])
    if not inputs and (complete != tested).any() and complete.any():
        reasons |= {column: _why_useless(filled[column], complete, measured) for column in usable}
    places = np.flatnonzero(complete)
    chosen = {column: filled[column].take(places) for column in usable if not reasons[column]}
    _refuse_namesakes(list(chosen), target)
    groups, replicates = _replicates(recipe, reasons, log, roles, places), None
    if group:
        labels = _labels(group)[places]
        groups, replicates = group_codes(labels), group_codes(np.column_stack([labels, groups]))
    unvarying = [
        known[c].take(places) for c in known if reasons[c] == _UNVARYING and can_be_checked(c, log, roles)
    ]
    unvarying = [*stated_once(log), *unvarying][: MOST_FEATURES - 1]
    fixed = [one_value(variable) for variable in unvarying if variable.given.any()]
    mix = None if mix in (*known, group, target) or not len(places) else mix
    fixed += [item for item in ([mixes_in(mix, places)] if mix else []) if item.levels]
    samples = Samples(tuple(chosen.values()), measured.take(places), groups, places, replicates)
    lost = row_notes.rows_left_out({target: tested, **usable, **grouped}, wanted)
    return Selection(
        samples=samples,
        columns={column.heading: column for column in chosen},
        fixed=tuple(fixed),
        left_out={column.heading: reason for column, reason in reasons.items() if reason},
        grouping=row_notes.grouping(groups, group),
        notes=(
            *row_notes.merged(shared, target),
            *row_notes.soaked(soaked),
            *lost,
            *row_notes.filled(chosen, stated, places),
            *row_notes.lone_levels(chosen, places),
        ),
        suspects={} if inputs else _suspects(chosen, samples, target, roles),
        materials=_materials(chosen, samples, log, roles, mix) if rows is None else None,
    )


def _shared_results(target: Column) -> Codes | None:
    """Return for each row the first row of its result's cell, if some cells span several rows."""
    if not target.anchors:
        return None
    firsts = np.arange(len(target.rows))
    firsts[list(target.anchors)] = np.searchsorted(target.rows, [row for row, _ in target.anchors.values()])
    return firsts


def _averaged(variable: Variable, shared: Codes | None) -> Variable:
    """Return the mean of each block of rows that share one result."""
    if shared is None or variable.is_text:
        return variable
    first = np.nan_to_num(variable.values)[shared]
    counts = np.bincount(shared, variable.given, len(shared))
    offsets = np.bincount(shared, np.where(variable.given, variable.values - first, 0), len(shared))
    return replace(variable, values=first + (offsets / np.where(counts, counts, np.nan))[shared])


def _suspects(
    chosen: dict[Column, Variable], samples: Samples, target: Column, roles: Roles
) -> dict[Column, str]:
    unknown = {
        column.heading: column
        for column, variable in chosen.items()
        if roles.is_unknown(column) and not (variable.is_text and len(variable.coded[0]) > 2)
    }
    if not unknown or len(samples) < FEWEST_GROUPS:
        return {}
    values = {name: chosen[column].numbers for name, column in unknown.items()}
    others = [item.numbers for item in samples.variables if item.name not in unknown]
    is_test = roles.is_test_result(target)
    recipe = [
        v.numbers for c, v in chosen.items() if v.name not in unknown and roles.key(c) not in PER_SPECIMEN
    ]
    sets = neighbouring_sets(recipe, list(values.values()), samples.sets)
    found = suspected_results(values, others, samples.measured, sets, is_test)
    for name, column in unknown.items():
        if is_test and roles.awaits_the_test(column, target):
            found[name] = "it is empty in exactly the rows that have no result"
    return {unknown[name]: reason for name, reason in found.items()}


def _materials(
    chosen: dict[Column, Variable], samples: Samples, log: Log, roles: Roles, mix: Column | None
) -> Materials | None:
    if not len(samples):
        return None
    labels = [column for column in log.table.columns if column is mix or names_a_study(column.heading)]
    studies = {column.heading: _labels(column)[samples.rows] for column in labels}
    aggregates = [
        item.name
        for item in samples.variables
        if item.quantity == "Gsb" and len(samples) > LARGEST_SET * len(np.unique(item.values))
    ]
    properties = {
        variable.name: variable.numbers
        for column, variable in chosen.items()
        if roles.key(column) not in (PER_SPECIMEN | VOLUMETRICS) - {"Gsb"}
    }
    return find_materials(studies, properties, aggregates, samples)


def _variable(column: Column, roles: Roles) -> Variable:
    read = roles.fields.get(column)
    if (column.kind == "text" or (read and read.key == "mix")) and not (read and read.quantity.is_numeric):
        return Variable(column.heading, _one_spelling(column.texts), quantity=read.key if read else None)
    if read and read.quantity.is_numeric:
        return Variable(column.heading, column.numbers, read.unit, read.key)
    return Variable(column.heading, column.numbers, "fraction" if column.percent else "")


def _one_spelling(texts: Sequence[str]) -> NDArray[Any]:
    """Return the texts in their commonest spelling, where they differ only by accents or a last full stop."""
    keys = {text: fold(text).rstrip(".") for text, _ in Counter(texts).most_common()}
    usual = {key: text for text, key in reversed(keys.items())}
    if len(usual) < len(keys):
        texts = list(map({text: usual[key] for text, key in keys.items()}.__getitem__, texts))
    return np.array(texts, object)


def _why_left_out(column: Column, target: Column, group: Column | None, roles: Roles) -> str | None:
    if column is group:
        return "it marks the groups"
    return "empty" if column.kind == "empty" else roles.why_no_input(column, target)


def _why_useless(variable: Variable, rows: Mask, measured: Variable) -> str | None:
    numbers = variable.numbers[rows]
    given = numbers[np.isfinite(numbers)]
    if 2 * len(given) < len(numbers) or not len(given):
        return f"empty in {len(numbers) - len(given):,} of {len(numbers):,} rows"
    # A new binder in the rows still to be tested teaches the model nothing, but must get no prediction.
    present = variable.numbers[(rows | ~measured.given) & variable.given]
    if np.nanmax(present) - np.nanmin(present) <= 1e-12 * np.abs(given).max():
        return _UNVARYING
    if variable.is_text and (levels := len(np.unique(given))) > min(MOST_LEVELS, len(given) / 2):
        return f"text with {levels:,} different values"
    return None


def _refuse_namesakes(inputs: Sequence[Column], target: Column) -> None:
    seen = {target.heading: target}
    for column in inputs:
        if (first := seen.setdefault(column.heading, column)) is not column:
            raise InputError(
                f"{column.grid.name}: columns {first} and {column} have the same heading, and a model finds "
                "its inputs by name. Rename one, or leave it out with --inputs."
            )


def _labels(column: Column) -> Floats:
    """A number from 0 for each different label, and NaN for a blank."""
    if column.kind == "number" and not (column.is_ambiguous or column.unreadable.any()):
        return np.where(np.isnan(column.numbers), np.nan, group_codes(column.numbers))
    return Variable(column.heading, np.array(column.texts, object)).numbers


def _replicates(
    variables: dict[Column, Variable],
    reasons: dict[Column, str | None],
    log: Log,
    roles: Roles,
    places: Codes,
) -> Codes:
    if not (variables and len(places)):
        return np.arange(len(places))
    numbers = {column: variable.numbers[places] for column, variable in variables.items()}
    table = log.table
    blocks = [np.searchsorted(table.mean_rows, table.rows[places])] if len(table.mean_rows) else []
    return by_recipe(
        recipe=[values for column, values in numbers.items() if roles.key(column) not in PER_SPECIMEN],
        measurements=[values for column, values in numbers.items() if roles.key(column) in PER_SPECIMEN],
        batches=[*blocks, *(_labels(c)[places] for c in reasons if roles.key(c) in BATCHES)],
        days=(_labels(column)[places] for column in reasons if reasons[column] == DATE),
    )
