"""Rows below the header that are not data: blank rows, repeated headers, totals and remarks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from fitwright.data.layout import JUDGED_COLUMNS, LINE, WIDTH, Layout, is_figure
from fitwright.data.numbers import parse_number
from fitwright.data.raw import RawTable
from fitwright.data.spelling import counted, quote
from fitwright.errors import InputError

_FOOTER_ROWS = 12
_TOTALS = (
    "(?:grand |sub-? ?)?totals?|totale|totaal|total général|sum|summe|zwischensumme|gesamt(?:summe|ergebnis)?"
    "|insgesamt|somme|suma|soma|razem|итого|всего|合计|合計|总计"
)
_TOTAL = rf"(?i)^\s*(?:(?:{_TOTALS})(?:[ :].{{0,30}})?|.{{1,30}} total)\s*$"
_SUMMARY = re.compile(r"(?i)(?:average|avg|mean|median|count|min|max|minimum|maximum):?")
_REMARK = re.compile(
    r"(?i)[#*] |```|©|\(?\d+ (?:rows?|records?)\b|(?:sources?|notes?|quelle) ?:|page \d"
    r"|(?:generated|exported|printed|created|end of)\b"
)


@dataclass(frozen=True)
class _Log:
    """For each kind of odd row, how many there were and the line of the first."""

    seen: dict[str, tuple[int, int]] = field(default_factory=dict)

    def add(self, sentence: str, rows: pl.DataFrame) -> None:
        if rows.height:
            count, line = self.seen.get(sentence, (0, rows[LINE][0]))
            self.seen[sentence] = count + rows.height, line

    def notes(self, unit: str) -> tuple[str, ...]:
        return tuple(
            f"{sentence.format(counted(count, 'row'))} ({'first on ' * (count > 1)}{unit} {line})."
            for sentence, (count, line) in self.seen.items()
        )


def body_tables(frames: Iterator[pl.DataFrame], layout: Layout, name: str, separator: str | None) -> Iterator[RawTable]:
    """The data rows of each frame; at least one table, the last of which has all the notes."""
    log = _Log()
    held = _without_strays(next(frames), layout, log)
    for frame in frames:
        frame = _without_strays(frame, layout, log)
        if frame.height >= _FOOTER_ROWS:  # so no footer reaches back into the rows held
            yield _as_table(held, layout, name, separator, log)
            held = frame
        else:
            held = held.vstack(frame)
    last = _as_table(_without_footer(held, layout, log), layout, name, separator, log)
    yield replace(last, notes=layout.notes + log.notes("row" if separator is None else "line"))


def _text(index: int) -> pl.Expr:
    return pl.nth(index).fill_null("").str.strip_chars()


def _without_strays(frame: pl.DataFrame, layout: Layout, log: _Log) -> pl.DataFrame:
    """Looks first at one or two columns, so that a clean block costs little however wide it is."""
    if len(layout.names) == 1:
        return frame  # here a blank line is a row with a gap
    filled = [sum(map(bool, cells)) for cells in zip(*layout.body, strict=True)] or [0]
    fullest, label = filled.index(max(filled)), _label_column(layout)
    heading = layout.header[fullest] if layout.header else ""
    is_total = _text(label).str.contains(_TOTAL)
    is_suspect = _text(fullest).is_in(["", heading]) | is_total
    suspects = frame[:, : max(fullest, label) + 1].select(is_suspect).to_series()
    if not suspects.any():
        return frame
    odd = frame.filter(suspects)
    judged = range(min(frame.width - 2, JUDGED_COLUMNS))
    blank = odd.filter(pl.all_horizontal(_text(index) == "" for index in judged))
    if blank.height and frame.width - 2 > JUDGED_COLUMNS:
        blank = blank.filter(pl.all_horizontal(pl.col(pl.String).fill_null("").str.strip_chars() == ""))
    repeats = [_text(index) == cell for index, cell in enumerate(layout.header[:JUDGED_COLUMNS])]
    # "Total" may be a true category. It is not where figures belong, or where the row's other words are gone.
    wordy = [index for index, count in enumerate(filled) if count >= 0.8 * max(filled) and index != label]
    wordy = [index for index in wordy if index not in layout.figures]
    if label not in layout.figures:
        is_total = pl.all_horizontal(is_total, bool(wordy), *(_text(index) == "" for index in wordy))
    strays = {
        "Skipped {} with nothing in any cell": blank,
        "Skipped {} repeating the header": odd.filter(pl.all_horizontal(repeats or [False])),
        "Skipped {} of totals": odd.filter(is_total),
    }
    for sentence, rows in strays.items():
        log.add(sentence, rows)
    lines = pl.concat(rows[LINE] for rows in strays.values())
    return frame.filter(~frame[LINE].is_in(lines.implode())) if len(lines) else frame


def _label_column(layout: Layout) -> int:
    return next((index for index, cells in enumerate(zip(*layout.body, strict=True)) if any(cells)), 0)


def _without_footer(frame: pl.DataFrame, layout: Layout, log: _Log) -> pl.DataFrame:
    if len(layout.names) == 1:
        filled = frame.select(_text(0) != "").to_series().arg_true()
        frame = frame.head(filled[-1] + 1 if len(filled) else 0)
    width = min(len(layout.names), JUDGED_COLUMNS)
    tail = frame.tail(_FOOTER_ROWS + 1)
    rows = [tuple((cell or "").strip() for cell in row) for row in tail[:, :width].rows()]
    lines = tail[LINE].to_list()
    footer = 0
    for index in reversed(range(len(rows))):
        is_apart = index > 0 and lines[index] > lines[index - 1] + 1 + "".join(rows[index - 1]).count("\n")
        if _is_total(rows[index], layout) or _is_remark(rows[index], layout, is_apart):
            footer = len(rows) - index
        elif not _SUMMARY.fullmatch(next(filter(None, rows[index]), "")):
            break
    log.add("Skipped {} of totals or remarks below the table", frame.tail(footer))
    return frame.head(frame.height - footer)


def _is_total(row: tuple[str, ...], layout: Layout) -> bool:
    """Whether the row is labelled as a total, unlike any other, and has a figure to match."""
    position, label = next(((index, cell) for index, cell in enumerate(row) if cell), (0, ""))
    if position in layout.figures and _SUMMARY.fullmatch(label):
        return True
    others = [other for other in layout.body if other != row]
    if not re.match(_TOTAL, label) or len(others) < 2 or any(other[position] == label for other in others):
        return False
    sums = [(index, _size(cell)) for index, cell in enumerate(row) if index in layout.figures and cell]
    return not sums or any(size > max(_size(other[index]) for other in others) for index, size in sums)


def _size(cell: str) -> float:
    number = parse_number(cell)
    return abs(number.value(".")) if number else 0.0


def _is_remark(row: tuple[str, ...], layout: Layout, is_apart: bool) -> bool:
    """Whether the row is a line of prose, and not a case of which only the first cell is known."""
    label = _label_column(layout)
    text = row[label]
    if not text or is_figure(text) or any(is_figure(cell) for cell in row):
        return False
    if len(row) == 1:
        return text == "```"
    others = [other for other in layout.body if other != row and sum(map(bool, other)) > 1]
    if not others or any(other[label] == text for other in others):
        return False
    is_alone = sum(map(bool, row)) == 1
    if _REMARK.match(text):
        return is_alone or bool(layout.figures)
    is_longer = len(text.split()) > 1 + max(len(other[label].split()) for other in others)
    return is_alone and (is_apart or is_longer)


def _as_table(frame: pl.DataFrame, layout: Layout, name: str, separator: str | None, log: _Log) -> RawTable:
    width, widths = len(layout.names), frame[WIDTH].to_numpy()
    if (widths > width).any():
        is_surplus = pl.any_horizontal(_text(index) != "" for index in range(width, frame.width - 2))
        if (long := frame.filter(is_surplus)).height:
            *cells, line, count = long.row(0)
            raise InputError(
                f"Line {line} of {name} has {count} cells, but the header has {width}: "
                f"{quote(next(filter(None, cells[width:])))} has no column. Put quotes around a value that "
                "holds the separator, or check --separator and --header-row."
            )
    named = max((index + 1 for index, cell in enumerate(layout.header) if cell), default=width)
    if (widths < named).any():
        log.add("Filled the end of {} with gaps", frame.select(LINE).filter(widths < named))
    columns = dict(zip(layout.names, frame.get_columns(), strict=False))
    for index, cell in enumerate(layout.header):
        if not cell and _is_spare(columns[layout.names[index]], index, layout):
            del columns[layout.names[index]]
    return RawTable(name, columns, frame.height, (), frame[LINE].to_numpy(), separator)


def _is_spare(cells: pl.Series, index: int, layout: Layout) -> bool:
    """Whether a column without a name is only a margin, or what trailing separators leave."""
    if index < JUDGED_COLUMNS and any(row[index] for row in layout.body):
        return False
    return cells.null_count() == len(cells) or not cells.str.contains(r"\S").any()
