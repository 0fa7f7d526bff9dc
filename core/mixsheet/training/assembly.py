"""Giving a fitted body its domain, its interval and its errors, which makes it a model."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from mixsheet.expressions.bounds import Interval, proven_finite
from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import Expr, vectors
from mixsheet.learning import metrics
from mixsheet.learning.domain import fit_spread
from mixsheet.learning.folds import count_groups
from mixsheet.learning.intervals import half_width
from mixsheet.learning.linear import significant
from mixsheet.learning.metrics import Floats
from mixsheet.models.fingerprints import Fingerprints
from mixsheet.models.identities import identities_among, kept_by
from mixsheet.models.model import Body, Errors, Model, Validation, body_value
from mixsheet.models.predictor import Input
from mixsheet.models.samples import Samples
from mixsheet.models.trained_input import SAME_VALUE, TrainedInput

_LARGEST_EXPONENT = 100
_SETS_AN_AGGREGATE = 3


def assemble(
    samples: Samples,
    method: str,
    body: Body,
    held_out: Floats,
    by_mean: Floats,
    *,
    fitted: Samples | None = None,
    fixed: tuple[TrainedInput, ...] = (),
    logarithmic: bool = False,
    may_spike: bool = False,
    carries_over: bool = False,
    scheme: str = "grouped cross-validation",
    seed: int = 0,
) -> Model:
    """Give a fitted body its domain, interval and figures.

    Args:
        samples: With the target as it was measured.
        held_out: Each sample's prediction by a fit that did not see its group; NaN where there is none.
        by_mean: The same by the mean of the rows that the fit saw.
        fitted: The rows that `body` was fitted to, if not all.
        logarithmic: Whether `body`, `held_out` and `by_mean` are logarithms of the target.
        may_spike: Whether the search did nothing to keep away from poles.
        carries_over: Whether it was shown to predict a new material about as well as the tested ones.
    """
    fitted = fitted or samples
    measured = np.log(samples.measured) if logarithmic else samples.measured
    value = body_value(body, fitted.inputs)
    lowest = np.fmin.reduce(
        np.append(held_out, evaluate(value, fitted.columns) if isinstance(body, Expr) else [])
    )
    goes_negative = not logarithmic and lowest < 0 <= measured.min()
    floor = significant(measured.min(), 4) if goes_negative else None
    if floor is not None:
        held_out = np.maximum(held_out, floor)
    inputs = [item.with_gaps(value, fitted.columns, float(measured.std())) for item in fitted.inputs]
    if not carries_over:
        error = metrics.rmse(measured, held_out)
        inputs = [_for_tested_aggregates(item, value, fitted, error) for item in inputs]
    return Model(
        method=method,
        target=samples.target.name,
        unit=samples.target.unit,
        quantity=samples.target.quantity,
        inputs=tuple(inputs),
        body=body,
        half_width=half_width(held_out - measured, samples.groups),
        spread=fit_spread(fitted.numeric, fitted.groups, seed),
        validation=validation_of(samples, held_out, by_mean, logarithmic, scheme),
        fingerprints=Fingerprints(),
        seed=seed,
        fixed=fixed,
        identities=kept_by(fitted.columns, identities_among(fitted.inputs, fixed)),
        plausible=plausible_values(value, fitted.inputs, samples.measured, may_spike),
        logarithmic=logarithmic,
        floor=floor,
    )


def _for_tested_aggregates(item: TrainedInput, value: Expr, samples: Samples, error: float) -> TrainedInput:
    """Refuse another aggregate: if a few were each tested often, a fit uses their gravity as their name."""
    if item.quantity not in ("Gsb", "Gse"):
        return item
    narrowed = item.near_tested(value, samples.columns, error, 2 * SAME_VALUE)
    return narrowed if samples.group_count >= _SETS_AN_AGGREGATE * len(narrowed.spans) else item


def validation_of(
    samples: Samples, held_out: Floats, by_mean: Floats, logarithmic: bool, scheme: str
) -> Validation:
    """Return the errors of these held-out predictions, which are logarithms if `logarithmic`."""
    tested, on_logarithms = np.isfinite(held_out), None
    if logarithmic:
        on_logarithms = Errors.of(np.log(samples.measured), held_out, by_mean, samples.sets)
        held_out, by_mean = np.exp(np.minimum(held_out, _LARGEST_EXPONENT)), np.exp(by_mean)
    return Validation(
        **asdict(Errors.of(samples.measured, held_out, by_mean, samples.sets)),
        scheme=scheme,
        rows=int(tested.sum()),
        groups=count_groups(samples.groups[tested]),
        on_logarithms=on_logarithms,
    )


def has_no_poles(value: Expr, inputs: Sequence[Input]) -> bool:
    """Return whether interval arithmetic proves a formula finite over these inputs' ranges."""
    return proven_finite(value, {item.name: (item.low, item.high) for item in inputs})


def plausible_values(value: Expr, inputs: Sequence[Input], measured: Floats, always: bool) -> Interval | None:
    """Return the measured range with half of it added on each side, unless the formula has no poles."""
    if vectors(value) or (not always and has_no_poles(value, inputs)):
        return None
    low, high = float(measured.min()), float(measured.max())
    room = (high - low) / 2
    return significant(max(low - room, low / 2) if low >= 0 else low - room, 4), significant(high + room, 4)
