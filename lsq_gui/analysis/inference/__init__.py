"""How sure a fit is: a `Fit` in; tests, intervals and selection shares out.

`intervals` is the one way to a prediction's intervals, and `tests` to those of coefficients.
`series` looks for dependence in time, and `selection` resamples a model that leaves terms out.
"""
