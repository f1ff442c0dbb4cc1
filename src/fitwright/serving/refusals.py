"""How a request is turned down."""

import re
from typing import Any

import msgspec
from starlette.responses import Response

from fitwright.errors import InputError, StorageError


class Refusal(InputError):
    """A mistake in a request for which 422 is not the status."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


def as_json(body: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(msgspec.json.encode(body), status, headers, "application/json")


def refused(error: InputError) -> Response:
    status = error.status if isinstance(error, Refusal) else 507 if isinstance(error, StorageError) else 422
    message = re.sub("^the request", "The request", str(error).strip()).encode(errors="replace").decode()
    return as_json({"error": message}, status, getattr(error, "headers", None))
