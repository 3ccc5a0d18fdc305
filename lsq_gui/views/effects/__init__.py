"""The Effects tab: a fit in; its features ranked, a figure for each, and plain sentences out."""
