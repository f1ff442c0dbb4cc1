"""A derived column as it is saved: a list of operations on a stack of arrays."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fitwright.data.times import DAY

# ("column", name), ("number", value) or ("call", a key of OPERATIONS), with operands before their operation.
Program = tuple[tuple[str, str | float], ...]

_MOST_OPERATIONS = 10_000  # far more than the longest expression gives
_FARTHEST_SECONDS = 1e12  # some 30,000 years, well inside what NumPy's calendar can count


def _finite(values: Any) -> Any:
    """Infinities as gaps, for infinity times zero is NaN."""
    return values + values * 0


def _strict(function: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    """NumPy answers NaN > 1 and NaN ** 0, but what depends on a gap is unknown."""
    return lambda first, second: _finite(function(first, second) + (first * 0 + second * 0))


def _date(seconds: Any) -> Any:
    return np.where(np.abs(seconds) < _FARTHEST_SECONDS, seconds, np.nan)


def _calendar(part: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def read(seconds: Any) -> Any:
        days = np.floor(_date(seconds) / DAY)
        return part(np.where(days == days, days, 0).astype("M8[D]")) + days * 0

    return read


def _round(values: Any, digits: Any) -> Any:
    """Halves go away from zero, as in a spreadsheet."""
    unit = 10.0**digits
    return np.copysign(np.floor(np.abs(values) * unit + 0.5), values) / unit


PLAIN_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "sqrt": np.sqrt,
    "cbrt": np.cbrt,
    "exp": lambda values: _finite(np.exp(values)),
    "log": lambda values: _finite(np.log(values)),
    "log2": lambda values: _finite(np.log2(values)),
    "log10": lambda values: _finite(np.log10(values)),
    "log1p": lambda values: _finite(np.log1p(values)),
    "abs": np.abs,
    "sign": np.sign,
    "floor": np.floor,
    "ceil": np.ceil,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "tanh": np.tanh,
}
DATE_PARTS: dict[str, Callable[[Any], Any]] = {
    "year": _calendar(lambda dates: dates.astype("M8[Y]").astype(np.int64) + 1970),
    "month": _calendar(lambda dates: dates.astype("M8[M]").astype(np.int64) % 12 + 1),
    "day": _calendar(lambda dates: (dates - dates.astype("M8[M]")).astype(np.int64) + 1),
    "weekday": lambda seconds: (np.floor(seconds / DAY) + 3) % 7,
    "hour": lambda seconds: np.floor(seconds % DAY / 3600),
}
_OF_ONE: dict[str, Callable[[Any], Any]] = {
    **PLAIN_FUNCTIONS,
    **DATE_PARTS,
    "negative": np.negative,
    "not": lambda values: (values == 0) + values * 0,
    "is_gap": lambda values: np.isnan(values) + 0.0,
    "date": _date,
}
_OF_TWO: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda first, second: _finite(first / second),
    "//": lambda first, second: _finite(first // second),
    "%": np.remainder,
    "**": _strict(np.power),
    "<": _strict(np.less),
    "<=": _strict(np.less_equal),
    ">": _strict(np.greater),
    ">=": _strict(np.greater_equal),
    "==": _strict(np.equal),
    "!=": _strict(np.not_equal),
    "and": _strict(np.logical_and),
    "or": _strict(np.logical_or),
    "min": np.minimum,
    "max": np.maximum,
    "round": _round,
    "fill": lambda values, other: np.where(values == values, values, other),
}
OPERATIONS: dict[object, tuple[int, Callable[..., Any]]] = {
    **{name: (1, function) for name, function in _OF_ONE.items()},
    **{name: (2, function) for name, function in _OF_TWO.items()},
    "if": (3, lambda test, chosen, other: np.where(test != 0, chosen, other) + test * 0),
}


def columns_of(program: Program) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(operand) for kind, operand in program if kind == "column"))


def run(program: Program, values: Mapping[str, np.ndarray]) -> np.ndarray:
    """The caller silences NumPy's warnings. What cannot be computed is a gap."""
    stack: list[Any] = []
    for kind, operand in program:
        if kind == "column":
            # NumPy has other routines for strided arrays, whose last digits may differ.
            stack.append(np.ascontiguousarray(values[str(operand)], np.float64))
        elif kind == "number":
            stack.append(np.float64(operand))
        else:
            count, function = OPERATIONS[operand]
            stack[-count:] = [function(*stack[-count:])]
    return _finite(stack[0])


def is_runnable(program: Program) -> bool:
    depth = 0
    for kind, operand in program:
        if kind == "call" and operand in OPERATIONS and depth >= OPERATIONS[operand][0]:
            depth -= OPERATIONS[operand][0] - 1
        elif (kind == "column" and isinstance(operand, str)) or (kind == "number" and not isinstance(operand, str)):
            depth += 1
        else:
            return False
    return depth == 1 and len(program) <= _MOST_OPERATIONS and bool(columns_of(program))
