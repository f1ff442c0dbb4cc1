"""Forecasts three sets of demand at several origins, beside statsforecast and mlforecast.

    python benchmarks/demand.py JOBS statsforecast|mlforecast --python PEERS_PYTHON [--origins 0 1 2 3]
    python benchmarks/demand.py JOBS fitwright [--seconds N] [--jobs NAME ...]

Origin 0 is the published split, and the others are earlier ones. The loss is the pinball loss at 0.75. The time is that
of a whole process, from reading the files to writing the forecast.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Job:
    target: str
    time: str
    key: tuple[str, ...]
    inputs: tuple[str, ...]
    horizon: int
    stride: int  # between origins
    frequency: str
    season: int


JOBS = {
    "orange_juice": Job("cartons", "date", ("store", "product"), ("price", "deal", "feat"), 8, 8, "W-THU", 52),
    "ridership": Job("riders", "date", ("station",), ("holiday",), 28, 28, "D", 7),
    "car_parts": Job("units", "month", ("part",), (), 12, 3, "MS", 12),
}


def split(folder: Path, name: str, origin: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    job = JOBS[name]
    whole = pl.concat([pl.read_parquet(folder / f"{name}.{part}.parquet") for part in ("train", "test")])
    times = whole[job.time].unique().sort()
    first = len(times) - origin * job.stride - job.horizon
    when = pl.col(job.time)
    return whole.filter(when < times[first]), whole.filter(
        when.is_between(times[first], times[first + job.horizon - 1])
    )


def for_peers(rows: pl.DataFrame, job: Job) -> pl.DataFrame:
    return rows.select(
        pl.concat_str(job.key, separator="/").alias("unique_id"),
        pl.col(job.time).cast(pl.Datetime("ns")).alias("ds"),
        pl.col(job.target).cast(pl.Float64).alias("y"),
        pl.col(job.inputs).cast(pl.Float64),
    )


def run(options: argparse.Namespace, name: str, origin: int) -> dict[str, object]:
    job, (history, later) = JOBS[name], split(options.folder, name, origin)
    with tempfile.TemporaryDirectory() as scratch:
        past, future, out = (f"{scratch}/{each}.parquet" for each in ("past", "future", "out"))
        if options.way == "fitwright":
            history.write_parquet(past)
            later.drop(job.target).write_parquet(future)
            stated = f"--target {job.target} --time {job.time} --horizon {job.horizon} --under 3 --over 1 --quiet"
            command = [sys.executable, "-m", "fitwright", "forecast", past, "--future", future, "--out", out]
            command += [*stated.split(), *(f"--key={each}" for each in job.key), f"--seconds={options.seconds}"]
        else:
            for_peers(history, job).write_parquet(past)
            for_peers(later, job).drop("y").write_parquet(future)
            script = Path(__file__).with_name("entrants") / "forecast_peers.py"
            command = [
                options.python,
                "-P",
                script,
                options.way,
                past,
                future,
                out,
                job.frequency,
                job.season,
                job.horizon,
            ]
        started = time.perf_counter()
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        seconds, answers, truth = time.perf_counter() - started, pl.read_parquet(out), later[job.target]
    errors = (answers["prediction"] - truth).to_numpy()
    line = {"job": name, "origin": origin, "way": options.way, "seconds": round(seconds, 1)}
    line["pinball"] = float(f"{np.maximum(0.25 * errors, -0.75 * errors).mean():.4g}")
    if options.way == "fitwright":
        line |= {
            "limit": options.seconds,
            "coverage": round(((answers["lower"] <= truth) & (truth <= answers["upper"])).mean(), 3),
        }
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("way", choices=["fitwright", "statsforecast", "mlforecast"])
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--origins", type=int, nargs="+", default=[0, 1, 2, 3])
    parser.add_argument("--jobs", nargs="+", default=list(JOBS), choices=list(JOBS))
    options = parser.parse_args()
    for name in options.jobs:
        for origin in options.origins:
            print(json.dumps(run(options, name, origin)), flush=True)


if __name__ == "__main__":
    main()
