"""Made-up tables, each clean or with one thing planted in it that a report should find."""

from dataclasses import dataclass

import numpy as np
import polars as pl

PLANTS = ("interaction", "weak_slice", "flipped_labels", "group_bias", "mismatch")
REGIONS = np.array(["north", "south", "east", "west", "islands"])
DRIVERS = {"income", "debt", "years", "plan"}


@dataclass(frozen=True)
class Planted:
    rows: pl.DataFrame
    real_use: pl.DataFrame
    flipped: set[int]  # counted from 1


def planted(task: str, plant: str | None, rows: int, seed: int) -> Planted:
    random = np.random.default_rng([seed, rows])
    table, flipped = _drawn(task, plant, rows, random, is_real_use=False)
    return Planted(table, _drawn(task, plant, rows // 3, random, is_real_use=True)[0], flipped)


def _drawn(
    task: str, plant: str | None, rows: int, random: np.random.Generator, is_real_use: bool
) -> tuple[pl.DataFrame, set[int]]:
    income, debt, years, visits, height, calls = random.normal(size=(6, rows))
    region, plan, sex = random.integers(5, size=rows), random.integers(3, size=rows), random.integers(2, size=rows)
    if plant == "mismatch" and is_real_use:
        visits += 1
    signal = 2 * income - 1.2 * debt + 0.7 * years + 0.6 * (plan - 1)
    if plant == "interaction":
        signal += 1.5 * debt * years
    if plant == "group_bias":
        height += 1.5 * sex
        signal += 1.6 * (sex - 0.5)
    if plant == "mismatch" and is_real_use:
        signal += 2.4 * debt
    noise = random.normal(size=rows) if task == "regression" else random.logistic(size=rows) / 1.5
    if plant == "weak_slice":
        noise *= np.where(region == 3, 3 if task == "regression" else 8, 1)
    outcome, flips = signal + noise, random.random(rows) < 0.05 * (plant == "flipped_labels")
    if task == "regression":
        y = 100 + 10 * np.where(flips, outcome + random.choice([-8, 8], rows), outcome)
    else:
        classes = np.digitize(outcome, [0] if task == "binary" else [-1.2, 1.2])
        labels = np.array(["no", "yes"] if task == "binary" else ["low", "middle", "high"])
        y = labels[(classes + flips * random.integers(1, len(labels), rows)) % len(labels)]
    columns = {"income": income, "debt": debt, "years": years, "visits": visits, "height": height, "calls": calls}
    columns |= {"region": REGIONS[region], "plan": np.array(["basic", "plus", "pro"])[plan]}
    return pl.DataFrame(columns | {"sex": np.array(["f", "m"])[sex], "y": y}), set(np.flatnonzero(flips) + 1)


def found_in(report: dict, table: Planted) -> dict[str, bool]:
    """Whether the report names each plant, in the place where it would be."""
    kinds = {each["kind"]: each for each in report["findings"]}
    strong = [set(each["columns"]) for each in report["interactions"] if each["is_strong"]]
    doubted = [each["row"] for each in report["mislabels"]["doubts"][:20]]
    slices = report["slices"]["weak"]
    return {
        "driver": report["importance"]["columns"][0]["column"] == "income",
        "interaction": strong[:1] == [{"debt", "years"}],
        "weak_slice": bool(slices) and ["region", "west"] in slices[0]["conditions"],
        "flipped_labels": "mislabelled" in kinds and len(table.flipped.intersection(doubted)) >= 15,
        "group_bias": "group_gap" in kinds and kinds.get("proxy", {}).get("columns") == ["height"],
        "mismatch": "mismatch" in kinds and kinds.get("shift", {}).get("columns") == ["visits"],
    }


def alarms_in(report: dict) -> list[str]:
    """All that would be false of a clean table."""
    alarms = [each["kind"] for each in report["findings"] if each["kind"] != "more_rows"]
    alarms += ["interaction"] * any(each["is_strong"] for each in report["interactions"])
    drivers = {each["column"] for each in report["importance"]["columns"] if each["is_driver"]}
    return alarms + ["driver"] * bool(drivers - DRIVERS)
