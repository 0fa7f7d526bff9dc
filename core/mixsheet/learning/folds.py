"""Seeded splits of the rows that keep each group on one side."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Codes = NDArray[np.intp]

FOLDS = 5
TRAINING, VALIDATION, TEST = range(3)
PAPER_SHARES = (0.70, 0.15, 0.15)


def group_codes(groups: ArrayLike) -> Codes:
    """Number the groups 0, 1, ... in order of appearance. Each row of a 2-D array is one label.

    >>> group_codes(["b", "a", "b"]).tolist()
    [0, 1, 0]
    """
    labels = np.asarray(groups)
    places = np.zeros(len(labels), np.intp)
    for column in labels.T if labels.ndim == 2 else [labels]:
        own = _places(column)
        places = _places(places * (own.max() + 1) + own) if places.any() else own
    first = np.full(places.max(initial=-1) + 1, len(places))
    np.minimum.at(first, places, np.arange(len(places)))
    return (np.cumsum(first[places] == np.arange(len(places))) - 1)[first[places]]


def count_groups(codes: Codes) -> int:
    """Return how many different codes there are. Some numbers may be unused."""
    return int(np.count_nonzero(np.bincount(codes)))


def _places(labels: NDArray[Any]) -> Codes:
    """Small whole numbers that are equal where the labels are. Labels that are such need no sorting."""
    if labels.dtype == np.intp and labels.min(initial=0) >= 0 and labels.max(initial=0) < 4 * len(labels):
        return labels
    return np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)[1]


def grouped_folds(groups: ArrayLike, folds: int = FOLDS, seed: int = 0) -> Codes:
    """Each row's fold, with about as many rows in each. With fewer groups than folds, a fold is a group."""
    codes = group_codes(groups)
    return _deal(codes, [1.0] * min(folds, codes.max() + 1), seed)


def grouped_split(groups: ArrayLike, seed: int = 0) -> Codes:
    """Each row's part, TRAINING, VALIDATION or TEST, as near 70/15/15 as whole groups allow."""
    return _deal(group_codes(groups), PAPER_SHARES, seed)


def out_of_fold(
    folds: Codes, fit_and_predict: Callable[[NDArray[np.bool_], NDArray[np.bool_]], ArrayLike]
) -> NDArray[np.float64]:
    """Each row's prediction by a fit that did not see its fold: `fit_and_predict(fitting, held_out)`."""
    predicted = np.full(len(folds), np.nan)
    for fold in np.unique(folds):
        predicted[folds == fold] = fit_and_predict(folds != fold, folds == fold)
    return predicted


def _deal(codes: Codes, shares: Sequence[float], seed: int) -> Codes:
    """Shuffle the groups into a line, and cut it where the shares of the rows fall."""
    sizes = np.bincount(codes)
    if len(sizes) < len(shares):
        raise ValueError(f"{len(sizes)} groups cannot fill {len(shares)} parts")
    order = np.random.default_rng(seed).permutation(len(sizes))
    middles = np.cumsum(sizes[order]) - sizes[order] / 2
    cuts = np.searchsorted(middles, np.cumsum(shares)[:-1] / np.sum(shares) * len(codes))
    # A large group can swallow a whole share; move the cuts so that no part is empty.
    earlier = np.arange(len(cuts))
    cuts = np.maximum.accumulate(np.clip(cuts - earlier, 1, len(sizes) - len(cuts))) + earlier
    parts = np.empty(len(sizes), np.intp)
    parts[order] = np.searchsorted(cuts, np.arange(len(sizes)), side="right")
    return parts[codes]
