"""The results that a lot is judged on, and the kinds of test that give them."""

from typing import NamedTuple


class Result(NamedTuple):
    """`word` names it in a verdict. A `unit` of "force", "flow" or "quotient" is chosen in the workbook."""

    word: str
    unit: str
    decimals: int
    kind: str


KINDS = {"set": "Marshall sets", "binder": "binder tests", "grading": "gradings", "core": "cores"}
RESULTS = {
    "Pb": Result("binder", "%", 2, "binder"),
    "Va": Result("air voids", "%", 2, "set"),
    "VMA": Result("VMA", "%", 2, "set"),
    "VFA": Result("VFA", "%", 1, "set"),
    "stability": Result("stability", "force", 2, "set"),
    "flow": Result("flow", "flow", 2, "set"),
    "marshall_quotient": Result("quotient", "quotient", 2, "set"),
    "dust_ratio": Result("dust ratio", "", 2, "grading"),
    "dust_ratio_total_binder": Result("dust to total binder", "", 2, "grading"),
    "compaction": Result("compaction", "%", 1, "core"),
    "thickness": Result("thickness", "mm", 1, "core"),
}
OF_CORES = tuple(key for key, result in RESULTS.items() if result.kind == "core")
OF_SAMPLES = tuple(key for key in RESULTS if key not in OF_CORES)
OF_SPECIMENS = tuple(key for key, result in RESULTS.items() if result.kind == "set")
DUST_RATIOS = ("dust_ratio", "dust_ratio_total_binder")
WITH_SINGLE_LIMITS = ("Pb", "Va", "stability", "flow", *OF_CORES)
WITH_PWL = WITH_SINGLE_LIMITS

SIEVES = tuple(f"sieve_{number}" for number in range(1, 14))
FINES = SIEVES[-1]
BOUNDED = (*RESULTS, *SIEVES)
WITH_TOLERANCE = ("Pb", "Va", *SIEVES)

# Two sieves have lot statistics as well, since pay schedules use them.
PAID_SIEVES = {
    "fines": Result("finest sieve", "%", 1, "grading"),
    "second_sieve": Result("second sieve", "%", 1, "grading"),
}
OF_LOTS = RESULTS | PAID_SIEVES
PAID = ("compaction", "Va", "Pb", *PAID_SIEVES, "stability", "thickness")
VERIFIED = ("Pb", "Va", "stability", "flow", "fines", "compaction")

UNBOUNDED = 1_000_000_000  # No limit is one that nothing can reach.
