"""A training table part of the way through its steps."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from fitwright.cleaning.plan import EVERY
from fitwright.cleaning.steps import Change, Values
from fitwright.data.measures import measured
from fitwright.data.raw import RawTable
from fitwright.data.spelling import quote
from fitwright.data.table import Column, Kind
from fitwright.errors import InputError

AMOUNTS = (Kind.NUMBER, Kind.TIME)
CATEGORIES = (Kind.BINARY, Kind.CATEGORY)
_HOLDS = {
    Kind.NUMBER: "numbers",
    Kind.TIME: "dates or times",
    Kind.BINARY: "categories",
    Kind.CATEGORY: "categories",
    Kind.IDENTIFIER: "identifiers",
    Kind.TEXT: "free text",
    Kind.EMPTY: "nothing",
    Kind.OTHER: "lists or objects",
}


def find(raw: RawTable, name: str, option: str) -> str:
    if (found := raw.match(name)) is None:
        raise InputError(f"{option} names {quote(name)}, but there is no such column. {raw.suggestion(name)}")
    return found


@dataclass
class Draft:
    raw: RawTable  # with derived columns too, which have no cells, so that all names are matched alike
    inputs: dict[str, Column]  # as new rows are to be read
    columns: dict[str, Column]  # as they are now
    values: Values
    targets: Collection[str]
    hidden: Collection[str]
    kept: np.ndarray
    spared: set[str] = field(default_factory=set)  # from the steps that name no column
    derived: set[str] = field(default_factory=set)
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # of ranks and bins
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def column(self, name: str, option: str, kinds: Collection[Kind]) -> Column:
        name = find(self.raw, name, option)
        if name in self.targets:
            fix = "Order its classes with --order." if option == "--ordinal" else "Leave it out."
            raise InputError(f"{option} is for the columns to learn from, and {quote(name)} is a target. {fix}")
        if name not in self.columns:
            raise InputError(f"{option} names {quote(name)}, which one-hot encoding has replaced. Leave it out.")
        if (column := self.columns[name]).kind not in kinds:
            wanted = Kind.NUMBER if Kind.NUMBER in kinds else Kind.CATEGORY
            is_fixed = column.kind in (Kind.EMPTY, Kind.OTHER) or column != self.inputs.get(name)
            raise InputError(
                f"{option} needs {_HOLDS[wanted]}, but {quote(name)} holds {_HOLDS[column.kind]}. "
                + ("Choose another column." if is_fixed else f"If that is wrong, pass --kind {name}={wanted}.")
            )
        return column

    def named[Said](self, option: str, said: Mapping[str, Said]) -> dict[str, Said]:
        """What is said of each column, by its true name."""
        found: dict[str, Said] = {}
        for typed, value in said.items():
            if typed != EVERY and found.setdefault(find(self.raw, typed, option), value) != value:
                raise InputError(f"{option} says two things of {quote(self.raw.find(typed))}. Choose one.")
        return found

    def chosen[Said](
        self, option: str, said: Mapping[str, Said], kinds: Collection[Kind], usual: Collection[Kind] = ()
    ) -> Iterator[tuple[Column, Said, bool]]:
        """Each column to change, what is said of it, and whether by name. `EVERY` takes in the `usual` kinds."""
        named = self.named(option, said)
        for name, value in named.items():
            if name in self.hidden:
                raise InputError(f"{option} names {quote(name)}, which is dropped or has another role. Choose one.")
            if name not in self.left_out:
                yield self.column(name, option, kinds), value, True
        for column in self.shown() if EVERY in said else ():
            if column.kind in (usual or kinds) and column.name not in named and column.name not in self.spared:
                yield column, said[EVERY], False

    def shown(self) -> list[Column]:
        return [each for name, each in self.columns.items() if name not in self.hidden and name not in self.left_out]

    def known(self, name: str) -> np.ndarray:
        """The values that statistics come from: those of kept rows, without gaps."""
        values = self.values[name]
        return np.asarray(values[self.kept & (values == values)], np.float64)

    def change(self, step: Change, like: Column | None = None) -> None:
        """Applies a step. What it writes is numbers, unless `like` says otherwise."""
        with np.errstate(all="ignore"):
            step.apply(self.values)
        for name in step.writes:
            column = like or Column(name, Kind.NUMBER)
            self.columns[name] = column if column.levels else measured(column, self.values[name]).column

    def add_derived(self, name: str) -> None:
        self.derived.add(name)
        self.spared.discard(name)
        if name not in self.raw.columns:
            self.raw = replace(self.raw, columns={**self.raw.columns, name: []})
