"""Project files, tables, equations, scripts and reports."""
