"""Basis functions. A new family is one file that defines a BasisKind, and its entry in KINDS."""

import math
import re
from functools import lru_cache

from lsq_gui.core.bases.block import Basis, BasisKind
from lsq_gui.core.bases.fourier import FOURIER
from lsq_gui.core.bases.local import GAUSSIAN, SIGMOID
from lsq_gui.core.bases.polynomial import POLYNOMIAL
from lsq_gui.core.bases.spline import SPLINE
from lsq_gui.core.bases.typed import TYPED
from lsq_gui.messages import InputError, listed

KINDS: dict[str, BasisKind] = {
    kind.name: kind for kind in (POLYNOMIAL, GAUSSIAN, SIGMOID, SPLINE, FOURIER, TYPED)
}
LINEAR = "linear"


@lru_cache(maxsize=256)
def parse_bases(text: str) -> tuple[Basis, ...]:
    """Read `poly:2+fourier:2:1` and the like. A plain feature has no bases."""
    if text.strip().lower() in (LINEAR, "none", ""):
        return ()
    others, is_typed, typed = text.partition(f"{TYPED.name}:")
    if is_typed:  # which takes all the rest, since a function may hold a plus sign
        functions = tuple(dict.fromkeys(filter(None, map(str.strip, typed.split(";")))))
        if not 1 <= len(functions) <= TYPED.largest_size:
            raise InputError(f"Type 1 to {TYPED.largest_size} functions, as in sin(x); x^2.")
        own = Basis(TYPED.name, len(functions), functions=functions)
        return (*parse_bases(others.strip().removesuffix("+")), own)
    bases = tuple(_parse(part.strip().lower()) for part in re.split(r"\+(?!\d)", text))
    kinds = [basis.kind for basis in bases if not KINDS[basis.kind].periodic]
    if len(set(kinds)) < len(kinds) or len({(b.kind, b.parameter) for b in bases}) < len(bases):
        raise InputError(f"“{text}” has the same basis twice. Only Fourier periods can be added.")
    if all(KINDS[basis.kind].periodic for basis in bases):
        return (Basis(POLYNOMIAL.name, 1), *bases)
    return bases


def format_bases(bases: tuple[Basis, ...]) -> str:
    return "+".join(map(str, sorted(bases, key=lambda own: bool(own.functions)))) or LINEAR


def _parse(text: str) -> Basis:
    name, *fields = text.split(":")
    if name not in KINDS:
        raise InputError(f"There is no basis called “{name}”. The bases are {listed([*KINDS])}.")
    if (kind := KINDS[name]).is_typed:
        raise InputError(f"Write it like {name}:sin(x); x^2, in small letters.")
    quantile = kind.default_width is not None and fields[-1:] == ["quantile"]
    fields = fields[: len(fields) - quantile]
    takes_parameter = kind.periodic or kind.default_width is not None
    try:
        size, parameters = int(fields[0]), [float(field) for field in fields[1:]]
        if len(parameters) > takes_parameter:
            raise ValueError
    except IndexError, ValueError:
        example = f"{name}:{kind.default_size}"
        raise InputError(f"“{text}” is not a basis. Write it like {example}.") from None
    if not 1 <= size <= kind.largest_size:
        raise InputError(f"In “{text}”, the size must be from 1 to {kind.largest_size}.")
    if parameters and not (math.isfinite(parameters[0]) and parameters[0] > 0):
        what = "period" if kind.periodic else "width"
        raise InputError(f"In “{text}”, the {what} must be above zero.")
    return Basis(name, size, parameters[0] if parameters else None, quantile)
