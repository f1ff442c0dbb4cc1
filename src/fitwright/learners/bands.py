"""Ranges of a number that stand in for classes, for learners that know only classes."""

import numpy as np


def bands_of(values: np.ndarray, count: int) -> np.ndarray:
    """Numbered from 0, with about equally many rows each. Equal values stay together."""
    edges = np.quantile(values, np.arange(1, count) / count)
    below = np.searchsorted(edges, values)
    # A value that many rows share, such as 0, gets a band to itself, whichever side of it the others lie on.
    is_shared = np.searchsorted(edges, values, "right") - below > 1
    return np.unique(2 * below + is_shared, return_inverse=True)[1]
