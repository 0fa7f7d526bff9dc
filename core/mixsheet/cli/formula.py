"""The `formula` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mixsheet.cli import options
from mixsheet.errors import InputError


def formula(
    model: Annotated[Path, typer.Argument(metavar="MODEL.json", help="A file from `mixsheet train`.")],
    form: Annotated[
        Literal["text", "excel", "lambda", "latex", "python"] | None,
        typer.Option("--as", help="The notation. By default text, or excel with --cell."),
    ] = None,
    cell: Annotated[
        list[str] | None,
        typer.Option(
            metavar="Pb=C14", help="Your own cell for an input. Repeatable. The rest is worked out."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="OUT.xlsx", help="Write the formulas into cells, to copy from."
        ),
    ] = None,
    force: options.Force = False,
) -> None:
    """Print a model's formula, with the ranges in which it holds."""
    from mixsheet.jobs.formula import cells_named, write_formulas
    from mixsheet.jobs.formula import formula as job
    from mixsheet.models.model import load_model

    if output and form not in (None, "excel"):
        raise InputError(f"-o writes Excel formulas, so it cannot be used with --as {form}.")
    fitted, cells = load_model(model), cells_named(cell or ())
    written = write_formulas(fitted, cells, output, force) if output else job(fitted, form, cells)
    # As UTF-8 whatever the locale: with "?" in place of a letter, a level would silently never match.
    typer.echo(written.text.encode())
    # The notes go to the error stream, so that `> file` keeps the formula alone.
    typer.echo("\n".join(("", *written.notes)), err=True)
