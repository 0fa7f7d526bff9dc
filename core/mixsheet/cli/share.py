"""The `share` command."""

from pathlib import Path
from typing import Annotated

import typer

from mixsheet.cli import options
from mixsheet.cli.reading import ask, in_a_terminal
from mixsheet.errors import InputError
from mixsheet.sharing.kinds import KINDS


def share(
    book: Annotated[
        Path, typer.Argument(metavar="BOOK.xlsx", help="The workbook to send. It is not changed.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT.xlsx", help="By default BOOK.shared.xlsx.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help=f"Keep it in the copy. Repeatable. Kinds: {', '.join(KINDS)}."),
    ] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="KIND", help="Remove it. Repeatable.")] = None,
    force: options.Force = False,
) -> None:
    """Make a copy to send. It works without the add-in, and you choose what happens to hidden content."""
    from mixsheet.jobs.share import share as run

    chosen = {"--keep": keep or [], "--remove": remove or []}
    while True:
        try:
            return print(run(book, output, chosen["--keep"], chosen["--remove"], force=force))
        except InputError as error:
            if not (error.questions and in_a_terminal()):
                raise
            for answer in ask(error.questions):
                chosen[answer.option].append(answer.value)
