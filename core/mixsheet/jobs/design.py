"""Filling the mix-design workbook from a lab's raw file. Every result is read from the computed workbook."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from mixsheet.errors import InputError
from mixsheet.files import PathLike, check_output, check_workbook_name
from mixsheet.jobs.template import load_predictors, write_book
from mixsheet.logs.log import recognise
from mixsheet.logs.reading import reading_section
from mixsheet.logs.roles import is_synthetic
from mixsheet.logs.specifications import load_specification
from mixsheet.marshall.gradation import band_named
from mixsheet.marshall.optimum import parse_method
from mixsheet.sheets.render import calculated
from mixsheet.sheets.summary import Section, Summary
from mixsheet.tables.choices import Choices, combined
from mixsheet.tables.options import Reading
from mixsheet.tables.read import read_table
from mixsheet.templates.common import COURSES
from mixsheet.templates.design import build_design
from mixsheet.templates.design.history import read_history
from mixsheet.templates.designing.readings import Readings
from mixsheet.templates.designing.results import ComputedCells, Design, results_of, sections
from mixsheet.templates.designing.stockpiles import read_stockpiles

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class DesignOptions:
    """The options of `mixsheet design` besides those for reading the file."""

    spec: PathLike | None = None
    rule: str = "voids"
    fit: str = "quadratic"
    gradations: PathLike | None = None
    band: str | None = None
    course: str | None = None
    models: Sequence[PathLike] = ()
    keep: Sequence[str] = ()
    force: bool = False
    history: Sequence[PathLike] = ()


def design(
    raw: PathLike | pd.DataFrame | None = None,
    output: PathLike | None = None,
    *,
    spec: PathLike | None = None,
    rule: str = "voids",
    fit: str = "quadratic",
    gradations: PathLike | None = None,
    band: str | None = None,
    course: str | None = None,
    model: PathLike | Sequence[PathLike] = (),
    keep: Sequence[str] = (),
    history: PathLike | Sequence[PathLike] = (),
    choices: Choices | None = None,
    force: bool = False,
    **reading: Unpack[Reading],
) -> Design:
    """Find the optimum binder content of a series of specimens, and the mix's properties there.

    The arguments are the options of `mixsheet design`; `constants` is `--set`. The workbook is written only
    if `output` is given. Without `raw` there is only a blend from `gradations`, or a plan from `history`.

    Raises:
        InputError: For anything that the user can put right.
    """
    models, earlier = (
        [paths] if isinstance(paths, str | os.PathLike) else paths for paths in (model, history)
    )
    options = DesignOptions(spec, rule, fit, gradations, band, course, models, keep, force, earlier)
    return run(raw, Path(output) if output else None, options, combined(choices, reading))[0]


def default_output(raw: Path) -> Path | None:
    """Return the path beside the raw file, or None if that folder is read-only."""
    return raw.with_name(f"{raw.stem}.design.xlsx") if raw.name and os.access(raw.parent, os.W_OK) else None


def run(
    raw: PathLike | pd.DataFrame | None, output: Path | None, options: DesignOptions, choices: Choices
) -> tuple[Design, Summary]:
    """Return the design, and its account for the terminal."""
    rule, fit = parse_method(options.rule, options.fit)
    _check(raw, output, options, rule)
    specification = load_specification(os.fspath(options.spec), choices=choices) if options.spec else None
    predictors = load_predictors(options.models, options.keep, specification)
    values: dict[str, Any] = {"rule": rule, "fit": fit, "course": options.course}
    further = {item.name: item for model in predictors for item in model.inputs if item.quantity is None}
    log = None if raw is None else recognise(read_table(raw, choices), choices, other_keys=further)
    readings = Readings(log) if log else None
    if readings:
        values |= readings.values | readings.model_inputs(further.values())
        values["remarks"] = " ".join(readings.remarks)
    stockpiles = None
    if options.gradations:
        band = band_named(options.band) if options.band else specification.band if specification else None
        stockpiles = read_stockpiles(Path(options.gradations), band)
        values |= stockpiles.values
    history, notes = read_history(list(map(Path, options.history)), _ways_to_read_history(choices, bool(log)))

    layout = build_design(specification, predictors, values, bool(log and is_synthetic(log.table)), history)
    book = calculated(layout.book)
    cells = ComputedCells(book)
    faults = [(log.table.name, layout.specimens.fault)] if log else []
    for source, fault in (*faults, (options.gradations, layout.aggregates.fault)):
        if cells.text(fault):
            raise InputError(f"{source}: {cells.text(fault)} Correct the file, and run again.")
    result = results_of(layout, cells, values, stockpiles)
    if output:
        write_book(book, output)
    parts = sections(result, has_history=bool(options.history))
    if log and readings:
        parts.append(reading_section(log, [*readings.notes, *notes]))
        notes += readings.notes
        notes += [f"{key}: assumed: {item.assumed}." for key, item in log.fields.items() if item.assumed]
    elif notes:
        parts.append(Section("How the history was read", notes))
    summary = Summary(log.table.name if log else str(options.gradations or options.history[0]), parts)
    return replace(result, workbook=output, notes=[*result.notes, *notes]), summary


def _check(
    raw: PathLike | pd.DataFrame | None, output: Path | None, options: DesignOptions, rule: str
) -> None:
    if raw is None and not options.gradations and not options.history:
        raise InputError(
            "Give a file of specimens, stockpiles with --gradations FILE, or earlier designs with --history "
            "FILE. For a blank workbook, use `mixsheet template design`."
        )
    if output:
        check_workbook_name(output)
        given = (raw, options.spec, options.gradations, *options.models, *options.history)
        check_output(
            output, inputs=[Path(p) for p in given if isinstance(p, str | os.PathLike)], force=options.force
        )
    if rule == "passing-range" and not options.spec:
        raise InputError("The passing-range rule needs limits. Add --spec; `mixsheet specs` lists them.")
    if options.band and not options.gradations:
        raise InputError("--band needs the stockpiles. Add --gradations FILE.")
    if options.course not in (None, *COURSES):
        raise InputError(f"--course {options.course}: use one of {', '.join(COURSES)}.")


def _ways_to_read_history(choices: Choices, has_raw: bool) -> list[Choices]:
    """Return the reading options to try. Those given for the raw file may or may not suit the history."""
    if not has_raw:
        return [choices]
    of_the_form = Choices(columns=choices.columns, units=choices.units, stability=choices.stability)
    return [of_the_form, Choices(stability=choices.stability), Choices(), choices]
