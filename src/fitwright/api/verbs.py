"""The verbs. Each imports what it needs when it is called, so `import fitwright` is instant."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from fitwright.errors import InputError

if TYPE_CHECKING:
    from fitwright.api.documents import Comparison, DriftReport, Profile, Report
    from fitwright.api.model import Model
    from fitwright.model.record import Evaluation

PathLike = str | os.PathLike[str]
Names = str | Iterable[str] | None


def fit(
    data: Any,
    target: str | int | Iterable[str | int] | None = None,
    *,
    seconds: float | None = None,
    problem: PathLike | None = None,
    task: str | None = None,
    order: Iterable[Any] | None = None,
    query: str | None = None,
    drop: Names = None,
    keep: Names = None,
    monotone: Mapping[str, str] | Names = None,
    criterion: str | Callable[..., Any] | None = None,
    cost: Mapping[Any, Any] | Names = None,
    under: float | None = None,
    over: float | None = None,
    loss: Mapping[float, float] | Iterable[Any] | None = None,
    quantile: float | Iterable[float] | None = None,
    weight: str | None = None,
    validation: str | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    group: str | None = None,
    time: str | None = None,
    gap: str | float | None = None,
    test: Any = None,
    holdout: float | None = None,
    learners: Any = None,
    settings: Mapping[str, Any] | Names = None,
    simple: bool = False,
    trials: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    include_rows: bool = False,
    max_latency_ms: float | None = None,
    replay: "PathLike | Model | None" = None,
    out: PathLike | None = None,
    report: PathLike | None = None,
    sensitive: Names = None,
    real_use: Any = None,
    quiet: bool = False,
    **preparing: Any,
) -> "Model":
    """Learns to predict `target` from the other columns of `data`, within `seconds`.

    Args:
        data: A path, a polars or pandas frame, an Arrow table, a NumPy array, or a list of dicts.
        target: The column to predict, or several.
        seconds: The limit for the whole call; 30 by default.
        problem: A TOML file with any of these keywords. Those given here override it.
        task: "binary", "multiclass", "ordinal", "multilabel", "regression", "multioutput" or "ranking". Inferred
            by default.
        order: The classes from lowest to highest.
        query: The column within whose values rows are ranked.
        drop: Columns to leave out.
        keep: Columns to learn from even if they look like identifiers or leaks.
        monotone: For some columns, "up", "down" or "either".
        criterion: What to aim for: the name of a metric, or a function of the truth and the answers.
        cost: What each error costs, such as `{"bad:good": 5}`. An amount may be a column, as in "0.5 * loan".
        under: The cost of each unit by which a number is too low.
        over: The cost of each unit by which it is too high.
        loss: Errors and their costs, which are joined into a convex piecewise-linear loss.
        quantile: One or several quantiles to predict.
        weight: The column that says how much each row counts.
        validation: "kfold", "stratified", "repeated", "holdout", "loo" or "bootstrap".
        folds: How many parts the rows are dealt into.
        repeats: How many dealings or bootstrap draws.
        group: The column whose rows stay in one fold, or "none". By default one is looked for.
        time: The column by which models are judged on later rows.
        gap: The time to leave between learning and judging, such as "7d".
        test: Labelled rows to score the finished model on.
        holdout: The share of `data` to seal as such a test.
        learners: The learners that may join the blend: names, or your own `fitwright.plugins.Learner`.
        settings: For each learner and setting, a value, a list to try, or a `(low, high)` range to search.
        simple: Takes the simplest model within noise of the best, which the summary prints.
        trials: Stops after this many trials of each learner.
        seed: For the folds and the learners.
        threads: The most cores to use.
        include_rows: Lets the model hold training rows, which can make the kernel machine better, and the report
            print those that it cites.
        max_latency_ms: The most time that one row's prediction should take.
        replay: A model to make again, with the options and the plan that it recorded.
        out: Where to save the model.
        report: Where to write the report, as HTML. It takes a few seconds beyond `seconds`.
        sensitive: Columns whose groups are audited. Name one in `drop` too, to audit it without learning from it.
        real_use: A sample of the rows that the model will meet, which the report sets against the training rows.
        quiet: Print nothing. Otherwise progress and findings go to standard error.
        **preparing: To override the reader: `sheet`, `encoding`, `separator`, `header_row`, `decimal`,
            `date_order`, `kinds`, `missing` and `exact_spelling`. To clean: `merge`, `ordinal`, `derive`, `valid`,
            `max_column_gaps`, `max_row_gaps`, `impute`, `bins`, `encode` and `scale`.
    """
    keywords, started = dict(locals()), monotonic()
    from fitwright.api.fitting import fit_with

    return fit_with(keywords, started)


def init(data: Any, target: str | None = None, out: PathLike = "problem.toml", **reading: Any) -> None:
    """Writes a commented problem file for this table. It replaces no file."""
    from fitwright.api.options import reading_options
    from fitwright.api.starting_file import starting_text
    from fitwright.data.writing import atomic_path, check_output

    check_output(out, [data])
    if Path(out).expanduser().exists():
        raise InputError(f"{out} exists, so it was left alone. Choose another name with --out.")
    text = starting_text(data, target, reading_options(reading))
    with atomic_path(os.fspath(out)) as temporary:
        Path(temporary).write_text(text, encoding="utf-8")


def list_learners() -> list[dict[str, Any]]:
    """Each learner's name, what it predicts, and its settings."""
    from fitwright.api.learner_list import listed_learners

    return listed_learners()


def load(path: PathLike) -> "Model":
    """Opens a model file, or the champion of a store. Nothing in it is run."""
    from fitwright.api.model import Model
    from fitwright.model import file

    if Path(path).expanduser().is_dir():
        from fitwright.api.store import Store

        with Store(path) as store:
            return store.model()
    return Model(file.load(os.fspath(path)), file=path)


def predict(model: "PathLike | Model", data: Any, out: PathLike | None = None, **reading: Any) -> Any:
    """`Model.predict` for a model or its file; with `out`, `Model.predict_to_file`."""
    loaded = opened(model)
    return loaded.predict(data, **reading) if out is None else loaded.predict_to_file(data, out, **reading)


def evaluate(model: "PathLike | Model", data: Any, **reading: Any) -> "Evaluation":
    """`Model.evaluate` for a model or its file."""
    return opened(model).evaluate(data, **reading)


def explain(model: "PathLike | Model", data: Any, out: PathLike | None = None, **options: Any) -> Any:
    """`Model.explain` for a model or its file; with `out`, `Model.explain_to_file`."""
    loaded = opened(model)
    return loaded.explain(data, **options) if out is None else loaded.explain_to_file(data, out, **options)


def report(model: "PathLike | Model", data: Any = None, out: PathLike | None = None, **options: Any) -> "Report":
    """`Model.report` for a model or its file."""
    return opened(model).report(out, data=data, **options)


def drift(model: "PathLike | Model", data: Any, out: PathLike | None = None, **options: Any) -> "DriftReport":
    """`Model.drift` for a model or its file."""
    return opened(model).drift(data, out, **options)


def export(model: "PathLike | Model", out: PathLike, **options: Any) -> dict[str, Any]:
    """`Model.export` for a model or its file."""
    return opened(model).export(out, **options)


def compare(
    a: "PathLike | Model", b: "PathLike | Model", data: Any, criterion: Any = None, **reading: Any
) -> "Comparison":
    """A paired test of two models, on labelled rows that neither has learned from."""
    from fitwright.api.documents import Comparison
    from fitwright.api.options import reading_options
    from fitwright.tasks import comparing

    first, second = opened(a), opened(b)
    names = [os.fspath(each) if isinstance(each, str | os.PathLike) else "" for each in (a, b)]
    stated = criterion or first._criterion
    return Comparison(comparing.compare(first._core, second._core, data, reading_options(reading), stated), *names)


def profile(
    data: Any,
    target: str | int | Iterable[str | int] | None = None,
    out: PathLike | None = None,
    *,
    task: str | None = None,
    include_rows: bool = False,
    **reading: Any,
) -> "Profile":
    """What a table holds and what is wrong with it. With `out`, it is also written as one HTML file.

    A `target` adds leaks, imbalance and contradictory rows. `include_rows` spells out rare values.
    """
    from fitwright.api.documents import Profile
    from fitwright.api.options import check_page_output, reading_options, target_names
    from fitwright.problem.problem import Problem
    from fitwright.tasks import profiling

    check_page_output(out, [data])
    targets = () if target is None else target_names(target, data)
    found = profiling.profile(data, Problem(targets, task, reading=reading_options(reading)), include_rows)
    described = Profile(found, [data])
    if out is not None:
        described.save(out)
    return described


def inspect(model: "PathLike | Model") -> str:
    """`Model.inspect` for a model or its file."""
    return opened(model).inspect()


def opened(model: "PathLike | Model") -> "Model":
    return load(model) if isinstance(model, str | os.PathLike) else model
