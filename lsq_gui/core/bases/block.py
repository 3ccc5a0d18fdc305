"""What every basis is made into: a block of design columns that can be replayed on new rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.bases.formulas import Formula, Symbols, Terms, Variable
from lsq_gui.core.double_double import DoubleDouble
from lsq_gui.core.kernels import compilation, products
from lsq_gui.messages import InputError

_WORTH_A_KERNEL = 4000  # rows


def gather(values: Floats, rows: Ints, out: Floats) -> None:
    """Copy `values[rows]` into `out`, for rows that are known to be in range."""
    is_long = len(rows) >= _WORTH_A_KERNEL and out.flags.c_contiguous
    if is_long and (kernel := compilation.if_ready(products.gather)):
        kernel(values, np.ascontiguousarray(rows, np.intp), out)
    else:
        values.take(rows, out=out, mode="wrap")  # "raise" would buffer


@dataclass(frozen=True)
class Inputs:
    """Feature values at some rows. A category is given as the number of its level."""

    values: Mapping[str, Floats]
    count: int
    rows: Ints | slice = field(default_factory=lambda: slice(0, None))
    fills: Mapping[str, float] = field(default_factory=dict)  # stand-ins for missing numbers

    def at(self, rows: Ints) -> Inputs:
        chosen = rows + self.rows.start if isinstance(self.rows, slice) else self.rows[rows]
        if (
            len(chosen)
            and chosen[-1] - chosen[0] == len(chosen) - 1
            and (np.diff(chosen) == 1).all()
        ):
            return replace(self, count=len(rows), rows=slice(chosen[0], chosen[-1] + 1))
        return Inputs(self.values, len(rows), chosen, self.fills)

    def write(self, feature: str, out: Floats) -> None:
        if isinstance(self.rows, slice):
            out[:] = self.values[feature][self.rows]
        else:
            gather(self.values[feature], self.rows, out)
        if feature in self.fills:
            out[np.isnan(out)] = self.fills[feature]

    def __getitem__(self, feature: str) -> Floats:
        out = np.empty(self.count)
        self.write(feature, out)
        return out


@dataclass(frozen=True)
class Expansion:
    """A block's columns in the terms that are reported.

    Column j is matrix[0, j] + Σₜ matrix[1 + t, j] · term t.
    """

    names: list[str]
    owners: list[str]
    matrix: DoubleDouble
    origins: Floats | None = None  # what the terms' coefficients are when the block's are all 0


class Block(ABC):
    """The columns that one feature, or several together, adds to the design."""

    features: tuple[str, ...]
    names: list[str]
    shares_scale = False
    sums_to_one = False  # in every row, so that centring takes one dimension away
    owner: str | None = None  # for a block of several features, what they are called together

    @abstractmethod
    def write(self, inputs: Inputs, out: Floats) -> None:
        """Fill `out`, which has a row for each column of the block."""

    @property
    def most_rank(self) -> int:
        """The highest rank that the centred columns can have."""
        return len(self.names) - self.sums_to_one

    @property
    def owners(self) -> list[str]:
        """For each column, the feature or combination of features that it belongs to."""
        return [self.owner or ":".join(self.features)] * len(self.names)

    def columns(self, inputs: Inputs) -> Floats:
        out = np.empty((len(self.names), inputs.count))
        self.write(inputs, out)
        return out

    @property
    def in_words(self) -> str | None:
        """What a report calls these columns, unless they are plain features or products."""
        return None

    def formulas(self, symbols: Symbols) -> list[Formula]:
        """A formula for each column, for exported equations and scripts."""
        raise InputError(f"The terms of {self.owners[0]} cannot be written as formulas.")

    def curve(self, symbols: Symbols, coefficients: Floats) -> Terms:
        """The sum of the columns, each times its coefficient."""
        return list(zip(coefficients.tolist(), self.formulas(symbols), strict=True))

    def exact_columns(self, inputs: Inputs) -> DoubleDouble:
        return DoubleDouble.of(self.columns(inputs))

    def expansion(self) -> Expansion | None:
        """The columns in the terms that are reported; None if those are the same."""
        return None

    def readable(self) -> tuple[Block, Floats] | None:
        """The block that people think in, if these columns were chosen for stability.

        With it comes the matrix that turns this block's coefficients into that one's.
        """
        return None

    def from_penalty_basis(self) -> Floats | None:
        """The matrix that turns coefficients on the penalty's columns into this block's."""
        return None


@dataclass(frozen=True)
class Conventions:
    """The settings that decide which columns a basis is turned into."""

    penalised: bool
    centred: bool
    standardised: bool


@dataclass(frozen=True)
class Training:
    """One feature's training values, from which a basis learns its placement."""

    feature: str
    label: str  # in the names of its terms
    x: Floats
    weights: Floats | None
    conventions: Conventions
    cycle: Callable[[], float]  # the period to take where none is given
    read: Callable[[str], Formula] = Variable  # a typed function of x


@dataclass(frozen=True)
class Basis:
    """One basis as the user asks for it, such as `gaussian:12:1.5`."""

    kind: str
    size: int
    parameter: float | None = None
    quantile: bool = False
    functions: tuple[str, ...] = ()  # as they were typed

    def __str__(self) -> str:
        if self.functions:
            return f"{self.kind}:{'; '.join(self.functions)}"
        parameter = "" if self.parameter is None else f":{self.parameter:.15g}"
        return f"{self.kind}:{self.size}{parameter}{':quantile' if self.quantile else ''}"


@dataclass(frozen=True)
class BasisKind:
    """What the parser and the window need to know of a family of bases."""

    name: str
    title: str
    summary: str
    place: Callable[[Training, Basis], Block]
    size_name: str
    default_size: int
    largest_size: int
    default_width: float | None = None  # set if the parameter is a width
    periodic: bool = False  # true if the parameter is a period
    is_typed: bool = False  # if so, its size is that of what was typed
