"""The score to expect on rows that have no labels yet, by drawing labels as the model believes them."""

import math

import numpy as np

from fitwright.evaluation.deciding import stated_criterion
from fitwright.model.model import Model
from fitwright.model.record import Score
from fitwright.monitoring.misses import half_widths
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.criteria import Range
from fitwright.problem.target import ONE_CLASS, Task

DRAWS = 30
OF_CLASSES = "the link from the inputs to the target has not changed, so that the model's probabilities are still right"
OF_NUMBERS = "the link from the inputs to the target has not changed, so that the model's intervals are still right"


def assumption(model: Model) -> str:
    return OF_CLASSES if model.meaning.target.labels else OF_NUMBERS


def estimated_score(model: Model, answers: Answers, amounts: np.ndarray | None) -> Score | None:
    """None for a ranking, and for numbers if the model did not keep its errors."""
    meaning, misses = model.meaning, model.portrait and model.portrait.misses
    if meaning.task is Task.RANKING or not (meaning.target.labels or misses):
        return None
    random, guesses = np.random.default_rng(0), meaning.central(answers)
    totals = guesses.cumsum(axis=1)[:, :-1]

    def drawn() -> np.ndarray:
        if meaning.task in ONE_CLASS:
            return (random.random((len(guesses), 1)) > totals).sum(axis=1)
        if meaning.target.labels:
            return (random.random(guesses.shape) < guesses).astype(np.intp)
        assert misses
        truth = guesses + half_widths(answers) * misses.errors[random.integers(len(misses.errors), size=len(guesses))]
        truth = np.maximum(truth, [-np.inf if units.floor is None else units.floor for units in meaning.units])
        return truth if meaning.task is Task.MULTIOUTPUT else truth[:, 0]

    criterion = stated_criterion(meaning, model.criterion)
    values = np.array([criterion.measure(Cases(drawn(), amounts=amounts), answers).value for _ in range(DRAWS)])
    if len(values := values[np.isfinite(values)]) < DRAWS / 2:
        return None
    own = model.record.cautious.estimate.score
    is_known = own.criterion == criterion.name and own.low is not None and own.high is not None
    # The model's belief is itself known no better than its score was.
    margin = math.hypot(2 * values.std(ddof=1), (own.high - own.low) / 2 if is_known else 0)  # type: ignore[operator]
    least = 0 if criterion.range in (Range.LOSS, Range.SHARE) else -math.inf
    most = 1 if criterion.range in (Range.SHARE, Range.UP_TO_ONE) else math.inf
    value = float(values.mean())
    return Score(criterion.name, value, max(value - margin, least), min(value + margin, most))
