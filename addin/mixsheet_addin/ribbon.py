"""The ribbon tab."""

from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from mixsheet.app.forms import TEMPLATES

CALLBACK = "MixsheetPressed"
_NAMESPACE = "http://schemas.microsoft.com/office/2006/01/customui"


class Button(NamedTuple):
    """`command` is what `commands.main` takes, and `image` one of Office's own."""

    command: str
    label: str
    image: str
    tip: str


GROUPS = {
    "Results": [
        Button(
            "score",
            "Score this sheet",
            "CalculateSheet",
            "Add voids, verdicts and predictions beside this log.",
        ),
        Button("design", "Design from this sheet", "ChartInsert", "Find the optimum binder content."),
    ],
    "Models": [
        Button(
            "train",
            "Train on selection",
            "ChartTrendline",
            "Fit a model to the selected table, and add its report.",
        ),
        Button("store", "Store model", "FileOpen", "Put a model file inside this workbook."),
        Button("functions", "Add named functions", "NameManager", "Add functions that need no add-in."),
        Button(
            "insert",
            "Insert native formula",
            "FunctionWizard",
            "Turn the selected mixsheet functions into formulas that need no add-in.",
        ),
    ],
    "Workbooks": [
        Button("template", "New from template", "FileNew", "Start a new workbook, with no macros."),
        Button("share", "Share", "FileSendAsAttachment", "Save a copy to send, with nothing hidden in it."),
        Button("check", "Check", "ReviewAcceptChange", "List what was changed in a returned workbook."),
    ],
    "About": [Button("help", "Help", "Help", "Show every function and its arguments.")],
}


def ribbon_xml() -> bytes:
    root = Element("customUI", xmlns=_NAMESPACE)
    tab = SubElement(SubElement(SubElement(root, "ribbon"), "tabs"), "tab", id="mixsheet", label="mixsheet")
    for label, buttons in GROUPS.items():
        group = SubElement(tab, "group", id=f"mixsheet{label}", label=label)
        for button in buttons:
            _add_button(group, button)
    return tostring(root, encoding="utf-8")


def _add_button(group: Element, button: Button) -> None:
    looks = {"label": button.label, "imageMso": button.image, "supertip": button.tip, "size": "large"}
    if button.command != "template":
        SubElement(group, "button", looks | _action(button.command))
        return
    menu = SubElement(group, "menu", looks, id="mixsheet_templates")
    for kind, label in TEMPLATES.items():
        SubElement(menu, "button", _action(f"template_{kind}"), label=label)


def _action(command: str) -> dict[str, str]:
    return {"id": f"mixsheet_{command}", "tag": command, "onAction": CALLBACK}
