"""The verdict on a model in plain words: what drives it, and what to beware of."""

from collections.abc import Iterator

from fitwright.data.spelling import counted, listing, quote
from fitwright.diagnosis.evidence import Evidence
from fitwright.diagnosis.learning_curve import LearningCurve
from fitwright.diagnosis.mismatch import Mismatch
from fitwright.diagnosis.shift import Shift
from fitwright.diagnosis.slices import Slice
from fitwright.model.model import Model
from fitwright.model.record import Evaluation
from fitwright.problem.target import Task
from fitwright.reports.fairness import audit_findings, audit_text
from fitwright.reports.text import is_higher_better, scored, verdict, verdict_lines
from fitwright.reports.words import Finding, findings_text, number, paragraph, percent, title, worst_first
from fitwright.search.search import INTERRUPTED, LATE

MOST_DRIVERS = 5
FEW_ROWS = 200


def opening(model: Model, evidence: Evidence) -> list[str]:
    lines, evaluation = verdict_lines(model), evidence.evaluation or model.record.cautious.estimate
    if evidence.evaluation:
        lines = [f"On {counted(evaluation.rows, 'row')} of {evidence.source}: {scored(evaluation.score)}.", lines[0]]
        lines.append(verdict(evaluation, "There it").partition(" Do not rely")[0])
    lines.insert(1, plainly(model, evaluation))
    if evidence.importance and evidence.importance.columns:
        drivers = [each.column for each in evidence.importance.columns if each.is_driver and each.column is not None]
        told = f"Its main {'drivers are' if len(drivers) > 1 else 'driver is'} {listing(drivers[:MOST_DRIVERS])}."
        lines.append(told if drivers else "No single column matters by more than noise.")
    for each in [each for each in evidence.interactions if each.is_strong][:1]:
        lines[-1] += " The effect of {} depends on {}.".format(*map(quote, each.columns))
    return lines


def plainly(model: Model, evaluation: Evaluation) -> str:
    """For a reader who knows no metric."""
    task, metrics, name = model.meaning.task, evaluation.metrics, title(evaluation.score.criterion)
    better = "higher" if is_higher_better(model) else "lower"
    told = f"For {name}, {better} is better."
    if (right := metrics.get("accuracy")) is not None:
        what = "every label" if task is Task.MULTILABEL else "the answer"
        return f"{told} It gets {what} right in {percent(right)} of rows."
    if task is Task.REGRESSION and (miss := metrics.get("mae")) is not None:
        return f"{told} Its answers are off by {number(miss)} on average."
    return told


def slice_words(weak: Slice) -> str:
    return " and ".join(f"{quote(column)} is {value}" for column, value in weak.conditions)


def shift_words(shift: Shift) -> str:
    return f"{quote(shift.column)} is {shift.where} in {percent(shift.after)} of them, against {percent(shift.before)}"


def learning_words(curve: LearningCurve) -> str:
    gain = curve.gain
    step = f"each doubling of the rows, up to {curve.rows[-1]:,}, changed {title(curve.loss)} by {-gain.value:+.1%}"
    noise = f"(95% interval {-gain.high:+.1%} to {-gain.low:+.1%})" if gain.low == gain.low else ""
    start = {"helps": "More rows would help", "little": "More rows would help little"}
    return f"{start.get(curve.verdict, 'It is unclear whether more rows would help')}: {step} {noise}".strip() + "."


def mismatch_words(found: Mismatch) -> str:
    name, held_out = title(found.criterion), number(found.held_out.value)
    if found.real_use is None:
        return "The real-use rows have no labels, so only their columns are compared."
    told = f"{name} is {held_out} on held-out rows and {number(found.real_use.value)} in real use"
    if found.is_worse:
        return f"The trouble is data mismatch, not overfitting: {told}, and the model learned from neither."
    return f"The model does no worse in real use, beyond noise: {told}."


def cautions(model: Model, evidence: Evidence) -> list[Finding]:
    audits = (finding for each in evidence.fairness for finding in audit_findings(each))
    return worst_first([*_of_score(model, evidence), *_of_real_use(evidence.mismatch), *audits, *_of_rows(evidence)])


def _of_score(model: Model, evidence: Evidence) -> Iterator[Finding]:
    record, estimate = model.record, model.record.cautious.estimate
    score, constant = estimate.score, estimate.comparisons[0]
    if constant.outcome != "better":
        text = "The model does not beat a guess that ignores the columns."
        yield Finding("serious", "no_gain", text, "Do not rely on it. It needs more rows or more telling columns.")
    elif record.rows < FEW_ROWS and score.low is not None:
        text = f"The score rests on {counted(record.rows, 'row')}, so the truth may be anywhere in its interval."
        yield Finding("note", "few_rows", text, "Quote the interval, not the single figure.")
    if suspects := tuple(record.suspects):
        text = f"{listing(suspects)} may be a leak: alone, such a column gives the target away."
        remedy = "This report is of the model without it. If it is known in time, fit again with --keep."
        yield Finding("serious", "leak", text, remedy, suspects)
    for note in (note for note in evidence.notes if note in (LATE, INTERRUPTED)):
        yield Finding("caution", "cut_short", "The search was cut short.", note)
    for note in evidence.evaluation.notes if evidence.evaluation else ():
        if "that training never had" in note:
            yield Finding("caution", "new_label", note, "Fit again with rows that have it.")
    for where, other in (("the sealed test", record.cautious.test), (evidence.source, evidence.evaluation)):
        if other is None or other.score.criterion != score.criterion or None in (other.score.low, score.low):
            continue
        is_apart = other.score.low > score.high or other.score.high < score.low  # type: ignore[operator]
        if is_apart and (other.score.value > score.value) != is_higher_better(model):  # type: ignore[operator]
            text = f"The model does worse on {where} than expected: {scored(other.score)}."
            yield Finding(
                "serious", "worse_than_expected", text, "Give those rows as --real-use to see how they differ."
            )


def _of_real_use(found: Mismatch | None) -> Iterator[Finding]:
    if found and found.is_worse:
        yield Finding("serious", "mismatch", mismatch_words(found), "Add rows from real use to the training data.")
    if found and found.shifts:
        names = tuple(each.column for each in found.shifts)
        text = f"The real-use rows are unlike the training rows in {listing(names)}: {shift_words(found.shifts[0])}."
        yield Finding(
            "caution", "shift", text, "Check how each was gathered, and train on rows like the real ones.", names
        )


def _of_rows(evidence: Evidence) -> Iterator[Finding]:
    if (slices := evidence.slices) and slices.weak:
        first, more = slices.weak[0], len(slices.weak) - 1
        text = (
            f"It does worse where {slice_words(first)}: {title(slices.loss)} is {number(first.inside.value)} on those "
            f"{first.inside.rows:,} rows, against {number(first.outside.value)}."
        )
        text += f" Diagnosis lists {counted(more, 'more such slice')}." * bool(more)
        remedy = "Check such answers by hand, or find a column that tells those cases apart."
        yield Finding("caution", "weak_slice", text, remedy, tuple(column for column, _ in first.conditions))
    if (doubted := evidence.mislabels) and doubted.share:
        rows = ", ".join(str(each.row) for each in doubted.doubts[:5])
        text = f"About {percent(doubted.share)} of the labels go against the columns even where those are clearest."
        check = f" Check rows {rows} first." * bool(rows)
        remedy = f"They are wrong, or hang on something that the table lacks.{check}"
        yield Finding("caution", "mislabelled", text, remedy)
    if (curve := evidence.learning) and curve.verdict == "helps":
        yield Finding("note", "more_rows", learning_words(curve), "Gather more labelled rows.")


def report_text(model: Model, evidence: Evidence, findings: list[Finding]) -> str:
    parts = ["\n".join(map(paragraph, opening(model, evidence))), findings_text(findings)]
    if not evidence.rows:
        parts.append(paragraph("For drivers and a diagnosis, also give its training data or other labelled rows."))
    return "\n\n".join(filter(None, [*parts, *map(audit_text, evidence.fairness)]))
