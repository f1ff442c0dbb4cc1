"""From answers and the truth to a score, its interval, the usual metrics, and comparisons with baselines."""

import math
from collections.abc import Mapping

import numpy as np

from fitwright.evaluation.deciding import Judge
from fitwright.evaluation.noise import Clusters, share_interval
from fitwright.model.meaning import Meaning
from fitwright.model.record import Comparison, Evaluation, Score
from fitwright.problem.cases import Answers, Cases, mean_of
from fitwright.problem.criteria import Criterion, Range, criterion_named
from fitwright.problem.target import ONE_CLASS, Task

# Cross-validated rows are not independent: each helped to train the models that judge the others.
CROSS_VALIDATED_NOISE = 1.2
TRIFLE = 0.005  # a shortfall of this share is not worth calling worse, however sure
MANY_CLASSES = 50
_OF_CLASSES = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "f1", "roc_auc", "log_loss")
USUAL_METRICS = {
    Task.BINARY: _OF_CLASSES,
    Task.MULTICLASS: _OF_CLASSES,
    Task.ORDINAL: ("mae", "kappa", *_OF_CLASSES),
    Task.MULTILABEL: ("hamming_loss", "micro_f1", "macro_f1", "accuracy", "roc_auc", "log_loss"),
    Task.REGRESSION: ("rmse", "mae", "r2"),
    Task.MULTIOUTPUT: ("r2",),
    Task.RANKING: ("ndcg@1", "ndcg@5", "ndcg@10", "map", "mrr"),
}


def evaluation(
    judge: Judge, cases: Cases, answers: Answers, baselines: Mapping[str, Answers], is_cross_validated: bool = False
) -> Evaluation:
    """The constant baseline is added to `baselines`."""
    meaning, criterion, clusters = judge.meaning, judge.criterion, Clusters(cases)
    estimate, comparisons = clusters.estimate(criterion, answers), []
    noise = CROSS_VALIDATED_NOISE if is_cross_validated else 1.0
    doubt = max(noise * estimate.margin, estimate.margin_ahead) if is_cross_validated else estimate.margin
    for name, theirs in {"constant": judge.constant(cases), **baselines}.items():
        baseline = clusters.estimate(criterion, theirs)
        gain = (estimate.value - baseline.value) * criterion.sign
        margin = noise * (estimate - baseline).margin + 1e-6 * abs(baseline.value)
        outcome = "better" if gain > margin else "worse" if gain < -margin - TRIFLE * abs(baseline.value) else "level"
        saving = finite(gain) if criterion.name == "cost" else None
        comparisons.append(Comparison(name, finite(baseline.value), outcome, saving, _only_answer(meaning, theirs)))
    positive = meaning.terms.positive
    return Evaluation(
        len(cases),
        _score(criterion, estimate.value, doubt, noise, clusters.count),
        {name: finite(value) for name, value in _metrics(meaning, cases, answers).items()},
        tuple(comparisons),
        None if positive is None else meaning.target.labels[positive],
    )


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _only_answer(meaning: Meaning, answers: Answers) -> str | None:
    if meaning.task not in ONE_CLASS or answers.choices is None or np.ptp(answers.choices):
        return None
    return meaning.target.labels[answers.choices[0]]


def _score(criterion: Criterion, value: float, margin: float, noise: float, count: int) -> Score:
    if not math.isfinite(value + margin):
        return Score(criterion.name, finite(value), None, None)
    if criterion.range is Range.ANY:
        return Score(criterion.name, value, value - margin, value + margin)
    if criterion.range is Range.SHARE:
        return Score(criterion.name, value, *share_interval(value, margin, count / noise**2))
    # A loss has a long upper tail, so its interval is even on the logarithmic scale.
    loss = 1 - value if criterion.higher_is_better else value
    factor = math.exp(min(margin / loss, 20)) if loss > 0 else 1.0
    low, high = loss / factor, loss * factor
    if criterion.tasks & ONE_CLASS:  # errors too rare to have been seen may still be there
        costs = criterion.terms.costs if criterion.name == "cost" else None
        high = max(high, loss + 3 / count * (1 if costs is None else float(costs[0].max())))
    return Score(criterion.name, value, *((1 - high, 1 - low) if criterion.higher_is_better else (low, high)))


def _metrics(meaning: Meaning, cases: Cases, answers: Answers) -> dict[str, float]:
    names = USUAL_METRICS[meaning.task]
    if meaning.task is Task.MULTICLASS and len(meaning.outputs) > MANY_CLASSES:
        names = ("accuracy", "accuracy@5", "balanced_accuracy", "f1", "log_loss")
    metrics = {name: criterion_named(name, meaning.terms).measure(cases, answers).value for name in names}
    if meaning.task is Task.MULTIOUTPUT:
        rmse = criterion_named("rmse", meaning.terms)
        for at, name in enumerate(meaning.outputs):
            metrics[f"rmse of {name}"] = rmse.measure(cases.of_target(at), Answers(answers.values[:, at])).value
    for at, quantile in enumerate(meaning.quantiles):
        metrics[f"below quantile {quantile:g}"] = mean_of(cases.truth <= answers.values[:, at], cases).value
    if answers.bounds is not None:
        inside = (answers.bounds[..., 0] <= cases.truth) & (cases.truth <= answers.bounds[..., 1])
        metrics["interval_coverage"] = float(inside.mean(where=True if cases.known is None else cases.known))
    return metrics
