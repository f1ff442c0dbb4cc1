import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris
from tables import LINEAR, mixed

import fitwright
from fitwright import InputError
from fitwright.problem.problem import Problem
from fitwright.tasks.training_table import read_training_table

random = np.random.default_rng(0)


def screened(frame, **options):
    return read_training_table(frame, Problem("y", **options), 0)


def test_useless_columns_are_left_out_with_their_reasons(task):
    frame = mixed(task).with_columns(
        blank=pl.lit(None, pl.String),
        year=2024,
        line=pl.int_range(pl.len()) + 1,
        shuffled=random.permutation(400),
        CustomerID=random.choice(10**8, 400, replace=False),
        reference=pl.Series([f"AX-{number:05}" for number in range(400)]),
        again=pl.col("y"),
        salary=random.choice(10**6, 400, replace=False),
        price_index=random.choice(10**6, 400, replace=False),
        flag=pl.Series([1 if row % 3 else None for row in range(400)]),
    )
    assert screened(frame).left_out == {
        "blank": "empty",
        "year": "constant",
        "line": "row number",
        "shuffled": "row number",
        "CustomerID": "identifier",
        "reference": "identifier",
        "again": "copy of the target",
    }
    kept = screened(frame, keep=("line", "reference", "again"), drop=("rate",))
    assert {"line", "reference", "again"} <= set(kept.table.schema.names)
    assert "rate" not in kept.table.schema.names
    assert not kept.suspects


@pytest.mark.parametrize(
    ("task", "leak", "how"),
    [
        ("binary", pl.col("y").replace({"late": "refund", "on time": "none due"}), "by its values"),
        ("binary", pl.when(pl.col("y") == "late").then(pl.col("rate")), "by where it is blank"),
        ("multiclass", pl.when(pl.col("y") == "low").then(pl.col("rate")), "by where it is blank"),
        ("multiclass", pl.col("y").str.len_chars() + pl.col("rate") / 20, "by its values"),
        ("regression", pl.col("y") * 1.19 + pl.col("rate") / 10, "by its values"),
        ("regression", (pl.col("y") / 10).exp(), "by its values"),
        ("regression", pl.when(pl.col("weight") > 0.7).then("y"), "by its values"),
        ("binary", pl.when(pl.col("weight") > 0.7).then("y"), "by its values"),
        ("binary", pl.when(pl.col("y") == "late").then("weight"), "by where it is blank"),
    ],
)
def test_giveaways_are_named(task, leak, how):
    assert screened(mixed(task).with_columns(leak=leak)).suspects == {"leak": how}


def test_ordinary_columns_are_not_suspected(task):
    assert not screened(mixed(task).sort("y")).suspects
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "y"})
    assert not screened(iris).suspects


def test_a_row_that_lacks_a_suspect_is_answered_without_it(tmp_path):
    def leaky(seed):
        return mixed("regression", seed=seed).with_columns(invoice=pl.col("y") * 1.19)

    fitwright.fit(leaky(0), "y", out=tmp_path / "m.fw", **LINEAR)
    model, new = fitwright.load(tmp_path / "m.fw"), leaky(1)
    honest = fitwright.fit(leaky(0), "y", drop="invoice", **LINEAR)
    assert model.score == honest.score
    assert model.to_dict()["with_suspected_leaks"]["score"]["value"] < 0.01 * model.score.value
    assert 'With "invoice"' in model.summary()

    half = new.with_columns(pl.when(pl.int_range(pl.len()) % 2 == 0).then("invoice"))
    answers, cautious = model.predict(half), honest.predict(new)["prediction"]
    np.testing.assert_allclose(answers["prediction"][::2], new["y"][::2], atol=0.05)
    assert answers["prediction"][1::2].equals(cautious[1::2])
    assert answers["notes"][1] == 'answered without "invoice"'
    assert model.predict(new.drop("invoice"))["prediction"].equals(cautious)


def test_an_honest_law_in_the_only_column_is_learned_and_extends():
    x = random.uniform(0, 10, 100)
    model = fitwright.fit({"x": x.tolist(), "y": (3 * x - 2).tolist()}, "y", seconds=2, quiet=True)
    assert model.predict({"x": 100})["prediction"][0] == pytest.approx(298, rel=1e-3)


def test_rows_without_a_target_are_counted_and_rare_classes_kept():
    labels = mixed("binary")["y"].scatter([0, 1, 2], None).scatter(3, "lost")
    model = fitwright.fit(mixed("binary").with_columns(y=labels), "y", **LINEAR)
    assert model.classes == ["late", "lost", "on time"]
    assert model.to_dict()["rows"] == 397
    assert 'Found 3 rows with no value for "y".' in model.notes


@pytest.mark.parametrize(
    ("frame", "options", "told"),
    [
        (mixed("binary", 4), {}, "At least 5"),
        (mixed("binary").select("y", n=pl.int_range(pl.len())), {}, '"n": row number'),
        (mixed("binary").with_columns(y=pl.lit(None, pl.String)), {}, "0 rows"),
        (mixed("binary").with_columns(y=pl.format("p{}", pl.int_range(pl.len()))), {}, "too many"),
        (mixed("multiclass"), {"task": "binary"}, "3 classes"),
        (mixed("binary"), {"task": "regression"}, "should hold numbers"),
        (mixed("binary"), {"criterion": "rmse"}, "does not suit"),
        (mixed("binary"), {"drop": "sise"}, '"size"'),
        (mixed("binary"), {"drop": "y"}, "cannot be dropped"),
        (mixed("binary"), {"learners": "magic"}, "boosting"),
        (mixed("binary"), {"seconds": float("nan")}, "--seconds"),
        (mixed("binary"), {"holdout": 20}, "--holdout"),
        (mixed("binary"), {"secnds": 2}, "'seconds'"),
    ],
)
def test_impossible_requests_are_refused(frame, options, told):
    with pytest.raises(InputError, match=told):
        fitwright.fit(frame, "y", quiet=True, **options)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("year", range(1960, 2020), None),
        ("age", range(18, 42), None),
        ("ticket", range(48213, 48313), "row number"),
        ("n", range(20), "row number"),
        ("PATIENTID", range(0, 9000, 90), "identifier"),
        ("amount_paid", range(0, 9000, 90), None),
        ("id", [*range(0, 9000, 90), *range(0, 2000, 90)], "identifier"),
    ],
)
def test_whole_numbers_are_told_from_identifiers(name, values, reason):
    frame = mixed("regression", len(values)).with_columns(pl.Series(name, values))
    assert screened(frame).left_out.get(name) == reason


def test_a_copy_of_a_rare_class_is_left_out():
    frame = mixed("binary").with_columns(y=(pl.int_range(pl.len()) % 100 == 99).cast(int)).with_columns(again="y")
    assert screened(frame).left_out == {"again": "copy of the target"}


def test_a_leak_is_found_in_a_wide_table_with_a_rare_class():
    frame = pl.DataFrame(random.normal(size=(10_000, 600))).with_columns(y=pl.int_range(pl.len()) % 400 == 0)
    assert list(screened(frame.with_columns(leak=pl.col("y") * 9 + pl.col("column_0") / 9)).suspects) == ["leak"]


def test_an_arrays_target_may_be_a_position():
    values = mixed("regression").select("size", "rate", "y").to_numpy()
    assert fitwright.fit(values, np.int64(-1), **LINEAR).target == "x2"
    with pytest.raises(InputError, match="not its values"):
        fitwright.fit(values[:, :2], values[:, 2])
