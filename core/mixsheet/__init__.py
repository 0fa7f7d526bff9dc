"""Marshall test results, mix design and fitted formulas in native spreadsheet cells."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mixsheet.errors import InputError

if TYPE_CHECKING:
    from mixsheet.jobs.design import design
    from mixsheet.jobs.score import score
    from mixsheet.jobs.train import train
    from mixsheet.learning.mep import MEPRegressor
    from mixsheet.learning.svr import BayesSVR
    from mixsheet.models.model import load_model
    from mixsheet.tables.choices import Choices

__version__ = "0.1.0"
__all__ = ["BayesSVR", "Choices", "InputError", "MEPRegressor", "design", "load_model", "score", "train"]

# Each is imported on first use: numba and scikit-learn take seconds, and most jobs need neither.
_HOMES = {
    "BayesSVR": "learning.svr",
    "Choices": "tables.choices",
    "MEPRegressor": "learning.mep",
    "design": "jobs.design",
    "load_model": "models.model",
    "score": "jobs.score",
    "train": "jobs.train",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mixsheet' has no attribute {name!r}")
    return getattr(import_module(f"mixsheet.{_HOMES[name]}"), name)
