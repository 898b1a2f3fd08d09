"""The Representation contract: events in, float32 (C, H, W) out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench.contracts.plugin import Plugin
from evbench.errors import DataError, UsageError
from evbench.events import Events
from evbench.limits import check_tensor

if TYPE_CHECKING:
    import torch

Image = NDArray[np.float32]


@dataclass(frozen=True, kw_only=True)
class Representation(Plugin):
    """Implement `channel_names` and `encode`. `channels=a+b` keeps only those channels."""

    kind: ClassVar[str] = "representation"

    channels: tuple[str, ...] = ()

    def channel_names(self) -> Sequence[str]:
        """Every channel that `encode` gives, in order."""
        raise NotImplementedError

    def encode(self, events: Events) -> NDArray[Any]:
        """All channels, as (C, H, W)."""
        raise NotImplementedError

    def __post_init__(self) -> None:
        super().__post_init__()
        known = self.channel_names()
        if unknown := [name for name in self.channels if name not in known]:
            raise UsageError(f"no channel {unknown[0]!r}. The channels are: {', '.join(known)}")

    @cached_property
    def output_channels(self) -> tuple[str, ...]:
        """The channels that a call returns."""
        return self.channels or tuple(self.channel_names())

    @cached_property
    def selection(self) -> list[int] | slice:
        """Where the output channels lie among all channels."""
        names = list(self.channel_names())
        return [names.index(name) for name in self.channels] if self.channels else slice(None)

    def __call__(self, events: Events) -> Image:
        shape = (len(self.channel_names()), events.height, events.width)
        check_tensor(*shape)
        image = np.asarray(self.encode(events), dtype=np.float32)
        if image.shape != shape:
            raise UsageError(f"{type(self).__name__}.encode gave shape {image.shape}, not {shape}")
        return image[self.selection]

    def batch(self, windows: Sequence[Events], device: str | torch.device = "cpu") -> torch.Tensor:
        """Encode windows of one sensor size into a (N, C, H, W) tensor on `device`."""
        import torch

        common_sensor(windows)
        return torch.from_numpy(np.stack([self(events) for events in windows])).to(device)


@dataclass(frozen=True, kw_only=True)
class LearnedRepresentation(Representation):
    """A representation that ends in a torch stage, frozen or trained with the task.

    Implement `channel_names`, `stage_inputs` and `stage`.
    """

    trainable: ClassVar[bool] = False

    def stage_inputs(self, windows: Sequence[Events], device: str | torch.device) -> Sequence[Any]:
        """The arguments of the stage for one batch, with tensors on `device`."""
        raise NotImplementedError

    def stage(self) -> torch.nn.Module:
        """A new module that maps `stage_inputs` to all channels, as (N, C, H, W)."""
        raise NotImplementedError

    @cached_property
    def _stages(self) -> dict[str, torch.nn.Module]:
        return {}

    def ready_stage(self, device: str | torch.device) -> torch.nn.Module:
        """The stage that calls use. A trainable one is in its initial state, from seed 0."""
        import torch

        if str(device) not in self._stages:
            with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
                torch.default_generator.manual_seed(0)
                self._stages[str(device)] = self.stage().to(device).eval()
        return self._stages[str(device)]

    def _all_channels(self, windows: Sequence[Events], device: str | torch.device) -> torch.Tensor:
        import torch

        width, height = common_sensor(windows)
        check_tensor(len(self.channel_names()), height, width)
        stage = self.ready_stage(device)
        with torch.no_grad():
            images: torch.Tensor = stage(*self.stage_inputs(windows, device))
        return images.float().contiguous()

    def encode(self, events: Events) -> NDArray[Any]:
        return self._all_channels([events], "cpu")[0].numpy()

    def batch(self, windows: Sequence[Events], device: str | torch.device = "cpu") -> torch.Tensor:
        return self._all_channels(windows, device)[:, self.selection]


def common_sensor(windows: Sequence[Events]) -> tuple[int, int]:
    """The (width, height) that all windows of a batch share."""
    sizes = {(events.width, events.height) for events in windows}
    if len(sizes) != 1:
        found = (
            ", ".join(f"{width}×{height}" for width, height in sorted(sizes)[:3]) or "no windows"
        )
        raise DataError(f"a batch needs windows of one sensor size, but has {found}")
    return sizes.pop()
