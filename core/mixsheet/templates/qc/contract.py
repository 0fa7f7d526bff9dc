"""The Contract sheet: what holds for every mix."""

from collections.abc import Sequence

from mixsheet.marshall.units import UNITS
from mixsheet.sheets import theme
from mixsheet.sheets.entries import TEXT_ENTRY, Entry, choice_entry, number_entry
from mixsheet.sheets.layout import Box, Content, Formula, Value, absolute, quote_text
from mixsheet.templates.common import Template
from mixsheet.templates.qc.ledger import Branches, beyond, has_text, named, rises
from mixsheet.templates.qc.results import KINDS, OF_LOTS, RESULTS, SIEVES, VERIFIED, WITH_PWL
from mixsheet.wording import capitalised

LEVELS = ("specimen", "set", "lot")
GOVERNING = ("original", "retest")
USUAL_TONNES = 500
PARTIES = {"project": "Project", "contractor": "Contractor", "agency": "Agency", "notes": "Notes"}


class Form:
    """A sheet of terms. Each is a named cell, and `faults` say when one cannot be used."""

    def __init__(self, template: Template, flow: theme.Flow) -> None:
        self.template, self.flow = template, flow
        self.faults: Branches = []

    def cell(self, key: str, row: int, column: int, entry: Entry, default: Value = None) -> str:
        box = Box(row, column, row, column)
        typed = self.template.input(key, self.flow.sheet, box, entry, role="limit", default=default)
        return named(self.template, key, typed)

    def line(self, key: str, label: str, entry: Entry, note: str = "", default: Value = None) -> str:
        typed = self.template.field(self.flow, key, label, entry, note, role="limit", default=default)
        return named(self.template, key, typed)

    def check_number(self, cell: str, what: str, low: float, high: float, *, needed: bool = False) -> None:
        unusable = f"NOT(ISNUMBER({cell}))" if needed else f'AND({cell}<>"",NOT(ISNUMBER({cell})))'
        words = f"{what} on {self.flow.sheet.name} must be a number from {low:g} to {high:g}"
        self.faults.append((f"OR({unusable},{beyond(cell, (low, high))})", quote_text(words)))

    def check_choice(self, cell: str, what: str, choices: Sequence[str]) -> None:
        unknown = ",".join(f'{cell}<>"{choice}"' for choice in choices)
        words = f"{what} on {self.flow.sheet.name} must be chosen from its list"
        self.faults.append((f"AND({unknown})", quote_text(words)))

    def number(
        self, key: str, label: str, bounds: tuple[float, float], note: str = "", default: Value = None
    ) -> str:
        """Add a number. One with a default may not be left blank."""
        cell = self.line(key, label, number_entry(*bounds), note, default)
        self.check_number(cell, f'"{label}"', *bounds, needed=default is not None)
        return cell

    def choice(self, key: str, label: str, choices: Sequence[str], note: str = "", default: str = "") -> str:
        """Add a drop-down. One with a default may not be left blank."""
        cell = self.line(key, label, choice_entry(choices), note, default)
        self.check_choice(cell, f'"{label}"', choices if default else [*choices, ""])
        return cell


class Contract(Form):
    """Attributes are names of cells, or mappings of them by result, kind of test or sieve."""

    def __init__(self, template: Template, sieves: Sequence[float]) -> None:
        sheet = template.sheet("Contract", [34, 15, 15, 15, 15])
        super().__init__(template, theme.Flow(sheet, 4))
        self.flow.title("Contract")
        self.parties = {
            key: named(template, key, template.field(self.flow, key, label, TEXT_ENTRY, span=4))
            for key, label in PARTIES.items()
        }
        self._write_methods()
        self._write_frequencies()
        self._write_levels()
        self._write_sieves(sieves)

    def _write_methods(self) -> None:
        self.flow.section("Tests")
        self.units = {
            "force": self.choice("force_unit", "Unit of stability", list(UNITS["force"]), default="kN"),
            "flow": self.choice("flow_unit", "Unit of flow", list(UNITS["flow"]), default="mm"),
        }
        self.sizes = {}
        for kind, unit in self.units.items():
            size = self.template.working(
                f"Size of the {kind} unit", f"N({self.template.unit_size(kind, unit)})"
            )
            self.sizes[kind] = named(self.template, f"{kind}_size", size)
        self.sizes["quotient"] = self.sizes["force"]
        note = "Only for dial readings: the load for one division, in the unit of stability."
        self.ring_factor = self.number("ring_factor", "Proving-ring factor", (0.0001, 1000), note)
        note = "Type 1 if each row is a set's mean."
        self.least_specimens = self.number("least_specimens", "Minimum specimens in a set", (1, 12), note, 3)
        self.most_specimens = self.number("most_specimens", "Maximum specimens in a set", (1, 12), "", 3)
        note = "The lot's mean Gmm, or the mean Gmb of its Marshall sets."
        self.reference = self.choice("reference", "Compaction is a percent of", ["Gmm", "Gmb"], note, "Gmm")
        note = "Needed when there is a retest. A referee test always counts."
        self.governing = self.choice("governing", "After a retest, which test counts", GOVERNING, note)
        note = "Grubbs' test (ASTM E178), one-sided."
        self.significance = self.number("significance", "Outlier significance (%)", (0.1, 10), note, 5)
        note = "For the F and t tests, two-sided."
        self.alpha = self.number("alpha", "Verification significance (%)", (0.11, 20), note, 1)

    def _write_frequencies(self) -> None:
        flow = self.flow
        flow.section("Required tests")
        flow.note(
            "A lot is pending until it has enough tests by both columns. Replace these starting figures with "
            "those of your contract. If a test is not required, type 0 and leave the tonnes blank."
        )
        flow.table(["Kind of test", "Minimum in a lot", "One for every (tonnes)"], [], [])
        self.per_lot, self.every = {}, {}
        for kind, words in KINDS.items():
            row = flow.row
            flow.field(capitalised(words), None)
            self.per_lot[kind] = self.cell(f"per_lot_{kind}", row, 1, number_entry(0, 100, 0), 1)
            self.every[kind] = self.cell(f"every_{kind}", row, 2, number_entry(10, 100_000, 0), USUAL_TONNES)
            self.check_number(self.per_lot[kind], f"the minimum of {words}", 0, 100, needed=True)
            self.check_number(self.every[kind], f"the tonnes for {words}", 10, 100_000)

    def _write_levels(self) -> None:
        flow = self.flow
        flow.section("How each result is judged")
        flow.note(
            "Choose whether a limit applies to each specimen, to the mean of each set, or to the mean of the "
            "lot. If you leave it blank: by lot for cores, and by set for the rest, unless the specification "
            "says by specimen. Each grading is judged alone. PWL is the percent within limits."
        )
        flow.table(
            ["Result", "Limits apply to", "Minimum PWL (%)", "Allowed difference in split samples"], [], []
        )
        self.levels, self.least_pwl, self.allowed = {}, {}, {}
        for key in (*RESULTS, "fines"):
            row, word = flow.row, OF_LOTS[key].word
            flow.field(self.heading(key), None)
            flow.sheet.put_row(row, 1, [None] * 3, theme.LABEL)
            if key in RESULTS:
                self.levels[key] = self.cell(f"level_{key}", row, 1, choice_entry(LEVELS))
                self.check_choice(self.levels[key], f"the level of {word}", [*LEVELS, ""])
            if key in WITH_PWL:
                self.least_pwl[key] = self.cell(f"least_pwl_{key}", row, 2, number_entry(10, 100))
                self.check_number(self.least_pwl[key], f"the minimum PWL of {word}", 10, 100)
            if key in VERIFIED:
                self.allowed[key] = self.cell(f"allowed_{key}", row, 3, number_entry(0.01, 10_000))

    def _write_sieves(self, sizes: Sequence[float]) -> None:
        flow = self.flow
        flow.sheet.page.breaks.append(flow.row)
        flow.section("Sieves (mm)")
        flow.note("Largest first, with the dust sieve (0.075 mm) in the last row. Leave any others blank.")
        box = Box(flow.row, 1, flow.row + len(SIEVES) - 1, 1)
        for number in range(1, len(SIEVES) + 1):
            flow.field(f"Sieve {number}", None)
        cells = self.template.inputs(
            "sieves", flow.sheet, box, number_entry(0.01, 100), role="limit", default=list(sizes)
        )
        self.sieve_list = named(self.template, "sieves", cells)
        self.sieves = {
            key: named(self.template, key, flow.sheet.ref(row, 1)) for row, key in enumerate(SIEVES, box.top)
        }
        sizes_rise = rises([flow.sheet.ref(*place) for place in box.cells()], absolute(*box[2:]), ">=")
        self.faults += [
            (has_text(self.sieve_list), '"a sieve on Contract is not a number"'),
            (sizes_rise, '"the sieves on Contract must go from the largest to the smallest"'),
        ]

    def unit(self, key: str) -> str:
        """Return formula text for a result's unit."""
        unit = OF_LOTS[key].unit if key in OF_LOTS else "%"
        return (self.units | {"quotient": f'{self.units["force"]}&"/mm"'}).get(unit, quote_text(unit))

    def size(self, key: str) -> str:
        """Return the name of the size of a result's unit, or "" where that is the standard one."""
        return self.sizes.get(RESULTS[key].unit, "") if key in RESULTS else ""

    def heading(self, key: str, before: str = "", after: str = "") -> Content:
        """Return a result's name with its unit, which may follow this sheet."""
        if key in SIEVES:
            return Formula(f'IF({self.sieves[key]}="","",{self.words(key)})')
        label, unit = capitalised(before + OF_LOTS[key].word), OF_LOTS[key].unit
        if unit in self.sizes:
            return Formula(f'{quote_text(f"{label} (")}&{self.unit(key)}&"){after}"')
        return f"{label} ({unit}){after}" if unit else label

    def words(self, key: str) -> str:
        """Return formula text that names a result or a sieve."""
        return f'{self.sieves[key]}&" mm"' if key in SIEVES else quote_text(OF_LOTS[key].word)
