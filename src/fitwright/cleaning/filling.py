"""Putting a value in each gap."""

from collections.abc import Iterator, Mapping

import numpy as np

from fitwright.cleaning.amounts import amount_for, shown
from fitwright.cleaning.categories import with_level
from fitwright.cleaning.draft import AMOUNTS, CATEGORIES, Draft
from fitwright.cleaning.plan import STATISTICS
from fitwright.cleaning.statistics import commonest, summary
from fitwright.cleaning.steps import Fill
from fitwright.data.spelling import DIGEST_PREFIX, counted, listing, quote
from fitwright.data.table import Column
from fitwright.errors import InputError


def fill(draft: Draft, methods: Mapping[str, str]) -> Iterator[Fill]:
    """Columns without gaps get a step too, for new rows may have some."""
    filled: dict[str, dict[str, int]] = {}
    for column, method, is_named in draft.chosen("--impute", methods, (*AMOUNTS, *CATEGORIES)):
        name = column.name
        if column.levels and method in ("mean", "median"):
            if is_named:
                raise InputError(
                    f"--impute cannot take the {method} of {quote(name)}, which holds categories. "
                    "Use mode, or give a value."
                )
            method = "mode"
        known = draft.known(name)
        if method in STATISTICS and not len(known):
            continue
        if method in STATISTICS:
            what, value = f"the {method}", _statistic(method, known, name in draft.labels)
            text = f"{what} ({_shown(draft, column, value)})"
        else:
            column, value = _given(draft, column, method)
            what = text = quote(method)
        filled.setdefault(what, {})[name] = int(np.count_nonzero(draft.kept)) - len(known)
        step = Fill(name, f"gaps filled with {text}", value, bool(column.levels))
        draft.change(step, column)
        yield step
    for what, gaps in filled.items():
        names = listing([name for name, count in gaps.items() if count] or list(gaps), most=3)
        draft.notes.append(f"Filled {counted(sum(gaps.values()), 'gap')} in {names} with {what}.")


def _statistic(method: str, known: np.ndarray, is_rank: bool) -> float:
    if method == "mode":
        return commonest(known)
    value = summary(np.mean if method == "mean" else np.median, known)
    return float(round(value)) if is_rank else value


def _given(draft: Draft, column: Column, text: str) -> tuple[Column, float]:
    if column.levels:
        column, code = with_level(column, text, "--impute")
        return column, float(code)
    if column.name not in draft.labels:
        try:
            return column, amount_for(column, text, "--impute")
        except InputError as error:
            raise InputError(f"{error} Or ask for the mean, median or mode.") from None
    order, read = draft.labels[column.name], draft.inputs[column.name]
    codes = [with_level(read, each, "--impute")[1] for each in (*order, text)]
    if codes[-1] not in codes[:-1]:
        raise InputError(
            f"--impute gives {quote(text)} for {quote(column.name)}, which is not in its declared order. "
            f"Choose among {listing(order)}."
        )
    return column, float(codes.index(codes[-1]))


def _shown(draft: Draft, column: Column, value: float) -> str:
    if not (levels := column.levels or draft.labels.get(column.name)):
        return shown(value, column)
    return "not shown" if levels[int(value)].startswith(DIGEST_PREFIX) else quote(levels[int(value)])
