"""From the trials to the members of the blend, and an honest estimate of that choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitwright.model.blend import Blend
from fitwright.problem.target import Target
from fitwright.search.candidate import Candidate, Keeper
from fitwright.search.weights import Weights, as_learned, weigh
from fitwright.search.workspace import Workspace

LEAST_WEIGHT = 0.025  # as a share of the blend
MOST_FOLDS_SERVED = 8


@dataclass(frozen=True)
class Allowance:
    """Estimated nanoseconds for one row."""

    members: float = 2.5e6  # members are dropped to meet this, counting `fewest_folds` of each
    folds: float = 0.6e6  # further fold models are kept within this
    fewest_folds: int = 2  # any two have, between them, learned from every row
    is_single: bool = False  # one model is wanted, not a blend

    @classmethod
    def within(cls, milliseconds: float | None, columns: int, outputs: int) -> Allowance:
        """What is left of a limit on latency once a row has been read and its answer written."""
        if milliseconds is None:
            return cls()
        left = max(1e6 * milliseconds - 1.5e5 - 5e3 * (columns + outputs), 3e4)
        return cls(left, left, fewest_folds=1)


def choose(
    candidates: Sequence[Candidate],
    rows: np.ndarray | slice,
    truth: Target,
    prior: np.ndarray,
    allowance: Allowance,
) -> tuple[list[Candidate], Weights]:
    """The candidates that earn their place on these rows, with their weights."""
    chosen, truth, start = list(candidates), truth.take(rows), None
    scores = stacked(chosen, rows, truth)
    if allowance.is_single and chosen:
        best = int(np.argmin([weigh(each[None], truth, prior).loss for each in scores]))
        return [chosen[best]], as_learned(scores[best], truth, prior)
    while True:
        weights = weigh(scores, truth, prior, start)
        keep = weights.members > LEAST_WEIGHT * weights.members.sum()
        costs = np.array([allowance.fewest_folds * candidate.nanoseconds for candidate in chosen])
        if costs @ keep > allowance.members:
            keep = costs <= allowance.members
            used = np.flatnonzero(keep & (weights.members > 0))
            if keep.all():
                keep[used[np.argmin(weights.worth[used] / costs[used])]] = False
        if keep.all():
            return chosen, weights
        chosen, scores, start = (
            [chosen[index] for index in np.flatnonzero(keep)],
            scores[keep],
            weights.members[keep],
        )


def stacked(candidates: Sequence[Candidate], rows: np.ndarray | slice, truth: Target) -> np.ndarray:
    return np.array([candidate.scores[rows] for candidate in candidates], np.float32).reshape(
        -1, len(truth), truth.outputs
    )


def cross_validated(keepers: Sequence[Keeper], workspace: Workspace, allowance: Allowance) -> np.ndarray:
    """Each block of rows scored by the stages, members and weights that the other blocks would choose."""
    scores = np.empty((len(workspace.judged), workspace.target.outputs), np.float32)
    for block in np.unique(workspace.blocks):
        inside = workspace.blocks == block
        candidates = [held[1] for keeper in keepers if (held := keeper.best_without[block])]
        # With one group held out there are no other blocks to choose by.
        chosen, weights = choose(
            candidates, inside if inside.all() else ~inside, workspace.truth, workspace.prior, allowance
        )
        scores[inside] = weights.scores(stacked(chosen, inside, workspace.truth.take(inside)))
    return scores


def with_fold_counts(chosen: Sequence[Candidate], weights: Weights, allowance: Allowance) -> list[Candidate]:
    """Spends the allowance on the fold models that remove the most noise for their time."""
    costs = np.array([candidate.nanoseconds for candidate in chosen])
    most = np.array([min(len(candidate.chains), MOST_FOLDS_SERVED) for candidate in chosen])
    counts = np.minimum(most, allowance.fewest_folds)
    while (open_ := (counts < most) & (counts @ costs + costs <= allowance.folds)).any():
        counts[np.argmax(open_ * weights.members**2 / (counts * (counts + 1) * costs))] += 1
    return [
        replace(candidate, recipe=replace(candidate.recipe, folds=int(count)))
        for candidate, count in zip(chosen, counts, strict=True)
    ]


def assemble(chosen: Sequence[Candidate], weights: Weights) -> Blend:
    parts = []
    for number, (candidate, weight) in enumerate(zip(chosen, weights.members, strict=True)):
        # Members that keep only some folds keep different ones.
        first = number * candidate.recipe.folds
        chains = [candidate.chains[(first + fold) % len(candidate.chains)] for fold in range(candidate.recipe.folds)]
        parts.append((candidate.recipe.name, float(weight), candidate.link, chains))
    return Blend.of(parts, weights.offset)
