"""Which columns are to be predicted, what they hold, and so which task this is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np

from fitwright.cleaning.merging import with_merges
from fitwright.data import tags
from fitwright.data.raw import RawTable
from fitwright.data.spelling import TRUTHS, fold, listing, quote
from fitwright.data.target import TargetColumn, read_target
from fitwright.errors import InputError
from fitwright.model.meaning import positive_of
from fitwright.problem.criteria import tasks_of
from fitwright.problem.problem import Problem
from fitwright.problem.target import NUMBERS, ONE_CLASS, Task

MOST_CLASSES = 5000
MOST_TARGETS = tags.MOST_TAGS
RARE = 5
_OPPOSITES = dict(zip(("1", "1.0", "true", "t", "yes", "y"), ("0", "0.0", "false", "f", "no", "n"), strict=True))
_OPPOSITES |= {no: yes for yes, no in _OPPOSITES.items()}


@dataclass(frozen=True)
class Targets:
    task: Task
    columns: tuple[TargetColumn, ...]
    truth: np.ndarray  # floats for every row of the data, NaN where blank; (rows, outputs) if there are several
    notes: tuple[str, ...]

    @property
    def blanks(self) -> np.ndarray:
        """The rows that have no target at all."""
        return np.isnan(self.truth.reshape(len(self.truth), -1)).all(axis=1)


def named_columns(raw: RawTable, names: Iterable[str]) -> list[str]:
    """Commas part several names and a star stands for any text, unless a column has them in its own."""
    found = []
    for part in (part for name in names for part in ([name] if raw.has(name) else name.split(","))):
        pattern = "*" in part and not raw.has(part) and part.strip().replace("[", "[[]").replace("?", "[?]")
        found += [name for name in raw.names if pattern and fnmatchcase(name, pattern)] or [raw.find(part)]
    return list(dict.fromkeys(found))


def read_targets(raw: RawTable, names: list[str], problem: Problem) -> Targets:
    task = problem.stated_task
    raw = with_merges(raw, problem.cleaning.merge, names, problem.reading)
    if len(names) > 1:
        return _several(raw, names, problem)
    if task is Task.MULTIOUTPUT:
        raise InputError("The task multioutput predicts several columns. Give --target for each of them.")
    cells = raw.columns[names[0]]
    if task in (None, Task.MULTILABEL) and (separator := tags.separator_of(cells, task is not None)):
        column = tags.tag_column(cells, names[0], separator)
        note = f"Read {quote(names[0])} as {len(column.labels):,} tags, where a blank cell has none."
        note += " To make each mixture a class, pass --task multiclass." * (task is None)
        return Targets(Task.MULTILABEL, (column,), tags.read_tags(cells, column), (note,))
    # Stakes that are about amounts make numbers of a target that has few values.
    suited = tasks_of(problem.criterion or "")
    task = Task.ORDINAL if task is None and suited == {Task.ORDINAL} else task
    wants_numbers = problem.stakes.kinks() is not None or (bool(suited) and suited <= NUMBERS)
    wants_classes = bool(problem.stakes.costs) or suited == ONE_CLASS
    implied = False if wants_numbers else True if wants_classes else None
    as_classes = implied if task is None else task not in (*NUMBERS, Task.RANKING)
    try:
        column, truth, notes = read_target(raw, names[0], problem.reading, as_classes)
    except InputError as error:
        if task is Task.RANKING:
            raise InputError(f'Relevance must be a number: map words with --merge "COL:1=yes". {error}') from None
        if task is not None or not wants_numbers:
            raise
        stated = problem.stakes.options[0] if problem.stakes.options else f"The criterion {problem.criterion}"
        raise InputError(f"{stated} does not suit classes. {error}") from None
    if not column.labels:
        return Targets(task or Task.REGRESSION, (column,), truth, notes)
    _check_classes(column, truth, problem)
    is_numeric = _is_numeric(column.labels)
    if task is None and is_numeric and problem.criterion == "mae":
        return read_targets(raw, names, replace(problem, task=Task.REGRESSION))
    if task is Task.ORDINAL and (problem.order or not is_numeric):
        column, truth = _reordered(column, truth, _order_of(column, problem.order))
    elif task is None and is_numeric and len(column.labels) > 2:
        told = f"{quote(column.name)} has {len(column.labels)} values, taken as classes."
        notes += (f"{told} For amounts pass --task regression, and for grades --task ordinal.",)
    elif task is None and set("".join(column.labels)) & set("|;"):
        notes += (f"Each value of {quote(column.name)} is one class. If they are tags, pass --task multilabel.",)
    counts = np.bincount(truth[truth >= 0].astype(np.intp))
    if (rare := [column.labels[index] for index in np.flatnonzero(counts < RARE)]) and np.median(counts) >= RARE:
        notes += (f"Kept rare classes, which will seldom be predicted (under {RARE} rows each): {listing(rare)}.",)
    task = task if task is Task.ORDINAL else Task.BINARY if len(column.labels) == 2 else Task.MULTICLASS
    return Targets(task, (column,), truth, notes)


def _check_classes(column: TargetColumn, truth: np.ndarray, problem: Problem) -> None:
    name, classes, rows = quote(column.name), len(column.labels), np.count_nonzero(truth >= 0)
    if problem.task == Task.BINARY and classes > 2:
        raise InputError(f"{name} has {classes:,} classes ({listing(column.labels)}), not two. Use --task multiclass.")
    if classes > MOST_CLASSES or (classes > 0.8 * rows and problem.task is None and classes > 10):
        limit = f"the limit is {MOST_CLASSES:,}" if classes > MOST_CLASSES else "each needs several rows"
        raise InputError(
            f"{name} has {classes:,} different values in {rows:,} rows, too many to learn as classes "
            f"({limit}). Group its values, or turn it into a number."
        )


def _order_of(column: TargetColumn, stated: tuple[str, ...]) -> list[int]:
    order = []
    for label in (
        part for each in stated for part in ([each] if column.index_of(each) is not None else each.split(","))
    ):
        if (index := column.index_of(label)) is None or index in order:
            why = "twice" if index is not None else f"but {quote(column.name)} has {listing(column.labels, most=12)}"
            raise InputError(f"--order names the class {quote(label)} {why}. Give each class once, lowest first.")
        order.append(index)
    if absent := [label for index, label in enumerate(column.labels) if index not in order]:
        raise InputError(
            f"--order must place every class of {quote(column.name)}, lowest first. Add {listing(absent)}."
        )
    return order


def _reordered(column: TargetColumn, truth: np.ndarray, order: list[int]) -> tuple[TargetColumn, np.ndarray]:
    places = np.append(np.argsort(order), np.nan)[np.nan_to_num(truth, nan=-1).astype(np.intp)]
    return replace(column, labels=tuple(column.labels[index] for index in order)), places


def _several(raw: RawTable, names: list[str], problem: Problem) -> Targets:
    task = problem.stated_task
    if task not in (None, Task.MULTILABEL, *NUMBERS) or len(names) > MOST_TARGETS:
        why = f"the limit is {MOST_TARGETS:,}" if len(names) > MOST_TARGETS else f"the task {task} takes one"
        raise InputError(f"There are {len(names):,} targets, and {why}. Fit a model for each.")
    as_classes = None if task is None else task is Task.MULTILABEL
    read = [read_target(raw, name, problem.reading, as_classes) for name in names]
    others = [column.name for column, _, _ in read if len(column.labels) not in (1, 2)]
    if not others:
        columns, truths = zip(*(_yes_or_no(column, truth) for column, truth, _ in read), strict=True)
        ticks = [column.name for column in columns if column.blank_is_first]
        notes = [f"Read the blank cells of {listing(ticks)} as no."] if ticks else []
        notes += [
            f"For {quote(column.name)}, the probability is that of {quote(column.labels[1])}."
            for column in columns
            if fold(column.labels[1]) not in _OPPOSITES or fold(column.labels[0]) not in _OPPOSITES
            if not column.blank_is_first
        ][:10]
        return Targets(Task.MULTILABEL, columns, np.stack(truths, axis=1), tuple(notes))
    worded = [column.name for column, _, _ in read if column.labels and not _is_numeric(column.labels)]
    if task is Task.MULTILABEL or worded:
        raise InputError(
            f"Several targets must all be yes-or-no columns, or all be numbers, but {quote(others[0])} is not "
            "yes-or-no" + (f" and {quote(worded[0])} is not a number" if worded else "") + ". Fit a model for each."
        )
    read = [each if not each[0].labels else read_target(raw, each[0].name, problem.reading, False) for each in read]
    columns, truths, told = zip(*read, strict=True)
    return Targets(Task.MULTIOUTPUT, columns, np.stack(truths, axis=1), tuple(note for each in told for note in each))


def _is_numeric(labels: Iterable[str]) -> bool:
    return all(label.lstrip("-").replace(".", "").isdigit() for label in labels)


def _yes_or_no(column: TargetColumn, truth: np.ndarray) -> tuple[TargetColumn, np.ndarray]:
    """With its yes second. A column of one value is either ticks, or a label that no row has."""
    if len(column.labels) == 2:
        is_second = positive_of(column.labels, bool(np.nanmean(truth) <= 0.5))
        return _reordered(column, truth, [0, 1] if is_second else [1, 0])
    (only,) = column.labels
    opposite = _OPPOSITES.get(fold(only), "")
    column = replace(column, label_type=column.label_type if opposite else "text")
    if opposite and not TRUTHS.get(fold(only).removesuffix(".0")):
        return replace(column, labels=(only, opposite)), truth
    return replace(column, labels=(opposite, only), blank_is_first=True), (truth == 0).astype(np.float64)
