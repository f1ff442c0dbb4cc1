"""The routes that every server has, around those of its kind of model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from fitwright.errors import InputError
from fitwright.serving import open_inference
from fitwright.serving.host import Host
from fitwright.serving.lanes import Lane
from fitwright.serving.refusals import Refusal, as_json, refused

MOST_FORM_BYTES = 2_000_000
_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)


@dataclass(frozen=True)
class Views:
    metrics: Callable[[], bytes]
    schema: Callable[[], dict[str, Any]]
    page: Callable[[bytes], str]  # from what its form posted


def application(host: Host, views: Views, add_routes: Callable[[FastAPI, Lane], None]) -> FastAPI:
    # The schema comes from the model, and the usual pages of documentation would need the network.
    app = FastAPI(
        openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    )
    batches, looking = Lane(2, 64), Lane(1, 16)
    add_routes(app, batches)

    @app.api_route("/health", methods=["GET", "HEAD"])
    @app.api_route("/ready", methods=["GET", "HEAD"])
    async def health() -> Response:
        return as_json({"status": "ok"})  # the server listens only once its model has answered

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(await looking.run(views.metrics), media_type=CONTENT_TYPE_LATEST)

    @app.get("/openapi.json")
    async def schema() -> Response:
        return as_json(await looking.run(views.schema))

    @app.api_route("/", methods=["GET", "POST"])
    async def page(request: Request) -> Response:
        if len(form := request.scope["body"]) > MOST_FORM_BYTES:
            raise Refusal(413, "The form is too large. Send many rows to /predict.")
        html = await looking.run(lambda: views.page(form))
        return Response(html.encode(errors="replace"), 200, {"content-security-policy": _PAGE_POLICY}, "text/html")

    @app.get("/favicon.ico")
    async def no_icon() -> Response:
        return Response(status_code=204)

    open_inference.add_routes(app, host, batches)

    @app.exception_handler(InputError)
    async def mistake(_: Request, error: InputError) -> Response:
        return refused(error)

    @app.exception_handler(HTTPException)
    async def no_route(_: Request, error: HTTPException) -> Response:
        return as_json({"error": f"{error.detail}. /openapi.json lists the routes."}, error.status_code, error.headers)

    return app
