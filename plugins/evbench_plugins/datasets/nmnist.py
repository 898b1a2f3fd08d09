"""N-MNIST."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import evbench
from evbench import ClassificationDataset, Example, Listing, Sample
from evbench.data import Download, RecordedDataset
from evbench_plugins.datasets.class_folders import two_parts

WIDTH = HEIGHT = 34
CLASSES = tuple("0123456789")
PUBLISHED_SAMPLES = 70_000
_URL = "https://data.mendeley.com/public-files/datasets/468j46mzdv/files/{}/file_downloaded"


@dataclass(frozen=True, kw_only=True)
class NMNIST(RecordedDataset, ClassificationDataset):
    """MNIST digits seen in three saccades: 34×34, 10 classes, 60,000 + 10,000 samples.

    By Orchard, Jayawant, Cohen and Thakor (2015), under CC BY-SA 4.0. `root` holds
    Train/<digit>/*.bin and Test/<digit>/*.bin; without it, the files are downloaded.
    """

    augmentations: ClassVar[frozenset[str]] = frozenset({"shift"})
    obtain: ClassVar[str] = (
        "Train.zip and Test.zip are linked from https://www.garrickorchard.com/datasets/n-mnist."
    )

    def downloads(self) -> Sequence[Download]:
        train = _URL.format("39c25547-014b-4137-a934-9d29fa53c7a0")
        test = _URL.format("05a4d654-7e03-4c15-bdfa-9bb2bcbea494")
        return (
            Download(train, "Train.zip", "Train", "20959b8e626244a1b502305a9e6e2031", 1000),
            Download(test, "Test.zip", "Test", "69ca8762b2fe404d9b9bad1103e97832", 170),
        )

    def listing(self) -> Listing:
        samples = two_parts(self.folder(), {"train": ["Train"], "test": ["Test"]}, CLASSES, ".bin")
        return Listing(samples, CLASSES, (WIDTH, HEIGHT), subset=len(samples) < PUBLISHED_SAMPLES)

    def load(self, sample: Sample) -> Example:
        return Example(evbench.read(sample.files[0], width=WIDTH, height=HEIGHT))
