"""Auto: ridge with a λ for each part, set by the evidence. Rows in, a design with its prior out.

`parts` lays out what each feature may contribute, `pairs` finds the pairs, `search` runs the two
and is the place to start, and `estimator` joins the result to the seam.
"""
