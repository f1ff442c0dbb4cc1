"""The fairness of a model to the groups of some columns, whether it reads them or not."""

from collections.abc import Sequence

import numpy as np

from fitwright.diagnosis.fairness import Audit, audit
from fitwright.explanation.probe import Probe
from fitwright.explanation.reasons import top_reasons, usual_outputs
from fitwright.explanation.sample import Sample, some_rows
from fitwright.explanation.shapley import Shapley
from fitwright.tasks.sensitive import read_sensitive

REASON_NANOSECONDS = 2e9  # of estimated work
FEWEST_EXPLAINED, MOST_EXPLAINED = 20, 400


def audits(probe: Probe, sample: Sample, names: Sequence[str]) -> tuple[Audit, ...]:
    raw, model = sample.speller.raw, probe.model
    assert raw is not None
    columns = read_sensitive(raw, names, (each.name for each in model.meaning.targets), model.record.problem.reading)
    reasons = _reasons(probe, sample) if columns else None
    return tuple(audit(probe, sample, column, values, reasons) for column, values in columns)


def _reasons(probe: Probe, sample: Sample) -> np.ndarray | None:
    if probe.model.reference is None or not probe.used:
        return None
    shapley = Shapley(probe, probe.model.reference, effort=0)
    affordable = REASON_NANOSECONDS / shapley.answers_a_row / probe.nanoseconds
    rows = some_rows(len(sample), np.clip(affordable, FEWEST_EXPLAINED, MOST_EXPLAINED))
    outputs = usual_outputs(probe.model.meaning, sample.answers.take(rows))
    top = top_reasons(shapley.contributions(sample.cells[rows], outputs))
    return (top[:, :, None] == np.arange(len(probe.columns))).any(axis=1)
