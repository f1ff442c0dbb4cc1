"""The arguments and the printing that commands share."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[
    str, Argument(metavar="DATA", help="A CSV, TSV, Excel, Parquet or JSON Lines file.", show_default=False)
]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A file that fit wrote, or a store.", show_default=False)]
TableFile = Annotated[str, Option(metavar="FILE", help="A .csv, .tsv, .xlsx, .parquet or .jsonl file to write.")]
PageFile = Annotated[str | None, Option("--out", "--report", metavar="FILE.html", help="Also write it as a page.")]
Targets = Annotated[list[str] | None, Option(metavar="COL", help="The column to predict. Repeatable.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]


def json_option(as_json: Json = False) -> None:
    """Comes last in every command's help."""


def show(result: str | dict[str, Any]) -> None:
    print(result if isinstance(result, str) else json.dumps(result, allow_nan=False), flush=True)


def show_result(result: Any, as_json: bool) -> None:
    show(result.to_dict() if as_json else str(result))


def show_document(document: Any, out: str | None, as_json: bool) -> None:
    show(document.to_dict() | {"out": out} if as_json else str(document) + f"\n\nSaved {out}" * bool(out))


def unused_name(data: str, ending: str) -> str:
    """An output that the user did not name replaces no file."""
    stem, (before, _, suffix) = Path(data).name.partition(".")[0] or "data", ending.partition(".")
    names = (f"{stem}{before}{f'-{number}' * (number > 1)}.{suffix}" for number in range(1, sys.maxsize))
    return next(name for name in names if not Path(name).exists())
