"""Times that carry a zone or an offset, as the clock on the wall showed them."""

import datetime as dt
import re
from dataclasses import replace

import polars as pl

from fitwright.data.cells import Cells, as_text, sample
from fitwright.data.raw import RawTable
from fitwright.data.times import parse_time

_OFFSET = r"(\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:[+-]\d\d(?::?\d\d)?|Z)\s*$"


def has_zone(cells: Cells) -> bool:
    if isinstance(cells, pl.Series) and cells.dtype != pl.String:
        return bool(getattr(cells.dtype, "time_zone", None))
    return any(
        re.search(_OFFSET, cell) and parse_time(cell) if isinstance(cell, str) else getattr(cell, "tzinfo", None)
        for cell in sample(cells)[::10]
    )


def on_the_wall(cells: Cells, zone: str = "") -> Cells:
    """In `zone`, or else where each time was taken."""
    if not has_zone(cells):
        return cells
    if (text := as_text(cells)) is not None and zone:
        cells = text.str.strip_chars().str.to_datetime(time_zone="UTC", strict=False)
    elif text is not None:
        return text.str.replace(_OFFSET, "$1")
    if isinstance(cells, pl.Series):
        return (cells.dt.convert_time_zone(zone) if zone else cells).dt.replace_time_zone(None)
    return [cell.replace(tzinfo=None) if isinstance(cell, dt.datetime) else cell for cell in cells]


def all_on_the_wall(raw: RawTable) -> RawTable:
    return replace(raw, columns={name: on_the_wall(cells) for name, cells in raw.columns.items()})
