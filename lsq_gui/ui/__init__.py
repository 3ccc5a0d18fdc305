"""The window: draws results, emits intents, computes nothing."""
