"""Moving a model to a new binder, source or lab, with a few specimens of it.

The specimens give the formula a new level and scale and, as far as they tell, a tilt along each input.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from mixsheet.errors import InputError
from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import Expr, const, level_key, rebuilt, var
from mixsheet.learning.domain import MARGINS, Spread, widened_range
from mixsheet.learning.folds import Codes, out_of_fold
from mixsheet.learning.intervals import COVERAGE
from mixsheet.learning.linear import significant, weighted_sum
from mixsheet.learning.metrics import Floats
from mixsheet.learning.transfer import Correction, Prior
from mixsheet.models.identities import identities_among, kept_by
from mixsheet.models.model import Body, Model, body_value
from mixsheet.models.samples import Samples, Variable, features_of
from mixsheet.models.trained_input import SAME_VALUE, TrainedInput
from mixsheet.training.assembly import plausible_values, validation_of
from mixsheet.training.contest import Contest, cross_validated_parts
from mixsheet.training.methods import Fit, Rows, formula_size

FEWEST_SPECIMENS = 6
UNADAPTED = "unadapted"
_DEVIATIONS_IN_RANGE = 3.5
_OTHER_UNIT = 5
# The old model's error, made this much larger for a new material, counts as so many mixes in the interval.
_NEW_MATERIAL, _PRIOR_MIXES = 1.2, 4

# The value at which the old model is read, for each input that has one new value in all the specimens.
Held = Mapping[str, float | str]


def held_inputs(base: Model, variables: tuple[Variable, ...], source: str) -> Held:
    """Return the inputs that mark the new material, each with the nearest value that the model knows."""
    held: dict[str, float | str] = {}
    for item, variable in zip(base.inputs, variables, strict=True):
        if evaluate(item.inside, {item.name: variable.values}).all():
            # Such an input tells the old materials apart, and the new level is not for the others.
            if (item.gaps or item.quantity == "mix") and np.ptp(variable.numbers) == 0:
                held[item.name] = variable.values.tolist()[0]
        elif np.ptp(variable.numbers) == 0:
            ends = np.ravel(item.spans)
            nearest = (
                item.levels[0] if item.levels else ends[np.abs(ends - variable.values[0]).argmin()].item()
            )
            held[item.name] = nearest
        elif item.levels:
            raise InputError(
                f'{source}: "{item.name}" has several values, and some are new to the model. '
                "Adapt to one new material at a time."
            )
    return held


def adapt(
    base: Model, samples: Samples, held: Held, fixed: tuple[TrainedInput, ...]
) -> tuple[Model, Contest]:
    """Return the adapted model, and how it and the old one predict each mix from the others.

    Args:
        samples: The specimens, with the inputs that are not `held`, and the target in the model's unit.
        fixed: What the specimens have in common.
    """
    inputs = tuple(_moved(item, samples.columns[item.name]) for item in base.inputs if item.name not in held)
    bodies = [_with_held(body, base, held) for body in (base.body, base.companion) if body is not None]
    values = (evaluate(body_value(body, inputs), samples.columns) for body in bodies)
    old = np.column_stack([np.broadcast_to(column, len(samples)) for column in values])
    if not np.isfinite(old).all():
        raise InputError("The model's formula has no result for some of these specimens. Train a new model.")
    _check_unit(base, old[:, 0], samples.measured)
    measured = np.log(samples.measured) if base.logarithmic else samples.measured
    errors, spread = base.validation.as_fitted, _spread(base, held, samples)
    # An SVR has no room for further terms.
    free = _deviations(base, samples) if isinstance(base.body, Expr) else {}
    scores = np.reshape([samples.columns[name] / size for name, size in free.items()], (-1, len(samples))).T
    prior = Prior(
        error=_NEW_MATERIAL * errors.rmse,
        deviation=errors.mean_rmse,
        is_proportional=not base.logarithmic and measured.min() > 0,
    )

    def predicted(fitting: Rows, rows: Rows) -> Floats:
        return prior.updated(old[fitting], scores[fitting], measured[fitting]).predict(
            old[rows], scores[rows]
        )

    folds = samples.groups if samples.group_count > 1 else np.arange(len(samples))
    held_out = out_of_fold(folds, predicted)
    by_mean = out_of_fold(folds, lambda fitting, _: measured[fitting].mean())
    body = _corrected(bodies, prior.updated(old, scores, measured), free, samples)
    scheme = "leaving out each new recipe in turn"
    value, lowest = body_value(body, inputs), significant(samples.measured.min(), 4)
    model = replace(
        base,
        inputs=inputs,
        body=body,
        companion=None,
        floor=None if base.floor is None or lowest < 0 else min(base.floor, lowest),
        half_width=_half_width(held_out - measured, samples.groups, prior.error * prior.ratio(old, measured)),
        spread=spread,
        validation=validation_of(samples, held_out, by_mean, base.logarithmic, scheme),
        settings=base.settings | {"adapted": f"to {len(samples):,} specimens"},
        fixed=fixed,
        identities=kept_by(samples.columns, identities_among(inputs, fixed)),
        plausible=plausible_values(value, inputs, _ends(base, samples), always=base.plausible is not None),
    )
    size = formula_size(body) if isinstance(body, Expr) else 1 + np.size(body["support_vectors"])
    predictions = {UNADAPTED: old[:, 0], "mean": by_mean, base.method: held_out}
    sizes = {UNADAPTED: None, "mean": 1, base.method: size}
    fits = {name: Fit(np.asarray, size=count) for name, count in sizes.items()}
    parts = cross_validated_parts(held_out, np.broadcast_to(evaluate(value, samples.columns), len(samples)))
    return model, Contest(base.method, fits, predictions, samples, scheme, parts, folds)


def _check_unit(base: Model, predicted: Floats, measured: Floats) -> None:
    """Refuse results that are plainly in another unit. Those of a Marshall quantity were converted."""
    if base.quantity or base.logarithmic or min(predicted.min(), measured.min()) <= 0:
        return
    ratio = significant(measured.mean() / predicted.mean(), 2)
    if not 1 / _OTHER_UNIT < ratio < _OTHER_UNIT:
        raise InputError(
            f'The new results are about {ratio:,g} times what the model predicts for "{base.target}". '
            "Give them in the model's unit, or train a new model."
        )


def _half_width(errors: Floats, groups: Codes, prior_error: float) -> float:
    """Student's interval, on a variance pooled from the old model's error and the new held-out ones."""
    mixes = int(groups.max()) + 1
    pooled = _PRIOR_MIXES * prior_error**2 * (1 + 1 / mixes) + mixes * np.mean(errors**2)
    return float(
        stdtrit(_PRIOR_MIXES + mixes - 1, (1 + COVERAGE) / 2) * np.sqrt(pooled / (_PRIOR_MIXES + mixes))
    )


def _ends(base: Model, samples: Samples) -> Floats:
    """Return results that span the new ones and, if it knows them, those of the old model."""
    if base.plausible is None:
        spread = 2 * base.validation.mean_rmse
        return np.append(samples.measured, samples.measured.mean() + np.array([-spread, spread]))
    return np.append(samples.measured, np.quantile(base.plausible, [0.25, 0.75]))


def _moved(item: TrainedInput, values: Floats) -> TrainedInput:
    """Return the input with the stretches of its range that hold a specimen, widened to take in the others.

    The other stretches are those of the old materials, for which the new level is wrong.
    """
    if item.levels:
        return item
    is_inside = [(values >= low) & (values <= high) for low, high in item.spans]
    spans = [span for span, inside in zip(item.spans, is_inside, strict=True) if inside.any()]
    if not np.any(is_inside, axis=0).all():
        ends = values if spans else np.outer(values, [1 - SAME_VALUE, 1 + SAME_VALUE])
        spans.append(widened_range(ends, MARGINS[0]))
    low, high = float(np.min(spans)), float(np.max(spans))
    empty = (gap for gap in item.gaps if not ((values > gap[0]) & (values < gap[1])).any())
    return replace(item, low=low, high=high, gaps=tuple(gap for gap in empty if low < gap[0] < gap[1] < high))


def _spread(base: Model, held: Held, samples: Samples) -> Spread | None:
    """Return the old check of combinations, loosened as far as the new specimens need."""
    numeric = (item.name for item in base.inputs if not item.levels)
    kept = [at for at, name in enumerate(numeric) if name not in held]
    if base.spread is None or len(kept) < 2:
        return None
    spread = base.spread.among(kept)
    return replace(
        spread, threshold=significant(max(spread.threshold, 1.5 * spread.distance(samples.numeric).max()), 3)
    )


def _with_held(body: Body, base: Model, held: Held) -> Body:
    def constant(node: Expr, _: object) -> Expr | None:
        if node.op == "choose" and (name := node.args[0].args[0].value) in held:
            return const(level_key(str(held[name])) == node.args[0].value)
        return const(float(held[node.value])) if node.op == "var" and node.value in held else None

    def worked_out(node: Expr, _: object) -> Expr | None:
        value = (
            float(evaluate(node, {})) if node.args and node.op != "level" and not node.variables else np.nan
        )
        return const(significant(value, 8)) if np.isfinite(value) else None

    if isinstance(body, Expr):
        return rebuilt(rebuilt(body, constant), worked_out)
    earlier = dict(map(tuple, body.get("held", ())))
    places = (place for place in range(len(body["scales"])) if place not in earlier)
    features = (rebuilt(feature, constant) for feature in features_of(base.inputs).values())
    now = {place: node.value for place, node in zip(places, features, strict=True) if node.op == "const"}
    return body | {"held": sorted(map(list, (earlier | now).items()))} if now else body


def _deviations(base: Model, samples: Samples) -> dict[str, float]:
    """Return about one standard deviation of each number that varies among the specimens."""
    return {
        item.name: float(np.ptp([item.low, item.high, *values])) / _DEVIATIONS_IN_RANGE
        for item in base.inputs
        if not item.levels and np.ptp(values := samples.columns.get(item.name, np.zeros(1)))
    }


def _corrected(
    bodies: Sequence[Body], correction: Correction, free: Mapping[str, float], samples: Samples
) -> Body:
    (offset, weights), first = correction, bodies[0]
    if not isinstance(first, Expr):
        coefficients = (weights[0] * np.array(first["coefficients"])).tolist()
        return first | {
            "coefficients": coefficients,
            "intercept": float(offset + weights[0] * first["intercept"]),
        }
    exact = weights / [*[1] * len(bodies), *free.values()]
    terms = [*(body for body in bodies if isinstance(body, Expr)), *map(var, free)]
    short = [significant(weight, 3) for weight in exact]
    lost = evaluate(weighted_sum(exact - short, terms), samples.columns).mean()
    return weighted_sum(short, terms, significant(offset + lost, 6))
