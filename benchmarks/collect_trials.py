"""Train many settings of each learner on many tables, and store their held-out and test scores.

    python benchmarks/collect_trials.py FOLDER [FOLDER ...] --store DIR [--settings FILE] [--each 12]

`learn_portfolio.py` reads the store. Trials already there are not repeated. Time is counted in seconds of one
core, so other work on the machine slows a collection but does not change it.
"""

import argparse
import hashlib
import json
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before its threads can be limited)
from threadpoolctl import threadpool_limits

import fitwright
from fitwright.data.raw import DEFAULTS
from fitwright.features.encoding import Encoding
from fitwright.learners.learner import Learner, Shape, Span, discover
from fitwright.machine import usable_cores
from fitwright.model.blend import Blend
from fitwright.model.record import Recipe
from fitwright.problem.problem import Problem
from fitwright.problem.target import Target
from fitwright.search.folding import choose_folding
from fitwright.search.proposals import SPACE_OF_ALL
from fitwright.search.trial import Trial
from fitwright.search.workspace import Workspace
from fitwright.tasks.new_data import labelled
from fitwright.tasks.training_table import read_training_table

MOST_TEST_ROWS = 8000
MOST_FOLDS = 4


def drawn(learner: Learner, count: int) -> list[dict[str, Any]]:
    """The defaults, then a Latin hypercube over the learner's space."""
    random = np.random.default_rng(0)
    settings: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, options in {**learner.space, **SPACE_OF_ALL}.items():
        for each, share in zip(settings, (random.permutation(count) + 0.5) / count, strict=True):
            if not isinstance(options, Span):
                each[name] = options[int(share * len(options))]
                continue
            low, high = options.low, options.high
            value = low * (high / low) ** share if options.log else low + share * (high - low)
            each[name] = round(value) if isinstance(low, int) else float(f"{value:.2g}")
    return [{}, *settings] if learner.space else [{}]


def train(trial: Trial, most_seconds: float) -> None:
    while not (trial.is_over or trial.has_settled) and trial.seconds * 1.4 < most_seconds:
        started = time.thread_time()
        for fold in range(len(trial.waiting)):
            trial.receive(fold, trial.train(fold))
        trial.seconds += time.thread_time() - started


@cache
def warm_up(learner: str) -> None:
    """Imports and compiles, so that neither is charged to a trial."""
    x = np.random.default_rng(0).normal(size=(300, 4)).round(1)
    fitwright.fit(np.column_stack([x, x[:, 0] * x[:, 1]]), "x4", learners=learner, seconds=0.5, quiet=True)


def collect(folder: Path, name: str, wanted: list[list[Any]], store: Path, seconds: float) -> None:
    paths = [
        store / name / f"{each[0]}-{hashlib.sha1(json.dumps(each).encode()).hexdigest()[:8]}.npz" for each in wanted
    ]
    if all(path.exists() for path in paths):
        return
    about = json.loads((folder / "index.json").read_text())[name]
    problem = Problem((about["target"],), about["task"])
    training = read_training_table(folder / f"{name}.train.parquet", problem, 0)
    encoding, target, (units,) = Encoding.of(training.table), training.target, training.meaning.units
    matrix = encoding.matrix(training.table)
    parts = list(
        labelled(training.intake, training.meaning, problem.cleaning, folder / f"{name}.test.parquet", DEFAULTS)
    )
    test_values = np.concatenate([encoding.apply(part.table) for part in parts])[:MOST_TEST_ROWS]
    truth = np.concatenate([part.cases.truth for part in parts])[:MOST_TEST_ROWS]
    test = Target(truth if target.classes else (truth - units.centre) / units.scale, target.classes)

    folding = choose_folding(len(target), len(matrix.levels), target.outputs, seconds, 2, 8e9, 0)
    folds = min(folding.trained, MOST_FOLDS)
    folding = replace(folding, parts=folds if folding.repeatable else folding.parts, trained=folds)
    shape = Shape(len(target), len(matrix.levels), target.outputs, 2 * seconds / folds, target.classes)
    workspace = Workspace(matrix, target, folding, shape, np.zeros(len(target), bool), cache_bytes=1e9)
    (store / name).mkdir(parents=True, exist_ok=True)
    np.savez(
        store / name / "truth.npz",
        valid=workspace.truth.values,
        test=test.values,
        classes=target.classes,
        prior=workspace.prior,
    )
    for (learner_name, settings), path in zip(wanted, paths, strict=True):
        if path.exists():
            continue
        learner = discover()[learner_name]
        trial = Trial(learner, Recipe(path.stem, learner_name, {**learner.defaults, **settings}, 1, 0), workspace)
        with threadpool_limits(1):
            warm_up(learner_name)
            train(trial, 0.45 * seconds)
        if best := trial.best:
            blend = Blend.of([("", 1.0, best.link, best.chains)], np.zeros(target.outputs))
            facts = {
                "learner": learner_name,
                "settings": settings,
                "seconds": trial.seconds,
                "stages": [best.recipe.stages, len(trial.losses)],
            }
            np.savez(
                path,
                valid=best.scores,
                test=blend.scores(test_values).astype(np.float32),
                facts=json.dumps(facts),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--settings", type=Path, help="JSON: a list of [learner, settings], instead of drawn ones")
    parser.add_argument("--each", type=int, default=12, help="how many settings to draw for a learner whose share is 1")
    parser.add_argument("--seconds", type=float, default=6, help="the limit of the search that trials are sized for")
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    options = parser.parse_args()

    wanted = [
        [name, settings]
        for name, learner in discover().items()
        if learner.is_automatic(Shape(1000, 10, 1, options.seconds))
        for settings in drawn(learner, round(options.each * learner.share))
    ]
    wanted = json.loads(options.settings.read_text()) if options.settings else wanted
    tables = [(folder, name) for folder in options.folders for name in json.loads((folder / "index.json").read_text())]
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
        jobs = [
            pool.submit(collect, folder, name, wanted, options.store, options.seconds)
            for folder, name in tables
            if name in (options.only or [name])
        ]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
