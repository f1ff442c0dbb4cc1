"""A request that brings rows, and the answer to it."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import polars as pl
from fastapi import Request, Response

from fitwright.api.options import READING, reading_options, refuse_unknown
from fitwright.data.raw import RawTable
from fitwright.serving import bodies, open_inference
from fitwright.serving.bodies import JSON
from fitwright.serving.host import Host
from fitwright.serving.refusals import as_json

_READING = [name for name in READING if name not in ("sheet", "kinds", "exact_spelling")]


class Asking:
    def __init__(self, request: Request, host: Host, *own_options: str) -> None:
        self.body, self.served = request.scope["body"], host.served
        self.sent = bodies.format_of(request.headers.get("content-type", ""))
        self.wanted = bodies.wanted_format(request.headers.get("accept", ""), self.sent)
        self.options = _options(request, own_options) if request.scope["query_string"] else {}
        self.reading = {name: value for name, value in self.options.items() if name in _READING}

    @cached_property
    def document(self) -> Any:
        return bodies.parsed(self.body) if self.sent == JSON else {}

    def rows(self, needed: Sequence[str], excusing: Collection[str] = ()) -> RawTable:
        if self.sent == JSON:
            return bodies.table_of(bodies.records_of(self.document), needed, excusing)
        return bodies.file_table(self.body, self.sent, reading_options(self.reading), needed)

    def answer(self, frame: pl.DataFrame, rows: list[dict[str, Any]]) -> Response:
        """The `rows` are the frame's, with a few more fields in front."""
        version = self.served.version
        if self.wanted == JSON:
            return as_json({"version": version, "rows": rows})
        return Response(bodies.file_bytes(open_inference.with_fields(frame, rows), self.wanted), media_type=self.wanted)


def _options(request: Request, own: tuple[str, ...]) -> dict[str, Any]:
    options: dict[str, Any] = dict(request.query_params)
    refuse_unknown(options, [*_READING, *own])
    for name in options.keys() & {"header_row", "top", "reasons"}:
        options[name] = int(options[name]) if options[name].isdecimal() and len(options[name]) < 9 else options[name]
    return options | ({"missing": request.query_params.getlist("missing")} if "missing" in options else {})
