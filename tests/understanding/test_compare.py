import json

import numpy as np
import polars as pl
import pytest
from planted_tables import planted
from scipy import stats
from tables import LINEAR, ONCE, mixed

import fitwright
from fitwright import InputError


def test_it_is_the_paired_t_test_of_the_rows_losses(command, compiled):
    table = planted("regression", None, 600, 0)
    rows, a = table.real_use, fitwright.fit(table.rows, "y", drop="plan", out="a.fw", **LINEAR)
    b = fitwright.fit(table.rows, "y", out="b.fw", **LINEAR)
    rows.write_csv("new.csv")
    found = json.loads(command("compare", "a.fw", "b.fw", "new.csv", "--criterion", "mse", "--json")[1])
    test = stats.ttest_rel(*(((model.predict(rows)["prediction"] - rows["y"]) ** 2).to_numpy() for model in (b, a)))
    assert found["p_value"] == pytest.approx(test.pvalue, rel=1e-4)
    assert (found["difference"]["low"], found["difference"]["high"]) == pytest.approx(
        test.confidence_interval(), rel=1e-3
    )
    assert found["better"] == "b"
    assert "A is better" in command("compare", "b.fw", "a.fw", "new.csv")[1]


def test_a_model_is_level_with_itself(fitted):
    comparison = fitwright.compare(fitted.model, fitted.model, fitted.table)
    assert (comparison.better, comparison.difference.value, comparison.p_value) == (None, 0, 1)


def test_classes_are_matched_by_name_and_both_pay_the_same_costs(compiled):
    table, rows = mixed("multiclass"), mixed("multiclass", seed=1)
    ordered = fitwright.fit(table, "y", order=["low", "middle", "high"], **LINEAR)
    fewer = fitwright.fit(table.filter(pl.col("y") != "middle"), "y", **LINEAR)
    costly = fitwright.fit(table, "y", cost={"high:low": 9, "high:middle": 9}, **LINEAR)
    for other in (fewer, costly):
        found = fitwright.compare(other, ordered, rows, "accuracy")
        assert found.a.score.value == other.evaluate(rows, "accuracy").score.value
        assert found.b.score.value == ordered.evaluate(rows, "accuracy").score.value
    found, said = fitwright.compare(ordered, costly, rows), ordered.predict(rows)["prediction"]
    assert found.a.score.value == pytest.approx(((said != rows["y"]) * np.where(rows["y"] == "high", 9, 1)).mean())


def test_rows_of_one_group_count_as_one(compiled):
    table = planted("regression", None, 300, 0)
    rows = table.real_use.with_row_index("person")
    options = {"group": "person", **LINEAR}
    a, b = (fitwright.fit(table.rows.with_row_index("person"), "y", drop=drop, **options) for drop in ("years", None))
    once, repeated = (fitwright.compare(a, b, each).p_value for each in (rows, pl.concat([rows] * 5)))
    assert repeated == pytest.approx(once, rel=1e-3)


def test_unfair_and_meaningless_contests(models):
    table = mixed("regression")
    forest = fitwright.fit(table, "y", learners="forest", **ONCE)
    unfair = fitwright.compare(forest, fitwright.fit(table, "y", **LINEAR), table.reverse())
    assert unfair.better is None
    assert "A learned from most or all of these rows" in str(unfair)
    assert fitwright.compare(forest, models["regression"], mixed("regression", seed=1)).to_dict()["is_fair"]
    with pytest.raises(InputError, match="The task of A is binary"):
        fitwright.compare(models["binary"], models["regression"], table)
    with pytest.raises(InputError, match="one target"):
        fitwright.compare(forest, fitwright.fit(table, "size", **LINEAR), table)
