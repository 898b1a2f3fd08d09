"""N-Caltech101, with its bounding boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

import evbench
from evbench import ClassificationDataset, DataError, Example, Listing, Sample
from evbench.data import Download, RecordedDataset, find_folders
from evbench_plugins.datasets.class_folders import in_classes, names_in, not_found

WIDTH, HEIGHT = 240, 180
PUBLISHED_SAMPLES = 8_709
_BACKGROUND = "BACKGROUND_Google"
_ANNOTATIONS = "Caltech101_annotations"
_URL = (
    "https://data.mendeley.com/public-files/datasets/cy6cvx3ryv/files/"
    "36b5c52a-b49d-4853-addb-a836a8883e49/file_downloaded"
)


@dataclass(frozen=True, kw_only=True)
class NCaltech101(RecordedDataset, ClassificationDataset):
    """Caltech101 pictures seen in three saccades: 240×180, 101 classes, 8,709 samples, boxes.

    By Orchard, Jayawant, Cohen and Thakor (2015), under CC BY 4.0. `root` holds
    Caltech101/<class>/image_*.bin; without it, the recordings are downloaded. Boxes need
    Caltech101_annotations beside Caltech101, and hold at time 0. There is no official split.
    """

    provides: ClassVar[frozenset[str]] = frozenset({"label", "box"})
    augmentations: ClassVar[frozenset[str]] = frozenset({"hflip", "shift"})
    recording_files: ClassVar[int] = 1
    obtain: ClassVar[str] = (
        "Caltech101.zip and Caltech101_annotations.zip are linked from "
        "https://www.garrickorchard.com/datasets/n-caltech101."
    )

    def downloads(self) -> Sequence[Download]:
        md5 = "66201824eabb0239c7ab992480b50ba3"
        return (Download(_URL, "Caltech101.zip", "Caltech101", md5, 4000),)

    def listing(self) -> Listing:
        root = self.folder()
        folders = _folders_of(root, "image_")
        if not folders:
            raise not_found(root, "Caltech101/<class>/image_0001.bin")
        classes = sorted({folder.name for folder in folders})
        beside = root.parent / _ANNOTATIONS
        annotations = {
            f"{folder.name}/{name.lower().replace('annotation_', 'image_')}": str(folder / name)
            for folder in _folders_of(root, "annotation_")
            or (_folders_of(beside, "annotation_") if beside.is_dir() else [])
            for name in names_in(folder, ".bin")
        }
        samples, unboxed = [], 0
        for sample in in_classes(folders, classes, ".bin", "unsplit"):
            if not sample.id.startswith(f"{_BACKGROUND}/"):
                if sample.id in annotations:
                    sample = replace(sample, files=(*sample.files, annotations[sample.id]))
                elif annotations:
                    unboxed += 1
            samples.append(sample)
        return Listing(
            samples,
            classes,
            (WIDTH, HEIGHT),
            subset=len(samples) < PUBLISHED_SAMPLES,
            left_out={"boxes without an annotation file": unboxed},
        )

    def load(self, sample: Sample) -> Example:
        recording, *annotation = sample.files
        box = _read_box(annotation[0]) if annotation else np.full(4, np.nan, np.float32)
        return Example(evbench.read(recording, width=WIDTH, height=HEIGHT), {"box": box})


def _folders_of(root: Path, prefix: str) -> list[Path]:
    def holds_them(folder: Path) -> bool:
        return any(name.lower().startswith(prefix) for name in names_in(folder, ".bin"))

    return list(find_folders(root, holds_them))


def _read_box(path: str) -> NDArray[np.float32]:
    """The file opens with 2, a number of corners, and their x and y; the outline follows."""
    words = np.fromfile(path, "<i2", count=2**16)
    corners = int(words[1]) if len(words) > 1 and words[0] == 2 else 0
    if corners < 3 or len(words) < 2 + 2 * corners:
        raise DataError(f"{path}: this is cut short, or is no N-Caltech101 annotation")
    # Some boxes reach past the sensor.
    points = words[2 : 2 + 2 * corners].reshape(-1, 2).clip(0, (WIDTH, HEIGHT))
    low, high = points.min(axis=0), points.max(axis=0)
    return np.array([*low, *high] if (low < high).all() else [np.nan] * 4, np.float32)
