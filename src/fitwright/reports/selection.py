"""Chosen columns, in words and as a page."""

from collections.abc import Iterator
from dataclasses import dataclass

from fitwright.data.spelling import counted, listing
from fitwright.model.record import Score
from fitwright.reports import text
from fitwright.reports.findings import without_cells
from fitwright.reports.pages.charts import Bar, Series, bars, plot, upright
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Page, Points, Tile, sections
from fitwright.reports.pages.scales import Scale
from fitwright.reports.unlabelled import left_out_lines
from fitwright.reports.words import number, paragraph, percent, shortened, title

MOST_BARS, MOST_LISTED = 15, 500
_HOW = {
    "filters": "by their gaps, variety and likeness",
    "forest": "by their importance in a forest",
    "tree": "by their importance in a tree",
    "forward": "by forward selection",
    "backward": "by backward elimination",
}


@dataclass(frozen=True)
class Step:
    columns: tuple[str, ...]
    value: float
    noise: float  # of its difference from the best


@dataclass(frozen=True)
class Selected:
    method: str
    kept: tuple[str, ...]  # the most important first
    dropped: dict[str, str]
    notes: tuple[str, ...]
    importance: dict[str, float] | None = None
    steps: tuple[Step, ...] = ()
    score: Score | None = None  # with the kept columns, on rows that did not choose them
    with_all: float | None = None  # on the same rows


def verdict(found: Selected) -> list[str]:
    lines = [
        f"Kept {len(found.kept):,} of {counted(len(found.kept) + len(found.dropped), 'column')}, {_HOW[found.method]}."
    ]
    if found.score:
        lines.append(
            f"A quick model gets {text.scored(found.score)} with those, and {number(found.with_all)} with all."
        )
    return lines


def selection_text(found: Selected) -> str:
    return "\n".join(
        map(paragraph, [*verdict(found), f"Kept: {listing(found.kept, 50)}.", *left_out_lines(found.dropped)])
    )


def selection_page(found: Selected) -> Page:
    tiles = [Tile("kept", f"{len(found.kept):,}"), Tile("left out", f"{len(found.dropped):,}")]
    if found.score:
        tiles.append(
            Tile(title(found.score.criterion), number(found.score.value), f"{number(found.with_all)} with all")
        )
    rows = [[shortened(name), why] for name, why in (dict.fromkeys(found.kept, "kept") | found.dropped).items()]
    parts = sections(
        evidence=_evidence(found),
        each_column=[Grid([["column", "verdict"], *rows[:MOST_LISTED]], 2)],
        notes=[Points(list(map(without_cells, found.notes)))] * bool(found.notes),
    )
    return Page(
        "Chosen columns", "The fewest that do about as well as any", verdict(found), tiles, "", [], "", parts, ""
    )


def _evidence(found: Selected) -> Iterator[Block]:
    if not found.score or not found.importance:
        return
    best = {len(each.columns): each for each in sorted(found.steps, key=lambda each: -each.value)}
    sizes, values, noise = zip(*((size, each.value, each.noise) for size, each in sorted(best.items())), strict=True)
    ends = [[value + side * each for value, each in zip(values, noise, strict=True)] for side in (-1, 1)]
    along = (
        Scale("columns", is_log=True)
        if sizes[-1] > 30
        else Scale("columns", ticks=[(each, str(each)) for each in range(0, 31, 1 + sizes[-1] // 7)])
    )
    path = plot(
        along,
        Scale(title(found.score.criterion)),
        Series("marked", sizes, values, "", 0, *ends),
        upright(len(found.kept), "kept"),
        height=260,
    )
    items = [
        Bar(name, max(share, 0), percent(max(share, 0)), colour=0 if name in found.kept else 5)
        for name, share in list(found.importance.items())[:MOST_BARS]
    ]
    yield Figures(
        [
            Figure(
                "Loss by number of columns", "On the rows that chose. The band is the noise against the best set.", path
            ),
            Figure(
                "Importance",
                "Beyond that of a shuffled copy. Grey ones were left out.",
                bars(Scale(is_share=True), items),
            ),
        ],
        is_roomy=True,
    )
