"""Charts as geometry, which `charts.html` draws.

Marks stretch with the page while text keeps its size, so one drawing reads on a phone and on a wide screen. A series
differs from the others by its dashes or shape as well as by its colour.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fitwright.reports.pages.scales import Axis, Scale
from fitwright.reports.words import shortened, width_of

Values = Sequence[float] | np.ndarray
LETTER_PIXELS = 6.8
TICK_LETTERS = 34  # that fit along a narrow plot
MOST_LABELLED, MOST_NUMBERED = 30, 8  # sides of a matrix


@dataclass(frozen=True)
class Series:
    kind: Literal["line", "marked", "dots", "cloud", "faint", "guide", "bars", "band", "solid"]
    x: Values  # for bars, their edges
    y: Values  # several faint lines may share one x
    name: str = ""
    colour: int = 0
    low: Values | None = None
    high: Values | None = None


@dataclass(frozen=True)
class Mark:
    style: str
    colour: int
    path: str


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]
    legend: tuple[tuple[str, int, str], ...]  # style, colour and name
    height: int
    shape: str = "plot"

    @property
    def margin(self) -> int:
        return round(8 + LETTER_PIXELS * max((width_of(text) for _, text in self.y.ticks), default=-1))


def plot(x: Scale, y: Scale, *series: Series, height: int = 190) -> Plot:
    """Guides, such as a diagonal, take what room the rest leaves."""
    data = [each for each in series if each.kind != "guide"]
    across = Axis.of(x, *(each.x for each in data))
    while (
        sum(width_of(text) + 1 for _, text in across.ticks) > TICK_LETTERS and len(across.ticks) > 2 and x.ticks is None
    ):
        across = replace(across, ticks=across.ticks[::2])
    up = Axis.of(y, *(part for each in data for part in (each.y, each.low, each.high)))
    marks = [mark for each in series for mark in _marks(each, across, up)]
    legend = tuple((each.kind, each.colour, shortened(each.name, 40)) for each in series if each.name)
    return Plot(across, up, tuple(mark for mark in marks if mark.path), legend, height)


def level(y: float, name: str = "") -> Series:
    return Series("guide", [-np.inf, np.inf], [y, y], name)


def upright(x: float, name: str = "") -> Series:
    return Series("guide", [x, x], [-np.inf, np.inf], name)


def diagonal(*values: Values) -> tuple[tuple[float, float], Series]:
    """The ends that both axes must reach, and the line between them."""
    known = np.concatenate([np.ravel(each) for each in values])
    ends = float(np.fmin.reduce(known)), float(np.fmax.reduce(known))
    return ends, Series("guide", ends, ends)


def _points(x: np.ndarray, y: np.ndarray) -> list[str]:
    return [f"{1000 * a:.0f} {1000 - 1000 * b:.0f}" for a, b in zip(x.tolist(), y.tolist(), strict=True) if a + b >= 0]


def _line(x: np.ndarray, y: np.ndarray) -> str:
    return "M" + "L".join(points) if len(points := _points(x, y)) > 1 else ""


def _marks(series: Series, across: Axis, up: Axis) -> list[Mark]:
    x, y, kind, marks = across.places(series.x), up.places(series.y), series.kind, []
    if kind == "bars":
        floor, inset = up.places(np.zeros(len(y))), 0.06 * np.diff(x)
        corners = [
            _points(*each)
            for each in ((x[:-1] + inset, floor), (x[:-1] + inset, y), (x[1:] - inset, y), (x[1:] - inset, floor))
        ]
        return [Mark("fill", series.colour, "".join(f"M{'L'.join(each)}Z" for each in zip(*corners, strict=True)))]
    if series.low is not None and series.high is not None:
        ends = np.concatenate([up.places(series.low), up.places(series.high)[::-1]])
        marks.append(Mark("band", series.colour, _line(np.concatenate([x, x[::-1]]), ends)))
    if kind not in ("dots", "cloud", "band"):
        marks.append(
            Mark(kind.replace("marked", "line"), series.colour, "".join(_line(x, each) for each in np.atleast_2d(y)))
        )
    if kind in ("marked", "dots", "cloud"):
        style = "cloud" if kind == "cloud" else "dots"
        marks.append(Mark(style, series.colour, "".join(f"M{each}h.1" for each in dict.fromkeys(_points(x, y)))))
    return marks


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    text: str
    low: float = np.nan
    high: float = np.nan
    colour: int = 0
    others: Values = ()  # single rows' values, drawn faintly
    mark: float = np.nan  # a value to compare with


@dataclass(frozen=True)
class PlacedBar:
    label: str
    whole_label: str
    text: str
    colour: int
    others: tuple[float, ...]
    at: float
    low: float
    high: float
    mark: float


@dataclass(frozen=True)
class Bars:
    """A label has a line of its own above its bar, so long names fit."""

    x: Axis
    bars: tuple[PlacedBar, ...]
    zero: float
    as_dots: bool
    shape: str = "bars"


def bars(scale: Scale, items: Sequence[Bar], as_dots: bool = False) -> Bars:
    values = [value for each in items for value in (each.value, each.low, each.high, each.mark, *each.others)]
    axis = Axis.of(scale, values, () if as_dots else [0])
    placed = tuple(
        PlacedBar(
            shortened(each.label, max(38 - len(each.text), 12)),
            shortened(each.label, 300),
            each.text,
            each.colour,
            tuple(np.unique(axis.places(each.others).round(3)).tolist()),
            *axis.places([each.value, each.low, each.high, each.mark]).tolist(),
        )
        for each in items
    )
    return Bars(axis, placed, float(axis.places(0)), as_dots)


@dataclass(frozen=True)
class Matrix:
    labels: tuple[str, ...]  # empty if there are too many to print
    size: int
    shades: tuple[tuple[float, str], ...]  # an opacity, and the path of all its cells
    texts: tuple[tuple[int, int, str, bool], ...]  # row, column, text, and whether the cell is dark
    down: str
    along: str
    shape: str = "matrix"

    @property
    def margin(self) -> int:
        return round(8 + LETTER_PIXELS * max(map(width_of, self.labels), default=0))

    @property
    def is_turned(self) -> bool:
        """Whether the labels along the bottom are too long to lie flat on a phone."""
        return bool(self.labels) and (self.margin - 4) * self.size + self.margin > 310

    @property
    def height(self) -> int:
        return int(np.clip(44 * self.size, 130, max(260, 13 * len(self.labels))))


def matrix(labels: Sequence[str], shades: np.ndarray, texts: Sequence[Sequence[str]], down: str, along: str) -> Matrix:
    """`shades` run from 0 to 1. Any above 0 is dark enough to be seen."""
    size, levels = len(labels), np.ceil(np.clip(np.nan_to_num(shades), 0, 1) * 12).astype(int)
    paths = tuple(
        (round(each / 12, 2), "".join(f"M{column} {row}h1v1h-1Z" for row, column in np.argwhere(levels == each)))
        for each in np.unique(levels[levels > 0]).tolist()
    )
    cells = np.ndindex(size, size) if size <= MOST_NUMBERED else ()
    printed = tuple((row, column, texts[row][column], bool(levels[row, column] > 8)) for row, column in cells)
    named = tuple(shortened(each, 16) for each in labels) if size <= MOST_LABELLED else ()
    return Matrix(named, size, paths, printed, down, along)


@dataclass(frozen=True)
class Panels:
    """A square of plots that share their axes."""

    names: tuple[str, ...]
    plots: tuple[Plot, ...]
    legend: tuple[tuple[str, int, str], ...]
    shape: str = "panels"


Chart = Plot | Bars | Matrix | Panels
