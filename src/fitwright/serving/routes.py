"""The routes of a model that predicts a target."""

from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

import polars as pl
from fastapi import FastAPI, Request, Response

from fitwright.api.options import reading_options
from fitwright.data.columns import echoed, named_answers
from fitwright.data.raw import RawTable
from fitwright.errors import InputError
from fitwright.operate.entries import ID
from fitwright.serving import bodies
from fitwright.serving.application import Views, application
from fitwright.serving.asking import Asking
from fitwright.serving.lanes import Lane
from fitwright.serving.openapi import openapi
from fitwright.serving.page import page_html
from fitwright.serving.refusals import as_json
from fitwright.serving.service import Service

MOST_EXPLAINED = 1000
METRICS_SECONDS = 30  # for which drift and live loss may be reused


def supervised_application(service: Service) -> FastAPI:
    def metrics() -> bytes:
        now = None
        with suppress(InputError):
            now = service.snapshot(METRICS_SECONDS)
        return service.metrics.exposition(service.name, service.served.version, now)

    views = Views(metrics, partial(openapi, service), partial(page_html, service))
    return application(service, views, partial(_add_routes, service))


def _rows(asking: Asking, service: Service, *excusing: str) -> tuple[RawTable, tuple[str, ...]]:
    """With the columns that other tables give, and the names of those that tell rows apart if they came from a log."""
    model, needed = asking.served.model, service.folder.form.needed
    if not (sides := model._core.sides):
        return asking.rows(needed, excusing), ()
    others = bodies.other_tables(asking.document, ("events", "lookup", "links"))
    raw = asking.rows(() if sides.last_cutoff else [name for name in needed if name not in sides.made], excusing)
    if not others and any(map(raw.has, excusing)) and not any(raw.has(each.time.name) for each in sides.logs[:1]):
        return raw, ()
    rows, _, naming = model._given(
        raw, asking.reading | others | {"cutoff": asking.options.pop("cutoff", None)}, bool(excusing)
    )
    bodies.check_size(rows.rows, len(rows.columns))
    return rows, naming


def _answer(asking: Asking, raw: RawTable, naming: tuple[str, ...], frame: pl.DataFrame, rows: list[Any]) -> Response:
    if naming:
        frame = named_answers(
            [echoed(name, raw.columns[name]) for name in naming], frame.get_columns(), (ID, "version")
        )
        rows = [old | new for old, new in zip(rows, frame.to_dicts(), strict=True)]
    return asking.answer(frame, rows)


def _add_routes(service: Service, app: FastAPI, batches: Lane) -> None:
    form, storing = service.folder.form, Lane(1, 256)
    joining = ["cutoff"] * bool(service.served.model._core.sides)

    @app.post("/predict")
    async def predict(request: Request) -> Response:
        asking = Asking(request, service, *joining)

        def work() -> Response:
            raw, naming = _rows(asking, service)
            return _answer(asking, raw, naming, *service.predict(asking.served, raw, asking.reading))

        if asking.sent != bodies.JSON or joining:
            return await batches.run(work)
        return await batches.run_unless_quick(work, len(asking.body), len(form.names))

    @app.post("/explain")
    async def explain(request: Request) -> Response:
        asking = Asking(request, service, "of", "reasons", *joining)

        def work() -> Response:
            raw, naming = _rows(asking, service)
            bodies.check_size(raw.rows, 0, MOST_EXPLAINED)
            frame = asking.served.model.explain(raw, **asking.options)
            pairs = zip(service.predict(asking.served, raw, asking.reading)[1], frame.to_dicts(), strict=True)
            rows = [{ID: each[ID], "version": each["version"], **row} for each, row in pairs]
            return _answer(asking, raw, naming, frame, rows)

        return await batches.run(work)

    @app.post("/feedback")
    async def feedback(request: Request) -> Response:
        asking = Asking(request, service, *joining)

        def work() -> Response:
            raw, _ = _rows(asking, service, ID, *filter(None, [form.key]))
            receipt = service.feedback(raw, reading_options(asking.reading))
            return as_json(asdict(receipt) | {"stored": service.has_store})

        return await storing.run(work)
