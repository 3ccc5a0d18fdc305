"""Changes by hand: a table in, its `Edits` and the edited table out. Start with `changes`."""
