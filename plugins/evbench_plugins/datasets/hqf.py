"""The High Quality Frames dataset."""

from dataclasses import dataclass
from typing import ClassVar

from evbench_plugins.datasets.frame_pairs import FramePairs


@dataclass(frozen=True, kw_only=True)
class Hqf(FramePairs):
    """High Quality Frames: well-exposed frames and events of 14 recordings, for pretraining.

    By Stoffregen and others (2020). `root` is one rosbag or a folder of them.
    """

    published_recordings: ClassVar[int] = 14
    has_stray_frame: ClassVar[bool] = True  # in engineering_posters
    obtain: ClassVar[str] = (
        "The bags are at https://drive.google.com/drive/folders/18Xdr6pxJX0ZXTrXW9tK0hC3ZpmKDIt6_."
    )
