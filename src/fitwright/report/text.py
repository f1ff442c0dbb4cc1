"""Results as plain text."""

import math
import textwrap
import unicodedata
from collections.abc import Sequence

from fitwright.data.spelling import counted, listing, quote
from fitwright.model.model import Model
from fitwright.model.record import Evaluation, Outcome, Score
from fitwright.report.findings import screening_notes

WIDTH = 100
MOST_ENTRIES = 12
TITLES = {
    "log_loss": "log loss",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "interval_coverage": "inside the 90% interval",
}


def title(name: str) -> str:
    return TITLES.get(name, name.replace("_", " "))


def number(value: float | None) -> str:
    """Four significant digits, with no exponent for sizes that people meet every day."""
    if value is None:
        return "n/a"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.4g}"
    return f"{value:,.{max(3 - math.floor(math.log10(abs(value))), 0)}f}"


def printable(text: str) -> str:
    """A column's name must not be able to steer the terminal."""
    return "".join(letter if letter == "\n" or unicodedata.category(letter) != "Cc" else "?" for letter in text)


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def columns(rows: Sequence[Sequence[str]], numeric: bool = True) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.rjust(width) if numeric and index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)


def scored(score: Score) -> str:
    interval = "" if score.low is None else f" (95% interval {number(score.low)} to {number(score.high)})"
    return f"{title(score.criterion)} {number(score.value)}{interval}"


def verdict(evaluation: Evaluation, subject: str = "The model") -> str:
    against = {comparison.baseline: comparison for comparison in evaluation.comparisons}
    constant = against["constant"]
    guess = f"always giving the same answer ({number(constant.value)})"
    if constant.outcome != "better":
        told = "is worse than" if constant.outcome == "worse" else "is no better, beyond noise, than"
        return f"{subject} {told} {guess}. Do not rely on it: it needs more rows or more telling columns."
    if "linear" not in against:
        return f"{subject} beats {guess} by more than noise."
    linear = against["linear"]
    plain = f"a plain linear model ({number(linear.value)})"
    if linear.outcome == "better":
        return f"{subject} beats both {guess} and {plain} by more than noise."
    told = "is worse than" if linear.outcome == "worse" else "is within noise of"
    return f"{subject} beats {guess} by more than noise, and {told} {plain}."


def headline_verdict(model: Model) -> str:
    suspects = list(model.record.suspects)
    subject = f"The model without {listing(suspects)}" if suspects else "The model"
    return verdict(model.record.cautious.estimate, subject)


def metrics(evaluations: dict[str, Evaluation]) -> str:
    first = next(iter(evaluations.values()))
    names = dict.fromkeys(name for each in evaluations.values() for name in each.metrics)
    rows = [["", *evaluations]] * (len(evaluations) > 1)
    for name in names:
        about = ""
        if name in ("sensitivity", "specificity", "f1"):
            about = " (mean of classes)" if first.positive is None else f" (for {quote(first.positive)})"
        rows.append([title(name) + about, *(number(each.metrics.get(name)) for each in evaluations.values())])
    return columns(rows)


def leaderboard(outcome: Outcome) -> str:
    """The best trials, and always the blend's members and the baselines."""
    score = outcome.estimate.score
    entries = outcome.leaderboard
    needed = [entry for entry in entries if entry.weight or entry.name in ("linear", "constant")]
    others = [entry for entry in entries if entry not in needed][: max(MOST_ENTRIES - len(needed), 0)]
    rows = [["model", title(score.criterion), "weight", "seconds"], ["blend", number(score.value), "", ""]]
    rows += [
        [
            entry.name,
            number(entry.value),
            f"{entry.weight:.0%}" if entry.weight else "",
            f"{entry.seconds:.1f}",
        ]
        for entry in entries
        if entry in needed or entry in others
    ]
    hidden = len(entries) - len(needed) - len(others)
    return columns(rows) + f"\n  and {hidden} more, not in the blend" * (hidden > 0)


def task_line(model: Model) -> str:
    meaning, record = model.meaning, model.record
    classes = f" ({listing(meaning.target.labels)})" if meaning.target.labels else ""
    learned = f"{counted(record.rows, 'row')} and {counted(len(model.schema.columns), 'column')}"
    return paragraph(
        f"{quote(meaning.target.name)}: {meaning.task}{classes}, learned from {learned} in {record.seconds:.1f} s."
    )


def summary(model: Model) -> str:
    cautious, trusting = model.record.cautious, model.record.trusting
    suspects = listing(list(model.record.suspects)) if model.record.suspects else ""
    shown = {"cross-validated": cautious.estimate} | ({"sealed test": cautious.test} if cautious.test else {})
    lines = [f"Expected on new rows{f', without {suspects}' * bool(suspects)}: {scored(cautious.estimate.score)}."]
    if trusting:
        lines.append(f"With {suspects}, which may be a leak: {scored(trusting.estimate.score)}.")
    if cautious.test:
        lines.append(f"On the sealed test of {counted(cautious.test.rows, 'row')}: {scored(cautious.test.score)}.")
    lines.append(headline_verdict(model))
    return "\n\n".join([task_line(model), leaderboard(cautious), metrics(shown), "\n".join(map(paragraph, lines))])


def evaluated(evaluation: Evaluation) -> str:
    lines = [
        f"On {counted(evaluation.rows, 'row')}: {scored(evaluation.score)}.",
        verdict(evaluation),
        *evaluation.notes,
    ]
    return metrics({"": evaluation}) + "\n\n" + "\n".join(map(paragraph, lines))


def inspected(model: Model) -> str:
    record = model.record
    rows = [
        [quote(column.name), column.describe() + " (may be absent)" * (column.name in model.suspects)]
        for column in model.schema.columns
    ]
    holds = "It may hold training rows." if record.budget.include_rows else "It holds no training row."
    notes = [
        *screening_notes(record.left_out, record.suspects),
        f"Made by fitwright {record.version}. {holds}",
    ]
    needs = "Columns that new rows need:\n" + columns(rows, numeric=False) if rows else "It reads no column."
    return "\n\n".join([summary(model), needs, "\n".join(map(paragraph, notes))])


def written(rows: int, with_notes: int, path: str) -> str:
    noted = f" See the notes column for {counted(with_notes, 'row')}." if with_notes else ""
    return f"Wrote {counted(rows, 'answer')} to {path}.{noted}"
