"""Small widgets that several panels share. Start with `basics` and `form`."""
