"""The workbook's ledgers, and how any sheet reads the limits of a job mix."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mixsheet.marshall.acceptance import NO_REASONS, STATUSES
from mixsheet.marshall.specifications import Specification
from mixsheet.sheets import theme
from mixsheet.sheets.entries import TEXT_ENTRY, Entry
from mixsheet.sheets.layout import Box, ConditionalFormat, Style, Validation
from mixsheet.templates.common import Template
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.qc.catalogue import Catalogue
from mixsheet.templates.qc.contract import Contract
from mixsheet.templates.qc.ledger import TOP, Branches, Ledger, Members, named, outside
from mixsheet.templates.qc.results import (
    BOUNDED,
    FINES,
    OF_LOTS,
    OF_SAMPLES,
    RESULTS,
    SIEVES,
    UNBOUNDED,
    WITH_PWL,
)

_TEST = ("lot", "label", "date", "status", "of", "reason", "chainage")
MASSES = ("mass_air", "mass_water", "mass_ssd")
# The inputs of each ledger, by its unit.
INPUTS = {
    "mix": (
        *("mix", "from", "course", "specification", "band", "tolerances"),
        *("Pb", "design_voids", "Gsb", "Gb", "NMAS", "contractor", "plant", "note"),
    ),
    "target": SIEVES,
    "limit": ("mix", "from", "result", "low", "high", "tolerance", "floor", "ceiling", "source"),
    "lot": ("lot", "mix", "date", "location", "tonnes", "decision", "agreed", "note"),
    "sample": (*_TEST, "tonnes", "binder", "rice", "second_rice", *SIEVES, "note"),
    "specimen": (
        *("lot", "label", "name", "date", *MASSES, "height", "dial", "load"),
        *("known_Gmb", "corrected", "flow", "void", "note"),
    ),
    "core": (*_TEST, *MASSES, "density", "thickness", "note"),
}
NO_LOT = -99_999  # In the place of a row's lot or sample, where not even the lot is known.


class Room(NamedTuple):
    """How many rows each ledger has, by its unit."""

    mix: int
    limit: int
    lot: int
    sample: int
    specimen: int
    core: int


class Frame:
    """`fault` names the cell that says why no lot can be judged, and `orphan` why none can pass.

    A `mix` argument is formula text for a row of Job mixes. `typed` and `predicted` are the columns that
    models add to Specimens.
    """

    fault, orphan = "qc_fault", "qc_orphan"

    def __init__(
        self,
        template: Template,
        own: Sequence[Specification],
        sieves: Sequence[float],
        room: Room,
        typed: Iterable[str],
        predicted: Iterable[str],
    ) -> None:
        self.template, self.contract = template, Contract(template, sieves)
        self.catalogue = Catalogue(template, own)
        self.statuses = named(template, "statuses", template.lists(["Status"], [[s] for s in STATUSES])[0])
        no_reasons = template.lists(["No reason"], [[word] for word in NO_REASONS])[0]
        self._no_reasons = named(template, "no_reasons", no_reasons)

        def ledger(name: str, unit: str, *shown: str) -> Ledger:
            return Ledger(template, name, unit, getattr(room, unit), (*INPUTS[unit], *shown))

        self.mixes = ledger("Job mixes", "mix", "state")
        self.targets = Ledger(template, "Gradings", "target", room.mix, ("mix", "from", *SIEVES))
        self.limits = ledger("Limits", "limit", "state")
        statistics = (*RESULTS, *(f"pwl_{key}" for key in WITH_PWL), "outliers")
        self.lots = ledger("Lots", "lot", "verdict", "pay", "paid", *statistics)
        self.samples = ledger("Samples", "sample", "verdict", "Gmb", *OF_SAMPLES[1:])
        computed = ("Gmb", "Va", "VMA", "VFA", "stability", "verdict")
        self.specimens = ledger("Specimens", "specimen", *typed, *computed, *predicted)
        self.cores = ledger("Cores", "core", "Gmb", "compaction", "verdict")
        self.sets = Members(self.samples, self.specimens, "sample")
        self.lot_samples = Members(self.lots, self.samples, "lot_number")
        self.lot_cores = Members(self.lots, self.cores, "lot_number")

    def working(self, key: str, label: str, formula: str) -> str:
        return named(self.template, key, self.template.working(label, formula))

    def gives_reason(self, cell: str) -> str:
        """Return the condition that a cell holds a reason, and not only a dash or a "no"."""
        return f'IF(TRIM({cell})<>"",ISNA(MATCH(TRIM({cell}),{self._no_reasons},0)))'

    def write_faults(self, terms: Branches) -> None:
        """Write what stops every lot, once all inputs stand. `terms` are the faults of other sheets."""
        ledgers = (self.mixes, self.targets, self.limits, self.lots, self.samples, self.specimens, self.cores)
        nameless = f"MATCH(-1,{self.mixes.whole('family')},0)"
        groups = [
            self.contract.faults[:25],
            [*self.contract.faults[25:], *terms],
            [branch for ledger in ledgers for branch in ledger.misplaced()],
            [(f"ISNUMBER({nameless})", f'"Job mixes row "&({nameless}+{TOP})&" has no name"')],
        ]
        parts = [self.template.working("A fault of the terms", first_that_holds(group)) for group in groups]
        self.working("fault", "Why no lot is judged", first_that_holds((f'{p}<>""', p) for p in parts))
        links = ((self.samples, "lot_number"), (self.specimens, "sample"), (self.cores, "lot_number"))
        orphans = []
        for ledger, link in links:
            row = f"MATCH({NO_LOT},{ledger.whole(link)},0)"
            words = f'"{ledger.sheet.name} row "&({row}+{TOP})&" has a lot that is not on Lots"'
            orphans.append((f"ISNUMBER({row})", words))
        self.working("orphan", "A test that could belong to any lot", first_that_holds(orphans))
        self.working("stop", "Why no lot can pass", f'IF({self.fault}="",{self.orphan},{self.fault})')

    def finish(self, ledger: Ledger, note: str, *, frozen: int, printed: str = "verdict") -> None:
        """Finish a ledger of lots or tests, which may be sorted and filtered."""
        ledger.finish(note, "qc_stop", frozen=frozen, printed=printed)
        ledger.colour("verdict")
        ledger.sheet.filter = ledger.typed_box._replace(top=TOP - 1, right=max(ledger.sheet.widths))

    def mix_entry(self, *, strict: bool = True) -> Entry:
        message = "Name the mix on the Job mixes sheet first."
        source = self.mixes.whole("mix")
        return Entry(
            TEXT_ENTRY.style,
            Validation(Box(0, 0, 0, 0), "list", source=source, message=message, strict=strict),
        )

    def bounds(self, key: str, mix: str) -> tuple[str, str]:
        """Return the least and the greatest result that pass. `UNBOUNDED` stands for no limit."""
        key = FINES if key == "fines" else key
        return self.mixes.at(f"least_{key}", mix), self.mixes.at(f"most_{key}", mix)

    def single_bounds(self, key: str, mix: str) -> tuple[str, str]:
        return self.mixes.at(f"floor_{key}", mix), self.mixes.at(f"ceiling_{key}", mix)

    def shown_limits(self, key: str, mix: str) -> list[str]:
        """Return formula text for the limits as the contract prints them: blank where there is none."""
        if key in OF_SAMPLES:
            return [as_limit(self.mixes.at(f"{end}_{key}", mix)) for end in ("low", "high")]
        least, most = self.bounds(key, mix)
        if key in SIEVES:
            return [
                f'IF({least}>-{UNBOUNDED},MAX(0,{least}),"")',
                f'IF({most}<{UNBOUNDED},MIN(100,{most}),"")',
            ]
        return [as_limit(least), as_limit(most)]

    def is_limited(self, key: str, mix: str) -> str:
        return f'MID({self.mixes.at("limited", mix)},{BOUNDED.index(key) + 1},1)="1"'

    def level(self, key: str, mix: str) -> str:
        return self.mixes.at(f"level_{key}", mix)

    def outside(self, key: str, value: str, mix: str) -> str:
        return outside(value, *self.bounds(key, mix))

    def tint_outside(self, ledger: Ledger, columns: dict[str, str]) -> None:
        """Colour each value that lies outside its limits, whichever level is judged."""
        mix = ledger["job"]
        for key, column in columns.items():
            assert key in BOUNDED
            formula = f"IF({mix}>0,{self.outside(key, ledger[column], mix)})"
            ledger.sheet.conditional_formats.append(
                ConditionalFormat(ledger.box(column), formula, theme.WARNING)
            )


def as_limit(bound: str, otherwise: str = '""') -> str:
    return f"IF(ABS({bound})<{UNBOUNDED},{bound},{otherwise})"


def result_style(key: str) -> Style:
    if key in RESULTS and RESULTS[key].unit in ("force", "quotient"):
        return theme.NUMBER.but(num_format="[>=100]0;0.00")  # Loads in kgf or N need no decimals.
    return theme.number(OF_LOTS[key].decimals if key in OF_LOTS else 1)
