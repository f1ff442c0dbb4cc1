"""From a raw table to a tested model and its predictions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fitwright.api.verbs import (
    compare,
    evaluate,
    explain,
    fit,
    init,
    inspect,
    list_learners,
    load,
    predict,
    profile,
    report,
)
from fitwright.errors import InputError
from fitwright.version import VERSION as __version__

if TYPE_CHECKING:
    from fitwright.api.estimators import AutoClassifier, AutoRegressor
    from fitwright.api.model import Model

__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "InputError",
    "Model",
    "__version__",
    "compare",
    "evaluate",
    "explain",
    "fit",
    "init",
    "inspect",
    "list_learners",
    "load",
    "predict",
    "profile",
    "report",
]
_LATE = {"Model": "model", "AutoClassifier": "estimators", "AutoRegressor": "estimators"}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'fitwright' has no attribute {name!r}")
    return getattr(import_module(f"fitwright.api.{_LATE[name]}"), name)
