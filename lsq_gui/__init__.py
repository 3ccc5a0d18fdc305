"""Explore least squares, ridge, lasso and elastic net."""
