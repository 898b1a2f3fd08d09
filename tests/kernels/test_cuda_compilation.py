"""The simulator runs the steps as Python. Here NVVM compiles them, which needs no GPU."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch

import evbench
from evbench.kernels import cuda
from tests.plugins.representations.cases import FOLDS, random_events

pytest.importorskip("numba_cuda", reason="needs the cuda extra")

H100 = SimpleNamespace(compute_capability=(9, 0))


def as_device_array(tensor):
    """Numba's own array class, so that its rules for views apply, around no memory."""
    from numba.cuda.cudadrv.devicearray import DeviceNDArray

    array = tensor.numpy()
    return DeviceNDArray(array.shape, array.strides, array.dtype, gpu_data=object())


@pytest.mark.parametrize("spec", FOLDS)
def test_a_fold_compiles_for_the_arguments_of_its_launch(spec, monkeypatch):
    from numba.cuda import compile_ptx, dispatcher

    from evbench.kernels import cuda_loop

    fold = evbench.representation(spec)
    program, launcher = cuda_loop.program(fold.compiled_steps), MagicMock()
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: H100)
    monkeypatch.setattr(cuda, "_shared", as_device_array)
    monkeypatch.setattr(cuda_loop, "program", lambda steps: launcher)
    cuda.encode(fold, [random_events(70), random_events(3)], torch.device("cpu"))
    signature = tuple(map(program.typeof_pyval, launcher.__getitem__.return_value.call_args.args))
    ptx, _ = compile_ptx(program.py_func, signature, cc=H100.compute_capability)
    assert ".entry" in ptx
    assert ".extern" not in ptx  # nothing is left for the linker to find
    assert "atom." not in ptx
