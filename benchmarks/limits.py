"""Time and memory of `fit` against its limit, each in a fresh process, on made-up tables of 30 columns.

    python benchmarks/limits.py 100@2 50000@6 5000000@30 [--format csv]

Each argument is ROWS@SECONDS.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import fitwright

COLUMNS = 30


def write_table(path: Path, rows: int) -> None:
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    x = random.normal(size=(COLUMNS - 4, rows)).round(4)
    codes = random.integers([[5], [50], [5000]], size=(3, rows))
    signal = x[0] + np.sin(2 * x[1]) + x[2] * x[3] + np.cos(codes[1]) + 0.5 * np.cos(codes[2])
    frame = pl.DataFrame({f"x{index}": column for index, column in enumerate(x)}).with_columns(
        *(
            ("v" + pl.Series(f"c{index}", column).cast(pl.String)).alias(f"c{index}")
            for index, column in enumerate(codes)
        ),
        y=(signal + random.logistic(size=rows) > 0).astype(np.int64),
    )
    (frame.write_csv if path.suffix == ".csv" else frame.write_parquet)(path)


def measure(path: Path, rows: int, seconds: float) -> None:
    started = time.perf_counter()
    model = fitwright.fit(path, "y", seconds=seconds, quiet=True)
    took, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    memory = f"peak {peak / 1e6:,.0f} MB, {peak / (8 * COLUMNS * rows):,.1f} times the table at 8 bytes a cell"
    print(f"{rows:,} rows, limit {seconds:g} s: {took:.2f} s; {memory}; log loss {model.score.value:.4f}", *model.notes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("runs", nargs="+", metavar="ROWS@SECONDS")
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for run in options.runs:
            rows, seconds = run.split("@")
            path = Path(scratch, f"{rows}.{options.format}")
            steps = [(measure, (path, int(rows), float(seconds)))]
            for step, arguments in steps if path.exists() else [(write_table, (path, int(rows))), *steps]:
                process = multiprocessing.get_context("spawn").Process(target=step, args=arguments)
                process.start()
                process.join()


if __name__ == "__main__":
    main()
