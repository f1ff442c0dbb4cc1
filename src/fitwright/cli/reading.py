"""The options that override the reader's decisions."""

from typing import Annotated

from typer import Option

from fitwright.errors import InputError


def options(
    sheet: Annotated[str | None, Option(metavar="NAME", help="The Excel sheet, by name or by position from 1.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Of a text file, such as windows-1252.")] = None,
    separator: Annotated[
        str | None, Option(metavar="MARK", help='Between fields: one character, "tab" or "space".')
    ] = None,
    header_row: Annotated[
        int | None, Option(metavar="N", help="The row of the column names, from 1; 0 for none.")
    ] = None,
    decimal: Annotated[str | None, Option(metavar="MARK", help='The decimal mark: "." or ",".')] = None,
    date_order: Annotated[str | None, Option(metavar="ORDER", help="dmy, mdy or ymd.")] = None,
    missing: Annotated[list[str] | None, Option(metavar="TEXT", help="Another marker of a gap. Repeatable.")] = None,
) -> None:
    """For any table."""


def training_options(
    kinds: Annotated[
        list[str] | None,
        Option("--kind", metavar="COL=KIND", help="number, category, time, identifier or text. Repeatable."),
    ] = None,
    exact_spelling: Annotated[
        bool, Option("--exact-spelling", help="Keep apart categories that differ in case or spaces.")
    ] = False,
) -> None:
    """For a table whose columns are yet to be decided."""


def parse_kinds(pairs: list[str] | None) -> dict[str, str] | None:
    for pair in pairs or []:
        if "=" not in pair:
            raise InputError(f'--kind takes COLUMN=KIND, such as "postcode=category", not "{pair}".')
    return {pair.rpartition("=")[0]: pair.rpartition("=")[2] for pair in pairs or []} or None
