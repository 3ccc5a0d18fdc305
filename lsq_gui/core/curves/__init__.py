"""Nonlinear least squares: a formula and rows in, its best parameters out.

Start with `problem`, which goes downhill from many points at once. `search` finds where to start,
from the `guesses` that the formula's units suggest. At the minimum the curve is a `tangent` design,
and so has the bands and the diagnostics of any other fit.
"""
