"""Labelled rows as they are sent, each with the key that tells whether the store has it already."""

import hashlib
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import msgspec

from fitwright.data.cells import listed, plain
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.readers import as_spelled
from fitwright.data.spelling import listing, quote
from fitwright.errors import InputError
from fitwright.operate.folder import Folder
from fitwright.operate.prediction_log import in_form, is_id
from fitwright.operate.row_form import Row, key_text

ID, LABEL = "id", "label"
OPENING_ROWS = 50


@dataclass(frozen=True)
class Entry:
    key: bytes
    cells: list[Any]
    version: int
    is_logged: bool = False
    only_names: str | None = None  # its id or key, if that and the label are all that it has
    sent: list[Any] | None = None  # its cells without those that the log filled in

    @property
    def is_alone(self) -> bool:
        """Whether its cells are all that is known of it."""
        return not self.is_logged and self.only_names is None


def digest(value: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(value), digest_size=16).digest()


def _of_key(text: str) -> bytes:
    return digest(["key", text])


def overlaid(new: Row, old: Row) -> list[Any]:
    return [before if cell is None else cell for cell, before in zip(new, old, strict=True)]


class EntryReader:
    """Of one file or request, a chunk at a time."""

    def __init__(self, folder: Folder, options: ReadOptions, refuses_shared_keys: bool) -> None:
        self._folder, self._form, self._options = folder, folder.form, options
        self._champion, self._refuses_shared_keys = folder.ledger.state().champion, refuses_shared_keys
        form = folder.form
        self._telling = [form.inputs.index(name) for name in form.needed if name not in (form.key, ID)]
        self._seen, self._strangers, self._chain = Counter[bytes](), set[str](), b""
        self.whole = b""  # a digest of everything so far

    def entries(self, raw: RawTable) -> list[Entry]:
        """For the rows that have a label."""
        form, blank, raw = self._form, [None] * raw.rows, self._with_target(raw)
        labels = list(
            zip(*form.label_cells(raw, self._options, self._folder.charter.problem.cleaning.merge), strict=True)
        )
        names = listed(raw.columns[raw.find(ID)]) if raw.has(ID) else blank
        ids = [str(cell).strip() if is_id(cell) else None for cell in names]
        if any(ids):  # the table's own column may be called the same
            raw = replace(
                raw,
                columns={
                    **raw.columns,
                    raw.find(ID): [None if each else name for each, name in zip(ids, names, strict=True)],
                },
            )
        columns = form.input_cells(raw, self._options)
        if raw.rows and all(each is None for each in columns) and not raw.has(ID):
            raise InputError(
                f"{raw.title} has none of the store's columns, such as {listing(form.needed, 3)}, and no "
                f"{quote(ID)} of a prediction. {raw.suggestion(form.needed[0])}"
            )
        inputs = list(zip(*(blank if each is None else each for each in columns), strict=True))
        ids = self._with_logged_keys(ids, inputs) if form.key else ids
        asked = self._folder.log.find(filter(None, ids)) if any(ids) else {}
        logged = dict(zip(asked, in_form(form, list(asked.values())), strict=True))
        self._begin(inputs, labels, ids)
        is_named = raw.has(ID) or bool(form.key and raw.has(form.key))
        is_distinct = form.is_distinct_in_needed or (form.is_distinct and None not in columns)
        entries = []
        for cells, truth, asked_as, name in zip(inputs, labels, ids, names, strict=True):
            if all(label is None for label in truth):
                continue
            if asked_as in logged:
                whole = [*overlaid(cells, logged[asked_as]), *truth]
                its_key = self._key(whole, raw) or digest(asked_as)
                entries.append(Entry(its_key, whole, asked[asked_as].version, True, sent=[*cells, *truth]))
                continue
            key, only_names = self._key(cells, raw), None
            if is_named and all(cells[at] is None for at in self._telling):
                name = cells[form.inputs.index(form.key)] if form.key and key else plain(name)
                only_names = ("" if name is None else as_spelled(name)).encode(errors="replace").decode()[:100]
            key = key or (digest(asked_as) if asked_as else self._anonymous(cells, truth, is_distinct))
            entries.append(Entry(key, [*cells, *truth], self._champion, False, only_names))
        for target, cells in zip(form.targets, zip(*labels, strict=True), strict=False):
            texts = (as_spelled(cell) for cell in set(cells) - {None, ""} if target.labels and not target.separator)
            self._strangers.update(text for text in texts if target.index_of(text) is None)
        return entries

    def _with_logged_keys(self, ids: list[str | None], inputs: Sequence[Row]) -> list[str | None]:
        """A key and a label alone are for the last prediction of that key, unless the store has the row."""
        at = self._form.inputs.index(self._form.key or "")
        texts = [
            None if each or any(cells[i] is not None for i in self._telling) else key_text(cells[at])
            for each, cells in zip(ids, inputs, strict=True)
        ]
        if not (keys := {text: _of_key(text) for text in texts if text}):
            return ids
        known = self._folder.ledger.latest_by_key(list(keys.values()))
        found = self._folder.log.ids_of(text for text, key in keys.items() if key not in known)
        return [each or found.get(text or "") for each, text in zip(ids, texts, strict=True)]

    def _with_target(self, raw: RawTable) -> RawTable:
        """The one target may be called "label"."""
        names = self._form.names
        if len(self._form.targets) > 1 or raw.has(names[-1]) or LABEL not in raw.columns or LABEL in names:
            return raw
        return replace(raw, columns={names[-1] if name == LABEL else name: each for name, each in raw.columns.items()})

    def _begin(self, *parts: list[Any]) -> None:
        """Where rows repeat by chance, an unsorted file that opens like an earlier one is that one, grown."""
        if not self.whole:
            opening = list(zip(*(part[:OPENING_ROWS] for part in parts), strict=True))
            is_telling = sum(one != other for one, other in pairwise(opening)) > OPENING_ROWS / 2
            self._chain = digest(opening) if is_telling else secrets.token_bytes(16)
        self.whole = digest([self.whole, *parts])

    def _key(self, cells: Row, raw: RawTable) -> bytes | None:
        column = self._form.key
        cell = cells[self._form.inputs.index(column)] if column else None
        if (text := key_text(cell)) is None:
            return None
        key = _of_key(text)
        # A column such as the customer, taken for the key, would make each row replace the last.
        if self._refuses_shared_keys and self._count(key) > 1:
            raise InputError(
                f"--key {quote(column)} must name one row each, but {raw.name} has {quote(text)} more than once. "
                "Choose another column, or leave --key out."
            )
        return key

    def _anonymous(self, cells: Row, truth: Row, is_distinct: bool) -> bytes:
        if not is_distinct:
            self._chain = digest([self._chain, cells, truth])
            return self._chain
        twins = self._count(key := digest(cells))
        return key if twins == 1 else digest([key, twins])

    def _count(self, key: bytes) -> int:
        self._seen[key] += 1
        return self._seen[key]

    def notes(self, raw: RawTable) -> list[str]:
        ours = {*self._form.found_in(raw).values(), LABEL}
        extra = [] if raw.has(ID) else [name for name in raw.names if name not in ours]
        told = {
            "The first model never had the label {}.": sorted(self._strangers),
            "Left out {}, which the store's first rows did not have.": extra,
        }
        return [text.format(listing(names)) for text, names in told.items() if names]
