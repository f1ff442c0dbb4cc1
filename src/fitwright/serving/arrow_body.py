"""Reading Arrow that anyone may have sent.

A few altered bytes can make an Arrow reader ask for more memory than there is, which ends its process. So another
process reads the body, and hands back a copy that it has written itself.
"""

import io
import subprocess
import sys

import polars as pl

from fitwright.serving.refusals import Refusal

SECONDS = 30
TOO_LARGE = 3
MOST_BYTES = 1 << 28


def read_arrow(body: bytes, most_rows: int, most_cells: int) -> pl.DataFrame:
    command = [sys.executable, "-P", "-c", _COPYING, *map(str, (most_rows, most_cells, MOST_BYTES, TOO_LARGE))]
    try:
        copied = subprocess.run(command, input=body, capture_output=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise Refusal(413, f"The Arrow body took over {SECONDS} s to read. Send the rows in parts.") from None
    if copied.returncode == TOO_LARGE:
        limits = f"{most_rows:,} rows, {most_cells:,} cells or {MOST_BYTES >> 20} MB unpacked"
        raise Refusal(413, f"The request is over the limit of {limits}. Send the rows in parts.")
    if copied.returncode:
        raise Refusal(400, "The body is not a whole Arrow stream or file, or holds an impossible value.")
    return pl.read_ipc_stream(io.BytesIO(copied.stdout))


_COPYING = """
import io, sys, polars as pl
rows, cells, size, too_large = map(int, sys.argv[1:])
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (16 * size, 16 * size))
body = sys.stdin.buffer.read()
frame = (pl.read_ipc if body.startswith(b"ARROW1") else pl.read_ipc_stream)(io.BytesIO(body))
if frame.height > rows or frame.height * frame.width > cells or frame.estimated_size() > size:
    sys.exit(too_large)
# A list or a struct is unreadable to every model, whatever is in it.
frame = frame.with_columns(pl.lit(b"").alias(name) for name, kind in frame.schema.items() if kind.is_nested())
for column in frame:
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):  # rows may share one long text
        if (size := size - column.cast(pl.String).str.len_bytes().cast(pl.Int64).sum()) < 0:
            sys.exit(too_large)
    elif not (column.dtype.is_integer() or column.dtype.is_float()):
        column.to_list()  # fails on a date that Python cannot hold
frame.write_ipc_stream(sys.stdout.buffer, compat_level=pl.CompatLevel.oldest())
"""
