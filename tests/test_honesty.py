"""Quick versions of the checks in benchmarks/honesty.py, and the metrics against scikit-learn's."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from tables import LINEAR, mixed

import fitwright


@pytest.mark.parametrize("kind", ["wide", "many levels"])
def test_shuffled_labels_score_no_better_than_chance(kind, compiled):
    random = np.random.default_rng(0)
    if kind == "wide":
        frame = pl.DataFrame(random.normal(size=(100, 500)))
    else:
        frame = pl.DataFrame({f"c{n}": [f"v{code}" for code in random.integers(150, size=600)] for n in range(5)})
    frame = frame.with_columns(y=random.permutation(len(frame)) % 2)
    model = fitwright.fit(frame, "y", seconds=3, quiet=True)
    assert model.score.high > np.log(2)
    assert "Do not rely on it" in model.to_dict()["verdict"]


@pytest.mark.parametrize(
    ("task", "criterion"),
    [("regression", "rmse"), ("binary", "log_loss"), ("binary", "roc_auc"), ("multiclass", "accuracy")],
)
def test_the_interval_covers_the_true_score(task, criterion):
    world, covered = mixed(task, 20_000, seed=999), 0
    for seed in range(25):
        model = fitwright.fit(mixed(task, 200, seed), "y", criterion=criterion, **LINEAR)
        covered += model.score.low <= model.evaluate(world).score.value <= model.score.high
    assert covered >= 22


def test_prediction_intervals_cover_and_widen_where_the_noise_does(compiled):
    def noisy(rows, seed):
        random = np.random.default_rng(seed)
        x, wobble = random.normal(size=rows), random.uniform(0.2, 3, rows)
        return pl.DataFrame({"x": x, "wobble": wobble, "y": x + wobble * random.normal(size=rows)})

    new = noisy(5000, 1)
    answers = fitwright.fit(noisy(2000, 0), "y", seconds=1.5, quiet=True).predict(new)
    inside, width = new["y"].is_between(answers["lower"], answers["upper"]), answers["upper"] - answers["lower"]
    assert 0.88 <= inside.mean() <= 0.93
    assert width.filter(new["wobble"] > 2.5).mean() > 2.5 * width.filter(new["wobble"] < 0.7).mean()


def test_metrics_match_scikit_learn(models, task):
    model, new = models[task], mixed(task, seed=3)
    truth, chosen, ours = new["y"], model.predict(new)["prediction"], model.evaluate(new)
    if task == "regression":
        theirs = {
            "rmse": metrics.root_mean_squared_error(truth, chosen),
            "mae": metrics.mean_absolute_error(truth, chosen),
            "r2": metrics.r2_score(truth, chosen),
        }
    else:
        chances, is_binary = model.predict_proba(new), task == "binary"
        average = {"pos_label": ours.positive} if is_binary else {"average": "macro"}
        rates = {label: metrics.recall_score(truth != label, chosen != label) for label in model.classes}
        theirs = {
            "accuracy": metrics.accuracy_score(truth, chosen),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, chosen),
            "sensitivity": metrics.recall_score(truth, chosen, **average),
            "specificity": rates[ours.positive] if is_binary else np.mean(list(rates.values())),
            "f1": metrics.f1_score(truth, chosen, **average),
            "roc_auc": metrics.roc_auc_score(truth, chances[:, 1] if is_binary else chances, multi_class="ovr"),
            "log_loss": metrics.log_loss(truth, chances),
        }
    assert {name: ours.metrics[name] for name in theirs} == pytest.approx(theirs)


def test_evaluating_odd_rows_says_what_was_done(models):
    new = mixed("binary", 30, seed=3)
    scored = models["binary"].evaluate(new.with_columns(y=new["y"].scatter(0, None).scatter(1, "lost")))
    assert scored.rows == 29
    assert "Left out 1 row" in scored.notes[0]
    assert "Counted 1 row as wrong" in scored.notes[1]
    alone = models["binary"].evaluate(new.head(1))
    assert (alone.score.low, alone.metrics["roc_auc"]) == (None, None)
    with pytest.raises(fitwright.InputError, match="nothing to score"):
        models["binary"].evaluate(new.with_columns(y=pl.lit("other")))


def test_copied_rows_do_not_flatter_the_score(compiled):
    random = np.random.default_rng(0)
    once = pl.DataFrame(random.normal(size=(300, 5))).with_columns(y=random.normal(size=300))
    model = fitwright.fit(pl.concat([once] * 3), "y", holdout=0.2, seconds=3, quiet=True)
    facts = model.to_dict()
    assert not facts["suspected_leaks"]
    assert min(facts["score"]["value"], facts["test"]["score"]["value"]) > 0.85
    assert any("600 repeated rows" in note for note in model.notes)


def test_rows_that_repeat_because_the_columns_are_coarse_are_no_copies():
    frame = mixed("binary").select("shop", "plan", "y")
    assert not any("repeated" in note for note in fitwright.fit(frame, "y", **LINEAR).notes)


def test_training_rows_are_no_test():
    frame = mixed("binary")
    with pytest.raises(fitwright.InputError, match="also a training row"):
        fitwright.fit(frame, "y", test=frame.head(100), **LINEAR)
    model = fitwright.fit(frame.head(300), "y", test=frame.tail(150), **LINEAR)
    assert any(note.startswith("50 of the 150") for note in model.notes)


def test_a_class_of_one_row_does_not_wreck_the_estimate():
    model = fitwright.fit({"x": [0.1, 2.5, 1.2, 3.3, 0.7], "y": list("aaaab")}, "y", **LINEAR)
    assert model.score.value < 1.5
