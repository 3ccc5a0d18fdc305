"""Rows in, their mergeable cross-products or QR root out. Start with `summary`."""
