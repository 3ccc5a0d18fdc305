"""What `lsq_gui.fit` returns."""

import math
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl
from anyascii import anyascii

from lsq_gui.analysis import tables
from lsq_gui.analysis.advice.advising import advice
from lsq_gui.analysis.effects.decomposition import importance
from lsq_gui.analysis.effects.sentences import sentences
from lsq_gui.analysis.equation import equation, number
from lsq_gui.analysis.inference import means, tests
from lsq_gui.analysis.inference.derived import derived
from lsq_gui.analysis.inference.intervals import group_deviation
from lsq_gui.analysis.inference.pure_error import lack_of_fit
from lsq_gui.analysis.pipeline import Fit
from lsq_gui.analysis.prediction.bench import calibration
from lsq_gui.analysis.prediction.calibration import detection_limits, invert_rows, rows_to_invert
from lsq_gui.analysis.prediction.optimum import Goal, best_settings
from lsq_gui.analysis.prediction.predicting import for_each_line, predict_rows, rows_to_predict
from lsq_gui.core.arrays import Floats
from lsq_gui.data import ReadOptions, read_table
from lsq_gui.data.formats.frames import beside
from lsq_gui.messages import Message
from lsq_gui.project.opening import document_from

_IN_ASCII = str.maketrans(
    {
        "λ": "lambda",
        "χ": "chi",
        "σ": "sigma",
        "ρ": "rho",
        "−": "-",
        "–": "-",
        "²": "^2",
        "…": "...",
        "×": "x",
        "·": "*",
    }
    | {"“": '"', "”": '"'}
)


def _plain(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _all_plain(values: Floats) -> list[float | None]:
    found: list[float | None] = values.tolist()
    return found if np.isfinite(values).all() else [*map(_plain, found)]


def _named(names: list[str], values: Floats) -> dict[str, float | None]:
    return dict(zip(names, _all_plain(values), strict=True))


def _f_test(test: tests.FTest) -> dict[str, Any]:
    df = test.df if math.isfinite(test.df) else None
    return {"f": _plain(test.statistic), "df": [test.terms, df], "p": _plain(test.p)}


def _aligned(table: tables.ResultTable, spelled: Callable[[str], str]) -> list[str]:
    rows = [list(map(spelled, row)) for row in table.cells()]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in rows
    ]


def _warning_of(found: pl.DataFrame, messages: list[Message]) -> pl.DataFrame:
    """A doubt about the whole file has no row whose note could tell it."""
    for message in messages:
        if message.level == "warning" and message.code != "stray-cells":
            warnings.warn(message.text, stacklevel=3)
    return found


class Result:
    def __init__(self, fit: Fit) -> None:
        self.fit = fit

    def predict(self, data: object) -> pl.DataFrame:
        """A row for each row of `data`: `prediction`, the model's intervals, and a `note`."""
        return _warning_of(*self.answer(data))

    def invert(self, data: object) -> pl.DataFrame:
        """For a model of one numeric feature: its `estimate` at each row's value of the target."""
        return _warning_of(*self.answer(data, backwards=True))

    def calibration(self) -> pl.DataFrame:
        """The standards with their recovery, and the table's own unknowns by sample."""
        return calibration(self.fit).samples

    def advice(self) -> list[dict[str, Any]]:
        """What Diagnose says, the most important first: `code`, `text`, `action` and `rows`."""
        numbers = self.fit.table.row_numbers()
        return [
            {
                "code": own.finding.code,
                "text": own.text,
                "action": own.action or None,
                "rows": numbers[np.asarray(own.finding.rows, np.intp)].tolist(),
            }
            for own in advice(self.fit).remarks
        ]

    def anova(self) -> pl.DataFrame:
        """A test of each feature; for plain least squares, with the sums of squares."""
        return tables.f_test_table(self.fit).frame()

    def means(self, feature: str, by: str | None = None) -> pl.DataFrame:
        """Each level's `mean`, `se`, `low` and `high`; perhaps `within` each level of `by`."""
        return means.means(self.fit, feature, by)

    def differences(self, feature: str, by: str | None = None) -> pl.DataFrame:
        """`first` less `second` for each two levels, with Tukey's `low`, `high` and `p`."""
        return means.differences(self.fit, feature, by)

    def optimum(self, goal: Goal = "max", held: Mapping[str, object] | None = None) -> pl.DataFrame:
        """One row: the features that give the "max", the "min" or a value, and its prediction."""
        settings, is_reached = best_settings(self.fit, goal, held or {})
        if not is_reached:
            warnings.warn(
                f"No settings within the data give {goal}. These come nearest.", stacklevel=2
            )
        return beside(settings, self.predict(settings))

    def answer(self, data: object, backwards: bool = False) -> tuple[pl.DataFrame, list[Message]]:
        """What `predict` or `invert` gives, and what the reader had to say about `data`."""
        own = self.fit.table.reading
        table = document_from(data, untyped=True).table
        if own and own.asked.encoding and any(m.code == "encoding" for m in table.messages):
            table = read_table(str(table.path), ReadOptions(encoding=own.asked.encoding), True)
        rows = (rows_to_invert if backwards else rows_to_predict)(self.fit, table)
        found = (invert_rows if backwards else predict_rows)(self.fit, rows)
        return for_each_line(found, rows.table), list(rows.table.messages)

    @property
    def messages(self) -> list[str]:
        """Everything that the window would say about the fit."""
        return [message.text for message in (*tests.caveats(self.fit), *self.fit.messages)]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON. Whatever is undefined is None."""
        fit, analysis, spec = self.fit, self.fit.analysis, self.fit.spec
        names, values = fit.design.reported.names, fit.coefficients
        found: dict[str, Any] = {
            "model": spec.model.name,
            "family": fit.family.name,
            "target": fit.target if fit.family.link else fit.dataset.target_name,
            "features": list(fit.dataset.encoding.features),
            "rows_used": fit.count,
            "rows_excluded": len(fit.dataset.excluded),
            "rank": analysis.rank,
            "lambda": fit.lam,
            "intercept": _plain(values[0]),
            "coefficients": _named(names[1:], values[1:]),
            "terms_in_use": fit.terms_in_use,
            "mse": None if fit.family.is_reweighted else fit.training_error,
            "r2": fit.r2,
            "validated_r2": fit.validated_r2(fit.validated) if fit.validated else None,
            "importance": importance(fit),
        }
        if fit.family.is_reweighted:
            found |= {"event": fit.dataset.event} if fit.dataset.event else {}
            found |= {f"validated_{name.lower()}": _plain(value) for name, value, _ in fit.measures}
            found |= tests.statistics(fit)
        if fit.estimator.has_tests:
            found |= self._tests()
        if fit.curve:
            found["curve"] = spec.curve.curve
            found["derived"] = {
                name: {key: _plain(value) for key, value in asdict(own).items()}
                for name, own in derived(fit).items()
            }
        if (breakpoints := analysis.path.breakpoints()) is not None:
            found["knots"] = breakpoints.tolist()
        if curve := analysis.cv:
            found["cv"] = {
                "method": analysis.splitting.label,
                "lambdas": curve.lambdas.tolist(),
                "error": _all_plain(curve.error),
                "se": _all_plain(curve.standard_error),
                "lambda_min": analysis.choose_lambda("cv"),
                "lambda_1se": analysis.choose_lambda("1se"),
            }
        if fit.design.groups:
            found["group_sd"] = group_deviation(fit)
        if fit.spec.data.sd:
            found["chi2_per_df"] = fit.reduced_chi_squared
        if fit.test_error is not None:
            name = fit.family.error_name.lower().removeprefix("r")
            found |= {"test_rows": len(fit.dataset.test), f"test_{name}": fit.test_error}
        return found | {"messages": self.messages}

    def _tests(self) -> dict[str, Any]:
        fit = self.fit
        table = tables.coefficient_table(fit).at(tables.listed_terms(fit, with_unused=True))
        found: dict[str, Any] = {
            key: _named(table.names, table.measures[key].values)
            if key in table.measures
            else dict.fromkeys(table.names)
            for key in ("std_errors", "t", "p", "low", "high")
        }
        found["f_tests"] = {test.name: _f_test(test) for test in tests.f_tests(fit)}
        found["lack_of_fit"] = (test := lack_of_fit(fit)) and _f_test(test)
        return found | tests.statistics(fit) | detection_limits(fit)

    def __repr__(self) -> str:
        return self._text(str)

    def __str__(self) -> str:
        """With our own signs spelled out, and any letter that the console lacks, so it prints."""
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"

        def spelled(text: str) -> str:
            letters = text.translate(_IN_ASCII)
            return "".join(c if c.encode(encoding, "ignore") else anyascii(c) for c in letters)

        return self._text(spelled)

    def _text(self, spelled: Callable[[str], str]) -> str:
        fit = self.fit
        if fit.estimator.search:  # whose terms mean little one by one
            shown = tables.importance_table(fit)
        else:
            listed = tables.coefficient_table(fit).at(tables.listed_terms(fit))
            shown = listed.only("coefficient", "ratio", "posterior_sd", "std_errors", "t", "p")
        if fit.curve:
            shown = tables.with_derived(fit, listed).only(
                "coefficient", "std_errors", "low", "high"
            )
        table = _aligned(shown, spelled)
        has_groups = fit.curve or fit.dataset.encoding.levels or fit.design.pairs
        if has_groups and (others := tables.f_test_table(fit)).names:
            table += ["", *_aligned(others, spelled)]
        notes = [spelled(f"Note: {text}") for text in self.messages]
        told = sentences(fit, fit.validated) if fit.estimator.search else []
        parts = [[*map(spelled, self._headline())], [*map(spelled, told)], table, notes]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def _headline(self) -> list[str]:
        fit = self.fit
        name = fit.dataset.outcome if fit.family.link else fit.dataset.target_name
        lines = [f"{fit.estimator.title} for {name}: {fit.count:,} rows"]
        lines += [equation(fit, 0)] if fit.curve else []
        if fit.spec.penalised:
            lines.append(f"λ = {number(fit.lam)}" + (f" ({fit.rule.title})" if fit.rule else ""))
        lines.append(
            ", ".join(
                f"{h.label} {h.value}" for h in tables.headlines(fit, fit.validated, fit.measures)
            )
        )
        if fit.validated:
            optimism = "; optimistic, as it chose λ" if fit.is_optimistic else ""
            lines.append(f"Validation: {fit.analysis.splitting.label}{optimism}")
        return lines
