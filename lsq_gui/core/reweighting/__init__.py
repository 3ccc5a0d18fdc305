"""Fits any family but the normal by reweighted least squares: rows in, coefficients out.

`objective` holds the rows and is the place to start. `newton` solves one fit exactly, `along`
follows many along λ together, and `unpenalised` has the estimates that need more than that.
"""
