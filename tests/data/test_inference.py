import datetime as dt
from decimal import Decimal

import msgspec
import numpy as np
import polars as pl
import pytest

from fitwright.data.inference import infer_table
from fitwright.data.sources import ReadOptions, read_raw
from fitwright.data.table import Kind, Schema
from fitwright.errors import InputError

nan = np.nan


def infer(cells, **options):
    table = infer_table(read_raw(pl.DataFrame({"x": cells})), ReadOptions(**options))
    return table.schema.columns[0], table.values.get("x"), table.notes


def seconds(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC).timestamp()


@pytest.mark.parametrize("repeats", [1, 400])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " 2 ", "NA", "?", "-inf", "1e3", "#DIV/0!"], [1.5, 2, nan, nan, nan, 1000, nan]),
        (["1.234,5", "1.234", "-0,25"], [1234.5, 1234, -0.25]),
        (["1,234", "12,345", "17"], [1234, 12345, 17]),
        (["$1,234.50", "($20.00)", "$(3)", "-$4", "5-", "$ -"], [1234.5, -20, -3, -4, -5, nan]),
        (["1\u202f234,5 €", "−7,25\u00a0€", "3 EUR"], [1234.5, -7.25, 3]),
        (["1'234.50", "1’000’000"], [1234.5, 1e6]),
        (["₹12,34,567.5", "₹1,000"], [1234567.5, 1000]),
        (["7.25%", "10 %", "0"], [7.25, 10, 0]),
        (["1 room", "3 rooms", "4 Rooms"], [1, 3, 4]),
        (["007.5", "012"], [7.5, 12]),
        ([Decimal("0.10"), None], [0.1, nan]),
        ([dt.timedelta(minutes=1), None], [60, nan]),
    ],
)
def test_numbers(cells, expected, repeats):
    column, values, _ = infer(cells * repeats)
    assert column.kind is Kind.NUMBER
    np.testing.assert_array_equal(values, expected * repeats)


@pytest.mark.parametrize("repeats", [1, 400])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["13/01/2024", "01/02/2024"], [(2024, 1, 13), (2024, 2, 1)]),
        (["1/13/24 2:30 PM", "1/2/99 12:00 AM"], [(2024, 1, 13, 14, 30), (1999, 1, 2)]),
        (["01.02.2024", "3.4.2024"], [(2024, 2, 1), (2024, 4, 3)]),
        (["Mar 3rd, 2024", "03-Mar-24", "3. März 2024", "3 de marzo de 2024"], [(2024, 3, 3)] * 4),
        (["2024-05-14T00:10:00-08:00", "2024-05-14 08:10:00Z"], [(2024, 5, 14, 8, 10)] * 2),
        (["Tue, 14 May 2024 10:10:00 +0200", "2024/5/14 08:10 UTC"], [(2024, 5, 14, 8, 10)] * 2),
        (["2024-02", "March 2024"], [(2024, 2, 1), (2024, 3, 1)]),
        (["09:30", "5:00 pm"], [(1970, 1, 1, 9, 30), (1970, 1, 1, 17)]),
        ([dt.time(9, 30)], [(1970, 1, 1, 9, 30)]),
        ([dt.date(1960, 1, 2)], [(1960, 1, 2)]),
    ],
)
def test_times(cells, expected, repeats):
    column, values, _ = infer(cells * repeats)
    assert column.kind is Kind.TIME
    assert column.has_clock == (len(expected[0]) > 3)
    assert column.has_date == (expected[0][0] != 1970)
    assert values.tolist() == [seconds(*parts) for parts in expected] * repeats


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["01067", "1067", "4109"] * 9, Kind.CATEGORY),
        (["410", "41B", "520", "630"] * 9, Kind.CATEGORY),
        (["1", "2", "3", "4+"] * 9, Kind.CATEGORY),
        (["May", "June", "July"] * 9, Kind.CATEGORY),
        (["Yes", "no ", "YES", None], Kind.BINARY),
        ([0, 1] * 9, Kind.NUMBER),
        ([f"C{index % 3000}" for index in range(6000)], Kind.CATEGORY),
        ([f"C{index}" for index in range(60_000)], Kind.IDENTIFIER),
        ([f"the parcel came {index} days late" for index in range(50)], Kind.TEXT),
        (["the parcel came very late", "the parcel came on time"] * 30, Kind.BINARY),
        (["", " ", None], Kind.EMPTY),
        ([nan, nan], Kind.EMPTY),
        ([[1], [2]], Kind.OTHER),
        ([b"a", b"b"], Kind.OTHER),
    ],
)
def test_kinds(cells, kind):
    assert infer(cells)[0].kind is kind


def test_a_few_slips_among_numbers_become_gaps_and_are_told():
    _, values, notes = infer([f"{index}.5" for index in range(40)] + ["see note", "12..3"])
    assert np.isnan(values).tolist() == [False] * 40 + [True] * 2
    assert notes == ('Made gaps of 2 unreadable cells in "x", such as "12..3".',)


def test_one_cell_anywhere_can_settle_the_mark_or_the_order():
    assert infer(["1,234"] * 1501 + ["1,5"] + ["1,234"] * 1500)[1][0] == 1.234
    assert infer(["01/02/2024"] * 1501 + ["01/13/2024"] + ["01/02/2024"] * 1500)[1][0] == seconds(2024, 1, 2)


@pytest.mark.parametrize(
    ("text", "option", "expected"),
    [
        ("x;y\n1.234;a\n2.500;b\n", {"decimal": ","}, 1234),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", {"date_order": "mdy"}, seconds(2024, 1, 2)),
        ("x,y\n01/02/2024,a\n13/04/2024,b\n04/14/2024,b\n", {"date_order": "dmy"}, seconds(2024, 2, 1)),
    ],
)
def test_what_is_ambiguous_needs_its_option(saved, text, option, expected):
    raw = read_raw(saved(text))
    with pytest.raises(InputError, match=rf'"x" .* on line 2 .*--{next(iter(option)).replace("_", "-")}'):
        infer_table(raw)
    assert infer_table(raw, ReadOptions(**option)).values["x"][0] == expected


def test_other_columns_settle_an_ambiguous_one(saved):
    values = infer_table(read_raw(saved("x;y;d;e\n1.234;1,5;01/02/2024;25/02/2024\n"))).values
    assert (values["x"][0], values["d"][0]) == (1234, seconds(2024, 2, 1))


def test_levels_go_by_frequency_whatever_the_order_of_rows():
    cells = ["b"] * 6 + ["NA"] * 6 + ["Gold"] * 5 + [" gold", "GOLD", "n/a"]
    column, values, _ = infer(cells)
    assert column.levels == ("Gold", "b", "NA")
    assert values.dtype == np.float32
    np.testing.assert_array_equal(values, [1] * 6 + [2] * 6 + [0] * 7 + [nan])
    assert infer(cells[::-1])[0] == column
    assert infer(cells, exact_spelling=True)[0].level_count == 5


def test_overrides():
    assert infer([3, 1, 3, 2], kinds={"X": "category"})[1].tolist() == [0, 1, 0, 2]
    assert infer(["01", "02"], kinds={"x": "number"})[1].tolist() == [1, 2]
    assert infer([20240131], kinds={"x": "time"})[1].tolist() == [seconds(2024, 1, 31)]
    for cells in ([1, -999], ["1", "-999.0"], ["1", "Lost"]):
        np.testing.assert_array_equal(infer(cells, missing=("-999", "lost"))[1], [1, nan])
    for options in (
        {"kinds": {"x": "number"}},
        {"kinds": {"y": "text"}},
        {"decimal": ";"},
        {"encoding": "?"},
    ):
        with pytest.raises(InputError):
            infer(["a", "b"], **options)


def test_the_schema_is_plain_data_and_repeats_no_private_cell():
    data = {
        "customer": [f"secret-{index % 100}" for index in range(600)],
        "city": ["Rome"] * 599 + ["secret village"],
        "account": list(range(48151623, 48151623 + 600 * 4242, 4242)),
    }
    schema = infer_table(read_raw(data)).schema
    stored = msgspec.json.encode(msgspec.to_builtins(schema))
    assert b"secret" not in stored and b"48151623" not in stored and b"Rome" in stored
    assert msgspec.convert(msgspec.json.decode(stored), Schema) == schema


def test_notes_are_grouped():
    table = infer_table(read_raw({f"c{index}": ["1,5", "2,5"] for index in range(800)}), skip=["c0"])
    assert table.notes == ('Read "c1", "c2", "c3" and 796 more with a decimal comma.',)
