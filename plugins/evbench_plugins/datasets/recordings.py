"""The user's own recordings without labels, for timing."""

from dataclasses import dataclass
from typing import ClassVar

from evbench import ClassificationDataset, Example, Listing, MissingDataError, Sample
from evbench.io import is_recording, list_recordings
from evbench_plugins.datasets.own_files import OwnFiles


@dataclass(frozen=True, kw_only=True)
class Recordings(OwnFiles, ClassificationDataset):
    """One recording of your own, or a folder of them without labels, for timing.

    `window_us` or `window_events` cuts them into the windows that you will encode. The other
    parameters are those of `folder`. All are test data, since nothing trains on them.
    """

    task: ClassVar[str] = "throughput"
    provides: ClassVar[frozenset[str]] = frozenset()

    def listing(self) -> Listing:
        if self.root and self.root.is_file() and is_recording(self.root.name):
            folder, files = self.root.parent, [self.root]
        else:
            folder = self.folder()
            files = list(list_recordings(folder))
        if not files:
            raise MissingDataError(f"{folder}: it holds no recordings in a format that is known")
        samples = [Sample(f.relative_to(folder).as_posix(), "test", files=(str(f),)) for f in files]
        size = (self.width, self.height) if self.width and self.height else None
        return Listing(samples, size=size, protocol="all recordings")

    def load(self, sample: Sample) -> Example:
        return Example(self.read(sample.files[0]))
