"""Turns values into JSON and back. codec.go is the other half, and describes the tags."""

from __future__ import annotations

import base64
import datetime
import math
from collections import deque
from collections.abc import Iterator, Mapping, Set, ValuesView
from typing import Any, Callable

from jinja2 import Undefined

from . import trust, undefined

Ask = Callable[..., Any]
TAG = "$"


class Omit:
    """Stands for `omit` while it passes through a plugin."""

    def __repr__(self) -> str:
        return "Omit"


class Remote(Mapping[str, Any]):
    """Variables that stay in Drover until they are read."""

    def __init__(self, handle: int, ask: Ask) -> None:
        self.handle, self._ask = handle, ask
        self._entries: dict[str, list[Any]] = {}

    def __getitem__(self, key: str) -> Any:
        if isinstance(key, str):
            if key not in self._entries:
                self._entries[key] = self._ask("get", self.handle, key)
            for found in self._entries[key]:
                return found
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._ask("names", self.handle))

    def __len__(self) -> int:
        return len(self._ask("names", self.handle))

    def copy(self) -> dict[str, Any]:
        """Fetches at once every entry that can be read."""
        return dict(self._ask("all", self.handle))

    def __deepcopy__(self, memo: object) -> Remote:
        return Remote(self.handle, self._ask)


def decode(data: Any, ask: Ask) -> Any:
    if isinstance(data, str):
        return trust.untrusted(data)
    if isinstance(data, list):
        return [decode(item, ask) for item in data]
    if not isinstance(data, dict):
        return data
    if TAG not in data:
        return {trust.untrusted(key): decode(item, ask) for key, item in data.items()}
    tag, body = data[TAG], data["v"]
    if tag == "dict":
        return {decode(key, ask): decode(item, ask) for key, item in body}
    if tag == "tuple":
        return tuple(decode(body, ask))
    if tag == "remote":
        return Remote(body, ask)
    return SCALARS[tag](body)


SCALARS: dict[str, Callable[[Any], Any]] = {
    "template": trust.trusted,
    "bytes": base64.b64decode,
    "float": float,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "timedelta": lambda microseconds: datetime.timedelta(microseconds=microseconds),
    "omit": lambda _: Omit(),
    "undefined": undefined.make,
}


def tagged(tag: str, body: object) -> dict[str, object]:
    return {TAG: tag, "v": body}


def encode(value: Any, keep_trust: bool = False) -> Any:
    if isinstance(value, Undefined):
        return tagged("undefined", undefined.reason_for(value))
    if isinstance(value, str):
        return tagged("template", value) if keep_trust and trust.is_trusted(value) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else tagged("float", str(value))
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, (bytes, bytearray)):
        return tagged("bytes", base64.b64encode(value).decode())
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key != TAG for key in value):
            return {key: encode(item, keep_trust) for key, item in value.items()}
        return tagged("dict", [[encode(key), encode(item, keep_trust)] for key, item in value.items()])
    if isinstance(value, (list, tuple, deque, range, Set, ValuesView, Iterator)):
        items = [encode(item, keep_trust) for item in value]
        return tagged("tuple", items) if isinstance(value, tuple) else items
    return encode_object(value)


def encode_object(value: object) -> Any:
    if isinstance(value, datetime.datetime):
        return tagged("datetime", value.isoformat())
    if isinstance(value, datetime.date):
        return tagged("date", value.isoformat())
    if isinstance(value, datetime.timedelta):
        return tagged("timedelta", value // datetime.timedelta(microseconds=1))
    if isinstance(value, Omit) or type(value).__name__ == "_OmitType":
        return tagged("omit", None)
    return str(value)
