"""Messages in the window's words: an option becomes the name of the field that gives it."""

import re

from mixsheet.app.forms import TASKS, Task

_ON_OTHER_SCREENS = {
    "--sheet": "Sheet",
    "--column": "Read as",
    "--unit": "Unit",
    "--set": "Not in the file",
    "--stability": "Loads",
    "--decimal": "Decimal mark",
    "--dates": "Dates",
    "--encoding": "Character set",
    "--row": "Rows",
    "--role": "Role",
    "--remove": "Remove",
    "--force": "Replace",
}
_COMMANDS = {task.name: task.label for task in TASKS} | {"template": "New workbook"}
# Not the -- of a formula, of a file's name, or of a heading in quotation marks.
_OPTION = re.compile(
    r"""(?<![^\s(`])(?:(?P<verb>[Aa]dd|[Dd]rop)\s)?(?P<flag>--[a-z]+(?:-[a-z]+)*)(?![\w(])
    (?:\s(?P<key>[^\s="]+|"[^"]*")=(?P<value>"[^"]*"|[^\s,;)]*[^\s,;).])|\s(?:NAME|FILE)\b)?""",
    re.VERBOSE,
)
_PLACEHOLDERS = ("VALUE", "HEADING", "LETTER")
_COMMAND = re.compile(r"`mixsheet (\w+)[^`]*`|(?:(?<=\()(?=mixsheet \w+ --)|(?<=Run ))mixsheet (\w+)")
# In "check --against a copy" the option is a word of the sentence.
_AS_A_WORD = re.compile(r"--(?=against (?:a|an|the) )")
_VERBS = {"add": "choose ", "Add": "Choose ", "drop": "remove ", "Drop": "Remove ", None: ""}


def in_plain_words(text: str, task: Task) -> str:
    """Return a message with no option and no command line in it.

    >>> print(in_plain_words("Add --spec, or --set Gsb=2.63. `mixsheet train` fits one.", TASKS[0]))
    Choose “Specification”, or “Not in the file” (Gsb: 2.63). “Train” fits one.
    """
    fields = [field for known in (*TASKS, task) for field in known.all_fields]
    names = {field.flag: field.label for field in fields if field.kind != "switch"} | _ON_OTHER_SCREENS
    names |= {field.flag: field.label for field in task.all_fields}

    if "--keep" not in names:
        text = text.replace("--keep ", "the answer “Send it” for ")

    def field_name(option: re.Match[str]) -> str:
        name = names.get(option["flag"]) or option["flag"][2:].replace("-", " ")
        value = "" if option["value"] in _PLACEHOLDERS else f": {option['value']}"
        pair = f" ({option['key']}{value})" if option["key"] else ""
        return f"{_VERBS[option['verb']]}“{name}”{pair}"

    def task_name(command: re.Match[str]) -> str:
        name = command[1] or command[2]
        if name == "specs":
            return "“New workbook” (Table of limits)" if "-o" in command[0] else f"“{names['--spec']}”"
        return f"“{_COMMANDS[name]}”" if name in _COMMANDS else f"mixsheet's {name} command"

    return _OPTION.sub(field_name, _COMMAND.sub(task_name, _AS_A_WORD.sub("", text)))
