"""The base of datasets whose samples are two consecutive frames and the events between them."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import numpy as np

from evbench import DataError, Events, Example, Listing, MissingDataError, Sample
from evbench.data import RecordedDataset, content_digests, find_folders
from evbench.files import digest
from evbench.io import is_recording, list_recordings
from evbench_plugins.datasets.frame_recordings import (
    EVENTS_TEXT,
    FRAME_LIST,
    Container,
    Recording,
    TextFolder,
)
from evbench_plugins.datasets.frame_survey import Survey, survey

_CONTAINERS = (".aedat4", ".bag")


@dataclass(frozen=True, kw_only=True)
class FramePairs(RecordedDataset):
    """`root` is one recording or a folder of them. Each is a sequence, and all of them train."""

    task: ClassVar[str] = "next-frame"
    provides: ClassVar[frozenset[str]] = frozenset({"frames"})
    augmentations: ClassVar[frozenset[str]] = frozenset({"hflip", "vflip", "shift"})
    published_recordings: ClassVar[int] = 0
    has_stray_frame: ClassVar[bool] = False
    """Whether the published files are known to hold a frame that is out of order."""

    def open_container(self, path: Path) -> Container:
        return Container(path, None)

    def listing(self) -> Listing:
        samples: list[Sample] = []
        left_out: Counter[str] = Counter()
        surveys: dict[str, Survey] = {}
        recordings = self._recordings()
        for name, recording in recordings.items():
            contents = content_digests(recording.files(slice(None)))
            identity = digest(list(contents.values()), self.decoding_parameters())
            if identity in surveys:
                left_out["copies of a recording"] += 1
                continue
            found = surveys[identity] = survey(recording, identity, self.has_stray_frame)
            left_out.update(found.left_out)
            reel = _Reel(recording, found.pairs)
            samples += (
                Sample(
                    f"{name}/{pair:06d}",
                    "train",
                    sequence=name,
                    group=name,
                    files=recording.files(slice(pair, pair + 2)),
                    source=(reel, pair),
                )
                for pair in found.pairs
            )
        if not samples:
            raise DataError(f"{recording.path}: {_why_no_pair(surveys[identity])}")
        subset = len(surveys) < self.published_recordings
        return Listing(samples, protocol="whole recordings", subset=subset, left_out=dict(left_out))

    def load(self, sample: Sample) -> Example:
        reel, pair = sample.source
        return self._player.play(reel, pair)

    @cached_property
    def _player(self) -> "_Player":
        return _Player()

    def _recordings(self) -> dict[str, Recording]:
        if self.root and self.root.is_file() and is_recording(self.root):
            return {self.root.stem: self.open_container(self.root)}
        root = self.folder()
        found: dict[str, Recording] = {}
        for folder in find_folders(root, lambda folder: (folder / FRAME_LIST).is_file()):
            name = root.resolve().name if folder == root else folder.relative_to(root).as_posix()
            found[name] = TextFolder(folder)
        for file in list_recordings(root):
            if file.suffix.lower() in _CONTAINERS:
                # A sequence that is there as both text and a bag must not train and validate.
                name = file.relative_to(root).with_suffix("").as_posix()
                found[name] = self.open_container(file)
        if not found:
            raise MissingDataError(
                f"{root}: no recording with frames; expected .aedat4 or .bag files, or folders "
                f"with {EVENTS_TEXT} and {FRAME_LIST}. {self.obtain}".strip()
            )
        return dict(sorted(found.items()))


def _why_no_pair(found: Survey) -> str:
    if not found.times:
        return "it holds no pair of frames. Record with the camera's frames switched on"
    return (
        f"its events, from {found.events[0]} to {found.events[1]} µs, cover no pair of its "
        f"frames, from {found.times[0]} to {found.times[-1]} µs. Both must keep one clock"
    )


@dataclass(frozen=True, eq=False)
class _Reel:
    """A recording with its usable pairs."""

    recording: Recording
    pairs: list[int]

    def examples(self) -> Iterator[tuple[int, Example]]:
        usable, chunks = set(self.pairs), self.recording.chunks()
        ahead = next(chunks)
        for pair, (before, after) in enumerate(pairwise(self.recording.frames())):
            if pair in usable:
                pieces = [ahead.between(before.t, after.t)]
                while ahead.end < after.t:
                    ahead = next(chunks)
                    pieces.append(ahead.between(before.t, after.t))
                    # An empty piece is a view, which would keep its whole chunk in memory.
                    pieces = [piece for piece in pieces if len(piece)] or pieces[-1:]
                frames = np.stack([before.image, after.image])
                yield pair, Example(Events.concatenate(pieces), {"frames": frames})


class _Player:
    """Reads on from the last pair it gave, so that a recording in order is streamed once."""

    def __init__(self) -> None:
        self._playing: tuple[_Reel, int] | None = None
        self._examples: Iterator[tuple[int, Example]] = iter(())
        self._last = -1

    def play(self, reel: _Reel, pair: int) -> Example:
        # A forked process must not move its parent's place in the file.
        playing = reel, os.getpid()
        if playing != self._playing or pair <= self._last:
            self._examples = reel.examples()
        self._playing = None
        for reached, example in self._examples:
            if reached == pair:
                self._playing, self._last = playing, pair
                return example
        raise DataError(f"{reel.recording.path}: it changed during the run; run it again")
