import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from series import RULES, sales

import fitwright
from fitwright import InputError


def ahead(times, horizon=3, values=None, **options):
    values = 50 + np.arange(len(times)) % 5 if values is None else values
    return fitwright.forecast({"t": times, "y": values}, "y", "t", horizon=horizon, **RULES | options)


def of_shops(rows, **options):
    return fitwright.forecast(rows, "units", "day", key="shop", horizon=7, **RULES | options)


@pytest.mark.parametrize(
    ("code", "words", "seasons"),
    [
        ("15min", "every 15 minutes", [96]),
        ("h", "every hour", [24]),
        ("D", "every day", [7]),
        ("B", "every business day", [5]),
        ("W-SAT", "every week", [52]),
        ("2W", "every 14 days", [26]),
        ("MS", "every month", [12]),
        ("ME", "every month", [12]),
        ("QE", "every quarter", [4]),
        ("YS", "every year", []),
    ],
)
def test_each_frequency_is_continued(code, words, seasons):
    times = pd.date_range("1990-01-01", periods=123, freq=code)
    model = ahead(np.delete(times[:120].to_numpy(), [17, 50]))
    assert (model.to_dict()["frequency"], model.to_dict()["seasons"]) == (words, seasons)
    assert model.table["t"].cast(pl.Datetime).to_list() == times[120:].tolist()


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ([f"{year}Q{part}" for year in (2022, 2023) for part in (1, 2, 3, 4)], dt.date(2024, 1, 1)),
        ([100 * year + month for year in (2022, 2023) for month in range(1, 13)], dt.date(2024, 1, 1)),
        ([f"2023-{month:02}" for month in range(1, 13)], dt.date(2024, 1, 1)),
        ([f"2020-W{week:02}" for week in range(40, 54)], dt.date(2021, 1, 4)),
        ([20240220 + day for day in range(10)], dt.date(2024, 3, 1)),
        ([f"{day}.01.2024" for day in range(20, 32)], dt.date(2024, 2, 1)),
        (list(range(1990, 2024)), 2024),
        (list(range(0, 100, 5)), 100),
    ],
)
def test_periods_as_people_write_them(times, following):
    assert ahead(times).table["t"][0] == following


@pytest.mark.parametrize("start", ["2024-03-10", "2024-10-06"])
def test_a_change_of_the_clocks_leaves_the_daily_pattern_in_place(start):
    times = pd.date_range(start, periods=24 * 28, freq="h", tz="Europe/Berlin")
    values = np.where(times.hour == 8, 100.0, 10.0)
    for spelled in (pd.Series(times), [each.isoformat() for each in times], times.tz_localize(None).to_numpy()):
        table = ahead(spelled, 24, values).table
        assert table["t"].dt.hour()[table["prediction"].arg_max()] == 8
        assert table["prediction"].max() == pytest.approx(100, rel=0.02)
    midnights = pd.date_range(start, periods=40, freq="D", tz="Europe/Berlin")
    assert ahead(pd.Series(midnights[:37])).table["t"].to_list() == midnights[37:].tolist()
    assert ahead(pd.Series(midnights.tz_convert("UTC"))).to_dict()["frequency"] == "every day"


def test_closed_hours_are_not_forecast():
    times = pd.date_range("2024-01-01", periods=24 * 10, freq="h")
    model = ahead(times[(times.hour >= 9) & (times.hour < 17)].to_numpy(), 24)
    assert (model.table["t"].dt.hour().to_list(), model.to_dict()["absent"]) == (list(range(9, 17)), "unknown")


def test_an_absent_period_is_told_from_a_zero():
    random, busy = np.random.default_rng(0), sales().drop("promoted")
    sparse = busy.with_columns(units=np.where(np.arange(len(busy)) % 200 == 0, 1, random.poisson(0.6, len(busy))))
    model = of_shops(sparse.filter(pl.col("units") > 0))
    assert "to be zeros" in " ".join(model.notes)
    assert_frame_equal(model.table, of_shops(sparse, absent="zero").table)
    model = of_shops(patchy := busy.filter(random.random(len(busy)) < 0.9))
    assert "unknown, not zeros" in " ".join(model.notes)
    assert of_shops(patchy, absent="zero").table["prediction"].mean() < 0.95 * model.table["prediction"].mean()


def test_repeated_times():
    rows = sales(3, 60).drop("promoted")
    assert_frame_equal(of_shops(pl.concat([rows, rows[70:73]])).table, of_shops(rows).table)
    halves = pl.concat([rows.with_columns(pl.col("units") - 5), rows.with_columns(units=pl.lit(5, pl.Int64))])
    with pytest.raises(InputError, match=r'shop "s0" has different rows for one day: 2024-01-01 \(row 1 .*--combine'):
        of_shops(halves)
    assert_frame_equal(of_shops(halves, combine="sum").table, of_shops(rows).table)
    with pytest.raises(InputError, match="--key"):
        fitwright.forecast(rows, "units", "day", horizon=7, **RULES)


def test_days_gather_into_whole_months():
    days = np.arange("2022-01-10", "2024-03-12", dtype="M8[D]")
    model = ahead(days, 1, np.ones(len(days)), frequency="month", combine="sum")
    assert model.table.row(0)[:2] == (dt.date(2024, 3, 1), pytest.approx(30.5, abs=1.5))
    assert "2022-01-01 and 2024-03-01, which the rows cover only in part" in " ".join(model.notes)


@pytest.mark.parametrize(
    ("kept", "told"),
    [
        (pl.col("day").dt.weekday() == 1, "every 7 days from 2024-01-01"),
        (pl.col("day").dt.day() == 1, "every month from 2024-01-01"),
        ((pl.col("day").dt.weekday() == 1) | (pl.col("day").dt.month() > 4), "every 7 days from 2024-01-01"),
    ],
)
def test_mixed_frequencies_are_named(kept, told):
    with pytest.raises(InputError, match=f'shop "s1" has a row {told}'):
        of_shops(sales(3).filter((pl.col("shop") != "s1") | kept))


@pytest.mark.parametrize(
    ("cell", "told"),
    [("2042-01-09", "long after all the others"), (None, "a blank for its time"), ("soon", '"soon" for its time')],
)
def test_a_bad_time_is_named(cell, told):
    rows = sales(2, 60).with_columns(
        pl.when(pl.int_range(120) == 68)
        .then(pl.lit(cell, pl.String))
        .otherwise(pl.col("day").cast(pl.String))
        .alias("day")
    )
    with pytest.raises(InputError, match=f'shop "s1" has .*{told}'):
        of_shops(rows)


def test_a_file_from_a_german_spreadsheet_gives_the_same(tmp_path):
    rows = sales(3, 60).drop("promoted").with_columns(pl.col("units") * 100.25)
    lines = [
        f"{shop.upper() if at % 9 == 5 else shop} ;{day:%d.%m.%Y};{units:_.2f}"
        for at, (shop, day, units) in enumerate(rows.iter_rows())
    ]
    lines = [
        head + ";" + tail.replace(".", ",").replace("_", ".")
        for head, _, tail in (each.rpartition(";") for each in lines)
    ]
    (path := tmp_path / "umsatz.csv").write_text("Umsätze\r\n\r\nshop;day;units\r\n" + "\r\n".join(lines), "cp1252")
    assert_frame_equal(of_shops(path).table.drop("shop"), of_shops(rows).table.drop("shop"))


def test_rows_without_a_value_at_the_end_are_the_ones_to_forecast():
    rows = sales(2, 80).with_columns(units=pl.when(pl.col("day") < dt.date(2024, 3, 15)).then("units"))
    model = fitwright.forecast(rows, "units", "day", key="shop", **RULES)
    assert (len(model.table), model.to_dict()["inputs"]) == (12, ["promoted"])


def test_a_blank_last_row_neither_shortens_the_horizon_nor_lets_a_twin_of_the_target_in():
    rows = sales(2, 80).drop("promoted").with_columns(units=pl.when(pl.col("day") < pl.col("day").max()).then("units"))
    rows = rows.with_columns(revenue=2 * pl.col("units"))
    assert len(of_shops(rows).table) == 14
    assert fitwright.forecast(rows, "units", "day", key="shop", **RULES).to_dict()["inputs"] == []


def test_one_saturday_does_not_open_them_all():
    days = np.sort(np.append(pd.bdate_range("2024-01-01", periods=85).to_numpy(), np.datetime64("2024-02-03")))
    assert ahead(days, 12).table["t"].dt.weekday().max() == 5
