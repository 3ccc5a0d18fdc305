"""A table and a spec in, results out. Start with `spec`, then `pipeline`, then `tables`."""
