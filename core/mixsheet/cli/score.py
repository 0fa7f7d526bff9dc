"""The `score` and `specs` commands."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mixsheet.cli import options
from mixsheet.cli.reading import reads_tables
from mixsheet.errors import InputError, LeftOpenError
from mixsheet.wording import listed

if TYPE_CHECKING:
    from mixsheet.scoring.run import ScoreRun
    from mixsheet.tables.choices import Choices

_MOST_PRINTED = 4


@reads_tables
def score(
    logs: Annotated[
        list[Path], typer.Argument(metavar="LOG", help="Spreadsheets, CSV files or folders of them.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT.xlsx|OUT.csv",
            help="By default LOG.scored.xlsx. For several logs, their combined summary.",
        ),
    ] = None,
    course: Annotated[
        Literal["wearing", "base"] | None,
        typer.Option(case_sensitive=False, help="For the published equations, where the log does not say."),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|MODEL.json",
            help="auto (the default), published, published-verbatim, none, or a model file. Repeatable.",
        ),
    ] = None,
    spec: options.Spec = None,
    mixes: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Job mixes: Gsb, Gmm, course and limits by mix and date."),
    ] = None,
    extrapolate: Annotated[
        bool, typer.Option("--extrapolate", help="Predict outside a model's range too.")
    ] = False,
    formulas: Annotated[
        bool | None,
        typer.Option(
            "--formulas/--values",
            help="Live formulas or plain values. By default formulas up to 5,000 rows.",
            show_default=False,
        ),
    ] = None,
    save_model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the models fitted to this log.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print counts, questions and trends as JSON.")
    ] = False,
    force: options.Force = False,
    *,
    choices: "Choices",
) -> None:
    """Add volumetrics, specification checks and predictions to Marshall logs."""
    from mixsheet.jobs.score import Writing, prepare, score_files

    try:
        settings, read = prepare(model or [], choices, course, spec, mixes, extrapolate)
        *files, run = score_files(logs, output, settings, Writing(formulas, save_model, force, read))
    except InputError as error:
        if not as_json:
            raise
        questions = [question.as_dict() for question in error.questions]
        print(
            json.dumps(
                {"rows": 0, "questions": questions, "trends": [], "not_scored": [str(error)]}, indent=2
            )
        )
        raise InputError(str(error)) from error
    print(json.dumps(run.as_dict(), indent=2) if as_json else _report(run, files))
    if run.refused or run.questions:
        raise LeftOpenError(_left_open(run), () if as_json else run.questions)


def _report(run: "ScoreRun", files: "list[ScoreRun]") -> str:
    from mixsheet.sheets.summary_text import summary_text

    written = [message for file in files for message in file.messages]
    if len(written) > _MOST_PRINTED:
        written[_MOST_PRINTED - 1 :] = [
            f"... and the scored copies of {len(files) - _MOST_PRINTED + 1:,} more files"
        ]
    return "\n".join(
        [summary_text(run.summary, options.terminal_width(), short=True), "", *written, *run.messages]
    )


def _left_open(run: "ScoreRun") -> str:
    lines = ["Some logs were not scored.", *map(str, run.refused)] if run.refused else []
    if asked := list(dict.fromkeys(str(question) for scored in run.logs for question in scored.questions)):
        lines += [
            "Some sets were not checked. Answer these questions to judge them.",
            listed(asked, "\n", 2 * _MOST_PRINTED),
        ]
    return "\n".join(lines)


def specs(
    name: Annotated[str | None, typer.Argument(metavar="NAME|FILE", help="Show this one's limits.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.xlsx", help="Write its limits to a workbook to edit."),
    ] = None,
    force: options.Force = False,
) -> None:
    """List the built-in specifications, or show or copy one."""
    from mixsheet.jobs.specs import describe_specification, list_specifications, write_specification

    if name is None:
        if output:
            raise InputError("Name the specification to copy, as in: mixsheet specs ms2-heavy -o limits.xlsx")
        print(list_specifications())
        return
    print(describe_specification(name))
    if output:
        write_specification(name, output, force)
        print(f"\nWrote {output}")
