"""One learner with one set of settings, trained on every fold, a stage at a time."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fitwright.features.step import Transform
from fitwright.learners.learner import Answers, Learner, Lesson, Settings, Shape, Stage, Stopped
from fitwright.model.blend import CALL_NANOSECONDS, Link
from fitwright.model.record import Recipe
from fitwright.search.weights import Weights, weigh
from fitwright.search.workspace import BLOCKS, View, Workspace

BEND = "bend_target"  # a setting that every learner has: learn the logarithm of a skewed number
GROWTH = 1.4  # of a stage's time over the one before
FLOORS = (0.003, 0.03, 0.3)
WORTHWHILE = 5e-4  # the least relative gain that counts as progress


@dataclass(frozen=True, eq=False)
class Candidate:
    """A trial as it stood after one stage."""

    recipe: Recipe
    link: Link
    scores: np.ndarray  # held out, in the order of `Workspace.judged`
    alone: Weights  # as a blend of one
    chains: tuple[tuple[Transform, ...], ...]  # each fold's steps, then its form
    nanoseconds: float  # for one row through one chain

    @property
    def loss(self) -> float:
        return self.alone.loss

    @property
    def scaled(self) -> np.ndarray:
        return self.alone.scores(self.scores[None])


def shape_for(learner: Learner, settings: Settings, shape: Shape) -> Shape:
    return replace(shape, rows=min(shape.rows, learner.most_rows(settings, shape)))


class Trial:
    def __init__(self, learner: Learner, recipe: Recipe, workspace: Workspace) -> None:
        self.learner, self.recipe, self.workspace = learner, recipe, workspace
        self.shape = shape_for(learner, recipe.settings, workspace.shape)
        self.stop = threading.Event()
        self.seconds = 0.0
        self.losses: list[float] = []
        self.best: Candidate | None = None
        # What would have been best had each block of rows been unknown, so that the estimate can allow for the choice.
        self.best_without: list[tuple[float, Candidate] | None] = [None] * BLOCKS
        folds = len(workspace.folds(recipe.repeat))
        self.running: set[int] = set()
        self.waiting: list[list[Stage | None]] = [[] for _ in range(folds)]
        self._latest: list[Stage] = []
        self._fold_seconds = [learner.cost(recipe.settings, self.shape).seconds] * folds
        self._stages: dict[int, Iterator[Stage]] = {}
        self._steps: dict[int, tuple[Transform, ...]] = {}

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

    def next_fold(self) -> tuple[int, bool] | None:
        """A fold that can be trained now, and whether that begins a stage. None runs more than one stage ahead."""
        reached = [len(stages) + (fold in self.running) for fold, stages in enumerate(self.waiting)]
        most = 1 if self.recipe.stages == len(self.losses) + 1 else 2
        idle = [fold for fold, count in enumerate(reached) if count < most and fold not in self.running]
        if self.is_over or not idle:
            return None
        fold = min(idle, key=reached.__getitem__)
        return fold, reached[fold] == max(reached)

    def train(self, fold: int) -> Stage | None:
        """The fold's next stage, or None if it has no more. This is the only method that workers call."""
        if self.is_over:
            raise Stopped
        stages = self._stages
        if fold not in stages:
            workspace, settings = self.workspace, self.recipe.settings
            rows = self.shape.rows if self.shape.rows < workspace.shape.rows else len(workspace.target)
            steps = self.learner.steps(settings, self.shape)
            ready = workspace.prepare(View(self.recipe.repeat, fold, rows, self._is_bent, steps))
            self._steps[fold] = ready.transforms
            seed = (self.recipe.seed * 1009 + fold) % 2**31
            lesson = Lesson(
                ready.matrix,
                ready.transforms,
                ready.target,
                ready.valid,
                self.shape,
                seed,
                workspace.include_rows,
                self.stop,
                ready.shared,
            )
            stages[fold] = self.learner.fit(lesson, settings)
        started = time.thread_time()
        stage = next(stages[fold], None)
        self._fold_seconds[fold] = time.thread_time() - started
        return stage

    def receive(self, fold: int, stage: Stage | None) -> None:
        """Scores the trial each time that every fold has another stage."""
        if self.is_over:
            return
        self.waiting[fold].append(stage)
        while all(self.waiting):
            stages = [waiting.pop(0) for waiting in self.waiting]
            # A fold that has run out of stages stays as it is while the others go on.
            if not any(stages) or not (all(stages) or self._latest):
                return self.end()
            self._latest = [stage or self._latest[fold] for fold, stage in enumerate(stages)]
            self._score(self._latest)
            if len(self.losses) == self.recipe.stages:
                return self.end()

    @property
    def _is_bent(self) -> bool:
        return bool(self.recipe.settings.get(BEND)) and self.workspace.unbend is not None

    def _links(self) -> list[Link]:
        if self._is_bent and self.workspace.unbend:
            return [self.workspace.unbend]
        if self.learner.answers is Answers.MEANS and self.workspace.target.classes:
            return [Link("log", floor) for floor in FLOORS]
        return [Link()]

    def _score(self, stages: list[Stage]) -> None:
        workspace, is_replay = self.workspace, self.recipe.stages > 0
        answers = workspace.gathered(self.recipe.repeat, [stage.held_out for stage in stages])
        if not np.isfinite(answers).all():
            raise FloatingPointError("its answers were not finite")
        chains = tuple((*self._steps[fold], stage.form) for fold, stage in enumerate(stages))
        cost = sum(part.nanoseconds() + CALL_NANOSECONDS for part in chains[0])
        losses = []
        for number, link in enumerate(self._links()):
            if is_replay and number != self.recipe.link:
                continue
            scores = link.scores(answers)
            # Judged after scaling, since the blend will scale it: a confident model may still rank best.
            alone = weigh(scores[None], workspace.truth, workspace.prior)
            recipe = replace(self.recipe, stages=len(self.losses) + 1, link=number)
            candidate = Candidate(recipe, link, scores, alone, chains, cost)
            by_block = np.bincount(workspace.blocks, workspace.truth.losses(candidate.scaled), BLOCKS)
            losses.append(candidate.loss)
            if is_replay or self.best is None or candidate.loss < self.best.loss * (1 - WORTHWHILE / 5):
                self.best = candidate
            for block, held in enumerate(self.best_without):
                elsewhere = float(by_block.sum() - by_block[block])
                if is_replay or held is None or elsewhere < held[0]:
                    self.best_without[block] = elsewhere, replace(candidate, chains=())
        self.losses.append(min(losses))

    @property
    def has_settled(self) -> bool:
        """Whether the last two stages brought no progress, or the last one clearly undid some."""
        losses = self.losses
        if len(losses) < 3:
            return False
        stalled = min(losses[-2:]) > min(losses[:-2]) * (1 - WORTHWHILE)
        return stalled or losses[-1] > min(losses) * 1.03 or losses[-1] < 1e-12
