"""Rows that share a series and a period."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from fitwright.data.spelling import counted
from fitwright.data.times import DAY
from fitwright.errors import InputError
from fitwright.forecasting.entries import Entries
from fitwright.forecasting.frequency import HOUR, Frequency

_MONTHS_OF_CHANGE = (2, 3, 8, 9, 10)  # from 0: when clocks go back, in either hemisphere


def repeated(cells: np.ndarray, size: int) -> np.ndarray:
    """The rows whose cell, of `size`, another row has too."""
    is_taken = np.zeros(size, bool)
    is_taken[cells] = True
    if np.count_nonzero(is_taken) == len(cells):
        return np.zeros(0, np.intp)
    return np.flatnonzero(pl.Series(cells).is_duplicated().to_numpy())


def combined(
    entries: Entries,
    cells: np.ndarray,
    rows: np.ndarray,
    columns: Mapping[str, np.ndarray],
    target: str,
    frequency: Frequency,
    way: str | None,
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The cells that these repeated `rows` share, and the target in each. Inputs are those of the last row."""
    frame = pl.DataFrame({"cell": cells[rows], "time": entries.times[rows], "row": rows})
    parts = {f"{at}": values[rows] for at, values in enumerate(columns.values())}
    frame = frame.hstack(pl.DataFrame(parts, nan_to_null=True)).sort("cell", "time", "row")
    value, notes = pl.col(f"{list(columns).index(target)}"), []
    if way is None:
        differing = frame.filter(pl.struct(*parts).n_unique().over("cell") > 1)
        is_change = _is_change_of_clocks(differing["time"].to_numpy(), frequency)
        if is_change.all() and len(differing):
            notes.append(f"Took the mean where an hour came twice, as on {entries.clock.words(differing['time'][0])}.")
        elif len(differing):
            clash = differing.filter(~is_change)
            first, *_, last = clash.filter(pl.col("cell") == clash["cell"][0])["row"]
            _refuse(entries, first, last, frequency)
        if copies := len(frame) - len(differing) - (frame["cell"].n_unique() - differing["cell"].n_unique()):
            notes.append(f"Counted {counted(copies, 'repeated row')} once. To add repeats up, pass --combine sum.")
    ways = {"sum": pl.when(value.count() > 0).then(value.sum()), "last": value.drop_nulls().last()}
    result = frame.group_by("cell").agg(ways.get(way or "", value.mean()).alias("value"))
    return result["cell"].to_numpy(), result["value"].to_numpy(), notes


def _is_change_of_clocks(times: np.ndarray, frequency: Frequency) -> np.ndarray:
    """Clocks go back in the small hours of one night a year."""
    if frequency.unit != "second":
        return np.zeros(len(times), bool)
    dates = (times // DAY).astype(np.int64).astype("M8[D]")
    is_yearly = (np.diff(np.unique(dates)).astype(np.int64) > 300).all()
    return is_yearly & (times % DAY < 4 * HOUR) & np.isin(dates.astype("M8[M]").astype(int) % 12, _MONTHS_OF_CHANGE)


def _refuse(entries: Entries, first: int, second: int, frequency: Frequency) -> None:
    raise InputError(
        f"{entries.subject(first)} has different rows for one {frequency.noun}: {entries.where(first)} and "
        f"{entries.where(second)}. If they belong to different series, add the column that tells them apart as --key. "
        "Otherwise say how to join them: --combine sum, mean or last."
    )
