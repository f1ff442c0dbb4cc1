"""The store that users hold."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, replace
from typing import Any, Self

import polars as pl

from fitwright.api import verbs
from fitwright.api.model import OTHER_TABLES, Model
from fitwright.api.options import READING, as_list, plain, reading_options, refuse_unknown
from fitwright.data.sources import read_raw
from fitwright.data.spelling import counted
from fitwright.data.writing import check_new_folder
from fitwright.errors import InputError
from fitwright.monitoring.history import Event, History
from fitwright.operate import steering
from fitwright.operate.adding import Receipt, add_rows
from fitwright.operate.folder import Folder
from fitwright.operate.policy import Policy
from fitwright.problem.problem import Budget
from fitwright.reports import plain_data, words
from fitwright.reports import store as told

PathLike = str | os.PathLike[str]
SETTINGS = [each.name for each in fields(Policy)]


class Outcome:
    """What was just decided, and how the store stands after it."""

    def __init__(self, store: "Store", decisions: Sequence[Event], remark: str = "", is_busy: bool = False) -> None:
        self._history, self._name, self._remark = store._folder.history(), store._name, remark
        self.decisions = list(decisions)
        """Each has a `kind`, a `text` and its `evidence`."""
        self.is_busy = is_busy
        """Whether another update was running, so that this one did nothing."""
        self.champion, self.challenger = self._history.state.champion, self._history.state.challenger
        self.held = self._history.held
        """The batches that wait for a person, each with a `number`, a `cause` and a `reason`."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return told.status_data(self._history) | {"decisions": plain_data.of(self.decisions), "busy": self.is_busy}

    def __repr__(self) -> str:
        news = told.events_text([each for each in self.decisions if each.kind != "held"]) or self._remark
        return words.printable("\n\n".join(filter(None, [news, told.status_text(self._history, self._name)])))


class StoreHistory:
    """Every decision with its evidence, and every model and batch."""

    def __init__(self, history: History, name: str, last: int) -> None:
        self._history, self._name, self._last = history, name, last
        self.decisions, self.models, self.batches = history.decisions, history.models, history.batches

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        parts = {"decisions": self.decisions, "models": self.models, "batches": self.batches}
        return told.status_data(self._history) | plain_data.of(parts) | {"settings": self._history.policy}

    def __repr__(self) -> str:
        return words.printable(told.history_text(self._history, self._name, self._last))


class Added(Receipt):
    """From `Store.add`: counts of rows that were `added`, `corrected`, `repeated`, `unlabelled` or `unknown`."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self)

    def __repr__(self) -> str:
        counts = {
            "Added {}.": self.added,
            "Corrected {}.": self.corrected,
            "Already had {}.": self.repeated,
            "Left out {} with no label.": self.unlabelled,
        }
        told = [text.format(counted(count, "row")) for text, count in counts.items() if count]
        told += [f"That is batch {self.batch}, which the next update screens."] * bool(self.batch)
        return words.printable("\n".join(map(words.paragraph, [" ".join(told), *self.notes])))


class Store:
    """A folder that holds labelled rows, models and decisions. Several programs may use it at once."""

    def __init__(self, path: PathLike) -> None:
        self._folder, self._name = Folder.open(path), os.fspath(path)

    @classmethod
    def init(
        cls,
        path: PathLike,
        data: Any = None,
        target: Any = None,
        *,
        model: "PathLike | Model | None" = None,
        key: str | None = None,
        **options: Any,
    ) -> Self:
        """Makes a store, and fits its first model unless one is given.

        Args:
            path: A new or empty folder.
            data: Its first labelled rows. With `model`, they are those that the model learned from.
            target: The column to predict, as for `fit`.
            model: A model to begin with, whose problem becomes the store's.
            key: The column that names each row, so that a later row with the same value corrects it.
            **options: The keywords of `fit` and of `configure`. `seconds` is for both.
        """
        from fitwright.operate.founding import found

        options = {name: value for name, value in options.items() if value is not None and value is not False}
        policy = Policy(**_settings({name: options[name] for name in SETTINGS if name in options}))
        options = {name: value for name, value in options.items() if name == "seconds" or name not in SETTINGS}
        check_new_folder(path)
        if callable(options.get("criterion")):
            raise InputError(
                "A store's criterion must be declared, since a cycle cannot run your function. Give a name, or costs."
            )
        if model is None and data is None:
            raise InputError("A store begins from labelled rows or from a model. Give DATA and --target, or --model.")
        sides = {name: options.pop(name) for name in OTHER_TABLES if name in options}
        if model is None and (sides or "horizon" in options):
            raise InputError("A store of rows with events begins from a model. Fit one, and give it as --model.")
        if model is None:
            # The key names rows, so it is nothing to learn from unless it also has a role.
            if key not in (None, *as_list(options.get("keep")), options.get("time")) and "problem" not in options:
                options["drop"] = [*as_list(options.get("drop")), key]
            held = verbs.fit(data, target, **options)
        else:
            stated = [name for name in options if name not in (*READING, "seconds", "quiet")]
            for name in [*stated, *["target"] * bool(target)]:
                raise InputError(f"With --model, the problem is the model's. Leave out --{name.replace('_', '-')}.")
            held = verbs.supervised_model(model, "a store")
        core, given = held._core, {name: value for name, value in options.items() if name in READING and model}
        reading = replace(core.record.problem.reading, **given)
        expected = [*core.schema.names, *(each.name for each in core.meaning.targets)]
        raw = None if data is None else read_raw(held._first_rows(data, sides, reading), reading, expected)
        found(
            path,
            core,
            raw,
            reading,
            key,
            policy if "seconds" in options else replace(policy, seconds=core.record.budget.seconds),
        )
        return cls(path)

    @property
    def champion(self) -> int:
        """The version that is serving."""
        return self._folder.ledger.state().champion

    def model(self, version: int | None = None) -> Model:
        """By default the champion."""
        version = self.champion if version is None else _whole(version, "A version")
        return Model(self._folder.model(version), file=self._folder.model_path(version))

    def add(self, data: Any, **reading: Any) -> Added:
        """Keeps labelled rows for the next cycle. A row needs its columns, or the `id` of its prediction."""
        source = "" if isinstance(data, str | os.PathLike) else "Python"
        rows, options = (
            data,
            reading_options({name: value for name, value in reading.items() if name not in OTHER_TABLES}),
        )
        if (model := self.model())._core.sides or any(reading.get(name) is not None for name in OTHER_TABLES):
            rows = model._to_keep(read_raw(data, options), reading)
        return Added(**vars(add_rows(self._folder, rows, options, source)))

    def update(self, *, train: bool = False, seconds: float | None = None, threads: int | None = None) -> Outcome:
        """Runs one cycle. With `train`, it trains a challenger whether or not there is cause."""
        from fitwright.operate.cycle import Wishes, run_cycle

        Budget(Budget.seconds if seconds is None else plain(seconds), plain(threads))  # refuses bad ones now
        if train and self._folder.ledger.state().is_paused:
            raise InputError("Learning is paused, so nothing can be trained. Resume it first.")
        events = run_cycle(self._folder, Wishes(bool(train), plain(seconds), plain(threads)))
        remark = "Another update is running, so this one did nothing." * (events is None)
        return Outcome(self, events or [], remark, events is None)

    def history(self, last: int = 20) -> StoreHistory:
        """It holds everything, and prints the `last` decisions."""
        return StoreHistory(self._folder.history(), self._name, _whole(last, "--last"))

    def rollback(self, to: int | None = None) -> Outcome:
        """Serves an earlier champion again: by default the one that the present one replaced."""
        return Outcome(self, [steering.roll_back(self._folder, None if to is None else _whole(to, "A version"))])

    def pin(self, version: int | None = None) -> Outcome:
        """Serves this version, by default the champion, until `unpin`. Challengers are still trained and judged."""
        return Outcome(self, [steering.pin(self._folder, None if version is None else _whole(version, "A version"))])

    def unpin(self) -> Outcome:
        return Outcome(self, [steering.switch(self._folder, "unpinned")])

    def pause(self) -> Outcome:
        """Stops training, promotion and rollback until `resume`."""
        return Outcome(self, [steering.switch(self._folder, "paused")])

    def resume(self) -> Outcome:
        return Outcome(self, [steering.switch(self._folder, "resumed")])

    def release(self, batches: int | Iterable[int] | None = None) -> Outcome:
        """Lets held batches be learned from: by default all of them."""
        return Outcome(self, steering.release(self._folder, None if batches is None else _batches(batches)))

    def discard(self, batches: int | Iterable[int]) -> Outcome:
        """Keeps batches out of all later training and tests. `release` undoes it."""
        return Outcome(self, steering.discard(self._folder, _batches(batches)))

    def configure(self, **settings: Any) -> Outcome:
        """Changes `seconds`, `every`, `patience`, `min_rows`, `log_days` or `log_rows`."""
        refuse_unknown(settings, SETTINGS)
        return Outcome(self, [steering.configure(self._folder, _settings(settings))])

    def rows(self, batch: int | None = None) -> pl.DataFrame:
        """The labelled rows as last corrected, without those that are held or discarded. Or one batch."""
        from fitwright.operate.dumping import labelled_rows

        return labelled_rows(self._folder, None if batch is None else _whole(batch, "A batch"))

    def predictions(self) -> pl.DataFrame:
        """The prediction log."""
        from fitwright.operate.dumping import logged_predictions

        return logged_predictions(self._folder)

    def close(self) -> None:
        self._folder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return repr(Outcome(self, []))


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    return {
        name: str(value) if name in ("every", "patience") else plain(value)
        for name, value in given.items()
        if value is not None
    }


def _whole(given: Any, what: str) -> int:
    if not isinstance(number := plain(given), int) or number < 1:
        raise InputError(f"{what} is a whole number from 1, not {given!r}.")
    return number


def _batches(given: Any) -> list[int]:
    return [_whole(each, "A batch") for each in as_list(given)]
