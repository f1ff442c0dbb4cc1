"""The steps that the user asked for, from keywords or from the command line, before any table is seen."""

import math
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from fitwright.cleaning.amounts import parse_amount
from fitwright.cleaning.notation import cut, split_values
from fitwright.cleaning.syntax import parse
from fitwright.data.cells import Nested, plain
from fitwright.data.readers import as_spelled
from fitwright.data.spelling import listing, quote
from fitwright.errors import InputError

EVERY = "*"  # in place of a column's name
STATISTICS = ("mean", "median", "mode")
ENCODINGS = ("label", "one-hot")
SCALINGS = ("minmax", "mean", "standard", "unit")
MOST_BINS = 1000


@dataclass(frozen=True)
class Binning:
    count: int = 0  # 0 if the edges are given
    equal_widths: bool = False
    edges: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cleaning:
    """Columns are named as the user typed them. Amounts are text, since they may be numbers or dates."""

    merge: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    ordinal: dict[str, tuple[str, ...]] = field(default_factory=dict)
    derive: tuple[tuple[str, str], ...] = ()
    valid: dict[str, tuple[str, str]] = field(default_factory=dict)  # an open end is empty
    max_column_gaps: float | None = None
    max_row_gaps: float | None = None
    impute: dict[str, str] = field(default_factory=dict)
    bins: dict[str, Binning] = field(default_factory=dict)
    encode: dict[str, str] = field(default_factory=dict)
    scale: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A replay takes its plan from a model file, which anyone may have edited."""
        is_sound = (
            set(self.encode.values()) <= set(ENCODINGS)
            and set(self.scale.values()) <= set(SCALINGS)
            and all(len(order) > 1 for order in self.ordinal.values())
            and all(each.edges or 1 < each.count <= MOST_BINS for each in self.bins.values())
        )
        if not is_sound:
            raise ValueError("its cleaning options are not valid")


KEYWORDS: tuple[str, ...] = tuple(each.name for each in fields(Cleaning))


class _Mistake(Exception):
    """What is wrong with an option, to be told after its name."""


def cleaning_from(given: Mapping[str, Any]) -> Cleaning:
    """Takes the `KEYWORDS` in `given`, each as a dict or as the strings of the command line."""
    parsed = {}
    for keyword, (read, fix) in _READERS.items():
        if given.get(keyword) is not None:
            try:
                parsed[keyword] = read(given[keyword])
            except _Mistake as mistake:
                raise InputError(f"--{keyword.replace('_', '-')} {mistake}. {fix}") from None
    return Cleaning(**parsed)


def _is_several(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def _text(given: Any) -> str:
    cell = plain(given)
    if cell is None or isinstance(cell, Nested):
        raise _Mistake(f"has {quote(given)} where a single value belongs")
    return as_spelled(cell)


def _entries(given: Any, mark: str = "=", may_be_bare: bool = False) -> Iterator[tuple[str, Any]]:
    """Each column, with what is said of it."""
    for item in given if _is_several(given) else [given]:
        if isinstance(item, Mapping):
            yield from ((_text(name), said) for name, said in item.items())
            continue
        name, said = cut(_text(item), mark)
        if said is None and may_be_bare:
            yield EVERY, name
        elif said is None or not name:
            raise _Mistake(f"has {quote(item)}, which does not start with a column and {quote(mark)}")
        else:
            yield name, said.strip()


def _by_column(read: Callable[[Any, str], Any], may_be_bare: bool = False) -> Callable[[Any], dict[str, Any]]:
    def read_all(given: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for name, said in _entries(given, may_be_bare=may_be_bare):
            if name == EVERY and not may_be_bare:
                raise _Mistake("needs a column, and cannot apply to all")
            value = read(said, name)
            if found.setdefault(name, value) != value:
                raise _Mistake(f"says two things of {'every column' if name == EVERY else quote(name)}")
        return found

    return read_all


def _merges(given: Any) -> dict[str, dict[str, tuple[str, ...]]]:
    merges: dict[str, dict[str, tuple[str, ...]]] = {}
    for name, said in _entries(given, ":"):
        if isinstance(said, Mapping):
            groups = [(kept, list(others) if _is_several(others) else [others]) for kept, others in said.items()]
        elif isinstance(said, str):
            kept, rest = cut(said, "=")
            groups = [(kept, split_values(rest or ""))]
        else:
            groups = []
        if not groups or not all(others and _text(kept) for kept, others in groups):
            raise _Mistake(f"does not say which values of {quote(name)} become which")
        of_column = merges.setdefault(name, {})
        for kept, others in groups:
            of_column[_text(kept)] = (*of_column.get(_text(kept), ()), *map(_text, others))
    return merges


def _order(said: Any, name: str) -> tuple[str, ...]:
    if isinstance(said, set | frozenset):
        raise _Mistake(f"gives a set for {quote(name)}, and a set has no order")
    order = tuple(map(_text, said) if _is_several(said) else split_values(_text(said)))
    if len(order) < 2:
        raise _Mistake(f"lists fewer than two values of {quote(name)}")
    return order


def _formulas(given: Any) -> tuple[tuple[str, str], ...]:
    formulas = tuple((name.strip("`"), _text(said)) for name, said in _entries(given))
    for name, text in formulas:
        if not name or name[-1] in "<>!" or text.startswith("="):
            raise _Mistake(f"has no name for the new column in {quote(f'{name}={text}')}")
        parse(text)
    return formulas


def _range(said: Any, name: str) -> tuple[str, str]:
    ends: list[Any]
    if isinstance(said, Mapping):
        ends = [said.get("min"), said.get("max")] if said.keys() <= {"min", "max"} else []
    else:
        ends = list(said) if _is_several(said) else _text(said).split("..", 1)
    if len(ends) != 2:
        raise _Mistake(f"gives {quote(said)} for {quote(name)}, which is not a range")
    low, high = (
        "" if end is None or (isinstance(end, float) and end == open_end) else _text(end).strip()
        for end, open_end in zip(ends, (-math.inf, math.inf), strict=True)
    )
    values = _amounts([end for end in (low, high) if end], name)
    if not values or values[0] > values[-1]:
        raise _Mistake(f"gives {quote(name)} a range that {'ends before it starts' if values else 'has no end'}")
    return low, high


def _amounts(texts: list[str], name: str) -> list[float]:
    values = []
    for text in texts:
        if (amount := parse_amount(text)) is None:
            raise _Mistake(f"gives {quote(text)} for {quote(name)}, not a number like 12.5 or a date like 2024-12-31")
        values.append(amount[0])
    return values


def _share(given: Any) -> float:
    text = _text(given).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise _Mistake(f"is {quote(text)}, which is not a share")
    return share


def _filling(said: Any, name: str) -> str:
    if name == EVERY or _text(said).lower() in STATISTICS:
        return _among(STATISTICS)(said, name)
    if not _text(said):
        raise _Mistake(f"has nothing to fill {quote(name)} with")
    return _text(said)


def _binning(said: Any, name: str) -> Binning:
    if _is_several(said) or "," in _text(said):
        edges = list(map(_text, said)) if _is_several(said) else split_values(said)
        values = _amounts(edges, name)
        if not 0 < len(edges) < MOST_BINS or values != sorted(set(values)):
            raise _Mistake(f"needs from 1 to {MOST_BINS - 1} edges for {quote(name)}, each above the last")
        return Binning(edges=tuple(edges))
    count, how = cut(_text(said), ":")
    is_count = count.isdecimal() and len(count) < 9 and 2 <= int(count) <= MOST_BINS
    if not is_count or how not in (None, "width") or not isinstance(said, str | numbers.Integral):
        raise _Mistake(f"gives {quote(said)} for {quote(name)}, which is not a count from 2 to {MOST_BINS:,}")
    return Binning(int(count), how == "width")


def _among(methods: tuple[str, ...]) -> Callable[[Any, str], str]:
    def read(said: Any, name: str) -> str:
        spelled = {method.replace("-", ""): method for method in methods}
        if (method := spelled.get(_text(said).lower().replace("-", "").replace("_", ""))) is None:
            raise _Mistake(f"has no method {quote(said)}, only {listing(methods)}")
        return method

    return read


_SHARE = "Give a number from 0 to 1, such as 0.5."
_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "merge": (_merges, 'Write it like "country:US=U.S.,USA".'),
    "ordinal": (_by_column(_order), 'List them from least to greatest, like "size=S,M,L".'),
    "derive": (_formulas, 'Write it like "age = died - born".'),
    "valid": (_by_column(_range), 'Write it like "age=0..120", or "age=0.." for an open end.'),
    "max_column_gaps": (_share, _SHARE),
    "max_row_gaps": (_share, _SHARE),
    "impute": (_by_column(_filling, True), 'Write it like "age=median" or "age=0", or "median" for every column.'),
    "bins": (_by_column(_binning), 'Write "age=5" for quantiles, "age=5:width", or edges like "age=18,40,65".'),
    "encode": (_by_column(_among(ENCODINGS), True), 'Write it like "colour=one-hot", or "one-hot" for every column.'),
    "scale": (_by_column(_among(SCALINGS), True), 'Write it like "age=standard", or "standard" for every column.'),
}
