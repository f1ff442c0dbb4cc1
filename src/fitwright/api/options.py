"""Keyword arguments as the types that the lower layers take."""

import dataclasses
import difflib
import numbers
import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from fitwright.data.raw import DEFAULTS, ReadOptions
from fitwright.data.spelling import quote
from fitwright.data.writing import check_output, check_table_format
from fitwright.errors import InputError
from fitwright.model.file import is_model

READING = [field.name for field in dataclasses.fields(ReadOptions)]


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    for name in set(given).difference(known):
        close = difflib.get_close_matches(name, known, 1)
        raise InputError(f"There is no option {name!r}." + "".join(f" Did you mean {each!r}?" for each in close))


def reading_options(given: dict[str, Any]) -> ReadOptions:
    if not given:
        return DEFAULTS
    refuse_unknown(given, READING)
    options = {name: value for name, value in given.items() if value is not None}
    options["missing"] = names(options.get("missing"))
    return ReadOptions(**options)


def check_model_output(path: str | os.PathLike[str], inputs: Iterable[object]) -> None:
    """A model may replace only another model."""
    check_output(path, inputs)
    file = Path(path).expanduser()
    if file.is_file() and file.stat().st_size and file.suffix != ".fw" and not is_model(file):
        raise InputError(f"{file} exists and is not a model, so it was left alone. Choose a name such as model.fw.")


def check_page_output(path: Any, inputs: Iterable[object]) -> None:
    """Its name must show that it is a page, or a slip in the arguments could replace a table."""
    if path is None:
        return
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"A page is written to a file such as report.html, not to a {type(path).__name__}. Rows go in data=."
        )
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise InputError(f"The page {path} needs a name that ends in .html.")
    check_output(path, inputs)


def check_outputs(inputs: Iterable[Any], table: Any, model: Any, page: Any) -> None:
    """Refuses now what would otherwise fail only after the work."""
    if table is not None:
        check_table_format(table)
        check_output(table, inputs)
    if model is not None:
        check_model_output(model, [*inputs, table])
    check_page_output(page, [*inputs, table, model])


def share_of(given: Any, option: str) -> Fraction:
    """Exactly as it was written: 0.8, "4/5" or "80%"."""
    text = str(given).strip()
    with suppress(ValueError, ZeroDivisionError):
        if len(text) < 30 and not re.search(r"e[-+]?\d{3}", text.lower()):
            share = Fraction(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
            if 0 <= share <= 1:
                return share
    raise InputError(f"{option} is a share from 0 to 1, such as 0.05, not {quote(given)}.")


def names(given: Any) -> tuple[str, ...]:
    """One name, or several."""
    if given is None:
        return ()
    return tuple(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else (str(given),)


def plain(value: Any) -> Any:
    """NumPy's numbers as Python's."""
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else value


def target_names(target: Any, data: Any) -> tuple[str, ...]:
    """An array's columns may also be given by position."""
    given = as_list(target)
    if not given:
        raise InputError("Name the column to predict, with --target.")
    if len(given) > 20 and not (all(isinstance(each, str) for each in given) and len(set(given)) == len(given)):
        raise InputError("The target is the name of a column, not its values. Put them in the table, and name it.")
    width = data.shape[1] if isinstance(data, np.ndarray) and data.ndim == 2 else None
    return tuple(
        f"x{int(each) + width * (int(each) < 0)}" if width and isinstance(each, numbers.Integral) else str(each)
        for each in given
    )


def tables(given: Any) -> tuple[Any, ...]:
    """One table, or a list of them. A list of dicts is one."""
    is_several = isinstance(given, list | tuple) and given and not any(isinstance(each, Mapping) for each in given)
    return () if given is None else tuple(given) if is_several else (given,)


def as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
