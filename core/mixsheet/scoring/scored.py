"""Scoring one table, from its recognised columns to the finished workings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mixsheet.errors import InputError, Question
from mixsheet.expressions.tree import Expr
from mixsheet.logs.audit import DOUBTFUL, INVALID, Audit, audit
from mixsheet.logs.job_mixes import JobMixes
from mixsheet.logs.log import Log, recognise
from mixsheet.logs.measurements import Measurements, measure
from mixsheet.logs.retained import add_soaking
from mixsheet.logs.row_doubts import lost_in_copy, withdrawn_rows
from mixsheet.logs.segments import Courses, find_courses
from mixsheet.logs.sets import RECIPE, Sets, column_of, find_sets
from mixsheet.logs.watching import labels_changed
from mixsheet.logs.workings import Workings
from mixsheet.marshall.specifications import Specification
from mixsheet.models.predictor import Reason
from mixsheet.scoring.choice import NONE, Models, plan_forecasts
from mixsheet.scoring.conformity import Judgement, judge
from mixsheet.scoring.forecasts import Forecast, add_forecasts
from mixsheet.scoring.requirements import Requirements, requirements_of
from mixsheet.scoring.returned import Returned
from mixsheet.tables.choices import Choices
from mixsheet.tables.chosen_rows import USE, row_answer
from mixsheet.tables.table import Table, build_table
from mixsheet.wording import rows_named


@dataclass(frozen=True)
class Settings:
    """What the user asked for, with its files already read."""

    models: Models
    choices: Choices
    course: str | None = None
    specification: Specification | None = None
    job_mixes: JobMixes | None = None
    extrapolate: bool = False


@dataclass(frozen=True)
class Scored:
    log: Log
    settings: Settings
    found: Measurements
    requirements: Requirements | None
    sets: Sets
    findings: Audit | None
    judgement: Judgement | None
    courses: Courses
    withdrawn: np.ndarray
    returned: Returned | None = None
    forecasts: Sequence[Forecast] = ()

    @property
    def workings(self) -> Workings:
        return self.found.workings

    @property
    def questions(self) -> list[Question]:
        return self.judgement.doubts.questions if self.judgement else []

    @property
    def lost_in_copy(self) -> dict[int, str]:
        return lost_in_copy(self.log, self.sets)

    @property
    def to_learn_from(self) -> np.ndarray:
        """The rows whose results a model may use."""
        unsound = self.workings.compute(self.findings.unsound) != 0 if self.findings else self.sets.soaked
        return ~(unsound | self.withdrawn)

    @property
    def learnable(self) -> np.ndarray:
        """Each row's set, or -1 where no model may use its results."""
        return np.where(self.to_learn_from, self.sets.codes, -1)

    def column(self, heading: str) -> np.ndarray | None:
        return next((output.values for output in self.workings.outputs if output.heading == heading), None)

    def planned(self, models: Models) -> list[Forecast]:
        """Return the forecasts that these models and this log alone give."""
        has_limits = self.requirements is not None
        return plan_forecasts(models, self.log, self.found, self.courses, self.learnable, has_limits)

    def with_forecasts(self, forecasts: Sequence[Forecast] | None = None) -> "Scored":
        """Add the prediction columns, which come last."""
        forecasts = self.planned(self.settings.models) if forecasts is None else forecasts
        add_forecasts(forecasts, self.found, self.findings, self.settings.extrapolate)
        return replace(self, forecasts=forecasts)


def score_table(table: Table, settings: Settings, in_place: bool) -> Scored:
    """Score a table on its own. `in_place` says that live formulas will read the user's own cells."""
    return assess(table, settings, in_place).with_forecasts()


def assess(
    table: Table,
    settings: Settings,
    in_place: bool = False,
    live: bool = False,
    returned: Returned | None = None,
) -> Scored:
    """Work out a table's volumetrics and verdicts: all but the predictions.

    The table of a `returned` QC workbook is held to that workbook's limits, unless the user gives others.
    """
    models, mixes = settings.models, settings.job_mixes
    only_trained = models.rest == NONE and models.trained and not (settings.specification or mixes)
    needed = models.quantities if only_trained else None
    log = recognise(
        table, settings.choices, needed, models.input_names, dated=bool(mixes and mixes.are_dated)
    )
    workings = Workings(table, in_place, live)
    matches = mixes.match(log) if mixes else np.zeros(len(table), np.intp)
    supplied, supplied_course = _from_job_mixes(mixes, matches, workings) if mixes else ({}, None)
    # A mix that the table does not know may have limits of its own, so the default is not put on it.
    requirements = requirements_of(log, mixes.specifications if mixes else [settings.specification], matches)
    if returned and not requirements:
        own = list(dict.fromkeys(filter(None, returned.specifications)))
        places = np.array([own.index(item) if item else -1 for item in returned.specifications])
        requirements = Requirements(own, places, objections=returned.objections) if own else None
    found = measure(
        log, workings, models.quantities | (requirements.quantities if requirements else set()), supplied
    )
    if unmatched := int((matches < 0).sum()):
        found.notes.append(
            f"{unmatched:,} of {len(table):,} rows have no job mix: "
            "the table does not have their mix for their date, contractor and plant."
        )
    sets = find_sets(log)
    if (withdrawn := withdrawn_rows(log, sets)).any():
        found.notes.append(
            "Struck through or marked void, so left out of the models, the trends and the Summary's means: "
            f"{rows_named((table.rows[withdrawn] + 1).tolist())}."
        )
    is_soaked = add_soaking(log, found, sets)
    findings = audit(found, _other_labels(log, workings, sets, bool(mixes)) if requirements or mixes else [])
    findings = findings and replace(findings, apart=is_soaked)
    judgement = None
    if requirements:
        judgement = judge(log, requirements, found, findings, sets, _with_suspects(table, settings))
    needs_courses = models.rest != NONE or models.are_scoped
    courses = find_courses(log, found, settings.course, supplied_course) if needs_courses else Courses([], "")
    return Scored(log, settings, found, requirements, sets, findings, judgement, courses, withdrawn, returned)


def _with_suspects(table: Table, settings: Settings) -> np.ndarray | None:
    """Return which rows would fail if those that look both like labels and like specimens were specimens."""
    if not table.suspects or table.header is None:
        return None
    choices = settings.choices.answered(row_answer(table.grid, table.suspects, USE, ""))
    whole = replace(build_table(table.grid, table.header, choices, summaries=True), suspects=[])
    try:
        judgement = assess(whole, replace(settings, choices=choices)).judgement
    except InputError:
        return None  # Their values do not suit the columns, so they are no specimens.
    return np.isin(table.rows, whole.rows[judgement.failing]) if judgement else None


def _from_job_mixes(
    mixes: JobMixes, matches: np.ndarray, workings: Workings
) -> tuple[dict[str, Expr], Expr | None]:
    """The gravities and the course. A match of -1 picks the blank at the end of each list."""
    names = [
        mix if start.astype(object).year == 1 else f"{mix} from {start}"
        for mix, start in zip(mixes.mixes, mixes.starts, strict=True)
    ]
    workings.add_values("Job mix used", np.array([*names, "none"], object)[matches])
    gravities = {
        key: workings.add_values(f"Job mix {key}", np.append(values, np.nan)[matches], decimals=3)
        for key, values in mixes.gravities.items()
    }
    if mixes.courses is None:
        return gravities, None
    return gravities, workings.add_values("Job mix course", np.array([*mixes.courses, ""], object)[matches])


def _other_labels(log: Log, workings: Workings, sets: Sets, has_job_mixes: bool) -> list[Reason]:
    """A row's set and job mix are plain values, which stay when its labels are retyped or sorted away."""
    if not workings.live:
        return []
    keys = ["mix", "date", "contractor", "plant"] if has_job_mixes else []
    keys += ["NMAS", "design_voids"]
    if not sets.are_single or sets.soaked.any():
        keys += ["mix", "date", "lot", "set", "specimen_id"]
        keys += [] if column_of(log, "set") or column_of(log, "specimen_id") else RECIPE
    columns = filter(None, (column_of(log, key) for key in dict.fromkeys(keys)))
    changed = labels_changed(workings, list(columns))
    gravity = INVALID if has_job_mixes else DOUBTFUL
    return [(changed, f"{gravity}: this row's labels have changed; score the log again")] if changed else []
