"""Refusing, before any long work, what cannot give a sound model."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from mixsheet.errors import Answer, InputError, Question, asking, can_be_pasted
from mixsheet.files import check_output
from mixsheet.logs.log import Log
from mixsheet.logs.roles import INPUT
from mixsheet.models.samples import MOST_FEATURES, Samples
from mixsheet.tables.chosen_columns import IGNORE
from mixsheet.tables.column import Column
from mixsheet.training.conditions import MOST_LEVELS
from mixsheet.training.inputs import Selection, select
from mixsheet.training.target import Target, find_column
from mixsheet.wording import capitalised, name_key

FEWEST_ROWS, MOST_ROWS = 10, 200_000
FEWEST_GROUPS = 3
# The size of a + b × x.
SHORTEST_FORMULA = 5
# Squares of anything larger overflow in single precision.
LARGEST_VALUE = 1e18


def check_options(
    method: str, preset: str | None, seed: int, time_limit: float | None, threads: int | None
) -> None:
    if method not in ("auto", "mep", "svr"):
        raise InputError(f"--method {method}: give auto, mep or svr.")
    if preset not in (None, "paper"):
        raise InputError(f"--preset {preset}: the only preset is paper.")
    if not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise InputError(f"--seed {seed}: give a whole number from 0 to {2**32 - 1}.")
    if time_limit is not None and not (isinstance(time_limit, Real) and 0 < time_limit < math.inf):
        raise InputError(f"--time-limit {time_limit}: give a number of seconds above 0.")
    if threads is not None and not (isinstance(threads, Integral) and 1 <= threads <= 256):
        raise InputError(f"--threads {threads}: give a whole number from 1 to 256.")


def check_length(max_length: int | None, method: str) -> None:
    if max_length is not None and not (isinstance(max_length, Integral) and max_length >= SHORTEST_FORMULA):
        raise InputError(f"--max-length {max_length}: give a whole number from {SHORTEST_FORMULA} up.")
    if max_length and method == "svr":
        raise InputError("--max-length limits a formula, and --method svr gives none. Leave out one of them.")


def check_outputs(sources: Sequence[Any], output: Any, workbook: Any, force: bool) -> None:
    inputs = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    for path in (output, workbook):
        if path is not None:
            check_output(Path(path), inputs=inputs, force=force)
    if output is not None and Path(output).suffix.lower() != ".json":
        raise InputError(f"{output}: a model file's name ends in .json. For the report, use --workbook.")
    suffix = ".xlsm" if len(inputs) == 1 and inputs[0].suffix.lower() == ".xlsm" else ".xlsx"
    if workbook is not None and Path(workbook).suffix.lower() != suffix:
        raise InputError(f"{workbook}: the workbook's name must end in {suffix}.")


def checked_selection(
    log: Log,
    target: Target,
    inputs: str | Sequence[str] | None,
    group: str | None,
    other_targets: Sequence[Column] = (),
) -> Selection:
    """Return the rows and inputs to learn from, or raise what stands in the way."""
    table, column = log.table, target.column
    if len(table) > MOST_ROWS:
        raise InputError(
            f"{table.name} has {len(table):,} rows, and training takes {MOST_ROWS:,}. Use a part of it."
        )
    named = None if inputs is None else _named_inputs(log, inputs, column)
    grouping = None if group is None else find_column(log, group)
    if grouping is column:
        raise InputError(
            f"--group {group} is the target. Name the column that marks replicates, or leave it out."
        )
    selection = select(
        log, column, inputs=named, group=grouping, measured=target.measured, results=other_targets
    )
    selection = replace(selection, notes=(*target.notes, *selection.notes))
    _check_rows(selection, table.name, column)
    if selection.suspects:
        raise asking(*(_is_it_a_result(suspect, why) for suspect, why in selection.suspects.items()))
    _check_inputs(selection, table.name)
    _check_groups(selection.samples, table.name, grouping)
    return selection


def _is_it_a_result(column: Column, why: str) -> Question:
    name = column.heading if can_be_pasted(column.heading) and "=" not in column.heading else column.letter
    answers = (
        Answer("--role", f"{name}={IGNORE}", "it is a test result: leave it out"),
        Answer("--role", f"{name}={INPUT}", "it is known before the test"),
    )
    text = (
        f"this looks like a result of the test: {why}. A model must not use such a column, because an "
        "untested mix does not have it. Is it known before the test?"
    )
    return Question(column.place, text, answers, column.samples)


def _named_inputs(log: Log, names: str | Sequence[str], target: Column) -> list[Column]:
    columns = list(dict.fromkeys(find_column(log, name) for name in _split(log, names)))
    if not columns:
        raise InputError("--inputs names no column. Give headings separated by commas, or leave it out.")
    for column in columns:
        if column is target:
            raise InputError(
                f"--inputs: column {column} is the target, and cannot predict itself. Take it out."
            )
        if column.kind in ("date", "empty"):
            held = "holds dates" if column.kind == "date" else "is empty"
            raise InputError(f"--inputs: column {column} of {log.table.name} {held}. Take it out.")
    return columns


def _split(log: Log, names: str | Sequence[str]) -> list[str]:
    """Split names at the commas, except those inside a heading such as "Binder, %"."""
    if not isinstance(names, str):
        return list(names)
    headings = {name_key(column.heading) for column in log.table.columns}
    pieces, result = names.split(","), []
    while pieces:
        counts = range(len(pieces), 1, -1)
        count = next((n for n in counts if name_key(",".join(pieces[:n])) in headings), 1)
        result.append(",".join(pieces[:count]).strip())
        pieces = pieces[count:]
    return [name for name in result if name]


def _check_rows(selection: Selection, table: str, target: Column) -> None:
    samples = selection.samples
    if len(samples) < FEWEST_ROWS:
        problem = (
            f"{table} has too few complete rows to train on: {len(samples)}, and it needs {FEWEST_ROWS}."
        )
        raise InputError(" ".join([problem, *selection.notes, "Add results, or fill the gaps."]))
    if np.ptp(samples.measured) <= 1e-12 * np.abs(samples.measured).max():
        raise InputError(
            f"{table}: column {target} is constant ({samples.measured[0]:g}), so there is "
            "nothing to predict. "
            "Choose another target."
        )
    columns = {**selection.columns, samples.target.name: target}
    for variable in (*samples.variables, samples.target):
        if not variable.is_text and (sizes := np.abs(variable.values)).max() > LARGEST_VALUE:
            where = columns[variable.name].where(int(samples.rows[sizes.argmax()]))
            raise InputError(f"{where} is beyond {LARGEST_VALUE:g}. Correct it, or use a larger unit.")


def _check_inputs(selection: Selection, table: str) -> None:
    variables = selection.samples.variables
    if not any(np.ptp(variable.numbers) for variable in variables):
        reasons = "; ".join(f'"{name}" is {reason}' for name, reason in list(selection.left_out.items())[:12])
        raise InputError(
            f"{table} has no input that varies. Name some with --inputs. {capitalised(reasons)}".strip()
        )
    for variable in variables:
        if variable.is_text and (levels := len(variable.coded[0])) > MOST_LEVELS:
            raise InputError(
                f'{table}: "{variable.name}" has {levels:,} different values, and a text input takes '
                f"{MOST_LEVELS}. Take it out of --inputs."
            )
    if (count := len(selection.samples.features)) > MOST_FEATURES:
        raise InputError(
            f"{table} has {count:,} inputs, counting each value of a text column, and a model takes "
            f"{MOST_FEATURES}. Choose some with --inputs."
        )


def _check_groups(samples: Samples, table: str, group: Column | None) -> None:
    if (count := samples.group_count) < FEWEST_GROUPS:
        kind = f"different values in column {group}" if group else "different recipes"
        remedy = "Give --group a column with more values" if group else "Add results of other mixes"
        raise InputError(
            f"{table} has too few groups to test a model on: {count} {kind}, and it needs {FEWEST_GROUPS}. "
            f"{remedy}."
        )
