"""The samples, each with settings that show something worth seeing."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lsq_gui.analysis.document import Document
from lsq_gui.analysis.spec.settings import Spec
from lsq_gui.data import Table, read_table
from lsq_gui.files import RESOURCES

FOLDER = RESOURCES / "samples"


@dataclass(frozen=True)
class Sample:
    title: str
    file: str | None  # None for the generated one
    spec: Spec
    note: str

    def load(self) -> Document:
        if self.file is None:
            return Document(Table(_noisy_sine(), self.title), self.spec, self.note)
        return Document(
            replace(read_table(FOLDER / self.file), name=self.title), self.spec, self.note
        )


def _noisy_sine() -> pl.DataFrame:
    generator, count = np.random.RandomState(22), 40  # a generator whose stream never changes
    spread_out = (np.arange(count) + generator.uniform(size=count)) / count
    x = np.round(0.6 * spread_out + 0.4 * np.sort(generator.uniform(size=count)), 3)
    y = np.sin(2 * np.pi * x) + generator.normal(0, 0.25, count)
    return pl.DataFrame({"x": x, "y": y.round(3)})


SAMPLES = (
    Sample(
        "Noisy sine",
        None,
        Spec().changed(model="ridge", basis="gaussian:14:0.8"),
        "Fourteen bumps add up to one curve. Drag λ left until it chases the noise, and right "
        "until it goes flat. To use your own data, drop a file on this window.",
    ),
    Sample(
        "Diabetes",
        "diabetes.csv",
        Spec().changed(model="lasso"),
        "Ten measurements of 442 patients. As λ falls, the lasso lets them in one by one, "
        "starting with bmi; near the end, s3 leaves and comes back.",
    ),
    Sample(
        "Mauna Loa CO₂",
        "co2.csv",
        Spec().changed(basis="poly:2+fourier:2", date_unit="year"),
        "Weekly CO₂ as a quadratic trend plus two yearly harmonics. Scroll on a plot to zoom in on "
        "the seasons; double-click to zoom out.",
    ),
    Sample(
        "Longley",
        "longley.csv",
        Spec().changed(model="ridge", validation="loo"),
        "Six economic series that all rise together. Without a penalty their coefficients are "
        "large and cancel; a little ridge brings them into line.",
    ),
    Sample(
        "Engel",
        "engel.csv",
        Spec(),
        "Food spending against income. The points fan out, and one rich household pulls the line "
        "down: see the Diagnose tab.",
    ),
    Sample(
        "Penguins",
        "penguins.csv",
        Spec().changed(
            features=("flipper_length_mm", "species"),
            interactions=(("flipper_length_mm", "species"),),
        ),
        "Body mass against flipper length, with a line for each species. Tick sex to see how much "
        "it adds.",
    ),
    Sample(
        "ELISA",
        "elisa.csv",
        Spec().with_curve("logistic4"),
        "A simulated assay: ten standards, and five unknown samples, which Predict ▸ Rows reads "
        "off the curve. Drag EC50 to hold it and see the others refitted.",
    ),
    Sample(
        "Election",
        "election.csv",
        Spec().changed(target="vote"),
        "A yes/no target: who 944 Americans meant to vote for in 1996. Fit shows the probability, "
        "and Diagnose has a ROC curve with a threshold to drag.",
    ),
    Sample(
        "Doctor's visits",
        "visits.csv",
        Spec().changed(family="poisson"),
        "A count: visits to a doctor in a year. They vary far more than Poisson's law allows, and "
        "the intervals are widened to match. Effects gives rate ratios.",
    ),
    Sample(
        "Stack loss",
        "stackloss.csv",
        Spec().changed(family="robust"),
        "Twenty-one days at a chemical plant, a few of them odd. Diagnose shows which the robust "
        "fit discounts; fit it as a plain amount to see how far they pull.",
    ),
)


def is_sample(document: Document) -> bool:
    """Whether its settings were made to show something, and not by the user for their data."""
    titles = (sample.title for sample in SAMPLES)
    return document.sandbox is not None or document.table.name in titles
