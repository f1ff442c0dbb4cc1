"""Keyword arguments as the types that the lower layers take."""

import dataclasses
import difflib
import numbers
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fitwright.data.raw import DEFAULTS, ReadOptions
from fitwright.data.writing import check_output
from fitwright.errors import InputError

_TABLE_ENDINGS = {".csv", ".tsv", ".txt", ".gz", ".xls", ".xlsx", ".parquet", ".jsonl"}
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
    check_output(path, inputs)
    if Path(path).suffix.lower() in _TABLE_ENDINGS:
        raise InputError(
            f"{Path(path).name} is the name of a table, and a model is not one. Use a name such as model.fw."
        )


def names(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """One name, or several."""
    if given is None:
        return ()
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))


def plain(value: Any) -> Any:
    """NumPy's numbers as Python's."""
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else value
