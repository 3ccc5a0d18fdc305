"""A fit and new rows in; predictions, intervals and notes out. Start with `predicting`."""
