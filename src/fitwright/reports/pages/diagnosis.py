"""The parts of a report that say where the model falls short, and why."""

from collections.abc import Iterator

import numpy as np

from fitwright.data.spelling import counted, listing
from fitwright.diagnosis.capacity import Capacity, Complexity
from fitwright.diagnosis.evidence import Evidence
from fitwright.diagnosis.learning_curve import LearningCurve
from fitwright.diagnosis.mislabels import MOST_ROWS, MOST_SHARE, Mislabels
from fitwright.diagnosis.mismatch import Mismatch
from fitwright.diagnosis.shift import FEWEST_ROWS
from fitwright.diagnosis.slices import Slice, Slices
from fitwright.evaluation.training_loss import UNNAMED
from fitwright.model.model import Model
from fitwright.reports.cautions import learning_words, mismatch_words, slice_words
from fitwright.reports.pages.charts import Bar, Series, bars, diagonal, plot
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Text
from fitwright.reports.pages.scales import Scale
from fitwright.reports.words import number, percent, shortened, title

MOST_DOUBTS, MOST_SHIFTS = 15, 15
VERDICTS = {"near the best": 0, "overfits": 1, "underfits": 2}


def diagnosis_blocks(model: Model, evidence: Evidence) -> Iterator[Block]:
    capacity, curve = evidence.capacity, evidence.learning
    figures = (
        [] if capacity is None else [*_fits(capacity), *(_complexity(each, capacity.loss) for each in capacity.curves)]
    )
    if capacity and capacity.fits:
        yield Text(_fit_words(capacity))
    if curve:
        yield Text(learning_words(curve))
        figures.append(_learning(curve))
    yield from [Figures(figures)] * bool(figures)
    if evidence.slices:
        yield Text("Where it does worst", "heading")
        yield from _slices(evidence.slices, bool(model.meaning.target.labels))
    if evidence.mislabels:
        yield Text("Rows that may be mislabelled", "heading")
        yield from _doubts(evidence.mislabels, model)


def _fit_words(capacity: Capacity) -> str:
    best = min(capacity.fits, key=lambda each: each.held_out)
    told = (
        f"The best single trial, {best.name}, has {title(capacity.loss)} {number(best.training)} on rows that it "
        f"learned from and {number(best.held_out)} on others, where a constant has {number(capacity.constant)}."
    )
    told += " That loss is the one that the search minimises, in units of its own." * (capacity.loss == UNNAMED)
    if best.held_out > 0.98 * capacity.constant:
        told += " Nothing that it learned carries over."
    elif best.held_out - best.training > 0.25 * min(best.held_out, capacity.constant - best.training):
        told += " That gap is overfitting. The headline score is of held-out rows, so it allows for it."
    else:
        told += " The gap is small, so it overfits little."
    for verdict, words in (
        ("underfits", "Behind even on their own rows, so too simple or trained too briefly"),
        ("overfits", "Behind through overfitting"),
    ):
        if names := [each.name for each in capacity.fits if each.verdict == verdict]:
            told += f" {words}: {listing(names, most=4)}."
    return told


def _fits(capacity: Capacity) -> Iterator[Figure]:
    if not capacity.fits:
        return
    losses, name = np.array([(each.training, each.held_out) for each in capacity.fits]), title(capacity.loss)
    ends, guide = diagonal(losses, [capacity.constant] * bool(np.ptp(losses[:, 1]) < 0.5 * np.ptp(losses)))
    dots = [
        Series("dots", losses[chosen, 0], losses[chosen, 1], verdict, colour)
        for verdict, colour in VERDICTS.items()
        if (chosen := np.array([each.verdict == verdict for each in capacity.fits])).any()
    ]
    chart = plot(Scale(f"{name} on its own rows", ends), Scale(f"{name} on held-out rows", ends), guide, *dots)
    caption = "A dot for each trial. Height above the diagonal is overfitting; far right along it is underfitting."
    yield Figure("Training against validation", caption, chart)


def _both(x: np.ndarray, training: np.ndarray, held_out: np.ndarray) -> tuple[Series, Series]:
    return Series("marked", x, held_out, "held-out rows"), Series("line", x, training, "its own rows", 1)


def _complexity(curve: Complexity, loss: str) -> Figure:
    is_log = bool(curve.values[0] > 0 and curve.values[-1] > 10 * curve.values[0])
    chart = plot(
        Scale(curve.setting, is_log=is_log), Scale(title(loss)), *_both(curve.values, curve.training, curve.held_out)
    )
    best = f"Held-out loss is least with {curve.setting} at {curve.values[curve.held_out.argmin()]:g}."
    if (curve.learner, curve.setting) == ("tree", "leaves"):
        return Figure(
            "Complexity of one tree", f"With few leaves it underfits, and with many it overfits. {best}", chart
        )
    return Figure(f"Complexity of {curve.learner}", best, chart)


def _learning(curve: LearningCurve) -> Figure:
    chart = plot(
        Scale("rows learned from", is_log=True),
        Scale(title(curve.loss)),
        *_both(curve.rows, curve.training, curve.held_out),
    )
    return Figure("Learning curve", f"The trial {curve.trial}, trained again on fewer rows.", chart)


def _slices(found: Slices, has_classes: bool) -> Iterator[Block]:
    allowing = f"allowing for the {found.tried:,} slices of one or two columns that could be tried"
    allowing += (
        ", and for close calls being hard for any model" if has_classes else ", and for errors growing with size"
    )
    if found.weak:
        yield Text(f"These are worse than the rest even after {allowing}.")
        yield _slice_table(found.weak, found.loss)
    else:
        yield Text(f"No slice is clearly weak, after {allowing}.")
    if found.harder:
        yield Text("These have more errors too, but the model keeps most of its edge over a guess there.")
        yield _slice_table(found.harder, found.loss)


def _slice_table(slices: tuple[Slice, ...], loss: str) -> Grid:
    rows = [
        [
            slice_words(each),
            f"{each.inside.rows:,}",
            f"{number(each.inside.value)} ± {number(each.inside.high - each.inside.value)}",
            number(each.outside.value),
        ]
        for each in slices
    ]
    return Grid([["where", "rows", title(loss), "elsewhere"], *rows])


def _doubts(found: Mislabels, model: Model) -> Iterator[Block]:
    has_classes, doubts = bool(model.meaning.target.labels), found.doubts[:MOST_DOUBTS]
    if found.share:
        told = f"About {percent(found.share)} of the labels seem wrong, or hang on something that the table lacks."
    elif found.bound is None:
        told = "The errors show no sign of widespread wrong labels."
    elif found.bound > MOST_SHARE:
        told = "The model is never sure enough to tell wrong labels from chance."
    else:
        told = (
            f"Where the model is surest, {percent(found.bound)} of labels disagree, so few more can be wrong at random."
        )
    if not doubts:
        yield Text(f"{told} None of the {counted(found.checked, 'row')} stands out.")
        return
    count = f"At least {MOST_ROWS:,}" if len(found.doubts) == MOST_ROWS else f"{len(found.doubts):,}"
    yield Text(f"{told} {count} in {counted(found.checked, 'row')} are surprising, the most surprising first:")
    is_several, is_shown = len({each.target for each in found.doubts}) > 1, bool(doubts[0].given)
    if not is_shown:
        cited = ", ".join(f"{each.row}{f' ({shortened(each.target, 30)})' * is_several}" for each in doubts)
        yield Text(f"Rows {cited}. --include-rows prints their contents.")
        return
    header = ["row", *["target"] * is_several, "chance of its label" if has_classes else "miss, in half-intervals"]
    rows = [[*header, "label", "expected", *(shortened(name, 24) for name in doubts[0].cells)]]
    for each in doubts:
        strength = percent(each.strength) if has_classes else f"{each.strength:.1f}"
        cells = (shortened(cell, 30) for cell in (each.given, each.expected, *each.cells.values()))
        rows.append([str(each.row), *[shortened(each.target, 30)] * is_several, strength, *cells])
    yield Grid(rows, text_columns=1 + is_several)


def real_use_blocks(found: Mismatch | None) -> Iterator[Block]:
    if found is None:
        return
    yield Text(f"From {counted(found.rows, 'row')} of real use. {mismatch_words(found)}")
    stages = {
        "train: its own rows": found.training,
        "train-dev: held out": found.held_out,
        "dev: real use": found.real_use,
    }
    items = [Bar(name, each.value, number(each.value), each.low, each.high) for name, each in stages.items() if each]
    caption = "The step from train to train-dev is overfitting. The step from there to dev is data mismatch."
    yield Figures(
        [Figure("Overfitting or mismatch", caption, bars(Scale(title(found.criterion)), items, as_dots=True))]
    )
    if found.shifts:
        rows = [
            [shortened(each.column), shortened(each.where), percent(each.before), percent(each.after)]
            for each in found.shifts[:MOST_SHIFTS]
        ]
        yield Text(
            f"The samples differ in {counted(len(found.shifts), 'column')}, by more than noise and by enough to matter:"
        )
        yield Grid([["column", "being", "training", "real use"], *rows], text_columns=2)
    elif found.rows < FEWEST_ROWS:
        yield Text(f"Comparing the columns needs {FEWEST_ROWS} rows.")
    else:
        yield Text("No column differs by more than noise and by enough to matter.")
