"""A comparison of two models, as plain text."""

from fitwright.data.spelling import counted
from fitwright.evaluation.contest import Contest
from fitwright.reports.text import metrics, scored
from fitwright.reports.words import number, paragraph, title


def contest_verdict(contest: Contest) -> str:
    gap, name = contest.difference, title(contest.difference.criterion)
    if not contest.is_fair:
        return "These rows cannot say which is better. Give rows that neither model has learned from."
    if gap.value is None or gap.low is None or gap.high is None:
        return f"These rows are too few to compare the models by {name}."
    if gap.low == gap.high == 0:
        return f"The models score exactly alike by {name}."
    chance = "p < 0.001" if contest.p_value < 0.001 else f"p = {contest.p_value:.2g}"
    told = f"B less A is {number(gap.value)} in {name} (95% interval {number(gap.low)} to {number(gap.high)}, {chance})"
    if contest.better:
        return f"{contest.better.upper()} is better by more than noise. {told}."
    return f"Neither is better by more than noise. {told}. Four times the rows would halve that interval."


def contest_text(contest: Contest, a: str, b: str) -> str:
    lines = [
        f"{letter}{f' ({name})' * bool(name)}: {scored(evaluation.score)}."
        for letter, name, evaluation in (("A", a, contest.a), ("B", b, contest.b))
    ]
    if alone := contest.right_alone:
        lines.append(f"Only A is right on {counted(alone[0], 'row')}, and only B on {alone[1]:,}.")
    lines += [contest_verdict(contest), *contest.notes]
    table = metrics({"A": contest.a, "B": contest.b})
    return f"On the same {counted(contest.a.rows, 'row')}:\n\n{table}\n\n" + "\n".join(map(paragraph, lines))
