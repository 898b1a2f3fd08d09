"""Which files are recordings, and which module decodes each."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from evbench.errors import DataError

StrPath = str | os.PathLike[str]

# Each module has `decode(path, options, whole)`, which yields Events in the file's order.
DECODERS = {
    ".bin": "nmnist",
    ".dat": "prophesee",
    ".raw": "prophesee",
    ".aedat": "aedat",
    ".aedat2": "aedat",
    ".aedat3": "aedat",
    ".aedat4": "aedat",
    ".bag": "rosbag",
    ".h5": "hdf5",
    ".hdf5": "hdf5",
    ".mat": "matlab",
    ".npy": "numpy_files",
    ".npz": "numpy_files",
    ".txt": "text",
    ".csv": "text",
    ".tsv": "text",
}

_SYSTEM_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "@eadir"}
_NOTES = re.compile(
    r"(.*[-_ ])?read[-_ ]?me([-_ .].*)?"
    r"|(licen[cs]es?|copying|copyright|notice|citation|changelog|authors|notes|checksums?"
    r"|(md5|sha\d+)sums?)(\.(txt|md|rst|pdf|html|cff))?",
    re.IGNORECASE,
)


def suffix(path: StrPath) -> str:
    return os.path.splitext(path)[1].lower()


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, left by an operating system, or a README or licence."""
    return (
        name.startswith((".", "~$"))
        or name.lower() in _SYSTEM_NAMES
        or ("." in name and bool(_NOTES.fullmatch(name)))
    )


def is_recording(path: StrPath) -> bool:
    """Whether a file's name is that of a recording. The file is not opened."""
    return suffix(path) in DECODERS and not is_clutter(os.path.basename(path))


def list_recordings(folder: StrPath) -> list[Path]:
    """The recordings at any depth below `folder`, by name, with numbers in numeric order."""
    if not os.path.isdir(folder):
        raise DataError(f"{folder} is not a folder")
    return list(_walk(Path(folder), ()))


def _walk(folder: Path, above: tuple[str, ...]) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a folder that is being listed
        return
    with os.scandir(folder) as entries:
        found = sorted(entries, key=lambda entry: _natural_order(entry.name))
    for entry in found:
        if not entry.is_dir():
            if is_recording(entry.name):
                yield folder / entry.name
        elif not is_clutter(entry.name):
            yield from _walk(folder / entry.name, (*above, real))


def _natural_order(name: str) -> tuple[list[int | str], str]:
    pieces = re.split(r"([0-9]+)", name)
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name
