"""The Diagnose tab: a fit in, residual plots and remarks out."""
