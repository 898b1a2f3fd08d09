"""Listing published datasets that keep each class in a folder of its own."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from evbench import DataError, MissingDataError, Sample
from evbench.data import Part, find_folders
from evbench.io import is_clutter, list_recordings


def two_parts(
    root: Path, names: Mapping[Part, Sequence[str]], classes: Sequence[str], suffix: str
) -> list[Sample]:
    """The samples in a training and a test folder. Ids use the first of each part's `names`."""
    part_of = {name.lower(): part for part, aliases in names.items() for name in aliases}

    # The root may happen to be called test, so it is a part only if it holds none.
    below = list(find_folders(root, lambda f: f != root and f.name.lower() in part_of))
    folders: dict[Part, Path] = {}
    for folder in below or [root] * (root.name.lower() in part_of):
        part = part_of[folder.name.lower()]
        if folders.setdefault(part, folder) != folder:
            raise DataError(f"both {folders[part]} and {folder} hold {part} data; keep one")
    samples: list[Sample] = []
    for part, aliases in names.items():
        if part in folders:
            found = _holders(folders[part], suffix)
            samples += in_classes(found, classes, suffix, part, f"{aliases[0]}/")
    if not samples:
        wanted = (f"{aliases[0]}/{classes[0]}/*{suffix}" for aliases in names.values())
        raise not_found(root, " and ".join(wanted))
    return samples


def one_part(root: Path, classes: Sequence[str], suffix: str) -> list[Sample]:
    if samples := list(in_classes(_holders(root, suffix), classes, suffix, "unsplit")):
        return samples
    raise not_found(root, f"{classes[0]}/*{suffix}")


def in_classes(
    folders: Iterable[Path], classes: Sequence[str], suffix: str, part: Part, prefix: str = ""
) -> Iterator[Sample]:
    """The files in these folders, each labelled by its folder's name."""
    label_of = {name.lower(): label for label, name in enumerate(classes)}
    by_label: dict[int, Path] = {}
    for folder in folders:
        if (label := label_of.get(folder.name.lower())) is None:
            raise DataError(
                f"{folder}: its {suffix} files are not in the folder of a class "
                f"({', '.join(classes)})"
            )
        if by_label.setdefault(label, folder) != folder:
            raise DataError(f"both {by_label[label]} and {folder} hold a class; keep one")
    for label, folder in sorted(by_label.items()):
        for file in map(str, list_recordings(folder)):
            if file.lower().endswith(suffix):
                name = f"{prefix}{classes[label]}/{os.path.basename(file)[: -len(suffix)]}{suffix}"
                yield Sample(name, part, label, files=(file,))


def names_in(folder: Path, suffix: str) -> Iterator[str]:
    """The files directly in a folder that have this suffix in any case, in no certain order."""
    return (n for n in os.listdir(folder) if n.lower().endswith(suffix) and not is_clutter(n))


def _holders(root: Path, suffix: str) -> Iterator[Path]:
    return find_folders(root, lambda folder: any(names_in(folder, suffix)))


def not_found(root: Path, expected: str) -> MissingDataError:
    return MissingDataError(f"{root}: no recordings of this dataset; expected {expected}")
