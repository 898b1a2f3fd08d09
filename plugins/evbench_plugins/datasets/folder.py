"""The user's own recordings, in a folder for each class."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from evbench import (
    ClassificationDataset,
    DataError,
    Example,
    Listing,
    MissingDataError,
    Sample,
)
from evbench.data import SIDE_NAMES, Part, content_digests, subfolders
from evbench.io import is_clutter, is_recording, list_recordings
from evbench_plugins.datasets.own_files import OwnFiles, part_named

_LAYOUT = "<class>/<recordings>, or the same below train/ and test/"


@dataclass(frozen=True, kw_only=True)
class Folder(OwnFiles, ClassificationDataset):
    """Your own recordings in any readable format, in a folder for each class.

    `root` holds the class folders, or train/, test/ and optionally validation/, which hold them.
    `width`, `height`, `columns`, `time_unit`, `chip` and `stream` go to `evbench.read`. Without a
    size, the sensor is the largest among the files. `window_us` or `window_events` cuts long
    recordings.
    """

    # Whether a mirror image keeps its label is not known of an unknown dataset.
    augmentations: ClassVar[frozenset[str]] = frozenset({"shift"})

    def listing(self) -> Listing:
        root = self.folder()
        parts, protocol = _parts(_past_wrappers(root))
        by_part = {part: _classes(folder, root) for part, folder in parts.items()}
        classes = list(by_part.get("train") or by_part["unsplit"])
        samples: list[Sample] = []
        for part, folders in by_part.items():
            for name, folder in folders.items():
                if name not in classes:
                    raise DataError(f"{folder}: {parts['train']} has no class of this name")
                prefix = name if part == "unsplit" else f"{part}/{name}"
                samples += _samples(folder, prefix, part, classes.index(name))
        others = _count_files(root) - len(samples)
        return Listing(
            _grouped(samples),
            classes,
            (self.width, self.height) if self.width and self.height else None,
            protocol,
            left_out={"files that are not recordings of a class": max(others, 0)},
        )

    def load(self, sample: Sample) -> Example:
        return Example(self.read(sample.files[0]))


def _is_list(name: str) -> bool:
    """Whether a file is one side of a saved split, which may lie among the data."""
    stem, suffix = os.path.splitext(name.lower())
    return suffix == ".txt" and stem in SIDE_NAMES


def _holds_recordings(folder: Path, above: frozenset[str] = frozenset()) -> bool:
    if (real := os.path.realpath(folder)) in above:
        return False
    with os.scandir(folder) as entries:
        if any(is_recording(e.name) and not _is_list(e.name) and not e.is_dir() for e in entries):
            return True
    return any(_holds_recordings(inner, above | {real}) for inner in subfolders(folder))


def _holders(folder: Path) -> list[Path]:
    above = frozenset({os.path.realpath(folder)})
    return [inner for inner in subfolders(folder) if _holds_recordings(inner, above)]


def _past_wrappers(folder: Path, classes: Collection[str] = ()) -> Path:
    """Go down through folders that only wrap another, as unpacking leaves them."""
    while (
        len(inner := _holders(folder)) == 1 and inner[0].name not in classes and _holders(inner[0])
    ):
        folder = inner[0]
    return folder


def _parts(top: Path) -> tuple[dict[Part, Path], str]:
    """The folder of each part, and the name of the split that they make."""
    holders = _holders(top)
    parts: dict[Part, Path] = {}
    for folder in holders:
        # A folder called train with no classes in it is a class of trains.
        part = part_named(folder)
        if part and _holders(folder) and parts.setdefault(part, folder) != folder:
            raise DataError(f"both {parts[part]} and {folder} hold {part} data; keep one")
    if len(parts) < 2:
        _refuse_parts_as_classes(holders)
        return {"unsplit": top}, ""
    if "train" not in parts:
        raise DataError(f"{top}: it has test and validation folders, but no train folder")
    if odd := [folder for folder in holders if folder not in parts.values()]:
        raise DataError(f"{odd[0]}: it is neither train, validation nor test; move it out of {top}")
    protocol = "folders"
    if "test" not in parts:
        parts["test"] = parts.pop("validation")
        protocol = f"folders, tested on {parts['test'].name}"
    sides: tuple[Part, ...] = ("train", "validation", "test")
    classes = {folder.name for folder in _holders(_past_wrappers(parts["train"]))}
    return {part: _past_wrappers(parts[part], classes) for part in sides if part in parts}, protocol


def _refuse_parts_as_classes(classes: list[Path]) -> None:
    """A split in another layout must not be pooled and split anew, or have its sides as labels."""
    inside = {folder: _holders(folder) for folder in classes}
    for folder in classes:
        if len(set(map(part_named, inside[folder])) - {None}) > 1:
            raise DataError(f"{folder}: train and test go above the classes, not inside them")
    sides = [folder for folder in classes if part_named(folder)]
    if len(set(map(part_named, sides))) > 1 and len(sides) == len(classes):
        flat = next(folder for folder in sides if not inside[folder])
        raise DataError(f"{flat}: its recordings have no class; expected {_LAYOUT}")
    for side in sides:
        names = {folder.name for folder in inside[side]}
        for other in classes:
            if other != side and len(names & {folder.name for folder in inside[other]}) > 1:
                raise DataError(
                    f"{side} and {other} hold folders of the same names. If those are classes, "
                    f"call these two train and test; if not, give {side.name} another name"
                )


def _classes(folder: Path, root: Path) -> dict[str, Path]:
    classes = {_composed(inner.name): inner for inner in _holders(folder)}
    if not classes:
        raise MissingDataError(f"{root}: no recordings in folders of a class; expected {_LAYOUT}")
    return dict(sorted(classes.items()))


def _composed(name: str) -> str:
    # macOS spells accents apart from their letters.
    return unicodedata.normalize("NFC", name)


def _samples(folder: Path, prefix: str, part: Part, label: int) -> Iterator[Sample]:
    skip = len(str(folder)) + 1
    for file in map(str, list_recordings(folder)):
        stem, suffix = os.path.splitext(_composed(file[skip:]).replace(os.sep, "/"))
        yield Sample(f"{prefix}/{stem}{suffix.lower()}", part, label, files=(file,))


def _count_files(root: Path) -> int:
    count = 0
    for _, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not is_clutter(name)]
        count += sum(not is_clutter(name) and not _is_list(name) for name in files)
    return count


def _grouped(samples: list[Sample]) -> list[Sample]:
    """Keep together the copies of a file, and a recording with its export under the same name."""
    keys = [os.path.splitext(sample.id)[0] for sample in samples]
    if samples[0].part == "unsplit":
        sizes = [_size(sample.files[0]) for sample in samples]
        repeats = Counter(sizes)
        suspects = [position for position, size in enumerate(sizes) if repeats[size] > 1]
        digests = content_digests(samples[position].files[0] for position in suspects)
        first_key: dict[str, str] = {}
        merged: dict[str, str] = {}
        for position in suspects:
            key = merged.get(keys[position], keys[position])
            merged[keys[position]] = first_key.setdefault(digests[samples[position].files[0]], key)
        keys = [merged.get(key, key) for key in keys]
    members = Counter(keys)
    return [
        replace(sample, group=key) if members[key] > 1 else sample
        for sample, key in zip(samples, keys, strict=True)
    ]


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from error
