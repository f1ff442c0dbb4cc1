"""Which learners take part in a search, and the settings that the user gave them."""

import importlib.util
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fitwright.data.spelling import quote
from fitwright.errors import InputError
from fitwright.learners.learner import Learner, Shape, Skill, Span, always, discover
from fitwright.learners.outside import checked
from fitwright.learners.side_by_side import for_each_target
from fitwright.problem.problem import Budget, check_choice
from fitwright.problem.target import Target

BASELINE = "linear"
CONSTANT = "constant"
PLUG_INS = "fitwright.learners"  # the entry points through which other packages offer learners


def known_learners(own: Sequence[Learner] = (), wanted: Sequence[str] | None = None) -> dict[str, Learner]:
    """Other packages' learners are loaded only if they are `wanted`, or if that is None."""
    for learner in own:
        if learner.name in (*discover(), CONSTANT):
            raise InputError(f"The name {quote(learner.name)} is taken by a built-in learner. Choose another.")
    known = discover() | {learner.name: checked(learner) for learner in own}
    if wanted is None or set(wanted) - {*known, CONSTANT}:
        from importlib.metadata import entry_points

        for entry in entry_points(group=PLUG_INS):
            if entry.name not in known and (wanted is None or entry.name in wanted):
                try:
                    known[entry.name] = checked(replace(entry.load(), name=entry.name))
                except Exception as error:  # another package's code can fail in any way
                    raise InputError(
                        f"The learner {entry.name} could not be loaded from {entry.value} ({error}). "
                        "Repair or uninstall its package."
                    ) from error
    return known


def is_installed(learner: Learner) -> bool:
    return not learner.extra or importlib.util.find_spec(learner.extra) is not None


def check_request(budget: Budget, known: dict[str, Learner]) -> None:
    for name in budget.learners:
        check_choice("learner", name, [*known, CONSTANT])
        if name in known and not is_installed(known[name]):
            raise InputError(f'The learner {name} needs its library: pip install "fitwright[{known[name].extra}]"')
    for name, stated in budget.settings.items():
        check_choice("learner", name, list(known))
        if budget.learners and name not in budget.learners:
            raise InputError(f"--set gives settings for {name}, which is not among the --learners. Add it there.")
        if not known[name].defaults:
            raise InputError(f"The learner {name} has no settings. Leave its --set out.")
        for setting, given in stated.items():
            check_choice(f"{name} setting", setting, list(known[name].defaults))
            values = given.values() if isinstance(given, dict) else given if isinstance(given, list) else [given]
            for value in values or [None]:
                _check_value(known[name], setting, value, is_end=isinstance(given, dict))
            if isinstance(given, dict) and not given["low"] < given["high"]:
                raise InputError(f"--set {name}.{setting} must run from low to high, such as 0.1..10.")


def _check_value(learner: Learner, setting: str, value: Any, is_end: bool) -> None:
    default, options = learner.defaults[setting], learner.space.get(setting, ())
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if isinstance(default, bool):
        fits, wanted = isinstance(value, bool) and not is_end, "true or false"
    elif isinstance(default, int | float):
        whole, least = isinstance(default, int), min(options.low if isinstance(options, Span) else 0, default, 0)
        fits = is_number and least <= value < 1e12 and not (whole and value % 1)
        wanted = f"a {'whole ' * whole}number, {least:g} or more"
    elif isinstance(default, str) and isinstance(options, tuple) and options:
        fits, wanted = value in (default, *options), f"one of {', '.join(map(str, dict.fromkeys((default, *options))))}"
    else:
        fits, wanted = not is_end or is_number, "a range of numbers"
    if not fits:
        raise InputError(f"--set {learner.name}.{setting} must be {wanted}, not {quote(value)}.")


def adapted(learner: Learner, target: Target) -> Learner:
    """Only the usual learners allow for blank cells when they learn several targets at once."""
    is_joint = Skill.SEVERAL in learner.skills and (target.known is None or learner.is_automatic is always)
    return for_each_target(learner) if target.is_several and not is_joint else learner


def _unfitness(learner: Learner, shape: Shape) -> str:
    if (Skill.CLASSES if shape.classes else Skill.NUMBERS) not in learner.skills:
        return f"predicts {'numbers' if shape.classes else 'classes'} only"
    return "cannot keep to --monotone" if shape.monotone and Skill.MONOTONE not in learner.skills else ""


def roster(budget: Budget, known: dict[str, Learner], shape: Shape) -> list[Learner]:
    """The named learners, or else the automatic ones; and always the baseline."""
    able = {name: learner for name, learner in known.items() if not _unfitness(learner, shape)}
    for name in (*budget.learners, *budget.settings):
        if name not in able and name != CONSTANT:
            raise InputError(f"The learner {name} {_unfitness(known[name], shape)}. Choose from {', '.join(able)}.")

    def joins(learner: Learner) -> bool:
        if budget.learners:
            return learner.name in budget.learners
        is_wanted = budget.simple and Skill.READABLE in learner.skills
        return learner.is_automatic(shape) or is_wanted or learner.name in budget.settings

    return [learner for learner in able.values() if learner.name == BASELINE or joins(learner)]
