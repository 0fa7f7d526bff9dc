"""Accepting a lot: which tests count, how many are needed, what holds it up, and what it is paid."""

from mixsheet.expressions.tree import (
    Expr,
    above,
    absolute,
    all_of,
    any_of,
    apply,
    below,
    cases,
    choose,
    equal,
    maximum,
    negation,
    rounded,
    settled,
    sqrt,
    square,
)
from mixsheet.marshall.replicates import ABSOLUTE, is_stray
from mixsheet.marshall.verdict import breaches

PENDING = "pending"

# A test's status. Its role is its place here, counted from 1.
STATUSES = ("original", "retest", "referee", "agency", "void")
ORIGINAL, RETEST, REFEREE, AGENCY, VOID = range(1, len(STATUSES) + 1)

# Limits that are proved once, in the mix design. Production tests do not repeat them.
DESIGN_ONLY = (
    "blows",
    "retained_stability",
    "stability_loss",
    "tensile_strength",
    "tensile_strength_ratio",
    "design_voids",
    "NMAS",
)

# mixsheet's own bounds on what a contract could ask, in standard units. A figure beyond them is in another
# unit, or was typed with a percent sign, which stores 92% as 0.92.
SENSIBLE_LIMITS = {
    "Pb": (2, 12),
    "Va": (1.01, 30),
    "VMA": (5, 40),
    "VFA": (30, 100),
    "stability": (2, 60),
    "flow": (1.2, 7.5),
    "marshall_quotient": (0.5, 20),
    "dust_ratio": (0.2, 3),
    "dust_ratio_total_binder": (0.2, 3),
    "compaction": (80, 105),
    "thickness": (12, 500),
}
SENSIBLE_TOLERANCES = {"Pb": (0.05, 1.5), "Va": (0.2, 3), "sieve": (0.3, 15)}
# No core is denser than a mix without voids, which is about 106 % of a Marshall specimen.
POSSIBLE_COMPACTION = {"Gmm": (70, 100), "Gmb": (72, 106)}
# mixsheet's own figure: a test dated longer after its lot's first day needs a reason.
USUAL_DAYS = 90
# Also mixsheet's own. A smaller lot is more likely a slip: some computers read 1.850 t as 1.85.
LEAST_TONNES = 10
# Without a height or a volume, a correction may add this much to a load: the ratio for 55.6 mm (ASTM D6927).
MOST_UNEXPLAINED_RATIO = 1.25
# What people type in a cell for a reason when they have none.
NO_REASONS = ("-", "--", "–", ".", "0", "x", "n", "no", "na", "n/a", "nil", "none", "false", "ok", "y", "yes")


def outside(value: Expr, least: Expr, most: Expr) -> Expr:
    """Return whether a result breaks its limits."""
    return any_of(*breaches(value, least, most))


def counts(role: Expr, retest_governs: Expr, retested: Expr, refereed: Expr) -> Expr:
    """Return whether a test counts for its lot. The last three arguments are conditions.

    Exactly one of an original, its retest and its referee test counts. The agency's tests and void ones
    never do.

    >>> yes, no = equal(1, 1), equal(1, 0)
    >>> [worked(counts(const(role), yes, yes, no)) for role in (ORIGINAL, RETEST, AGENCY)]
    [0.0, 1.0, 0.0]
    """
    return any_of(
        all_of(equal(role, ORIGINAL), negation(refereed), negation(all_of(retested, retest_governs))),
        all_of(equal(role, RETEST), negation(refereed), retest_governs),
        equal(role, REFEREE),
    )


def required_tests(per_lot: Expr, tonnes_per_test: Expr, tonnes: Expr) -> Expr:
    """Return how many tests a lot needs: one for each started tonnage, or `per_lot` if that is more.

    >>> [worked(required_tests(const(2), const(500), const(t))) for t in (300, 3000, 3200)]
    [2.0, 6.0, 7.0]
    """
    started = rounded(tonnes / tonnes_per_test + 0.4999999, 0)
    return maximum(per_lot, choose(above(tonnes_per_test, 0), started, 0))


def mean_of_others(value: Expr, mean: Expr, count: Expr) -> Expr:
    """Return the mean of a group without one of its values."""
    return (mean * count - value) / (count - 1)


def decides_its_set(value: Expr, mean: Expr, count: Expr, least: Expr, most: Expr) -> Expr:
    """Return whether a set's verdict with one value differs from that without it.

    >>> worked(decides_its_set(const(74), const((74 + 7.6 + 7.3) / 3), const(3), const(8), const(1e9)))
    1.0
    """
    verdicts = (outside(x, least, most) for x in (mean, mean_of_others(value, mean, count)))
    return negation(apply("=", *verdicts))


def strays_from_its_set(key: str, value: Expr, mean: Expr, count: Expr) -> Expr:
    """Return whether a result lies too far from the others of a set with this mean."""
    return is_stray(key, value, mean_of_others(value, mean, count))


def strays_from_its_lot(key: str, value: Expr, mean: Expr, count: Expr) -> Expr:
    """Return whether a Gmm, binder content, compaction or thickness is too far from the lot's others.

    The allowances are mixsheet's own. For Gmm and binder they are twice what replicates may differ.

    >>> worked(strays_from_its_lot("thickness", const(145), const((44 + 45 + 43 + 145) / 4), const(4)))
    1.0
    """
    others = mean_of_others(value, mean, count)
    fixed = {"Gmm": 2 * ABSOLUTE["Gmm"], "Pb": 2 * ABSOLUTE["Pb"], "compaction": 6.0}
    return above(absolute(value - others), others / 2 if key == "thickness" else fixed[key])


def passes_its_lot(value: Expr, mean: Expr, count: Expr, least: Expr, most: Expr) -> Expr:
    """Return whether a lot's mean keeps its limits only because of one value."""
    others = mean_of_others(value, mean, count)
    return all_of(outside(others, least, most), negation(outside(mean, least, most)))


def compaction(core: Expr, reference: Expr) -> Expr:
    """Return a core's bulk specific gravity in percent of the lot's mean Gmm or Gmb."""
    return 100 * core / reference


def standard_deviation(squares: Expr, mean: Expr, count: Expr) -> Expr:
    """Return s, on n - 1, from the sum of the squared results. Equal results give exactly 0.

    >>> round(worked(standard_deviation(const(1 + 4 + 9), const(2), const(3))), 9)
    1.0
    """
    share = rounded(squares / (count * square(mean)) - 1, 13)
    return absolute(mean) * sqrt(maximum(0, share) * count / (count - 1))


def mean_deviation(target: Expr, mean: Expr, count: Expr, sum_above: Expr, count_above: Expr) -> Expr:
    """Return the mean absolute deviation from a target to 0.01, as UFGS 02749 pays by it.

    It needs only the sum and the number of the results above the target. For 3.5, 3.0, 4.0 and 3.7:

    >>> worked(mean_deviation(const(4), const(3.55), const(4), const(0), const(0)))
    0.45
    """
    return rounded(settled(2 * (sum_above - target * count_above) / count - (mean - target)), 2)


def shortfall(minimum: Expr, mean: Expr) -> Expr:
    """Return how far a mean is under its minimum, to 0.01: the deviation of a result with no target."""
    return rounded(settled(maximum(0, minimum - mean)), 2)


def lot_pay(weighted: Expr, lowest: Expr, by_lowest: Expr, cap: Expr) -> Expr:
    """Return a lot's pay in percent, to 0.01. A result that earns nothing leaves the lot with nothing.

    >>> worked(lot_pay(const(103.2), const(98), equal(1, 0), const(102)))
    102.0
    """
    factor = cases([(any_of(by_lowest, equal(lowest, 0)), lowest)], weighted)
    return rounded(settled(choose(above(factor, cap), cap, factor)), 2)


def is_rejected(pay: Expr, reject_level: Expr) -> Expr:
    """Return whether a lot's pay is nothing, or under the level at which the contract rejects it."""
    return any_of(equal(pay, 0), below(pay, reject_level))
