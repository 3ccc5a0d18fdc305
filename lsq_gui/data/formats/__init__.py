"""File formats: bytes in, a grid of cells or typed columns out. Each format has a file."""
