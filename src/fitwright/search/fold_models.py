"""The blend as it answers a training row fairly: each member by the fold model that held the row out."""

import math
from dataclasses import dataclass

import numpy as np

from fitwright.model.blend import Blend
from fitwright.problem.validation import Method
from fitwright.search.trace import Trace


@dataclass(frozen=True)
class FoldModels:
    # For each dealing: every row's fold, and for each fold the members that were trained on that dealing.
    dealings: tuple[tuple[np.ndarray, list[Blend]], ...]
    offset: np.ndarray

    @classmethod
    def of(cls, trace: Trace) -> FoldModels:
        candidates = {each.candidate.recipe.name: each.candidate for each in trace.tried}
        dealings = []
        for repeat in sorted({recipe.repeat for recipe in trace.plan.recipes}):
            members = [each for each in trace.blend.members if candidates[each.name].recipe.repeat == repeat]
            folds, judges = trace.folds(repeat), [candidates[each.name].judges for each in members]
            if trace.plan.folding.method is Method.LEAVE_ONE_OUT:
                trials = [trace.trial(candidates[each.name].recipe, folds) for each in members]
                trace.train(trials, math.inf)
                judges = [trial.best.judges if trial.best else () for trial in trials]
                numbers = list(range(len(folds)))
            else:
                numbers = [number for number, fold in enumerate(trace.dealings[repeat]) if len(fold.valid)]
            of_row, blends = np.zeros(len(trace.target), np.intp), []
            for place, (number, fold) in enumerate(zip(numbers, folds, strict=True)):
                of_row[fold.valid] = place
                chains = zip(members, judges, strict=True)
                parts = [(each.name, each.weight, each.link, [its[number]]) for each, its in chains if its]
                blends.append(Blend.of(parts, np.zeros_like(trace.blend.offset)))
            dealings.append((of_row, blends))
        return cls(tuple(dealings), trace.blend.offset)

    @property
    def nanoseconds(self) -> float:
        return sum(blends[0].batch_nanoseconds for _, blends in self.dealings)

    def scores(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """`values` are encoded, and each was changed from its one of the judged `rows`."""
        total = np.zeros((len(values), len(self.offset))) + self.offset
        for of_row, blends in self.dealings:
            folds = of_row[rows]
            for fold in np.unique(folds):
                total[folds == fold] += blends[fold].scores(values[folds == fold])
        return total
