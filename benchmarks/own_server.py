"""A server in a process of its own, and a client light enough to measure it."""

import http.client
import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


class Client:
    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)

    def post(self, path: str, body: Any, content_type: str = "application/json") -> tuple[int, bytes]:
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._connection.request("POST", path, content, {"content-type": content_type})
        response = self._connection.getresponse()
        return response.status, response.read()


def kill(process: subprocess.Popen) -> None:
    """With the cycles that it started."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextmanager
def started(*command: Any) -> Iterator[tuple[subprocess.Popen, str]]:
    """A process, once it has printed its first line."""
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            yield process, process.stdout.readline()
        finally:
            kill(process)


@contextmanager
def serving(source: Any, *options: Any) -> Iterator[tuple[subprocess.Popen, int]]:
    """Also its port."""
    with started(sys.executable, "-m", "fitwright", "serve", source, "--port", 0, "--json", *options) as (
        process,
        line,
    ):
        yield process, int(json.loads(line)["url"].rpartition(":")[2])
