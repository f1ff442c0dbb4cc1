"""Drift on real tables: false alarms, planted shifts, and the time beside Evidently's.

    python benchmarks/drifting.py TABLES [--evidently PYTHON]

Each table's rows are shuffled and halved. A model learns from one half, and samples of the other are tested. Samples of
one table share its training rows, so they are not independent of one another.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import fitwright

SIZES, SAMPLES, PLANTED_ROWS = (50, 200, 1000, 5000), 10, 400
# Each prints the seconds of its first call with its imports, and the least of three more.
TIMING = """
import sys, time
started = time.perf_counter()
model, old, new = sys.argv[1:]
{setup}
def call():
    began = time.perf_counter()
    {call}
    return time.perf_counter() - began
call()
print(time.perf_counter() - started, min(call() for _ in range(3)))
"""
OURS = TIMING.format(setup="import fitwright", call="fitwright.drift(model, new).to_dict()")
THEIRS = TIMING.format(
    setup="import os; os.environ['DO_NOT_TRACK'] = '1'\n"
    "import pandas as pd; from evidently import Report; from evidently.presets import DataDriftPreset",
    call="Report([DataDriftPreset()]).run(pd.read_parquet(new), pd.read_parquet(old)).dict()",
)


def plants(rows: pl.DataFrame, columns: list[str], random: np.random.Generator) -> dict[str, tuple[str, pl.Series]]:
    """For each kind of shift, a column and its new cells."""
    numbers = [name for name in columns if rows[name].dtype.is_numeric() and rows[name].n_unique() > 20]
    levels = [
        name for name in columns if rows[name].dtype in (pl.String, pl.Categorical) and rows[name].n_unique() < 20
    ]
    some, name = pl.Series(random.random(len(rows))), random.choice(columns)
    found = {"gaps in a tenth": (name, rows.select(pl.when(some > 0.1).then(name)).to_series())}
    if numbers:
        cells = rows[name := random.choice(numbers)]
        found["moved by half a deviation"] = name, cells + cells.std() / 2
        found["twice as wide"] = name, 2 * cells - cells.median()
    if levels:
        cells = rows[name := random.choice(levels)].cast(pl.String)
        found["a new category in a twentieth"] = name, cells.set(some < 0.05, "planted")
        rarest = cells.drop_nulls().value_counts(sort=True)[-1, 0]
        found["a fifth moved to one category"] = name, cells.set(some < 0.2, rarest)
    return found


def timed(python: str, script: str, *files: Path) -> list[float]:
    told = subprocess.run([python, "-c", script, *files], capture_output=True, text=True, check=True).stdout
    return [round(float(each), 3) for each in told.split()[-2:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument(
        "--evidently", metavar="PYTHON", help="the interpreter of an environment that has it, with pandas below 3"
    )
    parser.add_argument("--seconds", type=float, default=3)
    options, random = parser.parse_args(), np.random.default_rng(0)
    for name, about in json.loads((options.tables / "index.json").read_text()).items():
        parts = [pl.read_parquet(options.tables / f"{name}.{part}.parquet") for part in ("train", "test")]
        table = pl.concat(parts, how="vertical_relaxed").sample(fraction=1, shuffle=True, seed=0)
        old, new = table[: len(table) // 2], table[len(table) // 2 :].drop(about["target"])
        model = fitwright.fit(old, about["target"], task=about["task"], seconds=options.seconds, quiet=True)
        samples = [new.sample(size, seed=seed) for size in SIZES if size <= len(new) / 2 for seed in range(SAMPLES)]
        reports = [model.drift(sample) for sample in (*samples, new)]
        line = {"table": name, "samples": len(reports), "false_alarms": sum(each.alarm for each in reports)}
        line["kinds"] = Counter(finding.kind for each in reports if each.alarm for finding in each.findings)
        planted, named, others = Counter(), Counter(), 0
        for seed in range(5):
            rows = new.sample(min(PLANTED_ROWS, len(new)), seed=seed)
            for kind, (column, cells) in plants(rows, model.columns, random).items():
                drifted = model.drift(rows.with_columns(cells.alias(column))).drifted
                planted[kind], named[kind] = planted[kind] + 1, named[kind] + (column in drifted)
                others += bool(set(drifted) - {column})
        line |= {"planted": planted, "named": named, "with_another_column": others}
        measured = model.evaluate(table[len(table) // 2 :]).score.value
        line["estimate_over_truth"] = round(reports[-1].score.value / measured, 3)
        if options.evidently:
            with tempfile.TemporaryDirectory() as scratch:
                files = [Path(scratch, each) for each in ("model.fw", "old.parquet", "new.parquet")]
                model.save(files[0])
                old.select(model.columns).write_parquet(files[1])
                new.select(model.columns).write_parquet(files[2])
                line["seconds"] = timed(sys.executable, OURS, *files)
                line["evidently_seconds"] = timed(options.evidently, THEIRS, *files)
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
