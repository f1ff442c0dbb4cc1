"""The commented problem file that `fitwright init` makes from a table.

A line that starts with one # is an example, valid once the # is removed. Lines of prose start with two.
"""

import dataclasses
import itertools
import keyword
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fitwright.api.problem_file import VALIDATIONS
from fitwright.cleaning.suggestions import likely_merges
from fitwright.data.inference import infer_table
from fitwright.data.raw import DEFAULTS, RawTable, ReadOptions
from fitwright.data.readers import as_spelled
from fitwright.data.sources import read_raw
from fitwright.data.spelling import DIGEST_PREFIX, counted, fold, listing, quote
from fitwright.data.table import Column, Kind, Table
from fitwright.data.target import TargetColumn, read_target
from fitwright.errors import InputError
from fitwright.model.meaning import positive_of
from fitwright.problem.screening import useless_columns

MOST_LISTED = 200
_WIDTH = 110
_MOST_CLASSES = 50  # of a column that is offered as the target
_TARGET_NAMES = ("target", "label", "class", "outcome", "y")


def starting_text(data: Any, target: str | None, options: ReadOptions) -> str:
    raw = read_raw(data, options, expect=[target] if target else [])
    if not raw.rows:
        raise InputError(f"{raw.title} has a header but no rows. Add the rows to learn from.")
    table = infer_table(raw, options)
    useless = useless_columns(table, ())
    usable = [column for column in table.schema.columns if column.name not in useless]
    candidates = _candidates(usable)
    if target is None and not candidates:
        raise InputError(f"No column of {raw.name} looks like one to predict. Name one with --target.")
    found, truth, _ = read_target(raw, candidates[0] if target is None else target, options)
    inputs = [column for column in usable if column.name != found.name]
    sections = (
        _overview(raw, table, useless),
        _given(table, inputs, [name for name in useless if name != found.name], options),
        _find(found, truth, inputs, candidates[1:] if target is None else None),
        _criterion(found),
        _validation(),
        _cleaning(raw, table, inputs),
        _search(),
    )
    return "\n\n".join("\n".join(section) for section in sections) + "\n"


def _candidates(columns: list[Column]) -> list[str]:
    """The likeliest first: one that is named as a target, or else the last."""
    names = [each.name for each in columns if each.kind is Kind.NUMBER or 1 < each.level_count <= _MOST_CLASSES]
    return sorted(names, key=lambda name: fold(name) in _TARGET_NAMES)[::-1]


def _overview(raw: RawTable, table: Table, useless: Mapping[str, str]) -> Iterator[str]:
    yield _prose("Use this file with: fitwright fit DATA --problem FILE. Remove the # from an example to apply it.")
    yield "##"
    yield _prose(f"{quote(raw.name)} has {counted(raw.rows, 'row')} and {counted(len(raw.columns), 'column')}:")
    columns = table.schema.columns[:MOST_LISTED]
    width = max(len(quote(column.name)) for column in columns)
    for column in columns:
        gaps = int(np.isnan(table.values[column.name]).sum()) if column.name in table.values else 0
        facts = [column.describe(), counted(gaps, "gap") * bool(gaps)]
        facts += [f"not learned from ({useless[column.name]})"] if column.name in useless else []
        yield f"##   {quote(column.name):{width}}  {'; '.join(filter(None, facts))}"
    if len(raw.columns) > MOST_LISTED:
        yield f"##   and {len(raw.columns) - MOST_LISTED:,} more"


def _given(table: Table, inputs: list[Column], useless: list[str], options: ReadOptions) -> Iterator[str]:
    yield "[given]"
    for each in dataclasses.fields(options):
        if (value := getattr(options, each.name)) not in (None, getattr(DEFAULTS, each.name)):
            yield f"{each.name} = {_toml(value)}"
    if len(inputs) > 1:
        yield from _example("Columns to leave out.", drop=[inputs[-1].name])
    if keepable := [name for name in useless if name in table.values]:
        yield from _example("Columns to learn from, though they look like identifiers or leaks.", keep=keepable[:1])
    whole = [column for column in inputs if not np.isnan(table.values[column.name]).any()]
    for column in [each for each in whole if each.kind is Kind.NUMBER and table.values[each.name].min() > 0][-1:]:
        yield from _example("How much each row counts.", weight=column.name)
    for column in sorted((each for each in whole if each.level_count >= 10), key=lambda each: -each.level_count)[:1]:
        yield from _example("Rows that share this value stay in one fold.", group=column.name)
    for column in [each for each in whole if each.has_date][:1]:
        yield from _example("Validate on rows later than those learned from.", time=column.name)
    yield _prose("The keys that give a column a role are weight, group, time and query.")


def _find(
    target: TargetColumn, truth: np.ndarray, inputs: list[Column], alternatives: list[str] | None
) -> Iterator[str]:
    yield "[find]"
    if alternatives is not None:
        yield _prose("This target is a guess." + f" Others could be {listing(alternatives, 8)}." * bool(alternatives))
    labels = target.labels
    yield _prose(f"Its classes are {listing(labels, 12)}." if labels else "It holds numbers.")
    yield f"target = {_toml(target.name)}"
    task = "regression" if not labels else "binary" if len(labels) == 2 else "multiclass"
    yield from _example("The task is inferred unless it is stated.", task=task)
    if 2 < len(labels) <= _MOST_CLASSES:
        yield from _example("If the classes have an order, list them from least to greatest.", order=labels)
    if len(labels) in (0, 2):
        positive = labels and labels[positive_of(labels, bool(np.nanmean(truth) <= 0.5))]
        what = f"The probability of {quote(positive)}" if labels else "The answer"
        for column in _numbers(inputs)[:1]:
            yield from _example(f'{what} may only go "up", or "down", as a column rises.', monotone={column.name: "up"})


def _criterion(target: TargetColumn) -> Iterator[str]:
    yield "[criterion]"
    yield from _example("Either name a metric,", name="accuracy" if target.labels else "rmse")
    if len(target.labels) > 1:
        first, second = target.labels[:2]
        told = f"or say what errors cost. Here it costs 5 to answer {quote(second)} when the truth is {quote(first)}."
        yield from _example(told, cost={first: {second: 5}, second: {first: 1}})
    elif not target.labels:
        yield from _example("or give the cost of each unit too low and too high,", under=3, over=1)
        yield from _example("or a convex loss through [error, cost] points,", loss=[[-10, 30], [0, 0], [10, 10]])
        yield from _example("or a quantile to predict.", quantile=0.9)


def _validation() -> Iterator[str]:
    yield "[validation]"
    yield from _example(f"One of {', '.join(VALIDATIONS)}.", method="kfold", folds=5)
    yield from _example("The share of the rows to seal as a final test.", holdout=0.2)


def _cleaning(raw: RawTable, table: Table, inputs: list[Column]) -> Iterator[str]:
    yield "[cleaning]"
    merges: dict[str, dict[str, tuple[str, ...]]] = {}
    for name, kept, others in likely_merges(raw, table, table.schema.names):
        merges.setdefault(name, {})[kept] = others
    categories = [each for each in inputs if each.level_count > 1 and all(map(_is_clear, each.levels))]
    if merges:
        yield _prose("These spellings look alike. Each list would be read as the value before it.")
        yield from (f"# merge.{_key(name)} = {_toml(groups)}" for name, groups in merges.items())
    for column in [] if merges else [each for each in categories if each.level_count > 2][-1:]:
        merge = {column.name: {column.levels[-2]: column.levels[-1:]}}
        yield from _example("Read the values in a list as the one before it.", merge=merge)
    for column in [each for each in categories if each.level_count <= 8 and each.name not in merges][:1]:
        yield from _example("Put these in their order, from least to greatest.", ordinal={column.name: column.levels})
    numbers = _numbers(inputs)
    if numbers:
        first = numbers[0]
        terms = [term for term in map(_term, numbers) if term][:2]
        if terms:
            name = next(name for name in map("new_{}".format, itertools.count(1)) if not raw.has(name))
            formula = " * ".join(terms) if len(terms) > 1 else f"{terms[0]} ^ 2"
            yield from _example("New columns, from formulas.", derive={name: formula})
        ends = map(as_spelled, (first.low, first.high))
        yield from _example("Learn only from the rows in a range.", valid={first.name: "..".join(ends)})
    yield from _example("Leave out what has a greater share of gaps.", max_column_gaps=0.9, max_row_gaps=0.9)
    yield from _example("Fill gaps: mean, median or mode, or for a named column a value.", impute="median")
    for column in numbers[:1]:
        yield from _example('A count of quantile bins, "5:width", or a list of edges.', bins={column.name: 5})
    yield from _example("Categories as label or one-hot.", encode="one-hot")
    yield from _example("Numbers as minmax, mean, standard, or unit for rows of length 1.", scale="standard")


def _search() -> Iterator[str]:
    yield "[search]"
    yield from _example("The limit for the whole fit.", seconds=30)
    yield from _example("fitwright learners lists the names.", learners=["knn"], settings={"knn": {"k": 5}})
    yield from _example("Prefer the simplest model that is about as good as the best.", simple=True)
    yield from _example("Stop after this many trials of each learner, so that the fit repeats exactly.", trials=3)
    yield from _example("For the folds and the learners.", seed=0)


def _numbers(columns: list[Column]) -> list[Column]:
    return [column for column in columns if column.kind is Kind.NUMBER]


def _is_clear(level: str) -> bool:
    return not level.startswith(DIGEST_PREFIX)


def _term(column: Column) -> str:
    """The column's name in a formula; empty if it cannot be written there."""
    name = column.name
    if name.isascii() and name.isidentifier() and not keyword.iskeyword(name):
        return name
    return "" if "`" in name or len(name) > 200 else f"`{name}`"


def _prose(text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent="## ", subsequent_indent="## ", break_on_hyphens=False)


def _example(remark: str, /, **entries: Any) -> Iterator[str]:
    yield _prose(remark)
    yield from (f"# {key} = {_toml(value)}" for key, value in entries.items())


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: Any) -> str:
    """On one line, whatever the text holds, so that a # in front hides all of it."""
    if isinstance(value, str):
        return f'"{"".join(map(_escaped, value))}"'
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(str(key))} = {_toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return str(value).lower()


def _escaped(letter: str) -> str:
    if letter in '"\\':
        return "\\" + letter
    if "\ud800" <= letter <= "\udfff":  # half of a pair, which TOML cannot hold
        return "?"
    return letter if letter.isprintable() else f"\\U{ord(letter):08X}"
