"""A paired test that may be looked at after every batch, and run for one challenger after another.

Its evidence is an e-value: what a bet of 1 on the challenger has grown to. If the challenger is no better, the bet is
not favourable, so the chance that it ever reaches 20 is at most 1 in 20, however often it is looked at.
"""

from dataclasses import dataclass

import numpy as np

from fitwright.problem.cases import Answers, Cases
from fitwright.problem.criteria import Criterion
from fitwright.problem.roles import UNKNOWN_TIME

ERROR_RATE = 0.05
RESERVE = 0.375  # of that, kept back from the first challenger; from the second half as much, and so on
MOST_STAKE = 0.2  # so that a challenger always needs evidence of its own, whatever those before it won
UNSEEN_BLUNDERS = 0.01  # no evidence is stronger than the odds against missing a fault in this share of the rows
BLOCK_ROWS, EXCEPTIONS_A_BLOCK = 25, 2
FEWEST_BLOCKS, MOST_BLOCKS = 8, 64
EFFECTS = 0.05 * 2.0 ** np.arange(7)  # the gains that are bet on, in deviations of a block's gain
MOST_CORRELATION, NOISE_IGNORED = 0.8, 0.7
SKEW_DISCOUNT = 1.0  # a third would do if the skew were known, but a lucky stretch hides most of it
MOST_EVIDENCE = 1e12


@dataclass(frozen=True)
class Evidence:
    """Of a second model against a first."""

    rows: int
    blocks: int
    first: float | None  # their values of the criterion
    second: float | None
    better: float = 1.0  # the e-value for the second's being better
    worse: float = 1.0


@dataclass(frozen=True)
class Purse:
    """One error rate, shared by all the challengers of one champion.

    Each stakes what is not kept back for later ones, and hands back what its stake has become. A promotion needs a
    stake to reach 1, and the whole purse began at `ERROR_RATE`.
    """

    kept: float = ERROR_RATE
    stake: float = 0.0
    challengers: int = 0

    @property
    def needed(self) -> float:
        """The e-value that promotes the present challenger."""
        return 1 / self.stake

    def staked(self) -> Purse:
        stake = min(self.kept - RESERVE * ERROR_RATE / (self.challengers + 1), MOST_STAKE)
        return Purse(self.kept - stake, stake, self.challengers + 1)

    def settled(self, evidence: float) -> Purse:
        return Purse(self.kept + min(self.stake * evidence, 1.0), 0.0, self.challengers)


def weigh(criterion: Criterion, cases: Cases, first: Answers, second: Answers) -> Evidence:
    """The rows are in the order that they came in."""
    blocks, joined = _blocks(cases)
    count, (old, new) = int(blocks.max()) + 1, (criterion.measure(cases, each) for each in (first, second))
    values = [each.value if np.isfinite(each.value) else None for each in (old, new)]
    if count < FEWEST_BLOCKS or None in values:
        return Evidence(len(cases), count, values[0], values[1])
    gain = new.value - old.value
    if old.influence is not None and new.influence is not None:
        pulls = new.influence - old.influence
        gains = gain + count * np.bincount(blocks, pulls) / len(cases)
    else:  # the jackknife, for a criterion such as F1 that is no mean over rows
        rests = ((cases.take(rows), rows) for rows in (blocks != block for block in range(count)))
        without = [
            criterion.measure(rest, second.take(rows)).value - criterion.measure(rest, first.take(rows)).value
            for rest, rows in rests
        ]
        pulls = np.mean(without) - np.array(without)
        gains = gain + (count - 1) * pulls
    skew = _skew_of_mean(pulls)
    most = float(np.exp(min(UNSEEN_BLUNDERS * len(cases), 100)))
    better, worse = (
        min(_e_value(side * gains, joined, side * skew), most) for side in (criterion.sign, -criterion.sign)
    )
    return Evidence(len(cases), count, values[0], values[1], better, worse)


def _blocks(cases: Cases) -> tuple[np.ndarray, int]:
    """Each row's block of time, and how many blocks of the least length were joined in each."""
    units, least = _units(cases), _least_rows(cases)
    if units is None:
        blocks, whole = np.arange(len(cases)) // least, len(cases) // least
    else:
        ends, starts = np.cumsum(np.bincount(units)), [0]
        while (last := int(np.searchsorted(ends, (ends[starts[-1] - 1] if starts[-1] else 0) + least))) < len(ends):
            starts.append(last + 1)
        blocks, whole = np.searchsorted(starts, units, "right") - 1, len(starts) - 1
    joined = 2 ** int(np.ceil(np.log2(max(whole / MOST_BLOCKS, 1))))
    # A last block that is still filling goes with the one before it.
    return np.minimum(blocks // joined, max(whole // joined - 1, 0)), joined


def _units(cases: Cases) -> np.ndarray | None:
    """A number, in order, for each query or else moment or else group, none of which a block may part."""
    if cases.queries is None and cases.times is not None and (cases.times > UNKNOWN_TIME).all():
        return np.unique(cases.times, return_inverse=True)[1]
    if (keys := cases.groups if cases.queries is None else cases.queries) is None:
        return None
    _, firsts, of_row = np.unique(keys, return_index=True, return_inverse=True)
    # A few groups that keep coming back, such as shops, are the setting and not a sample.
    is_setting = cases.queries is None and len(firsts) < 2 * FEWEST_BLOCKS < np.count_nonzero(np.diff(keys))
    return None if is_setting else np.argsort(np.argsort(firsts))[of_row]


def _least_rows(cases: Cases) -> int:
    """Where the target is nearly always the same, a block without its exceptions would favour ignoring them."""
    columns = cases.truth.reshape(len(cases), -1).T
    exceptions = sum(len(each) - np.unique(each, return_counts=True)[1].max() for each in columns)
    rows = EXCEPTIONS_A_BLOCK * len(cases) / max(exceptions, 1)
    return BLOCK_ROWS * 2 ** int(np.ceil(np.log2(max(rows / BLOCK_ROWS, 1))))


def _skew_of_mean(pulls: np.ndarray) -> float:
    if not 0 < (size := np.abs(pulls).max()) < np.inf:
        return 0.0
    return float(np.sum((pulls / size) ** 3) / np.sum((pulls / size) ** 2) ** 1.5)


def _e_value(gains: np.ndarray, joined: int, skew: float = 0.0) -> float:
    """The sequential t-test: how much likelier the t statistic is under `EFFECTS` than under no gain."""
    if not np.isfinite(gains).all() or not gains.any():
        return 1.0
    gains = gains / np.abs(gains).max()
    centred = gains - gains.mean()
    squares = float(centred @ centred) + 1e-12
    # Blocks that follow one another closely count as fewer.
    correlation = float(centred[1:] @ centred[:-1]) / squares
    correlation += (1 + 3 * correlation) / len(gains) - NOISE_IGNORED / np.sqrt(len(gains))
    correlation = float(np.clip(correlation, 0, MOST_CORRELATION))
    clumping = (1 + correlation) / (1 - correlation)
    count = max(len(gains) / clumping, 2)
    t = gains.mean() * np.sqrt(count * (len(gains) - 1) / squares)
    # Rare heavy losses flatter a model until enough of them have been seen.
    t /= 1 + SKEW_DISCOUNT * max(-skew, 0) * max(t, 0)
    lean, effects = t * np.sqrt(count / (count - 1 + t * t)), EFFECTS[:, None] * np.sqrt(joined)
    # The unknown deviation is integrated out, as a chi variable.
    peaks = (effects * lean + np.sqrt((effects * lean) ** 2 + 4 * (count - 1))) / 2
    under = [_log_integral(peaks, count, effects * lean), _log_integral(np.sqrt([[count - 1]]), count, 0.0)]
    logs = under[0] - under[1] - count * effects[:, 0] ** 2 / 2
    return float(np.exp(np.minimum(logs, np.log(MOST_EVIDENCE))).mean())


def _log_integral(peaks: np.ndarray, count: float, tilts: np.ndarray | float) -> np.ndarray:
    """Of `u ** (count - 1) * exp(tilt * u - u ** 2 / 2)` over positive `u`, for each tilt, around its peak."""
    low, high = np.maximum(peaks - 7, 0), peaks + np.minimum(7, 25 * peaks)
    u = low + (high - low) * (np.arange(120) + 0.5) / 120
    return np.logaddexp.reduce((count - 1) * np.log(u) + tilts * u - u * u / 2, axis=1) + np.log(high - low)[:, 0]
