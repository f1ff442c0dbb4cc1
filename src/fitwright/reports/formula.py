"""A simple model written out, so that a person can work out its answers: a formula, a scorecard or a tree."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from fitwright.data.spelling import quote
from fitwright.data.table import Schema
from fitwright.features.encoding import Encoding
from fitwright.features.step import Transform
from fitwright.model.simplicity import OneTree, readable
from fitwright.problem.target import probabilities
from fitwright.reports.branches import branches
from fitwright.reports.expansion import Term, expanded, notes
from fitwright.reports.quantities import figure, named, quantities, rounded

AnswerKind = Literal["number", "log_odds", "share"]
CARD_COLUMNS = 4
LEAST_SHARE = 5e-4  # of a class, for a leaf to name it


def spelled_out(
    chain: Sequence[Transform],
    encoding: Encoding,
    schema: Schema,
    outputs: Sequence[str],
    gain: float | np.ndarray,
    offset: np.ndarray,
    kind: AnswerKind,
    are_labels: bool = False,
) -> str | None:
    """One model's steps and form as text, or None if they are not of a kind that can be read.

    Output k is `gain[k] * answer + offset[k]`, unless the answers are shares. Several log-odds belong to classes of
    which one is true, unless they `are_labels`, each true or false by itself.
    """
    model = readable(chain)
    if model is None:
        return None
    if kind == "share":
        gain, offset = 1.0, np.zeros(len(outputs))
    gain = np.broadcast_to(gain, len(outputs))
    columns, compete = quantities(encoding, schema), len(outputs) > 1 and not are_labels
    if isinstance(model, OneTree):
        return "\n".join(branches(model, columns, partial(_leaf, outputs, gain, offset, kind, compete)))
    terms = expanded(model, columns, gain, offset)
    if kind == "log_odds":
        blocks = [*_scorecards(terms, outputs), _from_points(outputs, compete)]
    else:
        names = [named(name) if kind == "number" else f"share of {quote(name)}" for name in outputs]
        blocks = [_formula(name, terms, output) for output, name in enumerate(names)]
    return "\n\n".join(filter(None, [*blocks, "\n".join(notes(terms))]))


def _formula(name: str, terms: list[Term], output: int) -> str:
    lines = [f"{name} = {figure(terms[0].weights[output])}"]
    for term in terms[1:]:
        if weight := term.weights[output]:
            amount = " × ".join(filter(None, [figure(abs(weight)), term.amount]))
            lines.append(f"{' ' * min(len(name), 12)} {'-' if weight < 0 else '+'} {amount} {term.condition}".rstrip())
    return "\n".join(lines)


def _scorecards(terms: list[Term], outputs: Sequence[str]) -> list[str]:
    """Tables with a column of points for each output, a few outputs at a time."""
    cards = []
    for first in range(0, len(outputs), CARD_COLUMNS):
        chosen = slice(first, first + CARD_COLUMNS)
        rows = [("points", [quote(name) for name in outputs[chosen]])]
        for term in terms:
            if not term.factors or any(term.weights[chosen]):
                reason = " ".join(filter(None, [term.amount and f"× {term.amount}", term.condition])) or "to start"
                rows.append((reason, [_points(weight, term) for weight in term.weights[chosen]]))
        widths = [max(map(len, cells)) for cells in zip(*(cells for _, cells in rows), strict=True)]
        lines = ("  ".join([*map(str.rjust, cells, widths, strict=False), reason]) for reason, cells in rows)
        cards.append("\n".join(lines))
    return cards


def _points(weight: float, term: Term) -> str:
    return "+" * (weight > 0) + figure(weight) if weight or not term.factors else ""


def _from_points(outputs: Sequence[str], compete: bool) -> str:
    if compete:
        return "Add up each class's points. Its probability is exp(its points) over the sum of that for all classes."
    subject = quote(outputs[0]) if len(outputs) == 1 else "each label"
    return f"Add up the points. The probability of {subject} is 1 / (1 + exp(-points))."


def _leaf(
    outputs: Sequence[str], gain: np.ndarray, offset: np.ndarray, kind: AnswerKind, compete: bool, answers: np.ndarray
) -> str:
    values = gain * answers + offset
    if kind == "number":
        tolerances = np.minimum(1e-3 * abs(gain), 1e-2 * np.abs(values))
        shown = map(figure, map(rounded, values, tolerances, strict=True))
        return ", ".join(f"{named(name)} = {value}" for name, value in zip(outputs, shown, strict=True))
    if kind == "log_odds":
        values = probabilities(values[None])[0] if compete else probabilities(values[:, None])[:, 1]
    order = [k for k in np.argsort(-values, kind="stable") if values[k] >= LEAST_SHARE or not compete]
    return ", ".join(f"{quote(outputs[k])} {values[k]:.1%}" for k in order)
