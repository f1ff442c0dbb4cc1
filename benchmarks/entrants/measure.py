"""Fit one entrant on one table and write what was measured. Runs inside the entrant's own environment.

Each module beside this one has a class `Entrant` that adapts one tool to the same four calls.
"""

import importlib
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def test_loss(task: str, truth: pd.Series, answers: Any, classes: list[str]) -> float:
    if task == "regression":
        return float(np.sqrt(np.mean((truth.to_numpy(float) - np.asarray(answers, float)) ** 2)))
    chances = np.asarray(answers, float)[np.arange(len(truth)), pd.Index(classes).get_indexer(truth)]
    return float(-np.log(np.clip(chances, 1e-15, 1)).mean())


def median_seconds(call: Callable[[int], object], most_calls: int, most_seconds: float) -> float:
    spans: list[float] = []
    while len(spans) < most_calls and sum(spans) < most_seconds:
        started = time.perf_counter()
        call(len(spans))
        spans.append(time.perf_counter() - started)
    return statistics.median(spans)


def measure(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    entrant = importlib.import_module(f"with_{job['tool']}").Entrant(job, folder)
    started = time.perf_counter()
    entrant.fit(job["train"])
    fit_seconds = time.perf_counter() - started
    model_bytes = entrant.prepare_to_serve()

    rows = pd.read_parquet(job["test"])
    truth = rows.pop(job["target"])
    loss = test_loss(job["task"], truth, entrant.answer(rows), entrant.classes)
    batch_seconds = median_seconds(lambda _: entrant.answer(rows), 5, 2.0)
    singles = [entrant.one_row(rows.iloc[[index]]) for index in range(min(50, len(rows)))]
    row_seconds = median_seconds(lambda index: entrant.answer(singles[index]), len(singles), 1.5)
    return {
        "loss": loss,
        "fit_s": round(fit_seconds, 2),
        "rows_per_s": round(len(rows) / batch_seconds),
        "one_row_ms": round(row_seconds * 1000, 3),
        "model_mb": round(model_bytes / 1e6, 3),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(sys.argv[2]).write_text(json.dumps(measure(json.loads(sys.argv[1]), Path(scratch))))
