"""N-CARS."""

from dataclasses import dataclass
from typing import ClassVar

import evbench
from evbench import ClassificationDataset, Example, Listing, Sample
from evbench.data import RecordedDataset
from evbench_plugins.datasets.class_folders import two_parts

WIDTH, HEIGHT = 120, 100
CLASSES = ("background", "cars")
PUBLISHED_SAMPLES = 24_029


@dataclass(frozen=True, kw_only=True)
class NCars(RecordedDataset, ClassificationDataset):
    """Cars against background in 100 ms crops: up to 120×100, 15,422 + 8,607 samples.

    By Sironi, Brambilla, Bourdis, Lagorce and Benosman (2018). `root` holds n-cars_train and
    n-cars_test, or train and test, or is the archive of them. Neighbouring samples are alike, so
    `split=random` leaks and scores several points higher than the official split.
    """

    augmentations: ClassVar[frozenset[str]] = frozenset({"hflip", "shift"})
    obtain: ClassVar[str] = (
        "Prophesee gives it out through a form at "
        "https://www.prophesee.ai/2018/03/13/dataset-n-cars/."
    )

    def listing(self) -> Listing:
        samples = two_parts(
            self.folder(),
            {"train": ["n-cars_train", "train"], "test": ["n-cars_test", "test"]},
            CLASSES,
            ".dat",
        )
        return Listing(samples, CLASSES, (WIDTH, HEIGHT), subset=len(samples) < PUBLISHED_SAMPLES)

    def load(self, sample: Sample) -> Example:
        # The files state no size: each is a crop whose corner is the origin.
        return Example(evbench.read(sample.files[0], width=WIDTH, height=HEIGHT))
