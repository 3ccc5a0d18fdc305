"""The rows in use as a CSV file that pandas, R and spreadsheets all read alike."""

import keyword
import re

import numpy as np
import polars as pl
from anyascii import anyascii

from lsq_gui.analysis.pipeline import Fit
from lsq_gui.export.formulas.symbols import FitSymbols
from lsq_gui.messages import one_line
from lsq_gui.names import made_unique

OWN_COLUMNS = ("row", "use", "lsq_gui")
_MAX_LABEL_LENGTH = 200
_R_WORDS = {"function", "next", "repeat", "TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}
_R_WORDS |= {f"NA_{kind}_" for kind in ("integer", "real", "character", "complex")}


def _identifier(name: str) -> str:
    plain = anyascii(re.sub("[µμ](?![α-ω])", "u", name[:200]))  # as a prefix, it is not "m"
    word = re.sub(r"\W+", "_", plain).strip("_")[:60]
    if not word[:1].isalpha():
        return f"x{word}"
    return f"{word}_" if keyword.iskeyword(word) or word in _R_WORDS else word


def _label(level: str) -> str:
    """On one line, and nothing that a spreadsheet would run."""
    starts_formula = level.startswith(tuple("=+-@")) and not re.fullmatch(r"-[\d.]+", level)
    return "'" * starts_formula + (one_line(level[:_MAX_LABEL_LENGTH]) or "(empty)")


class ScriptData:
    """Columns get names that are valid in both languages, and so never need escaping."""

    def __init__(self, fit: Fit) -> None:
        self._fit, spec, encoding = fit, fit.spec, fit.dataset.encoding
        inputs, kinds = FitSymbols(fit).inputs(encoding.features), fit.dataset.columns.kinds
        wanted = [spec.data.target, *inputs, spec.data.weights, spec.clusters]
        self.dates = [n for n in inputs if kinds[n] == "date" and n not in encoding.levels]
        names = list(dict.fromkeys(filter(None, wanted)))
        names.sort(key=lambda name: _identifier(name) != name)  # valid names are served first
        identifiers = made_unique(map(_identifier, names), OWN_COLUMNS, "{}_{}")
        given = dict(zip(names, identifiers, strict=True))
        self.names = {name: given[name] for name in filter(None, wanted)}
        self.weights = spec.data.weights and self.names[spec.data.weights]
        if spec.data.sd or spec.sizes:
            self.weights = made_unique(["weight"], identifiers, "{}_{}")[0]
        self.labels: dict[str, dict[str, str]] = {}  # for each column of levels
        for name in self.names:
            if name in encoding.levels or (kinds[name] == "text" and name != fit.target):
                levels = fit.dataset.columns.levels(name)[0]
                self.labels[name] = dict(zip(levels, made_unique(map(_label, levels)), strict=True))

    def frame(self) -> pl.DataFrame:
        fit, dataset = self._fit, self._fit.dataset
        columns, parts = dataset.columns, (dataset.training, dataset.test)
        positions = np.concatenate([rows.positions for rows in parts])
        predicted = np.concatenate([fit.predict(rows.inputs) for rows in parts])
        is_test = np.arange(len(positions)) >= fit.count
        found = {
            "row": pl.Series(fit.table.row_numbers()[positions]),
            "use": pl.Series(["training", "test"]).gather(is_test.astype(np.intp)),
        }
        for name, own in self.names.items():
            if name == fit.target and fit.family.link:  # 0 or 1, a share, or a rate
                found[own] = pl.Series(np.concatenate([rows.target for rows in parts]))
            elif name in self.labels:
                codes = columns.levels(name)[1][positions]
                found[own] = pl.Series(list(self.labels[name].values())).gather(codes)
            elif columns.kinds[name] == "date":
                found[own] = columns.series(name).gather(positions)
            else:
                found[own] = pl.Series(columns.number(name)[positions], nan_to_null=True)
        if fit.spec.data.sd or fit.spec.sizes:
            weights = np.concatenate([rows.full_weights for rows in parts]) * dataset.weight_unit
            found[str(self.weights)] = pl.Series(weights)
        found["lsq_gui"] = pl.Series(fit.transform.inverse(predicted))
        return pl.DataFrame(found)
