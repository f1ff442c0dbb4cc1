"""Support vector machines that share their support vectors.

With one output, the score is the one machine's decision. With more, each decision is a logit between two classes, and
the score of a class is `-log(1 + Σ exp(-logit))` over its machines. Where the logits agree with one another, that is
the logarithm of its probability. A class is judged by its hardest rival, and easy wins over far classes add nothing.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import partitions, require, shaped, within
from fitwright.model.forms.linear import affine
from fitwright.model.forms.tiles import Tiles, batches

NO_CLASS = -1
MOST_LOGIT = 30.0
MOST_DECISION = 1e6  # a polynomial of a far row could pass the range of float32
MOST_DEGREE = 8


@dataclass(frozen=True, eq=False)
class Supports:
    name: ClassVar[str] = "supports"
    outputs: int
    gamma: float
    offset: float
    degree: int  # the kernel is `(gamma * x·y + offset) ** degree`, or for 0, `exp(-gamma * |x - y|²)`
    points: np.ndarray  # (points, inputs)
    starts: np.ndarray  # of each machine's run in the next two
    members: np.ndarray  # indices of points
    coefficients: np.ndarray
    biases: np.ndarray
    sides: np.ndarray  # (machines, 2): the class that a decision above 0 favours, and the other or NO_CLASS

    @cached_property
    def _tiles(self) -> Tiles:
        return Tiles.of(self.points)

    @cached_property
    def _columns(self) -> np.ndarray:
        return np.ascontiguousarray(self.points.T)

    def decisions(self, values: np.ndarray) -> np.ndarray:
        """(rows, machines)."""
        if self.degree:
            measures = np.empty((len(values), len(self.points)), np.float32)
            affine(values, self._columns, np.zeros(len(self.points), np.float32), measures)
        else:
            measures = self._tiles.spans(values)
        out = np.empty((len(values), len(self.biases)))
        kernel = float(self.gamma), float(self.offset), self.degree
        _decide(measures, *kernel, self.starts, self.members, self.coefficients, self.biases, out)
        return out

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.empty((len(values), self.outputs), np.float32)
        for rows, scores in zip(batches(values), batches(out), strict=True):
            if self.outputs == 1:
                scores[:] = self.decisions(rows)
            else:
                _couple(self.decisions(rows), self.sides, scores)
        return out

    def width(self, inputs: int) -> int:
        machines, entries = self.biases.size, self.members.size
        require(inputs > 0, shaped(self.points, np.float32, -1, inputs), 0 <= self.degree <= MOST_DEGREE)
        require(shaped(self.members, np.int32, entries), shaped(self.coefficients, np.float64, entries))
        require(shaped(self.biases, np.float64, machines), shaped(self.sides, np.int32, machines, 2))
        require(partitions(self.starts, machines, entries), within(self.members, 0, len(self.points)))
        require(machines == 1 or (machines > 1 and self.outputs > 1))
        require(within(self.sides[:, 0], 0, self.outputs), within(self.sides[:, 1], NO_CLASS, self.outputs))
        return self.outputs

    def nanoseconds(self) -> float:
        return 0.1 * self.points.size + 8 * len(self.points) + 1.5 * len(self.members) + 20 * len(self.biases)


@compiled
def _decide(
    measures: np.ndarray,
    gamma: float,
    offset: float,
    degree: int,
    starts: np.ndarray,
    members: np.ndarray,
    coefficients: np.ndarray,
    biases: np.ndarray,
    out: np.ndarray,
) -> None:
    similar = np.empty(measures.shape[1], np.float64)
    for row in range(len(measures)):
        for point in range(len(similar)):
            measure = np.float64(measures[row, point])
            similar[point] = (gamma * measure + offset) ** degree if degree else np.exp(-gamma * measure * measure)
        for machine in range(len(biases)):
            total = biases[machine]
            for entry in range(starts[machine], starts[machine + 1]):
                total += coefficients[entry] * similar[np.uint32(members[entry])]
            out[row, machine] = min(total, MOST_DECISION) if total > -MOST_DECISION else -MOST_DECISION


@compiled
def _couple(decisions: np.ndarray, sides: np.ndarray, out: np.ndarray) -> None:
    against = np.empty(out.shape[1], np.float64)
    for row in range(len(decisions)):
        against[:] = 0
        for machine in range(len(sides)):
            odds = np.exp(min(max(decisions[row, machine], -MOST_LOGIT), MOST_LOGIT))
            against[sides[machine, 0]] += 1 / odds
            if sides[machine, 1] != NO_CLASS:
                against[sides[machine, 1]] += odds
        # A class that training lacked has no machine, and is put somewhat behind the last of the others.
        unseen = 10 * (1 + against.max())
        for output in range(len(against)):
            out[row, output] = -np.log1p(against[output] if against[output] > 0 else unseen)
