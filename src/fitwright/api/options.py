"""Keyword arguments as the types that the lower layers take."""

import dataclasses
import difflib
import numbers
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from fitwright.data.raw import DEFAULTS, ReadOptions
from fitwright.data.writing import check_output
from fitwright.errors import InputError
from fitwright.model.file import is_model

_READING = [field.name for field in dataclasses.fields(ReadOptions)]


def reading_options(given: dict[str, Any]) -> ReadOptions:
    if not given:
        return DEFAULTS
    for name in given.keys() - _READING:
        close = difflib.get_close_matches(name, [*_READING, "seconds", "learners", "criterion", "holdout"], 1)
        raise InputError(f"There is no option {name!r}." + "".join(f" Did you mean {each!r}?" for each in close))
    options = {name: value for name, value in given.items() if value is not None}
    options["missing"] = names(options.get("missing"))
    return ReadOptions(**options)


def check_model_output(path: str | os.PathLike[str], inputs: Iterable[object]) -> None:
    """A model may replace only another model."""
    check_output(path, inputs)
    file = Path(path).expanduser()
    if file.is_file() and file.stat().st_size and file.suffix != ".fw" and not is_model(file):
        raise InputError(f"{file} exists and is not a model, so it was left alone. Choose a name such as model.fw.")


def names(given: Any) -> tuple[str, ...]:
    """One name, or several."""
    if given is None:
        return ()
    return tuple(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else (str(given),)


def target_name(target: Any, data: Any) -> str:
    """An array's columns may also be given by position."""
    if isinstance(target, numbers.Integral) and isinstance(data, np.ndarray) and data.ndim == 2:
        return f"x{int(target) + data.shape[1] * (int(target) < 0)}"
    if len(names(target)) > 20:
        raise InputError("The target is the name of a column, not its values. Put them in the table, and name it.")
    if len(names(target)) != 1:
        raise InputError("Name one column to predict, with --target.")
    return names(target)[0]


def plain(value: Any) -> Any:
    """NumPy's numbers as Python's."""
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else value
