"""Naive Bayes: each column that is not a gap adds its evidence for each class."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import partitions, require, shaped, within

SUREST = 30.0  # log-odds; a product of many factors claims far more than it knows
# The layers of `Bayes.bells`. A number adds `HEIGHT - ((x - MEAN) * SHARPNESS)²`.
MEAN, SHARPNESS, HEIGHT = range(3)


@dataclass(frozen=True, eq=False)
class Bayes:
    """Gives the scores of the classes or, if they stand for ranges of a number, the mean of `centres` over them."""

    name: ClassVar[str] = "bayes"
    priors: np.ndarray  # (classes,) logarithms
    numbers: np.ndarray  # columns
    bells: np.ndarray  # (numbers, 3, classes)
    categories: np.ndarray  # columns
    starts: np.ndarray  # of each category's run of `evidence`
    evidence: np.ndarray  # (levels, classes); a level beyond its run adds nothing
    centres: np.ndarray  # (classes,), or empty

    @property
    def _outputs(self) -> int:
        return 1 if self.centres.size or self.priors.size == 2 else self.priors.size

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.empty((len(values), self._outputs), np.float32)
        _infer(
            values,
            self.priors,
            self.numbers,
            self.bells,
            self.categories,
            self.starts,
            self.evidence,
            self.centres,
            out,
        )
        return out

    def width(self, inputs: int) -> int:
        classes = self.priors.size
        require(classes > 0, shaped(self.priors, np.float32, classes), shaped(self.evidence, np.float32, -1, classes))
        require(shaped(self.numbers, np.int32, -1), shaped(self.categories, np.int32, -1))
        require(within(self.numbers, 0, inputs), within(self.categories, 0, inputs))
        require(shaped(self.bells, np.float32, len(self.numbers), 3, classes))
        require(partitions(self.starts, len(self.categories), len(self.evidence)))
        require(shaped(self.centres, np.float32, classes) or shaped(self.centres, np.float32, 0))
        return self._outputs

    def nanoseconds(self) -> float:
        return (len(self.numbers) + len(self.categories)) * (4.0 + len(self.priors)) + 10.0 * len(self.centres)


@compiled
def _infer(
    values: np.ndarray,
    priors: np.ndarray,
    numbers: np.ndarray,
    bells: np.ndarray,
    categories: np.ndarray,
    starts: np.ndarray,
    evidence: np.ndarray,
    centres: np.ndarray,
    out: np.ndarray,
) -> None:
    classes = len(priors)
    logs = np.empty(classes, np.float64)
    for row in range(len(values)):
        for k in range(classes):
            logs[k] = priors[k]
        for index in range(len(numbers)):
            value = np.float64(values[row, numbers[index]])
            if value == value:
                for k in range(classes):
                    distance = (value - bells[index, MEAN, k]) * bells[index, SHARPNESS, k]
                    logs[k] += bells[index, HEIGHT, k] - distance * distance
        for index in range(len(categories)):
            code = values[row, categories[index]]
            if code >= 0 and code < starts[index + 1] - starts[index]:
                for k in range(classes):
                    logs[k] += evidence[starts[index] + int(code), k]
        highest = logs[0]
        for k in range(classes):
            highest = logs[k] if logs[k] > highest else highest
        for k in range(classes):
            logs[k] = logs[k] - highest if logs[k] - highest > -SUREST else -SUREST
        if len(centres):
            weighted, total = 0.0, 0.0
            for k in range(classes):
                odds = np.exp(logs[k])
                weighted, total = weighted + odds * centres[k], total + odds
            out[row, 0] = weighted / total
        elif classes == 2:
            out[row, 0] = logs[1] - logs[0]
        else:
            for k in range(classes):
                out[row, k] = logs[k]
