"""Python and R scripts that refit the model without this package."""

import textwrap
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from lsq_gui.analysis.inference.tests import caveats
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.core.bases.block import Block
from lsq_gui.core.bases.formulas import Feature, Formula, Variable, sum_of
from lsq_gui.core.bases.linear import Linear
from lsq_gui.core.bases.polynomial import Polynomial
from lsq_gui.core.bases.spline import Spline
from lsq_gui.core.curves.tangent import Tangent
from lsq_gui.core.families.robust import BISQUARE
from lsq_gui.export.formulas.code_notations import Code, Python, R
from lsq_gui.export.formulas.symbols import FitSymbols
from lsq_gui.export.script_data import ScriptData
from lsq_gui.export.templates import TEMPLATES
from lsq_gui.files import replacing
from lsq_gui.messages import InputError, all_shortened, one_line
from lsq_gui.names import made_unique

LANGUAGES: dict[str, type[Code]] = {"Python": Python, "R": R}
_MAX_LISTED_SINGLY = 12
_CBIND_WORDS = ("deparse.level", "...")  # which R would not take for the name of a column


@dataclass(frozen=True)
class _Part:
    """Some columns of the design: one formula, a spline's basis, or many plain features."""

    kind: str
    names: list[str]  # as literals
    code: str = ""
    knots: tuple[float, ...] = ()


def _plainest(block: Block, symbols: FitSymbols, any_span: bool) -> Block:
    """Least squares with one solution may use any columns of the same span."""
    if (readable := block.readable()) is None:
        return block
    if not isinstance(block, Polynomial):
        return readable[0] if any_span else block
    assert block.powers is not None
    degree = len(block.names)
    raw = Polynomial(block.features[0], np.zeros(degree), np.ones(degree), None, block.names[0])
    if any_span and not symbols.cancels(raw, block.expansion().matrix.high[1:], 1.0):
        return raw
    return block if symbols.cancels(block.powers, readable[1], 1.0) else block.powers


def _parts(fit: Fit, code: Code, data: ScriptData, any_span: bool) -> list[_Part]:
    symbols, parts = FitSymbols(fit), []
    blocks = [_plainest(block, symbols, any_span) for block in fit.design.blocks]
    titles = []
    for block in blocks:
        if isinstance(block, Linear):
            titles += [data.names.get(name, name) for name in block.names]
        elif isinstance(block, Polynomial) and (block.nodes.any() or (block.scales != 1).any()):
            # Not powers of the feature itself, so not named as if they were.
            titles += [f"poly{k + 1}({block.names[0]})" for k in range(len(block.names))]
        else:
            titles += block.names
    literals = list(map(code.text, made_unique(map(one_line, all_shortened(titles)), _CBIND_WORDS)))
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
    remarks = [f"{fit.estimator.title} for {fit.dataset.target_name}, on {fit.table.name}."]
    remarks += [message.text for message in (*fit.dataset.messages, *caveats(fit))]
    if (
        fit.spec.applies("se")
        and fit.spec.uncertainty.se != "classic"
        and (fit.curve or fit.family.link)
    ):
        remarks.append(
            "This script gives classic standard errors, and not the robust ones of the fit."
        )
    remarks += [f"{name} was computed as {text}." for name, text in fit.spec.data.computed]
    remarks += [f"{own} is the column “{name}”." for name, own in data.names.items() if own != name]
    return [line for remark in remarks for line in textwrap.wrap(one_line(remark[:2000]), 96)]


def _about_the_rows(
    fit: Fit, code: Code, data: ScriptData, data_file: str, body: str
) -> dict[str, Any]:
    """What every script is told. `body` is its formulas."""
    body = "\n".join([body, *(text for _, text in code.definitions)])
    return {
        "code": code,
        "weights": data.weights,
        "remarks": _remarks(fit, data),
        "data_file": data_file,
        "calls": {name for name in ("days", "expit", "filled", "wave") if f"{name}(" in body},
        "texts": [data.names[name] for name in data.labels],
        "dates": [data.names[name] for name in data.dates],
        "target": data.names[fit.target],
        "transformed": code.write(fit.transform.formula(Variable("y"))),
        "undone": code.write(fit.transform.inverse_formula(Variable("fitted"))),
    }


def _curve_script(fit: Fit, tangent: Tangent, code: Code, data: ScriptData, data_file: str) -> str:
    if not len(tangent.moving):
        raise InputError(
            "Every parameter is held, so a script has nothing to fit. Export the equation."
        )
    values: list[Formula] = tangent.point.tolist()
    for number, place in enumerate(tangent.moving.tolist(), code.first_place):
        values[place] = Variable(f"p[{number}]")
    formula = code.write(sum_of(tangent.written(FitSymbols(fit), values)))
    lows, highs = (
        [code.number(end).replace("inf", code.infinity) for end in own]
        for own in tangent.problem.limits[:, tangent.moving]
    )
    return TEMPLATES.get_template(code.template.replace("script", "curve")).render(
        _about_the_rows(fit, code, data, data_file, formula),
        needs=code.curve_needs,
        has_splines=False,
        formula=formula,
        names=[code.text(tangent.labels[place]) for place in tangent.moving],
        start=tangent.point[tangent.moving],
        lows=lows,
        highs=highs,
        noise=fit.model.facts.get("scale", 0.0) * BISQUARE,
    )


def script(fit: Fit, language: str, data: ScriptData, data_file: str) -> str:
    spec, analysis, code = fit.spec, fit.analysis, LANGUAGES[language](data)
    estimator, place = fit.estimator.at(fit.lam), list(LANGUAGES).index(language)
    if fit.curve:
        return _curve_script(fit, fit.curve.tangent, code, data, data_file)
    if estimator.script_of_fit:
        own = estimator.script_of_fit(fit.model)
    elif estimator.script:
        own = estimator.script(analysis.problem, fit.lam)
    else:
        raise InputError(f"There is no script for {fit.estimator.title}. Export the equation.")
    parts = _parts(fit, code, data, any_span=own.is_any_basis)
    spectrum = None if fit.is_unique or estimator.script_of_fit else analysis.least_squares.spectrum
    kept = analysis.scaling.kept if fit.lam else analysis.scaling.kept[:0]
    values = {
        **_about_the_rows(fit, code, data, data_file, "\n".join(part.code for part in parts)),
        "spec": spec,
        "cluster": spec.clusters and data.names[spec.clusters],
        "centred": analysis.scaling.centred,
    }
    return TEMPLATES.get_template(code.template).render(
        values,
        model=own,
        needs=own.needs[place],
        fitting=TEMPLATES.from_string((own.python, own.r)[place]).render(values, **own.values),
        parts=parts,
        has_splines=any(part.kind == "spline" for part in parts),
        has_test=len(fit.dataset.test) > 0,
        lam=fit.lam,
        rule=fit.rule,
        shared=[span for span in analysis.scaling.shared if span.stop - span.start > 1],
        constant=np.flatnonzero(~analysis.problem.varies[:-1]),
        kept=kept if own.kept is None else own.kept,
        rank=spectrum and spectrum.rank,
        tolerance=spectrum and f"{spectrum.tolerance:.1e}",
    )


def save_script(fit: Fit, language: str, path: Path) -> Path:
    """Also writes the rows beside it, under a name that is free, and returns that file."""
    data = ScriptData(fit)
    stem = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "_" for c in path.stem)
    beside = (path.with_name(f"{stem}-data{f'-{k}' if k > 1 else ''}.csv") for k in count(1))
    data_path = next(free for free in beside if not (free.exists() or free.is_symlink()))
    text, frame = script(fit, language, data, data_path.name), data.frame()
    # One inside the other, so that rows that cannot be written leave the old script in place.
    with replacing(path) as script_stream, replacing(data_path) as data_stream:
        script_stream.write(text.encode())
        frame.write_csv(data_stream, datetime_format="%Y-%m-%d %H:%M:%S%.6f")
    return data_path
