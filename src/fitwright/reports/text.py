"""Results as plain text."""

from dataclasses import replace
from typing import Any

from fitwright.data.spelling import counted, listing, quote
from fitwright.model.model import Model
from fitwright.model.record import Entry, Evaluation, Outcome, Score
from fitwright.problem.criteria import OWN, criterion_named
from fitwright.problem.target import ONE_CLASS
from fitwright.reports.findings import screening_notes, validation_line
from fitwright.reports.simple import simple_model
from fitwright.reports.words import columns, number, paragraph, title

MOST_ENTRIES = 12


def scored(score: Score) -> str:
    interval = "" if score.low is None else f" (95% interval {number(score.low)} to {number(score.high)})"
    return f"{title(score.criterion)} {number(score.value)}{interval}"


def is_higher_better(model: Model) -> bool:
    """Of a function of the user's own too, whose direction shows in the order of the leaderboard."""
    if not model.criterion.startswith(OWN):
        return criterion_named(model.criterion, model.meaning.terms).higher_is_better
    first, last = (model.record.cautious.leaderboard[at].value or 0 for at in (0, -1))
    return first > last


def constant_words(evaluation: Evaluation) -> str:
    constant, criterion = evaluation.comparisons[0], evaluation.score.criterion
    if criterion.startswith(("ndcg", "map", "mrr")) and criterion != "mape":
        return "a random order"
    if criterion != "cost" or (constant.answer is None and "log_loss" not in evaluation.metrics):
        return "always giving the same answer"
    return "going by the costs alone" if constant.answer is None else f"always answering {quote(constant.answer)}"


def saving(evaluation: Evaluation) -> list[str]:
    constant = evaluation.comparisons[0]
    if not (constant.saving and constant.saving > 0 and constant.value is not None):
        return []
    share = f" ({constant.saving / constant.value:.0%})" if constant.value >= constant.saving else ""
    return [f"That saves {number(constant.saving)} a row{share} against {constant_words(evaluation)}."]


def verdict(evaluation: Evaluation, subject: str = "The model") -> str:
    against = {comparison.baseline: comparison for comparison in evaluation.comparisons}
    constant = against["constant"]
    guess = f"{constant_words(evaluation)} ({number(constant.value)})"
    if evaluation.score.value is None:
        return f"These rows cannot be scored by {title(evaluation.score.criterion)}. Try another criterion."
    if constant.outcome != "better":
        told = "is worse than" if constant.outcome == "worse" else "is no better, beyond noise, than"
        return f"{subject} {told} {guess}. Do not rely on it: it needs more rows, more telling columns or more time."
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
    estimate, members = model.record.cautious.estimate, model.record.cautious.plan.recipes
    is_linear = [recipe.name for recipe in members] == ["linear"]
    return verdict(replace(estimate, comparisons=estimate.comparisons[:1]) if is_linear else estimate, subject)


def metrics(evaluations: dict[str, Evaluation]) -> str:
    return columns(metric_rows(evaluations)[len(evaluations) == 1 :])


def metric_rows(evaluations: dict[str, Evaluation]) -> list[list[str]]:
    """The first is the header."""
    first = next(iter(evaluations.values()))
    names = dict.fromkeys(name for each in evaluations.values() for name in each.metrics)
    rows = [["", *evaluations]]
    for name in names:
        about = ""
        if name in ("sensitivity", "specificity", "f1"):
            about = " (mean of classes)" if first.positive is None else f" (for {quote(first.positive)})"
        elif name == "mae" and "kappa" in names:
            about = " (in steps)"
        elif name == "accuracy" and "hamming_loss" in names:
            about = " (all labels right)"
        rows.append([title(name) + about, *(number(each.metrics.get(name)) for each in evaluations.values())])
    return rows


def leading_entries(outcome: Outcome) -> list[Entry]:
    """The best trials, and always the blend's members and the baselines."""
    entries = outcome.leaderboard
    needed = [entry for entry in entries if entry.weight or entry.name in ("linear", "constant")]
    others = [entry for entry in entries if entry not in needed][: max(MOST_ENTRIES - len(needed), 0)]
    return [entry for entry in entries if entry in needed or entry in others]


def leaderboard(outcome: Outcome) -> str:
    score, entries = outcome.estimate.score, leading_entries(outcome)
    chosen = "blend" if len(outcome.plan.recipes) > 1 else "chosen"
    rows = [["model", title(score.criterion), "weight", "seconds"], [chosen, number(score.value), "", ""]]
    rows += [
        [
            entry.name,
            number(entry.value),
            f"{entry.weight:.0%}" if entry.weight else "",
            f"{entry.seconds:.1f}",
        ]
        for entry in entries
    ]
    hidden = len(outcome.leaderboard) - len(entries)
    return columns(rows) + f"\n  and {hidden} more, not in the blend" * (hidden > 0)


def task_line(model: Model) -> str:
    meaning, record = model.meaning, model.record
    classes = f" ({listing(meaning.outputs)})" if meaning.task in ONE_CLASS or meaning.target.separator else ""
    names = listing([target.name for target in meaning.targets], most=3)
    learned = f"{counted(record.rows, 'row')} and {counted(len(model.schema.columns), 'column')}"
    judged = validation_line(record.cautious.plan.folding, model.roles)
    return f"{names}: {meaning.task}{classes}, learned from {learned} in {record.seconds:.1f} s. {judged}"


def decision_lines(model: Model) -> list[str]:
    """The rule for two classes, where it is one threshold other than a half."""
    decision, positive = model.cautious.decision, model.meaning.terms.positive
    if positive is None or (decision.costs is None and decision.tilt is None):
        return []
    if decision.costs is not None and len(decision.costs) > 1:
        amounts = listing([each.name for each in model.roles.amounts])
        return [f"Each row gets the answer of least expected cost, given its {amounts}."]
    if (threshold := decision.threshold(positive)) is None:
        return []
    return [f"It answers {quote(model.meaning.outputs[positive])} where that has a probability above {threshold:.3g}."]


def verdict_lines(model: Model) -> list[str]:
    cautious, trusting = model.record.cautious, model.record.trusting
    suspects = listing(list(model.record.suspects)) if model.record.suspects else ""
    lines = [f"Expected on new rows{f', without {suspects}' * bool(suspects)}: {scored(cautious.estimate.score)}."]
    lines += saving(cautious.estimate)
    if trusting:
        lines.append(f"With {suspects}, which may be a leak: {scored(trusting.estimate.score)}.")
    if cautious.test:
        lines.append(f"On the sealed test of {counted(cautious.test.rows, 'row')}: {scored(cautious.test.score)}.")
    lines += [headline_verdict(model), *decision_lines(model)]
    if rows := model.record.worth_labelling:
        lines.append(f"Rows most worth labelling next, counted from 1 below the header: {', '.join(map(str, rows))}.")
    return lines


def evaluations_of(outcome: Outcome) -> dict[str, Evaluation]:
    return {"cross-validated": outcome.estimate} | ({"sealed test": outcome.test} if outcome.test else {})


def summary(model: Model) -> str:
    parts = [
        paragraph(task_line(model)),
        leaderboard(model.record.cautious),
        simple_model(model),
        metrics(evaluations_of(model.record.cautious)),
        "\n".join(map(paragraph, verdict_lines(model))),
    ]
    return "\n\n".join(filter(None, parts))


def evaluated(evaluation: Evaluation) -> str:
    lines = [
        f"On {counted(evaluation.rows, 'row')}: {scored(evaluation.score)}.",
        *saving(evaluation),
        verdict(evaluation),
        *evaluation.notes,
    ]
    return metrics({"": evaluation}) + "\n\n" + "\n".join(map(paragraph, lines))


def inspected(model: Model) -> str:
    record = model.record
    rows = [
        [quote(column.name), column.describe() + " (may be absent)" * (column.name in model.optional)]
        for column in model.schema.columns
    ]
    holds = "It may hold training rows." if record.holds_rows else "It holds no training row."
    notes = [
        *screening_notes(record.left_out, record.suspects),
        f"Made by fitwright {record.version}. {holds}",
    ]
    needs = "Columns that new rows need:\n" + columns(rows, numeric=False) if rows else "It reads no column."
    steps = "\n  ".join(["Cleaning:", *model.cleaner.describe()]) * bool(model.cleaner.describe())
    return "\n\n".join(filter(None, [summary(model), needs, steps, "\n".join(map(paragraph, notes))]))


def written(rows: int, with_notes: int, path: str) -> str:
    noted = f" See the notes column for {counted(with_notes, 'row')}." if with_notes else ""
    return f"Wrote {counted(rows, 'answer')} to {path}.{noted}"


def exported(told: dict[str, Any], path: str) -> str:
    agreement = (
        f"On {counted(told['rows'], 'row')} it gave the same answers as predict, to within {told['difference']:.1g}."
    )
    return "\n".join(map(paragraph, [f"Saved {path}. {agreement}", *told["notes"]]))


def learner_list(learners: list[dict[str, Any]]) -> str:
    parts = []
    for heading, is_automatic in (("In every search:", True), ("By name, with --learners:", False)):
        lines = [heading]
        for each in (each for each in learners if each["automatic"] == is_automatic):
            remarks = [f"For {each['predicts'][0]} only."] * (len(each["predicts"]) == 1)
            remarks += ["Keeps training rows."] * each["keeps_rows"] + [f"Needs {each['needs']}."] * bool(each["needs"])
            settings = ", ".join(f"{name}={str(its['default']).lower()}" for name, its in each["settings"].items())
            about = " ".join([f"{each['about'][:1].upper()}{each['about'][1:]}.", *remarks])
            lines.append(paragraph(f"  {each['name']:<14} {about}", indent=" " * 17))
            lines += [paragraph(" " * 17 + settings, indent=" " * 17)] * bool(settings)
        parts.append("\n".join(lines))
    how = "Fix a setting with --set knn.k=5, try several with knn.k=3,5,9, or search knn.k=1..30."
    return "\n\n".join([*parts, f"{how}\nMost sizes and penalties of 0 are chosen for you, to suit the table."])
