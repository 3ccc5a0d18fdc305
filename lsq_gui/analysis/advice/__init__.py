"""A fit in; remarks out, each with a remedy that was tried. Start with `advising`, then `check`."""
