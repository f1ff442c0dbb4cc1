"""From probabilities or numbers to the answer that serves the criterion best."""

from dataclasses import dataclass

import numpy as np

from fitwright.features.step import require, shaped
from fitwright.model.meaning import Meaning
from fitwright.problem.cases import Answers
from fitwright.problem.target import ONE_CLASS, Task


@dataclass(frozen=True, eq=False)
class Decision:
    costs: np.ndarray | None = None  # as in `Terms`; the class of least expected cost is chosen
    tilt: np.ndarray | None = None  # added to the log-odds of each class or label, or to each number

    def taken(self, task: Task, answers: Answers, amounts: np.ndarray | None) -> Answers:
        values, bounds = answers.values, answers.bounds
        if task in ONE_CLASS:
            return Answers(values, None, self._classes(values, amounts))
        if task is Task.MULTILABEL:
            return Answers(values, None, values > (0.5 if self.tilt is None else 1 / (1 + np.exp(self.tilt))))
        if self.tilt is None:
            return answers
        values = values + self.tilt
        if bounds is not None:
            bounds = np.stack([np.minimum(bounds[..., 0], values), np.maximum(bounds[..., 1], values)], axis=-1)
        return Answers(values, bounds)

    def _classes(self, chances: np.ndarray, amounts: np.ndarray | None) -> np.ndarray:
        if self.costs is None:
            return (chances if self.tilt is None else chances * np.exp(self.tilt)).argmax(axis=1)
        expected = np.einsum("rt,atp->arp", chances, self.costs)
        for part, amount in zip(expected[1:], () if amounts is None else amounts.T, strict=False):
            expected[0] += part * amount[:, None]
        return expected[0].argmin(axis=1)

    def check(self, meaning: Meaning) -> None:
        count = len(meaning.outputs)
        require(self.costs is None or (shaped(self.costs, np.float64, -1, count, count) and len(self.costs) > 0))
        require(self.tilt is None or shaped(self.tilt, np.float64, count))
