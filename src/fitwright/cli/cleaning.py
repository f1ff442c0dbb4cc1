"""The options of `fit` that clean columns and make new ones."""

from typing import Annotated

from typer import Option


def options(
    merge: Annotated[
        list[str] | None, Option(metavar="COL:KEPT=A,B", help="Read other spellings as the kept one. Repeatable.")
    ] = None,
    ordinal: Annotated[
        list[str] | None, Option(metavar="COL=A,B,C", help="Number a column's values in this order. Repeatable.")
    ] = None,
    derive: Annotated[
        list[str] | None, Option(metavar="NAME=FORMULA", help='Add a column, as in "age = died - born". Repeatable.')
    ] = None,
    valid: Annotated[
        list[str] | None, Option(metavar="COL=LOW..HIGH", help="Learn only from rows in this range. Repeatable.")
    ] = None,
    max_column_gaps: Annotated[
        float | None, Option(metavar="SHARE", help="Leave out columns with a greater share of gaps.")
    ] = None,
    max_row_gaps: Annotated[
        float | None, Option(metavar="SHARE", help="Leave out training rows with a greater share of gaps.")
    ] = None,
    impute: Annotated[
        list[str] | None, Option(metavar="[COL=]HOW", help="Fill gaps with the mean, median, mode or a value.")
    ] = None,
    bins: Annotated[
        list[str] | None, Option(metavar="COL=N", help="N quantile bins, N:width for equal widths, or edges: 18,40,65.")
    ] = None,
    encode: Annotated[list[str] | None, Option(metavar="[COL=]HOW", help="Categories as label or one-hot.")] = None,
    scale: Annotated[
        list[str] | None, Option(metavar="[COL=]HOW", help="minmax, mean, standard, or unit for rows of length 1.")
    ] = None,
) -> None:
    """Only the signature is used."""
