import itertools
import math
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import LINEAR, ONCE, ROOT, mixed

import fitwright
from fitwright import InputError


def sums(explained):
    return explained.select(pl.sum_horizontal(pl.col("baseline", "^contribution_.*$"))).to_series().to_numpy()


def test_contributions_add_up_to_what_predict_says(fitted):
    rows = fitted.table.head(1 if fitted.kind == "2,000 columns" else 4)
    explained, answers = fitted.model.explain(rows), fitted.model.predict(rows)
    assert explained["value"].to_list() == [answers[name][row] for row, name in enumerate(explained["explained"])]
    np.testing.assert_allclose(sums(explained), explained["value"], rtol=1e-9, atol=1e-9)
    assert explained["reason_1"].null_count() == 0


def by_definition(model, row, reference, names):
    subsets = [each for size in range(len(names) + 1) for each in itertools.combinations(names, size)]
    mixtures = [other | {name: row[name] for name in subset} for subset in subsets for other in reference]
    means = model.predict(mixtures)["prediction"].to_numpy().reshape(len(subsets), -1).mean(axis=1)
    worth = dict(zip(map(frozenset, subsets), means, strict=True))
    return [
        sum(
            (worth[subset | {name}] - worth[subset]) / len(names) / math.comb(len(names) - 1, len(subset))
            for subset in worth
            if name not in subset
        )
        for name in names
    ]


def test_a_small_table_gets_exact_shapley_values(models):
    model, rows = models["regression"], mixed("regression", 12, seed=5).to_dicts()
    explained = model.explain(rows[0], against=rows[1:]).row(0, named=True)
    exact = by_definition(model, rows[0], rows[1:], model.columns)
    np.testing.assert_allclose([explained[f"contribution_{name}"] for name in model.columns], exact, atol=1e-6)


def test_sampled_values_are_near_the_exact_ones(compiled):
    cells = np.random.default_rng(0).normal(size=(400, 8))
    y = cells[:, :3].prod(axis=1) + cells[:, 3] * cells[:, 4] + cells @ np.linspace(2, 0, 8)
    table = pl.DataFrame(cells).with_columns(y=y)
    model, rows = fitwright.fit(table, "y", learners="boosting", **ONCE), table.head(21).to_dicts()
    found = model.explain(rows[0], against=rows[1:]).select("^contribution_.*$").row(0)
    exact = by_definition(model, rows[0], rows[1:], model.columns)
    assert 0 < np.linalg.norm(np.subtract(found, exact)) < 0.05 * np.linalg.norm(exact)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sampled_from([None, -1e9, 0.0, 2.5]), st.sampled_from([None, "shop 3", "never seen", "=1+1"]))
def test_any_row_adds_up_and_is_the_same_in_a_batch(models, size, shop):
    model, rows = models["multiclass"], mixed("multiclass", 3).to_dicts()
    rows[1] |= {"size": size, "shop": shop}
    together = model.explain(rows)
    assert model.explain(rows[1]).row(0) == pytest.approx(together.row(1), abs=1e-12)
    np.testing.assert_allclose(sums(together), together["value"], atol=1e-9)


def test_reasons_are_in_the_users_own_columns_and_units(compiled):
    table = mixed("regression").with_columns(y=100 * pl.col("size") + 90 * pl.col("rate"))
    steps = {"derive": {"double": "2 * size"}, "scale": "standard", "encode": {"shop": "one-hot"}, "drop": "size"}
    model = fitwright.fit(table, "y", **steps, **LINEAR)
    explained = model.explain(table.row(0, named=True) | {"size": 3, "rate": -1}).row(0, named=True)
    assert explained["contribution_size"] == pytest.approx(100 * (3 - table["size"].mean()), rel=0.02)
    assert explained["reason_1"].startswith('"size" is 3, which raises "y" by ')
    assert explained["reason_2"].startswith('"rate" is -1, which lowers "y" by ')
    assert explained["reason_3"] is None
    assert "contribution_double" not in explained


def test_a_row_without_a_suspected_leak_is_explained_by_the_model_that_answers_it(compiled):
    table = mixed("regression").with_columns(bill=2 * pl.col("y"))
    model, row = fitwright.fit(table, "y", **LINEAR), table.row(0, named=True)
    explained = model.explain([row, row | {"bill": None}])
    assert explained["reason_1"][0].startswith('"bill"')
    assert explained["contribution_bill"][1] == 0
    np.testing.assert_allclose(sums(explained), explained["prediction"])


def test_the_command_writes_them(command, models):
    models["multiclass"].save("model.fw")
    mixed("multiclass", 5).write_csv("new.csv")
    assert command("explain", "model.fw", "new.csv", "--out", "why.csv", "--of", "LOW", "--reasons", 1)[0] == 0
    written = pl.read_csv("why.csv")
    assert set(written["explained"]) == {"probability_low"}
    assert "reason_2" not in written.columns
    np.testing.assert_allclose(sums(written), models["multiclass"].predict("new.csv")["probability_low"])
    assert command("explain", "model.fw", "new.csv", "--out", "new.csv")[0] == 2
    assert '"high"' in command("explain", "model.fw", "new.csv", "--out", "why.csv", "--of", "huge")[2]


def test_no_rows_give_no_reasons(models):
    assert models["binary"].explain(mixed("binary").head(0)).height == 0


def test_an_older_model_is_explained_against_given_rows():
    model = fitwright.load(ROOT / "tests" / "fixtures" / "format_1_binary.fw")
    rows = pl.read_parquet(ROOT / "tests" / "fixtures" / "format_1_binary.parquet").head(10)
    with pytest.raises(InputError, match="--against"):
        model.explain(rows)
    explained = model.explain(rows.head(2), against=rows)
    np.testing.assert_allclose(sums(explained), explained["value"])
    assert "Leaderboard" in model.report().to_html()


def test_neither_the_typical_rows_nor_a_pickle_hold_training_cells(models):
    model, table = models["regression"], mixed("regression")
    typical = model._core.reference[:, model.columns.index("size")]
    assert not set(typical) & set(table["size"])
    assert typical.mean() == pytest.approx(table["size"].mean(), abs=0.02)
    assert pickle.loads(pickle.dumps(model)).report().to_dict()["rows"] == 0
