"""In ONNX: from scores to probabilities, numbers and intervals, and from those to decisions."""

import operator
from functools import reduce

import numpy as np

from fitwright.exporting.graph import Tensor, beside
from fitwright.exporting.onnx_columns import Values, cleaned, encoded
from fitwright.exporting.onnx_forms import blended
from fitwright.model.decision import Decision
from fitwright.model.meaning import Meaning, Units
from fitwright.model.model import Model, Predictor
from fitwright.problem.target import ONE_CLASS, Task

Outputs = dict[str, Tensor]  # each is (rows, columns)


def answers_of(model: Model, read: Values) -> Outputs:
    """As `Model.answers`: "values", and either "choices" or "lower" and "upper"."""
    values, first = cleaned(model, read), next(iter(read.values()))
    zeros = first.is_gap().cast(np.float64) * 0
    pairs = zip(model.roles.amounts, model.roles.usual_amounts, strict=True)
    amounts = [read[column.name].is_gap().pick(usual, read[column.name]) for column, usual in pairs]
    cautious = _answers(model.meaning, model.cautious, values, amounts, zeros)
    if model.trusting is None:
        return cautious
    lacking = reduce(operator.or_, (values[name].is_gap() for name in model.suspects))
    trusting = _answers(model.meaning, model.trusting, values, amounts, zeros)
    return {name: lacking.pick(cautious[name], trusting[name]) for name in cautious}


def _answers(meaning: Meaning, predictor: Predictor, values: Values, amounts: list[Tensor], zeros: Tensor) -> Outputs:
    inputs = encoded(predictor.encoding, values) if predictor.encoding.sources else zeros.cast(np.float32)
    scores, decision = blended(predictor.blend, inputs, zeros), predictor.decision
    if meaning.task in ONE_CLASS:
        chances = (beside([zeros, scores]) if len(meaning.prior) == 1 else scores).then("Softmax", axis=1)
        return {"values": chances, "choices": _classes(decision, chances, amounts).upright()}
    if meaning.task is Task.MULTILABEL:
        chances = 0.5 + 0.5 * (0.5 * scores).then("Tanh")
        return {"values": chances, "choices": _labels(decision, chances)}
    if meaning.quantiles:
        numbers = _numbers(meaning.units[0], _sorted(scores, len(meaning.quantiles)))
    else:
        numbers = beside([_numbers(units, scores.columns([at])) for at, units in enumerate(meaning.units)])
    outputs = {"values": numbers}
    ends: dict[str, list[Tensor]] = {"lower": [], "upper": []}
    for spread, units in zip(predictor.spreads, meaning.units, strict=False):
        middle = scores.columns([spread.output])
        logs = blended(spread.log_error, beside([inputs] * spread.uses_columns + [middle.cast(np.float32)]), zeros)
        half = spread.multiplier * logs.at_least(spread.lowest).at_most(spread.highest).then("Exp")
        for name, side in (("lower", -1), ("upper", 1)):
            ends[name].append(_numbers(units, middle + half * (spread.lean + side)))
    outputs |= {name: beside(parts) for name, parts in ends.items() if parts}
    return outputs if decision.tilt is None else _tilted(decision, outputs)


def _sorted(scores: Tensor, count: int) -> Tensor:
    columns = [scores.columns([at]) for at in range(count)]
    for stop in range(count - 1, 0, -1):
        for at in range(stop):
            columns[at : at + 2] = columns[at].at_most(columns[at + 1]), columns[at].at_least(columns[at + 1])
    return beside(columns)


def _numbers(units: Units, scores: Tensor) -> Tensor:
    numbers = units.centre + units.scale * scores
    numbers = numbers.at_most(700).then("Exp") - 1 if units.is_logged else numbers
    return numbers if units.floor is None else numbers.at_least(units.floor)


def _tilted(decision: Decision, outputs: Outputs) -> Outputs:
    old = outputs["values"]
    values = old.graph.constant(np.array(decision.is_floored)).pick(
        (old + decision.tilt).at_least(0.1 * old), old + decision.tilt
    )
    bounds = (
        {"lower": outputs["lower"].at_most(values), "upper": outputs["upper"].at_least(values)}
        if "lower" in outputs
        else {}
    )
    return {"values": values} | bounds


def _classes(decision: Decision, chances: Tensor, amounts: list[Tensor]) -> Tensor:
    if decision.costs is None:
        return (chances if decision.tilt is None else chances * np.exp(decision.tilt)).best()
    parts = (amount * (chances @ costs) for amount, costs in zip(amounts, decision.costs[1:], strict=False))
    return reduce(operator.add, parts, chances @ decision.costs[0]).best("ArgMin")


def _labels(decision: Decision, chances: Tensor) -> Tensor:
    if decision.mixtures is None:
        return (chances > (0.5 if decision.tilt is None else 1 / (1 + np.exp(decision.tilt)))).cast(np.int64)
    odds = (chances + 1e-12).then("Log") - (1 - chances + 1e-12).then("Log")
    return (odds @ decision.mixtures.T + decision.favours).best().looked_up(decision.mixtures.astype(np.int64))
