"""What the simulated datasets share."""

import zlib
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from evbench import Dataset, Range

Side = Annotated[int, Range(16, 1280)]
Amount = Annotated[int, Range(1, 1_000_000)]


@dataclass(frozen=True, kw_only=True)
class SimulatedDataset(Dataset):
    simulated: ClassVar[bool] = True

    seed: Annotated[int, Range(0)] = 0

    def generator(self, name: str) -> np.random.Generator:
        """The randomness of one sample, which depends on no other sample."""
        return np.random.default_rng(
            [self.seed, zlib.crc32(type(self).__name__.encode()), *name.encode()]
        )
