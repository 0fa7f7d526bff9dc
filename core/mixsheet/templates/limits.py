"""The Specification sheet: a drop-down of specifications, with their limits and a contract's own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from mixsheet.errors import InputError
from mixsheet.expressions.excel import to_bare_excel
from mixsheet.expressions.tree import any_of, const, var
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.specifications import VMA_TABLE_VOIDS, Limit, Specification, presets
from mixsheet.marshall.units import UNITS, unit_after_number
from mixsheet.marshall.verdict import (
    FAIL,
    MARSHALL_RESULTS,
    NOT_CHECKED,
    PASS,
    breaches,
    excluded_end,
    widened,
)
from mixsheet.sheets import theme
from mixsheet.sheets.entries import TEXT_ENTRY, Entry, choice_entry
from mixsheet.sheets.layout import Box, Content, Formula, Range, Validation, address, quote_text
from mixsheet.templates.common import Template
from mixsheet.templates.formulas import all_that_hold, first_that_holds
from mixsheet.wording import capitalised

# A QC workbook reads these words back from a saved design, so both templates use the same.
OWN_LIMITS = "Own limits only"
YOUR_FILE = " (your file)"
WAIVED = "none"
LIMITED, LACKING = "limited", "lacking"

_UNBOUNDED = 1e9
ABSENT = "-"  # In a look-up table, where an empty cell would read as 0.
_BREACHES = breaches(var("value"), var("least"), var("most"))
# What a limit can be, in the standard unit, where that is narrower than what a result can be.
_PLAUSIBLE_LIMITS = {"stability": (2.0, 60.0), "flow": (1.0, 10.0), "marshall_quotient": (0.5, 30.0)}
_NO_FIGURE = '"The limit is missing. Type it from the standard."'
_NO_VMA = '"Give the nominal maximum size (NMAS), or type the limit."'
_HEADINGS = (
    "Quantity",
    "Unit",
    "Standard min",
    "Standard max",
    "Own min",
    "Own max",
    "Min in force",
    "Max in force",
    "Note",
)
_LABELS = {"VMA": "VMA", "VFA": "VFA", "Gmb": "Gmb", "Gmm": "Gmm"}


def outside(value: str, least: str, most: str) -> str:
    """Return the condition that a number breaks its limits, as formula text."""
    return to_bare_excel(any_of(*_BREACHES), {"value": value, "least": least, "most": most})


@dataclass(frozen=True)
class LimitCells:
    """One quantity's limits in force, as addresses for any sheet. Values are in `unit`.

    Attributes:
        unit: Formula text.
        low, high: As shown; blank where there is none.
        least, most: Always numbers: what is compared, allowing for any rounding that the standard asks.
        state: Blank for no limit, `LIMITED`, or `LACKING` where one is required but has no usable figure.
        fault: Why the state is `LACKING`, in words; else blank.
    """

    label: str
    unit: str
    low: str
    high: str
    least: str
    most: str
    state: str
    fault: str

    def within(self, value: str) -> str:
        """Return a condition on a number. It holds where there is no limit."""
        return f"NOT({outside(value, self.least, self.most)})"

    def verdict(self, value: str) -> str:
        """Return formula text: blank with no limit, else pass, fail or not checked, with the reason."""
        is_low = to_bare_excel(_BREACHES[0], {"value": value, "least": self.least})
        failure = f'IF({is_low},"{FAIL}: low","{FAIL}: high")'
        lacking = f'"{NOT_CHECKED}: no limit"'
        return first_that_holds(
            [
                (f'{self.state}=""', '""'),
                (f"NOT(ISNUMBER({value}))", f'IF({self.state}="{LACKING}",{lacking},"{NOT_CHECKED}")'),
                (outside(value, self.least, self.most), failure),
                (f'{self.state}="{LACKING}"', lacking),
            ],
            f'"{PASS}"',
        )


@dataclass(frozen=True)
class SpecificationCells:
    """`title` and `source` are blank until one is chosen, and `title` says if any limit was edited.

    `specimen` is "4 inch" or "6 inch" while a preset's stability limit is in force, else blank.
    """

    title: str
    source: str
    specimen: str
    limits: Mapping[str, LimitCells]

    @property
    def in_words(self) -> Formula:
        return Formula(f'IF({self.title}="","None is chosen yet.",{self.title})')


def label_of(key: str) -> str:
    label = _LABELS.get(key, QUANTITIES[key].label)
    return capitalised(label)


def waivable_entry(first: str, message: str) -> Entry:
    """A number, or `WAIVED`. `first` is the address of the first cell that takes it."""
    source = f'OR(ISNUMBER({first}),{first}="{WAIVED}")'
    rule = Validation(Box(0, 0, 0, 0), "custom", source=source, message=message)
    return Entry(theme.INPUT.but(align="right"), rule)


class SpecificationSheet:
    """The sheet's drop-down. `add_limits` completes it, once the cells on which limits depend are known.

    `chosen` is selected to begin with. A lab's own joins the presets.
    """

    def __init__(self, template: Template, chosen: Specification | None) -> None:
        own = [chosen] if chosen and chosen not in presets().values() else []
        self._template = template
        self._offered = [*own, *presets().values(), Specification("", OWN_LIMITS, "", ())]
        names = [spec.title + YOUR_FILE if spec in own else spec.title for spec in self._offered]
        (titles,) = template.lists(["Specification"], [[name] for name in names])
        sheet = template.sheet("Specification", [34, 10, *[12] * 6, 54], landscape=True, pages=1)
        self._flow = flow = theme.Flow(sheet, len(_HEADINGS) - 1)
        flow.title("Specification")
        flow.note(
            "Choose a specification and check it against the contract. A limit under Own replaces the "
            f'standard one, and "{WAIVED}" removes it. A result equal to a min or a max passes.'
        )
        default = names[self._offered.index(chosen)] if chosen else None
        self._choice = template.field(
            flow,
            "specification",
            "Specification",
            choice_entry(titles),
            span=8,
            role="limit",
            default=default,
        )
        # MATCH would take a ? or * in a lab's own title for a wildcard.
        matches = f"SUMPRODUCT(({titles}={self._choice})*(ROW({titles})-{titles.box.top}))"
        self._number = template.working("Chosen specification", matches)
        source = Formula(self.fact("source", lambda spec: spec.source))
        self._source = flow.field("Source", source, theme.TEXT.but(text_wrap=True), 8)
        sheet.heights[flow.row - 1] = 32
        self._own_source = template.field(
            flow, "own_source", "Source of own limits", TEXT_ENTRY, span=8, role="limit"
        )
        flow.skip()

    def fact(self, label: str, read: Callable[[Specification], str | float | None]) -> str:
        """Return a cell with what `read` gives for the chosen specification; blank for none."""
        (column,) = self._template.lists([label], [[read(spec) or ABSENT] for spec in self._offered])
        return self._template.working(f"Specification: {label}", _pick(column, self._number))

    def add_limits(
        self, units: Mapping[str, str], nominal_size: str, design_voids: str
    ) -> SpecificationCells:
        """Add a row for each Marshall result and for whatever else a specification limits.

        Args:
            units: The cell that names the workbook's unit of "force" and of "flow".
            nominal_size, design_voids: The cells by which a table of minimum VMA is read.
        """
        template, flow, choice = self._template, self._flow, self._choice
        limited = {limit.quantity for spec in self._offered for limit in spec.limits}
        limited |= {key for spec in self._offered for key in spec.lacks}
        keys = list(dict.fromkeys([*MARSHALL_RESULTS, *(key for key in QUANTITIES if key in limited)]))
        table = _Table(template, flow, self._offered, self._number, units, nominal_size, design_voids)
        limits = table.write(keys)
        edits = flow.sheet.range(flow.row - len(keys), 4, flow.row - 1, 5)
        edited = f'IF(AND(COUNTA({edits})>0,{choice}<>"{OWN_LIMITS}"),", with own limits","")'
        sources = [
            (f'{self._source}<>""', self._source),
            (f'{self._own_source}<>""', f'"Own limits: "&{self._own_source}'),
        ]
        specimen = self.fact("specimen", lambda spec: spec.specimen_inches and f"{spec.specimen_inches} inch")
        own_stability = flow.sheet.ref(edits.box.top, 4)
        return SpecificationCells(
            template.working("Specification", f'IF({self._number}=0,"",{choice}&{edited})'),
            template.working("Its sources", all_that_hold(sources, ". ")),
            template.working("Its specimens", f'IF({own_stability}="",{specimen},"")'),
            limits,
        )


def _is_slip(key: str, own: str, size: str) -> str:
    """Return the condition that a typed limit cannot be meant, such as 16% for 16, or kN for kgf."""
    quantity = QUANTITIES[key]
    low, high = _PLAUSIBLE_LIMITS.get(key) or quantity.plausible or (0, _UNBOUNDED)
    low = max(low, 1) if quantity.kind == "percent" else low
    standard = f"ROUND({own}*{size},9)"
    return f"IF(COUNT({own},{size})=2,AND({own}<>0,OR({standard}<{low:g},{standard}>{high:g})),FALSE)"


def _pick(column: Range, row: str) -> str:
    return f'IF({row}=0,"",IF(INDEX({column},{row})="{ABSENT}","",INDEX({column},{row})))'


def compared_ends(limit: Limit) -> list[float | None]:
    """Return the least and the greatest result that pass, allowing for the limit's rounding."""
    low, high = (None if end is None else const(end) for end in (limit.low, limit.high))
    return [end.value if end else None for end in widened(low, high, limit.decimals)]


def _printed(limit: Limit) -> str:
    ends = []
    for end, included, excluded, side in ((limit.low, "min", "above", 1), (limit.high, "max", "below", -1)):
        if end is not None:
            typed = excluded_end(end)
            is_excluded = typed is not None and side * (end - typed) > 0
            ends.append(f"{excluded} {typed:g}" if is_excluded else f"{included} {end:g}")
    return f"As given: {', '.join(ends)} {unit_after_number(limit.unit)}".strip()


class _Table:
    """The rows of limits, over a hidden table of every limit of every specification on offer."""

    def __init__(
        self,
        template: Template,
        flow: theme.Flow,
        offered: Sequence[Specification],
        number: str,
        units: Mapping[str, str],
        nominal_size: str,
        design_voids: str,
    ) -> None:
        self._template, self._flow, self._number = template, flow, number
        force, flow_unit = (template.unit_size(kind, units[kind]) for kind in ("force", "flow"))
        self._units = {
            "force": (f'{units["force"]}&""', force),
            "flow": (f'{units["flow"]}&""', flow_unit),
            "quotient": (f'IF({force}="","",{units["force"]}&"/mm")', force),
        }
        rows = [
            row
            for at, s in enumerate(offered, 1)
            for row in _rows(template, at, s, nominal_size, design_voids)
        ]
        names = ["key", "low", "high", "least", "most", "size", "same unit", "printed", "lacks"]
        self._columns = dict(zip(names, template.lists(names, rows), strict=True))

    def write(self, keys: Sequence[str]) -> dict[str, LimitCells]:
        self._flow.table(_HEADINGS, [], [theme.TEXT] * len(_HEADINGS))
        return {key: self._row(key) for key in keys}

    def _row(self, key: str) -> LimitCells:
        sheet, row, label = self._flow.sheet, self._flow.row, label_of(key)
        self._flow.skip()
        unit, size = self._units.get(QUANTITIES[key].kind, (quote_text(QUANTITIES[key].shown_unit), "1"))

        def working(name: str, formula: str) -> str:
            return self._template.working(f"{label}: {name}", formula)

        found = working("row", f'IFERROR(MATCH({self._number}&" {key}",{self._columns["key"]},0),0)')
        picked = {name: _pick(column, found) for name, column in self._columns.items()}
        same = f'AND({unit}<>"",{unit}={picked["same unit"]})'
        factor = working("factor", f'IFERROR(IF({same},1,{picked["size"]}/{size}),"")')
        standard, own, force = ([sheet.ref(row, left + side) for side in (0, 1)] for left in (2, 4, 6))
        self._own_inputs(key, row)
        slips = [_is_slip(key, cell, size) for cell in own]
        is_slip = working("implausible", f"OR({','.join(slips)})")
        bounds = []
        for side, (end, bound, sign) in enumerate((("low", "least", "-"), ("high", "most", ""))):
            shown = f'IFERROR({picked[end]}*{factor},"")'
            in_force = f'IF({own[side]}="",{standard[side]},IF(ISNUMBER({own[side]}),{own[side]},""))'
            for column, formula in ((2, shown), (6, in_force)):
                sheet.put(
                    row,
                    column + side,
                    Formula(formula),
                    theme.number(QUANTITIES[key].decimals).but(bold=column == 6),
                )
            compared = f'IF({own[side]}="",{picked[bound]}*{factor},{own[side]})'
            bounds.append(
                working(bound, f'IF(OR({force[side]}="",{is_slip}),{sign}{_UNBOUNDED:.0f},{compared})')
            )

        owns, forces = (sheet.range(row, left, row, left + 1) for left in (4, 6))
        hint = '", without the % sign."' if QUANTITIES[key].kind == "percent" else '"."'
        faults = [
            (f'COUNTA({owns})>COUNT({owns})+COUNTIF({owns},"{WAIVED}")', f'"Type a number, or {WAIVED}."'),
            (
                is_slip,
                f'"Your limit is too high or low. Type it in "&IF({unit}="","plain numbers",{unit})&{hint}',
            ),
            (f"{bounds[0]}>{bounds[1]}", '"The minimum is above the maximum."'),
            (f'AND({found}+COUNT({owns})>0,{size}="")', '"Choose the unit first."'),
            (f"AND({picked['lacks']}=1,COUNTA({owns})=0)", _NO_VMA if key == "VMA" else _NO_FIGURE),
        ]
        fault = working("fault", first_that_holds(faults))
        sheet.put(row, 0, label, theme.LABEL)
        sheet.put(row, 1, Formula(unit), theme.CENTRED)
        sheet.put(
            row,
            8,
            Formula(f'IF({fault}="",{picked["printed"]},{fault})'),
            theme.TEXT.but(font_size=10, indent=1),
        )
        state = working("state", f'IF({fault}<>"","{LACKING}",IF(COUNT({forces})>0,"{LIMITED}",""))')
        return LimitCells(label, unit, force[0], force[1], bounds[0], bounds[1], state, fault)

    def _own_inputs(self, key: str, row: int) -> None:
        entry = waivable_entry(address(row, 4), f'Type a number, or "{WAIVED}" for no limit.')
        self._template.inputs(f"own_{key}", self._flow.sheet, Box(row, 4, row, 5), entry, role="limit")


def _rows(
    template: Template, number: int, spec: Specification, nominal_size: str, design_voids: str
) -> list[list[Content]]:
    rows: dict[str, list[Content]] = {key: [*[None] * 7, 1] for key in spec.lacks}
    if spec.least_vma:
        least = _least_vma(spec, nominal_size, design_voids)
        least = template.working(f"{spec.title}: minimum VMA", least)
        lacks = Formula(f'IF({least}="{ABSENT}",1,0)')
        rows["VMA"] = [Formula(least), None, Formula(least), None, 1, None, None, lacks]
    for limit in spec.limits:
        key = limit.quantity
        if sum(other.quantity == key for other in spec.limits) > 1:
            raise InputError(
                f"{spec.title} limits {key} twice. A template takes one limit a quantity: keep one."
            )
        size = UNITS[QUANTITIES[key].kind][limit.unit or QUANTITIES[key].unit]
        ends = (limit.low, limit.high, *compared_ends(limit))
        rows[key] = [*ends, size, limit.same_unit, _printed(limit), 0]
    return [[f"{number} {key}", *(ABSENT if c is None else c for c in row)] for key, row in rows.items()]


def _least_vma(spec: Specification, nominal_size: str, design_voids: str) -> str:
    """Return `Specification.for_mix` as formula text."""
    size, columns = spec.nominal_size or nominal_size, VMA_TABLE_VOIDS[: len(spec.least_vma[0]) - 1]
    branches = []
    for row_size, *least in spec.least_vma:
        rises = (
            f"+{(after - before) / (end - start):g}*MAX(0,MIN({design_voids},{end:g})-{start:g})"
            for (start, before), (end, after) in pairwise(zip(columns, least, strict=True))
        )
        branches.append((f"{size}={row_size}", f"{least[0]}{''.join(rises)}"))
    tabled = first_that_holds(branches, f'"{ABSENT}"')
    return f'IF(AND({design_voids}>={columns[0]},{design_voids}<={columns[-1]}),{tabled},"{ABSENT}")'
