"""Choosing the format of an export."""

import importlib.util
import os
from collections.abc import Iterable
from typing import Any

from fitwright.data.raw import ReadOptions
from fitwright.data.writing import PathLike, check_output
from fitwright.errors import InputError
from fitwright.model.model import Model
from fitwright.problem.problem import check_choice

LIBRARIES = {"onnx": ("onnx", "onnxruntime"), "mlflow": ("mlflow", "pandas")}


def export(
    model: Model, out: PathLike, format: str | None, data: Any, options: ReadOptions, inputs: Iterable[Any]
) -> dict[str, Any]:
    suffix = os.path.splitext(os.fspath(out))[1].lower()  # noqa: PTH122 (a Path would drop a closing slash)
    if format is None and suffix not in ("", ".onnx"):
        raise InputError(
            f"The name {out} does not say which format to write. End it in .onnx, or give a folder for MLflow."
        )
    format = format.lower() if isinstance(format, str) else "onnx" if suffix else "mlflow"
    check_choice("format", format, list(LIBRARIES))
    if not all(map(importlib.util.find_spec, LIBRARIES[format])):
        raise InputError(
            f'This export needs the extra "{format}". In fitwright\'s folder, run: pip install ".[{format}]"'
        )
    # Both libraries would otherwise report their use to their makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    if format == "mlflow":
        from fitwright.exporting.mlflow_folder import write_mlflow

        return {"format": format} | write_mlflow(model, out, data, options)
    if suffix != ".onnx":
        raise InputError(f"The ONNX file {out} needs a name that ends in .onnx.")
    check_output(out, [*inputs, data])
    from fitwright.exporting.onnx_file import write_onnx

    return {"format": format} | write_onnx(model, out, data, options)
