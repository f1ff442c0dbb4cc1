"""The REST routes of the Open Inference Protocol, version 2, with its extension for binary inputs."""

import math
import struct
from typing import Any

import msgspec
import numpy as np
import polars as pl
from fastapi import FastAPI, Request, Response

from fitwright.data.cells import Cells
from fitwright.data.raw import RawTable
from fitwright.data.spelling import quote
from fitwright.data.table import Kind
from fitwright.errors import InputError
from fitwright.serving import bodies
from fitwright.serving.host import Host, Served
from fitwright.serving.lanes import Lane
from fitwright.serving.refusals import Refusal, as_json
from fitwright.version import VERSION

HEADER_LENGTH = "inference-header-content-length"
NUMPY_TYPES = {"BOOL": "?", "FP16": "<f2", "FP32": "<f4", "FP64": "<f8"}
NUMPY_TYPES |= {
    f"{sign}INT{8 * size}": f"<{code}{size}" for sign, code in (("", "i"), ("U", "u")) for size in (1, 2, 4, 8)
}
_OUTPUT_TYPES = {pl.Float64: "FP64", pl.Int64: "INT64", pl.Boolean: "BOOL"}


class _Tensor(msgspec.Struct):
    name: str
    shape: list[int]
    datatype: str
    data: list[Any] | None = None
    parameters: dict[str, Any] | None = None


class _Output(msgspec.Struct):
    name: str


class _Inference(msgspec.Struct):
    inputs: list[_Tensor]
    id: str | None = None
    outputs: list[_Output] | None = None


def with_fields(frame: pl.DataFrame, rows: list[dict[str, Any]]) -> pl.DataFrame:
    """With the `id` and `version` that the rows have."""
    fields = [name for name in ("id", "version") if not rows or name in rows[0]]
    return pl.DataFrame([pl.Series(name, [row[name] for row in rows], pl.String) for name in fields]).hstack(frame)


def add_routes(app: FastAPI, service: Host, batches: Lane) -> None:
    names = [column.name for column in service.columns]

    def chosen(request: Request) -> Served:
        served, asked = service.served, request.path_params
        if asked["name"] != service.name:
            raise Refusal(404, f"There is no model {quote(asked['name'])}. This server has {quote(service.name)}.")
        if asked.get("version", served.version) != served.version:
            raise Refusal(404, f"Version {quote(asked['version'])} is not serving. Version {served.version} is.")
        return served

    @app.get("/v2")
    async def server() -> Response:
        return as_json({"name": "fitwright", "version": VERSION, "extensions": []})

    @app.get("/v2/health/live")
    async def live() -> Response:
        return as_json({"live": True})

    @app.get("/v2/health/ready")
    async def ready() -> Response:
        return as_json({"ready": True})

    async def metadata(request: Request) -> Response:
        served = chosen(request)
        inputs = [
            {"name": column.name, "datatype": "FP64" if column.kind is Kind.NUMBER else "BYTES", "shape": [-1]}
            for column in service.columns
        ]
        answered = with_fields(service.blank, [])
        outputs = [{"name": each.name, "datatype": _datatype(each), "shape": [-1]} for each in answered]
        return as_json(
            {
                "name": service.name,
                "versions": [served.version],
                "platform": "fitwright",
                "inputs": inputs,
                "outputs": outputs,
            }
        )

    async def model_ready(request: Request) -> Response:
        chosen(request)
        return as_json({"name": service.name, "ready": True})

    async def infer(request: Request) -> Response:
        served, body, header = chosen(request), request.scope["body"], request.headers.get(HEADER_LENGTH)

        def work() -> Response:
            try:
                return as_json(_infer(service, served, names, body, header))
            except Refusal:
                raise
            except InputError as error:  # the protocol's status for any mistake
                raise Refusal(400, str(error)) from None

        return await batches.run_unless_quick(work, len(body) // 2, len(names) + 1)

    for path in ("/v2/models/{name}", "/v2/models/{name}/versions/{version}"):
        app.get(path)(metadata)
        app.get(f"{path}/ready")(model_ready)
        app.post(f"{path}/infer")(infer)


def _datatype(column: pl.Series) -> str:
    return _OUTPUT_TYPES.get(column.dtype.base_type(), "BYTES")


def _infer(service: Host, served: Served, names: list[str], body: bytes, header: str | None) -> dict[str, Any]:
    if header is not None and not (header.isdecimal() and len(header) < 12):
        raise InputError("Inference-Header-Content-Length must be a whole number.")
    split = len(body) if header is None else int(header)
    try:
        asked = msgspec.convert(bodies.parsed(body[:split]), _Inference)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"This is not an inference request: {error}.") from None
    raw = _table(asked.inputs, memoryview(body)[split:], names)
    answers = with_fields(*service.predict(served, raw, {}))
    wanted = [each.name for each in asked.outputs or ()] or answers.columns
    for name in (name for name in wanted if name not in answers.columns):
        raise InputError(f"There is no output {quote(name)}. Choose from {', '.join(answers.columns)}.")
    columns = (
        each.cast(pl.String).fill_null("") if _datatype(each) == "BYTES" else each
        for each in map(answers.get_column, dict.fromkeys(wanted))
    )
    outputs = [
        {"name": each.name, "datatype": _datatype(each), "shape": [len(each)], "data": each.to_list()}
        for each in columns
    ]
    echoed = {} if asked.id is None else {"id": asked.id.encode(errors="replace").decode()}
    return {"model_name": service.name, "model_version": served.version, **echoed, "outputs": outputs}


def _table(tensors: list[_Tensor], binary: memoryview, names: list[str]) -> RawTable:
    """A tensor for each column, or one of shape [rows, columns] in the order of the model's metadata."""
    columns: dict[str, Cells] = {}
    for tensor in tensors:
        name, shape = quote(tensor.name), tensor.shape
        if not 0 < len(shape) <= 2 or min(shape) < 0 or shape[0] != tensors[0].shape[0]:
            raise InputError(
                f"The input {name} must have the shape [rows] or [rows, 1], with the same rows as the others."
            )
        width = math.prod(shape[1:])
        bodies.check_size(shape[0], width * len(tensors))
        if (size := (tensor.parameters or {}).get("binary_data_size")) is None:
            cells = [cell for item in tensor.data or () for cell in (item if isinstance(item, list) else [item])]
        elif isinstance(size, int) and 0 <= size <= len(binary):
            cells, binary = _unpacked(tensor, binary[:size]), binary[size:]
        else:
            raise InputError(f"The binary_data_size of {name} does not fit the body.")
        if len(cells) != shape[0] * width:
            raise InputError(f"The input {name} has {len(cells):,} values, which do not fill its shape.")
        if len(tensors) == 1 and width == len(names) and len(shape) == 2 and tensor.name not in names:
            columns = {each: cells[at::width] for at, each in enumerate(names)}
        elif width != 1 or tensor.name in columns:
            raise InputError(
                f"Send each column as an input of its own, or one input of {len(names)} columns. {name} is neither."
            )
        else:
            columns[tensor.name] = cells
    if not columns:
        raise InputError("The request has no inputs. Send one for each column.")
    return RawTable(bodies.REQUEST, columns, tensors[0].shape[0])


def _unpacked(tensor: _Tensor, binary: memoryview) -> list[Any]:
    try:
        if tensor.datatype != "BYTES":
            return np.frombuffer(binary, NUMPY_TYPES[tensor.datatype]).tolist()
        texts, at = list[str](), 0
        while at < len(binary) and len(texts) <= math.prod(tensor.shape):
            (length,) = struct.unpack_from("<I", binary, at)
            texts.append(str(struct.unpack_from(f"{length}s", binary, at + 4)[0], "utf-8"))
            at += 4 + length
    except KeyError, ValueError, struct.error:
        raise InputError(f"The bytes of {quote(tensor.name)} are not {quote(tensor.datatype)} values.") from None
    return texts
