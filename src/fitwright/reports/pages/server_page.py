"""The page of a running server: a row to try, traffic, live loss, drift, and a store's decisions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitwright.data.describing import brief
from fitwright.data.spelling import counted, listing, quote
from fitwright.data.table import Column
from fitwright.model.model import Model
from fitwright.monitoring.column_drift import FEWEST_ROWS
from fitwright.monitoring.drift import Drift
from fitwright.monitoring.history import PERSON, History, LiveLoss
from fitwright.reports import drift as of_drift
from fitwright.reports import store as of_store
from fitwright.reports.pages.charts import Bar, Series, bars, level, plot
from fitwright.reports.pages.drift_page import drift_figures
from fitwright.reports.pages.page import Block, Field, Figure, Figures, Form, Grid, Page, Points, Text, Tile, sections
from fitwright.reports.pages.scales import Scale
from fitwright.reports.text import scored
from fitwright.reports.words import number, percent, shortened, title

MOST_BARS, MOST_CLASSES, MOST_DECISIONS, MOST_PROMOTIONS = 8, 6, 15, 8
TRAFFIC_BARS, FEWEST_MINUTES = 60, 15


@dataclass(frozen=True)
class Activity:
    name: str
    version: str
    rows: int
    refused: int
    minutes: list[int]  # the rows predicted in each, up to now


@dataclass(frozen=True)
class Trial:
    """A row in the form. Once it is sent, a row of `predict` and one of `explain`."""

    row: dict[str, str]
    answer: dict[str, Any] | None = None
    reasons: dict[str, Any] | None = None
    error: str = ""


def server_page(
    model: Model, activity: Activity, trial: Trial, history: History | None, loss: LiveLoss, drift: Drift | None
) -> Page:
    is_tested, name = drift is not None and drift.rows >= FEWEST_ROWS, title(loss.expected.criterion)
    live = loss.score.value if loss.score else None
    tiles = [
        Tile(
            "rows predicted", f"{activity.rows:,}", f"since the start; {counted(activity.refused, 'request')} refused"
        ),
        Tile(f"expected {name}", number(loss.expected.value), "on held-out training rows"),
        Tile(f"live {name}", number(live), f"on {counted(loss.rows, 'labelled row')}"),
        Tile(
            "columns that drifted",
            f"{len(drift.drifted):,}" if drift and is_tested else "n/a",
            f"in the latest {counted(drift.rows if drift else 0, 'row')}",
        ),
    ]
    findings = [
        *(of_store.alerts(history, history.name) if history else ()),
        *(of_drift.drift_findings(drift) if drift else ()),
    ]
    parts = sections(
        try_a_row=_trial(model, trial),
        traffic_and_live_loss=[Figures([traffic_figure(activity.minutes), _loss(loss)], is_roomy=True)],
        drift=_drift(drift),
        promotions=_promotions(history),
    )
    subtitle = f"Version {activity.version}, predicting {listing([each.name for each in model.meaning.targets], 3)}"
    lead = of_store.status_lines(history) if history else ()
    return Page(
        activity.name,
        subtitle,
        lead,
        tiles,
        "Alerts",
        findings,
        "",
        parts,
        footnote="Reload it for the latest figures.",
    )


def _trial(model: Model, trial: Trial) -> Iterator[Block]:
    if trial.error:
        yield Text(trial.error)
    if trial.answer:
        told = [f"{name} {_spelled(value)}" for name, value in trial.answer.items() if name.startswith("prediction")]
        told = (
            [_spelled(trial.answer["prediction"])]
            if "prediction" in trial.answer
            else [each.removeprefix("prediction_") for each in told]
        )
        if "lower" in trial.answer:
            told[0] += f" (90% interval {number(trial.answer['lower'])} to {number(trial.answer['upper'])})"
        yield Text(f"Prediction: {', '.join(told[:20])}", "heading")
        reasons = [value for name, value in (trial.reasons or {}).items() if name.startswith("reason_") and value]
        if points := [*reasons, *[f"Note: {trial.answer['notes']}"] * bool(trial.answer["notes"])]:
            yield Points(points)
        yield Figures([*_chances(trial.answer), *_contributions(model, trial.reasons)], is_roomy=True)
    fields = [Field(column.name, trial.row[column.name], column.clear_levels) for column in model.schema.columns]
    yield Form(fields, "Predict", "#section-1")


def _spelled(value: Any) -> str:
    return number(value) if isinstance(value, float) else shortened(str(value)) or "none"


def _chances(answer: dict[str, Any]) -> Iterator[Figure]:
    chances = [
        (value, name.removeprefix("probability_")) for name, value in answer.items() if name.startswith("probability_")
    ]
    if items := [Bar(name, value, percent(value)) for value, name in sorted(chances, reverse=True)[:MOST_CLASSES]]:
        yield Figure("Probabilities", "The likeliest first.", bars(Scale(spans=[1], is_share=True), items))


def _contributions(model: Model, reasons: dict[str, Any] | None) -> Iterator[Figure]:
    if not reasons:
        return
    parts = {
        name.removeprefix("contribution_"): value for name, value in reasons.items() if name.startswith("contribution_")
    }
    is_chance = bool(model.meaning.target.labels)
    spell = percent if is_chance else number
    items = [
        Bar(
            name,
            value,
            f"{'+' * (value > 0)}{brief(100 * value, 2) + ' points' if is_chance else brief(value, 3)}",
            colour=int(value < 0),
        )
        for name, value in sorted(parts.items(), key=lambda each: -abs(each[1]))[:MOST_BARS]
        if value
    ]
    what = f"The chance of {quote(reasons['explained'].removeprefix('probability_'))}" if is_chance else "The answer"
    caption = f"{what} is {spell(reasons['baseline'])} for typical rows, and {spell(reasons['value'])} for this one."
    yield Figure("Why", caption, bars(Scale(is_share=is_chance), items) if items else None)


def traffic_figure(minutes: list[int]) -> Figure:
    step = math.ceil(len(minutes) / TRAFFIC_BARS)
    padding = max(FEWEST_MINUTES - len(minutes), -len(minutes) % step)
    means = np.pad(minutes, (padding, 0)).reshape(-1, step).mean(axis=1)
    edges = step * np.arange(-len(means), 1)
    ticks = [(at, f"{-at:,} min ago" if at else "now") for at in (int(edges[0]), 0)]
    chart = plot(Scale(ticks=ticks), Scale("rows a minute", spans=[0, 5]), Series("bars", edges, means))
    return Figure("Traffic", "Rows predicted since the server started, for up to a day.", chart)


def _loss(loss: LiveLoss) -> Figure:
    known = [each for each in loss.stretches if each.value is not None]
    if not known:
        so_far = f" So far: {scored(loss.score)}." if loss.score else ""
        return Figure("Live loss", f"It is drawn once enough true answers have been sent to /feedback.{so_far}", None)
    lines = {each.version: [other for other in known if other.version == each.version] for each in known[::-1]}
    series = [
        Series(
            "marked", [each.last_row for each in its], [each.value or 0 for each in its], f"version {version}", at % 4
        )
        for at, (version, its) in enumerate(lines.items())
    ]
    expected = [] if loss.expected.value is None else [loss.expected.value]
    guides = [level(each, "expected") for each in expected]
    chart = plot(
        Scale("labelled rows, oldest first", spans=[0]),
        Scale(title(loss.expected.criterion), spans=expected),
        *series[::-1],
        *guides,
    )
    return Figure("Live loss", "The latest labels, each scored by the version that was serving.", chart)


def _drift(drift: Drift | None) -> Iterator[Block]:
    if drift is None:
        yield Text("Drift cannot be tested: the model has no portrait of its training rows, or the log cannot be read.")
        return
    yield Text(" ".join([of_drift.headline(drift), *of_drift.score_lines(drift)[1:]]))
    yield from drift_figures(drift, 6)


def _promotions(history: History | None) -> Iterator[Block]:
    if history is None:
        yield Text("A model file never changes. To keep labels and learn from them, serve a store.")
        return
    promoted = [each for each in history.decisions if each.kind == "promoted"][-MOST_PROMOTIONS:]
    items = [
        Bar(
            f"version {each.version} over {facts['from']}",
            facts["second"],
            f"{number(facts['first'])} → {number(facts['second'])}",
            mark=facts["first"],
        )
        for each in promoted
        if (facts := each.evidence)
    ]
    if items:
        caption = (
            "Bars are the challengers, and black ticks the champions that they beat, on rows that neither had seen."
        )
        yield Figures([Figure("Promotions", caption, bars(Scale(title(history.criterion)), items), is_wide=True)])
    else:
        yield Text("No challenger has been promoted yet.")
    rows = [
        [of_store.moment(each.time), each.text + " (By a person.)" * (each.by == PERSON)]
        for each in history.decisions[: -MOST_DECISIONS - 1 : -1]
    ]
    yield Grid([["when (UTC)", "decision"], *rows], 2)


def plain_trial(columns: Sequence[Column], row: dict[str, str], answer: dict[str, Any]) -> Iterator[Block]:
    """For a model that takes no labels."""
    fields = [Field(each.name, row[each.name], each.clear_levels) for each in columns]
    yield Form(fields, "Try", "/#section-1")
    if shown := [
        [name, brief(cell) if isinstance(cell, float) else str(cell)]
        for name, cell in answer.items()
        if cell is not None
    ]:
        yield Grid([["answer", ""], *shown], 2)
