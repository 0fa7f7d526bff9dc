"""The copy to send, while it is being made: what has gone, what has changed, and what is left."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from lxml import etree

from mixsheet.sharing.formulas.book import FormulaBook, Spot
from mixsheet.xlsx.addresses import Box, Place
from mixsheet.xlsx.edit import PackageEdit, local_name, remove
from mixsheet.xlsx.formula_text import CellFormula
from mixsheet.xlsx.package import DefinedName, Element, Package, Relationship, relationships_part

# Elements that may not be left empty.
_CONTAINERS = frozenset({
    "AlternateContent", "Choice", "comments", "conditionalFormatting", "conditionalFormattings", "controls",
    "customProperties", "dataValidations", "definedNames", "ext", "externalReferences", "extLst",
    "hyperlinks", "oleObjects", "pivotCaches", "slicerCaches", "slicerList", "timelineCacheRefs",
    "timelineRefs",
})  # fmt: skip
_CALCULATED_ELSEWHERE = ("calcChain", "volatileDependencies")


def prune(elements: Iterable[Element]) -> None:
    """Remove elements, and the lists that they leave empty."""
    for element in list(elements):
        parent = element.getparent()
        if parent is None:
            continue
        parent.remove(element)
        if parent.get("count"):
            parent.set("count", str(len(parent)))
        if local_name(parent) == "Choice" or (not len(parent) and local_name(parent) in _CONTAINERS):
            prune([parent.getparent() if local_name(parent) == "Choice" else parent])


def relationship_ids(element: Element) -> list[str]:
    return [
        value for key, value in element.attrib.items() if "relationships}" in key or key.endswith("}relid")
    ]


class Removed:
    """What goes from one sheet: its cells, each with its kind, and the rows and columns that held them."""

    def __init__(self) -> None:
        self.cells: dict[Place, str] = {}
        self.rows: set[int] = set()
        self.columns: set[int] = set()

    def covers(self, box: Box) -> bool:
        return (
            all(row in self.rows for row in range(box.top, box.bottom + 1))
            or all(column in self.columns for column in range(box.left, box.right + 1))
            or (box[:2] == box[2:] and box[:2] in self.cells)
        )


class Draft:
    """Parts are only unlinked here. `sweep` then drops whatever nothing leads to.

    Attributes:
        gone: The sheets that go, each with its kind. Likewise `gone_names` and `gone_files`.
        rewritten: New formulas, each for the cells that it is filled into. None makes a cell a plain value.
        as_values: The cells that lose their formulas.
        revalued: The cells that take their value from `book`.
        gone_functions: The functions that will no longer work, each with the kind that they need.
        files: For each link's number, its number in the copy.
    """

    def __init__(self, package: Package) -> None:
        self.package, self.book, self.edit = package, FormulaBook(package), PackageEdit(package)
        self.root = self.edit.tree(package.workbook_part)
        self.names = dict(
            zip(self.root.iterfind("{*}definedNames/{*}definedName"), package.defined_names, strict=True)
        )
        self.gone: dict[str, str] = {}
        self.gone_names: dict[DefinedName, str] = {}
        self.gone_files: dict[str, str] = {}
        self.gone_functions: dict[str, str] = {}
        self.removed: dict[str, Removed] = defaultdict(Removed)
        self.rewritten: dict[Spot, CellFormula | None] = {}
        self.as_values: set[Spot] = set()
        self.revalued: set[Spot] = set()
        self.files: dict[str, str] = {}
        self.frame = cache(lambda sheet: self.book.xml[sheet].frame())
        self._sheet_of = {xml.part: name for name, xml in self.book.xml.items()}
        self._links = cache(package.relationships)
        self._cut: set[tuple[str, str]] = set()
        self.drawings: dict[str, Element] = {}
        self.unlink_kinds(package.workbook_part, *_CALCULATED_ELSEWHERE)

    @property
    def sheets(self) -> list[str]:
        """The worksheets that stay."""
        return [name for name in self.book.xml if name not in self.gone]

    def formulas(self, sheet: str) -> Iterator[tuple[Spot, CellFormula]]:
        """The formulas that stay on a sheet, as they were."""
        removed = self.removed[sheet].cells
        cells = self.book.cells(sheet).formulas.items()
        return ((Spot(sheet, *place), formula) for place, formula in cells if place not in removed)

    def tree(self, part: str) -> Element:
        """A part to change in place. A worksheet comes without its rows."""
        if part in self._sheet_of:
            return self.frame(self._sheet_of[part])
        if not part.lower().endswith(".vml"):
            return self.edit.tree(part)
        if part not in self.drawings:
            # Excel writes these with HTML's unclosed <br>.
            parser = etree.XMLParser(resolve_entities=False, recover=True)
            root = etree.fromstring(self.package.read(part).replace(b"<br>", b"<br/>") or b"<xml/>", parser)
            self.drawings[part] = etree.Element("xml") if root is None else root
        return self.drawings[part]

    def links(self, part: str, *kinds: str) -> list[Relationship]:
        """What a part still refers to, of any kind if none is given."""
        return [
            link
            for link in self._links(part)
            if (not kinds or link.kind in kinds)
            and (part, link.id) not in self._cut
            and (link.external or link.target in self.package)
        ]

    def trees(self, part: str, *kinds: str) -> list[Element]:
        return [self.tree(link.target) for link in self.links(part, *kinds) if not link.external]

    def walk(self, *kinds: str) -> Iterator[tuple[str | None, str, Relationship]]:
        """Every link that is left: the sheet that it belongs to, the part that has it, and itself."""
        starts = [(name, part) for name, part in self.package.sheets.items() if name not in self.gone]
        seen = {part for _, part in starts}
        waiting: list[tuple[str | None, str]] = [(None, ""), *starts[::-1]]
        while waiting:
            sheet, part = waiting.pop()
            for link in self.links(part):
                if not kinds or link.kind in kinds:
                    yield sheet, part, link
                if not link.external and link.target not in seen and (part, link.id) not in self._cut:
                    seen.add(link.target)
                    waiting.append((sheet, link.target))

    def unlink(self, part: str, link: Relationship) -> None:
        """Remove a relationship, and the elements that use it."""
        self._cut.add((part, link.id))
        remove(item for item in self.edit.tree(relationships_part(part)) if item.get("Id") == link.id)
        if posixpath.splitext(part)[1].lower() in (".xml", ".vml"):
            users = [item for item in self.tree(part).iter("{*}*") if link.id in relationship_ids(item)]
            for page in (item for item in users if local_name(item) == "pageSetup"):
                del page.attrib[next(key for key in page.attrib if key.endswith("}id"))]
            prune(item for item in users if local_name(item) != "pageSetup")

    def unlink_kinds(self, part: str, *kinds: str) -> None:
        for link in self.links(part, *kinds):
            self.unlink(part, link)

    def cut_out(self, part: str, elements: Iterable[Element]) -> None:
        """Remove elements, and the pictures and other parts that only they use."""

        def used() -> set[str]:
            return {name for item in self.tree(part).iter("{*}*") for name in relationship_ids(item)}

        if elements := list(elements):
            before = used()
            prune(elements)
            idle = before - used()
            for link in (link for link in self.links(part) if link.id in idle):
                self.unlink(part, link)

    def drop_sheet(self, name: str, kind: str) -> None:
        self.gone[name] = kind
        for link in self.links(self.package.workbook_part):
            if link.target == self.package.sheets[name]:
                self.unlink(self.package.workbook_part, link)

    def clear(self, sheet: str, places: Iterable[Place], kind: str) -> None:
        self.removed[sheet].cells.update(dict.fromkeys(places, kind))
