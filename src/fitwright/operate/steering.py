"""What a person can decide for a store."""

from dataclasses import asdict, replace
from typing import Any

from fitwright.data.readers import as_spelled
from fitwright.errors import InputError
from fitwright.evaluation.sequential import Purse
from fitwright.monitoring.history import ACCEPTED, DISCARDED, HELD, PERSON, Event, State
from fitwright.operate.folder import Folder
from fitwright.operate.ledger import Ledger
from fitwright.reports.store import batch_words


def crowned(ledger: Ledger, state: State, version: int, event: Event, **changes: Any) -> State:
    """A challenger's evidence was against the last champion, so its trial ends."""
    events = [event]
    if state.challenger not in (None, version):
        text = f"Retired version {state.challenger}: the champion changed."
        events.append(Event("retired", text, event.by, state.challenger))
    fresh: dict[str, Any] = {
        "champion": version,
        "challenger": None,
        "fallback": None,
        "purse": Purse(),
        "evidence": None,
    }
    return ledger.change(state, replace(state, **fresh | changes), *events)


def roll_back(folder: Folder, version: int | None) -> Event:
    ledger = folder.ledger
    with ledger.transaction():
        state = ledger.state()
        if version is None:
            version = _predecessor(ledger, state.champion)
        if version == state.champion:
            raise InputError(f"Version {version} is serving already.")
        if not ledger.model(version).has_served:
            raise InputError(f"Version {version} never served. To serve it without proof, pin it.")
        folder.model(version)  # it must open before it may serve
        text = f"Rolled back from version {state.champion} to {version}." + " It stays pinned." * state.is_pinned
        crowned(
            ledger,
            state,
            version,
            event := Event("rolled_back", text, PERSON, version, evidence={"from": state.champion}),
        )
    return event


def _predecessor(ledger: Ledger, champion: int) -> int:
    """The one that it took over from, so that rolling back twice goes two steps back."""
    for event in ledger.decisions()[::-1]:
        if event.kind in ("promoted", "pinned") and event.version == champion and event.evidence["from"] != champion:
            return event.evidence["from"]
    raise InputError(f"Version {champion} took over from no other, so there is nothing to roll back to.")


def pin(folder: Folder, version: int | None) -> Event:
    ledger = folder.ledger
    with ledger.transaction():
        state = ledger.state()
        version = state.champion if version is None else version
        ledger.model(version), folder.model(version)
        text = f"Pinned version {version}. No cycle will replace it until it is unpinned."
        event = Event("pinned", text, PERSON, version, evidence={"from": state.champion})
        if version == state.champion:
            ledger.change(state, replace(state, is_pinned=True), event)
        else:
            crowned(ledger, state, version, event, is_pinned=True)
    return event


def switch(folder: Folder, kind: str) -> Event:
    """`kind` is "paused", "resumed" or "unpinned"."""
    changes, text = {
        "paused": ({"is_paused": True}, "Paused learning. Batches are still screened, and nothing else changes."),
        "resumed": ({"is_paused": False}, "Resumed learning."),
        "unpinned": ({"is_pinned": False}, "Unpinned the champion. A proven challenger may replace it."),
    }[kind]
    with folder.ledger.transaction():
        state = folder.ledger.state()
        folder.ledger.change(state, replace(state, **changes), event := Event(kind, text, PERSON))  # type: ignore[arg-type]
    return event


def release(folder: Folder, numbers: list[int] | None) -> list[Event]:
    """None stands for all that are held."""
    ledger = folder.ledger
    with ledger.transaction():
        batches = ledger.batches(HELD) if numbers is None else [ledger.batch(each) for each in dict.fromkeys(numbers)]
        if not batches:
            raise InputError("No batch is held.")
        for batch in batches:
            if batch.state not in (HELD, DISCARDED):
                raise InputError(f"Batch {batch.number} is {batch.state}, not held, so nothing was released.")
            ledger.put_batch(replace(batch, state=ACCEPTED))
        events = [Event("released", f"Released {batch_words(each)}.", PERSON, batch=each.number) for each in batches]
        ledger.change(state := ledger.state(), replace(state, owed="held rows were released", is_urgent=True), *events)
    return events


def discard(folder: Folder, numbers: list[int]) -> list[Event]:
    """Its rows stay on disk, and `release` brings them back."""
    ledger, events = folder.ledger, []
    with ledger.transaction():
        state = new = ledger.state()
        for batch in map(ledger.batch, dict.fromkeys(numbers)):
            ledger.put_batch(replace(batch, state=DISCARDED))
            learners = [
                version
                for version in (state.champion, new.challenger)
                if version and batch.state == ACCEPTED and ledger.model(version).time >= batch.time
            ]
            warning = " The champion may have learned from it: consider a rollback." * (state.champion in learners)
            events.append(Event("discarded", f"Discarded {batch_words(batch)}.{warning}", PERSON, batch=batch.number))
            if new.challenger in learners:
                text = f"Retired version {new.challenger}: it may have learned from batch {batch.number}."
                events.append(Event("retired", text, PERSON, new.challenger))
                new = replace(new, challenger=None, evidence=None, purse=new.purse.settled(0))
            new = replace(new, owed="a batch that was learned from was discarded") if learners else new
        ledger.change(state, new, *events)
    return events


def configure(folder: Folder, changes: dict[str, Any]) -> Event:
    with folder.ledger.transaction():
        policy = replace(folder.policy, **changes)
        folder.ledger.put_document("policy", policy)
        text = ", ".join(f"--{name.replace('_', '-')} {as_spelled(value)}" for name, value in asdict(policy).items())
        event = Event("configured", f"The settings are {text}.", PERSON, evidence=changes)
        folder.ledger.record(*[event] * bool(changes))
    return event
