import csv
import errno
import os

import openpyxl
import polars as pl
import pytest

from fitwright.data.cells import listed
from fitwright.data.sources import read_raw
from fitwright.data.writing import atomic_path, check_output, check_table_format, write_table
from fitwright.errors import InputError

FORMATS = ["csv", "tsv", "csv.gz", "TSV.GZ", "parquet", "jsonl", "xlsx"]
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(1)", " =A1", "\t=A1", "-cmd|' /C calc'!A0", "{=A1}"]
HARMLESS = ["-1", "+ve", "-1.5e-07", "-", "+/-", "-$1,200.50", "a=b"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_batches_come_back_as_written(tmp_path, suffix):
    frame = pl.DataFrame({"label": ["01", 'a,"b"', "é"], "value": [-1.5, None, 1 / 3]})
    path = tmp_path / f"out.{suffix}"
    assert write_table([frame[:2], frame[:0], frame[2:]], path) == 3
    columns = read_raw(path).columns
    assert listed(columns["label"]) == frame["label"].to_list()
    assert [cell and float(cell) for cell in listed(columns["value"])] == [-1.5, None, pytest.approx(1 / 3)]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_failure_leaves_the_old_file_and_nothing_else(saved, suffix):
    def batches():
        yield pl.DataFrame({"a": [1]})
        raise OSError(errno.ENOSPC, "No space left on device")

    path = saved("old", f"out.{suffix}")
    with pytest.raises(InputError, match="No space left"):
        write_table(batches(), path)
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "old"


def test_no_text_in_a_csv_runs_as_a_formula(tmp_path):
    write_table([pl.DataFrame({"=A1": FORMULAS[:-1] + HARMLESS, "^n$": -1})], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=A1", "^n$"]
    assert rows == [[text, "-1"] for text in [f"'{formula}" for formula in FORMULAS[:-1]] + HARMLESS]


def test_text_in_a_workbook_stays_text(tmp_path):
    write_table([pl.DataFrame({"=A1": FORMULAS + HARMLESS})], tmp_path / "out.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(t, "s") for t in ["=A1", *FORMULAS, *HARMLESS]]


def test_a_table_too_long_for_excel_is_refused(tmp_path):
    with pytest.raises(InputError, match="1,048,575 rows"):
        write_table([pl.select(a=pl.int_range(1_048_576))], tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_outputs_are_checked_before_any_work(saved, tmp_path):
    source = saved("a\n1\n")
    (tmp_path / "soft.csv").symlink_to(source)
    os.link(source, tmp_path / "hard.csv")
    for name in ("table.csv", "soft.csv", "hard.csv", ".", "absent/out.csv"):
        with pytest.raises(InputError):
            check_output(tmp_path / name, [pl.DataFrame(), None, str(source)])
    check_output(tmp_path / "out.csv", [source])
    with pytest.raises(InputError, match=r"\.csv"):
        check_table_format("out.doc")


def test_a_new_file_has_the_usual_permissions(saved, tmp_path):
    with atomic_path(tmp_path / "model") as temporary:
        temporary.write_text("new")
        assert not (tmp_path / "model").exists()
    assert (tmp_path / "model").stat().st_mode == saved("").stat().st_mode
