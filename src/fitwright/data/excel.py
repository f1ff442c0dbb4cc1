"""One sheet of a workbook as a raw table."""

import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fitwright.data.cells import Cells
from fitwright.data.encoding import check_expansion
from fitwright.data.layout import HEAD_ROWS, LINE, WIDTH, find_layout
from fitwright.data.raw import RawTable, ReadOptions, name_key
from fitwright.data.spelling import listing, quote
from fitwright.data.strays import body_tables
from fitwright.errors import InputError

_MOST_CELLS = 100_000_000
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_DAY_OF_BARE_TIMES = "1899-12-31 "


def read_excel(path: Path, options: ReadOptions, expect: Sequence[str]) -> RawTable:
    import fastexcel

    try:
        _check_size(path)
        book = fastexcel.read_excel(path)
        sheet, text = _choose_sheet(book, path.name, options.sheet, expect)
        # fastexcel gives a column one type, and rounds the numbers that it turns to text. Read as booleans,
        # just the typed numbers and booleans are not null, which tells 1.234 from the text "1.234".
        numbers, typed = (_load(book, sheet, dtype).to_polars() for dtype in ("float", "boolean"))
    except fastexcel.FastExcelError, zipfile.BadZipFile, NotImplementedError, RuntimeError:
        raise InputError(
            f"{path.name} is not a workbook that can be opened: it may be damaged, locked with a password or "
            "another kind of archive. Save the table again as .xlsx or CSV."
        ) from None
    frame = text.select(
        *(pl.nth(index).str.strip_prefix(_DAY_OF_BARE_TIMES).alias(str(index)) for index in range(text.width)),
        pl.int_range(1, text.height + 1).alias(LINE),
        pl.lit(text.width).alias(WIDTH),
    )
    layout = find_layout(frame.head(HEAD_ROWS + (options.header_row or 0)), path.name, "row", options, expect)
    (raw,) = body_tables(iter([frame.slice(layout.first_line - 1)]), layout, path.name, None)
    rows = np.asarray(raw.lines) - 1
    sources = zip(layout.names, numbers[rows].get_columns(), typed[rows].get_columns(), strict=True)
    columns = {
        name: _with_types(pl.Series(raw.columns[name]), values, truths.is_not_null())
        for name, values, truths in sources
        if name in raw.columns
    }
    notes = raw.notes
    if len(book.sheet_names) > 1 and options.sheet is None:
        notes = (f"Read sheet {quote(sheet)} of {len(book.sheet_names)}; --sheet chooses another.", *notes)
    return replace(raw, columns=columns, notes=notes)


def _check_size(path: Path) -> None:
    """A sheet is held as a full rectangle, so one cell in its far corner would exhaust memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_expansion(sum(part.file_size for part in archive.infolist()), path)
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/") or not name.endswith(".xml"):
                continue
            with archive.open(name) as part:
                extent = _EXTENT.search(part.read(4096))
            if extent is None:
                continue
            width = sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
            if width * int(extent[2]) > _MOST_CELLS:
                raise InputError(
                    f"A sheet of {path.name} reaches cell {(extent[1] + extent[2]).decode()}, past the "
                    f"limit of {_MOST_CELLS:,} cells. Delete stray rows and columns, or save it as CSV."
                )


def _load(book: Any, sheet: str, dtype: str) -> Any:
    # Without skip_rows, empty rows at the top are dropped, and row numbers would not be the sheet's.
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(book: Any, name: str, chosen: str | int | None, expect: Sequence[str]) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the first visible one that has the most of the expected names."""
    sheets = book.sheet_names
    if chosen is not None:
        by_key = {str(position): sheet for position, sheet in enumerate(sheets, 1)}
        by_key |= {name_key(sheet): sheet for sheet in sheets}
        if name_key(chosen) not in by_key:
            raise InputError(f"{name} has no sheet {quote(chosen)}. Give --sheet one of {listing(sheets, 12)}.")
        sheets = [chosen if chosen in sheets else by_key[name_key(chosen)]]
    wanted = set(map(name_key, expect))
    best: tuple[tuple[int, ...], str, pl.DataFrame] | None = None
    for sheet in sheets:
        loaded = _load(book, sheet, "string")
        text = loaded.to_polars()
        if text.is_empty():
            continue
        rows = text.head(HEAD_ROWS if wanted else 0).iter_rows()
        found = max((len(wanted & {name_key(cell) for cell in row if cell}) for row in rows), default=0)
        rank = (found, loaded.visible == "visible", text.width > 1)
        # A cover or a list of the columns may name them too, but it is much smaller than the data.
        if best is None or rank > best[0] or (rank == best[0] and text.height > 5 * best[2].height):
            best = rank, sheet, text
    if best is None:
        where = name if chosen is None else f"Sheet {quote(sheets[0])} of {name}"
        raise InputError(f"{where} is empty. Give a table with a header and at least one row.")
    return best[1:]


def _with_types(text: pl.Series, numbers: pl.Series, is_typed: pl.Series) -> Cells:
    """The column with its typed cells as numbers and booleans again."""
    if not is_typed.any():
        return text
    is_boolean = is_typed & text.is_in(["true", "false"]).fill_null(False)
    if is_typed.sum() == len(text) - text.null_count() and not is_boolean.any():
        is_whole = ((numbers == numbers.floor()) & (numbers.abs() < 2**53)).all()
        return numbers.cast(pl.Int64) if is_whole else numbers
    return [
        bool(number) if boolean else number if typed else cell
        for cell, number, typed, boolean in zip(text, numbers, is_typed, is_boolean, strict=True)
    ]
