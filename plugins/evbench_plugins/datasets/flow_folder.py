"""The user's own windows of events with their flow, in a folder for each."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from evbench import DataError, Events, Example, Listing, MissingDataError, Sample
from evbench.data import SIDE_NAMES, Part, find_folders
from evbench.io import is_clutter, list_recordings, stated_size
from evbench_plugins.datasets.flow_files import read_flow
from evbench_plugins.datasets.own_files import OwnFiles, part_named

# Up to this many samples, a table has room for each.
_MOST_NAMED = 8
_LAYOUT = "a folder for each sample, with a file of events and flow.npy or a .flo file"


@dataclass(frozen=True, kw_only=True)
class FlowFolder(OwnFiles):
    """Your own flow data: a folder for each sample, with its events and flow.npy or a .flo file.

    Flow is x then y, in pixels over the window. Below `root`, samples may lie in a folder for each
    sequence, and those in train/ and test/. `width`, `height`, `columns`, `time_unit`, `chip` and
    `stream` go to `evbench.read`; without a size, the sensor is as large as the flow.
    """

    task: ClassVar[str] = "flow"
    provides: ClassVar[frozenset[str]] = frozenset({"flow"})
    recording_files: ClassVar[int] = 1
    augmentations: ClassVar[frozenset[str]] = frozenset({"hflip", "vflip", "shift"})

    def listing(self) -> Listing:
        found = _sample_files(self.folder())
        # Folders that wrap every sample say nothing about any.
        top = Path(os.path.commonpath([folder.parent for folder in found]))
        places = _places([folder.parent.relative_to(top).parts for folder in found])
        if len({part == "unsplit" for part, _ in places}) > 1:
            raise DataError(f"{top}: some samples are in train, validation or test and some not")
        named = sum(part in ("test", "unsplit") for part, _ in places) <= _MOST_NAMED
        samples = []
        for (folder, files), (part, parent) in zip(found.items(), places, strict=True):
            name = folder.relative_to(top).as_posix()
            sequence = parent or (folder.name if named and part != "train" else "")
            # Loose samples may be neighbours in one recording, so they are never shuffled apart.
            group = f"{part}/{parent}"
            samples.append(Sample(name, part, sequence=sequence, group=group, files=files))
        return Listing(samples, protocol="folders")

    def load(self, sample: Sample) -> Example:
        events_file, flow_file = sample.files
        flow = read_flow(Path(flow_file))
        events = self.read(events_file)
        _, height, width = flow.shape
        if (events.width, events.height) != (width, height):
            stated = stated_size(events_file, **self.decoding_parameters())
            sides = zip(stated, (events.width, events.height), (width, height), strict=True)
            if any(sensor > side or (given and given != side) for given, sensor, side in sides):
                raise DataError(
                    f"{flow_file}: the flow is {width}×{height}, but the events beside it are on "
                    f"{events.width}×{events.height}. Save one vector for each pixel of the "
                    "sensor, as (2, height, width) or (height, width, 2)"
                )
        return Example(Events(*events.columns, width, height), {"flow": flow})


def _places(aboves: list[tuple[str, ...]]) -> list[tuple[Part, str]]:
    """The part and the sequence that the folders above each sample name."""
    parts = {name: part_named(Path(name)) for above in aboves for name in above}
    if len(set(parts.values()) - {None}) < 2:  # one name such as test_drive is only a sequence
        parts = {name: SIDE_NAMES.get(name.lower()) for name in parts}

    def place(above: tuple[str, ...]) -> tuple[Part, str]:
        # A folder called just train or test outranks one that only mentions a side.
        for name in sorted(above, key=lambda name: name.lower() not in SIDE_NAMES):
            if part := parts[name]:
                depth = above.index(name)
                return part, "/".join(above[:depth] + above[depth + 1 :])
        return "unsplit", "/".join(above)

    return list(map(place, aboves))


def _flow_files(folder: Path) -> list[Path]:
    names = (name for name in sorted(os.listdir(folder)) if not is_clutter(name))
    return [folder / n for n in names if n.lower() == "flow.npy" or n.lower().endswith(".flo")]


def _sample_files(root: Path) -> dict[Path, tuple[str, str]]:
    """Each sample's events and flow, by its folder, with numbered folders in numeric order."""
    root = Path(os.path.abspath(root))
    recordings = defaultdict(list)
    for file in list_recordings(root):
        recordings[file.parent].append(file)
    folders = dict.fromkeys([*recordings, *find_folders(root, lambda f: bool(_flow_files(f)))])
    flows = {folder: files for folder in folders if (files := _flow_files(folder))}
    if not flows:
        raise MissingDataError(f"{root}: it holds no ground truth; expected {_LAYOUT}")
    above = {parent for folder in flows for parent in folder.parents}
    for folder in folders:
        if folder not in above and not flows.keys() & {folder, *folder.parents}:
            raise DataError(f"{folder}: it has no ground truth; add flow.npy or a .flo file")
    return {folder: _pair(folder, recordings[folder], flows[folder]) for folder in flows}


def _pair(folder: Path, recordings: list[Path], flows: list[Path]) -> tuple[str, str]:
    events = [file for file in recordings if file not in flows]
    events = [file for file in events if file.stem.lower() == "events"] or events
    for files, what in ((events, "events"), (flows, "flow")):
        if len(files) != 1:
            found = ", ".join(file.name for file in files[:5]) or "none"
            raise DataError(f"{folder}: a sample needs one file of {what}, but this has {found}")
    return str(events[0]), str(flows[0])
