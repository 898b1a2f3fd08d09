"""A representation written as an update for each event and a finish for each pixel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from evbench.contracts.representation import Image, Representation
from evbench.errors import UsageError
from evbench.events import Events
from evbench.kernels.steps import Event, Steps

if TYPE_CHECKING:
    import torch

    from evbench.kernels.cpu import Encoder

_NO_EVENTS = Events([], [], [], [])


@dataclass(frozen=True, kw_only=True)
class Fold(Representation):
    """Implement `channel_names` and `update`; the rest is optional.

    The steps (`weigh`, `update`, `finish`) are static methods that numba compiles, for the CPU and
    for CUDA. They may call `math` and functions marked `@kernel`, and cannot allocate arrays. Their
    `k` holds `duration` (of the window, in µs), `total` (its number of events) and `constants`.
    """

    thread_safe: ClassVar[bool] = True
    check_bounds: ClassVar[bool] = True
    """Raise IndexError on the CPU for an index outside a cell. Turn it off once none can be."""
    float32_limit: ClassVar[float] = 2.0**12
    """With no `state` or `finish`, cells are float32; once one nears this size, all are float64."""

    def __post_init__(self) -> None:
        for name in self.parameters():
            if name in ("duration", "total") or (name != "channels" and hasattr(Fold, name)):
                raise UsageError(f"evbench.Fold uses the name {name!r}; rename that parameter")
        super().__post_init__()

    def state(self) -> DTypeLike:
        """The NumPy type of one pixel's `cell`, which starts as zeros: an array or a record."""
        return np.float64, (len(self.channel_names()),)

    def constants(self) -> dict[str, Any]:
        """Numbers and arrays for the steps to read from `k`. By default, the numeric parameters."""
        return {n: v for n, v in self.parameters().items() if isinstance(v, int | float)}

    def survey(self, events: Events) -> dict[str, Any]:
        """More for `k`, from a first pass over the window: the same names and shapes for any."""
        return {}

    @staticmethod
    def weigh(event: Event, k: Any) -> Any:
        """Give `update` a number or a tuple in place of the event. Arithmetic here vectorises."""
        return event

    @staticmethod
    def update(cell: Any, event: Any, k: Any) -> None:
        """Take one event into its pixel's cell. A pixel's events come in order."""
        raise NotImplementedError

    @staticmethod
    def finish(cell: Any, out: Any, k: Any) -> None:
        """Write every one of a pixel's channels to `out`. By default, they are its cell."""
        for channel in range(len(out)):
            out[channel] = cell[channel]

    @property
    def mix(self) -> Callable[[Any, int, Any], None] | None:
        """A function of (all cells, width, k) to run before `finish`. It rules out CUDA."""
        return None

    @property
    def shortcut(self) -> Callable[[Any, Any], None] | None:
        """A function of (many cells, k) that the CPU may run to do work of `finish` in bulk."""
        return None

    @cached_property
    def compiled_steps(self) -> Steps:
        for name in ("weigh", "update", "finish"):
            if hasattr(getattr(self, name), "__self__"):
                raise UsageError(f"{type(self).__name__}.{name} must be a @staticmethod")
        cell = np.dtype(self.state(), align=True)
        if cell.names:  # so that fields are attributes in plain Python, as they are in numba
            cell = np.dtype((np.record, cell))
        elif not cell.shape:
            cell = np.dtype((cell, (1,)))
        names = (*self._constants, *self.survey(_NO_EVENTS))
        return Steps(
            self.weigh,
            self.update,
            self.mix,
            self.shortcut,
            self.finish,
            cell,
            names,
            self.check_bounds,
        )

    @cached_property
    def _constants(self) -> dict[str, Any]:
        return self.constants()

    @cached_property
    def _encoder(self) -> Encoder:
        from evbench.kernels.cpu import Encoder

        planar = type(self).state is Fold.state and self.finish is Fold.finish and not self.mix
        surveys = type(self).survey is not Fold.survey
        values = self.constant_values if surveys else tuple(self._constants.values())
        return Encoder(self.compiled_steps, values, float(self.float32_limit) if planar else None)

    def _filler(self) -> Callable[[Events, Image], None]:
        # One Python call fewer is a tenth of the time of a small window.
        return self.encode_into if self._has_own_loop else self._encoder.encode

    @property
    def _has_own_loop(self) -> bool:
        return type(self).encode_into is not Fold.encode_into

    def constant_values(self, events: Events) -> tuple[Any, ...]:
        """The values that go with `compiled_steps.constants`."""
        return (*self._constants.values(), *self.survey(events).values())

    def encode_into(self, events: Events, out: Image) -> None:
        self.check_out(events, out)
        self._encoder.encode(events, out)

    def encode_on_cuda(
        self, windows: Sequence[Events], device: torch.device
    ) -> torch.Tensor | None:
        from evbench.kernels.cuda import try_encode

        return None if self._has_own_loop or self.mix else try_encode(self, windows, device)
