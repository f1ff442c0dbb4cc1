"""Starting and stopping the server."""

import logging
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import uvicorn
from fastapi import FastAPI

from fitwright.api.model import Model
from fitwright.api.options import plain
from fitwright.api.store import Store
from fitwright.api.verbs import opened
from fitwright.errors import InputError
from fitwright.serving.guards import Guard, is_local
from fitwright.serving.host import Host
from fitwright.serving.keeper import Keeper
from fitwright.serving.plain import PlainHost, plain_application
from fitwright.serving.routes import supervised_application
from fitwright.serving.service import Service

TOKEN = "FITWRIGHT_TOKEN"
SHUTDOWN_SECONDS = 20
KEEP_ALIVE_SECONDS = 75  # longer than a load balancer's, which would otherwise reuse a connection as it closes


class Server:
    """A server that is listening. It answers once it is run."""

    def __init__(
        self,
        service: Host,
        app: FastAPI,
        host: str,
        port: int,
        token: str | None,
        most_bytes: int,
        cycle_seconds: float | None,
    ) -> None:
        self._service, self._socket = service, _listening(host, port)
        self._keeper, self._thread = Keeper(service, cycle_seconds), threading.Thread(target=self.run, daemon=True)
        guarded = Guard(app, token, most_bytes, service.metrics.count)
        quiet: dict[str, Any] = {
            "log_config": None,
            "log_level": logging.ERROR,
            "access_log": False,
            "server_header": False,
        }
        timeouts: dict[str, Any] = {
            "timeout_graceful_shutdown": SHUTDOWN_SECONDS,
            "timeout_keep_alive": KEEP_ALIVE_SECONDS,
        }
        # h11 limits the size of headers, which the quicker httptools does not.
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(guarded, http="h11", lifespan="off", ws="none", proxy_headers=False, **quiet, **timeouts)
        )
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        self.name, self.version = service.name, service.served.version
        self.greeting = f"Serving {self.name}, version {self.version}, at {self.url}  (Ctrl-C stops it)"

    def run(self) -> None:
        """Until Ctrl-C or a signal to end. Requests under way are answered first."""
        self._keeper.start()
        shut_down = self._uvicorn.shutdown

        async def shut_down_all(*arguments: Any, **keywords: Any) -> None:
            # Here, because uvicorn then raises the signal again, which ends the process at once.
            await shut_down(*arguments, **keywords)
            self._keeper.stop()
            self._service.close()

        self._uvicorn.shutdown = shut_down_all  # type: ignore[method-assign]
        with suppress(KeyboardInterrupt), self._socket:
            self._uvicorn.run([self._socket])

    def start(self) -> Self:
        """In a thread of this process."""
        self._thread.start()
        while self._thread.is_alive() and not self._uvicorn.started:
            time.sleep(0.005)
        return self

    def stop(self) -> None:
        self._uvicorn.should_exit = True
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, UnicodeError) as error:
        code = getattr(error, "errno", 0) or 0
        reason = os.strerror(code) if code > 0 else "no such address"
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host.") from None
    listener.setsockopt(
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    )  # or each answer would wait 40 ms for an acknowledgement
    return listener


def _hosted(source: Any) -> tuple[Host, FastAPI]:
    is_path = isinstance(source, str | os.PathLike)
    if isinstance(source, Store) or (is_path and Path(source).expanduser().is_dir()):
        service = Service(source if is_path else source._folder.path, False)
    elif isinstance(model := opened(source), Model):
        service = Service(model, is_path)
    else:
        return (host := PlainHost(model, is_path)), plain_application(host)
    return service, supervised_application(service)


def prepared(
    source: Any, host: str, port: int, token: str | None, learn: bool, interval: float, max_body_mb: float
) -> Server:
    token = (os.environ.get(TOKEN, "") if token is None else token).strip() or None
    if not token and not is_local(host):
        raise InputError(
            f"Anyone who can reach {host or 'this machine'} could use the model and post labels, so it needs a token. "
            f"Set {TOKEN}, or pass --token."
        )
    if not (isinstance(port := plain(port), int) and 0 <= port < 65536):
        raise InputError(f"--port must be from 1 to 65535, or 0 for any that is free, not {port!r}.")
    for option, value in (("--interval", plain(interval)), ("--max-body-mb", plain(max_body_mb))):
        if not (isinstance(value, int | float) and 0 < value < 1e6):
            raise InputError(f"{option} must be a number above 0, not {value!r}.")
    service, app = _hosted(source)
    if learn and not service.has_store:
        raise InputError(
            "--learn needs a store to keep labels in. Make one with: fitwright store init STORE DATA --model MODEL"
        )
    return Server(service, app, host, port, token, int(max_body_mb * 1e6), interval if learn else None)


def serve(
    source: Any,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    token: str | None = None,
    learn: bool = False,
    interval: float = 60,
    max_body_mb: float = 32,
    background: bool = False,
) -> Server:
    """Serves a model or a store over HTTP, until it is interrupted.

    Args:
        source: A model, a store, or the path of either.
        port: 0 takes any that is free.
        host: Any but this machine's own needs a token.
        token: What requests must send. By default the environment's FITWRIGHT_TOKEN, if there is one.
        learn: Runs a store's cycles in the background.
        interval: The seconds between those cycles.
        max_body_mb: The size of the largest request.
        background: Returns at once, with a server that has a `url` and a `stop`.
    """
    server = prepared(source, host, port, token, learn, interval, max_body_mb)
    if background:
        return server.start()
    server._service.say(server.greeting)
    server.run()
    return server
