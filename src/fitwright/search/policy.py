"""Where the next moment of a core goes, and when to stop.

Each learner gets time in proportion to its weight in the current blend, plus a share that lets it catch up.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from fitwright.errors import InputError
from fitwright.learners.learner import Learner, Settings, Skill
from fitwright.model.record import Recipe
from fitwright.search.candidate import WORTHWHILE
from fitwright.search.course import Course
from fitwright.search.proposals import Proposals
from fitwright.search.roster import BASELINE
from fitwright.search.selection import Allowance
from fitwright.search.trial import BEND, HALF_LIFE, TAUGHT, Layout, Trial
from fitwright.search.weights import weigh
from fitwright.search.workspace import Workspace

MOST_CANDIDATES = 40
MOST_CANDIDATE_CELLS = 2e7
MOST_AWAITED_FOLDS = 50
HALF_LIVES = (0.0, 0.1, 0.3, 0.03)  # taken in turn by a learner's trials, when rows have times
TRIAL_FEE = 0.02  # of the time, charged for each trial, or a quick learner would flood the blend with near copies
BLENDING_SHARE = 0.04  # of the time
LABELLED_SHARE = 0.15  # of the time, before unlabelled rows join in


@dataclass
class Family:
    learner: Learner
    proposals: Proposals
    trials: list[Trial] = field(default_factory=list)
    weight: float = 0.0
    excuse: str = ""  # why it is out of the search
    failure: str = ""  # the last error of one of its trials
    is_taught: bool = False  # its trials learn from the unlabelled rows too

    @property
    def seconds(self) -> float:
        return sum(trial.seconds + trial.stage_seconds * len(trial.running) for trial in self.trials)


class Policy:
    def __init__(
        self,
        workspace: Workspace,
        learners: Sequence[Learner],
        course: Course,
        memory: float,
        allowance: Allowance,
        teach: Callable[[list[Trial]], Sequence[Learner]] | None = None,
    ) -> None:
        """`teach` labels the unlabelled rows by the trials so far, and says which learners should study them."""
        self.workspace, self.threads, self._budget = workspace, course.threads, course.budget
        self.started, self._deadline, self._memory = time.monotonic(), course.deadline, memory
        self._most_nanoseconds = allowance.members if self._budget.max_latency_ms else math.inf
        self._portfolio = course.portfolio
        self._teach, self.families = teach, list(map(self._new_family, learners))
        self._is_plain = course.wants_one_classic
        self.trials: list[Trial] = []
        self.weights: dict[Trial, float] = {}
        self.loss = math.inf
        self.progress: list[tuple[float, float]] = []  # when the blend's loss fell, and to what
        self.converged = False
        self._ended: set[Trial] = set()
        self._history: list[tuple[float, int, float]] = []  # time, trials ended, loss of the blend
        self._next_blend = self._blend_seconds = 0.0

    def _new_family(self, learner: Learner, is_taught: bool = False) -> Family:
        proposals = Proposals(
            learner, self.workspace.folding.seed, self._budget.settings.get(learner.name), self._portfolio
        )
        return Family(learner, proposals, is_taught=is_taught)

    @property
    def deadline(self) -> float:
        """Leaves time for the final blend and its cross-validation."""
        return self._deadline - 7 * self._blend_seconds

    @property
    def must_wait(self) -> bool:
        """The linear baseline finishes even if the time is up, since a constant would be no model at all."""
        return any(
            _is_baseline(trial) and not trial.is_over and len(trial.waiting) <= MOST_AWAITED_FOLDS
            for trial in self.trials
        )

    def next_job(self) -> tuple[Trial, int] | None:
        spent = (time.monotonic() - self.started) / max(self._deadline - self.started, 1e-9)
        is_due = spent > LABELLED_SHARE and not self._budget.trials and bool(self.weights)
        if self._teach and spent < 1 and is_due:
            self._call_students()
        job = self._next_job()
        if job is None and self._teach and spent < 1 and (self.converged or all(each.is_over for each in self.trials)):
            self._call_students()
            return self._next_job()
        return job

    def _call_students(self) -> None:
        teach, self._teach = self._teach, None
        if teach and (students := teach(self.trials)):
            self.families += [self._new_family(learner, is_taught=True) for learner in students]
            self.converged = False

    def _next_job(self) -> tuple[Trial, int] | None:
        offers = [(trial, *offer) for trial in self.trials if (offer := trial.next_fold())]
        for trial, fold, begins in offers:
            if not begins or _is_baseline(trial):
                return trial, fold
        if self.converged:
            return None
        ranked = sorted((family for family in self.families if not family.excuse), key=self._claim)
        # Only when no learner's current trial can use the core does one get a second trial beside it.
        for alongside in (False,) if self._budget.trials else (False, True):
            for family in ranked:
                active = [trial for trial in family.trials if not trial.is_over]
                for trial, fold, _ in offers:
                    if trial in active and self._fits(trial.stage_seconds, len(trial.waiting)):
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

    def _fits(self, fold_seconds: float, folds: int) -> bool:
        return fold_seconds * (math.ceil(folds / self.threads) + 0.3) < self.deadline - time.monotonic()

    def _start(self, family: Family) -> Trial | None:
        learner, workspace, budget = family.learner, self.workspace, self._budget
        if family.trials:
            # A trial that cannot get halfway adds nothing, and importing the tuner takes a moment.
            usual = float(np.median([trial.seconds for trial in family.trials]))
            left = (self.deadline - time.monotonic()) * self.threads
            if len(family.trials) == budget.trials or left < 0.5 * usual + (3 if family.proposals.is_tuning else 0):
                return None
        if (proposed := family.proposals.peek()) is None:
            return None
        number, is_printed = len(family.trials) + 1, budget.simple and Skill.READABLE in learner.skills
        settings = (
            proposed
            | ({TAUGHT: True} if family.is_taught else {})
            | ({BEND: False} if is_printed or self._is_plain else {})
        )
        if workspace.target.times is not None:
            settings.setdefault(HALF_LIFE, HALF_LIVES[(number - 1) % len(HALF_LIVES)])
        if not self._can_afford(family, settings):
            return None
        family.proposals.take()
        name = f"{learner.name} {number}" if learner.space else learner.name
        name += "".join(f" {key}={_brief(settings[key])}" for key in family.proposals.swept)
        name += " taught" * family.is_taught
        # A sweep is compared on the same folds, and guessed labels belong to the first dealing.
        is_fresh = workspace.folding.repeatable and not family.is_taught and not family.proposals.swept
        recipe = Recipe(name, learner.name, settings, workspace.folding.seed + number, (number - 1) // 2 * is_fresh)
        family.trials.append(Trial(learner, recipe, workspace, self._most_nanoseconds, is_printed))
        self.trials.append(family.trials[-1])
        return self.trials[-1]

    def _can_afford(self, family: Family, settings: Settings) -> bool:
        """Learners that were asked for by name start even if they are slow."""
        learner, layout = family.learner, Layout.of(family.learner, settings, self.workspace)
        if not self.workspace.folding.trained and not layout.leaves_one_out:
            family.excuse = "there is no closed form for leaving one out, and too many rows to do without"
            return False
        if learner.name == BASELINE:
            return True
        cost, folds = learner.cost(settings, layout.shape), len(layout.folds)
        in_use = sum(trial.cost.bytes * len(trial.waiting) for trial in self.trials if not trial.is_over)
        if cost.bytes * folds > self._memory and not family.trials:
            family.excuse = f"it would need about {cost.bytes * folds / 1e9:.1f} GB of memory"
        if cost.bytes * folds + in_use > self._memory:
            return False
        # Learners share their imports, so the first to start pays for the rest.
        is_set_up = any(trial.cost.setup_seconds >= cost.setup_seconds for trial in self.trials)
        first = cost.seconds * folds + (0 if is_set_up else cost.setup_seconds)
        is_slow = first > 0.2 * (self.deadline - self.started) * self.threads or not self._fits(2 * cost.seconds, folds)
        if is_slow and learner.name not in (*self._budget.learners, *self._budget.settings):
            family.excuse = "" if family.trials else "it is too slow for this time limit"
            return False
        return True

    def refuse_bad_settings(self) -> None:
        for family in self.families:
            is_set = family.learner.name in self._budget.settings and not family.is_taught
            if is_set and family.failure and not any(each.losses for each in family.trials):
                raise InputError(f"The learner {family.learner.name} failed with its --set: {family.failure}")

    def notes(self) -> list[str]:
        skipped: dict[str, list[str]] = {}
        for family in self.families:
            if family.is_taught:
                continue
            if family.excuse or not any(trial.losses for trial in family.trials):
                skipped.setdefault(family.excuse or "no model was ready in time", []).append(family.learner.name)
        notes = [f"Skipped {', '.join(names)}: {why.rstrip('.')}." for why, names in skipped.items()]
        notes += [
            f"There was no time for {family.proposals.untried:,} of the settings of {family.learner.name}."
            for family in self.families
            if family.proposals.untried
        ]
        notes += ["Stopped early, because more time was no longer helping."] * self.converged
        folding, rows = self.workspace.folding, len(self.workspace.open)
        if (seen := folding.most_rows * (1 if folding.refits else folding.models)) < rows:
            notes.append(f"Time and memory allowed learning from {seen:,} of the {rows:,} rows. Give more --seconds.")
        return notes

    def failed(self, trial: Trial, why: str) -> None:
        family = self._family(trial)
        family.failure = why
        if sum(other.best is not None for other in family.trials) <= len(family.trials) / 2:
            family.excuse = why

    def _family(self, trial: Trial) -> Family:
        return next(family for family in self.families if trial in family.trials)

    def review(self, trial: Trial) -> None:
        """After a trial has been scored, or has ended."""
        if time.monotonic() >= self._next_blend:
            self._blend()
        if not _is_baseline(trial) and (trial.has_settled or self._is_hopeless(trial)):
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
            if not self.progress or fit.loss < self.progress[-1][1] * (1 - WORTHWHILE):
                self.progress.append((time.monotonic() - self.started, fit.loss))
            for family in self.families:
                family.weight = sum(self.weights.get(trial, 0.0) for trial in family.trials) / (
                    fit.members.sum() + 1e-9
                )
        self._blend_seconds = time.thread_time() - started
        self._next_blend = time.monotonic() + self._blend_seconds / BLENDING_SHARE

    def _is_hopeless(self, trial: Trial) -> bool:
        """Unused by the blend, and not on course to come near the best trial."""
        # What the blend uses depends on which trials ran first, which a search that must repeat cannot go by.
        if len(trial.losses) < 4 or self.weights.get(trial, 1.0) > 0 or self._budget.trials or trial.history:
            return False
        best = min(other.best.loss for other in self.trials if other.best)
        return trial.losses[-1] - 2.5 * (trial.losses[-3] - trial.losses[-1]) > 1.02 * best

    def _has_converged(self) -> bool:
        """Every learner has had its turn, and the second half of the search gained next to nothing."""
        if self._budget.trials or any(family.proposals.untried for family in self.families):
            return False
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
        spare = [trial for trial in held if trial.is_over and not _is_baseline(trial)]
        cells = len(self.workspace.judged) * self.workspace.target.outputs
        if len(held) > min(MOST_CANDIDATES, MOST_CANDIDATE_CELLS / cells) and spare:
            worst = min(spare, key=lambda trial: (self.weights.get(trial, 1.0), -min(trial.losses)))
            worst.forget()


def _is_baseline(trial: Trial) -> bool:
    return trial.recipe.name == BASELINE


def _brief(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
