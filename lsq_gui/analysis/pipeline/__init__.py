"""A table and a spec in, a `Fit` out, through cached stages. Start with `stages`."""

from lsq_gui.analysis.pipeline.analysis import Analysis, Memo
from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.analysis.pipeline.dataset import Dataset, Rows
from lsq_gui.analysis.pipeline.fit import Fit, Score
from lsq_gui.analysis.pipeline.stages import Pipeline

__all__ = ["Analysis", "Columns", "Dataset", "Fit", "Memo", "Pipeline", "Rows", "Score"]
