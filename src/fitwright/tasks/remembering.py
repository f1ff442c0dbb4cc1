"""A saved model's held-out answers, made again from the data that it learned from."""

import math
from dataclasses import replace
from typing import Any

from fitwright.data.spelling import listing
from fitwright.errors import InputError
from fitwright.evaluation.deciding import Judge, stated_criterion
from fitwright.model.model import Model
from fitwright.reports.progress import Progress
from fitwright.search.roster import known_learners
from fitwright.tasks.learning import Assignment, learn
from fitwright.tasks.memory import Memory
from fitwright.tasks.sealing import sealed_test
from fitwright.tasks.training_table import read_training_table


def remembered(model: Model, data: Any, memory: Memory | None) -> tuple[Memory | None, tuple[str, ...]]:
    """If this is the data that the model learned from, its memory, made again if need be. Also the notes."""
    record = model.record
    try:
        training = read_training_table(data, record.problem, record.budget.seed, record.budget.seconds)
    except InputError:
        return None, ()
    if training.fingerprint() != record.fingerprint:
        return None, ()
    if memory:
        return memory, training.notes
    budget, plan = record.budget, replace(record.cautious.plan, learns_sealed=False)
    judge = Judge(model.meaning, stated_criterion(model.meaning, model.criterion))
    known, sealed = known_learners((), budget.learners), sealed_test(training, record.problem, budget, None)[0]
    if own := sorted({recipe.learner for recipe in plan.recipes} - known.keys()):
        raise InputError(
            f"A report on the training rows must train {listing(own)} again, which a saved model does not hold. "
            "Give other labelled rows, or pass report= to fit."
        )
    job = Assignment(training, judge, record.problem, budget, known, sealed, [], True, 0.0, Progress(0, None, True))
    learned = learn(job, training.innocent, math.inf, replace(record.cautious, plan=plan))
    return Memory.of(training, model.schema, learned.trace), training.notes
