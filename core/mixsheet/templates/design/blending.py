"""The hidden Blending sheet: the shares that come nearest to the middle of the band without leaving it.

It is least squares, repeated. Each round pulls harder at the sieves that left the band in the last, and at
the shares that fell below 0. `propose_blend` solves the same problem with a solver, for a file of stockpiles.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mixsheet.sheets.layout import Formula, Sheet, absolute
from mixsheet.templates.common import Template
from mixsheet.templates.design.sieves import SIEVES, STOCKPILES, FilledStockpiles
from mixsheet.templates.formulas import all_that_hold

_PULLS = (0, 1, 3, 10, 30, 100, 300, 10**3, 10**4, 10**5, 10**6, 10**6, 10**6)
# Shares must be positive and add up to 100, even where no blend meets the band.
_FIRMER = 100
# Keeps two stockpiles of one gradation from having no single answer.
_SLIGHT = 0.02
# Room for rounding the shares, in percent passing.
_MARGIN = 0.1

# The columns after the stockpiles', and the rows after the sieves' and the shares'.
# In a share's row, `_LOW` has the figure at which it is held.
_USED, _LOW, _HIGH, _ROUNDS = range(STOCKPILES, STOCKPILES + 4)
_TOTAL = SIEVES + STOCKPILES
_SHARES = _TOTAL + 2


class Proposal(NamedTuple):
    """A cell for each stockpile's share, and one for what the proposal achieves. Blank without a band."""

    shares: list[str]
    words: str


def add_proposal(
    template: Template,
    piles: FilledStockpiles,
    table: Sequence[tuple[str, str, str]],
    typed: Sequence[str],
    fault: str,
) -> Proposal:
    """`table` has each sieve's size, minimum and maximum. There is no proposal while `fault` has words.

    The `typed` shares are held as they are while they leave room for the other stockpiles.
    """
    sheet = template.helper_sheet("Blending")
    given = [template.working("Stockpile is given", condition) for condition in piles.given]
    _write_problem(sheet, piles, given, table, fault)
    others = ",".join(
        f"AND({is_given},NOT(ISNUMBER({share})))" for is_given, share in zip(given, typed, strict=True)
    )
    listed = ",".join(typed)
    holds = template.working(
        "Shares are held", f"AND(ROUND(SUM({listed}),2)<100,MIN({listed})>=0,OR({others}))"
    )
    held = (
        f'IF(AND({holds},{is_given},ISNUMBER({share})),{share},"")'
        for is_given, share in zip(given, typed, strict=True)
    )
    sheet.put_column(SIEVES, _LOW, map(Formula, held))
    for number, pull in enumerate(_PULLS):
        _write_round(sheet, number, pull)
    left = _ROUNDS + 3 * len(_PULLS)
    whole, tenths = (_write_rounded(sheet, decimals, left + decimals, table) for decimals in (0, 1))
    ready = template.working("Can propose", f"SUM({sheet.range(0, _USED, SIEVES - 1, _USED)})>0")
    missed = [template.working("Sieves missed", all_that_hold(each)) for each in (whole, tenths)]
    fractions = ",".join(f"MOD(N({sheet.ref(SIEVES + at, _LOW)}),1)" for at in range(STOCKPILES))
    is_whole = template.working("Whole shares will do", f'AND({missed[0]}="",MAX({fractions})=0)')
    rows = [_SHARES + len(_PULLS) + decimals for decimals in (0, 1)]
    shares = [
        f'IF(AND({ready},{is_given}),IF({is_whole},{sheet.ref(rows[0], at)},{sheet.ref(rows[1], at)}),"")'
        for at, is_given in enumerate(given)
    ]
    nearest = f'"No blend was found inside the band. The nearest is outside it at "&{missed[1]}&" mm."'
    inside = '"The proposed shares are inside the band. To use them, type them in."'
    return Proposal(shares, f'IF({ready},IF(OR({is_whole},{missed[1]}=""),{inside},{nearest}),"")')


def _write_problem(
    sheet: Sheet,
    piles: FilledStockpiles,
    given: Sequence[str],
    table: Sequence[tuple[str, str, str]],
    fault: str,
) -> None:
    for row, (passing, (_, low, high)) in enumerate(zip(piles.passing, table, strict=True)):
        pairs = list(zip(given, passing, strict=True))
        known = ",".join(f"OR(NOT({is_given}),ISNUMBER({cell}))" for is_given, cell in pairs)
        used = sheet.ref(row, _USED)
        formulas = [
            *(f"IF({used}=1,N({cell})/100,0)" for cell in passing),
            f'IF(AND({fault}="",{piles.tested[row]},COUNT({low},{high})>0,{known}),1,0)',
            f"IF({used}=1,N({low}),0)",
            f"IF({used}=1,IF(ISNUMBER({high}),{high},100),0)",
        ]
        sheet.put_row(row, 0, map(Formula, formulas))
    for pile in range(STOCKPILES):
        sheet.put_row(SIEVES + pile, 0, [int(at == pile) for at in range(STOCKPILES)])
    sheet.put_row(_TOTAL, 0, [Formula(f"IF({is_given},1,0)") for is_given in given])
    sheet.put_row(_SHARES - 1, 0, [0] * STOCKPILES)


def _write_round(sheet: Sheet, number: int, pull: int) -> None:
    """Write each row's value so far, its weight and its target, and the shares that best meet them."""
    left, last = _ROUNDS + 3 * number, _SHARES + number - 1
    firm = round((_FIRMER * (pull + 1)) ** 0.5, 3)
    for row in range(_TOTAL + 1):
        value, weight, low, high = (absolute(row, at) for at in (left, left + 1, _LOW, _HIGH))
        formulas = [str(firm), "100"]
        if row < SIEVES:
            middle, margin = f"({low}+{high})/2", f"MIN({_MARGIN},({high}-{low})/2)"
            is_out = f"OR({value}<={low}+{margin},{value}>={high}-{margin})"
            edge = f"IF({value}<{middle},{low}+{margin},{high}-{margin})"
            formulas = [f"IF({is_out},SQRT({pull + 1}),1)", f"{edge}+({middle}-{edge})/{weight}^2"]
        elif row < _TOTAL:
            formulas = [f"IF(OR(ISNUMBER({low}),{value}<-1E-12),{firm},{_SLIGHT})", f"N({low})"]
        sheet.put_row(row, left, map(Formula, (_blend(sheet, row, last), *formulas)))
    values, weights, targets = (sheet.range(0, left + at, _TOTAL, left + at) for at in range(3))
    # Fitting only the change keeps the digits that such uneven weights would cost.
    change = (
        f"LINEST(({targets}-{values})*{weights},{sheet.range(0, 0, _TOTAL, STOCKPILES - 1)}*{weights},FALSE)"
    )
    shares = (
        f"{{={absolute(last, at)}+IFERROR(INDEX({change},1,{STOCKPILES - at}),0)}}"
        for at in range(STOCKPILES)
    )
    sheet.put_row(last + 1, 0, map(Formula, shares))


def _blend(sheet: Sheet, row: int, shares: int) -> str:
    passing, parts = (sheet.range(at, 0, at, STOCKPILES - 1).box.absolute() for at in (row, shares))
    return f"SUMPRODUCT({passing},{parts})"


def _write_rounded(
    sheet: Sheet, decimals: int, column: int, table: Sequence[tuple[str, str, str]]
) -> list[tuple[str, str]]:
    """Round the running total, so that the shares add up. Returns each sieve with whether it is missed."""
    last = _SHARES + len(_PULLS) - 1
    row = last + 1 + decimals
    parts = [f"MAX(0,{absolute(last, pile)})" for pile in range(STOCKPILES)]
    before = "0"
    for pile in range(STOCKPILES):
        so_far = f"ROUND(100*({'+'.join(parts[: pile + 1])})/({'+'.join(parts)}),{decimals})"
        sheet.put(row, pile, Formula(f"IFERROR(ROUND({so_far}-{before},{decimals}),0)"))
        before = so_far
    missed = []
    for at, (size, *_) in enumerate(table):
        sheet.put(at, column, Formula(f"ROUND({_blend(sheet, at, row)},9)"))
        blend, low, high = (sheet.ref(at, place) for place in (column, _LOW, _HIGH))
        missed.append((f"OR({blend}<{low},{blend}>{high})", size))
    return missed
