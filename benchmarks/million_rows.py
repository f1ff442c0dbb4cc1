"""Each command without labels on a million made-up rows of 20 columns, and rules on a million baskets.

python benchmarks/million_rows.py
"""

import json
import multiprocessing
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from large_times import timed

ROWS = 1_000_000
COMMANDS = [
    "cluster rows.parquet --drop y --answers out.parquet",
    "reduce rows.parquet --drop y --answers out.parquet",
    "reduce rows.parquet --drop y --method tsne --answers out.parquet",
    "anomalies rows.parquet --drop y --answers out.parquet",
    "select rows.parquet --target y --out out.parquet",
    "rules baskets.parquet --basket basket --item item --support 0.001 --confidence 0.1 --out out.parquet",
]


def write(folder: Path) -> None:
    random = np.random.default_rng(0)
    points = random.normal(0, 2, (8, 18))[kind := random.integers(8, size=ROWS)] + random.normal(size=(ROWS, 18))
    points[random.random(points.shape) < 0.01] = np.nan
    rows = pl.from_numpy(points).with_columns(plan=pl.Series(list("abc")).gather(kind % 3), y=kind % 2)
    rows.with_columns(shop=pl.Series(list("defgh")).gather(random.integers(5, size=ROWS))).write_parquet(
        folder / "rows.parquet"
    )
    entries = {
        "basket": np.sort(random.integers(ROWS, size=10 * ROWS)),
        "item": (5000 * random.random(10 * ROWS) ** 4).astype(int),
    }
    pl.DataFrame(entries).write_parquet(folder / "baskets.parquet")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (writer := multiprocessing.Process(target=write, args=[Path(scratch)])).start()
        writer.join()
        for command in COMMANDS:
            print(
                json.dumps(
                    {"command": command, **timed(Path(scratch), "-m", "fitwright", *command.split(), "--quiet")}
                ),
                flush=True,
            )
