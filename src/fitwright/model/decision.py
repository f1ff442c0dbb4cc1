"""From probabilities or numbers to the answer that serves the criterion best."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitwright.features.step import require, shaped
from fitwright.model.meaning import Meaning
from fitwright.problem.cases import Answers
from fitwright.problem.target import ONE_CLASS, Task


@dataclass(frozen=True, eq=False)
class Decision:
    costs: np.ndarray | None = None  # as in `Terms`; the class of least expected cost is chosen
    tilt: np.ndarray | None = None  # added to the log-odds of each class or label, or to each number
    # Where all of a row's labels must be right: the mixtures on offer, and the log of how much commoner each is than
    # independent labels would make it.
    mixtures: np.ndarray | None = None
    favours: np.ndarray | None = None
    is_floored: tuple[bool, ...] = (False,)  # for each number

    def taken(self, task: Task, answers: Answers, amounts: np.ndarray | None) -> Answers:
        values, bounds = answers.values, answers.bounds
        if task in ONE_CLASS:
            return Answers(values, None, self._classes(values, amounts))
        if self.mixtures is not None:
            return Answers(values, None, self.mixtures[self.merits(values).argmax(axis=1)])
        if task is Task.MULTILABEL:
            return Answers(values, None, values > (0.5 if self.tilt is None else 1 / (1 + np.exp(self.tilt))))
        if self.tilt is None:
            return answers
        # A shift takes no answer below a tenth of itself where the target was never negative.
        values = np.where(self.is_floored, np.maximum(values + self.tilt, 0.1 * values), values + self.tilt)
        if bounds is not None:
            bounds = np.stack([np.minimum(bounds[..., 0], values), np.maximum(bounds[..., 1], values)], axis=-1)
        return Answers(values, bounds)

    def threshold(self, positive: int) -> float | None:
        """Of two classes: the probability above which the positive is chosen. None if no one number says that."""
        if self.costs is None:
            return 0.5 if self.tilt is None else float(1 / (1 + np.exp(self.tilt[positive] - self.tilt[1 - positive])))
        regrets = self.costs[0, :, 1 - positive] - self.costs[0, :, positive]
        if len(self.costs) > 1 or regrets[positive] <= 0 or regrets[1 - positive] > 0:
            return None
        return float(-regrets[1 - positive] / (regrets[positive] - regrets[1 - positive]))

    def merits(self, chances: np.ndarray) -> np.ndarray:
        """Each mixture's log-probability for each row, up to a constant."""
        odds = np.log(chances + 1e-12) - np.log(1 - chances + 1e-12)
        return np.einsum("rl,ml->rm", odds, self.mixtures) + self.favours  # type: ignore[arg-type]

    def _classes(self, chances: np.ndarray, amounts: np.ndarray | None) -> np.ndarray:
        if self.costs is None:
            return (chances if self.tilt is None else chances * np.exp(self.tilt)).argmax(axis=1)
        # Most errors cost the usual 1, so only the true classes whose costs differ need multiplying out.
        unusual, excess = self._excess
        expected = np.einsum("rt,atp->arp", chances[:, unusual], excess)
        expected[0] += 1 - chances
        for part, amount in zip(expected[1:], () if amounts is None else amounts.T, strict=False):
            expected[0] += part * amount[:, None]
        return expected[0].argmin(axis=1)

    @cached_property
    def _excess(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.costs is not None
        excess = self.costs.copy()
        excess[0] -= 1 - np.eye(excess.shape[1])
        unusual = np.flatnonzero(excess.any(axis=(0, 2)))
        return unusual, excess[:, unusual]

    def check(self, meaning: Meaning) -> None:
        count = len(meaning.outputs)
        require(self.costs is None or (shaped(self.costs, np.float64, -1, count, count) and len(self.costs) > 0))
        require(self.tilt is None or shaped(self.tilt, np.float64, count))
        require(len(self.is_floored) in (1, len(meaning.units)))
        if self.mixtures is not None:
            require(meaning.task is Task.MULTILABEL, shaped(self.mixtures, np.bool_, -1, count), len(self.mixtures) > 0)
            require(self.favours is not None and shaped(self.favours, np.float64, len(self.mixtures)))
