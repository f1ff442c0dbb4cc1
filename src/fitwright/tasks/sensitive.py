"""The columns whose groups are audited. They are read afresh, so a group that training lacked is a group too."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fitwright.data.inference import infer_table
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import quote
from fitwright.data.table import Column
from fitwright.errors import InputError
from fitwright.tasks.targets import named_columns


def read_sensitive(
    raw: RawTable, names: Iterable[str], targets: Iterable[str], options: ReadOptions
) -> list[tuple[Column, np.ndarray]]:
    try:
        found = named_columns(raw, names)
    except InputError as error:
        raise InputError(f"--sensitive names a column that is not there. {error}") from None
    if not found:
        return []
    for name in filter(found.__contains__, map(raw.match, targets)):
        raise InputError(f"{quote(name)} is the target, so it cannot be --sensitive. Name the column of the groups.")
    kinds = {stated: kind for stated, kind in (options.kinds or {}).items() if raw.match(stated) in found}
    table = infer_table(raw, replace(options, kinds=kinds), set(raw.names).difference(found))
    for column in (column for column in table.schema.columns if column.name not in table.values):
        raise InputError(
            f"--sensitive needs a column of groups, but {quote(column.name)} is read as {column.kind}. Choose another."
        )
    return [(column, table.values[column.name].astype(np.float64)) for column in table.schema.select(found).columns]
