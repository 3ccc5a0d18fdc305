"""What the window shows, worked out without Qt: a fit in, figures and tables out."""
