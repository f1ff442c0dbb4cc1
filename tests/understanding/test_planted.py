"""One seed of what benchmarks/planted.py counts over many."""

import numpy as np
import polars as pl
import pytest
from fairlearn import metrics
from planted_tables import PLANTS, alarms_in, found_in, planted
from scipy import stats
from tables import LINEAR, ONCE

import fitwright
from fitwright.diagnosis.rates import Rates
from fitwright.problem.cases import Cases


def report_of(table, learners):
    model = fitwright.fit(table.rows, "y", learners=learners, **ONCE)
    return model.report(sensitive="sex", real_use=table.real_use).to_dict()


@pytest.mark.parametrize("task", ["binary", "regression"])
@pytest.mark.parametrize("plant", PLANTS)
def test_what_was_planted_is_found(compiled, task, plant):
    table = planted(task, plant, 2400, seed=1)
    assert found_in(report_of(table, "boosting" if plant == "interaction" else "linear"), table)[plant]


def test_a_clean_table_raises_no_alarm(compiled, task):
    table = planted(task, None, 2400, seed=1)
    report = report_of(table, "linear")
    assert alarms_in(report) == []
    assert [name for name, is_found in found_in(report, table).items() if is_found] == ["driver"]


@pytest.mark.parametrize("validation", [{}, {"validation": "holdout"}, {"validation": "bootstrap", "repeats": 3}])
def test_a_model_that_memorises_noise_has_no_drivers(compiled, validation):
    """On its own rows, every column would seem to matter."""
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(500, 5))).with_columns(y=pl.col("column_0") + random.normal(size=500))
    model = fitwright.fit(table, "y", learners="knn", settings={"knn.k": 1}, **validation, **ONCE)
    report = model.report().to_dict()
    assert [each["column"] for each in report["importance"]["columns"] if each["is_driver"]] == ["column_0"]
    (knn,) = [each for each in report["capacity"]["fits"] if each["name"].startswith("knn")]
    assert knn["verdict"] == "overfits"
    assert knn["training"] < 0.8 * knn["held_out"]


def test_a_sweep_is_drawn_from_overfitting_to_underfitting(compiled):
    table = planted("regression", None, 600, seed=0).rows
    model = fitwright.fit(table, "y", learners="knn", settings={"knn.k": [1, 8, 400]}, seconds=60, quiet=True)
    sweep, tree = model.report().to_dict()["capacity"]["curves"]
    assert (sweep["setting"], sweep["values"]) == ("k", [1, 8, 400])
    assert np.argmin(sweep["held_out"]) == 1
    assert np.argmin(sweep["training"]) == 0
    assert tree["training"] == sorted(tree["training"], reverse=True)


@pytest.mark.parametrize(("rows", "columns", "verdict"), [(200, 60, "helps"), (4000, 2, "little")])
def test_whether_more_rows_would_help(compiled, rows, columns, verdict):
    random = np.random.default_rng(0)
    cells = random.normal(size=(rows, columns))
    table = pl.DataFrame(cells).with_columns(y=cells.sum(axis=1) + random.normal(size=rows))
    assert fitwright.fit(table, "y", **LINEAR).report().to_dict()["learning"]["verdict"] == verdict


def test_group_metrics_agree_with_fairlearn(compiled):
    table = planted("binary", "group_bias", 1500, seed=0)
    model, rows = fitwright.fit(table.rows, "y", drop="sex", **LINEAR), table.real_use
    theirs = metrics.MetricFrame(
        metrics={
            "selection rate": metrics.selection_rate,
            "false positive rate": metrics.false_positive_rate,
            "false negative rate": metrics.false_negative_rate,
            "error rate": lambda truth, said: np.mean(truth != said),
        },
        y_true=(rows["y"] == "yes").to_numpy().astype(int),
        y_pred=(model.predict(rows)["prediction"] == "yes").to_numpy().astype(int),
        sensitive_features=rows["sex"].to_numpy(),
    ).by_group
    (audit,) = model.report(data=rows, sensitive="sex").to_dict()["fairness"]
    ours = {each["name"]: each["rates"] for each in audit["measures"]}
    for name in theirs:
        for group, rate in zip(audit["groups"], ours[name], strict=True):
            assert rate["low"] < rate["value"] == pytest.approx(theirs[name][group])
    assert not audit["is_used"]
    assert [name for name, _ in audit["proxies"]] == ["height"]


def test_a_sensitive_column_that_drives_the_answer_is_often_a_reason(compiled):
    def share(plant):
        model = fitwright.fit(planted("regression", plant, 1000, 0).rows, "y", sensitive="sex", **LINEAR)
        assert "is among the top 3 reasons" in " ".join(model.summary().split())
        return model.to_dict()["fairness"][0]["as_reason"]["value"]

    assert share("group_bias") > 0.5 > 0.1 > share(None)


def test_errors_that_grow_with_the_amount_are_no_weak_slice(compiled):
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(2000, 3))).with_columns(pl.col("column_0").exp())
    table = table.with_columns(y=(1 + pl.col("column_0")) * random.lognormal(0, 0.3, 2000))
    assert fitwright.fit(table, "y", **LINEAR).report().to_dict()["slices"]["weak"] == []


@pytest.mark.parametrize("seed", range(3))
def test_interactions_that_trees_make_up_are_not_announced(compiled, seed):
    model = fitwright.fit(planted("binary", None, 500, seed).rows, "y", learners="boosting", **ONCE)
    assert not any(each["is_strong"] for each in model.report().to_dict()["interactions"])


def test_a_small_group_without_errors_is_not_taken_to_differ():
    wrong, is_small = np.arange(1000) % 10 == 9, np.arange(1000) % 50 == 0
    gap, p_value = Rates(Cases(np.zeros(1000))).contrast(wrong, is_small, ~is_small)
    assert gap == pytest.approx(-100 / 980)
    assert p_value == pytest.approx(stats.chi2_contingency([[0, 20], [100, 880]], correction=False).pvalue, rel=0.01)
