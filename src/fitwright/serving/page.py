"""The server's page. Its form posts back to it, so it needs no script."""

from urllib.parse import parse_qsl

from fitwright.data.describing import typical_cell
from fitwright.data.readers import as_spelled
from fitwright.errors import InputError
from fitwright.reports.pages.page import as_html
from fitwright.reports.pages.server_page import Activity, Trial, server_page
from fitwright.serving.service import Service


def page_html(service: Service, form: bytes) -> str:
    """A row that is tried here is not logged, so it never counts as traffic or drift."""
    served, now = service.served, service.snapshot()
    core, sent = served.model._core, dict(parse_qsl(form.decode(errors="replace"), keep_blank_values=True))
    typical = core.typical()
    usual = {column.name: typical_cell(column, typical.get(column.name)) for column in core.schema.columns}
    row = {
        name: sent.get(name, "") if sent else "" if cell is None else as_spelled(cell) for name, cell in usual.items()
    }
    trial = Trial(row)
    if sent:
        try:
            answer = served.model.predict(row).row(0, named=True)
            has_reasons = core.reference is not None
            trial = Trial(
                row,
                answer,
                served.model.explain(row).row(0, named=True) if has_reasons else None,
            )
        except InputError as error:
            trial = Trial(row, error=str(error))
    metrics = service.metrics
    activity = Activity(service.name, served.version, metrics.rows, metrics.refused, metrics.traffic())
    return as_html(
        server_page(core, activity, trial, now.history if service.has_store else None, now.loss, now.drift),
        is_whole=True,
    )
