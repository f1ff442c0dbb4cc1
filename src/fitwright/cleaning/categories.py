"""Categories as numbers: by a declared order, by their codes, or as a column for each level."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from fitwright.cleaning.draft import CATEGORIES, Draft
from fitwright.cleaning.steps import MOST_INDICATORS, Indicators, Labels, Ranks
from fitwright.data.cells import plain
from fitwright.data.readers import Locale, Trouble, as_spelled, level_key, merged, read_level
from fitwright.data.spelling import DIGEST_PREFIX, counted, listing, quote
from fitwright.data.table import Column, Kind
from fitwright.errors import InputError

MOST_INDICATOR_CELLS = 250_000_000  # a gigabyte, of which training holds several copies


def with_level(column: Column, text: str, option: str) -> tuple[Column, int]:
    """The code of a value that the user typed, and the column, which gains that level if it lacked it."""
    code = read_level(text, column, Locale())
    if not isinstance(code, Trouble) and not math.isnan(code):
        return column, int(code)
    text = merged(text, column)
    if level_key(text, column) is None:
        raise InputError(f"{option} gives {quote(text)} for {quote(column.name)}, but that marks a gap. Use another.")
    kind = Kind.BINARY if column.level_count == 1 else Kind.CATEGORY
    return replace(column, kind=kind, levels=(*column.levels, text)), column.level_count


def rank(draft: Draft, name: str, order: tuple[str, ...]) -> Ranks:
    column = draft.column(name, "--ordinal", CATEGORIES)
    ranks: dict[int, int] = {}
    for position, text in enumerate(order):
        column, code = with_level(column, text, "--ordinal")
        if ranks.setdefault(code, position) != position:
            raise InputError(f"--ordinal lists {quote(text)} twice for {quote(name)}. Give each value one place.")
    if strangers := [code for code in range(column.level_count) if code not in ranks]:
        rows = [int((draft.values[name] == code).argmax()) for code in strangers[:5]]
        cells = [as_spelled(plain(draft.raw.columns[name][row])) for row in rows]
        raise InputError(
            f"--ordinal has no place for {listing(cells + [''] * (len(strangers) - len(cells)))} in {quote(name)} "
            f"(see {draft.raw.place(rows[0])}). List every value, or join spellings with --merge."
        )
    step = Ranks(
        name, f"numbered from 0 in the order {listing(order, most=12)}", tuple(map(ranks.__getitem__, sorted(ranks)))
    )
    draft.inputs[name] = column  # new rows may hold a declared value that training lacked
    draft.labels[name] = order
    draft.change(step)
    draft.notes.append(f"Numbered {quote(name)} from 0 ({quote(order[0])}) to {len(order) - 1} ({quote(order[-1])}).")
    return step


def encode(draft: Draft, methods: Mapping[str, str]) -> tuple[tuple[Labels, ...], tuple[Indicators, ...]]:
    chosen = list(_to_encode(draft, methods))
    labels = tuple(Labels(name, "levels numbered from 0, commonest first") for name, how in chosen if how == "label")
    for step in labels:
        draft.change(step)
    if labels:
        draft.notes.append(f"Numbered the levels of {listing([step.column for step in labels], most=3)}.")
    levels = {name: draft.labels.get(name) or draft.columns[name].levels for name, how in chosen if how == "one-hot"}
    width = sum(min(len(each), MOST_INDICATORS) for each in levels.values())
    if width * draft.raw.rows > MOST_INDICATOR_CELLS:
        raise InputError(
            f"--encode would make {width:,} columns of {draft.raw.rows:,} rows, past the limit of "
            f"{MOST_INDICATOR_CELLS:,} cells. Name fewer columns: every learner takes categories as they are."
        )
    indicators = tuple(_indicators(draft, name, each) for name, each in levels.items())
    if indicators:
        made = counted(sum(len(step.names) for step in indicators), "column")
        draft.notes.append(f"Made {made} of 0 and 1 from {listing([step.column for step in indicators], most=3)}.")
    return labels, indicators


def _to_encode(draft: Draft, methods: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for column, method, _ in draft.chosen("--encode", methods, list(Kind), usual=CATEGORIES):
        if column.name not in draft.labels:
            yield draft.column(column.name, "--encode", CATEGORIES).name, method
        elif method == "one-hot":  # ranks and bins are labels already
            yield column.name, method


def _indicators(draft: Draft, name: str, levels: tuple[str, ...]) -> Indicators:
    counts = np.bincount(draft.known(name).astype(np.intp))
    codes = sorted(np.argsort(-counts, kind="stable")[: min(MOST_INDICATORS, np.count_nonzero(counts))].tolist())
    if np.count_nonzero(counts) > len(codes):
        draft.notes.append(f"Only the {len(codes)} commonest levels of {quote(name)} have columns of their own.")
    names: list[str] = []
    for code in codes:
        new = f"{name}=#{code + 1}" if levels[code].startswith(DIGEST_PREFIX) else f"{name}={levels[code]}"
        while new in draft.raw.columns or new in draft.columns or new in names:
            new += "'"
        names.append(new)
    step = Indicators(name, f"one-hot, in {counted(len(codes), 'column')}", tuple(codes), tuple(names))
    draft.change(step)
    draft.spared.update(names)
    del draft.columns[name]
    return step
