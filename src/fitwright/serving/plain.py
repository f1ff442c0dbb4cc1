"""Serving a model that takes no labels, such as a forecaster. There is no store, so nothing is logged."""

import secrets
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

import polars as pl
from fastapi import FastAPI, Request, Response

from fitwright.data.raw import RawTable
from fitwright.errors import InputError
from fitwright.reports.pages.page import Figures, as_html, sections
from fitwright.reports.pages.server_page import plain_trial, traffic_figure
from fitwright.serving import bodies
from fitwright.serving.application import Views, application
from fitwright.serving.asking import Asking
from fitwright.serving.host import Answered, Host, Served, version_of
from fitwright.serving.lanes import Lane
from fitwright.serving.openapi import plain_openapi

MOST_ANSWERS = 1_000_000


class PlainHost(Host):
    def __init__(self, model: Any, is_as_saved: bool) -> None:
        super().__init__(model._file)
        self.served, self.columns = Served(1, version_of(model, is_as_saved), model), model._columns
        self.example = model._example()
        # This also loads compiled code, which no request should wait for.
        self.blank = self.answered(model.predict(self.example["rows"], **_others(self.example)).clear())[0]

    def predict(self, served: Served, raw: RawTable, reading: dict[str, Any]) -> Answered:
        return self.answered(served.model.predict(raw, **reading))

    def answered(self, frame: pl.DataFrame) -> Answered:
        bodies.check_size(frame.height, frame.width, MOST_ANSWERS)
        self.metrics.answered(frame.height)
        frame = frame.rename({name: f"{name}_key" for name in ("id", "version") if name in frame.columns})
        call, version = secrets.token_hex(6), self.served.version
        return frame, [{"id": f"{call}-{at}", "version": version, **row} for at, row in enumerate(frame.to_dicts())]


def _others(example: dict[str, Any]) -> dict[str, Any]:
    return {name: table for name, table in example.items() if name != "rows"}


def plain_application(host: PlainHost) -> FastAPI:
    metrics = partial(host.metrics.exposition, host.name, host.served.version, None)
    schema = partial(plain_openapi, host, host.example, host.blank)
    return application(host, Views(metrics, schema, partial(_page, host)), partial(_add_routes, host))


def _add_routes(host: PlainHost, app: FastAPI, batches: Lane) -> None:
    model, takes = host.served.model, list(_others(host.example))

    async def answer(request: Request, method: str, *options: str) -> Response:
        asking = Asking(request, host, *options)

        def work() -> Response:
            others = bodies.other_tables(asking.document, takes)
            needed = () if takes else [column.name for column in host.columns]
            rows = None if others and not asking.document.get("rows") else asking.rows(needed)
            return asking.answer(*host.answered(getattr(model, method)(rows, **others, **asking.options)))

        if asking.sent != bodies.JSON or takes:
            return await batches.run(work)
        return await batches.run_unless_quick(work, len(asking.body), len(host.columns))

    @app.post("/predict")
    async def predict(request: Request) -> Response:
        return await answer(request, "predict", *model._QUERIES)

    if hasattr(model, "explain"):

        @app.post("/explain")
        async def explain(request: Request) -> Response:
            return await answer(request, "explain", "reasons")


def _page(host: PlainHost, form: bytes) -> str:
    model, trial = host.served.model, []
    if not _others(host.example):
        sent = dict(parse_qsl(form.decode(errors="replace"), keep_blank_values=True))
        row = {
            name: sent.get(name, "") if sent else "" if cell is None else str(cell)
            for name, cell in host.example["rows"][0].items()
        }
        try:
            answer = getattr(model, "explain", model.predict)(row).row(0, named=True) if sent else {}
        except InputError as error:
            answer = {"error": str(error)}
        trial = list(plain_trial(host.columns, row, answer))
    page = model.report()._page
    live = sections(try_a_row=trial, traffic=[Figures([traffic_figure(host.metrics.traffic())], is_roomy=True)])
    return as_html(
        replace(page, subtitle=f"Version {host.served.version}: {page.subtitle}", sections=[*live, *page.sections]),
        True,
    )
