"""The penalties that a linear learner tries, from strong to weak, when the user states none."""

from collections.abc import Iterable, Iterator

import numpy as np

from fitwright.learners.centred import row_weights
from fitwright.learners.learner import Lesson
from fitwright.model.forms.linear import Linear


def ridge_penalties(lesson: Lesson) -> list[float]:
    """On the summed squared error. The weakest lets an exact law be found."""
    values = lesson.matrix.values
    unit = float(np.median(values[:2000].var(axis=0, dtype=np.float64))) or 1.0
    strongest = 200 * unit * max(1.0, values.shape[1] / 20) ** 0.75
    return [strongest / 5**stage for stage in range(10)]


def logistic_penalties(lesson: Lesson) -> list[float]:
    """On the mean log loss, which is flatter than a squared error."""
    scale = (float(lesson.target.columns().var(axis=0).mean()) + 1e-4) / float(row_weights(lesson.target).sum())
    return [scale * penalty for penalty in ridge_penalties(lesson)[:8]]


def sparse_penalties(values: np.ndarray, pulls: np.ndarray, total: float, step: float = 2) -> list[float]:
    """On the mean loss, from just below the L1 penalty that leaves no term.

    `pulls` are the slopes of each row's weighted loss at the best constant, and `total` is the summed weight.
    """
    emptying = float(np.abs(values.T @ (pulls - pulls.mean(axis=0))).max()) / total + 1e-9
    # With more columns than rows, a weak penalty only interpolates, and slowly.
    span = 500 if values.shape[1] > len(values) else 20_000
    return [emptying / step**stage for stage in range(1, int(np.log(span) / np.log(step)) + 1)]


def least_shrunk(forms: Iterable[Linear]) -> Iterator[Linear]:
    """Of each run of forms with the same terms, the last.

    The search rescales a stage before judging it, so such a run would look like a lack of progress and end the trial.
    """
    held: Linear | None = None
    for form in forms:
        if held and held.weights.any() and (held.weights.all() or ((held.weights == 0) != (form.weights == 0)).any()):
            yield held
        held = form
    if held:
        yield held
