"""Stated problems, each against a baseline on the same rows.

    python benchmarks/problems.py TABLES JOBS --out results.jsonl [--only NAME ...] [--splits 0 1 ...]

Split 0 is the published one, and the others deal the same rows anew. Every model is saved and loaded before it
answers, and is scored here, not by fitwright. Runs already in the results file are not repeated.
"""

import argparse
import json
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from problem_cases import Problem, problems

import fitwright


def fitted(problem: Problem, train: pl.DataFrame, test: pl.DataFrame, seconds: float) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        train.write_parquet(data := Path(scratch, "train.parquet"))
        started = time.perf_counter()
        fitwright.fit(data, seconds=seconds, out=Path(scratch, "model.fw"), quiet=True, **problem.options)
        took, model = time.perf_counter() - started, fitwright.load(Path(scratch, "model.fw"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    result = {"value": problem.score(test, model.predict(test)), "fit_s": round(took, 1), "peak_mb": round(peak / 1e6)}
    return result | {"claimed": [model.score.low, model.score.value, model.score.high]}


def in_fresh_process(options: argparse.Namespace, name: str, split: int, is_baseline: bool) -> dict:
    problem = problems(options.tables, options.jobs)[name]
    train, test = problem.split(split)
    if not is_baseline:
        return fitted(problem, train, test, options.seconds)
    if problem.baseline:
        return {"value": problem.score(test, problem.baseline(train, test))}
    return fitted(problem, train.drop_nulls(problem.options["target"]), test, options.seconds)


def summarise(runs: pl.DataFrame) -> None:
    for (name,), its in runs.group_by("problem", maintain_order=True):
        line = f"{name}:"
        for run in its.filter(split=0).iter_rows(named=True):
            line += f" split 0 {run['value']:.4g} against {run['baseline']:.4g};"
        if len(others := its.filter(pl.col("split") > 0)) > 1:
            leads = others["value"] - others["baseline"]
            line += f" {len(others)} others {others['value'].mean():.4g} against {others['baseline'].mean():.4g},"
            line += f" difference {leads.mean():+.3g} ± {leads.std() / np.sqrt(len(others)):.2g};"
        low, claimed, high = np.array(its["claimed"].to_list(), float).T
        held = np.count_nonzero((low <= its["value"].to_numpy()) & (its["value"].to_numpy() <= high))
        line += f" claimed {claimed.mean():.4g} and got {its['value'].mean():.4g}, inside in {held} of {len(its)};"
        print(f"{line} at most {its['fit_s'].max()} s and {its['peak_mb'].max()} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument("jobs", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--splits", nargs="*", type=int, default=range(11))
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()

    options.out.touch()
    done = {(run["problem"], run["split"]) for run in map(json.loads, options.out.read_text().splitlines())}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for split in options.splits:
            for name in options.only or problems(options.tables, options.jobs):
                if (name, split) in done:
                    continue
                ours, theirs = (pool.submit(in_fresh_process, options, name, split, each).result() for each in (0, 1))
                run = {"problem": name, "split": split, "seconds": options.seconds, **ours, "baseline": theirs["value"]}
                with options.out.open("a") as results:
                    results.write(json.dumps(run) + "\n")
    summarise(pl.read_ndjson(options.out))


if __name__ == "__main__":
    main()
