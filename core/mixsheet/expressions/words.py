"""Numbers inside messages."""

from mixsheet.expressions.tree import Expr, above, absolute, cases, rounded, settled


def shown_beside(value: Expr, decimals: int, limit: Expr, *finer: int) -> Expr:
    """Round a value that broke a limit. In place of "17.39 > 17.39", take `finer` decimals, or all."""
    gap, exact = absolute(value - limit), settled(value)
    return cases([(above(gap, 0.5 * 10.0**-own), rounded(exact, own)) for own in (decimals, *finer)], exact)
