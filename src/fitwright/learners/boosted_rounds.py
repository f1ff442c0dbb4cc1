"""What XGBoost and CatBoost share: their settings, and adding up their trees a stage at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fitwright.learners.learner import Lesson, Settings, Shape, Span, Stage
from fitwright.learners.stated import MOST_TREES, Stated, stage_lengths
from fitwright.model.forms.trees import Trees
from fitwright.problem.target import Target

MOST_CELLS = 2_000_000  # of one fold's splits and leaves, to bound the size of a model
SPACE: dict[str, Span | tuple[float, ...]] = {
    "depth": Span(3, 8),
    "rate": Span(0.03, 0.3),
    "penalty": Span(0.3, 30.0),
    "column_share": Span(0.3, 1.0, log=False),
    "row_share": (0.6, 0.8, 1.0),
}


@dataclass(frozen=True)
class Plan:
    trees: int  # rounds, of which each adds to every output
    depth: int
    rate: float
    penalty: float
    column_share: float
    row_share: float
    round_seconds: float
    first_rounds: int

    @classmethod
    def of(
        cls, name: str, settings: Settings, shape: Shape, usual_depth: int, round_seconds: Callable[[Shape, int], float]
    ) -> Plan:
        stated = Stated(name, settings)
        trees, depth = stated.whole("trees", most=MOST_TREES), stated.whole("depth", most=16) or usual_depth
        each = round_seconds(shape, depth)
        affordable = 0.5 * shape.seconds / each
        # The fewer the rounds, the higher the rate at which they get most of the way.
        rate = stated.number("rate", most=1) or float(np.clip(25 / (trees or affordable + 1), 0.06, 0.3))
        first = trees or max(int(min(1.6 / rate, affordable / 2)), 1)
        shares = stated.share("column_share"), stated.share("row_share")
        return cls(trees, depth, rate, stated.number("penalty"), *shares, each, first)

    def stages(self, lesson: Lesson, start: Trees, more: Callable[[int], Trees]) -> Iterator[Stage]:
        """`more` trains so many further rounds, and gives their trees."""
        form, held_out = start, start.apply(lesson.valid)
        for length in stage_lengths(self.trees, self.first_rounds, MOST_TREES):
            lesson.check()
            added = more(length)
            form, held_out = Trees.joined([form, added]), held_out + added.apply(lesson.valid)
            yield Stage(form, held_out)
            if 1.3 * form.cells > MOST_CELLS:
                return


def quantile_of(target: Target) -> float | None:
    """The quantile whose pinball loss is the target's loss, if there is one."""
    kinks = target.kinks
    return -kinks.starts[0] / kinks.jumps[0] if kinks and kinks.knots == (0,) else None


def directions_of(lesson: Lesson) -> tuple[int, ...]:
    """`Shape.monotone` for each column after the steps, or nothing if no column is bound."""
    bound = lesson.shape.monotone
    return bound + (0,) * (len(lesson.matrix.levels) - len(bound)) if any(bound) else ()
