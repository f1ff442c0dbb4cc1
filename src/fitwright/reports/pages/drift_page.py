"""Drift as a page."""

from collections.abc import Iterator

import numpy as np

from fitwright.data.spelling import counted
from fitwright.monitoring.column_drift import FEWEST_ROWS, ColumnDrift
from fitwright.monitoring.drift import Drift
from fitwright.reports.drift import column_rows, headline, score_lines
from fitwright.reports.pages.charts import Bar, bars
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Page, Points, Text, Tile, sections
from fitwright.reports.pages.scales import Scale
from fitwright.reports.words import Finding, number, percent, shortened, title

MOST_DRAWN, FEWEST_DRAWN, MOST_TABLED = 12, 3, 2000
LEGEND = "Bars are the new rows, and black ticks the rows before."


def drift_page(found: Drift, findings: list[Finding]) -> Page:
    now = found.measured.score if found.measured else found.estimated
    tiles = [
        Tile("new rows", f"{found.rows:,}", f"against {found.reference_rows:,}"),
        Tile("columns that drifted", f"{len(found.drifted):,}", f"of {len(found.columns):,}"),
        Tile(f"{title(found.expected.criterion)} before", number(found.expected.value), "on held-out rows"),
    ]
    if now:
        tiles.append(
            Tile(f"{title(now.criterion)} now", number(now.value), "measured" if found.measured else "estimated")
        )
    is_tested = min(found.rows, found.reference_rows) >= FEWEST_ROWS
    parts = sections(
        where_they_differ=drift_figures(found, MOST_DRAWN),
        links_between_columns=_links(found),
        all_tests=_table(found) if is_tested else (),
        notes=[Points(found.notes)] * bool(found.notes),
    )
    lead = [headline(found), *score_lines(found)]
    subtitle = f"{counted(found.rows, 'row')} of {found.name}, against the rows that came before"
    return Page("Drift", subtitle, lead, tiles, "Findings", findings, "", parts, footnote="")


def drift_figures(found: Drift, most: int) -> Iterator[Block]:
    drawn = [*found.columns[: int(np.clip(len(found.drifted), FEWEST_DRAWN - 1, most - 1))], *found.predictions[:1]]
    if figures := [_figure(each) for each in drawn if each.shares]:
        yield Text(f"Drifted columns come first, and then those that the model relies on most. {LEGEND}")
        yield Figures(figures)


def _figure(column: ColumnDrift) -> Figure:
    colour = int(bool(column.changes))
    items = [
        Bar(each.where, each.after, f"{percent(each.before)} → {percent(each.after)}", colour=colour, mark=each.before)
        for each in column.shares
    ]
    reliance = "" if column.reliance is None else f", {percent(column.reliance)} of the model's reliance"
    return Figure(
        shortened(column.column, 100), f"{column.status.capitalize()}{reliance}.", bars(Scale(ticks=()), items)
    )


def _links(found: Drift) -> Iterator[Block]:
    if found.joint and found.joint.pairs:
        yield Text("Pairs whose rank correlation changed by more than noise.")
        rows = [
            [*map(shortened, each.columns), f"{each.before:z.2f}", f"{each.after:z.2f}"] for each in found.joint.pairs
        ]
        yield Grid([["column", "with", "before", "now"], *rows], 2)


def _table(found: Drift) -> Iterator[Block]:
    yield Text(
        "Reliance is a column's share of what moves the model's answers. Change is the share of rows that would have "
        "to change for the two samples to agree. A slight one is sure, but too small to count. "
        "The p-values allow for all the tests on this page."
    )
    yield Grid(column_rows(found, MOST_TABLED), 2)
