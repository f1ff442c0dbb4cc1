"""Segments, components and anomalies as pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fitwright.data.spelling import counted
from fitwright.reports import unlabelled as told
from fitwright.reports.findings import without_cells
from fitwright.reports.pages.charts import Bar, Series, bars, plot, upright
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Page, Points, Text, Tile, sections
from fitwright.reports.pages.scales import Scale
from fitwright.reports.words import number, percent, shortened
from fitwright.unlabelled.detector import DetectorModel
from fitwright.unlabelled.partitions import TITLES
from fitwright.unlabelled.profiles import Profile
from fitwright.unlabelled.reduction import TSNE, ReductionModel
from fitwright.unlabelled.rows import Source
from fitwright.unlabelled.segments import SegmentModel

COLOURS, GREY = (0, 1, 2, 3, 6, 7, 8, 4), 5
MOST_BARS, MOST_LISTED, MOST_LEAVES = 6, 20, 14


@dataclass(frozen=True)
class Sight:
    """Some rows on a flat picture."""

    places: np.ndarray  # (rows, 2 or more)
    marks: np.ndarray  # each row's segment or score
    oddest: Sequence[Sequence[str]] = ()


def _page(
    title: str, source: Source, lead: list[str], tiles: list[Tile], notes: Sequence[str], **parts: Iterator[Block]
) -> Page:
    remarks = list(dict.fromkeys([*map(without_cells, notes), *told.left_out_lines(source.left_out)]))
    found = sections(**parts, notes=[Points(remarks)] * bool(remarks))
    return Page(title, f"From {told.source_line(source)}", lead, tiles, "", [], "", found)


def _scatter(
    title: str,
    caption: str,
    places: np.ndarray,
    groups: list[tuple[str, int, np.ndarray]],
    axes: Sequence[str] = ("", ""),
) -> Figure:
    series = [
        Series("cloud", places[rows, 0], places[rows, 1], name, colour) for name, colour, rows in groups if rows.any()
    ]
    return Figure(title, caption, plot(Scale(axes[0], ticks=()), Scale(axes[1], ticks=()), *series, height=320))


def segments_page(model: SegmentModel, sight: Sight | None, notes: Sequence[str]) -> Page:
    chosen = model.chosen
    tiles = [Tile("segments", f"{len(model.profiles):,}", chosen.kind if chosen else "no clusters")]
    if chosen:
        tiles += [
            Tile("stability", percent(chosen.stability or np.nan), "overlap on resampled rows"),
            Tile("smallest segment", percent(model.profiles[-1].share), "of the rows"),
        ]
    return _page(
        "Segments",
        model.source,
        [*told.segments_verdict(model), *told.sample_lines(model.source, "The method was chosen on")],
        tiles,
        notes,
        overview=_overview(model, sight),
        each_segment=_each_segment(model),
        what_was_tried=_tried(model),
    )


def _overview(model: SegmentModel, sight: Sight | None) -> Iterator[Block]:
    figures = []
    if sight:
        groups = [
            (f"segment {at + 1}" * bool(model.chosen), colour, sight.marks == at) for at, colour in enumerate(COLOURS)
        ]
        groups.insert(0, ("the others", GREY, sight.marks >= len(COLOURS)))
        caption = "In the two directions that show most. Groups that overlap here may be apart in others."
        figures.append(_scatter("The rows", caption, sight.places, groups))
    if len(model.leaves) > 2:
        figures.append(_dendrogram(model))
    yield from [Figures(figures, is_roomy=True)] * bool(figures)


def _dendrogram(model: SegmentModel) -> Figure:
    """It lies on its side, so that every leaf has room for its name."""
    count, tree = len(model.leaves), model.tree
    orders = [[at] for at in range(count)]
    for first, second, _ in tree:
        orders.append(orders[int(first)] + orders[int(second)])
    places, heights, lines = (-np.argsort(orders[-1])).tolist(), [0.0] * count, []
    for first, second, height in ((int(a), int(b), c) for a, b, c in tree):
        segments = set(model.leaves[orders[len(places)]].tolist())
        colour = COLOURS[min(segments)] if len(segments) == 1 and min(segments) < len(COLOURS) else GREY
        lines.append(
            Series(
                "solid",
                [heights[first], height, height, heights[second]],
                [places[first]] * 2 + [places[second]] * 2,
                colour=colour,
            )
        )
        places.append((places[first] + places[second]) / 2)
        heights.append(height)
    ticks = list(zip(places, model.leaf_names, strict=False))
    chart = plot(Scale("difference", ticks=()), Scale(ticks=ticks), *lines, height=max(320, 15 * count))
    return Figure("Dendrogram", "The sooner two branches meet, the more alike they are.", chart)


def _each_segment(model: SegmentModel) -> Iterator[Block]:
    if not model.chosen:
        return
    yield Text(
        "Each bar says how far the segment is from all rows in that column: its own median or share, and then theirs."
    )
    yield Figures([_profile(f"Segment {at + 1}", each) for at, each in enumerate(model.profiles)], is_roomy=True)
    if model.leaf_profiles:
        yield Text("Sub-segments", "heading")
        pairs = zip(model.leaf_names, model.leaf_profiles, strict=True)
        yield Grid(
            [["name", "rule", "share"], *([name, told.rule_words(each), percent(each.share)] for name, each in pairs)],
            2,
        )


def _profile(name: str, profile: Profile) -> Figure:
    items = [
        Bar(
            each.column,
            each.size,
            f"{shortened(each.typical, 20)} vs {shortened(each.overall, 12)}",
            colour=int(each.size < 0),
        )
        for each in profile.traits[:MOST_BARS]
    ]
    return Figure(
        f"{name}: {percent(profile.share)} of the rows",
        told.rule_words(profile),
        bars(Scale(spans=[-1, 1], ticks=()), items),
    )


def _tried(model: SegmentModel) -> Iterator[Block]:
    rows = [["method", "separated into", "overlapping, into", "most stable"]]
    for method in dict.fromkeys(each.method for each in model.tried):
        own = [each for each in model.tried if each.method == method]
        counts = [
            sorted({each.segments for each in own if (each.kind == "separated") == side}) for side in (True, False)
        ]
        best = max(
            (each for each in own if each.stability is not None), key=lambda each: each.stability or 0, default=None
        )
        spans = [" to ".join(map(str, dict.fromkeys([*each[:1], *each[-1:]]))) for each in counts]
        rows.append(
            [TITLES[method], *spans, f"{best.segments}: {percent(best.stability or 0)}" if best else "not tested"]
        )
    if len(rows) > 1:
        yield Text("Partitions are resampled from the finest down, until one comes again.")
        yield Grid(rows)


def reduction_page(model: ReductionModel, sight: Sight | None, notes: Sequence[str]) -> Page:
    is_map = model.method == TSNE
    kept = (
        Tile("trustworthiness", number(model.neighbourly))
        if is_map
        else Tile("variance kept", percent(sum(model.shares)))
    )
    return _page(
        "A map" if is_map else "Principal components" if model.method == "pca" else "Factors",
        model.source,
        [*told.reduction_verdict(model), *told.sample_lines(model.source, "It was fitted on")],
        [
            Tile("coordinates", str(len(model.names)), f"from {counted(len(model.source.schema.columns), 'column')}"),
            kept,
        ],
        notes,
        overview=_coordinates(model, sight),
        loadings=_loadings(model),
    )


def _coordinates(model: ReductionModel, sight: Sight | None) -> Iterator[Block]:
    figures = []
    for pair in (
        list(combinations(range(min(len(model.names), 3)), 2))[: 3 if model.method == TSNE else 1] if sight else ()
    ):
        assert sight
        everyone = [("", 0, np.ones(len(sight.places), bool))]
        figures.append(_scatter("The rows", "", sight.places[:, pair], everyone, [model.names[at] for at in pair]))
    if shares := model.shares[:MOST_LISTED]:
        items = [Bar(name, share, percent(share)) for name, share in zip(model.names, shares[:8], strict=False)]
        figures.append(
            Figure("Variance", "The share of all that each accounts for.", bars(Scale(is_share=True), items))
        )
    ranked = sorted(model.explained.items(), key=lambda each: -each[1])
    shown = ranked if len(ranked) <= 10 else ranked[:5] + ranked[-5:]
    caption = "The share of each one's variance that is kept" + ": the five best and the five worst" * (
        len(ranked) > 10
    )
    figures.append(
        Figure(
            "Your columns",
            f"{caption}.",
            bars(Scale(spans=[1], is_share=True), [Bar(*each, percent(each[1])) for each in shown]),
        )
    )
    yield Figures(figures, is_roomy=True)


def _loadings(model: ReductionModel) -> Iterator[Block]:
    yield Text("The columns that each coordinate goes with most, by their correlation.")
    figures = []
    for at, name in enumerate(model.names[:12]):
        items = [
            Bar(told.loading_name(each), value := each.correlations[at], f"{value:+.2f}", colour=int(value < 0))
            for each in told.strongest(model, at, MOST_BARS)
        ]
        figures.append(Figure(name, "", bars(Scale(spans=[-1, 1], ticks=()), items)))
    yield Figures(figures)


def detector_page(model: DetectorModel, sight: Sight | None, notes: Sequence[str]) -> Page:
    tiles = [
        Tile(
            "flagged", percent(float(np.mean(sight.marks > model.threshold)) if sight else model.flagged), "of the rows"
        ),
        Tile("false alarms", percent(model.false_alarms), "of ordinary rows"),
        Tile("threshold", number(model.threshold), "an ordinary row scores about 0"),
    ]
    lead = [*told.detector_verdict(model), *told.sample_lines(model.source, "Distances are to")]
    oddest: list[Block] = [Grid([["row", "why", "score"], *sight.oddest], 2)] if sight else []
    return _page(
        "Anomalies", model.source, lead, tiles, notes, overview=_scores(model, sight), the_oddest_rows=iter(oddest)
    )


def _scores(model: DetectorModel, sight: Sight | None) -> Iterator[Block]:
    figures = []
    if sight:
        is_flagged, ordered = sight.marks > model.threshold, np.sort(sight.marks)[::-1]
        ranks = np.unique(np.geomspace(1, len(ordered), 200).astype(int))
        reached = Series("line", ordered[ranks - 1], ranks / len(ordered))
        chart = plot(
            Scale("score"),
            Scale("share of rows that reach it", is_log=True, is_share=True),
            reached,
            upright(model.threshold, "threshold"),
            height=300,
        )
        figures.append(Figure("Scores", "A shelf is a crowd of rows that lies apart.", chart))
        groups = [("ordinary", GREY, ~is_flagged), ("flagged", 1, is_flagged)]
        figures.append(
            _scatter("The rows", "In the two directions that show most, with far ones drawn in.", sight.places, groups)
        )
    if items := [Bar(name, share, percent(share)) for name, share in list(model.culprits.items())[:10]]:
        figures.append(
            Figure("First reasons", "Among the training rows that were flagged.", bars(Scale(is_share=True), items))
        )
    yield from [Figures(figures, is_roomy=True)] * bool(figures)
