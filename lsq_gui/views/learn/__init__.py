"""The Learn tab: a fit in, figures out. Start with `sandbox_figure`."""
