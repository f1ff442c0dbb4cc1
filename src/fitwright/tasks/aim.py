"""From the criterion that the user stated to the target and the loss that learners train on."""

from dataclasses import replace

import numpy as np

from fitwright.data.spelling import quote
from fitwright.errors import InputError
from fitwright.model.meaning import Meaning, Units
from fitwright.problem.cases import Cases, Terms
from fitwright.problem.criteria import OWN, Pursuit, criterion_named, usual_criterion
from fitwright.problem.kinks import Kinks
from fitwright.problem.number_metrics import middle_quantile
from fitwright.problem.problem import Problem
from fitwright.problem.stakes import cost_table
from fitwright.problem.target import NUMBERS, ONE_CLASS, Target, Task
from fitwright.tasks.targets import Targets


def terms_of(targets: Targets, problem: Problem) -> tuple[Terms, tuple[str, ...], list[str]]:
    """The terms, the columns that costs depend on, and notes. Refuses stakes that do not suit the task."""
    stakes, task = problem.stakes, targets.task
    is_for_one = bool(stakes.points) or len(stakes.quantiles) > 1
    suitable = ONE_CLASS if stakes.costs else {Task.REGRESSION} if is_for_one else NUMBERS
    if stakes.options and task not in suitable:
        wanted = "classes" if stakes.costs else "one number" if is_for_one else "numbers"
        raise InputError(f"{stakes.options[0]} is for predicting {wanted}, and this task is {task}. Leave it out.")
    if not stakes.costs:
        terms, is_unclear = Terms(task, kinks=stakes.kinks()), len(stakes.quantiles) > 1 and 0.5 not in stakes.quantiles
        middle = stakes.quantiles[middle_quantile(terms)] if is_unclear else 0
        return terms, (), [f"The prediction is the {middle:g} quantile. For the median, add 0.5."] * is_unclear
    costs, columns, unpriced = cost_table(stakes.costs, targets.columns[0])
    return Terms(task, costs=costs), columns, ["An error that no --cost names costs 1."] * bool(unpriced)


def criterion_of(problem: Problem, task: Task) -> str:
    return problem.criterion or problem.stakes.criterion or usual_criterion(task)


def aim(targets: Targets, terms: Terms, criterion: str, cases: Cases) -> tuple[Meaning, Target]:
    task, columns = targets.task, targets.columns
    pursuit = Pursuit.NOTHING if criterion.startswith(OWN) else criterion_named(criterion, terms).pursuit
    target = Target(cases.truth, groups=cases.groups, queries=cases.queries, times=cases.times, known=cases.known)
    target = target if cases.weights is None else target.reweighted(cases.weights)
    units = [Units()] * len(columns)
    if columns[0].labels:
        classes = 2 if task is Task.MULTILABEL else len(columns[0].labels)
        target = replace(target, classes=classes, is_ordered=task is Task.ORDINAL and classes > 2)
    else:
        numbers = cases.truth.reshape(len(cases), -1).T
        for column, each in zip(columns, numbers, strict=True):
            _check_numbers(each, column.name, task, criterion, pursuit)
        pairs = [_standardised(each, task, pursuit is Pursuit.LOGARITHM) for each in numbers]
        units, standard = [unit for unit, _ in pairs], [values for _, values in pairs]
        kinks = Kinks.pinball(0.5) if pursuit in (Pursuit.MEDIAN, Pursuit.RELATIVE_MEDIAN) else terms.kinks
        values = np.stack(standard * (len(kinks.starts) if kinks else 1), axis=1)
        kinks = kinks and replace(kinks, starts=kinks.starts * len(columns)).standardised(units[0].scale)
        target = replace(target, values=values if values.shape[1] > 1 else values[:, 0], kinks=kinks)
        target = target.reweighted(1 / np.abs(cases.truth)) if pursuit is Pursuit.RELATIVE_MEDIAN else target
    return Meaning(task, columns, tuple(units), target.prior(), terms.costs, terms.kinks), target


def _check_numbers(numbers: np.ndarray, name: str, task: Task, criterion: str, pursuit: Pursuit) -> None:
    if pursuit is Pursuit.RELATIVE_MEDIAN and not numbers.all():
        raise InputError(
            f"The criterion {criterion} divides by {quote(name)}, which is 0 in some rows. Try smape or mae."
        )
    if (pursuit is Pursuit.LOGARITHM or task is Task.RANKING) and numbers.min() < 0:
        raise InputError(
            f"The criterion {criterion} needs {quote(name)} to be 0 or more, but it falls to {numbers.min():g}."
        )


def _standardised(numbers: np.ndarray, task: Task, is_logged: bool) -> tuple[Units, np.ndarray]:
    floor = 0.0 if numbers.min() >= 0 and task is not Task.RANKING else None
    numbers = np.log1p(numbers) if is_logged else numbers
    size = float(np.abs(numbers).max())  # squares of huge numbers would overflow
    centre, scale = size * float((numbers / size).mean()), size * float((numbers / size).std())
    return Units(centre, scale, floor, is_logged), (numbers - centre) / scale
