"""ASL-DVS, in its original MATLAB files."""

from dataclasses import dataclass
from typing import ClassVar

import evbench
from evbench import ClassificationDataset, Events, Example, Listing, Sample
from evbench.data import RecordedDataset
from evbench_plugins.datasets.class_folders import one_part

WIDTH, HEIGHT = 240, 180
# J and Z are signed with a movement, and were not recorded.
CLASSES = tuple("abcdefghiklmnopqrstuvwxy")
PUBLISHED_SAMPLES = 100_800


@dataclass(frozen=True, kw_only=True)
class AslDvs(RecordedDataset, ClassificationDataset):
    """Letters of American Sign Language in 100 ms clips: 240×180, 24 classes, 100,800 samples.

    By Bi, Chadha, Abbas, Bourtsoulatze and Andreopoulos (2019). `root` holds <letter>/*.mat, or
    is ICCV2019_DVS_dataset.zip. There is no official split, and the files do not say which of the
    five signers made them, so the same hands are on both sides of a random one.
    """

    augmentations: ClassVar[frozenset[str]] = frozenset({"shift"})
    obtain: ClassVar[str] = (
        "The authors' link to ICCV2019_DVS_dataset.zip (5.8 GB) is dead; see "
        "https://github.com/PIX2NVS/NVS2Graph, or the mirror OpenI/ASLDVS on OpenI."
    )

    def listing(self) -> Listing:
        samples = one_part(self.folder(), CLASSES, ".mat")
        return Listing(samples, CLASSES, (WIDTH, HEIGHT), subset=len(samples) < PUBLISHED_SAMPLES)

    def load(self, sample: Sample) -> Example:
        raw = evbench.read(sample.files[0], width=WIDTH, height=HEIGHT, time_unit="us")
        # The files count rows from the bottom.
        return Example(Events(raw.x, HEIGHT - 1 - raw.y, raw.t, raw.p, WIDTH, HEIGHT))
