"""The one owner of state: the document, its undo history and the background jobs."""
