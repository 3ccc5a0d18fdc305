"""The numerical engine: arrays in and out. Start with `design`, then `models`."""
