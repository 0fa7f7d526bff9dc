"""The Optimum sheet's words: the rule and the fit, and why they may give no optimum."""

from dataclasses import dataclass

from mixsheet.marshall import optimum
from mixsheet.sheets import theme
from mixsheet.templates.common import Template
from mixsheet.templates.design.curves import PROPERTIES, Curves, PassingRange
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.setup import is_plausible
from mixsheet.templates.design.specimen_set import SETS
from mixsheet.templates.design.specimens import Specimens
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.limits import SpecificationCells


@dataclass(frozen=True)
class Method:
    """The sheet's inputs, which the specification needs before the rest of the sheet can be written.

    `design_voids` are those in force: the typed ones, or else the specification's.
    """

    flow: theme.Flow
    rule: str
    fit: str
    design_voids: str


def why_none(
    template: Template,
    method: Method,
    mix: Mix,
    curves: Curves,
    points: dict[str, str],
    passing: PassingRange,
    spec: SpecificationCells,
) -> dict[str, str]:
    """For each binder content that a rule may need, a cell that says why there is none."""

    def lacking(key: str) -> tuple[str, str]:
        curve = curves.curves[key]
        name = "air voids" if key == "Va" else key
        needs = f'"A "&{method.fit}&" fit needs {name} at "&{curves.least_sets}&" binder contents'
        needs += f'. You have "&{curve.count}&"."'
        hints = {
            "Va": (
                f"{curves.curves['Gmb'].count}>{curve.count}",
                '" Give each Gmm, or Gb with Gse or one Gmm."',
            ),
            "VMA": (f'{mix.gsb}=""', '" Give Gsb."'),
        }
        return f"NOT({curve.exists})", needs + (f"&{first_that_holds([hints[key]])}" if key in hints else "")

    voids = ",".join(mean for _, mean in curves.curves["Va"].points)
    never = (
        f'"The air voids curve must fall through "&{method.design_voids}&" % once, and it does not: '
        f'the sets have "&FIXED(MIN({voids}),1)&" to "&FIXED(MAX({voids}),1)&" %. Check or add sets."'
    )
    whys = {
        "voids": [
            (f"NOT({is_plausible('design_voids', method.design_voids)})", '"Type the design air voids."'),
            lacking("Va"),
            (f'{points["voids"]}=""', never),
        ],
        **{
            key: [lacking(key), (f'{points[key]}=""', f'"The {key} curve has no peak in the tested range."')]
            for key in ("stability", "Gmb")
        },
    }
    limited = {
        key: f"COUNT({spec.limits[key].low},{spec.limits[key].high})>0"
        for key in PROPERTIES
        if key in spec.limits
    }
    whys["passing"] = [
        (f"NOT(OR({','.join(limited.values())}))", '"A passing range needs limits: choose a specification."'),
        *((f"AND({condition},{lacking(key)[0]})", lacking(key)[1]) for key, condition in limited.items()),
        (f"{passing.runs}=0", '"No binder content in the tested range passes every limit."'),
        (f"{passing.runs}>1", '"The binder contents that pass every limit fall into separate ranges."'),
    ]
    return {
        key: template.working(f"Why none: {key}", first_that_holds(reasons)) for key, reasons in whys.items()
    }


def no_optimum(method: Method, specimens: Specimens, curves: Curves, whys: dict[str, str]) -> str:
    three = first_that_holds((f'{whys[key]}<>""', whys[key]) for key in ("voids", "stability", "Gmb"))
    by_rule = zip(optimum.RULES, (whys["voids"], three, whys["passing"]), strict=True)
    return first_that_holds(
        [
            (f'{specimens.fault}<>""', specimens.fault),
            (f"{curves.highest}=0", '"Type the results on the Specimens sheet."'),
            (f"{curves.least_sets}>{SETS}", '"Choose a fit."'),
            *((f'{method.rule}="{rule}"', why) for rule, why in by_rule),
        ],
        '"Choose a rule."',
    )


def method_in_words(method: Method, points: dict[str, str], moved: str) -> str:
    """Return formula text. `moved` is the condition that the optimum was not rounded to the nearest."""

    def shown(key: str) -> str:
        return f'IF({points[key]}="",""," ("&FIXED({points[key]},2)&")")'

    voids = f'FIXED(N({method.design_voids}),1)&"\u00a0% air voids"'
    rules = (
        f'"the binder content at "&{voids}',
        f'"the mean of the binder contents at peak stability"&{shown("stability")}&", at peak Gmb"'
        f'&{shown("Gmb")}&" and at "&{voids}&{shown("voids")}',
        f'"the middle of the range that passes every limit"&IF({points["low"]}="",""," ("'
        f'&FIXED({points["low"]},2)&" to "&FIXED({points["high"]},2)&")")',
    )
    rounding = '" It is rounded to the side that meets the limits."'
    meaning = first_that_holds(
        (f'{method.rule}="{rule}"', text) for rule, text in zip(optimum.RULES, rules, strict=True)
    )
    return f'"Rule: "&{method.rule}&", "&{meaning}&". Fit: "&{method.fit}&"."&IF({moved},{rounding},"")'
