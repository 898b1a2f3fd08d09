"""The base of datasets made of the user's own files, in any format that `evbench.read` knows."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

import evbench
from evbench import Events, Range, Verbatim
from evbench.data import SIDE_NAMES, Part, RecordedDataset
from evbench.limits import MAX_SENSOR_SIDE

Side = Annotated[int, Range(1, MAX_SENSOR_SIDE)]


@dataclass(frozen=True, kw_only=True)
class OwnFiles(RecordedDataset):
    named_by_root: ClassVar[bool] = True

    width: Side | None = None
    height: Side | None = None
    columns: Verbatim | None = None
    time_unit: str | None = None
    chip: str | None = None
    stream: str | None = None

    def read(self, path: str) -> Events:
        return evbench.read(path, **self.decoding_parameters())


def part_named(folder: Path) -> Part | None:
    """The part that a name such as test, Train_set, testset or cars-val speaks of."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", folder.name)
    stems = (re.sub("(set|data)$", "", word.lower()) for word in words)
    named = {SIDE_NAMES[stem] for stem in stems if stem in SIDE_NAMES}
    return named.pop() if len(named) == 1 else None
