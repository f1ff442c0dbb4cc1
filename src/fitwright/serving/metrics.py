"""Counts of what the server has done, for Prometheus and for the page."""

import threading
import time
from collections import deque
from typing import TYPE_CHECKING, Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from fitwright.monitoring.column_drift import DRIFTED

if TYPE_CHECKING:
    from fitwright.serving.service import Snapshot

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
MINUTES = 24 * 60
MOST_COLUMNS = 50


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        ours: dict[str, Any] = {"namespace": "fitwright", "registry": self._registry}
        self._requests = Counter("requests", "Requests answered.", ["route", "status"], **ours)
        self._seconds = Histogram("request_seconds", "Time to answer.", ["route"], buckets=SECONDS, **ours)
        self._predictions = Counter("predictions", "Rows predicted.", **ours)
        self.unlogged = Counter("unlogged_predictions", "Rows that the log could not take.", **ours)
        self.labels = Counter("labels", "Labels taken as feedback.", **ours)
        self.faults = Counter("background_faults", "Cycles and other background work that failed.", **ours)
        self._lock, self._minutes = threading.Lock(), deque([[int(time.time() // 60), 0]], MINUTES)
        self.rows = self.refused = 0

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
        self.refused += status >= 400

    def answered(self, rows: int) -> None:
        self._predictions.inc(rows)
        with self._lock:
            self.rows += rows
            self._this_minute()[1] += rows

    def _this_minute(self) -> list[int]:
        now, last = int(time.time() // 60), self._minutes[-1][0]
        self._minutes.extend([minute, 0] for minute in range(max(last + 1, now - MINUTES), now + 1))
        return self._minutes[-1]

    def traffic(self) -> list[int]:
        """The rows predicted in each minute, up to this one."""
        with self._lock:
            self._this_minute()
            return [rows for _, rows in self._minutes]

    def exposition(self, name: str, version: str, now: Snapshot | None) -> bytes:
        registry = CollectorRegistry()

        def gauge(name: str, about: str, *labels: str) -> Gauge:
            return Gauge(name, about, labels, namespace="fitwright", registry=registry)

        gauge("model_info", "The model that is serving.", "name", "version").labels(name, version).set(1)
        if now:
            gauge("labelled_rows", "Rows to learn from.").set(now.history.accepted_rows)
            gauge("held_batches", "Batches that wait for a person.").set(len(now.history.held))
            gauge("promotions", "Promotions so far.").set(
                sum(each.kind == "promoted" for each in now.history.decisions)
            )
            scores = gauge("score", "On held-out training rows, and on the latest labels.", "criterion", "rows")
            for rows, score in (("training", now.loss.expected), ("live", now.loss.score)):
                if score and score.value is not None:
                    scores.labels(score.criterion, rows).set(score.value)
        if now and now.drift:
            gauge("drifted_columns", "Columns that have drifted in the latest requests.").set(len(now.drift.drifted))
            sizes = gauge("drift_distance", "The size of each drifted column's change.", "column")
            for each in now.drift.columns[:MOST_COLUMNS]:
                if each.status == DRIFTED:
                    sizes.labels(each.column).set(each.distance or 0)
        return generate_latest(self._registry) + generate_latest(registry)
