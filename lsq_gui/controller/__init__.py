"""The one owner of state: intents in, documents and fits out. Start with `controller`."""
