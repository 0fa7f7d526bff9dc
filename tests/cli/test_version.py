"""`mixsheet --version`."""

from typer.testing import CliRunner

from mixsheet import __version__
from mixsheet.cli import app


def test_the_version_needs_no_command():
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.output) == (0, f"mixsheet {__version__}\n")
