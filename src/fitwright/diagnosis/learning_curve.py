"""Would more rows help? A good trial is trained again on fewer, and scored on the same held-out rows."""

import time
from dataclasses import dataclass

import numpy as np

from fitwright.diagnosis.capacity import learned_loss
from fitwright.diagnosis.rates import Rate
from fitwright.evaluation.noise import Clusters
from fitwright.evaluation.training_loss import TrainingLoss
from fitwright.problem.cases import Cases
from fitwright.problem.folds import Fold
from fitwright.search.course import Tried
from fitwright.search.trace import Trace
from fitwright.search.trial import TAUGHT

SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
FEWEST_ROWS = 10
JUDGED_ROWS = 1500  # folds are used until they hold out this many
MOST_JUDGED_ROWS = 4000  # in one fold
CLOSE = 1.1  # of a quick trial's loss over the best, for it to stand in
WORTHWHILE = 0.01  # of the loss, for a doubling of the rows


@dataclass(frozen=True)
class LearningCurve:
    trial: str
    loss: str
    rows: np.ndarray
    training: np.ndarray  # NaN for the last, which is the trial itself
    held_out: np.ndarray
    gain: Rate  # the share of the loss that each doubling of the rows removed, in the last step
    verdict: str  # "helps", "little" or "unclear"


def learning_curve(trace: Trace, cases: Cases, loss: TrainingLoss, seconds: float) -> LearningCurve | None:
    """`cases` are of the trace's rows."""
    deadline, usable = time.monotonic() + seconds, [each for each in trace.tried if _is_usable(each)]
    if not usable or not (count := len(trace.folds(usable[0].candidate.recipe.repeat))):
        return None
    used = int(np.clip(np.ceil(JUDGED_ROWS * count / len(trace.judged)), min(2, count), count))
    affordable = 0.5 * seconds * trace.threads * trace.plan.folding.models / used  # in the seconds of a whole trial
    best = min(each.candidate.loss for each in usable)
    close = [each for each in usable if each.candidate.loss <= CLOSE * best]
    tried = min(close, key=lambda each: (max(each.seconds, affordable), each.candidate.loss))
    folds = [
        Fold(fold.train, fold.valid[:MOST_JUDGED_ROWS]) for fold in trace.folds(tried.candidate.recipe.repeat)[-used:]
    ]
    whole = min(tried.rows, trace.fold_rows)
    reach = min(affordable / max(tried.seconds, 1e-3), 1.0, 2 * min(len(fold.train) for fold in folds) / whole)
    sizes = [size for share in SHARES if (size := int(share * reach * whole)) >= FEWEST_ROWS]
    trials = [
        trace.trial(tried.candidate.recipe, [Fold(fold.train[:size], fold.valid) for fold in folds], size / whole)
        for size in sizes
    ]
    for trial in trials:
        trace.train([trial], deadline)
    # One that the deadline cut short would look worse than its rows deserve.
    done = {size: trial for size, trial in zip(sizes, trials, strict=True) if trial.history and trial.ran_its_course}
    if not done:
        return None
    stages = {size: min(trial.history or (), key=lambda each: each.loss) for size, trial in done.items()}
    judged, last = done[max(done)].workspace.judged, stages[max(done)]
    truth = trace.target.take(judged)
    before, after = (
        truth.losses(last.scaled),
        truth.losses(tried.candidate.scaled[np.searchsorted(trace.judged, judged)]),
    )
    fall = (before - after).astype(np.float64)
    step = Clusters(cases.take(judged)).of_mean(float(fall.mean()), fall - fall.mean())

    def each_doubling(fallen: float) -> float:
        ratio = loss.shown(after.mean()) / (loss.shown(max(after.mean() + fallen, 1e-30)) + 1e-30)
        return float(1 - min(ratio, 10) ** (1 / np.log2(whole / max(done))))

    value, low, high = (each_doubling(step.value + side * step.margin) for side in (0, -1, 1))
    gain = Rate(value, low, high, len(judged))
    verdict = "helps" if gain.low > 0 and gain.value > WORTHWHILE else "unclear"
    # A curve that is flat because nothing was learned says nothing of what more rows would bring.
    has_learned = after.mean() < 0.98 * truth.losses(np.broadcast_to(truth.prior(), last.scaled.shape)).mean()
    verdict = "little" if verdict == "unclear" and has_learned and gain.high < 2 * WORTHWHILE else verdict
    training = [
        loss.shown(learned_loss(trace, each, folds[-1].train[: min(size, 2000)])) for size, each in stages.items()
    ]
    held_out = [loss.shown(each) for each in (*(stage.loss for stage in stages.values()), after.mean())]
    name, rows = tried.candidate.recipe.name, np.array([*stages, whole])
    return LearningCurve(name, loss.name, rows, np.array([*training, np.nan]), np.array(held_out), gain, verdict)


def _is_usable(tried: Tried) -> bool:
    return TAUGHT not in tried.candidate.recipe.settings
