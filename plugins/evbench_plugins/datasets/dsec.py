"""DSEC-Flow."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench import DataError, Events, Example, Listing, MissingDataError, Sample
from evbench.data import Download
from evbench.io import Hdf5Array, open_hdf5
from evbench_plugins.datasets import dsec_files
from evbench_plugins.datasets.flow_windows import (
    UNCOVERED,
    FlowWindows,
    check_present,
    covered,
    one_size,
)

_ZURICH = "01_a 02_a 02_c 02_d 02_e 03_a 05_a 05_b 06_a 07_a 08_a 09_a 10_a 10_b 11_a 11_b 11_c"
WITH_FLOW = ("thun_00_a", *(f"zurich_city_{name}" for name in _ZURICH.split()))
# Each is the only sequence with flow of its drive, so that no drive is on both sides.
TEST = ("thun_00_a", "zurich_city_03_a", "zurich_city_08_a")
_URL = "https://download.ifi.uzh.ch/rpg/DSEC/train"


def _drive(sequence: str) -> str:
    """The letters after a drive's number are pieces of that drive."""
    return sequence[:-2] if sequence in WITH_FLOW else sequence


@dataclass(frozen=True, kw_only=True)
class Dsec(FlowWindows):
    """DSEC-Flow: driving at 640×480, in the 18 sequences whose flow is public.

    By Gehrig, Millhäusler, Gehrig and Scaramuzza (2021). The official test labels are withheld, so
    `test` names the sequences to test on, joined by +, and the rest train. `root` holds a folder
    for each sequence; without it, they are downloaded.
    """

    obtain: ClassVar[str] = (
        "The training events and flow are linked from "
        "https://dsec.ifi.uzh.ch/dsec-datasets/download/."
    )

    test: tuple[str, ...] = TEST

    def downloads(self) -> Sequence[Download]:
        files = (
            "events_left.zip",
            "optical_flow_forward_event.zip",
            "optical_flow_forward_timestamps.txt",
        )
        return [
            Download(
                f"{_URL}/{name}/{name}_{file}",
                f"{name}_{file}",
                f"{name}/{file.removesuffix('.zip')}",
            )
            for name in WITH_FLOW
            for file in files
        ]

    def listing(self) -> Listing:
        root = self.folder()
        left_out: Counter[str] = Counter()
        sequences = self._sequences(root, left_out)
        samples: list[Sample] = []
        for name, sequence in sequences.items():
            if name not in self.test and _drive(name) in map(_drive, self.test):
                left_out["windows from the drive of a test sequence"] += len(sequence.starts)
                continue
            inside = covered(sequence.events, sequence.starts, sequence.ends)
            left_out[UNCOVERED] += int((~inside).sum())
            samples += (
                Sample(
                    f"{name}/{sequence.images[window].stem}",
                    "test" if name in self.test else "train",
                    sequence=name,
                    group=_drive(name),
                    files=(*sequence.files, str(sequence.images[window])),
                    source=(sequence, window),
                )
                for window in map(int, np.flatnonzero(inside))
            )
        tested = "+".join(name for name in sequences if name in self.test)
        return Listing(
            samples,
            size=one_size(root, {name: sequence.size for name, sequence in sequences.items()}),
            protocol=f"public flow, tested on {tested or 'none'}",
            subset=not sequences.keys() >= set(WITH_FLOW),
            left_out=dict(+left_out),
        )

    def _sequences(self, root: Path, left_out: Counter[str]) -> dict[str, "_Sequence"]:
        found = dsec_files.sequence_files(root.resolve())
        recorded = {name: files for name, files in found.items() if "events" in files}
        if not recorded:
            raise MissingDataError(
                f"{root}: no <sequence>/events/left/events.h5; unpack the downloads. {self.obtain}"
            )
        if self.test != TEST:
            check_present(root, self.test, recorded)
        labelled = {name: files for name, files in recorded.items() if "windows" in files}
        for name in sorted(recorded.keys() - labelled.keys()):
            # The published set has many more sequences of events than of flow.
            if name in WITH_FLOW or name in self.test or not labelled:
                raise MissingDataError(
                    f"{root}: {name} has no ground truth; expected flow/forward_timestamps.txt and "
                    "flow/forward/*.png. Only 18 of the training sequences have public flow"
                )
            left_out["sequences with no public ground truth"] += 1
        return {name: _Sequence(name, **files) for name, files in labelled.items()}

    def load(self, sample: Sample) -> Example:
        sequence, window = sample.source
        raw = sequence.events.between(int(sequence.starts[window]), int(sequence.ends[window]))
        events = sequence.rectified(raw)
        flow = dsec_files.read_flow_image(sequence.images[window], sequence.size)
        dropped = {"events rectified out of the image": len(raw) - len(events)}
        return Example(events, {"flow": flow}, dropped)


class _Sequence:
    """The left camera of one recording. Its size is that of its rectification map."""

    def __init__(self, name: str, events: Path, windows: Path) -> None:
        self._map = Hdf5Array(events.with_name("rectify_map.h5"), "rectify_map")
        if self._map.shape[2:] != (2,):
            raise DataError(f"{self._map.path}: {self._map.shape} is not (height, width, 2)")
        self.size = width, height = self._map.shape[1], self._map.shape[0]
        self.files = str(events), self._map.path, str(windows)
        self.events = open_hdf5(events, width=width, height=height, time_unit="us")
        self.starts, self.ends = dsec_files.read_windows(windows)
        self.images = dsec_files.flow_images(windows, name)
        if len(self.images) != len(self.starts):
            raise DataError(
                f"{windows}: it lists {len(self.starts)} windows, but the ground truth beside it "
                f"has {len(self.images)} images; forward/ must hold one for each"
            )

    @cached_property
    def _destinations(self) -> tuple[NDArray[np.uint16], NDArray[np.uint16], NDArray[np.bool_]]:
        """For each raw pixel, row by row: its nearest rectified x and y, and whether it has any."""
        places = np.rint(self._map.read()).reshape(-1, 2)
        inside = ((places >= 0) & (places < self.size)).all(1)
        x, y = np.where(inside, places.T, 0).astype(np.uint16, order="C")
        return x, y, inside

    def rectified(self, raw: Events) -> Events:
        x, y, inside = self._destinations
        pixels = raw.y.astype(np.intp) * raw.width + raw.x
        kept = inside[pixels]
        pixels = pixels[kept]
        return Events.trusted(
            x[pixels], y[pixels], raw.t[kept], raw.p[kept], *self.size, raw.start, raw.end
        )
