"""What the scores of a problem mean, and how its truth is read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import TRUTHS, fold
from fitwright.data.tags import read_tags
from fitwright.data.target import TargetColumn
from fitwright.features.step import require, shaped
from fitwright.problem.cases import Answers, Terms
from fitwright.problem.kinks import Kinks
from fitwright.problem.number_metrics import middle_quantile
from fitwright.problem.target import NUMBERS, ONE_CLASS, Task, probabilities

POSITIVE_WORDS = {"1", "1.0", "+1", "+", "+ve", "pos", "positive", "present"}


@dataclass(frozen=True)
class Units:
    """From standardised numbers to the target's own."""

    centre: float = 0.0
    scale: float = 1.0
    floor: float | None = None  # 0 for a target that was never negative
    is_logged: bool = False  # what was standardised is log(1 + number)

    def numbers(self, scores: np.ndarray) -> np.ndarray:
        numbers = self.centre + self.scale * scores
        numbers = np.expm1(np.minimum(numbers, 700)) if self.is_logged else numbers
        return numbers if self.floor is None else np.maximum(numbers, self.floor)


def positive_of(labels: tuple[str, ...], second_is_rarer: bool) -> int:
    """Of two classes: the one that reads as yes, or else the rarer."""
    yes = [bool(TRUTHS.get(fold(label))) or fold(label) in POSITIVE_WORDS for label in labels]
    return yes.index(True) if sum(yes) == 1 else int(second_is_rarer)


@dataclass(frozen=True, eq=False)
class Meaning:
    task: Task
    targets: tuple[TargetColumn, ...]  # of several yes-or-no columns, each has its yes second
    units: tuple[Units, ...]  # for each target
    prior: np.ndarray  # the scores of the constant baseline
    costs: np.ndarray | None = None  # as in `Terms`
    kinks: Kinks | None = None

    @property
    def target(self) -> TargetColumn:
        return self.targets[0]

    @property
    def quantiles(self) -> tuple[float, ...]:
        """Those that are predicted side by side."""
        return tuple(-start for start in self.kinks.starts) if self.kinks and len(self.kinks.starts) > 1 else ()

    @property
    def outputs(self) -> tuple[str, ...]:
        """The classes or labels that have a probability, or the numeric targets."""
        has_classes = self.task in ONE_CLASS or self.target.separator
        return self.target.labels if has_classes else tuple(target.name for target in self.targets)

    @cached_property
    def terms(self) -> Terms:
        is_binary = self.task in ONE_CLASS and len(self.target.labels) == 2
        positive = positive_of(self.target.labels, self.prior[0] <= 0) if is_binary else None
        return Terms(self.task, positive, self.costs, self.kinks)

    @cached_property
    def centres(self) -> list[int]:
        """Which scores are predictions, and so get an interval."""
        if self.task not in NUMBERS:
            return []
        return [middle_quantile(self.terms)] if self.quantiles else list(range(len(self.targets)))

    def answers(self, scores: np.ndarray) -> Answers:
        """After the scores may come the two ends of each interval."""
        scores, outputs = scores.astype(np.float64, copy=False), len(self.prior)
        if self.task in ONE_CLASS:
            return Answers(probabilities(scores))
        if self.task is Task.MULTILABEL:
            return Answers(0.5 + 0.5 * np.tanh(0.5 * scores))
        ends = scores[:, outputs:] if scores.shape[1] > outputs else None
        if self.task is Task.MULTIOUTPUT:
            parts = [
                Answers(units.numbers(scores[:, at]), ends if ends is None else units.numbers(ends[:, 2 * at :][:, :2]))
                for at, units in enumerate(self.units)
            ]
            bounds = None if ends is None else np.stack([part.bounds for part in parts], axis=1)  # type: ignore[misc]
            return Answers(np.stack([part.values for part in parts], axis=1), bounds)
        units = self.units[0]
        # Sorting keeps quantiles from crossing, and never raises their loss.
        values = units.numbers(np.sort(scores[:, :outputs], axis=1) if outputs > 1 else scores[:, 0])
        return Answers(values, None if ends is None else units.numbers(ends))

    def central(self, answers: Answers) -> np.ndarray:
        """What `predict` gives for each of `outputs`: a probability, or a number in the target's units."""
        values = answers.values
        return values[:, self.centres] if self.quantiles else values.reshape(len(values), len(self.outputs))

    def read(self, raw: RawTable, options: ReadOptions) -> np.ndarray:
        """The truth of labelled rows as floats: NaN where there is none, and -1 for a class not in training."""
        if self.target.separator:
            return read_tags(raw.columns[raw.find(self.target.name)], self.target)
        columns = [target.read(raw, options) for target in self.targets]
        if len(columns) == 1:
            return columns[0]
        truth = np.stack(columns, axis=1)
        return np.where(truth < 0, np.nan, truth) if self.task is Task.MULTILABEL else truth

    def check(self) -> None:
        require(len(self.targets) == len(self.units) > 0)
        counts = {len(target.labels) for target in self.targets}
        if self.task in ONE_CLASS:
            classes = max(counts)
            require(len(self.targets) == 1, classes > 1, shaped(self.prior, np.float32, classes if classes > 2 else 1))
            require(self.costs is None or shaped(self.costs, np.float64, -1, classes, classes))
            return
        require(shaped(self.prior, np.float32, len(self.quantiles or self.outputs)), self.costs is None)
        require(
            counts == ({0} if self.task is not Task.MULTILABEL else {len(self.prior) if self.target.separator else 2})
        )
        require(self.kinks is None or len(self.kinks.knots) == len(self.kinks.jumps))
