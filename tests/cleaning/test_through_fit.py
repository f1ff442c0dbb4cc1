"""Cleaning as users meet it: in `fit`, in the saved model, and beside screening and the other options."""

import json
import zipfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fitwright
from fitwright.errors import InputError

STEPS = {
    "merge": {"land": {"US": ["U.S.", "USA"]}, "y": {"stays": ["yes"]}},
    "ordinal": {"size": ["S", "M", "L", "XL"]},
    "derive": {"days": "left - came", "rate": "pay / days"},
    "valid": {"age": (0, 120)},
    "max_column_gaps": 0.5,
    "max_row_gaps": 0.5,
    "impute": {"*": "median", "land": "elsewhere"},
    "bins": {"age": [30, 50]},
    "encode": {"land": "one-hot", "age": "one-hot", "shop": "label"},
    "scale": {"*": "standard", "pay": "unit", "days": "unit"},
    "drop": ["came"],
}


def fit(data, target="y", **options):
    return fitwright.fit(data, target, learners="linear", trials=1, folds=2, seconds=600, quiet=True, **options)


def guests(rows=300, seed=0):
    random = np.random.default_rng(seed)
    came, days = np.datetime64("2020-01-01") + random.integers(900, size=rows), random.integers(1, 30, rows)
    pay, age = random.lognormal(4, 0.5, rows), random.integers(18, 80, rows)
    is_yes = np.log(pay / days) + random.normal(0, 0.6, rows) > 1.4
    columns = {
        "age": np.where(np.arange(rows) % 50 == 7, 999, age),
        "pay": np.where(np.arange(rows) % 10 == 3, np.nan, pay),
        "land": random.choice(["US", "U.S.", "USA", "UK", ""], rows),
        "size": random.choice(["S", "M", "L"], rows),
        "shop": random.choice(["north", "south", "west"], rows),
        "came": came,
        "left": came + days,
        "rare": np.where(np.arange(rows) % 9, np.nan, age),
        "y": np.where(is_yes, "yes", "no"),
    }
    return pl.DataFrame(columns, nan_to_null=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("cleaned") / "model.fw"
    return fit(guests(), out=path, **STEPS), path


def test_a_saved_model_cleans_each_row_as_the_batch(saved):
    (model, path), new = saved, guests(60, seed=1)
    loaded, expected = fitwright.load(path), model.predict(new)
    assert_frame_equal(loaded.predict(new.drop("rare", "y")), expected, check_exact=True)
    assert_frame_equal(pl.concat(map(loaded.predict, new.head(10).to_dicts())), expected.head(10), check_exact=True)
    assert "rate = pay / days" in loaded.inspect()


def test_a_rule_drops_training_rows_but_answers_and_scores_new_ones(saved):
    model, new = saved[0], guests(200, seed=1)
    assert "from 294 rows" in model.summary()
    answers = model.predict(new)
    assert answers["prediction"].null_count() == 0
    assert answers["notes"].str.contains("outside the valid range 0..120").arg_true().to_list() == [7, 57, 107, 157]
    assert model.classes == ["no", "stays"]
    accuracy = (answers["prediction"] == new["y"].replace("yes", "stays")).mean()
    assert model.evaluate(new, "accuracy").score.value == pytest.approx(accuracy)
    assert accuracy > 0.7


def test_a_replay_cleans_alike(saved):
    again = fitwright.fit(guests(), replay=saved[1], quiet=True)
    assert_frame_equal(again.predict(guests(20, seed=1)), saved[0].predict(guests(20, seed=1)))


def test_steps_learn_nothing_from_targets_or_from_a_test_file(saved):
    shuffled = guests().with_columns(pl.col("y").shuffle(0))
    other = fit(shuffled, test=guests(50, seed=1).with_columns(pl.col("pay") * 100), **STEPS)
    assert other.to_dict()["cleaning"] == saved[0].to_dict()["cleaning"]


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("cleaner.formulas.0.program.2.1", "__import__"),
        ("cleaner.formulas.0.program.0.1", "y"),
        ("cleaner.formulas.0.program", [["column", "pay"], *[["call", "abs"]] * 20_000]),
        ("cleaner.orders.0.ranks", [0]),
        ("cleaner.fills.0.value", float("nan")),
        ("cleaner.bins.0.edges", [float("inf")]),
        ("cleaner.indicators", []),
        ("cleaner.rescalings.0.origin", float("inf")),
        ("record.problem.cleaning.scale.pay", "other"),
        ("record.problem.cleaning.bins.age", {"count": 10**12}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tampered_steps_are_refused(saved, tmp_path, place, value):
    with zipfile.ZipFile(saved[1]) as source, zipfile.ZipFile(tmp_path / "edited.fw", "w") as edited:
        document = json.loads(source.read("model.json"))
        *keys, last = (int(key) if key.isdigit() else key for key in place.split("."))
        part = document["model"]
        for key in keys:
            part = part[key]
        part[last] = value
        edited.writestr("model.json", json.dumps(document))
        edited.writestr("arrays.safetensors", source.read("arrays.safetensors"))
    with pytest.raises(InputError, match="damaged"):
        fitwright.load(tmp_path / "edited.fw")


def with_leak():
    reasons = pl.Series(["late", "cost", "moved"] * 100)
    data = guests().select("pay", "age", "shop", "y")
    return data.with_columns(reason=pl.when(pl.col("y") == "yes").then(reasons))


@pytest.mark.parametrize(
    "steps",
    [{"impute": "mode"}, {"encode": "one-hot"}, {"derive": "x = is_gap(reason) + pay / 30", "drop": "reason"}],
    ids=lambda steps: next(iter(steps)),
)
def test_no_step_hides_a_leak_or_its_absence(steps):
    data = with_leak()
    model = fit(data, **steps)
    others = {key: value for key, value in steps.items() if key not in ("derive", "drop")}
    honest = fit(data.drop("reason"), **others)
    assert "Possible leak" in " ".join(model.notes)
    assert model.score.value == pytest.approx(honest.score.value)
    answers = model.predict(data.drop("reason"))
    assert answers["notes"].str.contains("answered without").all()
    assert_frame_equal(answers.drop("notes"), honest.predict(data).drop("notes"))


def test_keep_covers_what_is_made_from_a_column():
    assert "leak" not in " ".join(fit(with_leak(), encode="one-hot", keep="reason").notes)


def test_derived_columns_can_be_dropped_and_are_no_identifiers():
    data = guests().select("pay", "y", day=np.datetime64("2020-01-01") + np.arange(300))
    steps = ['id = day - "2020-01-01"', "half = pay / 2", "root = sqrt(half)"]
    model = fit(data, derive=steps, drop=["half", "day"], monotone="pay=up")
    assert "Left out" not in " ".join(model.notes)
    assert [source.column for source in model._core.cautious.encoding.sources] == ["pay", "id", "root"]
    assert 'only while what is made from it stays fixed: "root"' in " ".join(model.notes)


def test_merges_reach_the_group():
    data = guests().select("pay", "y", town=pl.Series(["a", "b", "c", "d", "e", "f"] * 50))
    joined = data.with_columns(pl.col("town").replace({"b": "a", "c": "a"}))
    assert fit(data, merge="town:a=b,c", group="town").score == fit(joined, group="town").score


def test_a_scaled_amount_keeps_its_price():
    data, cost = guests().select("pay", "age", "y"), ["yes:no=0.1 * pay", "no:yes=5"]
    plain, scaled = fit(data, cost=cost), fit(data, cost=cost, scale="minmax")
    assert scaled.evaluate(data).score.value == pytest.approx(plain.evaluate(data).score.value, 0.05)


def test_an_amount_cannot_be_ordinal():
    data = guests().select("pay", "y", stars=pl.Series([1, 2, 5] * 100))
    with pytest.raises(InputError, match="cannot also be --ordinal"):
        fit(data, cost=["yes:no=stars", "no:yes=1"], ordinal="stars=1,2,5")


def test_a_range_on_the_target_owns_up_to_its_score():
    assert "score leaves them out too" in " ".join(fit(guests(), "age", valid="age=..120").notes)


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (["--derive", "x = pay * y"], '"y" is a target'),
        (["--derive", "age = age / 2", "--weight", "age"], "has another role"),
        (["--ordinal", "y=no,yes"], "--order"),
        (["--bins", "shop=3"], "--bins needs numbers"),
        (["--max-row-gaps", "30"], "--max-row-gaps"),
    ],
)
def test_a_mistake_ends_the_command_before_training(command, tmp_path, options, told):
    guests().write_csv(tmp_path / "guests.csv")
    status, out, errors = command("fit", "guests.csv", "--target", "y", *options)
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert told in errors
