"""Forecasting and event logs at a large size, on made-up files, each command in a process of its own.

python benchmarks/large_times.py forecast [--series 30000] [--days 730]
python benchmarks/large_times.py events [--events 10000000] [--keys 500000]
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

START, DAY, AHEAD = np.datetime64("2023-01-01"), np.timedelta64(1, "D"), 28


def write_sales(folder: Path, series: int, days: int) -> None:
    """Counts with a weekly and a yearly season, a drifting level and promotions."""
    random, day = np.random.default_rng(0), np.arange(days + AHEAD)
    promoted = random.random((series, len(day))) < 0.05
    logs = (
        random.normal(0.5, 1.2, (series, 1)) + random.normal(0, 0.015, promoted.shape).cumsum(axis=1) + 0.5 * promoted
    )
    logs += 0.3 * (day % 7 >= 5) + random.normal(0, 0.2, (series, 1)) * np.sin(2 * np.pi * day / 365)
    number = np.repeat(np.arange(series, dtype=np.int32), len(day))
    rows = pl.DataFrame({"store": number % 10, "item": number // 10, "date": np.tile(START + day * DAY, series)})
    rows = rows.with_columns(promotion=promoted.ravel().astype(np.int8), units=random.poisson(np.exp(logs)).ravel())
    is_past = pl.col("date") < (START + days * DAY).item()
    rows.filter(is_past).write_parquet(folder / "past.parquet")
    rows.filter(~is_past).write_parquet(folder / "future.parquet")


def write_events(folder: Path, events: int, keys: int) -> None:
    random = np.random.default_rng(0)
    who = (keys * random.random(events) ** 2).astype(np.int64)
    log = {
        "customer": "c" + pl.Series(who).cast(pl.String),
        "at": START.astype("M8[ms]") + np.sort(random.integers(730 * 86400, size=events)).astype("m8[s]"),
        "dollars": random.lognormal(3, 1, events).round(2),
        "items": random.integers(1, 6, events),
        "channel": pl.Series(["web", "shop", "app", "phone"]).gather(random.integers(4, size=events)),
    }
    pl.DataFrame(log).write_parquet(folder / "log.parquet")
    rows = {
        "customer": "c" + pl.Series(np.arange(keys)).cast(pl.String),
        "cutoff": START + random.integers(400, 640, keys) * DAY,
    }
    pl.DataFrame(rows).with_columns(left=random.random(keys) < np.linspace(0.1, 0.8, keys)).write_parquet(
        folder / "rows.parquet"
    )


def timed(folder: Path, *arguments: str) -> dict[str, float]:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert not status
    return {"seconds": round(time.perf_counter() - started, 1), "gigabytes": round(usage.ru_maxrss / 1e6, 2)}


FEATURES = """
from fitwright.problem.joining import Joining
from fitwright.problem.problem import Problem
from fitwright.tasks.joining import join
from fitwright.tasks.side_tables import Offered
join("rows.parquet", Problem(("left",), joining=Joining(("customer",), cutoff="cutoff")), Offered(("log.parquet",)))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["forecast", "events"])
    for name, usual in {"series": 30_000, "days": 730, "events": 10_000_000, "keys": 500_000}.items():
        parser.add_argument(f"--{name}", type=int, default=usual)
    options = parser.parse_args()
    is_forecast = options.job == "forecast"
    sizes = {name: vars(options)[name] for name in (("series", "days") if is_forecast else ("events", "keys"))}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # In another process, since a child's peak memory starts from its parent's.
        writer = multiprocessing.Process(
            target=write_sales if is_forecast else write_events, args=(folder, *sizes.values())
        )
        writer.start()
        writer.join()

        def command(text: str) -> dict[str, float]:
            return timed(folder, "-m", "fitwright", *text.split())

        if is_forecast:
            stated = "--target units --time date --key store --key item --under 3 --over 1 --future future.parquet"
            line = {"forecast": command(f"forecast past.parquet {stated} --save m.fw --out out.parquet")}
            line["predict"] = command("predict m.fw future.parquet --history past.parquet --out again.parquet")
            answers, truth = (
                pl.read_parquet(folder / "out.parquet"),
                pl.read_parquet(folder / "future.parquet")["units"],
            )
            errors = (answers["prediction"] - truth).to_numpy()
            line["test"] = {"pinball": round(float(np.maximum(0.25 * errors, -0.75 * errors).mean()), 4)}
        else:
            line = {"features": timed(folder, "-c", FEATURES)}
            stated = "--target left --events log.parquet --key customer --cutoff cutoff"
            line["fit"] = command(f"fit rows.parquet {stated} --out m.fw")
            line["predict"] = command("predict m.fw rows.parquet --events log.parquet --out out.parquet")
    print(json.dumps({"job": options.job, **sizes, **line}))


if __name__ == "__main__":
    main()
