"""The jobs' results as the parts that the window shows."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mixsheet.app.messages import Outcome, Part
from mixsheet.checking.findings import OF_VERDICTS, CheckReport
from mixsheet.checking.wording import excerpts, tally, where
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED, PASS
from mixsheet.models.model import Model
from mixsheet.models.training import Training, by_reason
from mixsheet.scoring import conformity
from mixsheet.scoring.by_set import OUTCOMES
from mixsheet.scoring.describe_sets import verdicts_section
from mixsheet.scoring.run import ScoreRun
from mixsheet.sheets.summary import Section, Summary, TimeChart
from mixsheet.training.findings import formula_line
from mixsheet.wording import figure, listed

if TYPE_CHECKING:
    from mixsheet.templates.designing.results import Design

_ONLY_CHANGES = "Check lists only what was changed. To see what passes or fails, open the returned workbook."


def _summary_parts(summary: Summary) -> list[Part]:
    """Return the sections. A drifting mix is moved to the top, or a long table would hide it."""
    sections = [section for section in summary.sections if section.lines or section.rows or section.notes]
    sections.sort(key=lambda section: not any(isinstance(chart, TimeChart) for chart in section.charts))
    return list(map(_section_part, sections))


def design_outcome(design: Design, summary: Summary, output: Path) -> Outcome:
    """Return a design's result. Its headline is the optimum, and the verdict if there is one."""
    first, *others = map(_section_part, summary.sections)
    is_judged = design.specification and design.optimum_binder is not None
    verdict = f"\n{design.specification}: {design.verdict}" if is_judged else ""
    parts = [first._replace(title=""), *others]
    return _judged(Outcome(first.title + verdict, parts, [output]), [design.verdict] if is_judged else [])


def _judged(outcome: Outcome, verdicts: Collection[str]) -> Outcome:
    """Return the outcome with the colour of its worst verdict."""
    has_failed = outcome.alarming or any(text.startswith(FAIL) for text in verdicts)
    return replace(outcome, alarming=has_failed, doubtful=not all(text.startswith(PASS) for text in verdicts))


def score_outcome(run: ScoreRun) -> Outcome:
    """Return a run's result. Its headline counts any lots and the sets by verdict, or else the rows."""
    counts = [_tally(section) + "." for section in run.summary.sections if section.counts]
    # A lot can fail on its cores while all its sets pass.
    lots = [scored.returned.lots for scored in run.logs if scored.returned]
    lines = [f"{section.title}: {section.lines[0]}" for section in lots]
    lines += [section.lines[0] for section in verdicts_section(run.sets)] or counts[:2]
    if unchecked := _unchecked_in_passes(run):
        lines.append(f"Limits that were not checked: {', '.join(unchecked)}.")
    mixes = (", ".join(filter(None, trend.series.who.values())) or "all sets" for trend in run.trends.found)
    lines += [f"Drifting: {listed(list(dict.fromkeys(mixes)), '; ', 4)}."] if run.trends.found else []
    lines += [f"Logs that could not be scored: {len(run.refused):,}."] if run.refused else []
    lines += [f"Open questions: {len(run.questions):,}."] if run.questions else []
    verdicts = [OUTCOMES[at] for at in set(run.sets.outcomes.tolist()) if at >= 0]
    verdicts += [str(row[-1]) for section in lots for row in section.rows]
    # In a summary a question lists the options that answer it. Here its own screen has the answers.
    plain = {str(question): f"{question.where}: {question.text}" for question in run.questions}
    parts = [
        part._replace(notes=[plain.get(note, note) for note in part.notes])
        for part in _summary_parts(run.summary)
    ]
    return _judged(Outcome(" ".join(lines), parts, (), run.questions, bool(run.refused)), verdicts)


def _unchecked_in_passes(run: ScoreRun) -> list[str]:
    """Return the limits, such as VMA, that any pass says were not checked."""
    verdicts = set(run.sets.rows.columns.get(conformity.HEADING, ()))
    remarks = (part for text in sorted(verdicts) if text.startswith(PASS) for part in text.split("; "))
    lists = (part.removeprefix(f"{NOT_CHECKED}: ") for part in remarks if part.startswith(NOT_CHECKED))
    return list(dict.fromkeys(name for names in lists for name in names.split(", ")))


def _tally(section: Section) -> str:
    """Return a section of counts on one line: "Spec result: 140 pass, 8 fail"."""
    counts = ", ".join(f"{count:,} {start}" for start, count in section.rows if count)
    return f"{section.title}: {counts or 'no findings'}"


def _shown(value: object, decimals: int | None) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return "" if math.isnan(value) else format(value, "g" if decimals is None else f"z.{decimals}f")


def _section_part(section: Section) -> Part:
    if section.counts:
        return Part(_tally(section), list(section.lines), notes=list(section.notes))
    table = (
        [[_shown(value, section.decimals) for value in row] for row in (section.headings, *section.rows)]
        if section.rows
        else []
    )
    return Part(section.title, list(section.lines), table, list(section.notes))


def models_outcome(models: Sequence[Model]) -> Outcome:
    trained = [(model, model.training) for model in models if model.training]
    verdicts = [f"{model.target}: {training.verdict}" for model, training in trained]
    parts = [part for model, training in trained for part in _model_parts(model, training)]
    return Outcome("\n".join(verdicts), parts, alarming=not all(model.beats_mean for model in models))


def _model_parts(model: Model, training: Training) -> Iterator[Part]:
    inputs = f"Inputs: {'; '.join(item.name for item in model.inputs)}."
    left_out = [f"Left out ({why}): {names}." for why, names in by_reason(training.left_out).items()]
    lines = [*formula_line(model), inputs, training.grouping]
    yield Part(f"{model.target}, from {len(training.samples):,} rows", lines, notes=left_out)
    rows = [
        [
            item.label,
            figure(item.rmse),
            figure(item.mae),
            f"{item.r_squared:z.3f}",
            _standing(item.chosen, item.size),
        ]
        for item in training.comparison
    ]
    yield Part(f"Accuracy, by {model.validation.scheme}", table=[["Method", "RMSE", "MAE", "R²", ""], *rows])
    rises = [
        [listed(item.inputs, ", ", 3), figure(item.rise)] for item in training.importance if item.rise > 0
    ]
    if rises and len(training.importance) > 1:
        yield Part("Inputs that matter most", table=[["Inputs", "Extra error (RMSE) without them"], *rises])
    yield Part("Notes", training.notes)
    if sizes := [
        [str(item.size), figure(item.held_out_rmse)] for item in training.front if item.held_out_rmse
    ]:
        yield Part("Formulas of other lengths", table=[["Length", "Error (RMSE)"], *sizes])


def _standing(is_chosen: bool, size: int | None) -> str:
    return "chosen" if is_chosen else "for reference" if size is None else ""


def check_outcome(report: CheckReport, name: str, files: Sequence[Path]) -> Outcome:
    headline = f"{name}: {tally(report)}."
    if report.changes:
        headline += f" Verdicts that changed: {len(report.changes):,}."
    if not report.is_compared:
        headline += " Test results were NOT compared: for that, go back and choose “Earlier copy”."
    parts = [*_check_parts(report), Part("", notes=[_ONLY_CHANGES])]
    return Outcome(headline, parts, files, alarming=bool(report.findings), doubtful=not report.is_compared)


def _check_parts(report: CheckReport) -> Iterator[Part]:
    if report.changes:
        yield Part("Verdicts that changed", table=[["Lot", "Before", "Now"], *report.changes], verbatim=True)
    rows = [
        # Both verdicts stand above.
        [where(item), item.kind, item.about, *(("", "") if item.kind in OF_VERDICTS else excerpts(item))]
        for item in report.findings
    ]
    if rows:
        yield Part("Findings", table=[["Where", "What", "About", "Before", "Now"], *rows], verbatim=True)
    if report.notes:
        yield Part("Notes", report.notes)
