"""How rows meet their logs, as the user states it."""

import re
from dataclasses import dataclass, field

from fitwright.data.spelling import quote
from fitwright.errors import InputError

NO_EVENT, ANY_EVENT, COUNT, SUM = "no event", "any event", "events", "sum"
_AHEAD = re.compile(r"(.*\bevents?|(?:the )?sum of .+?),? (?:with)?in (?:the )?next (.+)", re.IGNORECASE)
_OUTCOMES = {NO_EVENT: r"no events?", ANY_EVENT: r"any events?", COUNT: r"(the )?(number of |count of )?events"}


@dataclass(frozen=True)
class Joining:
    key: tuple[str, ...] = ()
    event_times: tuple[str, ...] = ()  # each log uses the one that it has, or else its only column of dates
    cutoff: str | None = None  # a column, or one time for all rows
    horizon: str | None = None  # given if the rows and their labels are made from the log
    outcome: str = NO_EVENT
    summed: str | None = None
    # What --drop and --kind said of a log's columns, which the rows' own problem no longer lists.
    drop: tuple[str, ...] = ()
    kinds: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, key: tuple[str, ...], times: tuple[str, ...], cutoff: str | None, horizon: str | None, target: str | None
    ) -> Joining:
        """With a horizon, `target` is an outcome or a column to add up. It may also hold the horizon itself."""
        if key and target and not cutoff and (phrase := _AHEAD.fullmatch(target.strip())):
            target, horizon = phrase[1], horizon or phrase[2]
        if horizon is None:
            return cls(key, times, cutoff)
        if cutoff is not None:
            raise InputError(f"With --horizon the cut-offs are chosen for you. Leave out --cutoff {quote(cutoff)}.")
        for outcome, pattern in _OUTCOMES.items():
            if re.fullmatch(pattern, (target or NO_EVENT).strip(), re.IGNORECASE):
                return cls(key, times, None, horizon, outcome)
        return cls(key, times, None, horizon, SUM, re.sub(r"(?i)^(the )?sum of ", "", target or "").strip("`\"'"))
