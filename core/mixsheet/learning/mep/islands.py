"""Evolving subpopulations side by side on threads, to a number of generations or a deadline."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from mixsheet.expressions.tree import Expr
from mixsheet.learning.mep.compiled import Floats, Stream

Progress = Callable[[str, float], None]

COMPILING = "Compiling the search (first run only)"
EVOLVING = "Evolving formulas"
# How long the threads work between looks at the clock and at Ctrl-C.
_STRIDE_SECONDS = 0.1
# The share of a first run's progress that is compiling, and the functions that take the bar half way there.
_COMPILING_SHARE, _MANY_FUNCTIONS = 0.75, 30


@dataclass(frozen=True)
class Task:
    """The rows to fit, and the box of inputs over which a formula is to be used."""

    X: Floats
    y: Floats
    groups: Any
    names: Sequence[str]
    low: Floats
    high: Floats

    @property
    def columns(self) -> dict[str, Floats]:
        return dict(zip(self.names, self.X.T, strict=True))

    @property
    def box(self) -> dict[str, tuple[float, float]]:
        return dict(zip(self.names, zip(self.low, self.high, strict=True), strict=True))


class Evolved(NamedTuple):
    """A member of the front. The error is the RMSE on the rows fitted."""

    length: int
    error: float
    tree: Expr


class Search(ABC):
    """Islands that share nothing between migrations, so that the number of threads cannot matter."""

    islands: Sequence[Any]
    migration_interval: int
    # The generations to run when neither their number nor a time limit is given.
    budget: int

    @abstractmethod
    def workspace(self) -> Any:
        """Scratch memory for one thread."""

    @abstractmethod
    def evolve(self, island: Any, workspace: Any, start: int, stop: int) -> None: ...

    @abstractmethod
    def migrate(self) -> None: ...

    @abstractmethod
    def result(self) -> tuple[Expr, list[Expr]]:
        """The chosen formula, and its alternatives."""


def streams(random: np.random.Generator, count: int) -> list[Stream]:
    # Only the first number is used; the rest keep two threads off one cache line.
    return [random.integers(2**63, size=16, dtype=np.uint64) for _ in range(count)]


class _CompilationWatch(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.functions = 0

    def on_start(self, _: Any) -> None:
        # How many functions will come is not known, so each moves the bar a little less than the last.
        self._progress(COMPILING, _COMPILING_SHARE * self.functions / (self.functions + _MANY_FUNCTIONS))
        self.functions += 1

    def on_end(self, _: Any) -> None:
        """Ignore the end of a compilation."""


def prepare(search: Search, progress: Progress) -> tuple[float, Progress]:
    """Load the compiled search, or compile it. Returns the seconds taken, and the progress of the rest."""
    started = time.monotonic()
    with event.install_listener("numba:compile", _CompilationWatch(progress)) as watch:
        search.evolve(search.islands[0], search.workspace(), 0, 0)
    done = _COMPILING_SHARE if watch.functions else 0.0
    return time.monotonic() - started, lambda stage, fraction: progress(stage, done + (1 - done) * fraction)


def run(
    search: Search, generations: float, deadline: float, threads: int, progress: Progress
) -> tuple[int, bool]:
    """Returns the generations that every island completed, and whether Ctrl-C ended the run."""
    started, stride = time.monotonic(), 1
    crew = _Crew(search, min(threads, len(search.islands)))
    try:
        while crew.done < generations and stride > 0:
            start, before = crew.done, time.monotonic()
            crew.advance(int(min(start + stride, generations)))
            now = time.monotonic()
            stride = _next_stride((now - before) / (crew.done - start), deadline - now)
            clock = (now - started) / (deadline - started) if now < deadline else 1.0
            progress(EVOLVING, max(crew.done / generations, clock))
    except KeyboardInterrupt:
        crew.finish()
        if not crew.done:
            raise
        return crew.done, True
    finally:
        crew.finish()
    return crew.done, False


class _Crew:
    """Ctrl-C lands on the calling thread. That only waits, so no generation is ever left half done."""

    def __init__(self, search: Search, threads: int) -> None:
        self.done = 0
        self._search = search
        self._workspaces = [search.workspace() for _ in range(threads)]
        self._leader, self._others = ThreadPoolExecutor(1), ThreadPoolExecutor(threads)

    def advance(self, stop: int) -> None:
        """Go on to a generation, or to the next migration if that comes first."""
        self._leader.submit(self._lead, stop).result()

    def finish(self) -> None:
        self._leader.shutdown()
        self._others.shutdown()

    def _lead(self, stop: int) -> None:
        since_migration = self.done % self._search.migration_interval
        if self.done and not since_migration:
            self._search.migrate()
        stop = min(stop, self.done - since_migration + self._search.migration_interval)
        waiting = iter(self._search.islands)
        others = [self._others.submit(self._work, waiting, space, stop) for space in self._workspaces[1:]]
        self._work(waiting, self._workspaces[0], stop)
        for other in others:
            other.result()
        self.done = stop

    def _work(self, waiting: Iterator[Any], workspace: Any, stop: int) -> None:
        for island in waiting:
            self._search.evolve(island, workspace, self.done, stop)


def _next_stride(seconds_each: float, seconds_left: float) -> int:
    seconds_each = max(seconds_each, 1e-5)
    return math.floor(min(max(_STRIDE_SECONDS / seconds_each, 1), seconds_left / seconds_each))
