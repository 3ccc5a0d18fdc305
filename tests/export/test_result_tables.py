import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import lsq_gui
from lsq_gui.export.result_tables import coefficient_table, path_table, row_table
from tests.export.share_cases import fit_of
from tests.support import coefficients_of, correlated, fitted, table


def test_coefficients_and_rows_equal_statsmodels():
    x, y = correlated(40, 3)
    fit, peer = lsq_gui.fit(table(x, y)).fit, sm.OLS(y, sm.add_constant(x)).fit()
    expected = np.column_stack([peer.params, peer.bse, peer.tvalues, peer.pvalues, peer.conf_int()])
    assert coefficient_table(fit).drop("term").to_numpy() == pytest.approx(expected)
    rows, influence = row_table(fit), peer.get_influence()
    for name, values in {
        "prediction": peer.fittedvalues,
        "residual": peer.resid,
        "leverage": influence.hat_matrix_diag,
        "Cook's distance": influence.cooks_distance[0],
    }.items():
        assert rows[name].to_numpy() == pytest.approx(values)


def test_every_row_says_what_became_of_it():
    fit = fit_of("left out")
    rows = row_table(fit)
    assert rows["row"].to_list() == list(range(1, 121))
    assert rows["leverage"].is_not_null().equals(rows["use"] == "training")
    assert rows.filter(pl.col("x") <= 2)["use"].unique().to_list() == ["left out by the filter"]
    assert (rows["use"] == "test").sum() == len(fit.dataset.test)
    assert (rows["use"] == "excluded by hand").sum() == len(fit.dataset.excluded) > 0


@pytest.mark.parametrize("model", ["ridge", "lasso", "elastic-net"])
def test_each_row_of_the_path_is_the_fit_at_its_lambda(model):
    data = table(*correlated(50, 3))
    data["lambda"] = data.pop("x3")
    options = {"model": model, "basis": "poly:2", "target": "y"}
    fit = lsq_gui.fit(data, **options).fit
    path = path_table(fit)
    assert path["validated MSE"].count() == len(fit.analysis.grid)
    assert "lambda (data)" in path.columns
    for lam, _, _, _, *weights in path[10::40].rows():
        found = fitted(data, lam=lam, **options)
        assert weights == pytest.approx([found["intercept"], *coefficients_of(found)], abs=1e-6)
