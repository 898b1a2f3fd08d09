"""Fetching a dataset's files. Each appears whole, checked and unpacked, or not at all."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from evbench.data.unpacking import building, is_archive, unpack
from evbench.errors import MissingDataError

_TIMEOUT_S = 60

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Download:
    url: str
    file: str
    """The name that its publisher gives it. An archive is told by this suffix."""
    path: str
    """What it becomes below the dataset's folder: a file, or the folder an archive unpacks to.

    If all of an archive lies in one top folder, this is that folder.
    """
    md5: str | None = None
    megabytes: int | None = None
    """Roughly, to tell the user beforehand."""


def fetch(name: str, downloads: Sequence[Download], home: Path, by_hand: str) -> None:
    missing = [item for item in downloads if not (home / item.path).exists()]
    log.info("Downloading %s (%s) to %s", name, _size(missing), home)
    for item in missing:
        with building(home / item.path) as scratch:
            if scratch:
                file = _retrieve(item, _address(name, item), scratch, by_hand)
                if is_archive(file):
                    log.info("Unpacking %s", item.file)
                    unpack(file, scratch / "content")
                    file = scratch / "content"
                file.rename(home / item.path)


def _size(downloads: Sequence[Download]) -> str:
    if not all(item.megabytes for item in downloads):
        return f"{len(downloads)} files of unknown size"
    total = sum(item.megabytes or 0 for item in downloads)
    return f"about {total / 1000:.1f} GB" if total >= 1000 else f"about {total} MB"


def _address(name: str, item: Download) -> str:
    """The publisher's address, unless `EVBENCH_MIRROR` names a server that has the same files."""
    if mirror := os.environ.get("EVBENCH_MIRROR"):
        path = PurePosixPath(name.lower(), item.path).with_name(item.file)
        return f"{mirror.rstrip('/')}/{path}"
    return item.url


def _retrieve(item: Download, url: str, folder: Path, by_hand: str) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**20, timeout=_TIMEOUT_S)
    checksum = item.md5 and f"md5:{item.md5}"
    try:
        return Path(pooch.retrieve(url, checksum, item.file, folder, downloader=downloader))
    except OSError as error:
        cause = str(error)
    except ValueError:
        cause = f"what came does not have the published checksum, md5 {item.md5}"
    raise MissingDataError(f"{item.file} could not be fetched from {url}: {cause}. {by_hand}")
