"""Check that the reported score can be believed.

python benchmarks/honesty.py shuffled [--runs 10]     labels that nothing can predict
python benchmarks/honesty.py coverage [--runs 100]    does the 95% interval hold the true loss?
python benchmarks/honesty.py intervals --tables DIR   do 90% prediction intervals hold on real tables?
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import fitwright


def noise(kind: str, random: np.random.Generator) -> pl.DataFrame:
    if kind == "wide":
        return pl.DataFrame(random.normal(size=(100, 1000)))
    if kind == "many levels":
        return pl.DataFrame({f"c{n}": [f"v{code}" for code in random.integers(300, size=1000)] for n in range(6)})
    return pl.DataFrame(random.normal(size=(500, 10)))


def shuffled(options: argparse.Namespace) -> None:
    for kind in ("plain", "wide", "many levels"):
        ratios, claims = [], 0
        for run in range(options.runs or 10):
            random = np.random.default_rng(run)
            frame = noise(kind, random)
            labels = random.normal(size=len(frame)) if run % 2 else random.permutation(len(frame)) % 2
            facts = fitwright.fit(
                frame.with_columns(y=labels), "y", seconds=options.seconds, seed=run, quiet=True
            ).to_dict()
            chance = facts["comparisons"][0]
            ratios.append(facts["score"]["value"] / chance["value"])
            claims += chance["outcome"] == "better"
        print(
            f"{kind}: loss over chance {np.mean(ratios):.3f}, lowest {min(ratios):.3f}; claimed {claims} of {run + 1}"
        )


def world(task: str, rows: int, random: np.random.Generator) -> pl.DataFrame:
    """Eight numbers, of which three matter, and a category of 30 levels."""
    x, level = random.normal(size=(rows, 8)), random.integers(30, size=rows)
    signal = x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 0] * x[:, 2] + np.cos(level)
    if task == "regression":
        y = signal + random.standard_t(6, rows)
    else:
        logits = np.column_stack([signal, 0 * signal, x[:, 1] - signal][: 2 if task == "binary" else 3])
        y = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    return pl.DataFrame(x).with_columns(level=pl.Series([f"v{each}" for each in level]), y=y)


def coverage(options: argparse.Namespace) -> None:
    outcomes: dict[str, list[str]] = defaultdict(list)
    for run in range(options.runs or 100):
        random = np.random.default_rng(run)
        task, rows = ("binary", "multiclass", "regression")[run % 3], (100, 300, 600, 1000)[run % 4]
        model = fitwright.fit(world(task, rows, random), "y", seconds=options.seconds, seed=run, quiet=True)
        truth, score = model.evaluate(world(task, 20_000, random)).score.value, model.score
        outcome = "too good" if truth > score.high else "too cautious" if truth < score.low else "covered"
        for group in ("all", task, f"{rows} rows"):
            outcomes[group].append(outcome)
    for group, results in sorted(outcomes.items()):
        print(group, {outcome: results.count(outcome) for outcome in sorted(set(results))})


def intervals(options: argparse.Namespace) -> None:
    shares = {}
    for name, about in json.loads((options.tables / "index.json").read_text()).items():
        if about["task"] == "regression":
            train, test = (options.tables / f"{name}.{part}.parquet" for part in ("train", "test"))
            model = fitwright.fit(train, about["target"], task="regression", seconds=options.seconds, quiet=True)
            shares[name] = round(model.evaluate(test).metrics["interval_coverage"], 3)
    print(shares, f"mean {np.mean(list(shares.values())):.3f}")


def main() -> None:
    checks = {check.__name__: check for check in (shuffled, coverage, intervals)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--tables", type=Path)
    options = parser.parse_args()
    checks[options.check](options)


if __name__ == "__main__":
    main()
