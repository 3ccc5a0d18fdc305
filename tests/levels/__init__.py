"""Seeded simulations: every p-value, interval and forecast must hold its level or be withheld.

`scenarios` makes the data and states the claims. `test_levels` runs a few hundred tables of each,
and `python -m tests.levels` thousands.
"""
