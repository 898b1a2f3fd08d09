"""The Representation contract: events in, float32 (C, H, W) out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from evbench.contracts.plugin import Plugin
from evbench.errors import DataError, UsageError
from evbench.events import Events
from evbench.limits import check_sensor, check_tensor

if TYPE_CHECKING:
    import torch

Image = NDArray[np.float32]
_FLOAT32 = np.dtype(np.float32)

# Below this much work a window (events, plus a tenth of its output values), threads spend their
# time passing the GIL; below this much a batch, waking them takes longer than the encoding.
_THREADED_WINDOW = 14_000
_THREADED_BATCH = 150_000
# The same in seconds, for representations that do much with each event.
_SLOW_WINDOW, _SLOW_BATCH = 25e-6, 500e-6
# Smaller outputs are far inside the limit, and the allocator reuses their memory by itself.
_LARGE_VALUES = 1 << 22


@dataclass(frozen=True, kw_only=True)
class Representation(Plugin):
    """Implement `channel_names`, and `encode` or `encode_into`.

    `channels=a+b` keeps only those channels.
    """

    kind: ClassVar[str] = "representation"
    thread_safe: ClassVar[bool] = False
    """Whether `batch` may encode several windows at once. It pays if encoding releases the GIL."""

    channels: tuple[str, ...] = ()

    def channel_names(self) -> Sequence[str]:
        """Every channel that `encode` gives, in order."""
        raise UsageError("define channel_names(self), which returns a name for each channel")

    def encode(self, events: Events) -> NDArray[Any]:
        """All channels, as (C, H, W)."""
        image = np.empty((len(self.channel_names()), events.height, events.width), np.float32)
        self.encode_into(events, image)
        return image

    def encode_into(self, events: Events, out: Image) -> None:
        """Fill all of `out`, a contiguous (C, H, W) array that has not been cleared."""
        raise NotImplementedError(f"{type(self).__name__} must implement encode or encode_into")

    def check_out(self, events: Events, out: Image) -> None:
        """Refuse an array past whose end an unchecked kernel in `encode_into` would write."""
        shape = self._plan[0], events.height, events.width
        if out.shape != shape or out.dtype != np.float32 or not out.flags.carray:
            raise UsageError(f"out must be a writable, contiguous float32 array of shape {shape}")

    def encode_on_cuda(
        self, windows: Sequence[Events], device: torch.device
    ) -> torch.Tensor | None:
        """All channels as (N, C, H, W) on `device`, or None to have them encoded on the CPU."""
        return None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not callable(self.channel_names):
            raise UsageError("channel_names must be a method that returns the names")
        if isinstance(known := self.channel_names(), str):
            raise UsageError(f"channel_names must return a list of names, such as [{known!r}]")
        if unknown := [name for name in self.channels if name not in known]:
            raise UsageError(f"no channel {unknown[0]!r}. The channels are: {', '.join(known)}")

    def check(self) -> None:
        """Raise `evbench.Error` if it cannot encode. Runs before anything trains."""

    @cached_property
    def output_channels(self) -> tuple[str, ...]:
        """The channels that a call returns."""
        return self.channels or tuple(self.channel_names())

    @cached_property
    def selection(self) -> list[int] | slice:
        """Where the output channels lie among all channels."""
        names = list(self.channel_names())
        return [names.index(name) for name in self.channels] if self.channels else slice(None)

    @property
    def _fills(self) -> bool:
        """Whether `encode_into` alone gives all channels."""
        return type(self).encode is Representation.encode

    def _filler(self) -> Callable[[Events, Image], None]:
        return self.encode_into

    @cached_property
    def _plan(self) -> tuple[int, Callable[[Events, Image], None] | None, bool]:
        """What every call needs: the number of channels, what fills them, and whether to select."""
        fill = self._filler() if self._fills else None
        return len(self.channel_names()), fill, bool(self.channels)

    def __call__(self, events: Events) -> Image:
        if not isinstance(events, Events):
            raise _not_events(events)
        depth, fill, selects = self._plan
        shape = depth, events.height, events.width
        large = depth * events.height * events.width >= _LARGE_VALUES
        if large:
            check_tensor(*shape)
        if fill:
            image = _recycled(shape) if large else np.empty(shape, _FLOAT32)
            fill(events, image)
        else:
            image = np.ascontiguousarray(self.encode(events), _FLOAT32)
            if image.shape != shape:
                raise UsageError(
                    f"{type(self).__name__}.encode gave shape {image.shape}, not {shape}: "
                    "(len(channel_names()), height, width)"
                )
        return image[self.selection] if selects else image

    def transform(self, width: int, height: int) -> Callable[[Any], Image]:
        """A picklable function of a structured array (as tonic gives) or a DataFrame of events."""
        check_sensor(width, height)
        return _TableTransform(self, width, height)

    def batch(self, windows: Sequence[Events], device: str | torch.device = "cpu") -> torch.Tensor:
        """Encode windows of one sensor size into a (N, C, H, W) tensor on `device`."""
        import torch

        windows = self._checked(windows)
        device = _device(device)
        on_cuda = device.type == "cuda" and self._fills
        if on_cuda and (images := self.encode_on_cuda(windows, device)) is not None:
            return images[:, self.selection]
        return torch.from_numpy(self._encode_on_cpu(windows)).to(_present(device))

    def _checked(self, windows: Sequence[Events]) -> list[Events]:
        if isinstance(windows, Events):
            raise UsageError("batch takes a list of Events; for one window, write batch([events])")
        windows = list(windows)
        width, height = common_sensor(windows)
        check_tensor(len(self.channel_names()), height, width)
        return windows

    def _encode_on_cpu(self, windows: Sequence[Events]) -> Image:
        from evbench.kernels import threads

        shape = len(self.output_channels), windows[0].height, windows[0].width
        images = _recycled((len(windows), *shape))
        _, fill, selects = self._plan
        sizes = [len(events.t) for events in windows]
        # Longest first, so that no thread is left with a long window at the end.
        order = sorted(range(len(windows)), key=sizes.__getitem__, reverse=True)

        def encode(index: int) -> None:
            if fill and not selects:
                fill(windows[index], images[index])
            else:
                images[index] = self(windows[index])

        work = sum(sizes) + images.size // 10
        pays = work >= max(_THREADED_BATCH, _THREADED_WINDOW * len(windows))
        if not pays:
            began = perf_counter()
            encode(order.pop(len(order) // 2))
            took = perf_counter() - began
            pays = took > _SLOW_WINDOW and took * len(order) > _SLOW_BATCH
        if self.thread_safe and pays and len(order) > 1:
            threads.run(lambda turn: encode(order[turn]), len(order), threads.available())
        else:
            for index in order:
                encode(index)
        return images


@dataclass(frozen=True)
class _TableTransform:
    representation: Representation
    width: int
    height: int

    def __call__(self, table: Any) -> Image:
        return self.representation(Events.from_table(table, width=self.width, height=self.height))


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

    def check(self) -> None:
        self.ready_stage("cpu")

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

        windows, device = self._checked(windows), _present(_device(device))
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
    for events in windows:
        if not isinstance(events, Events):
            raise _not_events(events)
    sizes = {(events.width, events.height) for events in windows}
    if len(sizes) != 1:
        found = (
            ", ".join(f"{width}×{height}" for width, height in sorted(sizes)[:3]) or "no windows"
        )
        raise DataError(f"a batch needs windows of one sensor size, but has {found}")
    return sizes.pop()


def _recycled(shape: tuple[int, ...]) -> Image:
    from evbench.kernels import buffers

    return buffers.empty(shape)


def _not_events(value: object) -> UsageError:
    return UsageError(
        f"a representation takes evbench.Events, not {type(value).__name__}. A structured array or "
        "a DataFrame has no sensor size: for those, use representation.transform(width, height)"
    )


def _device(name: str | torch.device) -> torch.device:
    import torch

    try:
        return torch.device(name)
    except RuntimeError:
        raise UsageError(f"{name!r} is not a device: give cpu, cuda or cuda:N") from None


def _present(device: torch.device) -> torch.device:
    import torch

    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UsageError(f"torch finds no device {device} on this machine; use device='cpu'")
    return device
