"""The commands of a store."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from fitwright.cli import cleaning, joining, reading, stating
from fitwright.cli.output import Data, Json, TableFile, Targets, json_option, show, show_result
from fitwright.cli.sharing import with_options
from fitwright.errors import InputError

if TYPE_CHECKING:
    from fitwright.api.store import Store

app = typer.Typer(no_args_is_help=True, help="Keep labelled rows, and replace the model when a better one is proven.")

Folder = Annotated[str, Argument(metavar="STORE", help="The store's folder.", show_default=False)]
Batches = Annotated[list[int] | None, Argument(metavar="BATCH...", help="Their numbers.", show_default=False)]
Version = Annotated[int | None, Argument(metavar="[VERSION]", show_default=False)]
Seconds = Annotated[float | None, Option(metavar="N", help="The limit for training each model.")]


def _opened(path: str) -> Store:
    from fitwright.api.store import Store

    return Store(path)


def _settings(
    seconds: Seconds = None,
    every: Annotated[
        str | None, Option(metavar="PERIOD", help="Train this often even without cause; 30d by default.")
    ] = None,
    patience: Annotated[
        str | None, Option(metavar="PERIOD", help="How long contradicting labels must last; 7d by default.")
    ] = None,
    min_rows: Annotated[
        int | None, Option(metavar="N", help="New rows to wait for before training; 200 by default.")
    ] = None,
    log_days: Annotated[float | None, Option(metavar="N", help="How long predictions are kept; 90 by default.")] = None,
    log_rows: Annotated[int | None, Option(metavar="N", help="How many are kept; a million by default.")] = None,
) -> None:
    """A store's policy."""


@app.command()
@with_options(
    _settings,
    stating.problem_options,
    stating.validation_options,
    joining.table_options,
    stating.search_options,
    cleaning.options,
    reading.options,
    reading.training_options,
    json_option,
)
def init(
    store: Folder,
    data: Annotated[str | None, Argument(metavar="[DATA]", help="The first labelled rows.", show_default=False)] = None,
    target: Targets = None,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Begin with this model, and fit none.")
    ] = None,
    key: Annotated[str | None, Option(metavar="COL", help="The column that names each row, for corrections.")] = None,
    **options: Any,
) -> None:
    """Make a store, with a first model. It takes the options of fit."""
    from fitwright.api.store import Outcome, Store

    as_json, options["kinds"] = options.pop("as_json"), reading.parse_kinds(options["kinds"])
    with Store.init(store, data, target or None, model=model, key=key, **options) as made:
        show_result(Outcome(made, made.history().decisions), as_json)


@app.command()
@with_options(joining.table_options, reading.options, json_option)
def add(store: Folder, data: Data, **options: Any) -> None:
    """Keep labelled rows for the next cycle. Repeats are skipped, and corrections replace."""
    as_json = options.pop("as_json")
    with _opened(store) as opened:
        show_result(opened.add(data, **options), as_json)


@app.command()
def update(
    store: Folder,
    train: Annotated[bool, Option("--train", help="Train a challenger whether or not there is cause.")] = False,
    seconds: Seconds = None,
    threads: Annotated[int | None, Option(metavar="N", help="The most cores to use.")] = None,
    as_json: Json = False,
) -> None:
    """Run one cycle: screen new rows, judge the challenger, and train another if there is cause."""
    with _opened(store) as opened:
        show_result(opened.update(train=train, seconds=seconds, threads=threads), as_json)


@app.command()
def history(
    store: Folder,
    last: Annotated[int, Option(metavar="N", help="How many decisions to print.")] = 20,
    as_json: Json = False,
) -> None:
    """Show what is serving, what is held, and each decision with its evidence."""
    with _opened(store) as opened:
        show_result(opened.history(last), as_json)


@app.command()
def rollback(store: Folder, version: Version = None, as_json: Json = False) -> None:
    """Serve an earlier champion again: by default the one before."""
    with _opened(store) as opened:
        show_result(opened.rollback(version), as_json)


@app.command()
def pin(store: Folder, version: Version = None, as_json: Json = False) -> None:
    """Serve one version until unpin: by default the champion."""
    with _opened(store) as opened:
        show_result(opened.pin(version), as_json)


def _switch(name: str, about: str) -> None:
    @app.command(name, help=about)
    def switch(store: Folder, as_json: Json = False) -> None:
        with _opened(store) as opened:
            show_result(getattr(opened, name)(), as_json)


_switch("unpin", "Let a proven challenger replace the champion again.")
_switch("pause", "Stop training, promotion and rollback.")
_switch("resume", "Start them again.")


@app.command()
def release(
    store: Folder,
    batches: Batches = None,
    everything: Annotated[bool, Option("--all", help="Every batch that is held.")] = False,
    as_json: Json = False,
) -> None:
    """Let held batches be learned from."""
    if bool(batches) == everything:
        raise InputError("Give either the numbers of the batches, or --all.")
    with _opened(store) as opened:
        show_result(opened.release(batches or None), as_json)


@app.command()
def discard(store: Folder, batches: Batches = None, as_json: Json = False) -> None:
    """Keep batches out of all later training and tests."""
    if not batches:
        raise InputError("Give the numbers of the batches to discard.")
    with _opened(store) as opened:
        show_result(opened.discard(batches), as_json)


@app.command()
@with_options(_settings, json_option)
def configure(store: Folder, **options: Any) -> None:
    """Show or change the store's settings."""
    as_json = options.pop("as_json")
    with _opened(store) as opened:
        show_result(opened.configure(**options), as_json)


@app.command()
def dump(
    store: Folder,
    out: TableFile,
    batch: Annotated[int | None, Option(metavar="N", help="Only this batch, even if it is held.")] = None,
    predictions: Annotated[bool, Option("--predictions", help="The prediction log instead.")] = False,
    as_json: Json = False,
) -> None:
    """Write the labelled rows, or the prediction log, as a table."""
    from fitwright.data.spelling import counted
    from fitwright.data.writing import check_table_format, write_table

    check_table_format(out)
    if predictions and batch is not None:
        raise InputError("The prediction log has no batches. Leave out --batch or --predictions.")
    with _opened(store) as opened:
        rows = write_table([opened.predictions() if predictions else opened.rows(batch)], out)
    show({"rows": rows, "out": out} if as_json else f"Wrote {counted(rows, 'row')} to {out}")
