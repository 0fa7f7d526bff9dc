"""The model file. Version 2 adds fields to version 1, whose files must open for ever: never change one."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from mixsheet.expressions.tree import level_key
from mixsheet.learning.kernels import ROW_LIMIT
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.models.fingerprints import DIGEST_BYTES, SALT_BYTES
from mixsheet.models.samples import MOST_FEATURES
from mixsheet.models.stored_tree import MOST_NODES
from mixsheet.models.trained_input import MOST_GAPS

FORMAT = "mixsheet model"
VERSION = 2
LONGEST_NAME = 1000
_WIDEST_LOGARITHM = 500

Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
# Bounded so that no product of two of them overflows.
Number = Annotated[float, Field(ge=-1e150, le=1e150)]
Size = Annotated[Number, Field(ge=0)]
Scale = Annotated[float, Field(ge=1e-150, le=1e150)]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Row = Annotated[tuple[Number, ...], Field(max_length=MOST_FEATURES)]
Nodes = Annotated[list[list[str | Count | Number]], Field(min_length=1, max_length=MOST_NODES)]


class FileHeader(BaseModel):
    format: Literal["mixsheet model"]
    version: int = Field(ge=1, strict=True)


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, ser_json_bytes="hex", val_json_bytes="hex")


class TargetRecord(_Record):
    name: Name
    unit: str = Field(max_length=LONGEST_NAME)
    quantity: str | None

    @model_validator(mode="after")
    def _known_quantity(self) -> Self:
        if self.quantity is not None:
            known = QUANTITIES.get(self.quantity)
            if known is None or self.unit not in (known.units or ("",)):
                raise ValueError(f'"{self.quantity}" in "{self.unit}" is not a known quantity and unit')
        return self


class InputRecord(TargetRecord):
    low: Number
    high: Number
    levels: tuple[Name, ...] = Field(max_length=MOST_FEATURES)
    gaps: tuple[tuple[Number, Number], ...] = Field((), max_length=MOST_GAPS)
    fill: Number | Name | None = None

    @model_validator(mode="after")
    def _has_a_domain(self) -> Self:
        if self.levels and self.gaps:
            raise ValueError("a text input has no gaps")
        if self.fill is not None and isinstance(self.fill, str) != bool(self.levels):
            raise ValueError("what stands in for a blank is of the wrong kind")
        if any(low > high for low, high in ((self.low, self.high), *self.gaps)):
            raise ValueError("its range runs backwards")
        if len({level_key(level) for level in self.levels} - {""}) < len(self.levels):
            raise ValueError("its levels are not all different")
        return self


class SvrRecord(_Record):
    kernel: Literal["rbf", "exponential", "linear", "poly"]
    kernel_scale: Scale
    degree: int = Field(ge=0, le=10)
    intercept: Number
    centres: Row
    scales: tuple[Scale, ...] = Field(max_length=MOST_FEATURES)
    coefficients: tuple[Number, ...] = Field(max_length=ROW_LIMIT)
    support_vectors: tuple[Row, ...] = Field(max_length=ROW_LIMIT)
    logged: tuple[tuple[Count, Size], ...] = Field((), max_length=MOST_FEATURES)
    held: tuple[tuple[Count, Number], ...] = Field((), max_length=MOST_FEATURES)


class SpreadRecord(_Record):
    mean: Row
    covariance: tuple[Row, ...] = Field(max_length=MOST_FEATURES)
    threshold: Scale

    @model_validator(mode="after")
    def _is_a_covariance(self) -> Self:
        if {len(self.covariance), *map(len, self.covariance)} != {len(self.mean)} or not self.mean:
            raise ValueError("its covariance and mean differ in size")
        matrix = np.array(self.covariance)
        varying = np.diag(matrix) != 0
        if not np.allclose(matrix, matrix.T, atol=0):
            raise ValueError("its covariance is not symmetric")
        np.linalg.cholesky(matrix[np.ix_(varying, varying)])
        return self


class ErrorsRecord(_Record):
    rmse: Size
    mae: Size
    r_squared: float | None
    mean_rmse: Size
    replicate_scatter: Size | None


class MaterialTestRecord(_Record):
    column: Name
    count: Count
    rmse: Size
    mean_rmse: Size


class ValidationRecord(ErrorsRecord):
    scheme: Name
    rows: Count
    groups: Count
    on_logarithms: ErrorsRecord | None = None
    new_material: MaterialTestRecord | None = None
    repeat_rmse: Size | None = None


class FingerprintRecord(_Record):
    salt: bytes = Field(max_length=SALT_BYTES)
    digests: bytes

    @model_validator(mode="after")
    def _whole_digests(self) -> Self:
        if len(self.digests) % DIGEST_BYTES:
            raise ValueError("they are cut short")
        return self


class ModelRecord(_Record, FileHeader):
    notice: str | None = None
    method: Literal["mean", "calibrated", "ridge", "mep", "svr"]
    synthetic: bool
    target: TargetRecord
    inputs: tuple[InputRecord, ...] = Field(max_length=MOST_FEATURES)
    fixed: tuple[InputRecord, ...] = Field((), max_length=MOST_FEATURES)
    identities: tuple[Name, ...] = Field((), max_length=MOST_FEATURES)
    logarithmic: bool = False
    floor: Size | None = None
    plausible: tuple[Number, Number] | None = None
    half_width: Size | None
    validation: ValidationRecord
    seed: Count
    settings: dict[str, JsonValue]
    expression: Nodes | None
    companion: Nodes | None = None
    svr: SvrRecord | None
    spread: SpreadRecord | None
    fingerprints: FingerprintRecord

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if (self.svr is None) == (self.expression is None) or (self.svr is None) == (self.method == "svr"):
            raise ValueError("it needs the arrays of an SVR, or the expression of any other method")
        if len({item.name for item in self.inputs + self.fixed}) < len(self.inputs + self.fixed):
            raise ValueError("two inputs have one name")
        if sum(len(item.levels) - (len(item.levels) == 2) or 1 for item in self.inputs) > MOST_FEATURES:
            raise ValueError(f"it has more than {MOST_FEATURES} inputs and levels")
        if self.logarithmic and (self.half_width or 0) > _WIDEST_LOGARITHM:
            raise ValueError("its interval is too wide")
        if self.spread and len(self.spread.mean) != sum(not item.levels for item in self.inputs):
            raise ValueError("its domain does not match its inputs")
        return self
