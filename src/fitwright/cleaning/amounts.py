"""Numbers and dates that the user types into an option, and that messages show."""

import datetime as dt
import math

import numpy as np

from fitwright.data.spelling import quote
from fitwright.data.table import Column, Kind
from fitwright.data.times import DAY, parse_time
from fitwright.errors import InputError

NUMBER, DATE, CLOCK = "number", "date", "time of day"
_EXAMPLES = {NUMBER: "12.5", DATE: "2024-12-31", CLOCK: "17:30"}


def sort_of(column: Column) -> str:
    return NUMBER if column.kind is not Kind.TIME else DATE if column.has_date else CLOCK


def parse_amount(text: str) -> tuple[float, str] | None:
    """The value and its sort. A date that depends on the order of day and month is not guessed at."""
    try:
        return (number, NUMBER) if math.isfinite(number := float(text)) else None
    except ValueError:
        moment = parse_time(text)
    return None if moment is None or moment.mark else (moment.ymd, DATE if moment.has_date else CLOCK)


def amount_for(column: Column, text: str, option: str) -> float:
    amount, sort = parse_amount(text), sort_of(column)
    if amount is None or amount[1] != sort:
        raise InputError(
            f"{option} gives {quote(text)} for {quote(column.name)}, which needs a {sort}. "
            f"Write it like {_EXAMPLES[sort]}."
        )
    return amount[0]


def twins(bound: float, values: np.ndarray) -> list[float]:
    """What may stand for a bound: in a column of float32, 0.1 is a little more, until it is written as text."""
    if values.dtype != np.float32 or abs(bound) > 3e38:
        return [bound]
    return [bound, float(np.float32(bound)), float(str(np.float32(bound)))]


def shown(value: float, column: Column) -> str:
    if column.kind is not Kind.TIME or not -6e10 < value < 2.5e11:  # the years that Python can write
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.12g}"
    moment = dt.datetime(1970, 1, 1) + dt.timedelta(seconds=round(value))
    return str(moment.time() if not column.has_date else moment if value % DAY else moment.date())
