"""Keeps what a frozen stage computed, so that it runs once for each distinct window."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from evbench.contracts.identity import code_digest, storable
from evbench.contracts.representation import LearnedRepresentation
from evbench.events import Events
from evbench.files import cache_folder, digest

DEFAULT_LIMIT_GB = 16


class StageCache:
    """One file a window, named by the events, the parameters, the weights and the code."""

    def __init__(self, representation: LearnedRepresentation, device: str) -> None:
        # All channels are kept, so that a channel ablation shares one cache.
        parameters = representation.parameters() | {"channels": ()}
        self._whole = type(representation)(**parameters)
        self._selection, self._device = representation.selection, device
        name = digest(
            type(representation).__name__,
            {key: storable(value) for key, value in parameters.items()},
            representation.weights_name(),
            code_digest(type(representation)),
            torch.device(device).type,
        )
        self._folder = cache_folder(f"stages/{name}")
        limit = float(os.environ.get("EVBENCH_STAGE_CACHE_GB", DEFAULT_LIMIT_GB)) * 2**30
        self._room = limit - _evict(self._folder.parent, limit, spare=self._folder)

    def batch(self, windows: Sequence[Events]) -> torch.Tensor:
        paths = [self._folder / _window_digest(events) for events in windows]
        shape = (len(self._whole.output_channels), windows[0].height, windows[0].width)
        images = np.empty((len(windows), *shape), np.float32)
        if missing := [row for row, path in enumerate(paths) if not _read(path, images[row])]:
            fresh = self._whole.batch([windows[row] for row in missing], self._device)
            images[missing] = fresh.cpu().numpy()
            for row in missing:
                self._write(paths[row], images[row])
        return torch.from_numpy(images)[:, self._selection].to(self._device)

    def _write(self, path: Path, image: np.ndarray) -> None:
        if self._room >= len(content := image.tobytes() + _checksum(image)):
            self._room -= len(content)
            # A full disk or another run's eviction costs time, never the trial.
            with suppress(OSError):
                path.write_bytes(content)


def _checksum(image: np.ndarray) -> bytes:
    return hashlib.sha256(image.data).digest()


def _read(path: Path, into: np.ndarray) -> bool:
    """Whether the file was there and whole. The checksum spares each write a flush to disk."""
    try:
        with path.open("rb") as stream:
            return stream.readinto(into.data) == into.nbytes and stream.read() == _checksum(into)
    except FileNotFoundError:
        return False


def _window_digest(events: Events) -> str:
    hasher = hashlib.sha256(repr((events.width, events.height, events.start, events.end)).encode())
    for column in events.columns:
        hasher.update(column.data)
    return hasher.hexdigest()[:32]


def _evict(root: Path, limit: float, spare: Path) -> int:
    """Halve a nearly full cache, oldest first and `spare` last. Returns the bytes that remain."""
    files = []
    for path in root.glob("*/*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            files.append((path.parent == spare, status.st_mtime, status.st_size, path))
    used = sum(size for _, _, size, _ in files)
    if used > 0.9 * limit:
        for _, _, size, path in sorted(files):
            if used > limit / 2:
                path.unlink(missing_ok=True)
                used -= size
    return used
