"""A description of cells that any engine can write: a file writer, or a live Excel.

Rows and columns count from 0. A plain `str` is always text, whatever it starts with.
"""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from mixsheet.expressions.excel import quote_text
from mixsheet.xlsx.addresses import Box, absolute, address, column_letters, quote_sheet
from mixsheet.xlsx.values import NOT_AVAILABLE, Value

__all__ = [
    "NOT_AVAILABLE", "Axis", "Book", "Box", "Cell", "Chart", "ConditionalFormat", "Content", "Formula",
    "Page", "Range", "Series", "Sheet", "Style", "Validation", "Value", "absolute", "address",
    "column_letters", "quote_sheet", "quote_text",
]  # fmt: skip

DEFAULT_WIDTH = 8.43  # characters
DEFAULT_HEIGHT = 15.0  # points


@dataclass(frozen=True, slots=True)
class Formula:
    """A formula, with or without its `=`, and the value that viewers show without calculating.

    A `value` of None is computed when the book is written. NaN stands for "" (no result), and
    `NOT_AVAILABLE` for the error #N/A. `{=...}` is an array formula in one cell.
    """

    text: str
    value: float | str | bool | None = None


Content: TypeAlias = Value | Formula


class Style(NamedTuple):
    """How a cell looks, in XlsxWriter's words. Colours are "#RRGGBB"; a border of 1 is thin, 2 medium."""

    num_format: str | None = None
    bold: bool = False
    italic: bool = False
    font_size: float | None = None
    font_color: str | None = None
    bg_color: str | None = None
    align: Literal["left", "center", "right"] | None = None
    valign: Literal["top", "vcenter", "bottom"] | None = None
    text_wrap: bool = False
    indent: int = 0
    border: int = 0
    top: int = 0
    bottom: int = 0
    border_color: str | None = None
    locked: bool = True

    def but(self, **changes: Any) -> "Style":
        return self._replace(**changes)

    def properties(self) -> dict[str, Any]:
        """The fields that differ from a plain cell's."""
        return {key: value for key, value in self._asdict().items() if value != self._field_defaults[key]}


class Cell(NamedTuple):
    content: Content
    style: Style | None = None


class Range(NamedTuple):
    """Cells that a chart reads. Give their `values` if the sheet is not in the book, like a user's log."""

    sheet: str
    box: Box
    values: Sequence[Any] | None = None

    def __str__(self) -> str:
        return self.box.absolute(self.sheet)


@dataclass(frozen=True)
class Series:
    """One set of points. `x` holds the categories of a line or column chart.

    `marker` and `line` apply to scatter and line charts. A column that is not `filled` is invisible, as
    the base of a box plot is; `plus` and `minus` are its whiskers. Without a `name` there is no legend entry.
    A `label_position` without `labels` puts the `name` at each point instead, where it may follow a cell.
    """

    x: Range
    y: Range
    name: str | Range | None = None
    color: str | None = None
    marker: Literal["circle", "square", "diamond", "triangle", "x", "plus", "long_dash"] | None = "circle"
    marker_size: int = 5
    line: Literal["solid", "dash", "round_dot", "dash_dot"] | None = None
    line_width: float = 1.5
    filled: bool = True
    plus: Range | None = None
    minus: Range | None = None
    labels: Range | None = None
    label_position: Literal["above", "below", "left", "right"] | None = None


@dataclass(frozen=True)
class Axis:
    """A `title` that is a cell follows that cell, as a unit chosen from a list must."""

    title: str | Range | None = None
    minimum: float | None = None
    maximum: float | None = None
    step: float | None = None
    log: bool = False
    num_format: str | None = None
    gridlines: bool = True
    numbered: bool = True


@dataclass(frozen=True)
class Chart:
    """A chart that fills `box` exactly. `gap` is the space between columns, in percent of their width.

    `plot` fixes the left, top, width and height of the plotted area, as shares of the chart.
    """

    kind: Literal["scatter", "line", "column", "stacked_column"]
    box: Box
    series: Sequence[Series]
    title: str | Range | None = None
    x_axis: Axis = Axis()
    y_axis: Axis = Axis()
    legend: bool = True
    gap: int = 60
    plot: tuple[float, float, float, float] | None = None


@dataclass(frozen=True)
class Validation:
    """What may be typed in `box`. Bounds are numbers, dates, or formulas such as "=$B$2".

    A list's `source` is its choices or their cells; a custom rule's is a formula for the top left cell.
    A rule that is not `strict` warns, and lets the user go on.
    """

    box: Box
    kind: Literal["decimal", "integer", "date", "list", "custom"]
    minimum: float | dt.date | str | None = None
    maximum: float | dt.date | str | None = None
    source: Sequence[str] | Range | str | None = None
    message: str | None = None
    prompt: str | None = None
    strict: bool = True


@dataclass(frozen=True)
class ConditionalFormat:
    """`style` applies where `formula`, written for the top left cell of `box`, is true."""

    box: Box
    formula: str
    style: Style


@dataclass
class Page:
    """Printing, scaled to `pages_wide`, so that it suits both A4 and Letter. 0 `pages_tall` is any number."""

    landscape: bool = False
    pages_tall: int = 0
    area: Box | None = None
    title_rows: tuple[int, int] | None = None
    title_columns: tuple[int, int] | None = None
    breaks: list[int] = field(default_factory=list)  # Rows that start a page.
    pages_wide: int = 1


@dataclass
class Sheet:
    """Widths are in characters and heights in points. `freeze` is the first cell that scrolls."""

    name: str
    cells: dict[tuple[int, int], Cell] = field(default_factory=dict, repr=False)
    merges: list[Box] = field(default_factory=list)
    # One-column boxes in which each formula is the top one filled down, so that they may share its text.
    filled: list[Box] = field(default_factory=list)
    widths: dict[int, float] = field(default_factory=dict)
    heights: dict[int, float] = field(default_factory=dict)
    hidden_columns: set[int] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)
    freeze: tuple[int, int] | None = None
    filter: Box | None = None
    validations: list[Validation] = field(default_factory=list)
    conditional_formats: list[ConditionalFormat] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    page: Page = field(default_factory=Page)
    protected: bool = False  # With no password: it guards against accidents.
    hidden: bool = False
    gridlines: bool = False
    tab_color: str | None = None

    def put(self, row: int, column: int, content: Content, style: Style | None = None) -> str:
        """Fill one cell, and return its absolute address on this sheet. None and NaN leave it empty."""
        self.cells[row, column] = Cell(content, style)
        return absolute(row, column)

    def put_row(
        self, row: int, column: int, contents: Iterable[Content], style: Style | None = None
    ) -> Range:
        cells = {(row, at): Cell(content, style) for at, content in enumerate(contents, column)}
        self.cells.update(cells)
        return self.range(row, column, row, column + max(len(cells) - 1, 0))

    def put_column(
        self, row: int, column: int, contents: Iterable[Content], style: Style | None = None
    ) -> Range:
        cells = {(at, column): Cell(content, style) for at, content in enumerate(contents, row)}
        self.cells.update(cells)
        return self.range(row, column, row + max(len(cells) - 1, 0), column)

    def merge(self, box: Box, content: Content, style: Style | None = None) -> str:
        """Fill `box` as one cell, and return its absolute address on this sheet."""
        if box[:2] != box[2:]:
            self.merges.append(box)
        self.cells.update(dict.fromkeys(box.cells(), Cell(None, style)))
        return self.put(box.top, box.left, content, style)

    def add_chart(self, chart: Chart) -> None:
        if any(chart.box.overlaps(other.box) for other in self.charts):
            raise ValueError(f"The chart at {chart.box.address(self.name)} would overlap another.")
        self.charts.append(chart)

    def ref(self, row: int, column: int) -> str:
        """A cell's address for use on any sheet."""
        return absolute(row, column, self.name)

    def range(self, top: int, left: int, bottom: int | None = None, right: int | None = None) -> Range:
        """Cells for a chart or, through `str`, for a formula on any sheet."""
        box = Box(top, left, top if bottom is None else bottom, left if right is None else right)
        return Range(self.name, box)

    def width(self, column: int) -> float:
        return 0 if column in self.hidden_columns else self.widths.get(column, DEFAULT_WIDTH)

    def height(self, row: int) -> float:
        return 0 if row in self.hidden_rows else self.heights.get(row, DEFAULT_HEIGHT)


@dataclass
class Book:
    """Sheets in the order of their tabs, and defined names with the cells that each stands for."""

    sheets: list[Sheet] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)

    def mark(self, prefix: str, sheet: str, box: Box) -> None:
        """Name cells after their sheet, one of ours, so that runs on two logs of a workbook do not clash."""
        self.names[f"{prefix}_{sheet.lower().replace(' ', '_')}"] = box.absolute(sheet)
