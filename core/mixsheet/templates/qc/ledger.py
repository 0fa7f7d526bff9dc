"""A table of like rows, each computed column one formula filled down, and the pieces of such formulas."""

from collections.abc import Sequence
from itertools import pairwise

from mixsheet.expressions.excel import to_bare_excel
from mixsheet.expressions.tree import Expr, var
from mixsheet.marshall import acceptance
from mixsheet.marshall.acceptance import PENDING
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED
from mixsheet.sheets import theme
from mixsheet.sheets.entries import Entry
from mixsheet.sheets.layout import (
    Box,
    Cell,
    ConditionalFormat,
    Content,
    Formula,
    Range,
    Sheet,
    Style,
    column_letters,
    quote_sheet,
)
from mixsheet.templates.common import Role, Template, colour_verdicts
from mixsheet.templates.formulas import first_that_holds
from mixsheet.xlsx.spans import span

TOP = 4  # The first row of every ledger.
NUMBER = f"(ROW()-{TOP})"  # A row's place in its ledger.

# How a row stands, worst last. Its flag is ten times its group's number, plus this.
INCOMPLETE, FAILED, HELD = 1, 2, 3

ROWS_MOVED = "rows of {} were inserted or deleted"
ENTRIES_BELOW = "{} ends at row {}, but something is typed below it"

SMALL = 10
WORDS = theme.TEXT.but(font_size=SMALL, indent=1)
MESSAGE = WORDS.but(text_wrap=True)
HEADING = theme.HEADING.but(font_size=SMALL)

Branches = list[tuple[str, str]]

_OUTSIDE = acceptance.outside(var("value"), var("least"), var("most"))
_WIDEST_PAGE = 170  # Characters. One page with more would print under 8 points.
_BLOCK = 128
_NEARBY = 60  # Rows within which the scattered members of a group are first sought.


class Ledger:
    """The columns in `shown` stand in that order. Any other is a hidden working to the right of them.

    Formulas are written for the first row, and `ledger[key]` is that row's cell of a column. Workings stand
    on the same sheet, and reach other sheets by names, because only such formulas can share their text.
    """

    def __init__(self, template: Template, name: str, unit: str, count: int, shown: Sequence[str]) -> None:
        self.template, self.count, self.unit = template, count, unit
        self.sheet = template.sheet(name, [], landscape=True)
        self._columns = {key: column for column, key in enumerate(shown)}
        self._inputs: list[str] = []
        self.sheet.heights |= {0: 26, 2: 6, TOP - 1: 54}
        self.sheet.page.title_rows = (TOP - 1, TOP - 1)

    def column(self, key: str) -> int:
        return self._columns.setdefault(key, len(self._columns))

    def __getitem__(self, key: str) -> str:
        return f"${column_letters(self.column(key))}{TOP + 1}"

    def above(self, key: str, rows: int = 1) -> str:
        return f"${column_letters(self.column(key))}{TOP + 1 - rows}"

    def across(self, first: str, last: str) -> str:
        return f"{self[first]}:{self[last]}"

    @property
    def typed(self) -> str:
        """The row's inputs."""
        return self.across(self._inputs[0], self._inputs[-1])

    @property
    def typed_box(self) -> Box:
        return self.box(self._inputs[0], self._inputs[-1])

    def box(self, first: str, last: str | None = None) -> Box:
        return Box(TOP, self.column(first), TOP + self.count - 1, self.column(last or first))

    def whole(self, key: str, last: str | None = None) -> str:
        """Return the defined name of a column, or of the columns up to `last`."""
        name = f"{self.unit}_{key}_on" if last else f"{self.unit}_{key}"
        return named(self.template, name, Range(self.sheet.name, self.box(key, last)))

    def at(self, key: str, index: str) -> str:
        return f"INDEX({self.whole(key)},{index})"

    def head(self, key: str, heading: Content, width: float) -> None:
        self.sheet.put(TOP - 1, self.column(key), heading, HEADING)
        self.sheet.widths[self.column(key)] = width

    def ask(self, key: str, heading: Content, width: float, entry: Entry, role: Role = "input") -> None:
        """Make a column of inputs. They stand side by side, before any computed column."""
        self.head(key, heading, width)
        self._inputs.append(key)
        small = Entry(entry.style.but(font_size=SMALL), entry.rule)
        self.template.inputs(f"{self.unit}_{key}", self.sheet, self.box(key), small, role=role)

    def show(self, key: str, heading: Content, formula: str, style: Style, width: float = 9) -> str:
        self.head(key, heading, width)
        self.whole(key)
        fill_down(self.sheet, self.box(key), formula, style.but(font_size=SMALL))
        return self[key]

    def work(self, key: str, formula: str) -> str:
        """Fill a hidden column, unless that was done, and return its first cell."""
        if self.column(key) in self.sheet.hidden_columns:
            return self[key]
        self.sheet.put(TOP - 1, self.column(key), key)
        self.sheet.hidden_columns.add(self.column(key))
        fill_down(self.sheet, self.box(key), formula)
        return self[key]

    def finish(self, note: str, fault: str, *, frozen: int, printed: str) -> None:
        """Add the title, and under it `note`, or the text of the cell `fault` while there is one."""
        sheet = self.sheet
        sheet.put(0, 0, sheet.name, theme.TITLE)
        words = f'IF({fault}="",{note},"No lot can pass, because "&{fault}&".")'
        sheet.put(1, 0, Formula(words), Style(font_color=theme.GREY, font_size=SMALL))
        alarm = Style(font_color=theme.RED, bold=True)
        sheet.conditional_formats.append(ConditionalFormat(Box(1, 0, 1, 0), f'{fault}<>""', alarm))
        sheet.freeze = (TOP, frozen)
        area = sheet.page.area = self.box(printed)._replace(top=0, left=0)
        if sum(map(sheet.width, range(area.width))) > _WIDEST_PAGE:
            sheet.page.area = area._replace(top=TOP - 1)  # The second page would cut the note short.
            sheet.page.pages_wide, sheet.page.title_columns = 2, (0, frozen - 1)

    def colour(self, key: str) -> None:
        colour_outcomes(self.sheet, self.box(key))

    def misplaced(self) -> Branches:
        """Return what shows that entries lie where no formula reads them, each with its words."""
        name, end = self.sheet.name, TOP + self.count
        # From the second column on, since the first holds the message that this formula gives.
        box = self.typed_box._replace(top=TOP - 2, left=1)
        inside = box._replace(top=0).absolute(name)
        columns = inside.replace("$1:", ":").removesuffix(f"${end}")
        return [
            (f"ROWS({box.absolute(name)})<>{self.count + 2}", f'"{ROWS_MOVED.format(name)}"'),
            (
                f'COUNTIF({columns},"<>")>COUNTIF({inside},"<>")',
                f'"{ENTRIES_BELOW.format(name, end)}"',
            ),
        ]


class Members:
    """The rows of one ledger that belong to each row of another, in whatever order they were typed.

    Each group knows a stretch of rows that holds all its members, so its means cost only that stretch.
    """

    def __init__(self, groups: Ledger, members: Ledger, link: str) -> None:
        self._groups, self.ledger, self._link = groups, members, link
        self.count, self.first, self.last = (f"{part}_{members.unit}" for part in ("n", "first", "last"))

    def locate(self) -> None:
        groups, links, end = self._groups, self.ledger.whole(self._link), self.ledger.count
        start, stop = self._blocks()
        near = span(links, start, stop)
        count = groups.work(self.count, f'IF({groups["key"]}="",0,IFERROR({count_of_own(near)},0))')
        first = groups.work(self.first, f"IF({count}=0,1,{start}-1+MATCH({NUMBER},{near},0))")

        def all_within(rows: str) -> tuple[str, str]:
            found = count_of_own(span(links, first, f"{first}+{rows}"))
            return f"IF({first}+{rows}<={end},{found}={count})", f"{first}+{rows}"

        ends = [(f"{count}=0", "1"), all_within(f"{count}-1"), all_within(f"{count}+{_NEARBY}")]
        groups.work(self.last, first_that_holds(ends, stop))

    def _blocks(self) -> tuple[str, str]:
        """Return formula text for two rows between which all of a group's members lie.

        Each block of rows has the highest group before it and the lowest from it on. Both rise, so they can
        be looked up, and rows that are roughly in order cost no search of the whole column.
        """
        ledger, template = self.ledger, self.ledger.template
        size = min(_BLOCK, ledger.count // 2)  # ironcalc does not take one cell for an array.
        links, starts = ledger.whole(self._link), range(1, ledger.count + 1, size)
        stops = [min(start + size - 1, ledger.count) for start in starts]
        blocks = [span(links, str(start), str(stop)) for start, stop in zip(starts, stops, strict=True)]
        highest, lowest = ["0"], [str(ledger.count * 10**6)]
        for block in blocks[:-1]:
            highest.append(template.working("Highest group so far", f"MAX({highest[-1]},{block})"))
        for block in reversed(blocks[1:]):
            own = f'IFERROR(SMALL({block},COUNTIF({block},"<=0")+1),{lowest[0]})'
            lowest.append(template.working("Lowest group from here on", f"MIN({lowest[-1]},{own})"))
        figures = [map(Formula, highest), map(Formula, ["0", *reversed(lowest[1:])]), starts, stops]
        keys = ("highest", "lowest", "start", "stop")
        columns = zip(keys, template.lists(keys, list(zip(*figures, strict=True))), strict=True)
        names = {key: named(template, f"{ledger.unit}_{key}", cells) for key, cells in columns}
        return (
            f"INDEX({names['start']},SUMPRODUCT(--({names['highest']}<{NUMBER})))",
            f"INDEX({names['stop']},SUMPRODUCT(--({names['lowest']}<={NUMBER})))",
        )

    def span(self, key: str) -> str:
        return span(self.ledger.whole(key), self._groups[self.first], self._groups[self.last])

    def mean(self, key: str, link: str) -> str:
        """Return formula text for the mean over the members whose column `link` names the group."""
        return f'IFERROR(AVERAGEIF({self.span(link)},{NUMBER},{self.span(key)}),"")'

    def worst(self) -> str:
        """Return formula text for the place of the member that stands worst, or 0 if all are sound."""
        found, flags = "NA()", self.span("flag")
        for state in (INCOMPLETE, FAILED, HELD):
            match = f"MATCH({NUMBER}*10+{state},{flags},0)"
            found = match if state == INCOMPLETE else f"IFERROR({match},{found})"
        return f"IF({self._groups[self.count]}=0,0,IFERROR({self._groups[self.first]}-1+{found},0))"

    def stands(self, worst: str, state: int) -> str:
        """Return the condition that the member in the cell `worst` stands so."""
        return f"IF({worst}>0,MOD({self.ledger.at('flag', worst)},10)={state})"

    def reason(self, worst: str) -> str:
        """Return formula text for that member's verdict, without its first word."""
        verdict = self.ledger.at("verdict", worst)
        return f'MID({verdict},FIND(":",{verdict})+2,999)'


def count_of_own(links: str, conditions: str = "") -> str:
    """Return formula text for how many `links` hold this row's place, under further pairs for SUMIFS.

    It is not COUNTIFS, at each call of which ironcalc measures the whole sheet.
    """
    total = f"SUMIFS({links},{links},{NUMBER},{conditions})" if conditions else f"SUMIF({links},{NUMBER})"
    return f"{total}/{NUMBER}"


def write_flag(ledger: Ledger, group: str, is_held: str = "") -> None:
    """Write how each row stands, for the row of another ledger in the cell `group`.

    It follows from the row's verdict, unless the condition `is_held` holds.
    """
    states = ((NOT_CHECKED, HELD), (FAIL, FAILED), (PENDING, INCOMPLETE))
    starts = [(f'LEFT({ledger["verdict"]},{len(word)})="{word}"', str(state)) for word, state in states]
    if is_held:
        starts.insert(1, (is_held, str(HELD)))
    # A verdict that is an error holds its lot.
    ledger.work("flag", f"IF(N({group})>0,{group}*10+IFERROR({first_that_holds(starts, '0')},{HELD}),0)")


def worded(word: str, branches: Branches) -> Branches:
    """Return the branches with a verdict's first word before each reason."""
    return [(when, f'"{word}: {why[1:]}' if why[0] == '"' else f'"{word}: "&{why}') for when, why in branches]


def colour_outcomes(sheet: Sheet, box: Box) -> None:
    colour_verdicts(sheet, box)
    starts = f'LEFT({column_letters(box.left)}{box.top + 1},{len(PENDING)})="{PENDING}"'
    sheet.conditional_formats.append(ConditionalFormat(box, starts, Style(bg_color="#E4ECF7")))


def fill_down(sheet: Sheet, column: Box, formula: str, style: Style | None = None) -> Range:
    """Fill a column with `formula`, which is written for its top cell. Only that cell's text is read."""
    top = Cell(Formula(formula.replace(f"{quote_sheet(sheet.name)}!", "")), style)
    sheet.cells.update(dict.fromkeys(column.cells(), top))
    sheet.filled.append(column)
    return Range(sheet.name, column)


def label_key(*cells: str) -> str:
    """Return labels as they are compared: without case, spacing or any sign that MATCH reads."""
    text = "UPPER({})".format('&"|"&'.join(f"TRIM({cell})" for cell in cells))
    for sign, stand_in in zip("~*?", "¬¤¿", strict=True):
        text = f'SUBSTITUTE({text},"{sign}","{stand_in}")'
    return f'"k"&{text}'


def rule(expression: Expr, **cells: str) -> str:
    """Return an expression as formula text, for cells that are known to hold numbers."""
    return to_bare_excel(expression, cells)


def outside(value: str, least: str, most: str) -> str:
    """Return the condition that a cell holds a number, and that it breaks its limits."""
    return f"IF(ISNUMBER({value}),{rule(_OUTSIDE, value=value, least=least, most=most)})"


def beyond(value: str, bounds: tuple[float, float] | None, size: str = "") -> str:
    """Return the condition that a cell holds a number outside `bounds`, once it is multiplied by `size`."""
    assert bounds
    scaled = f"{value}*{size}" if size else value
    return f"IF(ISNUMBER({value}),OR({scaled}<{bounds[0]},{scaled}>{bounds[1]}))"


def has_text(cells: str) -> str:
    return f"COUNTA({cells})>COUNT({cells})"


def rises(cells: Sequence[str], last: str, sign: str = ">") -> str:
    """Return the condition that a number has a greater one after it, up to the cell `last`."""
    tests = [f"IF(ISNUMBER({a}),MAX({b}:{last}){sign}{a})" for a, b in pairwise(cells)]
    return f"OR({','.join(tests)})"


def unless_blank(cell: str, formula: str) -> str:
    return f'IF({cell}="","",{formula})'


def named(template: Template, key: str, cells: str | Range) -> str:
    """Name cells. A name keeps the formulas of 2,000 rows short."""
    template.book.names[f"qc_{key}"] = str(cells)
    return f"qc_{key}"
