"""Inner loops, in the subset of Python that Numba compiles.

A kernel's helpers are in its own file, because Numba's cache notices no change to any other.
"""
