"""Targets beyond one class or one number."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score, mean_absolute_error, roc_auc_score
from tables import LINEAR, ONCE

import fitwright
from fitwright import InputError

TAGS = ["comedy", "drama", "horror", "music"]


def films(rows=400, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 4))
    marks = x + 0.5 * np.roll(x, 1, axis=1) + 0.3 * random.normal(size=x.shape) > 0.3
    return pl.DataFrame(x, ["a", "b", "c", "d"]), marks


def test_several_yes_or_no_columns(reopened):
    (x, marks), (new, truth) = films(), films(seed=1)
    model = reopened(fitwright.fit(x.hstack(pl.DataFrame(marks.astype(int), TAGS)), TAGS, **ONCE))
    answers = model.predict(new)
    assert model.task == "multilabel"
    assert (answers[[f"prediction_{tag}" for tag in TAGS]].to_numpy() == truth).mean() > 0.88
    np.testing.assert_array_equal(answers[[f"probability_{tag}" for tag in TAGS]], model.predict_proba(new))
    assert model.predict(new.row(3, named=True)).equals(answers[3])


@pytest.mark.parametrize("written", [list, "|".join, "; ".join, ", ".join, str])
def test_a_column_of_tags_gives_what_its_columns_would(written, reopened):
    x, marks = films()
    cells = [written(np.array(TAGS)[row].tolist()) for row in marks]
    tagged = reopened(fitwright.fit(x.with_columns(y=pl.Series(cells)), "y", **LINEAR))
    spread = fitwright.fit(x.hstack(pl.DataFrame(marks, TAGS)), TAGS, **LINEAR)
    assert tagged.classes == TAGS
    np.testing.assert_array_equal(tagged.predict_proba(x), spread.predict_proba(x))
    assert tagged.evaluate(x.with_columns(y=pl.Series(cells))).metrics["hamming_loss"] < 0.1


def test_a_rare_label_gains_from_those_that_go_with_it():
    def table(rows, seed):
        random = np.random.default_rng(seed)
        x = random.normal(size=(rows, 12))
        shared = np.abs(x[:, :3].sum(axis=1)) - 1.2
        marks = 3 * shared[:, None] - [7, 0, 0, 0, 0, 0, 0] + random.logistic(size=(rows, 7)) * 2 > 0
        return pl.DataFrame(x).hstack(pl.DataFrame(marks, [f"y{index}" for index in range(7)]))

    train, new = table(400, 0), table(3000, 1)
    together = fitwright.fit(train, "y*", learners="kernel", **ONCE).predict_proba(new)[:, 0]
    alone = fitwright.fit(train, "y0", drop=[f"y{index}" for index in range(1, 7)], learners="kernel", **ONCE)
    loss = -np.log(np.where(new["y0"], together, 1 - together)).mean()
    assert loss < alone.evaluate(new).score.value


def with_gaps(cells, names, share):
    gaps = np.random.default_rng(0).random(cells.shape) < share
    return pl.DataFrame(np.where(gaps, np.nan, cells), names, nan_to_null=True)


@pytest.mark.parametrize("learner", ["linear", "network", "boosting", "kernel", "knn", "logistic"])
def test_blank_labels_are_neither_learned_nor_scored(learner):
    (x, marks), (new, truth) = films(600), films(2000, seed=1)
    model = fitwright.fit(x.hstack(with_gaps(marks, TAGS, 0.5)), TAGS, learners=learner, folds=3, **ONCE)
    assert model.to_dict()["rows"] > 540
    np.testing.assert_allclose(model.predict_proba(new).mean(axis=0), truth.mean(axis=0), atol=0.07)

    labels = with_gaps(truth, TAGS, 0.5)
    known, chances = ~np.isnan(labels.to_numpy()), model.predict_proba(new)
    metrics = model.evaluate(new.hstack(labels)).metrics
    assert metrics["hamming_loss"] == pytest.approx(((chances > 0.5) != truth)[known].mean())
    assert metrics["micro_f1"] == pytest.approx(f1_score(truth[known], chances[known] > 0.5))
    areas = [roc_auc_score(truth[rows, at], chances[rows, at]) for at, rows in enumerate(known.T)]
    assert metrics["roc_auc"] == pytest.approx(np.mean(areas))
    assert metrics["hamming_loss"] < 0.15


@pytest.mark.parametrize("stated", [{}, {"under": 1, "over": 1}, {"criterion": mean_absolute_error, "holdout": 0.2}])
def test_blank_numbers_are_neither_learned_nor_scored(stated):
    x, *noise = np.random.default_rng(1).normal(size=(3, 800))
    truth = np.column_stack([3 * x + noise[0], 100 - 50 * x + 10 * noise[1]])
    frame = with_gaps(truth, ["p", "q"], 0.4).with_columns(x=x)
    model = fitwright.fit(frame, ["p", "q"], keep="x", **stated, **LINEAR)
    for metrics in (model.to_dict()["metrics"], model.evaluate(frame).metrics):
        assert [metrics["rmse of p"], metrics["rmse of q"]] == pytest.approx([1, 10], rel=0.12)
    assert metrics["interval_coverage"] == pytest.approx(0.9, abs=0.03)


def test_labels_are_chosen_together_where_all_must_be_right(reopened):
    """Each row has just one of the first three, though none of them is ever likelier than not."""
    random = np.random.default_rng(0)
    x = random.normal(size=900)
    marks = np.column_stack([np.eye(3, dtype=bool)[random.integers(3, size=900)], x > 0])
    frame = pl.DataFrame(marks, TAGS).with_columns(x=x)
    apart, together = (fitwright.fit(frame, TAGS, criterion=each, **LINEAR) for each in ("hamming_loss", "accuracy"))
    assert apart.evaluate(frame).metrics["accuracy"] < 0.05 < 0.28 < reopened(together).evaluate(frame).score.value


def test_several_numbers_keep_their_own_units_and_intervals(reopened):
    def table(rows, seed):
        x, first, second = np.random.default_rng(seed).normal(size=(3, rows))
        return pl.DataFrame({"x": x, "price": 1e6 * (x + 0.5 * first), "share": 0.01 * (x**2 + 0.5 * second)})

    model, new = reopened(fitwright.fit(table(500, 0), ["price", "share"], **ONCE)), table(2000, 1)
    answers = model.predict(new)
    for name, noise in (("price", 5e5), ("share", 5e-3)):
        assert (answers[f"prediction_{name}"] - new[name]).std() < 1.2 * noise
        assert new[name].is_between(answers[f"lower_{name}"], answers[f"upper_{name}"]).mean() > 0.85


def test_ordered_classes_are_answered_by_the_median(reopened):
    grades = ["poor", "fair", "good", "fine", "superb"]
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    frame = pl.DataFrame({"x": x, "y": np.array(grades)[np.digitize(x + noise, [-1, -0.3, 0.3, 1])]})
    model = reopened(fitwright.fit(frame, "y", order=grades, **ONCE))
    medians = (model.predict_proba(frame).cumsum(axis=1) >= 0.5).argmax(axis=1)
    assert (model.task, model.classes, model.score.criterion) == ("ordinal", grades, "mae")
    assert model.predict(frame)["prediction"].to_list() == [grades[each] for each in medians]
    assert model.score.value < 0.9


@pytest.mark.parametrize("learners", ["linear", "boosting"])
def test_ranking_learns_what_differs_within_a_query(learners, reopened):
    def lists(seed):
        random = np.random.default_rng(seed)
        query = random.permutation(np.arange(60).repeat(10))
        fit, other = random.normal(size=(2, 600))
        grades = np.clip(np.round(fit + 1.5 + 0.3 * random.normal(size=600)), 0, 4)
        return pl.DataFrame({"search": [f"q{each}" for each in query], "fit": fit, "other": other, "y": grades})

    model = reopened(fitwright.fit(lists(0), "y", query="search", learners=learners, **ONCE))
    assert model.columns == ["fit", "other"]
    assert model.predict(lists(1).drop("search")).columns == ["prediction", "notes"]
    evaluation = model.evaluate(lists(1))
    assert evaluation.score.value > 0.95 > evaluation.comparisons[0].value + 0.15


def test_hundreds_of_classes_with_few_rows_give_their_likeliest(reopened):
    random = np.random.default_rng(0)
    centres, labels = random.normal(size=(200, 16)), np.arange(200).repeat(4)
    train, new = (
        pl.DataFrame(centres[labels] + 0.6 * random.normal(size=(800, 16))).with_columns(y=pl.format("k{}", labels))
        for labels in [pl.Series(labels)] * 2
    )
    model = reopened(fitwright.fit(train, "y", trials=1, seconds=3, quiet=True))
    answers = model.predict(new, top=3)
    assert answers.width == 8
    assert answers["top_1"].equals(answers["prediction"])
    assert (answers["top_1_probability"] >= answers["top_2_probability"]).all()
    assert (answers["prediction"] == new["y"]).mean() > 0.85


def test_qwk_implies_that_the_classes_are_ordered():
    x = np.random.default_rng(0).normal(size=200)
    frame = pl.DataFrame({"x": x + np.roll(x, 1), "y": np.digitize(x, [-1, 0, 1])})
    assert fitwright.fit(frame, "y", criterion="qwk", **LINEAR).task == "ordinal"


def test_two_telling_columns_are_found_among_hundreds():
    x = np.random.default_rng(0).normal(size=(60, 301))
    model = fitwright.fit(
        pl.DataFrame(x[:, :300]).with_columns(y=x[:, 0] + x[:, 1] + x[:, 300] / 2), "y", **ONCE, folds=3
    )
    assert max(model.leaderboard, key=lambda entry: entry.weight).name == "lasso 1"


def test_targets_of_mixed_kinds_are_refused():
    x, _ = films(50)
    with pytest.raises(InputError, match="Fit a model for each"):
        fitwright.fit(x.with_columns(kind=pl.Series(["x", "y", "z", "x", "y"] * 10)), ["a", "kind"], quiet=True)
