import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits
from tables import LINEAR, ONCE

import fitwright
from fitwright.problem.target import Target
from fitwright.search import teaching

LEARNERS = {"learners": "kernel", "task": "multiclass", **ONCE, "seconds": 20}


@pytest.fixture(scope="module")
def digits():
    x, y = load_digits(return_X_y=True)
    frame = pl.DataFrame(x).with_columns(y=y).sample(fraction=1, shuffle=True, seed=0)
    return frame[:700].with_columns(pl.when(pl.int_range(700) < 100).then("y")), frame[700:]


def test_unlabelled_rows_lower_the_loss_and_a_replay_uses_them_again(digits):
    train, new = digits
    taught, alone = (fitwright.fit(each, "y", **LEARNERS) for each in (train, train.drop_nulls()))
    assert any(note.startswith("Learned from 600 unlabelled rows") for note in taught.notes)
    assert taught.evaluate(new).score.value < 0.95 * alone.evaluate(new).score.value
    again = fitwright.fit(train, replay=taught, quiet=True)
    np.testing.assert_array_equal(again.predict_proba(new), taught.predict_proba(new))


def test_no_held_out_label_reaches_its_own_fold():
    """Near copies of the labelled rows lie among the unlabelled ones, and a fifth of the labels are noise."""
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 6))
    y = (x[:, 0] > 0) ^ (random.random(200) < 0.2)
    frame = pl.DataFrame(np.tile(x, (4, 1)) + 0.01 * random.normal(size=(800, 6)))
    model = fitwright.fit(frame.with_columns(y=pl.Series([*y.tolist(), *[None] * 600])), "y", **LEARNERS)
    assert model.to_dict()["metrics"]["accuracy"] < np.mean(y == (x[:, 0] > 0)) + 0.02


def test_the_rows_worth_labelling_are_blank_doubtful_and_listed():
    x = np.random.default_rng(0).uniform(-3, 3, 400)
    frame = pl.DataFrame({"x": x, "y": [None if row % 4 else "ab"[int(each > 0)] for row, each in enumerate(x)]})
    model = fitwright.fit(frame, "y", keep="x", **LINEAR)
    rows = np.array(model.to_dict()["worth_labelling"]) - 1
    assert len(set(rows)) == 20
    assert frame["y"][rows].is_null().all()
    assert np.abs(x[rows]).max() < 1
    assert "worth labelling" in model.summary()


def test_guessed_numbers_stay_within_the_labelled_range():
    labelled = Target(np.array([-0.5, 0.0, 3.0]))
    guessed = teaching._drawn(np.array([[-2.0], [1.0], [9.0]]), labelled, np.random.default_rng(0))
    assert guessed.values.tolist() == [-0.5, 1.0, 3.0]
