"""A forecaster in words."""

from fitwright.data.spelling import counted, listing
from fitwright.forecasting.model import ForecastModel
from fitwright.model.record import Evaluation
from fitwright.reports import text
from fitwright.reports.words import Finding, columns, number, paragraph, percent, title

MOST_ENTRIES = 10
FEW_TESTS = 100


def subject(model: ForecastModel) -> str:
    outline, series = model.outline, model.record.series
    seasons = " and ".join(map(str, outline.seasons))
    return (
        f"{listing([outline.target.name])} for {series:,} series, {outline.frequency.words}, "
        f"{counted(outline.horizon, outline.frequency.noun)} ahead, "
        + (
            f"with {'seasons' if len(outline.seasons) > 1 else 'a season'} of {seasons}"
            if seasons
            else "with no season"
        )
    )


def reading_lines(model: ForecastModel) -> list[str]:
    outline, goal = model.outline, model.goal
    fixed = [each.name for each in outline.attributes if each.name not in outline.key]
    lines = [f"Known in advance: {listing([each.name for each in outline.inputs], 8)}."] * bool(outline.inputs)
    lines += [f"Fixed for each series: {listing(fixed, 8)}."] * bool(fixed)
    lines += [f"Holidays: {outline.holidays}."] * bool(outline.holidays)
    if goal.name == "cost":
        lines.append(
            f"A unit short costs {goal.under:g} and a unit over {goal.over:g}, so the prediction is the amount that "
            f"suffices {percent(goal.level or 0)} of the time."
        )
    return lines


def verdict(evaluation: Evaluation, model: ForecastModel) -> list[str]:
    if not evaluation.comparisons:
        return ["The history is too short to test a forecast on. Do not rely on it."]
    best, noun = evaluation.comparisons[0], model.outline.frequency.noun
    how = {"better": "beats", "level": "is within noise of", "worse": "is worse than"}[best.outcome]
    what = "repeating the last value" if best.baseline == "naive" else f"the {best.baseline} forecast"
    lines = [f"It {how} {what}, which gets {number(best.value)}."]
    if best.saving and best.saving > 0 and best.value:
        lines.append(
            f"That saves {number(best.saving)} a series a {noun} ({percent(best.saving / best.value)})"
            + f", or about {number(best.saving * model.record.forecasts)} over the whole forecast."
            * (evaluation is model.record.estimate)
        )
        lines[-1] = lines[-1].removesuffix(".") + "."
    return lines


def expectation(model: ForecastModel) -> list[str]:
    record = model.record
    origins = counted(record.origins, "origin")
    tested = f"In {record.estimate.rows:,} backtests from {origins}: {text.scored(record.estimate.score)}."
    return [*[tested] * bool(record.estimate.rows), *verdict(record.estimate, model)]


def leaderboard_rows(model: ForecastModel, most: int = MOST_ENTRIES) -> list[list[str]]:
    score, entries = model.record.estimate.score, model.record.leaderboard
    shown = [each for at, each in enumerate(entries) if each.weight or at < most]
    return [
        ["method", title(score.criterion), "weight"],
        ["blend", number(score.value), ""],
        *([each.name, number(each.value), percent(each.weight) if each.weight else ""] for each in shown),
    ]


def summary(model: ForecastModel) -> str:
    parts = ["\n".join(map(paragraph, [f"Forecast of {subject(model)}.", *reading_lines(model)]))]
    if model.record.estimate.rows:
        parts += [columns(leaderboard_rows(model)), text.metrics({"": model.record.estimate})]
    return "\n\n".join([*parts, "\n".join(map(paragraph, expectation(model)))])


def evaluated(evaluation: Evaluation, model: ForecastModel) -> str:
    lines = [f"On {counted(evaluation.rows, 'row')}: {text.scored(evaluation.score)}.", *verdict(evaluation, model)]
    return f"{text.metrics({'': evaluation})}\n\n" + "\n".join(map(paragraph, [*lines, *evaluation.notes]))


def findings(model: ForecastModel) -> list[Finding]:
    estimate, outline, found = model.record.estimate, model.outline, []
    if not estimate.rows:
        return [Finding("serious", "untested", "The history is too short for a backtest.", "Give a longer one.")]
    if estimate.comparisons[0].outcome == "worse":
        told = f"The backtests favour {estimate.comparisons[0].baseline}."
        found.append(Finding("serious", "worse_than_naive", told, "The series may have changed their ways lately."))
    if estimate.rows < FEW_TESTS:
        told = f"Only {estimate.rows} forecasts could be tested, so the score and the intervals are rough."
        found.append(Finding("caution", "few_backtests", told, "Give a longer history, or more series like it."))
    if (tried := model.record.steps[-1].ahead) < outline.horizon:
        told = f"The backtests reach {tried:,} of the {counted(outline.horizon, outline.frequency.noun)} ahead."
        found.append(Finding("caution", "untested_steps", told, "Trust the later ones less, or give a longer history."))
    if missing := [each for each in outline.frequency.seasons if each not in outline.seasons]:
        told = f"No season of {counted(missing[0], outline.frequency.noun)} is used."
        found.append(Finding("note", "unseen_season", told, "It needs more than one whole season of history."))
    return found
