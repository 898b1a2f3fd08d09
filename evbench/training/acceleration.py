"""Settings that make torch fast and repeatable on the device at hand."""

import ctypes
import gc
import importlib.util
import os
import platform
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

import torch
from torch import Tensor, nn

# mallopt's options, from malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4
_DEFAULT_MMAP_MAX = 65536

# Held while a CUDA graph is recorded, and by any other thread while it uses the GPU: one
# synchronisation of the device, from whichever thread, would spoil the recording.
GPU_TURN = threading.RLock()


def has_fast_bfloat16(device: str | torch.device) -> bool:
    if torch.device(device).type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return bool(torch.cpu._is_avx512_bf16_supported())


def can_compile_for_cuda() -> bool:
    """Whether Triton is there, with the C compiler that it needs."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    return bool(compiler and importlib.util.find_spec("triton"))


def lay_out(network: nn.Module, shape: Sequence[int]) -> torch.memory_format:
    """Make a network channels-last, unless it has a `view` or a 3-D layer that cannot take that."""
    layout = torch.channels_last
    try:
        network.to(memory_format=layout)
        with torch.no_grad():
            network.eval()(torch.zeros(1, *shape).contiguous(memory_format=layout))
    except RuntimeError:
        layout = torch.contiguous_format
        network.to(memory_format=layout)
    network.train()
    return layout


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Have glibc keep freed blocks, where it would unmap and fault in every large activation."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    libc.mallopt(_M_MMAP_MAX, 0)
    try:
        yield
    finally:
        libc.mallopt(_M_MMAP_MAX, _DEFAULT_MMAP_MAX)
        # glibc no longer adapts these once they are set, so leave them at its own upper limits.
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)
        libc.malloc_trim(0)


@contextmanager
def repeatable(seed: int, device: str) -> Iterator[None]:
    """Seed torch and pick cuDNN's deterministic kernels, then put the caller's state back."""
    on_gpu = device != "cpu"
    with (
        torch.cuda.device(device) if on_gpu else nullcontext(),
        torch.random.fork_rng(devices=[torch.device(device)] if on_gpu else []),
        torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True),
    ):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        yield


class Replay:
    """Runs a function of CUDA tensors as a CUDA graph, which spares launching each small kernel.

    The graph is recorded once the same shapes have come a few times running. Other shapes, and
    CPU tensors, run the function as it is. The function must never wait for the GPU.
    """

    WARM_UP_CALLS = 3

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function = function
        self._shapes: list[torch.Size] = []
        self._calls = 0
        self._stream: torch.cuda.Stream | None = None
        self._graph: torch.cuda.CUDAGraph | None = None

    @property
    def recorded(self) -> bool:
        return self._graph is not None

    def __call__(self, *tensors: Tensor) -> Tensor:
        shapes = [tensor.shape for tensor in tensors]
        if not tensors[0].is_cuda or (self.recorded and shapes != self._shapes):
            return self._function(*tensors)
        # A graph records only the current device's work, and would replay none of another's.
        with torch.cuda.device(tensors[0].device):
            if self._graph is None:
                self._calls = self._calls + 1 if shapes == self._shapes else 1
                self._shapes = shapes
                if self._stream is None:
                    self._stream = torch.cuda.Stream()
                if self._calls <= self.WARM_UP_CALLS:
                    return self._warm_up(tensors, self._stream)
                self._graph = self._record(tensors, self._stream)
            for fixed, tensor in zip(self._inputs, tensors, strict=True):
                fixed.copy_(tensor)
            self._graph.replay()
            return self._output.clone()

    def _warm_up(self, tensors: Sequence[Tensor], stream: torch.cuda.Stream) -> Tensor:
        """Run on the stream that will record, since cuBLAS and autograd keep state by stream."""
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            output = self._function(*tensors)
        torch.cuda.current_stream().wait_stream(stream)
        return output

    def _record(self, tensors: Sequence[Tensor], stream: torch.cuda.Stream) -> torch.cuda.CUDAGraph:
        with torch.inference_mode(False):  # later calls may come from outside it
            self._inputs = [tensor.clone() for tensor in tensors]
        # An earlier trial's graph, if collected during the recording, would spoil it.
        gc.collect()
        graph = torch.cuda.CUDAGraph()
        # Thread-local, so that the caller's own threads may go on allocating.
        with GPU_TURN, torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            self._output = self._function(*self._inputs)
        return graph
