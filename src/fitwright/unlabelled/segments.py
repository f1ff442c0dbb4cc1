"""A model that puts rows into segments."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.features.step import require, shaped, within
from fitwright.unlabelled.points import Bells, nearest
from fitwright.unlabelled.profiles import Profile
from fitwright.unlabelled.rows import Source
from fitwright.unlabelled.space import Space


@dataclass(frozen=True)
class Tried:
    method: str
    segments: int
    kind: str
    is_joined: bool
    stability: float | None


@dataclass(frozen=True)
class Placer:
    """Each row goes with the nearest centre, or with the likeliest bell."""

    centres: np.ndarray
    owners: np.ndarray  # the leaf of each centre
    bells: Bells | None = None

    def place(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The leaf of each point, and its distance from the nearest centre."""
        which, spans = nearest(points, self.centres)
        return self.owners[self.bells.logs(points).argmax(axis=1) if self.bells else which[:, 0]], spans[:, 0]


@dataclass(frozen=True, eq=False)
class SegmentModel:
    """Segments are numbered from the largest. A leaf is a sub-segment, or a whole segment if there are none."""

    kind: ClassVar[str] = "segments"
    source: Source
    space: Space
    placer: Placer
    leaves: np.ndarray  # the segment of each
    tree: np.ndarray  # how the leaves merge, as SciPy's linkage has it
    reach: np.ndarray  # for each leaf, the distance beyond which a row is unlike it
    profiles: tuple[Profile, ...]
    leaf_profiles: tuple[Profile, ...]  # empty if there are no sub-segments
    chosen: Tried | None  # None if there are no clusters
    tried: tuple[Tried, ...]

    @property
    def leaf_names(self) -> list[str]:
        if not self.leaf_profiles:
            return [str(each + 1) for each in self.leaves]
        return [
            f"{each + 1}{'abcdefgh'[at - int(np.searchsorted(self.leaves, each))]}"
            for at, each in enumerate(self.leaves)
        ]

    def check(self) -> None:
        """Raises ValueError unless every part is safe to apply."""
        width, placer, count = self.space.width(self.source.schema), self.placer, len(self.leaves)
        require(shaped(placer.centres, np.float32, -1, width), shaped(placer.owners, np.int64, len(placer.centres)))
        require(len(placer.centres) > 0, within(placer.owners, 0, count), shaped(self.reach, np.float64, count))
        require(
            shaped(self.leaves, np.int64, count),
            within(self.leaves, 0, len(self.profiles)),
            np.bincount(self.leaves).max() <= 8,
        )
        require(shaped(self.tree, np.float64, count - 1, 3), len(self.leaf_profiles) in (0, count))
        if placer.bells:
            placer.bells.check(width)
            require(len(placer.bells.heights) == len(placer.centres))
