"""CIFAR10-DVS, in its original AEDAT 2 files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import evbench
from evbench import ClassificationDataset, Events, Example, Listing, Sample
from evbench.data import Download, RecordedDataset
from evbench_plugins.datasets.class_folders import one_part

SIDE = 128
PUBLISHED_SAMPLES = 10_000
# By class: its file's number at figshare, and its md5.
_ARCHIVES = {
    "airplane": (7712788, "0afd5c4bf9ae06af762a77b180354fdd"),
    "automobile": (7712791, "8438dfeba3bc970c94962d995b1b9bdd"),
    "bird": (7712794, "a9c207c91c55b9dc2002dc21c684d785"),
    "cat": (7712812, "52c63c677c2b15fa5146a8daf4d56687"),
    "deer": (7712815, "b6bf21f6c04d21ba4e23fc3e36c8a4a3"),
    "dog": (7712818, "f379ebdf6703d16e0a690782e62639c3"),
    "frog": (7712842, "cad6ed91214b1c7388a5f6ee56d08803"),
    "horse": (7712851, "e7cbbf77bec584ffbf913f00e682782a"),
    "ship": (7712836, "41c7bd7d6b251be82557c6cce9a7d5c9"),
    "truck": (7712839, "89f3922fd147d9aeff89e76a2b0b70a7"),
}
CLASSES = tuple(_ARCHIVES)


@dataclass(frozen=True, kw_only=True)
class Cifar10Dvs(RecordedDataset, ClassificationDataset):
    """CIFAR-10 pictures moved before a DVS128: 128×128, 10 classes, 10,000 samples.

    By Li, Liu, Ji, Li and Shi (2017). `root` holds <class>/*.aedat; without it, the files are
    downloaded. Loaders disagree on its orientation, and this is SpikingJelly's. There is no
    official split.
    """

    augmentations: ClassVar[frozenset[str]] = frozenset({"hflip", "shift"})
    obtain: ClassVar[str] = "Its ten zip files are on figshare, under the name CIFAR10-DVS."

    def downloads(self) -> Sequence[Download]:
        return [
            Download(f"https://ndownloader.figshare.com/files/{at}", f"{name}.zip", name, md5, 780)
            for name, (at, md5) in _ARCHIVES.items()
        ]

    def listing(self) -> Listing:
        samples = one_part(self.folder(), CLASSES, ".aedat")
        return Listing(samples, CLASSES, (SIDE, SIDE), subset=len(samples) < PUBLISHED_SAMPLES)

    def load(self, sample: Sample) -> Example:
        raw = evbench.read(sample.files[0], chip="dvs128", width=SIDE, height=SIDE)
        # The pictures lie on their side in the sensor's own axes.
        return Example(Events(raw.y, raw.x, raw.t, raw.p, SIDE, SIDE))
