"""In ONNX: the predictor forms, and the blend of them."""

import operator
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from fitwright.data.spelling import quote
from fitwright.exporting import onnx_steps
from fitwright.exporting.graph import ML, Inexpressible, Tensor, beside
from fitwright.features.step import Transform
from fitwright.model.blend import Blend, Link
from fitwright.model.forms.kernel import Kernel
from fitwright.model.forms.network import Network
from fitwright.model.forms.trees import Trees


def _of_trees(form: Trees, values: Tensor) -> Tensor:
    splits = len(form.features)
    # Splits and then leaves share one numbering here.
    children, roots = (np.where(each >= 0, each, splits + ~each) for each in (form.children, form.roots))
    trees, level = np.full(splits + len(form.leaves), -1), roots
    trees[roots] = np.arange(len(roots))
    while len(level := level[level < splits]):
        trees[children[level]] = trees[level, None]
        level = children[level].ravel()
    nodes = np.argsort(trees, kind="stable")[np.count_nonzero(trees < 0) :]
    ids = np.zeros(len(trees), np.int64)
    ids[nodes] = np.arange(len(nodes)) - np.searchsorted(trees[nodes], trees[nodes])

    def of_nodes(of_splits: np.ndarray, of_leaves: Any = 0) -> list[Any]:
        return np.append(of_splits, np.full(len(form.leaves), of_leaves, of_splits.dtype))[nodes].tolist()

    leaves = nodes[nodes >= splits]
    rows, places = np.nonzero((form.leaves[leaves - splits] != 0) | (np.arange(form.leaves.shape[1]) == 0))
    leaves = leaves[rows]
    outputs = (
        form.first_outputs[trees[leaves]]
        + places
        + (form.leaf_outputs[leaves - splits] if form.leaf_outputs.size else 0)
    )
    return values.graph.op(
        "TreeEnsembleRegressor",
        values,
        domain=ML,
        n_targets=form.outputs,
        nodes_treeids=trees[nodes].tolist(),
        nodes_nodeids=ids[nodes].tolist(),
        nodes_featureids=of_nodes(form.features // 2),
        nodes_values=of_nodes(form.thresholds),
        nodes_modes=of_nodes(np.full(splits, b"BRANCH_LEQ", "S10"), b"LEAF"),
        nodes_truenodeids=of_nodes(ids[children[:, 0]]),
        nodes_falsenodeids=of_nodes(ids[children[:, 1]]),
        nodes_missing_value_tracks_true=of_nodes(((form.features % 2 == 0) | (form.thresholds == np.inf)).astype(int)),
        target_treeids=trees[leaves].tolist(),
        target_nodeids=ids[leaves].tolist(),
        target_ids=outputs.tolist(),
        target_weights=form.leaves[leaves - splits, places].tolist(),
    )


def _of_network(form: Network, positions: Tensor) -> Tensor:
    widths = np.diff(form.input_starts)
    positions = (positions > 0).pick(positions.at_most(np.diff(form.table_starts) // widths - 2), 0)
    column = np.repeat(np.arange(len(widths)), widths)  # of each of the first layer's inputs
    firsts = form.table_starts[column] + np.arange(len(column)) - form.input_starts[column]
    places = positions.floor().cast(np.int64).columns(column) * widths[column] + firsts
    tables = positions.graph.constant(form.tables)
    low, high = places.looked_up(tables), (places + widths[column]).looked_up(tables)
    values, at = low + (positions - positions.floor()).columns(column) * (high - low), 0
    for layer, (inputs, outputs) in enumerate(pairwise(form.sizes.tolist())):
        if layer:
            values = values * (0.5 + 0.5 * values / (1 + values * values).then("Sqrt"))
        weights = form.weights[at : (at := at + (inputs + 1) * outputs)].reshape(inputs + 1, outputs)
        values = values @ weights[:-1] + weights[-1]
    return values


def _squares(points: Tensor, centres: np.ndarray) -> Tensor:
    """Of distances. Expanding the square loses digits, so it is in double precision."""
    wide = points.graph.constant(centres).cast(np.float64)
    lengths = (centres.astype(np.float64) ** 2).sum(axis=0)
    return ((points * points).total().upright() - 2 * (points @ wide) + lengths).at_least(0)


def _of_kernel(form: Kernel, values: Tensor) -> Tensor:
    points, (rank, regions) = (values @ form.projection).cast(np.float64), form.anchors.shape

    def answers(region: int, points: Tensor) -> Tensor:
        first, stop = form.starts[region : region + 2]
        spans = (
            _squares(points, form.centres[first * rank : stop * rank].reshape(rank, -1)).cast(np.float32).then("Sqrt")
        )
        x = (spans * (form.sharpness[region] * 0.25)).at_most(40)
        root = 1 / (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24)))))
        square = root * root
        return (square * square) @ form.weights[first:stop] + form.biases[region]

    if regions == 1:
        return answers(0, points)
    nearest = _squares(points, form.anchors).best("ArgMin")
    out = nearest.looked_up(form.biases)
    for region in np.flatnonzero(np.diff(form.starts)).tolist():
        rows = nearest.equals(region).then("NonZero", dtype=np.int64).then("Transpose")
        out = values.graph.op("ScatterND", out, rows, answers(region, points.then("GatherND", rows)))
    return out


_CONVERTERS: dict[str, Callable[[Any, Tensor], Tensor]] = {
    "arithmetic": onnx_steps.of_arithmetic,
    "basis": onnx_steps.of_basis,
    "group_means": onnx_steps.of_group_means,
    "positions": onnx_steps.of_positions,
    "products": onnx_steps.of_products,
    "kernel": _of_kernel,
    "linear": lambda form, values: values @ form.weights + form.bias,
    "network": _of_network,
    "side_by_side": lambda form, values: beside([_CONVERTERS[each.name](each, values) for each in form.forms]),
    "trees": _of_trees,
}


def _strangers(transform: Transform) -> list[str]:
    if transform.name not in _CONVERTERS:
        return [transform.name]
    return [name for each in getattr(transform, "forms", ()) for name in _strangers(each)]


def blended(blend: Blend, values: Tensor, zeros: Tensor) -> Tensor:
    """As `Blend.scores`, in double precision. `zeros` is (rows, 1), which gives a constant its rows."""
    for member in blend.members:
        for name in (name for end in member.ends for each in blend.chain(end) for name in _strangers(each)):
            raise Inexpressible(
                f"the member {quote(member.name)}, whose form is {quote(name)}", "Fit it with other --learners"
            )
    results, total = [values], zeros + blend.offset
    for node in blend.nodes:
        results.append(_CONVERTERS[node.transform.name](node.transform, results[node.source]))
    for member in blend.members:
        summed = reduce(operator.add, (results[end].cast(np.float64) for end in member.ends))
        total = total + member.weight * _linked(member.link, summed / len(member.ends), len(blend.offset), zeros)
    return total


def _linked(link: Link, answers: Tensor, outputs: int, zeros: Tensor) -> Tensor:
    if link.kind == "same":
        return answers
    if link.kind == "exp":
        return link.floor + (answers * link.scale + link.shift).at_most(link.ceiling).then("Exp")
    if link.kind == "ordered":
        below = 0.5 + 0.5 * ((np.array(link.cuts) - answers) / (2 * link.scale)).then("Tanh")
        return (beside([below, zeros + 1]) - beside([zeros, below]) + 1e-5).then("Log")

    def softly_logged(chances: Tensor) -> Tensor:
        x = chances / (2 * link.floor)
        return x.then("Sign") * (x.then("Abs") + (x * x + 1).then("Sqrt")).then("Log")

    is_one_of_many = link.kind == "log" and outputs > 1
    return softly_logged(answers) if is_one_of_many else softly_logged(answers) - softly_logged(1 - answers)
