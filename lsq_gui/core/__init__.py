"""Bases, solvers, validation and inference: arrays in and out."""
