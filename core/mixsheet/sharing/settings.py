"""Words and numbers in what makes a workbook work: names, rules, filters, page headers and web links."""

import re
from urllib.parse import unquote

from mixsheet.functions.named import is_built_in
from mixsheet.sharing.attachments import on_sheet
from mixsheet.sharing.draft import Draft, prune
from mixsheet.sharing.holders import RULES, holders, ruled_cells
from mixsheet.sharing.kinds import Decisions
from mixsheet.sharing.ours import Ours
from mixsheet.sharing.paths import file_name, is_cloud_folder, without_paths
from mixsheet.sharing.seen import Seen, constants
from mixsheet.sharing.view import SheetView
from mixsheet.sheets.patch.earlier import RECORD_SUFFIX
from mixsheet.sheets.patch.fingerprint import Fingerprint
from mixsheet.xlsx.edit import local_name, remove
from mixsheet.xlsx.markup import FORMULA_TAGS, is_true
from mixsheet.xlsx.package import NAME_PREFIX, DefinedName, Element, is_mark
from mixsheet.xlsx.tokens import tokens

MESSAGES = ("prompt", "promptTitle", "error", "errorTitle")
_EXCELS_OWN = ("_xlnm.", "_xlfn.", "_xlpm.", "_xleta.", "_xlop.", "_xlchart.")
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-F+-]{6}|\d{1,3}|\[\w+]|.)', re.IGNORECASE | re.DOTALL)
_QUOTED_LENGTH = 60


def quoted(text: str) -> str:
    """Return the start of a text, for a message."""
    words = " ".join(text.split())
    return f'"{words[:_QUOTED_LENGTH]}..."' if len(words) > _QUOTED_LENGTH else f'"{words}"'


def referred_to(draft: Draft) -> set[str]:
    """Return, in lower case, the names, Tables and functions that formulas outside the cells use."""
    found = (token for holder in holders(draft) for token in tokens(holder.formula.text))
    return {word.casefold() for t in found if (word := t["name"] or t["table"] or t["call"])}


def _is_record(name: DefinedName) -> bool:
    mark = name.name.lower().removesuffix(RECORD_SUFFIX)
    return mark != name.name.lower() and is_mark(mark) and bool(Fingerprint.from_formula(name.formula))


def _is_called(draft: Draft, name: DefinedName) -> bool:
    """Return whether a cell uses a LAMBDA, which is then a part of that cell's formula."""
    formulas = {formula for sheet in draft.sheets for _, formula in draft.formulas(sheet)}
    return any(name in draft.book.reads(formula).names for formula in formulas)


def find_names(draft: Draft, decisions: Decisions, seen: Seen) -> None:
    """Find the names that hold a value, and the formulas in names whose constants no sheet shows."""
    for element, name in draft.names.items():
        if name.scope in draft.gone or name.name.lower().startswith(_EXCELS_OWN) or _is_record(name):
            continue
        held = constants(name.formula)
        if not held or is_built_in(name.name, name.formula):
            continue
        is_value = not any(
            token["cells"] or token["call"] or token["table"] for token in tokens(name.formula)
        )
        is_plain = not (is_value or is_true(element.get("hidden")) or seen.tells(" ".join(held)))
        if is_plain or (name.formula.upper().startswith("_XLFN.LAMBDA(") and _is_called(draft, name)):
            continue
        if decisions.removes("hidden-names", name.name):
            draft.gone_names[name] = "hidden-names"


def has_programs(draft: Draft) -> bool:
    """Return whether a macro, a query or a slicer stays. It may find a range or a shape by its name."""
    return any(draft.walk("vbaProject", "customXml", "connections", "slicerCache", "timelineCache"))


def drop_unused_names(draft: Draft, seen: Seen) -> None:
    """Drop the names that nothing uses, where the name itself says something that no sheet shows."""
    used = referred_to(draft)
    for name in () if has_programs(draft) else draft.names.values():
        key, formula = name.name.casefold(), name.formula.upper()
        is_chosen = "LAMBDA(" in formula or "[" in formula or constants(formula)
        if key in used or key.startswith((NAME_PREFIX, "_xl")) or is_chosen:
            continue
        # INDIRECT can spell any name.
        if seen.tells(name.name) and "indirect" not in used and seen.tells("indirect"):
            draft.gone_names.setdefault(name, "hidden-names")


def _rule_constants(rule: Element) -> str:
    formulas = [item.text or "" for item in rule.iter(*FORMULA_TAGS)]
    formulas += [item.get("val", "") for item in rule.iter("{*}cfvo")]
    held = [text for formula in formulas for text in constants(formula)]
    if rule.get("type") in ("date", "time"):
        held = [text for text in held if not re.fullmatch(r"[\d.]+", text)]
    return " ".join(
        dict.fromkeys([*held, rule.get("text", ""), *(x.text or "" for x in rule.iter("{*}list"))])
    )


def find_rules(draft: Draft, decisions: Decisions, seen: Seen, ours: Ours, sheet: str) -> None:
    """Find the validations and conditional formats that tell something. A message goes without its rule."""
    if ours.may_own_rules(sheet):
        return
    for rule in list(draft.frame(sheet).iter("{*}dataValidation", "{*}cfRule")):
        owner = rule.getparent() if local_name(rule) == "cfRule" else rule
        cells = ruled_cells(draft, owner)
        where = f"the {RULES.get(local_name(owner), 'rule')} on {cells[0].address(sheet) if cells else sheet}"
        held = _rule_constants(rule)
        if seen.tells(held) and decisions.removes("rules", f"{where}: {quoted(held)}"):
            prune([rule if len(owner.findall("{*}cfRule")) > 1 else owner])
            continue
        for key in MESSAGES:
            text = rule.get(key, "")
            if seen.tells(text) and decisions.removes("rules", f"{where}: {quoted(text)}"):
                del rule.attrib[key]


def clear_filters(draft: Draft, seen: Seen, view: SheetView) -> None:
    """Clear the settings of filters that hide nothing, or that name what no cell holds."""
    frame = draft.frame(view.sheet)
    is_filtering = bool(view.unreachable[0] - draft.removed[view.sheet].rows)
    for owner in (frame, *draft.trees(draft.package.sheets[view.sheet], "table")):
        for column in owner.iterfind("{*}autoFilter/{*}filterColumn"):
            values = " ".join(item.get("val", "") for item in column.iter("{*}filter", "{*}customFilter"))
            if not is_filtering or seen.tells(values):
                remove(column)
    for settings in () if is_filtering else frame.iterfind("{*}sheetPr"):
        settings.attrib.pop("filterMode", None)


def find_headers(draft: Draft, decisions: Decisions, seen: Seen) -> None:
    """Find the headers and footers that say more than the sheets do. Only a printed page shows them."""
    owners = [(name, part) for name, part in draft.package.sheets.items() if name not in draft.gone and part]
    for sheet, part in [*owners, *((sheet, link.target) for sheet, _, link in draft.walk("chart"))]:
        for item in draft.tree(part).findall(".//{*}headerFooter/*"):
            words = _HEADER_CODE.sub(" ", without_paths(item.text or "", keeps_file=False))
            if seen.tells(words) and decisions.removes("headers", quoted(words) + on_sheet(sheet)):
                remove([item])


def find_web_links(draft: Draft, decisions: Decisions, seen: Seen) -> None:
    """Find the links into a cloud folder, and those whose file, login, key or message tells something."""
    for sheet, part, link in draft.walk("hyperlink"):
        target = unquote(link.target)
        private = re.findall(r"^mailto:(.*)|^\w+://([^/]*)@|\?(.*)", target, re.IGNORECASE)
        if not re.match(r"(?:https?|ftp):|#", target, re.IGNORECASE):
            private.append([file_name(target).rpartition(".")[0]])
        tells = is_cloud_folder(link.target) or seen.tells(" ".join(map(" ".join, private)))
        if link.external and tells and decisions.removes("external-links", quoted(target) + on_sheet(sheet)):
            draft.unlink(part, link)
