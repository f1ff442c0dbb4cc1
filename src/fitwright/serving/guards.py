"""Who may ask, and how much they may send. Every request passes here before any route."""

import asyncio
import base64
import binascii
import hmac
import ipaddress
import time
from collections.abc import Callable
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fitwright.serving.refusals import Refusal, refused

BODY_SECONDS = 60
BODIES_AT_ONCE = 8  # of the largest size
OPEN_PATHS = frozenset({"/health", "/ready", "/v2/health/live", "/v2/health/ready"})
_OF_A_BODY = {b"content-length", b"transfer-encoding"}
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def is_local(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host.removeprefix("[").removesuffix("]")).is_loopback
    return host.lower() == "localhost"


class Guard:
    """It hands the route the whole body, as `scope["body"]`."""

    def __init__(
        self, app: ASGIApp, token: str | None, most_bytes: int, count: Callable[[str, int, float], None]
    ) -> None:
        self._app, self._token, self._most_bytes, self._count = app, token and token.encode(), most_bytes, count
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status, chunks = time.perf_counter(), 0, list[bytes]()

        async def guarded_send(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        size = 0
        try:
            headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
            self._admit(scope, headers)
            async with asyncio.timeout(BODY_SECONDS):
                while (message := await receive())["type"] == "http.request":
                    chunks.append(message.get("body", b""))
                    size, self._held = size + len(chunks[-1]), self._held + len(chunks[-1])
                    self._check_size(size)
                    if not message.get("more_body"):
                        break
                else:
                    return  # the client has gone
            scope["body"], chunks[:] = b"".join(chunks), []
            await self._app(scope, receive, guarded_send)
        except TimeoutError:
            late = Refusal(408, f"The body did not arrive within {BODY_SECONDS} s.", {"connection": "close"})
            await refused(late)(scope, receive, guarded_send)
        except Refusal as refusal:
            await refused(refusal)(scope, receive, guarded_send)
        finally:
            self._held -= size
            self._count(getattr(scope.get("route"), "path", "other"), status or 499, time.perf_counter() - started)

    def _admit(self, scope: Scope, headers: dict[bytes, str]) -> None:
        host = headers.get(b"host", "")
        # A site can point its own name at this machine, and its pages would then count as ours.
        if not self._token and host and not is_local(host if host.endswith("]") else host.rpartition(":")[0] or host):
            raise Refusal(403, "Without a token, this server answers only to localhost. Start it with --token.")
        is_foreign = headers.get(b"sec-fetch-site", "none") not in ("none", "same-origin")
        if b"origin" in headers and b"sec-fetch-site" not in headers:
            is_foreign = headers[b"origin"].partition("://")[2].lower() != host.lower() or not host
        is_link = (scope["method"], scope["path"], headers.get(b"sec-fetch-dest")) == ("GET", "/", "document")
        if is_foreign and not is_link:
            raise Refusal(403, "A page from another site may not use this server.")
        token = None if scope["path"] in OPEN_PATHS and not headers.keys() & _OF_A_BODY else self._token
        if token and not hmac.compare_digest(_secret(headers.get(b"authorization", "")), token):
            told = 'Send the token as "Authorization: Bearer TOKEN". In a browser it is the password, with any name.'
            raise Refusal(401, told, {"www-authenticate": 'Basic realm="fitwright", charset="UTF-8"'})
        if headers.get(b"content-encoding", "identity").lower() != "identity":
            raise Refusal(415, "A compressed body is not read. Send it as it is.")
        if (length := headers.get(b"content-length", "")).isdecimal():
            self._check_size(int(length[:18]))

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise Refusal(413, f"The body is over the limit of {self._most_bytes / 1e6:g} MB. Send the rows in parts.")
        if self._held > BODIES_AT_ONCE * self._most_bytes and size > self._most_bytes / 100:
            raise Refusal(429, "Too many large bodies are being read at once. Try again soon.", {"retry-after": "1"})


def _secret(authorization: str) -> bytes:
    scheme, _, given = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(binascii.Error, ValueError):
            return base64.b64decode(given).partition(b":")[2]
    return given.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
