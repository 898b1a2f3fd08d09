"""The user's own recordings of frames and events."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from evbench_plugins.datasets.frame_pairs import FramePairs
from evbench_plugins.datasets.frame_recordings import Container


@dataclass(frozen=True, kw_only=True)
class Davis(FramePairs):
    """Your own AEDAT 4 files or rosbags with frames and events, for pretraining.

    `root` is one recording or a folder of them. `stream` picks a camera where there are several.
    """

    named_by_root: ClassVar[bool] = True

    stream: str | None = None

    def open_container(self, path: Path) -> Container:
        return Container(path, self.stream)
