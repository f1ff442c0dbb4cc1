"""The rules that leave rows and columns out of training."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from fitwright.cleaning.amounts import DATE, amount_for, sort_of, twins
from fitwright.cleaning.draft import AMOUNTS, Draft
from fitwright.cleaning.steps import FewGaps, Rule, ValidRange, Values
from fitwright.data.raw import ReadOptions
from fitwright.data.spelling import counted, quote
from fitwright.data.table import Column, Kind
from fitwright.data.target import read_target
from fitwright.data.times import DAY
from fitwright.errors import InputError


def check_ranges(draft: Draft, ranges: Mapping[str, tuple[str, str]], options: ReadOptions) -> Iterator[ValidRange]:
    """Gives the rules for new rows, which have no target to check."""
    for name, (low, high) in draft.named("--valid", ranges).items():
        is_target = name in draft.targets
        column = Column(name, Kind.NUMBER) if is_target else draft.column(name, "--valid", AMOUNTS)
        values = _target(draft, name, options) if is_target else draft.values[name]
        rule = _range(column, values, low, high)
        has_dropped = _enforce(draft, rule, {name: values}, "--valid", f"{quote(name)} outside {rule.text}")
        if not is_target:
            yield rule
        elif has_dropped:
            draft.notes[-1] += " The expected score leaves them out too, though new rows cannot be checked."


def _range(column: Column, values: np.ndarray, low: str, high: str) -> ValidRange:
    least = min(twins(amount_for(column, low, "--valid"), values)) if low else None
    greatest = max(twins(amount_for(column, high, "--valid"), values)) if high else None
    if greatest is not None and sort_of(column) == DATE and ":" not in high:
        greatest += DAY - 1e-3  # the last day counts to its end
    return ValidRange(column.name, f"{low}..{high}", least, greatest)


def _target(draft: Draft, name: str, options: ReadOptions) -> np.ndarray:
    try:
        return read_target(draft.raw, name, options, as_classes=False)[1]
    except InputError:
        raise InputError(f"--valid needs numbers, but the target {quote(name)} holds text. Leave it out.") from None


def limit_column_gaps(draft: Draft, share: float | None, keep: Collection[str]) -> None:
    if share is None:
        return
    rows = int(np.count_nonzero(draft.kept))
    for name in (column.name for column in draft.shown() if column.name in draft.values and column.name not in keep):
        gaps = int(np.count_nonzero(np.isnan(draft.values[name]) & draft.kept))
        if gaps / rows > share:
            draft.left_out[name] = f"over {100 * share:g}% gaps"
    if not draft.left_out:
        draft.notes.append(f"No column has over {100 * share:g}% gaps.")


def limit_row_gaps(draft: Draft, share: float | None) -> Iterator[FewGaps]:
    """Derived columns are not counted, since their gaps repeat those of their sources."""
    names = (each.name for each in draft.shown() if each.name in draft.inputs and each.name in draft.values)
    if share is not None and (columns := tuple(name for name in names if name not in draft.spared)):
        rule = FewGaps(columns, share)
        _enforce(draft, rule, draft.values, "--max-row-gaps", rule.note)
        yield rule


def _enforce(draft: Draft, rule: Rule, values: Values, option: str, fault: str) -> bool:
    """Whether it left out any row."""
    broken = rule.broken(values) & draft.kept
    draft.kept = draft.kept & ~broken
    if not draft.kept.any():
        raise InputError(f"{option} leaves no row to learn from: all that remain have {fault}. Loosen it.")
    if count := int(np.count_nonzero(broken)):
        first = draft.raw.place(int(broken.argmax()))
        draft.notes.append(f"Left out {counted(count, 'row')} with {fault}, {'the first ' * (count > 1)}on {first}.")
    else:
        draft.notes.append(f"No row has {fault}.")
    return bool(count)
