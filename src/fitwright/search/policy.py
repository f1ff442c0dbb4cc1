"""Where the next moment of a core goes, and when to stop.

Each learner gets time in proportion to its weight in the current blend, plus a share that lets it catch up.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fitwright.learners.learner import Learner
from fitwright.model.record import Recipe
from fitwright.search.proposals import Proposals
from fitwright.search.trial import Trial, shape_for
from fitwright.search.weights import weigh
from fitwright.search.workspace import Workspace

BASELINE = "linear"
MOST_CANDIDATES = 40
TRIAL_FEE = 0.02  # of the time, charged for each trial, or a quick learner would flood the blend with near copies
BLENDING_SHARE = 0.04  # of the time


@dataclass
class Family:
    learner: Learner
    proposals: Proposals
    trials: list[Trial] = field(default_factory=list)
    weight: float = 0.0
    excuse: str = ""  # why it is out of the search

    @property
    def seconds(self) -> float:
        return sum(trial.seconds + trial.stage_seconds * len(trial.running) for trial in self.trials)


class Policy:
    def __init__(
        self,
        workspace: Workspace,
        learners: Sequence[Learner],
        deadline: float,
        threads: int,
        memory: float,
        insist: bool,
    ) -> None:
        """With `insist`, the learners were asked for by name, and start even if they are slow."""
        self.workspace, self.threads, self.insist = workspace, threads, insist
        self.started, self._deadline, self._memory = time.monotonic(), deadline, memory
        self.families = [Family(learner, Proposals(learner, workspace.folding.seed)) for learner in learners]
        self.trials: list[Trial] = []
        self.weights: dict[Trial, float] = {}
        self.loss = math.inf
        self.converged = False
        self._ended: set[Trial] = set()
        self._history: list[tuple[float, int, float]] = []  # time, trials ended, loss of the blend
        self._next_blend = self._blend_seconds = 0.0

    @property
    def deadline(self) -> float:
        """Leaves time for the final blend and its cross-validation."""
        return self._deadline - 7 * self._blend_seconds

    @property
    def must_wait(self) -> bool:
        """The linear baseline finishes even if the time is up, since a constant would be no model at all."""
        return any(trial.learner.name == BASELINE and not trial.is_over for trial in self.trials)

    def next_job(self) -> tuple[Trial, int] | None:
        offers = [(trial, *offer) for trial in self.trials if (offer := trial.next_fold())]
        for trial, fold, begins in offers:
            if not begins or trial.learner.name == BASELINE:
                return trial, fold
        if self.converged:
            return None
        ranked = sorted((family for family in self.families if not family.excuse), key=self._claim)
        # Only when no learner's current trial can use the core does one get a second trial beside it.
        for alongside in (False, True):
            for family in ranked:
                active = [trial for trial in family.trials if not trial.is_over]
                for trial, fold, _ in offers:
                    if trial in active and self._fits(trial.stage_seconds):
                        return trial, fold
                if (alongside or not active) and (new := self._start(family)):
                    return new, 0
        return None

    def _claim(self, family: Family) -> float:
        if family.learner.name == BASELINE:
            return -1.0
        fee = TRIAL_FEE * (self._deadline - self.started) * self.threads
        total = sum(other.learner.share for other in self.families)
        # A learner whose first trial is still under way has had little chance to earn weight.
        hope = 0.7 if any(trial.is_over for trial in family.trials) else 1.4
        return (family.seconds + fee * (len(family.trials) + 0.1)) / (
            hope * family.learner.share / total + family.weight
        )

    def _fits(self, fold_seconds: float) -> bool:
        rounds = math.ceil(self.workspace.folding.trained / self.threads)
        return fold_seconds * (rounds + 0.3) < self.deadline - time.monotonic()

    def _start(self, family: Family) -> Trial | None:
        learner, workspace, folds = family.learner, self.workspace, self.workspace.folding.trained
        left = (self.deadline - time.monotonic()) * self.threads
        if family.trials:
            # A trial that cannot get halfway adds nothing, and importing the tuner takes a moment.
            usual = float(np.median([trial.seconds for trial in family.trials]))
            if left < 0.5 * usual + (3 if family.proposals.is_tuning else 0):
                return None
        settings = family.proposals.peek()
        if settings is None:
            return None
        cost = learner.cost(settings, shape_for(learner, settings, workspace.shape))
        if learner.name != BASELINE:
            in_use = sum(self._bytes(trial) for trial in self.trials if not trial.is_over)
            if cost.bytes * folds > self._memory and not family.trials:
                family.excuse = f"it would need about {cost.bytes * folds / 1e9:.1f} GB of memory"
            if cost.bytes * folds + in_use > self._memory:
                return None
            first = cost.seconds * folds + (0 if family.trials else cost.setup_seconds)
            if not self.insist and (
                first > 0.2 * (self.deadline - self.started) * self.threads or not self._fits(2 * cost.seconds)
            ):
                family.excuse = "" if family.trials else "it is too slow for this time limit"
                return None
        family.proposals.take()
        number = len(family.trials) + 1
        name = f"{learner.name} {number}" if learner.space else learner.name
        repeat = (number - 1) // 2 if workspace.folding.repeatable else 0
        trial = Trial(learner, Recipe(name, learner.name, settings, workspace.folding.seed + number, repeat), workspace)
        family.trials.append(trial)
        self.trials.append(trial)
        return trial

    def _bytes(self, trial: Trial) -> float:
        return trial.learner.cost(trial.recipe.settings, trial.shape).bytes * self.workspace.folding.trained

    def failed(self, trial: Trial, why: str) -> None:
        family = self._family(trial)
        if sum(other.best is not None for other in family.trials) <= len(family.trials) / 2:
            family.excuse = why

    def _family(self, trial: Trial) -> Family:
        return next(family for family in self.families if family.learner is trial.learner)

    def review(self, trial: Trial) -> None:
        """After a trial has been scored, or has ended."""
        if time.monotonic() >= self._next_blend:
            self._blend()
        if trial.learner.name != BASELINE and (trial.has_settled or self._is_hopeless(trial)):
            trial.end()
        if trial.is_over and trial not in self._ended:
            self._ended.add(trial)
            if trial.best:
                self._family(trial).proposals.tell(trial.recipe.settings, trial.best.loss)
            self._history.append((time.monotonic() - self.started, len(self._ended), self.loss))
            self.converged = self._has_converged()
            self._forget_worst()

    def _blend(self) -> None:
        started = time.thread_time()
        scored = {trial: trial.best.scores for trial in self.trials if trial.best}
        if scored:
            start = np.array([self.weights.get(trial, 0.0) for trial in scored])
            fit = weigh(np.stack(list(scored.values())), self.workspace.truth, self.workspace.prior, start)
            self.weights, self.loss = dict(zip(scored, fit.members, strict=True)), fit.loss
            for family in self.families:
                family.weight = sum(self.weights.get(trial, 0.0) for trial in family.trials) / (
                    fit.members.sum() + 1e-9
                )
        self._blend_seconds = time.thread_time() - started
        self._next_blend = time.monotonic() + self._blend_seconds / BLENDING_SHARE

    def _is_hopeless(self, trial: Trial) -> bool:
        """Unused by the blend, and not on course to come near the best trial."""
        if len(trial.losses) < 4 or self.weights.get(trial, 1.0) > 0:
            return False
        best = min(other.best.loss for other in self.trials if other.best)
        return trial.losses[-1] - 2.5 * (trial.losses[-3] - trial.losses[-1]) > 1.02 * best

    def _has_converged(self) -> bool:
        """Every learner has had its turn, and the second half of the search gained next to nothing."""
        if not all(family.excuse or any(trial.is_over for trial in family.trials) for family in self.families):
            return False
        now, ended, loss = self._history[-1]
        # The more time the user offers, the smaller the gains that are worth waiting for.
        seconds = max(self._deadline - self.started, 1)
        patience = min(6 + 1.5 * math.sqrt(seconds), 4 * len(self.families))
        earlier = [then for when, count, then in self._history if when <= now / 2 and count <= ended - patience]
        # Choosing among more trials gains about this much on the held-out rows by luck alone.
        luck = 1.5 * (1 if self.workspace.target.classes else 2 * loss + 1e-6) / len(self.workspace.judged)
        return bool(earlier) and earlier[-1] - loss < luck + loss * min(0.03 / seconds, 0.003)

    def _forget_worst(self) -> None:
        """Bounds the memory and the time of blending in a long search."""
        held = [trial for trial in self.trials if trial.best]
        spare = [trial for trial in held if trial.is_over and trial.learner.name != BASELINE]
        if len(held) > MOST_CANDIDATES and spare:
            worst = min(spare, key=lambda trial: (self.weights.get(trial, 1.0), -min(trial.losses)))
            worst.best, worst.best_without = None, []
