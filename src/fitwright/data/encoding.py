"""A file, gzipped or not, as pieces of text."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from fitwright.errors import InputError

PIECE_CHARACTERS = 16_000_000
_SAMPLE_BYTES = 1 << 16
# Real tables shrink up to about fiftyfold. A file that unpacks to far more is built to exhaust memory.
_MOST_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 200_000_000


def text_pieces(path: Path, encoding: str) -> Iterator[str]:
    """The text in pieces of whole lines, each line ended by a line feed."""
    try:
        with io.TextIOWrapper(_open(path), encoding) as text:
            while piece := text.read(PIECE_CHARACTERS):
                end = text.readline(PIECE_CHARACTERS)
                check_expansion(text.buffer.tell(), path)
                if len(end) == PIECE_CHARACTERS:
                    raise InputError(
                        f"{path.name} has a line of over {PIECE_CHARACTERS:,} characters. "
                        "Give a table with one row on each line."
                    )
                piece = (piece + end).replace("\ufeff", "").rstrip("\0\x1a")
                if "\0" in piece:
                    raise InputError(
                        f"{path.name} holds NUL characters, so it is damaged or is not text in {encoding}. Remove "
                        "them, name its encoding with --encoding, or save it as CSV, Excel or Parquet."
                    )
                yield piece if piece.endswith("\n") else piece + "\n"
    except UnicodeError:
        raise _not_text(path, encoding) from None


def check_expansion(unpacked: int, path: Path) -> None:
    if unpacked > _ALWAYS_ALLOWED_BYTES and unpacked > _MOST_EXPANSION * path.stat().st_size:
        raise InputError(
            f"{path.name} unpacks to over {_MOST_EXPANSION} times its size, which real tables do not. "
            "If you trust it, give it as an uncompressed CSV file."
        )


def _open(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if is_gzip else path.open("rb")


def detect_encoding(path: Path) -> str:
    """ASCII is the same in nearly every encoding, so chardet is shown the parts that hold something else."""
    telling = b""
    with _open(path) as file:
        while len(telling) < _SAMPLE_BYTES and (part := file.read(_SAMPLE_BYTES)):
            part += file.readline(_SAMPLE_BYTES) if b"\0" not in part else b""
            check_expansion(file.tell(), path)
            if b"\0" in part or not part.isascii():
                telling += part
    if not telling:
        return "utf-8"
    import chardet

    encoding = chardet.detect(telling, prefer_superset=True)["encoding"]
    if encoding is None:
        raise _not_text(path, "text")
    return encoding


def _not_text(path: Path, encoding: str) -> InputError:
    return InputError(
        f"{path.name} cannot be read as {encoding}. If it is a table in text, name its encoding with "
        "--encoding; otherwise save it as CSV, Excel or Parquet."
    )
