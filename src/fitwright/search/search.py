"""One search, from an encoded table to a blend and the evidence for it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fitwright.errors import InputError
from fitwright.features.step import Matrix
from fitwright.learners.learner import Learner, Shape, discover
from fitwright.machine import free_bytes, usable_cores
from fitwright.model.blend import Blend
from fitwright.model.record import Plan
from fitwright.problem.problem import Budget, check_choice
from fitwright.problem.target import Target, Task
from fitwright.search import schedule
from fitwright.search.policy import BASELINE, Policy
from fitwright.search.selection import Allowance, assemble, choose, cross_validated, stacked, with_fold_counts
from fitwright.search.trial import Candidate, Trial
from fitwright.search.weights import weigh
from fitwright.search.workspace import Workspace, choose_folding

LATE = "Starting and reading used up the time, so this is only a baseline. Give more --seconds."
INTERRUPTED = "Interrupted: this is the best model so far."


@dataclass(frozen=True)
class Tried:
    name: str
    scores: np.ndarray  # held out, and scaled as they would be in a blend of one
    weight: float
    seconds: float


@dataclass(frozen=True)
class Found:
    blend: Blend
    plan: Plan
    judged: np.ndarray  # the rows that were held out
    scores: np.ndarray  # for those rows, from choices made without them
    unhurried: np.ndarray | None  # the same with no limit on latency, if the user set one
    blended: np.ndarray  # for those rows, from the members and weights that were chosen
    tried: tuple[Tried, ...]
    baselines: dict[str, np.ndarray]  # scores like `scores`, of a baseline alone
    notes: tuple[str, ...]
    interrupted: bool = False


@dataclass(frozen=True)
class Course:
    """The rows of a search, and what it may spend."""

    matrix: Matrix
    target: Target
    sealed: np.ndarray  # a mask of the rows that it must not see
    budget: Budget
    deadline: float  # on the monotonic clock
    tick: Callable[[int, float], None]  # is told the number of trials and the blend's mean loss

    @property
    def threads(self) -> int:
        return min(self.budget.threads or usable_cores(), usable_cores())


def learners_for(budget: Budget, task: Task) -> list[Learner]:
    known = discover()
    for name in budget.learners:
        check_choice("learner", name, [*known, "constant"])
    usual = [name for name, learner in known.items() if learner.is_automatic(Shape(1, 1, 1, 1))]
    return [learner for name, learner in known.items() if name == BASELINE or name in (budget.learners or usual)]


def search(course: Course, learners: list[Learner], allowance: Allowance) -> Found:
    matrix, budget, threads = course.matrix, course.budget, course.threads
    seconds, memory = max(course.deadline - time.monotonic(), 0.1), 0.7 * free_bytes()
    rows = int(np.count_nonzero(~course.sealed))
    folding = choose_folding(rows, len(matrix.levels), course.target.outputs, seconds, threads, memory, budget.seed)
    each = round(seconds * threads / folding.trained, 3)
    workspace = Workspace(
        matrix, course.target, folding, each, course.sealed, False, budget.include_rows, min(3e8, memory / 8)
    )
    policy = Policy(
        workspace, learners if matrix.levels else [], course.deadline, threads, memory, bool(budget.learners)
    )
    is_late = time.monotonic() > course.deadline
    interrupted = schedule.run(policy, threads, lambda: course.tick(len(policy.trials), policy.loss))
    if interrupted and not any(trial.best for trial in policy.trials):
        raise KeyboardInterrupt  # there is no model to keep
    notes = [LATE] if is_late else [INTERRUPTED] if interrupted else _notes(policy, rows)

    eligible = [
        trial for trial in policy.trials if trial.best and trial.learner.name in (budget.learners or discover())
    ]
    if not eligible and budget.learners != ("constant",):
        eligible = [trial for trial in policy.trials if trial.best]
    chosen, weights = choose(
        [trial.best for trial in eligible if trial.best],
        slice(None),
        workspace.truth,
        workspace.prior,
        allowance,
    )
    found = _found(
        workspace,
        with_fold_counts(chosen, weights, allowance),
        policy.trials,
        cross_validated(eligible, workspace, allowance),
    )
    unhurried = cross_validated(eligible, workspace, Allowance()) if budget.max_latency_ms else None
    return replace(found, unhurried=unhurried, notes=tuple(notes), interrupted=interrupted)


def _notes(policy: Policy, rows: int) -> list[str]:
    skipped: dict[str, list[str]] = {}
    for family in policy.families:
        if family.excuse or not any(trial.losses for trial in family.trials):
            skipped.setdefault(family.excuse or "no model was ready in time", []).append(family.learner.name)
    notes = [f"Skipped {', '.join(names)}: {why}." for why, names in skipped.items()]
    if policy.converged:
        notes.append("Stopped early, because more time was no longer helping.")
    folding = policy.workspace.folding
    if (seen := folding.most_rows * folding.trained) < rows:
        notes.append(f"Time and memory allowed learning from {seen:,} of the {rows:,} rows. Give more --seconds.")
    return notes


def follow(course: Course, plan: Plan, learn_sealed: bool = False) -> Found | None:
    """Trains a plan's members again. None if the deadline or the user cut that short."""
    workspace = Workspace(
        course.matrix,
        course.target,
        plan.folding,
        plan.seconds,
        course.sealed,
        learn_sealed,
        course.budget.include_rows,
    )
    if unknown := {recipe.learner for recipe in plan.recipes} - discover().keys():
        raise InputError(f"The model to replay used the learner {min(unknown)}, which this fitwright lacks.")
    fixed = schedule.FixedPlan(
        [Trial(discover()[recipe.learner], recipe, workspace) for recipe in plan.recipes], course.deadline
    )
    interrupted = schedule.run(fixed, course.threads, lambda: course.tick(len(fixed.trials), math.inf))
    if fixed.trouble:
        raise InputError(f"The plan could not be followed ({fixed.trouble}). Fit without --replay.")
    chosen = [trial.best for trial in fixed.trials if trial.best]
    if interrupted or time.monotonic() >= course.deadline or len(chosen) < len(plan.recipes):
        return None
    return _found(workspace, chosen, fixed.trials, cross_validated(fixed.trials, workspace, Allowance(math.inf)))


def _found(workspace: Workspace, chosen: list[Candidate], trials: list[Trial], scores: np.ndarray) -> Found:
    truth, prior = workspace.truth, workspace.prior
    # Weighed afresh, so that the weights follow from the members alone and a replay finds the same ones.
    held_out = stacked(chosen, slice(None), truth)
    weights = weigh(held_out, truth, prior)
    shares = {
        candidate.recipe.name: float(weight / (weights.members.sum() or 1))
        for candidate, weight in zip(chosen, weights.members, strict=True)
    }
    tried = tuple(
        Tried(trial.recipe.name, trial.best.scaled, shares.get(trial.recipe.name, 0.0), trial.seconds)
        for trial in trials
        if trial.best
    )
    linear = [trial for trial in trials if trial.best and trial.learner.name == BASELINE]
    baselines = {BASELINE: cross_validated(linear, workspace, Allowance())} if linear else {}
    plan = Plan(workspace.folding, workspace.shape.seconds, tuple(candidate.recipe for candidate in chosen))
    return Found(
        assemble(chosen, weights), plan, workspace.judged, scores, None, weights.scores(held_out), tried, baselines, ()
    )
