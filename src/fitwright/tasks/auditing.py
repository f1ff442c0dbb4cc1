"""The fairness of a model to the groups of some columns, whether it reads them or not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitwright.data.inference import infer_table
from fitwright.data.spelling import quote
from fitwright.data.table import Column
from fitwright.diagnosis.fairness import Audit, audit
from fitwright.errors import InputError
from fitwright.explanation.probe import Probe
from fitwright.explanation.reasons import top_reasons, usual_outputs
from fitwright.explanation.sample import Sample, some_rows
from fitwright.explanation.shapley import Shapley
from fitwright.tasks.targets import sensitive_columns

REASON_NANOSECONDS = 1e9  # of estimated work
FEWEST_EXPLAINED, MOST_EXPLAINED = 10, 400


def audits(probe: Probe, sample: Sample, names: Sequence[str]) -> tuple[Audit, ...]:
    assert sample.speller.raw is not None
    found = sensitive_columns(sample.speller.raw, names, (each.name for each in probe.model.meaning.targets))
    columns = [_read(probe, sample, name) for name in found]
    reasons = _reasons(probe, sample) if columns else None
    return tuple(audit(probe, sample, column, values, reasons) for column, values in columns)


def _read(probe: Probe, sample: Sample, name: str) -> tuple[Column, np.ndarray]:
    raw, reading = sample.speller.raw, probe.model.record.problem.reading
    assert raw is not None
    for at, column in enumerate(probe.columns):
        if raw.match(column.name) == name:
            return column, sample.cells[:, at]
    kinds = {stated: kind for stated, kind in (reading.kinds or {}).items() if raw.match(stated) == name}
    table = infer_table(raw, replace(reading, kinds=kinds), set(raw.names) - {name})
    if name not in table.values:
        kind = table.schema.columns[0].kind
        raise InputError(f"--sensitive needs a column of groups, but {quote(name)} is read as {kind}. Choose another.")
    return table.schema.columns[0], table.values[name].astype(np.float64)


def _reasons(probe: Probe, sample: Sample) -> np.ndarray | None:
    if probe.model.reference is None or not probe.used:
        return None
    shapley = Shapley(probe, probe.model.reference)
    affordable = REASON_NANOSECONDS / shapley.answers_a_row / probe.nanoseconds
    rows = some_rows(len(sample), np.clip(affordable, FEWEST_EXPLAINED, MOST_EXPLAINED))
    outputs = usual_outputs(probe.model.meaning, sample.answers.take(rows))
    top = top_reasons(shapley.contributions(sample.cells[rows], outputs))
    return (top[:, :, None] == np.arange(len(probe.columns))).any(axis=1)
