"""One set of specimens: its readings, its results, what is wrong with them, and their means."""

from mixsheet.expressions.excel import to_bare_excel, to_excel
from mixsheet.expressions.tree import above, cases, choose, filled, first_present, is_level, var
from mixsheet.marshall import volumetrics as v
from mixsheet.marshall.correction import FOUR_INCH, SIX_INCH, is_six_inch, ratio_by_height, ratio_by_volume
from mixsheet.marshall.derivations import derived
from mixsheet.marshall.replicates import is_stray
from mixsheet.sheets import theme
from mixsheet.sheets.entries import TEXT_ENTRY, Entry, choice_entry, number_entry, quantity_entry
from mixsheet.sheets.layout import Box, Formula, Sheet, address
from mixsheet.templates.common import Template
from mixsheet.templates.design import setup as choices
from mixsheet.templates.design.mix import Mix
from mixsheet.templates.design.setup import Setup, is_plausible, plausible_range
from mixsheet.templates.formulas import all_that_hold, first_that_holds, live

SETS = 8
SPECIMENS = 6
CONTROL, SOAKED = "control", "soaked"
TABLES = {choices.FOUR_INCH: FOUR_INCH, choices.SIX_INCH: SIX_INCH}
REASONS = ("damaged", "test fault", "outlier", "other")

_READINGS = {
    "id": Entry(TEXT_ENTRY.style.but(align="center")),
    "height": quantity_entry("height"),
    "mass_air": quantity_entry("mass_air"),
    "mass_ssd": quantity_entry("mass_ssd"),
    "mass_water": quantity_entry("mass_water"),
    "known_Gmb": quantity_entry("Gmb"),
    "load": number_entry(0.1, 100_000),
    "own_ratio": quantity_entry("correction_ratio"),
    "flow": number_entry(0.01, 2000),
    "left_out": choice_entry(REASONS),
}
_RESULTS = {
    "volume": 1,
    "absorbed": 2,
    "Gmb": 3,
    "Va": 2,
    "VMA": 2,
    "VFA": 1,
    "ratio": 2,
    "stability": 2,
    "marshall_quotient": 2,
}
COLUMNS = {key: at for at, key in enumerate(("set", "binder", "Gmm", *_READINGS, *_RESULTS, "remarks"))}
AVERAGED = ("Gmb", "stability", "flow")
_FAULT = len(AVERAGED)  # The hidden sheet's columns are the averaged results, then these.
_WARNING, _LEFT_OUT = _FAULT + 1, _FAULT + 2
FIRST_ROW = 5
_MEAN = theme.TEXT.but(bold=True, bg_color=theme.LABEL.bg_color, align="right")
_REMARK = theme.TEXT.but(font_size=10)
PROBLEM = "Check: "
_GMB_ROUNDING = 0.0051
# In percent of the volume. Above it, AASHTO T 166 does not apply: the masses give too high a Gmb.
MOST_WATER = 2


def set_cells(key: str) -> list[str]:
    """The cells of "binder" or measured "Gmm", which the mix's constants need before this sheet exists."""
    return [Sheet("Specimens").ref(first_row(at), COLUMNS[key]) for at in range(SETS)]


def first_row(at: int) -> int:
    return FIRST_ROW + at * (SPECIMENS + 1) + (at >= SETS)


def _is_porous(cells: dict[str, str]) -> str:
    return f"ROUND(N({cells['absorbed']}),9)>{MOST_WATER}"


class SpecimenSet:
    """Six specimens over a row of means. The hidden sheet `used` holds, row for row, what is averaged."""

    def __init__(
        self, template: Template, setup: Setup, mix: Mix, sheet: Sheet, used: Sheet, name: str, top: int
    ) -> None:
        self._setup, self._mix, self._sheet, self._used, self.name = setup, mix, sheet, used, name
        self._rows = range(top, top + SPECIMENS)
        self._mean = {key: sheet.ref(self._rows.stop, at) for key, at in COLUMNS.items()}
        sheet.merge(self._box("set"), name.capitalize(), theme.LABEL.but(bold=True, align="center"))
        self._binder, self._measured = (
            template.input(
                f"set_{name}_{key}", sheet, self._box(key), Entry(entry.style.but(align="center"), entry.rule)
            )
            for key, entry in (("binder", quantity_entry("Pb")), ("Gmm", quantity_entry("Gmm")))
        )
        for key, entry in _READINGS.items():
            template.inputs(f"set_{name}_{key}", sheet, self._box(key), entry)
        self._pb = template.working(f"Set {name}: Pb", mix.formula("Pb", self._binder))
        for row in self._rows:
            self._write_results(row)
            self._write_remarks(row)
        self.fault = template.working(f"Set {name}: fault", self._first_fault())
        wide = {key: template.working(f"Set {name}: {key} is wide", self._is_wide(key)) for key in AVERAGED}
        strays = ((f"IF({wide[key]},{self._has_stray(key)},FALSE)", f'"{key}"') for key in AVERAGED)
        spreads = ((wide[key], f'"{key}"') for key in AVERAGED)
        self.spread = template.working(f"Set {name}: wide spread", all_that_hold(spreads))
        self.spread_in_words = template.working(f"Set {name}: spread", self._spread_in_words(wide))
        self.stray = template.working(f"Set {name}: stray", all_that_hold(strays))
        self.rows = [{key: sheet.ref(row, at) for key, at in COLUMNS.items()} for row in self._rows]
        porous = (f'AND({_is_porous(cells)},TRIM({cells["left_out"]})="")' for cells in self.rows)
        self.is_porous = template.working(f"Set {name}: absorbs water", f"OR({','.join(porous)})")
        self.left_out = template.working(f"Set {name}: left out", all_that_hold(self._each(_LEFT_OUT)))
        warning = first_that_holds([(f'{self.fault}<>""', self.fault), *self._each(_WARNING)])
        self.warning = template.working(f"Set {name}: warning", warning)
        count = template.working(
            f"Set {name}: specimens",
            "MAX(" + ",".join(f"COUNT({self._kept(key)})" for key in AVERAGED) + ")",
        )
        self._write_means(count)
        quantities = ("Gmm", "Gmb", "Va", "VMA", "VFA", "stability", "flow", "marshall_quotient")
        self.means = {"binder": self._binder, "Pb": self._pb, "count": count} | {
            key: self._mean[key] for key in quantities
        }

    def _box(self, key: str) -> Box:
        return Box(self._rows[0], COLUMNS[key], self._rows[-1], COLUMNS[key])

    def _kept(self, key: str) -> str:
        return str(self._used.range(self._rows[0], AVERAGED.index(key), self._rows[-1], AVERAGED.index(key)))

    def _each(self, column: int) -> list[tuple[str, str]]:
        """For each specimen, whether this hidden column says anything of it, and that with its name."""
        found = []
        for number, row in enumerate(self._rows, 1):
            name, text = self._sheet.ref(row, COLUMNS["id"]), self._used.ref(row, column)
            found.append((f'{text}<>""', f'"specimen "&IF({name}="",{number},{name})&" ("&{text}&")"'))
        return found

    def _volumetrics(self, cells: dict[str, str]) -> dict[str, Formula]:
        known = derived(["Pb", "Gmb", "Gmm", "Gsb"])
        return {
            "Va": live(known["Va"], Gmb=cells["Gmb"], Gmm=self._mean["Gmm"]),
            "VMA": live(known["VMA"], Gmb=cells["Gmb"], Pb=self._pb, Gsb=self._mix.gsb),
            "VFA": live(derived(["Va", "VMA"])["VFA"], **cells),
            "marshall_quotient": Formula(
                to_excel(self._mix.derived["marshall_quotient"], cells | self._mix.cells)
            ),
        }

    def _write_results(self, row: int) -> None:
        setup = self._setup
        cells = {key: address(row, at) for key, at in COLUMNS.items()}
        air, ssd, water, volume, load = map(var, ("mass_air", "mass_ssd", "mass_water", "volume", "load"))
        by_size = (
            (size, choose(filled("height"), ratio_by_height(var("height"), t), ratio_by_volume(volume, t)))
            for size, t in TABLES.items()
        )
        tabled = first_that_holds((f'{setup.specimen}="{size}"', to_excel(e, cells)) for size, e in by_size)
        ratio = f'IF({cells["own_ratio"]}<>"",{cells["own_ratio"]},{tabled})'
        is_raw = f'OR({setup.loads}="{choices.RAW}",{setup.loads}="{choices.DIAL}")'
        stability = cases(
            [
                (is_level("loads", choices.CORRECTED), load),
                (is_level("loads", choices.RAW), load * var("ratio")),
                (is_level("loads", choices.DIAL), load * var("ring") * var("ratio")),
            ]
        )
        results = self._volumetrics(cells) | {
            "volume": live(choose(above(ssd, water), v.bulk_volume(ssd, water)), **cells),
            "absorbed": live(100 * (ssd - air) / volume, **cells),
            "Gmb": live(first_present(v.bulk_gravity(air, volume), var("known_Gmb")), **cells),
            "ratio": Formula(f'IF(AND({is_raw},ISNUMBER({cells["load"]})),{ratio},"")'),
            "stability": live(
                choose(filled("unit"), stability),
                **cells,
                loads=setup.loads,
                ring=setup.ring_factor,
                unit=setup.force_unit,
            ),
        }
        for key, decimals in _RESULTS.items():
            self._sheet.put(row, COLUMNS[key], results[key], theme.number(decimals))

    def _write_remarks(self, row: int) -> None:
        cells = {key: self._sheet.ref(row, at) for key, at in COLUMNS.items()}
        fault, warning, left_out = (self._used.ref(row, at) for at in (_FAULT, _WARNING, _LEFT_OUT))
        readings = str(self._sheet.range(row, COLUMNS["height"], row, COLUMNS["flow"]))
        idle = (f'OR({left_out}<>"",COUNTA({readings})=0)', '""')
        texts = (
            first_that_holds([idle, *self._faults(cells, readings)]),
            first_that_holds([idle, *self._warnings(cells)]),
            f'IF(COUNTA({readings})=0,"",TRIM({cells["left_out"]}))',
        )
        kept = [f'IF(AND({left_out}="",ISNUMBER({cells[key]})),{cells[key]},"")' for key in AVERAGED]
        self._used.put_row(row, 0, map(Formula, (*kept, *texts)))
        remark = first_that_holds(
            [(f'{left_out}<>""', f'"Left out: "&{left_out}'), (f'{fault}<>""', f'"{PROBLEM}"&{fault}')],
            warning,
        )
        self._sheet.put(row, COLUMNS["remarks"], Formula(remark), _REMARK)

    def _faults(self, cells: dict[str, str], readings: str) -> list[tuple[str, str]]:
        """What would make the set's mean wrong, so that there is none until it is put right."""
        setup, mix, typed = self._setup, self._mix, cells["known_Gmb"]
        masses = ",".join(cells[key] for key in ("mass_air", "mass_ssd", "mass_water"))

        def implausible(key: str, value: str, size: str = "1") -> str:
            return f"IF(COUNT({value},{size})=2,NOT({is_plausible(key, f'{value}*{size}')}),FALSE)"

        is_large = to_excel(is_six_inch({"volume": var("volume")}), cells)
        other_size = f'IF({is_large}=1,"{choices.FOUR_INCH}","{choices.SIX_INCH}")'
        corrects = f'AND({setup.gaps}="",{setup.loads}<>"{choices.CORRECTED}",ISNUMBER({cells["load"]}))'
        return [
            (f"COUNTA({readings})>COUNT({readings})", '"a reading is text, not a number"'),
            (f'AND(COUNT({masses})>0,{cells["Gmb"]}="")', '"a mass is missing or in the wrong column"'),
            (f"ROUND(N({cells['absorbed']}),9)<0", '"the SSD mass is below the mass in air"'),
            (implausible("Gmb", cells["Gmb"]), '"Gmb is too high or too low; check the masses"'),
            (
                f"IF(COUNT({typed},{cells['Gmb']})=2,ABS({typed}-{cells['Gmb']})>{_GMB_ROUNDING},FALSE)",
                f'"the masses give Gmb "&FIXED({cells["Gmb"]},3)&"; clear them or the typed Gmb"',
            ),
            (f"ROUND(N({cells['Va']}),9)<0", '"Gmb is above Gmm"'),
            (
                f'AND({cells["volume"]}<>"",{setup.specimen}={other_size})',
                '"the volume does not fit the specimen size in Setup"',
            ),
            (
                f'AND({corrects},{cells["ratio"]}="")',
                '"no ratio for this size; check the height, or type a ratio"',
            ),
            (
                f'AND({cells["own_ratio"]}<>"",{setup.loads}="{choices.CORRECTED}")',
                '"Setup says corrected loads; clear the ratio, or choose raw loads"',
            ),
            (implausible("correction_ratio", cells["ratio"]), '"the ratio is too high or too low"'),
            (
                implausible("stability", cells["stability"], mix.cells["force size"]),
                '"the load is too high or too low for this unit"',
            ),
            (
                implausible("flow", cells["flow"], mix.cells["flow size"]),
                '"the flow is too high or too low for this unit"',
            ),
        ]

    def _warnings(self, cells: dict[str, str]) -> list[tuple[str, str]]:
        # Retained stability needs only loads. A set of the series needs whatever the other sets have.
        is_series = self.name not in (CONTROL, SOAKED)
        top, bottom = (FIRST_ROW, first_row(SETS) - 2) if is_series else (self._rows[0], self._rows[-1])
        gaps = []
        for key in ("Gmb", "load", "flow"):
            others = self._sheet.range(top, COLUMNS[key], bottom, COLUMNS[key])
            gaps.append((f'AND(COUNT({others})>0,{cells[key]}="")', f'"no {key}"'))
        return [
            (_is_porous(cells), f'"absorbs over {MOST_WATER} % of water, so needs coating"'),
            *gaps,
        ]

    def _first_fault(self) -> str:
        readings = self._sheet.range(self._rows[0], COLUMNS["height"], self._rows[-1], COLUMNS["flow"])
        faults = [
            (
                f'AND({cell}<>"",NOT({is_plausible(key, cell)}))',
                f'"the {word} must be {plausible_range(key)}"',
            )
            for key, cell, word in (("Pb", self._binder, "binder content"), ("Gmm", self._measured, "Gmm"))
        ]
        if self.name not in (CONTROL, SOAKED):
            repeats = "+".join(f"({cell}={self._binder})" for cell in set_cells("binder"))
            faults += [
                (
                    f'AND({self._binder}="",COUNTA({readings},{self._measured})>0)',
                    '"type the binder content"',
                ),
                (f'AND({self._binder}<>"",{repeats}>1)', '"another set has the same binder content"'),
            ]
        return first_that_holds([*faults, *self._each(_FAULT)])

    def _spread(self, key: str) -> str:
        kept = self._kept(key)
        return f"(MAX({kept})-MIN({kept}))" + ("" if key == "Gmb" else f"/AVERAGE({kept})*100")

    def _spread_in_words(self, wide: dict[str, str]) -> str:
        parts = []
        for key in AVERAGED:
            decimals, unit = (4, "") if key == "Gmb" else (1, " %")
            found, allowed = f"ROUND({self._spread(key)},{decimals})", f"N({self._setup.spreads[key]})"
            parts.append((wide[key], f'"{key} (by "&{found}&"{unit}; Setup allows "&{allowed}&"{unit})"'))
        name = f'"Set {self.name}"&IF({self._binder}="",""," ("&{self._binder}&" % of binder)")'
        return f'{name}&": the specimens differ too much in "&{all_that_hold(parts)}&"."'

    def _is_wide(self, key: str) -> str:
        kept, spread, allowed = self._kept(key), self._spread(key), f"N({self._setup.spreads[key]})"
        return f"IF(COUNT({kept})>1,IFERROR(ROUND({spread},9)>{allowed},FALSE),FALSE)"

    def _has_stray(self, key: str) -> str:
        kept, far = self._kept(key), is_stray(key, var("end"), var("others"))
        ends = (f"MIN({kept})", f"MAX({kept})")
        cells = ({"end": end, "others": f"((SUM({kept})-{end})/(COUNT({kept})-1))"} for end in ends)
        return f"OR({','.join(to_bare_excel(far, each) for each in cells)})"

    def _write_means(self, count: str) -> None:
        row, mix = self._rows.stop, self._mix
        self._sheet.put_row(row, 0, [None] * len(COLUMNS), _MEAN)
        means = {
            key: Formula(f'IF({self.fault}="",IFERROR(AVERAGE({self._kept(key)}),""),"")') for key in AVERAGED
        }
        for key, formula in (means | self._volumetrics(self._mean)).items():
            self._sheet.put(row, COLUMNS[key], formula, theme.number(_RESULTS.get(key, 2), _MEAN))
        measured = f'IF({is_plausible("Gmm", self._measured)},{self._measured},"")'
        gmm = f'IF({self._measured}="",{mix.formula("Gmm", self._binder)},{measured})'
        remark = [
            (
                f'{self.fault}<>""',
                f'"{PROBLEM}"&IF(LEFT({self.fault},8)="specimen","a specimen above",{self.fault})',
            ),
            (f'{self.spread}<>""', f'"Specimens differ too much in "&{self.spread}'),
        ]
        centred = _MEAN.but(align="center")
        for key, content, style in (
            ("set", "Mean", centred),
            ("binder", Formula(self._pb), centred.but(num_format='0.00"% of mix"', font_size=9)),
            ("Gmm", Formula(gmm), theme.number(3, centred)),
            ("id", Formula(f'IF({count}=0,"","of "&{count})'), centred),
            ("remarks", Formula(first_that_holds(remark)), _MEAN.but(align="left", font_size=10)),
        ):
            self._sheet.put(row, COLUMNS[key], content, style)
