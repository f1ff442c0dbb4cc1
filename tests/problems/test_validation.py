"""Folds respect what was stated, and the claimed score holds."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from tables import LINEAR, ONCE, mixed

import fitwright
from fitwright.problem.folds import Folding
from fitwright.problem.problem import Problem
from fitwright.problem.target import Target
from fitwright.problem.validation import Method
from fitwright.tasks.training_table import read_training_table

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
KERNEL = {"learners": "kernel", **ONCE}


def visits(patients, seed, name="patient_no"):
    random = np.random.default_rng(seed)
    who = random.permutation(np.arange(patients).repeat(4))
    traits, own = random.normal(size=(patients, 4))[who], random.normal(size=patients)[who]
    frame = pl.DataFrame(traits + 0.02 * random.normal(size=traits.shape))
    codes = random.permutation(90_000)[who] + 10_000
    return frame.with_columns(pl.Series(name, codes), y=traits[:, 0] + own + 0.2 * random.normal(size=len(who)))


@seeded
@given(st.integers(0, 999), st.sampled_from([Method.KFOLD, Method.STRATIFIED, Method.BOOTSTRAP]), st.integers(1, 3))
def test_no_group_is_on_both_sides(seed, method, repeats):
    random = np.random.default_rng(seed)
    target = Target(random.integers(2, size=90), 2, groups=random.integers(25, size=90))
    folds = Folding(3, 3, 90, seed, method, repeats).split(np.arange(90), target)
    assert len(folds) == repeats * (1 if method is Method.BOOTSTRAP else 3)
    for fold in folds:
        assert len(fold.valid) and not set(target.groups[fold.train]) & set(target.groups[fold.valid])


@seeded
@given(st.integers(0, 999), st.floats(0, 10), st.booleans())
def test_every_judged_row_is_later_than_the_gap(seed, gap, has_groups):
    random = np.random.default_rng(seed)
    groups = random.integers(40, size=200) if has_groups else None
    target = Target(random.normal(size=200), groups=groups, times=random.integers(60, size=200).astype(float))
    *folds, served = Folding(4, 4, 200, seed, Method.FORWARD, gap=gap, refits=True).split(np.arange(200), target)
    assert folds and len(served.train) == 200
    for fold in folds:
        assert target.times[fold.train].max() + gap < target.times[fold.valid].min()
        assert not has_groups or not set(groups[fold.train]) & set(groups[fold.valid])


@pytest.mark.parametrize("name", ["patient_no", "h"])
def test_repeated_entities_are_found_and_the_score_holds_on_new_ones(name):
    train, new = visits(150, 0, name), visits(1500, 1, name)
    model = fitwright.fit(train, "y", **KERNEL)
    assert any(name in note and "--group none" in note for note in model.notes)
    assert name not in model.columns
    assert model.score.low < model.evaluate(new).score.value < model.score.high
    assert fitwright.fit(train, "y", group="none", **KERNEL).score.high < model.score.low


@pytest.mark.parametrize(
    ("name", "spelled", "options"),
    [
        ("patient_no", "{}", {"drop": "patient_no"}),
        ("patient", "Mr {}", {"kinds": {"patient": "identifier"}}),
        ("code", "P{}", {}),
        ("token", "{}abcdef0123456789", {}),
    ],
)
def test_entities_are_found_however_they_are_written_or_set_aside(name, spelled, options):
    frame = visits(100, 0, name).select(pl.format(spelled, name).alias(name), "y", x=pl.int_range(400) % 7)
    frame = frame.with_columns(user=pl.format("clerk {}", pl.int_range(400) % 40))
    assert fitwright.fit(frame, "y", **options, **LINEAR).to_dict()["validation"]["group"] == name


@pytest.mark.parametrize("options", [{"keep": "patient_no"}, {"time": "t"}, {"group": "site"}])
def test_entities_on_both_sides_of_a_stated_split_are_named(options):
    frame = visits(100, 0).with_columns(t=pl.int_range(400) // 3, site=pl.int_range(400) % 7)
    assert any("already seen" in note for note in fitwright.fit(frame, "y", **options, **LINEAR).notes)


def test_the_number_of_a_class_is_no_group():
    frame = visits(100, 0, "person_id").with_columns(y=pl.format("name {}", "person_id"))
    assert fitwright.fit(frame, "y", drop="person_id", **LINEAR).to_dict()["metrics"]["accuracy"] > 0.9


def test_whole_measurements_that_go_together_are_not_entities():
    for seed in range(10):
        random = np.random.default_rng(seed)
        size = random.normal(size=(600, 1))
        frame = pl.DataFrame((300 + 60 * (size + 0.3 * random.normal(size=(600, 8)))).round())
        frame = frame.with_columns(y=size[:, 0] / 2 + random.normal(size=600) > 0)
        assert not read_training_table(frame, Problem(("y",)), 0).left_out


def test_copies_that_differ_in_their_source_stay_together():
    once = pl.DataFrame(np.random.default_rng(0).normal(size=(100, 5)), [*"abcd", "y"])
    stacked = pl.concat([once.with_columns(source=pl.lit(source)) for source in "xyz"])
    assert len(set(read_training_table(stacked, Problem(("y",)), 0).target.groups)) == 100


def test_a_test_file_that_is_laxer_than_the_folds_gets_a_note():
    frame = visits(100, 0).with_columns(t=pl.int_range(400) // 3)
    notes = fitwright.fit(frame[::2], "y", test=frame[1::2], group="patient_no", time="t", **LINEAR).notes
    assert sum("which flatters it" in note for note in notes) == 2


def test_a_postal_code_is_a_feature():
    random = np.random.default_rng(0)
    area = random.integers(150, size=900)
    frame = pl.DataFrame({"zip": [f"{1000 + 7 * each:05}" for each in area], "x": random.normal(size=900)})
    model = fitwright.fit(frame.with_columns(y=random.normal(size=150)[area] + random.normal(size=900)), "y", **LINEAR)
    assert "zip" in model.columns
    assert model.to_dict()["validation"]["group"] is None


def test_intervals_widen_for_groups():
    frame = visits(100, 0)
    grouped, apart = (
        fitwright.fit(frame, "y", group=each, drop="patient_no", **LINEAR).score for each in ("patient_no", "none")
    )
    assert grouped.high - grouped.low > 1.4 * (apart.high - apart.low)


def test_drifting_rows_are_judged_forward_and_the_latest_count_for_more():
    random = np.random.default_rng(0)
    day, x = np.arange(1300), random.normal(size=1300)
    whole = pl.DataFrame({"day": np.datetime64("2020-01-01") + day, "x": x})
    whole = whole.with_columns(y=x * 3 * np.sin(day / 250) + 0.5 * random.normal(size=1300))
    train, later = whole[:1200], whole[1200:]
    timed = fitwright.fit(train, "y", time="day", gap="7d", learners="additive", trials=4, quiet=True)
    shuffled = fitwright.fit(train, "y", learners="additive", trials=4, quiet=True)
    assert any("--time" in note for note in shuffled.notes)
    assert timed.evaluate(later).score.value < min(timed.score.high, 0.5 * shuffled.evaluate(later).score.value)


@pytest.mark.parametrize(("days", "has_season"), [(400, False), (800, True)])
def test_a_season_seen_only_once_is_no_feature_for_later_rows(days, has_season):
    frame = pl.DataFrame({"day": np.datetime64("2020-01-01") + np.arange(days), "y": np.sin(np.arange(days) ** 2)})
    parts = {source.part for source in fitwright.fit(frame, "y", time="day", **LINEAR)._core.cautious.encoding.sources}
    assert "weekday" in parts
    assert ("season" in parts) == has_season


def test_the_interval_in_time_is_for_one_more_stretch():
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 4000))
    frame = pl.DataFrame({"t": np.arange(4000) // 2, "x": x, "y": x + noise * np.tile([1, 1.5], 10).repeat(200)})
    score = fitwright.fit(frame, "y", time="t", **LINEAR).score
    assert score.low < 1 and score.high > 1.5


def test_a_sealed_test_in_time_is_the_latest_rows():
    frame = mixed("regression").sort("day")
    spoiled = frame.with_columns(y=pl.col("y") + 1000 * (pl.int_range(pl.len()) >= 340))
    facts = fitwright.fit(spoiled, "y", time="day", holdout=0.2, keep="day", **LINEAR).to_dict()
    assert facts["score"]["value"] < 30 < 500 < facts["test"]["score"]["value"]


@pytest.mark.parametrize("method", ["kfold", "stratified", "repeated", "holdout", "loo", "bootstrap"])
def test_each_method_estimates_the_same_thing(method, task, reopened):
    frame = mixed(task, 90).select("size", "plan", "y")
    model = reopened(fitwright.fit(frame, "y", validation=method, **LINEAR))
    truth = model.evaluate(mixed(task, 2000, seed=1)).score.value
    assert model.to_dict()["validation"]["method"] == method.replace("repeated", "kfold")
    assert 0.9 * model.score.low < truth < 1.1 * model.score.high


def test_leaving_one_out_has_a_closed_form_for_many_rows():
    x = np.random.default_rng(0).normal(size=(1200, 41))
    frame = pl.DataFrame(x[:, :40]).with_columns(y=x.sum(axis=1))
    small, model = frame[:120], fitwright.fit(frame, "y", validation="loo", **LINEAR)
    assert model.to_dict()["rows"] == 1200
    errors = cross_val_predict(LinearRegression(), small.drop("y"), small["y"], cv=LeaveOneOut()) - small["y"]
    ours = fitwright.fit(small, "y", validation="loo", learners="least_squares", trials=1, quiet=True)
    assert ours.score.value == pytest.approx((errors**2).mean() ** 0.5, rel=1e-3)
