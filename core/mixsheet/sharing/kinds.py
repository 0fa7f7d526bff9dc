"""The kinds of thing that a sender may not know are in a workbook, and the user's choice for each."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from mixsheet.errors import Answer, InputError, Question
from mixsheet.wording import listed, name_key

KINDS = {
    "models": "Trained models stored in the workbook. The converted formulas do not need them.",
    "training-data": "Test results that a model was trained on. An SVR model holds some of them.",
    "hidden-sheets": "Hidden sheets, also those that Excel's Unhide list does not show.",
    "hidden-rows": "Rows with content that are hidden, filtered out, collapsed or too low to read.",
    "hidden-columns": "Columns with content that are hidden, collapsed or too narrow to read.",
    "hidden-cells": "Cells that are hard to see: white or very small text, covered cells, cells far away.",
    "hidden-formulas": "Hidden formulas. If you remove them, their values stay.",
    "hidden-names": "Defined names that hold a number or a text.",
    "rules": "Drop-down lists, validations and conditional formats with words or numbers that no cell shows.",
    "headers": "Page headers and footers with words that no cell shows.",
    "comments": "Notes and comment threads.",
    "external-links": "Links to other files, cloud folders or databases. They may hold data or a login.",
    "pivot-caches": "Pivot tables. Each holds a full copy of its source rows.",
    "chart-data": "Numbers that a chart still holds of cells that were deleted.",
    "scenarios": "What-if scenarios, which hold other values for some cells.",
    "macros": "Macros.",
    "embedded-objects": "Embedded files, ActiveX controls, and hidden or cropped pictures and shapes.",
    "custom-xml": "Data that other programs keep in the file, such as Power Query.",
    "other-text": "Any other text in the file that no sheet shows.",
}
_OTHER_WORDS = {
    "models": "stored-models",
    "training-data": "support-vectors",
    "hidden-sheets": "very-hidden-sheets hidden-worksheets",
    "hidden-rows": "filtered-rows",
    "hidden-columns": "hidden-cols",
    "hidden-names": "names defined-names",
    "rules": "validations conditional-formats",
    "headers": "footers",
    "comments": "notes threaded-comments",
    "external-links": "links connections",
    "pivot-caches": "pivots pivot-tables",
    "chart-data": "chart-caches",
    "macros": "vba",
    "embedded-objects": "objects embeddings",
}
_MOST_PLACES = 200


def _key(word: str) -> str:
    return name_key(word).replace("-", "").removesuffix("s")


_SPELLINGS = {_key(word): kind for kind in KINDS for word in (kind, *_OTHER_WORDS.get(kind, "").split())}


def kinds_named(option: str, given: Iterable[str]) -> set[str]:
    """Return the kinds that an option's words name.

    >>> sorted(kinds_named("--keep", ["Hidden_Sheet", "stored models,notes"]))
    ['comments', 'hidden-sheets', 'models']
    """
    words = [
        word.strip() for item in ([given] if isinstance(given, str) else given) for word in item.split(",")
    ]
    if unknown := [word for word in words if _key(word) not in _SPELLINGS]:
        raise InputError(f"{option} {unknown[0]}: there is no such kind. The kinds are {', '.join(KINDS)}.")
    return {_SPELLINGS[_key(word)] for word in words}


class Undecided(InputError):
    """`leaks` says, for each kind that needs a choice, where it is."""

    def __init__(self, source: str, leaks: Mapping[str, Sequence[str]], problem: str = "") -> None:
        self.leaks = {kind: leaks[kind] for kind in KINDS if kind in leaks}
        questions = [
            Question(
                listed(places, most=_MOST_PLACES),
                KINDS[kind],
                (
                    Answer("--keep", kind, "send it"),
                    Answer("--remove", kind, "take it out of the copy"),
                ),
            )
            for kind, places in self.leaks.items()
        ]
        lines = [f"{source} has hidden content. Choose what to do with it. Nothing was written."]
        for kind, question in zip(self.leaks, questions, strict=True):
            options = "  or  ".join(map(str, question.answers))
            lines += ["", f"{kind}: {question.text}", f"  Where: {question.where}", f"  Choose: {options}"]
        if problem:
            lines += ["", f"Another problem: {problem}"]
        super().__init__("\n".join(lines), questions)


class Decisions:
    """What was chosen for each kind, and where each kind was found."""

    def __init__(self, keep: Iterable[str], remove: Iterable[str]) -> None:
        self.keep, self.remove = kinds_named("--keep", keep), kinds_named("--remove", remove)
        if both := sorted(self.keep & self.remove):
            raise InputError(f"{both[0]} is given to both --keep and --remove. Choose one.")
        self.found: dict[str, list[str]] = defaultdict(list)

    def removes(self, kind: str, where: str) -> bool:
        """Record a find, and say whether it is to go."""
        if where not in self.found[kind]:
            self.found[kind].append(where)
        return kind in self.remove

    def among(self, kinds: Iterable[str]) -> dict[str, list[str]]:
        return {kind: places for kind, places in self.found.items() if kind in kinds}

    @property
    def open(self) -> dict[str, list[str]]:
        return self.among(KINDS.keys() - self.keep - self.remove)
