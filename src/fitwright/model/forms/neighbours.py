"""The weighted mean of the answers of the nearest points, which are training rows or prototypes."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import require, shaped, within
from fitwright.model.forms.tiles import Tiles, batches


@dataclass(frozen=True, eq=False)
class Neighbours:
    name: ClassVar[str] = "neighbours"
    outputs: int
    count: int  # of the points that have a say. Of two equally near, the earlier comes first.
    power: float  # a point's say falls with this power of its distance
    points: np.ndarray  # (points, inputs)
    weights: np.ndarray
    answers: np.ndarray  # (points, 1 or outputs)
    first_outputs: np.ndarray  # where each point's answer is added, so that a class takes one cell

    @classmethod
    def of_answers(
        cls, points: np.ndarray, weights: np.ndarray, answers: np.ndarray, count: int, power: float
    ) -> Neighbours:
        firsts = np.zeros(len(points), np.int32)
        return cls(answers.shape[1], count, power, points, weights, answers.astype(np.float32), firsts)

    @classmethod
    def of_classes(
        cls, points: np.ndarray, weights: np.ndarray, labels: np.ndarray, classes: int, count: int, power: float
    ) -> Neighbours:
        ones = np.ones((len(points), 1), np.float32)
        return cls(classes, count, power, points, weights, ones, labels.astype(np.int32))

    @cached_property
    def _tiles(self) -> Tiles:
        return Tiles.of(self.points)

    def nearest(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest points of each row, nearest first, and their distances."""
        nearest, spans = (np.empty((len(values), self.count), kind) for kind in (np.int32, np.float32))
        for rows, *found in zip(batches(values), batches(nearest), batches(spans), strict=True):
            _least(self._tiles.spans(rows), *found)
        return nearest, spans

    def vote(self, nearest: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """From what `nearest` gave for this count, or for a greater one."""
        out = np.zeros((len(nearest), self.outputs), np.float32)
        _vote(nearest, spans, self.count, float(self.power), self.weights, self.answers, self.first_outputs, out)
        return out

    def apply(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([self.vote(*self.nearest(rows)) for rows in batches(values)])

    def width(self, inputs: int) -> int:
        require(inputs > 0, shaped(self.points, np.float32, -1, inputs))
        points = len(self.points)
        require(0 < self.count <= points, self.power >= 0, shaped(self.answers, np.float32, points, -1))
        require(shaped(self.weights, np.float32, points), shaped(self.first_outputs, np.int32, points))
        require((self.weights > 0).all(), within(self.first_outputs, 0, self.outputs - self.answers.shape[1] + 1))
        return self.outputs

    def nanoseconds(self) -> float:
        return 0.1 * self.points.size + 2 * len(self.points) + self.count * (60 + self.answers.shape[1])


@compiled
def _least(spans: np.ndarray, nearest: np.ndarray, least: np.ndarray) -> None:
    count = nearest.shape[1]
    for row in range(len(spans)):
        line, kept, farthest = spans[row], least[row], np.float32(0)
        for point in range(len(line)):
            span = line[point]
            if point < count or span < farthest:
                at = point if point < count else count - 1
                while at > 0 and span < kept[at - 1]:
                    kept[at], nearest[row, at] = kept[at - 1], nearest[row, at - 1]
                    at -= 1
                kept[at], nearest[row, at] = span, point
                farthest = kept[count - 1]


@compiled
def _vote(
    nearest: np.ndarray,
    spans: np.ndarray,
    count: int,
    power: float,
    weights: np.ndarray,
    answers: np.ndarray,
    first_outputs: np.ndarray,
    out: np.ndarray,
) -> None:
    says = np.empty(count, np.float64)
    for row in range(len(nearest)):
        total = 0.0
        for rank in range(count):
            # Measured against the nearest, so that points at no distance share the whole say.
            nearness = spans[row, 0] / spans[row, rank] if spans[row, rank] > spans[row, 0] else 1.0
            says[rank] = weights[nearest[row, rank]] * nearness**power
            total += says[rank]
        for rank in range(count):
            point = nearest[row, rank]
            for index in range(answers.shape[1]):
                out[row, first_outputs[point] + index] += says[rank] / total * answers[point, index]
