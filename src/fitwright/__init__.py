"""From a raw table to a tested model and its predictions."""

from typing import TYPE_CHECKING, Any

from fitwright.api.verbs import evaluate, fit, inspect, load, predict
from fitwright.errors import InputError
from fitwright.version import VERSION as __version__

if TYPE_CHECKING:
    from fitwright.api.model import Model

__all__ = ["InputError", "Model", "__version__", "evaluate", "fit", "inspect", "load", "predict"]


def __getattr__(name: str) -> Any:
    if name != "Model":
        raise AttributeError(f"module 'fitwright' has no attribute {name!r}")
    from fitwright.api.model import Model

    return Model
