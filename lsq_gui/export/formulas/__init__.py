"""A fit in, its formula in some notation out. Start with `equations`."""
