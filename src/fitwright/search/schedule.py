"""Keeps the cores busy with a policy's trials until the deadline."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from fitwright.learners.learner import Stage, Stopped
from fitwright.search.trial import Trial
from fitwright.search.workers import Workers

TICK_SECONDS = 0.1
MOST_WAIT_SECONDS = 60.0  # past the deadline, for a trial that the policy must wait for


class Chooser(Protocol):
    trials: list[Trial]

    @property
    def deadline(self) -> float: ...
    @property
    def must_wait(self) -> bool: ...
    def next_job(self) -> tuple[Trial, int] | None: ...
    def review(self, trial: Trial) -> None: ...
    def failed(self, trial: Trial, why: str) -> None: ...


@dataclass
class FixedPlan:
    """Trains given trials to the stages in their recipes."""

    trials: list[Trial]
    deadline: float
    must_wait: bool = False
    trouble: str = ""

    def next_job(self) -> tuple[Trial, int] | None:
        return next(((trial, offer[0]) for trial in self.trials if (offer := trial.next_fold())), None)

    def review(self, trial: Trial) -> None:
        """Nothing is chosen."""

    def failed(self, trial: Trial, why: str) -> None:
        self.trouble = f"{trial.recipe.name}: {why}"


def run(chooser: Chooser, threads: int, tick: Callable[[], None]) -> bool:
    """Returns whether the user interrupted. Either way, each trial keeps its best finished stage."""
    workers = Workers(threads)
    try:
        while time.monotonic() < chooser.deadline + MOST_WAIT_SECONDS * (chooser.must_wait or not chooser.trials):
            _fill(workers, chooser)
            if not workers.busy:
                break
            done = workers.wait(
                TICK_SECONDS if chooser.must_wait else min(TICK_SECONDS, chooser.deadline - time.monotonic())
            )
            if done:
                trial, fold = done.ticket
                trial.running.discard(fold)
                trial.seconds += done.seconds
                _deliver(chooser, trial, fold, done.result, done.error)
            tick()
    except KeyboardInterrupt:
        return True
    finally:
        _end_all(chooser.trials)
        workers.dismiss()
    return False


def _fill(workers: Workers, chooser: Chooser) -> None:
    # One job more than there are workers, so that none idles while this thread scores a stage.
    while workers.busy <= workers.count and (job := chooser.next_job()):
        trial, fold = job
        trial.running.add(fold)
        workers.submit(job, partial(trial.train, fold))


def _deliver(chooser: Chooser, trial: Trial, fold: int, stage: Stage | None, error: Exception | None) -> None:
    stages, was_over = len(trial.losses), trial.is_over
    try:
        if error:
            raise error
        trial.receive(fold, stage)
    except Stopped:
        return
    except Exception as failure:  # no learner may take the search down with it
        trial.end()
        chooser.failed(
            trial,
            "it ran out of memory" if isinstance(failure, MemoryError) else str(failure) or repr(failure),
        )
    if len(trial.losses) > stages or trial.is_over != was_over:
        chooser.review(trial)


def _end_all(trials: Sequence[Trial]) -> None:
    for trial in trials:
        trial.end()
