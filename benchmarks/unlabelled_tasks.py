"""Tables whose segments or anomalies are known, for `without_labels.py`. It needs nothing of fitwright."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn import datasets

MOST_ROWS, THINNED = 5000, 0.03
Task = tuple[str, pl.DataFrame, np.ndarray]


def shapes(seed: int, rows: int = 1500) -> Iterator[Task]:
    random = np.random.default_rng(seed)
    made = {
        "blobs": datasets.make_blobs(rows, centers=4, center_box=(-12, 12), random_state=seed),
        "blobs, 20 in 10 columns": datasets.make_blobs(rows, 10, centers=20, cluster_std=1.5, random_state=seed),
        "moons": datasets.make_moons(rows, noise=0.07, random_state=seed),
        "rings": datasets.make_circles(rows, factor=0.5, noise=0.05, random_state=seed),
        "unequal densities": datasets.make_blobs(
            [rows // 2, rows // 3, rows // 6],
            centers=[[-7, 0], [0, 1], [6, -1]],
            cluster_std=[1, 2, 0.4],
            random_state=seed,
        ),
    }
    points, labels = datasets.make_blobs(rows, centers=[[-9, -5], [-4, 0], [2, 1]], random_state=seed)
    made["stretched"] = points @ np.array([[0.6, -0.6], [-0.4, 0.8]]), labels
    for name, (points, labels) in made.items():
        order = random.permutation(len(labels))
        yield name, pl.from_numpy(points[order]), labels[order]


def labelled(folder: Path, seed: int, most_rows: int = MOST_ROWS) -> Iterator[Task]:
    for name, about in json.loads((folder / "index.json").read_text()).items():
        if about["task"] != "regression":
            rows = pl.read_parquet(folder / f"{name}.train.parquet").sample(fraction=1, shuffle=True, seed=seed)[
                :most_rows
            ]
            yield (
                name,
                rows.drop(about["target"]),
                np.unique(rows[about["target"]].cast(pl.String), return_inverse=True)[1],
            )


def thinned(folder: Path, seed: int) -> Iterator[Task]:
    """Two classes of each table, by lot, are each thinned in turn to 3% of the rows."""
    for name, rows, labels in labelled(folder, seed, 10**6):
        for odd in np.random.default_rng(seed).permutation(labels.max() + 1)[:2]:
            usual = np.flatnonzero(labels != odd)[:MOST_ROWS]
            kept = np.sort(
                np.append(usual, np.flatnonzero(labels == odd)[: round(len(usual) * THINNED / (1 - THINNED))])
            )
            yield f"{name} {odd}", rows[kept], labels[kept] == odd


def as_numbers(rows: pl.DataFrame) -> np.ndarray:
    """The usual glue for a peer: standardised numbers with medians for gaps, and a 0/1 column for each level."""
    numbers = rows.select(pl.selectors.numeric().cast(pl.Float64).fill_nan(None))
    numbers = numbers.select(pl.all().fill_null(pl.all().median())).to_numpy().reshape(len(rows), -1)
    levels = rows.select(pl.selectors.string() | pl.selectors.boolean() | pl.selectors.categorical())
    dummies = levels.to_dummies().to_numpy() if levels.width else np.zeros((len(rows), 0))
    return np.hstack([(numbers - numbers.mean(axis=0)) / (numbers.std(axis=0) + 1e-12), dummies])
