"""Underfitting and overfitting: each trial's loss on rows that it learned from, against rows that it did not."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from fitwright.evaluation.training_loss import TrainingLoss
from fitwright.model.blend import Blend
from fitwright.model.forms.trees import Trees
from fitwright.model.record import Recipe
from fitwright.problem.folds import Fold
from fitwright.search.candidate import Candidate
from fitwright.search.trace import Trace

NANOSECONDS = 3e8  # of estimated work
FEWEST_ROWS, USUAL_ROWS, MOST_ROWS = 20, 300, 3000
BEHIND = 1.04  # of a trial's held-out loss over the best, to ask why
TREE_CELLS = 60_000  # for each fold of the tree that shows the effect of complexity


@dataclass(frozen=True)
class Fit:
    name: str
    training: float
    held_out: float
    verdict: str  # "near the best", "underfits" or "overfits"
    is_member: bool


@dataclass(frozen=True)
class Complexity:
    learner: str
    setting: str
    values: np.ndarray
    training: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True)
class Capacity:
    loss: str
    fits: tuple[Fit, ...]
    constant: float
    curves: tuple[Complexity, ...]


def learned_loss(trace: Trace, candidate: Candidate, rows: np.ndarray) -> float:
    """Of its last model, which learned from these rows."""
    chain = (candidate.judges or candidate.chains)[-1]
    alone = Blend.of([("", float(candidate.alone.members[0]), candidate.link, [chain])], candidate.alone.offset)
    return float(trace.target.take(rows).losses(alone.scores(trace.matrix.values[rows])).mean())


def capacity(trace: Trace, loss: TrainingLoss, deadline: float) -> Capacity:
    truth, candidates = trace.target.take(trace.judged), [each.candidate for each in trace.tried]
    count = int(np.clip(NANOSECONDS / (sum(each.nanoseconds for each in candidates) + 1), USUAL_ROWS, MOST_ROWS))
    places = np.full(len(trace.target), -1)
    places[trace.judged] = np.arange(len(trace.judged))

    def both(candidate: Candidate) -> tuple[float, float]:
        """Some rows are harder than others, so the same ones are scored both ways."""
        rows = trace.learned[candidate.recipe.name]
        rows = rows[places[rows] >= 0][:count]
        if len(rows) < min(FEWEST_ROWS, len(truth) // 2):
            return math.nan, math.nan
        unseen = truth.take(places[rows]).losses(candidate.scaled[places[rows]]).mean()
        ratio = learned_loss(trace, candidate, rows) / (float(unseen) + 1e-30)
        return loss.shown(candidate.loss * ratio), loss.shown(candidate.loss)

    with ThreadPoolExecutor(trace.threads) as pool:
        pairs = {each: pair for each, pair in zip(candidates, pool.map(both, candidates), strict=True) if pair[0] >= 0}
    best, members = min((pair[1] for pair in pairs.values()), default=0.0), {each.name for each in trace.blend.members}
    fits = tuple(
        Fit(each.recipe.name, *pair, _verdict(*pair, best), each.recipe.name in members) for each, pair in pairs.items()
    )
    constant = truth.losses(np.broadcast_to(truth.prior(), (len(truth), truth.outputs))).mean()
    return Capacity(loss.name, fits, loss.shown(constant), (*_sweeps(pairs), *_tree(trace, loss, deadline)))


def _verdict(training: float, held_out: float, best: float) -> str:
    """A trial that is behind even on its own rows is too simple. Otherwise its trouble is the step to new ones."""
    return "near the best" if held_out <= BEHIND * best else "underfits" if training > best else "overfits"


def _sweeps(pairs: dict[Candidate, tuple[float, float]]) -> Iterator[Complexity]:
    """Where the trials of a learner differ in one number alone, as after `--set knn.k=1,5,25`."""
    for learner in dict.fromkeys(each.recipe.learner for each in pairs):
        trials = [each for each in pairs if each.recipe.learner == learner]
        settings = [each.recipe.settings for each in trials]
        varied = [key for key in settings[0] if any(each.get(key) != settings[0][key] for each in settings)]
        values = [each.get(varied[0]) for each in settings] if len(varied) == 1 else []
        if len(values) > 2 and all(isinstance(each, int | float) and not isinstance(each, bool) for each in values):
            points = sorted((value, *pairs[each]) for value, each in zip(values, trials, strict=True))
            yield Complexity(learner, varied[0], *np.array(points).T)


def _tree(trace: Trace, loss: TrainingLoss, deadline: float) -> Iterator[Complexity]:
    """One tree, grown leaf by leaf, runs from too simple to too complex on any table."""
    size = max(TREE_CELLS // (len(trace.matrix.levels) + trace.target.outputs), 200)
    folds = [Fold(fold.train[:size], fold.valid[:2000]) for fold in trace.folds(min(trace.dealings, default=0))[-4:]]
    if not folds or not trace.matrix.levels or trace.target.outputs > 100 or not len(folds[-1].train):
        return
    trial = trace.trial(Recipe("tree", "tree", {**trace.known["tree"].defaults, "leaf_rows": 2}, 0, 0), folds)
    trace.train([trial], deadline)
    points = {
        len(form.leaves): (loss.shown(learned_loss(trace, each, folds[-1].train)), loss.shown(each.loss))
        for each in trial.history or ()
        if isinstance(form := each.judges[-1][-1], Trees)
    }
    if len(points) > 2:
        yield Complexity("tree", "leaves", np.array(list(points)), *np.array(list(points.values())).T)
