"""What cells mean: text in; numbers, dates or levels out. Start with `columns`."""
