"""The OpenAPI document, made from the columns of the model that is serving."""

from typing import Any

import polars as pl

from fitwright.data.describing import typical_cell
from fitwright.data.table import Column, Kind
from fitwright.operate.adding import Receipt
from fitwright.operate.entries import ID
from fitwright.serving import bodies
from fitwright.serving.host import Host
from fitwright.serving.open_inference import NUMPY_TYPES
from fitwright.serving.service import Service
from fitwright.version import VERSION

Schema = dict[str, Any]
_TYPES: dict[Any, str] = {pl.Float64: "number", pl.Int64: "integer", pl.Boolean: "boolean", pl.String: "string"}
_TEXT: Schema = {"type": "string"}
_CELL = ["string", "number", "boolean", "null"]
_OTHER_TABLE = {"type": "array", "items": {"type": ["object", "array"]}, "description": "Rows, as in training."}
_READING = [
    {"name": "decimal", "in": "query", "schema": {"enum": [".", ","]}},
    {"name": "date_order", "in": "query", "schema": {"enum": ["dmy", "mdy", "ymd"]}},
]


def _object(properties: dict[str, Schema], required: Any = None) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties if required is None else required)}


def _list(items: Schema, **more: Any) -> Schema:
    return {"type": "array", "items": items, **more}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _operation(summary: str, answer: Schema | None, body: Schema | None = None, **more: Any) -> Schema:
    """With a `body` of rows, CSV and Arrow will do as well."""
    files = {name: {"schema": _TEXT} for name in more.pop("also", ())}
    responses = {
        "200": {"description": summary, "content": ({bodies.JSON: {"schema": answer}} if answer else {}) | files},
        "default": {"description": "A refusal.", "content": {bodies.JSON: {"schema": _object({"error": _TEXT})}}},
    }
    sent = {"requestBody": {"required": True, "content": {bodies.JSON: {"schema": body}} | files}} if body else {}
    return {"summary": summary, "responses": responses, **sent, **more}


def _query(name: str, schema: Schema) -> Schema:
    return {"name": name, "in": "query", "schema": schema}


def _cell(column: Column, example: Any) -> Schema:
    types = (
        ["number", "string", "null"]
        if column.kind is Kind.NUMBER
        else ["string", "null"]
        if column.kind is Kind.TIME
        else _CELL
    )
    return {"type": types, "description": column.describe(), "examples": list(column.clear_levels) or [example]}


def _answers(frame: pl.DataFrame, *fields: str) -> Schema:
    columns = dict.fromkeys(fields, "string") | {
        name: "number" if kind.is_numeric() and kind not in _TYPES else _TYPES.get(kind, "string")
        for name, kind in frame.schema.items()
    }
    row = _object({name: {"type": [kind, "null"]} for name, kind in columns.items()}, [*fields, "notes"])
    return _object({"version": _TEXT, "rows": _list(row)})


def openapi(service: Service) -> Schema:
    served, form = service.served, service.folder.form
    model, core = served.model, served.model._core
    typical = core.typical()
    example = {column.name: typical_cell(column, typical.get(column.name)) for column in form.columns}
    known = {column.name: column for column in (*form.columns, *core.schema.columns)}
    cells = {name: _cell(known[name], example[name]) for name in dict.fromkeys([*form.needed, *model.columns])}
    labels = {each.name: {"type": _CELL, "examples": each.labels[:20] or [1.0]} for each in form.targets}
    ids = {ID: {**_TEXT, "description": "Of a prediction. Without it, the row needs its columns."}}
    side, needed = {}, form.needed
    if sides := core.sides:
        others = {"events": sides.logs, "lookup": sides.lookups, "links": sides.links}
        side = {name: _OTHER_TABLE for name, wanted in others.items() if wanted}
        naming = [*sides.key, *([sides.cutoff.name] if sides.cutoff else [])]
        cells |= {name: {"type": _CELL} for name in naming if name not in cells}
        needed = tuple(name for name in needed if name not in sides.made)
    rows = _object({"rows": _list(_named("Row"), maxItems=bodies.MOST_ROWS), **side}, ["rows"])
    rows["examples"] = [{"rows": [{name: example[name] for name in cells if name in example}]}]
    explained = model.explain([]) if core.reference is not None else model.predict([])
    files = {"also": (bodies.CSV, bodies.ARROW_STREAM), "parameters": _READING}
    reasons = [
        *_READING,
        _query("reasons", {"type": "integer", "minimum": 0, "maximum": 100}),
        _query("of", {"enum": list(core.meaning.outputs)}),
    ]
    receipt = {
        name: {"type": "array" if isinstance(value, list) else ["integer", "null"]}
        for name, value in vars(Receipt()).items()
    }
    feedback = _object({"rows": _list(_object(cells | ids | labels, labels), maxItems=bodies.MOST_ROWS)})
    paths = {
        "/predict": {
            "post": _operation("An answer for each row.", _answers(model.predict([]), ID, "version"), rows, **files)
        },
        "/explain": {
            "post": _operation(
                "Reasons for each row.", _answers(explained, ID, "version"), rows, **files | {"parameters": reasons}
            )
        },
        "/feedback": {
            "post": _operation(
                "What became of the labels.", _object(receipt | {"stored": {"type": "boolean"}}), feedback, **files
            )
        },
    }
    return _document(service, paths, _object(cells, needed))


def plain_openapi(host: Host, example: dict[str, Any], blank: pl.DataFrame) -> Schema:
    """For a model that takes no labels."""
    others = {name: _OTHER_TABLE for name in example if name != "rows"}
    cells = {column.name: _cell(column, example["rows"][0].get(column.name)) for column in host.columns}
    rows = _object({"rows": _list(_named("Row"), maxItems=bodies.MOST_ROWS), **others}, others or ["rows"])
    rows["examples"] = [example]
    queries = [*_READING, *(_query(name, _TEXT) for name in host.served.model._QUERIES)]
    files = {"also": (bodies.CSV, bodies.ARROW_STREAM), "parameters": queries}
    paths = {"/predict": {"post": _operation("The answers.", _answers(blank, ID, "version"), rows, **files)}}
    if explain := getattr(host.served.model, "explain", None):
        paths["/explain"] = {
            "post": _operation("Reasons for each row.", _answers(explain([]), ID, "version"), rows, **files)
        }
    return _document(host, paths, _object(cells))


def _document(service: Host, own_paths: Schema, row: Schema) -> Schema:
    served = service.served
    paths = {
        **own_paths,
        "/health": {"get": _operation("The server is alive.", _object({"status": _TEXT}))},
        "/ready": {"get": _operation("The model is loaded.", _object({"status": _TEXT}))},
        "/metrics": {"get": _operation("Metrics for Prometheus.", None, also=["text/plain"])},
        **_open_inference(service.name),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": service.name, "version": served.version, "description": f"Served by fitwright {VERSION}."},
        "paths": paths,
        "components": {
            "schemas": {"Row": row},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"token": []}],
    }


def _open_inference(name: str) -> dict[str, Schema]:
    described = {"name": _TEXT, "datatype": {"enum": [*NUMPY_TYPES, "BYTES"]}, "shape": _list({"type": "integer"})}
    tensors, anything = _list(_object(described | {"data": {"type": "array"}})), {"type": "object"}
    asked = _object({"id": _TEXT, "inputs": tensors, "outputs": _list(_object({"name": _TEXT}))}, ["inputs"])
    answered = _object({"model_name": _TEXT, "model_version": _TEXT, "outputs": tensors})
    metadata = _object({"name": _TEXT, "inputs": _list(_object(described)), "outputs": _list(_object(described))})
    return {
        "/v2": {"get": _operation("The server's metadata.", anything)},
        "/v2/health/live": {"get": _operation("The server is alive.", anything)},
        "/v2/health/ready": {"get": _operation("The server is ready.", anything)},
        f"/v2/models/{name}": {"get": _operation("The model's inputs and outputs.", metadata)},
        f"/v2/models/{name}/ready": {"get": _operation("The model is ready.", anything)},
        f"/v2/models/{name}/infer": {"post": _operation("A tensor for each column of the answers.", answered, asked)},
    }
