"""Numbers and dates as the number of the bin that they fall in."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from fitwright.cleaning.amounts import amount_for, shown, twins
from fitwright.cleaning.draft import AMOUNTS, Draft
from fitwright.cleaning.plan import Binning
from fitwright.cleaning.steps import Bins
from fitwright.data.spelling import counted, quote


def cut_into_bins(draft: Draft, binnings: Mapping[str, Binning]) -> Iterator[Bins]:
    for column, binning, _ in draft.chosen("--bins", binnings, AMOUNTS):
        name = column.name
        edges = [amount_for(column, edge, "--bins") for edge in binning.edges] or _edges(draft.known(name), binning)
        texts = [shown(edge, column) for edge in edges]
        at = f", cut at {', '.join(texts[:9])}{' and so on' * (len(texts) > 9)}" * bool(texts)
        lowered = sorted(min(twins(edge, draft.values[name])) for edge in edges)
        step = Bins(name, counted(len(edges) + 1, "bin") + at, tuple(lowered))
        draft.labels[name] = tuple(f"{low}..{high}" for low, high in pairwise(["", *texts, ""]))
        draft.change(step)
        draft.notes.append(f"Put {quote(name)} into {step.text}.")
        yield step


def _edges(known: np.ndarray, binning: Binning) -> list[float]:
    """Ties may leave fewer bins than were asked for."""
    above = known[known > known.min(initial=np.inf)]
    if not len(above):
        return []
    shares = np.arange(1, binning.count) / binning.count
    if binning.equal_widths:
        return np.unique(known.min() + (known.max() / 2 - known.min() / 2) * shares * 2).tolist()
    # An edge at the least value would leave the first bin empty.
    return np.unique(np.maximum(np.quantile(known, shares, method="higher"), above.min())).tolist()
