"""A fit in; tables, equations, scripts, spreadsheets and reports out. Start with `report`."""
