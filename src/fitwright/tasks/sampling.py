"""A random part of a table that is too long to prepare in the time."""

from dataclasses import replace

import numpy as np

from fitwright.data.raw import RawTable
from fitwright.problem.target import ONE_CLASS
from fitwright.search.teaching import MOST_ROWS as MOST_UNLABELLED
from fitwright.tasks.targets import RARE, Targets

CELLS_A_SECOND = 5e6  # of the limit; preparing them takes about a fifth of it
FEWEST_ROWS = 50_000


def sampled(raw: RawTable, targets: Targets, seconds: float, seed: int) -> tuple[RawTable, Targets, np.ndarray | None]:
    """Also which rows were taken, unless all were. Labelled rows come first, and no class is lost."""
    most = max(seconds * CELLS_A_SECOND / (10 + len(raw.columns)), FEWEST_ROWS)
    if raw.rows <= most:
        return raw, targets, None
    truth, is_blank = targets.truth, targets.blanks
    blanks = int(is_blank.sum())
    shares = most / max(raw.rows - blanks, 1), MOST_UNLABELLED / max(blanks, 1)
    is_taken = np.random.default_rng(seed).random(raw.rows, np.float32) < np.where(is_blank, shares[1], shares[0])
    if targets.task in ONE_CLASS:
        counts = np.bincount(truth[is_taken & ~is_blank].astype(np.intp), minlength=len(targets.columns[0].labels))
        for rare in np.flatnonzero(counts < RARE):
            is_taken[np.flatnonzero(truth == rare)[:RARE]] = True
    rows = np.flatnonzero(is_taken)
    note = f"The time limit allows for a random {len(rows):,} of the {raw.rows:,} rows. For more, raise --seconds."
    return raw.take(rows), replace(targets, truth=targets.truth[rows], notes=(*targets.notes, note)), rows
