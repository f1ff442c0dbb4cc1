"""The keywords of `fit`, in their Python, TOML or command-line form, as a problem and a budget."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any

from fitwright.api.options import READING, as_list, names, plain, reading_options, target_names
from fitwright.cleaning.plan import KEYWORDS, cleaning_from
from fitwright.data.spelling import quote
from fitwright.errors import InputError
from fitwright.evaluation.own_criterion import own_name
from fitwright.learners.learner import Learner
from fitwright.problem.criteria import standard_name
from fitwright.problem.joining import NO_EVENT, Joining
from fitwright.problem.problem import Budget, Problem, check_choice
from fitwright.problem.stakes import Stakes
from fitwright.problem.validation import Method, Validation
from fitwright.tasks.supervised import Request

_METHOD_NAMES = {"k-fold": "kfold", "hold-out": "holdout", "leave-one-out": "loo", "time": "forward"}
_DIRECTION_NAMES = {
    "increasing": "up",
    "+": "up",
    "1": "up",
    "+1": "up",
    "decreasing": "down",
    "-": "down",
    "-1": "down",
}


def request_from(given: Mapping[str, Any], data: Any, test: Any) -> Request:
    """`given` holds only the keywords that were given."""
    criterion = given.get("criterion")
    targets = target_names(given.get("target", NO_EVENT if "horizon" in given else None), data)
    cutoff, horizon = (None if name not in given else _as_text(given[name]) for name in ("cutoff", "horizon"))
    problem = Problem(
        targets,
        given.get("task"),
        own_name(criterion) if callable(criterion) else None if criterion is None else standard_name(str(criterion)),
        names(given.get("drop")),
        names(given.get("keep")),
        plain(given.get("holdout", 0.0)),
        reading_options({name: given[name] for name in READING if name in given}),
        stakes_from(given),
        _validation(given),
        cleaning_from({name: given[name] for name in KEYWORDS if name in given}),
        names(given.get("order")),
        _column(given, "query"),
        _column(given, "weight"),
        {
            column: _DIRECTION_NAMES.get(str(word).lower(), str(word).lower())
            for column, word in _pairs(given, "monotone", "COLUMN=up")
        },
        names(given.get("sensitive")),
        str(given.get("select", "")).strip().lower() or None,
        str(given.get("reduce", "")).strip().lower() or None,
        Joining.of(names(given.get("key")), names(given.get("event_time")), cutoff, horizon, targets[0]),
    )
    if problem.joining.horizon and len(targets) > 1:
        raise InputError("With --horizon there is one target. Fit a model for each.")
    return Request(problem, budget_from(given), test, None, *own_code(given))


def _as_text(value: Any) -> str:
    return f"{value.total_seconds():f}s" if hasattr(value, "total_seconds") else str(value)


def budget_from(given: Mapping[str, Any]) -> Budget:
    learners = given.get("learners")
    settings = _settings({"set": learners}) if isinstance(learners, Mapping) else {}
    return Budget(
        plain(given.get("seconds", Budget.seconds)),
        plain(given.get("threads")),
        plain(given.get("seed", 0)),
        tuple(filter(None, (_learner_name(part) for each in as_list(learners) for part in _split(each)))),
        bool(given.get("include_rows")),
        plain(given.get("max_latency_ms")),
        settings | _settings({"set": given.get("settings")}),
        bool(given.get("simple")),
        plain(given.get("trials")),
    )


def own_code(given: Mapping[str, Any]) -> tuple[Any, tuple[Learner, ...]]:
    criterion = given.get("criterion")
    learners = tuple(each for each in as_list(given.get("learners")) if isinstance(each, Learner))
    return criterion if callable(criterion) else None, learners


def _split(given: Any) -> list[Any]:
    return [part.strip() for part in given.split(",")] if isinstance(given, str) else [given]


def _learner_name(given: Any) -> str:
    return given.name if isinstance(given, Learner) else str(given).strip().replace("-", "_")


def _column(given: Mapping[str, Any], keyword: str) -> str | None:
    listed = as_list(given.get(keyword))
    if len(listed) > 1:
        raise InputError(f"--{keyword} is the name of one column, not its values. Put them in the table, and name it.")
    return str(listed[0]) if listed else None


def _pairs(given: Mapping[str, Any], keyword: str, form: str) -> list[tuple[Any, Any]]:
    """From a dict, a list of pairs, or a list of "LEFT=RIGHT"."""
    value = given.get(keyword)
    pairs = list(value.items()) if isinstance(value, Mapping) else as_list(value)
    split = [pair.rsplit("=", 1) if isinstance(pair, str) else as_list(pair) for pair in pairs]
    for pair, parts in zip(pairs, split, strict=True):
        if len(parts) != 2:
            raise InputError(f"--{keyword} takes {form}, not {quote(pair)}.")
    return [tuple(part.strip() if isinstance(part, str) else part for part in parts) for parts in split]


def _number(value: Any, keyword: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except TypeError, ValueError, OverflowError:
        pass
    raise InputError(f"--{keyword} takes numbers, not {quote(value)}.")


def stakes_from(given: Mapping[str, Any]) -> Stakes:
    costs = []
    for true, amounts in _pairs(given, "cost", 'TRUE:PREDICTED=AMOUNT, such as "bad:good=5"'):
        cells = (
            {(true, each): amount for each, amount in amounts.items()}
            if isinstance(amounts, Mapping)
            else {true: amounts}
        )
        for pair, amount in cells.items():
            costs.append(f"{':'.join(names(pair))}={amount if isinstance(amount, str) else _number(amount, 'cost')}")
    under, over = (None if given.get(side) is None else _number(given[side], side) for side in ("under", "over"))
    parted = (
        {"loss": [part for each in as_list(given["loss"]) for part in _split(each)]}
        if isinstance(given.get("loss"), str | list)
        else given
    )
    points = tuple(
        (_number(error, "loss"), _number(cost, "loss")) for error, cost in _pairs(parted, "loss", "ERROR=COST")
    )
    return Stakes(tuple(costs), under, over, points, quantiles_from(given.get("quantile")))


def quantiles_from(given: Any) -> tuple[float, ...]:
    return tuple(sorted({_number(part, "quantile") for each in as_list(given) for part in _split(each)}))


def whole_numbers(given: Any, keyword: str) -> tuple[int, ...]:
    found = [_number(part, keyword) for each in as_list(given) for part in _split(each)]
    if any(each % 1 for each in found):
        raise InputError(f"--{keyword} takes whole numbers, not {quote(given)}.")
    return tuple(map(int, found))


def _validation(given: Mapping[str, Any]) -> Validation:
    method = given.get("validation")
    method = _METHOD_NAMES.get(str(method).replace("_", "-"), method)
    check_choice("--validation", method, list(Method))
    gap = given.get("gap")
    folds, repeats = plain(given.get("folds")), plain(given.get("repeats"))
    return Validation(
        Method(method) if method else None,
        folds,
        repeats,
        _column(given, "group"),
        _column(given, "time"),
        None if gap is None else _as_text(gap),
    )


def _settings(given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = {}
    for key, value in _pairs(given, "set", "LEARNER.SETTING=VALUE, such as knn.k=5"):
        learner, dot, setting = (key.name, "", "") if isinstance(key, Learner) else str(key).partition(".")
        if not dot and not isinstance(value, Mapping | None):
            raise InputError(f"--set takes LEARNER.SETTING=VALUE, such as knn.k=5, not {quote(f'{key}={value}')}.")
        for name, each in ({setting: value} if dot else value or {}).items():
            settings.setdefault(_learner_name(learner), {})[str(name).lower().replace("-", "_")] = _setting(each)
    return settings


def _setting(value: Any) -> Any:
    """A range is "LOW..HIGH" or a tuple of two numbers, and values to try in turn are "A,B,C" or a list."""
    if isinstance(value, str):
        if ".." in value:
            return dict(zip(("low", "high"), map(_typed, value.split("..", 1)), strict=True))
        return list(map(_typed, value.split(","))) if "," in value else _typed(value)
    if isinstance(value, tuple) and len(value) == 2 and all(map(_is_number, value)):
        return {"low": plain(value[0]), "high": plain(value[1])}
    if isinstance(value, Mapping):
        raise InputError('--set takes a value, a list of values or a range such as "1..9", not a table.')
    if isinstance(value, Iterable):
        return [_setting(each) for each in value]
    return plain(value) if _is_number(value) else value


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _typed(text: str) -> Any:
    text = text.strip()
    if re.fullmatch(r"[-+]?(\d{1,15}\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return {"true": True, "false": False}.get(text.lower(), text)
