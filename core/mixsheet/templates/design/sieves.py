"""The hidden Sieves sheet: each stockpile's gradation with its blanks filled in, and the chosen band."""

from collections.abc import Sequence

from mixsheet.expressions.excel import to_excel
from mixsheet.expressions.tree import var
from mixsheet.marshall.gradation import STANDARD_SIEVES, bands, passing
from mixsheet.sheets import theme
from mixsheet.sheets.entries import choice_entry
from mixsheet.sheets.layout import Formula, Range, Sheet
from mixsheet.templates.common import Template

STOCKPILES = 8
SIEVES = 16


class BandCells:
    """The drop-down, and the limits by sieve of the band in force: that one, or else the specification's."""

    def __init__(self, template: Template, flow: theme.Flow, implied: str) -> None:
        offered = list(bands().values())
        self.all_sieves = sorted({s for band in offered for s in (*band.limits, *band.lacks)}, reverse=True)
        titles, sources = template.lists(["Band", "Source"], [(b.title, b.source) for b in offered])
        note = Formula(f'IF({implied}="","","If empty: the band of the specification.")')
        self.choice = template.field(flow, "band", "Band", choice_entry(titles), note, span=7, role="limit")
        self.title = template.working("Band in force", f'IF({self.choice}="",{implied},{self.choice})')
        self._number = template.working("Chosen band", f"IFERROR(MATCH({self.title},{titles},0),0)")
        self.is_unknown = f'AND({self.choice}<>"",{self._number}=0)'
        self.source = template.working(
            "Band's source", f'IF({self._number}=0,"",INDEX({sources},{self._number}))'
        )
        in_force = Formula(f'IF({self._number}=0,"",{self.title}&". Source: "&{self.source})')
        flow.field("In force", in_force, theme.TEXT.but(font_size=10), flow.right)
        rows = [
            (at, sieve, *band.limits.get(sieve, ("-", "-")))
            for at, band in enumerate(offered, 1)
            for sieve in (*band.limits, *band.lacks)
        ]
        self._bands, self._sieves, *self._ends = template.lists(["Band", "Sieve", "Min", "Max"], rows)
        stacks = [STANDARD_SIEVES, *(band.sieves for band in offered)]
        padded = [[size] for stack in stacks for size in [*stack, *[0] * SIEVES][:SIEVES]]
        (self._stacks,) = template.lists(["Sieves of each band"], padded)

    def sieve(self, place: int) -> str:
        """Return formula text for the band's sieve in this row, counted from 0; blank after its last."""
        size = f"INDEX({self._stacks},{self._number}*{SIEVES}+{place + 1})"
        return f'IF({size}=0,"",{size})'

    def _where(self, sieve: str | float) -> str:
        return f"{self._bands},{self._number},{self._sieves},{sieve}"

    def limits(self, sieve: str | float) -> str:
        """Return the condition that the standard limits this sieve, with figures that we have or not."""
        return f"COUNTIFS({self._where(sieve)})>0"

    def end(self, side: int, sieve: str) -> str:
        """Return formula text for the minimum (side 0) or the maximum at a sieve; blank for none."""
        known = f'COUNTIFS({self._where(sieve)},{self._ends[side]},">=0")>0'
        return f'IF({known},SUMIFS({self._ends[side]},{self._where(sieve)}),"")'


class FilledStockpiles:
    """`passing` has a row of cells for each sieve, blank where a stockpile's passing is unknown.

    `rising` holds the sieves that pass more than a larger one. `tested` has a condition for each sieve.
    """

    def __init__(self, template: Template, typed: Range, sieves: Sequence[str]) -> None:
        sheet, source, box = template.helper_sheet("Sieves"), Sheet(typed.sheet), typed.box
        self.passing, self.tested = [], []
        for at, row in enumerate(range(box.top, box.bottom + 1)):
            rises = []
            for pile, column in enumerate(range(box.left, box.right + 1)):
                above, below = (
                    source.range(top, column, bottom, column)
                    for top, bottom in ((box.top, row), (row, box.bottom))
                )
                cells = {
                    "typed": source.ref(row, column),
                    "above": f'IF(COUNT({above})>0,MIN({above}),"")',
                    "below": f'IF(COUNT({below})>0,MAX({below}),"")',
                }
                sheet.put(at, pile, Formula(to_excel(passing(*map(var, cells)), cells)))
                rises.append(f"N({cells['typed']})>MIN({above})")
            sheet.put(at, STOCKPILES, Formula(f'IF(OR({",".join(rises)}),{sieves[at]},"")'))
            self.passing.append([sheet.ref(at, pile) for pile in range(STOCKPILES)])
            lower = source.range(row, box.left, box.bottom, box.right)
            self.tested.append(f"AND(ISNUMBER({sieves[at]}),COUNT({lower})>0)")
        self.rising = sheet.range(0, STOCKPILES, SIEVES - 1, STOCKPILES)
        columns = range(box.left, box.right + 1)
        self.given = [f"COUNT({source.range(box.top, at, box.bottom, at)})>0" for at in columns]
