"""Each method behind one signature. Heavy libraries load only for the methods that run."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixsheet.expressions.numeric import evaluate
from mixsheet.expressions.tree import Expr, const, substitute
from mixsheet.learning.metrics import Floats
from mixsheet.learning.ridge import fit_ridge
from mixsheet.models.model import METHODS, Body
from mixsheet.models.samples import Samples

Progress = Callable[[str, float], None]
Rows = NDArray[np.bool_]

SEARCHES = ("svr", "mep")
_LONGEST_SEARCH = 250
REFERENCES = {"forest": "random forest", "boosting": "gradient boosting"}
LABELS = METHODS | REFERENCES | {"published": "published equation", "unadapted": "model before adapting"}
_TREES, _TREE_ROWS = 40, 5000
_SVR_EVALUATIONS, _FEW_ISLANDS = 30, 4
# A fit of so few terms gains nothing from more rows.
_RIDGE_ROWS, _RIDGE_ROWS_AN_INPUT = 4000, 400


@dataclass(frozen=True)
class FitOptions:
    preset: str | None = None
    seed: int = 0
    time_limit: float | None = None
    threads: int | None = None
    progress: Progress = lambda stage, fraction: None
    max_length: int | None = None
    effort: float = 1.0

    @property
    def for_estimator(self) -> dict[str, Any]:
        return {
            "preset": self.preset,
            "random_state": self.seed,
            "time_limit": self.time_limit,
            "n_jobs": self.threads,
            "progress": self.progress,
        }


@dataclass(frozen=True)
class Fit:
    """`body` and `size` are None for a method that no cell can hold. An SVR's size counts its numbers.

    `front` holds MEP's best formula of each size, this one among them, and `rmse` is on the rows fitted.
    """

    predict: Callable[[Floats], Floats]
    body: Body | None = None
    size: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    front: tuple["Fit", ...] = ()
    history: tuple[dict[str, Any], ...] = ()
    interrupted: bool = False
    rmse: float = 0.0

    def within(self, size: int) -> "Fit":
        """Return the formula of the front that fits best among those of at most this size."""
        short = [fit for fit in self.front if (fit.size or 0) <= size] or self.front[:1]
        best = min(short, key=lambda fit: fit.rmse, default=self)
        return replace(self, predict=best.predict, body=best.body, size=best.size, rmse=best.rmse)


class Candidate(NamedTuple):
    """A method, and the rows and inputs that it can use. `fit` takes a mask over those rows."""

    samples: Samples
    fit: Callable[[Samples, Rows, FitOptions], Fit]


def _mean(samples: Samples, rows: Rows, options: FitOptions) -> Fit:
    mean = float(samples.measured[rows].mean())
    return Fit(lambda matrix: np.full(len(matrix), mean), const(mean), 1)


def _ridge(samples: Samples, rows: Rows, options: FitOptions) -> Fit:
    some = np.flatnonzero(rows)
    if len(some) > (most := max(_RIDGE_ROWS, _RIDGE_ROWS_AN_INPUT * samples.matrix.shape[1])):
        some = np.random.default_rng(options.seed).choice(some, most, replace=False)
    ridge = fit_ridge(samples.matrix[some], samples.measured[some], samples.groups[some], options.seed)
    tree = ridge.tree(list(samples.features.values()))
    return Fit(ridge.predict, tree, formula_size(tree), {"penalty": ridge.penalty})


def _mep(samples: Samples, rows: Rows, options: FitOptions) -> Fit:
    from mixsheet.learning.mep import MEPRegressor

    longest = options.max_length and min(options.max_length, _LONGEST_SEARCH)
    # A brief search gets further with fewer islands.
    islands = _FEW_ISLANDS if options.effort < 1 and not options.time_limit else None
    mep = MEPRegressor(
        **options.for_estimator,
        effort=options.effort,
        subpopulations=islands,
        max_length=options.max_length if options.preset else longest,
    )
    mep.fit(samples.matrix[rows], samples.measured[rows], groups=samples.groups[rows], bounds=samples.bounds)
    features = {f"x{column}": feature for column, feature in enumerate(samples.features.values())}

    def formula(length: int, error: float, tree: Expr) -> Fit:
        def predict(matrix: Floats) -> Floats:
            return evaluate(tree, dict(zip(features, matrix.T, strict=True)))

        return Fit(predict, substitute(tree, features), length, rmse=error)

    front = tuple(formula(*member) for member in mep.front_)
    settings = asdict(mep.settings_) | {
        "operators": list(mep.settings_.operators),
        "generations": int(mep.generations_),
    }
    own = next(fit for fit, member in zip(front, mep.front_, strict=True) if member.tree is mep.tree_)
    own = replace(own, settings=settings, front=front, interrupted=mep.interrupted_)
    return own.within(options.max_length) if options.max_length and mep.length_ > options.max_length else own


def _svr(samples: Samples, rows: Rows, options: FitOptions) -> Fit:
    from mixsheet.learning.svr import BayesSVR

    # Tuned on unseen combinations, an SVR smooths over the tested ones, which a factorial study asks about.
    by_row = options.preset is not None or samples.is_factorial
    svr = BayesSVR(**options.for_estimator, n_iter=round(_SVR_EVALUATIONS * options.effort**0.5))
    groups = np.arange(len(samples)) if by_row else samples.groups
    svr.fit(samples.matrix[rows], samples.measured[rows], groups=groups[rows])
    settings = {"tuned": svr.best_params_, "evaluations": len(svr.history_)}
    size = 1 + svr.support_vectors_.size + len(svr.support_vectors_)
    return Fit(
        svr.predict, svr.arrays_, size, settings, history=tuple(svr.history_), interrupted=svr.interrupted_
    )


def _least_squares_svr(samples: Samples, rows: Rows, options: FitOptions) -> Fit:
    from threadpoolctl import threadpool_limits

    from mixsheet.learning.relevance import fit_least_squares_svr, skewed_columns

    matrix, groups = samples.matrix, samples.groups[rows]
    # The order of BLAS's sums depends on its threads, and a seed must give one model.
    with threadpool_limits(1, "blas"):
        svr = fit_least_squares_svr(
            matrix[rows], samples.measured[rows], groups, skewed_columns(matrix), options.seed
        )
    size = 1 + svr.support_vectors.size + len(svr.support_vectors)
    return Fit(svr.predict, svr.arrays, size, {"tuned": {"kernel": svr.kernel, "noise": svr.noise}})


def _forest(samples: Samples, rows: Rows, options: FitOptions) -> Fit:
    from sklearn.ensemble import RandomForestRegressor

    most = min(int(rows.sum()), _TREE_ROWS)
    forest = RandomForestRegressor(_TREES, max_features=0.5, max_samples=most, random_state=options.seed)
    return Fit(forest.fit(samples.matrix[rows], samples.measured[rows]).predict)


def _boosting(samples: Samples, rows: Rows, options: FitOptions) -> Fit:
    from sklearn.ensemble import GradientBoostingRegressor

    share = min(1.0, _TREE_ROWS / rows.sum())
    boosting = GradientBoostingRegressor(
        n_estimators=2 * _TREES,
        learning_rate=0.2,
        max_features=0.5,
        subsample=share,
        random_state=options.seed,
    )
    return Fit(boosting.fit(samples.matrix[rows], samples.measured[rows]).predict)


def formula_size(tree: Expr) -> int:
    """Return the number of nodes. A level's indicator counts as one, as it does in MEP."""
    return 1 if tree.op == "choose" else 1 + sum(map(formula_size, tree.args))


FITTERS: dict[str, Callable[[Samples, Rows, FitOptions], Fit]] = {
    "mean": _mean,
    "ridge": _ridge,
    "forest": _forest,
    "boosting": _boosting,
    "svr": _svr,
    "mep": _mep,
}
# These need no search. `auto` takes its SVR from here.
QUICK_FITTERS = {"ridge": _ridge, "svr": _least_squares_svr}
