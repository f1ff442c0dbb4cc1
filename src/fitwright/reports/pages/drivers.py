"""The part of a report that shows what the model goes by."""

from collections.abc import Iterator

import numpy as np

from fitwright.data.spelling import quote
from fitwright.data.table import Kind
from fitwright.diagnosis.evidence import Evidence
from fitwright.explanation import effects
from fitwright.explanation.importance import Importances
from fitwright.explanation.interactions import Joint
from fitwright.model.meaning import Meaning
from fitwright.model.model import Model
from fitwright.problem.target import Task
from fitwright.reports.pages.charts import Bar, Series, bars, plot
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Text
from fitwright.reports.pages.scales import Scale
from fitwright.reports.words import number, percent, shortened, title

MOST_BARS = 12


def driver_blocks(model: Model, evidence: Evidence) -> Iterator[Block]:
    meaning = model.meaning
    if evidence.importance and evidence.importance.columns:
        yield Figures([_importance(evidence.importance)])
    if evidence.effects:
        rows = "some rows" if evidence.rows else "made-up typical rows"
        yield Text("Effects", "heading")
        yield Text(
            f"The answers for {rows} as one column is changed and the rest stay. Blue is their mean, and grey are "
            "single rows. This is what the model does, not proof of a cause."
        )
        yield Figures([_effect(meaning, each) for each in evidence.effects])
    if not evidence.interactions:
        return
    yield Text("Interactions", "heading")
    strong = [each for each in evidence.interactions if each.is_strong]
    if not strong:
        first = evidence.interactions[0]
        pair = " with ".join(map(quote, first.columns))
        yield Text(
            f"No pair is both strong and borne out by the labels. "
            f"The strongest pair, {pair}, makes {percent(first.share)} of the variation."
        )
        return
    scale = " in log-odds" * bool(meaning.target.labels)
    yield Text(f"Pairs in which the effect of one column depends on the other, by their share of the variation{scale}.")
    yield Grid(
        [
            ["column", "with", "share"],
            *([*map(shortened, each.columns), percent(each.share)] for each in strong),
        ],
        2,
    )
    yield Figures([_joint(meaning, each.joint) for each in strong if each.joint])


def _importance(found: Importances) -> Figure:
    shown = [each for each in found.columns if each.column is not None]
    items = [
        Bar(
            each.column or "",
            each.rise,
            f"{each.rise:.2g}" if abs(each.rise) < 0.01 else number(each.rise),
            each.low,
            each.high,
            0 if each.is_driver else 5,
        )
        for each in shown[:MOST_BARS]
    ]
    caption = (
        f"How much worse {title(found.criterion)} gets on {found.rows:,} rows when a column is shuffled, with 95% "
        "intervals. Grey ones are slight or within noise. Columns that repeat each other share their importance."
    )
    caption += f" {len(shown) - MOST_BARS} weaker ones are not drawn." * (len(shown) > MOST_BARS)
    for rest in (each for each in found.columns if each.column is None):
        caption += f" Shuffling the other {found.others:,} together does a harm of {number(rest.rise)}."
    return Figure("Importance", caption, bars(Scale(f"harm to {title(found.criterion)}"), items), is_wide=True)


def _answer_scale(meaning: Meaning, output: str) -> Scale:
    if meaning.target.labels:
        return Scale(f"chance of {quote(shortened(output, 30))}", is_share=True)
    return Scale("score" if meaning.task is Task.RANKING else shortened(output, 40))


def _along(grid: effects.Grid) -> tuple[Scale, np.ndarray]:
    name, values = shortened(grid.column, 40), grid.values
    if not grid.is_ordered:
        ticks = [(at, shortened(label, max(36 // len(values), 3))) for at, label in enumerate(grid.labels)]
        return Scale(name, (-0.4, len(values) - 0.6), ticks=ticks), np.arange(len(values))
    if grid.kind is Kind.TIME:
        return Scale(name, ticks=[(values[at], grid.labels[at]) for at in (0, -1)]), values
    middle = values[len(values) // 2]
    return Scale(name, is_log=bool(values[0] > 0 and values[-1] - middle > 10 * (middle - values[0]))), values


def _effect(meaning: Meaning, effect: effects.Effect) -> Figure:
    grid, scale = effect.grid, _answer_scale(meaning, effect.output)
    if grid.is_ordered:
        along, x = _along(grid)
        return Figure(
            shortened(grid.column),
            "",
            plot(along, scale, Series("faint", x, effect.rows), Series("line", x, effect.mean)),
        )
    spell = percent if scale.is_share else number
    items = [
        Bar(grid.labels[at], effect.mean[at], spell(effect.mean[at]), others=effect.rows[:, at])
        for at in np.argsort(-effect.mean)
    ]
    return Figure(shortened(grid.column), "", bars(scale, items, as_dots=True))


def _joint(meaning: Meaning, joint: Joint) -> Figure:
    along, x = _along(joint.along)
    lines = [
        Series("line" if joint.along.is_ordered else "marked", x, means, label, at)
        for at, (label, means) in enumerate(zip(joint.lines.labels, joint.means, strict=True))
    ]
    chart = plot(along, _answer_scale(meaning, joint.output), *lines)
    return Figure(
        f"{shortened(joint.along.column, 30)} with {shortened(joint.lines.column, 30)}",
        f"A line for each value of {quote(joint.lines.column)}.",
        chart,
    )
