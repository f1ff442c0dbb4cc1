import json

import msgspec
import pytest

from fitwright.cleaning.fitting import clean
from fitwright.cleaning.plan import cleaning_from
from fitwright.data.new_rows import read_new_rows
from fitwright.data.sources import ReadOptions, read_raw


def reloaded(value):
    return msgspec.convert(json.loads(msgspec.json.encode(value)), type(value))


@pytest.fixture
def cleaned():
    def run(data, skip=(), keep=(), hidden=(), reading=None, screen=None, **steps):
        plan, options = cleaning_from(steps), ReadOptions(**reading or {})
        assert reloaded(plan) == plan
        return clean(read_raw(data, options), options, plan, skip, keep, hidden, screen)

    return run


@pytest.fixture
def applied():
    """Cleans new rows as a saved model does. Gives the values, and the notes of reading and of the rules."""

    def run(result, data, names=None):
        names = names or list(result.table.values)
        cleaner, needed = result.cleaner.narrowed(names)
        cleaner, schema = reloaded(cleaner), reloaded(result.inputs.select(needed))
        assert cleaner.check(schema) >= set(names)
        new = read_new_rows(schema, read_raw(data))
        table, notes = cleaner.apply(new.table)
        return {name: table.values[name] for name in names}, new.notes | notes

    return run
