"""Which partition to believe: the finest that is separated, and that comes again when the rows are resampled."""

import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitwright.unlabelled.partitions import COUNTED, KMEANS, MOST_GROUPS, Parter, Way, ways
from fitwright.unlabelled.points import nearest
from fitwright.unlabelled.valleys import Terrain

SEPARATED, OVERLAPPING, NONE = "separated", "overlapping", "none"
RESAMPLES, RESAMPLED = 4, 0.7
STABLE = {SEPARATED: 0.85, OVERLAPPING: 0.65}
# In so few dimensions a valley would show, so groups without one are only slices of a shape.
LEAST_DIMENSION = 3.2
LEAST_TIGHTNESS = 0.1


@dataclass
class Candidate:
    way: Way
    labels: np.ndarray
    is_joined: bool  # pieces that no valley parted were joined
    kind: str
    cut: float
    stability: float | None = None

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1


class Chooser:
    def __init__(self, points: np.ndarray, dithered: np.ndarray, seed: int, deadline: float) -> None:
        """`points` are in random order."""
        self.parter, self._terrain = Parter(points, seed), Terrain.of(dithered)
        self._points, self._dithered, self._seed, self._deadline = points, dithered, seed, deadline
        self.candidates: list[Candidate] = []
        self.was_hurried = False

    def choose(self, methods: tuple[str, ...], count: int | None) -> Candidate | None:
        """None if there are no clusters. With a `count`, or with one method, there is an answer if any is possible."""
        is_free, halfway = len(methods) > 1, (time.monotonic() + self._deadline) / 2
        for way in ways(methods, len(self._points), count):
            if self.candidates and time.monotonic() > halfway:
                self.was_hurried = True
                break
            self.candidates += [each for each in self._of_way(way, is_free) if count in (None, each.count)]
        if count and is_free:
            pieces = Way(KMEANS, min(MOST_GROUPS, len(self._points) // 10 + 2))
            self.candidates += [each for each in self._of_way(pieces, True) if each.count == count]
        best = self._finest([each for each in self.candidates if each.kind == SEPARATED])
        if count and not best:
            return max(self.candidates, key=self._stability, default=None)
        if not count and self._terrain.dimension >= LEAST_DIMENSION:
            finer = [
                each
                for each in self.candidates
                if each.kind == OVERLAPPING and each.count > (best.count if best else 1)
            ]
            best = self._finest([each for each in finer if each.way.method in COUNTED], best) or best
        return best

    def _of_way(self, way: Way, may_join: bool) -> list[Candidate]:
        labels = self.parter.labels(way)
        joined = self._terrain.joined(labels)
        if joined.max() == labels.max():
            found = [(labels, False, SEPARATED)]
        else:
            found = [(labels, False, OVERLAPPING), *[(joined, True, SEPARATED)] * may_join]
        return [
            Candidate(way, *each, self._terrain.cut(each[0]))
            for each in found
            if 0 < each[0].max() < max(MOST_GROUPS, way.setting)
        ]

    def _finest(self, candidates: list[Candidate], coarser: Candidate | None = None) -> Candidate | None:
        """Of those with as many groups, the one that parts the fewest neighbours; a plain one if that is nearly so."""
        for each in sorted(
            candidates,
            key=lambda each: (-each.count, each.cut * (1.1 if each.is_joined else 1) + 1e-4 * each.is_joined),
        ):
            if time.monotonic() > self._deadline and each.count > 2:
                self.was_hurried = True
            elif self._stability(each) >= STABLE[each.kind] and (
                each.kind == SEPARATED or self._is_tight(each, coarser)
            ):
                return each
        return None

    @cached_property
    def _resamples(self) -> list[tuple[Parter, np.ndarray]]:
        """Each with the nearest of its points for every point."""
        random, size = np.random.default_rng(self._seed), int(RESAMPLED * len(self._points))
        drawn = (self._points[random.permutation(len(self._points))[:size]] for _ in range(RESAMPLES))
        return [
            (Parter(some, self._seed + at), nearest(self._points, some)[0][:, 0]) for at, some in enumerate(drawn, 1)
        ]

    def _stability(self, candidate: Candidate) -> float:
        """How far each group comes again: its overlap with the most alike, by size and also one by one."""
        if candidate.stability is None:
            overlaps = []
            for parter, places in self._resamples:
                again = parter.labels(candidate.way)[places]
                overlaps.append(
                    _overlap(candidate.labels, self._terrain.joined(again) if candidate.is_joined else again)
                )
                if (sum(overlaps) + 0.95 * (RESAMPLES - len(overlaps))) / RESAMPLES < STABLE[
                    candidate.kind
                ] or overlaps[-1] < 0.5:
                    break
            candidate.stability = float(np.mean(overlaps))
        return candidate.stability

    def _is_tight(self, candidate: Candidate, coarser: Candidate | None) -> bool:
        """Whether its groups are tighter than those cut from smooth clouds of like spread, or shuffled columns."""
        random, clouds, boxes = np.random.default_rng(self._seed), [], []
        labels = coarser.labels if coarser else np.zeros(len(self._points), np.intp)
        for group in range(labels.max() + 1):
            own = self._dithered[labels == group]
            mixing = random.normal(size=(len(own), len(own))).astype(np.float32) / np.sqrt(len(own), dtype=np.float32)
            boxes.append(random.permuted(own, axis=0))
            clouds.append(own.mean(axis=0) + mixing @ (own - own.mean(axis=0)))
        real, *others = (
            np.mean(nearest(each, Parter(each, self._seed).centres(candidate.count))[1] ** 2)
            for each in (self._dithered, np.concatenate(clouds), np.concatenate(boxes))
        )
        return bool(real < (1 - LEAST_TIGHTNESS) * min(others))


def _overlap(labels: np.ndarray, others: np.ndarray) -> float:
    width = others.max() + 1
    shared = np.bincount(labels * width + others, minlength=(labels.max() + 1) * width).reshape(-1, width)
    sizes = shared.sum(axis=1)
    best = (2 * shared / (sizes[:, None] + shared.sum(axis=0))).max(axis=1)
    return float(best.mean() + best @ sizes / sizes.sum()) / 2
