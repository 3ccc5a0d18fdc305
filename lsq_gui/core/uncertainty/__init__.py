"""Standard errors and intervals: a least-squares or ridge fit in, the spread of its functions out.

Start with `spread`. `sandwich` adds robust and clustered errors, and `bayes` ridge's posterior.
"""
