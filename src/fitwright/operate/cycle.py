"""One cycle: screen new batches, watch the last promotion, judge the challenger, and train another if need be."""

import time
from dataclasses import asdict, dataclass, replace

import numpy as np

from fitwright.data.raw import DEFAULTS
from fitwright.data.spelling import counted
from fitwright.errors import InputError, StorageError
from fitwright.evaluation.deciding import stated_criterion
from fitwright.evaluation.sequential import ERROR_RATE, FEWEST_BLOCKS, Evidence, weigh
from fitwright.monitoring.history import Event, State
from fitwright.operate.challenger import times_in, train
from fitwright.operate.folder import Folder
from fitwright.operate.founding import model_record
from fitwright.operate.ledger import Overtaken
from fitwright.operate.screening import screen
from fitwright.operate.steering import crowned
from fitwright.operate.triggers import reason_to_train
from fitwright.reports.store import evidence_words
from fitwright.reports.text import scored
from fitwright.tasks.comparing import paired
from fitwright.tasks.judged_rows import can_score

MOST_TRIAL_ROWS, PROBATION_ROWS = 100_000, 20_000
HOPELESS = 10.0  # the evidence that a challenger is worse
PROMISING = 1.5  # and that it is better
# In multiples of --min-rows: the rows before a newer challenger may take its place, unless it is promising, and if so.
SHORT_TRIAL, LONG_TRIAL = 2, 8


@dataclass(frozen=True)
class Wishes:
    train: bool = False  # whether or not there is cause
    seconds: float | None = None
    threads: int | None = None


def run_cycle(folder: Folder, wishes: Wishes) -> list[Event] | None:
    """What was decided, or None if another cycle is running. Each step is committed whole, with its reasons."""
    with folder.updating() as is_alone:
        if not is_alone:
            return None
        ledger = folder.ledger
        before = ledger.last("decisions")
        folder.tidy()
        screen(folder, wishes.train)
        if not (state := ledger.state()).is_paused:
            try:
                state = _watch_promotion(folder, state)
                state = _judge_challenger(folder, state)
                _train_if_due(folder, state, wishes)
            except Overtaken:
                ledger.record(
                    Event("overtaken", "A person changed the store meanwhile. The next cycle begins from that.")
                )
        folder.prune_log()
        return ledger.decisions(before)


def _weighed(folder: Folder, first: int, second: int, after: int) -> Evidence | None:
    """On rows that came after both were trained, that are no copies of earlier ones, and that are no older."""
    rows = folder.ledger.rows(after, most=MOST_TRIAL_ROWS, without_twins=folder.form.seldom_repeats).rows
    raw, models = folder.form.weighable(rows), (folder.model(first), folder.model(second))
    if (latest := folder.ledger.model(second).latest_time) is not None:
        raw = raw.take(np.flatnonzero(~(times_in(raw, models[0]) < latest)))
    if not can_score(models[0], raw):
        return None
    pair = paired(*models, raw, DEFAULTS)
    criterion = stated_criterion(pair.referee.meaning, folder.charter.criterion)
    return weigh(criterion, pair.cases, pair.first, pair.second)


def _watch_promotion(folder: Folder, state: State) -> State:
    if state.fallback is None or state.is_pinned:
        return state
    try:
        evidence = _weighed(folder, state.fallback, state.champion, state.promoted_after)
    except StorageError:
        raise
    except InputError as error:
        event = Event("failed", f"Version {state.fallback} cannot be fallen back on. {error}")
        return folder.ledger.change(state, replace(state, fallback=None), event)
    if evidence and evidence.worse >= 1 / ERROR_RATE:
        told = evidence_words(folder.charter.criterion, evidence)
        text = f"Rolled back to version {state.fallback}. Since its promotion, version {state.champion} had {told}."
        event = Event("rolled_back", text, version=state.fallback, evidence=asdict(evidence) | {"from": state.champion})
        return crowned(folder.ledger, state, state.fallback, event)
    if evidence and evidence.rows >= PROBATION_ROWS:
        return folder.ledger.change(state, replace(state, fallback=None))
    return state


def _judge_challenger(folder: Folder, state: State) -> State:
    if state.challenger is None:
        return state
    ledger, version = folder.ledger, state.challenger
    after = max(ledger.model(each).through for each in (state.champion, version))
    try:
        evidence = _weighed(folder, state.champion, version, after)
    except StorageError:
        raise
    except InputError as error:
        return ledger.change(state, *_retired(folder, state, f"it cannot be judged ({error})"))
    if not evidence:
        return state
    if evidence != state.evidence:
        state = ledger.change(state, replace(state, evidence=evidence))
    is_proven = evidence.better >= state.purse.needed
    if is_proven and not state.is_pinned:
        told = evidence_words(folder.charter.criterion, evidence, state.purse.needed)
        facts = asdict(evidence) | {"from": state.champion, "needed": state.purse.needed}
        event = Event(
            "promoted", f"Promoted version {version} over {state.champion}: {told}.", version=version, evidence=facts
        )
        probation = {"fallback": state.champion, "promoted_after": ledger.last_place()}
        return crowned(ledger, replace(state, challenger=None), version, event, **probation)
    if not is_proven and (evidence.worse >= HOPELESS or evidence.rows >= MOST_TRIAL_ROWS):
        why = "it is worse" if evidence.worse >= HOPELESS else "it is no better"
        return ledger.change(state, *_retired(folder, state, why))
    return state


def _retired(folder: Folder, state: State, why: str) -> tuple[State, Event]:
    evidence = state.evidence
    told = f", with {evidence_words(folder.charter.criterion, evidence)}" if evidence else ""
    facts = asdict(evidence) if evidence else {}
    event = Event(
        "retired", f"Retired version {state.challenger}: {why}{told}.", version=state.challenger, evidence=facts
    )
    purse = state.purse.settled(evidence.better if evidence else 1.0)
    return replace(state, challenger=None, evidence=None, purse=purse), event


def _is_on_trial(folder: Folder, state: State) -> bool:
    """Whether there is a challenger that has not had its chance yet."""
    evidence, unit = state.evidence, folder.policy.min_rows
    if state.challenger is None:
        return False
    if evidence is None:  # the rows that came may all have been unfit to judge by
        return folder.ledger.last_place() - state.tried_through < LONG_TRIAL * unit
    return evidence.blocks < FEWEST_BLOCKS or evidence.rows < unit * (
        LONG_TRIAL if evidence.better >= PROMISING else SHORT_TRIAL
    )


def _train_if_due(folder: Folder, state: State, wishes: Wishes) -> None:
    ledger = folder.ledger
    if _is_on_trial(folder, state) and not (wishes.train or state.is_urgent):
        return
    if not (why := "a person asked" if wishes.train else reason_to_train(folder, state)):
        return
    started, through, version = time.monotonic(), ledger.last_place(), ledger.last("models") + 1
    tried = replace(state, tried_through=through, tried_at=time.time(), owed="", is_urgent=False)
    seconds = wishes.seconds or folder.policy.seconds
    try:
        trained = train(folder, state, through, seconds, wishes.threads)
    except StorageError:
        raise
    except InputError as error:
        ledger.change(state, tried, Event("failed", f"Could not train a challenger. {error}"))
        return
    record = replace(model_record(trained.model, version, through), latest_time=trained.latest_time)
    text = (
        f"Trained version {version} because {why}. It learned from the latest {record.rows:,} of "
        f"{counted(trained.history, 'row')}, and validates at {scored(record.score)}."
    )
    facts = {"why": why, "windows": trained.windows, "seconds": round(time.monotonic() - started, 2)}
    events = [Event("trained", text, version=version, evidence=facts)]
    if state.challenger:
        tried, retirement = _retired(folder, tried, "a newer one takes its place")
        events.insert(0, retirement)
    folder.shelve(trained.model, version)
    with ledger.transaction():
        ledger.put_model(record)
        ledger.change(state, replace(tried, challenger=version, purse=tried.purse.staked()), *events)
