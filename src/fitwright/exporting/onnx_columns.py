"""In ONNX: reading each column, the user's cleaning steps, and the encoding that learners share."""

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np

from fitwright.cleaning import steps
from fitwright.cleaning.programs import OPERATIONS
from fitwright.data.readers import gap_numbers
from fitwright.data.spelling import listing, quote
from fitwright.data.table import Column, Kind
from fitwright.errors import InputError
from fitwright.exporting.graph import Graph, Inexpressible, Tensor, beside
from fitwright.exporting.trial_rows import Spellings
from fitwright.features.encoding import DAY, LARGEST, Encoding
from fitwright.model.model import Model

Values = dict[str, Tensor]  # each is (rows, 1), in double precision


def read_columns(graph: Graph, model: Model, spellings: Spellings) -> Values:
    unspelled = [
        each.name for each in model.schema.columns if len(set(spellings.get(each.name, {}).values())) < each.level_count
    ]
    if unspelled:
        raise InputError(
            f"ONNX matches categories by their text, and the model keeps some of those of {listing(unspelled)} only as "
            "digests. Give rows that hold them all with --data FILE, such as the training rows, or export for MLflow."
        )
    return {column.name: _read(graph, column, spellings).upright() for column in model.schema.columns}


def _read(graph: Graph, column: Column, spellings: Spellings) -> Tensor:
    if column.levels:
        texts, spelled = graph.input(column.name, object, "A category; empty if unknown."), spellings[column.name]
        codes = texts.mapped(list(spelled), list(spelled.values()), -1).cast(np.float64)
        return (codes < 0).pick(np.nan, codes)
    if column.aliases:
        raise Inexpressible(f"--merge on {quote(column.name)}, which is no category", "Merge it in the data")
    since = "1970-01-01 UTC" if column.has_date else "midnight"
    about = f"Seconds since {since}" if column.kind is Kind.TIME else "A number"
    values = _finite(graph.input(column.name, np.float64, f"{about}; NaN if unknown."))
    for marker in gap_numbers(column) if column.kind is Kind.NUMBER else ():
        values = (values.equals(marker)).pick(np.nan, values)
    return values


def _finite(values: Tensor) -> Tensor:
    return values.then("IsInf", dtype=bool).pick(np.nan, values)


def _unless_gap(result: Tensor, *sources: Tensor) -> Tensor:
    return reduce(operator.or_, (each.is_gap() for each in sources)).pick(np.nan, result.cast(np.float64))


def cleaned(model: Model, read: Values) -> Values:
    """Rules only make notes, which an export does not give."""
    values = dict(read)
    for step in model.cleaner.steps:
        if isinstance(step, steps.Change):
            values.update(zip(step.writes, _changed(step, values), strict=True))
    for source, names in model.intake.leaked.items():
        values.update({name: _unless_gap(values[name], read[source]) for name in names if name in values})
    return values


def _changed(step: steps.Change, values: Values) -> list[Tensor]:
    if isinstance(step, steps.Formula):
        return [_formula(step, values)]
    if isinstance(step, steps.UnitLength):
        cells = beside([values[name] for name in step.columns])
        filled = cells.is_gap().pick(0, cells)
        length = (filled * filled).total().then("Sqrt").upright()
        return [values[name] / (length > 0).pick(length, 1) for name in step.columns]
    column = values[step.column]
    match step:
        case steps.Ranks():
            return [column.is_gap().pick(len(step.ranks), column).looked_up(np.array([*step.ranks, np.nan]))]
        case steps.Fill():
            return [column.is_gap().pick(step.value, column)]
        case steps.Bins():
            return [_unless_gap((column >= np.array(step.edges)).cast(np.float64).total().upright(), column)]
        case steps.Indicators():
            return [column.equals(code).cast(np.float64) for code in step.codes]
        case steps.Rescale():
            return [(column * 0.5 - step.origin * 0.5) / (step.unit * 0.5)]
    return [column]


def _of_one(kind: str) -> Callable[[Tensor], Tensor]:
    return lambda values: _finite(values.then(kind))


def _strict(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda first, second: _finite(_unless_gap(function(first, second), first, second))


def _is_true(values: Tensor) -> Tensor:
    return values.then("Abs") > 0


_FUNCTIONS: dict[object, Callable[..., Tensor]] = {
    **{name: _of_one(name.title()) for name in ("sqrt", "exp", "log", "abs", "sign", "floor", "ceil", "sin", "tanh")},
    **{
        name: _strict(getattr(operator, word))
        for name, word in (("+", "add"), ("-", "sub"), ("*", "mul"), ("/", "truediv"))
    },
    **{
        name: _strict(getattr(operator, word))
        for name, word in (("<", "lt"), ("<=", "le"), (">", "gt"), (">=", "ge"), ("**", "pow"))
    },
    "==": _strict(Tensor.equals),
    "!=": _strict(lambda first, second: first.equals(second).then("Not")),
    "and": _strict(lambda first, second: _is_true(first) & _is_true(second)),
    "or": _strict(lambda first, second: _is_true(first) | _is_true(second)),
    "min": _strict(Tensor.at_most),
    "max": _strict(Tensor.at_least),
    "negative": _of_one("Neg"),
    "log1p": lambda values: _finite((values + 1).then("Log")),
    "log2": lambda values: _finite(values.then("Log")) / np.log(2),
    "log10": lambda values: _finite(values.then("Log")) / np.log(10),
    "not": lambda values: _unless_gap(values.equals(0), values),
    "is_gap": lambda values: values.is_gap().cast(np.float64),
    "fill": lambda values, other: values.is_gap().pick(other, values),
    "if": lambda test, chosen, other: _unless_gap(_is_true(test).pick(chosen, other), test),
}


def _formula(step: steps.Formula, values: Values) -> Tensor:
    graph, stack = values[step.reads[0]].graph, list[Tensor]()
    for kind, operand in step.program:
        if kind != "call":
            stack.append(values[str(operand)] if kind == "column" else graph.constant(operand, np.float64))
        elif operand in _FUNCTIONS:
            count = OPERATIONS[operand][0]
            stack[-count:] = [_FUNCTIONS[operand](*stack[-count:])]
        else:
            raise Inexpressible(f"{quote(operand)} in the derived column {quote(step.column)}", "Derive it in the data")
    return _finite(stack[0])


def encoded(encoding: Encoding, values: Values) -> Tensor:
    """As `Encoding.apply`."""
    sources = encoding.sources
    cells = beside([_part(values[source.column], source.part) for source in sources])
    cells = (cells - np.array([each.origin for each in sources])) / np.array([each.unit for each in sources])
    return cells.at_least(-LARGEST).at_most(LARGEST).cast(np.float32)


def _part(values: Tensor, part: str) -> Tensor:
    if not part:
        return values
    days = (values / DAY).floor()
    match part:
        case "day":
            return days
        case "hour":
            return (values - days * DAY) / 3600
        case "weekday":
            return days + 3 - 7 * _whole(days + 3, 7)
        case "season" | "season_ahead":
            return (2 * np.pi * (days / 365.2425 + 0.25 * (1 + (part == "season_ahead")))).then("Sin")
    # Years are counted from a 1 March, which puts each leap day last, in cycles of 400 years.
    in_cycle = days + 719_468 - 146_097 * _whole(days + 719_468, 146_097)
    year = _whole(in_cycle - _whole(in_cycle, 1460) + _whole(in_cycle, 36_524) - _whole(in_cycle, 146_096), 365)
    in_year = in_cycle - (365 * year + _whole(year, 4) - _whole(year, 100))
    month = _whole(5 * in_year + 2, 153)
    return month + 2 - 12 * _whole(month + 2, 12) if part == "month" else in_year - _whole(153 * month + 2, 5)


def _whole(values: Tensor, divisor: int) -> Tensor:
    return (values / divisor).floor()
