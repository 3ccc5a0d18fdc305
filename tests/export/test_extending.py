"""A basis or a model needs nothing but its own code and its registration."""

import runpy

import numpy as np
import pytest

import lsq_gui
from lsq_gui.core.bases import KINDS
from lsq_gui.core.bases.block import BasisKind, Block
from lsq_gui.core.bases.formulas import call, shifted
from lsq_gui.export.formulas.equations import equation_text
from lsq_gui.export.method import feature_rows
from lsq_gui.export.scripts import save_script

X = np.linspace(0, 4, 41)
DATA = {"x": X, "y": 1 + 2 * X - 3 * np.maximum(X - 2, 0)}


class Hinges(Block):
    in_words = "hinges"

    def __init__(self, training, basis):
        self.features = (training.feature,)
        self.knots = np.linspace(training.x.min(), training.x.max(), basis.size + 1)[:-1]
        self.names = [f"hinge{k + 1}({training.feature})" for k in range(basis.size)]

    def write(self, inputs, out):
        np.maximum(inputs[self.features[0]] - self.knots[:, None], 0, out=out)

    def formulas(self, symbols):
        x = symbols.value(self.features[0])
        return [call("max", shifted(x, knot), 0.0) for knot in self.knots]


def test_a_new_basis_is_fitted_and_exported(monkeypatch, tmp_path):
    monkeypatch.setitem(KINDS, "hinge", BasisKind("hinge", "Hinge", "", Hinges, "Hinges", 2, 50))
    fit = lsq_gui.fit(DATA, basis="hinge:2").fit
    assert fit.coefficients == pytest.approx([1, 2, -3])
    assert "max(x - 2, 0)" in equation_text(fit).replace("−", "-")
    assert feature_rows(fit, 5) == [("x", "0 to 4", "hinges")]
    save_script(fit, "Python", tmp_path / "fit.py")
    assert np.array(runpy.run_path(str(tmp_path / "fit.py"))["predicted"]) == pytest.approx(
        DATA["y"]
    )
