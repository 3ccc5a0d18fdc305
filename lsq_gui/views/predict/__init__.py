"""The Predict tab: a fit in; the `profiler`, the map and the predicted rows out."""
