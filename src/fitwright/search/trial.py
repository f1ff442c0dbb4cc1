"""One learner with one set of settings, trained on every fold, a stage at a time."""

import math
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fitwright.features.step import Transform
from fitwright.learners.learner import Answers, Learner, Lesson, Settings, Shape, Skill, Stage, Stopped
from fitwright.model.blend import CALL_NANOSECONDS, Link
from fitwright.model.record import Recipe
from fitwright.problem.validation import Method
from fitwright.search.candidate import WORTHWHILE, Candidate, Keeper
from fitwright.search.weights import weigh
from fitwright.search.workspace import BLOCKS, View, Workspace

# Settings that every learner has.
BEND = "bend_target"  # learn a skewed number's logarithm, or ordered classes as a number
HALF_LIFE = "half_life"  # favour recent rows
TAUGHT = "taught"  # learn from unlabelled rows too
GROWTH = 1.4  # of a stage's time over the one before
FLOORS = (0.003, 0.03, 0.3)


@dataclass(frozen=True)
class Layout:
    """How a learner with these settings meets the rows of a search."""

    shape: Shape
    folds: range
    is_bent: bool
    is_sampled: bool
    leaves_one_out: bool  # by a closed form, so that the fold of all rows is the only one

    @classmethod
    def of(cls, learner: Learner, settings: Settings, workspace: Workspace) -> Layout:
        shape, target, count = workspace.shape, workspace.target, len(workspace.folds(0))
        is_bent = bool(settings.get(BEND)) and workspace.bend is not None and Skill.NUMBERS in learner.skills
        if is_bent:
            shape = replace(shape, outputs=1, classes=0)
        if settings.get(TAUGHT) and workspace.taught:
            shape = replace(shape, rows=shape.rows + workspace.taught.each)
        is_plain = not target.classes and target.kinks is None and target.groups is None and not shape.monotone
        is_plain = is_plain and target.known is None
        if workspace.folding.method is Method.LEAVE_ONE_OUT and is_plain and Skill.LEAVE_ONE_OUT in learner.skills:
            return cls(shape, range(count - 1, count), is_bent, False, True)
        rows = min(shape.rows, learner.most_rows(settings, shape))
        return cls(replace(shape, rows=rows), range(count), is_bent, rows < shape.rows, False)


class Trial:
    def __init__(
        self,
        learner: Learner,
        recipe: Recipe,
        workspace: Workspace,
        most_nanoseconds: float = math.inf,
        keeps_stages: bool = False,
    ) -> None:
        self.learner, self.recipe, self.workspace = learner, recipe, workspace
        self.layout = Layout.of(learner, recipe.settings, workspace)
        self.cost = learner.cost(recipe.settings, self.layout.shape)
        self.stop = threading.Event()
        self.seconds = 0.0
        self.ran_its_course = False  # it ended by its own stages
        self.losses: list[float] = []
        self.kept, self.unhurried = Keeper(most_nanoseconds), Keeper()
        self.history: list[Candidate] | None = [] if keeps_stages else None
        self.running: set[int] = set()
        self.waiting: list[list[Stage | None]] = [[] for _ in self.layout.folds]
        self._latest: list[Stage] = []
        self._fold_seconds = [self.cost.seconds] * len(self.waiting)
        self._stages: dict[int, Iterator[Stage]] = {}
        self._steps: dict[int, tuple[Transform, ...]] = {}

    @property
    def best(self) -> Candidate | None:
        return self.kept.best

    @property
    def is_over(self) -> bool:
        return self.stop.is_set()

    @property
    def stage_seconds(self) -> float:
        """A guess for one fold's next stage. The quickest fold paid for no compiling, and first stages are long."""
        return min(self._fold_seconds) * (GROWTH if len(self.losses) > 1 else 0.6)

    def end(self) -> None:
        self.stop.set()
        self._stages, self._latest = {}, []
        self.waiting = [[] for _ in self.waiting]

    def forget(self) -> None:
        self.kept, self.unhurried = Keeper(), Keeper()

    def next_fold(self) -> tuple[int, bool] | None:
        """A fold that can be trained now, and whether that begins a stage. None runs more than one stage ahead."""
        if self.is_over:
            return None
        reached = [len(stages) + (fold in self.running) for fold, stages in enumerate(self.waiting)]
        most = 1 if self.recipe.stages == len(self.losses) + 1 else 2
        idle = [fold for fold, count in enumerate(reached) if count < most and fold not in self.running]
        if not idle:
            return None
        fold = min(idle, key=reached.__getitem__)
        return fold, reached[fold] == max(reached)

    def train(self, fold: int) -> Stage | None:
        """The fold's next stage, or None if it has no more. This is the only method that workers call."""
        if self.is_over:
            raise Stopped
        stages = self._stages
        if fold not in stages:
            lesson = self._lesson(self.layout.folds[fold])
            self._steps[fold] = lesson.steps
            stages[fold] = self.learner.fit(lesson, self.recipe.settings)
        started = time.thread_time()
        stage = next(stages[fold], None)
        self._fold_seconds[fold] = time.thread_time() - started
        return stage

    def _lesson(self, fold: int) -> Lesson:
        workspace, settings, layout = self.workspace, self.recipe.settings, self.layout
        view = View(
            self.recipe.repeat,
            fold,
            layout.shape.rows if layout.is_sampled else 2**62,
            layout.is_bent,
            settings.get(HALF_LIFE, 0.0),
            settings.get(TAUGHT, False),
            self.learner.steps(settings, layout.shape),
        )
        ready = workspace.prepare(view)
        return Lesson(
            ready.matrix,
            ready.transforms,
            ready.target,
            ready.valid,
            layout.shape,
            (self.recipe.seed * 1009 + fold) % 2**31,
            workspace.include_rows,
            self.stop,
            ready.shared,
            layout.leaves_one_out,
        )

    def receive(self, fold: int, stage: Stage | None) -> None:
        """Scores the trial each time that every fold has another stage."""
        if self.is_over:
            return
        self.waiting[fold].append(stage)
        while all(self.waiting):
            stages = [waiting.pop(0) for waiting in self.waiting]
            # A fold that has run out of stages stays as it is while the others go on.
            if not any(stages) or not (all(stages) or self._latest):
                self.ran_its_course = True
                return self.end()
            self._latest = [stage or self._latest[fold] for fold, stage in enumerate(stages)]
            self._score(self._latest)
            if len(self.losses) == self.recipe.stages:
                self.ran_its_course = True
                return self.end()

    def _links(self) -> tuple[Link, ...]:
        target = self.workspace.target
        if self.layout.is_bent and self.workspace.bend:
            return self.workspace.bend.links
        if self.learner.answers is Answers.MEANS and target.classes:
            return tuple(Link("logit" if target.is_several else "log", floor) for floor in FLOORS)
        return (Link(),)

    def _score(self, stages: list[Stage]) -> None:
        workspace, is_replay = self.workspace, self.recipe.stages > 0
        folds = workspace.folds(self.recipe.repeat)
        rows = [folds[-1].train] if self.layout.leaves_one_out else [fold.valid for fold in folds]
        answers = workspace.gathered(rows, [stage.held_out for stage in stages])
        if not np.isfinite(answers).all():
            raise FloatingPointError("its answers were not finite")
        chains = tuple((*self._steps[fold], stage.form) for fold, stage in enumerate(stages))
        judges = () if self.layout.leaves_one_out else chains
        chains = chains[-1:] if workspace.folding.refits else chains
        cost = sum(part.nanoseconds() + CALL_NANOSECONDS for part in chains[0])
        candidates = []
        for number, link in enumerate(self._links()):
            if is_replay and number != self.recipe.link:
                continue
            scores = link.scores(answers)
            # Judged after scaling, since the blend will scale it: a confident model may still rank best.
            alone = weigh(scores[None], workspace.truth, workspace.prior)
            recipe = replace(self.recipe, stages=len(self.losses) + 1, link=number)
            candidates.append(Candidate(recipe, link, scores, alone, chains, cost, judges))
            by_block = np.bincount(workspace.blocks, workspace.truth.losses(candidates[-1].scaled), BLOCKS)
            for keeper in (self.kept, self.unhurried):
                keeper.offer(candidates[-1], by_block, is_replay)
        best = min(candidates, key=lambda candidate: candidate.loss)
        self.losses.append(best.loss)
        if self.history is not None:
            self.history.append(best)

    @property
    def has_settled(self) -> bool:
        """Whether the last two stages brought no progress, or the last one clearly undid some."""
        losses = self.losses
        if len(losses) < 3:
            return False
        stalled = min(losses[-2:]) > min(losses[:-2]) * (1 - WORTHWHILE)
        return stalled or losses[-1] > min(losses) * 1.03 or losses[-1] < 1e-12
