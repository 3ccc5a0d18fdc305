"""What the window shows, worked out without Qt: a fit in, figures and tables out.

Start with `context` and `figure`. Each tab has a folder.
"""
