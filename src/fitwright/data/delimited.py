"""Delimited text as blocks of cells, with each row's line number and count of cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from fitwright.data.encoding import PIECE_CHARACTERS, text_pieces
from fitwright.data.layout import HEAD_ROWS, LINE, WIDTH, find_layout
from fitwright.data.numbers import parse_number
from fitwright.data.raw import RawTable, ReadOptions, check_width
from fitwright.data.strays import body_tables
from fitwright.errors import InputError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_DECLARATION = re.compile(r'"?sep=([\t -~])"?[,;]*\n', re.IGNORECASE)
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 12_000
_LINE_FEED = ord("\n")
# Cells past the header's last are read only to see whether they hold anything.
_SURPLUS_COLUMNS = 8
_MOST_CELLS_PER_BYTE = 20


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str = '"'
    is_escaped: bool = False  # a quote in a cell is written \" and not ""


@dataclass(frozen=True)
class _Records:
    """Whole rows of regularly quoted UTF-8 text."""

    text: bytes
    ends: np.ndarray
    lines: np.ndarray
    widths: np.ndarray

    def part(self, start: int, stop: int | None = None) -> _Records:
        ends = self.ends[start:stop]
        offset = int(self.ends[start - 1]) if start else 0
        text = self.text[offset : ends[-1]] if len(ends) else b""
        return _Records(text, ends - offset, self.lines[start:stop], self.widths[start:stop])


def read_delimited(path: Path, encoding: str, options: ReadOptions, expect: Sequence[str]) -> Iterator[RawTable]:
    pieces = text_pieces(path, encoding)
    first, separator = next(pieces, ""), options.mark
    if declared := _DECLARATION.match(first):
        first, separator = first[declared.end() - 1 :], declared[1] if separator is None else separator
    if not first or first.isspace():
        raise InputError(f"{path.name} is empty. Give a table with a header and at least one row.")
    dialect = _detect_dialect(first, separator)
    blocks = _split_records(chain([first], pieces), dialect, path.name)
    opening = next(blocks)
    head = opening.part(0, HEAD_ROWS + (options.header_row or 0))
    check_width(width := int(head.widths.max()), path.name)
    layout = find_layout(_parse(head, width, dialect, path.name), path.name, "line", options, expect)
    body = chain([opening.part(int(np.searchsorted(opening.lines, layout.first_line)))], blocks)
    width = len(layout.names) + _SURPLUS_COLUMNS
    frames = (_parse(records, width, dialect, path.name) for records in body)
    yield from body_tables(frames, layout, path.name, dialect.separator)


def _detect_dialect(text: str, separator: str | None) -> _Dialect:
    import clevercsv

    lines = [line for line in text[:1_000_000].split("\n", 4 * _SAMPLE_LINES)[:-1] if line.strip()]
    lines = lines[:_SAMPLE_LINES] or [text]
    sample = "".join(line[: _SAMPLE_CHARACTERS // min(len(lines), 12)] + "\n" for line in lines)
    sample = sample[: sample.rfind("\n", 0, 2 * _SAMPLE_CHARACTERS) + 1]
    # Under a name without a comma, 1,5 is one number and not two.
    if separator is None and not set(lines[0]) & set(_SEPARATORS) and len(lines) > 1:
        separator = "" if all(map(parse_number, lines[1:])) else None
    choices = [mark for mark in _SEPARATORS if mark in sample] if separator is None else list(separator)
    found = clevercsv.Detector().detect(sample, delimiters=choices) if choices else None
    if found is None and separator is None and len(choices) > 1:
        raise InputError("The mark between the cells cannot be told. Name it with --separator.")
    if found is None:
        return _Dialect("".join(choices) or _NO_SEPARATOR)
    quote = "'" if found.quotechar == "'" and '"' not in sample else '"'
    return _Dialect(separator or found.delimiter or _NO_SEPARATOR, quote, found.escapechar == "\\")


def _split_records(pieces: Iterator[str], dialect: _Dialect, name: str) -> Iterator[_Records]:
    """Cuts the text between rows, which a line feed inside quotes is not."""
    carried, line, piece = b"", 1, next(pieces, None)
    while piece is not None:
        following = next(pieces, None)
        if dialect.is_escaped:
            piece = re.sub(rf"\\([\\{dialect.quote}])", lambda m: m[1] * (1 + (m[1] != "\\")), piece)
        text = carried + piece.encode()
        quotes = _regular_quotes(text, dialect, is_last=following is None)
        if quotes is None:
            text = _requote(text, dialect, is_last=following is None)
            quotes = _positions(text, dialect.quote)
        feeds, marks = _positions(text, "\n"), _positions(text, dialect.separator)
        ending = np.flatnonzero(np.searchsorted(quotes, feeds) % 2 == 0)
        if len(quotes):
            marks = marks[np.searchsorted(quotes, marks) % 2 == 0]
        carried = text
        if len(ending):
            ends = feeds[ending] + 1
            widths = np.diff(np.searchsorted(marks, ends), prepend=0) + 1
            yield _Records(text[: ends[-1]], ends, line + np.append(0, ending[:-1] + 1), widths)
            carried, line = text[ends[-1] :], line + int(ending[-1]) + 1
        if len(carried) > PIECE_CHARACTERS:
            raise InputError(f"A quote opens on line {line} of {name} and never closes. Close or remove it.")
        piece = following


def _positions(text: bytes, character: str) -> np.ndarray:
    if character.encode() not in text:
        return np.empty(0, np.intp)
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord(character))


def _regular_quotes(text: bytes, dialect: _Dialect, is_last: bool) -> np.ndarray | None:
    """Where the quotes are, if each one opens a cell, closes it or is doubled inside it."""
    quotes = _positions(text, dialect.quote)
    codes = np.frombuffer(text, np.uint8)
    # The text ends in a line feed, which is also what index -1 finds before a quote at the very start.
    neighbours = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    is_regular = np.isin(neighbours, [ord(dialect.separator), ord(dialect.quote), _LINE_FEED]).all()
    return quotes if is_regular and not (is_last and len(quotes) % 2) else None


def _requote(text: bytes, dialect: _Dialect, is_last: bool) -> bytes:
    """Makes quotes that do not enclose a cell, as in 5" disk, part of it, so that they swallow no rows."""
    quote, mark = dialect.quote, re.escape(dialect.separator)
    inside = f"(?:[^{quote}]++|{quote}{quote})*+"
    spaces = "" if dialect.separator == " " else " *+"
    unfinished = "" if is_last else rf"|{quote}{inside}\Z"
    cell = (
        rf"(?<![^{mark}\n])(?:{spaces}({quote}{inside}{quote}{unfinished}){spaces}(?![^{mark}\n])"
        rf"|[^{mark}\n{quote}]*+{quote}[^{mark}\n]*+)"
    )
    single = quote.encode()
    return re.sub(cell.encode(), lambda m: m[1] or single + m[0].replace(single, 2 * single) + single, text)


def _parse(records: _Records, width: int, dialect: _Dialect, name: str) -> pl.DataFrame:
    if len(records.lines) * width > _MOST_CELLS_PER_BYTE * (len(records.text) + 1_000_000):
        raise InputError(f"Most lines of {name} are far shorter than its header. Check --separator.")
    # A header of our own fixes the width, and keeps polars from taking the first bytes for a compressed file.
    header = dialect.separator.join(f"{dialect.quote}{index}{dialect.quote}" for index in range(width))
    frame = pl.read_csv(
        header.encode() + b"\n" + records.text,
        separator=dialect.separator,
        quote_char=dialect.quote,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    return frame.hstack([pl.Series(LINE, records.lines), pl.Series(WIDTH, records.widths)])
