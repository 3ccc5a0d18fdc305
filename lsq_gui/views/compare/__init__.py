"""The Compare tab: a fit and its pinned rivals in, their `table` and figures out."""
