"""The verbs. Each imports what it needs when it is called, so `import fitwright` is instant."""

import os
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from fitwright.errors import InputError

if TYPE_CHECKING:
    from fitwright.api.documents import Comparison, DriftReport, Profile, Report
    from fitwright.api.forecaster import Forecaster
    from fitwright.api.held import Held
    from fitwright.api.model import Model
    from fitwright.model.record import Evaluation

PathLike = str | os.PathLike[str]
Names = str | Iterable[str] | None
type AnyModel = PathLike | Held[Any]
# For each kind of model, what its file holds and what users hold.
_KINDS = {
    "supervised": ("model.model:Model", "api.model:Model"),
    "forecast": ("forecasting.model:ForecastModel", "api.forecaster:Forecaster"),
    "segments": ("unlabelled.segments:SegmentModel", "api.unlabelled:Segments"),
    "reduction": ("unlabelled.reduction:ReductionModel", "api.unlabelled:Reduction"),
    "anomalies": ("unlabelled.detector:DetectorModel", "api.unlabelled:Detector"),
}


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
    events: Any = None,
    key: Names = None,
    event_time: Names = None,
    cutoff: Any = None,
    horizon: Any = None,
    lookup: Any = None,
    links: Any = None,
    learners: Any = None,
    settings: Mapping[str, Any] | Names = None,
    select: str | None = None,
    reduce: str | int | None = None,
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
        events: A log, or a list of them, from which each row gets columns as of its cut-off.
        key: The column that says whose each row and event is.
        event_time: The column that says when each event happened. By default, a log's only column of dates.
        cutoff: The column with the time up to which events count for each row, or one time for all.
        horizon: With it, `data` is a log, and the rows and labels are made from what followed in this time, such as
            "90d". The `target` is then "no event" (the default), "any event", "events", or a column to add up.
        lookup: A table with one row for each key, or a list of them, to join.
        links: A table of links between keys: from, to, and if possible a time.
        learners: The learners that may join the blend: names, or your own `fitwright.plugins.Learner`.
        settings: For each learner and setting, a value, a list to try, or a `(low, high)` range to search.
        select: Chooses columns within each fold: "forest", "tree", "forward", "backward" or "filters".
        reduce: Turns the columns into components within each fold: "pca" or "factors", or with a count, "pca:10".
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


def forecast(
    data: Any,
    target: str | None = None,
    time: str | None = None,
    *,
    key: Names = None,
    horizon: int | None = None,
    future: Any = None,
    under: float | None = None,
    over: float | None = None,
    criterion: str | None = None,
    quantile: float | Iterable[float] | None = None,
    total: str | None = None,
    holidays: str | None = None,
    frequency: str | None = None,
    season: int | Iterable[int] | None = None,
    absent: str | None = None,
    combine: str | None = None,
    drop: Names = None,
    learners: Names = None,
    seconds: float | None = None,
    trials: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    out: PathLike | None = None,
    save: PathLike | None = None,
    report: PathLike | None = None,
    quiet: bool = False,
    **reading: Any,
) -> "Forecaster":
    """Forecasts `target` for each series. The forecast is the `table` of the model that is returned.

    Args:
        data: The history, with a row for each series and period.
        target: The column to forecast.
        time: The column of dates, or of numbers that count periods.
        key: The columns that tell series apart.
        horizon: How many periods ahead. By default, as far as `future` goes.
        future: The rows to forecast, with the columns that are known in advance.
        under: The cost of each unit by which a forecast is too low.
        over: The cost of each unit by which it is too high.
        criterion: Without costs, "rmse" (the default), "mae" or "mase".
        quantile: Further quantiles to write.
        total: Gives totals by "week", "month", "quarter" or "year", or over the whole "horizon".
        holidays: A country's code, such as "US" or "DE-BY".
        frequency: Such as "day", "week" or "15min". Inferred by default.
        season: The periods in each season, or 1 for none. Inferred by default.
        absent: Whether a period without a row is "zero" or "unknown". Inferred by default.
        combine: How rows of one series and period are joined: "sum", "mean" or "last".
        drop: Columns to leave out.
        learners: Those that compete with the simple rules, or "rules" for none.
        seconds: The limit for the whole call; 30 by default.
        trials: Stops after this many trials of each learner.
        seed: For the backtests and the learners.
        threads: The most cores to use.
        out: Where to write the forecast.
        save: Where to save the model.
        report: Where to write the report, as HTML.
        quiet: Print nothing.
        **reading: To override the reader, as for `fit`.
    """
    keywords, started = dict(locals()), monotonic()
    from fitwright.api.forecaster import forecast_with

    return forecast_with(keywords, started)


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


def load(path: PathLike) -> Any:
    """Opens a model file of any kind, or the champion of a store. Nothing in it is run."""
    from fitwright.model import file

    if Path(path).expanduser().is_dir():
        from fitwright.api.store import Store

        with Store(path) as store:
            return store.model()
    core = file.load(os.fspath(path), lambda kind: _class_named(_KINDS[kind][0]))
    return _class_named(_KINDS[core.kind][1])(core, file=path)


def _class_named(name: str) -> Any:
    return pkgutil.resolve_name(f"fitwright.{name}")


def predict(model: "AnyModel", data: Any = None, out: PathLike | None = None, **options: Any) -> Any:
    """`predict` of a model or its file; with `out`, `predict_to_file`."""
    method = _method(model, "predict" if out is None else "predict_to_file", options)
    if data is None and "history" not in options:
        raise InputError("Give the rows to answer, as DATA.")
    return method(data, **options) if out is None else method(data, out, **options)


def evaluate(model: "AnyModel", data: Any, **options: Any) -> "Evaluation":
    """`evaluate` of a model or its file."""
    return _method(model, "evaluate", options)(data, **options)


def explain(model: "AnyModel", data: Any, out: PathLike | None = None, **options: Any) -> Any:
    """`explain` of a model or its file; with `out`, `explain_to_file`."""
    method = _method(model, "explain" if out is None else "explain_to_file", options)
    return method(data, **options) if out is None else method(data, out, **options)


def report(model: "AnyModel", data: Any = None, out: PathLike | None = None, **options: Any) -> "Report":
    """`report` of a model or its file."""
    return _method(model, "report", options)(out, data=data, **options)


def drift(model: "PathLike | Model", data: Any, out: PathLike | None = None, **options: Any) -> "DriftReport":
    """`Model.drift` for a model or its file."""
    return _method(model, "drift", options)(data, out, **options)


def export(model: "PathLike | Model", out: PathLike, **options: Any) -> dict[str, Any]:
    """`Model.export` for a model or its file."""
    return _method(model, "export", options)(out, **options)


def _method(model: Any, name: str, options: dict[str, Any]) -> Any:
    """Also takes out of `options` those that were not given, since they may be for another kind of model."""
    for unset in [
        option for option, value in options.items() if value is None or (value is False and option == "include_rows")
    ]:
        del options[unset]
    if not hasattr(held := opened(model), name):
        raise InputError(f"This is a model of {held._NOUN}, and {name.partition('_')[0]} does not apply to it.")
    return getattr(held, name)


def supervised_model(model: Any, verb: str) -> "Model":
    if (held := opened(model))._core.kind != "supervised":
        raise InputError(f"This is a model of {held._NOUN}, and {verb} takes one that fit made.")
    return held


def compare(
    a: "PathLike | Model", b: "PathLike | Model", data: Any, criterion: Any = None, **reading: Any
) -> "Comparison":
    """A paired test of two models, on labelled rows that neither has learned from."""
    from fitwright.api.documents import Comparison
    from fitwright.tasks import comparing

    first, second = supervised_model(a, "compare"), supervised_model(b, "compare")
    names = [os.fspath(each) if isinstance(each, str | os.PathLike) else "" for each in (a, b)]
    rows, options = first._for_both(second, data, reading)
    return Comparison(
        comparing.compare(first._core, second._core, rows, options, criterion or first._criterion), *names
    )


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


def inspect(model: "AnyModel") -> str:
    """`Model.inspect` for a model or its file."""
    return opened(model).inspect()


def opened(model: "AnyModel") -> Any:
    return load(model) if isinstance(model, str | os.PathLike) else model
