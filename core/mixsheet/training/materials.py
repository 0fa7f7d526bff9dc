"""Finding the materials or studies in which a table's rows cluster."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from mixsheet.learning.folds import FOLDS, Codes, group_codes
from mixsheet.learning.metrics import Floats
from mixsheet.logs.roles import names_a_material
from mixsheet.models.samples import Samples

_FEWEST = 3
# A material is tested in several mixes.
_MIXES_EACH = 2
# Among fewer rows for each value, any two related measurements seem to settle each other.
_ROWS_EACH = 8
# One column settles another if, within each of its values, this share of the rows agree on the other.
_SETTLED = 0.95
_SAMPLE_ROWS, _MOST_VALUES = 5000, 200


class Materials(NamedTuple):
    """The heading of the column that tells one material from another, and each row's material."""

    heading: str
    codes: Codes

    def settle(self, values: Floats) -> bool:
        """Return whether each material has one of these values only."""
        return bool(group_codes(np.column_stack([self.codes, values.round(9)])).max() == self.codes.max())


def find_materials(
    studies: Mapping[str, Floats],
    properties: Mapping[str, Floats],
    aggregates: Collection[str],
    samples: Samples,
) -> Materials | None:
    """Return the study column, or else the material property that accounts for most of the target.

    Args:
        studies: The columns that name each row's study, article or job mix, as numbers.
        properties: The inputs, apart from binder content and the volumetrics. One of them marks a material if
            its heading says so, or if it settles another, as a source settles an abrasion loss.
        aggregates: The properties that are known to mark an aggregate.
    """
    most = min(_MOST_VALUES, samples.group_count / _MIXES_EACH)
    every = {
        name: group_codes(np.nan_to_num(values, nan=-1)) for name, values in {**studies, **properties}.items()
    }
    clusters = {name: codes for name, codes in every.items() if _FEWEST <= codes.max() + 1 <= most}
    marks = [name for name in clusters if name in studies] or [
        name
        for name, codes in clusters.items()
        if name in aggregates
        or names_a_material(name)
        or any(_settles(codes, every[other]) for other in properties if other != name)
    ]
    # With fewer materials than folds, each fit would lack too much of the table.
    best = max(
        marks,
        key=lambda name: (clusters[name].max() + 1 >= FOLDS, _explained(clusters[name], samples.measured)),
        default=None,
    )
    return None if best is None else Materials(best, clusters[best])


def _settles(codes: Codes, other: Codes) -> bool:
    if len(codes) < _ROWS_EACH * (codes.max() + 1):
        return False
    codes, other = codes[:_SAMPLE_ROWS], other[:_SAMPLE_ROWS]
    counts = np.zeros((codes.max() + 1, other.max() + 1))
    np.add.at(counts, (codes, other), 1)
    # A column that is nearly the same throughout is settled by anything.
    return bool(
        counts.max(axis=1).sum() >= _SETTLED * len(codes) and counts.sum(axis=0).max() < 0.8 * len(codes)
    )


def _explained(codes: Codes, measured: Floats) -> float:
    """Return minus the variance that is left within the clusters."""
    means = np.bincount(codes, measured) / np.bincount(codes)
    return -float(np.square(measured - means[codes]).sum() / (len(codes) - len(means)))
