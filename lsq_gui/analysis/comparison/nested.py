"""Nested validation: the error of the whole procedure, its choice of λ included."""

import numpy as np

from lsq_gui.analysis.pipeline import Fit, Pipeline, Score
from lsq_gui.core.validation.folds import shuffled
from lsq_gui.core.validation.validators import Scores, curve_of
from lsq_gui.messages import InputError
from lsq_gui.progress import checkpoint

_MAX_OUTER_FOLDS = 20


def nested_score(fit: Fit) -> Score:
    """Each outer fold is left out, and the rest go through the pipeline as if they were all."""
    rows, splitting, spec = fit.dataset.training, fit.analysis.splitting, fit.spec
    if splitting.folds is None or fit.count < 6:
        raise InputError("Nested validation needs at least 6 rows.")
    labels, count = splitting.folds.labels, splitting.folds.count
    labels = labels[np.searchsorted(rows.positions, rows.positions)]  # counted copies stay together
    in_order = splitting.is_one_way
    if count > _MAX_OUTER_FOLDS and not in_order:  # whole folds are bundled, so groups stay whole
        labels, count = shuffled(count, 10, spec.validation.seed).labels[labels], 10
    scores = []
    for fold in range(2 if in_order and count > 2 else int(in_order), count):
        checkpoint("Nested validation", fold / count)
        left_out = rows.positions[labels >= fold if in_order else labels == fold]
        inner = Pipeline().fit(fit.table, spec.excluding(left_out.tolist()))
        held = inner.dataset.excluded
        held = held.at(np.flatnonzero(np.isin(held.positions, rows.positions[labels == fold])))
        if len(held):
            weights = (
                np.ones(len(held))
                if held.weights is None
                else held.weights * inner.dataset.weight_unit
            )
            errors = fit.family.error(inner.predict(held.inputs), held.target)
            error = np.average(
                errors if held.sizes is None else errors * held.sizes, weights=weights
            )
            scores.append(Scores(1, float(weights.sum()), np.array([error])))
    if not scores:
        raise InputError("No held-out row can be predicted: each has a level that training lacks.")
    curve = curve_of(np.zeros(1), scores, len(scores))
    return Score(float(curve.error[0]), float(curve.standard_error[0]))
