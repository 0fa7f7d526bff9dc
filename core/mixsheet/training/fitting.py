"""From the chosen rows and inputs to a model, with the record of how it was found."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from mixsheet.errors import InputError
from mixsheet.expressions.tree import Expr
from mixsheet.learning.kernels import ROW_LIMIT
from mixsheet.learning.metrics import rmse
from mixsheet.logs.log import Log
from mixsheet.logs.roles import is_synthetic
from mixsheet.models.model import MaterialTest, Model, body_value
from mixsheet.models.samples import Samples
from mixsheet.models.trained_input import MOST_GAPS
from mixsheet.models.training import Training
from mixsheet.tables.table import Table
from mixsheet.training import adapting, findings
from mixsheet.training.assembly import assemble, has_no_poles
from mixsheet.training.contest import Contest, comparison, cross_validate, paper_split, retest
from mixsheet.training.importance import importance
from mixsheet.training.inputs import Selection
from mixsheet.training.materials import Materials
from mixsheet.training.methods import FITTERS, QUICK_FITTERS, REFERENCES, Candidate, FitOptions
from mixsheet.training.scale import on_logarithms, prefers_logarithms
from mixsheet.training.target import scope

# Of the time limit and of the progress bar, for each test after the contest.
_RETEST_SHARE = 0.15
# A new material's error is mostly the material's own, so brief searches measure it as well as long ones.
_RETEST_EFFORT = 0.12
# A model carries over to a new material if its error there is at most this many times the usual one.
_CARRIES_OVER = 1.25
# It knows nothing of one if that error is at least this share of the mean's.
_NO_SKILL = 0.9


def fit_model(log: Log, selection: Selection, method: str, options: FitOptions) -> Model:
    """Run the contest, and return its winner with its domain, its errors and its `training`."""
    samples = selection.samples
    logarithmic = not options.preset and prefers_logarithms(samples, options.seed)
    fitted = on_logarithms(samples) if logarithmic else samples
    is_paper_split = method == "mep" and options.preset is not None
    retests = {"material": selection.materials.codes} if selection.materials and not is_paper_split else {}
    if not is_paper_split and (samples.is_factorial or options.preset):
        retests["repeat"] = np.arange(len(samples))
    shares = np.cumsum([0, 1 - _RETEST_SHARE * len(retests), *[_RETEST_SHARE] * len(retests)])
    stages = [_stage(options, *ends) for ends in pairwise(shares.tolist())]
    candidates = _candidates(fitted, method)
    if is_paper_split:
        outcome = paper_split(fitted, options)
    else:
        outcome = cross_validate(fitted, [], stages[0], None if method == "auto" else method, candidates)
    errors = {
        name: retest(outcome, candidates[outcome.chosen], groups, replace(stage, effort=_RETEST_EFFORT))
        for (name, groups), stage in zip(retests.items(), stages[1:], strict=True)
        if outcome.chosen != "mean"
    }
    usual = rmse(fitted.measured, outcome.held_out[outcome.chosen])
    carries_over = "material" in errors and errors["material"][0] <= _CARRIES_OVER * usual
    model = _assembled(selection, outcome, logarithmic, options, carries_over)
    if "repeat" in errors:
        model = replace(model, validation=replace(model.validation, repeat_rmse=errors["repeat"][0]))
    if selection.materials and "material" in errors:
        model = _with_material_test(model, samples, selection.materials, errors["material"], carries_over)
    if outcome.chosen == "mep":
        plain = FITTERS["ridge"](outcome.fitted, np.ones(len(outcome.fitted), bool), options).body
        model = replace(model, companion=plain if isinstance(plain, Expr) else None)
    asked = {"method": method, "preset": options.preset, "time_limit": options.time_limit}
    asked |= {"interrupted": outcome.interrupted, "length_limit": options.max_length}
    mixes = scope(log, samples.rows) if samples.target.quantity else {}
    model = replace(model, settings=asked | model.settings | mixes, synthetic=is_synthetic(log.table))
    return _with_training(model, log, selection, outcome)


def adapt_model(log: Log, selection: Selection, base: Model, held: adapting.Held) -> Model:
    """Return `base` moved to the selection's specimens, with its `training`."""
    samples = selection.samples
    model, outcome = adapting.adapt(base, samples, held, selection.fixed)
    mixes = scope(log, samples.rows) if samples.target.quantity else {}
    model = replace(
        model.remembering(samples),
        settings=model.settings | mixes | {"interrupted": False},
        synthetic=base.synthetic or is_synthetic(log.table),
    )
    return _with_training(model, log, selection, outcome)


def _stage(options: FitOptions, start: float, end: float) -> FitOptions:
    """Return the options for a part of the run, with its share of the time and of the progress."""
    return replace(
        options,
        time_limit=options.time_limit and options.time_limit * float(end - start),
        progress=lambda stage, fraction: options.progress(stage, start + (end - start) * fraction),
    )


def _candidates(samples: Samples, method: str) -> dict[str, Candidate]:
    if method == "svr" and len(samples) > ROW_LIMIT:
        raise InputError(
            f"An SVR takes at most {ROW_LIMIT:,} rows, and the table has {len(samples):,}. Use --method mep."
        )
    fitters = {name: FITTERS[name] for name in ("mean", *(REFERENCES if method == "auto" else [method]))}
    if method == "auto":
        fitters |= {**QUICK_FITTERS, "mep": FITTERS["mep"]}
    if len(samples) > ROW_LIMIT:
        fitters.pop("svr", None)
    return {name: Candidate(samples, fit) for name, fit in fitters.items()}


def _assembled(
    selection: Selection, outcome: Contest, logarithmic: bool, options: FitOptions, carries_over: bool
) -> Model:
    samples, fit = selection.samples, outcome.fits[outcome.chosen]
    assert fit.body is not None
    fitted = samples if outcome.folds is not None else outcome.fitted
    model = assemble(
        samples,
        outcome.chosen,
        fit.body,
        outcome.held_out[outcome.chosen],
        outcome.held_out["mean"],
        fitted=fitted,
        fixed=selection.fixed,
        logarithmic=logarithmic,
        may_spike=options.preset is not None,
        carries_over=carries_over,
        scheme=outcome.scheme,
        seed=options.seed,
    )
    settings = dict(fit.settings)
    if outcome.chosen == "mep":
        settings["proven_finite"] = has_no_poles(body_value(fit.body, model.inputs), model.inputs)
    return replace(model.remembering(fitted), settings=settings)


def _with_material_test(
    model: Model, samples: Samples, materials: Materials, errors: tuple[float, float], carries_over: bool
) -> Model:
    """Record the error on a new material, and let the model answer for one only as far as that allows."""
    test = MaterialTest(materials.heading, int(materials.codes.max()) + 1, *errors)
    model = replace(model, validation=replace(model.validation, new_material=test))
    if carries_over:
        return replace(model, fixed=tuple(item for item in model.fixed if item.name != test.column))
    if test.rmse < _NO_SKILL * test.mean_rmse or test.count > MOST_GAPS + 1:
        return model
    # The fit uses each figure of a material as its name, which says nothing of the values between.
    columns, value = samples.columns, body_value(model.body, model.inputs)
    inputs = (
        item.near_tested(value, columns, model.validation.as_fitted.rmse)
        if not item.levels and materials.settle(columns[item.name])
        else item
        for item in model.inputs
    )
    return replace(model, inputs=tuple(inputs))


def _with_training(model: Model, log: Log, selection: Selection, outcome: Contest) -> Model:
    samples = on_logarithms(selection.samples) if model.logarithmic else selection.samples
    methods, held_out = comparison(samples, outcome), outcome.held_out[outcome.chosen]
    wild = findings.wild_miss(held_out - samples.measured, partial(_row_name, log.table, selection.samples))
    notes = [
        *findings.reading_notes(log, model),
        *selection.notes,
        *wild,
        *findings.notes(model, methods, outcome),
    ]
    is_searched = model.method != "mean" and not model.is_adapted
    unseen = np.flatnonzero(np.isfinite(held_out))
    training = Training(
        source=log.table.path.name if log.table.path else log.table.name,
        samples=samples,
        grouping=selection.grouping,
        parts=outcome.parts,
        folds=outcome.folds,
        comparison=methods,
        front=outcome.front,
        history=outcome.fits[outcome.chosen].history,
        left_out=selection.left_out,
        verdict=findings.verdict(model),
        notes=tuple(notes),
        importance=importance(samples, unseen, outcome.predict_unseen, model.seed) if is_searched else (),
    )
    return replace(model, training=training)


def _row_name(table: Table, samples: Samples, place: int) -> str:
    """Return where a sample stands in the user's own file."""
    row, column = int(samples.rows[place]), table.find(samples.target.name)
    return column.where(row) if column and table.grid.origin else f"Row {table.rows[row] + 1}"
