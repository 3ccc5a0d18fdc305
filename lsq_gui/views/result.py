"""What the Result panel shows."""

from dataclasses import dataclass, field, replace

import numpy as np

from lsq_gui.analysis import tables
from lsq_gui.analysis.comparison.nested import nested_score
from lsq_gui.analysis.comparison.scores import is_clearly_better
from lsq_gui.analysis.comparison.search import automatic_rival
from lsq_gui.analysis.effects.decomposition import decomposition, importance
from lsq_gui.analysis.equation import equation, number
from lsq_gui.analysis.inference.intervals import ignores_dependence
from lsq_gui.analysis.inference.selection import selection
from lsq_gui.analysis.inference.tests import caveats
from lsq_gui.analysis.pipeline import Fit, Memo, Score
from lsq_gui.analysis.tables import Headline, Measure, ResultTable
from lsq_gui.core.arrays import Floats, Ints
from lsq_gui.core.validation.resampling import NOISE_SHARE
from lsq_gui.messages import shortened
from lsq_gui.views.common import reference_fit, term_colours
from lsq_gui.views.context import Context, State

_MAX_EQUATION_TERMS = 12
_MAX_TRIED_CELLS = 5_000_000  # of the features; with more, Auto takes too long to be tried unasked
_OPTIMISM = "λ was chosen on these same folds, so the validated error is a little optimistic."
NOISE_LEVEL = f"Selected is by feature, and noise alone can reach {NOISE_SHARE:.0%}."


@dataclass(frozen=True, eq=False)
class Terms:
    names: list[str]
    colours: list[int | None]
    columns: list[Measure]
    bars: Floats = field(default_factory=lambda: np.empty(0))  # standardised size, from −1 to 1
    heading: str = "Term"

    def looks_like(self, other: Terms) -> bool:
        def look(own: Terms) -> tuple[object, ...]:
            columns = [(c.short_title, c.tip, c.style, c.values.tobytes()) for c in own.columns]
            return columns, own.bars.tobytes(), own.heading, own.names, own.colours

        return look(self) == look(other)


@dataclass(frozen=True, eq=False)
class ResultSummary:
    title: str
    figures: list[Headline]
    footnote: str
    equation: str
    terms: Terms
    statistics: list[tuple[str, str]]
    caveat: str = ""  # why tests are withheld
    offer: str = ""  # what Auto would gain, where that is clear


def summary(context: Context, page: str = "coefficients", nested: bool = False) -> ResultSummary:
    """`page` is "coefficients", "standardised", "intervals" or "tests"."""
    fit = context.fit
    validated, measures = context.validated(), None
    if fit.family.link and validated and validated.exact:
        measures = context.later(fit.memo, "measures", lambda: fit.measures)
    figures = tables.headlines(fit, validated, measures)
    if fit.is_optimistic and nested:
        task = context.task(fit.analysis.memo, ("nested", fit.spec.lam), lambda: nested_score(fit))
        value = (
            tables.error_text(fit, task.value) if task.value or task.state is State.PENDING else "–"
        )
        tip = task.problem or "Each fold chooses its own λ without its held-out rows."
        figures.append(Headline(f"Nested CV {fit.family.error_name}", value, tip))
    # The Fit plot's key says "posterior", without making the panel jump as a drag starts.
    notes = [message.text for message in caveats(fit) if message.code != "posterior"]
    return ResultSummary(
        f"{fit.estimator.title} ≈" if fit.model.is_approximate else fit.estimator.title,
        figures,
        _OPTIMISM if fit.is_optimistic else "",
        _make_up(fit) if fit.estimator.search else equation(fit, most=_MAX_EQUATION_TERMS),
        _terms(context, page),
        tables.statistics(fit) if page == "tests" else [],
        " ".join([*notes, NOISE_LEVEL] if _resamples(fit) else notes),
        _offer(context),
    )


def _make_up(fit: Fit) -> str:
    """The equation by features: f for a curve or a surface, and a slope for a line."""
    parts, sizes = decomposition(fit.analysis), importance(fit)
    plain = set(fit.design.plain_features)
    terms = [number(float(fit.model.predict(fit.analysis.total.mean[:-1])))]
    for name in [name for name, size in sizes.items() if size][: 2 * _MAX_EQUATION_TERMS]:
        terms.append(
            f"{'line' if name in plain else 'f'}({shortened(', '.join(parts[name].features))})"
        )
    return f"{shortened(fit.dataset.target_name)} = {' + '.join(terms)}"


def _offer(context: Context) -> str:
    """Auto is tried in the background on the same rows and folds, against the model's best λ."""
    fit, pipeline = reference_fit(context.fit.analysis), context.pipeline
    rival = fit.analysis.memo("rival", lambda: automatic_rival(fit))
    validated = None if fit.family.is_robust else fit.validated  # Auto resists outliers less
    if (
        rival is None
        or validated is None
        or context.document.is_for_teaching
        or fit.spec.model.feature_options
    ):
        return ""
    if fit.count * len(fit.dataset.encoding.features) > _MAX_TRIED_CELLS / (
        20 if fit.family.is_reweighted else 1
    ):
        return ""
    if fit.spec.clusters and fit.dataset.columns.series(fit.spec.clusters).has_nulls():
        return ""
    is_shuffled = fit.spec.validation.method != "forward"
    if is_shuffled and len(fit.dataset.encoding.features) == 1 and ignores_dependence(fit):
        return ""  # of a series, such folds would reward following its noise
    key = (rival.data, rival.terms.interactions, rival.model, rival.validation)
    memo = pipeline.cached((fit.table, "rivals"), Memo)

    def tried() -> Score | None:
        return pipeline.fit(fit.table, rival).validated

    score = context.task(memo, key, tried, is_unasked=True).value
    if score is None or not is_clearly_better(score, validated):
        return ""
    gain = 1 - float(fit.family.shown(score.error) / fit.family.shown(validated.error))
    r2 = fit.validated_r2(score)
    return f"Auto has {min(gain, 0.99):.0%} less error: validated R² {min(r2 or 0, 0.999):.3f}."


def _columns_of_terms(fit: Fit) -> tuple[list[int | None], Ints]:
    """Each reported term's colour and its column in the design; None and −1 if it has none."""

    def match() -> tuple[list[int | None], Ints]:
        place = {name: column for column, name in enumerate(fit.design.names)}
        columns = [place.get(name, -1) for name in fit.design.reported.names]
        colours = [*term_colours(fit.analysis).tolist(), None]
        return [colours[column] for column in columns], np.array(columns)

    return fit.analysis.memo("columns of terms", match)


def coefficients(context: Context) -> ResultTable:
    shares, places = _selected(context), _columns_of_terms(context.fit)[1]
    by_term = None if shares is None else np.append(shares, np.nan)[places]
    return tables.coefficient_table(context.fit, by_term)


def _terms(context: Context, page: str) -> Terms:
    fit, design = context.fit, context.fit.design
    if fit.estimator.search and page == "coefficients":
        table = tables.importance_table(fit)
        parts, sizes = decomposition(fit.analysis), np.array([*importance(fit).values()])
        firsts = dict(
            zip(parts.names, term_colours(fit.analysis)[parts.firsts].tolist(), strict=True)
        )
        own: list[int | None] = [firsts[name] for name in importance(fit)]
        return Terms(
            table.names, own, [*table.measures.values()], sizes / (sizes.max() or 1.0), "Feature"
        )
    if fit.curve and page != "tests":
        table = tables.with_derived(fit, tables.coefficient_table(fit).at(tables.listed_terms(fit)))
        table = table.only(
            "coefficient", *(["low", "high"] if page == "intervals" else ["std_errors"])
        )
        return Terms(
            table.names, [None] * len(table.names), [*table.measures.values()], heading="Parameter"
        )
    if page == "tests":
        table = tables.f_test_table(fit).only("squares", "df", "error_df", "f", "p")
        short = {
            k: replace(m, style="short") for k, m in table.measures.items() if m.style == "number"
        }
        table = replace(table, measures=table.measures | short)
        return Terms(
            table.names,
            [None] * len(table.names),
            [*table.measures.values()],
            heading=table.heading.title(),
        )
    table, (colours, places) = coefficients(context), _columns_of_terms(fit)
    sizes = fit.standardised / (np.abs(fit.standardised).max() or 1.0)
    if page == "standardised":
        tip = "The change in the target for one standard deviation of the term."
        columns = [replace(table.measures["coefficient"], values=fit.standardised, tip=tip)]
        if (shares := _selected(context)) is not None:
            columns.append(replace(table.measures["selected"], values=shares))
        return Terms(design.names, term_colours(fit.analysis).tolist(), columns, sizes)
    if page == "intervals" and "low" in table.measures:
        return Terms(table.names, colours, [*with_ends(table).measures.values()])
    table = table.only("coefficient", "selected", "posterior_sd", "std_errors", "p")
    return Terms(table.names, colours, [*table.measures.values()], np.append(sizes, 0)[places])


def with_ends(table: ResultTable) -> ResultTable:
    """Each estimate beside its interval; under a link, as ratios."""
    if "ratio" not in table.measures:
        return table.only("coefficient", "low", "high")
    with np.errstate(over="ignore"):
        ends = {
            k: replace(table.measures[k], values=np.exp(table.measures[k].values))
            for k in ("low", "high")
        }
    return replace(table, measures={"ratio": table.measures["ratio"], **ends})


def _resamples(fit: Fit) -> bool:
    return fit.estimator.selects and fit.spec.penalised and not fit.family.is_reweighted


def _selected(context: Context) -> Floats | None:
    """For each column of the design; None for a model that selects nothing."""
    fit, analysis, found = context.fit, context.fit.analysis, None
    if not _resamples(fit):
        return None
    if fit.count >= 8:
        task = context.gradually(analysis.memo, "selection", lambda: selection(analysis))
        found = None if task.state is State.CANCELLED else task.optional()
    if found is None:
        return np.full(fit.design.width, np.nan)
    lambdas, shares = found
    nearest: Floats = shares[np.abs(np.log(lambdas / max(fit.lam, lambdas[-1]))).argmin()]
    return nearest
