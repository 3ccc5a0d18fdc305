"""Where the table lies: a grid of cells in, header and data rows out. Start with `finding`."""
