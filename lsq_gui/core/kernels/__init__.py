"""Inner loops, in the subset of Python that Numba compiles. Start with `active_set`."""
