"""The commands. Results go to standard output; progress and findings go to standard error."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from fitwright.api import verbs
from fitwright.cli import reading
from fitwright.errors import InputError
from fitwright.version import VERSION

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts in a fraction of the time
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

Data = Annotated[
    str, Argument(metavar="DATA", help="A CSV, TSV, Excel, Parquet or JSON Lines file.", show_default=False)
]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A file that fit wrote.", show_default=False)]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"fitwright {VERSION}")
        raise typer.Exit


@app.callback()
def _fitwright(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """From a raw table to a tested model and its predictions."""


@app.command()
def fit(
    data: Data,
    target: Annotated[list[str] | None, Option(metavar="COL", help="The column to predict.")] = None,
    out: Annotated[
        str | None, Option(metavar="MODEL", help="Where to save the model. By default, a new .fw file here.")
    ] = None,
    seconds: Annotated[float, Option(metavar="N", help="The limit for the whole command.")] = 30,
    task: Annotated[
        str | None, Option(metavar="NAME", help="binary, multiclass or regression. Inferred by default.")
    ] = None,
    criterion: Annotated[str | None, Option(metavar="NAME", help="log_loss, accuracy or roc_auc; rmse or r2.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Use a column that looks like an ID or a leak. Repeatable."),
    ] = None,
    test: Annotated[str | None, Option(metavar="FILE", help="Labelled rows for a sealed test.")] = None,
    holdout: Annotated[float | None, Option(metavar="SHARE", help="The share of DATA to seal as a test.")] = None,
    learners: Annotated[
        list[str] | None, Option(metavar="NAME,...", help="The learners that may join the blend.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For the folds and the learners.")] = 0,
    threads: Annotated[int | None, Option(metavar="N", help="The most cores to use.")] = None,
    include_rows: Annotated[bool, Option("--include-rows", help="Let the model file hold training rows.")] = False,
    max_latency_ms: Annotated[float | None, Option(metavar="N", help="The most time that one row should take.")] = None,
    replay: Annotated[
        str | None, Option(metavar="MODEL", help="Make this model again, with its options and plan.")
    ] = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    header_row: reading.HeaderRow = None,
    decimal: reading.Decimal = None,
    date_order: reading.DateOrder = None,
    missing: reading.Missing = None,
    kinds: reading.Kinds = None,
    exact_spelling: reading.ExactSpelling = False,
    quiet: Annotated[bool, Option("--quiet", help="Print no progress or findings.")] = False,
    as_json: Json = False,
) -> None:
    """Learn to predict a column, and save the model."""
    options = dict(locals())
    del options["as_json"]
    options |= {"out": out or _unused_name(data), "kinds": reading.parse_kinds(kinds)}
    model = verbs.fit(**options)
    _print(model.to_dict() | {"model": options["out"]} if as_json else f"{model.summary()}\n\nSaved {options['out']}")


def _unused_name(data: str) -> str:
    """A model that the user did not name replaces no file."""
    stem = Path(data).name.partition(".")[0] or "model"
    names = (f"{stem}.fw" if number == 1 else f"{stem}-{number}.fw" for number in range(1, sys.maxsize))
    return next(name for name in names if not Path(name).exists())


@app.command()
def predict(
    model: ModelFile,
    data: Data,
    out: Annotated[str, Option(metavar="FILE", help="A .csv, .tsv, .xlsx, .parquet or .jsonl file to write.")],
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    header_row: reading.HeaderRow = None,
    decimal: reading.Decimal = None,
    date_order: reading.DateOrder = None,
    missing: reading.Missing = None,
    as_json: Json = False,
) -> None:
    """Write an answer for each row of DATA, in order."""
    options = _reading_options(locals())
    written = verbs.predict(model, data, out, **options)
    from fitwright.report import text

    for note in written["notes"]:
        print(text.printable(text.paragraph(note)), file=sys.stderr)
    _print(written | {"out": out} if as_json else text.written(written["rows"], written["rows_with_notes"], out))


@app.command()
def evaluate(
    model: ModelFile,
    data: Data,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    header_row: reading.HeaderRow = None,
    decimal: reading.Decimal = None,
    date_order: reading.DateOrder = None,
    missing: reading.Missing = None,
    as_json: Json = False,
) -> None:
    """Score a model on rows whose target is known."""
    options = _reading_options(locals())
    evaluation = verbs.evaluate(model, data, **options)
    from fitwright.report import plain_data, text

    _print(plain_data.of_evaluation(evaluation) if as_json else text.printable(text.evaluated(evaluation)))


@app.command()
def inspect(model: ModelFile, as_json: Json = False) -> None:
    """Show a model's columns, members and score."""
    loaded = verbs.load(model)
    _print(loaded.to_dict() if as_json else loaded.inspect())


def _reading_options(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name not in ("model", "data", "out", "as_json")}


def _print(result: str | dict[str, Any]) -> None:
    print(result if isinstance(result, str) else json.dumps(result, allow_nan=False))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console that lacks a letter must not lose the result
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="fitwright")
    except InputError as error:
        _fail(str(error).strip(), 2)
    except MemoryError:
        _fail("There was not enough memory. Close other programs, or use fewer rows or columns.", 1)


def _fail(message: str, status: int) -> None:
    from fitwright.report.text import printable

    print(printable(message), file=sys.stderr)
    if "--json" in sys.argv:
        _print({"error": message})
    sys.exit(status)
