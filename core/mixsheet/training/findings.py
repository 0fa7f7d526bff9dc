"""What a run found, in sentences."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mixsheet.expressions.tree import Expr
from mixsheet.learning.intervals import FEWEST_GROUPS
from mixsheet.learning.kernels import ROW_LIMIT
from mixsheet.learning.metrics import Floats
from mixsheet.logs.log import Log
from mixsheet.models.model import SUPPORT_VECTOR_WARNING, Model
from mixsheet.models.predictor import amount
from mixsheet.models.training import Contender, Part
from mixsheet.training.contest import Contest
from mixsheet.training.methods import REFERENCES, formula_size
from mixsheet.wording import figure, listed

ROWS_AN_INPUT = 5
LONGEST_SHOWN = 150
MAY_HAVE_POLES = (
    "The formula may divide by zero inside its ranges (it is not proven finite). Close to such a point its "
    "value is wrong."
)
HAS_NO_POLES = "Inside its ranges the formula always has a value: it never divides by zero."
# In a smaller table one ordinary miss can outweigh the others.
_ROWS_TO_STAND_OUT = 20


def error_text(model: Model, rmse: float) -> str:
    """Return an RMSE on the scale that the model was fitted on: in its unit, or as a factor."""
    if model.logarithmic:
        return f"a factor of {figure(math.exp(min(rmse, 100)))}"
    return amount(rmse, model.spoken_unit)


def verdict(model: Model) -> str:
    """Return whether the model is worth using, with its error on a new mix and on a new material."""
    errors = model.validation.as_fitted
    own, mean = error_text(model, errors.rmse), error_text(model, errors.mean_rmse)
    if model.method == "mean":
        return (
            f"Nothing predicts {model.target} clearly better than the lab's mean, which has a typical error "
            f"(RMSE) of {mean}. So there is no formula, and the model gives that mean. Add more results, or "
            "inputs that matter more."
        )
    material, repeat = model.validation.new_material, model.validation.repeat_rmse
    unseen = "new results with the same materials" if material else "results that it has not seen"
    unseen = unseen if repeat is None else "an untested combination"
    measure = f"RMSE of logarithms; R² {errors.r_squared or 0:.2f}" if model.logarithmic else "RMSE"
    sentences = [
        f"The {model.method_name} has a typical error of {own} ({measure}) on {unseen}.",
        f"The lab's mean has an error of {mean}.",
    ]
    if not model.beats_mean:
        return " ".join([*sentences, "The model is no better, so do not use it."])
    if repeat is not None:
        sentences.append(
            f"On one more test of a tested combination the error is {error_text(model, repeat)}."
        )
    if material:
        sentences.append(
            f'On a new material (another "{material.column}"; {material.count} were tested) the error is '
            f"{error_text(model, material.rmse)}, and the mean's is {error_text(model, material.mean_rmse)}."
        )
    return " ".join(sentences)


def formula_line(model: Model) -> Iterator[str]:
    """The formula and its legend, if it is worth using and short enough to read."""
    if model.beats_mean and isinstance(model.body, Expr) and formula_size(model.body) <= LONGEST_SHOWN:
        yield from model.formula.split("\n")


def reading_notes(log: Log, model: Model) -> Iterator[str]:
    """What was assumed of the columns, and the conditions that the rows put on the model."""
    used = {model.target, *(item.name for item in model.inputs)}
    is_asphalt = bool(model.unit) or any(item.quantity and item.unit for item in model.inputs)
    for item in log.fields.values():
        if item.column and item.column.heading in used and item.assumed and is_asphalt:
            yield f'Assumed for "{item.column.heading}": {item.assumed}.'
    if model.unit and model.quantity == "stability_uncorrected":
        yield (f'The model predicts "{model.target}" as it is written, with no correction for specimen size.')
    if model.scope:
        yield f"All the specimens are {model.predictor.scope_text}, so the model is only for such specimens."
    if names := [f'"{item.name}"' for item in model.fixed if item.quantity != "mix"]:
        yield f"All rows have the same {', '.join(names)}. A row with another value gets no prediction."
    if mixes := [name for item in model.fixed if item.quantity == "mix" for name in item.levels]:
        yield f"The model is for these job mixes: {listed(mixes, ', ')}. Another gets no prediction."
    if means := len(log.table.mean_rows):
        yield f"Rows that hold the mean of other rows were left out: {means:,}."


def notes(model: Model, comparison: Sequence[Contender], outcome: Contest) -> Iterator[str]:
    """What to bear in mind, in whole sentences."""
    if model.synthetic:
        yield "The data is labelled synthetic, and so is the model. It says nothing about real materials."
    if model.logarithmic:
        yield (
            f"{model.target} covers a wide range, so the model was fitted to its logarithm. The errors are "
            f"those of the logarithm. In the column's own unit the RMSE is "
            f"{amount(model.validation.rmse, model.spoken_unit)}."
        )
    if model.floor is not None:
        yield f"The model never predicts less than {model.floor:g}, the lowest measured result."
    yield from _choice(model, comparison, outcome)
    if (scatter := model.validation.as_fitted.replicate_scatter) is not None:
        yield (
            f"Replicates differ from each other by {error_text(model, scatter)} (standard deviation). "
            "A smaller error needs an input that is measured on each specimen."
        )
    yield _interval(model)
    if model.validation.new_material:
        yield "The interval is for the tested materials. For another, test 6 to 15 specimens and use --adapt."
    yield (
        "The model predicts only where each input is inside or very near its tested range"
        + (", and the inputs together are like those of a tested mix." if model.spread else ".")
    )
    for item in model.inputs:
        if item.gaps:
            yield f'"{item.name}" must be {item.domain_text}. Nothing between was tested.'
    yield from _limits(model, outcome.parts)


def _interval(model: Model) -> str:
    if model.half_width is None:
        return (
            f"There is no prediction interval. It needs at least {FEWEST_GROUPS} groups to test on, and "
            f"there are {model.validation.groups}."
        )
    width = model.predictor.interval_text(model.spoken_unit)
    return f"The 90 % prediction interval is {width}: about 9 of 10 new results will lie inside it."


def wild_miss(errors: Floats, row_name: Callable[[int], str]) -> Iterator[str]:
    """Name the row that makes most of the error, if there is one."""
    squares = np.nan_to_num(errors**2)
    worst, total = int(squares.argmax()), squares.sum()
    if np.isfinite(errors).sum() >= _ROWS_TO_STAND_OUT and squares[worst] > 2 / 3 * total:
        yield (
            f"{row_name(worst)} alone makes {100 * squares[worst] / total:.0f} % of the squared error. "
            "Check it for a typing mistake."
        )


def _choice(model: Model, comparison: Sequence[Contender], outcome: Contest) -> Iterator[str]:
    unit = "" if model.logarithmic else model.spoken_unit
    chosen = next(item for item in comparison if item.chosen)
    best = next(item for item in comparison if item.size)
    if best.method in outcome.misfits:
        yield f"The {best.label} was not chosen: it fits the tested combinations badly."
    elif (best.size or 0) > (model.settings.get("length_limit") or math.inf):
        yield f"The {best.label} has a smaller error, but is longer than --max-length allows."
    elif best is not chosen and "mean" not in (chosen.method, best.method):
        yield (
            f"The {best.label} has a slightly smaller error, but so small a difference may be chance. The "
            f"{chosen.label} was chosen because it is simpler."
        )
    leader = comparison[0]
    if leader.method in REFERENCES and best.rmse - leader.rmse > leader.noise:
        yield (
            f"The {leader.label} method has a smaller error ({amount(leader.rmse, unit)}), but it cannot be "
            "written as a formula in a cell."
        )
    mean = next(item for item in comparison if item.method == "mean")
    if model.beats_mean and mean.rmse - chosen.rmse <= mean.noise and model.validation.repeat_rmse is None:
        yield "The model is only a little better than the lab's mean, and that may be luck."


def _limits(model: Model, parts: Sequence[Part]) -> Iterator[str]:
    if model.settings.get("interrupted"):
        yield "The search was stopped early. This is the best model so far, and its errors are estimates."
    if model.settings.get("method") == "auto" and len(parts[0].rows) > ROW_LIMIT:
        yield f"An SVR was not tried: it takes at most {ROW_LIMIT:,} rows."
    if model.method == "svr":
        yield SUPPORT_VECTOR_WARNING
    if model.method == "mep":
        yield HAS_NO_POLES if model.settings.get("proven_finite") else MAY_HAVE_POLES
    if model.plausible:
        yield "The model gives no prediction below {:g} or above {:g}.".format(*model.plausible)
    if undefined := sum(int(np.isnan(part.predicted).sum()) for part in parts):
        yield f"The formula has no value for {undefined} of the rows. The errors do not count those rows."
    rows = len(parts[-1].rows)
    if rows < ROWS_AN_INPUT * len(model.inputs) and not model.is_adapted:
        count = len(model.inputs)
        yield f"{rows} rows are few for {count} inputs. The usual advice is {ROWS_AN_INPUT * count} or more."
