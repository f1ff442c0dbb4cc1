import msgspec
import numpy as np
import polars as pl
import pytest

from fitwright.data.sources import read_raw
from fitwright.data.target import TargetColumn, read_target
from fitwright.errors import InputError

nan = np.nan


def target(cells, as_classes=None):
    return read_target(read_raw(pl.DataFrame({"y": cells})), "Y", as_classes=as_classes)


@pytest.mark.parametrize("repeats", [10, 200])
@pytest.mark.parametrize(
    ("cells", "labels", "indices"),
    [
        (["None", "Minor", "NA", ""], ["Minor", "NA", "None"], [2, 0, 1, nan]),
        (["10", "-1", "2", "NA", "2.0"], ["-1", "2", "10"], [2, 0, 1, nan, 1]),
        (["01", "1", "02"], ["01", "1", "02"], [0, 1, 2]),
        (["late", "Late ", "late", "OK"], ["OK", "late"], [1, 1, 1, 0]),
        (["0.5", "1.5"], ["0.5", "1.5"], [0, 1]),
        ([True, None, False], [False, True], [1, nan, 0]),
        ([3, None, 1], [1, 3], [1, nan, 0]),
        ([1.0, nan, 0.0], [0.0, 1.0], [1, nan, 0]),
    ],
)
def test_classes_come_back_as_the_source_spells_them(cells, labels, indices, repeats):
    column, values, _ = target(cells * repeats)
    np.testing.assert_array_equal(values, indices * repeats)
    column = msgspec.convert(msgspec.to_builtins(column), TargetColumn)
    assert repr(column.spell(np.arange(len(labels))).to_list()) == repr(labels)
    assert column.spell(np.array([1])).to_list() == [labels[1]]
    np.testing.assert_array_equal(column.read(read_raw({"y": cells})), indices)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["1,5", "2,5", "3", "NA"], [1.5, 2.5, 3, nan]), ([1, 2, 3], [1, 2, 3]), (list(range(11)) * 9, None)],
)
def test_other_numbers_are_numbers(cells, expected):
    column, values, _ = target(cells)
    assert column.labels == () and values.dtype == np.float64
    np.testing.assert_array_equal(values, expected or cells)
    np.testing.assert_array_equal(column.read(read_raw({"y": ["2", "large"]})), [2, nan])


def test_the_task_can_be_stated():
    assert target([1, 2, 3], as_classes=True)[0].labels == ("1", "2", "3")
    assert target([0, 1] * 9, as_classes=False)[0].labels == ()
    with pytest.raises(InputError, match='"late"'):
        target(["late", "late", "1"], as_classes=False)


def test_measurements_among_much_text_are_not_taken_for_classes():
    with pytest.raises(InputError, match="--task regression"):
        target([f"{index}.5" for index in range(40)] + list("abcdefghij"))


def test_new_labels_are_matched_by_meaning():
    column = target(["0", "1"] * 9)[0]
    np.testing.assert_array_equal(column.read(read_raw({"y": [1.0, False, "7", "NA"]})), [1, 0, -1, nan])
