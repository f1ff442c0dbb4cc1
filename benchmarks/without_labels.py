"""Segments, anomalies and rules, beside their usual tools.

python benchmarks/without_labels.py segments TABLES [--seed N]
python benchmarks/without_labels.py anomalies TABLES [--seed N]      (needs pyod)
python benchmarks/without_labels.py novelty TABLES
python benchmarks/without_labels.py shuttle|rules JOBS               (rules needs mlxtend)
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import unlabelled_tasks as tasks
from sklearn import cluster, metrics

import fitwright

Line = dict[str, Any]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def by_silhouette(points: np.ndarray) -> np.ndarray:
    tried = (cluster.KMeans(count, random_state=0).fit_predict(points) for count in range(2, 31))
    return max(tried, key=lambda labels: metrics.silhouette_score(points, labels, sample_size=2000, random_state=0))


def compared(name: str, truth: np.ndarray, score: Callable[..., float], ways: dict[str, Callable[[], Any]]) -> Line:
    found = {way: timed(work) for way, work in ways.items()}
    line = {way: round(float(score(truth, answers)), 3) for way, (answers, _) in found.items()}
    return {"task": name, **line, "seconds": {way: round(seconds, 2) for way, (_, seconds) in found.items()}}


def segments(folder: Path, seed: int) -> Iterator[Line]:
    for name, rows, truth in (*tasks.shapes(seed), *tasks.labelled(folder, seed)):
        points = tasks.as_numbers(rows)
        ways = {
            "fitwright": lambda rows=rows: fitwright.cluster(rows, quiet=True).predict(rows)["prediction"],
            "kmeans": lambda points=points: by_silhouette(points),
            "hdbscan": lambda points=points: cluster.HDBSCAN(copy=True).fit_predict(points),
        }
        yield compared(name, truth, metrics.adjusted_mutual_info_score, ways)
    random, sizes = (
        np.random.default_rng(seed),
        [(rows, columns) for rows in (100, 500, 3000) for columns in (1, 2, 3, 5, 10, 20)],
    )
    found = sum(fitwright.cluster(random.random(size), quiet=True).count > 1 for size in sizes)
    yield {"task": "uniform noise", "tables": len(sizes), "with_clusters": found}


def anomalies(folder: Path, seed: int) -> Iterator[Line]:
    from pyod.models import ecod, iforest, knn

    for name, rows, truth in tasks.thinned(folder, seed):
        points, peers = (
            tasks.as_numbers(rows),
            {"iforest": iforest.IForest(random_state=0), "knn": knn.KNN(), "ecod": ecod.ECOD()},
        )
        ways = {"fitwright": lambda rows=rows: fitwright.anomalies(rows, quiet=True).predict(rows)["prediction"]}
        ways |= {way: lambda peer=peer, points=points: peer.fit(points).decision_scores_ for way, peer in peers.items()}
        yield compared(name, truth, metrics.roc_auc_score, ways)


def novelty(folder: Path, seed: int) -> Iterator[Line]:
    for name, about in json.loads((folder / "index.json").read_text()).items():
        train, test = (
            pl.read_parquet(folder / f"{name}.{part}.parquet").drop(about["target"]) for part in ("train", "test")
        )
        models = {
            rate: fitwright.anomalies(train, clean=True, false_alarms=rate, seed=seed, quiet=True)
            for rate in (0.01, 0.05)
        }
        yield {
            "task": name,
            **{f"at {rate}": round(each.predict(test)["is_anomaly"].mean(), 4) for rate, each in models.items()},
        }


def shuttle(folder: Path, seed: int) -> Iterator[Line]:
    test = pl.read_parquet(folder / "shuttle.test.parquet")
    for each in range(seed, seed + 5):
        found = fitwright.anomalies(folder / "shuttle.train.parquet", drop="anomaly", seed=each, quiet=True).predict(
            test
        )
        truth, flags = test["anomaly"].cast(pl.Boolean), found["is_anomaly"]
        precision = round(metrics.average_precision_score(truth, found["prediction"]), 4)
        yield {
            "task": f"shuttle, seed {each}",
            "average_precision": precision,
            "caught": flags.filter(truth).mean(),
            "false_alarms": flags.filter(~truth).mean(),
        }


def rules(folder: Path, seed: int) -> Iterator[Line]:
    """From a table in memory to the rules. Ours includes what mlxtend's is given ready: the matrix of baskets."""
    import pandas as pd
    from mlxtend import frequent_patterns as theirs

    rows = pl.read_csv(folder / "supermarket.csv")
    matrix = pd.crosstab(rows["basket_id"].to_numpy(), rows["item"].to_numpy()) > 0
    miners = {
        "apriori": theirs.apriori,
        "fpgrowth": theirs.fpgrowth,
        "low-memory apriori": lambda *given: theirs.apriori(*given, low_memory=True),
    }
    ways = {
        way: lambda miner=miner: theirs.association_rules(miner(matrix, 0.1), min_threshold=0.8)
        for way, miner in miners.items()
    }
    ways["fitwright"] = lambda: (
        fitwright.rules(rows, basket="basket_id", item="item", support=0.1, confidence=0.8).table
    )
    for way, work in ways.items():
        runs = [timed(work) for _ in range(4)]
        yield {
            "task": way,
            "rules": len(runs[0][0]),
            "first": round(runs[0][1], 4),
            "seconds": round(min(each for _, each in runs), 4),
        }


def main() -> None:
    jobs = {job.__name__: job for job in (segments, anomalies, novelty, shuttle, rules)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=list(jobs))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options, lines = parser.parse_args(), []
    warnings.simplefilter("ignore", FutureWarning)
    for line in jobs[options.job](options.folder, options.seed):
        print(json.dumps({"job": options.job, **line}), flush=True)
        lines.append(line)
    names = [name for name, value in lines[0].items() if isinstance(value, float)]
    means = {name: round(float(np.mean([each[name] for each in lines if name in each])), 4) for name in names}
    print(
        json.dumps({"job": options.job, "task": "mean", **means}) if options.job != "rules" else "",
        end="\n" * (options.job != "rules"),
    )


if __name__ == "__main__":
    main()
