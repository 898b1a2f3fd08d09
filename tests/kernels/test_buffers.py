import torch

from evbench.kernels import buffers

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
