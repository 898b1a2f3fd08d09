"""Listing published datasets that keep each class in a folder of its own."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from evbench import DataError, MissingDataError, Sample
from evbench.data import find_folders, subfolders
from evbench.io import is_recording, list_recordings

Part = Literal["train", "test", "unsplit"]


def two_parts(
    root: Path, names: Mapping[Part, Sequence[str]], classes: Sequence[str], suffix: str
) -> list[Sample]:
    """The samples in a training and a test folder. Ids use the first of each part's `names`."""
    part_of = {name.lower(): part for part, aliases in names.items() for name in aliases}
    folders: dict[Part, Path] = {}
    for folder in find_folders(root, lambda folder: folder.name.lower() in part_of):
        # The root itself may happen to be called train or test.
        inner = [f for f in subfolders(folder) if f.name.lower() in part_of and folder == root]
        for found in inner or [folder]:
            part = part_of[found.name.lower()]
            if folders.setdefault(part, found) != found:
                raise DataError(
                    f"{root}: both {folders[part]} and {found} hold {part} data; give a root "
                    "with one of them"
                )
    samples = [
        sample
        for part, aliases in names.items()
        if part in folders
        for sample in in_classes(folders[part], classes, suffix, part, f"{aliases[0]}/")
    ]
    if not samples:
        first, second = (aliases[0] for aliases in names.values())
        raise not_found(root, f"{first}/{classes[0]}/*{suffix} and {second}/{classes[0]}/*{suffix}")
    return samples


def one_part(root: Path, classes: Sequence[str], suffix: str) -> list[Sample]:
    if samples := list(in_classes(root, classes, suffix, "unsplit", "")):
        return samples
    raise not_found(root, f"{classes[0]}/*{suffix}")


def in_classes(
    root: Path, classes: Sequence[str], suffix: str, part: Part, prefix: str
) -> Iterator[Sample]:
    """The files below `root`, each labelled by the folder it lies in."""
    label_of = {name.lower(): label for label, name in enumerate(classes)}
    by_label: list[list[Sample]] = [[] for _ in classes]
    for folder in find_folders(root, lambda folder: files_here(folder, suffix)):
        if folder.name.lower() not in label_of:
            raise DataError(
                f"{folder}: its {suffix} files are not in the folder of a class "
                f"({', '.join(classes[:12])}{' ...' * (len(classes) > 12)})"
            )
        label = label_of[folder.name.lower()]
        if by_label[label]:
            first = Path(by_label[label][0].files[0]).parent
            raise DataError(f"both {first} and {folder} hold class {classes[label]}; remove one")
        by_label[label] = [
            Sample(f"{prefix}{classes[label]}/{file.stem}{suffix}", part, label, files=(str(file),))
            for file in list_recordings(folder)
            if file.suffix.lower() == suffix
        ]
    return (sample for samples in by_label for sample in samples)


def files_here(folder: Path, suffix: str) -> bool:
    """Whether recordings with this suffix lie directly in the folder."""
    with os.scandir(folder) as entries:
        return any(e.name.lower().endswith(suffix) and is_recording(e.name) for e in entries)


def not_found(root: Path, expected: str) -> MissingDataError:
    return MissingDataError(f"{root}: no recordings of this dataset; expected {expected}")
