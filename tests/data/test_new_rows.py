import contextlib
import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fitwright.data import new_rows
from fitwright.data.inference import infer_table
from fitwright.data.new_rows import Tally, read_new_rows
from fitwright.data.sources import ReadOptions, read_batches, read_raw
from fitwright.errors import InputError

nan = np.nan
DAY = 86400
SCHEMA = infer_table(
    read_raw(
        {
            "point": ["0.5", "2.25", "9.75"],
            "comma": ["1.200,5", "3.400,25", "9.000,0"],
            "count": ["0", "40", "5000"],
            "money": ["$1,200.50", "$3.00", "$9,000.00"],
            "rate": ["7,5%", "0,5%", "90%"],
            "day": ["13/01/1970", "14/01/1970", "15/06/1970"],
            "iso": ["1970-01-13", "1970-01-14", "1970-06-15"],
            "part": ["410", "41B", "410"],
            "zip": ["01067", "01067", "80331"],
            "flag": ["yes", "yes", "no"],
        }
    )
).schema


def read(name, cells, **options):
    return read_new_rows(SCHEMA.select([name]), read_raw({name: cells}), ReadOptions(**options))


@pytest.mark.parametrize(
    ("name", "cell", "value", "note"),
    [
        ("point", "1.234", 1.234, None),
        ("point", "1,234", 1.234, None),
        ("point", "1,5", 1.5, None),
        ("point", Decimal("1.5"), 1.5, None),
        ("point", np.int8(3), 3, None),
        ("point", "large", nan, 'point: "large" is unreadable'),
        ("point", "5%", nan, "unreadable"),
        ("point", [1], nan, "unreadable"),
        ("point", 500, 500, "far outside"),
        ("comma", "1.234", 1234, None),
        ("comma", "1234.5", 1234.5, None),
        ("comma", 1.234, 1.234, None),
        ("comma", "1,234", nan, "ambiguous without --decimal"),
        ("count", "1,234", 1234, None),
        ("money", "12", 12, None),
        ("money", "€12", nan, "unreadable"),
        ("day", "02/01/1970", DAY, None),
        ("day", "1970-01-02", DAY, None),
        ("day", dt.date(1970, 1, 2), DAY, None),
        ("day", pd.Timestamp("1970-01-02 01:00+01:00"), DAY, None),
        ("day", np.datetime64("1970-01-02", "ns"), DAY, None),
        ("day", 25570, DAY, None),
        ("iso", "02.01.1970", DAY, None),
        ("iso", "02/01/1970", nan, "ambiguous without --date-order"),
        ("part", 410, 0, None),
        ("part", 410.0, 0, None),
        ("part", "410.0", 0, None),
        ("part", " 41b", 1, None),
        ("part", "999", nan, '"999" was not seen in training'),
        ("zip", 1067, 0, None),
    ],
)
@pytest.mark.parametrize("rows", [1, 300])
def test_a_cell(name, cell, value, note, rows):
    new = read(name, [cell] * rows)
    np.testing.assert_array_equal(new.table.values[name], [value] * rows)
    assert not new.notes if note is None else note in new.notes[rows - 1]


@pytest.mark.parametrize("gap", [None, nan, pd.NA, pd.NaT, np.datetime64("NaT", "s"), "", " ", "N/A"])
def test_a_gap_is_no_note(gap):
    new = read_new_rows(SCHEMA, read_raw(dict.fromkeys(SCHEMA.names, gap)))
    assert np.isnan(list(new.table.values.values())).all() and not new.notes


def test_yes_and_no_may_be_spelled_otherwise():
    schema = infer_table(read_raw({"x": ["yes"] * 6 + ["no"] * 5})).schema
    new = read_new_rows(schema, read_raw({"x": [True, "FALSE", 1, "n"]}))
    assert new.table.values["x"].tolist() == [0, 1, 0, 1]


TOKENS = [*"0123456789.,-+ $%e", "1.234", "1,234", "000", "inf", "41b", "yes", "/", "02/01/1970", "T", "Z"]
TEXTS = st.one_of(
    st.lists(st.sampled_from(TOKENS), max_size=6).map("".join),
    st.floats(-1e4, 1e4).map(lambda value: f"{value:,.3f}"),
    st.from_regex(
        r"19[67][09]-[01][0-3]-[0-3][019]([ T][0-2][034]:[056]9:[056]0(\.[05]{1,7})?(Z|-0[05]:30)?)?",
        fullmatch=True,
    ),
    st.none(),
)
TYPED = st.one_of(st.floats(), st.integers(), st.booleans(), st.dates(), st.times(), TEXTS)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.one_of(st.lists(kind, min_size=8, max_size=16) for kind in (TEXTS, TEXTS, st.floats(), TYPED)),
    st.sampled_from([None, None, ".", ","]),
)
def test_a_row_reads_the_same_alone_and_in_a_batch(cells, decimal):
    options = ReadOptions(decimal=decimal)
    alone = [read_new_rows(SCHEMA, read_raw([dict.fromkeys(SCHEMA.names, cell)]), options) for cell in cells]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(new_rows, "_refuse_other_locale", lambda *_: None)
        batch = read_new_rows(SCHEMA, read_raw(dict.fromkeys(SCHEMA.names, cells * 30)), options)
    for name, values in batch.table.values.items():
        np.testing.assert_array_equal(values[: len(cells)], [one.table.values[name][0] for one in alone])
    assert [batch.notes.get(row) for row in range(len(cells))] == [one.notes.get(0) for one in alone]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.from_regex(r"[-+]?[019]{0,4}\.?[05]{0,4}(e-?[12])?", fullmatch=True), st.sampled_from([None, ","]))
def test_the_cast_of_whole_columns_agrees_with_the_reader(text, decimal):
    schema, options = SCHEMA.select(SCHEMA.names[:5]), ReadOptions(decimal=decimal)
    frame = pl.DataFrame(dict.fromkeys(schema.names, [text] * 20))
    alone, batch = (read_new_rows(schema, read_raw(rows), options) for rows in (frame[:1], frame))
    for name in schema.names:
        np.testing.assert_array_equal(batch.table.values[name][:1], alone.table.values[name])
    assert batch.notes.get(0) == alone.notes.get(0)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.one_of(TYPED, st.text(), st.binary()), min_size=1, max_size=15))
def test_no_cells_raise_anything_but_an_input_error(cells):
    with contextlib.suppress(InputError):
        read_new_rows(SCHEMA, read_raw(dict.fromkeys(SCHEMA.names, cells)))
    with contextlib.suppress(InputError):
        infer_table(read_raw({"x": cells}))


@pytest.mark.parametrize("repeats", [1, 200])
def test_a_file_from_another_locale_is_not_misread(repeats):
    dates, numbers = ["01/02/1970", "01/25/1970"] * repeats, ["1.234", "2.5"] * repeats
    with pytest.raises(InputError, match=r'"01/02/1970" on row 1 .* --date-order mdy'):
        read("day", dates)
    with pytest.raises(InputError, match=r'--decimal "\."'):
        read("comma", numbers)
    assert read("day", dates, date_order="mdy").table.values["day"][0] == DAY
    assert read("comma", numbers, decimal=".").table.values["comma"][0] == 1.234


def test_absent_columns_are_named_unless_optional():
    schema, raw = (
        SCHEMA.select(["point", "count", "part"]),
        read_raw(pl.DataFrame({" POINT": [1.0], "z": [1]})),
    )
    with pytest.raises(InputError, match='columns "count" and "part"'):
        read_new_rows(schema, raw)
    values = read_new_rows(schema, raw, optional=["count", "part"]).table.values
    np.testing.assert_array_equal(list(values.values()), [[1], [nan], [nan]])


def test_a_mostly_unreadable_file_is_refused_as_a_whole(saved):
    def tally(rows):
        total = Tally()
        for raw in read_batches(
            saved("point,z\n" + "1,a\n" * 2 + "large,a\n" * rows, "new.csv"), expect=["point"], batch_rows=7
        ):
            total = total.add(read_new_rows(SCHEMA.select(["point"]), raw))
        return total

    tally(17).refuse_mostly_unreadable()
    tally(18).refuse_mostly_unreadable(optional=["point"])
    with pytest.raises(InputError) as refusal:
        tally(18).refuse_mostly_unreadable()
    assert str(refusal.value) == (
        'Column "point" held numbers in training, but 18 of 20 rows in new.csv hold text, such as "large" on '
        "line 4. Put numbers there, or leave the cells empty where the value is unknown."
    )


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize(("name", "good"), [("point", "0.5"), ("iso", "1970-01-14"), ("part", "410")])
def test_a_broken_formula_is_a_gap_with_a_note_but_no_refusal(name, good, repeats):
    new = read(name, [good, "#N/A", "#REF!", "#REF!", "#REF!"] * repeats)
    assert np.isnan(new.table.values[name][:5]).tolist() == [False, True, True, True, True]
    assert new.notes == {row: f'{name}: "#REF!" is a spreadsheet error' for row in range(5 * repeats) if row % 5 > 1}
    Tally().add(new).refuse_mostly_unreadable()
    assert not read(name, ["#REF!"] * repeats, missing=("#REF!",)).notes


@pytest.mark.parametrize("level", ["ann@corp.com", "(555) 010-1234", "ACC00412345", "123E4567-E89B-12D3-A456-42661"])
def test_a_level_that_identifies_someone_is_a_digest_that_still_matches(level):
    schema = infer_table(read_raw({"who": [level] * 20 + ["2019-2020"] * 10})).schema
    hidden, clear = schema.columns[0].levels
    assert (hidden.startswith("blake2:"), clear) == (True, "2019-2020")
    assert read_new_rows(schema, read_raw({"who": [level]})).table.values["who"].tolist() == [0]


def test_an_index_that_is_not_read_is_named():
    frame = pd.DataFrame({"day": [1, 2], "x": [3, 4]})
    assert 'index "day"' in read_raw(frame.set_index("day")).notes[0]
    assert not read_raw(frame).notes
    assert not read_raw(frame.set_index("day"), expect=["day"]).notes


def test_a_stray_nul_is_named(saved):
    with pytest.raises(InputError, match="NUL characters"):
        read_raw(saved("a,b\n" + "one,1\n" * 200 + "t\0wo,2\n"))


def test_kinds_must_be_a_dict():
    with pytest.raises(InputError, match="as a dict"):
        ReadOptions(kinds=["x"])
