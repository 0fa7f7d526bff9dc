"""The reference in docs/functions.md. Write it again with `python -m mixsheet.functions.reference`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from mixsheet.functions.asphalt import CAUTION
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.learning.metrics import STATISTICS

_HEADING = "### Functions\n"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (headings, ["---"] * len(headings), *rows)
    return "".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |\n" for line in lines)


def _arguments() -> list[tuple[str, str]]:
    """Return each argument once. Where a name has several meanings, each says whose it is."""
    users: dict[tuple[str, str], list[str]] = {}
    for function in FUNCTIONS.values():
        for argument in function.arguments:
            users.setdefault((argument.name, argument.help), []).append(function.name)
    meanings = Counter(name for name, _ in users)
    return [
        (f"`{name}` of `{names[0]}`" if meanings[name] > 1 and len(names) == 1 else f"`{name}`", text)
        for (name, text), names in sorted(users.items(), key=lambda item: item[0][0].lower())
    ]


def reference_page(page: str) -> str:
    """Return the page with its tables written afresh, and the guide before them as it is."""
    functions = (
        (f"`{item.signature}`", f"{item.help.removesuffix(CAUTION)} {item.notes}".strip())
        for item in FUNCTIONS.values()
    )
    statistics = ((f"`{key}`", item.label, item.definition) for key, item in STATISTICS.items())
    return "\n".join(
        (
            page.partition(_HEADING)[0] + _HEADING,
            _table(("Function", "Gives"), functions),
            "### Arguments\n",
            _table(("Argument", "Meaning"), _arguments()),
            "### Statistics\n",
            _table(("`statistic`", "Shown as", "Definition"), statistics),
        )
    )


if __name__ == "__main__":
    path = Path("docs", "functions.md")
    path.write_text(reference_page(path.read_text("utf-8")), encoding="utf-8", newline="\n")
