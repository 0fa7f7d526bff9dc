"""What a workbook carries beside its cells: pivot caches, macros, embedded objects and others' data."""

import posixpath
from collections.abc import Iterator

from mixsheet.sharing.comments import remove_old_shapes
from mixsheet.sharing.draft import Draft, prune, relationship_ids
from mixsheet.sharing.kinds import Decisions
from mixsheet.xlsx.addresses import quote_sheet
from mixsheet.xlsx.markup import is_true
from mixsheet.xlsx.package import Element

UNKNOWN_FUNCTION = "?"  # In `Draft.gone_functions`: any that is not Excel's own.

_PIVOT_PARTS = ("pivotTable", "pivotCacheDefinition", "slicer", "slicerCache", "timeline", "timelineCache")
_MACRO_SHEETS = ("xlMacrosheet", "xlIntlMacrosheet", "dialogsheet")
# The parts that show what they hold, or that are dealt with under another kind.
_KNOWN = frozenset({
    *_PIVOT_PARTS, *_MACRO_SHEETS, "activeXControlBinary", "chart", "chartColorStyle", "chartEx",
    "chartsheet", "chartStyle", "chartUserShapes", "comments", "connections", "control", "core-properties",
    "ctrlProp", "diagramColors", "diagramData", "diagramDrawing", "diagramLayout", "diagramQuickStyle",
    "drawing", "extended-properties", "extensibility", "externalLink", "FeaturePropertyBag", "hdphoto",
    "image", "officeDocument", "oleObject", "package", "person", "pivotCacheRecords", "powerPivotData",
    "queryTable", "rdArray", "rdRichValue", "rdRichValueStructure", "rdRichValueTypes",
    "rdSupportingPropertyBag", "rdSupportingPropertyBagStructure", "richStyles", "richValueRel",
    "sharedStrings", "sheetMetadata", "styles", "table", "theme", "themeOverride", "threadedComment",
    "vbaProject", "vmlDrawing", "worksheet",
})  # fmt: skip


def on_sheet(sheet: str | None) -> str:
    return f" on {quote_sheet(sheet)}" if sheet else ""


def drawings(draft: Draft) -> Iterator[tuple[str, str]]:
    """Each drawing's sheet and part."""
    return ((sheet or "", link.target) for sheet, _, link in list(draft.walk("drawing")))


def find_pivots(draft: Draft, decisions: Decisions) -> None:
    workbook = draft.package.workbook_part
    places = [
        f"{draft.tree(link.target).get('name')}{on_sheet(sheet)}"
        for sheet, _, link in draft.walk("pivotTable")
    ]
    if not places and draft.links(workbook, "pivotCacheDefinition"):
        places = ["the data of a deleted pivot table"]
    if not any([decisions.removes("pivot-caches", place) for place in places]):  # noqa: C419 (records each)
        return
    draft.gone_functions["GETPIVOTDATA"] = "pivot-caches"
    slicers = {tree.get("name") for tree in draft.trees(workbook, "slicerCache", "timelineCache")}
    draft.gone_names |= {name: "pivot-caches" for name in draft.names.values() if name.name in slicers}
    for _, part, link in draft.walk(*_PIVOT_PARTS):
        draft.unlink(part, link)
    for _, part in drawings(draft):
        shapes = draft.tree(part)
        draft.cut_out(
            part, (shape for shape in shapes if any(True for _ in shape.iter("{*}slicer", "{*}timeslicer")))
        )
    for _, _, link in draft.walk("chart"):
        prune(draft.tree(link.target).iter("{*}pivotSource", "{*}pivotFmts"))


def find_macros(draft: Draft, decisions: Decisions) -> set[str]:
    """Returns the macro sheets."""
    package = draft.package
    parts = {link.target for link in draft.links(package.workbook_part, *_MACRO_SHEETS)}
    sheets = {name for name, part in package.sheets.items() if part in parts}
    for name in sorted(sheets):
        if decisions.removes("macros", f"the sheet {quote_sheet(name)}"):
            draft.drop_sheet(name, "macros")
    if draft.links(package.workbook_part, "vbaProject") and decisions.removes("macros", "the VBA project"):
        draft.unlink_kinds(package.workbook_part, "vbaProject", "attachedToolbars")
        draft.unlink_kinds("", "extensibility")
        draft.gone_functions[UNKNOWN_FUNCTION] = "macros"
    return sheets


def _shape_ids(shape: Element) -> set[str]:
    return {item.get("id") for item in shape.iter("{*}cNvPr")}


def remove_object(draft: Draft, part: str, objects: list[Element]) -> None:
    """Remove objects from a sheet or chart, with the pictures that stand for them."""
    ids = {item.get("shapeId") for item in objects} - {None}
    draft.cut_out(part, objects)
    for link in draft.links(part, "drawing"):
        draft.cut_out(link.target, (shape for shape in draft.tree(link.target) if _shape_ids(shape) & ids))
    endings = tuple(f"_s{number}" for number in ids)
    remove_old_shapes(
        draft, part, lambda data: any(v.endswith(endings) for v in data.getparent().attrib.values())
    )


def find_objects(draft: Draft, decisions: Decisions) -> None:
    for sheet, part, link in draft.walk("oleObject", "package", "control"):
        where = posixpath.basename(link.target) + on_sheet(sheet)
        if not link.external and decisions.removes("embedded-objects", where):
            users = draft.tree(part).iter("{*}oleObject", "{*}control", "{*}externalData")
            remove_object(draft, part, [item for item in users if link.id in relationship_ids(item)])
            draft.unlink(part, link)
    for sheet, part in drawings(draft):
        for item in list(draft.tree(part).iter("{*}cNvPr")):
            shape = item.getparent().getparent()
            # Excel marks its stand-ins for form controls as hidden too.
            is_hidden = is_true(item.get("hidden")) and item.find(".//{*}compatExt") is None
            if is_hidden and decisions.removes(
                "embedded-objects", f"the hidden {item.get('name')}{on_sheet(sheet)}"
            ):
                draft.cut_out(
                    part, [shape if shape.getparent().tag.endswith("}grpSp") else shape.getparent()]
                )


def find_other_data(draft: Draft, decisions: Decisions) -> None:
    """Find the parts that mixsheet does not know, so that a new sort cannot slip out."""
    inside = set()
    for _, part, link in draft.walk():
        is_inside = part in inside or link.kind in ("vbaProject", "extensibility")
        if not (link.external or is_inside or link.kind in _KNOWN or link.kind == "attachedToolbars"):
            is_inside = True
            if decisions.removes("custom-xml", link.target):
                draft.unlink(part, link)
        if is_inside:
            inside.add(link.target)
