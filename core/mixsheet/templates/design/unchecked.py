"""Why a limit is not checked: what is missing, or a measured set that contradicts its curve."""

from collections.abc import Mapping

from mixsheet.marshall.verdict import NOT_CHECKED
from mixsheet.sheets.layout import quote_text
from mixsheet.templates.common import Template
from mixsheet.templates.design.optimum import MEANS, Optimum
from mixsheet.templates.design.setup import constant_label
from mixsheet.templates.formulas import all_that_hold, first_that_holds
from mixsheet.templates.limits import LACKING, LimitCells, label_of

# How far a set's mean must lie beyond a limit to break it clearly: in percent of voids, or as a share.
_CLEAR_POINTS = {"Va": 0.2, "VMA": 0.2, "VFA": 1}
_CLEAR_SHARE = dict.fromkeys(("stability", "flow", "marshall_quotient"), 0.02)
# The figures of Setup without which a quantity has no result.
_NEEDS = {
    "VMA": ("Gsb",),
    "VFA": ("Gsb",),
    "Pbe": ("Gb", "Gsb"),
    "dust_ratio": ("Gb", "Gsb", "P200"),
    "dust_ratio_total_binder": ("P200",),
    "stability_loss": ("retained_stability",),
    **{key: (key,) for key in ("blows", "retained_stability", "tensile_strength", "tensile_strength_ratio")},
}


def in_a_sentence(key: str) -> str:
    """Return a quantity's name as it stands inside a sentence."""
    label = label_of(key).replace(",", "")
    return label if label.startswith(("VMA", "VFA", "Gm", "Marshall")) else label[0].lower() + label[1:]


def contradictions(template: Template, limits: Mapping[str, LimitCells], optimum: Optimum) -> dict[str, str]:
    """Return cells that name a set near the optimum which clearly breaks a limit that the curve meets."""
    return {
        key: _contradiction(template, key, limit, optimum)
        for key, limit in limits.items()
        if key in _CLEAR_POINTS or key in _CLEAR_SHARE
    }


def _contradiction(template: Template, key: str, limit: LimitCells, optimum: Optimum) -> str:
    result, name = optimum.properties[key], in_a_sentence(key)

    def shown(value: str) -> str:
        return f"FIXED({value},IF({value}<100,{MEANS[key]},0),TRUE)"

    each = []
    for means, fitted in optimum.near_sets:
        mean = means[key]
        margin = _CLEAR_POINTS.get(key) or f"{_CLEAR_SHARE[key]}*{mean}"
        # A set that is beyond the limit only by the curve's own slope contradicts nothing.
        both = f"{mean},{mean}+{result}-{fitted[key]}"
        ends = (
            (f"MAX({both})+{margin}<{limit.least}", f'"below the minimum of "&{shown(limit.low)}'),
            (f"MIN({both})-{margin}>{limit.most}", f'"above the maximum of "&{shown(limit.high)}'),
        )
        broken = template.working(
            f"{limit.label}: a set near the optimum",
            f'IF(COUNT({mean},{result},{fitted[key]})=3,{first_that_holds(ends)},"")',
        )
        words = f'"The set at "&FIXED({means["binder"]},2)&" % of binder has {name} "&{shown(mean)}&" "&'
        each.append((f'{broken}<>""', f'{words}{limit.unit}&", "&{broken}'))
    found = template.working(f"{limit.label}: the set", first_that_holds(each))
    words = f'{found}&", but the curve gives "&{shown(result)}&". Check this set, or make it again."'
    return template.working(
        f"{limit.label}: contradiction", f'IF({found}="","",IF({limit.within(result)},{words},""))'
    )


def missing_constants(template: Template, verdicts: Mapping[str, str], optimum: Optimum) -> dict[str, str]:
    """Return a cell for each figure of Setup, with its label if a limit is not checked for lack of it."""
    waiting: dict[str, list[str]] = {}
    for key, verdict in verdicts.items():
        for needed in _NEEDS.get(key, ()):
            waiting.setdefault(needed, []).append(_is_unchecked(verdict))
    return {
        key: template.working(
            f"{key} is missing",
            f'IF(AND({optimum.properties[key]}="",OR({",".join(tests)})),"{constant_label(key)}","")',
        )
        for key, tests in waiting.items()
    }


def what_is_missing(
    template: Template,
    limits: Mapping[str, LimitCells],
    verdicts: Mapping[str, str],
    optimum: Optimum,
    constants: Mapping[str, str],
) -> list[str]:
    """Return cells with a sentence for each sheet that lacks something. See `missing_constants`."""
    results, figures = [], []
    for key, limit in limits.items():
        name, value = quote_text(in_a_sentence(key)), optimum.properties.get(key, '""')
        explained = "&".join(['""', *(constants[needed] for needed in _NEEDS.get(key, ()))])
        results.append((f'AND({_is_unchecked(verdicts[key])},{value}="",{explained}="")', name))
        if key == "VMA":
            no_size = f'{optimum.properties["NMAS"]}&{limit.low}=""'
            name += f'&IF({no_size}," (a table of VMA needs the nominal maximum size, NMAS)","")'
        figures.append((f'{limit.state}="{LACKING}"', name))
    lists = {
        "Missing on the Setup sheet: ": [(f'{cell}<>""', cell) for cell in constants.values()],
        "Too few test results for ": results,
        "Missing on the Specification sheet: a limit for ": figures,
    }
    cells = {start: template.working("Missing", all_that_hold(parts)) for start, parts in lists.items()}
    return [
        template.working("Missing, in words", f'IF({cell}="","","{start}"&{cell}&".")')
        for start, cell in cells.items()
    ]


def _is_unchecked(verdict: str) -> str:
    return f'LEFT({verdict},{len(NOT_CHECKED)})="{NOT_CHECKED}"'
