import datetime as dt
from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from fitwright.cleaning.cleaner import Cleaner
from fitwright.cleaning.merging import with_merges
from fitwright.cleaning.plan import cleaning_from
from fitwright.cleaning.steps import Bins, FewGaps, Fill, Formula, Indicators, Ranks, Rescale, UnitLength
from fitwright.data.sources import ReadOptions, read_raw
from fitwright.data.table import Kind
from fitwright.data.target import read_target
from fitwright.errors import InputError

PEOPLE = {
    "age": [10, 20, 30, 200, None, 40],
    "pay": [1.5, 2.5, None, 4.5, None, 3.5],
    "size": ["S", "M", "M", "L", None, "M"],
    "seen": ["2020-01-01", "2020-06-30 18:00", "2020-07-01", None, None, "2019-12-31"],
    "y": [1.5, 2.5, -3.5, 4.5, 5.5, 6.5],
}


def test_an_empty_plan_copies_nothing(cleaned):
    numbers = np.arange(300.0)
    result = cleaned({"x": numbers, "id": numbers}, hidden=["id"])
    assert np.shares_memory(result.table.values["x"], numbers)
    assert (result.cleaner, result.table.schema.names, result.notes) == (Cleaner(), ("x",), ())
    assert result.cleaner.apply(result.table) == (result.table, {})
    assert result.cleaner.narrowed(["x"]) == (Cleaner(), ("x",))


def test_kept_identifiers_become_categories(cleaned):
    data = {"id": [f"k{row}" for row in range(30)]}
    assert cleaned(data, scale="mean").table.schema.columns[0].kind is Kind.IDENTIFIER
    assert cleaned(data, keep=["id"]).table.schema.columns[0].kind is Kind.CATEGORY


def test_flags_and_keywords_give_one_plan():
    flags = {
        "merge": ["country:US=U.S., USA", 'country:"a=b"="c,d"'],
        "valid": ["age=0..120", "seen=2020-01-01.."],
        "ordinal": ["size=<1,1<=X<4"],
        "derive": ["`new age` = age >= 1"],
        "bins": ["a=5", "b=5:width", "c=18,40", "d=18,"],
        "impute": ["median", "age=0"],
        "encode": ["onehot"],
        "max_row_gaps": "50%",
    }
    keywords = {
        "merge": {"country": {"US": ["U.S.", "USA"], "a=b": "c,d"}},
        "valid": {"age": (0, np.int64(120)), "seen": {"min": dt.date(2020, 1, 1), "max": np.inf}},
        "ordinal": {"size": ("<1", "1<=X<4")},
        "derive": {"new age": "age >= 1"},
        "bins": {"a": 5, "b": "5:width", "c": np.array([18, 40]), "d": [18]},
        "impute": {"*": "median", "age": 0},
        "encode": "one-hot",
        "max_row_gaps": 0.5,
        "scale": None,
    }
    assert cleaning_from(flags) == cleaning_from(keywords)


@pytest.mark.parametrize(
    ("keyword", "given", "told"),
    [
        ("merge", "size=S", "does not start with a column"),
        ("merge", "size:S", "which values"),
        ("merge", {"size": ["S"]}, "which values"),
        ("merge", ["size:S=M", "size:L=m"], "both"),
        ("merge", ["size:S=M", "size:M=L"], "both"),
        ("valid", "age=5", "not a range"),
        ("valid", "age=9..1", "ends before"),
        ("valid", "age=..", "no end"),
        ("valid", {"age": (nan, 1)}, "single value"),
        ("valid", "agee=1..", 'Did you mean "age"'),
        ("valid", "*=1..", "needs a column"),
        ("valid", "age=2020-01-01..", "needs a number"),
        ("valid", "seen=01/02/2020..", "date like"),
        ("valid", "size=1..", "holds categories"),
        ("valid", "y=99..", "no row"),
        ("max_row_gaps", 30, "not a share"),
        ("max_column_gaps", True, "not a share"),
        ("impute", "0", "no method"),
        ("impute", "size=mean", "Use mode"),
        ("impute", "size=N/A", "marks a gap"),
        ("impute", "age=avg", "needs a number"),
        ("impute", "y=mean", "is a target"),
        ("impute", ["age=1", "Age=2"], "two things"),
        ("ordinal", "size=S,M", 'no place for "L" in "size" \\(see row 4'),
        ("ordinal", "size=S,M,L,s", "twice"),
        ("ordinal", {"size": {"S", "M"}}, "no order"),
        ("ordinal", "y=1,2", "is a target"),
        ("bins", "age=1", "not a count"),
        ("bins", {"age": 2.5}, "not a count"),
        ("bins", "age=40,18", "above the last"),
        ("encode", "age=one-hot", "--kind age=category"),
        ("scale", "robust", "no method"),
        ("scale", "age=unit", "only the sign"),
        ("scale", ["mean", "unit"], "two things"),
        ("derive", "age + 1", "does not start with a column"),
        ("derive", "age >= 1", "no name"),
        ("derive", "y = age", "is a target"),
        ("derive", "leak = Y * 2", "is a target"),
    ],
)
def test_a_mistake_names_its_option(cleaned, keyword, given, told):
    with pytest.raises(InputError, match=f"^--{keyword.replace('_', '-')} .*{told}"):
        cleaned(PEOPLE, skip=["y"], **{keyword: given})


@pytest.mark.parametrize("copies", [1, 100])
def test_merges_hold_for_spellings_that_training_lacked(cleaned, applied, copies):
    result = cleaned({"land": ["U.S.", "us", "UK", "N/A"] * 5 * copies}, merge=["land:US=U.S.,USA", "land:UK=N/A"])
    assert result.inputs.columns[0].levels == ("UK", "US")
    assert f"{10 * copies:,} cells" in result.notes[0]
    values, notes = applied(result, {"land": [" usa", "U.S.", "n/a", None] * copies})
    assert_array_equal(values["land"], [1, 1, 0, nan] * copies)
    assert not notes


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize("cells", [["4+", "5.0", "1"], [4, 5, 1], [4.0, 5.0, 1.0], ["4", "5", "1"]])
def test_merges_come_before_kinds(cleaned, applied, copies, cells):
    result = cleaned({"rooms": ["1", "2", "4+", "5"] * 5}, merge="rooms:4=4+,5")
    assert result.inputs.columns[0].kind is Kind.NUMBER
    values, notes = applied(result, pl.DataFrame({"rooms": cells * copies}))
    assert (values["rooms"].tolist(), notes) == ([4, 4, 1] * copies, {})


def test_a_merged_target_keeps_its_type():
    merges = cleaning_from({"merge": "Y:2=3"}).merge
    raw = with_merges(read_raw(pl.DataFrame({"y": [1, 2, 3] * 5})), merges, ["y"], ReadOptions())
    assert read_target(raw, "y")[0].spell(np.arange(2)).to_list() == [1, 2]


def test_rules_drop_training_rows_and_note_new_ones(cleaned, applied):
    result = cleaned(PEOPLE, skip=["y"], valid=["age=0..120", "y=0.."], max_row_gaps=0.5, impute="age=mean")
    assert result.kept.tolist() == [True, True, False, False, False, True]
    assert_allclose(result.table.values["age"], [10, 20, 30, 200, 70 / 3, 40])
    assert result.notes[0] == 'Left out 1 row with "age" outside 0..120, on row 4.'
    _, notes = applied(result, PEOPLE)
    assert notes == {3: "age: outside the valid range 0..120", 4: "gaps in more than 50% of the columns"}


def test_a_float32_value_on_a_bound_meets_it_as_its_text_does(cleaned, applied):
    data = pl.DataFrame({"x": pl.Series([0.1, 0.3, 0.7, 0.9], dtype=pl.Float32)})
    assert cleaned(data, valid="x=0.1..0.3").kept.tolist() == [1, 1, 0, 0]
    assert cleaned(data, bins="x=0.7,").table.values["x"].tolist() == [0, 0, 1, 1]
    assert applied(cleaned(data, bins="x=4"), {"x": ["0.1", "0.3", "0.7", "0.9"]})[0]["x"].tolist() == [0, 1, 2, 3]


def test_one_hot_columns_that_would_fill_the_memory_are_refused(cleaned, monkeypatch):
    monkeypatch.setattr("fitwright.cleaning.categories.MOST_INDICATOR_CELLS", 17)
    with pytest.raises(InputError, match="--encode would make 3 columns of 6 rows"):
        cleaned(PEOPLE, encode="one-hot")


def test_the_last_valid_day_counts_to_its_end(cleaned):
    assert cleaned(PEOPLE, valid="seen=2020-01-01..2020-06-30").kept.tolist() == [1, 1, 0, 1, 1, 0]


def test_columns_with_many_gaps_are_left_out_unless_kept(cleaned):
    result = cleaned(PEOPLE, keep=["seen"], max_column_gaps=0.2, impute="pay=0")
    assert result.left_out == {"pay": "over 20% gaps"}
    assert "pay" not in result.table.schema.names


def test_hidden_columns_feed_steps_but_are_needed_only_for_outputs(cleaned, applied):
    result = cleaned(
        PEOPLE, ["y"], hidden=["age", "seen"], derive="rate = pay / age", valid=["age=..120", "rate=0.1.."]
    )
    assert result.table.schema.names == ("pay", "size", "rate")
    assert "seen" not in result.inputs.names
    assert result.cleaner.narrowed(["pay"]) == (Cleaner(), ("pay",))
    assert set(result.cleaner.narrowed(["rate"])[1]) == {"pay", "age"}
    with pytest.raises(InputError, match="dropped"):
        cleaned(PEOPLE, hidden=["age"], scale="age=mean")


def test_a_declared_order_covers_values_that_training_lacked(cleaned, applied):
    result = cleaned(PEOPLE, ordinal="size=xs,s,m,l", impute="size=S")
    values, notes = applied(result, {"size": ["XS", "L", None, "huge"]}, ["size"])
    assert (values["size"].tolist(), list(notes)) == ([0, 3, 1, 1], [3])


@pytest.mark.parametrize(
    ("steps", "name", "expected"),
    [
        ({"impute": "median"}, "age", [10, 20, 30, 200, 30, 40]),
        ({"impute": "mean"}, "size", [2, 0, 0, 1, 0, 0]),
        ({"impute": "size=unknown", "encode": "one-hot"}, "size=unknown", [0, 0, 0, 0, 1, 0]),
        ({"impute": "size=Mode"}, "size", [2, 0, 0, 1, 0, 0]),
        ({"encode": "label"}, "size", [2, 0, 0, 1, nan, 0]),
        ({"bins": "age=2"}, "age", [0, 0, 1, 1, nan, 1]),
        ({"bins": "age=2:width"}, "age", [0, 0, 0, 1, nan, 0]),
        ({"bins": "seen=2020-01-01,"}, "seen", [1, 1, 1, nan, nan, 0]),
        ({"bins": "age=20,40", "encode": "age=one-hot", "scale": "mean"}, "age=20..40", [0, 1, 1, 0, 0, 0]),
        ({"scale": "minmax"}, "pay", [0, 1 / 3, nan, 1, nan, 2 / 3]),
        ({"scale": ["minmax", "pay=mean"]}, "pay", [-0.5, -1 / 6, nan, 0.5, nan, 1 / 6]),
        ({"scale": "standard"}, "pay", np.array([-1.5, -0.5, nan, 1.5, nan, 0.5]) / 1.25**0.5),
        ({"scale": ["pay=unit", "y=unit"]}, "y", [0.5**0.5, 0.5**0.5, -1, 0.5**0.5, 1, 6.5 / np.hypot(3.5, 6.5)]),
    ],
)
def test_values(cleaned, steps, name, expected):
    assert_allclose(cleaned(PEOPLE, **steps).table.values[name], expected)


def test_ties_leave_no_bin_empty(cleaned):
    assert cleaned({"x": [0] * 19 + [7]}, bins="x=4").table.values["x"].tolist() == [0] * 19 + [1]


@pytest.mark.parametrize("method", ["minmax", "mean", "standard", "unit"])
def test_extreme_numbers_stay_finite(cleaned, applied, method):
    data = {"huge": [1.7e308, -1.7e308, 1e308, None], "tiny": [5e-324, 0.0, None, 0.0], "same": [0.1] * 4}
    values, _ = applied(cleaned(data, impute="mean", scale=method), data)
    assert np.isfinite(list(values.values())).all()


def test_steps_for_every_column_pass_by_useless_ones(cleaned):
    result = cleaned(PEOPLE, scale="standard", screen=lambda table: ["age"])
    assert [step.column for step in result.cleaner.steps] == ["pay", "y"]


def test_private_levels_stay_out_of_saved_steps(cleaned):
    result = cleaned({"who": ["ann@example.org"] * 9 + ["open"] * 6 + ["rare", None]}, impute="mode", encode="one-hot")
    assert result.table.schema.names == ("who=#1", "who=open", "who=#3")
    saved = msgspec.json.encode([result.cleaner, result.inputs, result.table.schema])
    assert b"ann@" not in saved
    assert b"rare" not in saved


@pytest.mark.parametrize(
    "steps",
    [
        {"orders": (Ranks("size", "", (0, 1)),)},
        {"orders": (Ranks("age", "", ()),)},
        {"formulas": (Formula("new", "", (("column", "absent"),)),)},
        {"formulas": (Formula("new", "", (("column", "age"), ("call", "eval"))),)},
        {"formulas": (Formula("new", "", (("column", "age"), ("call", "+"))),)},
        {"formulas": (Formula("new", "", (("number", 1.0),)),)},
        {"row_gaps": (FewGaps((), 0.5),)},
        {"fills": (Fill("size", "", 99.0),)},
        {"bins": (Bins("age", "", (2.0, 1.0)),)},
        {"indicators": (Indicators("size", "", (0, 1), ("a",)),)},
        {"rescalings": (Rescale("age", "", 0.0, 0.0),)},
        {"lengths": (UnitLength(("age", "size")),)},
    ],
)
def test_steps_that_do_not_fit_are_refused(cleaned, steps):
    with pytest.raises(ValueError, match="do not fit"):
        replace(Cleaner(), **steps).check(cleaned(PEOPLE).inputs)


STEPS = {
    "merge": [["c:p=q,z"]],
    "ordinal": [["o=lo,mid,hi,top"]],
    "derive": [["r = log(a) / b", "s = r ^ 2 + sin(b)"], ["a = a * b", 'p = c == "p"'], ["m = month(t + 10 * b)"]],
    "valid": [["a=-1..1"], ["b=..1", "t=2020-02-01.."]],
    "max_column_gaps": [0.4],
    "max_row_gaps": [0.3],
    "impute": [["mean"], ["mode"], ["a=0", "c=other", "t=median"]],
    "bins": [["b=4"], ["t=3:width", "a=0,1"]],
    "encode": [["label"], ["one-hot"], ["o=one-hot"]],
    "scale": [["minmax"], ["standard", "a=mean"], ["unit"]],
}


@pytest.mark.parametrize("seed", range(40))
def test_any_plan_cleans_a_row_alone_as_in_training(cleaned, applied, seed):
    random, rows = np.random.default_rng(seed), 240
    columns = {
        "a": random.normal(size=rows),
        "b": random.normal(size=rows).astype(np.float32),
        "c": random.choice(list("pqrs"), rows),
        "o": random.choice(["lo", "mid", "hi"], rows),
        "t": np.datetime64("2020-01-01") + random.integers(400, size=rows),
    }
    frame = pl.DataFrame(
        {name: pl.Series(cells).scatter(random.choice(rows, 25), None) for name, cells in columns.items()}
    )
    steps = {key: each[random.integers(len(each))] for key, each in STEPS.items() if random.random() < 0.6}
    result = cleaned(frame, **steps)
    for column in result.table.values.values():
        column.flags.writeable = False
    assert len(result.cleaner.describe()) == len(result.cleaner.steps)

    batch, notes = applied(result, frame)
    if not result.left_out:
        assert sorted(notes) == np.flatnonzero(~result.kept).tolist()
    for name, column in batch.items():
        assert_array_equal(column, result.table.values[name])
    assert not any(map(len, applied(result, frame.head(0))[0].values()))
    for row in random.choice(rows, 4).tolist():
        names = random.choice(list(batch), 2, replace=False).tolist()
        alone, _ = applied(result, frame.row(row, named=True), names)
        assert_array_equal([alone[name][0] for name in names], [batch[name][row] for name in names])
