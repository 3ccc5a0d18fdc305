"""The numerical methods: a summary of the rows in, coefficients at any λ out.

Start with `problem`, which brings a summary to the penalty's scale, and `path`, which every solver
implements. Only the models in `core.models` choose among the solvers.
"""
