"""A paired test of two finished models."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitwright.data.raw import ReadOptions, name_key
from fitwright.data.spelling import fold, listing
from fitwright.errors import InputError
from fitwright.evaluation.contest import Contest, contest
from fitwright.evaluation.deciding import Judge, stated_criterion
from fitwright.evaluation.own_criterion import own_criterion
from fitwright.model.meaning import Meaning
from fitwright.model.model import Model
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.criteria import OWN, standard_name
from fitwright.problem.target import ONE_CLASS, Task
from fitwright.reports.words import roughly, title
from fitwright.tasks.judged_rows import Judged, judged, read_for


@dataclass(frozen=True)
class Paired:
    """Two models' answers for the same rows, in the terms of one of them."""

    referee: Model
    cases: Cases
    first: Answers
    second: Answers
    found: dict[Model, Judged]


def paired(a: Model, b: Model, data: Any, options: ReadOptions) -> Paired:
    _refuse_other_questions(a.meaning, b.meaning)
    # One of them says what the classes are and what errors cost: A, unless B knows more of that.
    referee = max((a, b), key=lambda model: (len(model.meaning.outputs), _has_stakes(model.meaning)))
    raw = read_for(a, data, options)
    found = {model: judged(model, raw, options) for model in (a, b)}
    places = np.intersect1d(found[a].places, found[b].places)
    if not len(places):
        raise InputError(f"{raw.title} has no row that both models can be scored on.")
    rows = {model: np.searchsorted(each.places, places) for model, each in found.items()}
    other = b if referee is a else a
    cases = _with_roles(*(found[model].cases.take(rows[model]) for model in (referee, other)))
    meaning = referee.meaning
    first, second = (_as_for(meaning, model.meaning, found[model].answers.take(rows[model])) for model in (a, b))
    return Paired(referee, cases, first, second, found)


def compare(a: Model, b: Model, data: Any, options: ReadOptions, stated: str | Callable[..., Any] | None) -> Contest:
    pair = paired(a, b, data, options)
    referee, meaning, cases, found = pair.referee, pair.referee.meaning, pair.cases, pair.found
    if callable(stated):
        criterion = own_criterion(stated, meaning, cases)[0]
    else:
        criterion = stated_criterion(meaning, standard_name(stated) if stated else referee.criterion)
    notes = [*dict.fromkeys((*found[a].notes, *found[b].notes))]
    if stated is None and (a.criterion != b.criterion or a.criterion.startswith(OWN)):
        aims = f"A was fitted for {title(a.criterion)} and B for {title(b.criterion)}"
        notes.append(f"{aims}. Both are scored by {title(criterion.name)}; --criterion chooses another.")
    if _has_stakes(a.meaning) and _has_stakes(b.meaning) and a.record.problem.stakes != b.record.problem.stakes:
        notes.append(f"The models state different costs. Those of {'A' if referee is a else 'B'} are used for both.")
    result = contest(Judge(meaning, criterion), cases, pair.first, pair.second)
    seen = {name: found[model].seen for name, model in (("a", a), ("b", b)) if found[model].seen}
    # A model that loses even on rows that it has seen has lost fairly.
    is_fair = not seen or (result.better is not None and result.better not in seen)
    notes += [f"{name.upper()} learned from {roughly(share)} of these rows." for name, share in seen.items()]
    return replace(result, better=result.better if is_fair else None, is_fair=is_fair, notes=tuple(notes))


def _has_stakes(meaning: Meaning) -> bool:
    return meaning.costs is not None or meaning.kinks is not None


def _refuse_other_questions(a: Meaning, b: Meaning) -> None:
    names = [[target.name for target in meaning.targets] for meaning in (a, b)]
    if set(map(name_key, names[0])) != set(map(name_key, names[1])):
        raise InputError(f"A predicts {listing(names[0])} and B {listing(names[1])}. Compare models of one target.")
    if a.task is not b.task and not {a.task, b.task} <= ONE_CLASS:
        raise InputError(f"The task of A is {a.task} and that of B is {b.task}. Fit both with the same --task.")
    if a.quantiles != b.quantiles:
        raise InputError("A and B predict different quantiles. Fit both with the same --quantile.")


def _with_roles(cases: Cases, other: Cases) -> Cases:
    """Rows that hang together for either model do so for both."""
    roles = {name: getattr(other, name) for name in ("groups", "times", "weights") if getattr(cases, name) is None}
    return replace(cases, **roles)


def _as_for(referee: Meaning, own: Meaning, answers: Answers) -> Answers:
    """With the classes or targets in the referee's order. One that a model never saw has no chance."""
    if own.outputs == referee.outputs or own.task in (Task.REGRESSION, Task.RANKING):
        return answers
    known = {fold(name): at for at, name in enumerate(referee.outputs)}
    places = [referee.target.index_of(name) if own.task in ONE_CLASS else known.get(fold(name)) for name in own.outputs]
    if None in places:
        strange = [name for name, place in zip(own.outputs, places, strict=True) if place is None]
        raise InputError(f"Each model has classes that the other lacks, such as {listing(strange)}. Fit both alike.")

    def moved(cells: np.ndarray) -> np.ndarray:
        wide = np.zeros((len(cells), len(referee.outputs), *cells.shape[2:]), cells.dtype)
        wide[:, np.array(places)] = cells
        return wide

    choices, bounds = answers.choices, None if answers.bounds is None else moved(answers.bounds)
    if choices is not None:
        choices = np.array(places)[choices] if own.task in ONE_CLASS else moved(choices)
    return Answers(moved(answers.values), bounds, choices)
