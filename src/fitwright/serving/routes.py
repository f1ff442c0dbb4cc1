"""The server's own routes."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import polars as pl
from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from fitwright.api.options import READING, reading_options, refuse_unknown
from fitwright.data.raw import RawTable
from fitwright.errors import InputError
from fitwright.operate.entries import ID
from fitwright.serving import bodies, open_inference
from fitwright.serving.bodies import JSON
from fitwright.serving.lanes import Lane
from fitwright.serving.openapi import openapi
from fitwright.serving.page import page_html
from fitwright.serving.refusals import as_json, refused
from fitwright.serving.service import Service

MOST_EXPLAINED = 1000
METRICS_SECONDS = 30  # for which drift and live loss may be reused
_READING = [name for name in READING if name not in ("sheet", "kinds", "exact_spelling")]
_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)


class _Asking:
    """A request that brings rows."""

    def __init__(self, request: Request, service: Service, *own_options: str) -> None:
        self.body, self.served, self._form = request.scope["body"], service.served, service.folder.form
        self.sent = bodies.format_of(request.headers.get("content-type", ""))
        self.wanted = bodies.wanted_format(request.headers.get("accept", ""), self.sent)
        self.options = _options(request, own_options) if request.scope["query_string"] else {}
        self.reading = {name: value for name, value in self.options.items() if name in _READING}

    def rows(self, *excusing: str) -> RawTable:
        if self.sent == JSON:
            return bodies.table_of(bodies.records_of(self.body), self._form.needed, excusing)
        return bodies.file_table(self.body, self.sent, reading_options(self.reading), self._form.needed)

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


def application(service: Service) -> FastAPI:
    # The schema comes from the model, and the usual pages of documentation would need the network.
    app = FastAPI(
        openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    )
    form, batches, storing, looking = service.folder.form, Lane(2, 64), Lane(1, 256), Lane(1, 16)

    @app.post("/predict")
    async def predict(request: Request) -> Response:
        asking = _Asking(request, service)

        def work() -> Response:
            return asking.answer(*service.predict(asking.served, asking.rows(), asking.reading))

        if asking.sent != JSON:
            return await batches.run(work)
        return await batches.run_unless_quick(work, len(asking.body), len(form.names))

    @app.post("/explain")
    async def explain(request: Request) -> Response:
        asking = _Asking(request, service, "of", "reasons")

        def work() -> Response:
            bodies.check_size((raw := asking.rows()).rows, 0, MOST_EXPLAINED)
            frame = asking.served.model.explain(raw, **asking.options)
            _, answers = service.predict(asking.served, raw, asking.reading)
            pairs = zip(answers, frame.to_dicts(), strict=True)
            return asking.answer(frame, [{ID: each[ID], "version": each["version"], **row} for each, row in pairs])

        return await batches.run(work)

    @app.post("/feedback")
    async def feedback(request: Request) -> Response:
        asking = _Asking(request, service)

        def work() -> Response:
            receipt = service.feedback(asking.rows(ID, *filter(None, [form.key])), reading_options(asking.reading))
            return as_json(asdict(receipt) | {"stored": service.has_store})

        return await storing.run(work)

    @app.api_route("/health", methods=["GET", "HEAD"])
    @app.api_route("/ready", methods=["GET", "HEAD"])
    async def health() -> Response:
        return as_json({"status": "ok"})  # the server listens only once its model has answered

    @app.get("/metrics")
    async def metrics() -> Response:
        def work() -> Response:
            now = None
            with suppress(InputError):
                now = service.snapshot(METRICS_SECONDS)
            return Response(
                service.metrics.exposition(service.name, service.served.version, now), media_type=CONTENT_TYPE_LATEST
            )

        return await looking.run(work)

    @app.get("/openapi.json")
    async def schema() -> Response:
        return await looking.run(lambda: as_json(openapi(service)))

    @app.api_route("/", methods=["GET", "POST"])
    async def page(request: Request) -> Response:
        html = await looking.run(lambda: page_html(service, request.scope["body"]))
        return Response(html.encode(errors="replace"), 200, {"content-security-policy": _PAGE_POLICY}, "text/html")

    @app.get("/favicon.ico")
    async def no_icon() -> Response:
        return Response(status_code=204)

    open_inference.add_routes(app, service, batches)

    @app.exception_handler(InputError)
    async def mistake(_: Request, error: InputError) -> Response:
        return refused(error)

    @app.exception_handler(HTTPException)
    async def no_route(_: Request, error: HTTPException) -> Response:
        return as_json({"error": f"{error.detail}. /openapi.json lists the routes."}, error.status_code, error.headers)

    return app
