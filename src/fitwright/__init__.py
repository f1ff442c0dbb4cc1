"""From a raw table to a tested model and its predictions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fitwright.api.unlabelled_verbs import anomalies, cluster, reduce, rules, select
from fitwright.api.verbs import (
    compare,
    drift,
    evaluate,
    explain,
    export,
    fit,
    forecast,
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
    from fitwright.api.forecaster import Forecaster
    from fitwright.api.model import Model
    from fitwright.api.store import Store
    from fitwright.serving.server import serve

__all__ = [
    "AutoClassifier",
    "AutoRegressor",
    "Forecaster",
    "InputError",
    "Model",
    "Store",
    "__version__",
    "anomalies",
    "cluster",
    "compare",
    "drift",
    "evaluate",
    "explain",
    "export",
    "fit",
    "forecast",
    "init",
    "inspect",
    "list_learners",
    "load",
    "predict",
    "profile",
    "reduce",
    "report",
    "rules",
    "select",
    "serve",
]
_LATE = {
    "AutoClassifier": "api.estimators",
    "AutoRegressor": "api.estimators",
    "Forecaster": "api.forecaster",
    "Model": "api.model",
    "Store": "api.store",
    "serve": "serving.server",
}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module 'fitwright' has no attribute {name!r}")
    return getattr(import_module(f"fitwright.{_LATE[name]}"), name)
