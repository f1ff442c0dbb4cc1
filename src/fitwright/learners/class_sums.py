"""Totals for each class, without an array of rows by classes."""

import numpy as np


def class_sums(cells: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """(rows, columns) to (classes, columns)."""
    columns = cells.shape[1]
    places = labels.astype(np.intp)[:, None] * columns + np.arange(columns)
    return np.bincount(places.ravel(), cells.ravel(), classes * columns).reshape(classes, columns)
