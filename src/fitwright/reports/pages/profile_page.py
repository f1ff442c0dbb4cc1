"""A table's profile as a page."""

from collections.abc import Iterator

import numpy as np

from fitwright.data.spelling import counted, quote
from fitwright.profiling.columns import Summary
from fitwright.profiling.profile import Profile
from fitwright.profiling.relations import MOST_LISTED, Relations, Scatter
from fitwright.reports.pages.charts import Bar, Panels, Plot, Series, bars, matrix, plot
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Page, Points, Text, Tile, sections
from fitwright.reports.pages.scales import Scale
from fitwright.reports.table_findings import gist, headline, other_notes
from fitwright.reports.words import Finding, percent, shortened

MOST_DRAWN, MOST_TABLED = 120, 5000


def profile_page(profile: Profile, findings: list[Finding]) -> Page:
    gaps = sum(each.gaps for each in profile.columns) / max(profile.rows * len(profile.columns), 1)
    tiles = [
        Tile("rows", f"{profile.rows:,}"),
        Tile("columns", f"{len(profile.columns):,}", f"{len(profile.columns) - len(profile.left_out):,} usable"),
        Tile("blank cells", percent(gaps)),
        Tile("duplicate rows", f"{profile.duplicates.rows:,}"),
    ]
    notes = other_notes(profile, findings)
    parts = sections(
        columns=_columns(profile, {name for each in findings for name in each.columns[:20]}),
        associations=_associations(profile.relations),
        scatter_matrix=_scatter(profile),
        reading=[Points(notes)] * bool(notes),
    )
    return Page(
        f"A profile of {profile.name}",
        headline(profile),
        (),
        tiles,
        "Findings",
        findings,
        "Nothing seems wrong.",
        parts,
    )


def _columns(profile: Profile, noted: set[str]) -> Iterator[Block]:
    noted = noted | {pair.columns[0] for pair in profile.relations.with_target[:20]} | {profile.columns[0].name}
    drawn = {each.name for each in sorted(profile.columns, key=lambda each: each.name not in noted)[:MOST_DRAWN]}
    yield Figures([_card(profile, each) for each in profile.columns if each.name in drawn])
    if rest := [each for each in profile.columns if each.name not in drawn]:
        more = f" --json has the last {len(rest) - MOST_TABLED:,}." * (len(rest) > MOST_TABLED)
        yield Text(f"The other {counted(len(rest), 'column')}, in brief.{more}")
        rows = [
            [
                shortened(each.name),
                gist(each, profile.rows),
                each.kind,
                percent(each.gaps / profile.rows),
                f"{each.distinct:,}",
            ]
            for each in rest[:MOST_TABLED]
        ]
        yield Grid([["column", "holds", "kind", "gaps", "values"], *rows], text_columns=2)


def _card(profile: Profile, column: Summary) -> Figure:
    about = [column.kind.value if column.levels else column.about, counted(column.distinct, "value")]
    about += [f"{percent(column.gaps / profile.rows)} blank"] * bool(column.gaps)
    about += [f"{counted(column.outliers.count, 'outlier')} not drawn"] if column.outliers else []
    about += ["the target"] * bool(profile.balance and profile.balance.target == column.name)
    chart = None
    if column.levels:
        items = [Bar(label, count, percent(count / profile.rows)) for label, count in column.levels]
        others = profile.rows - column.gaps - sum(count for _, count in column.levels)
        items += [
            Bar(f"({column.distinct - len(items):,} more)", others, percent(others / profile.rows), colour=5)
        ] * bool(others)
        chart = bars(Scale(ticks=()), items)
    elif count := len(column.histogram):
        ticks = list(zip((0, count), column.span, strict=True)) if count > 1 else [(0.5, column.span[0])]
        shape = Series("bars", np.arange(count + 1), column.histogram)
        chart = plot(Scale(ticks=ticks), Scale(spans=[0], ticks=()), shape, height=84)  # type: ignore[assignment]
    order = ("least", "greatest", "25%", "75%", "median", "mean", "deviation", "mean length")
    facts = sorted(column.words, key=lambda each: order.index(each[0]))
    return Figure(shortened(column.name, 100), ", ".join(about), chart, facts)


def _associations(found: Relations) -> Iterator[Block]:
    if found.paired < 2 and not found.with_target:
        return
    yield Text(
        f"From 0 for none to 1 where one column fixes the other, for columns of any kinds, on {found.rows:,} rows. "
        f"Pairs are among {counted(found.paired, 'column')}."
    )
    figures = []
    if found.with_target:
        items = [Bar(each.columns[0], each.strength, f"{each.strength:.2f}") for each in found.with_target[:10]]
        figures.append(Figure("With the target", "Each column by itself.", bars(Scale(spans=[1]), items)))
    if len(found.drawn) > 1:
        texts = [[f"{each:.1f}" for each in row] for row in found.matrix]
        chart = matrix(found.drawn, found.matrix.round(1), texts, "", "")
        figures.append(
            Figure(
                "Between columns",
                f"The {len(found.drawn)} most closely linked. White is chance, the diagonal is 1.",
                chart,
            )
        )
    yield Figures(figures)
    rows = [[*map(shortened, each.columns), f"{each.strength:.2f}"] for each in found.pairs[:MOST_LISTED]]
    yield Grid([["column", "with", "strength"], *rows], 2) if rows else Text("No pair is linked by more than chance.")


def _scatter(profile: Profile) -> Iterator[Block]:
    if (found := profile.relations.scatter) is None:
        return
    order = np.argsort(-np.bincount(found.colours), kind="stable").tolist()
    plots = tuple(_panel(found, across, up, order) for up, across in np.ndindex(len(found.columns), len(found.columns)))
    legend = tuple(("dots", at, shortened(name, 40)) for at, name in enumerate(found.legend))
    caption = f"{len(found.values):,} rows. Outliers are left out, and columns of few values are jittered."
    caption += (
        f" Coloured by {quote(profile.balance.target)}; rare classes are drawn more than their share."
        if profile.balance
        else ""
    )
    chart = Panels(tuple(shortened(each, 28) for each in found.columns), plots, legend)
    yield Figures([Figure("Pairs of the most telling numbers", caption, chart, is_wide=True)])


def _panel(found: Scatter, across: int, up: int, order: list[int]) -> Plot:
    x, y = found.values[:, across], found.values[:, up]
    clouds = [
        Series("cloud", x[found.colours == at], y[found.colours == at], colour=at) for at in order if across != up
    ]
    return plot(Scale(found.ranges[across], ticks=()), Scale(ticks=()), *clouds)
