"""Listing, showing and copying specifications."""

from pathlib import Path

from mixsheet.files import check_output, check_workbook_name
from mixsheet.jobs.template import write_book
from mixsheet.logs.specifications import load_specification
from mixsheet.marshall.specifications import presets
from mixsheet.sheets.limits import limits_book, limits_section
from mixsheet.sheets.summary import Summary
from mixsheet.sheets.summary_text import summary_text


def list_specifications() -> str:
    width = max(map(len, presets()))
    lines = [f"{name:<{width}}  {item.title}" for name, item in presets().items()]
    return "\n".join(
        [
            *lines,
            "",
            "`mixsheet specs NAME` shows the limits and their source. Check them against your contract.",
        ]
    )


def describe_specification(name: str) -> str:
    specification = load_specification(name)
    return summary_text(Summary(specification.name, [limits_section(specification)]))


def write_specification(name: str, output: Path, force: bool) -> None:
    check_workbook_name(output)
    check_output(output, inputs=[Path(name)], force=force)
    write_book(limits_book(load_specification(name)), output)
