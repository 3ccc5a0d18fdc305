"""Python and R scripts that refit the model without this package."""

import textwrap
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from lsq_gui.analysis.inference.tests import caveats
from lsq_gui.analysis.pipeline.fit import Fit
from lsq_gui.analysis.spec.settings import RULES
from lsq_gui.core.bases.block import Block
from lsq_gui.core.bases.formulas import Feature
from lsq_gui.core.bases.linear import Linear
from lsq_gui.core.bases.polynomial import Polynomial
from lsq_gui.core.bases.spline import Spline
from lsq_gui.core.solvers.lasso import first_stage_lambda
from lsq_gui.core.solvers.ridge import Ridge
from lsq_gui.export.formulas.code_notations import Code, Python, R
from lsq_gui.export.formulas.symbols import FitSymbols
from lsq_gui.export.script_data import ScriptData, distinct
from lsq_gui.export.templates import render
from lsq_gui.files import replacing
from lsq_gui.messages import InputError, all_shortened, one_line

LANGUAGES: dict[str, type[Code]] = {"Python": Python, "R": R}
_IN_TEMPLATES = ("ridge", "lasso", "elastic-net")
_MAX_LISTED_SINGLY = 12
_CBIND_WORDS = ("deparse.level", "...")  # which R would not take for the name of a column


@dataclass(frozen=True)
class _Part:
    """Some columns of the design: one formula, a spline's basis, or many plain features."""

    kind: str
    names: list[str]  # as literals
    code: str = ""
    knots: tuple[float, ...] = ()


def _method(fit: Fit) -> str:
    if fit.lam and fit.spec.model not in _IN_TEMPLATES:
        raise InputError(f"There is no script for {fit.title}. Export the equation instead.")
    if fit.lam:
        return fit.spec.model
    is_unique = fit.analysis.least_squares.spectrum.rank == fit.design.width
    return "ols" if is_unique else "shortest"


def _plainest(block: Block, symbols: FitSymbols, method: str) -> Block:
    """Least squares with one solution may use any columns of the same span."""
    if (readable := block.readable()) is None:
        return block
    if not isinstance(block, Polynomial):
        return readable[0] if method == "ols" else block
    assert block.powers is not None
    degree = len(block.names)
    raw = Polynomial(block.features[0], np.zeros(degree), np.ones(degree))
    if method == "ols" and not symbols.cancels(raw, block.expansion().matrix.high[1:], 1.0):
        return raw
    return block if symbols.cancels(block.powers, readable[1], 1.0) else block.powers


def _parts(fit: Fit, code: Code, data: ScriptData) -> list[_Part]:
    symbols, method, parts = FitSymbols(fit), _method(fit), []
    blocks = [_plainest(block, symbols, method) for block in fit.design.blocks]
    titles = []
    for block in blocks:
        if isinstance(block, Linear):
            titles += [data.names.get(feature, feature) for feature in block.features]
        elif isinstance(block, Polynomial) and (block.nodes.any() or (block.scales != 1).any()):
            # Not powers of the feature itself, so not named as if they were.
            titles += [f"poly{k + 1}({block.features[0]})" for k in range(len(block.names))]
        else:
            titles += block.names
    literals = list(map(code.text, distinct(map(one_line, all_shortened(titles)), _CBIND_WORDS)))
    for block, span in zip(blocks, fit.design.spans, strict=True):
        names = literals[span]
        if isinstance(block, Spline):
            x = code.write(symbols.value(block.features[0]))
            parts.append(_Part("spline", names, x, tuple(block.knots)))
            continue
        columns = block.formulas(symbols)
        if len(names) > _MAX_LISTED_SINGLY and all(isinstance(c, Feature) for c in columns):
            own = ", ".join(code.text(data.names[feature]) for feature in block.features)
            parts.append(_Part("plain", names, "\n".join(textwrap.wrap(own, 84))))
        else:
            written = zip(names, map(code.write, columns), strict=True)
            parts += [_Part("formula", [name], text) for name, text in written]
    return parts


def _remarks(fit: Fit, data: ScriptData) -> list[str]:
    remarks = [f"{fit.title} for {fit.dataset.target_name}, on {fit.table.name}."]
    remarks += [message.text for message in (*fit.dataset.messages, *caveats(fit))]
    remarks += [f"{name} was computed as {text}." for name, text in fit.spec.computed]
    remarks += [f"{own} is the column “{name}”." for name, own in data.names.items() if own != name]
    return [line for remark in remarks for line in textwrap.wrap(one_line(remark[:2000]), 96)]


def script(fit: Fit, language: str, data: ScriptData, data_file: str) -> str:
    spec, analysis, code = fit.spec, fit.analysis, LANGUAGES[language](data)
    parts, method = _parts(fit, code, data), _method(fit)
    body = "\n".join([part.code for part in parts] + [text for _, text in code.definitions])
    is_adaptive = method == "lasso" and spec.adaptive
    return render(
        code.template,
        code=code,
        spec=spec,
        method=method,
        remarks=_remarks(fit, data),
        data_file=data_file,
        parts=parts,
        calls={name for name in ("days", "expit", "filled") if f"{name}(" in body},
        has_splines=any(part.kind == "spline" for part in parts),
        texts=[data.names[name] for name in data.labels],
        dates=[data.names[name] for name in data.dates],
        target=data.names[str(spec.target)],
        weights=spec.weights and data.names[spec.weights],
        cluster=data.cluster and data.names[data.cluster],
        has_test=len(fit.dataset.test) > 0,
        lam=code.number(fit.lam),
        rule=RULES.get(str(spec.lam)),
        centred=analysis.scaling.centred,
        shared=[span for span in analysis.scaling.shared if span.stop - span.start > 1],
        constant=np.flatnonzero(~analysis.problem.varies[:-1]),
        kept=analysis.scaling.kept if fit.lam else analysis.scaling.kept[:0],
        rank=None if fit.lam else analysis.least_squares.spectrum.rank,
        tolerance=None if fit.lam else f"{analysis.least_squares.spectrum.tolerance:.1e}",
        width=analysis.problem.width,
        is_flat=not analysis.problem.varies[-1],
        is_wide=fit.design.width >= fit.count,
        first_lam=code.number(first_stage_lambda(Ridge(fit.analysis.problem)))
        if is_adaptive
        else None,
        relaxed=method == "lasso" and spec.relaxed,
    )


def save_script(fit: Fit, language: str, path: Path) -> Path:
    """Also writes the rows beside it, under a name that is free, and returns that file."""
    data = ScriptData(fit)
    stem = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in path.stem)
    beside = (path.with_name(f"{stem}-data{f'-{k}' * (k > 1)}.csv") for k in count(1))
    data_path = next(free for free in beside if not (free.exists() or free.is_symlink()))
    text, frame = script(fit, language, data, data_path.name), data.frame()
    # One inside the other, so that rows that cannot be written leave the old script in place.
    with replacing(path) as script_stream, replacing(data_path) as data_stream:
        script_stream.write(text.encode())
        frame.write_csv(data_stream, datetime_format="%Y-%m-%d %H:%M:%S%.6f")
    return data_path
