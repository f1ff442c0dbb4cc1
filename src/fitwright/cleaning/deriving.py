"""New columns from expressions."""

import numpy as np

from fitwright.cleaning.amounts import DATE, NUMBER
from fitwright.cleaning.draft import AMOUNTS, CATEGORIES, Draft
from fitwright.cleaning.steps import Formula
from fitwright.cleaning.syntax import parse, refusal
from fitwright.cleaning.translation import translate
from fitwright.data.spelling import counted, quote
from fitwright.data.table import Column, Kind
from fitwright.errors import InputError


def derive(draft: Draft, name: str, text: str) -> Formula:
    def find(typed: str) -> Column:
        if (found := draft.raw.match(typed)) in draft.targets:
            raise refusal(text, f"{quote(found)} is a target, which new rows will not have. Use other columns.")
        return draft.column(typed, "--derive", (*AMOUNTS, *CATEGORIES))

    name = draft.raw.match(name) or name
    if name in draft.targets or (name in draft.hidden and draft.raw.has(name) and name not in draft.derived):
        role = "is a target" if name in draft.targets else "is dropped or has another role"
        raise InputError(f"--derive cannot make {quote(name)}, which {role}. Give the new column another name.")
    term = translate(parse(text), draft.raw.has, find)
    step = Formula(name, " ".join(text.split()), term.program)
    had_gap = np.any([np.isnan(draft.values[each]) for each in step.reads], axis=0)
    verb = "Replaced" if name in draft.columns else "Derived"
    draft.change(step, None if term.sort == NUMBER else Column(name, Kind.TIME, has_date=term.sort == DATE))
    if draft.columns[name].kind is Kind.EMPTY:
        raise refusal(text, "it gives a gap in every row. Look for a division by zero or the root of a negative.")
    draft.add_derived(name)
    draft.labels.pop(name, None)
    failed = int(np.count_nonzero(np.isnan(draft.values[name]) & ~had_gap))
    gaps = f" It cannot be computed in {counted(failed, 'row')}, where it is a gap." * bool(failed)
    draft.notes.append(f"{verb} {quote(name)} as {quote(step.text)}.{gaps}")
    return step
