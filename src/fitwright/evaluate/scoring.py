"""From answers and the truth to a score, its interval, the usual metrics, and comparisons with baselines."""

import math
from collections.abc import Mapping

import numpy as np

from fitwright.data.spelling import TRUTHS, fold
from fitwright.model.model import Answers, Meaning
from fitwright.model.record import Comparison, Evaluation, Score
from fitwright.problem import criteria
from fitwright.problem.criteria import Criterion, Measure
from fitwright.problem.target import Task

# Cross-validated rows are not independent: each helped to train the models that judge the others.
CROSS_VALIDATED_NOISE = 1.2
POSITIVE_WORDS = {"1", "1.0", "+1", "+", "+ve", "pos", "positive", "present"}


def evaluation(
    meaning: Meaning,
    criterion: Criterion,
    truth: np.ndarray,
    answers: Answers,
    baselines: Mapping[str, np.ndarray],
    noise: float = 1.0,
) -> Evaluation:
    """`baselines` are raw scores. The constant baseline is added to them."""
    measure = criterion.measure(truth, answers.values)
    comparisons = []
    for name, scores in {"constant": np.tile(meaning.prior, (len(truth), 1)), **baselines}.items():
        baseline = criterion.measure(truth, meaning.answers(scores).values)
        gain = (measure.value - baseline.value) * (1 if criterion.higher_is_better else -1)
        margin = noise * _margin(measure.influence - baseline.influence) + 1e-6 * abs(baseline.value)
        outcome = "better" if gain > margin else "worse" if gain < -margin else "level"
        comparisons.append(Comparison(name, finite(baseline.value), outcome))
    positive = _positive_class(meaning)
    metrics = (
        _number_metrics(truth, answers)
        if meaning.task is Task.REGRESSION
        else _class_metrics(truth, answers.values, positive)
    )
    return Evaluation(
        len(truth),
        _score(criterion, measure, noise),
        {name: finite(value) for name, value in metrics.items()},
        tuple(comparisons),
        None if positive is None else meaning.target.labels[positive],
    )


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _margin(influence: np.ndarray) -> float:
    """Half of a 95% interval, with Student's allowance for few rows. Infinite for one row."""
    rows = len(influence)
    if rows < 2:
        return math.inf
    unit = float(np.abs(influence).max()) or 1.0
    quantile = 1.96 + 2.4 / (rows - 1) + 8.4 / (rows - 1) ** 2.7
    return quantile * unit * float((influence / unit).std(ddof=1)) / math.sqrt(rows)


def _score(criterion: Criterion, measure: Measure, noise: float) -> Score:
    value, margin = measure.value, noise * _margin(measure.influence)
    if not math.isfinite(value + margin):
        return Score(criterion.name, finite(value), None, None)
    if criterion.is_share:
        # Wilson's interval, for as many rows as would give this much noise.
        rows = 3.84 * value * (1 - value) / margin**2 if margin and 0 < value < 1 else len(measure.influence) / noise**2
        middle = (value + 1.92 / rows) / (1 + 3.84 / rows)
        half = 1.96 * math.sqrt(value * (1 - value) / rows + 0.96 / rows**2) / (1 + 3.84 / rows)
        return Score(criterion.name, value, min(max(middle - half, 0.0), value), max(min(middle + half, 1.0), value))
    # A loss has a long upper tail, so its interval is even on the logarithmic scale.
    loss = 1 - value if criterion.higher_is_better else value
    factor = math.exp(min(margin / loss, 20)) if loss > 0 else 1.0
    low, high = loss / factor, loss * factor
    if criterion.for_classes:  # errors too rare to have been seen may still be there
        high = max(high, loss + 3 / len(measure.influence))
    return Score(criterion.name, value, *((1 - high, 1 - low) if criterion.higher_is_better else (low, high)))


def _positive_class(meaning: Meaning) -> int | None:
    """Of two classes: the one that reads as yes, or else the rarer."""
    if meaning.task is not Task.BINARY:
        return None
    yes = [bool(TRUTHS.get(fold(label))) or fold(label) in POSITIVE_WORDS for label in meaning.target.labels]
    return yes.index(True) if sum(yes) == 1 else int(meaning.prior[0] <= 0)


def _class_metrics(truth: np.ndarray, chances: np.ndarray, positive: int | None) -> dict[str, float]:
    """With more than two classes, each rate is the mean over the classes that occur."""
    chosen, classes = chances.argmax(axis=1), chances.shape[1]
    hits = np.bincount(truth[chosen == truth], minlength=classes)
    actual, called = np.bincount(truth[truth >= 0], minlength=classes), np.bincount(chosen, minlength=classes)
    with np.errstate(invalid="ignore", divide="ignore"):
        recall, f1 = hits / actual, 2 * hits / (actual + called)
        specificity = 1 - (called - hits) / (len(truth) - actual)

    def summary(rates: np.ndarray, label: int | None = positive) -> float:
        known = rates[(actual > 0) & np.isfinite(rates)] if label is None else rates[label : label + 1]
        return float(known.mean()) if len(known) else math.nan

    return {
        "accuracy": criteria.accuracy(truth, chances).value,
        "balanced_accuracy": summary(recall, None),
        "sensitivity": summary(recall),
        "specificity": summary(specificity),
        "f1": summary(f1),
        "roc_auc": criteria.roc_auc(truth, chances).value,
        "log_loss": criteria.log_loss(truth, chances).value,
    }


def _number_metrics(truth: np.ndarray, answers: Answers) -> dict[str, float]:
    metrics = {
        "rmse": criteria.rmse(truth, answers.values).value,
        "mae": float(np.abs(answers.values - truth).mean()),
        "r2": criteria.r2(truth, answers.values).value,
    }
    if answers.bounds is not None:
        metrics["interval_coverage"] = float(np.mean((answers.bounds[:, 0] <= truth) & (truth <= answers.bounds[:, 1])))
    return metrics
