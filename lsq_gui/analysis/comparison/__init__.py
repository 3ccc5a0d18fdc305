"""Several models in, scores that can be compared out. Start with `scores`."""
