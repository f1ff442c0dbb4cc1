"""A model's report, from its verdict down to how to make it again."""

import dataclasses
import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fitwright.data.spelling import counted, listing
from fitwright.model.model import Model
from fitwright.model.record import Outcome
from fitwright.reports import text
from fitwright.reports.pages.charts import Series, plot
from fitwright.reports.pages.page import Block, Figure, Figures, Grid, Page, Points, Text, Tile, sections
from fitwright.reports.pages.scales import Scale
from fitwright.reports.simple import simple_model
from fitwright.reports.words import Finding, number, shortened, title

if TYPE_CHECKING:
    from fitwright.diagnosis.evidence import Evidence
    from fitwright.diagnosis.fairness import Audit

MOST_NOTES, MOST_STEPS = 40, 30
_OPTIONS = {"targets": "target", "costs": "cost", "points": "loss", "quantiles": "quantile", "method": "validation"}
_OPTIONS |= {"kinds": "kind", "settings": "set"}


def overview(model: Model, audits: Sequence[Audit]) -> Page:
    """What the record alone holds, which a notebook can show at once."""
    fairness: list[Block] = []
    if audits:
        from fitwright.reports.pages.fairness import fairness_blocks

        fairness += fairness_blocks(audits)
    more = Text("model.report() adds the drivers, the errors and a diagnosis.")
    parts = sections(leaderboard=[*_leaderboard(model), _metrics(model.record.cautious), more], fairness=fairness)
    return Page(_title(model), text.task_line(model), text.verdict_lines(model), _tiles(model), "", (), "", parts)


def fit_page(model: Model, evidence: Evidence, findings: list[Finding], data_name: str, model_name: str) -> Page:
    from fitwright.reports.cautions import opening
    from fitwright.reports.pages.diagnosis import diagnosis_blocks, real_use_blocks
    from fitwright.reports.pages.drivers import driver_blocks
    from fitwright.reports.pages.errors import error_blocks
    from fitwright.reports.pages.fairness import fairness_blocks

    if not evidence.rows:
        rows = "A saved model holds no rows. For its errors, importance and diagnosis, run fitwright report MODEL DATA."
    elif evidence.evaluation:
        rows = f"The plots and the diagnosis are of {counted(evidence.rows, 'row')} of {evidence.source}."
    else:
        rows = f"The plots and the diagnosis are of {counted(evidence.rows, 'row')}, "
        rows += "each answered by models that did not learn from it."
    parts = sections(
        leaderboard=_leaderboard(model),
        errors=[Text(rows), _metrics(model.record.cautious, evidence), *error_blocks(model, evidence)],
        drivers=driver_blocks(model, evidence),
        diagnosis=diagnosis_blocks(model, evidence),
        real_use=real_use_blocks(evidence.mismatch),
        fairness=fairness_blocks(evidence.fairness),
        reading_and_screening=_reading(model, evidence),
        to_reproduce_it=_reproducing(model, data_name, model_name),
    )
    clear = "No check raised one. The score holds for new rows that are like these." * bool(evidence.rows)
    return Page(
        _title(model),
        text.task_line(model),
        opening(model, evidence),
        _tiles(model, evidence),
        "Cautions",
        findings,
        clear,
        parts,
    )


def _title(model: Model) -> str:
    return f"A model of {listing([each.name for each in model.meaning.targets], most=3)}"


def _tiles(model: Model, evidence: Evidence | None = None) -> list[Tile]:
    estimate, where = model.record.cautious.estimate, "cross-validated"
    if evidence and evidence.evaluation:
        estimate, where = evidence.evaluation, f"on {shortened(evidence.source, 40)}"
    score, constant = estimate.score, estimate.comparisons[0]
    interval = "" if score.low is None else f"95% interval {number(score.low)} to {number(score.high)}"
    tiles = [Tile(title(score.criterion), number(score.value), interval)]
    if score.value is not None and constant.value is not None:
        change, is_loss = score.value - constant.value, not text.is_higher_better(model)
        gain = (
            f"{change / constant.value:+.0%}" if is_loss and constant.value > 0 else "+" * (change > 0) + number(change)
        )
        against = f"from {number(constant.value)} for {text.constant_words(estimate)}"
        tiles.append(Tile("against the baseline", gain.replace("-", "−"), against))
    usual = ("accuracy", "micro_f1", "roc_auc", "r2", "mae", "ndcg@1", "mrr")
    rows = dict(zip(estimate.metrics, text.metric_rows({"": estimate})[1:], strict=True))
    others = [name for name in usual if name != score.criterion and estimate.metrics.get(name) is not None]
    return [*tiles, *(Tile(rows[name][0], rows[name][1], where) for name in others[:2])]


def _metrics(outcome: Outcome, evidence: Evidence | None = None) -> Grid:
    evaluations = text.evaluations_of(outcome)
    if evidence and evidence.evaluation:
        evaluations[shortened(evidence.source, 24)] = evidence.evaluation
    return Grid([[shortened(row[0], 80), *row[1:]] for row in text.metric_rows(evaluations)[:30]])


def _size(count: int) -> str:
    return "" if not count else f"{count / 1e6:.1f}\u00a0MB" if count >= 1e5 else f"{max(count / 1e3, 1):.0f}\u00a0kB"


def _leaderboard(model: Model) -> Iterator[Block]:
    outcome = model.record.cautious
    score, entries = outcome.estimate.score, text.leading_entries(outcome)
    chosen = "blend" if len(outcome.plan.recipes) > 1 else "chosen"
    rows = [["model", title(score.criterion), "weight", "seconds", "size"], [chosen, number(score.value), "", "", ""]]
    rows += [
        [
            each.name,
            number(each.value),
            f"{each.weight:.0%}" * bool(each.weight),
            f"{each.seconds:.1f}",
            _size(each.bytes),
        ]
        for each in entries
    ]
    tried = counted(len(outcome.leaderboard) - 1, "trial")
    caption = (
        f"The best of {tried}. The first line is charged for having been chosen and the others are not, so it may "
        "look worse. Seconds are of one core, and size is of one fold's model."
    )
    figures = [Figure("Trials", caption, None, table=Grid(rows))]
    if outcome.progress:
        figures.append(_progress(outcome, model.record.seconds * (not model.trusting)))
    yield Figures(figures, is_roomy=True)
    if printed := simple_model(model):
        yield Text(printed, "code")


def _progress(outcome: Outcome, end: float) -> Figure:
    seconds, losses = zip(*outcome.progress, strict=True)
    steps = Series("line", [*np.repeat(seconds, 2)[1:], max(seconds[-1], end)], np.repeat(losses, 2))
    last = Series("dots", seconds[-1:], losses[-1:])
    caption = "If it is still falling at the end, more --seconds should help. "
    caption += "Choosing the best flatters it, which the headline score allows for."
    chart = plot(Scale("seconds", [0]), Scale(title(outcome.loss_name)), steps, last, height=240)
    return Figure("Loss against search time", caption, chart)


def _reading(model: Model, evidence: Evidence) -> Iterator[Block]:
    read = f"It reads {counted(len(model.schema.columns), 'column')}"
    yield Text(f"{read}: {listing(model.schema.names, most=30)}." if model.schema.columns else f"{read}.")
    steps = model.cleaner.describe()
    lines = [*evidence.notes[:MOST_NOTES], *(f"Cleaning: {shortened(each, 400)}" for each in steps[:MOST_STEPS])]
    lines += [f"fitwright inspect lists {len(steps) - MOST_STEPS:,} more steps."] * (len(steps) > MOST_STEPS)
    yield Points(lines) if lines else Text("No column was left out.")


def _reproducing(model: Model, data_name: str, model_name: str) -> Iterator[Block]:
    record = model.record
    names = (each if not each.startswith("-") else f"./{each}" for each in (data_name or "DATA", model_name or "MODEL"))
    yield Text("A timed search never repeats exactly, so the model file records its plan. This follows that plan:")
    yield Text("fitwright fit {} --replay {} --out again.fw".format(*map(shlex.quote, names)), "code")
    stated = [
        [f"--{_OPTIONS.get(name, name).replace('_', '-')}", shortened(value, 300)]
        for part in (record.problem, record.budget)
        for name, value in _stated(part)
    ]
    facts = [["release", f"fitwright {record.version}"], ["data fingerprint", record.fingerprint]]
    yield Grid([["made with", ""], *facts, *stated], text_columns=2)


def _stated(options: Any) -> Iterator[tuple[str, str]]:
    """Those that differ from their defaults."""
    for field in dataclasses.fields(options):
        value = getattr(options, field.name)
        if dataclasses.is_dataclass(value):
            yield from _stated(value)
        elif field.name in ("seed", "seconds") or (value != field.default and value not in ((), {})):
            yield field.name, _spelled(value)


def _spelled(value: Any) -> str:
    if dataclasses.is_dataclass(value):
        return _spelled([each for each in vars(value).values() if each])
    if isinstance(value, dict):
        return "; ".join(f"{key} = {_spelled(each)}" for key, each in value.items())
    if isinstance(value, tuple | list):
        return ", ".join(map(_spelled, value))
    return "yes" if value is True else f"{value:g}" if isinstance(value, float) else str(value)
