"""The options that name other tables: logs, lookups, links and a history."""

from typing import Annotated

from typer import Option

Many = list[str] | None


def table_options(
    events: Annotated[Many, Option(metavar="FILE", help="A log of events to make columns from. Repeatable.")] = None,
    lookup: Annotated[Many, Option(metavar="FILE", help="A table with one row a key, to join. Repeatable.")] = None,
    links: Annotated[str | None, Option(metavar="FILE", help="Links between keys: from, to, and a time.")] = None,
    cutoff: Annotated[
        str | None, Option(metavar="COL|DATE", help="The time up to which events count for each row.")
    ] = None,
) -> None:
    """For fitting, and for a model that was fitted with them."""


def fit_options(
    key: Annotated[Many, Option(metavar="COL", help="The column that says whose an event is. Repeatable.")] = None,
    event_time: Annotated[Many, Option(metavar="COL", help="When each event happened. Repeatable.")] = None,
    horizon: Annotated[
        str | None, Option(metavar="LENGTH", help="DATA is a log: predict what follows in this time, such as 90d.")
    ] = None,
) -> None:
    """How rows meet their logs."""


def history_option(
    history: Annotated[str | None, Option(metavar="FILE", help="For forecasts: the series so far.")] = None,
) -> None:
    """For a saved forecaster."""
