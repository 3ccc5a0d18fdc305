"""A frozen spec and a table, turned into results through cached stages."""
