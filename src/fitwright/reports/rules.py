"""Association rules, in words and as a page."""

from dataclasses import dataclass

import polars as pl

from fitwright.data.spelling import counted
from fitwright.reports.findings import without_cells
from fitwright.reports.pages.charts import Bar, Series, bars, plot
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Page, Points, Text, Tile, sections
from fitwright.reports.pages.scales import Scale
from fitwright.reports.words import number, paragraph, percent, shortened

MOST_PRINTED, MOST_LISTED, MOST_DRAWN = 8, 40, 3000


@dataclass(frozen=True)
class Rules:
    rules: pl.DataFrame
    itemsets: pl.DataFrame
    baskets: int
    support: float
    confidence: float
    is_ordered: bool
    pruned: int
    notes: tuple[str, ...]

    @property
    def noun(self) -> str:
        return "ordered pattern" if self.is_ordered else "itemset"


def verdict(found: Rules) -> list[str]:
    lines = [
        f"Found {counted(len(found.itemsets), found.noun)} and {counted(len(found.rules), 'rule')} in "
        f"{counted(found.baskets, 'basket')}, at support {found.support:g} and confidence {found.confidence:g}."
    ]
    lines += [f"Dropped {found.pruned:,} more that are redundant, or could be chance."] * bool(found.pruned)
    return lines + ["For more, lower --support or --confidence."] * found.rules.is_empty()


def rules_text(found: Rules) -> str:
    arrow = "and later" if found.is_ordered else "->"
    top = [
        paragraph(
            f"  {number(lift):>6}  {percent(confidence):>10}  {shortened(left, 150)} {arrow} {shortened(right, 150)}",
            " " * 22,
        )
        for left, right, _, confidence, lift, *_ in found.rules.head(MOST_PRINTED).iter_rows()
    ]
    return "\n".join([*map(paragraph, verdict(found)), *["", "    lift  confidence  rule"] * bool(top), *top])


def rules_page(found: Rules) -> Page:
    tiles = [
        Tile("baskets", f"{found.baskets:,}"),
        Tile(f"{found.noun}s", f"{len(found.itemsets):,}"),
        Tile("rules", f"{len(found.rules):,}"),
    ]
    singles = found.itemsets.filter(pl.col("size") == 1).head(9)
    items = [Bar(name, share, percent(share)) for name, share in singles.select("items", "support").iter_rows()]
    figures = (
        [Figure("The commonest items", "The share of baskets that have each.", bars(Scale(is_share=True), items))]
        if items
        else []
    )
    listed: list[Block] = []
    if not found.rules.is_empty():
        some = found.rules.gather_every(1 + len(found.rules) // MOST_DRAWN)
        cloud = Series("cloud", some["support"].to_numpy(), some["lift"].to_numpy())
        chart = plot(Scale("support", is_share=True), Scale("lift"), cloud, height=300)
        figures.append(Figure("The rules", "Higher is more surprising, and further right is more common.", chart))
        rows = [
            [shortened(left, 200), shortened(right, 200), percent(support), percent(confidence), number(lift)]
            for left, right, support, confidence, lift, *_ in found.rules.head(MOST_LISTED).iter_rows()
        ]
        about = "Confidence is how often the right side comes with the left, and lift is that over its usual share."
        listed = [
            Text(about),
            Grid([["if", "then later" if found.is_ordered else "then", "support", "confidence", "lift"], *rows], 2),
        ]
    parts = sections(
        overview=[Figures(figures, is_roomy=True)] * bool(figures),
        the_rules_with_most_lift=listed,
        notes=[Points(list(map(without_cells, found.notes)))] * bool(found.notes),
    )
    return Page(
        "Association rules",
        "What goes together, which need not be cause and effect",
        verdict(found),
        tiles,
        "",
        [],
        "",
        parts,
        "",
    )
