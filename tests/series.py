"""Made-up series and logs whose truth is known."""

import numpy as np
import polars as pl

RULES = {"learners": "rules", "quiet": True}


def dated(days, first="2024-01-01"):
    return np.datetime64(first) + np.asarray(days).astype("m8[D]")


def sales(series=6, days=200, seed=0):
    """Busier weekends, and promotions that double sales."""
    random, day = np.random.default_rng(seed), np.tile(np.arange(days), series)
    shop, promoted = np.repeat(np.arange(series), days), random.random(series * days) < 0.1
    units = random.poisson((20 + 10 * shop) * (1 + 0.5 * (day % 7 >= 5)) * (1 + promoted))
    return pl.DataFrame(
        {"shop": [f"s{each}" for each in shop], "day": dated(day), "promoted": promoted, "units": units}
    )


def parted(rows, days, time="day"):
    first = rows[time].unique().sort()[-days]
    return rows.filter(pl.col(time) < first), rows.filter(pl.col(time) >= first)


def purchases(customers=300, days=400, seed=0):
    """Each customer buys at a rate of their own, until the day that they leave."""
    random = np.random.default_rng(seed)
    joined = random.integers(days // 2, size=customers)
    stay = np.minimum(random.exponential(days / 2, customers) + 1, days - joined).astype(int)
    who = np.repeat(np.arange(customers), 1 + random.poisson(stay * random.uniform(0.02, 0.1, customers)))
    columns = {
        "customer": [f"c{each}" for each in who],
        "day": dated(joined[who] + random.integers(stay[who])),
        "dollars": random.lognormal(3, 0.5, len(who)).round(2),
        "channel": random.choice(["web", "shop", "app"], len(who)),
    }
    return pl.DataFrame(columns).sort("day", maintain_order=True)


def churn(log, cutoff, days=90):
    cutoff = dated(cutoff).item()
    stayed = log.filter(pl.col("day") > cutoff, pl.col("day") <= pl.lit(cutoff) + pl.duration(days=days))["customer"]
    known = log.filter(pl.col("day") <= cutoff).select(pl.col("customer").unique(maintain_order=True))
    return known.with_columns(cutoff=cutoff, left=~pl.col("customer").is_in(stayed.implode()))
