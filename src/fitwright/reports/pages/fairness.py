"""The part of a report that compares groups."""

from collections.abc import Iterator, Sequence

from fitwright.data.spelling import quote
from fitwright.diagnosis.fairness import Audit, GroupMeasure
from fitwright.reports.fairness import amount, measure_name, use_lines
from fitwright.reports.pages.charts import Bar, bars
from fitwright.reports.pages.page import Block, Figure, Figures, Text
from fitwright.reports.pages.scales import Scale
from fitwright.reports.words import shortened

MEANINGS = {
    "selection rate": "The share that the model gives this answer.",
    "actual rate": "The share for which it is the truth.",
    "false positive rate": "The share given this answer, of those for which it is false.",
    "false negative rate": "The share not given this answer, of those for which it is true.",
    "calibration gap": "The mean probability less the actual rate. 0 is calibrated.",
}


def fairness_blocks(audits: Sequence[Audit]) -> Iterator[Block]:
    for audit in audits:
        yield Text(f"By {quote(audit.column)}", "heading")
        sizes = ", ".join(
            f"{shortened(name, 30)}: {rows:,}" for name, rows in zip(audit.groups, audit.rows, strict=True)
        )
        yield Text(" ".join(use_lines(audit)))
        yield Text(
            f"Rows in each group: {sizes}. Lines are 95% intervals. "
            "A group marked ≠ differs from the rest by more than noise."
        )
        yield Figures([_figure(audit, each) for each in audit.measures])


def _figure(audit: Audit, measure: GroupMeasure) -> Figure:
    items = [
        Bar(group, rate.value, "≠ " * is_apart + amount(measure, rate.value), rate.low, rate.high, int(is_apart))
        for at, (group, rate) in enumerate(zip(audit.groups, measure.rates, strict=True))
        for is_apart in [at in measure.apart]
    ]
    is_gap = measure.name in ("calibration gap", "prediction less actual")
    scale = Scale(
        "", [0] * (measure.is_share or is_gap), is_share=measure.is_share or measure.name == "calibration gap"
    )
    name = f"{measure_name(measure)} by {shortened(audit.column, 30)}"
    return Figure(name[0].upper() + name[1:], MEANINGS.get(measure.name, ""), bars(scale, items, as_dots=True))
