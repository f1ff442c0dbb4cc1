"""The model file: a zip of one JSON document and one safetensors file. Opening it runs nothing from it."""

import dataclasses
import importlib
import json
import pkgutil
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Protocol

import msgspec
import numpy as np
import safetensors.numpy

from fitwright import features
from fitwright.data.spelling import quote
from fitwright.data.writing import atomic_path
from fitwright.errors import InputError
from fitwright.features.step import Transform
from fitwright.model import forms
from fitwright.model.migrations import FROM_FORMAT
from fitwright.model.model import Model

FORMAT = 3
PLUG_INS = "fitwright.forms"  # the entry points through which other packages offer forms
DOCUMENT, ARRAYS = "model.json", "arrays.safetensors"
MOST_BYTES = {DOCUMENT: 256 << 20, ARRAYS: 2 << 30}
MOST_EXPANSION = 200  # of a part larger than a few megabytes; real ones expand less than tenfold
DAMAGE = (zipfile.BadZipFile, zlib.error, safetensors.SafetensorError, msgspec.MsgspecError, ValueError)
DAMAGE += (LookupError, TypeError, EOFError, RuntimeError, OverflowError, OSError)  # type: ignore[assignment]


class Stored(Protocol):
    """A model of any kind: a frozen dataclass of arrays, transforms and plain values."""

    kind: ClassVar[str]

    def check(self) -> None:
        """Raises ValueError unless every part is safe to apply."""


def save(model: Stored, path: str | Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    document = msgspec.json.encode({"format": FORMAT, "kind": model.kind, "model": _plain(model, arrays)})
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), document, zipfile.ZIP_DEFLATED, compresslevel=1)
        # Weights hardly compress, and reading them as they are keeps `predict` quick to start.
        archive.writestr(zipfile.ZipInfo(ARRAYS), safetensors.numpy.save(arrays))


def stored_bytes(transforms: Sequence[Transform]) -> int:
    arrays: dict[str, np.ndarray] = {}
    _plain(transforms, arrays)
    return sum(array.nbytes for array in arrays.values())


def _plain(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        key = str(len(arrays))
        arrays[key] = np.ascontiguousarray(value)
        return key
    if dataclasses.is_dataclass(value):
        fields = {field.name: _plain(getattr(value, field.name), arrays) for field in dataclasses.fields(value)}
        return {"transform": value.name, "fields": fields} if isinstance(value, Transform) else fields
    if isinstance(value, Mapping):
        return {key: _plain(item, arrays) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def load(path: str | Path, type_of: Callable[[str], type] = {Model.kind: Model}.__getitem__) -> Any:
    """`type_of` knows the kinds of model that the caller takes."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Make one with: fitwright fit DATA --target COLUMN")
    try:
        with zipfile.ZipFile(path) as archive:
            document = json.loads(_part(archive, DOCUMENT, path))
            if document["format"] > FORMAT:
                raise _Refusal(
                    f"{path} is in format {document['format']}, and this fitwright reads up to {FORMAT}. "
                    "It was made by a newer release: upgrade fitwright."
                )
            arrays = safetensors.numpy.load(_part(archive, ARRAYS, path))
        for earlier in range(document["format"], FORMAT):
            FROM_FORMAT[earlier](document)

        def build(kind: type, stored: Any) -> Any:
            if kind is np.ndarray:
                # Compiled routines are cached for arrays that are aligned and writable.
                return np.require(arrays.pop(stored), requirements=["C", "A", "W"])
            known = transforms().get(stored["transform"]) or _plugged_in(stored["transform"], path)
            return msgspec.convert(stored["fields"], known, dec_hook=build)

        model: Stored = msgspec.convert(document["model"], type_of(document["kind"]), dec_hook=build)
        model.check()
    except _Refusal as refusal:
        raise InputError(str(refusal)) from None
    except PermissionError:
        raise InputError(f"{path} cannot be read: permission denied.") from None
    except DAMAGE as error:
        raise InputError(
            f"{path} is not a fitwright model, or it is damaged ({str(error)[:120]}). Copy it again, or fit it anew."
        ) from None
    return model


def is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return DOCUMENT in archive.namelist()
    except DAMAGE:
        return False


class _Refusal(Exception):
    """Not a ValueError, which msgspec would reword."""


def _plugged_in(name: str, path: Path) -> Any:
    from importlib.metadata import entry_points

    for entry in entry_points(group=PLUG_INS, name=name):
        return entry.load()
    raise _Refusal(
        f"{path} holds a kind of model, {quote(name)}, that this fitwright does not know. "
        "Upgrade fitwright, or install the package that offers it."
    )


def _part(archive: zipfile.ZipFile, name: str, path: Path) -> bytes:
    entry = archive.getinfo(name)
    limit = min(MOST_BYTES[name], max(MOST_EXPANSION * entry.compress_size, 8 << 20))
    if entry.file_size > limit:
        raise _Refusal(
            f"{path} is too large: its {name} unpacks to {entry.file_size:,} bytes, past the limit of {limit:,}."
        )
    with archive.open(entry) as part:
        return part.read(entry.file_size + 1)


@cache
def transforms() -> dict[str, type[Transform]]:
    """Every fitted step and predictor form, by the name that it is stored under."""
    found: dict[str, Any] = {}
    for package in (features, forms):
        for entry in pkgutil.iter_modules(package.__path__):
            for kind in vars(importlib.import_module(f"{package.__name__}.{entry.name}")).values():
                if dataclasses.is_dataclass(kind) and isinstance(kind, type) and isinstance(kind, Transform):
                    found[kind.name] = kind
    return found
