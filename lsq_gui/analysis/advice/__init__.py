"""A fit in, what stands out in it and how to mend that out. Start with `findings`."""
