"""One call of `cluster`, `reduce` or `anomalies`, from its keywords to the model that the user holds."""

import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from fitwright.api.options import READING, check_outputs, names, plain, reading_options, refuse_unknown, share_of
from fitwright.api.statement import budget_from, whole_numbers
from fitwright.api.unlabelled import Detector, Reduction, Segments
from fitwright.errors import InputError
from fitwright.features.projection import FACTORS, PCA
from fitwright.problem.problem import Budget, check_choice
from fitwright.reports.progress import Progress
from fitwright.reports.unlabelled import left_out_lines
from fitwright.tasks import clustering, detecting, reducing
from fitwright.unlabelled.partitions import TITLES
from fitwright.unlabelled.reduction import TSNE
from fitwright.unlabelled.rows import Rows, read_rows

MOST_CLUSTERS = 200
_SPELLINGS = {"k_means": "kmeans", "gmm": "mixture", "gaussian_mixture": "mixture", "meanshift": "mean_shift"}
_SPELLINGS |= {"ward": "agglomerative", "t_sne": TSNE, "map": TSNE, "factor": FACTORS, "factor_analysis": FACTORS}
Job = Callable[[Rows, Budget, float], tuple[Any, list[str]]]


def cluster_with(given: dict[str, Any], started: float) -> Segments:
    method, count = _method(given, list(TITLES)), _count(given, "clusters", 2, MOST_CLUSTERS)

    def job(rows: Rows, budget: Budget, deadline: float) -> tuple[Any, list[str]]:
        return clustering.cluster(
            rows, method, count, set(map(rows.raw.find, names(given["keep"]))), budget.seed, deadline
        )

    return _fitted(Segments, job, given, started)


def reduce_with(given: dict[str, Any], started: float) -> Reduction:
    method, count = _method(given, [PCA, FACTORS, TSNE]) or PCA, _count(given, "dimensions", 1, 1000)
    return _fitted(
        Reduction,
        lambda rows, budget, _: (reducing.reduce(rows, method, count, budget.seed, budget.seconds), []),
        given,
        started,
    )


def anomalies_with(given: dict[str, Any], started: float) -> Detector:
    rate = float(share_of(given["false_alarms"], "--false-alarms"))
    if not 0 < rate <= 0.5:
        raise InputError(
            f"--false-alarms is the share of ordinary rows that may be flagged, such as 0.01, not {rate:g}."
        )
    return _fitted(
        Detector,
        lambda rows, budget, _: detecting.detect(rows, bool(given["clean"]), rate, budget.seed),
        given,
        started,
    )


def _method(given: dict[str, Any], choices: list[str]) -> str | None:
    method = given["method"] and str(given["method"]).strip().lower().replace("-", "_").replace(" ", "_")
    check_choice("--method", method := _SPELLINGS.get(method, method), choices)
    return method


def _count(given: dict[str, Any], name: str, least: int, most: int) -> int | None:
    counts = whole_numbers(plain(given[name]), name)
    if len(counts) > 1 or not all(least <= each <= most for each in counts):
        raise InputError(f"--{name} must be one number from {least} to {most:,}, not {given[name]!r}.")
    return next(iter(counts), None)


def _fitted(kind: Any, job: Job, given: dict[str, Any], started: float) -> Any:
    refuse_unknown(reading := given["reading"], [*given, *READING])
    data, options = given["data"], reading_options(reading)
    budget = budget_from({name: given[name] for name in ("seconds", "seed") if given.get(name) is not None})
    check_outputs([data], given["answers"], given["out"], given["report"])
    budget, progress = replace(budget, seed=budget.seed % 2**31), Progress(started, None, given["quiet"])
    rows = read_rows(data, options, names(given["drop"]), names(given["keep"]), budget.seed)
    # One thread is quicker on samples this small, and gives the same result on any machine.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        core, notes = job(rows, budget, started + 0.9 * budget.seconds)
    core = replace(core, source=replace(core.source, reading=options, seconds=round(time.monotonic() - started, 2)))
    model = kind(core, (*rows.notes, *left_out_lines(core.source.left_out), *notes), [data])
    model._rows = rows.raw
    for note in model.notes:
        progress.note(note)
    if given["out"] is not None:
        model.save(given["out"])
    if given["answers"] is not None:
        model.predict_to_file(rows.raw, given["answers"], **reading)
    if given["report"] is not None:
        model.report(given["report"], include_rows=given.get("include_rows", False))
    return model
