"""The commands for a table without a target."""

from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Option

from fitwright.api import unlabelled_verbs as verbs
from fitwright.cli import reading, reporting
from fitwright.cli.output import Data, Targets, json_option, show, unused_name
from fitwright.cli.sharing import with_options

app = typer.Typer()
Many = list[str] | None
Seconds = Annotated[float | None, Option(metavar="N", help="The limit for the search; 30 by default.")]
Share = float | None


def _table_options(
    drop: Annotated[Many, Option(metavar="COL", help="Leave a column out. Repeatable.")] = None,
    report: Annotated[str | None, Option(metavar="FILE.html", help="Write a report.")] = None,
    quiet: Annotated[bool, Option("--quiet", help="Print no findings.")] = False,
) -> None:
    """For every such command."""


def _column_options(
    keep: Annotated[Many, Option(metavar="COL", help="Use a column in any case. Repeatable.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="For the samples.")] = None,
) -> None:
    """For those that weigh columns."""


def _model_options(
    out: Annotated[
        str | None, Option(metavar="MODEL", help="Where to save the model. By default, a new .fw file here.")
    ] = None,
    answers: Annotated[str | None, Option(metavar="FILE", help="Also write an answer for each row of DATA.")] = None,
) -> None:
    """For those that make a model."""


_READING = (_table_options, reading.options, reading.training_options, json_option)
_FITTING = (_model_options, _column_options, *_READING)


def _run(verb: Callable[..., Any], stated: dict[str, Any], ending: str | None) -> None:
    """`ending` is that of an output which the user did not name."""
    stated = stated.pop("options") | stated
    as_json, stated["kinds"] = stated.pop("as_json"), reading.parse_kinds(stated["kinds"])
    stated["out"] = stated["out"] or (ending and unused_name(stated["data"], ending))
    result = verb(**stated)
    files = {name: stated[name] for name in ("out", "answers", "itemsets", "report") if stated.get(name)}
    files = {
        "model" if ending == ".fw" and name == "out" else f"{name}_file" if name == "itemsets" else name: path
        for name, path in files.items()
    }
    show(result.to_dict() | files if as_json else f"{result}" + f"\n\nSaved {', '.join(files.values())}" * bool(files))


@app.command()
@with_options(*_FITTING)
def cluster(
    data: Data,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help="kmeans, mixture, agglomerative, hdbscan, dbscan or mean_shift. By default all."),
    ] = None,
    clusters: Annotated[int | None, Option(metavar="N", help="How many. By default, the most that are stable.")] = None,
    seconds: Seconds = None,
    **options: Any,
) -> None:
    """Find the segments of a table, and describe each."""
    _run(verbs.cluster, locals(), ".fw")


@app.command()
@with_options(*_FITTING)
def reduce(
    data: Data,
    method: Annotated[str | None, Option(metavar="NAME", help="pca, factors or tsne. By default pca.")] = None,
    dimensions: Annotated[int | None, Option(metavar="N", help="By default, those that stand above noise.")] = None,
    seconds: Seconds = None,
    **options: Any,
) -> None:
    """Give each row a few coordinates: components, factors, or a place on a map."""
    _run(verbs.reduce, locals(), ".fw")


@app.command()
@with_options(reporting.page_options, *_FITTING)
def anomalies(
    data: Data,
    clean: Annotated[bool, Option("--clean", help="DATA is known to hold no anomalies.")] = False,
    false_alarms: Annotated[float, Option(metavar="SHARE", help="Of ordinary rows, that may be flagged.")] = 0.01,
    **options: Any,
) -> None:
    """Learn what is ordinary, to score and flag rows that are not."""
    _run(verbs.anomalies, locals(), ".fw")


@app.command()
@with_options(_column_options, *_READING)
def select(
    data: Data,
    target: Targets = None,
    method: Annotated[str | None, Option(metavar="NAME", help="forest, tree, forward, backward or filters.")] = None,
    max_gaps: Annotated[Share, Option(metavar="SHARE", help="Of blanks in a column; 0.95 by default.")] = None,
    max_sameness: Annotated[Share, Option(metavar="SHARE", help="Of its commonest value; 0.999 by default.")] = None,
    max_correlation: Annotated[Share, Option(metavar="R", help="With a column that stays; 0.98 by default.")] = None,
    task: Annotated[str | None, Option(metavar="NAME", help="As for fit. Inferred by default.")] = None,
    group: Annotated[str | None, Option(metavar="COL", help="Keep rows that share a value in one fold.")] = None,
    time: Annotated[str | None, Option(metavar="COL", help="Judge on rows later than those learned from.")] = None,
    seconds: Seconds = None,
    out: Annotated[str | None, Option(metavar="FILE", help="Write the table with only the kept columns.")] = None,
    **options: Any,
) -> None:
    """Find the fewest columns that do about as well as any."""
    _run(verbs.select, locals() | {"target": target or None}, None)


@app.command()
@with_options(*_READING)
def rules(
    data: Data,
    basket: Annotated[Many, Option(metavar="COL", help="Which basket a row is in. Repeatable.")] = None,
    item: Annotated[str | None, Option(metavar="COL", help="Which item a row is.")] = None,
    time: Annotated[str | None, Option(metavar="COL", help="Find ordered patterns in each basket's history.")] = None,
    layout: Annotated[str | None, Option(metavar="NAME", help="long, lines or table. Inferred by default.")] = None,
    support: Annotated[
        str | None, Option(metavar="SHARE", help="The least share of baskets. Chosen by default.")
    ] = None,
    confidence: Annotated[str, Option(metavar="SHARE", help="The least confidence of a rule.")] = "0.5",
    max_size: Annotated[int | None, Option(metavar="N", help="The most items in an itemset.")] = None,
    prune: Annotated[bool, Option("--prune", help="Drop rules that are redundant, or could be chance.")] = False,
    out: Annotated[
        str | None, Option(metavar="FILE", help="Where to write the rules. By default, a new file here.")
    ] = None,
    itemsets: Annotated[str | None, Option(metavar="FILE", help="Also write the frequent itemsets.")] = None,
    **options: Any,
) -> None:
    """Find what goes together: frequent itemsets and their rules."""
    _run(verbs.rules, locals(), "-rules.csv")
