"""The Data tab: a table in; the `overview` of its columns, and two of them as a figure, out."""
