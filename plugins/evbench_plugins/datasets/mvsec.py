"""The Multi Vehicle Stereo Event Camera dataset."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from evbench import DataError, Example, Listing, MissingDataError, Range, Sample, UsageError
from evbench.data import Part, augmentation
from evbench.io import Hdf5Array, list_recordings, open_hdf5
from evbench_plugins.datasets.flow_windows import (
    UNCOVERED,
    FlowWindows,
    check_present,
    covered,
    keep_one,
    one_size,
)
from evbench_plugins.datasets.mvsec_truth import Truth, read_times

TRAIN = ("outdoor_day1", "outdoor_day2")
TEST = ("indoor_flying1", "indoor_flying2", "indoor_flying3")
CROP = 256
HOOD_ROW = 190  # of the crop

# Google Drive adds -001 and the like to the names of large files.
_FILE_NAME = re.compile(r"(.+)_(data|gt|gt_flow_dist)(?:-\d+)?\.(?:hdf5|h5|npz)")
_EV_FLOWNET_SECONDS = {
    "indoor_flying1": (4, np.inf),
    "indoor_flying2": (9, np.inf),
    "indoor_flying3": (7, np.inf),
    "outdoor_day1": (222.4, 240.4),
    "outdoor_day2": (45, np.inf),
}
_SPIKE_FLOWNET_MARGIN = 20


@dataclass(frozen=True, kw_only=True)
class Mvsec(FlowWindows):
    """MVSEC's flow under EV-FlowNet's protocol: train on driving, test on indoor_flying 1 to 3.

    By Zhu and others (2018), under CC BY-SA 4.0. `root` holds <sequence>_data.hdf5, with
    <sequence>_gt_flow_dist.npz or <sequence>_gt.hdf5. A window spans `dt` frame intervals. `frames`
    picks which: all that have ground truth, or the ranges of a paper. `train` and `test` name
    sequences, joined by +.
    """

    recording_files: ClassVar[int] = 1
    obtain: ClassVar[str] = (
        "The HDF5 files and the flow are linked from https://daniilidis-group.github.io/mvsec/."
    )

    dt: Annotated[int, Range(1, 64)] = 1
    frames: Literal["all", "ev-flownet", "spike-flownet"] = "all"
    train: tuple[str, ...] = TRAIN
    test: tuple[str, ...] = TEST

    def __post_init__(self) -> None:
        super().__post_init__()
        if both := sorted(set(self.train) & set(self.test)):
            raise UsageError(f"{both[0]} is in both train= and test=; name it in only one")

    def listing(self) -> Listing:
        root = self.folder()
        found = _sequence_files(root)
        sides: dict[str, Part] = dict.fromkeys(sorted(self.train), "train")
        sides.update(dict.fromkeys(sorted(self.test), "test"))
        if not found.keys() & sides:
            raise MissingDataError(
                f"{root}: no <sequence>_data.hdf5 of {', '.join(sides)}. {self.obtain}"
            )
        check_present(root, [name for name in sides if name not in TRAIN + TEST], found)
        sequences = [_Sequence(name, found[name]) for name in sides if name in found]
        samples: list[Sample] = []
        left_out: Counter[str] = Counter()
        for sequence in sequences:
            name, times = sequence.name, sequence.frame_times.tolist()
            samples += (
                Sample(
                    f"{name}/{frame:06d}",
                    sides[name],
                    sequence=name,
                    files=sequence.files,
                    source=(sequence, times[frame], times[frame + self.dt]),
                )
                for frame in self._first_frames(sequence, left_out)
            )
        protocol = f"EV-FlowNet protocol, dt={self.dt}, {self.frames} frames"
        if set(self.train) != set(TRAIN):
            protocol += f", trained on {'+'.join(sorted(self.train))}"
        return Listing(
            samples,
            size=one_size(root, {sequence.name: sequence.size for sequence in sequences}),
            protocol=protocol,
            subset=len(sequences) < len(sides),
            left_out=dict(+left_out),
        )

    def _first_frames(self, sequence: "_Sequence", left_out: Counter[str]) -> list[int]:
        times, known = sequence.frame_times, sequence.truth.times
        if len(times) <= self.dt:
            raise DataError(f"{sequence.files[0]}: {len(times)} frames are too few for this dt")
        starts, ends = times[: -self.dt], times[self.dt :]
        kept = np.ones(len(starts), bool)
        for reason, passes in {
            "windows outside the ground truth": (starts >= known[0]) & (ends <= known[-1]),
            UNCOVERED: covered(sequence.events, starts, ends),
            f"windows outside the {self.frames} range": self._in_range(sequence),
        }.items():
            left_out[reason] += int((kept & ~passes).sum())
            kept &= passes
            if not kept.any():
                raise DataError(
                    f"{sequence.files[1]}: {sequence.name} has only {reason}. Its frames span "
                    f"{times[0]} to {times[-1]} µs, and its ground truth {known[0]} to {known[-1]}"
                )
        return list(map(int, np.flatnonzero(kept)))

    def _in_range(self, sequence: "_Sequence") -> NDArray[np.bool_]:
        count = len(sequence.frame_times)
        first = np.arange(count - self.dt)
        if self.frames == "spike-flownet":
            return (first > _SPIKE_FLOWNET_MARGIN) & (first < count - _SPIKE_FLOWNET_MARGIN)
        ranges = _EV_FLOWNET_SECONDS if self.frames == "ev-flownet" else {}
        opens, closes = ranges.get(sequence.name, (-np.inf, np.inf))
        seconds = (sequence.frame_times - sequence.events.start) / 1e6
        inside: NDArray[np.bool_] = (seconds[first] >= opens) & (seconds[first + self.dt] <= closes)
        return inside

    def load(self, sample: Sample) -> Example:
        sequence, start, end = sample.source
        events, (width, height) = sequence.events.between(start, end), sequence.size
        left, top = (events.width - width) // 2, (events.height - height) // 2
        flow = sequence.truth.flow(start, end, slice(top, top + height), slice(left, left + width))
        if sequence.name.startswith("outdoor"):
            flow[:, HOOD_ROW:] = np.nan
        crop = augmentation.cropped(Example(events), left, top, width, height)
        return Example(crop.events, {"flow": flow})


class _Sequence:
    """The left camera of one recording."""

    def __init__(self, name: str, files: dict[str, Path]) -> None:
        data, truth = files["data"], files.get("gt_flow_dist") or files.get("gt")
        if truth is None:
            raise MissingDataError(
                f"{data}: {name} has no ground truth. Put {name}_gt_flow_dist.npz or "
                f"{name}_gt.hdf5 beside it, or leave it out of train= and test="
            )
        self.name, self.files = name, (str(data), str(truth))
        self.events = open_hdf5(data, stream="davis/left")
        self.frame_times = read_times(Hdf5Array(data, "davis/left/image_raw_ts"))
        self.truth = Truth(truth, (self.events.width, self.events.height))
        self.size = min(self.events.width, CROP), min(self.events.height, CROP)


def _sequence_files(root: Path) -> dict[str, dict[str, Path]]:
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in list_recordings(root):
        if named := _FILE_NAME.fullmatch(file.name.lower()):
            keep_one(found[named[1]], named[2], file)
    return {name: files for name, files in found.items() if "data" in files}
