"""The commands. Results go to standard output; progress and findings go to standard error."""

import io
import shlex
import sys
from typing import Annotated, Any

import typer
from typer import Argument, Option

from fitwright.api import verbs
from fitwright.cli import cleaning, deploying, forecasting, joining, reading, reporting, stating, storing, unlabelled
from fitwright.cli.output import (
    Data,
    Json,
    ModelFile,
    PageFile,
    TableFile,
    Targets,
    json_option,
    show,
    show_document,
    show_result,
    unused_name,
)
from fitwright.cli.sharing import with_options
from fitwright.errors import InputError
from fitwright.version import VERSION

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts in a fraction of the time
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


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
@with_options(
    stating.problem_options,
    stating.validation_options,
    joining.table_options,
    joining.fit_options,
    stating.search_options,
    reporting.fit_options,
    reporting.options,
    cleaning.options,
    reading.options,
    reading.training_options,
    json_option,
)
def fit(
    data: Data,
    target: Targets = None,
    out: Annotated[
        str | None, Option(metavar="MODEL", help="Where to save the model. By default, a new .fw file here.")
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="N", help="The limit for the whole command; 30 by default.")
    ] = None,
    **options: Any,
) -> None:
    """Learn to predict a column, and save the model."""
    as_json, out = options.pop("as_json"), out or unused_name(data, ".fw")
    options["kinds"] = reading.parse_kinds(options["kinds"])
    model = verbs.fit(data, target, seconds=seconds, out=out, **options)
    saved = " and ".join(filter(None, (out, options["report"])))
    show(
        model.to_dict() | {"model": out, "report": options["report"]}
        if as_json
        else f"{model.summary()}\n\nSaved {saved}"
    )


@app.command()
@with_options(joining.table_options, joining.history_option, forecasting.answer_options, reading.options, json_option)
def predict(
    model: ModelFile,
    out: TableFile,
    data: Annotated[str | None, Argument(metavar="DATA", help="The rows to answer.", show_default=False)] = None,
    top: Annotated[int | None, Option(metavar="K", help="List the K likeliest classes, not every probability.")] = None,
    **options: Any,
) -> None:
    """Write an answer for each row of DATA, in order."""
    as_json = options.pop("as_json")
    _print_written(verbs.predict(model, data, out, top=top, **options), out, as_json)


def _print_written(written: dict[str, Any], out: str, as_json: bool) -> None:
    from fitwright.reports import text, words

    for note in written["notes"]:
        print(words.printable(words.paragraph(note)), file=sys.stderr)
    show(written | {"out": out} if as_json else text.written(written["rows"], written["rows_with_notes"], out))


@app.command()
@with_options(joining.table_options, joining.history_option, reading.options, json_option)
def evaluate(
    model: ModelFile,
    data: Data,
    criterion: Annotated[str | None, Option(metavar="NAME", help="Score by this instead of the model's own.")] = None,
    **options: Any,
) -> None:
    """Score a model on rows whose target is known."""
    as_json = options.pop("as_json")
    held = verbs.load(model)
    evaluation = verbs.evaluate(held, data, criterion=criterion, **options)
    show(held._told(evaluation, as_json))


@app.command()
@with_options(reporting.explain_options, joining.table_options, reading.options, json_option)
def explain(model: ModelFile, data: Data, out: TableFile, **options: Any) -> None:
    """Write the reasons for each row's answer, and contributions that add up to it."""
    as_json = options.pop("as_json")
    _print_written(verbs.explain(model, data, out, **options), out, as_json)


@app.command()
@with_options(
    reporting.options,
    reporting.page_options,
    joining.table_options,
    joining.history_option,
    reading.options,
    json_option,
)
def report(
    model: ModelFile,
    data: Annotated[
        str | None, Argument(metavar="[DATA]", help="Its training data, or labelled rows that it has not seen.")
    ] = None,
    out: PageFile = None,
    **options: Any,
) -> None:
    """Explain and diagnose a saved model."""
    as_json = options.pop("as_json")
    show_document(verbs.report(model, data, out, **options), out, as_json)


@app.command()
@with_options(reporting.page_options, reading.options, reading.training_options, json_option)
def profile(
    data: Data,
    target: Targets = None,
    task: Annotated[str | None, Option(metavar="NAME", help="As for fit. Inferred by default.")] = None,
    out: PageFile = None,
    **options: Any,
) -> None:
    """Describe a table, and what is wrong with it."""
    as_json, options["kinds"] = options.pop("as_json"), reading.parse_kinds(options["kinds"])
    show_document(verbs.profile(data, target or None, out, task=task, **options), out, as_json)


@app.command()
@with_options(joining.table_options, reading.options, json_option)
def compare(
    a: Annotated[str, Argument(metavar="A", help="A model file.", show_default=False)],
    b: Annotated[str, Argument(metavar="B", help="Another, of the same target.", show_default=False)],
    data: Data,
    criterion: Annotated[str | None, Option(metavar="NAME", help="Score by this instead of the models' own.")] = None,
    **options: Any,
) -> None:
    """Test which of two models is better, on labelled rows that neither has seen."""
    as_json = options.pop("as_json")
    comparison = verbs.compare(a, b, data, criterion, **options)
    show_result(comparison, as_json)


@app.command()
def inspect(model: ModelFile, as_json: Json = False) -> None:
    """Show a model's columns, members and score."""
    loaded = verbs.load(model)
    show(loaded.to_dict() if as_json else loaded.inspect())


@app.command()
@with_options(reading.options, reading.training_options, json_option)
def init(
    data: Data,
    target: Annotated[str | None, Option(metavar="COL", help="The column to predict.")] = None,
    out: Annotated[str, Option(metavar="FILE", help="Where to write it.")] = "problem.toml",
    **options: Any,
) -> None:
    """Write a commented problem file for DATA."""
    as_json, options["kinds"] = options.pop("as_json"), reading.parse_kinds(options["kinds"])
    verbs.init(data, target, out, **options)
    next_step = shlex.join(["fitwright", "fit", data, "--problem", out])
    show({"out": out} if as_json else f"Wrote {out}. Edit it, then run: {next_step}")


@app.command()
def learners(as_json: Json = False) -> None:
    """List the learners and their settings."""
    listed = verbs.list_learners()
    from fitwright.reports import text

    show({"learners": listed} if as_json else text.learner_list(listed))


app.add_typer(forecasting.app)
app.add_typer(unlabelled.app)
app.add_typer(deploying.app)
app.add_typer(storing.app, name="store")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console that lacks a letter must not lose the result
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="fitwright")
    except InputError as error:
        _fail(str(error).strip(), 2)
    except SystemExit as ended:  # the parser has told its complaint, and exits while handling it
        if ended.code == 2 and "--json" in sys.argv and hasattr(ended.__context__, "format_message"):
            show({"error": ended.__context__.format_message()})  # type: ignore[union-attr]
        raise
    except MemoryError:
        _fail("There was not enough memory. Close other programs, or use fewer rows or columns.", 1)


def _fail(message: str, status: int) -> None:
    from fitwright.reports.words import printable

    print(printable(message), file=sys.stderr)
    if "--json" in sys.argv:
        show({"error": message})
    sys.exit(status)
