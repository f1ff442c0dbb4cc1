"""One search, from an encoded table to a blend and the evidence for it."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitwright.errors import InputError
from fitwright.learners.learner import Learner, Skill
from fitwright.machine import free_bytes
from fitwright.model.record import Plan, Recipe
from fitwright.problem.folds import Folding
from fitwright.problem.validation import MOST_FOLDS, Method
from fitwright.search import schedule
from fitwright.search.candidate import Candidate, Keeper
from fitwright.search.course import Course, Found, Tried
from fitwright.search.folding import as_stated, choose_folding
from fitwright.search.policy import Policy
from fitwright.search.roster import BASELINE, CONSTANT, adapted, roster
from fitwright.search.selection import Allowance, assemble, choose, cross_validated, stacked, with_fold_counts
from fitwright.search.simplest import is_printable, simplest
from fitwright.search.teaching import rows_to_teach, teach
from fitwright.search.trial import TAUGHT, Layout, Trial
from fitwright.search.weights import as_learned, weigh
from fitwright.search.workspace import Workspace

LATE = "Starting and reading used up the time, so this is only a baseline. Give more --seconds."
INTERRUPTED = "Interrupted: this is the best model so far."
STUDENTS = ("network", "boosting", "kernel")
TEACHING = Allowance(5e4, 0, fewest_folds=1)  # teachers answer every unlabelled row once for each fold


def search(course: Course, allowance: Allowance) -> Found:
    budget, memory, is_late = course.budget, 0.7 * free_bytes(), time.monotonic() > course.deadline
    # A search that ends by its work must not depend on how long reading took.
    seconds = budget.seconds if budget.trials else max(course.deadline - time.monotonic(), 0.1)
    allowance = replace(allowance, is_single=course.wants_one_classic)
    workspace = _workspace(course, seconds, memory, allowance)
    learners = [adapted(learner, course.target) for learner in roster(budget, course.known, course.shape)]
    if not workspace.folding.trained and not any(Layout.of(each, {}, workspace).leaves_one_out for each in learners):
        raise InputError(
            f"Leaving one out would take {workspace.folding.parts:,} fits of each model, and the limit is "
            f"{MOST_FOLDS:,}: a closed form exists only for numbers under squared error. Use --folds 10."
        )
    pool, unfit = rows_to_teach(len(course.unlabelled), course.target, seconds * course.threads, workspace.folding)
    teachers: list[Candidate] = []

    def teach_students(trials: list[Trial]) -> list[Learner]:
        first_dealt = [trial for trial in _eligible(trials, course) if not trial.recipe.repeat]
        teachers.extend(_chosen(first_dealt, workspace, TEACHING))
        if not teachers:
            return []
        workspace.taught = teach(workspace, teachers, course.unlabelled[:pool], course.threads)
        return [learner for learner in learners if learner.name in (budget.learners or STUDENTS)]

    lessons = teach_students if pool else None
    policy = Policy(workspace, learners if course.matrix.levels else [], course, memory, allowance, lessons)
    interrupted = schedule.run(policy, course.threads, lambda: course.tick(len(policy.trials), policy.loss))
    if interrupted and not any(trial.best for trial in policy.trials):
        raise KeyboardInterrupt  # there is no model to keep
    policy.refuse_bad_settings()
    notes = [LATE] if is_late else [INTERRUPTED] if interrupted else policy.notes()

    found = _selected(course, workspace, [each for each in policy.trials if not _is_taught(each.recipe)], allowance)
    taught = _selected(course, workspace, policy.trials, allowance) if workspace.taught else found
    losses = workspace.truth.losses
    if any(map(_is_taught, taught.plan.recipes)) and losses(taught.scores).sum() < losses(found.scores).sum():
        plan = replace(taught.plan, teachers=tuple(each.recipe for each in teachers), taught_rows=pool)
        found = replace(taught, plan=plan, otherwise=taught.otherwise | {"From the labelled rows alone": found.scores})
        notes.append(f"Learned from {pool:,} unlabelled rows too, since validation favoured it.")
    elif len(course.unlabelled):
        why = unfit or ("validation showed no gain" if workspace.taught else "there was too little time")
        notes.append(f"The unlabelled rows were not used: {why}.")
    progress = (*policy.progress, (time.monotonic() - policy.started, float(losses(found.blended).mean())))
    return replace(found, progress=progress, notes=(*notes, *found.notes), interrupted=interrupted)


def _is_taught(recipe: Recipe) -> bool:
    return TAUGHT in recipe.settings


def _workspace(course: Course, seconds: float, memory: float, allowance: Allowance) -> Workspace:
    target, budget, threads = course.target.take(~course.sealed), course.budget, course.threads
    sizes = len(target), course.shape.columns, target.outputs
    # Spare time buys models that each see more of the rows, unless none of them will be served.
    most_parts = 8 if budget.trials or course.wants_one_model else 16
    usual = choose_folding(*sizes, seconds, threads, memory, budget.seed, most_parts)
    if course.dealt:
        folding = Folding(
            len(course.dealt) - 1, len(course.dealt) - 1, len(target), budget.seed, Method.FORWARD, refits=True
        )
    else:
        folding = as_stated(usual, course.validation, target, course.gap)
    # Where a member will be one model, that model should have seen every row.
    folding = replace(folding, refits=folding.refits or course.wants_one_model or allowance.folds < Allowance.folds)
    shape = replace(course.shape, seconds=round(seconds * threads / folding.models, 3))
    return Workspace(
        course.matrix,
        course.target,
        folding,
        shape,
        course.sealed,
        False,
        budget.include_rows,
        min(3e8, memory / 8),
        course.dealt,
    )


def _eligible(trials: Sequence[Trial], course: Course) -> list[Trial]:
    """The baseline joins the blend of other named learners only if none of them has a model."""
    named = course.budget.learners
    ready = [trial for trial in trials if trial.unhurried.best]
    ready.sort(key=lambda trial: (trial.learner.name, trial.recipe.seed))
    eligible = [trial for trial in ready if not named or trial.learner.name in named]
    return eligible if eligible or named == (CONSTANT,) else ready


def _chosen(trials: Sequence[Trial], workspace: Workspace, allowance: Allowance) -> list[Candidate]:
    candidates = [trial.best for trial in trials if trial.best]
    return with_fold_counts(*choose(candidates, slice(None), workspace.truth, workspace.prior, allowance), allowance)


def _selected(course: Course, workspace: Workspace, trials: list[Trial], allowance: Allowance) -> Found:
    eligible, budget = _eligible(trials, course), course.budget
    scores = cross_validated([trial.kept for trial in eligible], workspace, allowance)
    chosen, otherwise, notes = None, {}, []
    if budget.max_latency_ms:
        unhurried = cross_validated([trial.unhurried for trial in eligible], workspace, Allowance())
        otherwise["Without the limit on latency"] = unhurried
    if budget.simple:
        named = [course.known[name] for name in budget.learners if name != CONSTANT]
        is_held = bool(named) and all(Skill.READABLE in learner.skills for learner in named)
        chosen, nearest = simplest(eligible, workspace, scores, is_held)
        if chosen is not None:
            otherwise["With the best blend instead of the simplest model"] = scores
        if chosen is None or not all(map(is_printable, chosen)):
            notes.append("No formula or small tree is within noise of the best model.")
            if nearest:
                option = f"--simple --learners {nearest.recipe.learner}"
                otherwise[f"With the best formula or small tree ({option})"] = nearest.scaled
    if chosen is None:
        chosen = _chosen(eligible, workspace, allowance)
    else:
        scores = cross_validated(list(map(Keeper.of, chosen)), workspace, Allowance(is_single=True))
    return replace(_found(course, workspace, chosen, trials, scores), otherwise=otherwise, notes=tuple(notes))


def follow(course: Course, plan: Plan, learn_sealed: bool = False) -> Found | None:
    """Trains a plan's members again. None if the deadline or the user cut that short."""
    shape = replace(course.shape, seconds=plan.seconds)
    workspace = Workspace(
        course.matrix, course.target, plan.folding, shape, course.sealed, learn_sealed, course.budget.include_rows
    )
    if plan.teachers and len(course.unlabelled):
        if (teachers := _trained(course, workspace, plan.teachers)) is None:
            return None
        pool = course.unlabelled[: plan.taught_rows]
        workspace.taught = teach(workspace, [trial.best for trial in teachers if trial.best], pool, course.threads)
    if (trials := _trained(course, workspace, plan.recipes)) is None:
        return None
    allowance = Allowance(math.inf, is_single=course.wants_one_model and len(trials) == 1)
    scores = cross_validated([trial.kept for trial in trials], workspace, allowance)
    found = _found(course, workspace, [trial.best for trial in trials if trial.best], trials, scores)
    return replace(found, plan=replace(found.plan, teachers=plan.teachers, taught_rows=plan.taught_rows))


def _trained(course: Course, workspace: Workspace, recipes: Sequence[Recipe]) -> list[Trial] | None:
    if unknown := {recipe.learner for recipe in recipes} - course.known.keys():
        raise InputError(f"The model to replay used the learner {min(unknown)}, which this fitwright lacks.")
    trials = [Trial(adapted(course.known[recipe.learner], course.target), recipe, workspace) for recipe in recipes]
    fixed = schedule.FixedPlan(trials, course.deadline)
    interrupted = schedule.run(fixed, course.threads, lambda: course.tick(len(trials), math.inf))
    if fixed.trouble:
        raise InputError(f"The plan could not be followed ({fixed.trouble}). Fit without --replay.")
    is_cut = interrupted or time.monotonic() >= course.deadline or not all(trial.best for trial in trials)
    return None if is_cut else trials


def _found(
    course: Course, workspace: Workspace, chosen: list[Candidate], trials: list[Trial], scores: np.ndarray
) -> Found:
    truth, prior = workspace.truth, workspace.prior
    # Weighed afresh, so that the weights follow from the members alone and a replay finds the same ones.
    held_out = stacked(chosen, slice(None), truth)
    is_single = course.wants_one_model and len(chosen) == 1
    weights = as_learned(held_out[0], truth, prior) if is_single else weigh(held_out, truth, prior)
    shares = {
        candidate.recipe.name: float(weight / (weights.members.sum() or 1))
        for candidate, weight in zip(chosen, weights.members, strict=True)
    }
    shown = {trial.recipe.name: trial.best for trial in trials} | {each.recipe.name: each for each in chosen}
    tried = tuple(
        Tried(candidate, shares.get(trial.recipe.name, 0.0), trial.seconds, trial.layout.shape.rows)
        for trial in trials
        if (candidate := shown[trial.recipe.name])
    )
    linear = [trial.kept for trial in trials if trial.best and trial.recipe.name == BASELINE]
    baselines = {BASELINE: cross_validated(linear, workspace, Allowance())} if linear else {}
    plan = Plan(workspace.folding, workspace.shape.seconds, tuple(candidate.recipe for candidate in chosen))
    blend, blended = assemble(chosen, weights), weights.scores(held_out)
    dealings = {repeat: workspace.folds(repeat) for repeat in {each.candidate.recipe.repeat for each in tried}}
    return Found(blend, plan, workspace.judged, workspace.blocks, scores, blended, tried, baselines, {}, dealings)
