"""The simplest single model whose loss is within noise of the best blend's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitwright.evaluation.noise import Clusters
from fitwright.model.simplicity import terms
from fitwright.problem.cases import Cases
from fitwright.search.candidate import Candidate
from fitwright.search.trial import Trial
from fitwright.search.workspace import Workspace

MOST_TERMS = 60  # that a person would still read


def simplest(
    trials: Sequence[Trial], workspace: Workspace, best_scores: np.ndarray, is_held_to_readable: bool
) -> tuple[list[Candidate] | None, Candidate | None]:
    """The members (none for a constant, None if only the blend will do), and the best model that can be printed."""
    truth = workspace.truth
    clusters = Clusters(Cases(truth.values, groups=truth.groups, times=truth.times))
    best = truth.losses(best_scores)

    def is_close(scores: np.ndarray) -> bool:
        excess = truth.losses(scores) - best
        estimate = clusters.of_mean(float(excess.mean()), excess - excess.mean())
        # An exact law leaves no noise to be within.
        return estimate.value <= estimate.margin + 1e-7

    sizes = {each: _terms(each) for trial in trials for each in trial.history or ()}
    limit = np.inf if is_held_to_readable else MOST_TERMS
    readable = sorted((each for each in sizes if sizes[each] < limit), key=lambda each: (sizes[each], each.loss))
    nearest = min(readable, key=lambda each: each.loss, default=None)
    if is_close(np.tile(workspace.prior, (len(truth), 1))):
        return [], nearest
    others = sorted((trial.best for trial in trials if trial.best), key=lambda each: each.nanoseconds)
    chosen = next((each for each in [*readable, *others] if is_close(each.scaled)), None)
    if is_held_to_readable and nearest and chosen not in readable:
        chosen = nearest
    return None if chosen is None else [replace(chosen, recipe=replace(chosen.recipe, folds=1))], nearest


def is_printable(candidate: Candidate) -> bool:
    return _terms(candidate) < np.inf


def _terms(candidate: Candidate) -> float:
    chain = candidate.chains[0]
    # A tree's leaves can be printed as probabilities, whatever link leads to them.
    is_direct = candidate.link.kind == "same" or (candidate.link.kind in ("log", "logit") and chain[-1].name == "trees")
    count = terms(chain) if is_direct else None
    return np.inf if count is None else count
