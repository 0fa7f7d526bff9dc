"""The window's tasks, and the fields of each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

FileTypes = tuple[tuple[str, str], ...]

TABLES: FileTypes = (("Spreadsheets", ".xlsx .xlsm .xlsb .xls .ods .csv .tsv"), ("All files", "*"))
WORKBOOKS: FileTypes = (("Workbooks", ".xlsx .xlsm"),)
MODELS: FileTypes = (("Models", ".json"),)

TEMPLATES = {
    "design": "Mix design",
    "qc": "Quality control",
    "predictor": "Predictor",
    "adhesion": "Adhesion study",
    "functions": "Named functions",
    "limits": "Table of limits",
}


@dataclass(frozen=True)
class Field:
    """One entry of a form.

    Attributes:
        name: Its key in `Request.values`.
        flag: The option that messages and questions know it by.
        choices: A drop-down's labels by their values. The first is the default.
        listed: The list of `Task.catalogue` that adds to the choices.
        types: The files that Browse offers. A drop-down that has them takes a file too.
        numbers_only: Whether it offers only the columns that hold numbers.
        templates: The kinds of new workbook that it applies to, if not all.
    """

    name: str
    label: str
    kind: Literal["file", "files", "save", "choice", "text", "switch", "column", "columns"]
    flag: str = ""
    hint: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    listed: str = ""
    types: FileTypes = ()
    required: bool = False
    numbers_only: bool = False
    templates: tuple[str, ...] = ()

    def applies(self, values: Mapping[str, Any]) -> bool:
        return not self.templates or values.get("kind") in self.templates


@dataclass(frozen=True)
class Task:
    """A job as the window offers it. `action`, `preview` and `catalogue` name functions, as "module:name".

    `later` are the fields that come after the columns have been seen, on the screen `later_title`. Where
    they depend on the file, the function `later_from` gives them.
    """

    name: str
    label: str
    purpose: str
    verb: str
    action: str
    fields: tuple[Field, ...]
    preview: str = ""
    later: tuple[Field, ...] = ()
    later_title: str = "what to predict"
    later_from: str = ""
    catalogue: str = "mixsheet.app.actions:catalogue"

    @property
    def all_fields(self) -> tuple[Field, ...]:
        return (*self.fields, *self.later)

    def without(self, *names: str) -> "Task":
        """Return the task with these fields left out."""
        fields, later = (tuple(f for f in own if f.name not in names) for own in (self.fields, self.later))
        return replace(self, fields=fields, later=later)


def _output(hint: str, label: str = "Save as") -> Field:
    return Field("output", label, "save", "--output", hint, types=WORKBOOKS)


_PREVIEW = "mixsheet.app.preview:preview"
_SPEC = Field(
    "spec",
    "Specification",
    "choice",
    "--spec",
    "Choose one from the list, or Browse to your own table of limits.",
    {"": "None"},
    "specifications",
    TABLES,
)
_COURSE = Field(
    "course",
    "Course",
    "choice",
    "--course",
    choices={"": "As the file says", "wearing": "Wearing course", "base": "Base course"},
)
_MODELS = Field(
    "models",
    "Your models",
    "files",
    "--model",
    "Model files from Train, if you want their predictions.",
    types=MODELS,
)
_KEEP = Field(
    "keep", "Allow an SVR model, which puts your test results into the workbook", "switch", "--keep"
)
_HISTORY = Field(
    "history",
    "Earlier designs",
    "files",
    "--history",
    "With them, one trial set gives an estimate of the optimum.",
    types=TABLES,
)

SCORE = Task(
    "score",
    "Score",
    "Calculate the voids of a Marshall log, judge each set, and find any mix that is drifting.",
    "Score",
    "mixsheet.app.actions:score",
    (
        Field(
            "files",
            "Logs",
            "files",
            hint="Your registers of test results, or a folder of them.",
            types=TABLES,
            required=True,
        ),
        _SPEC,
        _COURSE,
        Field(
            "model",
            "Predictions",
            "choice",
            "--model",
            choices={
                "auto": "Automatic: from this log, if it has enough results",
                "published": "The published equations",
                "none": "None",
            },
            listed="models",
            types=MODELS,
        ),
        Field(
            "extrapolate", "Also predict outside the tested range (less reliable)", "switch", "--extrapolate"
        ),
        Field(
            "mixes",
            "Job mixes",
            "file",
            "--mixes",
            "If the log has several mixes: a table of their Gsb, Gmm and limits.",
            types=TABLES,
        ),
        Field("values", "Write plain values, not formulas", "switch", "--values"),
        _output("If empty, the result goes into the log's folder. The log is never changed."),
    ),
    "mixsheet.app.preview:preview_logs",
)
DESIGN = Task(
    "design",
    "Design",
    "Blend stockpiles, plan or find the optimum binder content, and fill the mix-design workbook.",
    "Design",
    "mixsheet.app.actions:design",
    (
        Field(
            "files",
            "Specimens",
            "file",
            hint="Results at several binder contents, or one trial set. To blend only, leave it empty.",
            types=TABLES,
        ),
        _SPEC,
        Field(
            "rule",
            "Optimum",
            "choice",
            "--rule",
            choices={
                "voids": "At the design air voids",
                "mean-of-three": "Mean of peak stability, peak density and design air voids",
                "passing-range": "Middle of the range that meets every limit",
            },
        ),
        Field(
            "fit",
            "Curves",
            "choice",
            "--fit",
            choices={"quadratic": "Quadratic", "cubic": "Cubic", "point-to-point": "Point to point"},
        ),
        Field(
            "gradations",
            "Stockpiles",
            "file",
            "--gradations",
            "A table of the percent passing each sieve.",
            types=TABLES,
        ),
        Field("band", "Gradation band", "choice", "--band", "", {"": "As in the specification"}, "bands"),
        _HISTORY,
        replace(_COURSE, choices={**_COURSE.choices, "binder": "Binder course"}),
        _MODELS,
        _KEEP,
        _output("If empty, it goes into the specimens' folder."),
    ),
    _PREVIEW,
)
TRAIN = Task(
    "train",
    "Train",
    "Find a formula that predicts your own results, and measure how accurate it is.",
    "Train",
    "mixsheet.app.actions:train",
    (
        Field("files", "Results", "files", types=TABLES, required=True),
        Field(
            "method",
            "Method",
            "choice",
            "--method",
            choices={
                "auto": "Automatic: the simplest accurate model",
                "mep": "A formula (MEP)",
                "svr": "Support vector regression (SVR)",
            },
        ),
        Field(
            "max_length",
            "Longest formula",
            "text",
            "--max-length",
            "Count each input, number and sign: 2 × Pb + 1 has 5. If empty, there is no limit.",
        ),
        Field(
            "adapt",
            "Adapt a model",
            "file",
            "--adapt",
            "Only for a new material with few specimens: the earlier model to adjust.",
            types=MODELS,
        ),
        Field("time_limit", "Time limit", "text", "--time-limit", "In seconds. If empty, there is no limit."),
        _output(
            "If empty, the report and the model's file go into the results' folder.", "Save the report as"
        ),
    ),
    _PREVIEW,
    (
        Field(
            "target",
            "Predict",
            "columns",
            "--target",
            "Each ticked column gets a model of its own.",
            numbers_only=True,
        ),
        Field(
            "group",
            "Set column",
            "column",
            "--group",
            "The column that has the same value for all the specimens of one set.",
            choices={"": "Automatic"},
        ),
        Field(
            "inputs",
            "Inputs",
            "columns",
            "--inputs",
            "If you tick none, mixsheet uses what is known before the test.",
        ),
    ),
)
FORMULA = Task(
    "formula",
    "Formula",
    "Write a model as formulas for your own sheet. You say which cell holds each input, such as C14.",
    "Write the formulas",
    "mixsheet.app.actions:formula",
    (
        Field("files", "Model", "file", hint="A model file from Train.", types=MODELS, required=True),
        _output("If empty, a small workbook with the formulas goes into the model's folder."),
    ),
    later_title="the cells of your sheet",
    later_from="mixsheet.app.actions:formula_fields",
)
NEW = Task(
    "new",
    "New workbook",
    "Make a workbook that calculates by itself, with no macros and nothing to install.",
    "Create",
    "mixsheet.app.actions:new_workbook",
    (
        Field("kind", "Workbook", "choice", choices=TEMPLATES),
        replace(_SPEC, templates=("design", "qc", "limits")),
        replace(_HISTORY, templates=("design",)),
        Field(
            "earlier",
            "Continue from",
            "file",
            "--from",
            "An earlier quality-control or design workbook. Its entries are copied.",
            types=WORKBOOKS,
            templates=("qc",),
        ),
        Field("rows", "Rows for specimens", "text", "--rows", "If empty, 2000.", templates=("qc",)),
        replace(_MODELS, templates=("design", "qc", "predictor", "functions")),
        replace(_KEEP, templates=("design", "qc", "predictor", "functions")),
        _output("If empty, it goes into your Documents folder."),
    ),
)
SHARE = Task(
    "share",
    "Share",
    "Make a copy to send. It needs no add-in, and holds nothing hidden that you did not choose.",
    "Make the copy",
    "mixsheet.app.actions:share",
    (
        Field("files", "Workbook", "file", types=WORKBOOKS, required=True),
        _output("If empty, the copy goes into the same folder. Your workbook is never changed."),
    ),
)
CHECK = Task(
    "check",
    "Check",
    "List what was changed in a workbook that has come back: formulas, limits and old results.",
    "Check",
    "mixsheet.app.actions:check",
    (
        Field("files", "Returned workbook", "file", types=WORKBOOKS, required=True),
        Field(
            "against",
            "Earlier copy",
            "file",
            "--against",
            "The copy that you sent, or last accepted. Without it, changed results cannot be found.",
            types=WORKBOOKS,
        ),
        _output("If empty, the report is shown but not saved.", "Save the report as"),
    ),
)
TASKS = (SCORE, DESIGN, TRAIN, FORMULA, NEW, SHARE, CHECK)
