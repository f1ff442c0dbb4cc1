"""The verbs for a table without a target. Each imports what it needs when it is called."""

from collections.abc import Iterable
from time import monotonic
from typing import TYPE_CHECKING, Any

from fitwright.api.verbs import Names, PathLike

if TYPE_CHECKING:
    from fitwright.api.findings import Rules, Selection
    from fitwright.api.unlabelled import Detector, Reduction, Segments


def cluster(
    data: Any,
    *,
    method: str | None = None,
    clusters: int | None = None,
    drop: Names = None,
    keep: Names = None,
    seconds: float | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    answers: PathLike | None = None,
    report: PathLike | None = None,
    quiet: bool = False,
    **reading: Any,
) -> "Segments":
    """Finds the segments of a table, or that it has none.

    Args:
        data: Any table that `fit` takes.
        method: "kmeans", "mixture", "agglomerative", "hdbscan", "dbscan" or "mean_shift". By default all are tried.
        clusters: How many segments. By default, the most that are stable.
        drop: Columns to leave out.
        keep: Columns to use in full, even if they look like identifiers or go with no other.
        seconds: The limit for the search; 30 by default.
        seed: For the samples.
        out: Where to save the model.
        answers: Where to write what `predict` gives for `data`.
        report: Where to write the report, as HTML.
        quiet: Print nothing.
        **reading: To override the reader, as for `fit`.
    """
    keywords, started = dict(locals()), monotonic()
    from fitwright.api.unlabelled_fitting import cluster_with

    return cluster_with(keywords, started)


def reduce(
    data: Any,
    *,
    method: str | None = None,
    dimensions: int | None = None,
    drop: Names = None,
    keep: Names = None,
    seconds: float | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    answers: PathLike | None = None,
    report: PathLike | None = None,
    quiet: bool = False,
    **reading: Any,
) -> "Reduction":
    """Gives each row a few coordinates.

    `method` is "pca" (the default), "factors" or "tsne". By default there are as many `dimensions` as stand above
    noise, and a map has 2. More `seconds` make a finer map. The other keywords are those of `cluster`.
    """
    keywords, started = dict(locals()), monotonic()
    from fitwright.api.unlabelled_fitting import reduce_with

    return reduce_with(keywords, started)


def anomalies(
    data: Any,
    *,
    clean: bool = False,
    false_alarms: float = 0.01,
    drop: Names = None,
    keep: Names = None,
    seed: int | None = None,
    out: PathLike | None = None,
    answers: PathLike | None = None,
    report: PathLike | None = None,
    include_rows: bool = False,
    quiet: bool = False,
    **reading: Any,
) -> "Detector":
    """Learns what is ordinary, to score and flag rows that are not.

    With `clean`, the data is known to hold no anomalies. `false_alarms` is the share of ordinary rows that may be
    flagged. `include_rows` lets the report print the odd cells. The other keywords are those of `cluster`.
    """
    keywords, started = dict(locals()), monotonic()
    from fitwright.api.unlabelled_fitting import anomalies_with

    return anomalies_with(keywords, started)


def select(
    data: Any,
    target: str | Iterable[str] | None = None,
    *,
    method: str | None = None,
    max_gaps: float | None = None,
    max_sameness: float | None = None,
    max_correlation: float | None = None,
    task: str | None = None,
    group: str | None = None,
    time: str | None = None,
    drop: Names = None,
    keep: Names = None,
    seconds: float | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    report: PathLike | None = None,
    quiet: bool = False,
    **reading: Any,
) -> "Selection":
    """Finds the fewest columns that predict `target` within noise of the best. Without one, it only filters.

    Args:
        data: Any table that `fit` takes.
        target: The column to predict.
        method: "forest" (the default), "tree", "forward", "backward" or "filters".
        max_gaps: The share of blanks above which a column goes; 0.95 by default.
        max_sameness: Likewise for the share of its commonest value; 0.999 by default.
        max_correlation: Likewise for its rank correlation with a column that stays; 0.98 by default.
        task: As for `fit`, and so are `group`, `time`, `drop`, `seconds` and `seed`.
        keep: Columns that stay in any case.
        out: Where to write the table with only the kept columns.
        report: Where to write the report, as HTML.
        quiet: Print nothing.
        **reading: To override the reader, as for `fit`.
    """
    keywords, started = dict(locals()), monotonic()
    from fitwright.api.findings import select_with

    return select_with(keywords, started)


def rules(
    data: Any,
    *,
    basket: Names = None,
    item: str | None = None,
    time: str | None = None,
    layout: str | None = None,
    support: float | str | None = None,
    confidence: float | str = 0.5,
    max_size: int | None = None,
    prune: bool = False,
    drop: Names = None,
    out: PathLike | None = None,
    itemsets: PathLike | None = None,
    report: PathLike | None = None,
    quiet: bool = False,
    **reading: Any,
) -> "Rules":
    """Finds frequent itemsets, and the rules between them.

    Args:
        data: A long table, a file of one basket a line, a list of lists, or an ordinary table.
        basket: In a long table, the column that says which basket a row is in.
        item: And the column that says which item.
        time: With it, each basket is a customer's history, and patterns are ordered.
        layout: "long", "lines" or "table". Inferred by default.
        support: The least share of baskets that an itemset is in. By default, one that gives some hundreds of rules.
        confidence: The least confidence of a rule.
        max_size: The most items in an itemset or a pattern.
        prune: Drops rules that are redundant, or could be chance.
        drop: Columns of an ordinary table to leave out.
        out: Where to write the rules.
        itemsets: Where to write the itemsets.
        report: Where to write the report, as HTML.
        quiet: Print nothing.
        **reading: To override the reader, as for `fit`.
    """
    keywords = dict(locals())
    from fitwright.api.findings import rules_with

    return rules_with(keywords)
