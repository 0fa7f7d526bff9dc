"""The command line. It holds no logic, and imports nothing heavy until a command runs."""

import codecs
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from mixsheet import __version__
from mixsheet.cli import addin, check, demo, design, formula, score, share, template, train
from mixsheet.cli.window import compile_searches, open_app
from mixsheet.errors import InputError

BAD_INPUT = 2
_PLAIN_SIGNS = {
    "×": "*",
    "−": "-",
    "–": "-",
    "³": "3",
    "≤": "<=",
    "≥": ">=",
    "…": "...",
    "√": "sqrt",
    "Σ": "sum",
}

app = typer.Typer(
    help="Marshall test results, mix design and fitted formulas in native spreadsheet cells.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "app": open_app,
    "demo": demo.demo,
    "score": score.score,
    "train": train.train,
    "formula": formula.formula,
    "design": design.design,
    "template": template.template,
    "share": share.share,
    "check": check.check,
    "specs": score.specs,
    "compile": compile_searches,
}
for name, command in _COMMANDS.items():
    # Left to itself, the list of commands would cut each sentence short.
    app.command(name, short_help=(command.__doc__ or "").partition("\n")[0])(command)
app.add_typer(addin.addin, name="addin")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"mixsheet {__version__}")
        raise typer.Exit


@app.callback()
def _own_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Take the options that come before a command."""


def _in_plain_signs(error: UnicodeError) -> tuple[str, int]:
    """Replace signs that the console lacks, so that no formula reads "2 ? Pb"."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_PLAIN_SIGNS.get(sign, "?") for sign in lacking), error.end


def main() -> None:
    # Our matrices are small: BLAS threads cost more to start and to wake than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pydantic would search every installed package for plugins, and show them what it validates.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Reading a long log makes millions of objects and no cycles, so frequent collections only cost time.
    gc.set_threshold(200_000)
    # A thread that has packed or unpacked a block should not wait long for its next.
    sys.setswitchinterval(0.001)
    # A Windows console may lack a heading's letters; that must not stop the job.
    codecs.register_error("plain", _in_plain_signs)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="plain")
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except OSError as error:
        print(f"Error: {error}. Check that the disk has room, and that you may write there.", file=sys.stderr)
        sys.exit(BAD_INPUT)
    finally:
        gc.freeze()  # The last collections, as Python ends, would only cost time.
