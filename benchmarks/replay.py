"""Replays the electricity market a day at a time, with each day's labels a day late.

    python benchmarks/replay.py electricity.parquet frozen|daily|store|lightgbm [--flip DAY ...]

The first 100 days are the training data. A day is predicted by what was learned from the days up to the last but one.
"daily" fits anew each day on all of those. The first three fit with the same options, and "lightgbm" is LightGBM's
default classifier, fitted daily.
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier

import fitwright

DAY, FIRST_DAYS = 48, 100
FITTING = {
    "time": "step",
    "learners": "boosting",
    "trials": 1,
    "seconds": 60,
    "threads": 1,
    "quiet": True,
}


class PlainLightGBM:
    def __init__(self, rows: pl.DataFrame) -> None:
        self._model = LGBMClassifier(n_jobs=1, verbose=-1).fit(rows.drop("up").to_numpy(), rows["up"].to_numpy())

    def predict(self, rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"prediction": self._model.predict(rows.drop("up").to_numpy())})


def flip(rows: pl.DataFrame, labels: list[object]) -> pl.DataFrame:
    return rows.with_columns(pl.col("up").replace(labels, labels[::-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("way", choices=["frozen", "daily", "store", "lightgbm"])
    parser.add_argument("--criterion", default="accuracy", help="by which the store promotes")
    parser.add_argument("--flip", type=int, nargs="*", default=[], metavar="DAY", help="whose labels are sent flipped")
    options = parser.parse_args()
    table = pl.read_parquet(options.data)
    days = [table[start : start + DAY] for start in range(0, len(table), DAY)]
    model = fitwright.fit(table[: FIRST_DAYS * DAY], "up", criterion=options.criterion, **FITTING)
    right, seconds, fits, flipped, line = [], 0.0, 0, [], vars(options) | {"data": options.data.name}

    with tempfile.TemporaryDirectory() as scratch:
        store = fitwright.Store.init(
            Path(scratch, "store"), table[: FIRST_DAYS * DAY], model=model, patience=7, every=30
        )
        for today in range(FIRST_DAYS, len(days)):
            known, started = today - 2, time.process_time()
            if known >= FIRST_DAYS and options.way == "daily":
                model = fitwright.fit(table[: (known + 1) * DAY], "up", **FITTING)
                fits += 1
            elif options.way == "lightgbm":
                model, fits = PlainLightGBM(table[: max(known + 1, FIRST_DAYS) * DAY]), fits + 1
            elif known >= FIRST_DAYS and options.way == "store":
                is_flipped = known in options.flip
                added = store.add(flip(days[known], model.classes) if is_flipped else days[known])
                flipped += [added.batch] * is_flipped
                store.update(threads=1)
                model = store.model()
            seconds += time.process_time() - started
            right.append(float((model.predict(days[today])["prediction"] == days[today]["up"]).mean()))
        if options.way == "store":
            history = store.history()
            kinds = Counter(each.kind for each in history.decisions)
            fits, states = kinds["trained"], {each.number: each.state for each in history.batches}
            line |= {"decisions": kinds, "still_held": list(states.values()).count("held")}
            line |= {
                "flipped_and_learned": [
                    each.number for each in history.batches if each.number in flipped and each.state != "held"
                ]
            }
            line |= {"training_seconds": round(sum(each.evidence.get("seconds", 0) for each in history.decisions))}
        store.close()
    print(
        json.dumps(line | {"accuracy": round(float(np.mean(right)), 4), "fits": fits, "core_seconds": round(seconds)})
    )


if __name__ == "__main__":
    main()
