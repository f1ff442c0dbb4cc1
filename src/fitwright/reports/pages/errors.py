"""The part of a report that shows how the answers meet the truth."""

from collections.abc import Iterator

import numpy as np

from fitwright.data.spelling import quote
from fitwright.diagnosis.curves import Confusion, Curve, OfClasses, OfNumber, OfRanking
from fitwright.diagnosis.evidence import Evidence
from fitwright.model.model import Model
from fitwright.model.spread import COVERAGE
from fitwright.reports.pages.charts import MOST_NUMBERED, Bar, Series, bars, diagonal, level, matrix, plot, upright
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Text
from fitwright.reports.pages.scales import Scale
from fitwright.reports.words import percent, shortened, title

MOST_LABELS, MOST_CONFUSIONS = 15, 6


def error_blocks(model: Model, evidence: Evidence) -> Iterator[Block]:
    if classes := evidence.classes:
        yield Figures(list(_of_classes(model, classes)))
        yield from _by_label(classes) if len(classes.by_label) > 2 or not classes.confusion else ()
    for each in evidence.numbers:
        yield from [Text(shortened(each.target, 100), "heading")] * (len(model.meaning.outputs) > 1)
        yield Figures(list(_of_number(each, is_training=evidence.evaluation is None)))
    if evidence.numbers and (hidden := len(model.meaning.outputs) - len(evidence.numbers)):
        yield Text(f"{hidden:,} more targets are not drawn.")
    if evidence.ranking:
        yield Figures(list(_of_ranking(evidence.ranking)))


def _shares(label: str) -> Scale:
    return Scale(label, (0, 1), is_share=True)


def _marked(curve: Curve) -> Series:
    return Series("marked", curve.x, curve.y, low=curve.low, high=curve.high)


def _lines(curves: tuple[Curve, ...]) -> list[Series]:
    return [Series("line", each.x, each.y, each.name * (len(curves) > 1), at) for at, each in enumerate(curves)]


def _of_classes(model: Model, found: OfClasses) -> Iterator[Figure]:
    positive, outputs = model.meaning.terms.positive, model.meaning.outputs
    straight = Series("guide", (0, 1), (0, 1))
    if found.confusion:
        yield from _confusion(found.confusion, len(outputs))
    if found.roc:
        which = f"For {quote(found.roc[0].name)}." if len(found.roc) == 1 else "Each against the rest."
        which = (
            f"The {len(found.roc)} commonest, each against the rest." if 1 < len(found.roc) < len(outputs) else which
        )
        chart = plot(_shares("false positive rate"), _shares("true positive rate"), straight, *_lines(found.roc))
        yield Figure("ROC curve", f"{which} The diagonal is chance.", chart)
        guides = [level(found.precision[0].y[-1])] * (len(found.precision) == 1)
        chart = plot(_shares("recall"), _shares("precision"), *guides, *_lines(found.precision))
        yield Figure(
            "Precision and recall",
            "Finding more cases brings more false alarms." + " The level line is chance." * bool(guides),
            chart,
        )
    about = (
        "each label" if not found.confusion else "the likeliest class" if positive is None else quote(outputs[positive])
    )
    curve = found.calibration
    ends, guide = diagonal(curve.x, curve.y, *(each for each in (curve.low, curve.high) if each is not None))
    given, seen = (Scale(label, ends, is_share=True) for label in ("probability given", "how often it was so"))
    caption = f"For {about}. On the diagonal, the probabilities mean what they say. The band is a 95% interval."
    yield Figure("Calibration", caption, plot(given, seen, guide, _marked(curve)))
    if by := found.threshold:
        decision = model.cautious.decision
        is_half = decision.tilt is None and decision.mixtures is None
        used = decision.threshold(positive) if positive is not None else 0.5 if is_half else None
        guides = [] if used is None else [upright(used, f"the model's threshold, {percent(used)}")]
        scale = Scale(title(by.name), is_share=by.name == "error rate")
        chart = plot(_shares(f"threshold for {about}"), scale, *guides, Series("line", by.x, by.y))
        name = title(by.name).removesuffix(" a row")
        caption = (
            "With every error counted alike; --cost says otherwise."
            if by.name == "error rate"
            else "What other thresholds would give."
        )
        yield Figure(f"{name[0].upper()}{name[1:]} against threshold", caption, chart)
    if by := found.abstaining:
        chart = plot(
            _shares("rows answered, surest first"), Scale("error rate", [0], is_share=True), Series("line", by.x, by.y)
        )
        yield Figure("Answering only when sure", "What is gained by passing the doubtful rows to a person.", chart)


def _confusion(found: Confusion, classes: int) -> Iterator[Figure]:
    counts, labels = found.counts, found.labels
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    caption = "Shaded by the share of each true class." + f" The {len(labels)} commonest classes." * (
        classes > len(labels)
    )
    texts = [
        [f"{each:,}" if each < 10_000 or len(labels) < 4 else f"{each / 1000:.0f}k" for each in row]
        for row in counts.tolist()
    ]
    yield Figure("Confusion matrix", caption, matrix(labels, shares, texts, "true", "answered"))
    wrong = counts * (1 - np.eye(len(labels), dtype=int))
    if len(labels) > MOST_NUMBERED and wrong.any():
        worst = np.array(np.unravel_index(np.argsort(-wrong.ravel(), kind="stable")[:MOST_CONFUSIONS], wrong.shape)).T
        items = [
            Bar(
                f"{shortened(labels[true], 15)} → {shortened(labels[said], 15)}",
                wrong[true, said],
                f"{wrong[true, said]:,}",
            )
            for true, said in worst
            if wrong[true, said]
        ]
        yield Figure(
            "Commonest confusions", "Rows of one class that were taken for another.", bars(Scale(ticks=()), items)
        )


def _by_label(found: OfClasses) -> Iterator[Block]:
    labels = [each for each in found.by_label if each[1]]
    if len(labels) > MOST_LABELS:
        yield Text(f"The {MOST_LABELS} of {len(labels):,} that are missed most often:")
        labels = sorted(labels, key=lambda each: (each[3] + 1) / (each[1] + 2))[:MOST_LABELS]
    rows = [
        [shortened(name), f"{has:,}", percent(right / has), percent(right / given) if given else "n/a"]
        for name, has, given, right in labels
    ]
    yield Grid([["class" if found.confusion else "label", "rows", "recall", "precision"], *rows])


def _of_number(found: OfNumber, is_training: bool) -> Iterator[Figure]:
    dots, (ends, guide) = found.dots, diagonal(found.dots.x, found.dots.y)
    chart = plot(Scale("predicted", ends), Scale("actual", ends), guide, Series("cloud", dots.x, dots.y))
    yield Figure("Actual against predicted", f"Each of {len(dots.x):,} dots is a row. The diagonal is perfect.", chart)
    misses = Series("cloud", dots.x, dots.y - dots.x, colour=5)
    chart = plot(Scale("predicted"), Scale("actual less predicted"), misses, level(0), _marked(found.misses))
    yield Figure("Residuals", "The line is their mean. A bend in it is something that the model has missed.", chart)
    chart = plot(
        Scale("actual less predicted"),
        Scale("rows", [0]),
        Series("bars", found.histogram.x, found.histogram.y),
        upright(0),
    )
    yield Figure("Sizes of the errors", "The bars at the ends include all that lie beyond them.", chart)
    if found.coverage:
        chart = plot(
            Scale("predicted"),
            Scale("inside the interval", (0.7, 1), is_share=True),
            level(COVERAGE),
            _marked(found.coverage),
        )
        caption = (
            f"These rows set the overall {COVERAGE:.0%}. Look for stretches where it fails."
            if is_training
            else f"It should be {COVERAGE:.0%}."
        )
        yield Figure("Interval coverage", caption, chart)
    if curve := found.quantiles:
        chart = plot(_shares("quantile"), _shares("rows below it"), Series("guide", (0, 1), (0, 1)), _marked(curve))
        yield Figure("Quantiles", "On the diagonal, each is what it claims to be.", chart)


def _of_ranking(found: OfRanking) -> Iterator[Figure]:
    depths = found.relevance.x.tolist()
    ticks = [(each, str(each)) for each in depths if len(depths) < 8 or each == 1 or each % 5 == 0]
    chart = plot(Scale("rows shown", ticks=ticks), Scale("NDCG", [1]), *_lines(found.by_depth))
    yield Figure("Quality by length of list", "1 is the best possible order.", chart)
    chart = plot(Scale("place in the list", ticks=ticks), Scale("mean relevance", [0]), _marked(found.relevance))
    yield Figure("Relevance by place", "The steeper its fall, the better. The band is a 95% interval.", chart)
