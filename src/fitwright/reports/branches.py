"""One tree as indented questions."""

import math
from collections.abc import Callable

import numpy as np

from fitwright.features.basis import BEND, GAP, HIGH, LEVEL, LOW, SCALE, SHIFT, BasisColumns
from fitwright.features.encoding import LARGEST
from fitwright.model.simplicity import OneTree
from fitwright.reports.quantities import HIDDEN, Quantity

MOST_HIDDEN = 3  # levels in one question; a longer list of their numbers says nothing
GAPS = "A gap, or a level that is new, fails every test that does not name it."

Question = tuple[str | None, int]  # a test and the child to take if it holds; no test if every row takes that child


def branches(model: OneTree, columns: list[Quantity], leaf_text: Callable[[np.ndarray], str]) -> list[str]:
    """The lines of the tree, and then an empty line and notes if it asks anything."""
    tree, lines, notes = model.form, [], {}
    waiting: list[tuple[int, int | str]] = [(0, int(tree.roots[0]))]
    while waiting:
        depth, node = waiting.pop()
        indent = "    " * depth
        if isinstance(node, str):
            lines.append(indent + node)
        elif node < 0:
            answers = np.zeros(tree.outputs)
            answers[tree.first_outputs[0] :][: tree.leaves.shape[1]] = tree.leaves[~node]
            lines.append(indent + leaf_text(answers))
        else:
            index, gap_goes_right = divmod(int(tree.features[node]), 2)
            column, threshold = columns[model.basis.sources[index] if model.basis else index], tree.thresholds[node]
            if model.basis:
                test, side = _of_basis(model.basis, index, column, float(threshold))
            else:
                test, side = _of_encoded(column, float(threshold), not gap_goes_right)
            taken, other = int(tree.children[node, side]), int(tree.children[node, 1 - side])
            if test is None:
                waiting.append((depth, taken))
            else:
                notes.update(dict.fromkeys([GAPS, column.note, HIDDEN * ("<level " in test)]))
                waiting += [(depth + 1, other), (depth, "else:"), (depth + 1, taken), (depth, f"if {test}:")]
    return [*lines, "", *filter(None, notes)] if notes else lines


def _of_basis(basis: BasisColumns, index: int, column: Quantity, threshold: float) -> Question:
    low, high, bend, shift, scale = basis.recipe[[LOW, HIGH, BEND, SHIFT, SCALE], index].tolist()
    cut = threshold / scale + shift if scale else math.copysign(math.inf, threshold)
    if basis.kinds[index] in (LEVEL, GAP):
        if not 0 <= cut < 1:
            return None, int(cut < 0)
        return f"{column.name} is {'a gap' if basis.kinds[index] == GAP else column.levels[int(low)]}", 1
    if bend:
        cut = low + math.expm1(min(cut, 700)) / bend
    # Standardising puts a gap at 0.
    return _of_encoded(column, cut, threshold >= 0) if low <= cut < high else (None, int(cut < low))


def _of_encoded(column: Quantity, threshold: float, gap_goes_left: bool) -> Question:
    takes_all = threshold >= (len(column.levels) - 1 if column.levels else LARGEST)
    if takes_all or threshold < (0 if column.levels else -LARGEST):
        if takes_all == gap_goes_left:
            return None, int(not takes_all)
        return f"{column.name} is a gap", int(not gap_goes_left)
    if column.levels:
        levels = column.levels[: math.floor(threshold) + 1]
        is_long = sum(level.startswith("<") for level in levels) > MOST_HIDDEN
        test = f"is one of its {len(levels)} commonest levels" if is_long else f"is {' or '.join(levels)}"
    else:
        value = column.value(threshold)
        test = f"<= {column.written(math.floor(value + 0.01) if column.is_daily else column.rounded(value, 6))}"
    return f"{column.name} {test}{' or is a gap' * gap_goes_left}", 0
