"""A Python callable as a criterion. It tunes the decision and gives the score; the model never needs it again."""

import inspect
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from fitwright.errors import InputError
from fitwright.evaluation.deciding import Judge
from fitwright.model.decision import Decision
from fitwright.model.meaning import Meaning
from fitwright.problem.cases import Answers, Cases, Measure, Terms, mean_of
from fitwright.problem.criteria import OWN, Criterion, Pursuit, Range
from fitwright.problem.target import ONE_CLASS, Task

PROBE_ROWS = 2000
CALLS = 220  # about how many times a fit calls it, on all the held-out rows


def own_name(function: Callable[..., Any]) -> str:
    return OWN + getattr(getattr(function, "func", function), "__name__", "function").strip("<>")


def own_criterion(function: Callable[..., Any], meaning: Meaning, cases: Cases) -> tuple[Criterion, float]:
    """The criterion, and the seconds that its calls may take. It is tried first, which also shows its direction."""
    parameters = _parameters(function)
    has_classes = bool(meaning.target.labels)
    wants_chances = has_classes and any(word in name for name in parameters[1:2] for word in ("prob", "score"))
    labels = meaning.target.spell(np.arange(len(meaning.target.labels))).to_numpy() if has_classes else np.zeros(0)

    def metric(cases: Cases, answers: Answers, terms: Terms) -> Measure:
        if cases.known is not None and not (whole := np.asarray(cases.known.all(axis=1))).all():
            if not whole.any():
                raise InputError("A function is scored on rows with every target filled in, and these have none.")
            return Measure(metric(cases.take(whole), answers.take(whole), terms).value)
        truth, given = cases.truth, answers.values if wants_chances or answers.choices is None else answers.choices
        if terms.task in ONE_CLASS:
            if (truth < 0).any():
                raise InputError("Some rows have a class that training never had. Score them with a named criterion.")
            truth = labels[truth]
            given = labels[given] if not wants_chances else given[:, 1] if given.shape[1] == 2 else given
        elif has_classes:
            truth, given = truth.astype(int), given if wants_chances else given.astype(int)
        weighted = (
            {"sample_weight": cases.weights} if cases.weights is not None and "sample_weight" in parameters else {}
        )
        try:
            result = np.asarray(function(truth.copy(), given.copy(), **weighted), np.float64)
        except Exception as error:
            raise InputError(f"The criterion failed when called with the truth and the answers: {error!r}") from error
        if result.ndim and result.shape[0] == len(cases):
            return mean_of(result, cases)
        if result.ndim:
            raise InputError("The criterion must return one number, or one for each row.")
        if cases.weights is not None and not weighted:
            raise InputError("With --weight, the criterion must take sample_weight, or return a number for each row.")
        return Measure(float(result))

    pursuit = Pursuit.NOTHING if wants_chances or meaning.task is Task.RANKING else Pursuit.TILT
    probe = cases.take(_with_every_class(cases, meaning.task))
    judge = Judge(meaning, Criterion(own_name(function), metric, frozenset(Task), terms=meaning.terms))
    right = _perfect(probe.truth, meaning)
    wrong = right.take(np.random.default_rng(0).permutation(len(probe)))
    best = judge.criterion.measure(probe, judge.decided(Decision(), probe, right)).value
    started = time.perf_counter()
    others = [judge.decided(Decision(), probe, wrong), judge.constant(probe)]
    lead = sum(best - judge.criterion.measure(probe, answers).value for answers in others)
    if not abs(lead) > 0:
        raise InputError("The criterion gives right answers the same value as wrong ones, or no number. Check it.")
    seconds = (time.perf_counter() - started) / 2 * CALLS * min(len(cases), 30_000) / len(probe)
    return Criterion(own_name(function), metric, frozenset(Task), lead > 0, Range.ANY, pursuit, meaning.terms), seconds


def _parameters(function: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except ValueError:  # written in C
        return []


def _with_every_class(cases: Cases, task: Task) -> np.ndarray:
    spread = np.arange(0, len(cases), -(-len(cases) // PROBE_ROWS))
    return np.union1d(spread, np.unique(cases.truth, return_index=True)[1]) if task in ONE_CLASS else spread


def _perfect(truth: np.ndarray, meaning: Meaning) -> Answers:
    if meaning.task not in ONE_CLASS:
        return Answers(truth.astype(np.float64))
    return Answers((truth[:, None] == np.arange(len(meaning.outputs))).astype(np.float64))
