"""Whether a batch is fit to learn from: its cells, its inputs and its labels, against what a model knows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fitwright.data.describing import brief
from fitwright.data.raw import DEFAULTS, RawTable
from fitwright.data.spelling import quote
from fitwright.data.table import Kind
from fitwright.model.meaning import Meaning
from fitwright.model.model import Model
from fitwright.model.portrait import Misses
from fitwright.monitoring.history import INPUTS, LABELS, SCHEMA, BatchRecord
from fitwright.monitoring.misses import row_misses, truths_of
from fitwright.operate.agreement import Precedent, agreement
from fitwright.operate.row_form import MEASURES, Row, RowForm
from fitwright.problem.target import ONE_CLASS
from fitwright.reports.words import percent
from fitwright.tasks.drifting import ReadRows, drifted_columns, tested_columns
from fitwright.tasks.judged_rows import Judged, can_score, judged

FEWEST_ROWS = 5  # that are odd in one way, for a burst
UNREADABLE, FAR, OUTSIDE, MORE_BLANK, MORE_UNSEEN, STRANGE_LABELS = 0.2, 0.05, 0.25, 0.4, 0.3, 0.05  # shares of rows
SHIFTED = 0.25
# Labels contradict a model if they take it this far from its usual miss towards that of a constant, and surely so.
WAY_TO_CONSTANT, LEAST_RISE, DEVIATIONS = 0.5, 0.15, 4.0
REVERSED, REVERSED_PRECEDENT, REVERSED_PART = -2.0, -2.5, -3.5
MOST_EXPECTED = 3
PART_ROWS, MOST_PARTS = 30, 32
TOO_MUCH = 0.4  # of a rise, however much earlier batches differed
ABSURD = 100  # times the largest label in training
FEWEST_BATCHES = 5


@dataclass(frozen=True)
class Verdict:
    cause: str = ""  # none, if the batch may be learned from
    reason: str = ""
    miss: float | None = None
    agreement: float = 0.0  # of the labels with the model's answers, in deviations
    doubts_labels: bool = False

    def overrules(self, other: Verdict) -> bool:
        """To clear labels that another model doubts, it is not enough to have nothing against them."""
        return not self.cause and (self.agreement > -REVERSED or not other.doubts_labels)


def broken_cells(form: RowForm, rows: Sequence[Row]) -> Verdict:
    for at, column in enumerate(form.columns):
        if column.kind in MEASURES and column.name in form.needed:
            texts = [row[at] for row in rows if type(row[at]) is str]
            if len(texts) >= max(UNREADABLE * len(rows), 1):
                share, example = percent(len(texts) / len(rows)), quote(texts[0])
                return Verdict(SCHEMA, f"{quote(column.name)} is unreadable in {share} of its rows, such as {example}.")
    return Verdict()


def verdict_of(model: Model, raw: RawTable, earlier: Sequence[BatchRecord], recent: Callable[[], RawTable]) -> Verdict:
    """`earlier` are accepted batches, whose misses show how much batches differ anyway. `recent` gives their rows."""
    assert model.portrait
    meaning, misses, burst = model.meaning, model.portrait.misses, _burst(model, raw)
    if strange := _strange_labels(meaning, raw):
        return Verdict(LABELS, strange)
    rows = judged(model, raw, DEFAULTS)
    guesses = meaning.central(rows.answers)
    miss = float(row_misses(meaning, rows.cases, guesses, misses.scales).mean()) if misses else None
    truths = truths_of(meaning, rows.cases)
    accord = agreement(truths, guesses)
    if model.portrait.is_skilled and (part := _reversed(truths, guesses, accord, misses)):
        return Verdict(
            LABELS, f"{part} run against the model's answers, as flipped labels would.", miss, doubts_labels=True
        )
    if accord < -REVERSED and _defies(model, rows, recent()):
        reason = "Its labels run against those of the latest accepted rows, as flipped labels would."
        return Verdict(LABELS, reason, miss, doubts_labels=True)
    # Labels that follow the model's order are not flipped, and holding its bad days would shield it from challengers.
    most_rise = TOO_MUCH if accord < -REVERSED else 1.0
    if misses and miss and (usual := _exceeded(misses, miss, len(rows.cases), earlier, most_rise)):
        reason = f"The model misses its labels by {miss:.2f} on a scale of 0 to 1, against the usual {usual:.2f}."
        shifted = [each.column for each in drifted_columns(model, raw, DEFAULTS) if (each.distance or 0) >= SHIFTED]
        burst = burst or (shifted and f"{quote(shifted[0])} has shifted.") or ""
        # Where the inputs are new, history has said nothing that the labels could contradict.
        return Verdict(INPUTS if burst else LABELS, f"{burst} {reason}".strip(), miss, doubts_labels=True)
    return Verdict(INPUTS * bool(burst), burst, miss, accord)


def _defies(model: Model, rows: Judged, recent: RawTable) -> bool:
    if not can_score(model, recent):
        return False
    columns = model.schema.columns
    ordered = [at for at in tested_columns(model) if columns[at].kind in (Kind.NUMBER, Kind.BINARY)]
    before, now = (
        (each.cells[:, ordered], truths_of(model.meaning, each.cases))
        for each in (judged(model, recent, DEFAULTS), rows)
    )
    precedent = Precedent.of(*before)
    return precedent is not None and precedent.agreement(*now) < REVERSED_PRECEDENT


def _strange_labels(meaning: Meaning, raw: RawTable) -> str:
    """Many of a class that training lacked, or even one absurd number, which would ruin a mean."""
    truth = meaning.read(raw, DEFAULTS).reshape(raw.rows, -1)
    count = int((truth < 0).sum()) if meaning.task in ONE_CLASS else 0
    if count >= max(STRANGE_LABELS * raw.rows, min(FEWEST_ROWS, raw.rows)):
        example = quote(raw.columns[meaning.target.name][int((truth < 0).argmax())])
        return f"{percent(count / raw.rows)} of its rows have a label that the model never had, such as {example}."
    for target, values in zip(meaning.targets, truth.T, strict=False) if not meaning.target.labels else ():
        low, high = target.column.low or 0, target.column.high or 0
        if (is_absurd := np.abs(values) > ABSURD * max(abs(low), abs(high), 1e-300)).any():
            return f"{quote(target.name)} is {brief(values[is_absurd.argmax()])} in a row, far beyond training."
    return ""


def _burst(model: Model, raw: RawTable) -> str:
    assert model.portrait
    new = ReadRows.of(model, raw, DEFAULTS)
    for at in tested_columns(model):
        column, old, values = model.schema.columns[at], model.portrait.columns[at], new.cells[:, at]
        counts, unseen, before = old.counted(values), new.unseen[column.name].total(), old.counts / old.counts.sum()
        rare = np.count_nonzero(old.counts[:-1] <= 2) / old.counts.sum()
        odd = {
            "blank": (counts[-1] - unseen, before[-1] + MORE_BLANK),
            "a category that training lacked": (unseen, rare + MORE_UNSEEN),
        }
        if column.kind is Kind.NUMBER:
            low, high = column.usual
            odd["far outside the range seen in training"] = np.count_nonzero((values < low) | (values > high)), FAR
            odd["outside the range seen in training"] = counts[0] + counts[-2], OUTSIDE
        for what, (count, share) in odd.items():
            if count >= max(share * len(values), FEWEST_ROWS):
                return f"{quote(column.name)} is {what} in {percent(count / len(values))} of its rows."
    return ""


def _reversed(truths: np.ndarray, guesses: np.ndarray, accord: float, misses: Misses | None) -> str:
    """In the whole batch, or in a stretch of it. A correlation is not misled by a file that is sorted by its label."""
    # Where true labels would agree strongly, even slight disagreement is far likelier from flipped ones.
    expected = np.sqrt(len(truths) * (1 - misses.usual / misses.constant)) if misses else 0.0
    if accord < REVERSED / np.clip(expected, 1, MOST_EXPECTED):
        return "Its labels"
    for parts in (2**power for power in range(1, MOST_PARTS.bit_length()) if len(truths) >> power >= PART_ROWS):
        pieces = zip(np.array_split(truths, parts), np.array_split(guesses, parts), strict=True)
        if min(agreement(*piece) for piece in pieces) < REVERSED_PART:
            return "Some of its labels"
    return ""


def _exceeded(misses: Misses, miss: float, rows: int, earlier: Sequence[BatchRecord], most_rise: float) -> float | None:
    """The usual miss, if this one is far and surely beyond it."""
    usual, variance = misses.usual, misses.deviation**2
    past, between = np.array([(each.miss, each.rows) for each in earlier if each.miss is not None]), 0.0
    if len(past) >= FEWEST_BATCHES:
        usual = max(usual, float(np.median(past[:, 0])))
        between = max(float(past[:, 0].var(ddof=1) - np.mean(variance / past[:, 1])), 0.0)
    # A model that is nearly always right has few misses to show how large they can be.
    within = max(variance, 1 / rows) / rows
    noise = np.clip(most_rise, DEVIATIONS * np.sqrt(within), DEVIATIONS * np.sqrt(within + between))
    allowed = max(WAY_TO_CONSTANT * (misses.constant - usual), LEAST_RISE * usual, noise)
    return max(usual, 1e-9) if miss > usual + allowed else None
