"""A mixed table with gaps as points, between which distance means something."""

from dataclasses import dataclass, replace

import numpy as np

from fitwright.data.table import Schema, Table
from fitwright.features.basis import BEND, GAP, HIGH, LEVEL, LOW, RAMP, SCALE, Basis, BasisColumns
from fitwright.features.encoding import Encoding
from fitwright.features.projection import Components, principal_axes
from fitwright.features.step import Transform, require, shaped
from fitwright.problem.target import Target

MOST_LEVELS, MOST_COLUMNS = 20, 3000
FILLERS, ROWS_A_FILLER = 40, 15
FARTHEST = 1e6


@dataclass(frozen=True)
class Space:
    encoding: Encoding
    standard: Transform
    fillers: np.ndarray  # typical points. A gap takes its value from the one that is nearest in the other columns
    narrowing: Transform | None = None

    @classmethod
    def of(cls, table: Table, seed: int, keeps_extremes: bool = False) -> Space:
        """`table` is in random order. Numbers are standardised, after a skewed one has been straightened."""
        encoding = Encoding(tuple(each for each in Encoding.of(table).sources if not each.part))
        matrix = encoding.matrix(table)
        nothing = Target(np.random.default_rng(seed).random(table.rows))
        basis = Basis(tame=True, most_levels=MOST_LEVELS, most_columns=MOST_COLUMNS).fit(matrix, nothing, seed)[0]
        kept = (basis.kinds != GAP) | (basis.kinds == GAP).all()
        recipe = np.ascontiguousarray(basis.recipe[:, kept])
        # Two different levels are then as far apart as two numbers usually are.
        recipe[SCALE] *= np.where(
            basis.kinds[kept] == LEVEL, np.where(np.array(matrix.levels)[basis.sources[kept]] > 2, 0.8, 1.3), 1
        )
        if keeps_extremes:
            is_ramp = basis.kinds[kept] == RAMP
            recipe[HIGH, is_ramp], recipe[LOW, is_ramp & (recipe[BEND] == 0)] = np.inf, -np.inf
        space = cls(
            encoding,
            BasisColumns(basis.kinds[kept], basis.sources[kept], recipe),
            np.zeros((1, kept.sum()), np.float32),
        )
        return space.with_fillers(matrix.values, seed)

    def with_fillers(self, values: np.ndarray, seed: int) -> Space:
        from sklearn.cluster import KMeans

        space, values = self, values[:3000]
        for _ in range(3 if np.isnan(values).any() else 1):
            points = space.standardised(values)
            count = int(np.clip(len(np.unique(points, axis=0)) // ROWS_A_FILLER, 1, FILLERS))
            found = KMeans(count, n_init=1, max_iter=10, random_state=seed).fit(points)
            is_shared = np.bincount(found.labels_, minlength=count) >= min(3, len(points))
            space = replace(space, fillers=found.cluster_centers_[is_shared].astype(np.float32))
        return space

    @property
    def basis(self) -> BasisColumns:
        assert isinstance(self.standard, BasisColumns)
        return self.standard

    @property
    def owners(self) -> list[str]:
        """The table's column behind each standardised one."""
        return [self.encoding.sources[at].column for at in self.basis.sources]

    def weighted(self, weights: np.ndarray) -> Space:
        """Each standardised column is scaled, and those of no weight go."""
        basis, kept = self.basis, weights > 0
        recipe = np.ascontiguousarray(basis.recipe[:, kept])
        recipe[SCALE] *= weights[kept]
        fillers = np.ascontiguousarray((self.fillers * weights)[:, kept], np.float32)
        return replace(self, standard=BasisColumns(basis.kinds[kept], basis.sources[kept], recipe), fillers=fillers)

    def only(self, schema: Schema) -> Space:
        """Reading no column beyond these, which are all that it uses."""
        is_kept, basis = np.array([each.column in schema.names for each in self.encoding.sources]), self.basis
        encoding = Encoding(tuple(each for each in self.encoding.sources if each.column in schema.names))
        return replace(
            self,
            encoding=encoding,
            standard=replace(basis, sources=(is_kept.cumsum(dtype=np.int32) - 1)[basis.sources]),
        )

    def narrowed(self, points: np.ndarray, most: int) -> Space:
        """To the main directions of these standardised points, if they have more columns."""
        if points.shape[1] <= most:
            return self
        axes = np.ascontiguousarray(principal_axes(points, min(most, len(points)))[0], np.float32)
        return replace(self, narrowing=Components(axes, points.mean(axis=0)))

    def standardised(self, values: np.ndarray) -> np.ndarray:
        points = np.clip(self.basis.apply(values), -FARTHEST, FARTHEST)
        if not len(rows := np.flatnonzero(np.isnan(values).any(axis=1))):
            return points
        is_gap, some = np.isnan(values[rows])[:, self.basis.sources], points[rows]
        misses = [np.where(is_gap, 0, (some - filler) ** 2).cumsum(axis=1)[:, -1] for filler in self.fillers]
        points[rows] = np.where(is_gap, self.fillers[np.argmin(misses, axis=0)], some)
        return points

    def narrow(self, points: np.ndarray) -> np.ndarray:
        return self.narrowing.apply(points) if self.narrowing else points

    def points(self, table: Table) -> np.ndarray:
        return self.narrow(self.standardised(self.encoding.apply(table)))

    def width(self, schema: Schema) -> int:
        """Raises ValueError unless it is safe to apply."""
        require(
            isinstance(self.standard, BasisColumns),
            {each.column for each in self.encoding.sources} <= set(schema.names),
        )
        width = self.standard.width(len(self.encoding.sources))
        require(width > 0, shaped(self.fillers, np.float32, -1, width), len(self.fillers) > 0)
        return self.narrowing.width(width) if self.narrowing else width
