"""The Planning sheet: where the optimum probably lies, whether it will pass, and which set to make next."""

from collections.abc import Sequence
from dataclasses import dataclass

from mixsheet.expressions.tree import var
from mixsheet.marshall.history import CURVES, History
from mixsheet.marshall.planning import UNLIKE, Z_90
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.models.predictor import Predictor
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Box, Chart, Content, Formula, quote_text
from mixsheet.templates.common import Template, side_note
from mixsheet.templates.design.aggregates import Aggregates
from mixsheet.templates.design.charts import BLUE, ORANGE, place_charts
from mixsheet.templates.design.live_chart import LiveChart, Scale, limit_ends
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.optimum import TITLES, axis_name
from mixsheet.templates.design.plan import STRENGTHS, VOLUMETRICS, Outlook, Plan
from mixsheet.templates.design.plan_models import PlanModels
from mixsheet.templates.design.setup import BY_MIX, Setup
from mixsheet.templates.design.specimens import Specimens
from mixsheet.templates.design.unchecked import in_a_sentence
from mixsheet.templates.formulas import all_that_hold, first_that_holds
from mixsheet.templates.limits import SpecificationCells, label_of
from mixsheet.wording import counted

_LAST = 7
_CHART_ROWS = 13
_DRAWN_STEPS = 16
# In percent of binder: a set this near the estimate is at it, and the next ones lie a step to either side.
_NEAR, _STEP = 0.2, 0.5
_PERCENT = theme.NUMBER.but(num_format='[>0.99]"over 99%";[<0.01]"under 1%";0%')
_SHOWN = (*VOLUMETRICS[:6], *STRENGTHS, "marshall_quotient", *VOLUMETRICS[6:])


@dataclass(frozen=True)
class Planning:
    """Cells, blank while there is no plan. Binder contents are on the workbook's basis.

    `figures` are the "optimum_binder", its "low" and "high", the "next_binder" and the "chance_of_passing".
    """

    figures: dict[str, str]
    outlooks: dict[str, Outlook]
    basis: str
    notes: list[str]


def add_planning(
    template: Template,
    setup: Setup,
    aggregates: Aggregates,
    mix: Mix,
    specimens: Specimens,
    spec: SpecificationCells,
    design_voids: str,
    result: str,
    predictors: Sequence[Predictor],
    history: History,
) -> Planning:
    """Add the sheet, which nothing else in the workbook reads. `result` is the design's optimum."""
    sheet = template.sheet("Planning", [34, *[11.5] * _LAST])
    flow = theme.Flow(sheet, _LAST)
    flow.title("Planning")
    flow.note(
        "Type each set on the Specimens sheet when it is tested. This sheet estimates the binder content at "
        "the design air voids. Estimates are not test results, and are not in the report."
    )
    plan = Plan(template, mix, specimens, design_voids, history)
    why_none = template.working(
        "Why there is no plan", _why_none(setup, specimens, plan, design_voids, history, predictors)
    )
    ready = template.working("There is a plan", f'{why_none}=""')
    # The models come last on the sheet, but the strength curves start from them.
    below = theme.Flow(sheet, _LAST, row=flow.row + 15 + len(_SHOWN) + 2 * _CHART_ROWS)
    PlanModels(template, setup, aggregates, mix, plan, below, ready).write(predictors, history)
    found, chance = plan.outlooks(spec.limits)

    def shown(cell: str) -> str:
        return template.working("Planned", f'IF({ready},{cell},"")')

    outlooks = {key: Outlook(*map(shown, found[key])) for key in _SHOWN}
    middle, low, high = (plan.keep(plan.on_basis(plan.optimum.at(z))).value for z in (0, -Z_90, Z_90))
    figures = {
        "optimum_binder": shown(f"ROUND({middle},2)"),
        "low": shown(f"ROUNDDOWN({low},2)"),
        "high": shown(f"ROUNDUP({high},2)"),
        "next_binder": shown(_next_binder(template, specimens, middle)),
        "chance_of_passing": shown(chance),
    }
    basis = template.working("Basis of the plan", _basis(plan, history))
    notes = [
        template.working("Planning: note", f'IF({ready},{text},"")')
        for text in _notes(plan, spec, outlooks, history)
    ]
    done = f'IF({result}="",""," The design has enough sets: use the Optimum sheet, not this estimate.")'
    flow.paragraph(Formula(f"IF({ready},{basis}&{done},{why_none})"), theme.PARAGRAPH.but(bold=True), lines=2)
    units = _units(template, setup, mix)
    _write_figures(flow, figures, units["binder"], notes[1])
    flow.paragraph(Formula(notes[0]), theme.PARAGRAPH.but(font_color=theme.RED), lines=2)
    _write_outlooks(flow, outlooks, spec, units)
    flow.note("Solid lines are the estimates, dotted ones their 90 % bands, and dashed ones the limits.")
    charts = _charts(template, plan, specimens, spec, ready, units, figures["optimum_binder"], outlooks)
    place_charts(sheet, charts, flow.row, [(0, 2), (3, _LAST)], _CHART_ROWS)
    return Planning(figures, outlooks, basis, [why_none, *notes])


def _why_none(
    setup: Setup,
    specimens: Specimens,
    plan: Plan,
    design_voids: str,
    history: History,
    predictors: Sequence[Predictor],
) -> str:
    tested = ",".join(means["count"] for means in specimens.sets)
    faulty = ",".join(f'{block.fault}<>""' for block in specimens.blocks[: len(specimens.sets)])
    has_start = "TRUE" if history.series or predictors else f'{setup.course}<>""'
    first = "Make a first set of three where you expect the optimum, or at 5.0 %."
    optimum = plan.optimum.mean.value
    return first_that_holds(
        [
            (f'AND({specimens.fault}<>"",OR(SUM({tested})>0,{faulty}))', specimens.fault),
            (
                f"AND(SUM({tested})>0,{plan.sets}=0)",
                '"To calculate the air voids, type Gmb and Gmm. In place of Gmm you can type Gb and Gse."',
            ),
            (f"{design_voids}<>{plan.target.value}", '"Type the design air voids."'),
            (f"AND({plan.sets}=0,NOT({has_start}))", quote_text(first)),
            (
                f"OR({optimum}<1,{optimum}>15)",
                '"No binder content from 1 to 15 % would give the design air voids."',
            ),
        ]
    )


def _basis(plan: Plan, history: History) -> str:
    source = (
        f"From {counted(history.series, 'earlier design')}"
        if history.series
        else "With no history: from the rule of thumb (0.4 % more binder gives 1 % less air voids)"
    )
    sets = f'IF({plan.sets}=0,"no trial set yet",{plan.sets}&IF({plan.sets}=1," trial set"," trial sets"))'
    return f'"{source} and "&{sets}&"."'


def _notes(plan: Plan, spec: SpecificationCells, outlooks: dict[str, Outlook], history: History) -> list[str]:
    """Return formula text for a warning of a trial unlike the history, and for what the chance leaves out."""
    curves = {"Va": plan.voids, **plan.curves}
    unlike = all_that_hold(
        (
            f"AND({history.curves[key].series}>0,{curves[key].surprise.value}>{UNLIKE})",
            quote_text(in_a_sentence(key)),
        )
        for key in ("Va", *STRENGTHS)
    )
    uncounted = all_that_hold(
        (
            f'AND({limit.state}<>"",{outlooks[key].chance}="")' if key in outlooks else f'{limit.state}<>""',
            quote_text(in_a_sentence(key)),
        )
        for key, limit in spec.limits.items()
    )
    return [
        f'IF({unlike}="","","The trial is unlike the history in "&{unlike}&", so the intervals are wider.")',
        f'IF({uncounted}="","","The chance does not include: "&{uncounted}&".")',
    ]


def _next_binder(template: Template, specimens: Specimens, estimate: str) -> str:
    """Return formula text: the estimate, then a step leaner and a step richer, then the estimate again."""
    middle = template.working("Estimate, to 0.1 %", f"ROUND({estimate},1)")

    def untested(low: float, high: float) -> str:
        offsets = ((s["count"], f"ROUND(N({s['binder']})-{middle},9)") for s in specimens.sets)
        return "NOT(OR(" + ",".join(f"AND({n}>0,{gap}>={low},{gap}<={high})" for n, gap in offsets) + "))"

    beyond = _NEAR + 0.001
    return first_that_holds(
        [
            (untested(-_NEAR, _NEAR), middle),
            (untested(-2 * _STEP, -beyond), f"ROUND({middle}-{_STEP},1)"),
            (untested(beyond, 2 * _STEP), f"ROUND({middle}+{_STEP},1)"),
        ],
        middle,
    )


def _units(template: Template, setup: Setup, mix: Mix) -> dict[str, str]:
    """Return cells with the units, which are the standard ones until Setup names others."""
    chosen = {
        "binder": (setup.basis, BY_MIX),
        "stability": (setup.force_unit, "kN"),
        "flow": (setup.flow_unit, "mm"),
        "marshall_quotient": (mix.quotient_unit, "kN/mm"),
    }
    return {
        key: template.working("Planning: unit", f'IF({cell}="","{usual}",{cell})')
        for key, (cell, usual) in chosen.items()
    }


def _write_figures(flow: theme.Flow, figures: dict[str, str], basis: str, uncounted: str) -> None:
    centred = theme.number(2).but(align="center")
    interval = f'IF({figures["low"]}="","",FIXED({figures["low"]},2)&" to "&FIXED({figures["high"]},2))'
    order = "First at the estimate, then 0.5 % below and above it. A design needs three binder contents."
    flow.skip()
    for label, formula, style, note in (
        (
            Formula(f'"Estimated optimum ("&{basis}&")"'),
            figures["optimum_binder"],
            centred.but(bold=True),
            None,
        ),
        ("Its 90 % interval", interval, centred, None),
        ("Make the next set at", figures["next_binder"], theme.number(1, centred).but(bold=True), order),
        (
            "Chance of meeting the limits",
            figures["chance_of_passing"],
            _PERCENT.but(align="center"),
            Formula(uncounted),
        ),
    ):
        if note:
            side_note(flow.sheet, Box(flow.row, 3, flow.row, _LAST), note)
            flow.sheet.heights[flow.row] = 29
        flow.field(label, Formula(formula), style, 2)


def _write_outlooks(
    flow: theme.Flow, outlooks: dict[str, Outlook], spec: SpecificationCells, units: dict[str, str]
) -> None:
    headings = ["At the optimum", "Unit", "Expected", "90 %, low", "90 %, high", "Min", "Max", "Chance"]
    flow.table(headings, [], [theme.TEXT] * len(headings))
    for key, outlook in outlooks.items():
        limit, number = spec.limits.get(key), theme.number(QUANTITIES[key].decimals)
        unit: Content = Formula(units[key]) if key in units else QUANTITIES[key].shown_unit
        flow.sheet.put(flow.row, 0, label_of(key), theme.LABEL)
        flow.sheet.put(flow.row, 1, unit, theme.CENTRED)
        figures = [*outlook[:3], *(limit_ends(limit) or ['""'] * 2)]
        cells = flow.sheet.put_row(flow.row, 2, map(Formula, figures), number)
        flow.sheet.put(flow.row, _LAST, Formula(outlook.chance), _PERCENT)
        Mix.format_forces(flow.sheet, cells.box)
        flow.skip()


def _charts(
    template: Template,
    plan: Plan,
    specimens: Specimens,
    spec: SpecificationCells,
    ready: str,
    units: dict[str, str],
    optimum: str,
    outlooks: dict[str, Outlook],
) -> list[Chart]:
    def shown(cell: str) -> str:
        return plan.cell(f'IF({ready},{cell},"")')

    middle, tested = plan.optimum.mean.value, ",".join(means["Pb"] for means in specimens.sets)
    low, high = (
        var(plan.cell(f"{end}({middle}{side},{tested})")) for end, side in (("MIN", "-1"), ("MAX", "+1"))
    )
    binders = [plan.keep(low + (high - low) * at / _DRAWN_STEPS) for at in range(_DRAWN_STEPS + 1)]
    places = [shown(plan.keep(plan.on_basis(binder)).value) for binder in binders]
    x_scale = Scale(template, [places[0], places[-1]], is_binder=True)
    x_title = Formula(f'"Binder ("&{units["binder"]}&")"')
    y_units = units | {"Va": '"%"', "Gmb": '""'}
    charts = []
    for key in CURVES:
        bands = [[shown(end.value) for end in plan.band(key, binder)] for binder in binders]
        points = [(means["binder"], shown(means[key])) for means in specimens.sets]
        limit = spec.limits.get(key)
        drawn = [*(cell for band in bands for cell in band[1:]), *(y for _, y in points), *limit_ends(limit)]
        chart = LiveChart(template, x_scale, Scale(template, drawn))
        chart.add_limits(limit)
        for at, line in enumerate(zip(*bands, strict=True)):
            looks = {"line": "round_dot", "line_width": 1.25} if at else {"line": "solid"}
            chart.add(list(zip(places, line, strict=True)), color=BLUE, marker=None, **looks)
        chart.add(points, color=theme.NAVY, marker_size=6)
        chart.add([(optimum, outlooks[key].expected)], color=ORANGE, marker="diamond", marker_size=9)
        charts.append(chart.chart(TITLES[key], x_title, axis_name(key), y_units[key]))
    return charts
