"""The house style, and a way to flow titles, text and tables down a sheet."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

from mixsheet.sheets.layout import DEFAULT_HEIGHT, Box, Content, Formula, Sheet, Style

NAVY = "#1F3A5F"
GREY = "#595959"
RULE = "#BFC7D1"
GRID = "#E3E6EA"
RED = "#C00000"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")

TITLE = Style(bold=True, font_size=16, font_color=NAVY, valign="vcenter")
SECTION = Style(bold=True, font_size=12, font_color=NAVY, bottom=2, border_color=NAVY)
PARAGRAPH = Style(text_wrap=True, valign="top", align="left")
NOTE = PARAGRAPH.but(font_size=10, font_color=GREY)
TEXT = Style(border=1, border_color=RULE, valign="vcenter", align="left")
WRAPPED = TEXT.but(text_wrap=True)
CENTRED = TEXT.but(align="center")
LABEL = TEXT.but(bg_color="#F2F4F7", text_wrap=True)
HEADING = TEXT.but(bold=True, font_color="#FFFFFF", bg_color=NAVY, align="center", text_wrap=True)
NUMBER = TEXT.but(align="right")
DATE = TEXT.but(num_format="yyyy-mm-dd", align="center")
INPUT = TEXT.but(bg_color="#FFF9E5", font_color="#0000C0", align=None, locked=False)

# Colours alone, for conditional formats.
PASS = Style(bg_color="#DFF0D8", font_color="#1E6B2E")
FAIL = Style(bg_color="#F9D9D9", font_color="#9C0006")
WARNING = Style(bg_color="#FFE9B8", font_color="#7A4B00")

MAX_HEIGHT = 409
EXPONENT = "0.00E+00"


def number(decimals: int, base: Style = NUMBER) -> Style:
    """Return the style that shows so many decimals.

    >>> number(2).num_format, number(0, INPUT).locked
    ('0.00', False)
    """
    return base.but(num_format="0." + "0" * decimals if decimals else "0")


def figures(size: float, digits: int = 4, base: Style = NUMBER) -> Style:
    """The style that shows so many digits of a number of this size.

    >>> [figures(size).num_format for size in (1358.2, 2.36, 1.5e-7)]
    ['0', '0.000', '0.00E+00']
    """
    power = math.floor(math.log10(abs(size))) if size and math.isfinite(size) else 0
    if -4 <= power <= 7:
        return number(min(max(digits - 1 - power, 0), 6), base)
    return base.but(num_format=EXPONENT)


def text_height(text: str, width: float, style: Style = PARAGRAPH) -> float:
    """The points of height that `text` needs when wrapped to `width` characters.

    No program fits a merged row by itself. A width counts digits, which are wider than average letters.
    """
    size = style.font_size or 11
    room = max(1, int(width * 11 / size * (0.95 if style.bold else 1.02)))
    if not text.isascii():
        text = "".join(sign * 2 if unicodedata.east_asian_width(sign) in "WF" else sign for sign in text)
    lines = sum(len(textwrap.wrap(line, room)) or 1 if len(line) > room else 1 for line in text.split("\n"))
    return min(MAX_HEIGHT, max(DEFAULT_HEIGHT, lines * size * 1.32 + 2))


def fit_row(sheet: Sheet, box: Box, content: Content, style: Style, lines: int = 1) -> None:
    """Make the top row of `box` tall enough for `content`, and for at least `lines` lines."""
    shown = content.value if isinstance(content, Formula) else content
    width = sum(sheet.width(column) for column in range(box.left, box.right + 1))
    texts = ["\n" * (lines - 1), shown if isinstance(shown, str) else ""]
    needed = max(text_height(text, width, style) for text in texts)
    sheet.heights[box.top] = max(needed, sheet.heights.get(box.top, 0))


class Flow:
    """Writes blocks one under another, between two columns. Set the sheet's widths first.

    `row` is the next free row.
    """

    def __init__(self, sheet: Sheet, right: int, *, left: int = 0, row: int = 0) -> None:
        self.sheet, self.left, self.right, self.row = sheet, left, right, row

    def skip(self, rows: int = 1) -> None:
        self.row += rows

    def title(self, text: Content) -> None:
        self.paragraph(text, TITLE.but(text_wrap=True))

    def section(self, text: Content) -> None:
        """A ruled heading, after an empty row."""
        self.skip()
        self.paragraph(text, SECTION.but(text_wrap=True))

    def note(self, text: Content, lines: int = 1) -> None:
        self.paragraph(text, NOTE, lines)

    def paragraph(self, text: Content, style: Style = PARAGRAPH, lines: int = 1) -> None:
        """Text across the flow. Give `lines` for a formula, whose text may grow."""
        self._place(Box(self.row, self.left, self.row, self.right), text, style, lines)
        self.skip()

    def field(self, label: Content, content: Content, style: Style = TEXT, span: int = 1) -> str:
        """A label, and its value over the next `span` columns. Returns the value's address for any sheet."""
        self._place(Box(self.row, self.left, self.row, self.left), label, LABEL)
        self._place(Box(self.row, self.left + 1, self.row, self.left + span), content, style)
        self.skip()
        return self.sheet.ref(self.row - 1, self.left + 1)

    def table(
        self, headings: Sequence[Content], rows: Iterable[Sequence[Content]], styles: Sequence[Style]
    ) -> Box:
        """Headings over rows, with one style a column. Returns the box of the rows."""
        self._line(headings, [HEADING] * len(headings))
        top = self.row
        for row in rows:
            self._line(row, styles)
        return Box(top, self.left, self.row - 1, self.left + len(styles) - 1)

    def chart_box(self, rows: int = 18) -> Box:
        """Reserve the width of the flow for a chart."""
        self.skip(rows)
        return Box(self.row - rows, self.left, self.row - 1, self.right)

    def _line(self, contents: Sequence[Content], styles: Sequence[Style]) -> None:
        for column, (content, style) in enumerate(zip(contents, styles, strict=True), self.left):
            self._place(Box(self.row, column, self.row, column), content, style)
        self.skip()

    def _place(self, box: Box, content: Content, style: Style, lines: int = 1) -> None:
        self.sheet.merge(box, content, style)
        if style.text_wrap:
            fit_row(self.sheet, box, content, style, lines)
