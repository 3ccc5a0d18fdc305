"""A figure in, pixels out, with pyqtgraph. Start with `card`, then `plot`."""
