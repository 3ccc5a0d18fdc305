"""Dataclasses as JSON and back, checked against their types, and from earlier formats too."""

import json
import math
from typing import Any

import cattrs
import numpy as np
from cattrs.gen import make_dict_structure_fn, override

from lsq_gui.analysis.spec.parts import ModelSettings
from lsq_gui.analysis.spec.settings import PLACES, Spec, options

_MAX_WHOLE = 2**128  # holds any seed, and still converts to a float


class MismatchError(ValueError):
    """What is stored is not what a project holds. The text says where."""


def _exactly(value: Any, kind: type) -> Any:
    """cattrs would call `kind`, and so take "no" for true."""
    is_whole = type(value) is int and abs(value) < _MAX_WHOLE
    if not (is_whole if kind is int else type(value) is kind or (kind is float and is_whole)):
        raise TypeError
    if kind is float and not math.isfinite(value):
        raise ValueError
    return kind(value)


def _model_options(stored: Any, _: object) -> tuple[tuple[str, Any], ...]:
    own = {word: options()[word].kind.convert(value) for word, value in stored}
    if own.keys() & PLACES.keys():
        raise KeyError
    return Spec().changed(**own).model.options


def _nested(stored: Any) -> Any:
    """Formats 1 and 2 held a spec as one flat object, by keyword."""
    if isinstance(stored.get("data"), dict):
        return stored
    parts: dict[str, Any] = {"model": {"options": []}, "data": {"family": "normal"}}
    for keyword, value in stored.items():
        if keyword in ("l1_ratio", "relaxed", "adaptive"):
            parts["model"]["options"].append([keyword, value])
        else:
            part, name = PLACES.get(keyword, ("", keyword))
            (parts.setdefault(part, {}) if part else parts)[name] = value
    return parts


_converter = cattrs.Converter(forbid_extra_keys=True)
for _kind in (bool, int, float, str):
    _converter.register_structure_hook(_kind, _exactly)
_converter.register_structure_hook(
    float | str, lambda value, _: value if isinstance(value, str) else _exactly(value, float)
)
_converter.register_structure_hook(
    ModelSettings,
    make_dict_structure_fn(ModelSettings, _converter, options=override(struct_hook=_model_options)),
)
_spec = make_dict_structure_fn(Spec, _converter)
_converter.register_structure_hook(Spec, lambda stored, kind: _spec(_nested(stored), kind))


def from_plain[T](kind: type[T], value: object) -> T:
    """A field that is absent takes its default; one that is unknown is refused."""
    try:
        return _converter.structure(value, kind)
    except cattrs.BaseValidationError as error:
        first = cattrs.transform_error(error, "", _in_words)[0]
        problem, _, where = first.rpartition(" @ ")
        raise MismatchError(f"{where[1:] or 'its description'} {problem}"[:200]) from error


def _in_words(error: BaseException, _: type | None) -> str:
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        return f"has the unknown setting {min(error.extra_fields)}"
    return "is missing or unknown" if isinstance(error, KeyError) else "holds a wrong value"


def as_json(value: object) -> bytes:
    plain = _converter.unstructure(value)
    return json.dumps(plain, default=lambda v: np.asarray(v).tolist(), allow_nan=False).encode()
