"""A solver and folds in, the held-out error along λ out. Start with `validators`."""
