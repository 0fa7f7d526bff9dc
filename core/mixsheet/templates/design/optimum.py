"""The Optimum sheet: the rule and the fit, the optimum binder content, the set means and the six curves."""

from dataclasses import dataclass

from mixsheet.expressions.excel import to_excel
from mixsheet.expressions.tree import cases, is_level, var
from mixsheet.marshall import optimum
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.sheets import theme
from mixsheet.sheets.entries import choice_entry, quantity_entry
from mixsheet.sheets.layout import Box, Chart, Content, Formula, Range, Style
from mixsheet.templates.common import Template, side_note
from mixsheet.templates.design.charts import BLUE, ORANGE, place_charts
from mixsheet.templates.design.curves import Curves
from mixsheet.templates.design.listing import filled_down, listed
from mixsheet.templates.design.live_chart import LiveChart, Scale, limit_ends
from mixsheet.templates.design.method import Method, method_in_words, no_optimum, why_none
from mixsheet.templates.design.mix import OTHER_TESTS, Mix
from mixsheet.templates.design.setup import Setup
from mixsheet.templates.design.specimen_set import SETS
from mixsheet.templates.design.specimens import Specimens
from mixsheet.templates.formulas import first_that_holds, with_unit
from mixsheet.templates.limits import SpecificationCells
from mixsheet.wording import capitalised

MEANS = {
    "binder": 2,
    "count": 0,
    "Gmb": 3,
    "Gmm": 3,
    "Va": 2,
    "VMA": 2,
    "VFA": 1,
    "stability": 2,
    "flow": 2,
    "marshall_quotient": 2,
}
TITLES = {
    "Gmb": "Bulk specific gravity",
    "stability": "Stability",
    "flow": "Flow",
    "Va": "Air voids",
    "VMA": "Voids in the mineral aggregate",
    "VFA": "Voids filled with asphalt",
}
# A control or soaked set counts if its binder content lies within a plant's usual tolerance of the optimum.
NEAR_OPTIMUM = 0.3
# A set speaks for the optimum if it lies within half the usual step between binder contents.
_AT_OPTIMUM = 0.25
# Soaking may leave a mix a little stronger by chance, but not by more than this, in percent.
_MOST_RETAINED = 110
_DRAWN_STEPS = 60
CAPTION = "Dots are set means, lines are the fits, dashed lines are limits, and the diamond is the optimum."
_WIDTHS = [28, *[9.6] * 9]


@dataclass(frozen=True)
class Optimum:
    """Addresses for any sheet. `binder` is on the chosen basis; while it is blank, `reason` says why.

    `properties` are at the optimum, by quantity. `means` is the sorted table of `MEANS`, under `headings`.
    `soaking_note` says why there is no retained stability, although its sets were tested.
    `near_sets` pairs each set's means with the curves' values there, which are blank far from the optimum.
    `remark` is left free on the sheet, for the verdict.
    """

    binder: str
    reason: str
    method: str
    points: dict[str, str]
    properties: dict[str, str]
    headings: list[Content]
    means: Range
    charts: list[Chart]
    soaking_note: str
    near_sets: list[tuple[dict[str, str], dict[str, str]]]
    remark: Box


def add_method(template: Template, implied_voids: str) -> Method:
    """Start the sheet. `implied_voids` is the cell with the specification's design air voids."""
    flow = theme.Flow(template.sheet("Optimum", _WIDTHS, pages=1), len(_WIDTHS) - 1)
    flow.title("Optimum binder content")
    rules = (
        "voids: at the design air voids. mean-of-three: also at the peaks of stability and Gmb. "
        "passing-range: the middle of the range that passes."
    )
    rule = template.field(flow, "rule", "Rule", choice_entry(optimum.RULES), rules, span=2, default="voids")
    fits = "A smooth curve through the set means, or straight lines between them."
    fit = template.field(flow, "fit", "Fit", choice_entry(optimum.FITS), fits, span=2, default="quadratic")
    usual = template.working(
        "Usual design voids", f'IF({implied_voids}="",{optimum.DESIGN_VOIDS},{implied_voids})'
    )
    note = Formula(f'"If empty: "&FIXED({usual},1)&" %."')
    typed = template.field(
        flow, "design_voids", "Design air voids (%)", quantity_entry("design_voids"), note, span=2
    )
    voids = template.working("Design air voids", f'IF({typed}="",{usual},{typed})')
    return Method(flow, rule, fit, voids)


def add_optimum(
    template: Template,
    method: Method,
    setup: Setup,
    mix: Mix,
    specimens: Specimens,
    spec: SpecificationCells,
) -> Optimum:
    curves = Curves(template, specimens, method.fit)
    passing = curves.passing_range(mix, spec.limits)
    points = {
        "voids": curves.at_voids(method.design_voids),
        "stability": curves.curves["stability"].peak(template, "Stability"),
        "Gmb": curves.curves["Gmb"].peak(template, "Gmb"),
        "low": passing.low,
        "high": passing.high,
    }
    whys = why_none(template, method, mix, curves, points, passing, spec)
    reason = template.working("Why there is no optimum", no_optimum(method, specimens, curves, whys))
    nearest, exact = (
        template.working("Optimum", f'IF({reason}="",{_by_rule(method, points, decimals)},"")')
        for decimals in (2, 6)
    )
    binder = _rounded_inwards(template, method, nearest, exact, mix, curves, spec)
    soaking_note = _soaking_note(template, specimens, binder)
    measured = f'IF(OR({binder}="",{soaking_note}<>""),"",{specimens.retained_stability})'
    has_sets = "+".join(block.means["count"] for block in specimens.blocks[SETS:]) + ">0"
    retained = f"IF({has_sets},{measured},{setup.in_use(template, 'retained_stability')})"
    properties = _properties(template, binder, mix, curves, template.working("Retained, in use", retained))

    flow = method.flow
    flow.section("Result")
    _write_result(flow, setup, binder, reason, points, whys, curves)
    remark = Box(flow.row, 0, flow.row, flow.right)
    flow.paragraph(None, lines=4)
    flow.section("Set means")
    headings = _headings(setup, mix)
    means = _write_means(template, flow, headings, specimens)
    flow.note(CAPTION)
    charts = _charts(template, curves, setup, binder, properties, spec)
    place_charts(flow.sheet, charts, flow.row, [(0, 3), (4, 9)], 15)
    words = template.working("Method", method_in_words(method, points, f"{binder}<>{nearest}"))
    near = [
        (each, _readings(template, _if_near(template, each, binder), mix, curves)) for each in specimens.sets
    ]
    return Optimum(
        binder, reason, words, points, properties, headings, means, charts, soaking_note, near, remark
    )


def _if_near(template: Template, means: dict[str, str], optimum: str) -> str:
    own = means["binder"]
    near = f'IF(ROUND(ABS({own}-{optimum}),9)<={_AT_OPTIMUM},{own},"")'
    return template.working("Set near the optimum", f'IF(COUNT({own},{optimum})=2,{near},"")')


def _by_rule(method: Method, points: dict[str, str], decimals: int) -> str:
    of_curves = (
        (is_level("rule", rule), optimum.optimum_of_curves(rule, var("voids"), var, decimals))
        for rule in optimum.RULES[:2]
    )
    middle = is_level("rule", "passing-range"), optimum.optimum([var("low"), var("high")], decimals)
    return to_excel(cases([*of_curves, middle]), points | {"rule": method.rule})


def _rounded_inwards(
    template: Template,
    method: Method,
    nearest: str,
    exact: str,
    mix: Mix,
    curves: Curves,
    spec: SpecificationCells,
) -> str:
    """Return a cell with the optimum: the nearest 0.01 %, unless only that rounding breaks a limit."""
    working = template.working
    other = working(
        "Optimum, rounded the other way", f'IFERROR(ROUND({nearest}+SIGN({exact}-{nearest})/100,2),"")'
    )

    def broken(binder: str) -> str:
        values = _readings(template, binder, mix, curves)
        if binder == exact:
            values["Va"] = working("Va", f'IF({method.rule}="voids",{method.design_voids},{values["Va"]})')
        limited = [(limit, values[key]) for key, limit in spec.limits.items() if key in values]
        counts = (f"IF(ISNUMBER({value}),IF({limit.within(value)},0,1),1)" for limit, value in limited)
        return working("Limits not met", "+".join(counts))

    is_better = f"MAX({broken(exact)},{broken(other)})<{broken(nearest)}"
    return working("Optimum in use", f"IF({is_better},{other},{nearest})")


def _readings(template: Template, binder: str, mix: Mix, curves: Curves) -> dict[str, str]:
    """Return cells with all that depends on the binder content."""
    found = {
        key: template.working(key, f'IF({binder}="","",IFERROR({curve.value(binder)},""))')
        for key, curve in curves.curves.items()
    }
    formulas = {
        key: mix.formula(key, binder, stability=found["stability"], flow=found["flow"]) for key in mix.derived
    }
    # Where every set has a measured Gmm, Gb may be unknown.
    formulas["Gmm"] = (
        f'IF({mix.cells["Gse"]}="",IFERROR({found["Gmb"]}/(1-{found["Va"]}/100),""),{formulas["Gmm"]})'
    )
    return found | {key: template.working(key, formula) for key, formula in formulas.items()}


def _soaking_note(template: Template, specimens: Specimens, optimum: str) -> str:
    binders = [block.means["binder"] for block in specimens.blocks[SETS:]]
    far = ",".join(f"ROUND(ABS({binder}-{optimum}),9)>{NEAR_OPTIMUM}" for binder in binders)
    start = '"Retained stability is not reported: '
    words = first_that_holds(
        [
            (f'OR({optimum}="",{specimens.retained_stability}="")', '""'),
            (
                f"COUNT({','.join(binders)})<2",
                f'{start}type the binder content of the control and soaked sets."',
            ),
            (
                f"OR({far})",
                f'{start}its sets have "&FIXED({binders[0]},2)&" and "&FIXED({binders[1]},2)&" % of binder, '
                f'more than {NEAR_OPTIMUM} % from the optimum."',
            ),
            (
                f"{specimens.retained_stability}>{_MOST_RETAINED}",
                f'{start}it would be "&FIXED({specimens.retained_stability},0)&" %. Are the control and '
                'soaked sets swapped?"',
            ),
        ]
    )
    return template.working("Why no retained stability", words)


def _properties(template: Template, binder: str, mix: Mix, curves: Curves, retained: str) -> dict[str, str]:
    loss = template.working("Loss of stability", f'IFERROR(100-{retained},"")')
    constants = {key: mix.cells[key] for key in ("Gb", "Gsb", "Gse", "P200", "NMAS", *OTHER_TESTS)}
    soaking = {"retained_stability": retained, "stability_loss": loss}
    return _readings(template, binder, mix, curves) | constants | soaking


def _write_result(
    flow: theme.Flow,
    setup: Setup,
    binder: str,
    reason: str,
    points: dict[str, str],
    whys: dict[str, str],
    curves: Curves,
) -> None:
    centred = theme.number(2).but(align="center")
    span = f'IF({whys["passing"]}="",FIXED({points["low"]},2)&" to "&FIXED({points["high"]},2),"")'
    ready = f"AND({curves.least_sets}<={SETS},{curves.highest}>0)"
    lines: list[tuple[Content, str, Style, str]] = [
        (with_unit("Optimum", setup.basis), binder, centred.but(bold=True, font_size=14), reason),
        *(
            (label, value, centred, f'IF({ready},{whys[key]},"")')
            for label, key, value in (
                ("At the design air voids", "voids", points["voids"]),
                ("At peak stability", "stability", points["stability"]),
                ("At peak Gmb", "Gmb", points["Gmb"]),
                ("Range that passes", "passing", span),
            )
        ),
    ]
    flow.sheet.heights[flow.row] = 30
    for label, value, style, why in lines:
        side_note(flow.sheet, Box(flow.row, 3, flow.row, flow.right), Formula(why))
        flow.field(label, Formula(value), style, 2)


def _headings(setup: Setup, mix: Mix) -> list[Content]:
    return [
        *(with_unit("Binder", setup.basis), "Tested", "Gmb", "Gmm", "Va (%)", "VMA (%)", "VFA (%)"),
        *(
            with_unit("Stability", setup.force_unit),
            with_unit("Flow", setup.flow_unit),
            with_unit("Quotient", mix.quotient_unit),
        ),
    ]


def _means_table(flow: theme.Flow, headings: list[Content], rows: list[list[Formula]]) -> Range:
    flow.sheet.heights[flow.row] = 32
    box = flow.table(
        headings, rows, [theme.number(decimals).but(align="center") for decimals in MEANS.values()]
    )
    Mix.format_forces(flow.sheet, box._replace(left=box.right - 2, right=box.right - 2))
    Mix.format_forces(flow.sheet, box._replace(left=box.right))
    return Range(flow.sheet.name, box)


def _write_means(
    template: Template, flow: theme.Flow, headings: list[Content], specimens: Specimens
) -> Range:
    rows = [
        [Formula(f'IF(AND({each["count"]}>0,ISNUMBER({each["binder"]})),{each["binder"]},"")')]
        for each in specimens.sets
    ]
    (tested,) = template.lists(["Tested binder contents"], rows)

    def sorted_row(rank: int) -> list[Formula]:
        which = f"MATCH(SMALL({tested},{rank}),{tested},0)"
        return [
            Formula(f'IFERROR(CHOOSE({which},{",".join(each[key] for each in specimens.sets)}),"")')
            for key in MEANS
        ]

    return _means_table(flow, headings, [sorted_row(rank) for rank in range(1, SETS + 1)])


def axis_name(key: str) -> str:
    """Return a property's short name, for a chart's axis."""
    return capitalised(QUANTITIES[key].name)


def _charts(
    template: Template,
    curves: Curves,
    setup: Setup,
    binder: str,
    properties: dict[str, str],
    spec: SpecificationCells,
) -> list[Chart]:
    charts = []
    units = {"stability": setup.force_unit, "flow": setup.flow_unit, "Gmb": '""'}
    binders = Scale(template, [curve.tested for curve in curves.curves.values()], is_binder=True)
    steps = listed(template, "Step", list(map(str, range(_DRAWN_STEPS + 1))))
    for key, curve in curves.curves.items():
        span = f"({curve.high}-{curve.low})/{_DRAWN_STEPS}"
        x = filled_down(
            template, "Binder", f"MIN({curve.high},{curve.low}+{steps.beside}*{span})", len(steps.cells)
        )
        y = filled_down(template, key, f'IFERROR({curve.value(x.beside)},"")', len(steps.cells))
        limit = spec.limits.get(key)
        means = [mean for _, mean in curve.points]
        chart = LiveChart(template, binders, Scale(template, [y.range, *means, *limit_ends(limit)]))
        chart.add_limits(limit)
        chart.add_columns(x, y, color=BLUE, marker=None, line="solid")
        chart.add(curve.points, color=theme.NAVY, marker_size=6)
        chart.add([(binder, properties[key])], color=ORANGE, marker="diamond", marker_size=9)
        charts.append(
            chart.chart(TITLES[key], with_unit("Binder", setup.basis), axis_name(key), units.get(key, '"%"'))
        )
    return charts
