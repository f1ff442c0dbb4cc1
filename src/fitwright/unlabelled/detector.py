"""A model that scores how odd each row is, flags it, and says which columns make it so."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.features.step import require, shaped
from fitwright.learners.kernel_centres import spans_between
from fitwright.unlabelled.oddness import Oddness
from fitwright.unlabelled.rows import Source
from fitwright.unlabelled.space import Space
from fitwright.unlabelled.tails import Tail, surprises

MOST_SUSPECTS = 8  # of a row's columns, that are tried one by one
ORDINARY_SURPRISE = 1.0


@dataclass(frozen=True, eq=False)
class DetectorModel:
    """`values` are encoded rows, in which a level that training lacked has the code after the last."""

    kind: ClassVar[str] = "anomalies"
    source: Source
    space: Space
    tails: tuple[Tail, ...]
    oddness: Oddness
    is_clean: bool  # the training rows held no anomalies
    false_alarms: float
    threshold: float
    ladder: np.ndarray  # (2, rungs): scores, and the share of ordinary rows that reach each
    flagged: float  # the share of the training rows
    culprits: dict[str, float]  # the share of the flagged rows for which each column is the first reason

    def scores(self, values: np.ndarray) -> np.ndarray:
        return self.oddness.scores(self.space.narrow(self.space.standardised(values)), surprises(self.tails, values))

    def rarity(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, *self.ladder)

    def blames(self, values: np.ndarray) -> np.ndarray:
        """(rows, columns): how far each score would fall if that one cell were as in the most similar ordinary rows."""
        space, rows = self.space, np.arange(len(values))
        points, tails, owners = space.standardised(values), surprises(self.tails, values), space.basis.sources
        # Clipped, so that one wild cell does not choose what the row is compared with.
        like = space.fillers[spans_between(np.clip(points, -3, 3), space.fillers).argmin(axis=1)]
        apart = np.zeros(tails.shape)
        np.add.at(apart.T, owners, np.abs(points - like).T)
        scores, blames = self.oddness.scores(space.narrow(points), tails, is_capped=False), np.zeros(tails.shape)
        for suspects in np.argsort(-(apart + 0.3 * tails), axis=1, kind="stable").T[:MOST_SUSPECTS]:
            calmer = tails.copy()
            calmer[rows, suspects] = np.minimum(tails[rows, suspects], ORDINARY_SURPRISE)
            mended = np.where(owners == suspects[:, None], like, points)
            blames[rows, suspects] = scores - self.oddness.scores(space.narrow(mended), calmer, is_capped=False)
        return blames

    def check(self) -> None:
        """Raises ValueError unless every part is safe to apply."""
        self.oddness.check(self.space.width(self.source.schema))
        require(
            len(self.tails) == len(self.space.encoding.sources),
            shaped(self.ladder, np.float64, 2, -1),
            self.ladder.size > 0,
        )
        for tail in self.tails:
            tail.check()
