"""The options that override the reader's decisions, which several commands share."""

from typing import Annotated

from typer import Option

from fitwright.errors import InputError

Sheet = Annotated[str | None, Option(metavar="NAME", help="The Excel sheet, by name or by position from 1.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of a text file, such as windows-1252.")]
Separator = Annotated[str | None, Option(metavar="MARK", help='Between fields: one character, "tab" or "space".')]
HeaderRow = Annotated[int | None, Option(metavar="N", help="The row of the column names, from 1; 0 for none.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help='The decimal mark: "." or ",".')]
DateOrder = Annotated[str | None, Option(metavar="ORDER", help="dmy, mdy or ymd.")]
Missing = Annotated[list[str] | None, Option(metavar="TEXT", help="Another marker of a gap. Repeatable.")]
Kinds = Annotated[
    list[str] | None,
    Option("--kind", metavar="COL=KIND", help="number, category, time, identifier or text. Repeatable."),
]
ExactSpelling = Annotated[bool, Option("--exact-spelling", help="Keep apart categories that differ in case or spaces.")]


def parse_kinds(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise InputError(f'--kind takes COLUMN=KIND, such as "postcode=category", not "{pair}".')
    return {pair.rpartition("=")[0]: pair.rpartition("=")[2] for pair in pairs or []}
