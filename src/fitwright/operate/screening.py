"""The first step of a cycle: each new batch is accepted or held, and those that have lasted are let in."""

from dataclasses import replace
from functools import cache
from itertools import pairwise, takewhile
from typing import Any

from fitwright.errors import InputError, StorageError
from fitwright.monitoring.history import ACCEPTED, HELD, INPUTS, LABELS, OPEN, SCHEMA, WAITING, BatchRecord, Event
from fitwright.operate.adding import OWN_BATCH
from fitwright.operate.folder import Folder
from fitwright.operate.suspicion import Verdict, broken_cells, verdict_of
from fitwright.reports.store import batch_words

MOST_ROWS, MOST_TARGETS = 5000, 10
EARLIER_BATCHES, RECENT_ROWS = 60, 1000
PERSISTS = 3  # batches in a row
LONGEST_RUN = 100_000


def screen(folder: Folder, is_eager: bool) -> None:
    """`is_eager` takes the open batch however few rows it has."""
    ledger = folder.ledger
    with ledger.transaction():
        for batch in ledger.batches(OPEN):
            if is_eager or batch.rows >= OWN_BATCH:
                ledger.put_batch(replace(batch, state=WAITING))
    for batch in ledger.batches(WAITING):
        try:
            verdict = _verdict(folder, batch)
        except StorageError:
            raise
        except InputError as error:  # one such batch must not stop every later cycle
            verdict = Verdict(SCHEMA, f"It could not be screened. {error}")
        with ledger.transaction():
            if ledger.batch(batch.number).state == WAITING:  # or a person has decided meanwhile
                facts: dict[str, Any] = {"cause": verdict.cause, "reason": verdict.reason, "miss": verdict.miss}
                ledger.put_batch(replace(batch, state=HELD if verdict.cause else ACCEPTED, **facts))
                if verdict.cause:
                    text = f"Held {batch_words(batch)}. {verdict.reason}"
                    ledger.record(Event("held", text, batch=batch.number, evidence=facts))
    if not ledger.state().is_paused:
        _let_in_lasting(folder)


def _verdict(folder: Folder, batch: BatchRecord) -> Verdict:
    """A batch is fit if it suits any model in play, since one of them may know the world better than the champion."""
    if batch.cause:
        return Verdict(batch.cause, batch.reason)
    ledger, state = folder.ledger, folder.ledger.state()
    rows = ledger.batch_rows(batch.number, MOST_ROWS)
    if (broken := broken_cells(folder.form, rows)).cause or not rows:
        return broken
    if batch.rows > MOST_ROWS:  # a sample would miss the one absurd label
        numeric = [at for at, target in enumerate(folder.form.targets, len(folder.form.columns)) if not target.labels]
        rows += [ledger.largest_row(batch.number, at) for at in numeric[:MOST_TARGETS]]
    raw, accepted = folder.form.weighable(rows), ledger.batches(ACCEPTED, most=EARLIER_BATCHES)
    if not raw.rows:
        return Verdict(SCHEMA, "None of its rows has the query or the weight that scoring needs.")
    earlier = [each for each in accepted if not each.cause]
    recent = cache(lambda: folder.form.weighable(ledger.rows(most=RECENT_ROWS).rows))
    verdict = verdict_of(folder.model(state.champion), raw, earlier, recent)
    versions = (each for each in (state.challenger, state.fallback) if each and folder.model_path(each).exists())
    others = (verdict_of(folder.model(version), raw, earlier, recent) for version in versions)
    return Verdict() if verdict.cause and any(other.overrules(verdict) for other in others) else verdict


def _let_in_lasting(folder: Folder) -> None:
    """One odd batch is an accident or an attack. The same oddness in batch after batch is how things now are."""
    ledger, lasting = folder.ledger, folder.policy.lasting
    with ledger.transaction():
        if not ledger.batches(HELD, most=1):
            return
        latest = [each for each in ledger.batches(ACCEPTED, HELD, most=LONGEST_RUN)[::-1] if each.cause != SCHEMA]
        # One small batch may pass by luck, so it takes two in a row to end a run.
        ends = (at for at, pair in enumerate(pairwise(latest)) if all(each.state == ACCEPTED for each in pair))
        run = [each for each in latest[: next(ends, len(latest))] if each.state == HELD]
        of_labels = [each for each in run if each.cause == LABELS]
        shifted = list(takewhile(lambda each: each.cause == INPUTS, latest))  # some may have been released already
        freed = [each for each in shifted if each.state == HELD and len(shifted) >= PERSISTS]
        why, lasted = "the shift in the inputs has persisted", len(of_labels)
        has_lasted = lasted >= PERSISTS and lasting.has_passed(of_labels[0].time - of_labels[-1].time, lasted)
        if has_lasted:
            freed, why = run, f"the change in the labels has lasted {lasting.text}"
        if not freed:
            return
        for batch in freed:
            ledger.put_batch(replace(batch, state=ACCEPTED))
        events = [Event("released", f"Released {batch_words(each)}: {why}.", batch=each.number) for each in freed[::-1]]
        state = ledger.state()
        ledger.change(state, replace(state, owed=why, is_urgent=state.is_urgent or has_lasted), *events)
