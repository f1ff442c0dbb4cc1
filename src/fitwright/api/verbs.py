"""The verbs. Each imports what it needs when it is called, so `import fitwright` is instant."""

import os
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fitwright.errors import InputError

if TYPE_CHECKING:
    from fitwright.api.model import Model
    from fitwright.model.record import Evaluation

PathLike = str | os.PathLike[str]
Names = str | Iterable[str] | None


def fit(
    data: Any,
    target: str | int | Iterable[str] | None = None,
    *,
    seconds: float = 30,
    task: str | None = None,
    criterion: str | None = None,
    drop: Names = None,
    keep: Names = None,
    test: Any = None,
    holdout: float | None = None,
    learners: Names = None,
    seed: int = 0,
    threads: int | None = None,
    include_rows: bool = False,
    max_latency_ms: float | None = None,
    replay: "PathLike | Model | None" = None,
    out: PathLike | None = None,
    quiet: bool = False,
    **reading: Any,
) -> "Model":
    """Learns to predict `target` from the other columns of `data`, within `seconds`.

    Args:
        data: A path, a polars or pandas frame, an Arrow table, a NumPy array, or a list of dicts.
        target: The column to predict.
        seconds: The limit for the whole call.
        task: "binary", "multiclass" or "regression". Inferred from the target by default.
        criterion: What the score is told in. The default is "log_loss" for classes and "rmse" for numbers.
        drop: Columns to leave out.
        keep: Columns to learn from even if they look like identifiers or leaks.
        test: Labelled rows to score the finished model on.
        holdout: The share of `data` to seal as such a test.
        learners: The learners that may join the blend. All by default.
        seed: For the folds and the learners.
        threads: The most cores to use.
        include_rows: Lets the model hold training rows, which can make the kernel machine better.
        max_latency_ms: The most time that one row's prediction should take.
        replay: A model to make again, with the options and the plan that it recorded.
        out: Where to save the model.
        quiet: Print nothing. Otherwise progress and findings go to standard error.
        **reading: `sheet`, `encoding`, `separator`, `header_row`, `decimal`, `date_order`, `kinds`, `missing`
            and `exact_spelling`, each of which overrides a decision of the reader.
    """
    started = time.monotonic()
    from fitwright.api.model import Model
    from fitwright.api.options import check_model_output, names, plain, reading_options, target_name
    from fitwright.problem.problem import Budget, Problem
    from fitwright.report.progress import Progress
    from fitwright.tasks import supervised

    if out is not None:
        check_model_output(out, [data, test, replay])
    record = None if replay is None else _opened(replay)._core.record
    if record:
        changed = {"task": task, "criterion": criterion, "drop": drop, "keep": keep, "holdout": holdout}
        changed |= {"learners": learners, "seed": seed, "include_rows": include_rows, "max_latency_ms": max_latency_ms}
        if given := [name for name, value in (changed | reading).items() if value]:
            raise InputError(f"A replay uses the options of its model. Leave out --{given[0].replace('_', '-')}.")
        problem, budget = record.replayed(names(target), plain(threads))
    else:
        problem = Problem(
            target_name(target, data),
            task,
            criterion,
            names(drop),
            names(keep),
            plain(holdout or 0.0),
            reading_options(reading),
        )
        chosen = tuple(part.strip() for name in names(learners) for part in name.split(",") if part.strip())
        budget = Budget(plain(seconds), plain(threads), plain(seed), chosen, bool(include_rows), plain(max_latency_ms))

    progress = Progress(started, None if record else budget.seconds, quiet)
    try:
        run = supervised.fit(data, problem, budget, test, record, started, progress)
    finally:
        progress.close()
    model = Model(run.model, run.reading_notes + run.search_notes, (data, test))
    if out is not None:
        model.save(out)
    for note in run.search_notes:
        progress.note(note)
    return model


def load(path: PathLike) -> "Model":
    """Opens a model file. Nothing in the file is run."""
    from fitwright.api.model import Model
    from fitwright.model import file

    return Model(file.load(os.fspath(path)), file=path)


def predict(model: "PathLike | Model", data: Any, out: PathLike | None = None, **reading: Any) -> Any:
    """`Model.predict` for a model or its file; with `out`, `Model.predict_to_file`."""
    opened = _opened(model)
    return opened.predict(data, **reading) if out is None else opened.predict_to_file(data, out, **reading)


def evaluate(model: "PathLike | Model", data: Any, **reading: Any) -> "Evaluation":
    """`Model.evaluate` for a model or its file."""
    return _opened(model).evaluate(data, **reading)


def inspect(model: "PathLike | Model") -> str:
    """`Model.inspect` for a model or its file."""
    return _opened(model).inspect()


def _opened(model: "PathLike | Model") -> "Model":
    return load(model) if isinstance(model, str | os.PathLike) else model
