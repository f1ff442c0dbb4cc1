"""The options of `fit` that state the problem and steer the search."""

from typing import Annotated, Any

from typer import Option

Many = list[str] | None


def _option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text)


def problem_options(
    problem: Annotated[
        str | None, _option("FILE", "A problem.toml with any of these options. See fitwright init.")
    ] = None,
    task: Annotated[
        str | None,
        _option(
            "NAME", "binary, multiclass, ordinal, multilabel, regression, multioutput or ranking. Inferred by default."
        ),
    ] = None,
    order: Annotated[Many, _option("A,B,C", "The classes from lowest to highest. Repeatable.")] = None,
    query: Annotated[str | None, _option("COL", "Rank the rows that share a value here.")] = None,
    drop: Annotated[Many, _option("COL", "Leave a column out. Repeatable.")] = None,
    keep: Annotated[Many, _option("COL", "Use a column that looks like an ID or a leak. Repeatable.")] = None,
    monotone: Annotated[Many, _option("COL=up|down", "Which way the answer moves with a column. Repeatable.")] = None,
    criterion: Annotated[str | None, _option("NAME", "What to aim for, such as f1, roc_auc, mae or ndcg@10.")] = None,
    cost: Annotated[
        Many, _option("TRUE:PREDICTED=AMOUNT", "What an error costs: a number or a column. Repeatable.")
    ] = None,
    under: Annotated[float | None, _option("AMOUNT", "The cost of each unit too low.")] = None,
    over: Annotated[float | None, _option("AMOUNT", "The cost of each unit too high.")] = None,
    loss: Annotated[Many, _option("ERROR=COST", "A point of a convex piecewise-linear loss. Repeatable.")] = None,
    quantile: Annotated[Many, _option("Q,...", "Predict these quantiles, such as 0.1,0.5,0.9.")] = None,
    weight: Annotated[str | None, _option("COL", "How much each row counts.")] = None,
) -> None:
    """What is given, what to find, and the criterion."""


def validation_options(
    validation: Annotated[
        str | None, _option("NAME", "kfold, stratified, repeated, holdout, loo or bootstrap.")
    ] = None,
    folds: Annotated[int | None, _option("N", "How many parts the rows are dealt into.")] = None,
    repeats: Annotated[int | None, _option("N", "How many dealings or bootstrap draws.")] = None,
    group: Annotated[str | None, _option("COL", "Keep rows that share a value here in one fold, or none.")] = None,
    time: Annotated[str | None, _option("COL", "Judge each model on rows later than it learned from.")] = None,
    gap: Annotated[str | None, _option("LENGTH", "Time to leave between learning and judging, such as 7d.")] = None,
    test: Annotated[str | None, _option("FILE", "Labelled rows for a sealed test.")] = None,
    holdout: Annotated[float | None, _option("SHARE", "The share of DATA to seal as a test.")] = None,
) -> None:
    """How a model is judged."""


def search_options(
    learners: Annotated[
        Many, _option("NAME,...", "The learners that may join the blend. See fitwright learners.")
    ] = None,
    settings: Annotated[
        Many, _option("LEARNER.SETTING=VALUE", "A value, values A,B,C or a range A..B. Repeatable.", "--set")
    ] = None,
    select: Annotated[str | None, _option("METHOD", "Choose columns within each fold. See fitwright select.")] = None,
    reduce: Annotated[str | None, _option("METHOD[:N]", "Learn from components: pca or factors.")] = None,
    simple: Annotated[
        bool, Option("--simple", help="Take the simplest model within noise of the best, and print it.")
    ] = False,
    trials: Annotated[int | None, _option("N", "Stop after this many trials of each learner.")] = None,
    seed: Annotated[int | None, _option("N", "For the folds and the learners.")] = None,
    threads: Annotated[int | None, _option("N", "The most cores to use.")] = None,
    include_rows: Annotated[
        bool, Option("--include-rows", help="Let the model file and the report hold training rows.")
    ] = False,
    max_latency_ms: Annotated[float | None, _option("N", "The most time that one row should take.")] = None,
    replay: Annotated[str | None, _option("MODEL", "Make this model again, with its options and plan.")] = None,
    quiet: Annotated[bool, Option("--quiet", help="Print no progress or findings.")] = False,
) -> None:
    """What the search may do."""
