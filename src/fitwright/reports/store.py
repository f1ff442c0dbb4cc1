"""A store's state and decisions in words."""

import datetime as dt
import shlex
from collections.abc import Sequence
from typing import Any

from fitwright.data.describing import brief
from fitwright.data.spelling import counted
from fitwright.evaluation.sequential import FEWEST_BLOCKS, Evidence
from fitwright.monitoring.history import (
    ACCEPTED,
    HELD,
    INPUTS,
    LABELS,
    OPEN,
    PERSON,
    WAITING,
    BatchRecord,
    Event,
    History,
)
from fitwright.reports import plain_data
from fitwright.reports.words import Finding, findings_text, number, paragraph, title

MOST_ALERTS = 5


def moment(seconds: float) -> str:
    return f"{dt.datetime.fromtimestamp(seconds, dt.UTC):%Y-%m-%d %H:%M}"


def batch_words(batch: BatchRecord, noun: str = "batch") -> str:
    return f"{noun} {batch.number} ({counted(batch.rows, 'row')} from {batch.source})"


def evidence_words(criterion: str, evidence: Evidence, needed: float | None = None) -> str:
    told = f"{title(criterion)} {number(evidence.second)} against {number(evidence.first)}"
    told += f" on {counted(evidence.rows, 'row')} that neither had seen"
    return (
        told if needed is None else f"{told} (evidence {brief(evidence.better, 2)}, where {brief(needed, 2)} promotes)"
    )


def status_lines(history: History) -> list[str]:
    state, waiting = history.state, history.rows(OPEN, WAITING)
    lines = [
        f"Version {state.champion} is serving{', pinned' * state.is_pinned}." + " Learning is paused." * state.is_paused
    ]
    if state.challenger and state.evidence and state.evidence.blocks >= FEWEST_BLOCKS:
        told = evidence_words(history.criterion, state.evidence, state.purse.needed)
        lines.append(f"Version {state.challenger} is on trial: {told}.")
    elif state.challenger:
        so_far = f", and has {state.evidence.rows:,} in {state.evidence.blocks}" if state.evidence else ""
        lines.append(
            f"Version {state.challenger} is on trial. A verdict needs some hundreds of new "
            f"labelled rows, in at least {FEWEST_BLOCKS} blocks of time{so_far}."
        )
    kept = f"The store has {counted(history.accepted_rows, 'labelled row')} to learn from"
    kept += f", {waiting:,} to screen" * bool(waiting) + f", and {history.rows(HELD):,} held" * bool(history.rows(HELD))
    return [*lines, f"{kept}."]


def alerts(history: History, store: str) -> list[Finding]:
    """The latest held batches."""
    patience = history.policy["patience"]
    later = {
        INPUTS: "Such inputs are learned if three batches in a row have them.",
        LABELS: f"This may be drift or poison. It is learned only if it outlasts --patience {patience}.",
    }
    found = [
        Finding(
            "serious",
            f"held_{batch.cause}",
            f"{batch_words(batch, 'Batch')} is held. {batch.reason} {later.get(batch.cause, '')}".strip(),
            f"To learn from it now: fitwright store release {shlex.quote(store)} {batch.number}. Or discard it.",
        )
        for batch in history.held[: -MOST_ALERTS - 1 : -1]
    ]
    more = len(history.held) - MOST_ALERTS
    return found + [Finding("caution", "held", f"{more:,} more are held.", "--json lists them.")] * (more > 0)


def decision_line(event: Event) -> str:
    return paragraph(f"  {moment(event.time)}  {event.text}{' (By a person.)' * (event.by == PERSON)}", " " * 20)


def history_text(history: History, store: str, last: int) -> str:
    shown = history.decisions[-last:]
    heading = (
        f"The last {len(shown)} of {len(history.decisions):,} decisions"
        if len(shown) < len(history.decisions)
        else "Decisions"
    )
    return "\n\n".join([status_text(history, store), "\n".join([f"{heading} (UTC):", *map(decision_line, shown)])])


def status_text(history: History, store: str) -> str:
    return "\n\n".join(
        filter(None, ["\n".join(map(paragraph, status_lines(history))), findings_text(alerts(history, store))])
    )


def events_text(events: Sequence[Event]) -> str:
    return "\n".join(paragraph(event.text, "  ") for event in events)


def status_data(history: History) -> dict[str, Any]:
    state = history.state
    trial = state.challenger and plain_data.of(state.evidence or Evidence(0, 0, None, None)) | {
        "needed": state.purse.needed
    }
    return {
        "champion": state.champion,
        "challenger": state.challenger,
        "trial": trial,
        "paused": state.is_paused,
        "pinned": state.is_pinned,
        "score": plain_data.of(history.models[state.champion - 1].score),
        "rows": {ACCEPTED: history.accepted_rows, WAITING: history.rows(OPEN, WAITING), HELD: history.rows(HELD)},
        "held": plain_data.of(history.held),
    }
