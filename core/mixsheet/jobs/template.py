"""Writing a blank template."""

import inspect
import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from mixsheet.errors import InputError
from mixsheet.expressions.tree import vectors
from mixsheet.files import PathLike, atomic_write, check_output, check_workbook_name
from mixsheet.logs.specifications import load_specification
from mixsheet.marshall.specifications import Specification
from mixsheet.models.predictor import Predictor
from mixsheet.sheets.layout import Book
from mixsheet.sheets.render import render
from mixsheet.tables.choices import Choices
from mixsheet.wording import suggestion

TRAINING_DATA = "training-data"

_FLAGS = {"rows": "--rows", "history": "--history", "earlier": "--from"}
# Each has a module with a function KIND_book. That takes a specification or None, the lab's predictors if
# any, and as keywords the options that it has.
KINDS = ("design", "qc", "predictor", "adhesion", "functions")


def template(
    kind: str,
    output: PathLike | None = None,
    *,
    spec: PathLike | None = None,
    models: Sequence[PathLike] = (),
    keep: Sequence[str] = (),
    rows: int | None = None,
    history: Sequence[PathLike] = (),
    earlier: PathLike | None = None,
    choices: Choices | None = None,
    force: bool = False,
) -> Path:
    """Write a template, by default to KIND.xlsx in the working folder, and return its path."""
    if kind not in KINDS:
        raise InputError(
            f'There is no template "{kind}".{suggestion(kind, KINDS)} Use one of: {", ".join(KINDS)}.'
        )
    given = {"rows": rows, "history": list(map(Path, history)) or None, "earlier": earlier and Path(earlier)}
    own: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    build = getattr(import_module(f"mixsheet.templates.{kind}"), f"{kind}_book")
    taken = inspect.signature(build).parameters
    if other := next((name for name in own if name not in taken), None):
        raise InputError(f"{_FLAGS[other]} is not for the {kind} template.")
    if "choices" in taken:
        own["choices"] = choices or Choices()
    path = Path(output or f"{kind}.xlsx")
    check_workbook_name(path)
    check_output(
        path, inputs=[Path(file) for file in (spec, earlier, *models, *history) if file], force=force
    )
    specification = load_specification(os.fspath(spec)) if spec else None
    write_book(build(specification, load_predictors(models, keep, specification), **own), path)
    return path


def load_predictors(
    models: Sequence[PathLike], keep: Sequence[str], specification: Specification | None
) -> list[Predictor]:
    """The models that are to go into a workbook. One that holds test rows needs the user's word."""
    if other := next((kind for kind in keep if kind != TRAINING_DATA), None):
        raise InputError(f"--keep {other}: the only thing to keep here is {TRAINING_DATA}.")
    if not models:
        return []
    from mixsheet.models.model import SUPPORT_VECTOR_WARNING, load_model

    predictors = [load_model(path).predictor for path in models]
    for path, predictor in zip(models, predictors, strict=True):
        if vectors(predictor.value) and not keep:
            raise InputError(
                f"{path} is an SVR, and nothing was written. {SUPPORT_VECTOR_WARNING} Use a MEP formula "
                f"instead (mixsheet train --method mep), or add --keep {TRAINING_DATA}."
            )
        size = predictor.scope.get("specimens")
        inches = specification.specimen_inches if specification else None
        if size and inches and size != f"{inches}-inch":
            raise InputError(
                f"{path} is for {size} specimens, and the specification for {inches}-inch ones. "
                "Use a model of that size, or leave out --model."
            )
    return predictors


def write_book(book: Book, path: Path) -> None:
    data = render(book)
    with atomic_write(path) as stream:
        stream.write(data)
