"""The decision rule that a criterion calls for: worked out where it can be, and otherwise tuned."""

from dataclasses import dataclass, replace

import numpy as np

from fitwright.model.decision import Decision
from fitwright.model.meaning import Meaning
from fitwright.problem.cases import Answers, Cases
from fitwright.problem.criteria import OWN, Criterion, Pursuit, criterion_named, usual_criterion
from fitwright.problem.target import NUMBERS, Task, probabilities

MOST_ROWS = 20_000
TRIES = 21
SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9  # a lone peak among the tries is likelier luck
MOST_MIXTURES = 200
_TUNED = (Pursuit.TILT, Pursuit.MIXTURE)


@dataclass(frozen=True)
class Judge:
    meaning: Meaning
    criterion: Criterion

    def decision(self, cases: Cases, answers: Answers) -> Decision:
        """The answers are held-out ones."""
        pursuit = self.criterion.pursuit
        if pursuit in _TUNED:
            rows = slice(None, None, -(-len(cases) // MOST_ROWS))
            return (self._tuned if pursuit is Pursuit.TILT else self._together)(cases.take(rows), answers.take(rows))
        if self.meaning.task is Task.ORDINAL and pursuit in (Pursuit.MEDIAN, Pursuit.SQUARED_STEPS):
            places = np.arange(len(self.meaning.outputs), dtype=np.float64)
            return Decision(np.abs(places - places[:, None])[None] ** (1 if pursuit is Pursuit.MEDIAN else 2))
        return Decision(self.meaning.costs)

    def decided(self, decision: Decision, cases: Cases, answers: Answers) -> Answers:
        return decision.taken(self.meaning.task, answers, cases.amounts)

    def fairly_decided(self, cases: Cases, answers: Answers, half: np.ndarray) -> Answers:
        """Each half of the rows by a rule that was tuned on the other."""
        if self.criterion.pursuit not in _TUNED or half.all() or not half.any():
            return self.decided(self.decision(cases, answers), cases, answers)
        parts = [
            self.decided(self.decision(cases.take(~rows), answers.take(~rows)), cases.take(rows), answers.take(rows))
            for rows in (half, ~half)
        ]
        return Answers.joined(parts).take(np.argsort(np.argsort(~half, kind="stable")))

    def constant(self, cases: Cases) -> Answers:
        """The best that can be done without looking at the inputs."""
        alone = self.meaning.answers(self.meaning.prior[None]).values
        answers = Answers(np.broadcast_to(alone, (len(cases), *alone.shape[1:])))
        return self.decided(self.decision(cases, answers), cases, answers)

    def _tuned(self, cases: Cases, answers: Answers) -> Decision:
        best, most = Decision(is_floored=tuple(each.floor is not None for each in self.meaning.units)), -np.inf
        for tilts in self._lines_of_tilts(cases, answers):
            decisions = [replace(best, tilt=tilt) for tilt in tilts]
            values = [self.criterion.measure(cases, self.decided(each, cases, answers)).value for each in decisions]
            merits = np.convolve(np.pad(self.criterion.sign * np.array(values), 2, "edge"), SMOOTHING, "valid")
            # Of equal tilts, the least.
            merits = np.nan_to_num(merits - 1e-9 * np.abs(merits * np.abs(tilts).mean(axis=1)), nan=-np.inf)
            if merits.max() > most:
                best, most = decisions[int(merits.argmax())], merits.max()
        return best

    def _together(self, cases: Cases, answers: Answers) -> Decision:
        """Scales each mixture's probability until it is expected as often as it occurs."""
        whole = slice(None) if cases.known is None else cases.known.all(axis=1)
        mixtures, which, counts = np.unique(cases.truth[whole] > 0, axis=0, return_inverse=True, return_counts=True)
        common = np.argsort(-counts, kind="stable")[: min(MOST_MIXTURES, np.count_nonzero(counts > 1))]
        if len(common) < 2:
            return Decision()
        joint = Decision(mixtures=mixtures[common], favours=np.zeros(len(common)))
        chances, factors = (
            probabilities(joint.merits(answers.values[whole][np.isin(which, common)])),
            np.ones(len(common)),
        )
        for _ in range(10):
            factors *= (counts[common] + 1) / (factors * (1 / (chances @ factors) @ chances) + 1)
        choices = Decision(), replace(joint, favours=np.log(factors))
        return max(choices, key=lambda each: self.criterion.measure(cases, self.decided(each, cases, answers)).value)

    def _lines_of_tilts(self, cases: Cases, answers: Answers) -> list[np.ndarray]:
        """Each is (tries, outputs), and runs smoothly from one extreme to another."""
        task, prior = self.meaning.task, self.meaning.prior.astype(np.float64)
        if task in NUMBERS:
            misses = (cases.truth - answers.values).reshape(len(cases), -1)
            return [np.quantile(misses, np.linspace(0.02, 0.98, TRIES), axis=0)]
        if task is Task.MULTILABEL:  # the more that the prior is undone, the more rare labels count
            return [np.linspace(-2, 2, TRIES)[:, None] - undone * prior for undone in (0, 0.4, 0.8)]
        if len(prior) == 1:
            return [np.outer(np.linspace(min(-2, -prior[0] - 1), max(2, -prior[0] + 1), TRIES), (0, 1))]
        return [np.outer(np.linspace(0.5, -1.5, TRIES), prior)]


def smooth_criterion(meaning: Meaning, stated: str) -> Criterion:
    """One that any change in the answers moves, as accuracy and other counts of decisions do not."""
    is_rough = bool(meaning.target.labels) or stated.startswith(OWN) or stated == "median_ae"
    usual = "log_loss" if meaning.target.labels else usual_criterion(meaning.task)
    return criterion_named(usual if is_rough else stated, meaning.terms)


def stated_judge(meaning: Meaning, stated: str) -> Judge:
    return Judge(meaning, stated_criterion(meaning, stated))


def stated_criterion(meaning: Meaning, stated: str) -> Criterion:
    """The task's usual one in place of a function, which no model holds."""
    return criterion_named(usual_criterion(meaning.task) if stated.startswith(OWN) else stated, meaning.terms)
