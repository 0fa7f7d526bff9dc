"""What a training run found out, for its report. It holds the lab's rows, so no model file includes it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mixsheet.expressions.tree import Expr
from mixsheet.learning.folds import Codes
from mixsheet.learning.metrics import Floats
from mixsheet.models.samples import Samples


def by_reason(left_out: Mapping[str, str]) -> dict[str, str]:
    """Return the headings that were left out for each reason.

    >>> by_reason({"Date": "a date", "Set": "a label", "Lot": "a label"})
    {'a date': 'Date', 'a label': 'Set; Lot'}
    """
    return {why: "; ".join(name for name in left_out if left_out[name] == why) for why in left_out.values()}


@dataclass(frozen=True)
class Part:
    """Predictions for some of the samples, made without range guards; NaN where there is no result.

    Attributes:
        name: "Cross-validated" or "Training"; with the paper's split, "Test", "Validation" or "Training".
        rows: Positions in `Training.samples`.
        held_out: Whether these rows were unseen by the fit that predicted them.
    """

    name: str
    rows: Codes
    predicted: Floats
    held_out: bool


@dataclass(frozen=True)
class Contender:
    """One method's error on held-out rows.

    Attributes:
        method: A key of `model.METHODS`.
        noise: The standard error of the gap between its RMSE and the best exportable one's.
        size: The nodes in its formula; None for a method that is shown only for reference.
    """

    method: str
    label: str
    rmse: float
    mae: float
    r_squared: float
    noise: float
    size: int | None
    chosen: bool = False


@dataclass(frozen=True)
class Alternative:
    """A formula from MEP's front, with its error on the rows that it was fitted to.

    `held_out_rmse` is that of each fold's best formula of no greater size; None with the paper's split.
    """

    expression: Expr
    size: int
    rmse: float
    chosen: bool
    held_out_rmse: float | None = None


@dataclass(frozen=True)
class Importance:
    """How far the held-out RMSE rises when these related inputs are swapped for those of another row."""

    inputs: tuple[str, ...]
    rise: float


@dataclass(frozen=True, repr=False)
class Training:
    """The record of one run.

    Attributes:
        source: The name of the data's file.
        samples: The rows used: `.variables`, `.target`, `.measured`, `.groups`, the design `.matrix` with
            its `.features`, and `.rows`, their positions among the table's records. For a
            logarithmic model their target is the logarithm, and so are all predictions and errors here.
        grouping: How replicates were recognised, as a sentence.
        parts: The part whose figures lead comes first, and "Training" last.
        folds: Each sample's fold; None with the paper's split.
        comparison: Every method tried, on the same rows, the mean included; smallest error first.
        front: MEP's formulas, shortest first; empty unless the model is MEP's.
        history: `BayesSVR.history_`; empty unless that search made the model. An SVR's values are
            `model.settings["tuned"]`.
        left_out: Each column that is not an input, with the reason.
        verdict: One line on whether the model is worth using.
        notes: Whole sentences: assumptions, rows left out, the margin, the proof, the interval.
    """

    source: str
    samples: Samples
    grouping: str
    parts: tuple[Part, ...]
    folds: Codes | None
    comparison: tuple[Contender, ...]
    front: tuple[Alternative, ...]
    history: tuple[dict[str, Any], ...]
    left_out: dict[str, str]
    verdict: str
    notes: tuple[str, ...]
    importance: tuple[Importance, ...] = ()

    def __repr__(self) -> str:
        return f"<Training on {len(self.samples):,} rows of {self.source}>"
