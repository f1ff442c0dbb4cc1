import contextlib
import csv
import datetime as dt
import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from fitwright.data import encoding
from fitwright.data.cells import listed, plain
from fitwright.data.inference import infer_table
from fitwright.data.sources import ReadOptions, read_batches, read_raw
from fitwright.errors import InputError

HEADER = "city,size,price\n"
BODY = "Köln,3,1.5\nZürich,4,2.5\nKöln,5,3.5\nGenève,6,4.5\n"
CLEAN = HEADER + BODY
CELLS = {
    "city": ["Köln", "Zürich", "Köln", "Genève"],
    "size": ["3", "4", "5", "6"],
    "price": ["1.5", "2.5", "3.5", "4.5"],
}


def cells(*tables):
    return {name: [plain(c) for t in tables for c in listed(t.columns[name])] for name in tables[0].names}


SAVED_WAYS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "declared": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Prices, by city\nprice\n\n" + CLEAN,
    "details": "Exported:,2024-01-31\nBy:,Ann\n\n" + CLEAN,
    "groups": "Place,Figures,Figures\n" + CLEAN,
    "units": HEADER + ",m2,EUR\n" + BODY,
    "margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "blank rows": CLEAN.replace("\nZ", "\n\n,,\n  \nZ") + ",,\n\n",
    "repeated header": CLEAN.replace("\nZ", f"\n{HEADER}Z"),
    "total": CLEAN + "Total,18,12\nAverage,4.5,3\n",
    "remark": CLEAN + "\nSource: the land registry, Berlin\n",
    "comments": "# made, by, hand\n# in May\n" + CLEAN,
    "fence": f"```csv\n{CLEAN}```\n",
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("expect", [(), ("price",), ("City", "size")])
@pytest.mark.parametrize("way", SAVED_WAYS)
def test_a_file_reads_the_same_however_it_was_saved(saved, way, expect):
    assert cells(read_raw(saved(SAVED_WAYS[way]), expect=expect)) == CELLS


def test_only_a_changed_file_has_notes(saved):
    assert read_raw(saved(CLEAN)).notes == ()
    assert read_raw(saved(SAVED_WAYS["total"])).notes == (
        "Skipped 2 rows of totals or remarks below the table (first on line 6).",
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,a,,a_2\n1,2,3,4\n", {"a": ["1"], "a_3": ["2"], "column_3": ["3"], "a_2": ["4"]}),
        ("5,1.5\n3,2.5\n", {"column_1": ["5", "3"], "column_2": ["1.5", "2.5"]}),
        ("land,2020,2021\nPT,7,3\n", {"land": ["PT"], "2020": ["7"], "2021": ["3"]}),
        (",word\n0,yes\n1,no\n", {"column_1": ["0", "1"], "word": ["yes", "no"]}),
        ("x\n1,5\n2,25\n", {"x": ["1,5", "2,25"]}),
        ("x\nred car\n\nblue car\n\n", {"x": ["red car", None, "blue car"]}),
        ("a,b,c\n1,2\n4,5,6,,\n", {"a": ["1", "4"], "b": ["2", "5"], "c": [None, "6"]}),
        ('a,b\n5" disk,1\n"open,2\nx,3\n', {"a": ['5" disk', '"open', "x"], "b": ["1", "2", "3"]}),
        ('a, b\n1, "x, y"\n2, "z"\n', {"a": ["1", "2"], "b": ["x, y", "z"]}),
        ("x^2,b\n1,2\n", {"x^2": ["1"], "b": ["2"]}),
        ("sex,n\nTotal,9\nMale,4\nTotal,7\n", {"sex": ["Total", "Male", "Total"], "n": ["9", "4", "7"]}),
        ("topic,n\nsales,1\nlaw,2\ntax,\n", {"topic": ["sales", "law", "tax"], "n": ["1", "2", None]}),
        ("a,b\n", {"a": [], "b": []}),
    ],
)
def test_odd_shapes(saved, text, expected):
    assert cells(read_raw(saved(text))) == expected


def test_options_override_what_would_be_found(saved):
    path = saved("a:b\nc:d\né:f\n".encode("mac_roman"))
    options = ReadOptions(encoding="mac_roman", separator=":", header_row=2)
    assert cells(read_raw(path, options)) == {"c": ["é"], "d": ["f"]}


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "empty"),
        (" \n\n", "t.csv", "empty"),
        ("a,b\n1,2\n3,4\n5,Smith, John\n6,7\n", "t.csv", "Line 4 of t.csv has 3 cells"),
        (gzip.compress(CLEAN.encode())[:-12], "t.csv.gz", "damaged"),
        (b"PK\x03\x04 and no more", "t.xlsx", "not a workbook"),
        (b"PAR1 and no more", "t.parquet", "Cannot read t.parquet"),
        (bytes(range(256)) * 9, "t.csv", "--encoding"),
        ('{"a": 1}\n{"a": \n', "t.jsonl", "Line 2"),
        ('{"a": ' + "[" * 100_000, "t.jsonl", "nested"),
        ("a," * 100_001, "t.csv", "limit"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_explained(saved, content, name, message):
    with pytest.raises(InputError, match=message):
        read_raw(saved(content, name))


def test_a_path_is_only_ever_one_local_file(saved, tmp_path):
    pl.DataFrame({"a": [1, 2]}).write_parquet(saved("", "a1.parquet"))
    assert read_raw((tmp_path / "a1.parquet").rename(tmp_path / "a[1].parquet")).rows == 2
    for path in (tmp_path / "*.parquet", tmp_path, "https://example.invalid/a.csv"):
        with pytest.raises(InputError):
            read_raw(path)


def test_a_file_that_unpacks_too_far_is_refused(saved, monkeypatch):
    monkeypatch.setattr(encoding, "_ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks"):
        read_raw(saved(gzip.compress(b"1,1\n" * 500_000)))


def test_columns_are_found_despite_case_and_spaces():
    raw = read_raw({"Sale Price ": 1, "x": 2, "X": 3})
    assert (raw.find("sale_price"), raw.find("X"), raw.has(" x")) == ("Sale Price ", "X", False)
    with pytest.raises(InputError, match='Did you mean "Sale Price "'):
        raw.find("sale prize")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.text('ab,;"\n é', max_size=6), min_size=1, max_size=40), st.integers(1, 9))
def test_batches_hold_the_cells_that_were_written(tmp_path_factory, texts, batch_rows):
    written = io.StringIO()
    csv.writer(written).writerows([("number", "text"), *enumerate(texts)])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(written.getvalue().encode())
    options = ReadOptions(separator=",", encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "PIECE_CHARACTERS", 40)
        batches = list(read_batches(path, options, ["number"], batch_rows))
    expected = {"number": list(map(str, range(len(texts)))), "text": [text or None for text in texts]}
    assert cells(*batches) == cells(read_raw(path, options, ["number"])) == expected
    assert max(batch.rows for batch in batches) <= batch_rows
    last_line = 1 + len(texts) + "".join(texts[:-1]).count("\n")
    assert batches[-1].place(batches[-1].rows - 1) == f"line {last_line}"


PIECES = [
    *",,,;\t\n\n\n\"' -.1209aé\\",
    "Total",
    "NA",
    "1.234",
    "01/02/24",
    "sep=",
    "\r",
    "\0",
    "{",
    "[",
    "}",
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40), st.sampled_from(["f.csv", "f.csv", "f.jsonl"]))
def test_no_file_raises_anything_but_an_input_error(tmp_path_factory, pieces, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes("".join(pieces).encode())
    with contextlib.suppress(InputError):
        infer_table(read_raw(path, expect=["a"] * (len(pieces) % 2)))


def test_json_lines_may_bring_a_key_late(saved, monkeypatch):
    monkeypatch.setattr(encoding, "PIECE_CHARACTERS", 20)
    path = saved('{"a": 1}\n' * 9 + '\n{"a": "x", "b": NaN}\n', "t.jsonl")
    expected = {"a": [1] * 9 + ["x"], "b": [None] * 10}
    assert cells(read_raw(path)) == cells(*read_batches(path, expect=["a", "b"], batch_rows=4)) == expected


@pytest.mark.parametrize("rows", [0, 7])
def test_parquet_comes_in_batches(tmp_path, rows):
    pl.DataFrame({"a": np.arange(rows)}).write_parquet(tmp_path / "t.parquet")
    batches = list(read_batches(tmp_path / "t.parquet", batch_rows=3))
    assert cells(*batches) == {"a": list(range(rows))}
    assert not rows or batches[-1].place(batches[-1].rows - 1) == "row 7"


def test_a_workbook_keeps_its_typed_cells(tmp_path):
    path = tmp_path / "t.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Cover").write_row(0, 0, ["Report", "draft"])
        sheet = book.add_worksheet("Data")
        rows = [["Title"], [], ["mixed", "tiny", "code", "day"]]
        rows += [[1.234, 1e-12, "007", dt.date(2024, 1, 2)], ["2,5", 1 / 3, "010", "13/01/2024"]]
        for index, row in enumerate(rows):
            sheet.write_row(index + 1, 1, row)
        sheet.write_formula(6, 1, "=1/0", None, "#DIV/0!")
        sheet.write(6, 3, "007")
    raw = read_raw(path, expect=["tiny"])
    values = infer_table(raw).values
    np.testing.assert_array_equal(values["mixed"], [1.234, 2.5, np.nan])
    np.testing.assert_array_equal(values["tiny"], [1e-12, 1 / 3, np.nan])
    np.testing.assert_array_equal(values["day"] / 86400, [19724, 19735, np.nan])
    assert (cells(raw)["code"], raw.place(0)) == (["007", "010", "007"], "row 5")
    assert read_raw(path, ReadOptions(sheet="cover")).names == ("Report", "draft")
    with pytest.raises(InputError, match='"Cover" and "Data"'):
        read_raw(path, ReadOptions(sheet="Other"))


def test_a_sheet_with_a_cell_in_its_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="XFD1048576"):
        read_raw(tmp_path / "t.xlsx")


@pytest.mark.parametrize("repeats", [1, 150])
def test_every_container_gives_the_same_table(repeats):
    moment = dt.datetime(2024, 5, 1, 12, tzinfo=dt.timezone(dt.timedelta(hours=2)))
    data = {"n": [1, None, 3], "s": ["a", "b", None], "b": [True, None, False], "t": [moment, None, moment]}
    data = {name: values * repeats for name, values in data.items()}
    frame = pl.DataFrame(data)
    nullable = pd.DataFrame(data).astype({"n": "Int64", "s": "category", "b": "boolean"})
    expected = {
        "n": [1, np.nan, 3],
        "s": [0, 1, np.nan],
        "b": [1, np.nan, 0],
        "t": [1714557600, np.nan, 1714557600],
    }
    for source in (data, frame, frame.lazy(), frame.to_dicts(), pd.DataFrame(data), nullable, pa.table(data)):
        for name, values in infer_table(read_raw(source)).values.items():
            np.testing.assert_array_equal(values, expected[name] * repeats)


def test_an_array_is_shared_and_left_as_it_is():
    array = np.arange(20, dtype=np.float32).reshape(10, 2)
    array[0, 1] = np.inf
    values = infer_table(read_raw(array)).values
    assert np.shares_memory(values["x0"], array)
    assert np.isnan(values["x1"][0]) and np.isinf(array[0, 1])


@pytest.mark.parametrize("data", [5, [[1, 2]], np.zeros(3), {"a": [1], "b": [1, 2]}, None])
def test_what_is_not_a_table_is_explained(data):
    with pytest.raises(InputError):
        read_raw(data)


def test_pandas_needs_no_pyarrow_and_frames_need_no_file_readers():
    script = """
import sys
from fitwright.data import inference, new_rows, sources, target, writing
assert not {"pandas", "pyarrow", "chardet", "clevercsv", "fastexcel", "xlsxwriter"} & set(sys.modules)
sys.modules["pyarrow"] = None
import pandas as pd
frame = pd.DataFrame({"s": ["a", None, "b"] * 99, "c": pd.Categorical(["x", "y", None] * 99)})
columns = inference.infer_table(sources.read_raw(frame)).schema.columns
assert [column.levels for column in columns] == [("a", "b"), ("x", "y")]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
