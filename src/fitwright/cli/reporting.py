"""The options of reports and reasons."""

from typing import Annotated

from typer import Option


def fit_options(
    report: Annotated[str | None, Option(metavar="FILE.html", help="Write a report. It adds a few seconds.")] = None,
) -> None:
    """Where `fit` puts its report."""


def options(
    sensitive: Annotated[
        list[str] | None, Option(metavar="COL", help="Audit this column's groups. Repeatable.")
    ] = None,
    real_use: Annotated[
        str | None, Option(metavar="FILE", help="Rows from real use, for the report to set against training.")
    ] = None,
) -> None:
    """What a model's report looks into."""


def page_options(
    include_rows: Annotated[bool, Option("--include-rows", help="Print the contents of rows that are cited.")] = False,
) -> None:
    """What a page may show."""


def explain_options(
    of: Annotated[str | None, Option(metavar="NAME", help="The class, label or target to explain.")] = None,
    reasons: Annotated[int, Option(metavar="N", help="How many reasons to put into words.")] = 3,
    against: Annotated[
        str | None, Option(metavar="FILE", help="Measure from these rows, not from typical ones.")
    ] = None,
    effort: Annotated[float, Option(metavar="N", help="Four times as much halves the error of sampling.")] = 1,
) -> None:
    """What is explained, and how closely."""
