"""Numbers inside messages."""

from mixsheet.expressions.tree import Expr, above, absolute, cases, rounded, settled


def shown_beside(value: Expr, decimals: int, limit: Expr) -> Expr:
    """Round a value that broke a limit, but never so far that the message reads "17.39 > 17.39"."""
    gap, exact = absolute(value - limit), settled(value)
    return cases(
        [(above(gap, 0.5 * 10.0**-own), rounded(exact, own)) for own in (decimals, decimals + 2)], exact
    )
