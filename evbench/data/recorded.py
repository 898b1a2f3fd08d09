"""The base of datasets that are files on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from evbench.contracts.dataset import Dataset
from evbench.data.download import Download, fetch
from evbench.data.unpacking import unpacked
from evbench.errors import MissingDataError
from evbench.files import cache_folder


@dataclass(frozen=True, kw_only=True)
class RecordedDataset(Dataset):
    """`root` is its folder or its archive. Without one, it lives in the user's cache.

    An open dataset lists its `downloads`; any other says in `obtain` where to get it.
    """

    obtain: ClassVar[str] = ""
    """A sentence on where to get the files by hand."""

    root: Path | None = None

    def downloads(self) -> Sequence[Download]:
        return ()

    def home(self) -> Path:
        """Where it is kept when there is no `root`."""
        return cache_folder("datasets") / type(self).__name__.lower()

    def at_hand(self) -> bool:
        if self.root:
            return self.root.exists()
        home = self.home()
        return home.is_dir() and all((home / item.path).exists() for item in self.downloads())

    def folder(self) -> Path:
        """The folder that holds its files, once they have been fetched or unpacked."""
        if self.root is None:
            if not self.at_hand():
                self._fetch_into(self.home())
            return self.home()
        if not self.root.exists():
            raise MissingDataError(f"{self.root}: no such folder. {self.obtain}".strip())
        return unpacked(self.root)

    def fetch(self) -> Path:
        """Like `folder`, but a `root` that is missing or empty is downloaded into."""
        root = self.root and self.root.resolve()
        if root and self.downloads() and not (root.is_file() or any(root.glob("*"))):
            # Kept between attempts, so that finished files are not fetched twice.
            staging = root.with_name(f".{root.name}.download")
            self._fetch_into(staging)
            staging.replace(root)
        return self.folder()

    def _fetch_into(self, folder: Path) -> None:
        name = type(self).__name__
        by_hand = f"{self.obtain} Then give its folder or archive as root=PATH.".strip()
        if not self.downloads():
            if not self.obtain:
                raise MissingDataError(f"{name} needs root=PATH: the folder that holds its files")
            raise MissingDataError(f"{name} cannot be downloaded for you. {by_hand}")
        fetch(name, self.downloads(), folder, by_hand)
