"""evrepsl: EvRep with the two channels that a frozen RepGen adds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evbench import Events, LearnedRepresentation, UsageError
from evbench.files import file_digest
from evbench_plugins.networks.repgen_description import describe
from evbench_plugins.representations.evrep import EvRep

if TYPE_CHECKING:
    import torch

PACKAGED_WEIGHTS = Path(__file__).with_name("repgen-sim.safetensors")


@dataclass(frozen=True, kw_only=True)
class EvRepSL(LearnedRepresentation):
    """EvRep plus RepGen's refined integral and contrast threshold (Qu et al. 2024).

    The packaged weights were trained on simulated data alone. `weights` takes a file from
    `evbench pretrain`, or the authors' RepGen.pth.
    """

    weights: Path | None = None

    @property
    def _file(self) -> Path:
        return self.weights or PACKAGED_WEIGHTS

    def weights_name(self) -> str:
        return self._weights_name

    @cached_property
    def _weights_name(self) -> str:
        return f"{self._file.name} (sha256 {file_digest(self._file)[:12]})"

    def channel_names(self) -> Sequence[str]:
        # The authors' weights read the released variant, whose first two channels are swapped.
        return [*self._evrep.channel_names(), "refined", "threshold"]

    @cached_property
    def _evrep(self) -> EvRep:
        if not self._file.is_file():
            raise UsageError(f"{self._file}: no such weights file")
        return EvRep(variant=describe(self._file).variant)

    def stage_inputs(self, windows: Sequence[Events], device: str | torch.device) -> Sequence[Any]:
        return [self._evrep.batch(windows, device)]

    def stage(self) -> torch.nn.Module:
        from evbench_plugins.networks.repgen import FrozenRepGen
        from evbench_plugins.networks.repgen_weights import load

        return FrozenRepGen(load(self._file))
