"""What each feature, and each pair, does to the prediction: a fit in, its effects out.

Start with `decomposition`, which defines them. `sentences` says them in plain words.
"""
