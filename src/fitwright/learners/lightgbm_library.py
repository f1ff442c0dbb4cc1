"""LightGBM, through its C API.

Its Python package imports scikit-learn and pandas, which takes a third of a short search.
"""

import ctypes
import importlib.util
import re
import runpy
import threading
import weakref
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fitwright.model.forms.trees import Trees, renumbered, rounded_down

ALMOST_ZERO = np.float32(1e-35)  # LightGBM reads values up to this size, of either sign, as 0
FLOAT32, INT32, ROW_MAJOR = 0, 2, 1
GAP_GOES_LEFT, KNOWS_GAPS = 2, 8  # bits of a split's decision_type


@cache
def library() -> ctypes.CDLL:
    package = importlib.util.find_spec("lightgbm")
    if package is None or package.origin is None:
        raise ImportError("LightGBM is not installed (pip install lightgbm)")
    try:
        loaded = runpy.run_path(str(Path(package.origin).with_name("libpath.py")))["_LIB"]
    except OSError as error:
        fix = "install OpenMP: libgomp1 on Debian and Ubuntu, libomp on macOS"
        raise ImportError(f"LightGBM could not be loaded ({error}); {fix}") from error
    loaded.LGBM_GetLastError.restype = ctypes.c_char_p
    return loaded


_this_thread = threading.local()


def _call(function: str, *arguments: Any) -> None:
    if not hasattr(_this_thread, "is_silenced"):  # each thread has its own verbosity, set when it reads parameters
        _this_thread.is_silenced = True
        _call("LGBM_GetSampleCount", 1, _text({}), ctypes.byref(ctypes.c_int()))
    if getattr(library(), function)(*arguments):
        raise RuntimeError(library().LGBM_GetLastError().decode())


def _address(array: np.ndarray) -> ctypes.c_void_p:
    return array.ctypes.data_as(ctypes.c_void_p)


def _text(parameters: Mapping[str, Any]) -> bytes:
    fixed = {"num_threads": 1, "verbosity": -1, "feature_pre_filter": False, "deterministic": True}
    return " ".join(f"{key}={value}" for key, value in {**fixed, **parameters}.items()).encode()


class Binned:
    """Training rows in LightGBM's bins. Several boosters can share them."""

    def __init__(
        self,
        values: np.ndarray,
        answers: np.ndarray,
        bins: int,
        weights: np.ndarray | None = None,
        query_sizes: np.ndarray | None = None,
    ) -> None:
        self.handle, self.rows = ctypes.c_void_p(), len(values)
        self.parameters = {
            "max_bin": bins,
            "bin_construct_sample_cnt": 20_000,
            "min_data_in_bin": 1 if len(values) < 200 else 3,
        }
        self.medians = np.nan_to_num(np.sort(values[:1001], axis=0)[min(len(values), 1001) // 2])
        cells, text = _address(values), _text(self.parameters)
        _call(
            "LGBM_DatasetCreateFromMat",
            cells,
            FLOAT32,
            *values.shape,
            ROW_MAJOR,
            text,
            None,
            ctypes.byref(self.handle),
        )
        weakref.finalize(self, library().LGBM_DatasetFree, self.handle).atexit = False
        for name, given in {b"label": answers, b"weight": weights, b"group": query_sizes}.items():
            if given is not None:
                kind, dtype = (INT32, np.int32) if name == b"group" else (FLOAT32, np.float32)
                array = np.ascontiguousarray(given, dtype)
                _call("LGBM_DatasetSetField", self.handle, name, _address(array), len(array), kind)


class Booster:
    def __init__(self, binned: Binned, outputs: int, parameters: Mapping[str, Any]) -> None:
        self.binned, self.outputs, self.handle = binned, outputs, ctypes.c_void_p()
        _call(
            "LGBM_BoosterCreate",
            binned.handle,
            _text({**binned.parameters, **parameters}),
            ctypes.byref(self.handle),
        )
        weakref.finalize(self, library().LGBM_BoosterFree, self.handle).atexit = False

    def add_round(self) -> bool:
        """False if no tree could split."""
        finished = ctypes.c_int()
        _call("LGBM_BoosterUpdateOneIter", self.handle, ctypes.byref(finished))
        return not finished.value

    def follow(self, slopes: np.ndarray, bends: np.ndarray) -> None:
        """Adds a round for a loss of the caller's own."""
        slopes, bends = np.ascontiguousarray(slopes, np.float32), np.ascontiguousarray(bends, np.float32)
        finished = ctypes.byref(ctypes.c_int())
        _call("LGBM_BoosterUpdateOneIterCustom", self.handle, _address(slopes), _address(bends), finished)

    def scores(self) -> np.ndarray:
        """Of the training rows."""
        scores = np.empty(self.binned.rows * self.outputs)
        _call("LGBM_BoosterGetPredict", self.handle, 0, ctypes.byref(ctypes.c_int64()), _address(scores))
        return scores.astype(np.float32)

    def rounds(self) -> int:
        count = ctypes.c_int()
        _call("LGBM_BoosterGetCurrentIteration", self.handle, ctypes.byref(count))
        return count.value

    def description(self, first_round: int, size_hint: int) -> bytes:
        length = ctypes.c_int64(size_hint)
        while True:
            buffer = ctypes.create_string_buffer(length.value)
            room = ctypes.c_int64(len(buffer))
            _call(
                "LGBM_BoosterSaveModelToString",
                self.handle,
                first_round,
                0,
                0,
                room,
                ctypes.byref(length),
                buffer,
            )
            if length.value <= len(buffer):
                return buffer.value

    def trees(self, first_round: int, most_leaves: int) -> Trees:
        """The trees from a round on. Where training had no gaps, a gap goes the way of the median."""
        trees = (self.rounds() - first_round) * self.outputs
        text = self.description(
            first_round, 20_000 + 100 * len(self.binned.medians) + trees * (400 + 130 * most_leaves)
        )

        def field(name: str, dtype: type) -> np.ndarray:
            lines = b" ".join(re.findall(rb"\n%s=(.*)" % name.encode(), text)).strip()
            return np.fromstring(lines, dtype, sep=" ") if lines else np.zeros(0, dtype)

        leaves = field("num_leaves", np.int32)
        splits = leaves - 1
        splits_before, leaves_before = np.cumsum(splits) - splits, np.cumsum(leaves) - leaves
        children = np.column_stack([field("left_child", np.int32), field("right_child", np.int32)])
        columns, decisions = field("split_feature", np.int32), field("decision_type", np.int32)
        thresholds = rounded_down(field("threshold", np.float64))
        thresholds[thresholds == -ALMOST_ZERO] = np.nextafter(-ALMOST_ZERO, np.float32(-1))
        gap_right = np.where(
            decisions & KNOWS_GAPS, decisions & GAP_GOES_LEFT == 0, self.binned.medians[columns] > thresholds
        )
        return Trees(
            self.outputs,
            renumbered(np.where(splits > 0, 0, -1), splits_before, leaves_before),
            np.arange(len(leaves), dtype=np.int32) % self.outputs,
            2 * columns + gap_right,
            thresholds,
            renumbered(children, splits_before.repeat(splits)[:, None], leaves_before.repeat(splits)[:, None]),
            field("leaf_value", np.float64).astype(np.float32)[:, None],
        )
