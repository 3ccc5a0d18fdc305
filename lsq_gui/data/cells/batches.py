"""Columns laid end to end, so that 20,000 short ones cost no more than a few long ones."""

from collections.abc import Iterator, Mapping

import polars as pl

from lsq_gui.progress import checkpoint

_BATCH_CELLS = 400_000


def end_to_end(columns: Mapping[str, pl.Series]) -> Iterator[tuple[list[str], pl.Series, int]]:
    """Batches of names, their cells one column after another, and the length of a column."""
    names = list(columns)
    height = len(columns[names[0]]) if names else 0
    step = max(1, _BATCH_CELLS // max(height, 1))
    for start in range(0, len(names), step):
        checkpoint("Reading the columns", start / len(names))
        batch = names[start : start + step]
        yield (
            batch,
            pl.concat([columns[name] for name in batch], rechunk=True).alias("cell"),
            height,
        )
