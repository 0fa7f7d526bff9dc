"""An input of a trained model, whose range may have gaps."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from mixsheet.expressions.numeric import evaluate, number_text
from mixsheet.expressions.tree import Expr, above, all_of, below, cases, join, negation, settled, var
from mixsheet.learning.folds import Codes
from mixsheet.learning.gaps import supported_spans
from mixsheet.learning.metrics import Floats
from mixsheet.models.predictor import Input

MOST_GAPS = 10
# A number may differ from a tested one by this share, as rounding in another unit makes it.
SAME_VALUE = 0.005
_PROBED_ROWS, _HALVINGS = 30, 6
# A change of so many times the formula's error is a jump.
_JUMP = 3


@dataclass(frozen=True)
class TrainedInput(Input):
    """Strictly between the two ends of each of its `gaps`, the model gives no prediction."""

    gaps: tuple[tuple[float, float], ...] = ()

    @cached_property
    def inside(self) -> Expr:
        return all_of(super().inside, *(negation(self._within(gap)) for gap in self.gaps))

    @property
    def outside_text(self) -> Expr:
        start = f"outside range: {self.name} "
        texts = [
            f" lies between {number_text(low)} and {number_text(high)}, where nothing was tested"
            for low, high in self.gaps
        ]
        branches = [
            (self._within(gap), join(start, settled(var(self.name)), text))
            for gap, text in zip(self.gaps, texts, strict=True)
        ]
        return cases(branches, super().outside_text)

    @property
    def domain_text(self) -> str:
        spans = (" to ".join(dict.fromkeys(f"{end:.8g}" for end in span)) for span in self.spans)
        return ", ".join(self.levels) or ", or ".join(spans)

    @property
    def spans(self) -> list[tuple[float, float]]:
        """The stretches of the range that lie between its gaps, ends included."""
        ends = [self.low, *chain(*self.gaps), self.high]
        return list(zip(ends[::2], ends[1::2], strict=True))

    def with_gaps(self, value: Expr, columns: dict[str, np.ndarray], deviation: float) -> "TrainedInput":
        """Close the gaps between the training values in which the formula `value` cannot be trusted."""
        if self.levels:
            return self

        def predict(rows: Codes, values: Floats) -> Floats:
            return evaluate(
                value, {name: column[rows] for name, column in columns.items()} | {self.name: values}
            )

        spans = supported_spans(columns[self.name], predict, deviation)
        gaps = tuple((left[1], right[0]) for left, right in pairwise(spans))
        if not gaps:
            return self
        return replace(self, low=max(self.low, spans[0][0]), high=min(self.high, spans[-1][1]), gaps=gaps)

    def near_tested(
        self, value: Expr, columns: dict[str, np.ndarray], error: float, least_gap: float = 0.0
    ) -> "TrainedInput":
        """Close the gaps between a few tested values that differ by more than the share `least_gap`.

        A narrower gap is closed too, if the formula jumps across it.
        Beside each value there is a little room: no more than changes the formula `value` by `error`.
        """
        own = columns[self.name].round(9)
        tested = np.unique(own)
        steps = np.diff(tested)

        def change(end: float, step: float) -> float:
            rows = np.flatnonzero(own == end)[:_PROBED_ROWS]
            near = {name: column[rows] for name, column in columns.items()}
            moved = evaluate(value, near | {self.name: own[rows] + step})
            return float(np.abs(moved - evaluate(value, near)).mean())

        is_gap = steps > least_gap * np.abs(tested[:-1])
        for place in np.flatnonzero(~is_gap) if len(steps) <= MOST_GAPS else ():
            is_gap[place] = change(tested[place], steps[place]) > _JUMP * error
        places = np.flatnonzero(is_gap)
        if len(places) + len(self.gaps) > MOST_GAPS:
            return self

        def edge(end: float, room: float) -> float:
            for step in room / 2 ** np.arange(_HALVINGS):
                if change(end, step) <= error:
                    break
            return round(float(end + step), 1 - math.floor(math.log10(abs(step))))

        gaps = list(self.gaps)
        for low, high in zip(tested[places].tolist(), tested[places + 1].tolist(), strict=True):
            room = min(SAME_VALUE * max(abs(low), abs(high)), (high - low) / 4)
            if not any(low < sum(gap) / 2 < high for gap in gaps):
                gaps.append((edge(low, room), edge(high, -room)))
        return replace(self, gaps=tuple(sorted(gaps)))

    def _within(self, gap: tuple[float, float]) -> Expr:
        return all_of(above(var(self.name), gap[0]), below(var(self.name), gap[1]))
