"""The command that forecasts."""

from typing import Annotated, Any

import typer
from typer import Option

from fitwright.api import verbs
from fitwright.cli import reading
from fitwright.cli.output import Data, json_option, show, unused_name
from fitwright.cli.sharing import with_options

app = typer.Typer()
Many = list[str] | None


def answer_options(
    quantile: Annotated[Many, Option(metavar="Q,...", help="For forecasts: also write these quantiles.")] = None,
    total: Annotated[
        str | None, Option(metavar="PERIOD", help="For forecasts: write totals by week, month, year or horizon.")
    ] = None,
) -> None:
    """What a forecast's table holds."""


@app.command()
@with_options(answer_options, reading.options, reading.training_options, json_option)
def forecast(
    data: Data,
    target: Annotated[str, Option(metavar="COL", help="The column to forecast.")],
    time: Annotated[str, Option(metavar="COL", help="The column of dates or periods.")],
    key: Annotated[Many, Option(metavar="COL", help="A column that tells series apart. Repeatable.")] = None,
    horizon: Annotated[int | None, Option(metavar="N", help="How many periods ahead.")] = None,
    future: Annotated[
        str | None, Option(metavar="FILE", help="The rows to forecast, with what is known in advance.")
    ] = None,
    under: Annotated[float | None, Option(metavar="AMOUNT", help="The cost of each unit too low.")] = None,
    over: Annotated[float | None, Option(metavar="AMOUNT", help="The cost of each unit too high.")] = None,
    criterion: Annotated[str | None, Option(metavar="NAME", help="rmse, mae or mase. By default rmse.")] = None,
    out: Annotated[
        str | None, Option(metavar="FILE", help="Where to write the forecast. By default, a new file here.")
    ] = None,
    save: Annotated[str | None, Option(metavar="MODEL", help="Keep the model, for predict --history.")] = None,
    report: Annotated[str | None, Option(metavar="FILE.html", help="Write a report.")] = None,
    holidays: Annotated[str | None, Option(metavar="COUNTRY", help="Use its holidays, such as US or DE-BY.")] = None,
    frequency: Annotated[str | None, Option(metavar="PERIOD", help="Such as day or week. Inferred by default.")] = None,
    season: Annotated[Many, Option(metavar="N,...", help="The periods in each season; 1 for none.")] = None,
    absent: Annotated[str | None, Option(metavar="zero|unknown", help="What a period without a row is.")] = None,
    combine: Annotated[str | None, Option(metavar="sum|mean|last", help="How rows of one period are joined.")] = None,
    drop: Annotated[Many, Option(metavar="COL", help="Leave a column out. Repeatable.")] = None,
    learners: Annotated[Many, Option(metavar="NAME,...", help='Those that join the simple rules, or "rules".')] = None,
    seconds: Annotated[
        float | None, Option(metavar="N", help="The limit for the whole command; 30 by default.")
    ] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Stop after this many trials of each learner.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="For the backtests and the learners.")] = None,
    threads: Annotated[int | None, Option(metavar="N", help="The most cores to use.")] = None,
    quiet: Annotated[bool, Option("--quiet", help="Print no progress or findings.")] = False,
    **options: Any,
) -> None:
    """Forecast one series or many, at the cost of their errors."""
    stated = {name: value for name, value in locals().items() if name != "options"} | options
    as_json, stated["kinds"] = stated.pop("as_json"), reading.parse_kinds(options["kinds"])
    stated["out"] = out = out or unused_name(data, "-forecast.csv")
    model = verbs.forecast(**stated)
    files = {"out": out, "model": save, "report": report}
    saved = ", ".join(filter(None, files.values()))
    show(model.to_dict() | files if as_json else f"{model.summary()}\n\nSaved {saved}")
