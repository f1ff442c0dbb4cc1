"""Is a model worse in real use because it memorised its rows, or because the real rows are of another kind?"""

from dataclasses import dataclass

import numpy as np

from fitwright.diagnosis.rates import Rate
from fitwright.diagnosis.shift import Shift
from fitwright.evaluation.noise import Clusters
from fitwright.explanation.sample import Sample
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.criteria import Criterion

LEAST_RISE = 0.05  # as a share of the held-out score
SURER = 1.3  # from a 95% interval to a 99% one


@dataclass(frozen=True)
class Mismatch:
    rows: int
    criterion: str
    training: Rate | None  # on rows that the model learned from
    held_out: Rate  # on rows like those, that it did not
    real_use: Rate | None  # None if those have no labels
    is_worse: bool  # in real use, beyond noise
    shifts: tuple[Shift, ...]


def mismatch(
    criterion: Criterion,
    learned: tuple[Cases, Answers] | None,
    sample: Sample,
    real: Sample | None,
    real_rows: int,
    shifts: tuple[Shift, ...],
) -> Mismatch:
    def scored(cases: Cases, answers: Answers) -> Rate:
        estimate = Clusters(cases).estimate(criterion, answers)
        return Rate(estimate.value, estimate.value - estimate.margin, estimate.value + estimate.margin, len(cases))

    held_out = scored(sample.cases, sample.answers)
    real_use = None if real is None else scored(real.cases, real.answers)
    is_worse = False
    if real_use:
        noise = SURER * np.hypot(held_out.high - held_out.value, real_use.high - real_use.value)
        is_worse = (held_out.value - real_use.value) * criterion.sign > max(noise, LEAST_RISE * abs(held_out.value))
    training = scored(*learned) if learned else None
    return Mismatch(real_rows, criterion.name, training, held_out, real_use, bool(is_worse), shifts)
