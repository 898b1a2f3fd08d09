"""The base of datasets made of the user's own files, in any format that `evbench.read` knows."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import evbench
from evbench import Events, Range, Verbatim
from evbench.data import RecordedDataset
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
