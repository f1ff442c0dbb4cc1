"""The commands that take a model into use: serve, drift and export."""

import sys
from typing import Annotated, Any

import typer
from typer import Argument, Option

from fitwright.api import verbs
from fitwright.cli import joining, reading
from fitwright.cli.output import Data, Json, ModelFile, PageFile, json_option, show, show_document
from fitwright.cli.sharing import with_options

app = typer.Typer()


@app.command()
def serve(
    source: Annotated[str, Argument(metavar="MODEL|STORE", help="A model file or a store.", show_default=False)],
    port: Annotated[int, Option(metavar="N", help="0 takes any that is free.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but this machine's own needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(metavar="TEXT", help="What requests must send. Better: set FITWRIGHT_TOKEN.")
    ] = None,
    learn: Annotated[bool, Option("--learn", help="Run the store's cycles in the background.")] = False,
    interval: Annotated[float, Option(metavar="N", help="The seconds between cycles.")] = 60,
    max_body_mb: Annotated[float, Option(metavar="N", help="The size of the largest request.")] = 32,
    as_json: Json = False,
) -> None:
    """Answer over HTTP, take the true answers, and show a page."""
    from fitwright.serving.server import prepared

    server = prepared(source, host, port, token, learn, interval, max_body_mb)
    if as_json:
        show({"url": server.url, "name": server.name, "version": server.version})
    print(server.greeting, file=sys.stderr, flush=True)
    server.run()


@app.command()
@with_options(joining.table_options, reading.options, json_option)
def drift(
    model: ModelFile,
    data: Data,
    against: Annotated[
        str | None, Option(metavar="FILE", help="Compare with these rows, not the training rows.")
    ] = None,
    out: PageFile = None,
    **options: Any,
) -> None:
    """Test whether new rows differ from the training rows, and estimate the score on them."""
    as_json = options.pop("as_json")
    show_document(verbs.drift(model, data, out, against=against, **options), out, as_json)


@app.command()
@with_options(joining.table_options, reading.options, json_option)
def export(
    model: ModelFile,
    out: Annotated[str, Option(metavar="FILE|FOLDER", help="A .onnx file, or a new folder for MLflow.")],
    format: Annotated[str | None, Option(metavar="NAME", help="onnx or mlflow. By default --out decides.")] = None,
    data: Annotated[
        str | None, Option(metavar="FILE", help="Rows to check on, which also spell rare categories.")
    ] = None,
    **options: Any,
) -> None:
    """Write a model as ONNX or for MLflow, checked against its own predictions."""
    as_json = options.pop("as_json")
    written = verbs.export(model, out, format=format, data=data, **options)
    from fitwright.reports import text, words

    show(written | {"out": out} if as_json else words.printable(text.exported(written, out)))
