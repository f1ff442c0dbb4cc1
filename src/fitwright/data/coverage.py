"""The stretch of time that a table covers."""

import numpy as np

STRAYS = 0.005  # the share of the times, at either end, that may be mistyped


def covered(times: np.ndarray) -> tuple[float, float]:
    """The first and the last. A few times far from all the others do not make it longer."""
    ordered = np.sort(times[~np.isnan(times)])
    edge = int(STRAYS * len(ordered)) + (len(ordered) > 6)
    inner = ordered[edge : len(ordered) - edge]
    gaps = np.diff(inner) if len(inner) > 1 else np.zeros(1)
    usual = max(2 * gaps.max(), 12 * np.median(gaps), 0.1 * (inner[-1] - inner[0]))
    breaks = np.flatnonzero(np.diff(ordered) > usual) + 1
    first = breaks[breaks <= edge].max(initial=0)
    last = breaks[breaks >= len(ordered) - edge].min(initial=len(ordered)) - 1
    return float(ordered[first]), float(ordered[last])
