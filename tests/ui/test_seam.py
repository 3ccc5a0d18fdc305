"""The worked example of docs/architecture.md is a whole model, with no other change."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression

import lsq_gui
from lsq_gui.core.models import MODELS
from lsq_gui.export.formulas.equations import equation_text
from lsq_gui.export.method import method
from lsq_gui.export.scripts import save_script
from lsq_gui.project.archive import save_project
from lsq_gui.views.figure import Figure
from tests.support import correlated, refitted_error, standardised, table
from tests.ui.driving import click, enter, headlines, settle

X, Y = correlated(60, 6)


@pytest.fixture(autouse=True)
def example(tmp_path_factory):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", page, re.S)
    (script := tmp_path_factory.mktemp("example") / "pcr.py").write_text(code, encoding="utf-8")
    runpy.run_path(str(script))
    yield
    del MODELS["pcr"]


def test_it_predicts_as_scikit_learn_does_with_intervals_and_no_p_values():
    z = standardised(X)[0]
    scores = PCA().fit_transform(z)
    scores = scores[:, scores.var(axis=0) > 0.7]
    result = lsq_gui.fit(table(X, Y), model="pcr", lam=0.7)
    found = result.predict(table(X, Y))
    assert found["prediction"].to_numpy() == pytest.approx(
        LinearRegression().fit(scores, Y).predict(scores)
    )
    assert (found["low"] < found["prediction"]).all()
    assert "p" not in result.to_dict()
    assert result.fit.model.df == 1 + scores.shape[1] < 7


def test_it_is_validated_as_itself():
    folds = np.arange(60) % 3
    data = table(X, Y, fold=folds)
    found = lsq_gui.fit(data, model="pcr", lam=0.7, fold_column="fold").fit.validated.error
    assert found == pytest.approx(refitted_error(table(X, Y), folds, 0.7, model="pcr"))


def test_it_is_described_and_never_given_anothers_script(tmp_path):
    fit = lsq_gui.fit(table(X, Y), model="pcr").fit
    assert dict(method(fit))["Minimises"].endswith("variance below λ")
    assert equation_text(fit).startswith("y = ")
    with pytest.raises(lsq_gui.InputError, match="no script for Components"):
        save_script(fit, "Python", tmp_path / "fit.py")
    assert not list(tmp_path.iterdir())


def test_it_is_live_in_the_window_and_kept_in_a_project(explore, tmp_path):
    window = explore(table(X, Y))
    click(window.model.model.buttons["pcr"])
    enter(window.parameters.typed, 0.7)
    assert window.result.title.text() == "Components"
    for tab in ("Explore", "Diagnose"):
        views = window.show_tab(tab).views
        settle(window)
        assert all(isinstance(view.plot.figure, Figure) for view in views)
    save_project(window.controller.document, path := tmp_path / "work.lsq")
    assert headlines(window)["R²"] == f"{lsq_gui.fit(path).to_dict()['r2']:.4f}"
