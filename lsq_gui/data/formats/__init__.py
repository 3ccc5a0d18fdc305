"""File formats: bytes in, a grid of cells or typed columns out. Start with `recognition`."""
