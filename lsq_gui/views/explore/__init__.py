"""The four live plots: a fit in, a figure out. Start with `fit_figure`."""
