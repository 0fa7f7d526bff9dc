"""The Setup sheet: who and what the design is for, the units, and the materials' constants."""

from dataclasses import dataclass

from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import UNITS
from mixsheet.sheets import theme
from mixsheet.sheets.entries import DATE_ENTRY, TEXT_ENTRY, choice_entry, number_entry, quantity_entry
from mixsheet.sheets.layout import Formula
from mixsheet.templates.common import COURSES, Template
from mixsheet.templates.formulas import all_that_hold, first_that_holds, with_unit

BY_MIX, BY_AGGREGATE = "% of mix", "% of aggregate"
RAW, CORRECTED, DIAL = "raw loads", "corrected loads", "dial readings"
FOUR_INCH, SIX_INCH = "4 inch", "6 inch"


PROJECT = {
    "laboratory": "Laboratory",
    "report_number": "Report number",
    "project": "Project",
    "date": "Date",
    "client": "Client",
    "contractor": "Contractor",
    "mix": "Mix",
    "binder_grade": "Binder",
}
_CHOICES = {
    "basis": ("Binder basis", (BY_MIX, BY_AGGREGATE), "5.00 % of the aggregate is 4.76 % of the mix."),
    "force_unit": ("Stability unit", tuple(UNITS["force"]), "If your form says kg, choose kgf."),
    "flow_unit": ("Flow unit", tuple(UNITS["flow"]), "The unit of the numbers that you type."),
    "loads": (
        "Load readings",
        (RAW, CORRECTED, DIAL),
        "Raw loads and dial readings get a height correction.",
    ),
    "specimen": (
        "Specimen size",
        (FOUR_INCH, SIX_INCH),
        "It chooses the table of correction ratios.",
    ),
}
_CONSTANTS = {
    "Gb": ("Gb", "Specific gravity of the binder."),
    "Gsb": ("Gsb", "Bulk specific gravity of the aggregate. If empty: from Aggregates."),
    "Gse": ("Gse", "Effective specific gravity. If empty: from the measured Gmm."),
    "NMAS": ("Nominal maximum size (mm)", "If empty: from Aggregates."),
    "P200": ("Passing 0.075 mm (%)", "If empty: from Aggregates."),
    "blows": ("Blows per face", None),
    "retained_stability": (
        "Retained stability (%)",
        "At the optimum. Or type the two sets on the Specimens sheet.",
    ),
    "tensile_strength_ratio": ("Tensile strength ratio (%)", "If it was tested."),
    "tensile_strength": ("Tensile strength (MPa)", "Indirect, at 25 °C, if it was tested."),
}
TEMPERATURES = {"mixing": "Mixing", "compaction": "Compaction"}
_SPREADS = {
    "Gmb": ("Gmb", number_entry(0.001, 1, 3), 0.02),
    "stability": ("Stability (% of the mean)", number_entry(1, 100, 0), 20),
    "flow": ("Flow (% of the mean)", number_entry(1, 100, 0), 25),
    "Gse": ("Gse, among the measured Gmm", number_entry(0.001, 1, 3), 0.025),
}


@dataclass(frozen=True)
class Setup:
    """Addresses for any sheet. `gaps` says in sentences what must still be chosen or put right here."""

    project: dict[str, str]
    course: str
    temperatures: dict[str, str]
    basis: str
    force_unit: str
    flow_unit: str
    loads: str
    specimen: str
    ring_factor: str
    constants: dict[str, str]
    spreads: dict[str, str]
    gaps: str

    @property
    def load_heading(self) -> Formula:
        return Formula(f'IF({self.loads}="{DIAL}","Dial reading",{with_unit("Load", self.force_unit).text})')

    def in_use(self, template: Template, key: str, otherwise: str = '""') -> str:
        """A cell with the constant as typed here, else `otherwise`. A slip gives a blank."""
        typed = self.constants[key]
        return template.working(key, f'IF({typed}="",{otherwise},IF({is_plausible(key, typed)},{typed},""))')


def is_plausible(key: str, value: str) -> str:
    """A condition that holds for a number that this quantity can take, in its standard unit."""
    low, high = QUANTITIES[key].plausible or (0, 0)
    return f"AND(ISNUMBER({value}),{value}>={low},{value}<={high})"


def plausible_range(key: str) -> str:
    """Return in words what `is_plausible` accepts.

    >>> plausible_range("Gb")
    'a number from 0.9 to 1.3'
    """
    low, high = QUANTITIES[key].plausible or (0, 0)
    return f"a number from {low:g} to {high:g}"


def constant_label(key: str) -> str:
    """Return the label of a constant's cell."""
    return _CONSTANTS[key][0]


def add_setup(template: Template) -> Setup:
    flow = theme.Flow(template.sheet("Setup", [31, 18, 64], pages=1), 2)
    flow.title("Setup")
    flow.section("Project")
    project = {
        key: template.field(flow, key, label, DATE_ENTRY if key == "date" else TEXT_ENTRY, span=2)
        for key, label in PROJECT.items()
    }
    course = template.field(flow, "course", "Course", choice_entry(COURSES))
    flow.section("Units and readings")
    flow.note("Nothing is assumed: choose each one. Changing a choice does not convert what you have typed.")
    choices = {
        key: template.field(flow, key, label, choice_entry(options), note)
        for key, (label, options, note) in _CHOICES.items()
    }
    unit = choices["force_unit"]
    per_division = Formula(f'"For dial readings only: "&IF({unit}="","load",{unit})&" per division."')
    ring = template.field(flow, "ring_factor", "Proving-ring factor", number_entry(1e-4, 1000), per_division)
    flow.section("Materials and compaction")
    typed = {
        key: template.field(flow, key, label, quantity_entry(key), note)
        for key, (label, note) in _CONSTANTS.items()
    }
    temperatures = {
        key: template.field(
            flow, f"{key}_temperature", f"{label} temperature (°C)", TEXT_ENTRY, "One figure or a range."
        )
        for key, label in TEMPERATURES.items()
    }
    flow.section("Allowable ranges")
    flow.note(
        "The largest difference allowed between the highest and the lowest result of a set. A wider set gets "
        "a note, and is still used. These values are not from a standard: type your laboratory's."
    )
    spreads = {
        key: template.field(flow, f"range_{key}", label, entry, default=start)
        for key, (label, entry, start) in _SPREADS.items()
    }
    gaps = template.working("Gaps in Setup", _gaps(template, choices, ring, typed))
    return Setup(
        project,
        course,
        temperatures,
        **choices,
        ring_factor=ring,
        constants=typed,
        spreads=spreads,
        gaps=gaps,
    )


def _gaps(template: Template, choices: dict[str, str], ring: str, typed: dict[str, str]) -> str:
    unchosen = {
        key: "AND(" + ",".join(f'{choices[key]}<>"{option}"' for option in options) + ")"
        for key, (_, options, _) in _CHOICES.items()
    }
    unchosen["specimen"] = f'AND({unchosen["specimen"]},{choices["loads"]}<>"{CORRECTED}")'
    names = ((condition, f'"{_CHOICES[key][0].lower()}"') for key, condition in unchosen.items())
    to_choose = template.working("Not chosen in Setup", all_that_hold(names))
    slips = (
        (
            f'AND({cell}<>"",NOT({is_plausible(key, cell)}))',
            f'"On the Setup sheet, {constant_label(key)} is "&{cell}&". It must be {plausible_range(key)}."',
        )
        for key, cell in typed.items()
    )
    no_ring = f'AND({choices["loads"]}="{DIAL}",NOT(ISNUMBER({ring})))'
    return first_that_holds(
        [
            (f'{to_choose}<>""', f'"On the Setup sheet, choose: "&{to_choose}&"."'),
            (no_ring, '"On the Setup sheet, type the proving-ring factor."'),
            *slips,
        ]
    )
