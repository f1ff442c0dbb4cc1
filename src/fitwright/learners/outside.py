"""Holds a learner from outside the package to the rules that the test suite holds the built-in ones to."""

from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass, replace

import numpy as np

from fitwright.errors import InputError
from fitwright.features.step import Transform
from fitwright.learners.learner import Learner, Lesson, Settings, Stage

NO_STAGE = "its fit must yield Stage(form, form.apply(lesson.valid))"


def checked(learner: Learner) -> Learner:
    """Otherwise a mistake would show only when the saved model was opened, or as a crash in a compiled routine."""

    def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
        stages = learner.fit(lesson, settings)
        if not isinstance(stages, Iterable):
            raise InputError(NO_STAGE)
        for stage in stages:
            if fault := _fault(stage, lesson):
                raise InputError(fault)
            yield stage

    return replace(learner, fit=fit)


def _fault(stage: Stage, lesson: Lesson) -> str:
    if not isinstance(stage, Stage):
        return NO_STAGE
    if not (isinstance(stage.form, Transform) and is_dataclass(stage.form)):
        return f"{type(stage.form).__name__} is not a form, so it could not be saved. See fitwright.plugins"
    inputs, outputs = len(lesson.matrix.levels), lesson.target.outputs
    try:
        width = stage.form.width(inputs)
    except ValueError:
        return f"the arrays of its form do not fit {inputs} input columns, or are not float32"
    if width != outputs:
        return f"its form gives {width} answers a row, and the target needs {outputs}"
    wanted = len(lesson.target if lesson.leaves_one_out else lesson.valid), outputs
    if np.shape(stage.held_out) != wanted:
        return f"its held-out answers are shaped {np.shape(stage.held_out)}, not {wanted}"
    return ""
