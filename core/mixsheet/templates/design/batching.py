"""The Batching sheet: what to weigh out for each binder content."""

from collections.abc import Sequence

from mixsheet.expressions.tree import Expr, at_least, choose, present, var
from mixsheet.marshall.reclaimed import binder_replacement, new_binder
from mixsheet.sheets import theme
from mixsheet.sheets.entries import number_entry
from mixsheet.sheets.layout import Content, Formula
from mixsheet.templates.common import Template
from mixsheet.templates.design.aggregates import Aggregates
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.setup import Setup
from mixsheet.templates.formulas import live, with_unit

_GRAMS = theme.number(1)
# In percent of the aggregate, from the inputs of `Mix.derived` and "old".
_WHOLE, _OLD = Mix.derived["Pb_by_aggregate"], var("old")
_NEW_BINDER = choose(at_least(_WHOLE, _OLD), new_binder(_WHOLE, _OLD))
_IS_RECLAIMED = at_least(_OLD, 1e-6)
_REPLACEMENT = choose(_IS_RECLAIMED, binder_replacement(_WHOLE, _OLD))


def add_batching(
    template: Template, setup: Setup, aggregates: Aggregates, mix: Mix, binders: Sequence[str], optimum: str
) -> dict[str, str]:
    """Add the sheet. Returns the optimum's "new_binder", in % of mix, and "binder_replacement"."""
    flow = theme.Flow(template.sheet("Batching", [30, *[14] * 6], pages=1), 6)
    flow.title("Batching")
    flow.note("Shares come from the Aggregates sheet, and binder contents from the Specimens sheet.")
    note = "Dry mass for one specimen or one batch, without old binder."
    mass = template.field(flow, "batch_mass", "Aggregate in a batch (g)", number_entry(100, 1e6, 1), note)
    flow.paragraph(Formula(aggregates.fault), theme.PARAGRAPH.but(bold=True, font_color=theme.RED))

    flow.section("Stockpiles")
    rows = []
    for count, pile in enumerate(aggregates.stockpiles, 1):
        weighs = f"AND({aggregates.shares_sound},ISNUMBER({mass}),{pile.is_used})"
        so_far = "+".join(other.weighed for other in aggregates.stockpiles[:count])
        old = f'IF(N({pile.binder})>0,{mass}*({pile.weighed}-{pile.share})/100,"")'
        masses = [f"{mass}*({part})/100" for part in (pile.weighed, so_far, pile.share)]
        shown = [f'IF({pile.is_used},{text},"")' for text in (pile.name, pile.share)]
        rows.append([*map(Formula, shown), *(Formula(f'IF({weighs},{text},"")') for text in (*masses, old))])
    headings = ["Stockpile", "Share (%)", "Mass to weigh (g)", "Running total (g)", "Aggregate in it (g)"]
    styles = [theme.TEXT, _GRAMS, _GRAMS.but(bold=True), *[_GRAMS] * 3]
    flow.table([*headings, "Old binder in it (g)"], rows, styles)

    flow.section("Binder")
    shares = ",".join(f"{pile.share},{pile.binder}" for pile in aggregates.stockpiles)
    # With no stockpiles there is no old binder; with a fault among them it is unknown.
    old = template.working("Old binder in a batch", f"IF(COUNTA({shares})=0,0,{aggregates.old_binder})")
    batch = var("mass") / 100
    labelled = [*((f"Set {at}", binder) for at, binder in enumerate(binders, 1)), ("Optimum", optimum)]
    columns: list[tuple[Content, Expr]] = [
        (with_unit("Binder", setup.basis), var("binder")),
        ("New binder to add (g)", batch * _NEW_BINDER),
        ("Old binder (g)", choose(present(_REPLACEMENT), batch * _OLD)),
        ("All binder (g)", batch * _WHOLE),
        ("Whole batch (g)", batch * (100 + _WHOLE)),
        ("Binder replacement (%)", _REPLACEMENT),
    ]
    flow.sheet.heights[flow.row] = 46
    flow.table(
        ["Set", *(heading for heading, _ in columns)],
        [
            [label, *(live(e, **mix.cells, binder=binder, mass=mass, old=old) for _, e in columns)]
            for label, binder in labelled
        ],
        [theme.LABEL, theme.number(2), _GRAMS.but(bold=True), *[_GRAMS] * 4],
    )
    flow.note("New binder is blank if the reclaimed material already brings more binder than is needed.")
    found = {"new_binder": _NEW_BINDER * mix.derived["Ps"] / 100, "binder_replacement": _REPLACEMENT}
    cells = mix.cells | {"binder": optimum, "old": old}
    return {key: template.working(key, live(expression, **cells)) for key, expression in found.items()}
