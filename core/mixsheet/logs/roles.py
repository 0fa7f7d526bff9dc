"""What a column is to a model of the target: an input, a label, or another result of the test."""

import re

import numpy as np

from mixsheet.logs.log import Log, identify
from mixsheet.marshall.headings import read_heading
from mixsheet.marshall.quantities import HEIGHT_READINGS
from mixsheet.tables.chosen_columns import IGNORE
from mixsheet.tables.column import Column
from mixsheet.tables.table import Table
from mixsheet.wording import fold

IDENTIFIER, DATE, RESULT = "an identifier or a remark", "a date", "another test result"
# What `--role` may say of a column.
INPUT = "input"
BATCHES = frozenset({"set", "mix", "lot"})
# What is measured on each specimen, and so differs between replicates. Forms have more of it than we read.
_OTHER_MEASUREMENT = "another measurement of the specimen"
_MEASUREMENT_WORDS = re.compile(
    r"\b(v ?c ?b|vbe?|vca|absor[pcb]\w+|penyerapan)\b|吸水率|骨架间隙率|体积百分率"
)
PER_SPECIMEN = frozenset(
    {"Gmb", "Va", "VMA", "VFA", "Pbe", "dust_ratio", "mass_air", "mass_ssd", "mass_water", "volume", "height"}
    | {"diameter", *HEIGHT_READINGS, _OTHER_MEASUREMENT}
)
_RESULTS = frozenset(
    {"stability", "stability_uncorrected", "dial_reading", "ring_factor", "correction_ratio", "flow"}
    | {
        "stability_soaked",
        "marshall_quotient",
        "retained_stability",
        "stability_loss",
        "tensile_strength_ratio",
    }
)
_SAMPLE_ROWS, _FEWEST_WAITING = 2000, 3
_VOIDS = frozenset({"Va", "VMA", "VFA"})
_ASPHALT = _VOIDS | {"Pb", "Pb_by_aggregate", "Gmb", "Gmm"}
_RESULT_WORDS = re.compile(
    r"\b(stability|flow|quotient|mq|ms|mf|rigidity|itsm|its|idt|itsr|tsr|stiffness|(?<!fineness )modulus"
    r"|resilient|mr|ct index|tensile|strength"
    r"|rut|rutting|cantabro|fatigue|creep|load|deformation|pass fail|result"
    r"|verdict|status|compl(ies|iance)|conform(s|e|ity|idade?)|(within|meets|in) spec\w*|accept(ed|ance)"
    r"|cumpl(e|imiento)|resultado|resultat|situacao|atende|kesimpulan|sonuc)\b|结论|判定|评定|合格"
)
# What a lab writes beside a result, whatever it calls the column. "NG" alone may be natural gravel.
_VERDICT = re.compile(
    r"((not?|non|nao|tidak) ?-?)?(ok(ay)?|pass(ed|es)?|fail(ed|s)?|accept(ed|able)?|reject(ed)?|approved"
    r"|compl(y|ies|iant)|conform(e|s|ing)?|(un)?satisfactory|(within|in|out of) (spec|limit)s?|cumple|atende"
    r"|apro[bv]ado|repro[bv]ado|aceptado|rechazado|memenuhi( syarat)?|lulus|uygun( degil)?|不?合格|[✓✔√✗✘])"
    r"\W*"
)
# The stiffness of the binder, or the strength of a fibre, is a property of an ingredient.
_INGREDIENTS = re.compile(r"\b(binder|bitumen|aggregates?|filler|fib(er|re)s?|polymer|plastic|additive)\b")
_MATERIAL = re.compile(
    r"\b(aggregates?|rock|stone|quarry|source|supplier|plant|lab(oratory)?|grade|pen(etration)?|viscosity"
    r"|softening|abrasion|(binder|bitumen|filler) type)\b"
)
_SIEVE_NUMBER = re.compile(r"(no\.?|n[°º]|#) ?(4|8|10|16|20|30|40|50|60|80|100|200)\W*")
_SIEVE = re.compile(
    rf"\b(sieve|passing|retained)\b|^{_SIEVE_NUMBER.pattern}$"
    r"|^[\d.,/ ]+(mm|um|μm|in|\")\W*$"
)
# As the production log heads them. Its "as found" columns have twins without gaps.
_OF_THE_ROAD = re.compile(r"^(tonnage|cores?)\b|^compaction \(%\)$", re.IGNORECASE)
_AS_FOUND = ", as found"
_STUDY = "article|paper|study|reference|authors?"
_LABEL_WORDS = re.compile(
    r"\b(id|serial|remarks?|notes?|comments?|operator|technician|tester|(tested|checked) by|ticket|chainage"
    r"|station|timestamp|doi|obs($|ervac\w+|ervations?)|keterangan|catatan|aciklama|remarques?|operador"
    r"|laboratorista)\b|备注"
    rf"|^({_STUDY}|rep|replicate|repeat|repetition|trial|test|mou?lde?|batch|record|unnamed|specimen|sample|data|ref"
    r"|index|row|sl|s no|sr|#)( (no|nr|number|\d+|#))?$"
)
# These change from job to job and tell nothing of the mix. As inputs they would refuse every later log.
_PAPERWORK = re.compile(
    r"(job|project|contract|client|customer|company|owner|report|docket|page|truck|location|site|road|lane"
    r"|section|shift|weather|engineer|inspector|supervisor"
    r"|(approved|prepared|reviewed|sampled|signed|witnessed) by)"
    r"( (no|nr|number|name|code|ref))?\W*"
)
_DATE_WORDS = re.compile(r"\bdate\b|^(year|month|week)$")
_OUTPUT_BAND = re.compile(r"\b(outputs?|responses?|targets|dependent)\b")
_OF_THE_TARGET = re.compile(r"\b(mean|average|avg|sd|std|cv|min|max|error|log|ln|measured|corrected|raw)\b")
_INVENTED = re.compile(r"\bsynthetic (data|log|results?|example|sample|values?)\b")
_SYNTHETIC = re.compile(
    r"\bsynthetic\b(?! (fib|wax|zeolite|binder|rubber|polymer|aggregate|resin|oil|additive))"
)
_ORIGIN = re.compile(r"^(data|source|origin|provenance|label|notes?|remarks?|comments?)\b")


class Roles:
    """The quantities of a table, as far as they can be trusted: "water" in a concrete table is no mass."""

    def __init__(self, log: Log) -> None:
        stability = any("stability" in column.meaning.meanings for column in log.table.columns)
        self._is_marshall = stability or not _ASPHALT.isdisjoint(log.fields)
        self._named, self._choices = identify(log.table, log.choices), log.choices
        self.fields = {
            item.column: item
            for item in log.fields.values()
            if item.column and (self._is_marshall or not item.quantity.is_numeric)
        }

    def key(self, column: Column) -> str | None:
        """The quantity that the column holds or resembles, even where its unit is in doubt."""
        if column in self.fields:
            return self.fields[column].key
        named = self._named.get(column.heading) or column.meaning.resembles
        words = _words(column.heading)
        if named is None and _MEASUREMENT_WORDS.search(words) and "aggregate" not in column.meaning.meanings:
            named = _OTHER_MEASUREMENT
        return named if self._is_marshall and column.kind == "number" else None

    def why_no_input(self, column: Column, target: Column) -> str | None:
        """The reason to leave a column out unless the user names it."""
        words, key = _words(column.heading), self._named.get(column.heading)
        role = self._choices.role_of(column.heading, column.letter)
        if role == IGNORE:
            return "as you said"
        if column.kind != "date" and (role == INPUT or _is_sieve(column)):
            return None
        if column.kind == "date" or _DATE_WORDS.search(words) or (key == "date" and column in self.fields):
            return DATE
        if key in (*BATCHES, "specimen_id", "set_size") or _LABEL_WORDS.search(words) or _counts_rows(column):
            return IDENTIFIER
        if all(_PAPERWORK.fullmatch(part.strip()) for part in fold(column.heading).split("/")):
            return IDENTIFIER
        if re.match(r"predict(ed|ion)\b", words):
            return "a prediction"
        if self._is_marshall and _OF_THE_ROAD.search(column.heading):
            return "measured on the road"
        if _AS_FOUND in column.heading and {"Pb", "Gmm"} <= {item.key for item in self.fields.values()}:
            return "repeated in another column"
        return RESULT if self._is_result(column, target) else None

    def _is_result(self, column: Column, target: Column) -> bool:
        if column.band == target.band and _OUTPUT_BAND.search(fold(column.band)):
            return True
        if _stem(column.heading) == _stem(target.heading) != "":
            return True
        if column.kind == "text" and any(
            _VERDICT.fullmatch(fold(text)) for text in set(column.texts[:_SAMPLE_ROWS])
        ):
            return True
        if not self._is_marshall:
            return False
        if self.key(column) in _VOIDS and self.key(target) in (*_VOIDS, "Gmb"):
            return True
        if column in self.fields:
            return self.key(column) in _RESULTS
        words = _words(column.heading)
        tested = _RESULT_WORDS.search(words) or read_heading(column.heading).meanings & {"stability", "flow"}
        return self.key(column) in _RESULTS or bool(tested and not _INGREDIENTS.search(words))

    def is_unknown(self, column: Column) -> bool:
        """Whether neither the heading nor the user says that the column is known before the test."""
        is_told = self._choices.role_of(column.heading, column.letter) == INPUT
        is_ingredient = _INGREDIENTS.search(_words(column.heading)) or _SIEVE.search(fold(column.heading))
        return not (is_told or is_ingredient or self.key(column))

    def is_test_result(self, column: Column) -> bool:
        """Whether the column holds a result of testing an asphalt specimen."""
        return self._is_marshall and self.key(column) not in _ASPHALT | PER_SPECIMEN

    def awaits_the_test(self, column: Column, target: Column) -> bool:
        """Whether a column is empty in just the mixes that have not been tested yet."""
        if target.kind != "number" or target.is_ambiguous or column.is_ambiguous:
            return False
        mixed = [np.isfinite(item.values) for item in self.fields.values() if item.key in _ASPHALT]
        tested = np.isfinite(target.numbers)
        waiting = ~tested & np.logical_or.reduce(mixed)
        if waiting.sum() < _FEWEST_WAITING or not tested.any():
            return False
        filled = np.isfinite(column.numbers) | column.unreadable
        return bool(not filled[waiting].any() and filled[tested].mean() > 0.9)


def names_a_material(heading: str) -> bool:
    return bool(_MATERIAL.search(_words(heading)))


def names_a_study(heading: str) -> bool:
    return bool(re.match(rf"({_STUDY})\b", _words(heading)))


def _words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|#", fold(spaced)))


def _stem(heading: str) -> str:
    """The heading without its unit or statistic: "Adhesion SD (nN)" restates "Adhesion (nN)"."""
    # Single letters differ by case, as d and D do.
    stem = "".join(_OF_THE_TARGET.sub("", _words(re.sub(r"\([^()]*\)|\[[^][]*]", "", heading))).split())
    return stem if len(stem) > 1 else ""


def _is_sieve(column: Column) -> bool:
    """Whether a heading such as "No. 4" names a sieve, and not the specimens."""
    return column.kind == "number" and bool(_SIEVE_NUMBER.fullmatch(fold(column.heading)))


def _counts_rows(column: Column) -> bool:
    """Whether a column without a heading of its own runs 1, 2, 3, as an index saved by pandas does."""
    return column.is_unnamed and column.kind == "number" and bool((np.diff(column.numbers) > 0).all())


def is_synthetic(table: Table) -> bool:
    """Whether the data is labelled as invented. A synthetic fibre or wax is a real material."""
    grid = table.grid
    above = [grid.text(row, index) for row in range(int(table.rows[0])) for index in grid.columns]
    first_row = {column.heading: grid.text(int(table.rows[0]), column.index) for column in table.columns}
    names = [table.path.stem if table.path else "", table.sheet or ""]
    if any(_INVENTED.search(_words(text)) for text in (*names, *above, *first_row.values())):
        return True
    origins = (text for heading, text in first_row.items() if _ORIGIN.search(_words(heading)))
    titles = (grid.text(row, index) for row in range(table.header_row) for index in grid.columns)
    return any(_SYNTHETIC.search(_words(text)) for text in (*names, *titles, *origins))
