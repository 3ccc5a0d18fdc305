"""The window: draws results, emits intents, computes nothing. Start with `main_window`."""
