"""As many of the training rows as a report can use, as they were before any cleaning."""

from dataclasses import dataclass

import numpy as np

from fitwright.cleaning.fitting import Cleaned
from fitwright.data.raw import RawTable
from fitwright.data.table import Schema
from fitwright.explanation.probe import cells_of
from fitwright.explanation.sample import some_rows
from fitwright.problem.target import Target

MOST_CELLS = 4_000_000
FEWEST_ROWS = 2000


def most_rows(columns: int, outputs: int) -> int:
    return max(MOST_CELLS // (4 + columns + outputs), FEWEST_ROWS)


@dataclass(frozen=True)
class Excerpt:
    rows: np.ndarray  # among the labelled ones
    numbers: np.ndarray  # counted from 1 below the header
    raw: RawTable
    cells: np.ndarray

    @classmethod
    def of(
        cls, cleaned: Cleaned, schema: Schema, labelled: np.ndarray, taken: np.ndarray | None, target: Target
    ) -> Excerpt:
        """`labelled` are positions in `cleaned`, whose own positions in the data are `taken`."""
        rows = some_rows(len(labelled), most_rows(len(cleaned.raw.columns), target.outputs), target.queries)
        places = labelled[rows]
        numbers = 1 + (places if taken is None else taken[places])
        return cls(rows, numbers, cleaned.raw.take(places), cells_of(cleaned.read, schema.names, places))
