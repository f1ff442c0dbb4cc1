"""Made-up orders whose link to being late can be turned, for the tests and benchmarks of stores."""

import numpy as np
import polars as pl


def orders(rows: int, seed: int, turn: float = 0.0) -> pl.DataFrame:
    """`turn` is in degrees: at 0 `distance` decides, at 90 `load` does, and at 180 the labels are reversed."""
    random = np.random.default_rng(seed)
    distance, load = random.normal(size=(2, rows))
    depot = random.integers(3, size=rows)
    odds = 3 * (np.cos(np.radians(turn)) * distance + np.sin(np.radians(turn)) * load) + 0.5 * (depot - 1)
    return pl.DataFrame(
        {
            "order": [f"order {seed}/{row}" for row in range(rows)],
            "distance": (100 + 20 * distance).round(3),
            "load": (50 + 10 * load).round(3),
            "depot": np.array(["north", "east", "south"])[depot],
            "late": np.where(random.logistic(size=rows) < odds, "yes", "no"),
        }
    )


def flipped(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.col("late").replace({"yes": "no", "no": "yes"}))
