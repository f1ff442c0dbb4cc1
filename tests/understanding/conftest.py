from functools import cache

import numpy as np
import polars as pl
import pytest
from tables import LINEAR, NASTY, ONCE, mixed

import fitwright

TREES = {**ONCE, "learners": "boosting"}


def _numbers(rows=400):
    return mixed("regression", rows)


def _odd_names():
    table = mixed("binary").with_columns(
        pl.col("shop").replace({"shop 1": NASTY[0], "shop 2": "店舗 二"}), pl.col("y").replace({"late": "<b>late</b>"})
    )
    return table.rename(dict(zip(("size", "rate", "shop", "plan", "y"), NASTY, strict=True)))


def _wide():
    cells = np.random.default_rng(0).normal(size=(150, 2000))
    return pl.DataFrame(cells, [f"gene_{at}" for at in range(2000)]).with_columns(y=cells[:, 1234] + cells[:, 7] / 2)


def _many_classes():
    random, classes = np.random.default_rng(0), np.arange(1000) % 100
    cells = random.normal(size=(100, 6))[classes] + 0.3 * random.normal(size=(1000, 6))
    return pl.DataFrame(cells).with_columns(y=pl.Series([f"species {each}" for each in classes]))


KINDS = {
    "binary": (lambda: mixed("binary"), {"cost": {"late:on time": 4}, "sensitive": "plan", **TREES}),
    "multiclass": (lambda: mixed("multiclass"), {"sensitive": "shop", **TREES}),
    "ordinal": (lambda: mixed("multiclass"), {"order": ["low", "middle", "high"], **LINEAR}),
    "regression": (_numbers, {"sensitive": "size", "holdout": 0.2, **TREES}),
    "quantiles": (_numbers, {"quantile": [0.1, 0.5, 0.9], "time": "day", **LINEAR}),
    "multioutput": (
        lambda: _numbers().with_columns(z=pl.when(pl.col("weight") > 0).then(pl.col("size") + pl.col("y") / 9)),
        {"target": ["y", "z"], "sensitive": "plan", **LINEAR},
    ),
    "multilabel": (
        lambda: _numbers().with_columns(y=pl.col("y") > 50, z=pl.col("y") + 9 * pl.col("rate") > 60),
        {"target": ["y", "z"], "sensitive": "plan", **LINEAR},
    ),
    "ranking": (
        lambda: _numbers().with_columns(y=(pl.col("y").rank() // 101).cast(int), query=pl.int_range(400) // 10),
        {"query": "query", "sensitive": "plan", **LINEAR},
    ),
    "odd names": (_odd_names, {"target": NASTY[4], "sensitive": [NASTY[2], NASTY[3]], **TREES}),
    "2,000 columns": (_wide, LINEAR),
    "100 classes": (_many_classes, LINEAR),
}


class Fitted:
    def __init__(self, kind):
        make, options = KINDS[kind]
        self.kind, self.table, self.targets = kind, make(), options.get("target", "y")
        self.model = fitwright.fit(self.table, **{"target": "y", **options})
        self.report = self.model.report()


_fitted = cache(Fitted)


@pytest.fixture(params=KINDS)
def fitted(request, compiled):
    """A model and its report, for every kind of task and for the awkward shapes."""
    return _fitted(request.param)
