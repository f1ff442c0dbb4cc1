"""Small made-up tables whose truth is known."""

from pathlib import Path

import numpy as np
import polars as pl

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
QUICK = {"seconds": 1.0, "quiet": True}
# Ends a search by its work and not by the clock, so a slow machine changes nothing.
ONCE = {"trials": 1, "seconds": 600, "quiet": True}
LINEAR = {"learners": "linear", "quiet": True}


def mixed(task, rows=400, seed=0):
    """Numbers with gaps, categories and a date. The target has a curve and an interaction in it."""
    random = np.random.default_rng(seed)
    size, rate = random.normal(size=(2, rows))
    shop = random.integers(12, size=rows)
    signal = size + np.sin(2 * rate) + size * rate + (shop % 3 - 1) + 0.4 * random.normal(size=rows)
    target = {
        "regression": 50 + 10 * signal,
        "binary": np.where(signal > 0.3, "late", "on time"),
        "multiclass": np.array(["low", "middle", "high"])[np.digitize(signal, [-0.7, 0.7])],
    }[task]
    columns = {
        "size": size,
        "rate": rate,
        "weight": np.where(random.random(rows) < 0.2, np.nan, random.lognormal(size=rows)),
        "shop": [f"shop {number}" for number in shop],
        "plan": random.choice(["basic", "plus"], rows),
        "day": np.datetime64("2024-01-01") + random.integers(400, size=rows).astype("m8[D]"),
        "y": target,
    }
    return pl.DataFrame(columns, nan_to_null=True)


NASTY = (
    "<script>document.title='run'</script>",
    "</svg><img src=x onerror=alert(1)> {{ 7*7 }} &amp; $x$",
    "顧客の年齢と収入を組み合わせた非常に長い列の名前、まだ続きます、まだまだ続きます",
    "الدخل_السنوي_" + "very_long_name_" * 12,
    '"><style>*{display:none}</style>',
)
