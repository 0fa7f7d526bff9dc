"""A model trained on a lab's results."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mixsheet.expressions.bounds import Interval
from mixsheet.expressions.numeric import Texts, evaluate
from mixsheet.expressions.readable import to_readable
from mixsheet.expressions.tree import Expr, exp, maximum, var
from mixsheet.files import atomic_write, check_output
from mixsheet.learning import metrics
from mixsheet.learning.comparison import NEGLIGIBLE
from mixsheet.learning.domain import Spread
from mixsheet.learning.folds import Codes
from mixsheet.learning.kernels import svr_expression
from mixsheet.learning.metrics import Floats
from mixsheet.models.fingerprints import Fingerprints, fingerprints
from mixsheet.models.identities import identities_among
from mixsheet.models.predictor import IN_RANGE, Input, Predictor
from mixsheet.models.rows import as_numbers, read_rows
from mixsheet.models.samples import Samples, features_of
from mixsheet.models.stored_tree import flatten, rebuild
from mixsheet.models.symbols import Naming, Symbols
from mixsheet.models.trained_input import TrainedInput
from mixsheet.models.training import Training
from mixsheet.wording import figure

if TYPE_CHECKING:
    from mixsheet.models.schema import ModelRecord

METHODS = {
    "mean": "lab's mean",
    "calibrated": "calibrated published equation",
    "ridge": "regression",
    "mep": "MEP formula",
    "svr": "SVR",
}
SUPPORT_VECTOR_WARNING = (
    "An SVR's support vectors are rows of your test data: whoever gets its file or workbook can read them."
)

# An expression of the inputs, or the keyword arguments of `svr_expression`.
Body = Expr | dict[str, Any]


@dataclass(frozen=True)
class Errors:
    """Errors on held-out rows. `mean_rmse` is that of predicting with the mean."""

    rmse: float
    mae: float
    r_squared: float | None
    mean_rmse: float
    replicate_scatter: float | None

    @classmethod
    def of(cls, measured: Floats, held_out: Floats, by_mean: Floats, replicates: Codes) -> Errors:
        tested, r_squared = np.isfinite(held_out), metrics.r_squared(measured, held_out)
        return cls(
            rmse=metrics.rmse(measured, held_out),
            mae=metrics.mae(measured, held_out),
            r_squared=r_squared if np.isfinite(r_squared) else None,
            mean_rmse=metrics.rmse(measured[tested], by_mean[tested]),
            replicate_scatter=metrics.replicate_scatter(measured, replicates),
        )


@dataclass(frozen=True)
class MaterialTest:
    """The error where whole materials are held out. `column` tells the `count` of them apart."""

    column: str
    count: int
    rmse: float
    mean_rmse: float


@dataclass(frozen=True)
class Validation:
    """Errors on a new mix of the same materials, in the target's unit.

    Attributes:
        on_logarithms: The same for a model that was fitted to logarithms. The next two are then on these too.
        repeat_rmse: In a study that tested its combinations several times, the error on one more such test.
    """

    scheme: str
    rows: int
    groups: int
    rmse: float
    mae: float
    r_squared: float | None
    mean_rmse: float
    replicate_scatter: float | None
    on_logarithms: Errors | None = None
    new_material: MaterialTest | None = None
    repeat_rmse: float | None = None

    @property
    def as_fitted(self) -> Errors | Validation:
        """The errors by which the model is judged."""
        return self.on_logarithms or self


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted formula with its domain, its 90 % interval and its provenance.

    `data` is a DataFrame or a mapping from each input's name to a value or a column, in the input's unit.

    Attributes:
        quantity: The target's key among the Marshall quantities, if it is one.
        body: It gives the target or, if `logarithmic`, its natural logarithm.
        half_width: Of the 90 % prediction interval, on the body's scale; None with too few groups for one.
        spread: Of the numeric inputs, for the check of unusual combinations.
        fixed: What never varied in training, such as the one binder, and the job mixes. A row that states
            another value is outside the domain.
        identities: The inputs that must agree with what the others give, as Va with Gmb and Gmm.
        plausible: For a formula that may have poles, the values beyond which it gives no number.
        floor: The least that it predicts, where the body would go below zero and no result does.
        companion: Beside an evolved formula, the regression of the same rows. Only adapting uses it.
        settings: What is needed to repeat the fit, with `seed`.
        synthetic: Whether it was trained on invented data.
        training: The record of the run; None for a model that was read from a file.
    """

    method: str
    target: str
    unit: str
    quantity: str | None
    inputs: tuple[TrainedInput, ...]
    body: Body
    half_width: float | None
    spread: Spread | None
    validation: Validation
    fingerprints: Fingerprints
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    synthetic: bool = False
    fixed: tuple[TrainedInput, ...] = ()
    training: Training | None = field(default=None, compare=False)
    identities: tuple[str, ...] = ()
    plausible: Interval | None = None
    logarithmic: bool = False
    floor: float | None = None
    companion: Expr | None = None

    def __repr__(self) -> str:
        error = figure(self.validation.rmse, self.spoken_unit)
        return f"<Model of {self.target}: {self.predictor.name}, {len(self.inputs)} inputs, RMSE {error}>"

    @cached_property
    def predictor(self) -> Predictor:
        """The model as expressions, for Python and for cells alike."""
        numeric = [var(item.name) for item in self.inputs if not item.levels]
        cautions = {
            "trained on synthetic data": self.synthetic,
            "adapted to one material": self.is_adapted,
            "no better than the lab's mean": self.method != "mean" and not self.beats_mean,
        }
        return Predictor(
            name=self.method_name + (" (synthetic data)" if self.synthetic else ""),
            target=self.target,
            inputs=self.inputs,
            value=self.in_target_unit(body_value(self.body, self.inputs)),
            unit=self.unit,
            quantity=self.quantity,
            half_width=self.half_width,
            distance=self.spread.tree(numeric) if self.spread else None,
            distance_limit=self.spread.threshold if self.spread else 0.0,
            in_range_text="; ".join([IN_RANGE, *(text for text, applies in cautions.items() if applies)]),
            scope=self.scope,
            fixed=self.fixed,
            identities=tuple(
                i for i in identities_among(self.inputs, self.fixed) if i.name in self.identities
            ),
            plausible=self.plausible,
            logarithmic=self.logarithmic,
            is_positive=self.floor is not None,
        )

    @property
    def method_name(self) -> str:
        return f"adapted {METHODS[self.method]}" if self.is_adapted else METHODS[self.method]

    @property
    def is_adapted(self) -> bool:
        return "adapted" in self.settings

    def in_target_unit(self, body: Expr) -> Expr:
        """Return the target, from an expression on the scale that the model was fitted on."""
        if self.logarithmic:
            return exp(body)
        return body if self.floor is None else maximum(self.floor, body)

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.inputs)

    @property
    def symbols(self) -> Symbols:
        """The formula with a short symbol for each long heading and each level, and their legend."""
        return self.naming.applied(self.predictor.value)

    @property
    def formula(self) -> str:
        """The formula for people, with a line for each symbol. `mixsheet formula` has other forms."""
        if not isinstance(self.body, Expr):
            count = len(self.body["coefficients"])
            whole = to_readable(self.in_target_unit(var("SVR")))
            return f"{self.target} = {whole}, of {count:,} support vectors"
        expression, legend = self.symbols
        lines = (f"  {symbol} = {meaning}" for symbol, meaning in legend.items())
        return "\n".join([f"{self.target} = {to_readable(expression)}", *lines])

    @property
    def spoken_unit(self) -> str:
        """The unit for sentences. One that mixsheet does not know is as in the heading, such as (nN)."""
        written = re.search(r"\(([^()\s]{1,5})\)$", self.target)
        return self.unit or (written[1] if written else "")

    @property
    def scope(self) -> dict[str, str]:
        return {key: str(self.settings[key]) for key in ("course", "specimens") if self.settings.get(key)}

    @property
    def conditions(self) -> str:
        """What it holds for besides its inputs' ranges, in words."""
        return self.predictor.conditions_text(self.predictor.conditions)

    @property
    def beats_mean(self) -> bool:
        errors = self.validation.as_fitted
        best = min(errors.rmse, self.validation.repeat_rmse or np.inf)
        return self.method != "mean" and best < (1 - NEGLIGIBLE) * errors.mean_rmse

    def predict(self, data: Any, extrapolate: bool = False) -> Floats:
        """A value for each row, or NaN where `status` gives a reason for none."""
        rows = read_rows(self.predictor, data)
        return evaluate(self.predictor.knowing(rows).prediction(extrapolate), rows)

    def interval(self, data: Any, extrapolate: bool = False) -> tuple[Floats, Floats] | None:
        """The low and high ends of the 90 % prediction interval, if the model has one."""
        if (ends := self.predictor.interval(var("prediction"))) is None:
            return None
        predicted = {"prediction": self.predict(data, extrapolate)}
        return evaluate(ends[0], predicted), evaluate(ends[1], predicted)

    def status(self, data: Any) -> Texts:
        """For each row "in range", or why there is no prediction."""
        rows = read_rows(self.predictor, data)
        return evaluate(self.predictor.knowing(rows).status(), rows)

    def trained_on(self, data: Any, measured: Any) -> NDArray[np.bool_]:
        """Which rows, by their inputs and their measured value in the model's unit, it was fitted to."""
        rows = read_rows(self.predictor, data)
        columns = [evaluate(item.filled_in, rows) for item in self.inputs]
        return self.fingerprints.match(np.broadcast_arrays(*columns, as_numbers(measured)))

    def remembering(self, fitted: Samples) -> Model:
        """The model, able to tell these rows in `trained_on`. Only one that is kept needs to."""
        return replace(self, fingerprints=fingerprints([*fitted.columns.values(), fitted.measured]))

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model file. An existing file is replaced only with `force`."""
        check_output(Path(path), force=force)
        text = self.to_json()
        with atomic_write(Path(path)) as stream:
            stream.write(text.encode())

    def to_json(self) -> str:
        """Return the text of the model file."""
        from mixsheet.models.file import model_text  # pydantic is slow to import.

        return model_text(self._stored_fields(), Model._from_record)

    @classmethod
    def from_json(cls, content: str | bytes, source: str) -> Model:
        """Return the model in a file's content. `source` names the file in errors."""
        from mixsheet.models.file import parse_model

        return parse_model(content, source, cls._from_record)

    def _stored_fields(self) -> dict[str, Any]:
        body = self.body
        return {
            "notice": None if isinstance(body, Expr) else SUPPORT_VECTOR_WARNING,
            "method": self.method,
            "synthetic": self.synthetic,
            "target": {"name": self.target, "unit": self.unit, "quantity": self.quantity},
            "inputs": [asdict(item) for item in self.inputs],
            "fixed": [asdict(item) for item in self.fixed],
            "identities": self.identities,
            "logarithmic": self.logarithmic,
            "floor": self.floor,
            "plausible": self.plausible,
            "half_width": self.half_width,
            "validation": asdict(self.validation),
            "seed": self.seed,
            "settings": self.settings,
            "expression": flatten(body) if isinstance(body, Expr) else None,
            "companion": flatten(self.companion) if self.companion else None,
            "svr": None if isinstance(body, Expr) else body,
            "spread": asdict(self.spread) if self.spread else None,
            "fingerprints": asdict(self.fingerprints),
        }

    @classmethod
    def _from_record(cls, record: ModelRecord) -> Model:
        inputs = tuple(TrainedInput(**dict(item)) for item in record.inputs)
        errors, test = record.validation.on_logarithms, record.validation.new_material
        parts: dict[str, Any] = {
            "on_logarithms": Errors(**dict(errors)) if errors else None,
            "new_material": MaterialTest(**dict(test)) if test else None,
        }
        model = cls(
            method=record.method,
            target=record.target.name,
            unit=record.target.unit,
            quantity=record.target.quantity,
            inputs=inputs,
            body=record.svr.model_dump(mode="json", exclude_defaults=True)
            if record.svr
            else rebuild(record.expression or (), inputs),
            half_width=record.half_width,
            spread=Spread(**dict(record.spread)) if record.spread else None,
            validation=Validation(**dict(record.validation) | parts),
            fingerprints=Fingerprints(**dict(record.fingerprints)),
            settings=record.settings,
            seed=record.seed,
            synthetic=record.synthetic,
            fixed=tuple(TrainedInput(**dict(item)) for item in record.fixed),
            identities=record.identities,
            plausible=record.plausible,
            logarithmic=record.logarithmic,
            floor=record.floor,
            companion=rebuild(record.companion, inputs) if record.companion else None,
        )
        # Building the expressions now finds arrays that do not fit together, before anything relies on them.
        _ = model.predictor
        return model


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model file. Nothing in it is ever run as code."""
    from mixsheet.models.file import read_content

    return Model.from_json(read_content(Path(path)), str(path))


def body_value(body: Body, inputs: Sequence[Input]) -> Expr:
    """Return a body as an expression of these inputs."""
    return body if isinstance(body, Expr) else svr_expression(features_of(inputs), **body)
