"""Writing results whole or not at all, and so that no text in them can run as a formula."""

import gzip
import io
import os
import secrets
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from fitwright.data.spelling import quote
from fitwright.errors import InputError, StorageError

PathLike = str | os.PathLike[str]

_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CHARACTERS = 32_767
_FORMULA = r"^\s*[=+\-@＝＋－＠]"
# Signs, numbers and plain words, such as -1, +ve or +/-, call nothing and reach nothing.
_HARMLESS = r"^\s*(?:[-+/]+|[=@]|[-+][\w.,'%°\p{Sc} ]+|[-+][0-9.,]+[eE][-+][0-9]+|-[0-9.]+ to -[0-9.]+)\s*$"


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A temporary sibling to write to, which replaces `path` only if the block succeeds."""
    check_output(path)
    final = _resolved(path)
    temporary = final.with_name(f".{final.name[:40]}.{secrets.token_hex(6)}.tmp")
    try:
        temporary.touch(exist_ok=False)
        if final.exists():
            temporary.chmod(final.stat().st_mode & 0o777)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(final)
    except OSError as error:
        raise _cannot_write(path, error) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """An empty folder to fill, which becomes `path` only if the block succeeds. What is put beside it is removed."""
    check_new_folder(path)
    final = _resolved(path)
    try:
        with tempfile.TemporaryDirectory(dir=final.parent, prefix=f".{final.name[:40]}.") as scratch:
            (building := Path(scratch, "folder")).mkdir()
            yield building
            if final.exists():
                final.rmdir()
            building.rename(final)
        sync_folder(final.parent)
    except OSError as error:
        raise _cannot_write(path, error) from None


def check_new_folder(path: PathLike) -> None:
    final = _resolved(path)
    try:
        if final.exists() and not (final.is_dir() and not any(final.iterdir())):
            raise InputError(f"{path} exists, so it was left alone. Choose a new folder.")
    except OSError as error:
        raise _cannot_write(path, error) from None
    if final == Path.cwd().resolve():
        raise InputError(f"{path} is the folder that you are in. Name a new one inside it.")
    if not final.parent.is_dir():
        raise InputError(f"The folder that is to hold {path} does not exist. Create it, or choose another.")


def sync_folder(path: Path) -> None:
    """Makes a new name in it survive a loss of power. Windows needs and allows no such call."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _resolved(path: PathLike) -> Path:
    """Through links, so that a link keeps pointing at the file that is replaced."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - Path.expanduser may raise


def _cannot_write(path: PathLike, error: Exception) -> StorageError:
    reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    return StorageError(f"Cannot write {path}: {reason}. Free some space, or choose another place.")


def check_output(path: PathLike, inputs: Iterable[object] = ()) -> None:
    """Refuses, before any work is done, an output that could not be written or would destroy an input."""
    try:
        final = _resolved(path)
        if final.is_dir() or os.fspath(path).endswith(("/", os.sep)):
            raise InputError(f"The output {path} is a folder. Give the name of a file.")
        if not final.parent.is_dir():
            raise InputError(f"The folder of the output {path} does not exist. Create it, or choose another.")
        exists = final.exists()
        sources = [_resolved(source) for source in inputs if isinstance(source, str | os.PathLike)]
        if any(source == final or (exists and source.exists() and source.samefile(final)) for source in sources):
            raise InputError(f"The output {path} is also an input, which would be lost. Choose another name.")
    except OSError as error:
        raise _cannot_write(path, error) from None
    if exists and not final.is_file():
        raise InputError(f"The output {path} is a pipe or a device. Give the name of a file.")
    if not os.access(final.parent, os.W_OK | os.X_OK) or (exists and not os.access(final, os.W_OK)):
        raise InputError(f"The output {path} or its folder is read-only. Choose another place.")


def check_table_format(path: PathLike) -> None:
    _writer(path)


def write_table(batches: Iterable[pl.DataFrame], path: PathLike) -> int:
    """Writes batches that share their columns, in the format of the extension, and returns the rows."""
    write = _writer(path)
    rows = 0

    def tallied() -> Iterator[pl.DataFrame]:
        nonlocal rows
        remaining = iter(batches)
        for batch in chain([next(remaining, pl.DataFrame())], remaining):
            rows += batch.height
            yield batch

    with atomic_path(path) as temporary:
        write(tallied(), temporary)
    return rows


def _writer(path: PathLike) -> Callable[[Iterator[pl.DataFrame], Path], None]:
    writers: dict[str, Callable[[Iterator[pl.DataFrame], Path], None]] = {
        ".csv": partial(_write_delimited, separator=",", is_gzip=False),
        ".tsv": partial(_write_delimited, separator="\t", is_gzip=False),
        ".csv.gz": partial(_write_delimited, separator=",", is_gzip=True),
        ".tsv.gz": partial(_write_delimited, separator="\t", is_gzip=True),
        ".parquet": _write_parquet,
        ".jsonl": _write_json_lines,
        ".xlsx": _write_excel,
    }
    for suffix, write in writers.items():
        if os.fspath(path).lower().endswith(suffix):
            return write
    raise InputError(f"The name {path} does not say which format to write. End it in {', '.join(writers)}.")


def _defused(text: pl.Expr) -> pl.Expr:
    """An apostrophe in front makes a spreadsheet show the text, not run it."""
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return pl.when(is_formula).then(pl.lit("'") + text).otherwise(text)


def _write_delimited(batches: Iterator[pl.DataFrame], path: Path, separator: str, is_gzip: bool) -> None:
    with path.open("wb") as raw, gzip.GzipFile("", "wb", 4, raw, mtime=0) if is_gzip else raw as file:
        for index, batch in enumerate(batches):
            file.write(delimited_bytes(batch, separator, with_header=index == 0))


def delimited_bytes(batch: pl.DataFrame, separator: str, with_header: bool) -> bytes:
    header = [pl.DataFrame([batch.columns], orient="row")] if with_header and batch.width else []
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    safe = (each.with_columns(_defused(text).name.keep()) for each in (*header, batch))
    return "".join(each.write_csv(include_header=False, separator=separator) for each in safe).encode()


def _write_json_lines(batches: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for batch in batches:
            file.write(batch.write_ndjson().encode())


def _write_parquet(batches: Iterator[pl.DataFrame], path: Path) -> None:
    """Polars cannot append to a Parquet file, so the batches wait on disk and are then streamed into one."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f"{path.name}.") as folder:
        parts = []
        try:
            for index, batch in enumerate(batches):
                parts.append(Path(folder, f"{index}.parquet"))
                batch.write_parquet(parts[-1], compression="lz4")
            scans = [pl.scan_parquet(part, glob=False, hive_partitioning=False) for part in parts]
            pl.concat(scans, how="vertical_relaxed").sink_parquet(path)
        except pl.exceptions.ComputeError as error:
            if "os error" not in str(error):
                raise
            raise OSError(str(error)) from None


def _write_excel(batches: Iterator[pl.DataFrame], path: Path) -> None:
    import xlsxwriter

    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    # Zipped in memory, which the limit on rows bounds: a zip left open on a full disk prints a traceback.
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(packed, options | {"tmpdir": folder})
        sheet = book.add_worksheet()
        # Even with formulas off, the general write takes {=...} for one.
        sheet.add_write_handler(str, lambda sheet, *place: sheet.write_string(*place))
        try:
            for row, cells in enumerate(_excel_rows(batches)):
                sheet.write_row(row, 0, cells)
        finally:
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                traceback.clear_frames(error.args[0].__traceback__)  # closes the zip while it still can be
                raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _excel_rows(batches: Iterator[pl.DataFrame]) -> Iterator[Iterable[Any]]:
    rows = 1
    for index, batch in enumerate(batches):
        rows += batch.height
        if rows > _EXCEL_ROWS or batch.width > _EXCEL_COLUMNS:
            raise InputError(
                f"An Excel sheet holds at most {_EXCEL_ROWS - 1:,} rows of {_EXCEL_COLUMNS:,} columns, "
                "and this table is larger. Write it as .csv or .parquet."
            )
        for column in batch.select(pl.col(pl.String)):
            if (column.str.len_chars() > _EXCEL_CHARACTERS).any():
                raise InputError(
                    f"Column {quote(column.name)} has a text of over {_EXCEL_CHARACTERS:,} characters, "
                    "which an Excel cell cannot hold. Write the table as .csv or .parquet."
                )
        if index == 0:
            yield batch.columns
        yield from batch.fill_nan(None).iter_rows()
