"""From a spec's curve to its fit. Start with `fitting`."""
