"""The mix-design workbook, one module a sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mixsheet.marshall.history import History, learn
from mixsheet.marshall.specifications import Specification
from mixsheet.models.predictor import Predictor
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Book, Cell, Content, Formula, Sheet, quote_sheet
from mixsheet.tables.choices import Choices
from mixsheet.templates.common import Template, colour_verdicts
from mixsheet.templates.design.aggregates import Aggregates, add_aggregates
from mixsheet.templates.design.batching import add_batching
from mixsheet.templates.design.history import read_history
from mixsheet.templates.design.job_mix import JobMix, add_job_mix
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.optimum import Optimum, add_method, add_optimum
from mixsheet.templates.design.planning import Planning, add_planning
from mixsheet.templates.design.report import add_report
from mixsheet.templates.design.setup import add_setup
from mixsheet.templates.design.specimen_set import set_cells
from mixsheet.templates.design.specimens import Specimens, add_specimens
from mixsheet.templates.design.verdict import Conclusion, add_verdict
from mixsheet.templates.limits import SpecificationCells, SpecificationSheet
from mixsheet.templates.marks import RESULT_MARK
from mixsheet.templates.predictor import model_names
from mixsheet.wording import counted

FORMAT_VERSION = 2

_NAMED_PROPERTIES = ("Pb", "NMAS", "Gb", "Gsb", "Gse", "Gmb", "Gmm", "Va", "VMA", "VFA", "stability", "flow")
_PURPOSE = (
    "From stockpiles to a signed report. Type your results: the optimum, charts and verdict are calculated."
)
_PUBLISHED = (
    "The equations of Awan et al., Buildings 2022, 12(3), 314, without their unstable terms. They are not "
    "validated for your lab."
)
_HISTORY = "The usual curves of {}, and their scatter. It holds no test rows."
_STEPS = (
    (
        "Setup",
        "Name the project. Choose the binder basis, the units and the kind of load readings. Type Gb.",
    ),
    (
        "Specification",
        "Choose one. Type any limit that is missing, or is different in your contract.",
    ),
    (
        "Aggregates",
        "Type the gradation and the share of each stockpile. Or skip this sheet, and type Gsb in Setup.",
    ),
    (
        "Specimens",
        "Type the binder contents. After testing, type the masses, loads and flows.",
    ),
    ("Batching", "See what to weigh for each binder content."),
    ("Planning", "After each set, see the estimated optimum, and which set to make next."),
    ("Optimum", "Choose the rule and the fit, and look at the six curves."),
    ("Job mix", "Check the tolerances. Type any that are different in your contract."),
    ("Report", "Read the verdict and the notes, add the names, and print its five pages on A4 or Letter."),
)
_NOTES = (
    "A result is blank while an input is missing. The Report says which one.",
    "Raw loads are corrected by height, or by volume if there is no height, without interpolation. The "
    "tables are ASTM D6927 (4 inch) and JTG E20-2011 (6 inch). A ratio that you type replaces the table's.",
    "Properties are read from their curves at the optimum rounded to 0.01 %. Nothing is extrapolated.",
    "Only measurements pass or fail. The limits were taken from copies of the standards, not from the "
    "originals. Check them against your contract.",
)


@dataclass(frozen=True)
class DesignBook:
    """The workbook, and where its results are."""

    book: Book
    aggregates: Aggregates
    specimens: Specimens
    specification: SpecificationCells
    optimum: Optimum
    job_mix: JobMix
    report: Conclusion
    planning: Planning
    design_voids: str


def build_design(
    specification: Specification | None = None,
    predictors: Sequence[Predictor] = (),
    values: Mapping[str, Any] | None = None,
    synthetic: bool = False,
    history: History | None = None,
) -> DesignBook:
    """Lay out the workbook, with `values` in the inputs that they name."""
    template, history = Template("design", values, version=FORMAT_VERSION), history or learn()
    setup = add_setup(template)
    chosen = SpecificationSheet(template, specification)
    aggregates = add_aggregates(
        template, setup, chosen.fact("band", lambda s: s.band.title if s.band else None)
    )
    method = add_method(template, chosen.fact("design voids", lambda s: s.design_voids))
    units = {"force": setup.force_unit, "flow": setup.flow_unit}
    limits = chosen.add_limits(units, aggregates.nominal_size, method.design_voids)
    mix = Mix(template, setup, aggregates, set_cells("binder"), set_cells("Gmm"))
    specimens = add_specimens(template, setup, mix)
    optimum = add_optimum(template, method, setup, mix, specimens, limits)
    added = add_batching(template, setup, aggregates, mix, set_cells("binder"), optimum.binder)
    optimum = replace(optimum, properties=optimum.properties | added)
    tolerances = chosen.fact("tolerances", lambda s: s.tolerances.name if s.tolerances else None)
    job_mix = add_job_mix(template, setup, aggregates, optimum.binder, tolerances)
    verdict = add_verdict(template, setup, aggregates, mix, specimens, limits, optimum, job_mix.fault)
    method.flow.sheet.put(
        *optimum.remark[:2], Formula(verdict.verdict), theme.PARAGRAPH.but(bold=True, valign="vcenter")
    )
    colour_verdicts(method.flow.sheet, optimum.remark)
    add_report(template, setup, aggregates, mix, specimens, limits, optimum, job_mix, verdict)
    planning = add_planning(
        template,
        setup,
        aggregates,
        mix,
        specimens,
        limits,
        method.design_voids,
        optimum.binder,
        predictors,
        history,
    )
    layout = DesignBook(
        template.book, aggregates, specimens, limits, optimum, job_mix, verdict, planning, method.design_voids
    )
    _name_results(layout)

    order = {name: at for at, (name, _) in enumerate(_STEPS)}
    template.book.sheets.sort(key=lambda sheet: order.get(sheet.name, len(order)))
    for sheet in template.book.sheets:
        _shorten_references(sheet)
        if synthetic and not sheet.hidden:
            title, style = sheet.cells[0, 0]
            sheet.put(0, 0, f"{title} (synthetic)", style)
    holds: list[tuple[str, Content]] = [
        ("Specification", limits.in_words),
        ("Planning model", model_names(predictors) or ("None." if history.series else _PUBLISHED)),
        (
            "Planning history",
            _HISTORY.format(counted(history.series, "design")) if history.series else "None.",
        ),
    ]
    book = template.finish(
        "Marshall mix design" + (" (synthetic)" if synthetic else ""), _PURPOSE, _STEPS, holds, _NOTES
    )
    return replace(layout, book=book)


def _shorten_references(sheet: Sheet) -> None:
    """Take a sheet's own name out of its formulas. They are then easier to read, and quicker to load."""
    own = f"{quote_sheet(sheet.name)}!"
    for place, (content, style) in sheet.cells.items():
        if isinstance(content, Formula) and own in content.text:
            sheet.cells[place] = Cell(Formula(content.text.replace(own, ""), content.value), style)


def _name_results(layout: DesignBook) -> None:
    """Give the results the names by which other workbooks and programs find them."""
    results = {key: layout.optimum.properties[key] for key in _NAMED_PROPERTIES} | {
        "verdict": layout.report.verdict,
        "specification": layout.specification.title,
        "band": layout.aggregates.band,
        "tolerances": layout.job_mix.name,
        "optimum": layout.optimum.binder,
        "Pb_tolerance": layout.job_mix.rows[0][1],
        "design_voids": layout.design_voids,
        "sieves": str(layout.aggregates.table[0]),
        "passing": str(layout.aggregates.table[1]),
        "sieve_tolerances": str(layout.job_mix.sieve_tolerances),
    }
    layout.book.names |= {RESULT_MARK + key: cells for key, cells in results.items()}


def design_book(
    specification: Specification | None = None,
    predictors: Sequence[Predictor] = (),
    *,
    history: Sequence[Path] = (),
    choices: Choices | None = None,
) -> Book:
    """Return the blank workbook. Its Planning sheet starts from the designs in the files of `history`."""
    learned, _ = read_history(history, [choices or Choices()])
    return build_design(specification, predictors, history=learned).book
