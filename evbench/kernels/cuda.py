"""Drives a fold on CUDA: a stable sort by pixel, then one thread for each pixel of each window.

A thread takes its pixel's events in order, so there are no atomics and results repeat exactly.
Torch owns all memory and the stream. On numba's simulator the tensors are on the CPU.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from numba import config

from evbench.events import Events
from evbench.kernels.steps import Steps

if TYPE_CHECKING:
    from evbench.kernels.fold import Fold

log = logging.getLogger(__name__)

_THREADS = 128
# Numba warns of every launch with fewer. Spare threads return at once.
_FEWEST_BLOCKS = 128
# One launch takes at most this many bytes of cells and events, which keeps its keys in 31 bits.
_LAUNCH_BYTES = 2**31 - 1
_EVENT_BYTES = 48

_failed: set[Steps] = set()


class Upload(NamedTuple):
    """Windows of one sensor size, end to end on a device."""

    x: torch.Tensor
    y: torch.Tensor
    t: torch.Tensor
    p: torch.Tensor
    sizes: torch.Tensor
    headers: torch.Tensor
    """The bytes of one record for each window: its place in the columns, and its `k`."""
    header_type: np.dtype[Any]


def try_encode(fold: Fold, windows: Sequence[Events], device: torch.device) -> torch.Tensor | None:
    """All channels of a batch, or None, said once, where numba cannot run this fold on CUDA."""
    if config.ENABLE_CUDASIM:  # type: ignore[attr-defined]
        return encode(fold, windows, torch.device("cpu"))
    absent = (device.index or 0) >= torch.cuda.device_count()
    if absent or fold.compiled_steps in _failed:
        return None
    try:
        with torch.cuda.device(device):  # numba adopts the context that torch makes current
            return encode(fold, windows, device) if has_target() else None
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # numba, NVVM and the driver each have errors of their own
        _failed.add(fold.compiled_steps)
        log.warning("%s encodes on the CPU: on CUDA it gave %s", type(fold).__name__, _brief(error))
        return None


@cache
def has_target() -> bool:
    try:
        from numba import cuda

        # A target that imports and finds a GPU may still be unable to compile or load code.
        cuda.current_context()
        cuda.jit("void()")(lambda: None)
    except Exception as error:
        log.warning(
            "Encoding on the CPU: numba has no working CUDA target (%s). The cuda extra adds one.",
            _brief(error),
        )
        return False
    return True


def _brief(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def encode(fold: Fold, windows: Sequence[Events], device: torch.device) -> torch.Tensor:
    height, width = windows[0].height, windows[0].width
    shape = len(windows), len(fold.channel_names()), height, width
    images = torch.empty(shape, dtype=torch.float32, device=device)
    for part in _launches(windows, height * width * fold.compiled_steps.cell.itemsize):
        encode_uploaded(fold.compiled_steps, upload(fold, windows[part], device), images[part])
    return images


def _launches(windows: Sequence[Events], cell_bytes: int) -> Iterator[slice]:
    first = used = 0
    for index, events in enumerate(windows):
        needed = cell_bytes + _EVENT_BYTES * len(events)
        if index > first and used + needed > _LAUNCH_BYTES:
            yield slice(first, index)
            first, used = index, 0
        used += needed
    yield slice(first, len(windows))


def upload(fold: Fold, windows: Sequence[Events], device: torch.device) -> Upload:
    def send(parts: Sequence[Any], dtype: torch.dtype) -> torch.Tensor:
        staged = torch.empty(sum(map(len, parts)), dtype=dtype, pin_memory=device.type == "cuda")
        np.concatenate(parts, out=staged.numpy(), casting="unsafe")
        return staged.to(device, non_blocking=True)

    sizes = np.array([len(events) for events in windows])
    rows = [(e.duration, len(e), *fold.constant_values(e)) for e in windows]
    names = "duration", "total", *fold.compiled_steps.constants
    columns = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
    columns |= {"evbench_first": sizes.cumsum() - sizes}
    columns |= {"evbench_start": np.array([events.start for events in windows])}
    kind = np.dtype([(n, c.dtype, c.shape[1:]) for n, c in columns.items()], align=True)
    headers = np.zeros(len(windows), kind)
    for name, column in columns.items():
        headers[name] = column
    x, y, t, p = zip(*(events.columns for events in windows), strict=True)
    return Upload(
        send(x, torch.int16),
        send(y, torch.int16),
        send(t, torch.int64),
        send(p, torch.int8),
        send([sizes], torch.int64),
        send([headers.view(np.uint8)], torch.uint8),
        kind,
    )


def encode_uploaded(steps: Steps, events: Upload, images: torch.Tensor) -> None:
    """Fill contiguous (N, C, H, W) `images` from events that are already on their device."""
    from numba import cuda

    from evbench.kernels.cuda_loop import program

    count, channels, height, width = images.shape
    cells, device = count * height * width, images.device
    first_rows = torch.arange(0, count * height, height, dtype=torch.int32, device=device)
    keys = first_rows.repeat_interleave(events.sizes, output_size=len(events.t))
    keys, order = keys.add_(events.y).mul_(width).add_(events.x).sort(stable=True)
    edges = torch.searchsorted(keys, torch.arange(cells + 1, dtype=torch.int32, device=device))
    memory = torch.zeros(cells * steps.cell.itemsize, dtype=torch.uint8, device=device)
    blocks, stream = -(-cells // _THREADS), 0
    if images.is_cuda:
        # On torch's stream, the kernel is ordered with the sort and with the reuse of its memory.
        handle = torch.cuda.current_stream(device).cuda_stream
        stream = cuda.external_stream(handle) if handle else 0
        blocks = max(blocks, _FEWEST_BLOCKS)
    program(steps)[blocks, _THREADS, stream](
        *map(_shared, (events.t, events.p, order, edges)),
        _shared(events.headers).view(events.header_type),
        _shared(memory).view(steps.cell.base).reshape(cells, *steps.cell.shape),
        _shared(images.view(count, channels, height * width)),
    )


def _shared(tensor: torch.Tensor) -> Any:
    from numba import cuda

    return cuda.as_cuda_array(tensor, sync=False) if tensor.is_cuda else tensor.numpy()
