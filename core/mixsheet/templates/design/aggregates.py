"""The Aggregates sheet: stockpiles, their blend against a band, and the blend's Gsb."""

from dataclasses import dataclass

from mixsheet.expressions.excel import to_bare_excel
from mixsheet.expressions.tree import var
from mixsheet.marshall.gradation import DUST_SIEVE, NOMINAL_PASSING
from mixsheet.marshall.reclaimed import mass_to_weigh
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED, PASS
from mixsheet.sheets import theme
from mixsheet.sheets.entries import TEXT_ENTRY, Entry, choice_entry, number_entry, quantity_entry
from mixsheet.sheets.layout import Box, Chart, ConditionalFormat, Formula, Range, Sheet, Style, address
from mixsheet.templates.common import Template, colour_verdicts
from mixsheet.templates.design.blending import add_proposal
from mixsheet.templates.design.charts import gradation_chart
from mixsheet.templates.design.setup import Setup, is_plausible
from mixsheet.templates.design.sieves import SIEVES, STOCKPILES, BandCells, FilledStockpiles
from mixsheet.templates.formulas import all_that_hold, first_that_holds

_BLEND, _LOW, _HIGH, _VERDICT, _OWN_SIEVE, _OWN_LOW, _OWN_HIGH = range(STOCKPILES + 1, STOCKPILES + 8)
_PERCENT = number_entry(0, 100, 1)
USED, PROPOSED = "those of the specimens", "only proposed"
_HOLDS_TEXT = '"On the Aggregates sheet, a cell holds text in place of a number. Type it again."'
_RECLAIMED_NAMES = (" rap ", " ras ", "reclaim", "recycl", "milling")


@dataclass(frozen=True)
class Stockpile:
    """A stockpile's cells. `name` and `weighed` are formula text.

    Attributes:
        share: Of the aggregate, in percent.
        binder: Of a reclaimed material, in percent of its mass.
        weighed: What holds its share of 100 parts of aggregate: more than the share, if it holds binder.
        passing: As typed, for each sieve.
    """

    name: str
    share: str
    gravity: str
    binder: str
    weighed: str
    proposed: str
    passing: list[str]

    @property
    def is_used(self) -> str:
        """The condition that it is in the blend."""
        return f"N({self.share})>0"


@dataclass(frozen=True)
class Aggregates:
    """Addresses for any sheet.

    Attributes:
        shares_sound: TRUE once the shares add up and the sheet has no `fault`.
        old_binder: What reclaimed material brings, in percent of the aggregate.
        table: The columns of sieve, blend, minimum, maximum and verdict.
        of_blend: The blend's "Gsb", "NMAS" and "P200".
        gsb, nominal_size, dust: Those in use: Setup's if typed there, else the blend's.
        verdict: Blank while there is no band.
        is_proposed: The condition that the shares are marked as anything but those of the specimens.
    """

    stockpiles: list[Stockpile]
    shares_sound: str
    old_binder: str
    table: list[Range]
    of_blend: dict[str, str]
    gsb: str
    nominal_size: str
    dust: str
    band: str
    band_source: str
    verdict: str
    fault: str
    is_proposed: str
    chart: Chart

    @property
    def rows(self) -> list[list[str]]:
        """The cells of `table`, a sieve to a row."""
        return [[Sheet(c.sheet).ref(c.box.top + at, c.box.left) for c in self.table] for at in range(SIEVES)]


def add_aggregates(template: Template, setup: Setup, implied_band: str) -> Aggregates:
    """Add the sheet. `implied_band` is the cell with the title of the specification's band."""
    sheet = template.sheet("Aggregates", [21, *[10] * STOCKPILES, 9, 6, 6, 12, 7, 7, 7], landscape=True)
    flow = theme.Flow(sheet, _OWN_HIGH)
    flow.title("Aggregates")
    flow.note(
        "1. Choose the band, which sets the sieves. To use other sieves, list them all under Own sieve.\n"
        "2. Type the percent passing. Blanks above the first result count as 100. Blanks below the last "
        "result count as 0, if it is 10 or less.\n"
        "3. Type the proposed shares, or your own. To fix one share, type only that one: the others are "
        "proposed again.\n"
        "For reclaimed asphalt (RAP), type its binder content. Its share, Gsb and gradation are those of its "
        "aggregate."
    )
    band = BandCells(template, flow, implied_band)
    flow.skip()
    table = _Table(template, flow, band)
    sheet.page.breaks.append(flow.row)
    flow.skip()
    note = "A design does not pass while its shares are only proposed."
    origin = template.field(
        flow, "shares_are", "The shares are", choice_entry((USED, PROPOSED)), note, span=3
    )
    flow.field("Proposal", Formula(table.proposal.words), theme.TEXT, _OWN_HIGH)
    verdict = flow.field("Gradation", Formula(table.verdict()), theme.WRAPPED, _OWN_HIGH)
    colour_verdicts(sheet, Box(flow.row - 1, 1, flow.row - 1, 1))
    flow.skip()
    sieves, blend, low, high, verdicts = map(table.column, (0, _BLEND, _LOW, _HIGH, _VERDICT))
    nominal, largest = table.sizes()
    dust = template.working("Blend's dust", f'IFERROR(INDEX({blend},MATCH({DUST_SIEVE},{sieves},0)),"")')
    of_blend = {"Gsb": table.gravity(), "NMAS": nominal, "P200": dust}
    for left, label, cell, style in (
        (0, "Blend Gsb", of_blend["Gsb"], theme.number(3)),
        (3, "Nominal maximum size (mm)", nominal, theme.NUMBER),
        (9, "Maximum size (mm)", largest, theme.NUMBER),
    ):
        right = left + (3 if left else 0)
        sheet.merge(Box(flow.row, left, flow.row, right), label, theme.LABEL)
        sheet.put(flow.row, right + 1, Formula(cell), style)
    flow.skip(2)
    chart = gradation_chart(template, flow.chart_box(24), table.blended, blend, low, high, largest)
    sheet.add_chart(chart)
    own = f'IF({band.title}="","Own limits",", with own limits")'
    sound = template.working("Blend is sound", f'AND({table.adds_up},{table.fault}="")')
    old = "+".join(f"{pile.weighed}-N({pile.share})" for pile in table.stockpiles)
    return Aggregates(
        table.stockpiles,
        sound,
        template.working("Old binder", f'IF({sound},ROUND({old},12),"")'),
        [sieves, blend, low, high, verdicts],
        of_blend,
        setup.in_use(template, "Gsb", of_blend["Gsb"]),
        setup.in_use(template, "NMAS", nominal),
        setup.in_use(template, "P200", dust),
        template.working("Band", f'{band.title}&IF(COUNT({table.own})>0,{own},"")'),
        band.source,
        verdict,
        table.fault,
        f'AND({origin}<>"",{origin}<>"{USED}")',
        chart,
    )


def show_why_sieves_fail(sheet: Sheet, blend: Box, verdict_column: int) -> None:
    """Give more decimals to a failing percent passing that would look like a whole limit."""
    value, verdict = address(blend.top, blend.left), address(blend.top, verdict_column)
    hidden = f'IF(LEFT({verdict},{len(FAIL)})="{FAIL}",ROUND({value},1)<>ROUND({value},9),FALSE)'
    sheet.conditional_formats.append(ConditionalFormat(blend, hidden, Style(num_format="0.00##")))


class _Table:
    """The stockpiles side by side, then their blend and the band."""

    def __init__(self, template: Template, flow: theme.Flow, band: BandCells) -> None:
        self._template, self._sheet, self._band = template, flow.sheet, band
        sheet, head = flow.sheet, flow.row
        self._write_headers(flow)
        self._rows = range(flow.row, flow.row + SIEVES)
        flow.skip(SIEVES)
        self._own_sieves = template.inputs("sieves", sheet, self._box(_OWN_SIEVE), number_entry(0.01, 150))
        self._typed = template.inputs("passing", sheet, self._box(1, STOCKPILES), _PERCENT)
        self.own = template.inputs("own_band", sheet, self._box(_OWN_LOW, _OWN_HIGH), _PERCENT, role="limit")
        self._filled = FilledStockpiles(template, self._typed, [sheet.ref(row, 0) for row in self._rows])
        # A band that only follows from the specification waits for stockpiles.
        self._idle = template.working(
            "No blend is asked for", f'AND({band.choice}="",COUNTA({self._typed},{self.own})=0)'
        )
        shares = self._headers["shares"]
        self.adds_up = template.working(
            "Shares add up",
            f"AND(ROUND(SUM({shares}),2)=100,COUNT({shares})=COUNTA({shares}),MIN({shares})>=0)",
        )
        self.stockpiles = [self._stockpile(head, column) for column in range(1, STOCKPILES + 1)]
        unusable = template.working("Fault in the gradations", self._fault_in_gradations())
        self.fault = template.working("Fault in Aggregates", self._fault(unusable))
        for at in range(SIEVES):
            self._write_row(at)
        limits = [(sheet.ref(row, 0), sheet.ref(row, _LOW), sheet.ref(row, _HIGH)) for row in self._rows]
        self.proposal = add_proposal(
            template, self._filled, limits, [pile.share for pile in self.stockpiles], unusable
        )
        sheet.put_row(head + 1, 1, map(Formula, self.proposal.shares), theme.number(1).but(italic=True))
        blended = [[Formula(f'IF({sheet.ref(row, _BLEND)}="","",{sheet.ref(row, 0)})')] for row in self._rows]
        (self.blended,) = template.lists(["Blended sieves"], blended)
        colour_verdicts(sheet, self._box(_VERDICT))
        show_why_sieves_fail(sheet, self._box(_BLEND), _VERDICT)

    def column(self, at: int) -> Range:
        return Range(self._sheet.name, self._box(at))

    def _box(self, left: int, right: int | None = None) -> Box:
        return Box(self._rows[0], left, self._rows[-1], right or left)

    def _write_headers(self, flow: theme.Flow) -> None:
        sheet, top = self._sheet, flow.row
        name = Entry(TEXT_ENTRY.style.but(align="center", text_wrap=True, bold=True, font_size=10))
        inputs = {
            "names": (top, name),
            "shares": (top + 2, _PERCENT),
            "gravities": (top + 3, quantity_entry("Gsb")),
            "stockpile_binder": (top + 4, number_entry(0, 40, 2)),
        }
        labels = ["Stockpile", "Proposed share (%)", "Share (%)", "Gsb", "Binder, if reclaimed (%)"]
        sheet.put_column(top, 0, labels, theme.LABEL)
        self._headers = {
            key: self._template.inputs(key, sheet, Box(row, 1, row, STOCKPILES), entry)
            for key, (row, entry) in inputs.items()
        }
        shares, row = self._headers["shares"], top + len(labels)
        sheet.put(top + 1, _BLEND, "Total", theme.LABEL.but(align="center"))
        sheet.put(top + 2, _BLEND, Formula(f'IF(COUNT({shares})=0,"",SUM({shares}))'), theme.number(1))
        sheet.put(row, 0, "Sieve (mm)", theme.HEADING)
        sheet.merge(Box(row, 1, row, STOCKPILES), "Percent passing", theme.HEADING)
        headings = ["Blend", "Min", "Max", "Verdict", "Own sieve", "Own min", "Own max"]
        sheet.put_row(row, _BLEND, headings, theme.HEADING)
        sheet.heights |= {top: 42, row: 32}
        flow.skip(len(labels) + 1)

    def _stockpile(self, head: int, column: int) -> Stockpile:
        name, proposed, share, gravity, binder = (self._sheet.ref(head + at, column) for at in range(5))
        weighed = to_bare_excel(
            mass_to_weigh(var("share"), var("binder")), {"share": f"N({share})", "binder": f"N({binder})"}
        )
        passing = [self._sheet.ref(row, column) for row in self._rows]
        named = f'IF({name}="","Stockpile {column}",{name})'
        return Stockpile(named, share, gravity, binder, weighed, proposed, passing)

    def _fault_in_gradations(self) -> str:
        sheet, typed, own, top = self._sheet, self._typed, self.own, self._rows[0]
        numbers = f"{self._own_sieves},{typed},{own}"
        upper, lower = (sheet.range(top + at, _OWN_SIEVE, top + SIEVES - 2 + at, _OWN_SIEVE) for at in (0, 1))
        rising = self._filled.rising
        return first_that_holds(
            [
                (self._band.is_unknown, '"Choose the band from the list."'),
                (f"COUNTA({numbers})>COUNT({numbers})", _HOLDS_TEXT),
                (
                    f'SUMPRODUCT(({lower}<>"")*({lower}>={upper}))>0',
                    '"List your own sieves from large to small, without gaps."',
                ),
                (
                    f'SUMPRODUCT(({self.column(0)}="")*({typed}<>""))>0',
                    '"A row of percent passing has no sieve. Check each row."',
                ),
                (
                    f"OR(MAX({typed})>100,MIN({typed})<0,AND(COUNT({typed})>2,MAX({typed})<=1))",
                    '"Percent passing runs from 0 to 100. Type it without the % sign."',
                ),
                (
                    f'COUNTIFS({own},">0",{own},"<1")+COUNTIF({own},"<0")>0',
                    '"One of your own limits is below 1 %. Type it without the % sign."',
                ),
                (
                    f"COUNT({rising})>0",
                    f'"The percent passing "&MAX({rising})&" mm is higher than for a larger sieve. '
                    'Type passing, not retained."',
                ),
            ]
        )

    def _fault(self, in_gradations: str) -> str:
        shares, binders = self._headers["shares"], self._headers["stockpile_binder"]
        numbers = f"{shares},{self._headers['gravities']},{binders}"
        sounds = [
            self._template.working("Sounds reclaimed", _sounds_reclaimed(p.name)) for p in self.stockpiles
        ]
        unstated = (
            (f'AND({pile.is_used},{pile.binder}="",{is_reclaimed})', pile.name)
            for pile, is_reclaimed in zip(self.stockpiles, sounds, strict=True)
        )
        name = self._template.working("Reclaimed, with no binder", first_that_holds(unstated))
        return first_that_holds(
            [
                (f'{in_gradations}<>""', in_gradations),
                (f"COUNTA({numbers})>COUNT({numbers})", _HOLDS_TEXT),
                (
                    f'OR(COUNTIFS({binders},">0",{binders},"<1")>0,MIN({binders})<0,MAX({binders})>40)',
                    '"The binder content of a stockpile must be 0, or from 1 to 40. '
                    'Type it without the % sign."',
                ),
                (f"COUNT({shares},{self._typed})=0", '""'),
                (
                    f"NOT({self.adds_up})",
                    f'"The shares must add up to 100. They add up to "&ROUND(SUM({shares}),2)&"."',
                ),
                (f'{name}<>""', f'"Give the binder content of "&{name}&", or 0 if it holds none."'),
            ]
        )

    def _write_row(self, at: int) -> None:
        sheet, row, band = self._sheet, self._rows[at], self._band
        sieve, blend, low, high, own_sieve = (sheet.ref(row, c) for c in (0, _BLEND, _LOW, _HIGH, _OWN_SIEVE))
        size = f'IF(COUNTA({self._own_sieves})=0,{band.sieve(at)},IF({own_sieve}="","",{own_sieve}))'
        sheet.put(row, 0, Formula(size), theme.LABEL.but(align="center", bold=True))
        pairs = zip(self.stockpiles, self._filled.passing[at], strict=True)
        parts = "+".join(
            f"IF({pile.is_used},IF(ISNUMBER({cell}),{pile.share}*{cell}/100,NA()),0)" for pile, cell in pairs
        )
        usable = f'AND({self.fault}="",{self.adds_up},{self._filled.tested[at]})'
        sheet.put(
            row, _BLEND, Formula(f'IF({usable},IFERROR({parts},""),"")'), theme.number(1).but(bold=True)
        )
        for side in (0, 1):
            own = sheet.ref(row, _OWN_LOW + side)
            end = f'IF({sieve}="","",IF({own}="",{band.end(side, sieve)},{own}))'
            sheet.put(row, _LOW + side, Formula(end), theme.NUMBER)
        words = [
            (f'OR({self._idle},{sieve}="")', '""'),
            (f"COUNT({low},{high})=0", f'IF({band.limits(sieve)},"{NOT_CHECKED}","")'),
            (f'{blend}=""', f'"{NOT_CHECKED}"'),
            (f"AND(ISNUMBER({low}),ROUND({blend},9)<{low})", f'"{FAIL}: low"'),
            (f"AND(ISNUMBER({high}),ROUND({blend},9)>{high})", f'"{FAIL}: high"'),
        ]
        sheet.put(row, _VERDICT, Formula(first_that_holds(words, f'"{PASS}"')), theme.CENTRED)

    def sizes(self) -> tuple[str, str]:
        """Return cells with the nominal maximum size and the maximum size."""
        cells = ((self._sheet.ref(row, 0), self._sheet.ref(row, _BLEND)) for row in self._rows)
        rows = [[Formula(f'IF(ROUND(N({blend}),9)>={NOMINAL_PASSING},{size},"")')] for size, blend in cells]
        (fine,) = self._template.lists(["Sieves that pass 90 %"], rows)
        nominal = self._template.working("Blend's nominal size", f'IF(COUNT({fine})=0,"",MIN({fine}))')
        larger = f"MIN(COUNT({fine}),2)"
        return nominal, self._template.working("Maximum size", f'IFERROR(SMALL({fine},{larger}),"")')

    def gravity(self) -> str:
        volumes = "+".join(
            f"IF({pile.is_used},IF({is_plausible('Gsb', pile.gravity)},{pile.share}/{pile.gravity},NA()),0)"
            for pile in self.stockpiles
        )
        formula = f'IF({self.adds_up},IFERROR(SUM({self._headers["shares"]})/({volumes}),""),"")'
        return self._template.working("Blend's Gsb", formula)

    def verdict(self) -> str:
        rows = [(self._sheet.ref(row, 0), self._sheet.ref(row, _VERDICT)) for row in self._rows]
        failed = all_that_hold((f'LEFT({verdict},{len(FAIL)})="{FAIL}"', sieve) for sieve, verdict in rows)
        absent = [
            (f"AND({self._band.limits(sieve)},COUNTIF({self.column(0)},{sieve})=0)", f'"{sieve:g}"')
            for sieve in self._band.all_sieves
        ]
        open_ = all_that_hold([*((f'{verdict}="{NOT_CHECKED}"', sieve) for sieve, verdict in rows), *absent])
        ends = (f"{self._sheet.ref(row, _LOW)},{self._sheet.ref(row, _HIGH)}" for row in self._rows)
        unlimited = all_that_hold(
            (f'AND({verdict}="{NOT_CHECKED}",COUNT({limits})=0)', sieve)
            for (sieve, verdict), limits in zip(rows, ends, strict=True)
        )
        labels = "Sieves that fail", "Sieves not checked", "Sieves without limits"
        failed, open_, unlimited = map(self._template.working, labels, (failed, open_, unlimited))
        return first_that_holds(
            [
                (f'{self.fault}<>""', f'"{NOT_CHECKED}: "&{self.fault}'),
                (self._idle, '""'),
                (f'{failed}<>""', f'"{FAIL}: outside the band at "&{failed}&" mm"'),
                (f'AND({open_}<>"",COUNT({self.blended})=0)', f'"{NOT_CHECKED}: there is no blend yet"'),
                (f'{unlimited}<>""', f'"{NOT_CHECKED}: type the contract\'s limits at "&{unlimited}&" mm"'),
                (f'{open_}<>""', f'"{NOT_CHECKED}: a stockpile has no result at "&{open_}&" mm"'),
                (f'COUNTIF({self.column(_VERDICT)},"{PASS}")>0', f'"{PASS}: inside the band"'),
            ]
        )


def _sounds_reclaimed(name: str) -> str:
    """Return the condition that a stockpile's name is that of a material with binder in it."""
    spaced = f'" "&SUBSTITUTE(SUBSTITUTE(SUBSTITUTE({name},"-"," "),"("," "),")"," ")&" "'
    return "OR(" + ",".join(f'ISNUMBER(SEARCH("{word}",{spaced}))' for word in _RECLAIMED_NAMES) + ")"
