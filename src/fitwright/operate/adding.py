"""Taking labelled rows into a store: new ones, repeats and corrections, with their columns or by a prediction's id."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.sources import read_batches
from fitwright.data.spelling import counted, listing, quote
from fitwright.errors import InputError
from fitwright.monitoring.history import ACCEPTED, OPEN, SCHEMA, WAITING, BatchRecord
from fitwright.operate.entries import Entry, EntryReader, digest, overlaid
from fitwright.operate.folder import Folder
from fitwright.operate.ledger import Latest

CHUNK_CELLS = 500_000
OWN_BATCH = 20  # fewer rows cannot be screened alone, so they gather in an open batch
MOST_NAMED = 100


@dataclass
class Receipt:
    """What became of the rows. All of it is on disk by the time it is given."""

    batch: int | None = None
    added: int = 0
    corrected: int = 0
    repeated: int = 0
    unlabelled: int = 0
    unknown: int = 0  # ids or keys, sent without their columns, that the store does not have
    unknown_ids: list[str] = field(default_factory=list)  # the first of those
    notes: list[str] = field(default_factory=list)


class _AddedBefore(Exception):
    """Undoes the transaction."""


def add_rows(folder: Folder, data: Any, options: ReadOptions, source: str = "", is_history: bool = False) -> Receipt:
    """All of them or none. The first rows of a store are its history, and are not screened."""
    form, ledger = folder.form, folder.ledger
    chunks = read_batches(data, options, form.names, max(CHUNK_CELLS // len(form.names), 100))
    try:
        with ledger.transaction():
            taking = _Taking(folder, options, is_history)
            for raw in chunks:
                taking.take(raw, source)
            return taking.finish(raw)
    except _AddedBefore:  # and whatever corrected it since must stand
        receipt = taking.receipt
        return Receipt(repeated=receipt.added + receipt.corrected + receipt.repeated, unlabelled=receipt.unlabelled)


class _Taking:
    """One file or request, a chunk at a time."""

    def __init__(self, folder: Folder, options: ReadOptions, is_history: bool) -> None:
        self._ledger, self._form, self._is_history = folder.ledger, folder.form, is_history
        self._reader = EntryReader(folder, options, refuses_shared_keys=is_history)
        self._needed = [self._form.inputs.index(name) for name in self._form.needed]
        self._lacking, self._firsts, self._set_aside = list[str](), 0, 0
        self._batch: BatchRecord | None = None
        self.receipt = Receipt()

    def take(self, raw: RawTable, source: str) -> None:
        ledger, receipt, entries = self._ledger, self.receipt, self._with_keys_of_twins(self._reader.entries(raw))
        receipt.unlabelled += raw.rows - len(entries)
        absent = [name for name in self._form.needed if not raw.has(name)]
        self._batch = self._batch or self._new_batch(
            raw, source, bool(absent) and any(each.is_alone for each in entries)
        )
        known, number, kept = ledger.latest_by_key([entry.key for entry in entries]), ledger.last("rows"), []
        discarded = ledger.discarded_cells([entry.key for entry in entries])
        is_repair = any(self._mends(entry, known.get(entry.key), discarded.get(entry.key)) for entry in entries)
        for entry in entries:
            before = known.get(entry.key)
            if before is None and entry.only_names is not None:
                receipt.unknown += 1
                receipt.unknown_ids += [entry.only_names] * (receipt.unknown <= MOST_NAMED)
                continue
            body = msgspec.json.encode(cells := self._cells(entry, before))
            is_new, is_same = before is None or before.is_held, before is not None and body == before.cells
            is_set_aside = (is_same and is_new) or (not is_same and body in discarded.get(entry.key, ()))
            if (is_same and not is_new) or (is_set_aside and not is_repair):
                receipt.repeated += 1
                self._set_aside += is_set_aside
                continue
            receipt.added, receipt.corrected = receipt.added + is_new, receipt.corrected + (not is_new)
            self._lacking = absent if before is None and entry.is_alone else self._lacking
            number, self._firsts = number + 1, self._firsts + (before is None)
            place, version = before[:2] if before else (number, entry.version)
            known[entry.key] = Latest(place, version, body, False)
            of_needed = digest([cells[at] for at in self._needed])
            kept.append((number, place, entry.key, self._batch.number, version, of_needed, body))
        ledger.put_rows(kept)

    def _cells(self, entry: Entry, before: Latest | None) -> list[Any]:
        """A correction need not repeat what it leaves alone, and does not respell its key."""
        if before is None:
            return entry.cells
        pairs = zip(self._form.names, entry.sent or entry.cells, strict=True)
        return overlaid(
            [None if name == self._form.key else cell for name, cell in pairs], msgspec.json.decode(before.cells)
        )

    def _mends(self, entry: Entry, before: Latest | None, discarded: list[bytes] | None) -> bool:
        """A file that mends a batch which was set aside speaks for all its rows. One that has merely grown does not."""
        doubted = [before.cells] if before and before.is_held else None if before else discarded
        return doubted is not None and msgspec.json.encode(self._cells(entry, before)) not in doubted

    def _with_keys_of_twins(self, entries: list[Entry]) -> list[Entry]:
        """A row that was labelled by its prediction's id may come again with its cells."""
        if self._form.key or not self._form.is_distinct_in_needed or self._is_history:
            return entries
        digests = [digest([entry.cells[at] for at in self._needed]) for entry in entries]
        known, twins = (
            self._ledger.latest_by_key([entry.key for entry in entries]),
            self._ledger.keys_by_digest(digests),
        )
        twins = {each: key for each, key in twins.items() if key not in known}
        return [
            replace(entry, key=twins.pop(each))
            if entry.is_alone and entry.key not in known and each in twins
            else entry
            for entry, each in zip(entries, digests, strict=True)
        ]

    def _new_batch(self, raw: RawTable, source: str, is_broken: bool) -> BatchRecord:
        """A small one that is broken must not get others held with it."""
        is_small = raw.rows < OWN_BATCH and not (self._is_history or is_broken)
        if is_small and (gathering := self._ledger.batches(OPEN)):
            return gathering[-1]
        state = ACCEPTED if self._is_history else OPEN if is_small else WAITING
        name = "small additions" if is_small else source or raw.name
        return BatchRecord(self._ledger.last("batches") + 1, time.time(), name.encode(errors="replace").decode(), state)

    def finish(self, raw: RawTable) -> Receipt:
        receipt, batch = self.receipt, self._batch
        assert batch
        unknown = (
            f"Found no row for {listing(receipt.unknown_ids, 2)}. An id or key may be mistyped, or have passed the "
            "log's retention. Send such a row with its columns."
        )
        if not receipt.added + receipt.corrected + receipt.repeated:
            lack = f"{raw.title} has no row with a readable {quote(self._form.names[-1])}, so there is nothing to add."
            raise InputError(unknown if receipt.unknown else lack)
        receipt.notes = [*raw.notes, *[unknown] * bool(receipt.unknown), *self._reader.notes(raw)]
        if self._set_aside:
            told = f"Skipped {counted(self._set_aside, 'row')} of batches that are held or discarded."
            receipt.notes.append(f"{told} To learn from those, use: fitwright store release")
        if self._lacking:
            reason = f"It lacks the needed column{'s' * (len(self._lacking) > 1)} {listing(self._lacking)}."
            if self._is_history:
                raise InputError(f"{raw.title} cannot be the model's history. {reason}")
            batch = replace(batch, cause=SCHEMA, reason=reason)
            receipt.notes.append(f"The next cycle will hold this batch. {reason}")
        if receipt.added or receipt.corrected:
            if batch.state != OPEN and not receipt.unknown:
                batch = replace(batch, digest=self._reader.whole.hex())
                if self._ledger.has_batch(batch.digest):
                    raise _AddedBefore
            again = receipt.added + receipt.corrected - self._firsts
            self._ledger.put_batch(replace(batch, added=batch.added + self._firsts, corrected=batch.corrected + again))
            receipt.batch = batch.number
        return receipt
