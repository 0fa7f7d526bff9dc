"""Running the methods on the same folds, and choosing among them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import Expr
from mixsheet.learning import metrics
from mixsheet.learning.comparison import noise, simplest_within_noise
from mixsheet.learning.folds import (
    TEST,
    TRAINING,
    VALIDATION,
    Codes,
    grouped_folds,
    grouped_split,
    out_of_fold,
)
from mixsheet.learning.metrics import Floats
from mixsheet.models.model import body_value
from mixsheet.models.predictor import Input
from mixsheet.models.samples import Samples
from mixsheet.models.training import Alternative, Contender, Part
from mixsheet.training.methods import FITTERS, LABELS, REFERENCES, SEARCHES, Candidate, Fit, FitOptions, Rows

# After Ctrl-C, the searches that the error figures still need get this long each.
HURRIED_SECONDS = 0.2
# A method that speaks for fewer of the rows is shown, but not chosen.
LEAST_COVERED = 0.9
# MEP's searches without a fold only measure the error. If anything, shorter ones overstate it.
_FOLD_EFFORT = 0.35
# In a factorial study, a method whose squared error on the tested combinations is this many times the
# replicates' gives way to one that is within the smaller multiple.
_MISFIT, _GOOD_FIT = 1.5, 1.2


@dataclass(frozen=True)
class Contest:
    """The outcome for each method, and the one chosen.

    Attributes:
        held_out: Each method's prediction for each sample, NaN for one that was never held out.
        fold_fits: The chosen method's fit without each fold.
        front: MEP's formulas, if it was chosen.
        misfits: The methods that were passed over because they miss the tested combinations.
    """

    chosen: str
    fits: dict[str, Fit]
    held_out: dict[str, Floats]
    fitted: Samples
    scheme: str
    parts: tuple[Part, ...]
    folds: Codes | None
    interrupted: bool = False
    fold_fits: tuple[Fit, ...] = ()
    front: tuple[Alternative, ...] = ()
    misfits: tuple[str, ...] = ()

    def predict_unseen(self, rows: Codes, matrix: Floats) -> Floats:
        """Return the predictions for `matrix` by the fits that did not see these samples."""
        if self.folds is None:
            return self.fits[self.chosen].predict(matrix)
        return _by_fold(self.fold_fits, self.folds[rows], matrix)


class _Entry(NamedTuple):
    """A method, or one size of MEP's formulas: its fit to all rows, and without each fold."""

    method: str
    fit: Fit
    fold_fits: tuple[Fit, ...]
    held_out: Floats


def cross_validate(
    samples: Samples,
    methods: Sequence[str],
    options: FitOptions,
    chosen: str | None = None,
    others: Mapping[str, Candidate] | None = None,
) -> Contest:
    """Fit each method to all rows, then afresh without each fold, so that no search sees its test rows.

    The simplest that is within noise of the best wins; if a method is `chosen`, the simplest of its formulas.
    `others` compete too.
    """
    folds = grouped_folds(samples.groups, seed=options.seed)
    fold_count = int(folds.max()) + 1
    candidates = {method: Candidate(samples, FITTERS[method]) for method in methods} | dict(others or {})
    runner = _Runner(candidates, options, list(candidates) * (1 + fold_count))

    def entry(method: str, fit: Fit, fold_fits: Iterable[Fit]) -> _Entry:
        own, held_out, fold_fits = candidates[method].samples, np.full(len(samples), np.nan), tuple(fold_fits)
        places = np.searchsorted(samples.rows, own.rows)
        held_out[places] = _by_fold(fold_fits, folds[places], own.matrix)
        return _Entry(method, fit, fold_fits, held_out)

    entries = {}
    for method, (own, _) in candidates.items():
        own_folds = folds[np.searchsorted(samples.rows, own.rows)]
        whole = None if method in REFERENCES else runner.fit(method, np.ones(len(own), bool))
        fits = [runner.fit(method, own_folds != fold, _FOLD_EFFORT) for fold in range(fold_count)]
        entries[method] = entry(method, whole or fits[0], fits)
    sizes = [
        item
        if short.size == item.fit.size
        else entry(
            item.method, item.fit.within(short.size or 0), (f.within(short.size or 0) for f in item.fold_fits)
        )
        for item in entries.values()
        for short in item.fit.front
    ]
    rivals = [entries[chosen]] if chosen else [e for e in entries.values() if _can_win(e, options.max_length)]
    shorter = [
        e
        for e in sizes
        for own in rivals
        if e.method == own.method and 1 < (e.fit.size or 0) < (own.fit.size or 0)
    ]
    winner, misfits = _winner(samples, rivals, shorter, candidates)
    entries[winner.method] = winner
    own, fitted = candidates[winner.method].samples, np.full(len(samples), np.nan)
    fitted[np.searchsorted(samples.rows, own.rows)] = _fitted_values(winner.fit, own)
    return Contest(
        chosen=winner.method,
        fits={method: item.fit for method, item in entries.items()},
        held_out={method: item.held_out for method, item in entries.items()},
        fitted=own,
        scheme=f"{fold_count}-fold cross-validation by group",
        parts=cross_validated_parts(winner.held_out, fitted),
        folds=folds,
        interrupted=runner.interrupted,
        fold_fits=winner.fold_fits,
        front=tuple(
            _alternative(e.fit, winner.fit, metrics.rmse(samples.measured, e.held_out))
            for e in sizes
            if e.method == winner.method
        ),
        misfits=misfits,
    )


def cross_validated_parts(held_out: Floats, fitted: Floats) -> tuple[Part, Part]:
    every = np.arange(len(held_out))
    return Part("Cross-validated", every, held_out, held_out=True), Part(
        "Training", every, fitted, held_out=False
    )


def retest(outcome: Contest, candidate: Candidate, groups: Codes, options: FitOptions) -> tuple[float, float]:
    """Return the RMSE of the chosen method and size, and of the mean, with other groups held out."""
    samples, folds, size = (
        candidate.samples,
        grouped_folds(groups, seed=options.seed),
        outcome.fits[outcome.chosen].size,
    )
    fold_count = int(folds.max()) + 1
    runner = _Runner({outcome.chosen: candidate}, options, [outcome.chosen] * fold_count)
    runner.interrupted = outcome.interrupted
    fits = [runner.fit(outcome.chosen, folds != fold).within(size or 0) for fold in range(fold_count)]
    by_mean = out_of_fold(folds, lambda fitting, _: samples.measured[fitting].mean())
    # No result far beyond all the measured ones would be believed, so one wild value cannot swamp the error.
    low, high, span = samples.measured.min(), samples.measured.max(), np.ptp(samples.measured)
    predicted = np.clip(_by_fold(fits, folds, samples.matrix), low - span / 2, high + span / 2)
    return metrics.rmse(samples.measured, predicted), metrics.rmse(samples.measured, by_mean)


def _by_fold(fits: Sequence[Fit], folds: Codes, matrix: Floats) -> Floats:
    predicted = np.full(len(folds), np.nan)
    for fold, fit in enumerate(fits):
        if len(rows := np.flatnonzero(folds == fold)):
            predicted[rows] = fit.predict(matrix[rows])
    return predicted


def _fitted_values(fit: Fit, samples: Samples) -> Floats:
    """Return the values of the body itself, for the inputs as they stand."""
    assert fit.body is not None
    levels = [Input(item.name, levels=item.coded[0] if item.is_text else ()) for item in samples.variables]
    return evaluate(body_value(fit.body, levels), samples.columns)


def _alternative(fit: Fit, chosen: Fit, held_out_rmse: float | None) -> Alternative:
    assert isinstance(fit.body, Expr)
    return Alternative(fit.body, fit.size or 0, fit.rmse, fit.size == chosen.size, held_out_rmse)


def _can_win(entry: _Entry, max_length: int | None) -> bool:
    is_short = entry.fit.size is not None and entry.fit.size <= (max_length or math.inf)
    return is_short and bool(np.isfinite(entry.held_out).mean() >= LEAST_COVERED)


def _winner(
    samples: Samples, rivals: list[_Entry], shorter: list[_Entry], candidates: Mapping[str, Candidate]
) -> tuple[_Entry, tuple[str, ...]]:
    """Return the smallest entry within noise of the best rival, and the methods passed over as misfits.

    MEP's `shorter` formulas may win, but never set the standard: the best of so many would be so by luck.
    """
    misfits: tuple[str, ...] = ()
    if samples.is_factorial and (scatter := metrics.replicate_scatter(samples.measured, samples.sets)):

        def misfit(entry: _Entry) -> float:
            own = candidates[entry.method].samples
            return (metrics.rmse(own.measured, entry.fit.predict(own.matrix)) / scatter) ** 2

        if min(map(misfit, rivals)) <= _GOOD_FIT:
            misfits = tuple(entry.method for entry in rivals if misfit(entry) > _MISFIT)
            rivals, shorter = ([e for e in some if misfit(e) <= _MISFIT] for some in (rivals, shorter))
    common = np.logical_and.reduce([np.isfinite(entry.held_out) for entry in rivals])
    shorter = [entry for entry in shorter if np.isfinite(entry.held_out[common]).all()]
    by_size = sorted(rivals + shorter, key=lambda entry: entry.fit.size or 0)
    errors = {place: (entry.held_out - samples.measured)[common] for place, entry in enumerate(by_size)}
    standards = [place for place, entry in enumerate(by_size) if any(entry is rival for rival in rivals)]
    return by_size[simplest_within_noise(errors, samples.groups[common], standards)], misfits


def paper_split(samples: Samples, options: FitOptions) -> Contest:
    """The Marshall paper's way: one MEP search on 70 % of the rows, judged on the other two 15 %."""
    split = grouped_split(samples.groups, options.seed)
    fitted = samples.take(split == TRAINING)
    runner = _Runner({m: Candidate(fitted, FITTERS[m]) for m in ("mean", "mep")}, options, ["mean", "mep"])
    fits = {method: runner.fit(method, np.ones(len(fitted), bool)) for method in ("mean", "mep")}
    predicted = {
        method: evaluate(fit.body, samples.columns)
        for method, fit in fits.items()
        if isinstance(fit.body, Expr)
    }
    parts = tuple(
        Part(name, np.flatnonzero(split == part), predicted["mep"][split == part], held_out=part != TRAINING)
        for name, part in (("Test", TEST), ("Validation", VALIDATION), ("Training", TRAINING))
    )
    tested = (split != TRAINING) & np.isfinite(predicted["mep"])
    held_out = {method: np.where(tested, values, np.nan) for method, values in predicted.items()}
    scheme = "the validation and test rows of a 70/15/15 split by group"
    front = tuple(_alternative(fit, fits["mep"], None) for fit in fits["mep"].front)
    return Contest("mep", fits, held_out, fitted, scheme, parts, None, runner.interrupted, front=front)


def comparison(samples: Samples, outcome: Contest) -> tuple[Contender, ...]:
    tested = np.isfinite(outcome.held_out[outcome.chosen])
    measured, groups = samples.measured[tested], samples.groups[tested]
    predicted = {method: values[tested] for method, values in outcome.held_out.items()}
    errors = {method: metrics.rmse(measured, values) for method, values in predicted.items()}
    best = min((method for method in errors if outcome.fits[method].size), key=errors.__getitem__)
    return tuple(
        Contender(
            method=method,
            label=LABELS[method],
            rmse=errors[method],
            mae=metrics.mae(measured, predicted[method]),
            r_squared=metrics.r_squared(measured, predicted[method]),
            noise=noise(predicted[method] - measured, predicted[best] - measured, groups),
            size=outcome.fits[method].size,
            chosen=method == outcome.chosen,
        )
        for method in sorted(errors, key=errors.__getitem__)
    )


class _Runner:
    """Shares the time limit among the searches, reports progress over all fits, and outlives one Ctrl-C."""

    def __init__(
        self, candidates: Mapping[str, Candidate], options: FitOptions, planned: Sequence[str]
    ) -> None:
        searching = sum(_effort(method) for method in planned if method in SEARCHES)
        self._candidates = candidates
        self._options = options
        self._seconds_an_effort = (options.time_limit or math.inf) / (searching or 1)
        self._total, self._done = sum(map(_effort, planned)), 0.0
        self.interrupted = False

    def fit(self, method: str, rows: Rows, effort: float = 1.0) -> Fit:
        def progress(stage: str, fraction: float) -> None:
            self._options.progress(stage, (self._done + fraction * _effort(method)) / self._total)

        try:
            progress(f"Fitting: {LABELS[method]}", 0)
            options = replace(self._options, time_limit=self._time_limit(method), progress=progress)
            options = replace(options, effort=options.effort * effort) if method == "mep" else options
            samples, fitter = self._candidates[method]
            fit = fitter(samples, rows, options)
        except KeyboardInterrupt:
            self._hurry()
            return self.fit(method, rows, effort)
        if fit.interrupted:
            self._hurry()
        self._done += _effort(method)
        return fit

    def _hurry(self) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True

    def _time_limit(self, method: str) -> float | None:
        seconds = min(
            self._seconds_an_effort * _effort(method), HURRIED_SECONDS if self.interrupted else math.inf
        )
        return seconds if seconds < math.inf else None


def _effort(method: str) -> float:
    return {"mep": 1.0, "svr": 0.3}.get(method, 0.05)
