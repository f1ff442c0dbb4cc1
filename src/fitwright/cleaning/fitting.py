"""Reading a training table and fitting the user's steps to it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from fitwright.cleaning.binning import cut_into_bins
from fitwright.cleaning.categories import encode, rank
from fitwright.cleaning.cleaner import Cleaner
from fitwright.cleaning.deriving import derive
from fitwright.cleaning.draft import Draft, find
from fitwright.cleaning.filling import fill
from fitwright.cleaning.merging import aliased_column, merge_column
from fitwright.cleaning.plan import EVERY, Cleaning
from fitwright.cleaning.rules import check_ranges, limit_column_gaps, limit_row_gaps
from fitwright.cleaning.scaling import scale
from fitwright.cleaning.suggestions import likely_merges, suggestion_notes
from fitwright.cleaning.syntax import parse
from fitwright.data.inference import infer_table
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import listing, quote
from fitwright.data.table import Kind, Schema, Table

Screen = Callable[[Table], Iterable[str]]


@dataclass(frozen=True)
class Cleaned:
    cleaner: Cleaner
    raw: RawTable  # with the merges made
    read: Table  # before any step
    inputs: Schema  # of the columns as read, for reading new rows
    table: Table  # every row, with the notes of reading
    kept: np.ndarray  # the rows that no rule drops
    left_out: dict[str, str]  # columns that are not in the table, with the reason
    notes: tuple[str, ...]
    derived: Collection[str] = ()  # those that vary, which no screening is to take for identifiers

    def sources(self, features: Iterable[str], keep: Collection[str]) -> list[str]:
        """The columns as read that steps make these from. A step can hide a leak in one, but not remove it."""
        cleaner, needed = self.cleaner.narrowed(features)
        changed = {name for step in cleaner.steps for name in step.reads}
        return [name for name in needed if name in changed and name not in keep]

    def tainted(self, of_sources: Mapping[str, str], of_features: Mapping[str, str]) -> dict[str, str]:
        """Leaks, with all that is made from them, and the other one-hot columns of the same category."""
        found = {made: how for name, how in of_sources.items() for made in self.cleaner.made_from([name])}
        for step in self.cleaner.indicators:
            if how := next(filter(None, map(of_features.get, step.names)), None):
                found |= dict.fromkeys(step.names, how)
        return {**found, **of_features}

    def unbound(self, monotone: Iterable[str], features: Collection[str]) -> Iterator[str]:
        """A note for each monotone column that also reaches the model through another."""
        for name in monotone:
            if others := sorted(self.cleaner.made_from([name]).intersection(features) - {name}):
                yield f"That holds for {quote(name)} only while what is made from it stays fixed: {listing(others)}."


def clean(
    raw: RawTable,
    options: ReadOptions,
    plan: Cleaning,
    skip: Collection[str],
    keep: Collection[str],
    hidden: Collection[str],
    screen: Screen | None = None,
) -> Cleaned:
    """`skip` are the targets. `hidden` columns may feed `derive` and `valid`, but do not come out.

    `screen` names the columns that are of no use. Steps for every column pass them by, because a row number
    that has been scaled can no longer be recognised.
    """
    targets, keep, hidden = ({raw.match(name) or name for name in names} for names in (skip, keep, hidden))
    feeding = [*plan.valid, *plan.ordinal, *(name for _, text in plan.derive for name in parse(text).names)]
    unread = targets | (hidden - {raw.match(name) for name in feeding})
    raw, read, notes = _read(raw, options, plan, keep, unread)
    suggested = suggestion_notes(list(likely_merges(raw, read, set(read.schema.names) - hidden, targets)))
    kept = np.ones(raw.rows, bool)
    if plan == Cleaning():
        return Cleaned(Cleaner(), raw, read, read.schema, read, kept, {}, tuple(suggested))

    columns = dict(zip(read.schema.names, read.schema.columns, strict=True))
    draft = Draft(raw, columns, dict(columns), dict(read.values), targets, hidden, kept, notes=notes)
    if screen and (
        plan.max_row_gaps is not None or any(EVERY in each for each in (plan.impute, plan.encode, plan.scale))
    ):
        draft.spared.update(screen(read))
    cleaner = _fit(draft, plan, options, keep)
    schema = Schema(tuple(draft.shown()))
    values = {each.name: draft.values[each.name] for each in schema.columns if each.name in draft.values}
    table, inputs = Table(schema, values, raw.rows, read.notes), Schema(tuple(draft.inputs.values()))
    varied = [each.name for each in schema.columns if each.name in draft.derived and each.low != each.high]
    return Cleaned(cleaner, raw, read, inputs, table, draft.kept, draft.left_out, (*draft.notes, *suggested), varied)


def _read(
    raw: RawTable, options: ReadOptions, plan: Cleaning, keep: Collection[str], unread: Collection[str]
) -> tuple[RawTable, Table, list[str]]:
    """The cells after merging, the table that they make, and the notes of merging."""
    aliases, notes = {}, []
    for name in dict.fromkeys(find(raw, typed, "--merge") for typed in plan.merge):
        column = aliased_column(raw, plan.merge, name, options)
        raw, note = merge_column(raw, column)
        aliases[name] = column.aliases
        notes.append(note)

    def infer(categories: list[str]) -> Table:
        kinds = {**(options.kinds or {}), **dict.fromkeys(categories, Kind.CATEGORY.value)}
        return infer_table(raw, replace(options, kinds=kinds), unread)

    ordered = [find(raw, typed, "--ordinal") for typed in plan.ordinal]
    table = infer(ordered)
    # Reading kept identifiers or text again, as a category, is the only way to learn from them.
    wordy = (Kind.IDENTIFIER, Kind.TEXT)
    if again := [each.name for each in table.schema.columns if each.name in keep and each.kind in wordy]:
        table = infer(ordered + again)
    if aliases:
        columns = (replace(each, aliases=aliases.get(each.name, ())) for each in table.schema.columns)
        table = replace(table, schema=Schema(tuple(columns)))
    return raw, table, notes


def _fit(draft: Draft, plan: Cleaning, options: ReadOptions, keep: Collection[str]) -> Cleaner:
    orders = tuple(rank(draft, name, order) for name, order in draft.named("--ordinal", plan.ordinal).items())
    formulas = tuple(derive(draft, name, text) for name, text in plan.derive)
    ranges = tuple(check_ranges(draft, plan.valid, options))
    limit_column_gaps(draft, plan.max_column_gaps, keep)
    row_gaps = tuple(limit_row_gaps(draft, plan.max_row_gaps))
    fills = tuple(fill(draft, plan.impute))
    bins = tuple(cut_into_bins(draft, plan.bins))
    labels, indicators = encode(draft, plan.encode)
    rescalings, lengths = scale(draft, plan.scale)
    return Cleaner(orders, formulas, ranges, row_gaps, fills, bins, labels, indicators, rescalings, lengths)
