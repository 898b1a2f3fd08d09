"""Encoding on a GPU: `pytest tests/benchmarks/test_encoding_cuda.py -s`, with the cuda extra.

The target is 5 G events/s for voxel and evrep on 64 windows of size b that are on the card.
"""

import pytest
import torch

import evbench
from evbench.kernels import cuda
from tests.benchmarks.inputs import SIZES, moving_edges

pytestmark = pytest.mark.skipif(
    not (torch.cuda.is_available() and cuda.has_target()), reason="needs a GPU that numba can use"
)


@pytest.mark.parametrize("source", ["card", "host"])
@pytest.mark.parametrize("spec", ["voxel", "evrep"])
def test_64_windows_of_size_b(benchmark, spec, source):
    fold, device = evbench.representation(spec), torch.device("cuda")
    windows = [moving_edges(*SIZES["b"], seed=seed) for seed in range(64)]
    first, uploaded = cuda.encode(fold, windows, device), cuda.upload(fold, windows, device)
    torch.testing.assert_close(first.cpu(), fold.batch(windows), rtol=1e-5, atol=1e-4)

    def encode():
        if source == "card":
            images = torch.empty_like(first)
            cuda.encode_uploaded(fold.compiled_steps, uploaded, images)
        else:
            images = fold.batch(windows, device)
        torch.cuda.synchronize()
        return images

    assert torch.equal(benchmark(encode), first)
    speed = sum(map(len, windows)) / benchmark.stats["median"] / 1e9
    card = torch.cuda.get_device_name()
    print(f"\n{spec}, events on the {source}: {speed:.2f} G events/s on {card}")
