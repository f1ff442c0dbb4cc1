"""In ONNX: the fitted steps of `features`. Each takes and gives single precision, as they do."""

from itertools import pairwise

import numpy as np

from fitwright.exporting.graph import Tensor, beside
from fitwright.features import arithmetic, basis
from fitwright.features.encoding import LARGEST
from fitwright.features.group_means import MeanTables
from fitwright.features.positions import Knots
from fitwright.features.products import Monomials

GAP_KEY = 3e38  # no encoded value is so large


def of_basis(step: basis.BasisColumns, values: Tensor) -> Tensor:
    cells, (low, high, bend, shift, scale) = values.columns(step.sources), step.recipe
    ramps, graph = cells.at_least(low).at_most(high), values.graph
    if (bend > 0).any():
        ramps = graph.constant(bend > 0).pick((1 + (ramps - low) * bend).then("Log"), ramps)
    made = cells.is_gap().pick(shift, ramps)
    for kind, flags in ((basis.LEVEL, cells.equals(low)), (basis.GAP, cells.is_gap())):
        made = graph.constant(step.kinds == kind).pick(flags.cast(np.float32), made)
    return (made - shift) * scale


def of_arithmetic(step: arithmetic.Formulas, values: Tensor) -> Tensor:
    for at, (operation, *places) in enumerate(step.formulas.tolist()):
        first, second = (values.columns([place]) for place in places)
        if operation == arithmetic.DEVIATION:
            means = np.append([] if step.means is None else step.means[at], np.nan).astype(np.float32)
            second = ((second >= 0) & (second < len(means) - 1)).pick(second, len(means) - 1).looked_up(means)
        kind = {arithmetic.SUM: "Add", arithmetic.PRODUCT: "Mul", arithmetic.RATIO: "Div"}.get(operation, "Sub")
        result = values.graph.op(kind, first, second)
        values = beside([values, (result.then("Abs") <= LARGEST).pick(result, np.nan)])
    return values


def of_group_means(step: MeanTables, values: Tensor) -> Tensor:
    parts = [values]
    for pair, (start, stop) in zip(step.pairs.tolist(), pairwise(step.starts.tolist()), strict=True):
        keys, means = step.keys[start:stop], step.means[start:stop]
        lows = keys.astype(np.int32)
        halves = [each.view(np.float32) for each in (((keys - lows) >> 32).astype(np.int32), lows)]
        codes, known = 0, np.zeros(len(keys), np.int64)
        for place, half in zip(pair, halves, strict=True):
            # The last of each is for a value that is not listed, and keeps the tables from being empty.
            levels, of_key = np.unique(
                np.append(np.nan_to_num(half, nan=GAP_KEY), np.float32(-GAP_KEY)), return_inverse=True
            )
            cells = values.columns(place)
            cells = cells.is_gap().pick(GAP_KEY, cells.equals(0).pick(0, cells))
            codes = codes * len(levels) + cells.mapped(levels.tolist(), range(len(levels)), 0)
            known = known * len(levels) + of_key[:-1]
        assert isinstance(codes, Tensor)
        rows = codes.mapped([*known.tolist(), -1], range(len(keys) + 1), len(keys))
        parts.append(rows.looked_up(np.vstack([means, np.zeros((1, means.shape[1]), np.float32)])))
    return beside(parts)


def of_positions(step: Knots, values: Tensor) -> Tensor:
    counts = np.diff(step.starts)
    stretches = int(max((counts - 1)[~step.is_category].max(initial=0), 1))
    starts, widths = np.full((len(counts), stretches), GAP_KEY), np.ones((len(counts), stretches))
    for at in np.flatnonzero(~step.is_category):
        knots = step.knots[step.starts[at] : step.starts[at + 1]].astype(np.float64)
        starts[at, : len(knots) - 1], widths[at, : len(knots) - 1] = knots[:-1], np.diff(knots)
    along = ((values.cast(np.float64).upright(2) - starts) / widths).at_least(0).at_most(1).total(2)
    levels = (values < counts).pick(values + 1, 0)
    return values.is_gap().pick(0, values.graph.constant(step.is_category).pick(levels, (along + 1).cast(np.float32)))


def of_products(step: Monomials, values: Tensor) -> Tensor:
    wide, product = values.cast(np.float64), None
    for places in step.factors.T:
        factor = values.graph.constant(places >= 0).pick(wide.columns(np.maximum(places, 0)), 1)
        product = factor if product is None else product * factor
    assert product is not None
    return beside([values, product.at_least(-LARGEST).at_most(LARGEST).cast(np.float32)])
