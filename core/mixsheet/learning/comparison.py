"""Telling a real difference between two methods from the luck of the folds."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np

from mixsheet.learning.folds import Codes, count_groups
from mixsheet.learning.metrics import Floats

Key = TypeVar("Key")

# A gap of this share of the error is of no use to anyone, however many rows confirm it.
NEGLIGIBLE = 0.02


def noise(errors: Floats, best_errors: Floats, groups: Codes) -> float:
    """One standard error of the gap between two RMSEs on the same rows, with groups as the independent units.

    It is capped at the standard error of the better RMSE itself. Otherwise one wild prediction would make
    a method so uncertain that it could never be ruled out.
    """
    rmse, best = _rmse(errors), _rmse(best_errors)
    if not best:
        return 0.0
    paired = _standard_error(errors**2 - best_errors**2, groups) / (rmse + best)
    return max(min(paired, _standard_error(best_errors**2, groups) / (2 * best)), NEGLIGIBLE * best)


def simplest_within_noise(
    errors: Mapping[Key, Floats], groups: Codes, standards: Iterable[Key] | None = None
) -> Key:
    """The first method, in order from the simplest, whose held-out error is within noise of the best.

    With `standards`, the best is the best of those.
    """
    best = min((errors[name] for name in standards or errors), key=_rmse)
    # Between exact fits, the last digits of a float decide nothing.
    dust = 1e-9 * max(map(_rmse, errors.values()))
    first, most = next(iter(errors)), max(1 / np.sqrt(2 * len(best)), NEGLIGIBLE) * _rmse(best)

    def allowance(name: Key) -> float:
        # A few large misses make the noise wide. That is a reason to doubt any gain over the simplest
        # method, but not to give up more accuracy than well-behaved errors would hide.
        gap = noise(errors[name], best, groups)
        return (gap if name == first else min(gap, most)) + dust

    return next(name for name, own in errors.items() if _rmse(own) - _rmse(best) <= allowance(name))


def _rmse(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def _standard_error(values: Floats, groups: Codes) -> float:
    sums, count = np.bincount(groups, values - values.mean()), count_groups(groups)
    return float(np.sqrt(sums @ sums * count / max(count - 1, 1))) / len(values)
