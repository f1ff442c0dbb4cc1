"""Finding the header among the first rows of a text file or a sheet.

Cells come as a frame of string columns named "0", "1" and so on, with two more: LINE and WIDTH.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from fitwright.data.numbers import parse_number
from fitwright.data.raw import ReadOptions, name_key, unique_names
from fitwright.data.spelling import NUMBER_GAP_MARKERS, counted, fold, listing, quote
from fitwright.data.times import parse_time
from fitwright.errors import InputError

LINE = "line"  # where the row is in its file, from 1
WIDTH = "width"  # how many cells the file gives it
HEAD_ROWS = 100
JUDGED_COLUMNS = 60
_UNIT = re.compile(r"[(\[].*[)\]]|[-–—]|")


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    header: tuple[str, ...]  # as written, stripped; empty if there is none
    first_line: int
    body: tuple[tuple[str, ...], ...]  # the first rows, as far as columns are judged
    figures: frozenset[int]  # the columns that mostly hold numbers or dates
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Row:
    line: int
    width: int
    cells: tuple[str, ...]
    filled: int
    figures: frozenset[int]
    words: frozenset[int]


def is_figure(cell: str) -> bool:
    return any(map(str.isdigit, cell[:16])) and bool(parse_number(cell) or parse_time(cell))


def find_layout(head: pl.DataFrame, name: str, unit: str, options: ReadOptions, expect: Sequence[str]) -> Layout:
    """`unit` is what the source calls a row, for messages."""
    rows = [row for row in map(_judge, head.iter_rows()) if row.filled]
    if not rows:
        raise InputError(
            f"{name} is empty in its first {counted(head.height, unit)}. "
            "Give a table with a header and at least one row, or pass --header-row."
        )
    figures = _figure_columns(rows)
    if options.header_row is None:
        start, has_header = _find_header(rows, figures, expect)
    elif options.header_row == 0:
        start, has_header = 0, False
    elif options.header_row in (lines := [row.line for row in rows]):
        start, has_header = lines.index(options.header_row), True
    else:
        raise InputError(
            f"--header-row is {options.header_row}, but that {unit} of {name} holds nothing. Count from 1."
        )
    first, body, notes = rows[start], rows[start + has_header :], []
    if start and options.header_row is None:
        notes.append(f"Skipped {counted(start, unit)} above the table, which starts on {unit} {first.line}.")
    header = first.cells[: first.width] if has_header else ()
    names = unique_names(header or [""] * max(row.width for row in body))
    if not has_header and options.header_row is None:
        notes.append(
            f"{name} seems to have no header, so its columns are named column_1 and so on. "
            f"If {unit} {first.line} holds the names, pass --header-row {first.line}."
        )
    if renamed := [new for old, new in zip(header, names, strict=False) if old and old != new]:
        notes.append(f"Numbered repeated column names: {listing(renamed)}.")
    first_line = first.line + has_header
    if has_header and len(body) > 1 and _is_units(body[0], figures):
        units = body.pop(0)
        first_line = units.line + 1
        notes.append(f"Skipped {unit} {units.line}, which holds units such as {quote(max(units.cells))}.")
    cells = tuple(row.cells[: min(len(names), JUDGED_COLUMNS)] for row in body)
    return Layout(tuple(names), header, first_line, cells, figures, tuple(notes))


def _judge(values: tuple) -> _Row:
    *texts, line, width = values
    cells = tuple(text.strip() if text else "" for text in texts)
    judged = {index: cell for index, cell in enumerate(cells[:JUDGED_COLUMNS]) if cell}
    figures = frozenset(index for index, cell in judged.items() if is_figure(cell))
    words = (index for index in judged.keys() - figures if fold(judged[index]) not in NUMBER_GAP_MARKERS)
    return _Row(line, width, cells, len(cells) - cells.count(""), figures, frozenset(words))


def _figure_columns(rows: list[_Row]) -> frozenset[int]:
    """Judged on the later rows, since titles and the header are among the earlier ones."""
    later = rows[len(rows) // 2 :]
    return frozenset(
        index
        for index in range(JUDGED_COLUMNS)
        if sum(index in row.figures for row in later) > sum(index in row.words for row in later)
    )


def _find_header(rows: list[_Row], figures: frozenset[int], expect: Sequence[str]) -> tuple[int, bool]:
    """Which row starts the table, and whether it holds names."""
    usual = sorted(row.filled for row in rows)[len(rows) // 2]
    wanted = set(map(name_key, expect))
    best, most = 0, 0
    for index, row in enumerate(rows if wanted else ()):
        # A title may well be the target's name, but it does not span the table.
        if 2 * row.filled > usual or row.filled >= len(wanted) > 1:
            found = len(wanted.intersection(map(name_key, row.cells)))
            if found > most and (most or _could_be_header(index, rows, figures)):
                best, most = index, found
            if most == len(wanted) or (most and row.figures and row.figures == figures):
                break
    if most:
        return best, True
    # A header is wide, and has words where the rows below have figures. Its corner may be blank.
    scores = [row.filled + len(row.words & figures) for row in rows]
    scores = [
        score + (score > 0 and not row.cells[0] and all(row.cells[1:])) for score, row in zip(scores, rows, strict=True)
    ]
    start = next(index for index, score in enumerate(scores) if score >= 0.8 * max(scores))
    if rows[start].words & figures:
        return _lowest_header(start, rows, scores, figures), True
    # What won is only wide. Gaps may have made the true first row, or a header with blanks, look narrower.
    for index, row in enumerate(rows[:start]):
        if 2 * row.filled > usual and row.words & figures:
            return index, True
    while start and figures and rows[start - 1].figures and not rows[start - 1].words & figures:
        start -= 1
    is_numbered = bool(wanted) and all(re.fullmatch(r"column \d+", key) for key in wanted)
    return start, not is_numbered and (not rows[start].figures or _is_sequence(rows[start]))


def _could_be_header(index: int, rows: list[_Row], figures: frozenset[int]) -> bool:
    """A cell far down may equal a column's name by chance. No header has a run of full data rows above it."""
    row = rows[index]
    return bool(row.words & figures) or sum(above.filled >= row.filled for above in rows[:index]) < 3 or not index


def _lowest_header(start: int, rows: list[_Row], scores: list[int], figures: frozenset[int]) -> int:
    """Passes over details of an export and names of groups, which look like a header but lie above one."""
    for index in range(start + 1, min(len(rows), start + 12)):
        row, chosen = rows[index], rows[start]
        if row.figures & figures:
            if row.figures >= figures:
                break
            continue
        has_break = row.line > rows[index - 1].line + 1 or chosen.cells[0].startswith("# ")
        is_apart = has_break and row.cells != chosen.cells
        is_clearer = len(set(row.cells)) > len(set(chosen.cells)) or scores[index] > scores[start]
        if scores[index] >= scores[start] and (is_apart or is_clearer) and not _is_units(row, figures, True):
            start = index
    return start


def _is_sequence(row: _Row) -> bool:
    """Whether the figures step evenly, as years, wavelengths, months or positions that name columns do."""
    cells = [row.cells[index] for index in sorted(row.figures)]
    if len(cells) > 1 and all(map(parse_time, cells)):
        return len(cells) > 2 and len(set(cells)) == len(cells)
    numbers = [number.value(".") for number in map(parse_number, cells) if number]
    steps = {round(later - earlier, 6) for earlier, later in pairwise(numbers)}
    is_rising = len(numbers) > 7 and min(steps) > 0
    return is_rising or (len(steps) == 1 and steps != {0} and (len(numbers) > 2 or steps == {1}))


def _is_units(row: _Row, figures: frozenset[int], only_bracketed: bool = False) -> bool:
    """Whether the row has short words over every column of figures or in brackets, and nothing else."""
    over = row.words & figures
    if row.figures or not over:
        return False
    if all(_UNIT.fullmatch(cell) for cell in row.cells[:JUDGED_COLUMNS]):
        return True
    # One word alone, unless it is a known unit, is as likely a slip in the first row of data.
    longest = 8 if len(over) > 1 else 2
    is_short = all(len(row.cells[index]) <= longest or parse_number(f"1{row.cells[index]}") for index in over)
    return not only_bracketed and is_short and row.words == over and row.filled < len(row.cells)
