import numpy as np
import torch

import evbench
from evbench.kernels import buffers
from tests.plugins.representations.cases import assert_right, random_events

SHAPE = (5, 1024, 1024)


def test_memory_is_reused_only_once_no_view_or_tensor_refers_to_it():
    first = buffers.empty(SHAPE)
    address = first.ctypes.data
    view, tensor = first[1:, ::2], torch.from_numpy(first)[2]
    del first
    others = [buffers.empty(SHAPE)]
    del view
    others.append(buffers.empty(SHAPE))
    assert address not in [other.ctypes.data for other in others]
    del tensor
    again = buffers.empty(SHAPE)
    assert again.ctypes.data == address
    assert again.shape == SHAPE
    assert again.flags.writeable


def test_large_images_that_are_kept_stay_as_they_were_and_reused_memory_is_cleared():
    windows = [random_events(50, 1024, 1024, seed=seed) for seed in range(4)]
    voxel = evbench.representation("voxel")
    kept = voxel(windows[0])[1:]
    for events in windows[1:]:
        assert_right("voxel", events)
    np.testing.assert_array_equal(kept, voxel(windows[0])[1:])
