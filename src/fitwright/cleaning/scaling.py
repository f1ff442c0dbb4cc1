"""Bringing numbers to a common size."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fitwright.cleaning.draft import Draft
from fitwright.cleaning.statistics import summary
from fitwright.cleaning.steps import Rescale, UnitLength
from fitwright.data.spelling import listing, quote
from fitwright.data.table import Kind
from fitwright.errors import InputError

# The origin, the unit, and the result in words.
_METHODS: dict[str, tuple[Callable[..., Any], Callable[..., Any], str]] = {
    "minmax": (np.min, np.ptp, "from 0 to 1"),
    "mean": (np.mean, np.ptp, "to mean 0 and range 1"),
    "standard": (np.mean, np.std, "to mean 0 and deviation 1"),
}


def scale(draft: Draft, methods: Mapping[str, str]) -> tuple[tuple[Rescale, ...], tuple[UnitLength, ...]]:
    by_method: dict[str, list[str]] = {}
    for column, method, _ in draft.chosen("--scale", methods, [Kind.NUMBER]):
        by_method.setdefault(method, []).append(column.name)
    together = by_method.pop("unit", [])
    rescalings = []
    for method, names in by_method.items():
        origin, unit, result = _METHODS[method]
        for name in names:
            if len(known := draft.known(name)):
                start = summary(origin, known)
                size = max(summary(unit, known), 1e-300) if known.min() < known.max() else 1.0
                text = f"scaled {result}, as (x {'+' if start < 0 else '-'} {abs(start):.6g}) / {size:.6g}"
                rescalings.append(Rescale(name, text, start, size))
                draft.change(rescalings[-1])
        draft.notes.append(f"Scaled {listing(names, most=3)} {result}.")
    if not together:
        return tuple(rescalings), ()
    if len(together) == 1:
        raise InputError(
            f"--scale gives each row a length of 1, which would leave only the sign of {quote(together[0])}. "
            "Give it two columns of numbers or more, or choose another method."
        )
    lengths = UnitLength(tuple(together))
    draft.change(lengths)
    draft.notes.append(f"Scaled each row of {listing(together, most=3)} to length 1.")
    return tuple(rescalings), (lengths,)
