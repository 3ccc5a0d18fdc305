"""Project files and autosaves: a document in, a zip out, and back. Start with `archive`."""
