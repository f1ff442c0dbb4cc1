"""Every named metric against scikit-learn, with and without weights."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from fitwright.problem.cases import Answers, Cases, Terms
from fitwright.problem.criteria import criterion_named
from fitwright.problem.kinks import Kinks
from fitwright.problem.stakes import Stakes
from fitwright.problem.target import Task

seeded = settings(derandomize=True, max_examples=30, deadline=None, database=None)
ROWS = 200


@pytest.fixture(params=["alike", "weighted"])
def weights(request):
    return np.random.default_rng(1).uniform(0.1, 3, ROWS) if request.param == "weighted" else None


def value(name, terms, cases, answers):
    return criterion_named(name, terms).measure(cases, answers).value


def test_metrics_of_classes(weights):
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.ones(4), ROWS)
    truth, chosen = (np.log(chances) + random.gumbel(size=chances.shape)).argmax(axis=1), chances.argmax(axis=1)
    of_choices = {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "mcc": metrics.matthews_corrcoef,
        "kappa": metrics.cohen_kappa_score,
        "precision": partial(metrics.precision_score, average="macro"),
        **{f"{mean}_f1": partial(metrics.f1_score, average=mean) for mean in ("micro", "macro", "weighted")},
    }
    of_chances = {
        "log_loss": metrics.log_loss,
        "brier": metrics.brier_score_loss,
        "accuracy@2": metrics.top_k_accuracy_score,
        "roc_auc": partial(metrics.roc_auc_score, multi_class="ovr"),
        "average_precision": metrics.average_precision_score,
    }
    cases, answers = Cases(truth, weights), Answers(chances, None, chosen)
    for name, theirs in (of_choices | of_chances).items():
        expected = theirs(truth, chosen if name in of_choices else chances, sample_weight=weights)
        assert value(name, Terms(Task.MULTICLASS), cases, answers) == pytest.approx(expected), name
    squared = metrics.cohen_kappa_score(truth, chosen, weights="quadratic", sample_weight=weights)
    assert value("kappa", Terms(Task.ORDINAL), cases, answers) == pytest.approx(squared)


def test_metrics_of_labels(weights):
    random = np.random.default_rng(0)
    chances = random.random((ROWS, 3))
    truth, chosen = (random.random(chances.shape) < chances).astype(int), chances > 0.5
    for name, theirs in {
        "hamming_loss": metrics.hamming_loss,
        "accuracy": metrics.accuracy_score,
        "micro_f1": partial(metrics.f1_score, average="micro"),
        "macro_f1": partial(metrics.f1_score, average="macro"),
    }.items():
        ours = value(name, Terms(Task.MULTILABEL), Cases(truth, weights), Answers(chances, None, chosen))
        assert ours == pytest.approx(theirs(truth, chosen, sample_weight=weights)), name


def test_metrics_of_numbers(weights):
    truth, guess = np.random.default_rng(0).lognormal(size=(2, ROWS))
    for name, theirs in {
        "rmse": metrics.root_mean_squared_error,
        "mse": metrics.mean_squared_error,
        "rmsle": metrics.root_mean_squared_log_error,
        "r2": metrics.r2_score,
        "mae": metrics.mean_absolute_error,
        "mape": metrics.mean_absolute_percentage_error,
        "pinball": partial(metrics.mean_pinball_loss, alpha=0.8),
    }.items():
        ours = value(name, Terms(Task.REGRESSION, kinks=Kinks.pinball(0.8)), Cases(truth, weights), Answers(guess))
        assert ours == pytest.approx(theirs(truth, guess, sample_weight=weights)), name


def test_metrics_of_ranks():
    random = np.random.default_rng(0)
    grades, scores = random.integers(4, size=(20, 12)).astype(float), random.normal(size=(20, 12))
    order = random.permutation(grades.size)
    cases = Cases(grades.ravel()[order], queries=np.arange(20).repeat(12)[order])
    measured = partial(value, terms=Terms(Task.RANKING), cases=cases, answers=Answers(scores.ravel()[order]))
    assert measured("ndcg@5") == pytest.approx(metrics.ndcg_score(2**grades - 1, scores, k=5))
    assert measured("map") == pytest.approx(
        np.mean(list(map(metrics.average_precision_score, grades > 0, scores, strict=True)))
    )
    firsts = (np.take_along_axis(grades, np.argsort(-scores), axis=1) > 0).argmax(axis=1)
    assert measured("mrr") == pytest.approx(np.mean(1 / (firsts + 1)))


@seeded
@given(st.integers(0, 10_000), st.integers(1, 4), st.integers(1, 4))
def test_a_loss_passes_through_its_points_and_its_best_constant_is_best(seed, below, above):
    random = np.random.default_rng(seed)
    points = []
    for side, count in ((-1, below), (1, above)):
        steps, slopes = random.uniform(0.2, 2, count), np.sort(random.uniform(0.1, 5, count))
        points += zip(side * steps.cumsum(), (steps * slopes).cumsum(), strict=True)
    kinks, (errors, costs) = Stakes(points=tuple(points)).kinks(), np.array(points).T
    np.testing.assert_allclose(kinks.losses(errors[:, None])[:, 0], costs)

    values = random.normal(size=(50, 1))
    (best,) = kinks.best_constants(values[:, 0], None)
    others = [kinks.losses(each - values).sum() for each in np.linspace(-6, 6, 200)]
    assert kinks.losses(best - values).sum() <= min(others) + 1e-9
