"""What is left of a search for diagnosing it: its folds and fold models, narrowed to some of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitwright.features.step import Matrix
from fitwright.learners.learner import Learner, Shape
from fitwright.model.blend import Blend
from fitwright.model.record import Plan, Recipe
from fitwright.problem.folds import Fold
from fitwright.problem.target import Target
from fitwright.problem.validation import Method
from fitwright.search import schedule
from fitwright.search.course import Course, Found, Tried
from fitwright.search.roster import adapted
from fitwright.search.trial import Trial
from fitwright.search.workspace import Workspace


@dataclass(frozen=True)
class Trace:
    matrix: Matrix
    target: Target
    judged: np.ndarray
    scores: np.ndarray  # as `Found.scores`
    dealings: dict[int, list[Fold]]
    tried: tuple[Tried, ...]  # with `rows` as they were in the search
    learned: dict[str, np.ndarray]  # for each trial, the rows that the last of its models learned from
    fold_rows: int  # that a judged model could learn from in the search
    blend: Blend
    plan: Plan
    shape: Shape
    known: dict[str, Learner]
    threads: int
    include_rows: bool

    @classmethod
    def of(cls, course: Course, found: Found, rows: np.ndarray) -> Trace:
        places = np.full(len(course.target), -1, np.int32)
        places[rows] = np.arange(len(rows))
        is_whole, is_kept = len(rows) == len(places), places >= 0
        held = slice(None) if is_whole else is_kept[found.judged]

        def narrowed(some: np.ndarray) -> np.ndarray:
            return some if is_whole else places[some[is_kept[some]]]

        last = {repeat: folds[-1].train for repeat, folds in found.dealings.items()}
        ranks = {repeat: np.flatnonzero(is_kept[train]) for repeat, train in last.items()}
        dealings = {
            repeat: [Fold(narrowed(fold.train), narrowed(fold.valid)) for fold in folds]
            for repeat, folds in found.dealings.items()
        }
        learned, members = {}, {member.name for member in found.blend.members}
        for each in found.tried:
            recipe = each.candidate.recipe
            learned[recipe.name] = dealings[recipe.repeat][-1].train[: np.searchsorted(ranks[recipe.repeat], each.rows)]

        def slimmed(tried: Tried) -> Tried:
            """Only a member needs more than its last model."""
            full = tried.candidate
            judges = full.judges if full.recipe.name in members else full.judges[-1:]
            return replace(
                tried, candidate=replace(full, scores=full.scores[held], chains=full.chains[-1:], judges=judges)
            )

        sizes = [len(fold.train) for folds in found.dealings.values() for fold in folds if len(fold.valid)]
        return cls(
            course.matrix if is_whole else replace(course.matrix, values=course.matrix.values[rows]),
            course.target.take(rows),
            narrowed(found.judged),
            found.scores[held],
            dealings,
            tuple(map(slimmed, found.tried)),
            learned,
            round(np.mean(sizes or [len(found.judged) - 1])),
            found.blend,
            found.plan,
            replace(course.shape, seconds=found.plan.seconds),
            course.known,
            course.threads,
            course.budget.include_rows,
        )

    def folds(self, repeat: int) -> list[Fold]:
        """Those that judge. Where rows were left out one by one, a few folds stand in."""
        folding = self.plan.folding
        if folding.method is not Method.LEAVE_ONE_OUT:
            return [fold for fold in self.dealings.get(repeat, ()) if len(fold.valid)]
        parts = min(8, len(self.target.take(self.judged).leaders()[0]))
        return replace(folding, parts=parts, trained=parts, method=Method.KFOLD, refits=False).split(
            self.judged, self.target
        )

    def trial(self, recipe: Recipe, folds: list[Fold], share: float = 1.0) -> Trial:
        """On other folds, with this share of the search's time for each. It keeps every stage."""
        folding = replace(self.plan.folding, method=Method.KFOLD, refits=False)
        shape, sealed = replace(self.shape, seconds=self.shape.seconds * share), np.zeros(len(self.target), bool)
        workspace = Workspace(self.matrix, self.target, folding, shape, sealed, False, self.include_rows, dealt=folds)
        learner = adapted(self.known[recipe.learner], self.target)
        return Trial(learner, replace(recipe, repeat=0), workspace, keeps_stages=True)

    def train(self, trials: Sequence[Trial], deadline: float) -> None:
        """Earlier ones first. Those that the deadline cuts short have fewer stages."""
        if trials and schedule.run(schedule.FixedPlan(list(trials), deadline), self.threads, lambda: None):
            raise KeyboardInterrupt
