"""A lab's raw file as the inputs of the design workbook."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from mixsheet.errors import Answer, InputError, Question, asking
from mixsheet.expressions.numeric import Floats
from mixsheet.logs.audit import audit
from mixsheet.logs.gradations import is_gap
from mixsheet.logs.loads import RAW
from mixsheet.logs.log import Log, missing_question
from mixsheet.logs.measurements import measure
from mixsheet.logs.workings import Workings
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.replicates import ABSOLUTE
from mixsheet.models.predictor import Input
from mixsheet.tables.chosen_rows import SKIP
from mixsheet.templates.design import setup
from mixsheet.templates.design.mix import OTHER_TESTS
from mixsheet.templates.design.specimen_set import SETS, SPECIMENS
from mixsheet.templates.designing.rows import require_only_specimens
from mixsheet.templates.designing.series import require_one_series
from mixsheet.wording import fold, listed, name_key, rows_named

Values = dict[str, Any]

_MASSES = ("mass_air", "mass_ssd", "mass_water")
_CONSTANTS = ("Gb", "Gsb", "Gse", "NMAS", "P200", "design_voids", "retained_stability", *OTHER_TESTS)
# A Gsb worked back from a rounded VMA wanders by about this much.
_DERIVED_GSB_RANGE = 0.02
# An SSD mass lies within this share of the mass in air.
_SOAKS_UP = 0.05
_DIAMETERS = {101.6: setup.FOUR_INCH, 152.4: setup.SIX_INCH}


class Readings:
    """`values` are the workbook's inputs by key. `notes` say what was made of the file.

    `remarks` belong on the signed page.
    """

    def __init__(self, log: Log) -> None:
        self._log, self._name = log, log.table.name
        require_only_specimens(log)
        self._refuse_unreadable_cells()
        self._refuse_other_series()
        self._found = measure(log, Workings(log.table, in_place=False), {"Gsb", "retained_stability"}, {})
        self.notes = list(self._found.notes)
        skipped = sorted(row + 1 for row, role in log.table.chosen.items() if role == SKIP)
        self.remarks = [f"Left out of the file: {rows_named(skipped)}."] if skipped else []
        self.values: Values = {"mix": self._only_text("mix"), "contractor": self._only_text("contractor")}
        binder = self._binder()
        columns = {"id": self._names(), "height": self._known("height"), **self._densities(), **self._loads()}
        self._add_constants()
        self._add_sets(binder, columns)
        self._refuse_unsound_rows()
        results = {"Gmb": self._gmb, "stability": columns["load"], "flow": columns["flow"]}
        require_one_series(log, binder, results)

    def model_inputs(self, inputs: Iterable[Input]) -> Values:
        """Return those of a model's own inputs that `--set` gives, or that a column has one value of."""
        given = {name_key(name): value for name, value in self._log.choices.constants.items()}
        found: Values = {}
        for item in inputs:
            if name_key(item.name) in given:
                found[f"model_{item.name}"] = given[name_key(item.name)]
            elif (column := self._log.table.find(item.name)) and len(set(column.texts)) == 1:
                found[f"model_{item.name}"] = column.texts[0] if item.levels else float(column.numbers[0])
        return found

    def _known(self, key: str, unit: str | None = None) -> Floats:
        found = self._found
        return found.values(key, unit) if key in found.known else np.full(len(self._log.table), np.nan)

    def _stated(self, key: str) -> Floats:
        """Only what the file or `--set` gives, in the standard unit."""
        fields = self._log.fields
        return fields[key].standard if key in fields else np.full(len(self._log.table), np.nan)

    def _refuse_unreadable_cells(self) -> None:
        for item in self._log.fields.values():
            if item.column and item.quantity.is_numeric:
                for i in np.flatnonzero(item.column.unreadable).tolist():
                    if not is_gap(text := item.column.texts[i]):
                        raise InputError(
                            f'{item.column.where(i)}: "{text}" is not a number. Correct or clear it.'
                        )

    def _refuse_unsound_rows(self) -> None:
        """Stop at the rows that `score` gives no verdict."""
        checked, workings = audit(self._found, []), self._found.workings
        if checked is None or not len(unsound := np.flatnonzero(workings.compute(checked.unsound) == 1)):
            return
        rows, texts = self._log.table.rows + 1, workings.compute(checked.text)
        found = listed([f"row {rows[i]} ({texts[i].partition(': ')[2]})" for i in unsound], "; ", 3)
        raise InputError(
            f"{self._name}: {found}. Correct the values or the headings, or delete the rows. If a whole "
            "column is wrong, leave it out with an option such as --column VMA=none."
        )

    def _refuse_other_series(self) -> None:
        for key in ("mix", "course"):
            if len(self._texts(key)) > 1:
                raise InputError(
                    f"{self._name} holds more than one {key}: {', '.join(self._texts(key)[:5])}. "
                    "A design is for one, so give each its own file. If the column means something else, "
                    f"add --column {key}=none."
                )

    def _texts(self, key: str) -> list[str]:
        item = self._log.fields.get(key)
        return list({fold(text): text for text in item.values if text}.values()) if item else []

    def _only_text(self, key: str) -> str | None:
        texts = self._texts(key)
        return texts[0] if len(texts) == 1 else None

    def _binder(self) -> Floats:
        fields = self._log.fields
        key = "Pb_by_aggregate" if "Pb_by_aggregate" in fields and "Pb" not in fields else "Pb"
        if key not in self._found.known:
            raise InputError(
                f'{self._name} has no binder contents. Name the column: --column Pb="Bitumen %".'
            )
        self.values["basis"] = setup.BY_MIX if key == "Pb" else setup.BY_AGGREGATE
        binder = self._known(key).round(9)
        if np.isnan(binder).any():
            row = self._log.table.rows[np.isnan(binder)][0] + 1
            raise InputError(f"{self._name}, row {row} has no binder content. Fill it in, or delete the row.")
        return binder

    def _names(self) -> np.ndarray:
        item = self._log.fields.get("specimen_id")
        rows = np.array([f"row {row + 1}" for row in self._log.table.rows], object)
        return np.where(item.values == "", rows, item.values) if item else rows

    def _densities(self) -> dict[str, Floats]:
        air, ssd, water = map(self._stated, _MASSES)
        if "mass_ssd" not in self._log.fields and "mass_water" in self._log.fields:
            ssd = self._without_ssd(air)
        weighed, gmb = np.isfinite(air + ssd + water), self._known("Gmb")
        self._gmb = np.where(weighed, air / np.where(ssd > water, ssd - water, np.nan), gmb)
        masses = {
            key: np.where(weighed | np.isnan(gmb), mass, np.nan)
            for key, mass in zip(_MASSES, (air, ssd, water), strict=True)
        }
        if "Gmb" in self._log.fields and weighed.any():
            self.notes.append(
                "Gmb is calculated from the masses. The file's Gmb is used where one is missing."
            )
        if (size := self._found.six_inch()) is not None:
            large = self._found.workings.compute(size)
            self.values["specimen"] = setup.SIX_INCH if np.nanmean(large) > 0.5 else setup.FOUR_INCH
            if np.nanmin(large) < np.nanmax(large):
                odd = self._log.table.rows[np.flatnonzero(large == (np.nanmean(large) <= 0.5))] + 1
                raise InputError(
                    f"{self._name}, {rows_named(odd.tolist())}: the size is not that of the other specimens, "
                    f"which are {self.values['specimen']}. Correct the masses or size, or delete the rows."
                )
        return masses | {"known_Gmb": np.where(weighed, np.nan, gmb)}

    def _without_ssd(self, air: Floats) -> Floats:
        """Return what stands for the SSD masses. Taking the mass in air for them gives a higher Gmb."""
        log = self._log
        if "Gmb" in log.fields:
            return np.full(len(air), np.nan)
        read = {item.column for item in log.fields.values()}
        unread = (column for column in log.table.columns if column not in read)
        alike = [column for column in unread if (np.abs(column.numbers / air - 1) < _SOAKS_UP).any()]
        if alike and "mass_ssd" not in log.choices.columns:
            answers = [Answer("--column", f"mass_ssd={c.letter}", f'"{c.heading}"') for c in alike]
            answers.append(Answer("--column", "mass_ssd=none", "it was not weighed"))
            raise asking(Question(self._name, "which column has the SSD mass?", tuple(answers)))
        self.remarks.append("No SSD mass was given, so the mass in air is used for it.")
        return air

    def _loads(self) -> dict[str, Floats]:
        known, stated = self._found.known, self._found.stated
        flow_unit = known["flow"].unit if "flow" in known else QUANTITIES["flow"].unit
        key = RAW if RAW in known and "stability" not in stated else "stability"
        if key not in known and "dial_reading" in stated:
            typed = Answer("--set", "ring_factor=", 'the factor with its unit, such as "0.045 kN/div"')
            raise asking(Question(self._name, "it has dial readings but no ring factor.", typed=typed))
        if key not in known and "ring_factor" in self._log.fields:
            text = "it has a ring factor, but no heading names the dial readings. Which column has them?"
            question = missing_question(self._log.table, "dial_reading", text)
            raise asking(replace(question, typed=None) if question.answers else question)
        if key not in known:
            self.notes.append("No column of loads was found. If there is one, add --column stability=LETTER.")
        unit = known[key].unit if key in known else QUANTITIES[key].unit
        self.values |= {"flow_unit": flow_unit, "force_unit": unit, "loads": setup.CORRECTED}
        columns = {"load": self._known(key, unit), "flow": self._known("flow", flow_unit)}
        if key != RAW:
            return columns
        if "specimen" not in self.values and "correction_ratio" in stated:
            sizes = (Answer("--set", f"diameter={mm}", size) for mm, size in _DIAMETERS.items())
            raise asking(Question(self._name, "which size are its specimens?", tuple(sizes)))
        if "specimen" not in self.values:
            self._require_corrected()
            return columns
        self.values["loads"] = setup.RAW
        if RAW not in stated and len(rings := np.unique(self._log.fields["ring_factor"].values)) == 1:
            self.values |= {"loads": setup.DIAL, "ring_factor": float(rings[0])}
            columns["load"] = self._known("dial_reading")
        # The workbook has no column for a volume that is given without its masses.
        ratios = self._stated("correction_ratio")
        if "volume" in stated and "mass_water" not in stated:
            ratios = self._known("correction_ratio")
        return columns | {"own_ratio": ratios}

    def _require_corrected(self) -> None:
        """Ask before loads are taken as they are, where there is no size to correct them by."""
        if self._log.choices.stability == "corrected":
            return
        fields = self._log.fields
        column = fields[RAW if RAW in fields else "dial_reading"].column
        what = "raw loads" if RAW in fields else "dial readings"
        text = (
            f"these are {what}, but the file has no heights or volumes. Can they be used without a "
            "correction for size? If not, add a column of heights."
        )
        answer = Answer("--stability", "corrected", "take them as they are")
        where, samples = (column.place, column.samples) if column else (self._name, ())
        raise asking(Question(where, text, (answer,), samples))

    def _add_constants(self) -> None:
        for key in _CONSTANTS:
            is_derived = key == "Gsb" and key not in self._log.fields
            values = self._known(key) if is_derived or key == "retained_stability" else self._stated(key)
            if not len(values := values[np.isfinite(values)]):
                continue
            if round(float(np.ptp(values)), 9) > (_DERIVED_GSB_RANGE if is_derived else 0):
                what = "Gsb, calculated from VMA," if is_derived else key
                remedy = "--set Gsb=VALUE" if is_derived else f"--column {key}=none --set {key}=VALUE"
                raise InputError(
                    f"{self._name}: {what} runs from {values.min():g} to {values.max():g}, but a design has "
                    f"only one value. Correct the file, or add {remedy}."
                )
            self.values[key] = round(float(values.mean()), 9)
            if is_derived:
                self.notes.append(f"Gsb {values.mean():.3f} is calculated from the file's VMA.")

    def _add_sets(self, binder: Floats, columns: dict[str, np.ndarray]) -> None:
        levels, counts = np.unique(binder, return_counts=True)
        if len(levels) > SETS or counts.max() > SPECIMENS:
            raise InputError(
                f"{self._name} has {len(levels):,} binder contents, with up to {counts.max():,} specimens "
                f"each. A design takes up to {SETS} of {SPECIMENS}. Keep one series. For production, use "
                "`mixsheet score`."
            )
        gmms = self._maximum_gravities(binder, levels)
        for number, (level, gmm) in enumerate(zip(levels.tolist(), gmms, strict=True), 1):
            self.values |= {f"set_{number}_binder": level, f"set_{number}_Gmm": gmm}
            self.values |= {
                f"set_{number}_{key}": cells[binder == level].tolist() for key, cells in columns.items()
            }

    def _maximum_gravities(self, binder: Floats, levels: Floats) -> list[float | None]:
        has_gse = "Gse" in self.values and "Gb" in self.values
        gmm = self._stated("Gmm") if has_gse else self._known("Gmm")
        each = [gmm[(binder == level) & np.isfinite(gmm)] for level in levels]
        for level, values in zip(levels, each, strict=True):
            # The workbook shows only a set's mean Gmm, so a slip among its readings would never be seen.
            if len(values) and round(float(np.ptp(values)), 9) > ABSOLUTE["Gmm"]:
                raise InputError(
                    f"{self._name}: at {level:g} % binder, Gmm runs from {values.min():.3f} to "
                    f"{values.max():.3f}, which is too far apart to average. Correct or clear the wrong one."
                )
        means = [round(float(values.mean()), 9) if len(values) else None for values in each]
        given = [mean for mean in means if mean is not None]
        if len(given) > 1 and len(set(given)) == 1:
            raise InputError(
                f"{self._name} has Gmm {given[0]:g} for several binder contents, but Gmm falls as binder "
                "rises. Give it only in the rows of the binder content that was measured, and add Gb, as in "
                "--set Gb=1.03."
            )
        if len(given) < len(levels) and not (has_gse or (given and "Gb" in self.values)):
            raise InputError(
                f"{self._name} has too little to calculate air voids. Give Gmm for each binder content; or "
                "Gb and one measured Gmm; or Gb and Gse, as in --set Gb=1.03 --set Gse=2.71."
            )
        return means
