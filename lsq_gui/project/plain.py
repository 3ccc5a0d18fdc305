"""Dataclasses as JSON values and back, checked against their type hints."""

import math
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

T = TypeVar("T")

_LARGEST_WHOLE = 2**128  # holds any seed, and still converts to a float


class MismatchError(ValueError):
    """A stored value is not of its type. The text says where."""


def to_plain(value: object) -> Any:
    """For `json.dumps(default=…)`, which deals with everything else."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"a {type(value).__name__} cannot be stored")


def from_plain(kind: type[T], value: object, where: str = "") -> T:
    """A field that is absent takes its default; one that is unknown is refused."""
    found: T = _convert(kind, value, where)
    return found


def _convert(kind: Any, value: Any, where: str) -> Any:
    family, parts = get_origin(kind), get_args(kind)
    if family in (Union, UnionType):
        if value is None and NoneType in parts:
            return None
        *first, last = (part for part in parts if part is not NoneType)
        for part in first:
            try:
                return _convert(part, value, where)
            except MismatchError:
                continue
        return _convert(last, value, where)
    if family is Literal and value in parts:
        return value
    if family is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if parts[-1] is Ellipsis else parts
        if len(kinds) == len(value):
            return tuple(_convert(k, item, where) for k, item in zip(kinds, value, strict=True))
    if family in (dict, Mapping) and isinstance(value, dict):
        return {key: _convert(parts[1], item, where) for key, item in value.items()}
    if is_dataclass(kind) and isinstance(value, dict):
        return _dataclass(kind, value, where)
    if kind in (int, float) and type(value) is int and abs(value) < _LARGEST_WHOLE:
        return kind(value)
    if kind is float and type(value) is float and math.isfinite(value):
        return value
    if kind in (str, bool) and type(value) is kind:
        return value
    raise MismatchError(f"{where or 'its description'} holds the wrong kind of value")


_hints = cache(get_type_hints)


def _dataclass(kind: Any, stored: dict[str, Any], where: str) -> Any:
    hints, lead = _hints(kind), f"{where}." if where else ""
    for name in stored.keys() - {field.name for field in fields(kind)}:
        raise MismatchError(f"{lead}{name[:40]} is not a known setting")
    for field in fields(kind):
        if field.name not in stored and field.default is field.default_factory is MISSING:
            raise MismatchError(f"{lead}{field.name} is missing")
    return kind(**{name: _convert(hints[name], v, lead + name) for name, v in stored.items()})
