"""Finding a dataset's folders, whatever order the file system gives them in."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from evbench.io import is_clutter

_DEEPEST_NESTING = 3


def subfolders(folder: Path) -> list[Path]:
    """By name, without what systems and archivers leave behind."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.is_dir() and not is_clutter(entry.name)]
    return [folder / name for name in sorted(names)]


def find_folders(root: Path, wanted: Callable[[Path], bool]) -> Iterator[Path]:
    """The wanted folders at or a little below `root`, where unpacking may have nested them."""
    level = [root]
    for _ in range(_DEEPEST_NESTING + 1):
        deeper = []
        for folder in level:
            if wanted(folder):
                yield folder
            else:
                deeper += subfolders(folder)
        level = deeper
