"""The scikit-learn estimator."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from mixsheet.errors import InputError
from mixsheet.expressions.bounds import proven_finite
from mixsheet.expressions.numeric import Evaluator, evaluate
from mixsheet.expressions.rescale import with_ordinary_constants
from mixsheet.expressions.simplify import simplified
from mixsheet.expressions.symbolic import to_sympy
from mixsheet.expressions.tree import Expr
from mixsheet.learning.domain import fit_ranges
from mixsheet.learning.folds import group_codes
from mixsheet.learning.mep import islands, settings
from mixsheet.learning.mep.compiled import Floats
from mixsheet.learning.mep.default_search import DefaultSearch
from mixsheet.learning.mep.islands import Evolved, Progress, Task
from mixsheet.learning.mep.paper_search import PaperSearch

COLUMN_LIMIT = 1000
LARGEST_VALUE = 1e100
# The part of a time limit kept for choosing, rounding and simplifying.
_FINISHING_SECONDS, _FINISHING_SECONDS_A_ROW = 0.08, 5e-6


class MEPRegressor(RegressorMixin, BaseEstimator):
    """Symbolic regression by Multi Expression Programming. docs/mep.md describes the method.

    Args:
        preset: None for a short formula with fitted constants and no poles; "paper" for Table 5 of
            Awan et al. (2022). The settings from `subpopulations` on take the preset's value if None.
        time_limit: Seconds for the whole fit, apart from compiling or loading the search. The default
            search uses them all; without them it does a fixed amount of work.
        effort: That amount, as a multiple of the usual one.
        random_state: The same seed gives the same model on any number of threads.
        n_jobs: The number of threads; None or -1 for one on each core.
        progress: Called with the stage's name and the fraction done.
        operators: Any of add, sub, mul, div, pow, min, max, neg, square, sqrt, exp, log, sin, cos, tan, abs.
        max_length: The most nodes in the formula.
        crossover: "uniform" or "one_point". Like the next two, for the paper's search only.
        function_probability: The chance that a new gene is an operator and not a variable.
        error: "mae" or "mse".

    Attributes:
        tree_: The formula, in the units of the data. `predict` evaluates exactly this.
        expression_: The formula in sympy.
        length_: Its number of nodes.
        front_: (length, RMSE on the rows fitted, tree) of the best formulas, shortest first. Holds `tree_`.
        domain_: The low and high ends of each input's range, margin included.
        proven_finite_: Whether interval arithmetic proves the formula finite over the domain.
        generations_: How far the search got. Pass it as `generations` to repeat a run that was cut short.
        interrupted_: Whether Ctrl-C ended the search.
        settings_: The settings in force.
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        time_limit: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: Progress | None = None,
        subpopulations: int | None = None,
        subpopulation_size: int | None = None,
        code_length: int | None = None,
        generations: int | None = None,
        crossover_probability: float | None = None,
        mutation_probability: float | None = None,
        tournament_size: int | None = None,
        operators: Sequence[str] | None = None,
        max_length: int | None = None,
        crossover: str | None = None,
        function_probability: float | None = None,
        error: str | None = None,
        effort: float = 1.0,
    ) -> None:
        self.preset = preset
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.subpopulations = subpopulations
        self.subpopulation_size = subpopulation_size
        self.code_length = code_length
        self.generations = generations
        self.crossover_probability = crossover_probability
        self.mutation_probability = mutation_probability
        self.tournament_size = tournament_size
        self.operators = operators
        self.max_length = max_length
        self.crossover = crossover
        self.function_probability = function_probability
        self.error = error
        self.effort = effort

    def fit(self, X: Any, y: Any, groups: Any = None, bounds: Any = None) -> MEPRegressor:
        """Evolve a formula.

        Args:
            groups: Rows that share a group, or else all their inputs, stay on one side of every split.
            bounds: Each input's (low, high) for the proof; by default, `learning.domain.fit_ranges`.
        """
        started = time.monotonic()
        if self.time_limit is not None and not (
            isinstance(self.time_limit, Real) and 0 < self.time_limit < math.inf
        ):
            raise InputError(f"time_limit must be above 0 seconds, not {self.time_limit!r}.")
        self.settings_ = settings.resolve(self.preset, {name: getattr(self, name) for name in settings.NAMES})
        task = self._task(X, y, groups, bounds)
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        search = (PaperSearch if self.preset else DefaultSearch)(task, self.settings_, random)
        preparing, progress = islands.prepare(search, self.progress or (lambda stage, fraction: None))
        started += preparing
        finishing = _FINISHING_SECONDS + _FINISHING_SECONDS_A_ROW * len(task.y)
        self.generations_, self.interrupted_ = islands.run(
            search,
            generations=self.settings_.generations
            or (math.inf if self.time_limit else self._budget(search.budget)),
            deadline=started + self.time_limit - finishing if self.time_limit else math.inf,
            threads=effective_n_jobs(self.n_jobs or -1),
            progress=progress,
        )
        chosen, alternatives = search.result()
        self.tree_ = self._readable(simplified(chosen, task.box, task.columns), task)
        self.length_ = self.tree_.size
        self.front_ = _front(
            self.tree_, [self._readable(t, task) for t in alternatives if t is not chosen], task
        )
        if self.effort >= 1 and not self.preset:  # A brief search's formulas only measure the error.
            self.front_ = [self._tidied(f, task) if f.length < self.length_ else f for f in self.front_]
        self.domain_ = task.low, task.high
        self.proven_finite_ = proven_finite(self.tree_, task.box)
        progress(islands.EVOLVING, 1.0)
        return self

    def predict(self, X: Any) -> Floats:
        """The formula's value for each row; NaN where, outside the domain, it has none."""
        check_is_fitted(self, "tree_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return evaluate(self.tree_, dict(zip(self._names(), X.T, strict=True)))

    @property
    def expression_(self) -> Any:
        check_is_fitted(self, "tree_")
        return to_sympy(self.tree_)

    def _budget(self, usual: float) -> float:
        if not (isinstance(self.effort, Real) and 0 < self.effort < math.inf):
            raise InputError(f"effort must be above 0, not {self.effort!r}.")
        return max(1, round(usual * self.effort))

    def _readable(self, tree: Expr, task: Task) -> Expr:
        """Return the formula with constants of ordinary size, if the length that was asked for allows."""
        rescaled = tree if self.preset else with_ordinary_constants(tree, task.columns)
        return rescaled if rescaled.size <= (self.max_length or math.inf) else tree

    def _tidied(self, formula: Evolved, task: Task) -> Evolved:
        """Return the formula in a shorter form. It keeps the length by which other searches match it."""
        tree = self._readable(simplified(formula.tree, task.box, task.columns), task)
        return formula._replace(tree=tree) if tree.size < formula.length else formula

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)]))

    def _task(self, X: Any, y: Any, groups: Any, bounds: Any) -> Task:
        X, y = validate_data(self, X, y, dtype=np.float64, order="F", y_numeric=True, ensure_min_samples=2)
        y = y.astype(np.float64)
        check_consistent_length(X, groups)
        if X.shape[1] > COLUMN_LIMIT:
            raise InputError(f"MEP takes at most {COLUMN_LIMIT:,} inputs, and this table has {X.shape[1]:,}.")
        if max(np.abs(X).max(), np.abs(y).max()) > LARGEST_VALUE:
            raise InputError(
                f"The table holds a value beyond {LARGEST_VALUE:g}. Correct it, or use larger units."
            )
        codes = group_codes(X if groups is None else groups)
        if groups is not None and not self.preset and codes.max() == 0:
            raise InputError("All the rows are one group. Choosing a formula needs at least two.")
        box = np.array(fit_ranges(X, codes) if bounds is None else bounds, dtype=float)
        if box.shape != (X.shape[1], 2) or not np.isfinite(box).all():
            raise InputError(f"bounds must hold a finite (low, high) for each of the {X.shape[1]} inputs.")
        low, high = np.minimum(box[:, 0], X.min(axis=0)), np.maximum(box[:, 1], X.max(axis=0))
        return Task(X, y, codes, self._names(), low, high)


def _front(chosen: Expr, alternatives: Sequence[Expr], task: Task) -> list[Evolved]:
    """The chosen formula, and each alternative that no shorter one matches."""

    def measured(tree: Expr) -> Evolved:
        with np.errstate(over="ignore"):
            misses = Evaluator(task.columns).evaluate(tree) - task.y
            return Evolved(tree.size, float(np.sqrt(np.mean(misses**2))), tree)

    own = measured(chosen)
    others = (measured(tree) for tree in alternatives if tree.size != own.length)
    front: list[Evolved] = []
    for formula in sorted([own, *others], key=lambda formula: formula[:2]):
        beats_own = formula.length < own.length and formula.error <= own.error
        if formula is own or not (beats_own or (front and front[-1].error <= formula.error)):
            front.append(formula)
    return front
