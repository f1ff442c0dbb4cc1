"""The rows of a history or of a future, each with its series and its period."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fitwright.data.keys import Keys, key_words
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import quote
from fitwright.errors import InputError
from fitwright.forecasting.clock import Clock
from fitwright.forecasting.frequency import Frequency

FURTHEST = 1e12  # periods from 1970, or from 0


@dataclass(frozen=True)
class Entries:
    raw: RawTable
    key: tuple[str, ...]
    clock: Clock
    series: np.ndarray
    times: np.ndarray
    periods: np.ndarray | None = None

    @classmethod
    def of(cls, raw: RawTable, key: tuple[str, ...], clock: Clock, keys: Keys, options: ReadOptions) -> Entries:
        found = cls(raw, key, clock, keys.of(raw, key), clock.read(raw, options) if raw.rows else np.zeros(0))
        for row in np.flatnonzero(found.series < 0)[:1]:
            blank = next(name for name in key if Keys().of(raw.take(np.array([row])), [name])[0] < 0)
            raise InputError(
                f"{quote(blank)} is blank on {raw.place(row)} of {raw.name}. Fill it in, or remove the row."
            )
        for row in np.flatnonzero(np.isnan(found.times))[:1]:
            cell = raw.columns[raw.find(clock.column.name)][int(row)]
            raise InputError(
                f"{found.subject(row)} has {'a blank' if cell is None else quote(cell)} for its time, on "
                f"{raw.place(row)} of {raw.name}. "
                f"Give it a {'date' if clock.is_dated else 'number'}, or remove the row."
            )
        return found

    @property
    def at(self) -> np.ndarray:
        assert self.periods is not None
        return self.periods

    def take(self, rows: np.ndarray) -> Entries:
        """`rows` are in order."""
        if len(rows) == self.raw.rows:
            return self
        periods = None if self.periods is None else self.periods[rows]
        return replace(self, raw=self.raw.take(rows), series=self.series[rows], times=self.times[rows], periods=periods)

    def subject(self, row: int) -> str:
        return f"The series with {key_words(self.raw, self.key, row)}" if self.key else "The series"

    def where(self, row: int) -> str:
        return f"{self.clock.words(self.times[row])} ({self.raw.place(row)} of {self.raw.name})"

    def distinct_times(self) -> tuple[np.ndarray, np.ndarray]:
        """In order, with the rows of each."""
        counted = pl.Series("time", self.times).value_counts().sort("time")
        return counted["time"].to_numpy(), counted["count"].to_numpy().astype(np.float64)

    def on_grid(self, frequency: Frequency) -> Entries:
        times = self.distinct_times()[0]
        places, is_far = np.searchsorted(times, self.times), np.abs(times) > FURTHEST * frequency.step
        periods, is_off = frequency.periods(np.where(is_far, 0, times))
        for row in np.flatnonzero((is_off | is_far)[places])[:1]:
            raise InputError(
                f"{self.subject(row)} has a row at {self.where(row)}, which does not fit periods that come "
                f"{frequency.words}. Correct it, or gather rows into periods with --frequency and --combine."
            )
        return replace(self, periods=periods[places])
