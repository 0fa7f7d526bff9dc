"""The ribbon's forms: the window's own, with the open workbook in the place of a file."""

from dataclasses import replace

from mixsheet.app import forms
from mixsheet.app.forms import MODELS, Field, Task

_ACTIONS = "mixsheet_addin.actions"
NAME = Field("name", "The model's name", "text", hint='For =MIX_PREDICT("name", ...). It may be left empty.')


def _on_workbook(task: Task, *left_out: str, purpose: str = "", preview: str = "") -> Task:
    return replace(
        task.without("files", *left_out),
        purpose=purpose or task.purpose,
        action=f"{_ACTIONS}:{task.action.partition(':')[2]}",
        preview=preview and f"{_ACTIONS}:{preview}",
        catalogue=f"{_ACTIONS}:catalogue",
    )


# One target, since a table has room for one report.
_TARGET = Field("target", "Predict", "column", "--target", required=True, numbers_only=True)
_TRAIN = _on_workbook(
    forms.TRAIN,
    "output",
    "adapt",
    "target",
    purpose="Fit a model to the selected table. It goes into this workbook, with predictions and a report.",
    preview="preview_selection",
)
TASKS = {
    "score": _on_workbook(
        forms.SCORE,
        "output",
        "values",
        purpose="Add voids, verdicts and predictions beside this log, and a Summary sheet.",
        preview="preview_sheet",
    ),
    "design": _on_workbook(forms.DESIGN, preview="preview_sheet"),
    "train": replace(_TRAIN, later=(_TARGET, *_TRAIN.later, NAME)),
    "store": Task(
        "store",
        "Store model",
        "Put a model file inside this workbook, so that its cell functions need no file.",
        "Store",
        f"{_ACTIONS}:store_model",
        (Field("files", "Model", "file", types=MODELS, required=True), NAME),
    ),
    "functions": Task(
        "functions",
        "Add named functions",
        "Put the cell functions into this workbook. They then work in Excel 365 or 2024 with no add-in.",
        "Add",
        f"{_ACTIONS}:add_functions",
        (Field("model", "Your model", "choice", choices={"": "No model"}, listed="models", types=MODELS),),
        catalogue=f"{_ACTIONS}:catalogue",
    ),
    "new": _on_workbook(forms.NEW, "output"),
    "share": _on_workbook(forms.SHARE),
    "check": _on_workbook(forms.CHECK),
}
