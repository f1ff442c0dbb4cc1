"""A model that gives each row a few coordinates: components, factors, or a place on a map."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.features.step import Transform, require, shaped
from fitwright.unlabelled.points import nearest
from fitwright.unlabelled.rows import Source
from fitwright.unlabelled.space import Space

TSNE = "tsne"
NEIGHBOURS = 5


@dataclass(frozen=True)
class Loading:
    column: str
    level: str  # of a category
    correlations: tuple[float, ...]  # with each coordinate


@dataclass(frozen=True)
class Anchors:
    """Means of a few rows each, with their places on a map."""

    points: np.ndarray
    places: np.ndarray

    def place(self, points: np.ndarray) -> np.ndarray:
        """Among the nearest anchors. Those elsewhere on the map count for little, or a row would fall between."""
        which, spans = nearest(points, self.points, NEIGHBOURS)
        places, spans = self.places[which], spans.astype(np.float64) + 1e-9
        apart = ((places - places[:, :1]) ** 2).sum(axis=2) / (1e-3 * np.ptp(self.places, axis=0).max() ** 2 + 1e-12)
        weights = (spans[:, :1] / spans) ** 2 / (1 + apart**2)
        return ((weights[:, :, None] * places).cumsum(axis=1)[:, -1] / weights.cumsum(axis=1)[:, -1:]).astype(
            np.float32
        )


@dataclass(frozen=True, eq=False)
class ReductionModel:
    kind: ClassVar[str] = "reduction"
    source: Source
    space: Space
    method: str
    projection: Transform | None
    anchors: Anchors | None
    shares: tuple[float, ...]  # of the variance, for each coordinate. A map has none
    above_noise: int
    loadings: tuple[Loading, ...]
    explained: dict[str, float]  # the share of each column's variance
    neighbourly: float | None  # the trustworthiness of a map, on rows that did not make it if there were enough

    @property
    def names(self) -> list[str]:
        stem = {"pca": "component", "factors": "factor", TSNE: "map"}[self.method]
        return [f"{stem}_{at + 1}" for at in range(len(self.loadings[0].correlations))]

    def coordinates(self, points: np.ndarray) -> np.ndarray:
        if self.anchors:
            return self.anchors.place(points)
        assert self.projection
        return self.projection.apply(points)

    def check(self) -> None:
        """Raises ValueError unless every part is safe to apply."""
        width, count = self.space.width(self.source.schema), len(self.names)
        if anchors := self.anchors:
            require(shaped(anchors.points, np.float32, -1, width), len(anchors.points) > 0)
            require(shaped(anchors.places, np.float32, len(anchors.points), count))
        else:
            require(self.projection is not None and self.projection.width(width) == count)
