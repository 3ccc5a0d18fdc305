"""Draws figures with pyqtgraph."""
