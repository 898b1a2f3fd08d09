import contextlib
import logging
import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import evbench
from evbench.kernels import cuda
from tests.conftest import ROOT
from tests.plugins.representations.cases import FOLDS, assert_right, random_events

WINDOWS = [
    random_events(70, 4, 3, span=70),
    random_events(0, 4, 3),
    random_events(1, 4, 3),
    random_events(200, 4, 3, span=2**35, first=2**50, start=2**50 - 5, end=2**50 + 2**36),
]


def check_every_fold(device):
    for spec in FOLDS:
        fold = evbench.representation(spec)
        images = cuda.encode(fold, WINDOWS, device)
        assert torch.equal(images, cuda.encode(fold, WINDOWS, device))
        for events, image in zip(WINDOWS, images.cpu().numpy(), strict=True):
            assert_right(spec, events, image)
    whole = cuda.encode(fold, WINDOWS, device)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cuda, "_LAUNCH_BYTES", 6000)
        assert torch.equal(cuda.encode(fold, WINDOWS, device), whole)
    for spec in ("evrep:channels=temporal+count", "voxel"):
        representation = evbench.representation(spec)
        for windows in (WINDOWS, WINDOWS[1:2]):
            images = representation.batch(windows, "cuda").cpu()
            torch.testing.assert_close(images, representation.batch(windows))


def test_every_fold_on_the_simulator():
    # Numba picks its CUDA target when it is imported.
    script = f"from {__name__} import *; check_every_fold(torch.device('cpu'))"
    env = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=env, check=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_every_fold_on_a_gpu():
    if not cuda.has_target():
        pytest.skip("needs a working numba CUDA target")
    check_every_fold(torch.device("cuda"))


@pytest.fixture
def pretend_gpu(monkeypatch):
    """Torch seems to have a GPU, and notes where tensors are sent. Numba finds none."""
    if torch.cuda.is_available():
        pytest.skip("has a real GPU")
    moves = []
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.Tensor, "to", lambda self, device: moves.append(str(device)) or self)
    monkeypatch.setattr(torch.cuda, "device", contextlib.nullcontext)
    monkeypatch.setattr(cuda, "_failed", set())
    cuda.has_target.cache_clear()
    return moves


@pytest.mark.parametrize("target", [False, True], ids=["no target", "a target that fails"])
def test_the_cpu_steps_in_and_says_so_once(target, pretend_gpu, monkeypatch, caplog):
    if target:
        monkeypatch.setattr(cuda, "has_target", lambda: True)
    voxel = evbench.representation("voxel")
    with caplog.at_level(logging.WARNING):
        for _ in range(2):
            np.testing.assert_array_equal(voxel.batch(WINDOWS, "cuda"), list(map(voxel, WINDOWS)))
    assert pretend_gpu == ["cuda", "cuda"]
    assert ["on the CPU" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("spec", ["hats", "lif", "evrep:variant=released"])
def test_those_that_read_other_pixels_encode_on_the_cpu(spec, pretend_gpu, caplog):
    assert_right(spec, WINDOWS[0], evbench.representation(spec).batch(WINDOWS, "cuda")[0].numpy())
    assert (pretend_gpu, caplog.messages) == (["cuda"], [])
