"""The complete rows that a model learns from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixsheet.expressions.tree import Expr, indicator, is_level, level_key, var
from mixsheet.learning.domain import fit_ranges
from mixsheet.learning.folds import Codes, count_groups, group_codes
from mixsheet.learning.metrics import Floats
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.predictor import Input
from mixsheet.models.trained_input import TrainedInput

# Inputs, counting each level of a text input as one.
MOST_FEATURES = 100
# The most decimals that a lab reports, and the coarsest step that it may round to.
_REPORTED = {
    **dict.fromkeys(("Pb", "Ps", "Pb_by_aggregate", "Pbe"), (2, 0.01)),
    **dict.fromkeys(("Gmb", "Gmm"), (3, 0.001)),
    **dict.fromkeys(("Gsb", "Gse"), (3, 0.01)),
    **dict.fromkeys(("Va", "VMA"), (1, 0.1)),
    "VFA": (1, 1.0),
}
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Variable:
    """A column: floats with NaN for a gap, or text objects with "" for one. `fill` has closed its gaps."""

    name: str
    values: NDArray[Any]
    unit: str = ""
    quantity: str | None = None
    fill: float | str | None = None

    @property
    def is_text(self) -> bool:
        return self.values.dtype == object

    @cached_property
    def given(self) -> NDArray[np.bool_]:
        return self.values != "" if self.is_text else np.isfinite(self.values)

    @cached_property
    def coded(self) -> tuple[tuple[str, ...], Codes]:
        """A text column's levels, each as first spelt, and each row's place among them (-1 for a gap)."""
        words = self.values.tolist()
        keys = {word: level_key(word) for word in dict.fromkeys(words)}
        spellings = {key: word.strip() for word, key in reversed(keys.items()) if key}
        places = {key: place for place, key in enumerate(sorted(spellings))}
        codes = {word: places.get(key, -1) for word, key in keys.items()}
        levels = tuple(spellings[key] for key in places)
        return levels, np.fromiter(map(codes.__getitem__, words), np.intp, len(words))

    @property
    def numbers(self) -> Floats:
        """The values, or for text the places of its levels; NaN for a gap."""
        return np.where(self.coded[1] < 0, np.nan, self.coded[1]) if self.is_text else self.values

    @property
    def as_reported(self) -> Floats:
        """The values, with the errors that rounding would give them if they are finer than labs report.

        Volumetrics that were worked out exactly let a fit live on tiny differences between huge terms.
        """
        if self.quantity not in _REPORTED:
            return self.values
        kind, (decimals, step) = QUANTITIES[self.quantity].kind, _REPORTED[self.quantity]
        some = convert(self.values[:_SAMPLE_ROWS], kind, self.unit)
        if np.allclose(some, some.round(decimals), rtol=0, atol=1e-9):
            return self.values
        random = np.random.default_rng(list(_REPORTED).index(self.quantity))
        errors = convert(
            random.uniform(-step / 2, step / 2, len(self.values)),
            kind,
            QUANTITIES[self.quantity].unit,
            self.unit,
        )
        return np.clip(self.values + errors, self.values.min(), self.values.max())

    def take(self, rows: NDArray[Any]) -> Variable:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Samples:
    """Rows without gaps.

    Attributes:
        groups: The rows that stay on one side of every split.
        rows: Each row's position among the records of the table that it came from.
        replicates: Each row's set of replicates, where the groups are wider, such as whole studies.
    """

    variables: tuple[Variable, ...]
    target: Variable
    groups: Codes
    rows: Codes
    replicates: Codes | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def measured(self) -> Floats:
        return self.target.values

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        return {variable.name: variable.values for variable in self.variables}

    @property
    def sets(self) -> Codes:
        """Each row's set of replicates."""
        return self.groups if self.replicates is None else self.replicates

    @cached_property
    def group_count(self) -> int:
        return count_groups(self.groups)

    @cached_property
    def is_factorial(self) -> bool:
        """Whether most combinations of the inputs' values were tested, each several times."""
        columns = [variable.numbers for variable in self.variables]
        possible = math.prod(len(np.unique(column[:_SAMPLE_ROWS])) for column in columns)
        if not columns or possible > len(self):
            return False
        tested = int(group_codes(np.column_stack(columns)).max()) + 1
        return tested >= possible / 2 and len(self) >= 2.5 * tested

    @cached_property
    def numeric(self) -> Floats:
        """The numeric inputs side by side."""
        return self._stacked([variable.values for variable in self.variables if not variable.is_text])

    @cached_property
    def inputs(self) -> tuple[TrainedInput, ...]:
        """Each input with its levels, or with its range and margin."""
        ranges = iter(fit_ranges(self.numeric, self.groups))
        return tuple(
            TrainedInput(item.name, levels=item.coded[0], quantity=item.quantity, fill=item.fill)
            if item.is_text
            else TrainedInput(
                item.name, *next(ranges), unit=item.unit, quantity=item.quantity, fill=item.fill
            )
            for item in self.variables
        )

    @cached_property
    def features(self) -> dict[str, Expr]:
        """The name and expression of each column of `matrix`."""
        return features_of(self.inputs)

    @cached_property
    def matrix(self) -> Floats:
        """The design matrix: numbers as precise as labs report them, and 1 or 0 for each level."""
        columns: list[NDArray[Any]] = []
        for item in self.variables:
            if item.is_text:
                levels, codes = item.coded
                columns += [codes == place for place in _indicated(levels)]
            else:
                columns.append(item.as_reported)
        return self._stacked(columns)

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """The range of each column of `matrix` over the model's domain."""
        return [
            ends
            for item in self.inputs
            for ends in (
                [(0.0, 1.0)] * len(_indicated(item.levels)) if item.levels else [(item.low, item.high)]
            )
        ]

    def take(self, rows: NDArray[Any]) -> Samples:
        if rows.dtype == bool and rows.all():
            return self
        variables = tuple(variable.take(rows) for variable in self.variables)
        replicates = None if self.replicates is None else self.replicates[rows]
        return Samples(
            variables, self.target.take(rows), group_codes(self.groups[rows]), self.rows[rows], replicates
        )

    def _stacked(self, columns: Sequence[NDArray[Any]]) -> Floats:
        return np.array(columns, float).reshape(len(columns), len(self)).T


def features_of(inputs: Sequence[Input]) -> dict[str, Expr]:
    """Each numeric input, and an indicator for each level, named like `Binder = SB4`."""
    features: dict[str, Expr] = {}
    taken = {item.name for item in inputs}
    for item in inputs:
        if not item.levels:
            features[item.name] = var(item.name)
        for level in (item.levels[place] for place in _indicated(item.levels)):
            name = f"{item.name} = {level}"
            while name in taken or name in features:
                name += "′"
            features[name] = indicator(is_level(item.name, level))
    return features


def _indicated(levels: Sequence[str]) -> range:
    """Return the levels that get an indicator. Of two, the second says all."""
    return range(len(levels) == 2, len(levels))
