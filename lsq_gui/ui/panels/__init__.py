"""The panels around the tabs: a spec in, intents out. Start with `data_panel`."""
