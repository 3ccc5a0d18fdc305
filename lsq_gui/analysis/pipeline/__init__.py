"""A table and a spec in, a `Fit` out, through cached stages. Start with `stages`."""
