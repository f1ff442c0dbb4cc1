"""How the user wants a model to be judged."""

import re
from dataclasses import dataclass
from enum import StrEnum

from fitwright.data.spelling import quote
from fitwright.errors import InputError

NO_GROUP = "none"
MOST_FOLDS = 1000
_SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600, "": 0, "d": 86400}
_SECONDS |= {
    "day": 86400,
    "w": 604800,
    "week": 604800,
    "mo": 2629746,
    "month": 2629746,
    "y": 31556952,
    "year": 31556952,
}


class Method(StrEnum):
    KFOLD = "kfold"
    STRATIFIED = "stratified"
    REPEATED = "repeated"
    HOLDOUT = "holdout"
    LEAVE_ONE_OUT = "loo"
    BOOTSTRAP = "bootstrap"
    FORWARD = "forward"


@dataclass(frozen=True)
class Validation:
    method: Method | None = None  # None: folds to suit the table
    folds: int | None = None
    repeats: int | None = None
    group: str | None = None  # None: a column of repeated entities is looked for
    time: str | None = None
    gap: str | None = None

    def __post_init__(self) -> None:
        for option, count, least in (("--folds", self.folds, 2), ("--repeats", self.repeats, 1)):
            if count is not None and not (isinstance(count, int) and least <= count <= MOST_FOLDS):
                raise InputError(f"{option} must be a whole number from {least} to {MOST_FOLDS:,}, not {count!r}.")
        if (self.folds or 1) * (self.repeats or 1) > MOST_FOLDS:
            raise InputError(f"--folds times --repeats is more than the limit of {MOST_FOLDS:,}. Lower one.")
        if self.time and self.method not in (None, Method.FORWARD, Method.HOLDOUT):
            raise InputError(f"--validation {self.method} would learn from the future, against --time. Leave one out.")
        unused = {
            "--folds": self.folds and self.method in (Method.LEAVE_ONE_OUT, Method.BOOTSTRAP),
            "--repeats": self.repeats and (self.time or self.method in (Method.LEAVE_ONE_OUT, Method.HOLDOUT)),
        }
        for option in filter(unused.get, unused):
            raise InputError(f"{option} has no meaning for --validation {self.method or Method.FORWARD}. Leave it out.")

    def gap_length(self, is_dated: bool) -> float:
        """In seconds for dates, and otherwise in the time column's own unit."""
        length = parse_length(self.gap or "0")
        if length is None or (length[1] and not is_dated):
            wanted = "a length such as 7d, 12h or 3 months" if is_dated else "a plain number, as --time holds numbers"
            raise InputError(f"--gap must be {wanted}, not {quote(self.gap)}.")
        return length[0] * ((length[1] or _SECONDS["day"]) if is_dated else 1)


def parse_length(text: str) -> tuple[float, int] | None:
    """A count, and the seconds in its unit, which are 0 if it has none."""
    if not (parts := re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([a-z]*)", text.strip().lower())):
        return None
    seconds = _SECONDS.get(parts[2], _SECONDS.get(parts[2].removesuffix("s")))
    return None if seconds is None else (float(parts[1]), seconds)
