"""`--model auto`: the model that a log's own results support best."""

from dataclasses import replace
from functools import partial

import numpy as np

from mixsheet.errors import InputError
from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import Expr, const, var
from mixsheet.learning.folds import Codes, count_groups, group_codes
from mixsheet.learning.intervals import COVERAGE, FEWEST_GROUPS, conformal_bound, half_width
from mixsheet.learning.metrics import Floats, rmse
from mixsheet.logs.codes import firsts
from mixsheet.logs.log import Log
from mixsheet.logs.measurements import Measurements
from mixsheet.logs.roles import is_synthetic
from mixsheet.logs.segments import Segment
from mixsheet.marshall.published import INPUTS, Target
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.predictor import Predictor
from mixsheet.models.published import published_predictor
from mixsheet.models.samples import MOST_FEATURES, Samples, Variable
from mixsheet.scoring.forecasts import MethodError, SegmentModel
from mixsheet.training.assembly import assemble
from mixsheet.training.blanks import Mask
from mixsheet.training.contest import cross_validate
from mixsheet.training.inputs import select
from mixsheet.training.methods import FITTERS, LABELS, Candidate, Fit, FitOptions
from mixsheet.training.model_inputs import bind

FEWEST_ROWS = 20
LATEST_SHARE = 0.2


def fit_to_log(
    target: Target, segment: Segment, log: Log, found: Measurements, sets: Codes
) -> SegmentModel | None:
    """Compare the candidates on the segment's rows that have a set. None if they are too few to tell."""
    workings = found.workings
    columns = [
        found.stated[key].column
        for key in (target, "stability_uncorrected", "dial_reading")
        if key in found.stated
    ]
    if target not in found.known or not any(columns):
        return None
    own = found.known[target]
    measured = Variable(target, workings.compute(own.cell), own.unit, target)
    rows = (sets >= 0) & measured.given & (workings.compute(segment.within(const(1))) == 1)
    if rows.sum() < FEWEST_ROWS:
        return None
    # A log's few untidy rows say what they lack; blanks are filled in only to save the model itself.
    chosen = partial(
        select, log, next(filter(None, columns)), rows=rows, measured=measured, least_complete=0.5
    )
    selection = chosen()
    if suspects := selection.suspects:
        selection = chosen(results=suspects)
    samples = selection.samples
    if len(samples):
        # The specimens of a set are tested together, even if an input differs between them.
        own_sets = group_codes(sets[samples.rows])
        samples = replace(samples, groups=group_codes(samples.groups[firsts(own_sets)][own_sets]))
    if len(samples) < FEWEST_ROWS or samples.group_count < FEWEST_GROUPS:
        return None
    methods = ["mean", "ridge"] if 0 < samples.matrix.shape[1] <= MOST_FEATURES else ["mean"]
    published = None
    if segment.course and all(key in found.known for key in INPUTS):
        published = published_predictor(segment.course, target)
    others = _from_published(published, samples, found) if published else {}
    if published and segment.scope.get("specimens") not in (None, published.scope["specimens"]):
        others.pop("published", None)
    contest = cross_validate(samples, methods, FitOptions(), others=others)
    method, body = contest.chosen, contest.fits[contest.chosen].body
    assert body is not None
    best = others.get(method) or Candidate(samples, FITTERS[method])
    held_out, by_mean = np.full((2, len(log.table)), np.nan)
    held_out[samples.rows], by_mean[samples.rows] = contest.held_out[method], contest.held_out["mean"]
    if method == "published":
        assert published and isinstance(body, Expr)
        width = half_width(held_out[best.samples.rows] - best.samples.measured, best.samples.groups)
        predictor = replace(published, value=body, unit=own.unit, half_width=width, scope={})
        part = SegmentModel(predictor, segment, bind(predictor, log, found))
    else:
        places = best.samples.rows
        fixed = tuple(item for item in selection.fixed if item.name not in best.samples.columns)
        model = assemble(best.samples, method, body, held_out[places], by_mean[places], fixed=fixed)
        model = replace(model, synthetic=is_synthetic(log.table), settings=model.settings | segment.scope)
        if method == "calibrated":
            bindings = bind(model.predictor, log, found)
        else:
            read = {True: workings.texts, False: workings.numbers}
            bindings = {
                item.name: read[item.is_text](selection.columns[item.name]) for item in samples.variables
            }
        # Its conditions were taken from these very rows.
        predictor = replace(model.predictor, scope={}, fixed=())
        part = SegmentModel(predictor, segment, bindings, model, fitted=best.samples)
        part.notes.append(
            f"The inputs are {', '.join(' '.join(name.split()) for name in bindings) or 'none'}."
        )
    if method == "mean":
        part.predictor = replace(
            part.predictor, in_range_text=f"{part.predictor.in_range_text}; {target} is only the lab's mean"
        )
    part.held_out, part.by_mean = held_out, by_mean
    part.trials = [
        MethodError(
            LABELS[name], int(np.isfinite(values).sum()), rmse(samples.measured, values), name == method
        )
        for name, values in contest.held_out.items()
    ]
    part.notes += [f"The results are from {samples.group_count:,} different mixes.", *selection.notes]
    part.notes += [
        f"Column {column} is no input, as {why}. "
        f"If it is known before the test, add --role {column.letter}=input."
        for column, why in suspects.items()
    ]
    _allow_for_drift(part, best, log)
    return part


def _from_published(published: Predictor, samples: Samples, found: Measurements) -> dict[str, Candidate]:
    """Return the equation within its own ranges, and a straight line through it over the lab's."""
    inputs = tuple(
        Variable(key, found.values(key)[samples.rows], QUANTITIES[key].unit, key) for key in INPUTS
    )
    samples = replace(samples, variables=inputs)
    kind = QUANTITIES[published.target].kind
    value = convert(published.value, kind, published.unit, samples.target.unit)
    raw = {"equation": evaluate(published.value, samples.columns)}
    values = convert(raw["equation"], kind, published.unit, samples.target.unit)
    guarded = replace(published, value=var("equation")).prediction()
    in_range = np.isfinite(evaluate(guarded, samples.columns | raw))
    defined = np.isfinite(values) & np.isfinite(samples.numeric).all(axis=1)

    def equation(matrix: Floats) -> Floats:
        return evaluate(value, dict(zip(INPUTS, matrix.T, strict=True)))

    def calibrate(own: Samples, rows: Mask, options: FitOptions) -> Fit:
        x, y = values[defined][rows], own.measured[rows]
        spread = x - x.mean()
        slope = float(spread @ y / (spread @ spread)) if np.ptp(x) else 0.0
        intercept = float(y.mean() - slope * x.mean())
        line = intercept + slope * value
        return Fit(lambda matrix: intercept + slope * equation(matrix), line, line.size)

    candidates = {
        "published": Candidate(samples.take(in_range), lambda *_: Fit(equation, value, value.size)),
        "calibrated": Candidate(samples.take(defined), calibrate),
    }
    fewest = {"published": 1, "calibrated": FEWEST_GROUPS}
    return {name: item for name, item in candidates.items() if item.samples.group_count >= fewest[name]}


def _allow_for_drift(part: SegmentModel, candidate: Candidate, log: Log) -> None:
    """Predict the latest results from the earlier ones, and widen the interval if it misses too many."""
    width, samples = part.predictor.half_width, candidate.samples
    if "date" not in log.fields or width is None:
        return
    try:
        days = log.fields["date"].values[samples.rows]
    except InputError as error:
        part.notes.append(f"The interval was not tested on the latest results. {error}")
        return
    dated = np.sort(days[~np.isnat(days)])
    if not len(dated):
        return
    start = dated[int(len(dated) * (1 - LATEST_SHARE))]
    earlier, latest = days < start, days >= start
    if count_groups(samples.groups[earlier]) < FEWEST_GROUPS // 2:
        return
    predicted = candidate.fit(samples, earlier, FitOptions()).predict(samples.matrix[latest])
    errors = np.abs(predicted - samples.measured[latest])
    groups, covered = group_codes(samples.groups[latest]), float(np.mean(errors <= width))
    note = f"In a test on the results since {start}, {100 * covered:.0f} % were inside the interval"
    chance = np.sqrt(COVERAGE * (1 - COVERAGE) / (groups.max() + 1))
    if covered >= COVERAGE - chance:
        part.notes.append(f"{note}. That is enough.")
        return
    wider = conformal_bound(errors, groups, COVERAGE)
    part.notes.append(f"{note}, so it was widened from ±{width:.3g} to ±{wider:.3g} {part.predictor.unit}.")
    part.predictor = replace(part.predictor, half_width=wider)
    part.model = part.model and replace(part.model, half_width=wider)
