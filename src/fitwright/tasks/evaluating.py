"""Scoring a finished model on labelled rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fitwright.data.raw import ReadOptions
from fitwright.evaluation.deciding import Judge, stated_criterion
from fitwright.evaluation.own_criterion import own_criterion
from fitwright.evaluation.scoring import evaluation
from fitwright.model.model import Model
from fitwright.model.record import Evaluation
from fitwright.problem.criteria import OWN, standard_name
from fitwright.tasks.new_data import answer_labelled, labelled


def evaluate(model: Model, data: Any, options: ReadOptions, stated: str | Callable[..., Any] | None) -> Evaluation:
    """Another criterion changes the score, and not the model's decisions."""
    meaning, told = model.meaning, []
    name = standard_name(stated) if isinstance(stated, str) else model.criterion
    if name.startswith(OWN):
        function = f"the Python function {name.removeprefix(OWN)}"
        told = [f"The model was fitted for {function}. To score by it, pass it as criterion."] * (stated is None)
    criterion = stated_criterion(meaning, name)
    cases, answers, notes = answer_labelled(
        model, labelled(model.intake, meaning, model.record.problem.cleaning, data, options)
    )
    if callable(stated):
        criterion = own_criterion(stated, meaning, cases)[0]
    return replace(evaluation(Judge(meaning, criterion), cases, answers, {}), notes=(*notes, *told))
