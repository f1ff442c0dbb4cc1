"""Columns that say how rows count, not what they are: weights, amounts, queries, groups and times."""

import hashlib
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitwright.data.cells import distinct
from fitwright.data.inference import infer_table
from fitwright.data.new_rows import read_new_rows
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.readers import as_spelled
from fitwright.data.spelling import GAP_MARKERS, fold, quote
from fitwright.data.table import Column, Kind, Schema
from fitwright.errors import InputError
from fitwright.problem.cases import Cases
from fitwright.problem.problem import Problem
from fitwright.problem.validation import NO_GROUP

FEWEST_MOMENTS = 3
UNKNOWN_TIME = -1e18  # such rows teach every model and judge none


@dataclass(frozen=True)
class Roles:
    weight: Column | None = None
    time: Column | None = None
    group: str | None = None
    query: str | None = None
    amounts: tuple[Column, ...] = ()  # that costs depend on
    usual_amounts: tuple[float, ...] = ()  # stand in for gaps

    @classmethod
    def of(cls, raw: RawTable, problem: Problem, amounts: tuple[str, ...]) -> Roles:
        validation = problem.validation

        def named(option: str, name: str | None) -> str | None:
            try:
                return None if name is None else raw.find(name)
            except InputError as error:
                is_derived = name in dict(problem.cleaning.derive)
                why = "It must be in the data, not derived." if is_derived else error
                raise InputError(f"{option} names a column that is not there. {why}") from None

        def measured(option: str, name: str | None, *kinds: Kind) -> tuple[Column, np.ndarray] | None:
            if (name := named(option, name)) is None:
                return None
            table = infer_table(raw, problem.reading, set(raw.names) - {name})
            column = table.schema.columns[0]
            if column.kind not in kinds:
                wanted = "dates, or numbers that count time" if Kind.TIME in kinds else "numbers"
                raise InputError(
                    f"{option} needs a column of {wanted}, but {quote(name)} is read as {column.describe()}. "
                    "Choose another column, or say what it holds with --kind."
                )
            return column, table.values[name]

        weight = measured("--weight", problem.weight, Kind.NUMBER)
        time = measured("--time", validation.time, Kind.TIME, Kind.NUMBER)
        if time and len(np.unique(time[1][~np.isnan(time[1])])) < FEWEST_MOMENTS:
            raise InputError(f"--time {quote(time[0].name)} has under {FEWEST_MOMENTS} different times. Leave it out.")
        if time and not _tells_time(*time):
            raise InputError(
                f"--time needs dates, or numbers that count time, but {quote(time[0].name)} holds "
                f"{'times of day' if time[0].has_clock else 'fractions in no order'}. Choose another column."
            )
        priced = list(filter(None, (measured("--cost", name, Kind.NUMBER) for name in amounts)))
        return cls(
            weight and weight[0],
            time and time[0],
            None if (validation.group or "").lower() == NO_GROUP else named("--group", validation.group),
            named("--query", problem.query),
            tuple(column for column, _ in priced),
            tuple(float(f"{np.nanmedian(values):.3g}") for _, values in priced),
        )

    @property
    def names(self) -> dict[str, str]:
        """The role of each column that a model does not learn from."""
        named = {"weight": self.weight and self.weight.name, "group": self.group, "query": self.query}
        return {name: role for role, name in named.items() if name}

    def amounts_in(self, values: Any) -> np.ndarray | None:
        if not self.amounts:
            return None
        amounts = np.array([values[column.name] for column in self.amounts], np.float64).T
        return np.where(np.isnan(amounts), self.usual_amounts, amounts)

    def present_in(self, raw: RawTable) -> Roles:
        """New rows can be scored without their weights, times or groups."""
        absent = {role: None for role in ("weight", "time") if (its := getattr(self, role)) and not raw.has(its.name)}
        group = self.group if self.group and raw.has(self.group) else None
        return replace(self, **absent, group=group)  # type: ignore[arg-type]

    def cases(self, raw: RawTable, options: ReadOptions, truth: np.ndarray, wanted: np.ndarray) -> Cases:
        """For every row, though only the `wanted` ones need a weight and a query."""
        columns = {column.name: column for column in (self.weight, self.time, *self.amounts) if column}
        values = read_new_rows(Schema(tuple(columns.values())), raw, options).table.values if columns else {}
        weights = queries = groups = times = None
        if self.weight:
            weights = values[self.weight.name].astype(np.float64)
            _refuse(raw, wanted & ~(weights >= 0), f"--weight {quote(self.weight.name)} is blank or negative")
        if self.query:
            queries = keys_of(raw, self.query)
            _refuse(raw, wanted & (queries < 0), f"--query {quote(self.query)} is blank")
        if self.group:
            groups = keys_of(raw, self.group)
        if self.time:
            times = np.nan_to_num(values[self.time.name].astype(np.float64), nan=UNKNOWN_TIME)
        return Cases(truth, weights, self.amounts_in(values), queries, groups, times)


def _tells_time(column: Column, values: np.ndarray) -> bool:
    if column.kind is Kind.TIME:
        return column.has_date
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    is_named = re.search("time|date|day|week|month|year|hour|minute|sec|epoch|elapsed|^ts?$", column.name.lower())
    return bool(is_named or not (values % 1).any() or min(np.mean(steps < 0), np.mean(steps > 0)) < 0.2)


def _refuse(raw: RawTable, rows: np.ndarray, why: str) -> None:
    if rows.any():
        more = f" and {rows.sum() - 1:,} more" * int(rows.sum() > 1)
        raise InputError(f"{why} on {raw.place(int(rows.argmax()))}{more}. Fill it in, or remove such rows.")


def keys_of(raw: RawTable, name: str) -> np.ndarray:
    """A number for each row that depends only on its value, in any batch. A gap has a negative one to itself."""
    found = distinct(raw.columns[raw.find(name)])
    texts = ("" if cell is None else fold(as_spelled(cell)) for cell in found.cells)
    digests = (
        b"" if text in GAP_MARKERS else hashlib.blake2b(text.encode(errors="replace")).digest() for text in texts
    )
    keys = np.array([int.from_bytes(digest[:7]) if digest else -1 for digest in digests], np.int64)[found.codes]
    return np.where(keys < 0, -1 - np.arange(raw.rows), keys)
